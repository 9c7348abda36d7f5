#include "arrangements/wal.h"

#include "base/file.h"
#include "base/log.h"
#include "values/encoding.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

typedef struct Header {
    uint64_t len;
    uint64_t payload_checksum;
    uint64_t checksum; /* Of the two above, and of where the record is. */
} Header;

struct Wal {
    char *dir;
    char path[PATH_MAX];
    uint64_t segment;
    int fd;
    size_t size;
    size_t torn_bytes; /* What followed the last whole record when it was read. */
    size_t reserved;   /* The file has disk space up to here. */
};

static void segment_path(const Wal *wal, uint64_t segment, char *path) {
    snprintf(path, PATH_MAX, "%s/%012" PRIu64 ".log", wal->dir, segment);
}

/* 0 for a file that is not a segment. */
static uint64_t segment_number(const char *name) {
    char *end;
    uint64_t number = strtoull(name, &end, 10);
    return strcmp(end, ".log") ? 0 : number;
}

static uint64_t header_checksum(const Header *header, uint64_t segment, size_t offset) {
    uint64_t words[] = {header->len, header->payload_checksum, segment, offset};
    return bytes_hash(bytes_of(words, sizeof words));
}

static bool record_at(Bytes file, uint64_t segment, size_t offset, Bytes *payload) {
    Header header;
    if (file.len - offset < sizeof header) return false;
    memcpy(&header, file.ptr + offset, sizeof header);
    if (header.len > file.len - offset - sizeof header ||
        header.checksum != header_checksum(&header, segment, offset))
        return false;
    *payload = bytes_of(file.ptr + offset + sizeof header, header.len);
    return header.payload_checksum == bytes_hash(*payload);
}

static bool has_record_after(Bytes file, uint64_t segment, size_t offset) {
    Bytes payload;
    while (++offset < file.len)
        if (record_at(file, segment, offset, &payload)) return true;
    return false;
}

bool wal_require(const char *dir, uint64_t segment, Error *err) {
    char path[PATH_MAX];
    segment_path(&(Wal){(char *)dir}, segment, path);
    return !access(path, F_OK) || errno != ENOENT ||
           error_set(err, SQLSTATE_DATA_CORRUPTED, "the log \"%s\" is missing", path);
}

static void free_buf(void *buf) { buf_free(buf); }

/* Leaves `wal->size` after the last whole record. */
static bool read_segment(Wal *wal, uint64_t segment, bool is_last, Arena *arena,
                         RecordList *records, Error *err) {
    Buf *contents = ARENA_NEW(arena, Buf);
    arena_defer(arena, free_buf, contents);
    segment_path(wal, segment, wal->path);
    if (!wal_require(wal->dir, segment, err) || !file_read(wal->path, contents, err)) return false;
    buf_reserve(contents, ENCODING_SLACK);
    Bytes file = buf_bytes(contents), payload;
    for (wal->size = 0; record_at(file, segment, wal->size, &payload);
         wal->size += sizeof(Header) + payload.len)
        list_push(arena, records, payload);
    if (wal->size == file.len) return true;
    if (!is_last || has_record_after(file, segment, wal->size))
        return error_set(err, SQLSTATE_DATA_CORRUPTED, "the log \"%s\" is damaged at byte %zu",
                         wal->path, wal->size);
    wal->torn_bytes = file.len - wal->size;
    return true;
}

static bool use_segment(Wal *wal, uint64_t segment, size_t size, Error *err) {
    char path[PATH_MAX];
    segment_path(wal, segment, path);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) return error_errno(err, "could not open \"%s\"", path);
    /* Once the file exists the older segment must get no more records: they could be torn. */
    if (ftruncate(fd, (off_t)size)) log_fatal("could not truncate \"%s\": %m", path);
    if (!file_sync(fd, path, err) || !file_sync_dir(wal->dir, err)) log_fatal("%s", err->message);
    if (wal->fd >= 0) close(wal->fd);
    memcpy(wal->path, path, sizeof path);
    wal->fd = fd;
    wal->segment = segment;
    wal->size = wal->reserved = size;
    return true;
}

/* Leaves `wal` at the end of the last segment. */
static bool read_segments(Wal *wal, uint64_t first, Arena *arena, RecordList *records, Error *err) {
    StringList names = {0};
    if ((first > 1 && !wal_require(wal->dir, first, err)) ||
        !file_list_dir(wal->dir, arena, &names, err))
        return false;
    uint64_t last = 0; /* Only a new log may be without its first segment. */
    for (size_t i = 0; i < names.len; i++) last = MAX(last, segment_number(names.items[i]));
    for (uint64_t segment = first; segment <= last; segment++)
        if (!read_segment(wal, segment, segment == last, arena, records, err)) return false;
    wal->segment = MAX(first, last);
    return true;
}

