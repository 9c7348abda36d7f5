/* functions/regexp.h: successive matches of a pattern, for the SQL functions that use them. */
#pragma once

#include "functions/regex.h"
#include "functions/strings.h"

/* Holds no Regex, so it may be continued later and on another thread. */
typedef struct Matcher {
    Bytes text, pattern;
    unsigned flags;
    bool is_global; /* The option `g`. */
    size_t from;    /* Past the text's end once it is used up. */
    size_t group_count;
    const RegexSpan *spans; /* The latest match, or NULL. Read it before any other search. */
} Matcher;

/* The text and pattern are the first two arguments; the options are at `options_arg`, if the call
 * has that many. `g` is refused unless `name` is NULL. */
MUST_USE bool matcher_start(Matcher *matcher, Call *call, const Datum *args, size_t options_arg,
                            const char *name);
MUST_USE bool matcher_next(Matcher *matcher, RegexDetail detail, Call *call);
