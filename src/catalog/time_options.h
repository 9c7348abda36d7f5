/* catalog/time_options.h: the options that say how long a relation keeps things. The names are
 * stored, and each value is a number of milliseconds. */
#pragma once

#include "catalog/catalog.h"

#define OPTION_RETAIN_ROWS "retain rows for"
#define OPTION_RETAIN_HISTORY "retain history for"
#define OPTION_RETAIN_DEAD_LETTERS "retain dead letters for"
#define OPTION_LATENESS "lateness" /* What WATERMARK subtracts. */
#define OPTION_IDLE_TIMEOUT "idle timeout"
#define OPTION_MAX_FUTURE "max future"
#define OPTION_LATENCY_BUDGET "latency budget" /* 0 for none. */

/* These are a view's, and have no value. */
#define OPTION_EMIT_ON_CLOSE "emit on close"
#define OPTION_KEEP_STATE "keep state"
#define OPTION_PARTIAL_HISTORY "allow partial history"

#define RETAIN_FOR_EVER INT64_MAX

static inline int64_t object_duration_ms(const Object *object, const char *name, int64_t usual) {
    return object_option_int(object, name, usual);
}
