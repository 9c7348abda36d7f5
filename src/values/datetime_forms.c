/* values/datetime_forms.c: the text and binary forms of dates, times and intervals. */
#include "values/datetime_input.h"
#include "values/forms.h"

static void put_padded(Buf *out, uint64_t number, int width) {
    char digits[20];
    int count = 0;
    for (; number || count < width; number /= 10) digits[19 - count++] = (char)('0' + number % 10);
    buf_append(out, digits + 20 - count, (size_t)count);
}

static void put_pair(Buf *out, char separator, uint64_t number) {
    buf_byte(out, (uint8_t)separator);
    put_padded(out, number, 2);
}

static void put_clock(Buf *out, uint64_t micros) {
    put_padded(out, micros / US_PER_HOUR, 2);
    put_pair(out, ':', micros / US_PER_MINUTE % 60);
    put_pair(out, ':', micros / US_PER_SECOND % 60);
    if (micros % US_PER_SECOND == 0) return;
    buf_byte(out, '.');
    put_padded(out, micros % US_PER_SECOND, 6);
    while (out->data[out->len - 1] == '0') out->len--;
}

static void put_offset(Buf *out, int32_t offset, bool always_minutes) {
    uint32_t seconds = (uint32_t)abs(offset);
    put_pair(out, offset < 0 ? '-' : '+', seconds / 3600);
    if (always_minutes || seconds % 3600) put_pair(out, ':', seconds / 60 % 60);
    if (seconds % 60) put_pair(out, ':', seconds % 60);
}

static void put_datetime(TypeId type, int64_t value, const TimeZone *zone, bool is_iso, Buf *out) {
    if (type == TYPE_TIME) {
        put_clock(out, (uint64_t)value);
        return;
    }
    if (!(type == TYPE_DATE ? date_is_finite(value) : timestamp_is_finite(value))) {
        buf_str(out, value < 0 ? "-infinity" : "infinity");
        return;
    }
    int32_t offset = type == TYPE_TIMESTAMPTZ && zone ? timezone_at(zone, value).offset : 0;
    Civil civil = type == TYPE_DATE ? civil_from_date(value)
                                    : civil_from_timestamp(value + offset * US_PER_SECOND);
    put_padded(out, (uint64_t)(civil.year > 0 ? civil.year : 1 - civil.year), 4);
    put_pair(out, '-', (uint64_t)civil.month);
    put_pair(out, '-', (uint64_t)civil.day);
    if (type != TYPE_DATE) {
        buf_byte(out, is_iso ? 'T' : ' ');
        put_clock(out, (uint64_t)civil.time);
    }
    if (type == TYPE_TIMESTAMPTZ) put_offset(out, offset, is_iso);
    if (civil.year <= 0) buf_str(out, " BC");
}

void datetime_print_iso(TypeId type, int64_t value, const TimeZone *zone, Buf *out) {
    put_datetime(type, value, zone, true, out);
}

static void print_datetime(Type type, Datum value, const TextStyle *style, Buf *out) {
    put_datetime(type.id, value.i, style ? style->zone : NULL, false, out);
}

static bool parse_datetime(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                           Error *err) {
    return datetime_parse(type.id, text, style, &out->i, err);
}

static bool receive_datetime(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    Reader in = reader_of(binary);
    out->i = type.id == TYPE_DATE ? (int32_t)reader_be(&in, 4) : (int64_t)reader_be(&in, 8);
    if (in.failed || in.left) return input_binary_error(type.id, err);
    if (type.id == TYPE_DATE)
        return date_in_range(out->i) || !date_is_finite(out->i) || date_range_error(err);
    if (type.id != TYPE_TIME)
        return timestamp_in_range(out->i) || !timestamp_is_finite(out->i) ||
               timestamp_range_error(err);
    return (out->i >= 0 && out->i <= US_PER_DAY) ||
           error_set(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "time out of range");
}

static void send_datetime(Type type, Datum value, Buf *out) {
    buf_put_be(out, (uint64_t)value.i, type.id == TYPE_DATE ? 4 : 8);
}

