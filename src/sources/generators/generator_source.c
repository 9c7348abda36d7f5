/* sources/generators/generator_source.c: runs a generator's steps as they fall due.
 * Tick n is due n intervals after the origin, and its steps' times are spread over the interval
 * that follows. The position is the next step and the origin, which moves forward over any time
 * that the source did not run, so that a restart brings no burst. Times never go back, so the last
 * step's is the watermark and no row needs judging. */
#include "sources/event_time.h"
#include "sources/generators/generator.h"

enum { DELIVERY_STEPS = 4 * BATCH_ROWS };

typedef struct GeneratorSource {
    Source base;
    const Object *object;
    const LoadGenerator *generator;
    GeneratorSettings settings;
    const Object *relations[GENERATOR_TABLES_MAX];
    SourceHost host;
    int64_t origin;    /* A timestamp. */
    int64_t clock_lag; /* From the monotonic clock to timestamps, in microseconds. */
    bool is_running;
    Thread thread;

    Mutex mutex;
    Cond changed;
    int64_t delivered; /* Steps. */
    bool is_stopping;
} GeneratorSource;

static int64_t now(const GeneratorSource *source) {
    return clock_monotonic_ns() / NS_PER_US + source->clock_lag;
}

static int64_t steps_due(const GeneratorSource *source) {
    const GeneratorSettings *settings = &source->settings;
    int64_t ticks = floor_div(now(source) - source->origin, settings->interval_us) + 1;
    return MIN(ticks, settings->up_to) * settings->batch_size;
}

/* The rows count as made when the tick of the middle step fell due. */
static int64_t made_at(const GeneratorSource *source, int64_t from, int64_t to) {
    const GeneratorSettings *settings = &source->settings;
    int64_t tick = (from + (to - from) / 2) / settings->batch_size;
    return clock_wall_us() - (now(source) - source->origin - tick * settings->interval_us);
}

static bool deliver(GeneratorSource *source, int64_t from, int64_t to) {
    Delivery *delivery = delivery_new();
    int64_t made_at_us = made_at(source, from, to);
    delivery->arrival = arrival_now();
    Step step = {&source->settings, .delivery = delivery};
    step.capacity = from ? (size_t)MIN(16 * (to - from), BATCH_ROWS) : BATCH_ROWS;
    memcpy(step.relations, source->relations, sizeof step.relations);
    for (int64_t number = from; number < to; number++) {
        step_begin(&step, number, source->origin + generator_span(&source->settings, number));
        source->generator->run(&step);
    }
    step_flush(&step);
    for (size_t i = 0; i < delivery->parts.len; i++)
        arrival_add(&delivery->arrival, made_at_us, (int64_t)delivery->parts.items[i].rows.len,
                    &delivery->arena);
    for (int t = 0; t < GENERATOR_TABLES_MAX; t++)
        if (step.relations[t] && event_time_of(step.relations[t]).column >= 0)
            delivery_add_watermark(delivery, step.relations[t]->id, step.time);
    Buf position = {.arena = &delivery->arena};
    buf_put_int(&position, to);
    buf_put_int(&position, source->origin);
    delivery->position = buf_bytes(&position);
    return source->host.deliver(source->host.context, delivery);
}

/* Needs the mutex. */
static void wait_for_tick(GeneratorSource *source) {
    const GeneratorSettings *settings = &source->settings;
    int64_t due = source->origin + generator_span(settings, source->delivered);
    if (source->delivered / settings->batch_size >= settings->up_to)
        cond_wait(&source->changed, &source->mutex);
    else
        cond_wait_until(&source->changed, &source->mutex, (due - source->clock_lag) * NS_PER_US);
}

static void *generate(void *arg) {
    GeneratorSource *source = arg;
    mutex_lock(&source->mutex);
    while (!source->is_stopping) {
        int64_t from = source->delivered, to = MIN(steps_due(source), from + DELIVERY_STEPS);
        if (to <= from) {
            wait_for_tick(source);
            continue;
        }
        mutex_unlock(&source->mutex);
        bool taken = deliver(source, from, to);
        mutex_lock(&source->mutex);
        if (!taken) break;
        source->delivered = to;
        cond_wake(&source->changed);
    }
    mutex_unlock(&source->mutex);
    return NULL;
}

