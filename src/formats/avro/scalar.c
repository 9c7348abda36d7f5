/* formats/avro/scalar.c: Avro's primitive and logical types as SQL values. */
#include "base/clock.h"
#include "formats/avro/input.h"
#include "values/datetime.h"
#include "values/decimal.h"
#include "values/number.h"
#include "values/utf8.h"

enum { SMALL_DECIMAL_BYTES = 16, DECIMAL_MAX_BYTES = 1024 };

bool avro_invalid(const AvroInput *in, const char *problem) {
    return error_set(in->err, SQLSTATE_INVALID_BINARY_REPRESENTATION, "invalid Avro: %s", problem);
}

static ALWAYS_INLINE bool read_binary(AvroInput *in, const AvroStep *step, Bytes *out) {
    return step->writer->kind == AVRO_FIXED ? avro_take(in, step->writer->size, out)
                                            : avro_read_bytes(in, out);
}

static ALWAYS_INLINE bool copy_out(AvroInput *in, void *out, size_t size) {
    Bytes bytes;
    if (!avro_take(in, size, &bytes)) return false;
    memcpy(out, bytes.ptr, size);
    return true;
}

bool avro_to_numeric(Bytes digits, int64_t scale, Arena *arena, Numeric *out, Error *err) {
    if (digits.len > DECIMAL_MAX_BYTES)
        return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a decimal is longer than %d bytes",
                         DECIMAL_MAX_BYTES);
    /* A byte holds under 3 digits, so a larger scale stands for leading zeroes. */
    if (scale < -NUMERIC_BOUNDED_EXPONENT ||
        scale > NUMERIC_BOUNDED_EXPONENT + 3 * (int64_t)digits.len)
        return numeric_exponent_error(err);
    bool negative = digits.len && *digits.ptr & 0x80;
    if (digits.len < SMALL_DECIMAL_BYTES && scale >= 0) {
        Uint128 word = negative ? ~(Uint128)0 : 0;
        for (size_t i = 0; i < digits.len; i++) word = word << 8 | digits.ptr[i];
        *out = numeric_make((Int128)word, (int)scale, arena);
        return true;
    }
    uint8_t flipped[DECIMAL_MAX_BYTES];
    for (size_t i = 0; i < digits.len; i++) flipped[i] = digits.ptr[i] ^ (negative ? 0xff : 0);
    Decimal value = {.scale = (int)MAX(scale, 0)};
    mpz_init(value.coefficient);
    mpz_import(value.coefficient, digits.len, 1, 1, 0, 0, flipped);
    if (negative) mpz_com(value.coefficient, value.coefficient);
    if (scale < 0) bigint_shift(value.coefficient, (int)-scale);
    return decimal_finish(&value, arena, out, err);
}

static bool read_decimal(AvroInput *in, const AvroStep *step, Datum *out) {
    Bytes digits;
    return read_binary(in, step, &digits) &&
           avro_to_numeric(digits, step->scale, in->arena, &out->numeric, in->err) &&
           datum_fit(step->type, false, in->arena, out, in->err);
}

static bool read_big_decimal(AvroInput *in, Datum *out) {
    Bytes bytes, digits;
    int64_t scale;
    if (!avro_read_bytes(in, &bytes)) return false;
    AvroInput inner = avro_input(bytes, in->arena, in->err);
    return avro_read_bytes(&inner, &digits) && avro_read_long(&inner, &scale) &&
           avro_to_numeric(digits, scale, in->arena, &out->numeric, in->err);
}

static bool read_enum(AvroInput *in, const AvroStep *step, Datum *out) {
    int64_t index;
    if (!avro_read_index(in, step->writer->symbols.len, &index)) return false;
    if (!step->symbols[index].ptr)
        return error_set(in->err, SQLSTATE_DATATYPE_MISMATCH,
                         "the reader's enum %s has neither \"%s\" nor a default",
                         step->reader->name, step->writer->symbols.items[index]);
    out->bytes = arena_bytes(in->arena, step->symbols[index]);
    return true;
}

