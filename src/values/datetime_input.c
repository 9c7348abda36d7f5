/* values/datetime_input.c: reads dates, times and timestamps by the rules of the appendix
 * "Date/Time Input Interpretation" in PostgreSQL's manual, with month before day. */
#include "values/datetime_input.h"

#include <ctype.h>
#include <math.h>

/* Input may give each of these once. */
enum {
    HAS_YEAR = 1,
    HAS_MONTH = 2,
    HAS_DAY = 4,
    HAS_DATE = HAS_YEAR | HAS_MONTH | HAS_DAY,
    HAS_TIME = 8,
    HAS_ZONE = 16,
    HAS_MERIDIEM = 32,
    HAS_ERA = 64,
    HAS_WEEKDAY = 128,
    HAS_SPECIAL = 256,
    HAS_DST = 512,
};

typedef enum Special {
    SPECIAL_NONE,
    SPECIAL_EPOCH,
    SPECIAL_INFINITY,
    SPECIAL_MINUS_INFINITY
} Special;
typedef enum Label { LABEL_NONE, LABEL_TIME, LABEL_JULIAN } Label;

typedef struct Input {
    const TextStyle *style;
    Error *err;
    TimeTokens tokens;
    bool time_only;
    int has;
    Label label; /* What the last word said the next number is. */
    Special special;
    int year, month, day, day_of_year;
    bool month_is_named, year_is_short, year_is_exact, is_bc, is_pm;
    ClockReading clock;
    const TimeZone *zone; /* With HAS_ZONE, `offset` is added to this zone's. */
    int32_t offset;
    bool zone_is_abbreviation;
} Input;

static InputStatus claim(Input *in, int fields) {
    if (in->has & fields) return INPUT_MALFORMED;
    in->has |= fields;
    return INPUT_OK;
}

static bool has_all(const Input *in, int fields) { return (in->has & fields) == fields; }

/* False if it overflows. */
static bool read_int(char **at, int *number) {
    long long value = strtoll(*at, at, 10);
    *number = (int)value;
    return value >= INT32_MIN && value <= INT32_MAX;
}

static bool read_micros(Input *in, const char *point) {
    double fraction;
    if (!fraction_parse(point, &fraction)) return false;
    in->clock.micros = (int64_t)rint(fraction * US_PER_SECOND);
    return true;
}

static int64_t clock_micros(ClockReading clock) {
    return ((clock.hours * 60 + clock.minutes) * 60 + clock.seconds) * US_PER_SECOND + clock.micros;
}

static bool clock_fits_day(ClockReading clock) {
    return clock.hours <= 24 && clock.minutes < 60 && clock.seconds <= 60 &&
           clock_micros(clock) <= US_PER_DAY;
}

static InputStatus set_date(Input *in, int64_t date) {
    Civil civil = civil_from_date(date);
    in->year = civil.year;
    in->month = civil.month;
    in->day = civil.day;
    return claim(in, HAS_DATE);
}

static InputStatus set_time(Input *in, int64_t time) {
    in->clock = (ClockReading){time / US_PER_HOUR, time / US_PER_MINUTE % 60,
                               time / US_PER_SECOND % 60, time % US_PER_SECOND};
    return claim(in, HAS_TIME);
}

InputStatus utc_offset_parse(char *text, int32_t *offset) {
    char *at = text + 1;
    int hours, minutes = 0, seconds = 0;
    if (*text != '+' && *text != '-') return INPUT_MALFORMED;
    bool fits = read_int(&at, &hours);
    if (*at == ':') {
        at++;
        fits &= read_int(&at, &minutes);
        if (*at == ':') {
            at++;
            fits &= read_int(&at, &seconds);
        }
    } else if (!*at && strlen(text) > 3) {
        minutes = hours % 100;
        hours /= 100;
    }
    if (!fits || (unsigned)hours > 15 || (unsigned)minutes > 59 || (unsigned)seconds > 59)
        return INPUT_OFFSET_RANGE;
    *offset = (hours * 3600 + minutes * 60 + seconds) * (*text == '-' ? -1 : 1);
    return *at ? INPUT_MALFORMED : INPUT_OK;
}

