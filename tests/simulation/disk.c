#include "disk.h"

#include "base/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLENTY ((size_t)1 << 40)
#define DATA_BYTES (1024 * MB)

enum { NODES_MAX = 4096, EVENTS_MAX = 1 << 18, PATH_BYTES = 256, SECTOR_BYTES = 512 };

typedef struct Node {
    char path[PATH_BYTES]; /* Empty once it is removed. */
    bool is_directory;
    size_t allocated;
} Node;

typedef enum EventKind { EVENT_NAME, EVENT_WRITE, EVENT_TRUNCATE } EventKind;
typedef enum Safety { UNSYNCED, SYNCED, ABANDONED } Safety;

/* Its bytes are what was written, or the node's new path with its NUL. */
typedef struct Event {
    EventKind kind;
    int node;
    int synced_with; /* The node itself, or for a name its directory. */
    Safety safety;
    size_t offset, at, len;
} Event;

typedef struct Disk {
    char root[PATH_BYTES];
    size_t room;
    int node_count;
    size_t event_count, data_len;
    Node nodes[NODES_MAX];
    Event events[EVENTS_MAX];
    uint8_t data[DATA_BYTES];
} Disk;

static Disk *disk;

void disk_set_room(size_t bytes) { disk->room = MIN(bytes, PLENTY); }

size_t disk_room(void) { return disk->room; }

/* LMDB rebuilds its lock file, which it writes through a map. */
bool disk_holds(const char *path) {
    return disk && bytes_has_prefix(bytes_of_str(path), bytes_of_str(disk->root)) &&
           !strstr(path + strlen(disk->root), "-lock");
}

int disk_find(const char *path) {
    for (int node = 0; node < disk->node_count; node++)
        if (!strcmp(disk->nodes[node].path, path)) return node;
    return NO_NODE;
}

const char *disk_path(int node) { return disk->nodes[node].path; }

static void add_event(EventKind kind, int node, int synced_with, size_t offset, Bytes bytes) {
    assert(disk->event_count < EVENTS_MAX && disk->data_len + bytes.len <= DATA_BYTES);
    disk->events[disk->event_count++] =
        (Event){kind, node, synced_with, UNSYNCED, offset, disk->data_len, bytes.len};
    if (bytes.len) memcpy(disk->data + disk->data_len, bytes.ptr, bytes.len);
    disk->data_len += bytes.len;
    uint64_t facts[] = {world->history,
                        kind,
                        (uint64_t)node,
                        offset,
                        kind == EVENT_WRITE ? bytes.len : 0,
                        (uint64_t)world->monotonic_ns};
    world->history = bytes_hash(bytes_of(facts, sizeof facts));
}

static int directory_of(const char *path) {
    char parent[PATH_BYTES];
    snprintf(parent, sizeof parent, "%.*s", (int)(strrchr(path, '/') - path), path);
    return disk_find(parent);
}

static void set_name(int node, const char *path) {
    char *own = disk->nodes[node].path;
    add_event(EVENT_NAME, node, directory_of(*path ? path : own), 0,
              bytes_of(path, strlen(path) + 1));
    snprintf(own, PATH_BYTES, "%s", path);
}

int disk_add(const char *path, bool is_directory) {
    assert(disk->node_count < NODES_MAX);
    int node = disk->node_count++;
    disk->nodes[node] = (Node){.is_directory = is_directory};
    set_name(node, path);
    return node;
}

static void release_space(Node *node, size_t from) {
    disk->room += node->allocated - MIN(node->allocated, from);
    node->allocated = MIN(node->allocated, from);
}

void disk_remove(int node) {
    release_space(&disk->nodes[node], 0);
    set_name(node, "");
}

void disk_rename(int node, const char *path) {
    int replaced = disk_find(path);
    if (replaced != NO_NODE) disk_remove(replaced);
    set_name(node, path);
}

size_t disk_allocate(int node, size_t end) {
    size_t *allocated = &disk->nodes[node].allocated;
    size_t more = MIN(end - MIN(end, *allocated), disk->room);
    disk->room -= more;
    return *allocated += more;
}

void disk_write(int node, size_t offset, Bytes bytes) {
    add_event(EVENT_WRITE, node, node, offset, bytes);
}

void disk_truncate(int node, size_t size) {
    release_space(&disk->nodes[node], size);
    add_event(EVENT_TRUNCATE, node, node, size, (Bytes){0});
}

