/* engine/sequence.c: defining sequences, with CREATE and ALTER SEQUENCE. */
#include "engine/sequence.h"

#include <inttypes.h>

/* Each is stored as an option of this name. */
enum { START, INCREMENT, MINIMUM, MAXIMUM, CYCLE, CACHE, PARAMETER_COUNT };
static const char *const parameter_names[] = {"start",    "increment", "minvalue",
                                              "maxvalue", "cycle",     "cache"};

#define OPTION_FIRST_ID "first id" /* Only once it has been restarted. */
#define OPTION_COLUMN "column"     /* Its position, only once it is no longer that one's default. */

typedef struct Parameters {
    int64_t values[PARAMETER_COUNT];
    bool given[PARAMETER_COUNT];
} Parameters;

static bool read_parameters(Command *command, const OptionList *options, Parameters *out,
                            Error *err) {
    bool seen[PARAMETER_COUNT] = {0};
    for (size_t i = 0; i < options->len; i++) {
        const Option *option = &options->items[i];
        bool negated = !strncmp(option->name, "no ", 3);
        size_t at = 0;
        while (at < CACHE && strcmp(parameter_names[at], option->name + (negated ? 3 : 0)) != 0)
            at++;
        if (seen[at]) {
            error_fill(err, SQLSTATE_SYNTAX_ERROR, "conflicting or redundant options");
            return error_position(err, option->offset), false;
        }
        seen[at] = true;
        if (negated) continue;
        Datum value = {.i = true};
        if (at != CYCLE && !datum_parse(type_of(TYPE_INT8), bytes_of_str(option->value.text),
                                        &command->env.style, command->arena, &value, err))
            return false;
        out->values[at] = value.i;
        out->given[at] = true;
    }
    return true;
}

static bool check_within(const char *what, int64_t value, int64_t minimum, int64_t maximum,
                         Error *err) {
    bool below = value < minimum;
    return (!below && value <= maximum) ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "%s value (%" PRId64 ") cannot be %s (%" PRId64 ")", what, value,
                     below ? "less than MINVALUE" : "greater than MAXVALUE",
                     below ? minimum : maximum);
}

static bool complete_parameters(Parameters *parameters, const TypeInfo *type, Error *err) {
    int64_t highest = INT64_MAX >> (64 - 8 * type->length), lowest = -highest - 1;
    int64_t *values = parameters->values;
    if (!parameters->given[INCREMENT]) values[INCREMENT] = 1;
    bool rises = values[INCREMENT] > 0;
    if (!parameters->given[MINIMUM]) values[MINIMUM] = rises ? 1 : lowest;
    if (!parameters->given[MAXIMUM]) values[MAXIMUM] = rises ? highest : -1;
    if (!parameters->given[START]) values[START] = values[rises ? MINIMUM : MAXIMUM];

    const char *state = SQLSTATE_INVALID_PARAMETER_VALUE;
    if (!values[INCREMENT]) return error_set(err, state, "INCREMENT must not be zero");
    for (int at = MAXIMUM; at >= MINIMUM; at--)
        if (values[at] < lowest || values[at] > highest)
            return error_set(err, state,
                             "%s (%" PRId64 ") is out of range for sequence data type %s",
                             at == MINIMUM ? "MINVALUE" : "MAXVALUE", values[at], type->sql_name);
    if (values[MINIMUM] >= values[MAXIMUM])
        return error_set(err, state,
                         "MINVALUE (%" PRId64 ") must be less than MAXVALUE (%" PRId64 ")",
                         values[MINIMUM], values[MAXIMUM]);
    return check_within("START", values[START], values[MINIMUM], values[MAXIMUM], err);
}

static bool define(Command *command, Object *sequence, TypeId type, const OptionList *options,
                   Error *err) {
    if (type != TYPE_INT2 && type != TYPE_INT4 && type != TYPE_INT8)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "%s type must be smallint, integer, or bigint",
                         sequence->parent ? "identity column" : "sequence");
    Parameters parameters = {0};
    if (!read_parameters(command, options, &parameters, err) ||
        !complete_parameters(&parameters, type_info(type), err))
        return false;
    for (int at = 0; at < CACHE; at++)
        object_add_option(sequence, parameter_names[at],
                          arena_printf(command->arena, "%" PRId64, parameters.values[at]),
                          NO_OBJECT);
    object_add_option(sequence, "type", type_info(type)->name, NO_OBJECT);
    ddl_put(command, sequence);
    return true;
}