static InputStatus read_offset(Input *in, char *text) {
    InputStatus status = utc_offset_parse(text, &in->offset);
    return status ? status : claim(in, HAS_ZONE);
}

static int digit_pair(const char *at) { return (at[0] - '0') * 10 + at[1] - '0'; }

/* Fields run together: yymmdd with a year of any length, or hhmm[ss][.f]. */
static InputStatus read_run(Input *in, char *text, bool may_be_date) {
    size_t len = strspn(text, "0123456789");
    if (text[len] && !read_micros(in, text + len)) return INPUT_MALFORMED;
    if (may_be_date && !text[len] && len >= 6 && !has_all(in, HAS_DATE)) {
        in->day = digit_pair(text + len - 2);
        in->month = digit_pair(text + len - 4);
        in->year_is_short = len == 6;
        text[len - 4] = 0;
        return read_int(&text, &in->year) ? claim(in, HAS_DATE) : INPUT_FIELD_RANGE;
    }
    if (len != 4 && len != 6) return INPUT_MALFORMED;
    in->clock.hours = digit_pair(text);
    in->clock.minutes = digit_pair(text + 2);
    in->clock.seconds = len == 6 ? digit_pair(text + 4) : 0;
    return claim(in, HAS_TIME);
}

static int next_date_field(const Input *in, size_t digits, bool month_is_named) {
    switch (in->has & HAS_DATE) {
    case 0: return digits >= 3 ? HAS_YEAR : HAS_MONTH;
    case HAS_YEAR:
    case HAS_DAY: return HAS_MONTH;
    case HAS_MONTH: return month_is_named && digits >= 3 ? HAS_YEAR : HAS_DAY;
    case HAS_YEAR | HAS_MONTH: return HAS_DAY;
    default: return HAS_YEAR;
    }
}

/* One number, which fills the next field that is free. */
static InputStatus read_field(Input *in, char *text, bool month_is_named) {
    char *end = text;
    int number;
    size_t len = strlen(text);
    if (!read_int(&end, &number)) return INPUT_FIELD_RANGE;
    if (end == text || (*end && !read_micros(in, end))) return INPUT_MALFORMED;
    if (has_all(in, HAS_DATE)) return read_run(in, text, false);
    if (len == 3 && (in->has & HAS_DATE) == HAS_YEAR && number >= 1 && number <= 366) {
        in->day_of_year = number;
        return claim(in, HAS_MONTH | HAS_DAY);
    }
    int field = next_date_field(in, len, month_is_named);
    *(field == HAS_YEAR ? &in->year : field == HAS_MONTH ? &in->month : &in->day) = number;
    if (field == HAS_YEAR) in->year_is_short = len <= 2;
    return claim(in, field);
}

/* A whole date with separators. A month's name is placed before any of the numbers. */
static InputStatus read_date(Input *in, char *text) {
    char *numbers[3];
    size_t count = 0;
    bool month_is_named = false;
    while (*text) {
        while (*text && !isalnum((unsigned char)*text)) text++;
        char *part = text;
        bool is_number = isdigit((unsigned char)*part);
        while (is_number ? isdigit((unsigned char)*text) : isalpha((unsigned char)*text)) text++;
        if (*text) *text++ = 0;
        if (is_number && count < COUNT_OF(numbers)) {
            numbers[count++] = part;
            continue;
        }
        in->month = month_from_word(part);
        if (!in->month || claim(in, HAS_MONTH)) return INPUT_MALFORMED;
        month_is_named = true;
    }
    for (size_t i = 0; i < count; i++) {
        InputStatus status = read_field(in, numbers[i], month_is_named);
        if (status) return status;
    }
    return (in->has & ~HAS_ZONE) == HAS_DATE ? INPUT_OK : INPUT_MALFORMED;
}

