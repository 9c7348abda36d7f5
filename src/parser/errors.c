/* parser/errors.c: how parsing fails. SQL that is not supported has no grammar: it is recognised
 * here, by its words, once the grammar has rejected it. */
#include "parser/build.h"

#include <stdarg.h>
#include <stdio.h>

/* Phrases are as for lexer_match; NULL matches anything. */
typedef struct Unsupported {
    const char *statement; /* How the statement begins. */
    const char *near;      /* What stands at the error, or just before it. */
    const char *feature, *hint;
} Unsupported;

#define SEE_MANUAL "The manual's SQL reference lists what is supported."

static const Unsupported unsupported[] = {
    {"create trigger|create or replace trigger|create rule|create or replace rule", NULL,
     "running triggers or rules", "Use a materialized view, or SUBSCRIBE to the changes."},
    {"create sequence|alter sequence", "owned by", "OWNED BY", "Use an identity or serial column."},
    {"alter sequence", NULL, "this form of ALTER SEQUENCE",
     "Use RESTART, or drop the sequence and create it again."},
    {"create policy", NULL, "row-level security",
     "Grant SELECT on a view that has only those rows."},
    {"create publication|create subscription|create foreign|create server|create statistics|create "
     "tablespace",
     NULL, "this kind of object", SEE_MANUAL},
    {"refresh", "no data", "WITH NO DATA", "A materialized view is always filled and up to date."},
    {"alter sink", "set (|reset", "this form of ALTER SINK", "Drop the sink and create it again."},
    {"create database|drop database", NULL, "a second database", "Use a schema."},
    {"grant|revoke", "with grant|with admin|grant option|admin option|granted by",
     "passing on the right to grant", "Owners grant privileges, and superusers grant roles."},
    {"grant|revoke", "select (|insert (|update (|references (|all (|privileges (",
     "a privilege on columns", "Grant SELECT on a view that has only those columns."},
    {"grant|revoke", "on database", "a privilege on the database",
     "Every role with LOGIN can connect, and only superusers create schemas."},
    {"grant|revoke",
     "on type|on domain|on language|on foreign|on large|on tablespace|on parameter|on procedure|on "
     "routine",
     "a privilege on this kind of object", SEE_MANUAL},
    {"alter default privileges", NULL, "ALTER DEFAULT PRIVILEGES",
     "Run GRANT ... ON ALL TABLES IN SCHEMA after creating the objects."},
    {"reassign owned|drop owned", NULL, "changing all that a role owns",
     "DROP ROLE lists its objects. Use ALTER ... OWNER TO and REVOKE on each."},
    {"create role|create user|alter role|alter user|alter group",
     "connection limit|=|to|all|in database|rename|add|drop|sysid|user mapping", "this role option",
     "A role can have LOGIN, SUPERUSER, INHERIT and PASSWORD."},
    {"create schema", "authorization", "AUTHORIZATION",
     "Run ALTER SCHEMA ... OWNER TO afterwards."},
    {"create type|create domain|create extension|create aggregate|create operator|create "
     "cast|create collation",
     NULL, "extending the type system", "Use the built-in types, and functions in LANGUAGE SQL."},
    {"do|call|create procedure|create or replace procedure", NULL, "procedural code",
     "Use CREATE FUNCTION with LANGUAGE SQL."},
    {"listen|notify", NULL, "notification", "Use SUBSCRIBE."},
    {"merge", NULL, "MERGE", "Use INSERT with ON CONFLICT."},
    {"cluster|reindex", NULL, "manual maintenance", "Storage is maintained automatically."},
    {"lock", "nowait", "NOWAIT", "Leave it out. Set statement_timeout to limit the wait."},
    {"set constraints", NULL, "a deferred constraint",
     "Constraints are checked by each statement."},
    {"create recursive view|create or replace recursive view", NULL, "CREATE RECURSIVE VIEW",
     "Use WITH RECURSIVE in the view's query."},
    {"create function|create or replace function", "variadic|security definer|set",
     "this function option", "Leave it out, or pass an array."},
    {"comment on", "constraint|database|role|type|sequence|extension",
     "a comment on this kind of object",
     "Comment on a schema, relation, column, index or function."},
    {"prepare transaction|commit prepared|rollback prepared", NULL, "two-phase commit",
     "Use COMMIT."},
    {"alter",
     "rename|owner to|drop|alter|type|set data|add generated|not "
     "valid|validate|using index",
     "this form of ALTER", "Drop the object and create it again."},
    {"alter table",
     "enable|disable|force|replica|statistics|storage|set (|reset (|attach|detach|inherit|cluster",
     "this form of ALTER TABLE", SEE_MANUAL},
    {"alter source", "add|reset", "this form of ALTER SOURCE",
     "Drop the source and create it again."},
    {"create|alter", "references|foreign key", "a foreign key",
     "Leave it out. A view can list the rows that have no match."},
    {"create|alter", "deferrable|initially", "a deferred constraint",
     "Leave the clause out: constraints are checked by each statement."},
    {"create table|create temp|create temporary|alter table", "exclude using|exclude (",
     "an exclusion constraint", "Use UNIQUE, or a view that lists the rows that conflict."},
    {"create|alter", "always as (", "a generated column", "Compute it in a view."},
    {"create table", "append only", "APPEND ONLY",
     "Leave it out. A table with a WATERMARK is append-only."},
    {NULL, "cumulate ( table", "CUMULATE", "Use TUMBLE for the steps, and sum() OVER them."},
    {NULL, "emit on window close", "EMIT ON WINDOW CLOSE in this place",
     "Write it after the query of CREATE MATERIALIZED VIEW, and read that view."},
    {"create", "inherits|) partition by|partition of|( like|on commit|unlogged",
     "this form of CREATE TABLE", "Create a plain table, listing its columns."},
    {"create index|create unique index",
     "text_pattern_ops|varchar_pattern_ops|bpchar_pattern_ops|jsonb_path_ops|gin_trgm_ops",
     "an operator class", "Leave it out: text is always in byte order."},
    {"create", "with check option|with local check|with cascaded check", "WITH CHECK OPTION",
     "Views cannot be written to, so leave it out."},
    {"create", "begin atomic", "BEGIN ATOMIC",
     "Write the body as AS 'query' or RETURN expression."},
    {"select", "into", "SELECT INTO", "Use CREATE TABLE AS."},
    {"with", "( insert|( update|( delete", "a data-modifying statement in WITH",
     "Run it as a statement of its own, in the same transaction."},
    {"update|delete", "current of", "WHERE CURRENT OF", "Select the row by its key."},
    {"update", "[", "assigning to an element", "Assign the whole array, or use jsonb_set()."},
    {"set", "zone interval", "an interval as the time zone",
     "Give a zone's name or a number of hours."},
    {NULL, "search depth|search breadth|) cycle", "SEARCH or CYCLE",
     "Keep the path in an array column."},
    {NULL, "for system_time", "this form of FOR SYSTEM_TIME",
     "Write JOIN name FOR SYSTEM_TIME AS OF PROCTIME(), where the name may be a WITH query's."},
    {NULL, "tablesample", "TABLESAMPLE", "Filter the rows with WHERE."},
};