void disk_sync(int node, bool succeeds) {
    for (Event *event = disk->events; event < disk->events + disk->event_count; event++) {
        if (event->synced_with != node || event->safety != UNSYNCED) continue;
        if (succeeds) event->safety = SYNCED;
        if (!succeeds && event->kind == EVENT_WRITE) event->safety = ABANDONED;
    }
}

/* A node as it comes out of the events. */
typedef struct Image {
    const char *path;
    bool is_directory;
    Buf contents;
} Image;

static void resize(Buf *contents, size_t size) {
    if (size > contents->len)
        memset(buf_reserve(contents, size - contents->len), 0, size - contents->len);
    contents->len = size;
}

static bool survives(const Event *event, int percent_lost) {
    return event->safety == SYNCED || !percent_lost || roll(100) >= percent_lost;
}

/* A file may have grown though the sectors were lost, which then read as zeroes. */
static void apply_write(const Event *event, int percent_lost, Buf *contents) {
    size_t end = event->offset + event->len;
    if (survives(event, percent_lost)) resize(contents, MAX(contents->len, end));
    for (size_t from = event->offset, to; from < end; from = to) {
        to = MIN(end, (from / SECTOR_BYTES + 1) * SECTOR_BYTES);
        if (!survives(event, percent_lost)) continue;
        resize(contents, MAX(contents->len, to));
        memcpy(contents->data + from, disk->data + event->at + (from - event->offset), to - from);
    }
}

static Image *replay(int percent_lost, Arena *arena) {
    Image *images = ARENA_ARRAY(arena, Image, disk->node_count);
    for (int i = 0; i < disk->node_count; i++)
        images[i] = (Image){"", disk->nodes[i].is_directory, {.arena = arena}};
    for (const Event *event = disk->events; event < disk->events + disk->event_count; event++) {
        Image *image = &images[event->node];
        if (event->kind == EVENT_WRITE)
            apply_write(event, percent_lost, &image->contents);
        else if (!survives(event, percent_lost))
            continue;
        else if (event->kind == EVENT_TRUNCATE)
            resize(&image->contents, event->offset);
        else
            image->path = arena_strdup(arena, (const char *)disk->data + event->at);
    }
    return images;
}

static bool matches_file(const Image *image, Arena *arena) {
    Buf found = {.arena = arena};
    Error err;
    return file_read(image->path, &found, &err) &&
           bytes_equal(buf_bytes(&found), buf_bytes(&image->contents));
}

static int check_known(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return disk_holds(path) && disk_find(path) == NO_NODE;
}

bool disk_matches_files(void) {
    Arena arena = {0};
    const Image *images = replay(0, &arena);
    bool ok = !nftw(disk->root, check_known, 8, FTW_PHYS);
    for (int i = 0; ok && i < disk->node_count; i++)
        ok = !*images[i].path || images[i].is_directory || matches_file(&images[i], &arena);
    arena_release(&arena);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return place->level ? remove(path) : 0;
}

void disk_wipe(void) {
    int failed = nftw(disk->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    assert(!failed);
    disk->room = PLENTY;
    disk->event_count = disk->data_len = 0;
    disk->node_count = 1;
    disk->nodes[0] = (Node){.is_directory = true};
    memcpy(disk->nodes[0].path, disk->root, PATH_BYTES);
}

void disk_create(const char *root) {
    disk = shared_alloc(sizeof *disk);
    snprintf(disk->root, sizeof disk->root, "%s", root);
    disk_wipe();
}

/* Through the calls that the product uses, which record it. */
static void restore(const Image *image) {
    Error err;
    if (!*image->path || directory_of(image->path) == NO_NODE) return;
    if (image->is_directory) {
        mkdir(image->path, 0700);
        return;
    }
    int fd = open(image->path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    bool ok = file_write_at(fd, image->path, buf_bytes(&image->contents), 0, &err);
    assert(ok);
    close(fd);
}

void disk_cut_power(void) {
    static const int percents_lost[] = {100, 100, 50, 50, 3};
    Arena arena = {0};
    size_t room = disk->room;
    int count = disk->node_count;
    const Image *images = replay(percents_lost[roll(COUNT_OF(percents_lost))], &arena);
    disk_wipe();
    for (int i = 0; i < count; i++) restore(&images[i]);
    for (size_t i = 0; i < disk->event_count; i++) disk->events[i].safety = SYNCED;
    disk->room = room;
    arena_release(&arena);
}
