/* base/log.h: one line per event on standard error. Any thread may log. */
#pragma once

#include "base/common.h"

typedef enum LogFormat { LOG_FORMAT_TEXT, LOG_FORMAT_JSON } LogFormat;
typedef enum LogLevel { LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR } LogLevel;

void log_set_format(LogFormat format); /* Before any thread starts. */
PRINTF_LIKE(2) void log_write(LogLevel level, const char *format, ...);
_Noreturn void log_exit(void);

#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__)
/* Stops the process as a crash would: the next start recovers from the log. */
#define log_fatal(...) (log_error(__VA_ARGS__), log_exit())
