/* formats/csv.h: CSV as PostgreSQL's COPY reads and writes it.
 * An unquoted field that spells `null` is NULL. Quotes may open and close anywhere in a field. */
#pragma once

#include "formats/fields.h"

typedef struct CsvDialect {
    char delimiter, quote, escape;
    Bytes null;
} CsvDialect;

/* How far a search for the end of a line has come. Zeroed is the start of the line. */
typedef struct LineScan {
    size_t at;
    bool in_quotes;
} LineScan;

/* Moves `scan` to the next CR or LF outside quotes. If there is none, it returns false and can be
 * called again when `input` has grown. */
bool csv_find_line_end(const CsvDialect *dialect, Bytes input, LineScan *scan);

/* Appends the fields of one line, given without its end. They borrow from it or from `arena`. */
MUST_USE bool csv_split(const CsvDialect *dialect, Bytes line, Arena *arena, FieldList *fields,
                        Error *err);

void csv_write_field(const CsvDialect *dialect, Bytes text, bool force_quote, Buf *out);
