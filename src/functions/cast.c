/* functions/cast.c: finds the route from one type to another, and converts vectors along it. */
#include "functions/cast.h"

#include "functions/eval.h"
#include "values/array.h"
#include "values/numeric.h"

typedef enum RouteKind {
    ROUTE_NONE,
    ROUTE_SAME,
    ROUTE_DIRECT,
    ROUTE_ELEMENTS,
    ROUTE_TEXT
} RouteKind;

typedef struct Route {
    RouteKind kind;
    CastContext context;
    const Cast *direct;
} Route;

static TypeId element_of(TypeId id) { return type_info(id)->element; }
static bool is_string(TypeId id) { return type_info(id)->category == 'S'; }

static Route find_route(TypeId from, TypeId to) {
    if (from == to) return (Route){ROUTE_SAME, CAST_IMPLICIT};
    if (!type_info(from) || !type_info(to)) return (Route){ROUTE_NONE, CAST_NEVER};
    const Cast *direct = cast_find(from, to);
    if (direct) return (Route){ROUTE_DIRECT, direct->context, direct};
    if (from == TYPE_UNKNOWN) return (Route){ROUTE_TEXT, CAST_IMPLICIT};
    if (element_of(from) && type_is_array(to)) {
        CastContext context = cast_context(element_of(from), element_of(to));
        if (context != CAST_NEVER) return (Route){ROUTE_ELEMENTS, context};
    }
    if (is_string(to)) return (Route){ROUTE_TEXT, CAST_ASSIGNMENT};
    if (is_string(from)) return (Route){ROUTE_TEXT, CAST_EXPLICIT};
    return (Route){ROUTE_NONE, CAST_NEVER};
}

CastContext cast_context(TypeId from, TypeId to) { return find_route(from, to).context; }

static bool reads_style(TypeId id, bool is_input) {
    if (element_of(id)) return reads_style(element_of(id), is_input);
    if (id == TYPE_RECORD || id == TYPE_TIMESTAMPTZ) return true;
    return is_input ? type_info(id)->category == 'D' : type_info(id)->repr == REPR_FLOAT;
}

Volatility cast_volatility(TypeId from, TypeId to) {
    Route route = find_route(from, to);
    if (route.kind == ROUTE_DIRECT) return route.direct->volatility;
    if (route.kind == ROUTE_ELEMENTS) return cast_volatility(element_of(from), element_of(to));
    if (route.kind == ROUTE_TEXT && (type_needs_names(from) || type_needs_names(to)))
        return FUNC_STABLE;
    bool zoned = route.kind == ROUTE_TEXT && (reads_style(from, false) || reads_style(to, true));
    return zoned ? FUNC_ZONED : FUNC_IMMUTABLE;
}

static bool needs_fit(Type from, Type to) {
    return to.mod >= 0 && (from.id != to.id || from.mod != to.mod);
}

bool cast_can_fail(Type from, Type to, bool is_explicit) {
    if (needs_fit(from, to) && !(is_explicit && is_string(to.id))) return true;
    Route route = find_route(from.id, to.id);
    switch (route.kind) {
    case ROUTE_SAME: return false;
    case ROUTE_DIRECT:
        return (route.direct->scalar || route.direct->kernel) && !route.direct->never_fails;
    case ROUTE_ELEMENTS:
        return cast_can_fail(array_element_type(from), array_element_type(to), is_explicit);
    case ROUTE_TEXT: return !is_string(to.id);
    case ROUTE_NONE: break;
    }
    return true;
}

/* A huge number takes milliseconds to print, so these are measured first. */
static size_t least_text(Type type, Datum value) {
    if (type_info(type.id)->element != TYPE_NUMERIC) return 0;
    ArrayIter iter = array_iter(type, value);
    size_t len = 0;
    for (bool is_null; array_next(&iter, &value, &is_null);)
        len += is_null ? 0 : numeric_least_text(value.numeric);
    return len;
}

static bool through_text(Call *call, const Datum *args, Datum *out) {
    Type from = call->args[0].type;
    Bytes text = args[0].bytes;
    if (!is_string(from.id) && from.id != TYPE_UNKNOWN) {
        Buf printed = {.arena = call->arena};
        bool is_hopeless = least_text(from, args[0]) > VALUE_MAX_BYTES;
        if (!is_hopeless) datum_print(from, args[0], &call->env->style, &printed);
        text = buf_bytes(&printed);
        if (is_hopeless || text.len > VALUE_MAX_BYTES)
            return error_set(call->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                             "requested length too large");
    }
    return datum_parse(type_of(call->out.type.id), text, &call->env->style, call->arena, out,
                       call->err);
}

static bool by_elements(Call *call, const Datum *args, Datum *out) {
    Batch batch = {0};
    Vec elements = array_elements(call->arena, call->args[0].type, args[0], &batch.len);
    Eval inner = eval_begin(call->env, &batch, call->arena);
    const bool *all = memset(arena_alloc(call->arena, batch.len), true, batch.len);
    Vec converted = eval_cast(&inner, elements, type_of(element_of(call->out.type.id)), false, all);
    ArrayBuilder builder = array_builder(call->arena, converted.type.id);
    for (size_t i = 0; i < batch.len; i++) {
        if (inner.faults[i]) {
            fault_to_error(inner.faults[i], call->err);
            return false;
        }
        array_add(&builder, converted.nulls[i] ? NULL : &converted.values[i]);
    }
    ArrayShape shape = array_shape(args[0]);
    return array_finish(&builder, &shape, out, call->err);
}

static bool refuse(Call *call, const Datum *args, Datum *out) {
    return error_set(call->err, SQLSTATE_CANNOT_COERCE, "cannot cast type %s to %s",
                     type_display(call->arena, call->args[0].type),
                     type_display(call->arena, call->out.type));
}

static bool fit_explicit(Call *call, const Datum *args, Datum *out) {
    *out = args[0];
    return datum_fit(call->out.type, true, call->arena, out, call->err);
}

static bool fit_assigned(Call *call, const Datum *args, Datum *out) {
    *out = args[0];
    return datum_fit(call->out.type, false, call->arena, out, call->err);
}

static Func conversion_for(Route route) {
    switch (route.kind) {
    case ROUTE_SAME: return (Func){0};
    case ROUTE_DIRECT:
        return (Func){.scalar = route.direct->scalar, .kernel = route.direct->kernel};
    case ROUTE_ELEMENTS: return (Func){.scalar = by_elements};
    case ROUTE_TEXT: return (Func){.scalar = through_text};
    case ROUTE_NONE: break;
    }
    return (Func){.scalar = refuse};
}

Vec eval_cast(Eval *eval, Vec from, Type to, bool is_explicit, const bool *live) {
    Func conversion = conversion_for(find_route(from.type.id, to.id));
    Vec result = from;
    if (conversion.scalar || conversion.kernel)
        result = eval_apply(eval, &conversion, to, &from, 1, live);
    result.type = to;
    if (!needs_fit(from.type, to)) return result;
    Func fit = {.scalar = is_explicit ? fit_explicit : fit_assigned};
    return eval_apply(eval, &fit, to, &result, 1, live);
}
