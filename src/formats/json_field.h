/* formats/json_field.h: converts one JSON value to one SQL type, chosen ahead of time. */
#pragma once

#include "values/json_scan.h"
#include "values/type.h"

typedef struct JsonTarget JsonTarget;
struct JsonTarget {
    /* The cursor is at the first byte of a value other than null. */
    bool (*read)(const JsonTarget *target, JsonScan *scan, Datum *out);
    Type type;
    int64_t epoch_unit_us;
    const JsonTarget *element; /* For an array. */
};

JsonTarget json_target(Type type, int64_t epoch_unit_us, Arena *arena);

/* Reads the next value. JSON's null is SQL's NULL. */
static ALWAYS_INLINE bool json_target_read(const JsonTarget *target, JsonScan *scan, Datum *out,
                                           bool *is_null) {
    uint8_t first = json_scan_peek(scan);
    *is_null = first == 'n';
    if (UNLIKELY(!first)) return json_scan_error(scan, "a value");
    return *is_null ? json_scan_word(scan, "null") : target->read(target, scan, out);
}

/* Gives `text`, which is valid UTF-8, the meaning that a JSON string of it would have. */
MUST_USE bool json_target_parse(const JsonTarget *target, JsonScan *scan, Bytes text, Datum *out);
