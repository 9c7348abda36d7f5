#include "formats/json_field.h"

#include "formats/decoder.h"
#include "values/array.h"
#include "values/datetime.h"
#include "values/number.h"
#include "values/numeric.h"

typedef bool FromNumber(const JsonTarget *target, JsonScan *scan, const JsonNumber *number,
                        Datum *out);

static bool parse(Type type, JsonScan *scan, Bytes text, Datum *out) {
    return decoder_parse(type, text, scan->arena, out, scan->err);
}

static bool is_number(Bytes text, JsonNumber *number) {
    return text.len && json_number_read(text.ptr, text.ptr + text.len, number) &&
           number->text.len == text.len;
}

static int64_t signed_digits(const JsonNumber *number) {
    return number->negative ? -(int64_t)number->digits : (int64_t)number->digits;
}

static bool refuse_kind(const JsonTarget *target, JsonScan *scan) {
    uint8_t first = *scan->at;
    if (!json_scan_skip(scan)) return false;
    const char *kind = first == '{'                   ? "object"
                       : first == '['                 ? "array"
                       : first == 't' || first == 'f' ? "boolean"
                                                      : "number";
    return error_set(scan->err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                     "cannot convert a JSON %s to type %s", kind,
                     type_display(scan->arena, target->type));
}

/* The value's own JSON text. */
static bool read_verbatim(const JsonTarget *target, JsonScan *scan, Datum *out) {
    const uint8_t *start = scan->at;
    return json_scan_skip(scan) &&
           parse(target->type, scan, bytes_of(start, (size_t)(scan->at - start)), out);
}

static bool read_string(const JsonTarget *target, JsonScan *scan, Datum *out) {
    Bytes text;
    if (*scan->at != '"') return refuse_kind(target, scan);
    return json_scan_string(scan, true, &text) && json_target_parse(target, scan, text, out);
}

static bool read_text(const JsonTarget *target, JsonScan *scan, Datum *out) {
    if (*scan->at != '"') return read_verbatim(target, scan, out);
    return json_scan_string(scan, true, &out->bytes) &&
           (target->type.id == TYPE_TEXT || parse(target->type, scan, out->bytes, out));
}

static bool read_bool(const JsonTarget *target, JsonScan *scan, Datum *out) {
    out->i = *scan->at == 't';
    if (*scan->at == 't') return json_scan_word(scan, "true");
    if (*scan->at == 'f') return json_scan_word(scan, "false");
    return read_text(target, scan, out);
}

static ALWAYS_INLINE bool read_number(FromNumber *convert, const JsonTarget *target, JsonScan *scan,
                                      Datum *out) {
    JsonNumber number;
    uint8_t first = *scan->at;
    if (first != '-' && (first < '0' || first > '9')) return read_string(target, scan, out);
    return json_scan_number(scan, &number) && convert(target, scan, &number, out);
}

/* 2.0 and 1e3 are integers. For the rest, the type's own parser words the error. */
static bool int_from_decimal(Type type, JsonScan *scan, Bytes text, Datum *out) {
    Numeric value;
    return (numeric_parse_bounded(text, scan->arena, &value, scan->err) &&
            numeric_to_int64(value, &out->i) && int_fits(type.id, out->i) &&
            !numeric_compare(value, numeric_from_int64(out->i))) ||
           parse(type, scan, text, out);
}

static ALWAYS_INLINE bool to_int(const JsonTarget *target, JsonScan *scan, const JsonNumber *number,
                                 Datum *out) {
    if (number->exact && !number->scale) {
        out->i = signed_digits(number);
        if (int_fits(target->type.id, out->i)) return true;
    }
    return int_from_decimal(target->type, scan, number->text, out);
}

