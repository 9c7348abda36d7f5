#include "engine/core/share_group.h"

enum { TICKS_KEPT = 256 };
#define BYTES_KEPT (8 * MB)

struct ShareGroup {
    ShareGroups *groups;
    Buf key;
    _Atomic size_t members;

    Mutex mutex;
    int64_t newest; /* The last stamp that a member has tried to fill. */
    SharedTick *ring[TICKS_KEPT];
    size_t first, end; /* Counts, of which the ring has those between. */
    size_t bytes;
};

ShareGroup *share_group_join(ShareGroups *groups, Bytes key) {
    ShareGroup *group = NULL;
    mutex_lock(&groups->mutex);
    for (size_t i = 0; i < groups->all.len && !group; i++)
        if (bytes_equal(buf_bytes(&groups->all.items[i]->key), key)) group = groups->all.items[i];
    if (!group) {
        group = mem_zalloc(sizeof *group);
        group->groups = groups;
        buf_add(&group->key, key);
        list_push(NULL, &groups->all, group);
    }
    group->members++;
    mutex_unlock(&groups->mutex);
    return group;
}

static void drop_oldest(ShareGroup *group) {
    SharedTick *tick = group->ring[group->first++ % TICKS_KEPT];
    group->bytes -= tick->bytes;
    shared_tick_release(tick);
}

void share_group_leave(ShareGroup *group) {
    if (!group) return;
    ShareGroups *groups = group->groups;
    mutex_lock(&groups->mutex);
    bool is_last = !--group->members;
    if (is_last) {
        ShareGroup **place = groups->all.items;
        while (*place != group) place++;
        *place = groups->all.items[--groups->all.len];
        if (!groups->all.len) list_free(&groups->all);
    }
    mutex_unlock(&groups->mutex);
    if (!is_last) return;
    while (group->first < group->end) drop_oldest(group);
    buf_free(&group->key);
    free(group);
}

static SharedTick *find_tick(const ShareGroup *group, int64_t stamp) {
    for (size_t i = group->end; i-- > group->first;) {
        SharedTick *tick = group->ring[i % TICKS_KEPT];
        if (tick->stamp <= stamp) return tick->stamp == stamp ? tick : NULL;
    }
    return NULL;
}

static SharedTick *add_tick(ShareGroup *group, int64_t stamp, TickFiller *fill, void *context) {
    SharedTick *tick = mem_zalloc(sizeof *tick);
    tick->references = 1;
    tick->stamp = group->newest = stamp;
    if (!fill(context, tick)) {
        shared_tick_release(tick);
        return NULL;
    }
    while (group->end - group->first == TICKS_KEPT || group->bytes > BYTES_KEPT) drop_oldest(group);
    group->bytes += tick->bytes;
    return group->ring[group->end++ % TICKS_KEPT] = tick;
}

SharedTick *share_group_tick(ShareGroup *group, int64_t stamp, TickFiller *fill, void *context) {
    if (group->members < 2) return NULL;
    mutex_lock(&group->mutex);
    SharedTick *tick =
        stamp > group->newest ? add_tick(group, stamp, fill, context) : find_tick(group, stamp);
    if (tick) tick->references++;
    mutex_unlock(&group->mutex);
    return tick;
}

void shared_tick_add(SharedTick *tick, const Batch *batch) {
    SharedRows rows = {batch_copy(&tick->arena, batch), tick};
    list_push(&tick->arena, &tick->batches, rows);
}

void shared_tick_release(SharedTick *tick) {
    if (!tick || --tick->references) return;
    arena_release(&tick->arena);
    free(tick);
}

bool shared_rows_encode(SharedRows *rows, Bytes form, RowEncoder *encode, void *context, Bytes *out,
                        Error *err) {
    Arena *arena = &rows->tick->arena;
    Buf bytes = {0};
    size_t at = 0;
    mutex_lock(&rows->tick->mutex);
    while (at < rows->encodings.len && !bytes_equal(rows->encodings.items[at].form, form)) at++;
    if (at == rows->encodings.len && encode(context, &bytes, err)) {
        Encoding encoding = {arena_bytes(arena, form), arena_bytes(arena, buf_bytes(&bytes))};
        list_push(arena, &rows->encodings, encoding);
    }
    bool ok = at < rows->encodings.len;
    if (ok) *out = rows->encodings.items[at].bytes;
    mutex_unlock(&rows->tick->mutex);
    buf_free(&bytes);
    return ok;
}
