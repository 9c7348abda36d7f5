/* engine/statements/materialized_view.c: CREATE, ALTER and REFRESH MATERIALIZED VIEW. The commit
 * fills a new view. replace.c deals with one that must be filled again. */
#include "engine/statements/materialized_view.h"
#include "catalog/time_options.h"
#include "engine/statements/options.h"
#include "engine/statements/replace.h"
#include "planner/event_time.h"
#include "values/timezone.h"

static bool set_on_error(Command *command, Object *view, const char *name, const OptionValue *value,
                         Error *err) {
    int choice = option_choice(value, (const char *const[]){"fail", "skip", NULL});
    view->skip_errors = choice == 1;
    return choice >= 0 || option_invalid(name, "FAIL or SKIP", err);
}

static bool set_time_zone(Command *command, Object *view, const char *name,
                          const OptionValue *value, Error *err) {
    if (value->kind != OPTION_STRING) return option_invalid(name, "a string", err);
    const TimeZone *zone = timezone_find(value->text, err);
    if (zone) view->time_zone = arena_strdup(&view->arena, timezone_name(zone));
    return zone != NULL;
}

static bool set_state_cleanup(Command *command, Object *view, const char *name,
                              const OptionValue *value, Error *err) {
    bool cleans;
    if (view->plan.len)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "STATE CLEANUP can only be set when a view is created or replaced");
    if (!option_bool(name, value, &cleans, err)) return false;
    if (!cleans) object_add_option(view, OPTION_KEEP_STATE, "true", NO_OBJECT);
    return true;
}

static bool set_partial_history(Command *command, Object *view, const char *name,
                                const OptionValue *value, Error *err) {
    bool is_allowed;
    if (!option_bool(name, value, &is_allowed, err)) return false;
    object_remove_option(view, name);
    if (is_allowed) object_add_option(view, name, "true", NO_OBJECT);
    return true;
}

static bool set_options(Command *command, Object *view, const OptionList *options, Error *err) {
    static const OptionRule rules[] = {
        {"on error", set_on_error},
        {"time zone", set_time_zone},
        {OPTION_RETAIN_HISTORY, option_store_duration},
        {OPTION_LATENCY_BUDGET, option_store_duration},
        {OPTION_PARTIAL_HISTORY, set_partial_history},
        {"state cleanup", set_state_cleanup},
    };
    return options_apply(command, view, options, rules, COUNT_OF(rules), "materialized view", err);
}

bool view_planner(Command *command, const Object *view, Planner *out, Error *err) {
    Env *env = ARENA_NEW(command->arena, Env);
    env->cancel = command->env.cancel;
    *out = command_planner(command);
    out->params = NULL;
    out->env = env;
    if (view->time_zone) env->style.zone = timezone_find(view->time_zone, err);
    return !view->time_zone || env->style.zone;
}

void view_store_plan(Object *view, const QueryPlan *query) {
    const Compiled *compiled = &query->compiled;
    Buf bytes = {.arena = &view->arena};
    plan_save(compiled->plan, &bytes);
    view->plan = buf_bytes(&bytes);
    view->semantics = SEMANTICS_VERSION;
    view->stored = true;
    view->zoned = query->zoned;
    view->append_only = plan_root(compiled->plan)->append_only;
    object_add_dependencies(view, &query->depends_on);
}

static bool add_event_time(const Planner *planner, Object *view, Compiled *compiled, Error *err) {
    if (object_option(view, OPTION_EMIT_ON_CLOSE) &&
        !(compiled->plan = plan_emit_on_close(compiled->plan, planner->env, planner->arena, err)))
        return false;
    Plan *plan = arena_memdup(planner->arena, compiled->plan, sizeof *plan);
    plan->keeps_state = object_option(view, OPTION_KEEP_STATE);
    compiled->plan = plan;
    const bool *timed = plan_timed_columns(plan, planner->env, planner->arena);
    for (size_t c = 0; c < view->columns.len; c++) view->columns.items[c].has_floor = timed[c];
    return true;
}

