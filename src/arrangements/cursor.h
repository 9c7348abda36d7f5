/* arrangements/cursor.h: reads runs as one sequence, in either direction, adding up the weights of
 * equal entries and leaving out those that cancel.
 * Ownership: a cursor borrows its runs, and the key that it was last given. A zeroed one can be
 *            opened, any number of times, and must then be closed.
 * Errors:    a damaged block fills `damage` and ends its run early. Whoever owns `damage` starts
 *            it with an empty SQLSTATE, and checks it before trusting what was read.
 * Threads:   one user at a time; any number of cursors may read one run. */
#pragma once

#include "arrangements/run.h"

typedef struct RunCursor RunCursor;
typedef struct Contender Contender;

typedef struct Cursor {
    RunCursor *parts;
    Contender *tree; /* Picks the next entry among the `leaves` parts that the last seek found. */
    size_t part_count, capacity, leaves;
    bool backward, keyed;
    bool missed; /* The last seek found nothing. */
    bool latest; /* For each key, only the newest run's entry, whatever its weight. Forward only. */
    Bytes key;
    uint64_t key_rank;
    Error *damage;
} Cursor;

static inline bool is_damaged(const Error *damage) { return damage->sqlstate[0]; }

/* False, with `damage` copied to `err`, if there is any. */
MUST_USE static inline bool check_undamaged(const Error *damage, Error *err) {
    if (!is_damaged(damage)) return true;
    *err = *damage;
    return false;
}

/* Over both lists. It has no position until one of the calls below. */
void cursor_open(Cursor *cursor, const RunList *older, const RunList *newer, Error *damage);
void cursor_close(Cursor *cursor);

/* Forward from the first entry whose bytes are at least `from`, or backward from the last one below
 * `below`, where a NULL `ptr` means the end. A nearby position is found fastest. */
void cursor_scan(Cursor *cursor, Bytes from);
void cursor_scan_back(Cursor *cursor, Bytes below);

/* Likewise, but only the entries with `key`, with which the bound starts. Runs without it are
 * mostly not read. */
void cursor_find(Cursor *cursor, Bytes key);
void cursor_find_from(Cursor *cursor, Bytes key, Bytes from);
void cursor_find_back(Cursor *cursor, Bytes key, Bytes below);

bool cursor_next(Cursor *cursor, Entry *entry);
size_t cursor_take(Cursor *cursor, Entry *entries, size_t max);
