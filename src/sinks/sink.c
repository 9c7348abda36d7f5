#include "sinks/sink.h"

extern const SinkConnector discard_connector, kafka_sink_connector;
extern const SinkConnector postgres_sink_connector, sqlite_sink_connector, webhook_sink_connector;

static const SinkConnector *const connectors[] = {&discard_connector, &kafka_sink_connector,
                                                  &postgres_sink_connector, &sqlite_sink_connector,
                                                  &webhook_sink_connector};

const SinkConnector *sink_connector(const Object *object, Error *err) {
    const char *name = object_option(object, SINK_CONNECTOR)->value;
    for (size_t i = 0; i < COUNT_OF(connectors); i++)
        if (!strcmp(connectors[i]->name, name)) return connectors[i];
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
               "sink \"%s\" is of type %s, which this version cannot write", object->name, name);
    return NULL;
}

bool sink_require_own(const SinkHost *host, Error *err) {
    if (!host->is_inherited) return true;
    error_fill(
        err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
        "this server was restored from a backup, and cannot tell what the sink sent after it");
    error_hint(err, "Drop the sink and create it again.");
    return false;
}
