/* parser/build.h: what the grammar's actions call. Private to the parser.
 * A function that finds an error records it and still returns a usable value; the first error wins,
 * and parsing stops before the next token. */
#pragma once

#include "parser/lexer.h"
#include "parser/parser.h"

typedef struct Parser {
    Arena *arena;
    Lexer lexer;
    Error *err;
    const Cancel *cancel;
    bool failed;
    Token token;         /* The look-ahead. */
    Token previous[2];   /* The tokens before it, nearest first. */
    int statement_start; /* Where the current statement's text begins. */
    int query_paren;     /* Where the query in parentheses that ended last began. */
    int param_count;
    AstType *implied_length; /* The last char or bit that was written without a length. */
    bool column_is_nullable; /* The column being defined has said NULL. */

    RelationUseList relations;
    NamingCallList naming_calls;
    StatementList statements;
    AstQuery *query;
    Ast *expr;
} Parser;

/* Made by Lemon. */
void *grammarAlloc(void *(*allocate)(size_t));
void grammar(void *grammar, int kind, Token token, Parser *p);
void grammarFree(void *grammar, void (*release)(void *));
size_t grammar_depth(void *grammar);

/* These all use the Parser called `p`. `at` is anything with an offset. */
#define NEW(T, ...) ((T *)arena_memdup(p->arena, &(T){__VA_ARGS__}, sizeof(T)))
#define STATEMENT(kind, ...) NEW(Statement, STATEMENT_##kind, __VA_ARGS__)
#define CLEAR(value) memset(&(value), 0, sizeof(value))
#define PUSH(list, ...) list_push(p->arena, &(list), __VA_ARGS__)
#define FIRST(list, ...)                                                                           \
    do {                                                                                           \
        CLEAR(list);                                                                               \
        PUSH(list, __VA_ARGS__);                                                                   \
    } while (0)
#define ARGS(...)                                                                                  \
    (Ast *[]) { __VA_ARGS__, NULL }
#define NODE(kind, at, ...) ast_node(p, kind, (at).offset, false, ARGS(__VA_ARGS__))
#define NEGATED(negated, kind, at, ...) ast_node(p, kind, (at).offset, negated, ARGS(__VA_ARGS__))
#define CALL(name, at, ...) ast_builtin(p, name, (at).offset, ARGS(__VA_ARGS__))
#define CHOOSE(token, ...) token_choose(p, token, (const char *[]){__VA_ARGS__, NULL})

/* errors.c */
PRINTF_LIKE(4)
void parser_fail(Parser *p, const char *sqlstate, int offset, const char *format, ...);
#define parser_reject(p, offset, ...) parser_fail(p, SQLSTATE_SYNTAX_ERROR, offset, __VA_ARGS__)
void parser_refuse(Parser *p, int offset, const char *feature, const char *hint);
void parser_syntax_error(Parser *p, Token token);
void parser_syntax_error_at(Parser *p, int offset);
void parser_too_deep(Parser *p);
void check_proctime(Parser *p, Token clause);
void check_not_chained(Parser *p, int kind);
#define TABLE_LOCK_HINT "Leave it out. A lock covers a whole table, so transactions take turns."
void check_once(Parser *p, bool seen, Token clause);

/* build_name.c */
typedef struct Path {
    StringList parts;
    int offset;
} Path;

typedef struct IntervalFields {
    int mask, precision, offset;
} IntervalFields;

static inline AstName name_at(const char *name, Token at) {
    return (AstName){.name = name, .offset = at.offset};
}
static inline AstName token_name(Token token) { return name_at(token.text, token); }
static inline TextRange range_from(const Parser *p, int start) {
    return (TextRange){start, p->previous[0].end};
}
int token_choose(Parser *p, Token token, const char *const *words); /* The word's index. */
int token_count(Parser *p, Token token);
Token token_join(Parser *p, Token first, Token second);
bool name_is_bare(const Parser *p, AstName name); /* Neither qualified nor quoted. */
Path path_new(Parser *p, Token first);
AstName path_name(Parser *p, Path path);
AstName path_dotted(Parser *p, Path path);
AstType *type_builtin(Parser *p, const char *name, int offset);
AstType *type_named(Parser *p, AstName name, AstList modifiers);
AstType *type_zoned(Parser *p, AstName name, AstList modifiers, Token with);
AstType *type_varying(Parser *p, Token word, AstList modifiers);
AstType *type_interval(Parser *p, AstName name, IntervalFields fields);
AstType *type_of_call(Parser *p, const Ast *call, const Token *zone, int string_offset);
IntervalFields interval_unit(Token unit, int precision);
IntervalFields interval_range(Parser *p, IntervalFields first, IntervalFields last);

