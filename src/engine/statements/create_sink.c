/* engine/statements/create_sink.c: the part of CREATE SINK that all connectors share. The engine
 * starts a sink when its object is committed. */
#include "engine/statements/create_sink.h"

#include "catalog/time_options.h"
#include "engine/statements/index.h"
#include "engine/statements/materialized_view.h"
#include "engine/statements/source_format.h"

#include <openssl/rand.h>

static bool define_discard(Command *command, Object *sink, const CreateSink *definition,
                           Error *err) {
    object_add_option(sink, SINK_ONLY_COUNTS, "true", NO_OBJECT);
    return !definition->options.len ||
           error_set(err, SQLSTATE_SYNTAX_ERROR, "a discard sink takes no options");
}

static const SinkForm discard_sink_form = {"discard", .define = define_discard};

static const SinkForm *const forms[] = {
    &discard_sink_form, &kafka_sink_form,   &postgres_sink_form,
    &sqlite_sink_form,  &webhook_sink_form,
};

static const SinkForm *find_form(const CreateSink *definition, Error *err) {
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (!strcmp(forms[i]->connector, definition->connector)) return forms[i];
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "sinks into %s are not supported",
               definition->connector);
    error_hint(err, "Use INTO KAFKA, POSTGRES, SQLITE, WEBHOOK or DISCARD.");
    error_position(err, definition->connector_offset);
    return NULL;
}

static bool check_clauses(const SinkForm *form, const CreateSink *definition, Error *err) {
    const struct {
        const char *name;
        bool given, taken, needed;
    } clauses[] = {
        {"CONNECTION", definition->connection.name, form->takes_connection, form->takes_connection},
        {"HEADER", definition->headers.len, form->takes_headers},
        {"KEY", definition->key.len, form->takes_key, form->is_table},
        {"FORMAT", definition->format.type, form->takes_format},
        {"ENVELOPE", definition->has_envelope, form->takes_format},
    };
    for (size_t i = 0; i < COUNT_OF(clauses); i++)
        if (clauses[i].given ? !clauses[i].taken : clauses[i].needed)
            return error_set(err, SQLSTATE_SYNTAX_ERROR, "a %s sink %s %s", form->connector,
                             clauses[i].given ? "takes no" : "needs a", clauses[i].name);
    return true;
}

static bool set_snapshot(Command *command, Object *sink, const char *name, const OptionValue *value,
                         Error *err) {
    bool snapshot;
    if (!option_bool(name, value, &snapshot, err)) return false;
    if (!snapshot) object_add_option(sink, SINK_NO_SNAPSHOT, "true", NO_OBJECT);
    return true;
}

static bool set_delivery(Command *command, Object *sink, const char *name, const OptionValue *value,
                         Error *err) {
    int choice = option_choice(value, (const char *const[]){"exactly once", "at least once", NULL});
    if (choice == 1) object_add_option(sink, SINK_AT_LEAST_ONCE, "true", NO_OBJECT);
    return choice >= 0 || option_invalid(name, "'exactly once' or 'at least once'", err);
}

static bool set_with_options(Command *command, Object *sink, const SinkForm *form, Error *err) {
    const OptionRule rules[] = {{"snapshot", set_snapshot},
                                {OPTION_LATENCY_BUDGET, option_store_duration},
                                {"delivery", form->takes_format ? set_delivery : NULL}};
    if (!options_apply(command, sink, &command->statement->sink.with, rules, COUNT_OF(rules),
                       arena_printf(command->arena, "%s sink", form->connector), err))
        return false;
    if (!form->is_table || !object_option(sink, SINK_NO_SNAPSHOT)) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "a %s sink cannot leave out its snapshot",
               form->connector);
    error_hint(err, "Its table always holds all of the relation's rows. Filter them in a view.");
    return false;
}

static bool set_uuid(Object *sink, Error *err) {
    uint8_t bytes[16];
    if (RAND_bytes(bytes, sizeof bytes) != 1)
        return error_set(err, SQLSTATE_INTERNAL_ERROR, "could not generate random bytes");
    bytes[6] = (bytes[6] & 0x0f) | 0x40; /* Version 4 of RFC 9562. */
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    Buf text = {.arena = &sink->arena};
    for (size_t i = 0; i < sizeof bytes; i++)
        buf_printf(&text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
    object_add_option(sink, SINK_UUID, buf_cstr(&text), NO_OBJECT);
    return true;
}

static bool covers_a_key(const Object *sink, const Compiled *compiled) {
    for (size_t k = 0; k < compiled->keys.len; k++) {
        const IntList *key = &compiled->keys.items[k];
        size_t covered = 0;
        while (covered < key->len && index_key_has(sink, key->items[covered])) covered++;
        if (covered == key->len) return true;
    }
    return false;
}

static bool refuse_key(Command *command, const Object *sink, const Compiled *compiled, Error *err) {
    error_fill(err, SQLSTATE_INVALID_COLUMN_REFERENCE,
               "cannot prove that the rows of \"%s\" are unique on this KEY",
               command->statement->sink.relation.name);
    Buf names = {.arena = command->arena};
    for (size_t i = 0; i < compiled->key.len; i++)
        buf_printf(&names, "%s%s", i ? ", " : "", sink->columns.items[compiled->key.items[i]].name);
    if (names.len) error_detail(err, "They are unique on (%s).", buf_cstr(&names));
    error_hint(err, "Include the columns of its primary key, GROUP BY or DISTINCT ON. If you know "
                    "that the key is unique, add NOT ENFORCED.");
    return false;
}

static bool set_key(Command *command, Object *sink, const Compiled *compiled, Error *err) {
    const CreateSink *definition = &command->statement->sink;
    for (size_t i = 0; i < definition->key.len; i++) {
        const char *name = definition->key.items[i];
        int column = object_find_column(sink, name);
        if (column < 0)
            return error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                             "column \"%s\" named in key does not exist", name);
        if (index_key_has(sink, column))
            return error_set(err, SQLSTATE_DUPLICATE_COLUMN, "column \"%s\" appears twice in key",
                             name);
        if (!index_add_key(sink, (SortKey){column}, err)) return false;
    }
    if (!definition->key.len || covers_a_key(sink, compiled)) return true;
    if (!definition->not_enforced) return refuse_key(command, sink, compiled, err);
    object_add_option(sink, SINK_UNPROVED_KEY, "true", NO_OBJECT);
    return true;
}

