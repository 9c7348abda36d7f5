#include "engine/core/timing.h"

#include "engine/core/core.h"

typedef struct Timing {
    Engine *engine;
    TickTimes *times;
    Arena *arena;
} Timing;

static Passage passage_of(const Timing *timing, const Arrival *arrival) {
    const TickTimes *times = timing->times;
    return (Passage){timing->engine->graph.tick, times->published_ns,
                     .us = {
                         [STAGE_DECODE] = elapsed_us(arrival->received_ns, arrival->decoded_ns),
                         [STAGE_QUEUE] = elapsed_us(arrival->decoded_ns, times->started_ns),
                         [STAGE_COMPUTE] = elapsed_us(times->started_ns, times->computed_ns),
                         [STAGE_SYNC] = elapsed_us(times->computed_ns, times->synced_ns),
                         [STAGE_PUBLISH] = elapsed_us(times->synced_ns, times->published_ns),
                     }};
}

static void add_wave(Timing *timing, Origin origin, const Arrival *arrival) {
    if (!origin.relation || !arrival->records) return;
    size_t count = arrival->cohorts.len;
    Wave wave = {{arena_alloc(timing->arena, count * sizeof(Passage)), count}};
    Passage passage = passage_of(timing, arrival);
    for (size_t i = 0; i < count; i++) {
        passage.records = arrival->cohorts.items[i].records;
        passage.us[STAGE_RECEIVE] = arrival->cohorts.items[i].age_us;
        wave.passages.items[i] = passage;
    }
    Tracer *tracer = timing->engine->recorder.tracer;
    if (tracer)
        wave.links =
            tracer_sample(tracer, origin.relation->object, arrival, &passage, timing->arena);
    list_push(NULL, &timing->times->trace.waves, wave);
    list_push(NULL, &timing->times->origins, origin);
}

static void add_commit(Timing *timing, const Commit *commit) {
    for (size_t i = 0; commit->admitted && i < commit->writes.len; i++) {
        const Write *write = &commit->writes.items[i];
        if (write->object->kind != OBJECT_TABLE) continue;
        Cohort rows = {0, (int64_t)run_list_totals(write->runs).entries};
        add_wave(timing, (Origin){graph_find(&timing->engine->graph, write->object->id)},
                 &(Arrival){commit->arrived_ns, commit->arrived_ns, .cohorts = {&rows, 1},
                            .records = rows.records});
    }
}

static int64_t part_size(const DeliveryPart *part) {
    return (int64_t)(part->rows.len + run_list_totals(part->runs).entries);
}

/* `part` in `whole` of each cohort, rounded so that the parts add up; and at least one record. */
static Arrival share_of(const Arrival *arrival, int64_t part, int64_t whole, Arena *arena) {
    Arrival share = {arrival->received_ns, arrival->decoded_ns};
    int64_t seen = 0;
    for (size_t i = 0; i < arrival->cohorts.len; i++) {
        Cohort cohort = arrival->cohorts.items[i];
        seen += cohort.records;
        int64_t due = (int64_t)(((Int128)seen * part + whole / 2) / whole);
        cohort.records = MAX(due, seen == arrival->records) - share.records;
        share.records += cohort.records;
        if (cohort.records) list_push(arena, &share.cohorts, cohort);
    }
    return share;
}

/* Cohorts are not kept by table, so subsources share them in proportion to their rows. */
static void add_subsources(Timing *timing, Relation *source, const Delivery *delivery) {
    int64_t whole = 0;
    for (size_t i = 0; i < delivery->parts.len; i++) whole += part_size(&delivery->parts.items[i]);
    for (size_t i = 0; whole && i < delivery->parts.len; i++) {
        const DeliveryPart *part = &delivery->parts.items[i];
        if (!part_size(part)) continue;
        Arrival share = share_of(&delivery->arrival, part_size(part), whole, timing->arena);
        add_wave(timing, (Origin){graph_find(&timing->engine->graph, part->relation), source},
                 &share);
    }
}

static void add_parcel(Timing *timing, const Parcel *parcel) {
    if (!parcel->admitted) return;
    const Delivery *delivery = parcel->delivery;
    ObjectId id = parcel->inbox->object->id;
    Relation *source = graph_find(&timing->engine->graph, id);
    if (delivery->parts.len && delivery->parts.items[0].relation != id)
        add_subsources(timing, source, delivery);
    else
        add_wave(timing, (Origin){source}, &delivery->arrival);
}

static size_t word_count(const Timing *timing) {
    return (timing->times->trace.waves.len + 63) / 64;
}

static uint64_t *waves_of(Timing *timing, Relation *relation) {
    if (relation->waves) return relation->waves;
    list_push(NULL, &timing->times->reached, relation);
    return relation->waves = ARENA_ARRAY(timing->arena, uint64_t, word_count(timing));
}

static void mark_origins(Timing *timing) {
    for (size_t i = 0; i < timing->times->origins.len; i++) {
        const Origin *origin = &timing->times->origins.items[i];
        uint64_t bit = UINT64_C(1) << i % 64;
        waves_of(timing, origin->relation)[i / 64] |= bit;
        if (origin->parent) waves_of(timing, origin->parent)[i / 64] |= bit;
    }
}

static void pass_on_waves(Timing *timing, const Relation *relation) {
    if (!relation->waves || !relation->change) return;
    for (size_t i = 0, words = word_count(timing); i < relation->consumers.len; i++) {
        uint64_t *waves = waves_of(timing, relation->consumers.items[i]);
        for (size_t w = 0; w < words; w++) waves[w] |= relation->waves[w];
    }
}

/* What a view or a sink takes up to the tick that shows it is part of filling it. */
static bool is_counted(const Relation *relation, int64_t tick) {
    return latency_is_measured(relation->object) &&
           (!object_is_maintained(relation->object) ||
            (relation->born_at && relation->born_at < tick && !relation->suspension));
}

static void spread_waves(Timing *timing) {
    const Graph *graph = &timing->engine->graph;
    mark_origins(timing);
    for (size_t i = 0; i < graph->touched.len; i++) pass_on_waves(timing, graph->touched.items[i]);
    for (size_t i = 0; i < timing->times->reached.len; i++) {
        Relation *relation = timing->times->reached.items[i];
        if (is_counted(relation, graph->tick))
            list_push(NULL, &timing->times->trace.reaches,
                      (Reach){relation->object, relation->waves, relation->change});
        relation->waves = NULL;
    }
}

void timing_count_tick(Engine *engine, const Tick *tick, TickTimes *times,
                       const CommitList *commits, const ParcelList *parcels, Arena *arena) {
    if (!INSTRUMENTED) return;
    Timing timing = {engine, times, arena};
    times->trace.published_ns = times->published_ns;
    times->trace.waves.len = times->trace.reaches.len = times->origins.len = times->reached.len = 0;
    if (tick->catalog) recorder_follow_catalog(&engine->recorder, tick->catalog);
    for (size_t i = 0; i < commits->len; i++) add_commit(&timing, commits->items[i]);
    for (size_t i = 0; i < parcels->len; i++) add_parcel(&timing, parcels->items[i]);
    if (times->trace.waves.len) spread_waves(&timing);
    recorder_count(&engine->recorder, &times->trace);
}

void timing_release(TickTimes *times) {
    list_free(&times->trace.waves);
    list_free(&times->trace.reaches);
    list_free(&times->origins);
    list_free(&times->reached);
}

bool engine_latency(Engine *engine, const Object *object, LatencyReport *out) {
    return recorder_report(&engine->recorder, object, out);
}
