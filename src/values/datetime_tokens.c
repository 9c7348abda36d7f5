/* values/datetime_tokens.c: cuts date, time and interval input into tokens. */
#include "values/datetime_input.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>

typedef struct Scanner {
    const uint8_t *at, *end;
    char *out, *out_end;
} Scanner;

static int peek(const Scanner *s) { return s->at < s->end ? *s->at : 0; }

static bool is_among(int c, const char *set) { return c && strchr(set, c); }

static void copy_one(Scanner *s) {
    if (s->out < s->out_end) *s->out++ = (char)tolower(*s->at);
    s->at++;
}

static void copy_run(Scanner *s, int (*in_class)(int), const char *others) {
    while (in_class(peek(s)) || is_among(peek(s), others)) copy_one(s);
}

int month_from_word(const char *word) {
    size_t len = strlen(word);
    for (int i = 0; i < 12; i++)
        if (len == 3 ? !strncasecmp(word, month_names[i], 3) : !strcasecmp(word, month_names[i]))
            return i + 1;
    return strcmp(word, "sept") ? 0 : 9;
}

static bool word_is_among(const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!strcmp(word, words[i])) return true;
    return false;
}

bool word_is_weekday(const char *word) {
    static const char *const short_forms[] = {"sun", "mon",  "tue",   "tues", "wed", "weds",
                                              "thu", "thur", "thurs", "fri",  "sat"};
    for (int i = 0; i < 7; i++)
        if (!strcasecmp(word, weekday_names[i])) return true;
    return word_is_among(word, short_forms, COUNT_OF(short_forms));
}

/* After any other word, a digit or a plus continues a zone's name, as in EST5EDT. */
static bool is_keyword(const char *word) {
    static const char *const keywords[] = {
        "t",   "j",   "jd",    "julian",   "y",         "m",        "d",     "h",
        "mm",  "s",   "am",    "pm",       "ad",        "bc",       "at",    "on",
        "dst", "now", "today", "tomorrow", "yesterday", "allballs", "epoch", "infinity"};
    return word_is_among(word, keywords, COUNT_OF(keywords)) || month_from_word(word) ||
           word_is_weekday(word);
}

static TimeTokenKind scan_digits(Scanner *s) {
    copy_run(s, isdigit, "");
    if (peek(s) == ':') {
        copy_run(s, isdigit, ":.");
        return TIME_TOKEN_CLOCK;
    }
    if (!is_among(peek(s), "-/.")) return TIME_TOKEN_NUMBER;
    const char separator[2] = {(char)peek(s)};
    copy_one(s);
    if (!isdigit(peek(s))) {
        copy_run(s, isalnum, separator);
        return TIME_TOKEN_COMPOUND;
    }
    copy_run(s, isdigit, "");
    if (*separator == '.' && peek(s) != '.') return TIME_TOKEN_NUMBER;
    copy_run(s, isdigit, separator);
    return TIME_TOKEN_COMPOUND;
}

static TimeTokenKind scan_letters(Scanner *s) {
    const char *word = s->out;
    copy_run(s, isalpha, "");
    *s->out = 0;
    int next = peek(s);
    if (!is_among(next, "-/.") && !((next == '+' || isdigit(next)) && !is_keyword(word)))
        return TIME_TOKEN_WORD;
    copy_run(s, isalnum, "+-/_.:");
    return TIME_TOKEN_COMPOUND;
}

static bool scan_token(Scanner *s, TimeTokenKind *kind) {
    int first = peek(s);
    if (isalnum(first)) {
        *kind = isdigit(first) ? scan_digits(s) : scan_letters(s);
        return true;
    }
    if (!is_among(first, "+-.")) return false;
    copy_one(s);
    if (first == '.') {
        copy_run(s, isdigit, "");
        *kind = TIME_TOKEN_NUMBER;
        return true;
    }
    while (isspace(peek(s))) s->at++;
    if (!isalnum(peek(s))) return false;
    *kind = isdigit(peek(s)) ? TIME_TOKEN_SIGNED : TIME_TOKEN_WORD;
    if (*kind == TIME_TOKEN_SIGNED)
        copy_run(s, isdigit, ":.-");
    else
        copy_run(s, isalpha, "");
    return true;
}

bool time_tokens_scan(Bytes text, TimeTokens *tokens) {
    if (!text.len) return false;
    Scanner s = {text.ptr, text.ptr + text.len, tokens->text,
                 tokens->text + sizeof tokens->text - 1};
    tokens->count = 0;
    while (s.at < s.end) {
        if (isspace(*s.at) || (ispunct(*s.at) && !is_among(*s.at, "+-."))) {
            s.at++;
            continue;
        }
        if (tokens->count == COUNT_OF(tokens->items)) return false;
        TimeToken *token = &tokens->items[tokens->count++];
        token->text = s.out;
        if (!scan_token(&s, &token->kind) || s.out == s.out_end) return false;
        *s.out++ = 0;
    }
    return true;
}

bool fraction_parse(const char *text, double *fraction) {
    if (*text != '.' || text[1 + strspn(text + 1, "0123456789")]) return false;
    *fraction = strtod(text, NULL);
    return true;
}

InputStatus clock_reading_parse(const char *text, bool prefer_seconds, ClockReading *clock) {
    char *at;
    double fraction = 0;
    errno = 0;
    *clock = (ClockReading){.hours = strtoll(text, &at, 10)};
    if (*at != ':') return INPUT_MALFORMED;
    clock->minutes = strtoll(at + 1, &at, 10);
    if (*at == ':')
        clock->seconds = strtoll(at + 1, &at, 10);
    else if (*at == '.' || prefer_seconds)
        *clock = (ClockReading){.minutes = clock->hours, .seconds = clock->minutes};
    if (errno) return INPUT_FIELD_RANGE;
    if (*at && !fraction_parse(at, &fraction)) return INPUT_MALFORMED;
    clock->micros = (int64_t)rint(fraction * US_PER_SECOND);
    bool in_range =
        clock->minutes >= 0 && clock->minutes < 60 && clock->seconds >= 0 && clock->seconds <= 60;
    return in_range ? INPUT_OK : INPUT_FIELD_RANGE;
}
