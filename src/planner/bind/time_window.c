/* planner/bind/time_window.c: TUMBLE, HOP and SESSION in FROM. Each is bound as a subquery that
 * adds window_start and window_end to the rows whose time is finite. */
#include "planner/bind/bind.h"
#include "values/datetime.h"

enum { MOST_WINDOWS_PER_ROW = 10000 };

typedef struct TimeWindow {
    const AstFrom *ast;
    const char *name;
    Rel *rel;
    const Expr *time; /* A column of `rel`. */
} TimeWindow;

static const Expr *bind_operand(Binder *b, const TimeWindow *window, size_t at) {
    return bind_in_clause(b, window->ast->arguments.items[at], (Clause){"functions in FROM"});
}

static bool is_constant(const Expr *expr) {
    for (size_t i = 0; i < expr->args.len; i++)
        if (!is_constant(expr->args.items[i])) return false;
    return expr->kind != EXPR_COLUMN && expr->kind != EXPR_PARAM;
}

/* In microseconds, a day being 24 hours. 0 after an error. */
static int64_t bind_length(Binder *b, const TimeWindow *window, size_t at, const char *what) {
    static const Env no_env;
    const Expr *expr = bind_argument(b, bind_operand(b, window, at), TYPE_INTERVAL, window->name);
    int offset = bind_start_of(window->ast->arguments.items[at]);
    Datum value;
    bool is_null;
    if (!expr) return 0;
    if (!is_constant(expr) || expr_volatility(expr) > FUNC_ZONED) {
        bind_error(b, offset, SQLSTATE_FEATURE_NOT_SUPPORTED, "the %s of %s must be a constant",
                   what, window->name);
        return 0;
    }
    if (!expr_eval_one(expr, b->planner->env ?: &no_env, b->arena, &value, &is_null, b->err)) {
        bind_failed(b, offset);
        return 0;
    }
    Int128 span = is_null ? 0 : interval_span(value.interval);
    const char *problem = NULL;
    if (span <= 0)
        problem = "must be greater than zero";
    else if (value.interval.months)
        problem = "cannot contain months or years";
    else if (span > INT64_MAX)
        problem = "is out of range";
    else if (window->time->type.id == TYPE_DATE && span % US_PER_DAY)
        problem = "must be whole days when its time is a date";
    if (!problem) return (int64_t)span;
    bind_error(b, offset, SQLSTATE_INVALID_PARAMETER_VALUE, "the %s of %s %s", what, window->name,
               problem);
    if (span > 0 && value.interval.months) bind_hint(b, "Group by date_trunc() instead.");
    return 0;
}

/* Unlike a user's call, this does not tie the query to a time zone: windows depend on none. */
static const Expr *call(Binder *b, const char *name, const Expr *const *args, size_t count) {
    TypeId types[FUNC_MAX_ARGS];
    for (size_t i = 0; i < count; i++) types[i] = args[i]->type.id;
    const Func *func = func_find(name, types, count);
    return expr_call(b->arena, func, type_of(func->result), args, count);
}

static const Expr *interval_of(Binder *b, int64_t micros) {
    return expr_const(b->arena, type_of(TYPE_INTERVAL), &(Datum){.interval.micros = micros});
}

static const Expr *add_length(Binder *b, TimeWindow *window, const Expr *time, int64_t micros) {
    const Expr *length = time->type.id == TYPE_DATE
                             ? expr_int(b->arena, TYPE_INT4, micros / US_PER_DAY)
                             : interval_of(b, micros);
    return bind_computed(b, &window->rel, call(b, "+", EXPRS(time, length)));
}

/* Dates are binned as timestamps. */
static const Expr *as_timestamp(Binder *b, TimeWindow *window) {
    if (window->time->type.id != TYPE_DATE) return window->time;
    return bind_computed(b, &window->rel, bind_coerce(b, window->time, type_of(TYPE_TIMESTAMP)));
}

static void add_fixed_bounds(Binder *b, TimeWindow *window, const Expr *start, int64_t size,
                             const Expr *bounds[2]) {
    if (window->time->type.id == TYPE_DATE) start = bind_coerce(b, start, type_of(TYPE_DATE));
    bounds[0] = bind_computed(b, &window->rel, start);
    bounds[1] = add_length(b, window, bounds[0], size);
}

static bool bind_tumble(Binder *b, TimeWindow *window, const Expr *bounds[2]) {
    int64_t size = bind_length(b, window, 1, "size");
    if (!size) return false;
    const Expr *time = as_timestamp(b, window);
    const Expr *epoch = expr_int(b->arena, time->type.id, -EPOCH_UNIX_US);
    add_fixed_bounds(b, window, call(b, "date_bin", EXPRS(interval_of(b, size), time, epoch)), size,
                     bounds);
    return true;
}

static const Expr *add_time_column(Binder *b, Rel *rel, TypeId type) {
    int column = bind_new_column(b, type_of(type), "window_start");
    list_push(b->arena, &rel->defines, column);
    return bind_ref(b, column);
}

