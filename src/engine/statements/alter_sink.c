/* engine/statements/alter_sink.c: ALTER SINK. After SET FROM, the target is sent the rows that
 * differ.
 */
#include "catalog/time_options.h"
#include "engine/sql_edit.h"
#include "engine/sql_text.h"
#include "engine/statements/create_sink.h"
#include "engine/statements/options.h"
#include "engine/statements/replace.h"
#include "parser/parser.h"

/* So that SHOW CREATE gives a sink that reads `relation`. */
static bool respell(Command *command, Object *sink, const Object *relation, Error *err) {
    Arena *arena = command->arena;
    StatementList statements;
    SqlEdits edits = {arena};
    if (!parse_statements(arena, sink->create_sql, &statements, err)) return false;

    sql_replace(
        &edits,
        parse_name_at(arena, sink->create_sql, statements.items[0]->sink.relation.offset).range,
        sql_full_name(arena, command->catalog, relation->schema, relation->name));
    sink->create_sql =
        arena_strdup(&sink->arena, sql_apply(&edits, &(BoundSql){sink->create_sql}).text);
    return true;
}

static bool check_readable(Command *command, const Object *sink, const Object *relation,
                           Error *err) {
    if (catalog_is_temporary(command->catalog, relation))
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "sinks must not use temporary tables or views");
    if (relation->columns.len == sink->columns.len) return true;
    error_fill(err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
               "sink \"%s\" writes %zu columns, but \"%s\" has %zu", sink->name, sink->columns.len,
               relation->name, relation->columns.len);
    error_hint(err, "Read a view with the same columns, or drop the sink and create it again.");
    catalog_blame(command->catalog, sink->id, "", "", err);
    return false;
}

static bool set_sink_relation(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const Object *old;
    if (!ddl_lookup(command, &statement->name, OBJECT_SINK, statement->if_exists, &old, err))
        return false;
    if (!old) return true;
    Planner planner = command_planner(command);
    const Object *relation = plan_find_relation(&planner, &statement->sink.relation, err);
    if (!relation || !check_readable(command, old, relation, err)) return false;
    Object *sink = ddl_edit(command, old);
    ((ObjectOption *)object_option(sink, SINK_RELATION))->object = relation->id;
    object_reset_dependencies(sink);
    return respell(command, sink, relation, err) && sink_replan(command, sink, err) &&
           replace_maintained(command, old, sink, err);
}

static bool alter_sink(Command *command, Error *err) {
    static const OptionRule rules[] = {
        {OPTION_LATENCY_BUDGET, option_store_duration}, {"snapshot", NULL}, {"delivery", NULL}};
    const Statement *statement = command->statement;
    const Object *old;
    if (!ddl_lookup(command, &statement->name, OBJECT_SINK, statement->if_exists, &old, err))
        return false;
    if (!old) return true;
    Object *sink = ddl_edit(command, old);
    if (!options_apply(command, sink, &statement->options, rules, COUNT_OF(rules), "sink", err))
        return false;
    ddl_record_alter(command, sink);
    ddl_put(command, sink);
    return true;
}

const StatementClass alter_sink_class = {"ALTER SINK", ACCESS_DDL, .run = alter_sink};
const StatementClass set_sink_relation_class = {"ALTER SINK", ACCESS_DDL, .run = set_sink_relation};
