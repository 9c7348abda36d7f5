#include "engine/backup.h"

#include "engine/core/core.h"
#include "engine/core/directory.h"
#include "engine/core/frame.h"

#define PIECE_BYTES (256 * KB)

typedef struct HeldRun {
    Run *run;
    ObjectId owner;
} HeldRun;

struct Backup {
    Engine *engine;
    LIST(HeldRun) runs; /* Sent from the end. */
    uint32_t next_part; /* Of the last of those. */
    Buf manifest;       /* Empty once it is among the frames. */
    Buf frames;
    size_t sent; /* Of `frames`. */
    Error *err;  /* These two are for while it opens. */
    bool ok;
};

static void hold_runs(Backup *backup, const Manifest *manifest, Run *const *runs) {
    for (size_t r = 0; r < manifest->relations.len; r++) {
        const SavedRelation *relation = &manifest->relations.items[r];
        for (size_t s = 0; s < relation->spines.len; s++)
            for (size_t i = 0; i < relation->spines.items[s].runs.len; i++)
                list_push(NULL, &backup->runs, (HeldRun){run_retain(*runs++), relation->id});
    }
}

static void capture(void *context, const Manifest *manifest, Run *const *runs) {
    Backup *backup = context;
    Arena arena = {0};
    Buf catalog = {.arena = &arena};
    Manifest copy = *manifest;
    copy.lineage = lineage_branch(&manifest->lineage, manifest->last_id, manifest->tick, &arena);
    manifest_encode(&copy, &backup->manifest);
    hold_runs(backup, manifest, runs);
    backup->ok = catalog_file_image(backup->engine->catalog_file, &catalog, backup->err);
    frame_put(&backup->frames, (BackupFrame){FRAME_LABEL, bytes_of_str(FORMAT_LABEL)});
    frame_put(&backup->frames, (BackupFrame){FRAME_CATALOG, buf_bytes(&catalog)});
    arena_release(&arena);
}

Backup *backup_open(Engine *engine, Error *err) {
    Backup *backup = mem_alloc(sizeof *backup);
    *backup = (Backup){engine, .err = err};
    if (checkpoint_for(engine, capture, backup, err) && backup->ok) return backup;
    backup_close(backup);
    return NULL;
}

void backup_close(Backup *backup) {
    for (size_t i = 0; i < backup->runs.len; i++) run_release(backup->runs.items[i].run);
    list_free(&backup->runs);
    buf_free(&backup->manifest);
    buf_free(&backup->frames);
    free(backup);
}

static bool blame(Engine *engine, ObjectId owner, Error *err) {
    const Catalog *catalog = engine_catalog(engine);
    const Object *object = catalog_get(catalog, owner);
    if (object)
        error_detail(err, "It belongs to %s \"%s\".", object_kind_name(object->kind), object->name);
    catalog_release(catalog);
    return false;
}

/* From the store, not the run's cache, so that damage since its first reading is noticed too. */
static bool add_block(Backup *backup, Error *err) {
    HeldRun held = backup->runs.items[backup->runs.len - 1];
    Store *store = backup->engine->store;
    BlockId id = run_block_id(held.run, backup->next_part++);
    const uint8_t *block = store_read(store, id, err);
    if (!block) return blame(backup->engine, held.owner, err);
    frame_put(&backup->frames, (BackupFrame){FRAME_BLOCK, store_block_bytes(block), id});
    store_forget(store, block);
    if (id.number != INDEX_BLOCK) return true;
    run_release(held.run);
    backup->runs.len--;
    backup->next_part = 0;
    return true;
}

static bool refill(Backup *backup, Error *err) {
    backup->sent = backup->frames.len = 0;
    while (backup->runs.len && backup->frames.len < PIECE_BYTES / 2)
        if (!add_block(backup, err)) return false;
    if (backup->runs.len || !backup->manifest.len) return true;
    frame_put(&backup->frames, (BackupFrame){FRAME_MANIFEST, buf_bytes(&backup->manifest)});
    backup->manifest.len = 0;
    return true;
}

bool backup_next(Backup *backup, Bytes *piece, Error *err) {
    if (backup->sent == backup->frames.len && !refill(backup, err)) return false;
    *piece = bytes_of(backup->frames.data + backup->sent,
                      MIN(backup->frames.len - backup->sent, PIECE_BYTES));
    backup->sent += piece->len;
    return true;
}
