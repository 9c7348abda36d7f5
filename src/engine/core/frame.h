/* engine/core/frame.h: the stream of a backup. It is a frame of each kind, in order, except that
 * there are any number of blocks. */
#pragma once

#include "arrangements/store.h"

/* The numbers are sent. */
typedef enum FrameKind {
    FRAME_LABEL = 1, /* The format of the rest. */
    FRAME_CATALOG = 2,
    FRAME_BLOCK = 3,
    FRAME_MANIFEST = 4,
} FrameKind;

typedef struct BackupFrame {
    FrameKind kind;
    Bytes bytes;
    BlockId id; /* Of a block. */
} BackupFrame;

void frame_put(Buf *out, BackupFrame frame);

/* Takes the next frame, which borrows from the input. Its kind is 0 if it has not all arrived. */
MUST_USE bool frame_take(Reader *in, BackupFrame *out, Error *err);
