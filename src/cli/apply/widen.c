/* cli/apply/widen.c: a view's `*` is expanded when the view is made. So when its input gains a
 * column it is made again, or the server would differ from a new one given the same files. */
#include "cli/apply/attempt.h"

static bool has_star(Arena *arena, const Definition *view) {
    PieceList pieces = pieces_of(arena, view->script->text, view->statement->view.query_range);
    for (size_t i = 0; i < pieces.len; i++) {
        bool ends_item = piece_is(&pieces, i + 1, ",") || piece_is(&pieces, i + 1, "from");
        if (piece_is(&pieces, i, "*") && ends_item) return true;
        if (piece_is(&pieces, i, "table") && piece_is_name(&pieces, i + 1)) return true;
    }
    return false;
}

static const Item *grown_input(const Attempt *attempt, const Item *item) {
    for (size_t i = 0; i < attempt->state.len; i++) {
        const Item *used = attempt->rollout.items[i];
        if (used && used->has_grown && existing_uses(item->existing, used->existing)) return used;
    }
    return NULL;
}

static bool count_columns(Attempt *attempt, const Item *item, size_t *out, Error *err) {
    const char *sql = arena_printf(
        attempt->arena, "SELECT attnum FROM pg_attribute WHERE attrelid = %u", item->existing->id);
    Reply rows;
    if (!remote_run(attempt->remote, sql, attempt->arena, &rows, err)) return false;
    *out = rows.cells.len;
    return true;
}

static bool run_and_measure(Attempt *attempt, Item *item, Error *err) {
    size_t before, after;
    if (!item->change.steps.len) return true;
    if (!count_columns(attempt, item, &before, err) ||
        !attempt_steps(attempt, item, item->change.steps, err) ||
        !count_columns(attempt, item, &after, err))
        return false;
    item->has_grown = after > before;
    return true;
}

/* A view that would lose history stays as it is, rather than hold up its input's new column. */
static bool widen(Attempt *attempt, Item *item, const Item *input, Error *err) {
    Arena *arena = attempt->arena;
    Change own = item->change;
    item_replace(
        arena, item,
        arena_printf(arena, "%s has more columns", definition_title(arena, input->definition)));
    if (!remote_run(attempt->remote, "SAVEPOINT widening", arena, NULL, err)) return false;
    if (run_and_measure(attempt, item, err)) return true;
    if (!error_is(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE)) return false;
    attempt->remote->notice(arena_printf(arena, "%s keeps its columns: %s",
                                         definition_title(arena, item->definition),
                                         attempt->refusal.message));
    attempt->failed = NULL;
    item->change = own;
    return remote_run(attempt->remote, "ROLLBACK TO widening", arena, NULL, err) &&
           run_and_measure(attempt, item, err);
}

bool change_in_place(Attempt *attempt, Item *item, Error *err) {
    bool may_widen = item->existing && item->change.action < ACTION_REPLACE &&
                     definition_is_view(item->definition) &&
                     has_star(attempt->arena, item->definition);
    const Item *input = may_widen ? grown_input(attempt, item) : NULL;
    return input ? widen(attempt, item, input, err) : run_and_measure(attempt, item, err);
}
