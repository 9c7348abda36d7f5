#include "functions/picture.h"

#include "values/utf8.h"

#include <ctype.h>

enum { PICTURE_MAX_BYTES = 1 << 16 };

const char *const meridiems[2][2] = {{"AM", "PM"}, {"A.M.", "P.M."}};
const char *const eras[2][2] = {{"AD", "BC"}, {"A.D.", "B.C."}};
const char *const roman_months[12] = {"I",   "II",   "III", "IV", "V",  "VI",
                                      "VII", "VIII", "IX",  "X",  "XI", "XII"};

const Pattern date_patterns[] = {
    {"FX", DATE_FIELD_FIXED_FORMAT},
    {"A.M.", DATE_FIELD_MERIDIEM, 4},
    {"P.M.", DATE_FIELD_MERIDIEM, 4},
    {"AM", DATE_FIELD_MERIDIEM, 2},
    {"PM", DATE_FIELD_MERIDIEM, 2},
    {"A.D.", DATE_FIELD_ERA, 4},
    {"B.C.", DATE_FIELD_ERA, 4},
    {"AD", DATE_FIELD_ERA, 2},
    {"BC", DATE_FIELD_ERA, 2},
    {"CC", DATE_FIELD_CENTURY, 2},
    {"Y,YYY", DATE_FIELD_COMMA_YEAR, 5, .calendar = CALENDAR_GREGORIAN},
    {"YYYY", DATE_FIELD_YEAR, 4, .calendar = CALENDAR_GREGORIAN},
    {"YYY", DATE_FIELD_YEAR, 3, .calendar = CALENDAR_GREGORIAN},
    {"YY", DATE_FIELD_YEAR, 2, .calendar = CALENDAR_GREGORIAN},
    {"Y", DATE_FIELD_YEAR, 1, .calendar = CALENDAR_GREGORIAN},
    {"IYYY", DATE_FIELD_YEAR, 4, .calendar = CALENDAR_ISO},
    {"IYY", DATE_FIELD_YEAR, 3, .calendar = CALENDAR_ISO},
    {"IY", DATE_FIELD_YEAR, 2, .calendar = CALENDAR_ISO},
    {"IW", DATE_FIELD_WEEK, 2, .calendar = CALENDAR_ISO},
    {"IDDD", DATE_FIELD_DAY_OF_YEAR, 3, .calendar = CALENDAR_ISO},
    {"ID", DATE_FIELD_WEEKDAY, 1, .calendar = CALENDAR_ISO},
    {"I", DATE_FIELD_YEAR, 1, .calendar = CALENDAR_ISO},
    {"Q", DATE_FIELD_QUARTER, 1},
    {"MONTH", DATE_FIELD_MONTH_NAME, 9, true, CALENDAR_GREGORIAN},
    {"MON", DATE_FIELD_MONTH_NAME, 3, true, CALENDAR_GREGORIAN},
    {"MM", DATE_FIELD_MONTH, 2, .calendar = CALENDAR_GREGORIAN},
    {"RM", DATE_FIELD_ROMAN_MONTH, 4, .calendar = CALENDAR_GREGORIAN},
    {"WW", DATE_FIELD_WEEK, 2, .calendar = CALENDAR_GREGORIAN},
    {"W", DATE_FIELD_WEEK_OF_MONTH, 1, .calendar = CALENDAR_GREGORIAN},
    {"DAY", DATE_FIELD_DAY_NAME, 9, true},
    {"DY", DATE_FIELD_DAY_NAME, 3, true},
    {"DDD", DATE_FIELD_DAY_OF_YEAR, 3, .calendar = CALENDAR_GREGORIAN},
    {"DD", DATE_FIELD_DAY, 2, .calendar = CALENDAR_GREGORIAN},
    {"D", DATE_FIELD_WEEKDAY, 1, .calendar = CALENDAR_GREGORIAN},
    {"J", DATE_FIELD_JULIAN, 1},
    {"HH24", DATE_FIELD_HOUR24, 2},
    {"HH12", DATE_FIELD_HOUR12, 2},
    {"HH", DATE_FIELD_HOUR12, 2},
    {"MI", DATE_FIELD_MINUTE, 2},
    {"SSSSS", DATE_FIELD_SECOND_OF_DAY, 5},
    {"SSSS", DATE_FIELD_SECOND_OF_DAY, 4},
    {"SS", DATE_FIELD_SECOND, 2},
    {"MS", DATE_FIELD_MILLISECOND, 3},
    {"US", DATE_FIELD_MICROSECOND, 6},
    {"FF1", DATE_FIELD_FRACTION, 1},
    {"FF2", DATE_FIELD_FRACTION, 2},
    {"FF3", DATE_FIELD_FRACTION, 3},
    {"FF4", DATE_FIELD_FRACTION, 4},
    {"FF5", DATE_FIELD_FRACTION, 5},
    {"FF6", DATE_FIELD_FRACTION, 6},
    {"TZH", DATE_FIELD_OFFSET_HOUR, 2},
    {"TZM", DATE_FIELD_OFFSET_MINUTE, 2},
    {"TZ", DATE_FIELD_ZONE_NAME},
    {"OF", DATE_FIELD_OFFSET, 2},
    {NULL},
};

