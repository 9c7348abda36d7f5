/* engine/core/relation_stats.c: reads the relations' counts, meters and sketches, from any thread.
 */
#include "dataflow/flow_meter.h"
#include "engine/core/core.h"
#include "sources/event_time.h"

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

bool engine_relation_stats(Engine *engine, ObjectId id, RelationStats *out) {
    mutex_lock(&engine->graph.mutex);
    const Relation *relation = graph_find(&engine->graph, id);
    if (relation) {
        *out = (RelationStats){spine_totals(relation->rows).weight, (int64_t)relation->cache_bytes,
                               (double)relation->cpu_ns / NS_PER_SECOND};
        out->changes = relation->changes;
        out->busy_seconds = (double)relation_step_ns(relation) / NS_PER_SECOND;
        out->error_rows = spine_totals(relation->errors).weight;
        int column = event_time_of(relation->object).column;
        out->watermark = column < 0 ? NO_EVENT_TIME : relation->floors[column];
        const Object *next = engine->filling ? catalog_get(engine->filling, id) : NULL;
        out->is_being_replaced =
            relation->successor || (next && next->version != relation->object->version);
        out->failing = relation->blame;
        out->suspended = relation->failure && relation->suspension;
        out->unfilled = out->failing && relation->blame->is_unfilled;
        if (out->failing) out->failure = *relation->blame->failure;
        for (size_t i = 0; i < relation->state.spines.len; i++)
            out->state_bytes += (int64_t)spine_totals(relation->state.spines.items[i].spine).bytes;
    }
    mutex_unlock(&engine->graph.mutex);
    return relation;
}
