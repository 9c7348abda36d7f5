#include "engine/core/overlay.h"

#include "arrangements/cursor.h"
#include "engine/core/conflicts.h"
#include "engine/core/snapshot.h"

#define NEVER_CHECKED INT64_MIN
#define NOTHING_TO_CHECK INT64_MAX

struct Pending {
    const Object *object;
    Spine *spine;
    int64_t checked_at;
    Builder unfinished;
    SpillQuota quota;
    bool is_written;
};

static Pending *find(const Overlay *overlay, ObjectId id) {
    for (size_t i = 0; i < overlay->parts.len; i++)
        if (overlay->parts.items[i]->object->id == id) return overlay->parts.items[i];
    return NULL;
}

static Pending *add(Overlay *overlay, const Write *write) {
    Merger *merger = overlay->graph->storage.merger;
    Pending *part = mem_alloc(sizeof *part);
    *part = (Pending){object_retain(write->object),
                      spine_new(SPINE_WEIGHTED, merger),
                      write->checked_at,
                      {merger_store(merger), .quota = &part->quota},
                      SPILL_QUOTA_OF_DISK};
    spine_push(part->spine, write->runs);
    list_push(NULL, &overlay->parts, part);
    return part;
}

static void free_part(Pending *part) {
    object_release(part->object);
    spine_release(part->spine);
    builder_release(&part->unfinished);
    free(part);
}

bool overlay_has(const Overlay *overlay, ObjectId relation) { return find(overlay, relation); }

int64_t overlay_weight(const Overlay *overlay, ObjectId table) {
    const Pending *part = find(overlay, table);
    return part ? spine_totals(part->spine).weight : 0;
}

bool overlay_write(Overlay *overlay, const Object *table, const Batch *rows, Error *err) {
    Pending *part = find(overlay, table->id);
    if (!part) part = add(overlay, &(Write){table, NULL, NOTHING_TO_CHECK});
    builder_add_batch(&part->unfinished, &table->layout, rows);
    part->is_written = true;
    return builder_check_spills(&part->unfinished, err);
}

/* The entries of a table with layout `from`, as its index holds them. */
static bool rearrange(const Overlay *overlay, RunList *rows, const Layout *from,
                      const Object *index, RunList **out, Error *err) {
    Layout table = *from;
    table.types = index->layout.types; /* Columns may have been added since. */
    SpillQuota quota = SPILL_QUOTA_OF_DISK;
    Builder builder = {merger_store(overlay->graph->storage.merger), .quota = &quota};
    Arena arena = {0};
    Cursor cursor = {0};
    Error damage = {0};
    Entry entries[BATCH_ROWS];
    cursor_open(&cursor, rows, NULL, &damage);
    cursor_scan(&cursor, (Bytes){0});
    for (size_t len; (len = cursor_take(&cursor, entries, BATCH_ROWS)); arena_reset(&arena)) {
        Batch batch = layout_decode(&table, entries, len, NULL, table.types.len, &arena);
        builder_add_batch(&builder, &index->layout, &batch);
        if (!builder_check_spills(&builder, &damage)) break;
    }
    *out = is_damaged(&damage) ? NULL : builder_finish(&builder);
    cursor_close(&cursor);
    builder_release(&builder);
    arena_release(&arena);
    return check_undamaged(&damage, err);
}

/* Finds or works out the change to an index on a table that has one. NULL on failure. */
static Pending *index_part(Overlay *overlay, const Object *index, Error *err) {
    Pending *part = find(overlay, index->id);
    if (part) return part;
    const Pending *table = find(overlay, index->parent);
    RunList *rows = spine_snapshot(table->spine), *runs;
    if (rearrange(overlay, rows, &table->object->layout, index, &runs, err))
        part = add(overlay, &(Write){index, runs, runs ? NEVER_CHECKED : NOTHING_TO_CHECK});
    run_list_release(rows);
    run_list_release(runs);
    return part;
}

static bool check_change(const Catalog *catalog, Pending *part, const Snapshot *newest,
                         RunList *change, int64_t read_at, Error *err) {
    const Contents *contents = snapshot_find(newest, part->object->id);
    if (contents && contents->failure) {
        *err = *contents->failure;
        return false;
    }
    RunList *stored = contents ? contents->rows : NULL, *pending = spine_snapshot(part->spine);
    bool ok = !contents || contents->changed_at <= read_at ||
              check_removals(stored, pending, change, err);
    ok = ok && (!part->object->unique ||
                check_unique(catalog, part->object, stored, pending, change, err));
    run_list_release(pending);
    part->checked_at = MIN(part->checked_at, newest->tick);
    return ok;
}

