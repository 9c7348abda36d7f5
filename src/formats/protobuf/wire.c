#include "formats/protobuf/wire.h"

bool proto_malformed(const char *reason, Error *err) {
    return error_set(err, SQLSTATE_INVALID_BINARY_REPRESENTATION, "invalid Protobuf: %s", reason);
}

bool proto_depth_error(Error *err) {
    return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "messages are nested more than %d deep",
                     PROTO_DEPTH_MAX);
}

uint64_t proto_read_bits(Reader *reader, ProtoWire wire) {
    if (wire == PROTO_VARINT) return reader_uint(reader);
    return wire == PROTO_FIXED64 ? __builtin_bswap64(reader_be(reader, 8))
                                 : __builtin_bswap32((uint32_t)reader_be(reader, 4));
}

/* Stops at the start of a group. */
static bool read_flat(Reader *reader, ProtoItem *item, Error *err) {
    uint64_t tag = reader_uint(reader);
    *item = (ProtoItem){(uint32_t)(tag >> 3), (ProtoWire)(tag & 7)};
    if (!reader->failed && (!item->number || tag > UINT32_MAX || item->wire > PROTO_FIXED32))
        return proto_malformed("a field's tag is not valid", err);
    if (item->wire == PROTO_SIZED)
        item->bytes = reader_bytes(reader);
    else if (item->wire != PROTO_GROUP && item->wire != PROTO_GROUP_END)
        item->bits = proto_read_bits(reader, item->wire);
    return !reader->failed || proto_malformed("a field is cut short", err);
}

static bool read_group(Reader *reader, ProtoItem *group, Error *err) {
    uint32_t open[PROTO_DEPTH_MAX] = {group->number};
    group->bytes.ptr = reader->at;
    for (int depth = 1; depth;) {
        ProtoItem item;
        group->bytes.len = (size_t)(reader->at - group->bytes.ptr);
        if (!read_flat(reader, &item, err)) return false;
        if (item.wire == PROTO_GROUP_END && open[--depth] != item.number)
            return proto_malformed("a group ends with another's number", err);
        if (item.wire != PROTO_GROUP) continue;
        if (depth == PROTO_DEPTH_MAX) return proto_depth_error(err);
        open[depth++] = item.number;
    }
    return true;
}

bool proto_read_item(Reader *reader, ProtoItem *item, Error *err) {
    if (!read_flat(reader, item, err)) return false;
    if (item->wire == PROTO_GROUP) return read_group(reader, item, err);
    return item->wire != PROTO_GROUP_END || proto_malformed("a group ends before it starts", err);
}
