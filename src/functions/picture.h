/* functions/picture.h: the templates of to_char and its inverses, cut into patterns and text. */
#pragma once

#include "functions/func.h"

/* A vocabulary lists a pattern before any that it starts with, and ends with a NULL name. */
typedef struct Pattern {
    const char *name; /* In upper case. Lower case matches too, and mixed case for a `is_word`. */
    int field;
    int width;
    bool is_word;
    int calendar;
} Pattern;

typedef enum LetterCase { CASE_AS_IS, CASE_UPPER, CASE_LOWER } LetterCase;

typedef struct PictureItem {
    const Pattern *pattern; /* NULL for one character of text. */
    LetterCase letter_case;
    bool fill_mode, translated; /* The FM and TM prefixes. */
    bool is_ordinal;            /* The TH suffix. */
    LetterCase ordinal_case;
    Bytes text;
    bool is_quoted;
} PictureItem;

typedef LIST(PictureItem) Picture;

/* Parsed once for each run of rows with the same template, through `call->cache`. Patterns take
 * prefixes and suffixes only `with_modifiers`. NULL, with the error set, if it is too long. */
MUST_USE const Picture *call_picture(Call *call, Bytes text, const Pattern *vocabulary,
                                     bool with_modifiers);

void picture_put_word(Buf *out, Bytes word, LetterCase letter_case);
void picture_put_ordinal(Buf *out, Bytes digits, LetterCase letter_case); /* "st" for "21". */

/* Steps over `count` characters, or to the end of the string. */
const char *picture_skip(const char *at, int count);

/* Dates and times: what to_char and to_timestamp share. */

typedef enum DateField {
    DATE_FIELD_FIXED_FORMAT,
    DATE_FIELD_MERIDIEM,
    DATE_FIELD_ROMAN_MONTH,
    /* Intervals have none of these. */
    DATE_FIELD_ERA,
    DATE_FIELD_MONTH_NAME,
    DATE_FIELD_DAY_NAME,
    DATE_FIELD_ZONE_NAME,
    DATE_FIELD_OFFSET,
    DATE_FIELD_OFFSET_HOUR,
    /* The rest are numbers. */
    DATE_FIELD_OFFSET_MINUTE,
    DATE_FIELD_WEEKDAY,
    DATE_FIELD_JULIAN,
    /* Intervals have these. */
    DATE_FIELD_CENTURY,
    DATE_FIELD_YEAR,
    DATE_FIELD_COMMA_YEAR,
    DATE_FIELD_QUARTER,
    DATE_FIELD_MONTH,
    DATE_FIELD_WEEK,
    DATE_FIELD_WEEK_OF_MONTH,
    DATE_FIELD_DAY_OF_YEAR,
    DATE_FIELD_DAY,
    DATE_FIELD_HOUR12,
    DATE_FIELD_HOUR24,
    DATE_FIELD_MINUTE,
    DATE_FIELD_SECOND,
    DATE_FIELD_SECOND_OF_DAY,
    DATE_FIELD_MILLISECOND,
    DATE_FIELD_MICROSECOND,
    DATE_FIELD_FRACTION,
    DATE_FIELD_COUNT
} DateField;

enum { CALENDAR_GREGORIAN = 1, CALENDAR_ISO };

extern const Pattern date_patterns[];
extern const char *const roman_months[12];
extern const char *const meridiems[2][2], *const eras[2][2]; /* Without points, then with. */