static bool add_change(Overlay *overlay, const Catalog *catalog, Pending *part, RunList *change,
                       int64_t read_at, Error *err) {
    Snapshot *newest = snapshot_take(overlay->graph, &part->object->id, 1);
    bool ok = check_change(catalog, part, newest, change, read_at, err);
    snapshot_release(newest);
    spine_push(part->spine, change);
    spine_tidy(part->spine);
    return ok;
}

static bool change_indexes(Overlay *overlay, const Catalog *catalog, const Object *table,
                           RunList *change, Error *err) {
    bool ok = true;
    const Object *index;
    for (size_t i = 0; ok && (index = catalog_child(catalog, table->id, i)); i++) {
        Pending *part = find(overlay, index->id);
        RunList *runs;
        if (!part) continue;
        ok = rearrange(overlay, change, &table->layout, index, &runs, err) &&
             add_change(overlay, catalog, part, runs, INT64_MAX, err);
        run_list_release(runs);
    }
    return ok;
}

bool overlay_complete(Overlay *overlay, const Catalog *catalog, Error *err) {
    for (size_t p = 0; p < overlay->parts.len; p++) {
        ObjectId written = overlay->parts.items[p]->object->id;
        const Object *index;
        for (size_t i = 0; (index = catalog_child(catalog, written, i)); i++)
            if (index->unique && !index_part(overlay, index, err)) return false;
    }
    return true;
}

/* Their changes are not kept up to date. An older snapshot that reads one works it out again. */
static void forget_dropped_indexes(Overlay *overlay, const Catalog *catalog) {
    size_t kept = 0;
    for (size_t i = 0; i < overlay->parts.len; i++) {
        Pending *part = overlay->parts.items[i];
        if (is_plain_index(part->object) && !catalog_get(catalog, part->object->id))
            free_part(part);
        else
            overlay->parts.items[kept++] = part;
    }
    overlay->parts.len = kept;
}

bool overlay_finish(Overlay *overlay, const Catalog *catalog, int64_t read_at, Error *err) {
    forget_dropped_indexes(overlay, catalog);
    bool ok = overlay_complete(overlay, catalog, err);
    for (size_t i = 0; ok && i < overlay->parts.len; i++) {
        Pending *part = overlay->parts.items[i];
        if (!part->is_written) continue;
        part->is_written = false;
        RunList *change = builder_finish(&part->unfinished);
        ok = add_change(overlay, catalog, part, change, read_at, err) &&
             change_indexes(overlay, catalog, part->object, change, err);
        run_list_release(change);
    }
    return ok;
}

bool overlay_read(Overlay *overlay, const Object *relation, RunList **out, Error *err) {
    bool derived = is_plain_index(relation) && find(overlay, relation->parent);
    const Pending *part =
        derived ? index_part(overlay, relation, err) : find(overlay, relation->id);
    *out = part ? spine_snapshot(part->spine) : NULL;
    return part || !derived;
}

bool overlay_add_index(Overlay *overlay, const Object *table, const Object *index, RunList **rows,
                       Error *err) {
    Snapshot *newest = snapshot_take(overlay->graph, &table->id, 1);
    const Pending *part = find(overlay, table->id);
    RunList *all = run_list_retain(newest->count ? newest->contents[0].rows : NULL);
    if (part) run_list_append(&all, spine_snapshot(part->spine));
    bool ok = rearrange(overlay, all, &table->layout, index, rows, err);
    if (ok) add(overlay, &(Write){index, *rows, NOTHING_TO_CHECK});
    run_list_release(all);
    snapshot_release(newest);
    return ok;
}

WriteList overlay_save(const Overlay *overlay) {
    WriteList writes = {0};
    for (size_t i = 0; i < overlay->parts.len; i++) {
        const Pending *part = overlay->parts.items[i];
        list_push(
            NULL, &writes,
            (Write){object_retain(part->object), spine_snapshot(part->spine), part->checked_at});
    }
    return writes;
}

void overlay_restore(Overlay *overlay, const WriteList *saved) {
    overlay_release(overlay);
    for (size_t i = 0; i < saved->len; i++) add(overlay, &saved->items[i]);
}

void write_list_release(WriteList *writes) {
    for (size_t i = 0; i < writes->len; i++) {
        object_release(writes->items[i].object);
        run_list_release(writes->items[i].runs);
    }
    list_free(writes);
}

void overlay_release(Overlay *overlay) {
    for (size_t i = 0; i < overlay->parts.len; i++) free_part(overlay->parts.items[i]);
    list_free(&overlay->parts);
}
