/* arrangements/wal.h: the log, in numbered segment files of checksummed records.
 * Contract: a record is synced before the next is appended, so only the very last can be torn; any
 *           other bad record is damage. Each checkpoint starts a segment.
 * Threads:  one user at a time, except that wal_forget_before may run beside it. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

typedef struct Wal Wal;

/* Reads the records of `first_segment` and later ones into `records`, in `arena`, each followed by
 * slack for decoding. Cuts off a torn tail and syncs the rest. Segments count from 1. */
typedef LIST(Bytes) RecordList;
MUST_USE Wal *wal_open(const char *dir, uint64_t first_segment, Arena *arena, RecordList *records,
                       Error *err);
void wal_close(Wal *wal); /* Accepts NULL. */

/* Reads as wal_open does, and changes nothing. */
MUST_USE bool wal_read(const char *dir, uint64_t first_segment, Arena *arena, RecordList *records,
                       size_t *torn_bytes, Error *err);
MUST_USE bool wal_require(const char *dir, uint64_t segment, Error *err); /* XX001 if missing. */
MUST_USE bool wal_create(const char *dir, uint64_t segment, Error *err);  /* An empty log. */

/* A record is built in a buffer that starts with room for its header. */
void wal_begin_record(Buf *record);

/* Makes sure of disk space for `bytes` more. If that takes any, it takes `step` more again. */
MUST_USE bool wal_reserve(Wal *wal, size_t bytes, size_t step, Error *err);

/* Appends and syncs, in space that was reserved. A failure stops the process: the tick has run, and
 * the kernel may have dropped the pages. */
void wal_commit(Wal *wal, Buf *record);

/* Gives a segment that has no records yet, which later ones go to. */
MUST_USE bool wal_next_segment(Wal *wal, uint64_t *segment, Error *err);
MUST_USE bool wal_forget_before(const Wal *wal, uint64_t segment, Error *err);
