/* The paths that large data takes. Builders spill only after tens of megabytes. This makes them do
 * it at random instead, so that small writes reach the store before their commit too, and are only
 * named in the log. */
#include "arrangements/builder.h"
#include "arrangements/merger.h"
#include "simulation.h"

WRAP(builder_add_batch);
void __wrap_builder_add_batch(Builder *builder, const Layout *layout, const Batch *batch) {
    __real_builder_add_batch(builder, layout, batch);
    if (!builder->spill || !one_in(30)) return;
    builder_spill(builder);
    world->tally.spills++;
}

WRAP(merger_submit);
void __wrap_merger_submit(Merger *merger, size_t bytes, MergeTask *task, void *arg) {
    world->tally.large_merges++;
    __real_merger_submit(merger, bytes, task, arg);
}