static bool read_relation(Command *command, Object *sink, Error *err) {
    const CreateSink *definition = &command->statement->sink;
    Planner planner;
    QueryPlan query;
    if (!view_planner(command, sink, &planner, err)) return false;
    const Object *relation = plan_find_relation(&planner, &definition->relation, err);
    if (!relation || !plan_relation(&planner, relation, PLAN_USE_MAINTAINED, &query, err) ||
        !ddl_add_query_columns(sink, &query.columns, &(StringList){0}, err))
        return false;
    if (ddl_uses_temporary(command, &query.depends_on))
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "sinks must not use temporary tables or views");
    for (size_t i = 0; i < sink->columns.len; i++)
        sink->columns.items[i].not_null = relation->columns.items[i].not_null;
    object_add_option(sink, SINK_RELATION, NULL, relation->id);
    view_store_plan(sink, &query);
    if (set_key(command, sink, &query.compiled, err)) return true;
    error_position(err, definition->key_offset);
    return false;
}

static bool has_its_columns(const Object *sink, const Object *relation) {
    for (size_t c = 0; c < sink->columns.len; c++) {
        const Column *own = &sink->columns.items[c];
        const Column *read = c < relation->columns.len ? &relation->columns.items[c] : NULL;
        if (!read || strcmp(own->name, read->name) != 0 || own->type.id != read->type.id ||
            own->type.mod != read->type.mod || own->not_null > read->not_null)
            return false;
    }
    return true;
}

/* A topic cannot refuse a second row for a key, as a table does, so the plan must notice it. */
static SortKeyList watched_key(const Object *sink) {
    const SinkForm *const *form = forms;
    while (strcmp((*form)->connector, object_option(sink, SINK_CONNECTOR)->value) != 0) form++;
    return object_option(sink, SINK_UNPROVED_KEY) && !(*form)->is_table ? sink->layout.key
                                                                        : (SortKeyList){0};
}

static bool refuse_relation(Command *command, const Object *sink, const Object *relation,
                            const char *needed, Error *err) {
    error_fill(err, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
               "sink \"%s\" cannot go on with \"%s\": it relies on %s", sink->name, relation->name,
               needed);
    error_hint(err, "Drop the sink and create it again.");
    catalog_blame(command->catalog, sink->id, "", "", err);
    return false;
}

bool sink_replan(Command *command, Object *sink, Error *err) {
    const Object *relation =
        catalog_get(command->catalog, object_option(sink, SINK_RELATION)->object);
    Planner planner;
    QueryPlan query;
    if (!has_its_columns(sink, relation))
        return refuse_relation(command, sink, relation,
                               "its columns' names, types, order and NOT NULLs", err);
    if (!view_planner(command, sink, &planner, err) ||
        !plan_sink_input(&planner, relation, sink->columns.len, watched_key(sink), &query, err))
        return false;
    view_store_plan(sink, &query);
    if (object_option(sink, SINK_ADDS_ONLY) && !sink->append_only)
        return refuse_relation(command, sink, relation, "its rows never being removed", err);
    return !sink->layout.key.len || object_option(sink, SINK_UNPROVED_KEY) ||
           covers_a_key(sink, &query.compiled) ||
           refuse_relation(command, sink, relation, "its key", err);
}

static bool create_sink(Command *command, Error *err) {
    const CreateSink *definition = &command->statement->sink;
    const SinkForm *form = find_form(definition, err);
    if (!form || !check_clauses(form, definition, err)) return false;
    const char *action = arena_printf(command->arena, "create a %s sink", form->connector);
    Object *sink;
    if ((!form->takes_connection && !access_require_superuser(command, action, err)) ||
        !ddl_create(command, OBJECT_SINK, &sink, err))
        return false;
    if (!sink) return true;
    object_add_option(sink, SINK_CONNECTOR, form->connector, NO_OBJECT);
    if (form->takes_connection && !source_use_connection(command, sink, &definition->connection,
                                                         form->connector, SINK_CONNECTION, err))
        return false;
    if (!set_uuid(sink, err) || !set_with_options(command, sink, form, err) ||
        !read_relation(command, sink, err) || !form->define(command, sink, definition, err))
        return false;
    ddl_put(command, sink);
    return true;
}

const StatementClass create_sink_class = {"CREATE SINK", ACCESS_DDL, .run = create_sink};
