/* planner/sessions.c: makes a SESSION out of operators. One finds the sessions, and an ASOF join
 * gives each row the last one that starts no later than it. Where that join reads only the start,
 * a session that grows changes nothing in it. So an aggregate by session groups by the start, and
 * joins the end on afterwards. */
#include "planner/time_windows.h"

typedef struct Labelled {
    Rel *rows;
    RelShared *sessions;
    JoinKeyList keys; /* From the rows to the sessions. */
} Labelled;

static Labelled label(Optimizer *opt, const Rel *session) {
    RelShared *input = make_shared(opt, plan_time_windows(opt, session->inputs.items[0]));
    Rel *sessions = rel_copy(opt, session);
    sessions->kind = REL_SESSIONS;
    sessions->inputs.items[0] = make_use(opt, input);
    JoinKeyList keys = {0};
    IntList copies = {0};
    for (size_t i = 0; i < session->window.partition.len; i++) {
        SortKey key = session->window.partition.items[i];
        list_push(opt->arena, &copies, column_copy(opt, key.column));
        list_push(opt->arena, &keys, (JoinKey){key.column, copies.items[i], true, key.exact});
    }
    sessions->defines = ints_concat(opt->arena, copies, session->defines);
    RelShared *shared = make_shared(opt, sessions);
    Rel *rows = rel_new(opt->space, REL_ASOF, make_use(opt, input), make_use(opt, shared));
    rows->keys = keys;
    rows->asof = (ThresholdPlan){.left = session->window.order.items[0].column,
                                 .right = session->defines.items[0],
                                 .greater = true,
                                 .or_equal = true};
    return (Labelled){rows, shared, keys};
}

Rel *label_sessions(Optimizer *opt, const Rel *session) { return label(opt, session).rows; }

static bool groups_by(SortKeyList group, SortKey key) {
    for (size_t i = 0; i < group.len; i++)
        if (group.items[i].column == key.column && group.items[i].exact >= key.exact) return true;
    return false;
}

/* Whether no group has rows of two sessions. */
static bool groups_by_session(const Rel *aggregate, const Rel *session) {
    SortKeyList group = aggregate->aggregate.group;
    for (size_t i = 0; i < session->window.partition.len; i++)
        if (!groups_by(group, session->window.partition.items[i])) return false;
    for (size_t i = 0; i < group.len; i++)
        if (group.items[i].column == session->defines.items[0] ||
            shifted_column(aggregate->inputs.items[0], group.items[i].column) ==
                session->defines.items[1])
            return true;
    return false;
}

Rel *aggregate_by_sessions(Optimizer *opt, const Rel *aggregate, const Rel *session) {
    int start = session->defines.items[0];
    IntList starts = ints_one(opt->arena, start), results = {0};
    Parted parted;
    if (!groups_by_session(aggregate, session) || !part_steps(opt, aggregate, starts, &parted) ||
        !parted.late.len || (parted.filters_late && node_can_fail(aggregate)))
        return NULL;
    Labelled labelled = label(opt, session);
    Rel *groups =
        group_early(opt, aggregate, &parted, apply_steps(opt, labelled.rows, parted.early), start);
    groups->aggregate.calls = aggregate->aggregate.calls;
    SortKeyList group = aggregate->aggregate.group;
    for (size_t i = 0; i < aggregate->defines.len; i++) {
        int column = i < group.len ? group.items[i].column : aggregate->defines.items[i];
        list_push(opt->arena, &results, column);
        if (i >= group.len) list_push(opt->arena, &groups->defines, column);
    }
    IntList copies = columns_copy(opt, starts);
    Rel *ends = make_renamed(opt, make_use(opt, labelled.sessions), starts, copies);
    Rel *join = make_join(opt, JOIN_INNER, groups, ends, (ExprList){0});
    join->keys = labelled.keys;
    join->keys.cap = join->keys.len; /* The ASOF join shares the items. */
    list_push(opt->arena, &join->keys, (JoinKey){start, copies.items[0]});
    return make_projection(opt, apply_steps(opt, join, parted.late), results, aggregate->defines);
}
