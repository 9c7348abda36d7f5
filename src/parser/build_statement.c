/* parser/build_statement.c: statements and their parts. */
#include "parser/build.h"

#include <strings.h>

bool option_named(const Option *option, const char *name, OptionValue *value) {
    size_t len = strlen(name);
    if (strncmp(option->name, name, len)) return false;
    const char *rest = option->name + len;
    if (!*rest) {
        *value = option->value;
        return true;
    }
    if (option->value.kind != OPTION_NONE || *rest != ' ' || strchr(rest + 1, ' ')) return false;
    *value = value_name(OPTION_NAME, (AstName){.name = rest + 1, .offset = option->offset});
    return true;
}

Statement *statement_from(Parser *p, Statement *statement, int start) {
    statement->range = range_from(p, start);
    statement->param_count = p->param_count;
    return statement;
}

void statement_add(Parser *p, Statement *statement) {
    /* PREPARE's parameters are those of the statement inside it. */
    if (statement->kind == STATEMENT_PREPARE) {
        statement->prepare.statement->param_count = statement->param_count;
        statement->param_count = 0;
    }
    PUSH(p->statements, statement);
    p->param_count = 0;
}

void assignments_add(Parser *p, AssignmentList *list, SetClause clause) {
    Ast *value = clause.value;
    if (!clause.parenthesised || value->kind == AST_SUBQUERY) {
        PUSH(*list, {clause.columns, value, clause.parenthesised});
    } else if (value->kind != AST_ROW) {
        parser_fail(
            p, SQLSTATE_FEATURE_NOT_SUPPORTED, value->offset,
            "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression");
    } else if (value->args.len != clause.columns.len) {
        parser_reject(p, value->offset, "number of columns does not match number of values");
    } else {
        for (size_t i = 0; i < value->args.len; i++)
            PUSH(*list, {{&clause.columns.items[i], 1, 1}, value->args.items[i], false});
    }
}

/* `subject` is a statement that follows the offset `after`, or an EXPLAIN that names a view. */
Statement *explain_new(Parser *p, OptionList options, int after, Statement *subject) {
    for (size_t i = 0; i < options.len; i++)
        if (!strcmp(options.items[i].name, "analyse")) options.items[i].name = "analyze";
    if (subject->kind == STATEMENT_EXPLAIN) {
        subject->explain.options = options;
        return subject;
    }
    int start = (int)(lexer_skip_space(p->lexer.text + after) - p->lexer.text);
    return STATEMENT(EXPLAIN, .explain = {options, statement_from(p, subject, start)});
}

static const char *const object_plurals[] = {
    [OBJECT_TYPE_TABLE] = "tables",
    [OBJECT_TYPE_VIEW] = "views",
    [OBJECT_TYPE_MATERIALIZED_VIEW] = "materialized views",
    [OBJECT_TYPE_SOURCE] = "sources",
    [OBJECT_TYPE_SINK] = "sinks",
    [OBJECT_TYPE_INDEX] = "indexes",
    [OBJECT_TYPE_SCHEMA] = "schemas",
    [OBJECT_TYPE_CONNECTION] = "connections",
    [OBJECT_TYPE_SECRET] = "secrets",
    [OBJECT_TYPE_FUNCTION] = "functions",
    [OBJECT_TYPE_SEQUENCE] = "sequences",
};

Statement *show_new(Parser *p, AstName what, const AstName *scope, const char *like) {
    if (!strcmp(what.name, "columns") && scope)
        return STATEMENT(SHOW_COLUMNS, .name = *scope, .show.like = like);
    for (size_t type = 0; type < COUNT_OF(object_plurals); type++) {
        if (strcmp(what.name, object_plurals[type])) continue;
        Show show = {.type = (ObjectType)type, .like = like};
        if (scope) *(type == OBJECT_TYPE_INDEX ? &show.relation : &show.schema) = *scope;
        return STATEMENT(SHOW_OBJECTS, .show = show);
    }
    if (scope || like) parser_syntax_error_at(p, what.offset);
    return STATEMENT(SHOW, .set.name = what.name);
}

Statement *set_new(Parser *p, const char *name, const OptionValue *value) {
    Statement *statement = STATEMENT(SET, .set.name = name);
    if (value) PUSH(statement->set.values, *value);
    return statement;
}