static bool begin_failure(Parser *p) {
    bool first = !p->failed;
    p->failed = true;
    return first;
}

void parser_fail(Parser *p, const char *sqlstate, int offset, const char *format, ...) {
    if (!begin_failure(p)) return;
    char message[2 * sizeof p->err->message]; /* So that error_fill does the cutting. */
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    error_fill(p->err, sqlstate, "%s", message);
    error_position(p->err, offset);
}

void parser_refuse(Parser *p, int offset, const char *feature, const char *hint) {
    if (p->failed) return;
    parser_fail(p, SQLSTATE_FEATURE_NOT_SUPPORTED, offset, "%s is not supported", feature);
    error_hint(p->err, "%s", hint);
}

void parser_too_deep(Parser *p) {
    if (p->failed) return;
    parser_fail(p, SQLSTATE_STATEMENT_TOO_COMPLEX, p->token.offset,
                "statement is nested too deeply");
    error_hint(p->err, "Expressions, joins and queries may nest %d levels deep.", AST_MAX_DEPTH);
}

void check_once(Parser *p, bool seen, Token clause) {
    if (seen) parser_reject(p, clause.offset, "conflicting or redundant options");
}

/* One token stands for each level of precedence that does not associate. */
static int precedence_level(int kind) {
    switch (kind) {
    case TK_COMPARE: return TK_EQ;
    case TK_ISNULL:
    case TK_NOTNULL: return TK_IS;
    case TK_BETWEEN:
    case TK_IN:
    case TK_ILIKE:
    case TK_SIMILAR:
    case TK_NOT_LA: return TK_LIKE;
    default: return kind;
    }
}

