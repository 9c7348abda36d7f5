/* sinks/discard.c: counts changes, for measuring a pipeline. */
#include "sinks/sink.h"

static Sink *discard_open(SinkHost host, SinkProgress *progress, Error *err) {
    return mem_zalloc(sizeof(Sink));
}

static bool discard_write(Sink *sink, const SinkBatch *batch, Error *err) {
    for (size_t i = 0; i < batch->rows.len; i++) sink->messages += llabs(batch->rows.weights[i]);
    return true;
}

static bool discard_commit(Sink *sink, SinkProgress progress, Error *err) { return true; }

static void discard_close(Sink *sink) { free(sink); }

const SinkConnector discard_connector = {"discard", discard_open, discard_write, discard_commit,
                                         discard_close};
