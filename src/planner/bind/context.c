/* planner/bind/context.c: the binder's state: errors, levels, texts, columns and small nodes. */
#include "planner/bind/bind.h"
#include "values/timezone.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

/* Inlining can multiply a statement; this stops it long before memory runs out. */
enum { MAX_COLUMNS = 2000000, MAX_LEVELS = 200000 };

void *bind_failed(Binder *b, int offset) {
    b->failed = true;
    b->err->position = 0;
    error_position(b->err, b->text->foreign ? b->text->reference : offset);
    return NULL;
}

void bind_error(Binder *b, int offset, const char *sqlstate, const char *format, ...) {
    if (b->failed) return;
    char message[2 * sizeof b->err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    error_fill(b->err, sqlstate, "%s", message);
    bind_failed(b, offset);
}

void *bind_hint(Binder *b, const char *hint) {
    if (!b->err->hint[0]) error_hint(b->err, "%s", hint);
    return NULL;
}

Binder *binder_new(const Planner *planner, PlanUse use, Error *err) {
    Binder *b = ARENA_NEW(planner->arena, Binder);
    *b = (Binder){.planner = planner, .arena = planner->arena, .err = err, .use = use};
    b->space.arena = b->arena;
    b->oldest_reference = INT_MAX;
    b->text = ARENA_NEW(b->arena, SqlText);
    if (planner->env) b->text->style = planner->env->style;
    /* A definition is bound again and again, and 'now' would mean another time each time. */
    if (use == PLAN_USE_VIEW || use == PLAN_USE_MAINTAINED) b->text->style.has_now = false;
    return b;
}

bool bind_may_descend(Binder *b) {
    if (b->failed) return false;
    if (b->infos.len > MAX_COLUMNS || b->serial > MAX_LEVELS)
        return FAIL(b, -1, STATEMENT_TOO_COMPLEX, "statement is too complex");
    const Cancel *cancel = b->planner->env ? b->planner->env->cancel : NULL;
    return (stack_check(b->err) && cancel_check(cancel, b->err)) || bind_failed(b, -1);
}

Level *bind_open_level(Binder *b) {
    Level *level = ARENA_NEW(b->arena, Level);
    *level = (Level){.parent = b->level, .serial = ++b->serial, .open = true};
    return b->level = level;
}

void bind_close_level(Binder *b) {
    b->level->open = false;
    b->level = b->level->parent;
}

Surroundings bind_enter_text(Binder *b, const Object *object, const BoundSql *sql, int offset) {
    Surroundings outer = {b->text, b->level, b->ctes};
    SqlText *text = ARENA_NEW(b->arena, SqlText);
    *text = (SqlText){.parent = b->text, .object = object, .stored = sql, .foreign = true};
    text->reference = b->text->foreign ? b->text->reference : offset;
    text->style = b->text->style;
    b->text = text;
    text->style.zone = b->planner->env ? b->planner->env->style.zone : NULL;
    if (sql->zone && !b->failed && !(text->style.zone = timezone_find(sql->zone, b->err)))
        bind_failed(b, offset);
    b->level = NULL;
    b->ctes = NULL;
    return outer;
}

const char *bind_zone_name(const Binder *b) {
    return b->text->style.zone ? timezone_name(b->text->style.zone) : "UTC";
}

void bind_leave_text(Binder *b, Surroundings outer) {
    b->text = outer.text;
    b->level = outer.level;
    b->ctes = outer.ctes;
}

const NameBinding *bind_stored_name(const Binder *b, int offset) {
    const BoundSql *sql = b->text->stored;
    for (size_t i = 0; i < sql->names.len; i++)
        if (sql->names.items[i].offset == offset) return &sql->names.items[i];
    return NULL;
}

void bind_note_object(Binder *b, const Object *object, int offset) {
    SqlText *text = b->text;
    if (!text->parent) id_list_add(b->arena, &b->depends_on, object->id);
    if (!text->recording) return;
    NameBinding name = {offset - text->start, object->id, (int)object->columns.len};
    list_push(b->arena, &text->recording->names, name);
}

/* The leftmost byte of an expression, which is where PostgreSQL points at it as a whole. */
int bind_start_of(const Ast *ast) {
    int start = ast->offset;
    while (ast->args.len) {
        ast = ast->args.items[0];
        if (ast->offset >= 0 && (start < 0 || ast->offset < start)) start = ast->offset;
    }
    return start;
}

const Expr *bind_note_origin(Binder *b, const Expr *expr, const Ast *ast) {
    if (expr) list_push(b->arena, &b->origins, (Origin){expr, ast});
    return expr;
}

int bind_offset_of(const Binder *b, const Expr *expr) {
    for (size_t i = b->origins.len; i-- > 0;)
        if (b->origins.items[i].expr == expr) return bind_start_of(b->origins.items[i].ast);
    return expr->kind == EXPR_CAST ? bind_offset_of(b, expr->args.items[0]) : -1;
}

int bind_new_column(Binder *b, Type type, const char *name) {
    /* Compiling one of a statement's plans adds columns that the binder never sees. */
    while (b->infos.len < b->space.columns.len) list_push(b->arena, &b->infos, (ColumnInfo){0});
    list_push(b->arena, &b->infos, (ColumnInfo){.level = b->level});
    return rel_new_column(&b->space, type, name);
}

int bind_column_for(Binder *b, const Expr *expr, const char *name) {
    bool is_copy = expr->kind == EXPR_COLUMN;
    if (!name && is_copy) name = b->space.columns.items[expr->index].name;
    if (!name)
        name = expr->kind == EXPR_CALL && expr->func->name[0] >= 'a' ? expr->func->name : "expr";
    int id = bind_new_column(b, expr->type, name);
    ColumnInfo *info = bind_info(b, id);
    info->record = bind_record_shape(b, expr);
    if (is_copy) {
        info->relation = bind_info(b, expr->index)->relation;
        info->number = bind_info(b, expr->index)->number;
    }
    return id;
}

int bind_unowned(Binder *b, int id) {
    bind_info(b, id)->level = NULL;
    return id;
}

const Expr *bind_node(Binder *b, ExprKind kind, Type type, const Expr *const *args, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!args[i]) return NULL;
    return expr_new(b->arena, kind, type, args, count);
}

