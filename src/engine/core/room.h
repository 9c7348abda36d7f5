/* engine/core/room.h: whether the disk can take another tick. A tick that has run cannot be undone,
 * so its place in the log is reserved first. Without one, writes are stopped until there is room.
 * Threads: whoever holds the ticker's mutex. */
#pragma once

#include "engine/engine.h"

/* An Error with no SQLSTATE means that all is well. */
typedef struct Room {
    Error trouble;    /* Why writes are stopped. It names no path, since anyone may see it. */
    int64_t retry_ns; /* When to look again, while they are. */
    Error checkpoint_failure; /* Of the last one. */
} Room;

/* True if checkpoints are far behind and failing. More rows would only fill the memory. */
bool room_is_blocked(const Engine *engine);

/* For a tick with so many bytes of rows. It stops writes, or lets them go on. */
bool room_for_input(Engine *engine, size_t bytes);

/* For a tick with no rows, which may use a spare that those with rows must leave. */
bool room_for_bare_tick(Engine *engine);

static inline bool room_is_lacking(const Room *room) { return *room->trouble.sqlstate; }

static inline MUST_USE bool room_check(const Room *room, Error *err) {
    if (room_is_lacking(room)) *err = room->trouble;
    return !room_is_lacking(room);
}