bool sequence_create(Command *command, const Object *table, Column *column,
                     const OptionList *options, Error *err) {
    Object *sequence = ddl_new(command, OBJECT_SEQUENCE, table->schema,
                               ddl_choose_name(command, table, column->name, "seq"));
    sequence->owner = table->owner;
    sequence->parent = table->id;
    column->sequence = sequence->id;
    column->not_null = true;
    return define(command, sequence, column->type.id, options, err);
}

static int64_t parameter(const Object *sequence, int at) {
    return strtoll(object_option(sequence, parameter_names[at])->value, NULL, 10);
}

SequenceInfo sequence_info(const Object *sequence) {
    return (SequenceInfo){type_by_name(object_option(sequence, "type")->value)->id,
                          parameter(sequence, START),
                          parameter(sequence, INCREMENT),
                          parameter(sequence, MINIMUM),
                          parameter(sequence, MAXIMUM),
                          parameter(sequence, CYCLE)};
}

void sequence_detach(Command *command, const Object *table, Column *column) {
    const Object *old = catalog_get(command->catalog, column->sequence);
    if (!old) return;
    Object *sequence = ddl_edit(command, old);
    object_add_option(sequence, OPTION_COLUMN,
                      arena_printf(command->arena, "%td", column - table->columns.items),
                      NO_OBJECT);
    ddl_put(command, sequence);
    column->sequence = NO_OBJECT;
}

const Object *sequence_of_column(const Catalog *catalog, const Object *table, size_t column) {
    const Object *child;
    for (size_t i = 0; (child = catalog_child(catalog, table->id, i)); i++)
        if (child->kind == OBJECT_SEQUENCE &&
            (child->id == table->columns.items[column].sequence ||
             object_option_int(child, OPTION_COLUMN, -1) == (int64_t)column))
            return child;
    return NULL;
}

ObjectId sequence_first_id(const Object *sequence) {
    return (ObjectId)object_option_int(sequence, OPTION_FIRST_ID, sequence->id);
}

static void repoint_names(BoundSql *sql, ObjectId from, ObjectId to) {
    for (size_t i = 0; i < sql->names.len; i++)
        if (sql->names.items[i].object == from) sql->names.items[i].object = to;
}

static void repoint(Object *user, ObjectId from, ObjectId to) {
    repoint_names(&user->body, from, to);
    for (size_t i = 0; i < user->checks.len; i++)
        repoint_names(&user->checks.items[i].condition, from, to);
    for (size_t i = 0; i < user->columns.len; i++) {
        Column *column = &user->columns.items[i];
        repoint_names(&column->default_value, from, to);
        if (column->sequence == from) column->sequence = to;
    }
    for (size_t i = 0; i < user->depends_on.len; i++)
        if (user->depends_on.items[i] == from) user->depends_on.items[i] = to;
}

const Object *sequence_restart(Command *command, const Object *old) {
    Object *sequence = ddl_edit(command, old);
    if (!object_option(old, OPTION_FIRST_ID))
        object_add_option(sequence, OPTION_FIRST_ID, arena_printf(command->arena, "%u", old->id),
                          NO_OBJECT);
    sequence->id = txn_new_id(command->txn);
    ddl_remove(command, old->id);
    ddl_put(command, sequence);
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *other = catalog_at(command->catalog, i);
        if (other->id != old->parent && !id_list_has(&other->depends_on, old->id)) continue;
        Object *user = ddl_edit(command, other);
        repoint(user, old->id, sequence->id);
        ddl_put(command, user);
    }
    return sequence;
}

static bool create_sequence(Command *command, Error *err) {
    const CreateSequence *definition = &command->statement->sequence;
    Type type = type_of(TYPE_INT8);
    Object *sequence;
    return ddl_create(command, OBJECT_SEQUENCE, &sequence, err) &&
           (!definition->type || plan_type(definition->type, &type, err)) &&
           (!sequence || define(command, sequence, type.id, &definition->options, err));
}

static bool restart_sequence(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const Object *old;
    if (!ddl_lookup(command, &statement->name, OBJECT_SEQUENCE, statement->if_exists, &old, err))
        return false;
    if (!old) return true;
    SequenceInfo info = sequence_info(old);
    Datum value = {.i = info.start};
    if (statement->restart_at &&
        !datum_parse(type_of(TYPE_INT8), bytes_of_str(statement->restart_at), &command->env.style,
                     command->arena, &value, err))
        return false;
    return check_within("RESTART", value.i, info.minimum, info.maximum, err) &&
           sequence_set(command, sequence_restart(command, old), value.i, false, err);
}

const StatementClass create_sequence_class = {"CREATE SEQUENCE", ACCESS_DDL,
                                              .run = create_sequence};
const StatementClass restart_sequence_class = {"ALTER SEQUENCE", ACCESS_DDL,
                                               .run = restart_sequence};
