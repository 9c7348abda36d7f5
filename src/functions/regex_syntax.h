/* functions/regex_syntax.h: translates one of PostgreSQL's regular expressions for PCRE2. */
#pragma once

#include "functions/regex.h"

/* Callout numbers: part i of the outermost sequence ends at callout i. A watch callout only
 * gives the chance to stop. */
enum { REGEX_PARTS_MAX = 64, REGEX_WATCH_CALLOUT = 254, REGEX_END_CALLOUT = 255 };

typedef struct RegexShape {
    size_t group_count;
    bool ignores_case;
    bool has_backreferences;
    bool looks_around;
    bool wants_shortest;
    /* The first match that backtracking finds is the right one, so there are no callouts. */
    bool is_simple;
    size_t part_count; /* Those whose length can vary. */
    bool part_wants_shortest[REGEX_PARTS_MAX];
} RegexShape;

/* Appends a pattern for PCRE2_UTF and PCRE2_DOTALL. If `is_watched`, matching it does at most
 * about one pass over the text or the pattern between two callouts. */
MUST_USE bool regex_translate(Bytes pattern, unsigned flags, bool is_watched, Buf *out,
                              RegexShape *shape, Error *err);
