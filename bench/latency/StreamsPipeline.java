// The pipelines in Kafka Streams. The arguments are {stateless | windowed}, {json | avro}, the
// input and output topics, their Avro schemas, the output's header in hex, and settings as
// KEY=VALUE.

import java.time.Duration;
import java.util.HexFormat;
import org.apache.avro.Schema;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.state.Stores;

public class StreamsPipeline {
    static final Duration WINDOW = Duration.ofMillis(100);

    // Positions in an order's fields, and then in a window's.
    static final int ID = 0, CUSTOMER = 1, QUANTITY = 2, CENTS = 3, PLACED_AT = 4;
    static final int ORDERS = 2, TOTAL = 3;

    static long total(long[] order) { return order[QUANTITY] * order[CENTS]; }

    static KStream<String, long[]> stateless(KStream<String, long[]> orders) {
        return orders.filter((key, order) -> order[QUANTITY] > 0)
            .mapValues(
                order -> new long[] {order[ID], order[CUSTOMER], order[QUANTITY], total(order)});
    }

    static long[] add(String key, long[] order, long[] sums) {
        return new long[] {Math.min(sums[ID], order[ID]), order[CUSTOMER], sums[ORDERS] + 1,
                           sums[TOTAL] + total(order)};
    }

    // The orders' key is their customer, so they need no second trip through the broker.
    static KStream<String, long[]> windowed(KStream<String, long[]> orders) {
        var store = Stores.inMemoryWindowStore("windows", Duration.ofSeconds(1), WINDOW, false);
        return orders.groupByKey()
            .windowedBy(TimeWindows.ofSizeWithNoGrace(WINDOW))
            .emitStrategy(EmitStrategy.onWindowClose())
            .aggregate(()
                           -> new long[] {Long.MAX_VALUE, 0, 0, 0},
                       StreamsPipeline::add,
                       Materialized.<String, long[]>as(store)
                           .withKeySerde(Serdes.String())
                           .withValueSerde(StreamsSerdes.packed()))
            .toStream()
            .map((window, sums) -> KeyValue.pair(window.key(), sums));
    }

    public static void main(String[] args) {
        Schema input = new Schema.Parser().parse(args[4]), output =
                                                               new Schema.Parser().parse(args[5]);
        var serde = args[1].equals("avro")
                        ? StreamsSerdes.avro(input, output, HexFormat.of().parseHex(args[6]))
                        : StreamsSerdes.json(input, output);
        var builder = new StreamsBuilder();
        var orders = builder.stream(
            args[2],
            Consumed.with(Serdes.String(), serde)
                .withTimestampExtractor((record, previous) -> ((long[])record.value())[PLACED_AT]));
        var results = args[0].equals("windowed") ? windowed(orders) : stateless(orders);
        results.to(args[3], Produced.with(Serdes.String(), serde));
        var streams = new KafkaStreams(builder.build(), new StreamsConfig(Settings.from(args, 7)));
        streams.setUncaughtExceptionHandler(failure -> {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
            return null;
        });
        streams.start();
    }
}