/* The settings that can be set without TO. */
Statement *set_short(Parser *p, Token word, OptionValue value) {
    if (!strcmp(word.text, "names")) return set_new(p, "client_encoding", &value);
    if (!strcmp(word.text, "schema")) return set_new(p, "search_path", &value);
    if (strcmp(word.text, "role")) parser_syntax_error_at(p, value.offset);
    return set_new(p, word.text, &value);
}

void modes_merge(TransactionControl *modes, TransactionControl next) {
    if (next.isolation) modes->isolation = next.isolation;
    if (next.access) modes->access = next.access;
}

Statement *created(Parser *p, CreateHead head, NewName name, Statement *statement) {
    StatementKind kind = statement->kind;
    statement->name = name.name;
    statement->if_not_exists = name.if_not_exists;
    statement->or_replace = head.or_replace >= 0;
    statement->temporary = head.temporary >= 0;
    if (statement->or_replace && kind != STATEMENT_CREATE_VIEW &&
        kind != STATEMENT_CREATE_MATERIALIZED_VIEW && kind != STATEMENT_CREATE_FUNCTION)
        parser_reject(p, head.or_replace,
                      "only views, materialized views and functions can be replaced");
    if (statement->or_replace && name.if_not_exists)
        parser_reject(p, head.or_replace, "OR REPLACE cannot be used with IF NOT EXISTS");
    if (statement->temporary && kind == STATEMENT_CREATE_SEQUENCE)
        parser_refuse(p, head.temporary, "a temporary sequence",
                      "Give a temporary table a serial column.");
    if (statement->temporary && kind != STATEMENT_CREATE_VIEW && kind != STATEMENT_CREATE_TABLE &&
        kind != STATEMENT_CREATE_TABLE_AS)
        parser_reject(p, head.temporary, "only tables and views can be temporary");
    return statement;
}

bool lock_is_access_share(Parser *p, Token mode) {
    return CHOOSE(mode, "access share", "row share", "row exclusive", "share update exclusive",
                  "share", "share row exclusive", "exclusive", "access exclusive") == 0;
}

/* A fill factor changes no result, and PostgreSQL's own tools ask for one. */
void storage_check(Parser *p, OptionList options) {
    for (size_t i = 0; i < options.len; i++) {
        const Option *option = &options.items[i];
        if (strcmp(option->name, "fillfactor"))
            parser_refuse(p, option->offset,
                          arena_printf(p->arena, "table option \"%s\"", option->name),
                          "Leave it out.");
    }
}

OptionList table_options(Parser *p, OptionList options) {
    OptionList own = {0}, storage = {0};
    for (size_t i = 0; i < options.len; i++) {
        Option option = options.items[i];
        if (strchr(option.name, ' ')) /* PostgreSQL's are of one word. */
            PUSH(own, option);
        else
            PUSH(storage, option);
    }
    storage_check(p, storage);
    return own;
}

OptionList options_reset(Parser *p, OptionList options) {
    for (size_t i = 0; i < options.len; i++) {
        Option *option = &options.items[i];
        if (strcmp(option->name, "retain history") || option->value.kind != OPTION_NONE)
            parser_refuse(p, option->offset,
                          arena_printf(p->arena, "RESET of \"%s\"", option->name),
                          "Only RETAIN HISTORY can be reset. Use SET for the others.");
        option->name = "retain history for";
        option->value = (OptionValue){.kind = OPTION_STRING, .text = "0", .offset = option->offset};
    }
    return options;
}

void table_merge(Parser *p, TableDef *table, TableDef more) {
    for (size_t i = 0; i < more.columns.len; i++) PUSH(table->columns, more.columns.items[i]);
    for (size_t i = 0; i < more.constraints.len; i++)
        PUSH(table->constraints, more.constraints.items[i]);
    if (more.watermark && table->watermark)
        parser_fail(p, SQLSTATE_INVALID_TABLE_DEFINITION, more.watermark->offset,
                    "multiple watermarks are not allowed");
    if (more.watermark) table->watermark = more.watermark;
}

TableDef column_new(Parser *p, Token name, AstType *type) {
    TableDef table = {0};
    PUSH(table.columns, {.name = name.text, .type = type, .offset = name.offset});
    p->column_is_nullable = false;
    return table;
}

