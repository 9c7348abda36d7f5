#include "sinks/kafka_envelope.h"

#include "connections/registry.h"
#include "formats/avro/encoder.h"
#include "formats/changes.h"
#include "formats/json_encoder.h"
#include "sinks/kafka_options.h"
#include "values/number.h"

/* A message of changes ends with the row that takes it past this. */
#define CHANGES_BYTES (32 * KB)

typedef LIST(DecoderColumn) DecoderColumnList;

/* How keys or values are written: one of the two encoders, or neither. */
typedef struct Part {
    JsonEncoder *json;
    AvroEncoder *avro;
    uint32_t schema_id;
} Part;

struct KafkaEnvelope {
    const SinkHost *host;
    bool (*write)(KafkaEnvelope *envelope, const SinkBatch *batch, Error *err);
    bool is_debezium;
    DecoderColumnList key_columns;
    StringList names;
    Part key, value;
    Buf key_bytes, value_bytes, scratch, timestamp;
    KafkaMessage message;
    KafkaProducer *producer; /* These two are the current call's. */
    KafkaTally *tally;
};

static void begin_part(const Part *part, Buf *out) {
    out->len = 0;
    if (!part->avro) return;
    buf_byte(out, 0);
    buf_put_be(out, part->schema_id, 4);
}

static bool encode_row(const Part *part, const Batch *rows, size_t row, Buf *out, Error *err) {
    begin_part(part, out);
    return part->avro ? avro_encode_row(part->avro, rows, row, out, err)
                      : !part->json || json_encode_row(part->json, rows, row, out, err);
}

static bool put_image(JsonEncoder *json, const Batch *rows, ptrdiff_t row, Buf *out, Error *err) {
    if (row < 0) buf_str(out, "null");
    return row < 0 || json_encode_row(json, rows, (size_t)row, out, err);
}

static bool encode_change(const Part *part, const Batch *rows, const RowChange *change, Buf *out,
                          Error *err) {
    begin_part(part, out);
    if (part->avro) return avro_encode_change(part->avro, rows, change, out, err);
    buf_str(out, "{\"op\": \"");
    buf_str(out, change->op);
    buf_str(out, "\", \"after\": ");
    if (!put_image(part->json, rows, change->after, out, err)) return false;
    buf_str(out, ", \"ts_ms\": ");
    int_print(change->timestamp_ms, out);
    buf_str(out, ", \"before\": ");
    if (!put_image(part->json, rows, change->before, out, err)) return false;
    buf_byte(out, '}');
    return true;
}

/* An empty buffer is a null key or value. */
static bool send_message(KafkaEnvelope *envelope, Error *err) {
    KafkaMessage *message = &envelope->message;
    message->key = envelope->key_bytes.len ? buf_bytes(&envelope->key_bytes) : (Bytes){0};
    message->value = envelope->value_bytes.len ? buf_bytes(&envelope->value_bytes) : (Bytes){0};
    envelope->tally->messages++;
    envelope->tally->bytes += (int64_t)(message->key.len + message->value.len);
    return kafka_producer_send(envelope->producer, message, err);
}

static bool write_rows(KafkaEnvelope *envelope, const SinkBatch *batch, Error *err) {
    const Batch *rows = &batch->rows;
    for (size_t row = 0; row < rows->len; row++) {
        if (rows->weights[row] < 0)
            return error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                             "a row was removed, which ENVELOPE NONE cannot say");
        if (!encode_row(&envelope->key, rows, row, &envelope->key_bytes, err) ||
            !encode_row(&envelope->value, rows, row, &envelope->value_bytes, err))
            return false;
        for (int64_t copies = rows->weights[row]; copies; copies--)
            if (!send_message(envelope, err)) return false;
    }
    return true;
}

static bool send_change(KafkaEnvelope *envelope, const SinkBatch *batch, ptrdiff_t before,
                        ptrdiff_t after, Error *err) {
    const Batch *rows = &batch->rows;
    const char *op = after < 0 ? "d" : before >= 0 ? "u" : batch->is_snapshot ? "r" : "c";
    RowChange change = {before, after, op, batch->at.timestamp};
    Buf *value = &envelope->value_bytes;
    value->len = 0;
    return encode_row(&envelope->key, rows, (size_t)(after < 0 ? before : after),
                      &envelope->key_bytes, err) &&
           (envelope->is_debezium
                ? encode_change(&envelope->value, rows, &change, value, err)
                : after < 0 || encode_row(&envelope->value, rows, (size_t)after, value, err)) &&
           send_message(envelope, err);
}

static bool keys_are_equal(const KafkaEnvelope *envelope, const Batch *rows, size_t a, size_t b) {
    for (size_t i = 0; i < envelope->key_columns.len; i++) {
        const Vec *vec = &rows->columns[envelope->key_columns.items[i].position];
        if (vec->nulls[a] != vec->nulls[b] ||
            (!vec->nulls[a] && datum_compare(vec->type, vec->values[a], vec->values[b])))
            return false;
    }
    return true;
}

/* 2.5 and 2.50 are one key to SQL and two to Kafka, where the old one must then be deleted. */
static bool send_update(KafkaEnvelope *envelope, const SinkBatch *batch, ptrdiff_t before,
                        ptrdiff_t after, Error *err) {
    const Batch *rows = &batch->rows;
    if (!encode_row(&envelope->key, rows, (size_t)before, &envelope->scratch, err) ||
        !encode_row(&envelope->key, rows, (size_t)after, &envelope->key_bytes, err))
        return false;
    if (bytes_equal(buf_bytes(&envelope->scratch), buf_bytes(&envelope->key_bytes)))
        return send_change(envelope, batch, before, after, err);
    return send_change(envelope, batch, before, -1, err) &&
           send_change(envelope, batch, -1, after, err);
}

