/* values/json_scan.h: reads JSON tokens in place, and never past the end of the record.
 * Each scan starts at its token's first byte and leaves the cursor just after the token. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { JSON_SCAN_DEPTH_MAX = 5000, JSON_SCAN_EXACT_DIGITS = 18 };

typedef struct JsonScan {
    const uint8_t *at, *end, *start;
    int depth; /* Of the arrays and objects that are open. */
    Arena *arena;
    Error *err;
} JsonScan;

static inline JsonScan json_scan_of(Bytes text, Arena *arena, Error *err) {
    const uint8_t *start = text.len ? text.ptr : (const uint8_t *)"";
    return (JsonScan){start, start + text.len, start, 0, arena, err};
}

/* Both find the first quote, backslash, control character or non-ASCII byte, or else `end`. */
static inline const uint8_t *json_plain_end_portable(const uint8_t *at, const uint8_t *end) {
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        /* A borrow only spoils bytes after the first hit. */
        uint64_t hits = word | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
                        ((word ^ ones * '\\') - ones);
        if (hits &= ones * 0x80) return at + __builtin_ctzll(hits) / 8;
    }
    while (at < end && *at >= ' ' && *at < 0x80 && *at != '"' && *at != '\\') at++;
    return at;
}

static ALWAYS_INLINE const uint8_t *json_plain_end(const uint8_t *at, const uint8_t *end) {
#ifdef __SSE2__
    for (; end - at >= 16; at += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at);
        __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        /* The comparison is signed, so non-ASCII bytes are less too. */
        int hits =
            _mm_movemask_epi8(_mm_or_si128(marks, _mm_cmplt_epi8(bytes, _mm_set1_epi8(' '))));
        if (hits) return at + __builtin_ctz((unsigned)hits);
    }
#endif
    return json_plain_end_portable(at, end);
}

/* Reports that `expected` is not at the cursor. Returns false. */
bool json_scan_error(const JsonScan *scan, const char *expected);

/* Steps over white space and returns the next byte, or 0 at the end. */
static ALWAYS_INLINE uint8_t json_scan_peek(JsonScan *scan) {
    for (; scan->at < scan->end; scan->at++) {
        uint8_t c = *scan->at;
        if (c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t')) return c;
    }
    return 0;
}

static ALWAYS_INLINE bool json_scan_take(JsonScan *scan, uint8_t c) {
    if (json_scan_peek(scan) != c) return false;
    scan->at++;
    return true;
}

static ALWAYS_INLINE bool json_scan_word(JsonScan *scan, const char *word) {
    if (!bytes_has_prefix(bytes_of(scan->at, (size_t)(scan->end - scan->at)), bytes_of_str(word)))
        return json_scan_error(scan, "a value");
    scan->at += strlen(word);
    return true;
}

MUST_USE bool json_scan_string_rest(JsonScan *scan, const uint8_t *first, bool is_text, Bytes *out);

/* `out` is unescaped and valid UTF-8. NULL only validates, and allows half of a surrogate pair.
 * With `is_text`, \u0000 is refused. */
static ALWAYS_INLINE bool json_scan_string(JsonScan *scan, bool is_text, Bytes *out) {
    const uint8_t *first = scan->at + 1;
    scan->at = json_plain_end(first, scan->end);
    if (UNLIKELY(scan->at == scan->end || *scan->at != '"'))
        return json_scan_string_rest(scan, first, is_text, out);
    if (out) *out = bytes_of(first, (size_t)(scan->at - first));
    scan->at++;
    return true;
}

typedef struct JsonNumber {
    Bytes text;
    bool negative;
    bool exact; /* Its magnitude is `digits / 10^scale`; else only `text` tells. */
    uint64_t digits;
    int scale;
} JsonNumber;

static ALWAYS_INLINE const uint8_t *json_digits(const uint8_t *at, const uint8_t *end,
                                                uint64_t *value) {
    for (; at < end && (uint8_t)(*at - '0') <= 9; at++) *value = *value * 10 + (uint8_t)(*at - '0');
    return at;
}

/* Reads the number that starts at `start`. False if none does. */
static ALWAYS_INLINE bool json_number_read(const uint8_t *start, const uint8_t *end,
                                           JsonNumber *out) {
    bool negative = start < end && *start == '-';
    uint64_t digits = 0, ignored = 0;
    const uint8_t *first = negative ? start + 1 : start, *at = json_digits(first, end, &digits);
    ptrdiff_t whole = at - first, scale = 0;
    if (!whole || (*first == '0' && whole > 1)) return false;
    if (at < end && *at == '.') {
        first = at + 1;
        at = json_digits(first, end, &digits);
        if (!(scale = at - first)) return false;
    }
    bool exact = whole + scale <= JSON_SCAN_EXACT_DIGITS;
    if (UNLIKELY(at < end && (*at | 0x20) == 'e')) {
        first = at + 1 + (end - at > 1 && (at[1] == '+' || at[1] == '-'));
        at = json_digits(first, end, &ignored);
        if (at == first) return false;
        exact = false;
    }
    *out = (JsonNumber){bytes_of(start, (size_t)(at - start)), negative, exact, digits, (int)scale};
    return true;
}

static ALWAYS_INLINE bool json_scan_number(JsonScan *scan, JsonNumber *out) {
    if (UNLIKELY(!json_number_read(scan->at, scan->end, out))) {
        json_scan_error(scan, "a value");
        return false;
    }
    scan->at += out->text.len;
    return true;
}

/* These may start at white space. */
MUST_USE bool json_scan_text_key(JsonScan *scan, Bytes *out); /* As the next, refusing \u0000. */
MUST_USE bool json_scan_key(JsonScan *scan, Bytes *out);      /* A field's name and its colon. */
MUST_USE bool json_scan_skip(JsonScan *scan);                 /* Any value. */
MUST_USE bool json_scan_finish(JsonScan *scan);               /* Nothing more may follow. */

MUST_USE bool json_scan_open(JsonScan *scan);                  /* An opening bracket or brace. */
MUST_USE bool json_scan_close(JsonScan *scan, uint8_t closer); /* Its partner. */

/* Rewords a scan's error as PostgreSQL's json input words it. Returns false. */
bool json_input_error(Error *err);

/* Appends `text` as a JSON string, with its quotes. */
void json_quote(Bytes text, Buf *out);
