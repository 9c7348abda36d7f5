#include "engine/latency/tracer.h"

#include "base/log.h"
#include "base/split_mix.h"
#include "connections/http.h"
#include "engine/latency/otlp.h"

#include <math.h>
#include <stdio.h>
#include <sys/random.h>

enum { TRACES_PER_SECOND = 100, QUEUE_SPANS = 4096, TIMEOUT_MS = 5000 };
#define GATHER_NS (200 * NS_PER_MS)
#define REST_NS (5 * NS_PER_SECOND) /* After a failure, nothing is sampled for this long. */
#define TRACES_PATH "/v1/traces"

typedef LIST(Span) SpanList;

/* A token bucket, kept as the time at which it was empty. */
typedef struct Rate {
    int64_t empty_ns;
} Rate;

struct Tracer {
    Arena arena;
    const char *url;
    HttpClient *client;
    Cancel stop;
    Thread thread;
    bool is_failing;
    _Atomic int64_t rest_until_ns;

    /* The sampling thread's. Each kind of trace has its own rate, so neither starves the other. */
    double ratio, owed;
    Rate started, continued;

    Mutex mutex;
    Cond changed;
    SpanList queue;
    uint64_t random;
};

static void export(Tracer *tracer, const SpanList *spans) {
    Buf body = {0};
    otlp_encode(spans->items, spans->len, &body);
    const char *header = "Content-Type: application/json";
    HttpAnswer answer =
        http_send(tracer->client, &(HttpRequest){tracer->url, {&header, 1}, buf_bytes(&body)});
    buf_free(&body);
    if (tracer->stop.reason) return;
    bool failed = answer.failure || answer.status / 100 != 2;
    if (failed) tracer->rest_until_ns = clock_monotonic_ns() + REST_NS;
    if (failed == tracer->is_failing) return;
    tracer->is_failing = failed;
    if (!failed)
        log_event(LOG_LEVEL_INFO, LOG_FIELDS("traces"), "the collector is taking traces again");
    else if (answer.failure)
        log_event(LOG_LEVEL_WARNING, LOG_FIELDS("traces"), "traces are being dropped: %s",
                  answer.failure);
    else
        log_event(LOG_LEVEL_WARNING, LOG_FIELDS("traces"),
                  "traces are being dropped: the collector answered %d", answer.status);
}

static bool take_spans(Tracer *tracer, SpanList *out) {
    mutex_lock(&tracer->mutex);
    while (!tracer->queue.len && !tracer->stop.reason) cond_wait(&tracer->changed, &tracer->mutex);
    int64_t until = clock_monotonic_ns() + GATHER_NS;
    while (!tracer->stop.reason && cond_wait_until(&tracer->changed, &tracer->mutex, until)) {
    }
    *out = tracer->queue;
    tracer->queue = (SpanList){0};
    mutex_unlock(&tracer->mutex);
    return !tracer->stop.reason;
}

static void *run_exports(void *arg) {
    SpanList spans;
    for (; take_spans(arg, &spans); list_free(&spans)) export(arg, &spans);
    list_free(&spans);
    return NULL;
}

/* The endpoint may be the collector's root, as OTEL_EXPORTER_OTLP_ENDPOINT is, or the whole URL. */
static const char *traces_url(const char *endpoint, Arena *arena) {
    int end = (int)strcspn(endpoint, "?"), len = end, path_len = (int)strlen(TRACES_PATH);
    while (len && endpoint[len - 1] == '/') len--;
    if (len >= path_len && !strncmp(endpoint + len - path_len, TRACES_PATH, (size_t)path_len))
        len -= path_len;
    return arena_printf(arena, "%.*s" TRACES_PATH "%s", len, endpoint, endpoint + end);
}

Tracer *tracer_open(TraceConfig config, Error *err) {
    Tracer *tracer = mem_zalloc(sizeof *tracer);
    tracer->ratio = config.ratio;
    tracer->url = traces_url(config.endpoint, &tracer->arena);
    tracer->client = http_open(&(HttpConfig){TIMEOUT_MS, &tracer->stop}, &tracer->arena);
    if (getrandom(&tracer->random, sizeof tracer->random, 0) < 0)
        tracer->random = (uint64_t)clock_monotonic_ns();
    if (thread_start(&tracer->thread, "traces", run_exports, tracer, err)) return tracer;
    arena_release(&tracer->arena);
    free(tracer);
    return NULL;
}

void tracer_close(Tracer *tracer) {
    if (!tracer) return;
    mutex_lock(&tracer->mutex);
    tracer->stop.reason = CANCEL_SHUTDOWN;
    cond_wake(&tracer->changed);
    mutex_unlock(&tracer->mutex);
    thread_join(tracer->thread);
    list_free(&tracer->queue);
    arena_release(&tracer->arena);
    free(tracer);
}

