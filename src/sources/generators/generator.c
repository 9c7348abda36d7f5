#include "sources/generators/generator.h"

#include "base/split_mix.h"
#include "values/datetime.h"

const LoadGenerator *generator_find(const char *name) {
    static const LoadGenerator *const generators[] = {&counter_generator, &auction_generator,
                                                      &nexmark_generator};
    for (size_t i = 0; i < COUNT_OF(generators); i++)
        if (!strcmp(generators[i]->name, name)) return generators[i];
    return NULL;
}

GeneratorSettings generator_settings(const LoadGenerator *generator, const Object *source) {
    return (GeneratorSettings){
        .interval_us = object_option_int(source, GENERATOR_TICK_INTERVAL, US_PER_SECOND),
        .batch_size = object_option_int(source, GENERATOR_BATCH_SIZE, generator->batch_size),
        .as_of = object_option_int(source, GENERATOR_AS_OF, 0),
        .up_to = object_option_int(source, GENERATOR_UP_TO, INT64_MAX),
        .seed = object_option_int(source, GENERATOR_SEED, 0),
        .max_cardinality = object_option_int(source, GENERATOR_MAX_CARDINALITY, 0)};
}

void step_begin(Step *step, int64_t number, int64_t time) {
    step->number = number;
    step->time = time;
    uint64_t seed = (uint64_t)step->settings->seed, state = split_mix(&seed) + (uint64_t)number;
    step->random = split_mix(&state);
}

static void flush_table(Step *step, int table) {
    Batch *batch = &step->batches[table];
    if (batch->len)
        list_push(&step->delivery->arena, &step->delivery->parts,
                  (DeliveryPart){step->relations[table]->id, *batch});
    *batch = (Batch){0};
}

void step_flush(Step *step) {
    for (int table = 0; table < GENERATOR_TABLES_MAX; table++) flush_table(step, table);
}

void step_emit(Step *step, int table, const Datum *row, int64_t weight) {
    if (!step->relations[table]) return;
    const TypeList *types = &step->relations[table]->layout.types;
    Batch *batch = &step->batches[table];
    if (!batch->len)
        *batch = batch_new(&step->delivery->arena, types->items, types->len, step->capacity);
    for (size_t c = 0; c < batch->width; c++) batch->columns[c].values[batch->len] = row[c];
    batch->weights[batch->len++] = weight;
    if (batch->len == step->capacity) flush_table(step, table);
}

int64_t step_random(Step *step, int64_t bound) {
    return (int64_t)((Int128)split_mix(&step->random) * bound >> 64);
}

Bytes step_choose(Step *step, const char *const *words, size_t count) {
    return bytes_of_str(words[step_random(step, (int64_t)count)]);
}
