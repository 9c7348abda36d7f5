/* engine/backup.h: a running server's state at one tick, as a stream of bytes.
 * Contract: it holds no lock and no LMDB transaction. It only keeps the blocks that it has yet to
 *           send from being freed.
 * Threads:  one user at a time. */
#pragma once

#include "engine/engine.h"

typedef struct Backup Backup;

/* Makes a checkpoint, so the stream has all that was committed before the call. */
MUST_USE Backup *backup_open(Engine *engine, Error *err);
void backup_close(Backup *backup);

/* The next piece, valid until the next call; empty at the end. Damage gives XX001. */
MUST_USE bool backup_next(Backup *backup, Bytes *piece, Error *err);
