/* planner/bind/nested.c: arrays and records.
 * The type `record` does not say what its fields are. The binder finds them by following a value
 * back to the constructor that made it: its shape. An array of records has its elements' shape. */
#include "planner/bind/bind.h"
#include "values/array.h"

static const Expr *empty_array(Binder *b, const Ast *ast, Type wanted) {
    if (wanted.id) return bind_coerce(b, bind_untyped(b, "{}"), type_of(wanted.id));
    return FAIL_HINT(b, ast->offset, INDETERMINATE_DATATYPE,
                     "Explicitly cast to the desired type, for example ARRAY[]::integer[].",
                     "cannot determine type of empty array");
}

const Expr *bind_array(Binder *b, const Ast *ast, Type wanted) {
    if (!bind_may_descend(b)) return NULL;
    if (!ast->args.len) return empty_array(b, ast, wanted);
    ExprList items = {0};
    bool nested = false;
    for (size_t i = 0; i < ast->args.len; i++) {
        const Ast *arg = ast->args.items[i];
        const Expr *item = arg->kind == AST_ARRAY ? bind_array(b, arg, wanted) : bind_expr(b, arg);
        if (!bind_note_origin(b, item, arg)) return NULL;
        nested |= type_is_array(item->type.id);
        list_push(b->arena, &items, item);
    }
    Type type = wanted;
    if (wanted.id) {
        Type each = nested ? wanted : array_element_type(wanted);
        for (size_t i = 0; i < items.len; i++)
            items.items[i] = bind_cast(b, items.items[i], each, bind_start_of(ast->args.items[i]));
    } else if (!bind_unify(b, items.items, items.len, "ARRAY", &type) ||
               (!nested && !bind_array_of(b, type, ast->offset, &type))) {
        return NULL;
    }
    return bind_internal(b, "make_array", type, items.items, items.len);
}

static const Expr *subscript_bound(Binder *b, const Ast *ast, int32_t otherwise) {
    if (!ast) return expr_int(b->arena, TYPE_INT4, otherwise);
    const Expr *bound = bind_expr(b, ast);
    if (bound && !bind_can_coerce(bound->type.id, TYPE_INT4, CAST_ASSIGNMENT))
        return FAIL(b, bind_start_of(ast), DATATYPE_MISMATCH,
                    "array subscript must have type integer");
    return bind_coerce(b, bound, type_of(TYPE_INT4));
}

static const Expr *subscript_jsonb(Binder *b, const Expr *value, AstSubscriptList subscripts) {
    for (size_t i = 0; i < subscripts.len && value; i++) {
        const AstSubscript *subscript = &subscripts.items[i];
        const Ast *key = subscript->upper ? subscript->upper : subscript->lower;
        int offset = key ? bind_start_of(key) : -1;
        if (subscript->slice)
            return FAIL(b, offset, DATATYPE_MISMATCH, "jsonb subscript does not support slices");
        const Expr *step = bind_typed(b, bind_expr(b, key));
        if (step && !bind_can_coerce(step->type.id, TYPE_TEXT, CAST_IMPLICIT) &&
            !bind_can_coerce(step->type.id, TYPE_INT4, CAST_IMPLICIT))
            return FAIL_HINT(b, offset, DATATYPE_MISMATCH,
                             "jsonb subscript must be coercible to either integer or text.",
                             "subscript type %s is not supported",
                             bind_type_name(b, step->type.id));
        step = bind_coerce(b, step, type_of(TYPE_TEXT));
        const Expr *path = bind_internal(b, "make_array", type_of(TYPE_TEXT_ARRAY), &step, 1);
        value = bind_compare(b, "#>", value, path, offset);
    }
    return value;
}

