/* values/interval_input.c: reads intervals in PostgreSQL's, SQL's and ISO 8601's notations. */
#include "values/datetime_input.h"
#include "values/time_unit.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

/* Wide enough that no input overflows it. */
typedef struct Total {
    Int128 years, months, days, micros;
} Total;

typedef struct Amount {
    int64_t whole;
    double fraction; /* With the same sign. */
} Amount;

static void add_micros(Total *total, Amount amount, int64_t scale) {
    double part = amount.fraction * (double)scale, rest = part - trunc(part);
    total->micros += (Int128)amount.whole * scale + (int64_t)part + (rest > 0.5) - (rest < -0.5);
}

static void add_days(Total *total, Amount amount, int scale) {
    double part = amount.fraction * scale;
    total->days += (Int128)amount.whole * scale + (int)part;
    add_micros(total, (Amount){0, part - trunc(part)}, US_PER_DAY);
}

static void add_years(Total *total, Amount amount, int scale) {
    total->years += (Int128)amount.whole * scale;
    total->months += (int)rint(amount.fraction * scale * 12);
}

/* A fraction spills into smaller units, but that of a year stops at months. */
static bool add(Total *total, Amount amount, TimeUnit unit) {
    switch (unit) {
    case UNIT_MICROSECOND: add_micros(total, amount, 1); break;
    case UNIT_MILLISECOND: add_micros(total, amount, US_PER_MS); break;
    case UNIT_SECOND: add_micros(total, amount, US_PER_SECOND); break;
    case UNIT_MINUTE: add_micros(total, amount, US_PER_MINUTE); break;
    case UNIT_HOUR: add_micros(total, amount, US_PER_HOUR); break;
    case UNIT_DAY: add_days(total, amount, 1); break;
    case UNIT_WEEK: add_days(total, amount, 7); break;
    case UNIT_MONTH:
        total->months += amount.whole;
        add_days(total, (Amount){0, amount.fraction}, 30);
        break;
    case UNIT_YEAR: add_years(total, amount, 1); break;
    case UNIT_DECADE: add_years(total, amount, 10); break;
    case UNIT_CENTURY: add_years(total, amount, 100); break;
    case UNIT_MILLENNIUM: add_years(total, amount, 1000); break;
    default: return false;
    }
    return true;
}

static bool total_fits(const Total *total) {
    return total->years == (int32_t)total->years && total->months == (int32_t)total->months &&
           total->days == (int32_t)total->days && total->micros == (int64_t)total->micros;
}

/* Tokens are read from the right, so that a unit is known before its number. */
typedef struct Words {
    Total *total;
    int fields;
    TimeUnit unit;
    unsigned seen; /* A bit for each unit. */
    bool is_ago;
} Words;

enum {
    SEEN_SECONDS = 1 << UNIT_MICROSECOND | 1 << UNIT_MILLISECOND | 1 << UNIT_SECOND,
    SEEN_CLOCK = SEEN_SECONDS | 1 << UNIT_MINUTE | 1 << UNIT_HOUR,
};

static InputStatus claim(Words *words, unsigned units) {
    if (!total_fits(words->total)) return INPUT_FIELD_RANGE;
    if (words->seen & units) return INPUT_MALFORMED;
    words->seen |= units;
    return INPUT_OK;
}

static TimeUnit smallest_unit(int fields) {
    if (fields & INTERVAL_SECOND) return UNIT_SECOND;
    if (fields & INTERVAL_MINUTE) return UNIT_MINUTE;
    if (fields & INTERVAL_HOUR) return UNIT_HOUR;
    if (fields & INTERVAL_DAY) return UNIT_DAY;
    return fields & INTERVAL_MONTH ? UNIT_MONTH : UNIT_YEAR;
}

static InputStatus read_clock(Words *words, const char *text) {
    ClockReading clock;
    bool is_signed = *text == '+' || *text == '-';
    InputStatus status = clock_reading_parse(
        text + is_signed, words->fields == (INTERVAL_MINUTE | INTERVAL_SECOND), &clock);
    if (status) return is_signed ? INPUT_MALFORMED : status;
    Int128 micros =
        (((Int128)clock.hours * 60 + clock.minutes) * 60 + clock.seconds) * US_PER_SECOND +
        clock.micros;
    words->total->micros += *text == '-' ? -micros : micros;
    words->unit = UNIT_DAY;
    return claim(words, SEEN_CLOCK);
}

static InputStatus read_amount(Words *words, const char *text) {
    char *at;
    int sign = *text == '-' ? -1 : 1;
    errno = 0;
    Amount amount = {strtoll(text, &at, 10), 0};
    if (errno) return INPUT_FIELD_RANGE;
    if (*at == '-') { /* years-months */
        int64_t months = strtoll(at + 1, &at, 10);
        if (months < 0 || months > 11 || amount.whole != (int32_t)amount.whole)
            return INPUT_FIELD_RANGE;
        if (*at) return INPUT_MALFORMED;
        amount.whole = amount.whole * 12 + sign * months;
        words->unit = UNIT_MONTH;
    }
    if (*at && !fraction_parse(at, &amount.fraction)) return INPUT_MALFORMED;
    amount.fraction *= sign;
    TimeUnit unit = words->unit;
    if (!add(words->total, amount, unit)) return INPUT_MALFORMED;
    if (unit == UNIT_HOUR) words->unit = UNIT_DAY;
    return claim(words, unit == UNIT_SECOND && amount.fraction != 0 ? SEEN_SECONDS : 1U << unit);
}

