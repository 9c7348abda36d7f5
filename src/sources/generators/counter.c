/* sources/generators/counter.c: 1, 2, 3 and so on. */
#include "sources/generators/generator.h"

static const GeneratorTable table = {"counter", {{"counter", TYPE_INT8}}};

static void run(Step *step) {
    int64_t value = step->number + 1, kept = step->settings->max_cardinality;
    step_emit(step, 0, &(Datum){.i = value}, 1);
    if (kept && value > kept) step_emit(step, 0, &(Datum){.i = value - kept}, -1);
}

const LoadGenerator counter_generator = {"counter", &table, 1, 1, run};