const Expr *bind_subscript(Binder *b, const Ast *ast) {
    const Expr *array = bind_expr(b, ast->args.items[0]);
    AstSubscriptList subscripts = ast->subscripts;
    if (!array) return NULL;
    if (array->type.id == TYPE_JSONB) return subscript_jsonb(b, array, subscripts);
    if (!type_info(array->type.id)->element)
        return FAIL(b, bind_start_of(ast), DATATYPE_MISMATCH,
                    "cannot subscript type %s because it does not support subscripting",
                    bind_type_name(b, array->type.id));
    if (subscripts.len > ARRAY_MAX_DIMS)
        return FAIL(b, -1, PROGRAM_LIMIT_EXCEEDED,
                    "number of array dimensions (%zu) exceeds the maximum allowed (%d)",
                    subscripts.len, ARRAY_MAX_DIMS);
    bool slice = false;
    for (size_t i = 0; i < subscripts.len; i++) slice |= subscripts.items[i].slice;
    ExprList args = {0};
    list_push(b->arena, &args, array);
    for (size_t i = 0; i < subscripts.len; i++) {
        const AstSubscript *subscript = &subscripts.items[i];
        int32_t lowest = subscript->slice ? INT32_MIN : 1;
        if (slice) list_push(b->arena, &args, subscript_bound(b, subscript->lower, lowest));
        list_push(b->arena, &args, subscript_bound(b, subscript->upper, INT32_MAX));
    }
    Type element = array_element_type(array->type);
    Type part = {type_info(element.id)->array, element.mod}; /* A vector's slice is an array. */
    if (slice) return bind_internal(b, "array_slice", part, args.items, args.len);
    return bind_internal(b, "array_subscript", element, args.items, args.len);
}

bool bind_row_fields(Binder *b, const Ast *ast, OutputList *out) {
    for (size_t i = 0; i < ast->args.len; i++) {
        const Ast *arg = ast->args.items[i];
        if (arg->kind == AST_STAR && !bind_star(b, arg, out)) return false;
        if (arg->kind != AST_STAR) list_push(b->arena, out, (Output){NULL, bind_expr(b, arg)});
    }
    if (out->len > BIND_MAX_TARGETS)
        return FAIL(b, ast->offset, TOO_MANY_COLUMNS, "ROW expressions can have at most %d entries",
                    BIND_MAX_TARGETS);
    for (size_t i = 0; i < out->len; i++)
        out->items[i].name = arena_printf(b->arena, "f%zu", i + 1);
    return !b->failed;
}

const Expr *bind_record(Binder *b, OutputList fields) {
    ExprList args = {0};
    for (size_t i = 0; i < fields.len; i++) {
        if (!bind_check_maintainable(b, fields.items[i].expr, -1)) return NULL;
        list_push(b->arena, &args, bind_typed(b, bind_untyped(b, fields.items[i].name)));
        list_push(b->arena, &args, bind_typed(b, fields.items[i].expr));
    }
    return bind_internal(b, "make_record", type_of(TYPE_RECORD), args.items, args.len);
}

static bool is_call_of(const Expr *expr, const char *name) {
    return expr->kind == EXPR_CALL && !strcmp(expr->func->name, name);
}

static bool holds_records(TypeId id) {
    return id == TYPE_RECORD || type_info(id)->element == TYPE_RECORD;
}

/* Whether any records in its result have the fields of those in its arguments, as with a subscript,
 * array_agg or json_populate_record. */
static bool passes_records_on(const Func *func) {
    if (func->result == TYPE_RECORD) return func->args[0] == TYPE_RECORD;
    return func->result != TYPE_ANY;
}

static bool same_shape(const Expr *x, const Expr *y) {
    if (!x || !y || x->args.len != y->args.len) return false;
    for (size_t i = 1; i < x->args.len; i += 2) {
        TypeId type = x->args.items[i]->type.id;
        if (type != y->args.items[i]->type.id || (holds_records(type) && x != y)) return false;
    }
    return true;
}

/* The shape that every record among the arguments has. */
static const Expr *common_shape(const Binder *b, const Expr *expr) {
    const Expr *shape = NULL;
    for (size_t i = 0; i < expr->args.len; i++) {
        const Expr *arg = expr->args.items[i];
        if (!holds_records(arg->type.id) || arg->kind == EXPR_FAULT || arg->is_null) continue;
        const Expr *next = bind_record_shape(b, arg);
        if (!same_shape(shape ? shape : next, next)) return NULL;
        if (!shape) shape = next;
    }
    return shape;
}

