#include "dataflow/lanes.h"

/* Probing for this many takes several times what waking a worker does. */
enum { LANE_ENTRIES = 1024 };

static Run *largest_run(const RunList *list, Run *largest) {
    for (size_t i = 0; i < run_list_len(list); i++)
        if (!largest || list->runs[i]->index->entries > largest->index->entries)
            largest = list->runs[i];
    return largest;
}

/* The key that about `part` in `parts` of the run's entries are before. */
static Bytes key_at(Run *run, size_t part, size_t parts, Error *damage) {
    size_t scaled = run->index->blocks * part;
    const Block *block = run_block(run, (uint32_t)(scaled / parts), damage);
    if (!block) return run_fence(run->index, run->index->blocks);
    Entry entry = block_entry(block, (uint32_t)(block->count * (scaled % parts) / parts));
    return entry_key(&entry);
}

static void add_lane(Lanes *lanes) {
    FlowContext *flow = lanes->op->flow;
    Lane *lane = arena_zalloc(&flow->arena, lanes->lane_size);
    lane->op = lanes->op;
    lane->damage = lanes->made.len ? ARENA_NEW(&flow->arena, Error) : &flow->damage;
    list_push(&flow->arena, &lanes->made, lane);
}

void lanes_start(Lanes *lanes, const RunList *older, const RunList *newer) {
    Run *run = largest_run(newer, largest_run(older, NULL));
    size_t most = MIN((size_t)pool_workers(op_pool(lanes->op)), (size_t)LANES_MAX);
    lanes->count = MAX(MIN(run ? run->index->entries / LANE_ENTRIES : 0, most), 1U);
    while (lanes->made.len < lanes->count) add_lane(lanes);
    Bytes from = {0};
    for (size_t i = 0; i < lanes->count; i++) {
        Lane *lane = lanes->made.items[i];
        bool is_last = i + 1 == lanes->count;
        lane->below = is_last ? (Bytes){0} : key_at(run, i + 1, lanes->count, lane->damage);
        cursor_open(&lane->changes, older, newer, lane->damage);
        cursor_scan(&lane->changes, from);
        lane_advance(lane);
        from = lane->below;
    }
}

bool lanes_have_more(const Lanes *lanes) {
    for (size_t i = 0; i < lanes->count; i++)
        if (lanes->made.items[i]->ahead.ptr) return true;
    return false;
}

typedef struct Turn {
    const Lanes *lanes;
    void (*task)(Lane *);
} Turn;

static void run_lane(void *context, size_t number) {
    const Turn *turn = context;
    turn->task(turn->lanes->made.items[number]);
}

void lanes_run(Lanes *lanes, void (*task)(Lane *)) {
    pool_run(op_pool(lanes->op), lanes->count, run_lane, &(Turn){lanes, task});
    for (size_t i = 1; i < lanes->count; i++)
        if (is_damaged(lanes->made.items[i]->damage))
            lanes->op->flow->damage = *lanes->made.items[i]->damage;
}

void lanes_close(Lanes *lanes, void (*close)(Lane *)) {
    for (size_t i = 0; i < lanes->made.len; i++) {
        Lane *lane = lanes->made.items[i];
        close(lane);
        cursor_close(&lane->changes);
        arena_release(&lane->arena);
    }
}