static SourceStatus generator_status(Source *base, Arena *arena) {
    GeneratorSource *source = (GeneratorSource *)base;
    mutex_lock(&source->mutex);
    SourceStatus status = {source->is_running ? "running" : "paused",
                           .messages = source->delivered};
    mutex_unlock(&source->mutex);
    return status;
}

static bool generator_catch_up(Source *base, const Cancel *cancel, Error *err) {
    GeneratorSource *source = (GeneratorSource *)base;
    if (!source->is_running) return source_paused_error(source->object, err);
    bool ok = true;
    mutex_lock(&source->mutex);
    for (int64_t due = steps_due(source); ok && source->delivered < due;)
        ok = source->is_stopping ? source_stopped_error(source->object, err)
                                 : cancel_wait(cancel, &source->changed, &source->mutex, err);
    mutex_unlock(&source->mutex);
    return ok;
}

static void generator_interrupt(Source *base) {
    GeneratorSource *source = (GeneratorSource *)base;
    mutex_lock(&source->mutex);
    source->is_stopping = true;
    cond_wake(&source->changed);
    mutex_unlock(&source->mutex);
}

static void generator_close(Source *base) {
    GeneratorSource *source = (GeneratorSource *)base;
    generator_interrupt(base);
    if (source->is_running) thread_join(source->thread);
    for (int i = 0; i < GENERATOR_TABLES_MAX; i++) object_release(source->relations[i]);
    object_release(source->object);
    free(source);
}

static void find_relations(GeneratorSource *source, const Catalog *catalog) {
    const LoadGenerator *generator = source->generator;
    if (generator->table_count == 1) source->relations[0] = object_retain(source->object);
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *object = catalog_at(catalog, i);
        if (object->parent != source->object->id || !object_is_subsource(object)) continue;
        for (size_t t = 0; t < generator->table_count; t++)
            if (!strcmp(generator->tables[t].name, object_option(object, SUBSOURCE_TABLE)->value))
                source->relations[t] = object_retain(object);
    }
}

static bool resume(GeneratorSource *source, Bytes position, Error *err) {
    const GeneratorSettings *settings = &source->settings;
    Reader in = reader_of(position);
    source->delivered = position.len ? reader_int(&in) : 0;
    source->origin = position.len ? reader_int(&in) : INT64_MIN;
    if (in.failed || in.left)
        return error_set(err, SQLSTATE_DATA_CORRUPTED, "a load generator's position is malformed");
    source->clock_lag = timestamp_from_unix_us(clock_wall_us()) - clock_monotonic_ns() / NS_PER_US;
    int64_t tick = MAX(source->delivered / settings->batch_size, settings->as_of);
    source->origin = MAX(source->origin, now(source) - tick * settings->interval_us);
    if (object_option(source->object, SOURCE_PAUSED)) return true;
    return source->is_running = thread_start(&source->thread, "generator", generate, source, err);
}

static Source *generator_start(const Catalog *catalog, const Object *object, Bytes position,
                               SourceHost host, Error *err) {
    const char *name = object_option(object, GENERATOR_NAME)->value;
    const LoadGenerator *generator = generator_find(name);
    if (!generator) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "this version has no generator %s", name);
        return NULL;
    }
    GeneratorSource *source = mem_alloc(sizeof *source);
    *source = (GeneratorSource){{&generator_connector},
                                object_retain(object),
                                generator,
                                generator_settings(generator, object),
                                .host = host};
    find_relations(source, catalog);
    if (resume(source, position, err)) return &source->base;
    generator_close(&source->base);
    return NULL;
}

const Connector generator_connector = {"load-generator", generator_start,  generator_interrupt,
                                       generator_close,  generator_status, generator_catch_up};
