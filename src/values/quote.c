#include "values/quote.h"

const KeywordClass keyword_classes[KEYWORD_CLASS_COUNT] = {
    {"R", "reserved",
     " all analyse analyze and any array as asc asymmetric both case cast check collate column"
     " constraint create current_catalog current_date current_role current_time "
     "current_timestamp current_user default deferrable desc distinct do else end except false"
     " fetch for foreign from grant group having in initially intersect into lateral leading "
     "limit localtime localtimestamp not null offset on only or order placing primary "
     "references returning select session_user some symmetric table then to trailing true "
     "union unique user using variadic when where window with "},
    {"T", "reserved (can be function or type name)",
     " authorization binary collation concurrently cross current_schema freeze full ilike "
     "inner is isnull join left like natural notnull outer overlaps right similar tablesample "
     "verbose "},
    {"C", "unreserved (cannot be function or type name)",
     " between bigint bit boolean char character coalesce dec decimal exists extract float "
     "greatest grouping inout int integer interval least national nchar none normalize nullif "
     "numeric out overlay position precision real row setof smallint substring time timestamp "
     "treat trim values varchar xmlattributes xmlconcat xmlelement xmlexists xmlforest "
     "xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable "},
};

enum { WORD_MAX = 20 };

bool word_list_has(const char *words, Bytes name) {
    if (name.len > WORD_MAX) return false;
    char word[WORD_MAX + 3] = " ";
    memcpy(word + 1, name.ptr, name.len);
    word[name.len + 1] = ' ';
    return strstr(words, word) != NULL;
}

static bool is_restricted(Bytes name) {
    for (size_t i = 0; i < KEYWORD_CLASS_COUNT; i++)
        if (word_list_has(keyword_classes[i].words, name)) return true;
    return false;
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
