/* cli/apply/converge.c: tries the gentlest rollout, and when the server refuses it for breaking
 * something, rolls back and tries one that rebuilds that. Each lesson is new, so this ends. */
#include "cli/apply/converge.h"

#include "cli/apply/attempt.h"

enum { CONFLICTS_MAX = 5, STRAYS_SHOWN = 5 };

/* The lock makes two applies take turns, from reading the definitions to committing. */
static const char begin_sql[] = "BEGIN ISOLATION LEVEL READ COMMITTED; "
                                "SET LOCAL search_path = public; LOCK freshet_catalog.definitions";

typedef struct Converging {
    const ConvergeOptions *options;
    Arena arena; /* For the project and the lessons. */
    Remote remote;
    Project project;
    Lessons lessons;
    int conflicts;
    bool committing;
} Converging;

static bool learn(Converging *c, const Existing *existing, Remedy remedy, const Error *refusal) {
    if (!existing || !existing->definition || existing->definition->kind == OBJECT_TABLE)
        return false;
    for (size_t i = 0; i < c->lessons.learned.len; i++) {
        const Lesson *lesson = &c->lessons.learned.items[i];
        if (lesson->id == existing->id && lesson->remedy == remedy) return false;
    }
    list_push(&c->arena, &c->lessons.learned,
              {existing->id, remedy, arena_strdup(&c->arena, refusal->message)});
    return true;
}

/* A statement checks the dependants that a view has, so the view must make way for a new one. The
 * commit passes over those that are replaced as well. Dropping the dependant is the last resort. */
static bool learn_from_dependant(Converging *c, const Attempt *attempt, const Error *refusal) {
    const Existing *broken =
        state_find(&attempt->state, refusal->subject.schema, refusal->subject.table);
    const Item *cause = attempt->failed;
    const Item *item = broken ? rollout_item(&attempt->rollout, &attempt->state, broken) : NULL;
    if (item && item->change.action != ACTION_DROP) {
        if (c->committing && learn(c, broken, REMEDY_REPLACE_INPUTS, refusal)) return true;
        if (cause && cause->change.action == ACTION_REPLACE &&
            definition_is_view(cause->definition) &&
            learn(c, cause->existing, REMEDY_REBUILD, refusal))
            return true;
    }
    return learn(c, broken, REMEDY_DROP_FIRST, refusal);
}

/* A view that is refused with 0A000 is never itself rebuilt: it may lack ALLOW PARTIAL HISTORY. */
static bool learn_from_item(Converging *c, const Attempt *attempt, const Error *refusal) {
    const Item *item = attempt->failed;
    ObjectKind kind = item->definition->kind;
    bool unsupported = error_is(refusal, SQLSTATE_FEATURE_NOT_SUPPORTED);
    bool misfit = error_is(refusal, SQLSTATE_INVALID_TABLE_DEFINITION) ||
                  error_is(refusal, SQLSTATE_INVALID_FUNCTION_DEFINITION) ||
                  error_is(refusal, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST);
    if (kind == OBJECT_INDEX &&
        (misfit || error_is(refusal, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE)))
        return learn(c, item->existing, REMEDY_DROP_USERS_FIRST, refusal);
    if (item->change.action == ACTION_REPLACE)
        return (misfit || unsupported) &&
               learn(c, item->existing, unsupported ? REMEDY_DROP_USERS_FIRST : REMEDY_REBUILD,
                     refusal);
    if (kind == OBJECT_SINK) misfit |= error_is(refusal, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE);
    if (item->change.action == ACTION_ALTER)
        return (misfit || unsupported) && (kind == OBJECT_SOURCE || kind == OBJECT_SINK) &&
               learn(c, item->existing, REMEDY_REBUILD, refusal);
    bool taken =
        error_is(refusal, SQLSTATE_DUPLICATE_TABLE) || error_is(refusal, SQLSTATE_DUPLICATE_OBJECT);
    if (!taken || !attempt->rollout.last_drops.len || c->lessons.prune_first) return false;
    c->lessons.prune_first = true;
    return true;
}

static bool is_worth_retrying(Converging *c, const Attempt *attempt, const Error *err) {
    const Error *refusal = &attempt->refusal;
    if (c->remote.lost || interrupted()) return false;
    if (error_is(err, SQLSTATE_SERIALIZATION_FAILURE) || error_is(err, SQLSTATE_DEADLOCK_DETECTED))
        return ++c->conflicts < CONFLICTS_MAX;
    if (!attempt->failed && !c->committing) return false;
    if (error_is(refusal, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST) && *refusal->subject.table)
        return learn_from_dependant(c, attempt, refusal);
    return attempt->failed && learn_from_item(c, attempt, refusal);
}

