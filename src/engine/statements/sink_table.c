/* engine/statements/sink_table.c: CREATE SINK ... INTO POSTGRES and INTO SQLITE. The target is
 * first touched when the sink runs, so a transaction that rolls back leaves nothing there. */
#include "engine/statements/create_sink.h"
#include "sinks/table.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool set_name(Command *command, Object *sink, const char *name, const OptionValue *value,
                     Error *err) {
    if (!option_store_string(command, sink, name, value, err)) return false;
    if (strlen(value->text) > NAME_MAX_BYTES) return option_invalid(name, "at most 63 bytes", err);
    return strcasecmp(value->text, PROGRESS_TABLE) != 0 ||
           option_invalid(name, "a name other than " PROGRESS_TABLE, err);
}

static bool require(const Object *sink, const char *option, const char *spelled, Error *err) {
    return object_option(sink, option) ||
           error_set(err, SQLSTATE_INVALID_OBJECT_DEFINITION, "a %s sink needs a %s",
                     object_option(sink, SINK_CONNECTOR)->value, spelled);
}

static bool define_postgres(Command *command, Object *sink, const CreateSink *definition,
                            Error *err) {
    static const OptionRule rules[] = {{SINK_TABLE, set_name}, {SINK_SCHEMA, set_name}};
    if (!options_apply(command, sink, &definition->options, rules, COUNT_OF(rules), "postgres sink",
                       err))
        return false;
    if (!object_option(sink, SINK_SCHEMA))
        object_add_option(sink, SINK_SCHEMA, "public", NO_OBJECT);
    return require(sink, SINK_TABLE, "TABLE", err);
}

/* The file if it exists, and else its folder, with links resolved. A link to nothing fails. */
static bool resolve(Command *command, const char *path, char out[static PATH_MAX], Error *err) {
    struct stat status;
    bool is_missing = lstat(path, &status) != 0 && errno == ENOENT;
    return realpath(is_missing ? dirname(arena_strdup(command->arena, path)) : path, out) ||
           error_errno(err, "could not use \"%s\"", path);
}

/* Any server's, known by its store. */
static bool is_in_data_directory(Command *command, char *path) {
    for (;; path = dirname(path)) {
        if (!access(arena_printf(command->arena, "%s/blocks.lmdb", path), F_OK)) return true;
        if (!strcmp(path, "/")) return false;
    }
}

static bool set_path(Command *command, Object *sink, const char *name, const OptionValue *value,
                     Error *err) {
    char resolved[PATH_MAX];
    if (!option_store_string(command, sink, name, value, err)) return false;
    if (*value->text != '/') return option_invalid(name, "an absolute path", err);
    return resolve(command, value->text, resolved, err) &&
           (!is_in_data_directory(command, resolved) ||
            option_invalid(name, "outside the data directory", err));
}

static bool define_sqlite(Command *command, Object *sink, const CreateSink *definition,
                          Error *err) {
    static const OptionRule rules[] = {{SINK_PATH, set_path}, {SINK_TABLE, set_name}};
    return options_apply(command, sink, &definition->options, rules, COUNT_OF(rules), "sqlite sink",
                         err) &&
           require(sink, SINK_PATH, "PATH", err) && require(sink, SINK_TABLE, "TABLE", err);
}

const SinkForm postgres_sink_form = {"postgres", .takes_connection = true, .takes_key = true,
                                     .is_table = true, .define = define_postgres};
const SinkForm sqlite_sink_form = {"sqlite", .takes_key = true, .is_table = true,
                                   .define = define_sqlite};