static bool spells(const char *at, const char *name, LetterCase letter_case) {
    for (size_t i = 0; name[i]; i++) {
        bool is_upper = letter_case == CASE_UPPER || (letter_case == CASE_AS_IS && i == 0);
        if (at[i] != (is_upper ? name[i] : tolower(name[i]))) return false;
    }
    return true;
}

static bool take(const char **at, const char *name, bool is_word, LetterCase *letter_case) {
    for (LetterCase each = is_word ? CASE_AS_IS : CASE_UPPER; each <= CASE_LOWER; each++) {
        if (!spells(*at, name, each)) continue;
        *at += strlen(name);
        *letter_case = each;
        return true;
    }
    return false;
}

static bool take_pattern(const char **at, const Pattern *vocabulary, bool with_modifiers,
                         PictureItem *item) {
    if (with_modifiers) {
        item->fill_mode = take(at, "FM", false, &item->letter_case);
        item->translated = !item->fill_mode && take(at, "TM", false, &item->letter_case);
    }
    const Pattern *pattern = vocabulary;
    while (pattern->name && !take(at, pattern->name, pattern->is_word, &item->letter_case))
        pattern++;
    if (!pattern->name) return false;
    item->pattern = pattern;
    if (with_modifiers) {
        item->is_ordinal = take(at, "TH", false, &item->ordinal_case);
        if (!item->is_ordinal && spells(*at, "SP", CASE_UPPER))
            *at += 2; /* Accepted, as PostgreSQL does, to no effect. */
    }
    return true;
}

const char *picture_skip(const char *at, int count) {
    for (; count > 0 && *at; count--) at += utf8_char_len((uint8_t)*at);
    return at;
}

static Picture parse(const char *at, const Pattern *vocabulary, bool with_modifiers, Arena *arena) {
    Picture picture = {0};
    for (bool in_quotes = false; *at;) {
        PictureItem item = {.is_quoted = in_quotes};
        if (in_quotes || !take_pattern(&at, vocabulary, with_modifiers, &item)) {
            if (!*at) break;
            if (*at == '"') {
                in_quotes = !in_quotes;
                at++;
                continue;
            }
            if (*at == '\\' && (in_quotes ? at[1] != 0 : at[1] == '"')) at++;
            item.text = bytes_of(at, utf8_char_len((uint8_t)*at));
            at += item.text.len;
        }
        list_push(arena, &picture, item);
    }
    return picture;
}

typedef struct PictureCache {
    Arena arena; /* Reused, since every row may bring another template. */
    Bytes text;
    Picture picture;
} PictureCache;

static void release_cache(void *cache) { arena_release(&((PictureCache *)cache)->arena); }

const Picture *call_picture(Call *call, Bytes text, const Pattern *vocabulary,
                            bool with_modifiers) {
    PictureCache *cache = call->cache;
    if (text.len > PICTURE_MAX_BYTES) {
        error_fill(call->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "format is longer than %d bytes",
                   PICTURE_MAX_BYTES);
        return NULL;
    }
    if (!cache) {
        call->cache = cache = ARENA_NEW(call->arena, PictureCache);
        arena_defer(call->arena, release_cache, cache);
    }
    if (!bytes_equal(cache->text, text)) {
        arena_reset(&cache->arena);
        cache->text = text;
        cache->picture =
            parse(arena_str(&cache->arena, text), vocabulary, with_modifiers, &cache->arena);
    }
    return &cache->picture;
}

void picture_put_word(Buf *out, Bytes word, LetterCase letter_case) {
    for (size_t i = 0; i < word.len; i++) {
        int c = word.ptr[i];
        buf_byte(out, (uint8_t)(letter_case == CASE_UPPER   ? toupper(c)
                                : letter_case == CASE_LOWER ? tolower(c)
                                                            : c));
    }
}

void picture_put_ordinal(Buf *out, Bytes digits, LetterCase letter_case) {
    int last =
        digits.len > 1 && digits.ptr[digits.len - 2] == '1' ? 0 : digits.ptr[digits.len - 1] - '0';
    const char *suffix = last == 1 ? "st" : last == 2 ? "nd" : last == 3 ? "rd" : "th";
    picture_put_word(out, bytes_of_str(suffix), letter_case);
}
