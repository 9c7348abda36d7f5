#include "formats/debezium/value.h"

#include "base/base64.h"
#include "base/clock.h"
#include "formats/avro/input.h"
#include "values/array.h"
#include "values/datetime.h"
#include "values/numeric.h"

#include <inttypes.h>

#define PLACEHOLDER "__debezium_unavailable_value"

#define YEAR_10000_MS INT64_C(253402300800000)

struct TimeEncoding {
    const char *name;
    TypeId type;
    int64_t unit_us; /* 0 for nanoseconds. */
};

const TimeEncoding *debezium_time_encoding(Bytes connect_name) {
    static const TimeEncoding encodings[] = {
        {"io.debezium.time.Date", TYPE_DATE, US_PER_DAY},
        {"io.debezium.time.Time", TYPE_TIME, US_PER_MS},
        {"io.debezium.time.MicroTime", TYPE_TIME, 1},
        {"io.debezium.time.NanoTime", TYPE_TIME, 0},
        {"io.debezium.time.Timestamp", TYPE_TIMESTAMP, US_PER_MS},
        {"io.debezium.time.MicroTimestamp", TYPE_TIMESTAMP, 1},
        {"io.debezium.time.NanoTimestamp", TYPE_TIMESTAMP, 0},
        {"io.debezium.time.MicroDuration", TYPE_INTERVAL, 1},
        {"io.debezium.time.NanoDuration", TYPE_INTERVAL, 0},
        {"org.apache.kafka.connect.data.Date", TYPE_DATE, US_PER_DAY},
        {"org.apache.kafka.connect.data.Time", TYPE_TIME, US_PER_MS},
        {"org.apache.kafka.connect.data.Timestamp", TYPE_TIMESTAMP, US_PER_MS},
    };
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
        if (bytes_equal(connect_name, bytes_of_str(encodings[i].name))) return &encodings[i];
    return NULL;
}

bool part_integer(Bytes value, int64_t *out) {
    return part_is(value, JSON_KIND_NUMBER) && numeric_to_int64(jsonb_number(value), out) &&
           !numeric_compare(jsonb_number(value), numeric_from_int64(*out));
}

/* An array of integers has one for each of the placeholder's bytes. */
static bool spells_placeholder(const JsonbItems *items) {
    int64_t byte;
    if (items->count != strlen(PLACEHOLDER)) return false;
    for (size_t i = 0; i < items->count; i++)
        if (!part_integer(jsonb_value_at(items, i), &byte) || byte != PLACEHOLDER[i]) return false;
    return true;
}

bool debezium_is_placeholder(Bytes value) {
    static const char *const spellings[] = {
        PLACEHOLDER,
        "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==",                    /* Its bytes, in JSON, */
        "\\x5f5f646562657a69756d5f756e617661696c61626c655f76616c7565", /* and from Avro. */
        "b68a35a7-17ad-35b3-af2a-ae46edb4545a",                        /* Its name-based UUID. */
        ("{\"" PLACEHOLDER "\":\"" PLACEHOLDER "\"}"),                 /* An hstore. */
    };
    if (part_is(value, JSON_KIND_ARRAY)) {
        JsonbItems items = jsonb_items(value);
        if (items.count != 1) return spells_placeholder(&items);
        value = jsonb_value_at(&items, 0);
    }
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (part_says(value, spellings[i])) return true;
    return part_named(value, PLACEHOLDER).ptr;
}

/* JSON has bytes in base64, and Avro's come as a bytea's text. */
static bool read_binary(Bytes text, JsonScan *scan, Datum *out) {
    if (bytes_has_prefix(text, bytes_of_str("\\x")))
        return decoder_parse(type_of(TYPE_BYTEA), text, scan->arena, out, scan->err);
    return (text.ptr && base64_parse(text, scan->arena, &out->bytes)) ||
           error_set(scan->err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "it is not base64");
}

static bool cast(const JsonTarget *target, TypeId from, JsonScan *scan, Datum *value) {
    if (from == target->type.id)
        return datum_fit(target->type, false, scan->arena, value, scan->err);
    Buf text = {.arena = scan->arena};
    datum_print(type_of(from), *value, &(TextStyle){0}, &text);
    return json_target_parse(target, scan, buf_bytes(&text), value);
}

