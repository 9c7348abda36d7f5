/* parser/build_name.c: words, qualified names and type names. */
#include "base/buf.h"
#include "parser/build.h"
#include "values/datetime.h"

#include <limits.h>
#include <stdlib.h>

int token_choose(Parser *p, Token token, const char *const *words) {
    for (int i = 0; words[i]; i++)
        if (!strcmp(token.text, words[i])) return i;
    if (p->failed) return 0;
    parser_syntax_error(p, token);
    Buf choices = {.arena = p->arena};
    for (int i = 0; words[i]; i++) buf_printf(&choices, "%s%s", i ? ", " : "", words[i]);
    error_hint(p->err, "Expected one of: %s.", buf_cstr(&choices));
    return 0;
}

int token_count(Parser *p, Token token) {
    long long value = strtoll(token.text, NULL, 10);
    if (value <= INT_MAX) return (int)value;
    parser_syntax_error(p, token);
    return 0;
}

Token token_join(Parser *p, Token first, Token second) {
    if (strlen(first.text) > NAME_MAX_BYTES) parser_syntax_error(p, second);
    first.text = arena_printf(p->arena, "%s %s", first.text, second.text);
    first.end = second.end;
    return first;
}

bool name_is_bare(const Parser *p, AstName name) {
    const char *at = p->lexer.text + name.offset;
    return !name.schema && at[0] != '"' && at[1] != '&';
}

Path path_new(Parser *p, Token first) {
    Path path = {.offset = first.offset};
    PUSH(path.parts, first.text);
    return path;
}

AstName path_dotted(Parser *p, Path path) {
    Buf text = {.arena = p->arena};
    for (size_t i = 0; i < path.parts.len; i++)
        buf_printf(&text, "%s%s", i ? "." : "", path.parts.items[i]);
    return (AstName){.name = buf_cstr(&text), .offset = path.offset};
}

AstName path_name(Parser *p, Path path) {
    const char **parts = path.parts.items;
    size_t len = path.parts.len;
    if (len > 3)
        parser_reject(p, path.offset, "improper qualified name (too many dotted names): %s",
                      path_dotted(p, path).name);
    return (AstName){len > 2 ? parts[len - 3] : NULL, len > 1 ? parts[len - 2] : NULL,
                     parts[len - 1], path.offset};
}

static const struct {
    const char *spelling, *name;
} standard_types[] = {
    {"bigint", "int8"},
    {"bit", "bit"},
    {"boolean", "bool"},
    {"char", "bpchar"},
    {"character", "bpchar"},
    {"dec", "numeric"},
    {"decimal", "numeric"},
    {"float", "float8"},
    {"int", "int4"},
    {"integer", "int4"},
    {"interval", "interval"},
    {"nchar", "bpchar"},
    {"numeric", "numeric"},
    {"real", "float4"},
    {"smallint", "int2"},
    {"time", "time"},
    {"timestamp", "timestamp"},
    {"varchar", "varchar"},
};

AstType *type_builtin(Parser *p, const char *name, int offset) {
    return NEW(AstType, .name = {.schema = "pg_catalog", .name = name, .offset = offset});
}

static void add_modifiers(Parser *p, AstType *type, AstList modifiers) {
    for (size_t i = 0; i < modifiers.len; i++) {
        const Ast *value = modifiers.items[i];
        if (value->kind != AST_INTEGER || value->integer > INT_MAX || value->integer < INT_MIN)
            parser_reject(p, value->offset,
                          "type modifiers must be simple constants or identifiers");
        else
            PUSH(type->modifiers, (int)value->integer);
    }
}

/* float(p) is one of two types, by its bits of precision. */
static void resolve_float(Parser *p, AstType *type, int offset) {
    int bits = type->modifiers.items[0];
    if (bits < 1 || bits > 53)
        parser_fail(p, SQLSTATE_INVALID_PARAMETER_VALUE, offset,
                    "precision for type float must be %s",
                    bits < 1 ? "at least 1 bit" : "less than 54 bits");
    if (bits <= 24) type->name.name = "float4";
    type->modifiers.len = 0;
}

