/* values/datetime_input.h: PostgreSQL's lenient input for dates, times and intervals.
 * Text is cut into tokens by their shape, and then each is given the field that it can fill. */
#pragma once

#include "values/datetime.h"

/* For a date, time, timestamp or timestamptz. */
MUST_USE bool datetime_parse(TypeId type, Bytes text, const TextStyle *style, int64_t *out,
                             Error *err);

/* `fields`, from the modifier, says what a bare number counts. */
MUST_USE bool interval_parse(Bytes text, int fields, Interval *out, Error *err);

/* The rest are their parts. */

typedef enum InputStatus {
    INPUT_OK,
    INPUT_MALFORMED,
    INPUT_FIELD_RANGE,
    INPUT_MONTH_DAY_RANGE, /* Perhaps the two were swapped. */
    INPUT_OFFSET_RANGE,
    INPUT_REPORTED, /* The Error is already filled. */
} InputStatus;

typedef enum TimeTokenKind {
    TIME_TOKEN_NUMBER,   /* 12, 12.5, .5 */
    TIME_TOKEN_CLOCK,    /* 04:05:06.7 */
    TIME_TOKEN_COMPOUND, /* 1999-01-08, jan-08-1999, america/new_york */
    TIME_TOKEN_SIGNED,   /* -08:00, +1.5 */
    TIME_TOKEN_WORD,     /* january, -infinity */
} TimeTokenKind;

typedef struct TimeToken {
    TimeTokenKind kind;
    char *text; /* In lower case. */
} TimeToken;

typedef struct TimeTokens {
    TimeToken items[25];
    int count;
    char text[256];
} TimeTokens;

MUST_USE bool time_tokens_scan(Bytes text, TimeTokens *tokens);

int month_from_word(const char *word); /* From 1; 0 if it is none. */
bool word_is_weekday(const char *word);

/* All of `text` is a point and any digits. */
MUST_USE bool fraction_parse(const char *text, double *fraction);

typedef struct ClockReading {
    int64_t hours, minutes, seconds, micros;
} ClockReading;

/* `h:m`, `h:m:s[.f]` or `m:s.f`; with `prefer_seconds`, `m:s` in place of the first. */
InputStatus clock_reading_parse(const char *text, bool prefer_seconds, ClockReading *clock);

/* `+h`, `+hhmm` or `+h:m[:s]`, in seconds east. */
InputStatus utc_offset_parse(char *text, int32_t *offset);