/* build_expr.c */
typedef struct Arguments {
    AstList list;
    bool variadic;
} Arguments;

void depth_raise(Parser *p, int *depth, int child_depth);
void depth_add_expr(Parser *p, int *depth, const Ast *expr); /* Accepts NULL. */
void depth_add_exprs(Parser *p, int *depth, AstList exprs);
void depth_add_order(Parser *p, int *depth, AstSortList order);
void depth_add_window(Parser *p, int *depth, const AstWindow *window);
Ast *ast_new(Parser *p, AstKind kind, int offset);
Ast *ast_node(Parser *p, AstKind kind, int offset, bool negated, Ast *const *args);
Ast *ast_list(Parser *p, AstKind kind, int offset, AstList args);
Ast *ast_add_all(Parser *p, Ast *node, AstList args);
Ast *ast_text(Parser *p, AstKind kind, Token token);
Ast *ast_number(Parser *p, const char *text, int offset);
Ast *ast_param(Parser *p, Token token);
Ast *ast_path(Parser *p, AstKind kind, Path path);
Ast *ast_cast(Parser *p, Ast *value, AstType *type, int offset);
Ast *ast_literal(Parser *p, AstType *type, Ast *string);
Ast *ast_operator(Parser *p, AstName name, Ast *left, Ast *right);
Ast *ast_signed(Parser *p, Token sign, Ast *value);
Ast *ast_chain(Parser *p, AstKind kind, int offset, Ast *left, Ast *right);
Ast *ast_not_if(Parser *p, bool negated, Ast *value);
Ast *ast_like(Parser *p, AstName name, Ast *value, Ast *pattern, Ast *escape);
Ast *ast_similar(Parser *p, AstName name, Ast *value, Ast *pattern, Ast *escape);
Ast *ast_overlaps(Parser *p, int offset, Ast *left, Ast *right);
Ast *ast_subquery(Parser *p, AstKind kind, int offset, AstQuery *query);
Ast *ast_quantified(Parser *p, AstKind kind, AstName name, Ast *value, AstQuery *query, Ast *array);
Ast *ast_subscript(Parser *p, Ast *node, AstSubscript subscript);
Ast *ast_case(Parser *p, int offset, Ast *operand, AstList arms, Ast *otherwise);
Ast *ast_builtin(Parser *p, const char *name, int offset, Ast *const *args);
Ast *ast_call(Parser *p, AstName name, Arguments args, AstCall call);
Ast *ast_call_clauses(Parser *p, Ast *node, AstSortList within, Ast *filter, AstWindow *over);
Ast *ast_normal_form(Parser *p, Token form);
Ast *ast_sql_value(Parser *p, Token word, int precision);
Ast *ast_sql_value_call(Parser *p, Token word, Token close);

/* build_query.c */
typedef struct QueryTail {
    AstSortList order;
    Ast *limit, *skip;
    bool with_ties, locking;
    StringList locked;
} QueryTail;

typedef struct GroupClause {
    AstList items;
    bool distinct;
} GroupClause;

typedef struct Alias {
    const char *name;
    AstColumnList columns;
} Alias;

