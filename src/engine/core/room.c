#include "base/log.h"
#include "engine/core/core.h"

#define SPARE_BYTES MB            /* Some 25,000 ticks that only move the clock. */
#define STEP_BYTES MB             /* So that few ticks have to ask the file system. */
#define BARE_TICK_BYTES (16 * KB) /* Leaves room for marks. */
#define RETRY_NS (250 * NS_PER_MS)

/* A checkpoint may fit into the store's free pages, and then frees the log. */
static void stop_writes(Engine *engine, const Error *cause) {
    Room *room = &engine->ticker.room;
    bool is_news = !room_is_lacking(room);
    room->retry_ns = clock_monotonic_ns() + RETRY_NS;
    if (error_is(cause, SQLSTATE_DISK_FULL)) {
        error_fill(&room->trouble, cause->sqlstate, "writes are stopped: the disk is full");
        error_hint(&room->trouble, "They resume when the data directory's file system has room.");
    } else {
        error_fill(&room->trouble, cause->sqlstate, "writes are stopped: the disk is failing");
        error_hint(&room->trouble, "The server's log has the cause.");
    }
    if (!is_news) return;
    log_event(LOG_LEVEL_ERROR, LOG_FIELDS("writes_stopped", .error = cause),
              "writes are stopped: %s", cause->message);
    checkpointer_request(&engine->checkpointer);
}

static bool reserve(Engine *engine, size_t bytes, size_t step) {
    Error cause;
    if (wal_reserve(engine->wal, bytes, step, &cause)) return true;
    stop_writes(engine, &cause);
    return false;
}

bool room_is_blocked(const Engine *engine) {
    return engine->checkpointer.is_behind && *engine->ticker.room.checkpoint_failure.sqlstate;
}

bool room_for_input(Engine *engine, size_t bytes) {
    Room *room = &engine->ticker.room;
    if (room_is_blocked(engine)) {
        stop_writes(engine, &room->checkpoint_failure);
        return false;
    }
    /* To resume takes more than the log can have kept from before. */
    size_t margin = room_is_lacking(room) ? 2 * STEP_BYTES : 0;
    if (!reserve(engine, bytes + SPARE_BYTES + margin, STEP_BYTES)) return false;
    if (margin) {
        log_event(LOG_LEVEL_INFO, LOG_FIELDS("writes_resumed"), "writes have resumed");
        room->trouble = (Error){0};
    }
    return true;
}

bool room_for_bare_tick(Engine *engine) { return reserve(engine, BARE_TICK_BYTES, 0); }