static bool read_decimal(const JsonTarget *target, Bytes text, int64_t scale, JsonScan *scan,
                         Datum *out) {
    Datum digits = {0};
    if (scale < -NUMERIC_SCALE_MAX || scale > NUMERIC_SCALE_MAX)
        return error_set(scan->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                         "its scale is missing or out of range");
    return read_binary(text, scan, &digits) &&
           (digits.bytes.len ||
            error_set(scan->err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "it has no digits")) &&
           avro_to_numeric(digits.bytes, scale, scan->arena, &out->numeric, scan->err) &&
           cast(target, TYPE_NUMERIC, scan, out);
}

/* With no schema, a string may be a decimal's text or its bytes. Text with a scale has a point. */
static bool read_bare_decimal(const JsonTarget *target, Bytes text, JsonScan *scan, Datum *out) {
    int32_t mod = target->type.mod;
    bool is_text = numeric_parse_bounded(text, scan->arena, &out->numeric, scan->err);
    if (!base64_is_valid(text) || (is_text && mod < 0))
        return json_target_parse(target, scan, text, out);
    if (mod < 0)
        return error_set(scan->err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                         "the event has no schema to give the decimal's scale: declare the column "
                         "as numeric(p,s), as it is upstream");
    if (is_text && numeric_mod_scale(mod) <= 0)
        return error_set(scan->err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                         "\"%.*s\" may be digits or base64: send schemas, or for digits declare "
                         "the column as plain numeric",
                         BYTES_ARG(text));
    return read_decimal(target, text, numeric_mod_scale(mod), scan, out);
}

static bool read_string(const JsonTarget *target, const FieldEncoding *encoding, Bytes text,
                        JsonScan *scan, Datum *out) {
    TypeId to = target->type.id;
    if (encoding->is_decimal) return read_decimal(target, text, encoding->scale, scan, out);
    if (encoding->is_binary || (to == TYPE_BYTEA && !encoding->is_known))
        return read_binary(text, scan, out) &&
               (type_info(to)->category != 'N' ||
                error_set(scan->err, SQLSTATE_DATATYPE_MISMATCH, "it is bytes, not a number")) &&
               cast(target, TYPE_BYTEA, scan, out);
    if (to == TYPE_BYTEA)
        return error_set(scan->err, SQLSTATE_DATATYPE_MISMATCH,
                         "it is a string, not bytes: declare the column as text");
    if (to == TYPE_NUMERIC && !encoding->is_known)
        return read_bare_decimal(target, text, scan, out);
    return json_target_parse(target, scan, text, out);
}

static bool read_time(const JsonTarget *target, TimeEncoding encoding, int64_t count,
                      JsonScan *scan, Datum *out) {
    bool is_timestamp = encoding.type == TYPE_TIMESTAMP, fits;
    int64_t micros = floor_div(count, NS_PER_US);
    fits = !encoding.unit_us || !__builtin_mul_overflow(count, encoding.unit_us, &micros);
    if (encoding.type == TYPE_TIME && target->type.id == TYPE_INTERVAL)
        encoding.type = TYPE_INTERVAL; /* MySQL's times may be negative, or many days long. */
    out->i = micros;
    if (is_timestamp) fits = fits && timestamp_from_epoch(micros, 1, &out->i);
    if (encoding.type == TYPE_TIME) fits = fits && micros >= 0 && micros <= US_PER_DAY;
    if (encoding.type == TYPE_INTERVAL) out->interval = (Interval){micros};
    if (encoding.type == TYPE_DATE && fits) {
        out->i = count - EPOCH_UNIX_DAYS;
        fits = date_in_range(out->i);
    }
    return fits ? cast(target, encoding.type, scan, out)
                : error_set(scan->err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                            "%" PRId64 " is out of range for its date or time type", count);
}

/* Debezium picks milliseconds or microseconds by the column's precision. Without one, a number is
 * taken only if it is too large to be milliseconds. */
static bool read_bare_time(const JsonTarget *target, int64_t count, JsonScan *scan, Datum *out) {
    TypeId to = target->type.id;
    TimeEncoding encoding = {NULL, to == TYPE_TIMESTAMPTZ ? TYPE_TIMESTAMP : to, 1};
    int64_t most_ms = to == TYPE_TIME ? US_PER_DAY / US_PER_MS : YEAR_10000_MS;
    bool may_be_ms = count >= -most_ms && count <= most_ms;
    bool may_be_us = count >= -most_ms * US_PER_MS && count <= most_ms * US_PER_MS;
    int32_t precision = target->type.mod;
    if (to == TYPE_DATE)
        encoding.unit_us = US_PER_DAY;
    else if (to == TYPE_INTERVAL || !count)
        encoding.unit_us = 1;
    else if (target->epoch_unit_us)
        encoding.unit_us = target->epoch_unit_us;
    else if (precision >= 0 && precision <= 3 && may_be_ms)
        encoding.unit_us = US_PER_MS;
    else if (!may_be_us || (precision < 0 && may_be_ms))
        return error_set(scan->err, SQLSTATE_INVALID_DATETIME_FORMAT,
                         "the event has no schema to give the unit of %" PRId64 ": declare the "
                         "column with precision 3 for milliseconds or 6 for microseconds",
                         count);
    return read_time(target, encoding, count, scan, out);
}

