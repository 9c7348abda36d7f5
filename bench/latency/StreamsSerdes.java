// How Kafka Streams reads orders and writes results, whose fields are all held as longs.

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonToken;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

class StreamsSerdes {
    static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS");

    interface Coder<From, To> {
        To apply(From from) throws IOException;

        default To call(String topic, From from) {
            try {
                return from == null ? null : apply(from);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    static Serde<long[]> serde(Coder<long[], byte[]> write, Coder<byte[], long[]> read) {
        return Serdes.serdeFrom(write::call, read::call);
    }

    static byte[] pack(long[] fields) {
        var bytes = ByteBuffer.allocate(fields.length * Long.BYTES);
        bytes.asLongBuffer().put(fields);
        return bytes.array();
    }

    static long[] unpack(byte[] bytes) {
        var fields = new long[bytes.length / Long.BYTES];
        ByteBuffer.wrap(bytes).asLongBuffer().get(fields);
        return fields;
    }

    static Serde<long[]> packed() { return serde(StreamsSerdes::pack, StreamsSerdes::unpack); }

    static byte[] writeJson(JsonFactory json, Schema schema, long[] fields) throws IOException {
        var bytes = new ByteArrayOutputStream(96);
        try (var out = json.createGenerator(bytes)) {
            out.writeStartObject();
            for (var field : schema.getFields())
                out.writeNumberField(field.name(), fields[field.pos()]);
        }
        return bytes.toByteArray();
    }

    static long millis(String time) {
        return LocalDateTime.parse(time, TIME).toInstant(ZoneOffset.UTC).toEpochMilli();
    }

    static long[] readJson(JsonFactory json, Schema schema, byte[] bytes) throws IOException {
        var fields = new long[schema.getFields().size()];
        try (var in = json.createParser(bytes)) {
            in.nextToken();
            for (String name; (name = in.nextFieldName()) != null;) {
                boolean isTime = in.nextToken() == JsonToken.VALUE_STRING;
                fields[schema.getField(name).pos()] =
                    isTime ? millis(in.getText()) : in.getLongValue();
            }
        }
        return fields;
    }

    static Serde<long[]> json(Schema input, Schema output) {
        var json = new JsonFactory();
        return serde(
            fields -> writeJson(json, output, fields), bytes -> readJson(json, input, bytes));
    }

    static Serde<long[]> avro(Schema input, Schema output, byte[] header) {
        var writer = new GenericDatumWriter<GenericRecord>(output);
        var reader = new GenericDatumReader<GenericRecord>(input);
        Coder<long[], byte[]> write = fields -> {
            var record = new GenericData.Record(output);
            for (int i = 0; i < fields.length; i++) record.put(i, fields[i]);
            var bytes = new ByteArrayOutputStream();
            bytes.write(header);
            writer.write(record, EncoderFactory.get().directBinaryEncoder(bytes, null));
            return bytes.toByteArray();
        };
        Coder<byte[], long[]> read = bytes -> {
            int length = bytes.length - header.length;
            var record = reader.read(
                null, DecoderFactory.get().binaryDecoder(bytes, header.length, length, null));
            var fields = new long[input.getFields().size()];
            for (int i = 0; i < fields.length; i++) fields[i] = (Long)record.get(i);
            return fields;
        };
        return serde(write, read);
    }
}
