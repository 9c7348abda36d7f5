/* functions/regex_atoms.h: the translator's state, and its escapes and bracket expressions. */
#pragma once

#include "functions/regex_syntax.h"

typedef struct Translator {
    Bytes pattern;
    size_t at;
    unsigned flags;
    Buf *out;
    RegexShape *shape;
    Error *err;
    bool with_callouts;
    bool splits_repeats;
    int uncaptured_depth; /* Groups do not capture in a lookaround, or in a repeat's early rounds.
                           */
    bool has_greedy, has_lazy, has_choice;
    IntList closed_groups;
    bool is_watched, has_atom;
} Translator;

static inline uint8_t regex_peek(const Translator *t, size_t ahead) {
    return t->at + ahead < t->pattern.len ? t->pattern.ptr[t->at + ahead] : 0;
}

bool regex_take(Translator *t, const char *text);
uint32_t regex_next_char(Translator *t);
bool regex_invalid(Translator *t, const char *problem); /* Returns false. */
void regex_put_char(Buf *out, uint32_t code);

/* Each starts after the opening character. A constraint matches no text and takes no quantifier. */
MUST_USE bool regex_translate_escape(Translator *t, bool *is_constraint);
MUST_USE bool regex_translate_bracket(Translator *t, bool *is_constraint);
