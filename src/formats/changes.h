/* formats/changes.h: the messages of ENVELOPE CHANGES, which pass a relation between servers.
 * A stored format, with its members in this order:
 *   {"writer":"…","sequence":7,"timestamp":1700000000000,"columns":["a","b"],
 *    "changes":[[1,"2.50",null],[-1,"2.5","x"]],"ends_tick":true}
 * A change is its weight and then its values' text forms, which lose nothing. */
#pragma once

#include "formats/decoder.h"
#include "values/json_scan.h"

typedef struct ChangesHeader {
    Bytes writer;
    int64_t sequence; /* A writer numbers its messages from 0. */
    int64_t timestamp;
} ChangesHeader;

/* To write a message: begin, add at least one row, end. `scratch` is overwritten. */
void changes_begin(const ChangesHeader *header, const StringList *columns, Buf *out);
void changes_add(const Batch *batch, size_t row, Buf *scratch, Buf *out);
void changes_end(bool ends_tick, Buf *out);

/* To read one: its header, then its rows. They borrow from the message, or are in the scan's arena.
 * Each of `columns` takes the message's column of the same name. */
MUST_USE bool changes_read_header(JsonScan *scan, ChangesHeader *out);
MUST_USE bool changes_read_rows(JsonScan *scan, const DecoderColumn *columns, size_t width,
                                Batch *out, bool *ends_tick);
