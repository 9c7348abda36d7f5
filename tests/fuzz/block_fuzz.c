/* The block store's readers: a run whose stored bytes have been changed, and a manifest whose
 * checksum is right. A block's own layout is trusted once its checksum is. */
#include "arrangements/builder.h"
#include "arrangements/cursor.h"
#include "base/file.h"
#include "engine/core/manifest.h"
#include "fuzz.h"

#include <fcntl.h>
#include <unistd.h>

enum { ENTRIES = 600, KEY_BYTES = 8, ENTRY_BYTES = 64, HEAD_BYTES = 16, PARTS_MAX = 8 };

/* Where a block, or the run's index, is in the file, from its checksum on. */
typedef struct Part {
    size_t offset, len;
} Part;

static Store *store, *manifests;
static uint64_t run_id;
static Part parts[PARTS_MAX];
static size_t part_count;
static int fd;
static Buf file;

static Entry entry_at(size_t number, Arena *arena) {
    const char *text =
        arena_printf(arena, "%0*zu%*zu", KEY_BYTES, number, ENTRY_BYTES - KEY_BYTES, number);
    return (Entry){(const uint8_t *)text, KEY_BYTES, ENTRY_BYTES, (int64_t)number + 1};
}

static void find_part(const void *bytes, size_t len) {
    const uint8_t *at = memmem(file.data, file.len, bytes, len);
    fuzz_require(at && part_count < PARTS_MAX, "a block is not in the file", "");
    parts[part_count++] = (Part){(size_t)(at - file.data) - HEAD_BYTES, len + HEAD_BYTES};
}

static void open_stores(Arena *arena) {
    const char *path = arena_printf(arena, "%s/blocks", fuzz_folder());
    Error err = {0};
    if (store) return;
    store = store_open(path, &err);
    manifests = store_open(arena_printf(arena, "%s/manifests", fuzz_folder()), &err);
    fuzz_require(store && manifests, "no store", err.message);
    Builder builder = {store};
    for (size_t i = 0; i < ENTRIES; i++) {
        Entry entry = entry_at(i, arena);
        builder_add(&builder, &entry, entry.weight);
    }
    builder_spill(&builder);
    Run *run = builder.runs->runs[0];
    run_id = run->stored_id;
    fd = open(path, O_WRONLY | O_CLOEXEC);
    fuzz_require(fd >= 0 && file_read(path, &file, &err), "cannot open", path);
    find_part(run->index, run_index_size(run->index));
    for (uint32_t b = 0; b < run->index->blocks; b++) {
        const Block *block = run_block(run, b, &err);
        find_part(block, block_size(block));
    }
    builder_release(&builder); /* Nothing collects, so the run stays. */
}

void fuzz_make_seeds(Arena *arena) {
    open_stores(arena);
    Error err = {0};
    Manifest manifest = {1700000000000, 3, 20000, 2};
    SavedSpine spine = {1, 2, SPINE_LATEST};
    SavedRelation relation = {17000, .suspension = &(Error){"53200", .message = "why"}};
    Buf bytes = {.arena = arena};
    list_push(arena, &spine.runs, 5);
    list_push(arena, &relation.spines, spine);
    list_push(arena, &relation.floors, -7);
    list_push(arena, &manifest.relations, relation);
    list_push(arena, &manifest.marks, (Mark){17001, RAW("position")});
    fuzz_require(manifest_write(&manifest, manifests, &err) &&
                     store_read_manifest(manifests, &bytes, &err),
                 "no manifest", err.message);
    fuzz_add_seed(RAW("\0"), buf_bytes(&bytes));
    fuzz_add_seed(RAW("\1"), RAW("\1\0\10\1\2\40\0\377"));
}

/* True if every entry was read. Any that is read is right. */
static bool read_run(Arena *arena, Error *err) {
    Run *run = run_load(store, run_id, err);
    if (!run) return false;
    RunList *runs = run_list_new(&run, 1);
    Cursor cursor = {0};
    size_t count = 0;
    cursor_open(&cursor, runs, NULL, err);
    cursor_scan(&cursor, (Bytes){0});
    for (Entry entry; cursor_next(&cursor, &entry) && !is_damaged(err);) {
        Entry wanted = entry_at(count++, arena);
        fuzz_require(bytes_equal(entry_bytes(&entry), entry_bytes(&wanted)) &&
                         entry.weight == wanted.weight,
                     "damage was served", "");
    }
    cursor_close(&cursor);
    run_list_release(runs);
    run_release(run);
    return count == ENTRIES;
}

static void put_byte(size_t offset, uint8_t byte) {
    fuzz_require(pwrite(fd, &byte, 1, (off_t)offset) == 1, "cannot write", "");
}

/* Four bytes name a part, a place in it and the bits to flip there. */
static void damage_run(Reader *input, Arena *arena) {
    LIST(size_t) changed = {0};
    while (input->left >= 4) {
        Part part = parts[fuzz_choose(input, part_count)];
        size_t offset = part.offset + reader_be(input, 2) % part.len;
        put_byte(offset, file.data[offset] ^ (uint8_t)(1 + fuzz_choose(input, UINT8_MAX)));
        list_push(arena, &changed, offset);
    }
    Error err = {0};
    bool is_whole = read_run(arena, &err);
    fuzz_require(changed.len ? error_is(&err, SQLSTATE_DATA_CORRUPTED) : is_whole,
                 "damage was missed, or found in a sound run", err.message);
    for (size_t i = 0; i < changed.len; i++)
        put_byte(changed.items[i], file.data[changed.items[i]]);
}

static void read_manifest(Bytes bytes, Arena *arena) {
    Manifest manifest;
    Error err = {0};
    fuzz_require(store_write_manifest(manifests, bytes, &err), "cannot write", err.message);
    fuzz_require(manifest_read(manifests, arena, &manifest, &err) ||
                     error_is(&err, SQLSTATE_DATA_CORRUPTED),
                 "the wrong error", err.message);
}

void fuzz_one(Reader *input, Arena *arena) {
    open_stores(arena);
    if (fuzz_choose(input, 2))
        damage_run(input, arena);
    else
        read_manifest(arena_bytes(arena, reader_take(input, input->left)), arena);
}
