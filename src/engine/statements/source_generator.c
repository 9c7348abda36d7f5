/* engine/statements/source_generator.c: CREATE SOURCE … FROM LOAD GENERATOR. */
#include "engine/statements/index.h"
#include "engine/statements/source_kinds.h"
#include "engine/statements/subsource.h"
#include "sources/generators/generator.h"
#include "values/datetime.h"

#include <inttypes.h>

/* These keep steps and times far from overflowing. */
#define TICKS_MAX INT64_C(1000000000000)
#define BATCH_SIZE_MAX INT64_C(1000000)
#define PAST_MAX_US (36500 * US_PER_DAY)

static bool store_between(Command *command, Object *source, const char *name,
                          const OptionValue *value, int64_t least, int64_t most, Error *err) {
    int64_t number;
    if (!option_integer(value, &number) || number < least || number > most)
        return option_invalid(
            name,
            arena_printf(command->arena, "an integer from %" PRId64 " to %" PRId64, least, most),
            err);
    option_add_integer(source, name, number);
    return true;
}

static bool set_count(Command *command, Object *source, const char *name, const OptionValue *value,
                      Error *err) {
    return store_between(command, source, name, value, 0, TICKS_MAX, err);
}

static bool set_batch_size(Command *command, Object *source, const char *name,
                           const OptionValue *value, Error *err) {
    return store_between(command, source, name, value, 1, BATCH_SIZE_MAX, err);
}

static bool set_cardinality(Command *command, Object *source, const char *name,
                            const OptionValue *value, Error *err) {
    if (generator_find(command->statement->source.generator) != &counter_generator)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "MAX CARDINALITY is only for COUNTER");
    return store_between(command, source, name, value, 1, TICKS_MAX, err);
}

static bool set_interval(Command *command, Object *source, const char *name,
                         const OptionValue *value, Error *err) {
    Datum parsed = {0};
    if (value->kind == OPTION_STRING &&
        !datum_parse(type_of(TYPE_INTERVAL), bytes_of_str(value->text), &command->env.style,
                     command->arena, &parsed, err))
        return false;
    Int128 micros = interval_span(parsed.interval);
    if (micros < US_PER_MS || micros > US_PER_DAY)
        return option_invalid(name, "an interval from '1ms' to '1 day'", err);
    option_add_integer(source, name, (int64_t)micros);
    return true;
}

static const OptionRule rules[] = {
    {GENERATOR_TICK_INTERVAL, set_interval},
    {GENERATOR_BATCH_SIZE, set_batch_size},
    {GENERATOR_AS_OF, set_count},
    {GENERATOR_UP_TO, set_count},
    {GENERATOR_SEED, set_count},
    {GENERATOR_MAX_CARDINALITY, set_cardinality},
};

static bool check_settings(const GeneratorSettings *settings, Error *err) {
    if (settings->as_of > settings->up_to)
        return option_invalid(GENERATOR_AS_OF, "at most UP TO", err);
    return settings->as_of <= PAST_MAX_US / settings->interval_us ||
           option_invalid(GENERATOR_AS_OF, "less than 100 years of ticks", err);
}

static bool define_table(Object *relation, const GeneratorTable *table, bool retracts, Error *err) {
    for (size_t c = 0; table->columns[c].name; c++) {
        if (!ddl_add_column(relation, table->columns[c].name, type_of(table->columns[c].type), err))
            return false;
        relation->columns.items[c].not_null = true;
        relation->columns.items[c].has_floor = table->columns[c].has_watermark;
    }
    relation->append_only = relation->layout.chunked = !retracts;
    return !retracts || index_add_key(relation, (SortKey){.column = 0}, err);
}

static bool add_subsource(Command *command, const Object *source, const GeneratorTable *table,
                          const char *alias, Error *err) {
    Object *subsource =
        subsource_new(command, source, alias ? alias : table->name, table->name, err);
    if (!subsource || !define_table(subsource, table, false, err)) return false;
    ddl_put(command, subsource);
    return true;
}

/* Its position among the generator's subsources, or -1. */
static int find_table(const LoadGenerator *generator, const AstName *name) {
    for (size_t t = 0; generator->table_count > 1 && t < generator->table_count; t++)
        if (!name->schema && !strcmp(generator->tables[t].name, name->name)) return (int)t;
    return -1;
}

static bool add_named(Command *command, const Object *source, const LoadGenerator *generator,
                      const SourceTables *tables, Error *err) {
    bool seen[GENERATOR_TABLES_MAX] = {0};
    for (size_t i = 0; i < tables->named.len; i++) {
        const SourceTable *named = &tables->named.items[i];
        int t = find_table(generator, &named->upstream);
        if (t < 0) {
            error_fill(err, SQLSTATE_UNDEFINED_TABLE, "load generator %s has no table \"%s\"",
                       generator->name, named->upstream.name);
        } else if (seen[t]) {
            error_fill(err, SQLSTATE_DUPLICATE_TABLE, "table \"%s\" is named twice",
                       named->upstream.name);
        } else if (add_subsource(command, source, &generator->tables[t], named->alias, err)) {
            seen[t] = true;
            continue;
        }
        error_position(err, named->upstream.offset);
        return false;
    }
    return true;
}

static bool define(Command *command, Object *source, Error *err) {
    const CreateSource *definition = &command->statement->source;
    const LoadGenerator *generator =
        definition->generator ? generator_find(definition->generator) : NULL;
    if (!generator) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "this load generator is not supported");
        error_hint(err, "Use COUNTER, AUCTION or NEXMARK.");
        return false;
    }
    object_add_option(source, GENERATOR_NAME, generator->name, NO_OBJECT);
    if (!options_apply(command, source, &definition->options, rules, COUNT_OF(rules),
                       "load generator", err))
        return false;
    GeneratorSettings settings = generator_settings(generator, source);
    if (!check_settings(&settings, err)) return false;
    if (definition->tables.named.len)
        return add_named(command, source, generator, &definition->tables, err);
    if (generator->table_count == 1)
        return define_table(source, generator->tables, settings.max_cardinality, err);
    for (size_t t = 0; t < generator->table_count; t++)
        if (!add_subsource(command, source, &generator->tables[t], NULL, err)) return false;
    return true;
}

const SourceKind generator_source_kind = {"load-generator", CLAUSE_TABLES, define};
