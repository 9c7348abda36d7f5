/* engine/core/operator_stats.c: reads the relations' meters and sketches, from any thread. */
#include "dataflow/flow_meter.h"
#include "engine/core/core.h"

static OperatorStatsList read_meter(const Relation *relation, int64_t now_ms, Arena *arena) {
    const FlowMeter *meter = relation->meter;
    OperatorStatsList list = {0};
    for (size_t i = 0; i < meter->count; i++) {
        OpMeter *op = &meter->ops[i];
        list_push(arena, &list,
                  (OperatorStats){
                      op->rows_in, op->rows_out, relation->cache_bytes ? op->cache_bytes : 0,
                      (double)op->busy_ns / NS_PER_SECOND, hot_keys_list(op->keys, now_ms, arena)});
    }
    for (size_t i = 0; i < relation->state.spines.len; i++) {
        const NamedSpine *named = &relation->state.spines.items[i];
        if (named->owner < list.len)
            list.items[named->owner].state_bytes += (int64_t)spine_totals(named->spine).bytes;
    }
    return list;
}

OperatorStatsList engine_operator_stats(Engine *engine, const Object *object, Arena *arena) {
    OperatorStatsList list = {0};
    int64_t now_ms = clock_wall_us() / 1000;
    mutex_lock(&engine->graph.mutex);
    const Relation *relation = graph_find(&engine->graph, object->id);
    if (relation && relation->meter && bytes_equal(relation->object->plan, object->plan))
        list = read_meter(relation, now_ms, arena);
    mutex_unlock(&engine->graph.mutex);
    return list;
}

HotKeyList engine_hot_keys(Engine *engine, ObjectId id, Arena *arena) {
    int64_t now_ms = clock_wall_us() / 1000;
    mutex_lock(&engine->graph.mutex);
    const Relation *relation = graph_find(&engine->graph, id);
    HotKeyList list = hot_keys_list(relation ? relation->hot_keys : NULL, now_ms, arena);
    mutex_unlock(&engine->graph.mutex);
    return list;
}
