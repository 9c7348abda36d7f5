/* formats/copy_text.h: COPY's text format, where backslashes do the work of CSV's quotes.
 * The functions mirror those of csv.h, and use only the dialect's delimiter and null. */
#pragma once

#include "formats/csv.h"

bool copy_text_find_line_end(Bytes input, LineScan *scan);

/* Fails if escapes spell bytes that are not UTF-8. */
MUST_USE bool copy_text_split(const CsvDialect *dialect, Bytes line, Arena *arena,
                              FieldList *fields, Error *err);

void copy_text_write_field(const CsvDialect *dialect, Bytes text, Buf *out);
