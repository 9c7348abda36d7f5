/* planner/bind/coerce.c: type names, conversions and common types. */
#include "planner/bind/bind.h"

bool bind_can_coerce(TypeId from, TypeId to, CastContext context) {
    return from == to || from == TYPE_UNKNOWN || cast_context(from, to) <= context;
}

static const Expr *type_parameter(Binder *b, const Expr *param, TypeId id) {
    Type *known = &b->planner->params->items[param->index];
    if (known->id != TYPE_UNKNOWN && known->id != id) {
        bind_error(b, bind_offset_of(b, param), SQLSTATE_AMBIGUOUS_PARAMETER,
                   "inconsistent types deduced for parameter $%d", param->index + 1);
        error_detail(b->err, "%s versus %s", bind_type_name(b, known->id), bind_type_name(b, id));
        return NULL;
    }
    *known = type_of(id);
    return expr_param(b->arena, *known, param->index);
}

static void note_conversion(Binder *b, TypeId from, TypeId to) {
    b->zoned |= cast_volatility(from, to) == FUNC_ZONED;
}

/* In stored SQL, nextval('s') keeps meaning that sequence, and depends on it. */
static void note_sequence(Binder *b, ObjectId id, int offset) {
    const Object *object = catalog_get(b->planner->catalog, id);
    if (object && object->kind == OBJECT_SEQUENCE && offset >= 0)
        bind_note_object(b, object, offset);
}

static const Expr *type_literal(Binder *b, const Expr *literal, Type type) {
    /* An interval's fields decide how it is read. Other modifiers are left to a cast. */
    if (type.id != TYPE_INTERVAL) type.mod = -1;
    if (literal->is_null) return expr_const(b->arena, type, NULL);
    Datum value;
    if (b->failed) return NULL;
    if (b->text->stored && !b->text->stored->zone) note_conversion(b, TYPE_TEXT, type.id);
    const NameBinding *stored = type.id == TYPE_REGCLASS && b->text->stored
                                    ? bind_stored_name(b, bind_offset_of(b, literal))
                                    : NULL;
    if (stored) return expr_int(b->arena, TYPE_REGCLASS, stored->object);
    if (!datum_parse(type, literal->value.bytes, &b->text->style, b->arena, &value, b->err))
        return bind_failed(b, bind_offset_of(b, literal));
    if (type.id == TYPE_REGCLASS) note_sequence(b, (ObjectId)value.i, bind_offset_of(b, literal));
    return expr_const(b->arena, type, &value);
}

static const Expr *convert(Binder *b, const Expr *expr, Type type, bool is_explicit) {
    if (!expr || type.id == TYPE_UNKNOWN) return expr;
    if (expr->type.id == TYPE_UNKNOWN)
        expr = expr->kind == EXPR_PARAM ? type_parameter(b, expr, type.id)
                                        : type_literal(b, expr, type);
    if (!expr) return NULL;
    note_conversion(b, expr->type.id, type.id);
    bool fits = expr->type.mod == type.mod || (type.mod < 0 && !is_explicit);
    return expr->type.id == type.id && fits ? expr : expr_cast(b->arena, expr, type, is_explicit);
}

const Expr *bind_coerce(Binder *b, const Expr *expr, Type type) {
    return convert(b, expr, type, false);
}

const Expr *bind_typed(Binder *b, const Expr *expr) {
    if (!expr || expr->type.id != TYPE_UNKNOWN) return expr;
    return bind_coerce(b, expr, type_of(TYPE_TEXT));
}

const Expr *bind_cast(Binder *b, const Expr *expr, Type type, int offset) {
    if (expr && !bind_can_coerce(expr->type.id, type.id, CAST_EXPLICIT))
        return FAIL(b, offset, CANNOT_COERCE, "cannot cast type %s to %s",
                    bind_type_name(b, expr->type.id), bind_type_name(b, type.id));
    return convert(b, expr, type, true);
}

const Expr *bind_argument(Binder *b, const Expr *expr, TypeId type, const char *construct) {
    if (expr && !bind_can_coerce(expr->type.id, type, CAST_ASSIGNMENT))
        return FAIL(b, bind_offset_of(b, expr), DATATYPE_MISMATCH,
                    "argument of %s must be type %s, not type %s", construct,
                    bind_type_name(b, type), bind_type_name(b, expr->type.id));
    return bind_coerce(b, expr, type_of(type));
}

const Expr *bind_assign(Binder *b, const Expr *expr, const Column *column, const char *what) {
    if (expr && !bind_can_coerce(expr->type.id, column->type.id, CAST_ASSIGNMENT))
        return FAIL_HINT(b, bind_offset_of(b, expr), DATATYPE_MISMATCH,
                         "You will need to rewrite or cast the expression.",
                         "column \"%s\" is of type %s but %s is of type %s", column->name,
                         bind_type_name(b, column->type.id), what,
                         bind_type_name(b, expr->type.id));
    return bind_coerce(b, expr, column->type);
}

