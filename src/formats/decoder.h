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

typedef struct FormatSchema {
    uint32_t id;      /* In a registry. */
    const char *type; /* A registry's word: "AVRO". */
    StringList texts; /* Each comes after those that it refers to, so the schema itself is last. */
} FormatSchema;

typedef LIST(FormatSchema) FormatSchemaList;

typedef struct DecoderSpec {
    LIST(DecoderColumn) columns;
    bool whole;            /* The one column takes the whole record, not a field of it. */
    bool is_key;           /* A lone column may then come as a field or as a bare value. */
    int64_t epoch_unit_us; /* Of numbers that stand for timestamps; 0 to go by their size. */
    FormatSchema schema;   /* The reader's, for a format that has one. */
    /* NULL unless records start with a registry's header. It grows between calls of `decode`. */
    const FormatSchemaList *writers;
    const char *message; /* Protobuf's; NULL for the schema's first. */
    char delimiter;      /* CSV's. */
    size_t width;        /* The fields in a line of CSV; 0 to go by the columns. */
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
    /* Adds the columns that `spec->schema` gives, and sets `whole` if it has no fields. NULL for a
     * format whose records are always of `whole_type`. */
    bool (*describe)(DecoderSpec *spec, Arena *arena, Error *err);
    const char *registry_type;
    const char *registry_form; /* What to ask a registry for, if not the schema's source text. */
} Format;

extern const Format json_format, text_format, bytes_format, csv_format, avro_format,
    protobuf_format;

/* Takes a registry's header, a zero byte and a schema's id, off `record`. False if it has none. */
static inline bool wire_header_take(Bytes *record, uint32_t *id) {
    enum { HEADER_BYTES = 5 };
    if (record->len < HEADER_BYTES || record->ptr[0]) return false;
    memcpy(id, record->ptr + 1, sizeof *id);
    *id = __builtin_bswap32(*id);
    *record = bytes_of(record->ptr + HEADER_BYTES, record->len - HEADER_BYTES);
    return true;
}

bool wire_header_error(Error *err); /* For a record that has none. Returns false. */

/* The schema that a header names, which must be of `format`. */
MUST_USE const FormatSchema *decoder_find_writer(const FormatSchemaList *writers, uint32_t id,
                                                 const Format *format, Error *err);

/* Reads a value's text form, in UTC. Refuses a date such as 04/03/2024, since nothing says whether
 * its producer puts the day or the month first. */
MUST_USE bool decoder_parse(Type type, Bytes text, Arena *arena, Datum *out, Error *err);

/* Each says in the error which part of the record it is about, and returns false. */
bool decoder_blame(Bytes field, Error *err);
bool decoder_blame_key(Error *err);

const Format *format_find(const char *name); /* NULL if there is none. */
