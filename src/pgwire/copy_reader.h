/* pgwire/copy_reader.h: cuts COPY's input, which may arrive split anywhere, into rows of fields. */
#pragma once

#include "engine/session.h"
#include "formats/copy_binary.h"
#include "formats/csv.h"

typedef struct CopyReader {
    const CopySpec *spec;
    CsvDialect dialect;
    uint64_t line;        /* The last one that was read, or the one that failed. */
    bool began;           /* Past the byte order mark or the binary header. */
    bool ended;           /* Past the end-of-data mark. */
    uint8_t line_end;     /* CR if lines end with it alone, else LF; 0 at first. */
    uint64_t blank_lines; /* Since the last row. They are an error only if a row follows. */
    LineScan scan;
} CopyReader;

/* Takes one row, with a field for each column, off the front of `input`; `is_last` says that no
 * more input will come. After COPY_READ_SHORT, call again with what is left of `input` and more.
 * The fields borrow from the input and from `arena`. */
MUST_USE CopyRead copy_reader_next(CopyReader *reader, Bytes *input, bool is_last, Arena *arena,
                                   FieldList *fields, Error *err);