/* Rejects a < b < c. With uncompressed tables, Lemon reads %nonassoc as %left. */
void check_not_chained(Parser *p, int kind) {
    if (precedence_level(p->token.kind) == kind) parser_syntax_error(p, p->token);
}

void check_proctime(Parser *p, Token clause) {
    if (!lexer_match(p->lexer.text + clause.offset, "for system_time as of proctime ("))
        parser_refuse(p, clause.offset, "FOR SYSTEM_TIME at any time but PROCTIME()",
                      "To join by event time, use ASOF JOIN.");
}

static bool is_near(const Parser *p, const char *phrases) {
    const Token tokens[] = {p->token, p->previous[0], p->previous[1]};
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        const char *end = lexer_match(p->lexer.text + tokens[i].offset, phrases);
        if (end && end - p->lexer.text >= p->previous[0].end) return true;
    }
    return false;
}

static const Unsupported *find_unsupported(const Parser *p) {
    const char *statement = p->lexer.text + p->statement_start;
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        const Unsupported *entry = &unsupported[i];
        if (entry->statement && !lexer_match(statement, entry->statement)) continue;
        if (!entry->near || is_near(p, entry->near)) return entry;
    }
    return NULL;
}

static const char *slip_hint(const Parser *p) {
    int kind = p->token.kind, before = p->previous[0].kind;
    const char *at = p->lexer.text + p->token.offset;
    if (before == TK_COMMA && (kind == TK_FROM || kind == TK_RP || kind == TK_SEMI || !kind))
        return "Remove the comma before it.";
    if (kind == TK_COMMA && p->previous[1].kind == TK_LIMIT)
        return "Write LIMIT count OFFSET start.";
    if (*at == '`' || !strcmp(p->previous[0].text ? p->previous[0].text : "", "`"))
        return "Names are quoted with double quotes.";
    if (lexer_match(p->lexer.text + p->previous[0].offset, "partition by") &&
        p->previous[1].kind == TK_ID)
        return "Write SESSION(relation, time, gap, key, ...).";
    if (lexer_match(p->lexer.text + p->previous[1].offset, "interval") &&
        lexer_match(at, "seconds|minutes|hours|days"))
        return "Put the unit inside the quotes, as in INTERVAL '10 minutes'.";
    if (kind == TK_AS && (p->previous[1].kind == TK_COMMA || p->previous[1].kind == TK_ID) &&
        lexer_match(p->lexer.text + p->statement_start, "create source|create table"))
        return "Compute a column in a view. A source's timestamptz column reads numbers since "
               "1970 as they are, and INCLUDE TIMESTAMP gives Kafka's time.";
    if (lexer_match(p->lexer.text + p->statement_start, "create source") &&
        (before == TK_RP &&
         (!kind || kind == TK_SEMI || kind == TK_ENVELOPE || kind == TK_INCLUDE)))
        return "A source needs FROM KAFKA CONNECTION name (TOPIC 'topic') and a FORMAT, such as "
               "FORMAT JSON.";
    if (before != TK_RP && before != TK_ID && before != TK_COMMA && before != TK_LP &&
        before != TK_TABLE)
        return NULL;
    if (lexer_match(at, "create|insert into|drop")) return "Is a semicolon missing before it?";
    if (before != TK_RP && before != TK_ID &&
        lexer_match(at, "user|order|group|table|end|desc|limit|offset|to|column"))
        return "This word is reserved. To use it as a name, put it in double quotes.";
    return NULL;
}

void parser_syntax_error(Parser *p, Token token) {
    bool at_look_ahead = token.offset == p->token.offset;
    const Unsupported *entry = at_look_ahead ? find_unsupported(p) : NULL;
    if (entry) parser_refuse(p, token.offset, entry->feature, entry->hint);
    if (!begin_failure(p)) return;
    lexer_fail(&p->lexer, "syntax error", p->lexer.text + token.offset, p->lexer.text + token.end);
    const char *hint = at_look_ahead ? slip_hint(p) : NULL;
    if (hint) error_hint(p->err, "%s", hint);
}

void parser_syntax_error_at(Parser *p, int offset) {
    if (p->failed) return;
    Lexer lexer = p->lexer;
    lexer.at = lexer.text + offset;
    Token token;
    if (lexer_next(&lexer, &token)) parser_syntax_error(p, token);
    p->failed = true;
}