AstType *type_named(Parser *p, AstName name, AstList modifiers) {
    const char *standard = NULL;
    for (size_t i = 0; i < COUNT_OF(standard_types) && name_is_bare(p, name); i++)
        if (!strcmp(name.name, standard_types[i].spelling)) standard = standard_types[i].name;
    AstType *type = standard ? type_builtin(p, standard, name.offset) : NEW(AstType, .name = name);
    if (modifiers.len && !strcmp(name.name, "interval")) PUSH(type->modifiers, INTERVAL_ALL_FIELDS);
    add_modifiers(p, type, modifiers);
    if (!standard) return type;
    if (type->modifiers.len == 1 && !strcmp(name.name, "float"))
        resolve_float(p, type, modifiers.items[0]->offset);
    if (!modifiers.len && (!strcmp(standard, "bpchar") || !strcmp(standard, "bit"))) {
        PUSH(type->modifiers, 1);
        p->implied_length = type;
    }
    return type;
}

AstType *type_zoned(Parser *p, AstName name, AstList modifiers, Token with) {
    bool is_time = !strcmp(name.name, "time");
    if (!name_is_bare(p, name) || (!is_time && strcmp(name.name, "timestamp")))
        parser_syntax_error(p, with);
    AstType *type = type_named(p, name, modifiers);
    if (with.kind != TK_WITHOUT) type->name.name = is_time ? "timetz" : "timestamptz";
    return type;
}

AstType *type_varying(Parser *p, Token word, AstList modifiers) {
    AstType *type = type_builtin(p, strcmp(word.text, "bit") ? "varchar" : "varbit", word.offset);
    add_modifiers(p, type, modifiers);
    return type;
}

AstType *type_interval(Parser *p, AstName name, IntervalFields fields) {
    if (!name_is_bare(p, name) || strcmp(name.name, "interval"))
        parser_syntax_error_at(p, fields.offset);
    AstType *type = type_builtin(p, "interval", name.offset);
    PUSH(type->modifiers, fields.mask);
    if (fields.precision >= 0) PUSH(type->modifiers, fields.precision);
    return type;
}

/* numeric(5,2) looks like a call until the string after it is seen. */
AstType *type_of_call(Parser *p, const Ast *call, const Token *zone, int string_offset) {
    if (call->kind != AST_CALL || !call->args.len || call->call->distinct || call->call->variadic ||
        call->call->order.len) {
        parser_syntax_error_at(p, zone ? zone->offset : string_offset);
        return type_builtin(p, "text", call->offset);
    }
    return zone ? type_zoned(p, call->name, call->args, *zone)
                : type_named(p, call->name, call->args);
}

IntervalFields interval_unit(Token unit, int precision) {
    int mask = unit.kind == TK_YEAR     ? INTERVAL_YEAR
               : unit.kind == TK_MONTH  ? INTERVAL_MONTH
               : unit.kind == TK_DAY    ? INTERVAL_DAY
               : unit.kind == TK_HOUR   ? INTERVAL_HOUR
               : unit.kind == TK_MINUTE ? INTERVAL_MINUTE
                                        : INTERVAL_SECOND;
    return (IntervalFields){mask, precision, unit.offset};
}

IntervalFields interval_range(Parser *p, IntervalFields first, IntervalFields last) {
    const int day_to_second = INTERVAL_DAY | INTERVAL_HOUR | INTERVAL_MINUTE | INTERVAL_SECOND;
    int mask = first.mask | last.mask;
    if (first.mask >= INTERVAL_DAY && last.mask > first.mask)
        mask = day_to_second & (2 * last.mask - first.mask); /* The bits from first to last. */
    else if (first.mask != INTERVAL_YEAR || last.mask != INTERVAL_MONTH)
        parser_syntax_error_at(p, last.offset);
    return (IntervalFields){mask, last.precision, first.offset};
}
