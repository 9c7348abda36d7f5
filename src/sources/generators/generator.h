/* sources/generators/generator.h: made-up data, as a numbered series of steps.
 * Contract: a step's rows depend only on its number, its time and the source's options, so the
 *           number is all that a restart needs. The rows of one step land in one tick. */
#pragma once

#include "sources/connector.h"

/* The options of a load generator. All but the first are integers. The names are stored. */
#define GENERATOR_NAME "generator"
#define GENERATOR_TICK_INTERVAL "tick interval" /* In microseconds. */
#define GENERATOR_BATCH_SIZE "batch size"       /* Steps in a tick. */
#define GENERATOR_AS_OF "as of"
#define GENERATOR_UP_TO "up to"
#define GENERATOR_SEED "seed"
#define GENERATOR_MAX_CARDINALITY "max cardinality"

enum { GENERATOR_TABLES_MAX = 5, GENERATOR_COLUMNS_MAX = 10 };

typedef struct GeneratorTable {
    const char *name;
    struct {
        const char *name; /* NULL after the last. */
        TypeId type;
        bool has_watermark; /* It is never before its step's time. */
    } columns[GENERATOR_COLUMNS_MAX + 1];
} GeneratorTable;

typedef struct Step Step;

typedef struct LoadGenerator {
    const char *name;
    const GeneratorTable *tables; /* A lone one is the source itself; several are subsources. */
    size_t table_count;
    int64_t batch_size; /* The default. */
    void (*run)(Step *step);
} LoadGenerator;

extern const LoadGenerator counter_generator, auction_generator, nexmark_generator;

const LoadGenerator *generator_find(const char *name); /* NULL if there is none. */

typedef struct GeneratorSettings {
    int64_t interval_us, batch_size, as_of, up_to, seed;
    int64_t max_cardinality; /* 0 for none. */
} GeneratorSettings;

GeneratorSettings generator_settings(const LoadGenerator *generator, const Object *source);

/* How long `steps` take, in microseconds. */
static inline int64_t generator_span(const GeneratorSettings *settings, int64_t steps) {
    return (int64_t)((Int128)steps * settings->interval_us / settings->batch_size);
}

struct Step {
    const GeneratorSettings *settings;
    int64_t number; /* From 0. */
    int64_t time;   /* A timestamp. */
    uint64_t random;
    Delivery *delivery;
    size_t capacity;                               /* Of each batch. */
    const Object *relations[GENERATOR_TABLES_MAX]; /* NULL for a table that nobody asked for. */
    Batch batches[GENERATOR_TABLES_MAX];
};

void step_begin(Step *step, int64_t number, int64_t time);
void step_flush(Step *step); /* Hands the last rows to the delivery. */

/* Adds a row. The bytes of its values must last as long as the delivery. */
void step_emit(Step *step, int table, const Datum *row, int64_t weight);

/* From 0 to `bound` - 1. Never call these twice in one expression: C leaves the order open. */
int64_t step_random(Step *step, int64_t bound);
Bytes step_choose(Step *step, const char *const *words, size_t count);
#define STEP_CHOOSE(step, words) step_choose(step, words, COUNT_OF(words))
