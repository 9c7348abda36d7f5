#include "base/log.h"

#include "base/clock.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <utf8proc.h>

enum { TEXT_MAX = 1024 };

static const char *const levels[] = {"info", "warning", "error"};
static LogFormat log_format;
static _Atomic int64_t counts[COUNT_OF(levels)];

/* On the stack, so that running out of memory can be logged. */
typedef struct Line {
    char bytes[32 * TEXT_MAX];
    size_t len;
} Line;

void log_set_format(LogFormat format) { log_format = format; }

int64_t log_count(LogLevel level) { return counts[level]; }

PRINTF_LIKE(2) static void add(Line *line, const char *format, ...) {
    size_t room = sizeof line->bytes - line->len;
    va_list args;
    va_start(args, format);
    size_t len = (size_t)vsnprintf(line->bytes + line->len, room, format, args);
    va_end(args);
    line->len += MIN(len, room - 1);
}

/* Whether a terminal or a reader of lines might act on it. */
static bool is_control(utf8proc_int32_t code) {
    utf8proc_category_t category = utf8proc_category(code);
    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
           category == UTF8PROC_CATEGORY_ZP;
}

static void add_escaped(Line *line, const char *text) {
    const char *end = text + strnlen(text, TEXT_MAX);
    while (text < end) {
        utf8proc_int32_t code;
        utf8proc_ssize_t len = utf8proc_iterate((const uint8_t *)text, end - text, &code);
        if (len < 0)
            add(line, "\\ufffd");
        else if (is_control(code))
            add(line, "\\u%04x", code);
        else if (log_format == LOG_FORMAT_JSON && (code == '"' || code == '\\'))
            add(line, "\\%c", code);
        else
            add(line, "%.*s", (int)len, text);
        text += MAX(len, 1);
    }
}

static void add_field(Line *line, const char *name, const char *text) {
    if (!text || !*text) return;
    add(line, ",\"%s\":\"", name);
    add_escaped(line, text);
    add(line, "\"");
}

static void add_fields(Line *line, const LogFields *fields) {
    add_field(line, "event", fields->event);
    add_field(line, "object_type", fields->object_type);
    add_field(line, "object", fields->object);
    if (fields->object_id) add(line, ",\"object_id\":%u", fields->object_id);
    add_field(line, "client", fields->client);
    if (!fields->error) return;
    /* Not the detail, which may quote rows. */
    add_field(line, "sqlstate", fields->error->sqlstate);
    add_field(line, "error", fields->error->message);
}

void log_event(LogLevel level, const LogFields *fields, const char *format, ...) {
    char message[TEXT_MAX], stamp[32];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);

    int64_t now = clock_wall_us() / 1000;
    time_t seconds = now / 1000;
    struct tm parts;
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&seconds, &parts));
    Line line = {0};
    if (log_format == LOG_FORMAT_JSON) {
        add(&line, "{\"time\":\"%s.%03dZ\",\"level\":\"%s\"", stamp, (int)(now % 1000),
            levels[level]);
        add_field(&line, "message", message);
        add_fields(&line, fields);
        add(&line, "}");
    } else {
        add(&line, "%s.%03dZ %s: ", stamp, (int)(now % 1000), levels[level]);
        add_escaped(&line, message);
    }
    add(&line, "\n");
    counts[level]++;
    fwrite(line.bytes, 1, line.len, stderr);
}

void log_exit(void) { _exit(1); }