void column_constrain(Parser *p, TableDef *column, const char *name, ConstraintDef *constraint) {
    constraint->name = name;
    PUSH(constraint->columns, column->columns.items[0].name);
    PUSH(column->constraints, *constraint);
}

void column_nullable(Parser *p, ColumnDef *column, bool nullable, Token at) {
    *(nullable ? &p->column_is_nullable : &column->not_null) = true;
    if (p->column_is_nullable && column->not_null)
        parser_reject(p, at.offset, "conflicting NULL/NOT NULL declarations for column \"%s\"",
                      column->name);
}

static void check_one_default(Parser *p, const ColumnDef *column, Token at) {
    if (column->default_value.expr || column->identity)
        parser_reject(p, at.offset, "multiple default values specified for column \"%s\"",
                      column->name);
}

void column_default(Parser *p, ColumnDef *column, SourceExpr value, Token at) {
    check_one_default(p, column, at);
    column->default_value = value;
}

void column_identity(Parser *p, ColumnDef *column, IdentityMode mode, OptionList options,
                     Token at) {
    check_one_default(p, column, at);
    column->identity = mode;
    column->identity_options = options;
}

void function_param(Parser *p, Statement *statement, int mode, FunctionParam param) {
    CreateFunction *function = &statement->function;
    if (mode != TK_OUT) PUSH(function->params, param);
    if (mode == TK_IN) return;
    size_t number = function->returns_columns.len + 1;
    const char *name = param.name ? param.name : arena_printf(p->arena, "column%zu", number);
    PUSH(function->returns_columns, {name, param.type, param.type->name.offset});
}

void function_returns(Parser *p, Statement *statement, Token at, AstType *type, bool set) {
    CreateFunction *function = &statement->function;
    check_once(p, function->returns || function->returns_set, at);
    function->returns = function->returns_columns.len ? NULL : type;
    function->returns_set = set;
}

void function_language(Parser *p, Token language) {
    if (strcasecmp(language.text, "sql"))
        parser_refuse(p, language.offset, arena_printf(p->arena, "language \"%s\"", language.text),
                      "Write the function in LANGUAGE SQL.");
}

Statement *function_finish(Parser *p, Statement *statement) {
    const CreateFunction *function = &statement->function;
    const char *problem = NULL;
    if (function->body && function->result.expr) problem = "duplicate function body specified";
    if (!function->body && !function->result.expr) problem = "no function body specified";
    if (!function->returns && !function->returns_columns.len)
        problem = "function result type must be specified";
    if (problem) parser_fail(p, SQLSTATE_INVALID_FUNCTION_DEFINITION, -1, "%s", problem);
    p->param_count = 0; /* A $n in the body is the function's own. */
    return statement;
}

void drop_check(Parser *p, const Drop *drop) {
    for (size_t i = 0; i < drop->targets.len; i++) {
        const DropTarget *target = &drop->targets.items[i];
        if (target->has_params && drop->type != OBJECT_TYPE_FUNCTION)
            parser_reject(p, target->name.offset, "only a function has parameters");
    }
}

Statement *grant_new(Parser *p, ObjectType type, DropTargetList targets) {
    drop_check(p, &(Drop){type, targets});
    return STATEMENT(GRANT, .grant = {.type = type, .targets = targets});
}

Statement *owner_change(Parser *p, ObjectType type, bool if_exists, DropTarget target,
                        RoleName owner) {
    return STATEMENT(ALTER_OWNER, .if_exists = if_exists, .owner = {type, target, owner});
}

Statement *rename_new(Parser *p, ObjectType type, bool if_exists, AstName name, Rename rename) {
    rename.type = type;
    rename.target.name = name;
    return STATEMENT(RENAME, .name = name, .if_exists = if_exists, .rename = rename);
}

Statement *column_comment(Parser *p, Path column, const char *text) {
    const char *name = column.parts.items[column.parts.len - 1];
    if (column.parts.len > 1)
        column.parts.len--;
    else
        parser_reject(p, column.offset, "column name must be qualified");
    return STATEMENT(COMMENT, .comment = {OBJECT_TYPE_TABLE, {path_name(p, column)}, name, text});
}
