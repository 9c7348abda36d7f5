#include "engine/sequence.h"

#include <inttypes.h>

/* Each is stored as an option of this name. */
enum { START, INCREMENT, MINIMUM, MAXIMUM, CYCLE, CACHE, PARAMETER_COUNT };
static const char *const parameter_names[] = {"start",    "increment", "minvalue",
                                              "maxvalue", "cycle",     "cache"};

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
    bool below = values[START] < values[MINIMUM];
    return (!below && values[START] <= values[MAXIMUM]) ||
           error_set(err, state, "START value (%" PRId64 ") cannot be %s (%" PRId64 ")",
                     values[START], below ? "less than MINVALUE" : "greater than MAXVALUE",
                     values[below ? MINIMUM : MAXIMUM]);
}

bool sequence_create(Command *command, const Object *table, Column *column,
                     const OptionList *options, Error *err) {
    TypeId type = column->type.id;
    if (type != TYPE_INT2 && type != TYPE_INT4 && type != TYPE_INT8)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "identity column type must be smallint, integer, or bigint");
    Parameters parameters = {0};
    if (!read_parameters(command, options, &parameters, err) ||
        !complete_parameters(&parameters, type_info(type), err))
        return false;
    Object *sequence = ddl_new(command, OBJECT_SEQUENCE, table->schema,
                               ddl_choose_name(command, table, column->name, "seq"));
    sequence->owner = table->owner;
    sequence->parent = table->id;
    object_add_option(sequence, "as", type_info(type)->name, NO_OBJECT);
    for (int at = 0; at < CACHE; at++)
        object_add_option(sequence, parameter_names[at],
                          arena_printf(command->arena, "%" PRId64, parameters.values[at]),
                          NO_OBJECT);
    ddl_put(command, sequence);
    column->sequence = sequence->id;
    column->not_null = true;
    return true;
}

void sequence_restart(Command *command, Column *column) {
    Object *sequence = ddl_edit(command, catalog_get(command->catalog, column->sequence));
    ddl_remove(command, sequence->id);
    column->sequence = sequence->id = txn_new_id(command->txn);
    ddl_put(command, sequence);
}

static __int128 parameter(const Object *sequence, int at) {
    return strtoll(object_option(sequence, parameter_names[at])->value, NULL, 10);
}

SequenceInfo sequence_info(const Object *sequence) {
    return (SequenceInfo){type_by_name(object_option(sequence, "as")->value)->id,
                          (int64_t)parameter(sequence, START),
                          (int64_t)parameter(sequence, INCREMENT),
                          (int64_t)parameter(sequence, MINIMUM),
                          (int64_t)parameter(sequence, MAXIMUM),
                          parameter(sequence, CYCLE)};
}

bool sequence_next(Engine *engine, const Catalog *catalog, ObjectId id, int64_t *value,
                   Error *err) {
    const Object *sequence = catalog_get(catalog, id);
    if (!sequence || sequence->kind != OBJECT_SEQUENCE)
        return error_set(err, SQLSTATE_UNDEFINED_TABLE, "sequence %u does not exist", id);
    __int128 start = parameter(sequence, START), step = parameter(sequence, INCREMENT);
    __int128 end = parameter(sequence, step > 0 ? MAXIMUM : MINIMUM);
    __int128 steps = engine_next_value(engine, id) - 1, first_round = (end - start) / step + 1;
    if (steps >= first_round) {
        if (!parameter(sequence, CYCLE))
            return error_set(err, SQLSTATE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED,
                             "nextval: reached %s value of sequence \"%s\" (%" PRId64 ")",
                             step > 0 ? "maximum" : "minimum", sequence->name, (int64_t)end);
        start = parameter(sequence, step > 0 ? MINIMUM : MAXIMUM);
        steps = (steps - first_round) % ((end - start) / step + 1);
    }
    *value = (int64_t)(start + steps * step);
    return true;
}
