// The count of a changelog's net rows, and the sum of their hashes, as measure.py computes them.
// A row is hashed in the text form of PostgreSQL's COPY. No value here needs an escape.

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.HashMap;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.atomic.LongAdder;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

public class Digest implements MapFunction<Row, Boolean> {
    private static final long serialVersionUID = 1;
    private static final DateTimeFormatter TIMESTAMP =
        new DateTimeFormatterBuilder()
            .appendPattern("yyyy-MM-dd HH:mm:ss")
            .appendFraction(ChronoField.NANO_OF_SECOND, 0, 6, true)
            .toFormatter();
    // Every task runs in this JVM, and one job at a time.
    private static final LongAdder rows = new LongAdder(), total = new LongAdder();

    private final String[] columns;
    private final String key; // If not null, a row replaces the last one that had its value.
    private final HashMap<Object, Long> hashes = new HashMap<>();

    Digest(List<String> columns, String key) {
        this.columns = columns.toArray(String[] ::new);
        this.key = key;
    }

    static String take() { return "%d %016x".formatted(rows.sumThenReset(), total.sumThenReset()); }

    private static String text(Object value) {
        if (value instanceof LocalDateTime time) return TIMESTAMP.format(time);
        if (value instanceof BigDecimal number) return number.toPlainString();
        return value == null ? "\\N" : value.toString();
    }

    private static void count(long hash, int weight) {
        rows.add(weight);
        total.add(weight * hash);
    }

    @Override
    public Boolean map(Row row) throws NoSuchAlgorithmException {
        var line = new StringJoiner("\t", "", "\n");
        for (String column : columns) line.add(text(row.getField(column)));
        byte[] bytes = line.toString().getBytes(StandardCharsets.UTF_8);
        long hash = ByteBuffer.wrap(MessageDigest.getInstance("MD5").digest(bytes)).getLong();
        boolean adds = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER;
        count(hash, adds ? 1 : -1);
        if (key == null) return adds;
        Long replaced =
            adds ? hashes.put(row.getField(key), hash) : hashes.remove(row.getField(key));
        if (adds && replaced != null) count(replaced, -1);
        return adds;
    }
}
