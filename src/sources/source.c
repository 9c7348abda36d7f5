#include "base/log.h"
#include "sources/connector.h"

static const Connector *const connectors[] = {&kafka_connector, &webhook_connector,
                                              &generator_connector, &postgres_connector};

Source *source_start(const Catalog *catalog, const Object *object, Bytes position, SourceHost host,
                     Error *err) {
    const char *name = object_option(object, SOURCE_CONNECTOR)->value;
    for (size_t i = 0; i < COUNT_OF(connectors); i++)
        if (!strcmp(connectors[i]->name, name))
            return connectors[i]->start(catalog, object, position, host, err);
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
               "source \"%s\" is of type %s, which this version cannot read", object->name, name);
    return NULL;
}

void source_interrupt(Source *source) { source->connector->interrupt(source); }

bool source_retire(Source *source, Error *err) {
    return !source->connector->retire || source->connector->retire(source, err);
}

void source_close(Source *source) { source->connector->close(source); }

SourceStatus source_status(Source *source, Arena *arena) {
    return source->connector->status(source, arena);
}

bool source_catch_up(Source *source, const Cancel *cancel, Error *err) {
    return source->connector->catch_up(source, cancel, err);
}

void source_log_stalled(const Object *object, const Error *cause) {
    log_event(LOG_LEVEL_WARNING, LOG_FIELDS("stalled", LOG_OBJECT(object), .error = cause),
              "source \"%s\" is stalled: %s", object->name, cause->message);
}

void source_log_recovered(const Object *object) {
    log_event(LOG_LEVEL_INFO, LOG_FIELDS("recovered", LOG_OBJECT(object)),
              "source \"%s\" is running again", object->name);
}

const char *source_error_text(const Error *cause, Arena *arena) {
    return arena_printf(arena, "%s%s%s", cause->message, *cause->hint ? ". " : "", cause->hint);
}

bool source_paused_error(const Object *object, Error *err) {
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "source \"%s\" is paused",
               object->name);
    error_hint(err, "Use ALTER SOURCE ... RESUME.");
    return false;
}

void source_await_delivered(const SourceHost *host, const Cancel *stop) {
    Error stopping;
    (void)host->flush(host->context, stop, &stopping);
}

bool source_stalled_error(const Object *object, Error cause, Error *err) {
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "source \"%s\" is stalled: %s",
               object->name, cause.message);
    error_hint(err, "%s", cause.hint);
    return false;
}

bool source_stopped_error(const Object *object, Error *err) {
    return error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                     "source \"%s\" stopped before it had caught up", object->name);
}

bool source_may_skip(const Object *object, const char *obstacle) {
    for (size_t i = 0; i < object->options.len; i++) {
        const ObjectOption *option = &object->options.items[i];
        if (!strcmp(option->name, SOURCE_SKIP) && !strcmp(option->value, obstacle)) return true;
    }
    return false;
}

static void delivery_free(Delivery *delivery) {
    for (size_t i = 0; i < delivery->parts.len; i++)
        run_list_release(delivery->parts.items[i].runs);
    arena_release(&delivery->arena);
    free(delivery);
}

Delivery *delivery_new(void) {
    Delivery *delivery = mem_zalloc(sizeof *delivery);
    delivery->release = delivery_free;
    return delivery;
}

void delivery_add_watermark(Delivery *delivery, ObjectId relation, int64_t watermark) {
    const int64_t *copy = arena_memdup(&delivery->arena, &watermark, sizeof watermark);
    list_push(&delivery->arena, &delivery->parts, (DeliveryPart){relation, .watermark = copy});
}