/* One division of two exactly held numbers is correctly rounded. */
static ALWAYS_INLINE bool to_float(const JsonTarget *target, JsonScan *scan,
                                   const JsonNumber *number, Datum *out) {
    bool single = target->type.id == TYPE_FLOAT4;
    if (!number->exact || number->digits >> (single ? 24 : 53) || (single && number->scale > 10))
        return parse(target->type, scan, number->text, out);
    int64_t digits = (int64_t)number->digits, divisor = (int64_t)powers_of_ten[number->scale];
    double value = single ? (float)digits / (float)divisor : (double)digits / (double)divisor;
    out->f = number->negative ? -value : value;
    return true;
}

static ALWAYS_INLINE bool to_numeric(const JsonTarget *target, JsonScan *scan,
                                     const JsonNumber *number, Datum *out) {
    enum { SMALL_DIGITS = 35 };
    int32_t mod = target->type.mod;
    int scale = mod < 0 ? number->scale : numeric_mod_scale(mod);
    if (!number->exact || scale < number->scale || scale > JSON_SCAN_EXACT_DIGITS)
        return parse(target->type, scan, number->text, out);
    Int128 coefficient = (Int128)number->digits * (uint64_t)powers_of_ten[scale - number->scale];
    if (mod >= 0 && coefficient >= powers_of_ten[MIN(numeric_mod_precision(mod), SMALL_DIGITS)])
        return parse(target->type, scan, number->text, out);
    out->numeric = numeric_small(number->negative ? -coefficient : coefficient, scale);
    return true;
}

/* Each unit takes over where the one before it would pass the year 5138. 0 is nanoseconds. */
static int64_t epoch_unit_of(double magnitude) {
    return magnitude < 1e11 ? US_PER_SECOND : magnitude < 1e14 ? US_PER_MS : magnitude < 1e17;
}

static bool epoch_from_decimal(int64_t unit_us, JsonScan *scan, Bytes text, int64_t *out) {
    Numeric count, micros;
    int64_t rounded;
    if (!numeric_parse_bounded(text, scan->arena, &count, scan->err)) return false;
    if (!unit_us) unit_us = epoch_unit_of(fabs(numeric_to_double(count)));
    Numeric unit = unit_us ? numeric_from_int64(unit_us) : numeric_small(1, 3);
    return numeric_multiply(count, unit, scan->arena, &micros, scan->err) &&
           numeric_to_int64(micros, &rounded) && timestamp_from_epoch(rounded, 1, out);
}

static bool fit_time(const JsonTarget *target, JsonScan *scan, Datum *out) {
    return target->type.mod < 0 || datum_fit(target->type, false, scan->arena, out, scan->err);
}

static bool to_timestamp(const JsonTarget *target, JsonScan *scan, const JsonNumber *number,
                         Datum *out) {
    int64_t unit =
        target->epoch_unit_us ? target->epoch_unit_us : epoch_unit_of((double)number->digits);
    bool in_range = number->exact && !number->scale && unit
                        ? timestamp_from_epoch(signed_digits(number), unit, &out->i)
                        : epoch_from_decimal(target->epoch_unit_us, scan, number->text, &out->i);
    return in_range ? fit_time(target, scan, out) : timestamp_range_error(scan->err);
}

static bool read_int(const JsonTarget *target, JsonScan *scan, Datum *out) {
    return read_number(to_int, target, scan, out);
}

static bool read_float(const JsonTarget *target, JsonScan *scan, Datum *out) {
    return read_number(to_float, target, scan, out);
}

static bool read_numeric(const JsonTarget *target, JsonScan *scan, Datum *out) {
    return read_number(to_numeric, target, scan, out);
}

static bool read_timestamp(const JsonTarget *target, JsonScan *scan, Datum *out) {
    return read_number(to_timestamp, target, scan, out);
}

