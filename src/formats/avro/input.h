/* formats/avro/input.h: reads values from Avro's binary encoding, never past the record's end.
 * Ownership: values borrow from the input or are allocated in its arena, never from a step. */
#pragma once

#include "formats/avro/step.h"

/* Nulls and empty records take no bytes, so a few bytes could claim any number of them. */
enum { AVRO_FREE_VALUES = 1000, AVRO_VALUES_PER_BYTE = 32, AVRO_VALUES_MAX = 10000000 };

static inline size_t avro_values_allowed(size_t bytes) {
    return AVRO_FREE_VALUES + AVRO_VALUES_PER_BYTE * bytes;
}

typedef struct AvroInput {
    const uint8_t *at, *end;
    size_t values_left; /* Items of arrays and maps, and fields of nested records. */
    int depth;
    Arena *arena;
    Error *err;
} AvroInput;

static inline AvroInput avro_input(Bytes bytes, Arena *arena, Error *err) {
    const uint8_t *start = bytes.len ? bytes.ptr : (const uint8_t *)"";
    return (AvroInput){
        start, start + bytes.len, MIN(avro_values_allowed(bytes.len), AVRO_VALUES_MAX), 0, arena,
        err};
}

bool avro_invalid(const AvroInput *in, const char *problem); /* Returns false. */

static ALWAYS_INLINE bool avro_read_long(AvroInput *in, int64_t *out) {
    uint64_t value = 0;
    *out = 0;
    for (int shift = 0; in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        if (UNLIKELY(shift == 63 && byte > 1)) return avro_invalid(in, "an integer is too long");
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        *out = unzigzag(value);
        return true;
    }
    return avro_invalid(in, "it ends too soon");
}

static ALWAYS_INLINE bool avro_take(AvroInput *in, size_t len, Bytes *out) {
    *out = bytes_of(in->at, 0);
    if (UNLIKELY(len > (size_t)(in->end - in->at))) return avro_invalid(in, "it ends too soon");
    out->len = len;
    in->at += len;
    return true;
}

static ALWAYS_INLINE bool avro_read_bytes(AvroInput *in, Bytes *out) {
    int64_t len;
    return avro_read_long(in, &len) && avro_take(in, (size_t)len, out);
}

/* Of a union's branch or an enum's symbol. */
static ALWAYS_INLINE bool avro_read_index(AvroInput *in, size_t count, int64_t *out) {
    return avro_read_long(in, out) &&
           ((size_t)*out < count || avro_invalid(in, "a union's or enum's index is out of range"));
}

/* Replaces a union's step with that of the branch that was written. */
static ALWAYS_INLINE bool avro_choose(AvroInput *in, const AvroStep **step) {
    int64_t index;
    if ((*step)->op != AVRO_OP_UNION) return true;
    if (!avro_read_index(in, (*step)->writer->branches.len, &index)) return false;
    *step = (*step)->branches[index];
    return true;
}

/* For a chosen step other than null. The result is of `step->type`. */
MUST_USE bool avro_read_value(AvroInput *in, const AvroStep *step, Datum *out);
MUST_USE bool avro_read_array(AvroInput *in, const AvroStep *step, Datum *out);

MUST_USE bool avro_read_jsonb(AvroInput *in, const AvroStep *step, Datum *out); /* Any step. */
MUST_USE bool avro_skip_value(AvroInput *in, const AvroType *type);

/* `digits` is big-endian two's complement. */
MUST_USE bool avro_to_numeric(Bytes digits, int64_t scale, Arena *arena, Numeric *out, Error *err);
