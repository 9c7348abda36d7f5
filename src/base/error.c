#include "base/error.h"

#include "base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static void format_into(char *text, size_t size, const char *format, va_list args) {
    char whole[sizeof(Error)]; /* The arguments may point into `text`. */
    size_t len = (size_t)vsnprintf(whole, sizeof whole, format, args);
    if (len >= size) {
        len = size - 1;
        while (len && (whole[len] & 0xc0) == 0x80) len--;
    }
    memcpy(text, whole, len);
    text[len] = '\0';
}

#define FORMAT_FIELD(field, format)                                                                \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        format_into(field, sizeof(field), format, args);                                           \
        va_end(args);                                                                              \
    } while (0)

void error_fill(Error *err, const char *sqlstate, const char *format, ...) {
    FORMAT_FIELD(err->message, format);
    memmove(err->sqlstate, sqlstate, sizeof err->sqlstate);
    err->position = 0;
    err->rows_of = 0;
    err->routine = NULL;
    err->subject = (ErrorSubject){0};
    err->detail[0] = err->hint[0] = '\0';
}

void error_fill_errno(Error *err, const char *format, ...) {
    int code = errno;
    char reason[128];
    FORMAT_FIELD(err->message, format);
    error_fill(err, code == ENOSPC || code == EDQUOT ? SQLSTATE_DISK_FULL : SQLSTATE_IO_ERROR,
               "%s: %s", err->message, strerror_r(code, reason, sizeof reason));
}

void error_detail(Error *err, const char *format, ...) { FORMAT_FIELD(err->detail, format); }

void error_hint(Error *err, const char *format, ...) { FORMAT_FIELD(err->hint, format); }

void error_position(Error *err, int offset) { err->position = MAX(offset + 1, 0); }

Error *error_copy(const Error *err) { return memcpy(mem_alloc(sizeof *err), err, sizeof *err); }