bool json_target_parse(const JsonTarget *target, JsonScan *scan, Bytes text, Datum *out) {
    bool is_timestamp = target->read == read_timestamp;
    if ((is_timestamp || target->type.id == TYPE_DATE) &&
        datetime_parse_iso(target->type.id, text, NULL, &out->i))
        return fit_time(target, scan, out);
    JsonNumber number;
    if (is_number(text, &number)) {
        if (target->read == read_int) return to_int(target, scan, &number, out);
        if (target->read == read_float) return to_float(target, scan, &number, out);
        if (target->read == read_numeric) return to_numeric(target, scan, &number, out);
        /* PostgreSQL reads these as dates: 240131, 20240131 and 2024.031. */
        bool is_date = !number.negative && text.len >= 6 && text.len <= 8;
        if (is_timestamp && (target->epoch_unit_us || !is_date))
            return to_timestamp(target, scan, &number, out);
    }
    return parse(target->type, scan, text, out);
}

typedef struct ArrayRead {
    const JsonTarget *element;
    ArrayBuilder builder;
    ArrayShape shape; /* `dims` is 0 until the first element fixes it. */
    bool measured[ARRAY_MAX_DIMS];
} ArrayRead;

static bool ragged_error(JsonScan *scan) {
    return error_set(scan->err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                     "nested arrays must have matching dimensions");
}

static bool read_element(ArrayRead *array, JsonScan *scan, int dims) {
    Datum value;
    bool is_null;
    if (!array->shape.dims) array->shape.dims = dims;
    if (array->shape.dims != dims) return ragged_error(scan);
    if (!json_target_read(array->element, scan, &value, &is_null)) return false;
    array_add(&array->builder, is_null ? NULL : &value);
    return array_check_size(&array->builder, scan->err);
}

static bool read_dimension(ArrayRead *array, JsonScan *scan, int dim) {
    if (dim == ARRAY_MAX_DIMS)
        return error_set(scan->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                         "an array has at most %d dimensions", ARRAY_MAX_DIMS);
    if (!json_scan_open(scan)) return false;
    int32_t length = 0;
    if (json_scan_peek(scan) != ']') {
        do {
            bool nested = json_scan_peek(scan) == '[' && array->element->read != read_verbatim;
            if (!(nested ? read_dimension : read_element)(array, scan, dim + 1)) return false;
            length++;
        } while (json_scan_take(scan, ','));
    }
    if (!json_scan_close(scan, ']')) return false;
    if (!length && !array->shape.dims) array->shape.dims = dim + 1;
    if (dim >= array->shape.dims || (array->measured[dim] && array->shape.lengths[dim] != length))
        return ragged_error(scan);
    array->measured[dim] = true;
    array->shape.lengths[dim] = length;
    array->shape.lower[dim] = 1;
    return true;
}

static bool read_array(const JsonTarget *target, JsonScan *scan, Datum *out) {
    if (*scan->at != '[') return read_string(target, scan, out);
    ArrayRead array = {target->element, array_builder(scan->arena, target->element->type.id)};
    return read_dimension(&array, scan, 0) &&
           array_finish(&array.builder, array.builder.count ? &array.shape : NULL, out, scan->err);
}

JsonTarget json_target(Type type, int64_t epoch_unit_us, Arena *arena) {
    JsonTarget target = {read_string, type, epoch_unit_us};
    switch (type.id) {
    case TYPE_BOOL: target.read = read_bool; break;
    case TYPE_INT2:
    case TYPE_INT4:
    case TYPE_INT8: target.read = read_int; break;
    case TYPE_FLOAT4:
    case TYPE_FLOAT8: target.read = read_float; break;
    case TYPE_NUMERIC: target.read = read_numeric; break;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: target.read = read_timestamp; break;
    case TYPE_TEXT:
    case TYPE_VARCHAR:
    case TYPE_BPCHAR:
    case TYPE_OID: target.read = read_text; break;
    case TYPE_JSON:
    case TYPE_JSONB: target.read = read_verbatim; break;
    default:
        if (type_info(type.id)->category != 'A') break;
        JsonTarget element = json_target(array_element_type(type), epoch_unit_us, arena);
        target.element = arena_memdup(arena, &element, sizeof element);
        target.read = read_array;
    }
    return target;
}