static InputStatus read_token(Words *words, TimeToken token) {
    if (token.kind != TIME_TOKEN_WORD)
        return strchr(token.text, ':') ? read_clock(words, token.text)
                                       : read_amount(words, token.text);
    words->unit = time_unit_find(bytes_of_str(token.text));
    if (strcmp(token.text, "ago") != 0)
        return words->unit && words->unit < UNIT_EPOCH ? INPUT_OK : INPUT_MALFORMED;
    words->is_ago = true;
    return INPUT_OK;
}

static InputStatus read_words(Bytes text, int fields, Total *total) {
    TimeTokens tokens;
    if (!time_tokens_scan(text, &tokens)) return INPUT_MALFORMED;
    Words words = {.total = total, .fields = fields, .unit = smallest_unit(fields)};
    for (int i = tokens.count; i-- > 0;) {
        InputStatus status = read_token(&words, tokens.items[i]);
        if (status) return status;
    }
    if (words.is_ago) *total = (Total){-total->years, -total->months, -total->days, -total->micros};
    return words.seen ? INPUT_OK : INPUT_MALFORMED;
}

/* The date or the time half of an ISO 8601 duration. */
typedef struct IsoHalf {
    const char *designators;
    TimeUnit units[4];
    char separator;
    size_t packed_digits;
} IsoHalf;

static const IsoHalf date_half = {"YMDW", {UNIT_YEAR, UNIT_MONTH, UNIT_DAY, UNIT_WEEK}, '-', 8};
static const IsoHalf time_half = {"HMS", {UNIT_HOUR, UNIT_MINUTE, UNIT_SECOND}, ':', 6};

static InputStatus read_iso_amount(char **at, Amount *amount) {
    const char *start = *at;
    if (!isdigit((unsigned char)*start) && *start != '-' && *start != '.') return INPUT_MALFORMED;
    errno = 0;
    double value = strtod(start, at);
    if (*at == start || errno) return INPUT_MALFORMED;
    if (!(fabs(value) <= 1e15)) return INPUT_FIELD_RANGE;
    *amount = (Amount){(int64_t)value, value - trunc(value)};
    return INPUT_OK;
}

/* 00010203 or 040506. */
static void add_packed(Total *total, Amount amount, const IsoHalf *half) {
    add(total, (Amount){amount.whole / 10000}, half->units[0]);
    add(total, (Amount){amount.whole / 100 % 100}, half->units[1]);
    add(total, (Amount){amount.whole % 100, amount.fraction}, half->units[2]);
}

/* 1Y2M3D, 0001-02-03 or 00010203, and the same for times. */
static InputStatus read_iso_half(char *at, const IsoHalf *half, Total *total) {
    bool has_designators = false;
    for (int position = 0; *at; position++) {
        size_t digits = strspn(at + (*at == '-'), "0123456789");
        Amount amount;
        InputStatus status = read_iso_amount(&at, &amount);
        if (status) return status;
        const char *designator = *at ? strchr(half->designators, *at) : NULL;
        if (position == 0) has_designators = designator != NULL;
        if (has_designators) {
            if (!designator) return INPUT_MALFORMED;
            add(total, amount, half->units[designator - half->designators]);
        } else if (position == 0 && !*at && digits == half->packed_digits) {
            add_packed(total, amount, half);
        } else {
            if (*at && (*at != half->separator || position == 2 || !at[1])) return INPUT_MALFORMED;
            add(total, amount, half->units[position]);
        }
        if (*at) at++;
    }
    return INPUT_OK;
}

static InputStatus read_iso(Bytes text, Total *total) {
    char copy[256] = {0};
    if (text.len < 2 || text.len > sizeof copy || text.ptr[0] != 'P') return INPUT_MALFORMED;
    memcpy(copy, text.ptr + 1, text.len - 1);
    char *time = strchr(copy, 'T');
    if (time) *time++ = 0;
    *total = (Total){0};
    InputStatus status = read_iso_half(copy, &date_half, total);
    return status || !time ? status : read_iso_half(time, &time_half, total);
}

bool interval_parse(Bytes text, int fields, Interval *out, Error *err) {
    Total total = {0};
    InputStatus status = read_words(text, fields, &total);
    if (status == INPUT_MALFORMED) status = read_iso(text, &total);
    if (status == INPUT_MALFORMED)
        return error_set(err, SQLSTATE_INVALID_DATETIME_FORMAT,
                         "invalid input syntax for type interval: \"%.*s\"", BYTES_ARG(text));
    if (status || !total_fits(&total))
        return error_set(err, SQLSTATE_INTERVAL_FIELD_OVERFLOW,
                         "interval field value out of range: \"%.*s\"", BYTES_ARG(text));
    Int128 months = total.years * 12 + total.months;
    if (months != (int32_t)months) return interval_range_error(err);
    *out = (Interval){(int64_t)total.micros, (int32_t)total.days, (int32_t)months};
    return true;
}
