#include "values/quote.h"

/* The keywords that PostgreSQL 15 restricts as names, each between two spaces. */
static const char restricted_words[] =
    " all analyse analyze and any array as asc asymmetric authorization between bigint binary "
    "bit boolean both case cast char character check coalesce collate collation column "
    "concurrently constraint create cross current_catalog current_date current_role "
    "current_schema current_time current_timestamp current_user dec decimal default deferrable "
    "desc distinct do else end except exists extract false fetch float for foreign freeze from "
    "full grant greatest group grouping having ilike in initially inner inout int integer "
    "intersect interval into is isnull join lateral leading least left like limit localtime "
    "localtimestamp national natural nchar none normalize not notnull null nullif numeric "
    "offset on only or order out outer overlaps overlay placing position precision primary real "
    "references returning right row select session_user setof similar smallint some substring "
    "symmetric table tablesample then time timestamp to trailing treat trim true union unique "
    "user using values varchar variadic verbose when where window with xmlattributes xmlconcat "
    "xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable ";

enum { WORD_MAX = 20 };

static bool is_restricted(Bytes name) {
    if (name.len > WORD_MAX) return false;
    char word[WORD_MAX + 3] = " ";
    memcpy(word + 1, name.ptr, name.len);
    word[name.len + 1] = ' ';
    return strstr(restricted_words, word) != NULL;
}

static bool is_bare(Bytes name) {
    for (size_t i = 0; i < name.len; i++) {
        uint8_t c = name.ptr[i];
        if (!(c >= 'a' && c <= 'z') && c != '_' && !(i && c >= '0' && c <= '9')) return false;
    }
    return name.len && !is_restricted(name);
}

static void put_quoted(Bytes text, uint8_t quote, bool double_backslashes, Buf *out) {
    buf_byte(out, quote);
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = text.ptr[i];
        if (c == quote || (c == '\\' && double_backslashes)) buf_byte(out, c);
        buf_byte(out, c);
    }
    buf_byte(out, quote);
}

void quote_ident(Bytes name, Buf *out) {
    if (is_bare(name))
        buf_add(out, name);
    else
        put_quoted(name, '"', false, out);
}

void quote_literal(Bytes text, Buf *out) {
    if (text.len && memchr(text.ptr, '\\', text.len)) buf_byte(out, 'E');
    put_quoted(text, '\'', true, out);
}
