/* A record is the stamp, the catalog version and the last id, then items: a kind, an object's id
 * and a body. Stored runs come first, so that recovery can find them without reading the rest.
 * An amendment has the stamp of the record before it, and only items of its own kinds. */
#include "engine/core/tick.h"

#include "arrangements/builder.h"
#include "values/chunk.h"

/* The numbers are stored. */
typedef enum ItemKind {
    ITEM_STORED_RUN = 1,
    ITEM_ENTRIES = 2,
    ITEM_CHUNK = 3,
    ITEM_MARK = 4,
    ITEM_WATERMARK = 5,
    ITEM_SUSPENDED = 6,
    ITEM_ABANDONED = 7
} ItemKind;

void tick_clear(Tick *tick) {
    for (size_t i = 0; i < tick->changes.len; i++) run_list_release(tick->changes.items[i].runs);
    catalog_release(tick->catalog);
    tick->catalog = NULL;
    tick->catalog_version = tick->changes.len = tick->marks.len = tick->suspensions.len = 0;
    tick->is_abandoned = false;
}

void tick_release(Tick *tick) {
    tick_clear(tick);
    list_free(&tick->changes);
    list_free(&tick->marks);
    list_free(&tick->suspensions);
}

static void put_item(Buf *record, ItemKind kind, ObjectId id) {
    buf_put_uint(record, kind);
    buf_put_uint(record, id);
}

static void put_entries(Buf *record, const Run *run) {
    buf_put_uint(record, run->index->entries);
    for (uint32_t b = 0; b < run->index->blocks; b++) {
        const Block *block = run->blocks[b];
        for (uint32_t i = 0; i < block->count; i++) {
            Entry entry = block_entry(block, i);
            buf_put_uint(record, entry.key_len);
            buf_put_int(record, entry.weight);
            buf_put_bytes(record, entry_bytes(&entry));
        }
    }
}

static void put_runs(const Tick *tick, ItemKind kind, Buf *record) {
    for (size_t c = 0; c < tick->changes.len; c++) {
        const Change *change = &tick->changes.items[c];
        for (size_t i = 0; i < run_list_len(change->runs); i++) {
            const Run *run = change->runs->runs[i];
            if (kind != (run->store ? ITEM_STORED_RUN : ITEM_ENTRIES)) continue;
            put_item(record, kind, change->relation);
            if (run->store)
                buf_put_uint(record, run->stored_id);
            else
                put_entries(record, run);
        }
    }
}

static void put_header(const Tick *tick, Buf *record) {
    buf_put_int(record, tick->stamp);
    buf_put_uint(record, tick->catalog_version);
    buf_put_uint(record, tick->last_id);
}

void tick_encode(const Tick *tick, Buf *record) {
    put_header(tick, record);
    put_runs(tick, ITEM_STORED_RUN, record);
    put_runs(tick, ITEM_ENTRIES, record);
    for (size_t i = 0; i < tick->changes.len; i++) {
        const Change *change = &tick->changes.items[i];
        if (change->chunk.len) {
            put_item(record, ITEM_CHUNK, change->relation);
            if (change->logged)
                chunk_put_narrowed(record, change->chunk, change->logged);
            else
                buf_put_bytes(record, change->chunk);
        }
        if (change->has_watermark) {
            put_item(record, ITEM_WATERMARK, change->relation);
            buf_put_int(record, change->watermark);
        }
    }
    for (size_t i = 0; i < tick->marks.len; i++) {
        put_item(record, ITEM_MARK, tick->marks.items[i].id);
        buf_put_bytes(record, tick->marks.items[i].value);
    }
}

/* An entry takes less than it does in its block. */
size_t change_log_bytes(const Change *change) {
    enum { ITEM_BYTES = 3 * VARINT_MAX };
    size_t bytes = 2 * ITEM_BYTES + change->chunk.len;
    for (size_t i = 0; i < run_list_len(change->runs); i++) {
        const Run *run = change->runs->runs[i];
        bytes += ITEM_BYTES + (run->store ? 0 : run->index->bytes);
    }
    return bytes;
}

