/* planner/bind/call.c: calls of functions and operators. */
#include "functions/datetime.h"
#include "planner/bind/bind.h"

static bool check_volatility(Binder *b, const Func *func, int offset) {
    if (func->volatility == FUNC_VOLATILE) b->volatile_calls++;
    b->zoned |= func->volatility == FUNC_ZONED;
    if (func->volatility < FUNC_STABLE || !bind_is_maintained(b) || func_is_clock(func))
        return true;
    bind_error(b, offset, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot maintain %s()", func->name);
    error_detail(b->err, "Its result can change while its arguments stay the same.");
    return bind_hint(b, "Store the value in a table column and select that column, or call the "
                        "function in the query that reads the view.");
}

static const Expr *bind_apply(Binder *b, const Overload *overload, int offset) {
    if (!check_volatility(b, overload->func, offset)) return NULL;
    ExprList args = overload->args;
    return expr_call(b->arena, overload->func, overload->result, args.items, args.len);
}

static const Expr *resolve_and_apply(Binder *b, CallSite site, const Expr *const *args,
                                     size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!args[i]) return NULL;
        list_push(b->arena, &site.args, args[i]);
    }
    Overload overload;
    return bind_resolve(b, &site, &overload) ? bind_apply(b, &overload, site.offset) : NULL;
}

/* Beside a date or a timestamp, mz_now() is one too. Without a zone it is in UTC. */
static const Expr *mz_now_beside(Binder *b, const Expr *expr, const Expr *other) {
    if (!expr || !other || expr->kind != EXPR_CALL || strcmp(expr->func->name, "mz_now") != 0)
        return expr;
    TypeId type = other->type.id;
    if (type == TYPE_TIMESTAMPTZ)
        return bind_internal(b, "mz_now_timestamptz", type_of(type), NULL, 0);
    if (type != TYPE_TIMESTAMP && type != TYPE_DATE) return expr;
    return bind_internal(b, "mz_now_timestamp", type_of(TYPE_TIMESTAMP), NULL, 0);
}

const Expr *bind_operator(Binder *b, const AstName *name, const Expr *left, const Expr *right,
                          int offset) {
    if (b->failed) return NULL;
    CallSite site = {.name = *name, .is_operator = true, .offset = offset};
    if (!left) return resolve_and_apply(b, site, &right, 1);
    left = mz_now_beside(b, left, right);
    right = mz_now_beside(b, right, left);
    const Expr *call = resolve_and_apply(b, site, EXPRS(left, right));
    if (!call || call->kind != EXPR_CALL || call->type.id != TYPE_BOOL) return call;
    return bind_check_operands(b, call->args.items[0], call->args.items[1], offset) ? call : NULL;
}

static const Expr *bind_builtin(Binder *b, const char *name, int offset, const Expr *const *args,
                                size_t count) {
    CallSite site = {.name.name = name, .internal = true, .offset = offset};
    return resolve_and_apply(b, site, args, count);
}

const Expr *bind_internal(Binder *b, const char *name, Type result, const Expr *const *args,
                          size_t count) {
    size_t overloads;
    const Func *const *funcs = func_overloads(name, &overloads);
    if (!overloads) return FAIL(b, -1, UNDEFINED_FUNCTION, "function %s does not exist", name);
    for (size_t i = 0; i < count; i++)
        if (!args[i]) return NULL;
    if (!check_volatility(b, funcs[0], -1)) return NULL;
    return expr_call(b->arena, funcs[0], result, args, count);
}

const Expr *bind_sql_value(Binder *b, const Ast *ast) {
    static const struct {
        const char *word, *function;
        TypeId type;
    } values[] = {
        {"current_date", "now", TYPE_DATE},
        {"current_timestamp", "now", TYPE_TIMESTAMPTZ},
        {"localtime", "now", TYPE_TIME},
        {"localtimestamp", "now", TYPE_TIMESTAMP},
        {"current_user", "current_user"},
        {"current_role", "current_user"},
        {"user", "current_user"},
        {"session_user", "session_user"},
        {"current_schema", "current_schema"},
        {"current_catalog", "current_database"},
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (strcmp(values[i].word, ast->text) != 0) continue;
        const Expr *call = bind_builtin(b, values[i].function, ast->offset, NULL, 0);
        if (!values[i].type) return call;
        return bind_coerce(b, call, (Type){values[i].type, (int32_t)MIN(ast->integer, 6)});
    }
    return FAIL_HINT(b, ast->offset, FEATURE_NOT_SUPPORTED, "Use localtime or current_timestamp.",
                     "%s is not supported", ast->text);
}

static bool add_named_argument(Binder *b, const Ast *arg, CallSite *site) {
    for (size_t i = 0; i < site->arg_names.len; i++)
        if (!strcmp(site->arg_names.items[i], arg->text))
            return FAIL(b, arg->offset, SYNTAX_ERROR, "argument name \"%s\" used more than once",
                        arg->text);
    list_push(b->arena, &site->arg_names, arg->text);
    return bind_exprs(b, arg->args, &site->args);
}