/* Half away from zero. False if the result overflows. */
static bool round_micros(int64_t *micros, int precision) {
    static const int64_t steps[] = {1000000, 100000, 10000, 1000, 100, 10};
    if (precision < 0 || precision >= 6) return true;
    int64_t step = steps[precision];
    if (__builtin_add_overflow(*micros, *micros < 0 ? -step / 2 : step / 2, micros)) return false;
    *micros -= *micros % step;
    return true;
}

static bool fit_datetime(Type type, bool is_explicit, Arena *arena, Datum *value, Error *err) {
    if (!timestamp_is_finite(value->i)) return true;
    return (round_micros(&value->i, type.mod) && timestamp_in_range(value->i)) ||
           timestamp_range_error(err);
}

const TypeForms date_forms = {parse_datetime, print_datetime, receive_datetime, send_datetime};
const TypeForms time_forms = {parse_datetime, print_datetime, receive_datetime, send_datetime,
                              fit_datetime};
const TypeForms timestamp_forms = {parse_datetime, print_datetime, receive_datetime, send_datetime,
                                   fit_datetime};
const TypeForms timestamptz_forms = {parse_datetime, print_datetime, receive_datetime,
                                     send_datetime, fit_datetime};

static int interval_fields(Type type) {
    return type.mod < 0 ? INTERVAL_ALL_FIELDS : type.mod >> 16;
}

static bool parse_interval(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                           Error *err) {
    return interval_parse(text, interval_fields(type), &out->interval, err);
}

/* A positive part that follows a negative one shows its sign. */
static void put_sign(Buf *out, int64_t part, int64_t previous) {
    if (previous) buf_byte(out, ' ');
    if (part < 0 || previous < 0) buf_byte(out, part < 0 ? '-' : '+');
}

static void print_interval(Type type, Datum value, const TextStyle *style, Buf *out) {
    static const char *const units[] = {" year", " mon", " day"};
    Interval interval = value.interval;
    int64_t parts[] = {interval.months / 12, interval.months % 12, interval.days}, previous = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i]) continue;
        put_sign(out, parts[i], previous);
        put_padded(out, (uint64_t)llabs(parts[i]), 1);
        buf_str(out, units[i]);
        if (parts[i] != 1) buf_byte(out, 's');
        previous = parts[i];
    }
    if (previous && !interval.micros) return;
    put_sign(out, interval.micros, previous);
    put_clock(out, interval.micros < 0 ? -(uint64_t)interval.micros : (uint64_t)interval.micros);
}

static bool receive_interval(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    if (binary.len != 16) return input_binary_error(type.id, err);
    Reader in = reader_of(binary);
    out->interval.micros = (int64_t)reader_be(&in, 8);
    out->interval.days = (int32_t)reader_be(&in, 4);
    out->interval.months = (int32_t)reader_be(&in, 4);
    return true;
}

static void send_interval(Type type, Datum value, Buf *out) {
    buf_put_be(out, (uint64_t)value.interval.micros, 8);
    buf_put_be(out, (uint32_t)value.interval.days, 4);
    buf_put_be(out, (uint32_t)value.interval.months, 4);
}

/* Drops what is smaller than the last field; what is larger than the first stays. */
static bool fit_interval(Type type, bool is_explicit, Arena *arena, Datum *value, Error *err) {
    Interval *interval = &value->interval;
    int fields = interval_fields(type);
    if (fields & INTERVAL_SECOND)
        return round_micros(&interval->micros, type.mod & INTERVAL_ANY_PRECISION) ||
               interval_range_error(err);
    if (fields & (INTERVAL_MINUTE | INTERVAL_HOUR)) {
        interval->micros -=
            interval->micros % (fields & INTERVAL_MINUTE ? US_PER_MINUTE : US_PER_HOUR);
        return true;
    }
    interval->micros = 0;
    if (!(fields & INTERVAL_DAY)) interval->days = 0;
    if (fields == INTERVAL_YEAR) interval->months -= interval->months % 12;
    return true;
}

/* A span needs 74 bits. */
static void sort_interval(Type type, Datum value, Buf *out) {
    Uint128 biased = (Uint128)(interval_span(value.interval) + ((Int128)1 << 79));
    buf_put_be(out, (uint64_t)(biased >> 64), 2);
    buf_put_be(out, (uint64_t)biased, 8);
}

const TypeForms interval_forms = {parse_interval, print_interval, receive_interval,
                                  send_interval,  fit_interval,   sort_interval};