static bool bind_hop(Binder *b, TimeWindow *window, const Expr *bounds[2]) {
    int64_t slide = bind_length(b, window, 1, "slide"), size = bind_length(b, window, 2, "size");
    if (!slide || !size) return false;
    if ((size - 1) / slide >= MOST_WINDOWS_PER_ROW)
        return FAIL_HINT(b, window->ast->offset, PROGRAM_LIMIT_EXCEEDED,
                         "Use a longer slide, or a window function with a RANGE frame.",
                         "HOP would put a row in more than %d windows", MOST_WINDOWS_PER_ROW);
    const Expr *time = as_timestamp(b, window);
    window->rel = rel_new(&b->space, REL_EXPAND, window->rel, NULL);
    list_push(b->arena, &window->rel->exprs,
              call(b, "hop_starts", EXPRS(time, interval_of(b, slide), interval_of(b, size))));
    add_fixed_bounds(b, window, add_time_column(b, window->rel, time->type.id), size, bounds);
    return true;
}

static bool bind_session(Binder *b, TimeWindow *window, const Expr *bounds[2]) {
    int64_t gap = bind_length(b, window, 1, "gap");
    if (!gap) return false;
    ExprList keys = {0};
    for (size_t at = 2; at < window->ast->arguments.len; at++) {
        const Expr *key = bind_typed(b, bind_operand(b, window, at));
        if (!key || !bind_check_comparable(b, key, false)) return false;
        bind_intern(b, &keys, key);
    }
    IntList columns = bind_compute(b, &window->rel, keys);
    TypeId type = window->time->type.id;
    Rel *rel = window->rel = rel_new(&b->space, REL_SESSION, window->rel, NULL);
    for (size_t i = 0; i < columns.len; i++)
        list_push(b->arena, &rel->window.partition, (SortKey){columns.items[i]});
    list_push(b->arena, &rel->window.order, (SortKey){window->time->index});
    rel->gap = type == TYPE_DATE ? gap / US_PER_DAY : gap;
    bounds[0] = add_time_column(b, rel, type);
    bounds[1] = add_length(b, window, add_time_column(b, rel, type), gap);
    return true;
}

static const struct {
    const char *name, *usage;
    size_t least, most; /* Arguments after the relation. */
    bool (*bind)(Binder *b, TimeWindow *window, const Expr *bounds[2]);
} forms[] = {
    [AST_TUMBLE] = {"TUMBLE", "Write TUMBLE(relation, time, size).", 2, 2, bind_tumble},
    [AST_HOP] = {"HOP", "Write HOP(relation, time, slide, size).", 3, 3, bind_hop},
    [AST_SESSION] = {"SESSION", "Write SESSION(relation, time, gap [, key, ...]).", 2, SIZE_MAX,
                     bind_session},
};

static bool bind_time(Binder *b, TimeWindow *window) {
    const Expr *time = bind_operand(b, window, 0);
    if (!time) return false;
    TypeId type = time->type.id;
    if (type != TYPE_TIMESTAMP && type != TYPE_TIMESTAMPTZ && type != TYPE_DATE)
        return FAIL_HINT(b, bind_start_of(window->ast->arguments.items[0]), DATATYPE_MISMATCH,
                         "Convert it with a cast, or with to_timestamp().",
                         "the time of %s must be a timestamp or a date, not type %s", window->name,
                         bind_type_name(b, type));
    window->time = bind_computed(b, &window->rel, time);
    bind_filter(b, &window->rel, call(b, "isfinite", EXPRS(window->time)));
    return true;
}

static const char *const bound_names[] = {"window_start", "window_end"};

static bool add_input_columns(Binder *b, const TimeWindow *window, const Item *input,
                              OutputList *out) {
    for (size_t i = 0; i < input->columns.len; i++) {
        ItemColumn column = input->columns.items[i];
        if (!strcmp(column.name, bound_names[0]) || !strcmp(column.name, bound_names[1]))
            return FAIL_HINT(b, window->ast->left->offset, DUPLICATE_COLUMN,
                             "Rename it, in a subquery or with a list of column aliases.",
                             "the input of %s already has a column \"%s\"", window->name,
                             column.name);
        list_push(b->arena, out, (Output){column.name, bind_ref(b, column.id)});
    }
    return true;
}

/* Returns the input's item. */
static const Item *bind_in_level(Binder *b, const AstFrom *ast, BoundQuery *out) {
    AstFrom *relation = ast->left;
    TimeWindow window = {ast, forms[ast->window].name,
                         bind_from(b, (AstFromList){&relation, 1, 1})};
    if (!window.rel) return NULL;
    const Item *input = b->level->scope.items[0];
    const Expr *bounds[2];
    if (!add_input_columns(b, &window, input, &out->outputs) || !bind_time(b, &window) ||
        !forms[ast->window].bind(b, &window, bounds) || b->failed)
        return NULL;
    for (size_t i = 0; i < 2; i++)
        list_push(b->arena, &out->outputs, (Output){bound_names[i], bounds[i]});
    out->rel = window.rel;
    return input;
}

Item *bind_time_window(Binder *b, const AstFrom *ast, BoundQuery *out) {
    size_t count = ast->arguments.len;
    if (count < forms[ast->window].least || count > forms[ast->window].most)
        return FAIL_HINT(b, ast->offset, UNDEFINED_FUNCTION, forms[ast->window].usage,
                         "wrong number of arguments for %s", forms[ast->window].name);
    bind_open_level(b);
    const Item *input = bind_in_level(b, ast, out);
    bind_close_level(b);
    return input ? bind_query_item(b, input->name, out) : NULL;
}
