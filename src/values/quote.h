/* values/quote.h: names and strings written as SQL, as quote_ident and quote_literal write them. */
#pragma once

#include "base/buf.h"

void quote_ident(Bytes name, Buf *out); /* In double quotes only if it needs them. */
void quote_literal(Bytes text, Buf *out);

/* The keywords that PostgreSQL 15 restricts as names, by how far it does. */
typedef struct KeywordClass {
    const char *code, *description;
    const char *words; /* Each between two spaces. */
} KeywordClass;

enum { KEYWORD_CLASS_COUNT = 3 };
extern const KeywordClass keyword_classes[KEYWORD_CLASS_COUNT];

bool word_list_has(const char *words, Bytes word);
