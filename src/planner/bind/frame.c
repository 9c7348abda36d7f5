/* planner/bind/frame.c: window frames. */
#include "planner/bind/bind.h"

/* The type of a distance between two values of an ordering column; TYPE_NONE if it has none. */
static TypeId distance_type(TypeId ordering) {
    switch (ordering) {
    case TYPE_INT2:
    case TYPE_INT4:
    case TYPE_INT8: return TYPE_INT8;
    case TYPE_FLOAT4:
    case TYPE_FLOAT8: return TYPE_FLOAT8;
    case TYPE_NUMERIC: return TYPE_NUMERIC;
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
    case TYPE_INTERVAL: return TYPE_INTERVAL;
    default: return TYPE_NONE;
    }
}

static bool bind_range(Binder *b, const AstBound *ast, const Pending *call, FrameBound *out) {
    Type ordering = call->args.items[call->order.items[0].column]->type;
    TypeId type = distance_type(ordering.id);
    const Expr *distance = bind_row_count(b, ast->distance, TYPE_NONE, "RANGE");
    if (!distance) return false;
    if (!type)
        return FAIL(b, bind_start_of(ast->distance), FEATURE_NOT_SUPPORTED,
                    "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s",
                    bind_type_name(b, ordering.id));
    if (!bind_can_coerce(distance->type.id, type, CAST_IMPLICIT))
        return FAIL_HINT(b, bind_start_of(ast->distance), FEATURE_NOT_SUPPORTED,
                         "Cast the offset value to an appropriate type.",
                         "RANGE with offset PRECEDING/FOLLOWING is not supported for column type "
                         "%s and offset type %s",
                         bind_type_name(b, ordering.id), bind_type_name(b, distance->type.id));
    out->offset = bind_coerce(b, distance, type_of(type));
    return out->offset;
}

static bool bind_bound(Binder *b, const AstWindow *window, const AstBound *ast, const Pending *call,
                       FrameBound *out) {
    static const FrameEdge edges[] = {
        [AST_BOUND_UNBOUNDED_PRECEDING] = EDGE_UNBOUNDED_PRECEDING,
        [AST_BOUND_PRECEDING] = EDGE_PRECEDING,
        [AST_BOUND_CURRENT_ROW] = EDGE_CURRENT_ROW,
        [AST_BOUND_FOLLOWING] = EDGE_FOLLOWING,
        [AST_BOUND_UNBOUNDED_FOLLOWING] = EDGE_UNBOUNDED_FOLLOWING,
    };
    *out = (FrameBound){edges[ast->kind]};
    if (!ast->distance) return true;
    FrameUnit unit = call->frame.unit;
    if (unit != FRAME_RANGE)
        out->offset =
            bind_row_count(b, ast->distance, TYPE_INT8, unit == FRAME_ROWS ? "ROWS" : "GROUPS");
    else if (call->order.len == 1)
        bind_range(b, ast, call, out);
    else
        bind_error(b, window->offset, SQLSTATE_WINDOWING_ERROR,
                   "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
    if (b->failed) return false;
    if (!bind_find_column(b, (ExprList){&out->offset, 1, 1}, bind_is_any_column)) return true;
    return FAIL_HINT(b, bind_start_of(ast->distance), FEATURE_NOT_SUPPORTED,
                     "Use a constant or a parameter.",
                     "a frame offset cannot come from a subquery or an outer query");
}

bool bind_frame(Binder *b, const AstWindow *window, Pending *call) {
    static const FrameUnit units[] = {
        [AST_FRAME_RANGE] = FRAME_RANGE,
        [AST_FRAME_ROWS] = FRAME_ROWS,
        [AST_FRAME_GROUPS] = FRAME_GROUPS,
    };
    static const FrameExclusion exclusions[] = {
        [AST_EXCLUDE_NO_OTHERS] = EXCLUDE_NONE,
        [AST_EXCLUDE_CURRENT_ROW] = EXCLUDE_CURRENT_ROW,
        [AST_EXCLUDE_GROUP] = EXCLUDE_GROUP,
        [AST_EXCLUDE_TIES] = EXCLUDE_TIES,
    };
    const AstFrame *ast = window->frame;
    Frame *frame = &call->frame;
    *frame = (Frame){FRAME_RANGE, {EDGE_UNBOUNDED_PRECEDING}, {EDGE_CURRENT_ROW}};
    if (!ast) return true;
    frame->unit = units[ast->mode];
    frame->exclusion = exclusions[ast->exclude];
    if (frame->unit == FRAME_GROUPS && !call->order.len)
        return FAIL(b, window->offset, WINDOWING_ERROR, "GROUPS mode requires an ORDER BY clause");
    return bind_bound(b, window, &ast->start, call, &frame->start) &&
           bind_bound(b, window, &ast->end, call, &frame->end);
}

static bool same_bound(const FrameBound *x, const FrameBound *y) {
    return x->edge == y->edge && (!x->offset || expr_equal(x->offset, y->offset));
}

bool bind_same_frame(const Frame *x, const Frame *y) {
    return x->unit == y->unit && x->exclusion == y->exclusion && same_bound(&x->start, &y->start) &&
           same_bound(&x->end, &y->end);
}
