import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.FileReader;
import java.io.IOException;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Runs one of Debezium's embedded engines for each file of properties, and writes their events to
 * Kafka as they are. Usage: Capture BROKER FILE...
 */
public class Capture {
    public static void main(String[] args) throws IOException {
        var producer = new KafkaProducer<>(
            Map.<String, Object>of("bootstrap.servers", args[0], "linger.ms", 0),
            new StringSerializer(), new StringSerializer());
        for (int i = 1; i < args.length; i++) {
            var properties = new Properties();
            try (var file = new FileReader(args[i])) {
                properties.load(file);
            }
            var engine = DebeziumEngine.create(Json.class)
                             .using(properties)
                             .notifying(event -> send(producer, event))
                             .using((ok, message, cause) -> Runtime.getRuntime().halt(1))
                             .build();
            new Thread(engine).start();
        }
    }

    private static void send(KafkaProducer<String, String> producer,
                             ChangeEvent<String, String> event) {
        try {
            producer.send(new ProducerRecord<>(event.destination(), event.key(), event.value()))
                .get();
        } catch (InterruptedException | ExecutionException error) {
            throw new IllegalStateException(error);
        }
    }
}
