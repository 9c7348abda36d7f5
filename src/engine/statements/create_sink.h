/* engine/statements/create_sink.h: what CREATE SINK asks of each connector's file. */
#pragma once

#include "engine/statements/options.h"
#include "sinks/sink.h"

/* A clause that the connector does not take is refused before `define` is called. */
typedef struct SinkForm {
    const char *connector;
    bool takes_connection; /* It needs one, of the type that has the connector's name. */
    bool takes_key, takes_headers;
    bool takes_format; /* And ENVELOPE and DELIVERY. */
    bool is_table;     /* The target holds the relation's rows, so it needs KEY and the snapshot. */
    /* Adds the connector's own options. The sink has its columns, plan, key and those of sink.h. */
    bool (*define)(Command *command, Object *sink, const CreateSink *definition, Error *err);
} SinkForm;

/* Gives a sink that is being edited a plan of its relation as it now is. Its columns stay. */
MUST_USE bool sink_replan(Command *command, Object *sink, Error *err);

extern const SinkForm kafka_sink_form, postgres_sink_form, sqlite_sink_form, webhook_sink_form;