static bool store_plan(const Planner *planner, Object *view, QueryPlan *query, Error *err) {
    const Compiled *compiled = &query->compiled;
    if (!add_event_time(planner, view, &query->compiled, err)) return false;
    view_store_plan(view, query);
    view->unique = compiled->has_key;
    view->layout.key = (SortKeyList){0};
    for (size_t i = 0; compiled->has_key && i < compiled->key.len; i++)
        list_push(&view->arena, &view->layout.key, (SortKey){compiled->key.items[i]});
    return true;
}

bool view_replan(Command *command, Object *view, Error *err) {
    Planner planner;
    QueryPlan query;
    return view_planner(command, view, &planner, err) &&
           plan_definition(&planner, view, PLAN_USE_MAINTAINED, &query, err) &&
           store_plan(&planner, view, &query, err);
}

static bool new_view(Command *command, const Object **old, Object **view, Error *err) {
    const Statement *statement = command->statement;
    const Object *schema = ddl_target_schema(command, &statement->name, false, err);
    if (!schema) return false;
    *old = statement->or_replace ? catalog_find(command->catalog, schema->id, statement->name.name)
                                 : NULL;
    if (!*old) return ddl_create(command, OBJECT_MATERIALIZED_VIEW, view, err);
    if ((*old)->kind != OBJECT_MATERIALIZED_VIEW)
        return error_set(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a materialized view",
                         (*old)->name);
    *view = ddl_new(command, OBJECT_MATERIALIZED_VIEW, schema->id, statement->name.name);
    (*view)->create_sql = ddl_statement_text(command, &(*view)->arena);
    return access_require_owner(command, *old, err);
}

static bool create_materialized_view(Command *command, Error *err) {
    const CreateView *definition = &command->statement->view;
    if (definition->no_data) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "WITH NO DATA is not supported");
        error_hint(err, "A materialized view is always filled and up to date.");
        return false;
    }
    const Object *old;
    Object *view;
    if (!new_view(command, &old, &view, err)) return false;
    if (!view) return true;
    Planner planner;
    QueryPlan query;
    if (!set_options(command, view, &definition->with, err) ||
        !view_planner(command, view, &planner, err) ||
        !plan_view(&planner, definition->query, definition->query_range, PLAN_USE_MAINTAINED,
                   &query, err) ||
        !ddl_add_query_columns(view, &query.columns, &definition->columns, err))
        return false;
    if (ddl_uses_temporary(command, &query.depends_on))
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "materialized views must not use temporary tables or views");
    view->body = object_copy_sql(view, &query.sql);
    if (definition->emits_on_close)
        object_add_option(view, OPTION_EMIT_ON_CLOSE, "true", NO_OBJECT);
    if (!store_plan(&planner, view, &query, err)) return false;
    if (!old) return ddl_put(command, view), true;
    object_copy_access(view, old);
    object_copy_comments(view, old);
    return replace_maintained(command, old, view, err);
}

static const char *zone_of(const Object *view) { return view->time_zone ? view->time_zone : "UTC"; }

static bool alter_materialized_view(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const Object *old;
    if (!ddl_lookup(command, &statement->name, OBJECT_MATERIALIZED_VIEW, statement->if_exists, &old,
                    err))
        return false;
    if (!old) return true;
    Object *view = ddl_edit(command, old);
    if (!set_options(command, view, &statement->options, err)) return false;
    ddl_record_alter(command, view);
    if (!strcmp(zone_of(view), zone_of(old))) return ddl_put(command, view), true;
    view->body.zone = zone_of(view);
    return view_replan(command, view, err) && replace_maintained(command, old, view, err);
}

static bool refresh(Command *command, Error *err) {
    const Object *view =
        ddl_find(command, &command->statement->name, OBJECT_MATERIALIZED_VIEW, err);
    return view && access_require_owner(command, view, err);
}

const StatementClass create_materialized_view_class = {"CREATE MATERIALIZED VIEW", ACCESS_DDL,
                                                       .run = create_materialized_view};
const StatementClass alter_materialized_view_class = {"ALTER MATERIALIZED VIEW", ACCESS_DDL,
                                                      .run = alter_materialized_view};
const StatementClass refresh_class = {"REFRESH MATERIALIZED VIEW", ACCESS_READS, .run = refresh};