/* While the call is resolved, one element stands for the array. */
static bool add_variadic_array(Binder *b, const Ast *arg, CallSite *site) {
    const Expr *array = bind_expr(b, arg);
    if (array && array->type.id == TYPE_UNKNOWN)
        array = bind_coerce(b, array, type_of(TYPE_TEXT_ARRAY));
    if (!array) return false;
    TypeId element = type_info(array->type.id)->element;
    if (!element)
        return FAIL(b, bind_start_of(arg), DATATYPE_MISMATCH, "VARIADIC argument must be an array");
    site->variadic = array;
    list_push(b->arena, &site->args, expr_const(b->arena, type_of(element), NULL));
    return true;
}

static const Expr *apply_variadic(Binder *b, const CallSite *site, const Overload *overload) {
    ExprList args = {0};
    list_push(b->arena, &args, bind_typed(b, bind_untyped(b, overload->func->name)));
    for (size_t i = 0; i + 1 < overload->args.len; i++)
        list_push(b->arena, &args, overload->args.items[i]);
    list_push(b->arena, &args, site->variadic);
    return bind_internal(b, "call_variadic", overload->result, args.items, args.len);
}

static bool check_variadic(Binder *b, const CallSite *site, const Func *func) {
    if (!site->variadic || (func && func->variadic && func_arg_count(func) == site->args.len))
        return true;
    return FAIL(b, site->offset, UNDEFINED_FUNCTION, "function %s takes no VARIADIC argument here",
                site->name.name);
}

static bool bind_arguments(Binder *b, const Ast *ast, CallSite *site) {
    for (size_t i = 0; i < ast->args.len; i++) {
        Ast *arg = ast->args.items[i];
        bool ok;
        if (arg->kind == AST_NAMED_ARG)
            ok = add_named_argument(b, arg, site);
        else if (site->arg_names.len)
            ok = FAIL(b, bind_start_of(arg), SYNTAX_ERROR,
                      "positional argument cannot follow named argument");
        else if (ast->call->variadic && i + 1 == ast->args.len)
            ok = add_variadic_array(b, arg, site);
        else
            ok = bind_exprs(b, (AstList){&arg, 1, 1}, &site->args);
        if (!ok) return false;
    }
    const AstCall *call = ast->call;
    for (size_t i = 0; call->within_group && i < call->order.len; i++)
        if (!bind_exprs(b, (AstList){&call->order.items[i].expr, 1, 1}, &site->args)) return false;
    return true;
}

static bool is_plain_call(const AstCall *call) {
    return !call->star && !call->distinct && !call->order.len && !call->filter && !call->over;
}

/* pg_typeof(x), and a type's name used as a cast. NULL with no error if it is neither. */
static const Expr *special_call(Binder *b, const Ast *ast, const CallSite *site) {
    const char *schema = ast->name.schema;
    if (site->args.len != 1 || site->arg_names.len || site->variadic || !is_plain_call(ast->call))
        return NULL;
    if (schema && strcmp(schema, "pg_catalog") != 0) return NULL;
    const Expr *arg = site->args.items[0];
    if (!strcmp(ast->name.name, "pg_typeof")) {
        const Expr *type = expr_int(b->arena, TYPE_REGTYPE, arg->type.id);
        /* The argument stays, unevaluated, for the sake of its grouping and its rows. */
        if (arg->kind == EXPR_CONST || arg->type.id == TYPE_UNKNOWN) return type;
        const Expr *always = expr_bool(b->arena, true);
        return bind_node(b, EXPR_CASE, type->type,
                         EXPRS(always, type, bind_is_null(b, arg), type, type));
    }
    const TypeInfo *type = type_by_name(ast->name.name);
    if (!type || type->category == 'P' || type->id == TYPE_UNKNOWN) return NULL;
    if (!bind_can_coerce(arg->type.id, type->id, CAST_EXPLICIT)) return NULL;
    if (bind_has_exact_overload(b, site)) return NULL;
    return bind_cast(b, arg, type_of(type->id), ast->offset);
}

static bool check_plain_call(Binder *b, const Ast *ast) {
    const AstCall *call = ast->call;
    const char *name = ast->name.name;
    const char *extra = call->star           ? arena_printf(b->arena, "%s(*)", name)
                        : call->distinct     ? "DISTINCT"
                        : call->within_group ? "WITHIN GROUP"
                        : call->order.len    ? "ORDER BY"
                        : call->filter       ? "FILTER"
                                             : NULL;
    if (extra)
        return FAIL(b, ast->offset, WRONG_OBJECT_TYPE,
                    "%s specified, but %s is not an aggregate function", extra, name);
    if (!call->over) return true;
    return FAIL(b, ast->offset, WRONG_OBJECT_TYPE,
                "OVER specified, but %s is not a window function nor an aggregate function", name);
}

