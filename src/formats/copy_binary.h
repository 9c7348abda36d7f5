/* formats/copy_binary.h: COPY's binary format: a header, counted rows (fields.h) and a trailer. */
#pragma once

#include "formats/fields.h"

void copy_binary_write_header(Buf *out);
void copy_binary_write_trailer(Buf *out);

/* After COPY_READ_OK or COPY_READ_END, `input` starts after what was read. */
typedef enum CopyRead {
    COPY_READ_OK,
    COPY_READ_SHORT, /* Call again with more input. */
    COPY_READ_END,   /* The end-of-data mark. */
    COPY_READ_FAILED,
} CopyRead;

MUST_USE CopyRead copy_binary_read_header(Bytes *input, Error *err);

/* Appends `width` fields, which borrow from the input. */
MUST_USE CopyRead copy_binary_read_row(Bytes *input, size_t width, Arena *arena, FieldList *fields,
                                       Error *err);