static InputStatus read_julian(Input *in, char *text) {
    int day;
    double fraction;
    in->year_is_exact = true;
    if (!read_int(&text, &day) || day < 0) return INPUT_FIELD_RANGE;
    if (set_date(in, day - EPOCH_JULIAN_DAYS)) return INPUT_MALFORMED;
    if (!*text) return INPUT_OK;
    if (fraction_parse(text, &fraction)) return set_time(in, (int64_t)(fraction * US_PER_DAY));
    return claim(in, HAS_TIME) ? INPUT_MALFORMED : read_offset(in, text);
}

/* As in 040506-08. */
static InputStatus read_run_and_offset(Input *in, char *text) {
    char *sign = strchr(text, '-');
    if (!sign || (in->has & HAS_TIME)) return INPUT_MALFORMED;
    InputStatus status = read_offset(in, sign);
    *sign = 0;
    return status ? status : read_run(in, text, !in->time_only);
}

static InputStatus read_compound(Input *in, int index, Label label) {
    const TimeToken *tokens = in->tokens.items;
    char *text = tokens[index].text;
    int count = in->tokens.count;
    bool is_date = !has_all(in, HAS_MONTH | HAS_DAY);
    if (in->time_only)
        is_date =
            index == 0 && count >= 2 &&
            (tokens[count - 1].kind == TIME_TOKEN_COMPOUND || tokens[1].kind == TIME_TOKEN_CLOCK);
    if (is_date && !label) return read_date(in, text);
    if (label || isdigit((unsigned char)*text)) return read_run_and_offset(in, text);
    in->zone = timezone_find(text, in->err);
    return in->zone ? claim(in, HAS_ZONE) : INPUT_REPORTED;
}

static InputStatus read_number(Input *in, char *text, Label label) {
    if (label || in->time_only) return read_run(in, text, false);
    const char *point = strchr(text, '.');
    if (point && !(in->has & HAS_DATE)) return read_date(in, text);
    if (point && point - text > 2) return read_run(in, text, false);
    if (strlen(text) >= 6 && !((in->has & HAS_DATE) && (in->has & HAS_TIME)))
        return read_run(in, text, true);
    return read_field(in, text, in->month_is_named);
}

static InputStatus read_month_name(Input *in, int month) {
    /* In "8 January", what was taken for the month is the day. */
    bool was_day = (in->has & (HAS_MONTH | HAS_DAY)) == HAS_MONTH && !in->month_is_named &&
                   in->month >= 1 && in->month <= 31;
    if (was_day) in->day = in->month;
    in->month = month;
    in->month_is_named = true;
    return claim(in, was_day ? HAS_DAY : HAS_MONTH);
}

static InputStatus read_relative(Input *in, const char *word, int days) {
    if (!in->style->has_now) {
        error_fill(in->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "\"%s\" cannot be used as a date or time here", word);
        error_detail(in->err, "Its value depends on when it is read.");
        error_hint(in->err, "Write the date or time out, or use now().");
        return INPUT_REPORTED;
    }
    int64_t local = timestamp_to_local(in->style->now, in->style->zone);
    InputStatus status = set_date(in, floor_div(local, US_PER_DAY) + days);
    if (status || strcmp(word, "now") != 0) return status;
    in->offset = (int32_t)((local - in->style->now) / US_PER_SECOND);
    return claim(in, HAS_ZONE) ? INPUT_MALFORMED : set_time(in, floor_mod(local, US_PER_DAY));
}

static bool is(const char *word, const char *wanted) { return !strcmp(word, wanted); }

static InputStatus set_special(Input *in, Special special) {
    in->special = special;
    return claim(in, HAS_SPECIAL);
}

