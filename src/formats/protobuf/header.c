#include "formats/protobuf/header.h"

#include "formats/protobuf/schema.h"

struct ProtoWriter {
    uint32_t id;
    Bytes file;
    Bytes indexes; /* The reader's message, as a record has spelled it; empty until one does. */
};

static ProtoWriter *find_writer(ProtoHeaders *headers, uint32_t id, Arena *scratch, Error *err) {
    for (size_t i = headers->seen.len; i--;)
        if (headers->seen.items[i]->id == id) return headers->seen.items[i];
    const FormatSchema *schema = decoder_find_writer(headers->writers, id, &protobuf_format, err);
    ProtoFiles files = {0};
    if (!schema ||
        !proto_files_add(&files, schema->texts.items[schema->texts.len - 1], scratch, err))
        return NULL;
    ProtoWriter *writer = ARENA_NEW(&headers->arena, ProtoWriter);
    writer->id = id;
    if (files.len) writer->file = arena_bytes(&headers->arena, files.items[0]);
    list_push(&headers->arena, &headers->seen, writer);
    return writer;
}

/* The indexes follow their count. A count of 0 is short for the file's first message. */
static const char *read_name(const ProtoWriter *writer, Reader *reader, Arena *scratch) {
    int64_t indexes[PROTO_DEPTH_MAX] = {0}, count = reader_int(reader);
    if (count < 0 || count > PROTO_DEPTH_MAX) return NULL;
    for (int64_t i = 0; i < count; i++) indexes[i] = reader_int(reader);
    return reader->failed
               ? NULL
               : proto_message_name(writer->file, indexes, (size_t)MAX(count, 1), scratch);
}

bool proto_header_take(ProtoHeaders *headers, Bytes *record, Arena *scratch, Error *err) {
    uint32_t id;
    if (!wire_header_take(record, &id)) return wire_header_error(err);
    ProtoWriter *writer = find_writer(headers, id, scratch, err);
    if (!writer) return false;
    size_t len = writer->indexes.len;
    if (!len || !bytes_has_prefix(*record, writer->indexes)) {
        Reader reader = reader_of(*record);
        const char *name = read_name(writer, &reader, scratch);
        if (!name) return proto_malformed("the header names no message of its schema", err);
        if (strcmp(name, headers->message) != 0)
            return error_set(err, SQLSTATE_DATATYPE_MISMATCH, "the record is a %s, not a %s", name,
                             headers->message);
        len = record->len - reader.left;
        if (!writer->indexes.len)
            writer->indexes = arena_bytes(&headers->arena, bytes_of(record->ptr, len));
    }
    *record = bytes_of(record->ptr + len, record->len - len);
    return true;
}