/* The functions from here to `trace_record` need the mutex. */
static void make_id(Tracer *tracer, uint8_t *id, size_t len) {
    for (size_t at = 0; at < len; at += sizeof(uint64_t)) {
        uint64_t word = split_mix(&tracer->random) | 1; /* Zero is no id. */
        memcpy(id + at, &word, sizeof word);
    }
}

static Span child_of(Tracer *tracer, const SpanContext *parent, Stage stage, const char *object) {
    Span span = {*parent, .stage = stage};
    memcpy(span.parent, parent->span, sizeof span.parent);
    make_id(tracer, span.context.span, sizeof span.context.span);
    snprintf(span.object, sizeof span.object, "%s", object);
    return span;
}

static void enqueue(Tracer *tracer, Span span, int64_t start_us, int64_t us) {
    span.start_us = start_us;
    span.end_us = start_us + us;
    if (!tracer->queue.len) cond_wake(&tracer->changed);
    list_push(NULL, &tracer->queue, span);
}

static int64_t wall_us_at(int64_t monotonic_ns) {
    return clock_wall_us() - elapsed_us(monotonic_ns, clock_monotonic_ns());
}

static bool may_trace(const Tracer *tracer, Rate *rate, int64_t now_ns) {
    int64_t next_ns =
        MAX(rate->empty_ns, now_ns - NS_PER_SECOND) + NS_PER_SECOND / TRACES_PER_SECOND;
    if (next_ns > now_ns || tracer->queue.len + STAGE_COUNT > QUEUE_SPANS) return false;
    rate->empty_ns = next_ns;
    return true;
}

static TraceLink trace_record(Tracer *tracer, const Object *origin, const TracedRecord *record,
                              Passage passage) {
    passage.us[STAGE_RECEIVE] = record->age_us;
    int64_t total_us = passage_total_us(&passage);
    int64_t at_us = wall_us_at(passage.published_ns) - total_us;
    Span total = child_of(tracer, &record->parent, STAGE_TOTAL, origin->name);
    total.tick = passage.tick;
    total.partition = record->partition;
    total.offset = record->offset;
    enqueue(tracer, total, at_us, total_us);
    for (Stage stage = 0; stage < STAGE_DELIVER; at_us += passage.us[stage++])
        enqueue(tracer, child_of(tracer, &total.context, stage, origin->name), at_us,
                passage.us[stage]);
    return (TraceLink){total.context, passage.tick, passage.published_ns};
}

/* One of the arrival's records, at random, with a trace of its own. */
static TracedRecord pick_record(Tracer *tracer, const Arrival *arrival) {
    const Cohort *cohort = arrival->cohorts.items;
    int64_t rank = (int64_t)(split_mix(&tracer->random) % (uint64_t)arrival->records);
    for (; rank >= cohort->records; cohort++) rank -= cohort->records;
    TracedRecord record = {.age_us = cohort->age_us, .partition = -1};
    make_id(tracer, record.parent.trace, sizeof record.parent.trace);
    return record;
}

TraceLinkList tracer_sample(Tracer *tracer, const Object *origin, const Arrival *arrival,
                            const Passage *passage, Arena *arena) {
    TraceLinkList links = {0};
    int64_t now_ns = passage->published_ns;
    if (now_ns < tracer->rest_until_ns) return links;
    double due;
    tracer->owed += tracer->ratio * (double)MAX(arrival->records - arrival->with_parent, 0);
    tracer->owed = modf(tracer->owed, &due);
    if (due < 1 && !arrival->traced.len) return links;
    mutex_lock(&tracer->mutex);
    for (size_t i = 0; i < arrival->traced.len && may_trace(tracer, &tracer->continued, now_ns);
         i++)
        list_push(arena, &links, trace_record(tracer, origin, &arrival->traced.items[i], *passage));
    for (int64_t left = (int64_t)due; left && may_trace(tracer, &tracer->started, now_ns); left--) {
        TracedRecord record = pick_record(tracer, arrival);
        list_push(arena, &links, trace_record(tracer, origin, &record, *passage));
    }
    mutex_unlock(&tracer->mutex);
    return links;
}

/* Deliveries get half of the queue, so that many subscribers cannot crowd out the records. */
void tracer_add_delivery(Tracer *tracer, const TraceLink *link, const char *object,
                         int64_t now_ns) {
    if (now_ns < tracer->rest_until_ns) return;
    mutex_lock(&tracer->mutex);
    if (tracer->queue.len < QUEUE_SPANS / 2)
        enqueue(tracer, child_of(tracer, &link->context, STAGE_DELIVER, object),
                wall_us_at(link->published_ns), elapsed_us(link->published_ns, now_ns));
    mutex_unlock(&tracer->mutex);
}
