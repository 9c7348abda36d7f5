#include "sources/event_time.h"

#include "catalog/time_options.h"
#include "sources/dead_letter.h"

static int64_t duration_us(const Object *relation, const char *name, int64_t usual_us) {
    int64_t ms = object_duration_ms(relation, name, usual_us / US_PER_MS);
    return MIN(ms, TIMESTAMP_END / US_PER_MS) * US_PER_MS;
}

EventTime event_time_of(const Object *relation) {
    bool declares = relation->kind == OBJECT_TABLE || relation->kind == OBJECT_SOURCE;
    for (size_t c = 0; declares && c < relation->columns.len; c++)
        if (relation->columns.items[c].has_floor)
            return (EventTime){(int)c, relation->columns.items[c].type.id == TYPE_DATE,
                               duration_us(relation, OPTION_LATENESS, 0),
                               duration_us(relation, OPTION_MAX_FUTURE, US_PER_DAY),
                               duration_us(relation, OPTION_IDLE_TIMEOUT, US_PER_MINUTE)};
    return (EventTime){-1};
}

int64_t event_time_watermark(const EventTime *time, int64_t greatest) {
    return greatest < TIMESTAMP_MIN + time->lateness_us ? NO_EVENT_TIME
                                                        : greatest - time->lateness_us;
}

TimeGate time_gate(const EventTime *time, int64_t watermark, int64_t now) {
    return (TimeGate){watermark,
                      (int64_t)MIN((Int128)now + time->max_future_us, TIMESTAMP_END - 1)};
}

const char *time_gate_reason(TimeGate gate, int64_t at) {
    return at < gate.watermark ? REASON_LATE : REASON_FUTURE;
}

const char *time_gate_error(TimeGate gate, int64_t at, Arena *arena) {
    bool is_late = at < gate.watermark;
    Buf text = {.arena = arena};
    buf_str(&text, is_late ? "its time is before the watermark, "
                           : "its time is after the limit of MAX FUTURE, ");
    datum_print(type_of(TYPE_TIMESTAMPTZ), (Datum){.i = is_late ? gate.watermark : gate.limit},
                &(TextStyle){0}, &text);
    return buf_cstr(&text);
}
