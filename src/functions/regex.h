/* functions/regex.h: PostgreSQL's advanced regular expressions, run by PCRE2.
 * Contract:  a match starts and ends where PostgreSQL's does: the earliest, then the longest (the
 *            shortest, for a non-greedy expression). The parts of the outermost sequence are
 *            divided the same way, from the left. README.md says where captures can differ.
 * Ownership: a Regex belongs to its thread's cache, until that thread's next regex_get. */
#pragma once

#include "base/buf.h"
#include "functions/func.h"

typedef enum RegexFlag {
    REGEX_IGNORE_CASE = 1,
    REGEX_LITERAL = 2,
    REGEX_EXPANDED = 4,
    REGEX_NEWLINE_STOPS = 8, /* `.` and `[^x]` do not match one. */
    REGEX_NEWLINE_ANCHORS = 16,
    REGEX_OLD_SYNTAX = 32, /* Basic or extended, which are refused. */
} RegexFlag;

/* Applies an option letter such as `i`. False if there is no such option. */
bool regex_apply_option(uint8_t letter, unsigned *flags);

typedef struct Regex Regex;

/* In bytes. A group that took no part in the match starts at REGEX_UNSET. */
typedef struct RegexSpan {
    size_t start, end;
} RegexSpan;

#define REGEX_UNSET SIZE_MAX

/* How much of a match the caller will read; each step costs more. */
typedef enum RegexDetail { REGEX_WHETHER, REGEX_EXTENT, REGEX_GROUPS } RegexDetail;

MUST_USE Regex *regex_get(Bytes pattern, unsigned flags, Error *err);
size_t regex_group_count(const Regex *regex);

/* Searches from the character at byte `from`. `*spans` is NULL if nothing matches, or else the
 * whole match and then each group, until the next search. Cancelling `call` stops it. */
MUST_USE bool regex_search(Regex *regex, Bytes text, size_t from, RegexDetail detail,
                           const RegexSpan **spans, Call *call);