void query_measure(Parser *p, AstQuery *query);
AstQuery *query_finish(Parser *p, AstQuery *query, AstWith *with, const QueryTail *tail);
AstQuery *query_table(Parser *p, int offset, AstName relation);
AstQuery *query_combine(Parser *p, Token word, bool all, AstQuery *left, AstQuery *right);
bool sort_descends(Parser *p, AstName ordering);
void with_add(Parser *p, AstWith *with, AstCte cte);
void with_limit(Parser *p, AstWith *with, Option option);
AstFrom *from_query(Parser *p, AstQuery *query);
AstFrom *from_functions(Parser *p, int offset, AstFromFunctionList functions, bool ordinality);
AstTarget target_unnamed(Parser *p, Ast *expr);
AstFrom *from_calls_named(Parser *p, AstFrom *functions, Alias alias);
AstFrom *from_named(Parser *p, AstName name, Alias alias); /* Just after it is read. */
AstFrom *from_time_window(Parser *p, Token name, AstFrom *input, AstList arguments);
AstFrom *from_join(Parser *p, AstJoinKind kind, AstFrom *left, AstFrom *right, Ast *on);
AstFrom *from_alias(Parser *p, AstFrom *from, Alias alias);
AstFrame *frame_new(Parser *p, AstFrameMode mode, AstBound start, const AstBound *end,
                    AstExclude exclude);

/* build_statement.c */
typedef struct SetClause {
    ColumnNameList columns;
    Ast *value;
    bool parenthesised;
} SetClause;

/* The offsets of OR REPLACE and TEMPORARY, or -1. */
typedef struct CreateHead {
    int or_replace, temporary;
} CreateHead;

typedef struct NewName {
    AstName name;
    bool if_not_exists;
} NewName;

static inline OptionValue value_text(OptionKind kind, const char *text, Token at) {
    return (OptionValue){.kind = kind, .text = text, .offset = at.offset};
}
static inline OptionValue value_name(OptionKind kind, AstName name) {
    return (OptionValue){.kind = kind, .text = name.name, .name = name, .offset = name.offset};
}
static inline OptionValue value_word(Token word) {
    return value_name(OPTION_NAME, token_name(word));
}
static inline OptionValue value_list(Token at, OptionValueList items) {
    return (OptionValue){.kind = OPTION_LIST, .items = items, .offset = at.offset};
}
static inline Option option_flag(Token name) {
    return (Option){name.text, {.offset = name.offset}, name.offset};
}
Statement *statement_from(Parser *p, Statement *statement, int start);
void statement_add(Parser *p, Statement *statement);
void assignments_add(Parser *p, AssignmentList *list, SetClause clause);
Statement *explain_new(Parser *p, OptionList options, int after, Statement *subject);
Statement *show_new(Parser *p, AstName what, const AstName *scope, const char *like);
Statement *set_new(Parser *p, const char *name, const OptionValue *value);
Statement *set_short(Parser *p, Token word, OptionValue value);
void modes_merge(TransactionControl *modes, TransactionControl next);
Statement *created(Parser *p, CreateHead head, NewName name, Statement *statement);
bool lock_is_access_share(Parser *p, Token mode);
void storage_check(Parser *p, OptionList options);
OptionList table_options(Parser *p, OptionList options); /* Those that are not about storage. */
OptionList options_reset(Parser *p, OptionList options); /* Each, set to its default. */
void table_merge(Parser *p, TableDef *table, TableDef more);
TableDef column_new(Parser *p, Token name, AstType *type);
void column_constrain(Parser *p, TableDef *column, const char *name, ConstraintDef *constraint);
void column_nullable(Parser *p, ColumnDef *column, bool nullable, Token at);
void column_default(Parser *p, ColumnDef *column, SourceExpr value, Token at);
void column_identity(Parser *p, ColumnDef *column, IdentityMode mode, OptionList options, Token at);
void function_param(Parser *p, Statement *statement, int mode, FunctionParam param);
void function_returns(Parser *p, Statement *statement, Token at, AstType *type, bool set);
void function_language(Parser *p, Token language);
Statement *function_finish(Parser *p, Statement *statement);
void drop_check(Parser *p, const Drop *drop);
Statement *grant_new(Parser *p, ObjectType type, DropTargetList targets);
Statement *rename_new(Parser *p, ObjectType type, bool if_exists, AstName name, Rename rename);
Statement *column_comment(Parser *p, Path column, const char *text);
Statement *owner_change(Parser *p, ObjectType type, bool if_exists, DropTarget target,
                        RoleName owner);
