/* A frame is its kind, run, block number and length, its bytes, and a checksum of all those. */
#include "engine/core/frame.h"

void frame_put(Buf *out, BackupFrame frame) {
    size_t start = out->len;
    buf_put_be(out, frame.kind, 4);
    buf_put_be(out, frame.id.run, 8);
    buf_put_be(out, frame.id.number, 4);
    buf_put_be(out, frame.bytes.len, 8);
    buf_add(out, frame.bytes);
    buf_put_be(out, bytes_hash(bytes_of(out->data + start, out->len - start)), 8);
}

bool frame_take(Reader *in, BackupFrame *out, Error *err) {
    Reader ahead = *in;
    BackupFrame frame = {(FrameKind)reader_be(&ahead, 4)};
    frame.id.run = reader_be(&ahead, 8);
    frame.id.number = (uint32_t)reader_be(&ahead, 4);
    frame.bytes = reader_take(&ahead, reader_be(&ahead, 8));
    Bytes covered = bytes_of(in->at, in->left - ahead.left);
    uint64_t checksum = reader_be(&ahead, 8);
    *out = (BackupFrame){0};
    if (ahead.failed) return true;
    if (checksum != bytes_hash(covered) || frame.kind < FRAME_LABEL || frame.kind > FRAME_MANIFEST)
        return error_set(err, SQLSTATE_DATA_CORRUPTED, "the backup was damaged on its way");
    *in = ahead;
    *out = frame;
    return true;
}