static bool write_by_key(KafkaEnvelope *envelope, const SinkBatch *batch, Error *err) {
    const Batch *rows = &batch->rows;
    for (size_t first = 0, row = 0; first < rows->len; first = row) {
        ptrdiff_t before = -1, after = -1;
        do {
            ptrdiff_t *image = rows->weights[row] < 0 ? &before : &after;
            if (*image >= 0 || llabs(rows->weights[row]) > 1)
                return error_set(err, SQLSTATE_UNIQUE_VIOLATION, "two rows have the same KEY");
            *image = (ptrdiff_t)row;
        } while (++row < rows->len && keys_are_equal(envelope, rows, first, row));
        if (!(before >= 0 && after >= 0 ? send_update : send_change)(envelope, batch, before, after,
                                                                     err))
            return false;
    }
    return true;
}

static bool write_changes(KafkaEnvelope *envelope, const SinkBatch *batch, Error *err) {
    Buf *value = &envelope->value_bytes;
    Bytes writer = bytes_of_str(object_option(envelope->host->object, SINK_UUID)->value);
    for (size_t row = 0; row < batch->rows.len;) {
        value->len = 0;
        changes_begin(&(ChangesHeader){writer, envelope->tally->messages, batch->at.timestamp},
                      &envelope->names, value);
        do changes_add(&batch->rows, row++, &envelope->scratch, value);
        while (row < batch->rows.len && value->len < CHANGES_BYTES);
        changes_end(batch->ends_tick && row == batch->rows.len, value);
        if (!send_message(envelope, err)) return false;
    }
    return true;
}

bool kafka_envelope_write(KafkaEnvelope *envelope, const SinkBatch *batch, KafkaProducer *producer,
                          KafkaTally *tally, Error *err) {
    envelope->producer = producer;
    envelope->tally = tally;
    envelope->timestamp.len = 0;
    int_print(batch->at.timestamp, &envelope->timestamp);
    envelope->message.timestamp = buf_bytes(&envelope->timestamp);
    return envelope->write(envelope, batch, err);
}

static bool open_part(const KafkaEnvelope *envelope, const DecoderColumnList *fields,
                      AvroShape shape, Arena *arena, Part *out, Error *err) {
    const SinkHost *host = envelope->host;
    const ObjectOption *registry = object_option(host->object, KAFKA_SINK_REGISTRY);
    if (!registry) {
        JsonColumn *columns = ARENA_ARRAY(arena, JsonColumn, fields->len);
        for (size_t i = 0; i < fields->len; i++)
            columns[i] = (JsonColumn){fields->items[i].name, fields->items[i].position};
        out->json = json_encoder_open(columns, fields->len, arena);
        return true;
    }
    out->avro = avro_encoder_open(fields->items, fields->len, shape, arena, err);
    if (!out->avro) return false;
    Arena client = {0};
    bool ok =
        registry_register(registry_open(host->catalog, catalog_get(host->catalog, registry->object),
                                        host->stop, &client),
                          arena_printf(arena, "%s-%s", envelope->message.topic,
                                       shape == AVRO_SHAPE_KEY ? "key" : "value"),
                          avro_encoder_schema(out->avro), &out->schema_id, err);
    arena_release(&client);
    return ok;
}

static void free_buffers(void *arg) {
    KafkaEnvelope *envelope = arg;
    buf_free(&envelope->key_bytes);
    buf_free(&envelope->value_bytes);
    buf_free(&envelope->scratch);
    buf_free(&envelope->timestamp);
}

KafkaEnvelope *kafka_envelope_open(const SinkHost *host, Arena *arena, Error *err) {
    const Object *sink = host->object;
    bool is_changes = object_option(sink, KAFKA_SINK_CHANGES);
    KafkaEnvelope *envelope = ARENA_NEW(arena, KafkaEnvelope);
    *envelope = (KafkaEnvelope){host, .is_debezium = object_option(sink, KAFKA_SINK_DEBEZIUM),
                                .message = {object_option(sink, KAFKA_SINK_TOPIC)->value,
                                            is_changes ? 0 : RD_KAFKA_PARTITION_UA}};
    arena_defer(arena, free_buffers, envelope);
    envelope->write = is_changes ? write_changes
                      : envelope->is_debezium || object_option(sink, KAFKA_SINK_UPSERT)
                          ? write_by_key
                          : write_rows;
    DecoderColumnList fields = {0};
    for (size_t i = 0; i < sink->columns.len; i++) {
        const Column *column = &sink->columns.items[i];
        list_push(arena, &fields, (DecoderColumn){column->name, column->type, .position = (int)i});
        list_push(arena, &envelope->names, column->name);
    }
    for (size_t i = 0; i < sink->options.len; i++)
        if (!strcmp(sink->options.items[i].name, KAFKA_SINK_KEY))
            list_push(arena, &envelope->key_columns,
                      fields.items[strtoul(sink->options.items[i].value, NULL, 10)]);
    if (envelope->key_columns.len &&
        !open_part(envelope, &envelope->key_columns, AVRO_SHAPE_KEY, arena, &envelope->key, err))
        return NULL;
    AvroShape shape = envelope->is_debezium ? AVRO_SHAPE_CHANGE : AVRO_SHAPE_VALUE;
    return open_part(envelope, &fields, shape, arena, &envelope->value, err) ? envelope : NULL;
}
