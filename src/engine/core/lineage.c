#include "engine/core/lineage.h"

#include "base/clock.h"

#include <inttypes.h>

static Lineage duplicate(const Lineage *lineage, Arena *arena) {
    Lineage copy = {lineage->last_inherited};
    for (size_t i = 0; i < lineage->gaps.len; i++)
        list_push(arena, &copy.gaps, lineage->gaps.items[i]);
    return copy;
}

Lineage lineage_branch(const Lineage *original, ObjectId last_id, int64_t tick, Arena *arena) {
    Lineage copy = duplicate(original, arena);
    copy.last_inherited = last_id;
    list_push(arena, &copy.gaps, (LostTime){tick});
    return copy;
}

bool lineage_resume(const Lineage *saved, Lineage *out) {
    *out = duplicate(saved, NULL);
    LostTime *last = out->gaps.len ? &out->gaps.items[out->gaps.len - 1] : NULL;
    if (!last || last->to) return false;
    last->to = MAX(clock_wall_us() / 1000, last->from + 1);
    return true;
}

bool lineage_check_time(const Lineage *lineage, int64_t tick, Error *err) {
    for (size_t i = 0; i < lineage->gaps.len; i++) {
        LostTime gap = lineage->gaps.items[i];
        if (tick <= gap.from || tick >= gap.to) continue;
        error_fill(err, SQLSTATE_SNAPSHOT_TOO_OLD, "this server has no history as of %" PRId64,
                   tick);
        error_detail(err, "It was started at %" PRId64 " from a backup made at %" PRId64 ".",
                     gap.to, gap.from);
        error_hint(err, "Subscribe again with a snapshot.");
        return false;
    }
    return true;
}

void lineage_put(Buf *out, const Lineage *lineage) {
    buf_put_uint(out, lineage->last_inherited);
    buf_put_uint(out, lineage->gaps.len);
    for (size_t i = 0; i < lineage->gaps.len; i++) {
        buf_put_int(out, lineage->gaps.items[i].from);
        buf_put_int(out, lineage->gaps.items[i].to);
    }
}

void lineage_read(Reader *in, Arena *arena, Lineage *out) {
    out->last_inherited = (ObjectId)reader_uint(in);
    for (size_t left = reader_count(in); left; left--) {
        int64_t from = reader_int(in);
        list_push(arena, &out->gaps, (LostTime){from, reader_int(in)});
    }
}
