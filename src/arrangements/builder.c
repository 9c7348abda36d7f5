#include "arrangements/builder.h"

#include "arrangements/run_writer.h"

#define RUN_INPUT_BYTES (64 * MB)

enum { ITEMS_KEPT = 32768, PART_ITEMS = 4096, PARTS_MAX = 8 };

static void write_items(const SortItem *items, size_t len, RunWriter *writer) {
    for (size_t i = 0; i < len;) {
        Entry sums[WRITE_GROUP];
        size_t count = 0;
        for (; i < len && count < WRITE_GROUP; count += sums[count].weight != 0) {
            sort_prefetch(items, i, len);
            sums[count] = *items[i].entry;
            while (++i < len && items[i].word == items[i - 1].word &&
                   !entry_compare(items[i].entry, &sums[count]))
                sums[count].weight = weight_add(sums[count].weight, items[i].entry->weight);
        }
        run_writer_add(writer, sums, count);
    }
}

static Run *write_whole(Builder *builder, SortItem *spare, Store *store) {
    size_t len = builder->items.len;
    sort_entries(builder->items.items, spare, len);
    for (;; store = NULL) {
        Error err;
        Run *run;
        RunWriter writer = run_writer_begin(len, store, &err);
        write_items(builder->items.items, len, &writer);
        if (run_writer_finish(&writer, &run)) return run;
        if (!builder->refusal) builder->refusal = error_copy(&err);
    }
}

typedef struct Parts {
    SortPart ranges[PARTS_MAX];
    RunWriter writers[PARTS_MAX];
    size_t len; /* Of them all. */
} Parts;

static void write_part(void *context, size_t number) {
    Parts *parts = context;
    const SortPart *range = &parts->ranges[number];
    RunWriter writer = run_writer_begin(parts->len, NULL, NULL);
    sort_part(range);
    write_items(range->items + range->start, range->end - range->start, &writer);
    parts->writers[number] = writer;
}

static Run *write_in_parts(Builder *builder, SortItem *spare, size_t most) {
    Parts parts = {.len = builder->items.len};
    size_t count =
        sort_split(builder->items.items, spare, parts.len, most, &builder->arena, parts.ranges);
    pool_run(builder->pool, count, write_part, &parts);
    for (size_t i = 1; i < count; i++) run_writer_append(&parts.writers[0], &parts.writers[i]);
    return run_writer_finish_in_memory(&parts.writers[0]);
}

static void end_run(Builder *builder, Store *store) {
    size_t len = builder->items.len;
    if (!len) return;
    SortItem *spare = arena_alloc(&builder->arena, len * sizeof *spare);
    size_t parts =
        MIN(MIN(len / PART_ITEMS, (size_t)pool_workers(builder->pool)), (size_t)PARTS_MAX);
    Run *run = parts > 1 && !store ? write_in_parts(builder, spare, parts)
                                   : write_whole(builder, spare, store);
    if (run && run->store) spill_quota_charge(builder->quota, run->index->bytes);
    if (run) run_list_append(&builder->runs, run_list_new(&run, 1));
    run_release(run);
    builder->items.len = 0;
    arena_reset(&builder->arena);
}

static void add_entries(Builder *builder, const Entry *entries, size_t len) {
    for (size_t i = 0; i < len; i++) list_push(NULL, &builder->items, sort_item(&entries[i]));
    if (builder->arena.size < RUN_INPUT_BYTES) return;
    bool may_spill = spill_quota_admits(builder->quota, builder->spill, builder->arena.size);
    end_run(builder, may_spill ? builder->spill : NULL);
}

void builder_add(Builder *builder, const Entry *entry, int64_t weight) {
    Entry *copy = arena_alloc(&builder->arena, sizeof *copy + entry->len + ENCODING_SLACK);
    *copy = (Entry){(const uint8_t *)(copy + 1), entry->key_len, entry->len, weight};
    if (entry->len) memcpy(copy + 1, entry->ptr, entry->len); /* A row of NULLs has no bytes. */
    add_entries(builder, copy, 1);
}

void builder_add_batch(Builder *builder, const Layout *layout, const Batch *batch) {
    if (batch->len) add_entries(builder, layout_encode(layout, batch, &builder->arena), batch->len);
}

void builder_spill(Builder *builder) { end_run(builder, builder->spill); }

bool builder_check_spills(const Builder *builder, Error *err) {
    if (builder->refusal) *err = *builder->refusal;
    return !builder->refusal && spill_quota_check(builder->quota, err);
}

static void forget_refusal(Builder *builder) {
    free(builder->refusal);
    builder->refusal = NULL;
}

RunList *builder_finish(Builder *builder) {
    end_run(builder, NULL);
    forget_refusal(builder);
    if (builder->items.cap > ITEMS_KEPT) list_free(&builder->items);
    RunList *runs = builder->runs;
    builder->runs = NULL;
    return runs;
}

void builder_release(Builder *builder) {
    forget_refusal(builder);
    arena_release(&builder->arena);
    list_free(&builder->items);
    run_list_release(builder->runs);
    builder->runs = NULL;
}