const Expr *bind_logic(Binder *b, ExprKind kind, const Expr *const *args, size_t count) {
    if (!count) return expr_bool(b->arena, kind == EXPR_AND);
    return count == 1 ? args[0] : bind_node(b, kind, type_of(TYPE_BOOL), args, count);
}

const Expr *bind_not(Binder *b, const Expr *arg) {
    return bind_node(b, EXPR_NOT, type_of(TYPE_BOOL), &arg, 1);
}

const Expr *bind_is_null(Binder *b, const Expr *arg) {
    return bind_node(b, EXPR_IS_NULL, type_of(TYPE_BOOL), &arg, 1);
}

const Expr *bind_is_true(Binder *b, const Expr *arg) {
    const Expr *args[] = {arg, expr_bool(b->arena, false)};
    return bind_node(b, EXPR_COALESCE, type_of(TYPE_BOOL), args, COUNT_OF(args));
}

const Expr *bind_if(Binder *b, const Expr *test, const Expr *then, const Expr *otherwise) {
    return then ? bind_node(b, EXPR_CASE, then->type, EXPRS(test, then, otherwise)) : NULL;
}

const Expr *bind_only_if(Binder *b, const Expr *test, const Expr *then) {
    return then ? bind_if(b, test, then, expr_const(b->arena, then->type, NULL)) : NULL;
}

const Expr *bind_untyped(Binder *b, const char *text) {
    Datum value = {.bytes = bytes_of_str(text ? text : "")};
    return expr_const(b->arena, type_of(TYPE_UNKNOWN), text ? &value : NULL);
}

ExprList bind_refs(Binder *b, IntList columns) {
    ExprList refs = {0};
    for (size_t i = 0; i < columns.len; i++)
        list_push(b->arena, &refs, bind_ref(b, columns.items[i]));
    return refs;
}

Rel *bind_unit(Binder *b) {
    Rel *rel = rel_new(&b->space, REL_VALUES, NULL, NULL);
    rel->rows = 1;
    return rel;
}