static bool recover(Wal *wal, uint64_t first, Arena *arena, RecordList *records, Error *err) {
    if (!file_make_dir(wal->dir, err) || !read_segments(wal, first, arena, records, err))
        return false;
    if (wal->torn_bytes)
        log_event(LOG_LEVEL_WARNING, LOG_FIELDS("log_repaired"),
                  "cutting an unfinished record of %zu bytes from the end of \"%s\"",
                  wal->torn_bytes, wal->path);
    return use_segment(wal, wal->segment, wal->size, err) && wal_forget_before(wal, first, err);
}

bool wal_read(const char *dir, uint64_t first_segment, Arena *arena, RecordList *records,
              size_t *torn_bytes, Error *err) {
    Wal wal = {(char *)dir};
    bool ok = read_segments(&wal, first_segment, arena, records, err);
    *torn_bytes = wal.torn_bytes;
    return ok;
}

static Wal *wal_new(const char *dir) {
    Wal *wal = mem_alloc(sizeof *wal);
    *wal = (Wal){mem_strdup(dir), .fd = -1};
    return wal;
}

bool wal_create(const char *dir, uint64_t segment, Error *err) {
    Wal *wal = wal_new(dir);
    bool ok = file_make_dir(dir, err) && use_segment(wal, segment, 0, err);
    wal_close(wal);
    return ok;
}

static bool rewrite_last(const Wal *wal, const RecordList *records, Error *err) {
    if (!wal->size) return true;
    Bytes payload = records->items[records->len - 1];
    Bytes record = bytes_of(payload.ptr - sizeof(Header), sizeof(Header) + payload.len);
    return file_rewrite(wal->fd, wal->path, record, wal->size - record.len, err);
}

Wal *wal_open(const char *dir, uint64_t first_segment, Arena *arena, RecordList *records,
              Error *err) {
    Wal *wal = wal_new(dir);
    if (recover(wal, first_segment, arena, records, err) && rewrite_last(wal, records, err))
        return wal;
    wal_close(wal);
    return NULL;
}

void wal_close(Wal *wal) {
    if (!wal) return;
    if (wal->fd >= 0) close(wal->fd);
    free(wal->dir);
    free(wal);
}

void wal_begin_record(Buf *record) {
    record->len = 0;
    buf_append(record, &(Header){0}, sizeof(Header));
}

bool wal_reserve(Wal *wal, size_t bytes, size_t step, Error *err) {
    return wal->size + bytes <= wal->reserved ||
           file_reserve(wal->fd, wal->path, &wal->reserved, wal->size + bytes + step, err);
}

void wal_commit(Wal *wal, Buf *record) {
    Error err;
    Bytes payload = bytes_of(record->data + sizeof(Header), record->len - sizeof(Header));
    Header header = {payload.len, bytes_hash(payload)};
    header.checksum = header_checksum(&header, wal->segment, wal->size);
    memcpy(record->data, &header, sizeof header);
    if (!file_write_at(wal->fd, wal->path, buf_bytes(record), wal->size, &err) ||
        !file_sync(wal->fd, wal->path, &err))
        log_fatal("%s", err.message);
    wal->size += record->len;
    wal->reserved = MAX(wal->reserved, wal->size);
}

/* What is reserved moves to the new segment, before a checkpoint can take the space. */
bool wal_next_segment(Wal *wal, uint64_t *segment, Error *err) {
    *segment = wal->segment + (wal->size > 0);
    if (!wal->size) return true;
    size_t unused = wal->reserved - wal->size;
    if (ftruncate(wal->fd, (off_t)wal->size))
        return error_errno(err, "could not truncate \"%s\"", wal->path);
    wal->reserved = wal->size;
    if (!use_segment(wal, *segment, 0, err)) return false;
    (void)!wal_reserve(wal, unused, 0, err); /* The next tick asks again. */
    return true;
}

bool wal_forget_before(const Wal *wal, uint64_t segment, Error *err) {
    Arena arena = {0};
    StringList names = {0};
    bool ok = file_list_dir(wal->dir, &arena, &names, err);
    for (size_t i = 0; ok && i < names.len; i++) {
        char path[PATH_MAX];
        uint64_t number = segment_number(names.items[i]);
        segment_path(wal, number, path);
        if (number && number < segment && unlink(path))
            ok = error_errno(err, "could not remove \"%s\"", path);
    }
    arena_release(&arena);
    return ok;
}
