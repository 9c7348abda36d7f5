#include "engine/statements/time_options.h"

#include "engine/statements/options.h"
#include "planner/recomputable.h"
#include "sources/event_time.h"

static bool check_needs_watermark(const Object *relation, Error *err) {
    const char *name = object_option(relation, OPTION_IDLE_TIMEOUT) ? "IDLE TIMEOUT"
                       : object_option(relation, OPTION_MAX_FUTURE) ? "MAX FUTURE"
                                                                    : NULL;
    if (!name || event_time_of(relation).column >= 0) return true;
    error_fill(err, SQLSTATE_INVALID_PARAMETER_VALUE, "%s needs a WATERMARK", name);
    error_hint(err, "Add WATERMARK FOR c AS c - INTERVAL '5 seconds' to the list of columns.");
    return false;
}

static bool refuse_retention(Command *command, const Object *source, const Object *reader,
                             const char *how, Error *err) {
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot set RETAIN ROWS on %s while %s %s",
               ddl_describe(command, source), ddl_describe(command, reader), how);
    error_hint(err, "Drop that first. A materialized view can then be created again.");
    return false;
}

/* Expiry retracts rows from an index, and must retract nothing from a view. */
static bool detach_index(Command *command, const Object *source, const Object *index, Error *err) {
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *reader = catalog_at(command->catalog, i);
        if (reader->plan.len && id_list_has(&reader->depends_on, index->id))
            return refuse_retention(command, source, reader, "reads one of its indexes", err);
    }
    Object *edited = ddl_edit(command, index);
    edited->append_only = false;
    ddl_put(command, edited);
    return true;
}

/* An index on a plain view would keep rows that the view no longer has. */
static bool prepare_retention(Command *command, const Object *source, Error *err) {
    if (!object_option(source, OPTION_RETAIN_ROWS)) return true;
    if (!source->append_only) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "RETAIN ROWS needs an append-only source");
        error_hint(err, "Source \"%s\" needs its rows to apply updates and deletes.", source->name);
        return false;
    }
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *index = catalog_at(command->catalog, i);
        if (index->kind != OBJECT_INDEX) continue;
        if (index->plan.len && view_scans(index, source->id))
            return refuse_retention(command, source, index, "maintains a plain view of it", err);
        if (index->parent == source->id && index->append_only &&
            !detach_index(command, source, index, err))
            return false;
    }
    return true;
}

static void copy_option(Object *to, const Object *from, const char *name) {
    const ObjectOption *option = object_option(from, name);
    if (!option) return;
    object_remove_option(to, name);
    object_add_option(to, name, option->value, NO_OBJECT);
}

bool source_settle_time_options(Command *command, const Object *source, Error *err) {
    if (!check_needs_watermark(source, err)) return false;
    if (!object_has_subsources(source)) return prepare_retention(command, source, err);
    const Object *old;
    for (size_t i = 0; (old = catalog_child(command->catalog, source->id, i)); i++) {
        if (!object_is_subsource(old)) continue;
        Object *subsource = ddl_edit(command, old);
        copy_option(subsource, source, OPTION_RETAIN_ROWS);
        copy_option(subsource, source, OPTION_RETAIN_HISTORY);
        copy_option(subsource, source, OPTION_RETAIN_DEAD_LETTERS);
        if (!prepare_retention(command, subsource, err)) return false;
        ddl_put(command, subsource);
    }
    return true;
}

bool table_set_options(Command *command, Object *table, const OptionList *options, Error *err) {
    static const OptionRule rules[] = {{OPTION_MAX_FUTURE, option_store_duration},
                                       {OPTION_RETAIN_HISTORY, option_store_duration},
                                       {OPTION_RETAIN_DEAD_LETTERS, option_store_duration}};
    return options_apply(command, table, options, rules, COUNT_OF(rules), "table", err) &&
           check_needs_watermark(table, err);
}
