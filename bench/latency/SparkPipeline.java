// The pipelines in Spark Structured Streaming. The arguments are as for StreamsPipeline. Settings
// that start with "kafka." are the source's and the sink's options.

import static org.apache.spark.sql.avro.functions.from_avro;
import static org.apache.spark.sql.avro.functions.to_avro;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.concat;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_json;
import static org.apache.spark.sql.functions.window;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.HexFormat;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

public class SparkPipeline {
    // Without its native library, Hadoop would start a `chmod` process for each checkpoint file.
    public static class LocalFiles extends RawLocalFileSystem {
        @Override
        public void setPermission(Path path, FsPermission permission) throws IOException {
            Files.setPosixFilePermissions(pathToFile(path).toPath(),
                                          PosixFilePermissions.fromString(permission.toString()));
        }
    }

    static final String COLUMNS =
        "id long, customer long, quantity long, cents long, placed_at timestamp";

    static Dataset<Row> stateless(Dataset<Row> orders) {
        return orders.where("quantity > 0")
            .selectExpr("id", "customer", "quantity", "quantity * cents AS total");
    }

    static Dataset<Row> windowed(Dataset<Row> orders) {
        return orders.withWatermark("placed_at", "0 seconds")
            .groupBy(window(col("placed_at"), "100 milliseconds"), col("customer"))
            .agg(expr("min(id) AS first_id"), expr("count(*) AS orders"),
                 expr("sum(quantity * cents) AS total"))
            .select("first_id", "customer", "orders", "total");
    }

    static void run(String[] args) throws Exception {
        boolean isWindowed = args[0].equals("windowed"), isAvro = args[1].equals("avro");
        var session = SparkSession.builder();
        var options = new HashMap<String, String>();
        Settings.from(args, 7).forEach((key, value) -> {
            if (key.startsWith("kafka."))
                options.put(key, value);
            else
                session.config(key, value);
        });
        var source = session.getOrCreate().readStream().format("kafka").options(options);
        var messages =
            source.option("subscribe", args[2]).option("startingOffsets", "earliest").load();
        Column order = isAvro ? from_avro(expr("substring(value, 6)"), args[4])
                              : expr("from_json(CAST(value AS string), '" + COLUMNS + "')");
        var orders = messages.select(order.as("parsed")).select("parsed.*");
        Column value =
            isAvro ? concat(lit(HexFormat.of().parseHex(args[6])), to_avro(struct("*"), args[5]))
                   : to_json(struct("*"));
        var results = (isWindowed ? windowed(orders) : stateless(orders)).select(value.as("value"));
        var sink = results.writeStream().format("kafka").options(options).option("topic", args[3]);
        // Real-time mode only has update output, which cannot give a window once, when it closes.
        sink.outputMode(isWindowed ? "append" : "update")
            .trigger(isWindowed ? Trigger.ProcessingTime(0) : Trigger.RealTime("5 minutes"))
            .start()
            .awaitTermination();
    }

    public static void main(String[] args) {
        try {
            run(args);
        } catch (Throwable failure) {
            failure.printStackTrace();
        }
        System.exit(1);
    }
}