static bool read_array(const JsonTarget *target, const FieldEncoding *encoding, Bytes value,
                       JsonScan *scan, Datum *out) {
    JsonbItems items = jsonb_items(value);
    ArrayBuilder array = array_builder(scan->arena, target->element->type.id);
    for (size_t i = 0; i < items.count; i++) {
        Bytes item = jsonb_value_at(&items, i);
        Datum element;
        bool is_null = part_is(item, JSON_KIND_NULL);
        if (part_is(item, JSON_KIND_ARRAY))
            return error_set(scan->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                             "it has nested arrays: declare the column as jsonb");
        if (!is_null && !debezium_convert(target->element, encoding, item, scan, &element))
            return false;
        array_add(&array, is_null ? NULL : &element);
    }
    return array_finish(&array, NULL, out, scan->err);
}

/* The PostgreSQL connector writes an infinite date or timestamp as an extreme number, or as that
 * number's text. Returns "infinity", "-infinity" or NULL. */
static const char *infinity_of(TypeId type, Bytes value) {
    static const struct {
        TypeId type;
        int64_t count;
        const char *text;
    } sent[] = {
        {TYPE_DATE, 2146033979, "+5877611-06-21Z"},
        {TYPE_DATE, -2147472691, "-5877611-06-22Z"},
        {TYPE_TIMESTAMP, 9223372036825200000, "+292278994-08-16T23:00:00Z"},
        {TYPE_TIMESTAMP, -9223372036832400000, "-292275055-05-16T23:00:00Z"},
        {TYPE_TIMESTAMP, INT64_MAX},
        {TYPE_TIMESTAMP, INT64_MIN},
    };
    if (type == TYPE_TIMESTAMPTZ) type = TYPE_TIMESTAMP;
    if (type != TYPE_DATE && type != TYPE_TIMESTAMP) return NULL;
    int64_t count;
    bool is_count = part_integer(value, &count);
    for (size_t i = 0; i < COUNT_OF(sent); i++)
        if (sent[i].type == type &&
            (is_count ? count == sent[i].count : sent[i].text && part_says(value, sent[i].text)))
            return sent[i].count > 0 ? "infinity" : "-infinity";
    return NULL;
}

bool debezium_convert(const JsonTarget *target, const FieldEncoding *encoding, Bytes value,
                      JsonScan *scan, Datum *out) {
    TypeId to = target->type.id;
    char category = type_info(to)->category;
    bool is_temporal = category == 'D' || to == TYPE_INTERVAL;
    int64_t number;
    bool takes_time = is_temporal || (category == 'S' && encoding->time);
    TypeId meant = encoding->time ? encoding->time->type : to;
    const char *infinity = takes_time ? infinity_of(meant, value) : NULL;
    if (infinity) return json_target_parse(target, scan, bytes_of_str(infinity), out);
    if (part_is(value, JSON_KIND_STRING))
        return read_string(target, encoding, jsonb_string(value), scan, out);
    if (target->element && part_is(value, JSON_KIND_ARRAY))
        return read_array(target, encoding, value, scan, out);
    if (category == 'N' && part_integer(part_named(value, "scale"), &number))
        return read_decimal(target, part_text(part_named(value, "value")), number, scan, out);
    if (takes_time && part_integer(value, &number))
        return encoding->time ? read_time(target, *encoding->time, number, scan, out)
                              : read_bare_time(target, number, scan, out);
    if (is_temporal)
        return error_set(scan->err, SQLSTATE_INVALID_DATETIME_FORMAT,
                         "a date or time must be a string or an integer");
    Buf text = {.arena = scan->arena};
    jsonb_print(value, &text);
    JsonScan printed = json_scan_of(buf_bytes(&text), scan->arena, scan->err);
    return target->read(target, &printed, out);
}
