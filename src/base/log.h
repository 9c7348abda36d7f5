/* base/log.h: one line per event on standard error. Any thread may log.
 * Contract: whatever bytes it is given, a line is one line, and in JSON is valid. */
#pragma once

#include "base/error.h"

typedef enum LogFormat { LOG_FORMAT_TEXT, LOG_FORMAT_JSON } LogFormat;
typedef enum LogLevel { LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR } LogLevel;

/* What a line is about, as fields for programs. Any may be missing. The message should say the
 * same to people, since the text format has nothing else. The names of events are kept. */
typedef struct LogFields {
    const char *event;
    const char *object_type, *object;
    uint32_t object_id;
    const Error *error;
    const char *client;
} LogFields;

#define LOG_FIELDS(...) (&(LogFields){__VA_ARGS__})

void log_set_format(LogFormat format); /* Before any thread starts. */
PRINTF_LIKE(3) void log_event(LogLevel level, const LogFields *fields, const char *format, ...);
int64_t log_count(LogLevel level); /* Lines so far. */
_Noreturn void log_exit(void);

/* For a line that is about nothing in particular. */
#define log_warning(...) log_event(LOG_LEVEL_WARNING, &(LogFields){0}, __VA_ARGS__)
/* Stops the process as a crash would: the next start recovers from the log. */
#define log_fatal(...) (log_event(LOG_LEVEL_ERROR, LOG_FIELDS("fatal"), __VA_ARGS__), log_exit())
