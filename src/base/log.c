#include "base/log.h"

#include "base/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { MESSAGE_MAX = 1024 };

static LogFormat log_format;

void log_set_format(LogFormat format) { log_format = format; }

/* Users' text must not be able to forge a line, or end a JSON string. */
static void escape(const char *text, char *out) {
    for (; *text; text++) {
        if ((uint8_t)*text < ' ') {
            out += sprintf(out, "\\u%04x", *text);
            continue;
        }
        if (log_format == LOG_FORMAT_JSON && (*text == '"' || *text == '\\')) *out++ = '\\';
        *out++ = *text;
    }
    *out = '\0';
}

void log_write(LogLevel level, const char *format, ...) {
    static const char *const levels[] = {"info", "warning", "error"};
    char message[MESSAGE_MAX], escaped[MESSAGE_MAX * 6], stamp[32];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    escape(message, escaped);

    int64_t now = clock_wall_us() / 1000;
    time_t seconds = now / 1000;
    struct tm parts;
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&seconds, &parts));
    fprintf(stderr,
            log_format == LOG_FORMAT_JSON
                ? "{\"time\":\"%s.%03dZ\",\"level\":\"%s\",\"message\":\"%s\"}\n"
                : "%s.%03dZ %s: %s\n",
            stamp, (int)(now % 1000), levels[level], escaped);
}

void log_exit(void) { _exit(1); }