static InputStatus read_word(Input *in, const char *word) {
    const TimeZone *zone = timezone_abbreviation(word);
    if (is(word, "at") || is(word, "on")) return INPUT_OK;
    if (is(word, "now")) return read_relative(in, word, 0);
    if (is(word, "allballs")) return claim(in, HAS_TIME | HAS_ZONE);
    if (is(word, "dst")) return claim(in, HAS_DST);
    if (is(word, "am") || is(word, "pm")) {
        in->is_pm = *word == 'p';
        return claim(in, HAS_MERIDIEM);
    }
    if (is(word, "ad") || is(word, "bc")) {
        in->is_bc = *word == 'b';
        return claim(in, HAS_ERA);
    }
    if (is(word, "t") || is(word, "j") || is(word, "jd") || is(word, "julian")) {
        in->label = *word == 't' ? LABEL_TIME : LABEL_JULIAN;
        return *word == 'j' || in->time_only || has_all(in, HAS_DATE) ? INPUT_OK : INPUT_MALFORMED;
    }
    if (!zone && !in->time_only) {
        if (month_from_word(word)) return read_month_name(in, month_from_word(word));
        if (word_is_weekday(word)) return claim(in, HAS_WEEKDAY);
        if (is(word, "today")) return read_relative(in, word, 0);
        if (is(word, "tomorrow")) return read_relative(in, word, 1);
        if (is(word, "yesterday")) return read_relative(in, word, -1);
        if (is(word, "epoch")) return set_special(in, SPECIAL_EPOCH);
        if (is(word, "infinity")) return set_special(in, SPECIAL_INFINITY);
        if (is(word, "-infinity")) return set_special(in, SPECIAL_MINUS_INFINITY);
    }
    in->zone_is_abbreviation = zone != NULL;
    in->zone = zone ? zone : timezone_find(word, in->err);
    return in->zone ? claim(in, HAS_ZONE) : INPUT_MALFORMED;
}

static InputStatus read_clock(Input *in, const char *text) {
    InputStatus status = clock_reading_parse(text, false, &in->clock);
    if (status) return status;
    return clock_fits_day(in->clock) ? claim(in, HAS_TIME) : INPUT_FIELD_RANGE;
}

static InputStatus read_token(Input *in, int index) {
    TimeToken token = in->tokens.items[index];
    Label label = in->label;
    in->label = LABEL_NONE;
    bool is_digits = token.kind == TIME_TOKEN_NUMBER || token.kind == TIME_TOKEN_COMPOUND;
    if (label == LABEL_JULIAN) return is_digits ? read_julian(in, token.text) : INPUT_MALFORMED;
    switch (token.kind) {
    case TIME_TOKEN_NUMBER: return read_number(in, token.text, label);
    case TIME_TOKEN_CLOCK: return read_clock(in, token.text);
    case TIME_TOKEN_COMPOUND: return read_compound(in, index, label);
    case TIME_TOKEN_SIGNED: return label ? INPUT_MALFORMED : read_offset(in, token.text);
    case TIME_TOKEN_WORD: return label ? INPUT_MALFORMED : read_word(in, token.text);
    }
    return INPUT_MALFORMED;
}

static InputStatus settle_date(Input *in) {
    if ((in->has & HAS_YEAR) && !in->year_is_exact) {
        if (in->year_is_short && !in->is_bc) in->year += in->year < 70 ? 2000 : 1900;
        if (in->year <= 0) return INPUT_FIELD_RANGE;
        if (in->is_bc) in->year = 1 - in->year;
    }
    if (in->day_of_year) {
        in->has &= ~HAS_DATE;
        return set_date(in, date_from_civil(in->year, 1, in->day_of_year));
    }
    if ((in->has & HAS_MONTH) && (in->month < 1 || in->month > 12)) return INPUT_MONTH_DAY_RANGE;
    if ((in->has & HAS_DAY) && (in->day < 1 || in->day > 31)) return INPUT_MONTH_DAY_RANGE;
    return has_all(in, HAS_DATE) && in->day > days_in_month(in->year, in->month) ? INPUT_FIELD_RANGE
                                                                                 : INPUT_OK;
}