/* TYPE_NONE if `types[*clash]` is of another category than `*so_far`. */
TypeId bind_common_type_id(const TypeId *types, size_t count, size_t *clash, TypeId *so_far) {
    TypeId best = TYPE_UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        TypeId next = types[i];
        if (next == TYPE_UNKNOWN || next == best) continue;
        if (best != TYPE_UNKNOWN && type_info(next)->category != type_info(best)->category) {
            if (clash) *clash = i, *so_far = best;
            return TYPE_NONE;
        }
        if (best == TYPE_UNKNOWN ||
            (!type_info(best)->preferred && bind_can_coerce(best, next, CAST_IMPLICIT) &&
             !bind_can_coerce(next, best, CAST_IMPLICIT)))
            best = next;
    }
    return best == TYPE_UNKNOWN ? TYPE_TEXT : best;
}

bool bind_unify(Binder *b, const Expr **exprs, size_t count, const char *construct, Type *out) {
    TypeId *types = ARENA_ARRAY(b->arena, TypeId, count), so_far = TYPE_UNKNOWN;
    for (size_t i = 0; i < count; i++) types[i] = exprs[i]->type.id;
    size_t clash = 0;
    TypeId id = bind_common_type_id(types, count, &clash, &so_far);
    if (!id)
        return FAIL(b, bind_offset_of(b, exprs[clash]), DATATYPE_MISMATCH,
                    "%s types %s and %s cannot be matched", construct, bind_type_name(b, so_far),
                    bind_type_name(b, types[clash]));
    *out = type_of(id);
    for (size_t i = 0; i < count; i++) {
        if (!bind_can_coerce(types[i], id, CAST_IMPLICIT))
            return FAIL(b, bind_offset_of(b, exprs[i]), CANNOT_COERCE,
                        "%s could not convert type %s to %s", construct,
                        bind_type_name(b, types[i]), bind_type_name(b, id));
        if (!(exprs[i] = bind_coerce(b, exprs[i], type_of(id)))) return false;
        out->mod = !i || exprs[i]->type.mod == out->mod ? exprs[i]->type.mod : -1;
    }
    return true;
}

static bool is_foreign_type(const char *name) {
    static const char *const names[] = {
        "bit",       "box",      "cidr",   "circle",  "daterange", "inet",    "int4range",
        "int8range", "jsonpath", "line",   "lseg",    "macaddr",   "money",   "numrange",
        "path",      "pg_lsn",   "point",  "polygon", "timetz",    "tsquery", "tsrange",
        "tstzrange", "tsvector", "varbit", "xml"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(names[i], name)) return true;
    return false;
}

static bool is_polymorphic(const TypeInfo *info) {
    return info->category == 'P' && !strncmp(info->name, "any", 3);
}

/* The domains of information_schema stand for their base types. */
static const TypeInfo *find_domain(const AstName *name) {
    static const struct {
        const char *name;
        TypeId base;
    } domains[] = {{"sql_identifier", TYPE_NAME},
                   {"character_data", TYPE_VARCHAR},
                   {"yes_or_no", TYPE_VARCHAR},
                   {"cardinal_number", TYPE_INT4},
                   {"time_stamp", TYPE_TIMESTAMPTZ}};
    for (size_t i = 0; i < COUNT_OF(domains) && !strcmp(name->schema, "information_schema"); i++)
        if (!strcmp(domains[i].name, name->name)) return type_info(domains[i].base);
    return NULL;
}

bool plan_type(const AstType *ast, Type *out, Error *err) {
    const AstName *name = &ast->name;
    bool builtin = !name->schema || !strcmp(name->schema, "pg_catalog");
    const TypeInfo *info = builtin ? type_by_name(name->name) : find_domain(name);
    if (info ? is_polymorphic(info) : builtin && is_foreign_type(name->name)) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "type %s is not supported", name->name);
        error_hint(err, "Use another type, such as text.");
    } else if (!info || (ast->array && !info->array)) {
        error_fill(err, SQLSTATE_UNDEFINED_OBJECT, "type \"%s%s%s%s\" does not exist",
                   builtin ? "" : name->schema, builtin ? "" : ".", name->name,
                   ast->array ? "[]" : "");
    } else {
        *out = type_of(ast->array ? info->array : info->id);
        IntList args = ast->modifiers;
        if (!args.len || type_modifier(info->id, args.items, args.len, &out->mod, err)) return true;
    }
    error_position(err, name->offset);
    return false;
}

bool bind_type(Binder *b, const AstType *name, Type *out) {
    return !b->failed && (plan_type(name, out, b->err) || bind_failed(b, name->name.offset));
}

bool bind_array_of(Binder *b, Type element, int offset, Type *out) {
    *out = (Type){type_info(element.id)->array, element.mod};
    if (out->id) return true;
    return FAIL(b, offset, UNDEFINED_OBJECT, "could not find array type for data type %s",
                bind_type_name(b, element.id));
}

bool bind_check_comparable(Binder *b, const Expr *expr, bool ordering) {
    if (!expr) return false;
    if (!type_info(expr->type.id)->unordered) return true;
    bind_error(b, bind_offset_of(b, expr), SQLSTATE_UNDEFINED_FUNCTION,
               "could not identify an %s operator for type %s", ordering ? "ordering" : "equality",
               bind_type_name(b, expr->type.id));
    if (ordering) bind_hint(b, "Use an explicit ordering operator or modify the query.");
    return false;
}
