/* engine/statements/source_repair.c: ALTER SOURCE … ADD COLUMN and RETRY DEAD LETTERS, for when
 * the records of a topic have outgrown its source. */
#include "engine/retry.h"
#include "engine/session_state.h"
#include "engine/statements/index.h"
#include "engine/statements/refusal.h"
#include "engine/statements/source_columns.h"
#include "engine/statements/source_format.h"
#include "engine/statements/subsource.h"
#include "sources/records.h"

#include <inttypes.h>

/* `*out` is NULL under IF EXISTS if there is none. */
static bool find_source(Command *command, const Object **out, Error *err) {
    const Statement *statement = command->statement;
    if (!ddl_lookup(command, &statement->name, OBJECT_SOURCE, statement->if_exists, out, err))
        return false;
    return !*out || subsource_refuse(command, *out, "alter", err);
}

static bool has_column_from(const Object *source, const char *origin) {
    for (size_t i = 0; i < source->options.len; i++) {
        const ObjectOption *option = &source->options.items[i];
        if (!strcmp(option->name, SOURCE_COLUMN) && !strncmp(option->value, origin, strlen(origin)))
            return true;
    }
    return false;
}

static bool check_new_column(const Object *source, const TableDef *added, Error *err) {
    if (object_option(source, SOURCE_CHANGES))
        return refuse_feature(
            "cannot add a column under ENVELOPE CHANGES, since retractions would not "
            "match the rows that have been read",
            "Drop the source and create it again.", -1, err);
    if (!object_option(source, SOURCE_VALUE_FORMAT))
        return refuse_feature("cannot add a column to a source of this type",
                              "Its columns are those of what it reads.", -1, err);
    if (source_takes_whole_values(source))
        return refuse_feature(
            "cannot add a column to a source whose one column takes the whole record",
            "Compute the column in a view.", -1, err);
    if (added->constraints.len || added->columns.items[0].not_null)
        return refuse_feature("a column that is added to a source cannot have constraints",
                              "It is NULL in the rows that have been read.", -1, err);
    return true;
}

/* A reader schema is kept for as long as it has every column's field. */
static bool check_decodable(Command *command, Object *source, Error *err) {
    if (records_open(command->catalog, source, NULL, NULL, command->arena, err)) return true;
    return object_option(source, SOURCE_VALUE_REGISTRY) &&
           source_refresh_schema(command, source, err) &&
           records_open(command->catalog, source, NULL, NULL, command->arena, err);
}

static void widen_csv(Object *source) {
    const ObjectOption *option = object_option(source, SOURCE_VALUE_WIDTH);
    if (!option) return;
    int64_t width = strtoll(option->value, NULL, 10);
    object_remove_option(source, SOURCE_VALUE_WIDTH);
    option_add_integer(source, SOURCE_VALUE_WIDTH, width + 1);
}

/* No stored row is touched: entries and chunks read as NULL in the columns that they lack. */
static bool add_column(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const ColumnDef *column = statement->table.columns.items;
    const Object *old;
    if (!find_source(command, &old, err)) return false;
    if (!old) return true;
    if (object_find_column(old, column->name) >= 0) {
        error_fill(err, SQLSTATE_DUPLICATE_COLUMN, "column \"%s\" of source \"%s\" already exists",
                   column->name, old->name);
        if (statement->if_not_exists)
            session_notice(command->session, "%s, skipping", err->message);
        return statement->if_not_exists;
    }
    Object *source = ddl_edit(command, old);
    widen_csv(source);
    if (!check_new_column(old, &statement->table, err) || !source_add_field(source, column, err) ||
        !check_decodable(command, source, err))
        return false;
    ddl_record_alter(command, source);
    ddl_put(command, source);
    index_widen_all(command, source);
    return true;
}

static bool check_retryable(const Object *source, Error *err) {
    if (!object_option(source, SOURCE_TOPIC))
        return refuse_feature("only a Kafka source can retry its dead letters",
                              "Read them from freshet_catalog.dead_letters.", -1, err);
    if (!source->append_only)
        return refuse_feature(
            "cannot retry dead letters under this envelope, since a later record may "
            "have replaced or deleted their keys",
            "Produce the current value of each key again.", -1, err);
    for (size_t c = 0; c < source->columns.len; c++)
        if (source->columns.items[c].has_floor)
            return refuse_feature(
                "cannot retry dead letters for a source with a watermark, since their "
                "windows may have closed",
                "Read them from freshet_catalog.dead_letters.", -1, err);
    if (has_column_from(source, COLUMN_TIMESTAMP) || has_column_from(source, COLUMN_HEADERS) ||
        has_column_from(source, COLUMN_HEADER))
        return refuse_feature(
            "cannot retry dead letters for a source that includes timestamps or headers, "
            "which they do not keep",
            "Produce the records again.", -1, err);
    return true;
}

static bool retry_dead_letters(Command *command, Error *err) {
    const Object *source;
    if (!find_source(command, &source, err)) return false;
    if (!source) return true;
    if (!check_retryable(source, err)) return false;
    if (block_is_open(command->session))
        return error_set(err, SQLSTATE_ACTIVE_SQL_TRANSACTION,
                         "RETRY DEAD LETTERS cannot run inside a transaction block");
    RetryCounts counts;
    if (!engine_retry_dead_letters(txn_engine(command->txn), source, command->env.cancel, &counts,
                                   err))
        return false;
    session_notice(command->session, "dead letters decoded: %" PRId64 ", still failing: %" PRId64,
                   counts.decoded, counts.failed);
    return true;
}

const StatementClass add_source_column_class = {"ALTER SOURCE", ACCESS_DDL, .run = add_column};
/* As DDL, it has the lock that keeps the definition still and other retries out. */
const StatementClass retry_dead_letters_class = {"ALTER SOURCE", ACCESS_DDL,
                                                 .run = retry_dead_letters};