/* Blames the cause, which is the first in the plan, even if only a dependant loses something. */
static bool check_losses(const Attempt *attempt, Error *err) {
    const ItemList *items = &attempt->rollout.definitions;
    const Item *blamed = NULL;
    for (size_t i = 0; !attempt->prune && i < items->len; i++) {
        const Item *item = items->items[i];
        if (!blamed && item->in_files && item->change.action >= ACTION_REPLACE) blamed = item;
        if (item->change.action != ACTION_REBUILD || !item_loss(item)) continue;
        error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "%s must be dropped and created again, and then %s",
                   definition_title(attempt->arena, item->existing->definition), item_loss(item));
        error_hint(err, "Nothing was changed. Run freshet apply with --prune to allow it.");
        return item_blame(item->in_files || !blamed ? item : blamed, err);
    }
    return true;
}

static bool check_spared(const Attempt *attempt, Error *err) {
    for (size_t i = 0; i < attempt->state.len; i++) {
        const Item *item = attempt->rollout.items[i];
        if (!item || item->change.action != ACTION_DROP || !item_loss(item)) continue;
        error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "%s is in no file, and --watch drops nothing that holds data",
                   definition_title(attempt->arena, item->definition));
        error_hint(err,
                   "Nothing was changed. To drop it, run freshet apply --prune without --watch.");
        return false;
    }
    return true;
}

static void report_strays(const Converging *c, const Attempt *attempt) {
    const ItemList *strays = &attempt->rollout.strays;
    Buf text = {.arena = attempt->arena};
    for (size_t i = 0; i < MIN(strays->len, STRAYS_SHOWN); i++)
        buf_printf(&text, "%s%s", i ? ", " : "in no file, and kept without --prune: ",
                   definition_title(attempt->arena, strays->items[i]->definition));
    if (strays->len > STRAYS_SHOWN) buf_printf(&text, " and %zu more", strays->len - STRAYS_SHOWN);
    if (strays->len) c->options->notice(buf_cstr(&text));
}

/* The object that the error names, or else the first that the commit had work to do for. */
static bool blame_commit(const Attempt *attempt, Error *err) {
    const Item *blamed = NULL;
    for (size_t i = 0; i < attempt->rollout.definitions.len; i++) {
        const Item *item = attempt->rollout.definitions.items[i];
        const Definition *definition = item->definition;
        bool is_filled =
            definition->kind == OBJECT_MATERIALIZED_VIEW || definition->kind == OBJECT_INDEX;
        if ((!blamed && is_filled && item->change.action != ACTION_NONE) ||
            (!strcmp(definition->name, err->subject.table) &&
             !strcmp(definition->schema, err->subject.schema)))
            blamed = item;
    }
    return blamed && item_blame(blamed, err);
}

static bool commit(Converging *c, Attempt *attempt, Error *err) {
    c->committing = true;
    if (remote_run(&c->remote, "COMMIT", attempt->arena, NULL, err)) return true;
    attempt->refusal = *err;
    if (!c->remote.lost) return blame_commit(attempt, err);
    error_hint(err, "Either all of the plan was applied or none of it. Apply again to be sure.");
    return false;
}

static bool finish(Converging *c, Attempt *attempt, Error *err) {
    const ConvergeOptions *options = c->options;
    size_t count = attempt->plan.len;
    for (size_t i = 0; i < count; i++) options->report(attempt->plan.items[i]);
    report_strays(c, attempt);
    if (!count) return options->report("no changes"), true;
    if (!check_losses(attempt, err) || (options->watch && !check_spared(attempt, err)) ||
        (!options->dry_run && !commit(c, attempt, err)))
        return false;
    options->report(arena_printf(attempt->arena, "%s %zu change%s",
                                 options->dry_run ? "would apply" : "applied", count,
                                 count == 1 ? "" : "s"));
    return true;
}

static bool try_once(Converging *c, Attempt *attempt, Error *err) {
    c->committing = false;
    return remote_run(&c->remote, begin_sql, attempt->arena, NULL, err) &&
           state_read(&c->remote, attempt->arena, &attempt->state, err) &&
           rollout_make(attempt->arena, &c->project, &attempt->state, attempt->prune, &c->lessons,
                        &attempt->rollout, err) &&
           attempt_run(attempt, err) && finish(c, attempt, err);
}

static bool try_until_done(Converging *c, Error *err) {
    for (;;) {
        Arena arena = {0};
        Attempt attempt = {&arena, &c->remote, &c->project, c->options->prune};
        bool ok = try_once(c, &attempt, err);
        bool again = !ok && is_worth_retrying(c, &attempt, err);
        remote_rollback(&c->remote, &arena);
        if (again && c->committing)
            c->options->notice(arena_printf(&arena, "%s; planning again", attempt.refusal.message));
        arena_release(&arena);
        if (!again) return ok;
    }
}

Convergence converge(const ConvergeOptions *options, Error *err) {
    Converging c = {options, .remote.notice = options->notice};
    bool ok = project_read(&c.arena, &options->paths, UNSET_FAILS, &c.project, err) &&
              remote_open(&c.remote, options->url, err) && try_until_done(&c, err);
    remote_close(&c.remote);
    arena_release(&c.arena);
    if (ok) return CONVERGED;
    if (c.remote.lost) return CONVERGE_UNREACHABLE;
    if (interrupted()) error_fill(err, SQLSTATE_QUERY_CANCELED, "cancelled; nothing was changed");
    return CONVERGE_FAILED;
}
