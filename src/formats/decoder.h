/* formats/decoder.h: turns a record's bytes into one row of column vectors.
 * Ownership: a decoder lives in the arena that opened it. Decoded values borrow from the record or
 *            are allocated in the arena given with it.
 * Threads:   a decoder learns from its input, so it has one user at a time. */
#pragma once

#include "values/batch.h"

typedef struct DecoderColumn {
    const char *name;
    Type type;
    bool not_null;
    int position; /* In the row. */
} DecoderColumn;

typedef struct DecoderSpec {
    LIST(DecoderColumn) columns;
    bool whole;            /* The one column takes the whole record, not a field of it. */
    bool is_key;           /* A lone column may then come as a field or as a bare value. */
    int64_t epoch_unit_us; /* Of numbers that stand for timestamps; 0 to go by their size. */
} DecoderSpec;

typedef struct Decoder Decoder;
struct Decoder {
    /* Sets its columns at `row`. After a failure they hold anything. */
    bool (*decode)(Decoder *decoder, Bytes record, Vec *columns, size_t row, Arena *arena,
                   Error *err);
};

typedef struct Format {
    const char *name;
    const char *whole_name; /* The column of a source that declares none. */
    TypeId whole_type;
    /* Fails if the format cannot fill such columns. The columns' names must outlive the decoder. */
    Decoder *(*open)(const DecoderSpec *spec, Arena *arena, Error *err);
} Format;

extern const Format json_format, text_format, bytes_format;

/* Reads a value's text form, in UTC. Refuses a date such as 04/03/2024, since nothing says whether
 * its producer puts the day or the month first. */
MUST_USE bool decoder_parse(Type type, Bytes text, Arena *arena, Datum *out, Error *err);

const Format *format_find(const char *name); /* NULL if there is none. */
