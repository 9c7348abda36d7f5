#include "engine/core/manifest.h"

static void put_spine(Buf *out, const SavedSpine *spine) {
    buf_put_uint(out, spine->owner);
    buf_put_uint(out, spine->slot);
    buf_put_uint(out, spine->kind);
    buf_put_uint(out, spine->runs.len);
    for (size_t i = 0; i < spine->runs.len; i++) buf_put_uint(out, spine->runs.items[i]);
}

static SavedSpine read_spine(Reader *in, Arena *arena) {
    SavedSpine spine = {0};
    spine.owner = (uint32_t)reader_uint(in);
    spine.slot = (uint32_t)reader_uint(in);
    spine.kind = (SpineKind)reader_uint(in);
    for (size_t left = reader_count(in); left; left--)
        list_push(arena, &spine.runs, reader_uint(in));
    return spine;
}

static void put_relation(Buf *out, const SavedRelation *relation) {
    buf_put_uint(out, relation->id);
    buf_put_uint(out, relation->version);
    buf_put_str(out, relation->suspension ? relation->suspension->sqlstate : NULL);
    buf_put_str(out, relation->suspension ? relation->suspension->message : NULL);
    buf_put_uint(out, relation->spines.len);
    for (size_t i = 0; i < relation->spines.len; i++) put_spine(out, &relation->spines.items[i]);
    buf_put_int(out, relation->born_at);
    buf_put_int(out, relation->since);
    buf_put_int(out, relation->history_from);
    buf_put_int(out, relation->expired_at);
    buf_put_int(out, relation->filled_at);
    buf_put_uint(out, relation->floors.len);
    for (size_t i = 0; i < relation->floors.len; i++) buf_put_int(out, relation->floors.items[i]);
}

static SavedRelation read_relation(Reader *in, Arena *arena) {
    SavedRelation relation = {(ObjectId)reader_uint(in)};
    relation.version = (ObjectId)reader_uint(in);
    const char *sqlstate = reader_str(in, arena);
    const char *message = reader_str(in, arena);
    if (sqlstate && message) {
        Error *suspension = ARENA_NEW(arena, Error);
        error_set(suspension, sqlstate, "%s", message);
        relation.suspension = suspension;
    }
    for (size_t left = reader_count(in); left; left--)
        list_push(arena, &relation.spines, read_spine(in, arena));
    relation.born_at = reader_int(in);
    relation.since = reader_int(in);
    relation.history_from = reader_int(in);
    relation.expired_at = reader_int(in);
    relation.filled_at = reader_int(in);
    for (size_t left = reader_count(in); left; left--)
        list_push(arena, &relation.floors, reader_int(in));
    return relation;
}

void manifest_encode(const Manifest *manifest, Buf *out) {
    buf_put_int(out, manifest->tick);
    buf_put_uint(out, manifest->catalog_version);
    buf_put_uint(out, manifest->last_id);
    buf_put_uint(out, manifest->log_segment);
    buf_put_uint(out, manifest->marks.len);
    for (size_t i = 0; i < manifest->marks.len; i++) {
        buf_put_uint(out, manifest->marks.items[i].id);
        buf_put_bytes(out, manifest->marks.items[i].value);
    }
    buf_put_uint(out, manifest->relations.len);
    for (size_t i = 0; i < manifest->relations.len; i++)
        put_relation(out, &manifest->relations.items[i]);
    lineage_put(out, &manifest->lineage);
}

bool manifest_write(const Manifest *manifest, Store *store, Error *err) {
    Buf out = {0};
    manifest_encode(manifest, &out);
    bool ok = store_write_manifest(store, buf_bytes(&out), err);
    buf_free(&out);
    return ok;
}

bool manifest_read(Store *store, Arena *arena, Manifest *out, Error *err) {
    Buf bytes = {.arena = arena};
    *out = (Manifest){.last_id = FIRST_USER_ID - 1, .log_segment = 1};
    if (!store_read_manifest(store, &bytes, err)) return false;
    if (!bytes.len) return true;
    Reader in = reader_of(buf_bytes(&bytes));
    out->tick = reader_int(&in);
    out->catalog_version = reader_uint(&in);
    out->last_id = (ObjectId)reader_uint(&in);
    out->log_segment = reader_uint(&in);
    for (size_t left = reader_count(&in); left; left--) {
        ObjectId id = (ObjectId)reader_uint(&in);
        list_push(arena, &out->marks, (Mark){id, reader_bytes(&in)});
    }
    for (size_t left = reader_count(&in); left; left--)
        list_push(arena, &out->relations, read_relation(&in, arena));
    lineage_read(&in, arena, &out->lineage);
    return (!in.failed && !in.left) ||
           error_set(err, SQLSTATE_DATA_CORRUPTED, "the checkpoint manifest is malformed");
}