static bool read_date(AvroInput *in, Datum *out) {
    int64_t days;
    return avro_read_long(in, &days) &&
           ((!__builtin_sub_overflow(days, EPOCH_UNIX_DAYS, &out->i) && date_in_range(out->i)) ||
            date_range_error(in->err));
}

static bool read_time(AvroInput *in, int64_t unit_us, Datum *out) {
    int64_t count;
    if (!avro_read_long(in, &count)) return false;
    if (count < 0 || count > US_PER_DAY / unit_us)
        return error_set(in->err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "time out of range");
    out->i = count * unit_us;
    return true;
}

static bool read_timestamp(AvroInput *in, int64_t unit_us, Datum *out) {
    int64_t count;
    if (!avro_read_long(in, &count)) return false;
    if (!unit_us) count = floor_div(count, NS_PER_US);
    return timestamp_from_epoch(count, MAX(unit_us, 1), &out->i) || timestamp_range_error(in->err);
}

static bool read_duration(AvroInput *in, Datum *out) {
    struct {
        uint32_t months, days, millis;
    } parts;
    if (!copy_out(in, &parts, sizeof parts)) return false;
    out->interval =
        (Interval){parts.millis * US_PER_MS, (int32_t)parts.days, (int32_t)parts.months};
    return MAX(parts.months, parts.days) <= INT32_MAX || interval_range_error(in->err);
}

static bool read_real(AvroInput *in, AvroOp op, Datum *out) {
    int64_t integer = 0;
    float single = 0;
    double value = 0;
    bool ok = op == AVRO_OP_DOUBLE  ? copy_out(in, &value, sizeof value)
              : op == AVRO_OP_FLOAT ? copy_out(in, &single, sizeof single)
                                    : avro_read_long(in, &integer);
    if (op == AVRO_OP_FLOAT) value = single;
    if (op == AVRO_OP_LONG_AS_FLOAT) value = (float)integer;
    if (op == AVRO_OP_LONG_AS_DOUBLE) value = (double)integer;
    out->f = float_canonical(value);
    return ok;
}

bool avro_read_value(AvroInput *in, const AvroStep *step, Datum *out) {
    Bytes bytes;
    switch (step->op) {
    case AVRO_OP_BOOLEAN:
        if (!avro_take(in, 1, &bytes)) return false;
        out->i = *bytes.ptr;
        return out->i <= 1 || avro_invalid(in, "a boolean is neither 0 nor 1");
    case AVRO_OP_INT:
        return avro_read_long(in, &out->i) &&
               (int_fits(TYPE_INT4, out->i) || int_range_error(TYPE_INT4, in->err));
    case AVRO_OP_LONG: return avro_read_long(in, &out->i);
    case AVRO_OP_LONG_AS_FLOAT:
    case AVRO_OP_LONG_AS_DOUBLE:
    case AVRO_OP_FLOAT:
    case AVRO_OP_DOUBLE: return read_real(in, step->op, out);
    case AVRO_OP_BYTES: return read_binary(in, step, &out->bytes);
    case AVRO_OP_STRING:
        return avro_read_bytes(in, &out->bytes) && utf8_validate(out->bytes, in->err);
    case AVRO_OP_ENUM: return read_enum(in, step, out);
    case AVRO_OP_DECIMAL: return read_decimal(in, step, out);
    case AVRO_OP_BIG_DECIMAL: return read_big_decimal(in, out);
    case AVRO_OP_UUID_TEXT:
        return avro_read_bytes(in, &bytes) && utf8_validate(bytes, in->err) &&
               decoder_parse(step->type, bytes, in->arena, out, in->err);
    case AVRO_OP_DATE: return read_date(in, out);
    case AVRO_OP_TIME: return read_time(in, step->unit_us, out);
    case AVRO_OP_TIMESTAMP: return read_timestamp(in, step->unit_us, out);
    case AVRO_OP_DURATION: return read_duration(in, out);
    case AVRO_OP_ARRAY: return avro_read_array(in, step, out);
    case AVRO_OP_MISMATCH:
        return error_set(in->err, SQLSTATE_DATATYPE_MISMATCH, "%s", step->problem);
    default: return avro_read_jsonb(in, step, out);
    }
}