const Expr *bind_record_shape(const Binder *b, const Expr *expr) {
    if (!holds_records(expr->type.id)) return NULL;
    if (expr->kind == EXPR_COLUMN) return bind_info(b, expr->index)->record;
    if (expr->kind == EXPR_CASE || expr->kind == EXPR_COALESCE) return common_shape(b, expr);
    if (is_call_of(expr, "make_record")) return expr;
    if (expr->kind == EXPR_CALL && passes_records_on(expr->func)) return common_shape(b, expr);
    if (!is_call_of(expr, "record_field")) return NULL;
    const Expr *outer = bind_record_shape(b, expr->args.items[0]);
    if (!outer) return NULL;
    return bind_record_shape(b, outer->args.items[2 * expr->args.items[1]->value.i + 1]);
}

bool bind_check_operands(Binder *b, const Expr *left, const Expr *right, int offset) {
    const TypeInfo *type = type_info(left->type.id);
    if (type->element && type->unordered)
        return FAIL(b, offset, UNDEFINED_FUNCTION,
                    "could not identify a comparison function for type %s",
                    bind_type_name(b, type->element));
    const Expr *x = bind_record_shape(b, left), *y = bind_record_shape(b, right);
    if (!x || !y) return true;
    for (size_t i = 1; i < MIN(x->args.len, y->args.len); i += 2) {
        const Expr *ours = x->args.items[i], *theirs = y->args.items[i];
        if (ours->type.id != theirs->type.id)
            return FAIL(b, offset, DATATYPE_MISMATCH,
                        "cannot compare dissimilar column types %s and %s at record column %zu",
                        bind_type_name(b, ours->type.id), bind_type_name(b, theirs->type.id),
                        i / 2 + 1);
        if (!bind_check_comparable(b, ours, false) || !bind_check_operands(b, ours, theirs, offset))
            return false;
    }
    return x->args.len == y->args.len ||
           FAIL(b, offset, DATATYPE_MISMATCH,
                "cannot compare record types with different numbers of columns");
}

static const Expr *field_at(Binder *b, const Expr *record, const Expr *shape, size_t index) {
    const Expr *field = shape->args.items[2 * index + 1];
    /* Taking it from the constructor must not lose the rows of a set-returning sibling. */
    bool direct = field->kind == EXPR_COLUMN && bind_info(b, field->index)->pending;
    if (record == shape && (direct || !b->level->set_calls)) return field;
    const Expr *args[] = {record, expr_int(b->arena, TYPE_INT4, (int64_t)index)};
    return bind_internal(b, "record_field", field->type, args, 2);
}

bool bind_record_fields(Binder *b, const Expr *record, int offset, OutputList *out) {
    if (!record) return false;
    if (record->type.id != TYPE_RECORD)
        return FAIL(b, offset, WRONG_OBJECT_TYPE, "type %s is not composite",
                    bind_type_name(b, record->type.id));
    const Expr *shape = bind_record_shape(b, record);
    if (!shape) return FAIL(b, offset, WRONG_OBJECT_TYPE, "record type has not been registered");
    for (size_t i = 0; 2 * i < shape->args.len; i++) {
        const char *name = arena_str(b->arena, shape->args.items[2 * i]->value.bytes);
        list_push(b->arena, out, (Output){name, field_at(b, record, shape, i)});
    }
    return !b->failed;
}

const Expr *bind_field(Binder *b, const Expr *record, const char *name, int offset) {
    if (!record) return NULL;
    if (record->type.id != TYPE_RECORD)
        return FAIL(b, offset, WRONG_OBJECT_TYPE,
                    "column notation .%s applied to type %s, which is not a composite type", name,
                    bind_type_name(b, record->type.id));
    const Expr *shape = bind_record_shape(b, record);
    for (size_t i = 0; shape && 2 * i < shape->args.len; i++)
        if (bytes_equal(shape->args.items[2 * i]->value.bytes, bytes_of_str(name)))
            return field_at(b, record, shape, i);
    return FAIL(b, offset, UNDEFINED_COLUMN, "could not identify column \"%s\" in record data type",
                name);
}