static InputStatus read_all(Input *in, Bytes text) {
    if (!time_tokens_scan(text, &in->tokens)) return INPUT_MALFORMED;
    InputStatus status = INPUT_OK;
    for (int i = 0; i < in->tokens.count && !status; i++) status = read_token(in, i);
    if (status || (status = settle_date(in))) return status;
    if (in->has & HAS_MERIDIEM) {
        if (in->clock.hours > 12) return INPUT_FIELD_RANGE;
        in->clock.hours = in->clock.hours % 12 + (in->is_pm ? 12 : 0);
    }
    if (in->label) return INPUT_MALFORMED;
    if (in->has & HAS_DST) {
        if (!(in->has & HAS_ZONE) || !timezone_is_fixed(in->zone)) return INPUT_MALFORMED;
        in->offset += 3600;
    }
    if (!in->time_only) return in->special || has_all(in, HAS_DATE) ? INPUT_OK : INPUT_MALFORMED;
    if (!clock_fits_day(in->clock)) return INPUT_FIELD_RANGE;
    bool knows_offset = in->zone_is_abbreviation || timezone_is_fixed(in->zone);
    return has_all(in, knows_offset ? HAS_TIME : HAS_TIME | HAS_DATE) ? INPUT_OK : INPUT_MALFORMED;
}

static bool report(InputStatus status, TypeId type, Bytes text, Error *err) {
    const char *name = type == TYPE_DATE        ? "date"
                       : type == TYPE_TIME      ? "time"
                       : type == TYPE_TIMESTAMP ? "timestamp"
                                                : "timestamp with time zone";
    if (status == INPUT_REPORTED) return false;
    if (status == INPUT_MALFORMED)
        return error_set(err, SQLSTATE_INVALID_DATETIME_FORMAT,
                         "invalid input syntax for type %s: \"%.*s\"", name, BYTES_ARG(text));
    if (status == INPUT_OFFSET_RANGE)
        return error_set(err, SQLSTATE_INVALID_TIME_ZONE_DISPLACEMENT_VALUE,
                         "time zone displacement out of range: \"%.*s\"", BYTES_ARG(text));
    error_fill(err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
               "date/time field value out of range: \"%.*s\"", BYTES_ARG(text));
    if (status == INPUT_MONTH_DAY_RANGE)
        error_hint(err, "Write dates as year-month-day or month/day/year.");
    return false;
}

static int64_t special_value(Special special, TypeId type) {
    bool is_date = type == TYPE_DATE;
    if (special == SPECIAL_EPOCH) return is_date ? -EPOCH_UNIX_DAYS : -EPOCH_UNIX_US;
    if (special == SPECIAL_INFINITY) return is_date ? DATE_INFINITY : TIMESTAMP_INFINITY;
    return is_date ? DATE_MINUS_INFINITY : TIMESTAMP_MINUS_INFINITY;
}

/* False if it is out of range. */
static bool value_of(const Input *in, TypeId type, int64_t *out) {
    Civil civil = {in->year, in->month, in->day, clock_micros(in->clock)};
    if (in->special || type == TYPE_TIME) {
        *out = in->special ? special_value(in->special, type) : civil.time;
        return true;
    }
    if (type == TYPE_DATE) {
        *out = date_from_civil(civil.year, civil.month, civil.day);
        return date_in_range(*out);
    }
    if (type == TYPE_TIMESTAMP) return timestamp_from_civil(civil, NULL, out);
    civil.time -= in->offset * US_PER_SECOND;
    return timestamp_from_civil(civil, in->has & HAS_ZONE ? in->zone : in->style->zone, out);
}

bool datetime_parse(TypeId type, Bytes text, const TextStyle *style, int64_t *out, Error *err) {
    static const TextStyle plain;
    if (!style) style = &plain;
    if (type != TYPE_TIME && datetime_parse_iso(type, text, style->zone, out)) return true;
    Input in = {.style = style, .err = err, .time_only = type == TYPE_TIME};
    InputStatus status = read_all(&in, text);
    if (status) return report(status, type, text, err);
    if (value_of(&in, type, out)) return true;
    return error_set(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "%s out of range: \"%.*s\"",
                     type == TYPE_DATE ? "date" : "timestamp", BYTES_ARG(text));
}