void tick_encode_amendment(const Tick *tick, Buf *record) {
    put_header(&(Tick){tick->stamp}, record);
    if (tick->is_abandoned) put_item(record, ITEM_ABANDONED, NO_OBJECT);
    for (size_t i = 0; i < tick->suspensions.len && !tick->is_abandoned; i++) {
        const Suspension *suspension = &tick->suspensions.items[i];
        put_item(record, ITEM_SUSPENDED, suspension->view);
        buf_put_uint(record, suspension->version);
        buf_put_bytes(record, bytes_of_str(suspension->reason.sqlstate));
        buf_put_bytes(record, bytes_of_str(suspension->reason.message));
    }
}

static void read_header(Reader *in, Tick *tick) {
    tick->stamp = reader_int(in);
    tick->catalog_version = reader_uint(in);
    tick->last_id = (ObjectId)reader_uint(in);
}

static RunList *read_entries(Reader *in) {
    Builder builder = {0};
    for (size_t left = reader_count(in); left; left--) {
        uint64_t key_len = reader_uint(in);
        int64_t weight = reader_int(in);
        Bytes bytes = reader_bytes(in);
        in->failed |= key_len > bytes.len;
        if (in->failed) break;
        builder_add(&builder, &(Entry){bytes.ptr, (uint32_t)key_len, (uint32_t)bytes.len}, weight);
    }
    RunList *runs = builder_finish(&builder);
    builder_release(&builder);
    return runs;
}

static void read_suspension(Reader *in, ObjectId view, Tick *tick) {
    Suspension suspension = {view, (ObjectId)reader_uint(in)};
    Bytes sqlstate = reader_bytes(in), message = reader_bytes(in);
    char code[sizeof suspension.reason.sqlstate] = "";
    in->failed |= sqlstate.len != sizeof code - 1;
    if (in->failed) return;
    memcpy(code, sqlstate.ptr, sqlstate.len);
    error_fill(&suspension.reason, code, "%.*s", BYTES_ARG(message));
    list_push(NULL, &tick->suspensions, suspension);
}

static bool read_item(Reader *in, Store *store, Tick *tick, Error *err) {
    uint64_t kind = reader_uint(in);
    ObjectId id = (ObjectId)reader_uint(in);
    if (kind == ITEM_STORED_RUN) {
        Run *run = run_load(store, reader_uint(in), err);
        if (!run) return false;
        list_push(NULL, &tick->changes, (Change){id, run_list_new(&run, 1)});
        run_release(run);
    } else if (kind == ITEM_ENTRIES) {
        list_push(NULL, &tick->changes, (Change){id, read_entries(in)});
    } else if (kind == ITEM_CHUNK) {
        list_push(NULL, &tick->changes, (Change){id, .chunk = reader_bytes(in)});
    } else if (kind == ITEM_WATERMARK) {
        list_push(NULL, &tick->changes,
                  (Change){id, .has_watermark = true, .watermark = reader_int(in)});
    } else if (kind == ITEM_MARK) {
        list_push(NULL, &tick->marks, (Mark){id, reader_bytes(in)});
    } else if (kind == ITEM_SUSPENDED) {
        read_suspension(in, id, tick);
    } else if (kind == ITEM_ABANDONED) {
        tick->is_abandoned = true;
    } else {
        in->failed = true;
    }
    return true;
}

bool tick_decode(Bytes record, Store *store, Tick *tick, Error *err) {
    Reader in = reader_of(record);
    read_header(&in, tick);
    while (in.left && !in.failed)
        if (!read_item(&in, store, tick, err)) return false;
    return !in.failed || error_set(err, SQLSTATE_DATA_CORRUPTED, "a log record is malformed");
}

uint64_t tick_peek(Bytes record, RunIds *stored) {
    Reader in = reader_of(record);
    Tick header;
    read_header(&in, &header);
    while (reader_uint(&in) == ITEM_STORED_RUN) {
        reader_uint(&in);
        list_push(NULL, stored, reader_uint(&in));
    }
    return header.catalog_version;
}

static uint64_t first_item(Bytes record) {
    Reader in = reader_of(record);
    Tick header;
    read_header(&in, &header);
    return reader_uint(&in);
}

bool tick_is_amendment(Bytes record) {
    return first_item(record) == ITEM_SUSPENDED || first_item(record) == ITEM_ABANDONED;
}

void tick_leave_out_abandoned(RecordList *records) {
    size_t kept = 0;
    for (size_t r = 0; r < records->len; r++) {
        if (first_item(records->items[r]) != ITEM_ABANDONED)
            records->items[kept++] = records->items[r];
        else if (kept)
            kept--;
    }
    records->len = kept;
}