static Pending *builtin_set(Binder *b, const Overload *overload, int offset) {
    /* Equal rows are expanded as one, so what differs between them is computed beforehand. */
    const Expr **args = overload->args.items;
    for (size_t i = 0; i < overload->args.len; i++)
        if (expr_is_volatile(args[i])) args[i] = bind_once(b, args[i]);
    const Expr *call = bind_apply(b, overload, offset);
    if (!call) return NULL;
    Level *level = b->level;
    for (size_t i = 0; i < level->sets.len; i++) {
        Pending *other = level->sets.items[i];
        if (!other->attached && expr_equal(other->args.items[0], call) && level->clause.sets)
            return other;
    }
    Pending *set = bind_new_pending(b, PENDING_SET);
    list_push(b->arena, &set->args, call);
    list_push(b->arena, &level->sets, set);
    const Generator *generator = overload->func->generator;
    for (size_t i = 0; i < COUNT_OF(generator->column_names) && generator->column_names[i]; i++) {
        Type type = bind_actual_type(generator->column_types[i], overload->element);
        bind_pending_column(b, set, type, generator->column_names[i]);
    }
    if (set->columns.len) return set;
    bind_pending_column(b, set, overload->result, overload->func->name);
    bind_info(b, set->columns.items[0])->record = bind_record_shape(b, call);
    return set;
}

static const Expr *set_value(Binder *b, const Pending *set, int offset) {
    Level *level = b->level;
    if (!level->clause.sets && !strcmp(level->clause.name, "functions in FROM"))
        return FAIL(b, offset, FEATURE_NOT_SUPPORTED,
                    "set-returning functions must appear at top level of FROM");
    if (!level->clause.sets)
        return FAIL(b, offset, FEATURE_NOT_SUPPORTED,
                    "set-returning functions are not allowed in %s", level->clause.name);
    level->set_calls++;
    OutputList fields = {0};
    for (size_t i = 0; i < set->columns.len; i++) {
        int id = set->columns.items[i];
        list_push(b->arena, &fields, (Output){b->space.columns.items[id].name, bind_ref(b, id)});
    }
    return fields.len == 1 ? fields.items[0].expr : bind_record(b, fields);
}

static bool is_user_function(const Binder *b, const char *name) {
    const Catalog *catalog = b->planner->catalog;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *object = catalog_at(catalog, i);
        if (object->kind == OBJECT_FUNCTION && !strcmp(object->name, name)) return true;
    }
    return false;
}

/* Other streaming databases have these. Their arguments name relations, and would not bind. */
static bool check_supported(Binder *b, const Ast *ast) {
    static const struct {
        const char *name, *hint;
    } refused[] = {
        {"tumble", "Write FROM TUMBLE(relation, time, size), and group by window_start."},
        {"hop", "Write FROM HOP(relation, time, slide, size), and group by window_start."},
        {"session", "Write FROM SESSION(relation, time, gap, key), and group by window_start."},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (!strcmp(refused[i].name, ast->name.name) && !is_user_function(b, ast->name.name))
            return FAIL_HINT(b, ast->offset, FEATURE_NOT_SUPPORTED, refused[i].hint,
                             "%s() is not supported", ast->name.name);
    return true;
}

const Expr *bind_call(Binder *b, const Ast *ast, Pending **set) {
    CallSite site = {
        .name = ast->name, .within_group = ast->call->within_group, .offset = ast->offset};
    if (!check_supported(b, ast)) return NULL;
    if (!bind_check_database(b, &ast->name) || !bind_arguments(b, ast, &site)) return NULL;
    const Expr *value = special_call(b, ast, &site);
    Overload overload;
    if (value || b->failed || !bind_resolve(b, &site, &overload)) return value;
    if (!check_variadic(b, &site, overload.func)) return NULL;
    FuncKind kind = overload.func ? overload.func->kind : FUNC_SCALAR;
    b->zoned |= overload.func && overload.func->volatility == FUNC_ZONED;
    if (kind == FUNC_WINDOW || (kind == FUNC_AGGREGATE && ast->call->over))
        return bind_window_call(b, ast, &overload);
    if (kind == FUNC_AGGREGATE) return bind_aggregate(b, ast, &overload);
    if (!check_plain_call(b, ast)) return NULL;

    Pending *rows = NULL;
    if (overload.function)
        value = bind_inline(b, &overload, ast->offset, &rows);
    else if (kind == FUNC_SET)
        rows = builtin_set(b, &overload, ast->offset);
    else if (site.variadic)
        value = apply_variadic(b, &site, &overload);
    else
        value = bind_apply(b, &overload, ast->offset);
    if (!rows) return value;
    if (!set) return set_value(b, rows, ast->offset);
    *set = rows;
    return bind_ref(b, rows->columns.items[0]);
}
