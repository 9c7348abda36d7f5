#include "base/file.h"
#include "engine/core/core.h"
#include "engine/core/directory.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

void vitals_start(Vitals *vitals, const char *data_dir) {
    vitals->data_dir = mem_strdup(data_dir);
    vitals->started_us = clock_wall_us();
    vitals->started_ns = clock_monotonic_ns();
}

void vitals_release(Vitals *vitals) {
    for (size_t i = 0; i < CHECKPOINTS_KEPT; i++) free((char *)vitals->checkpoints[i].error);
    free(vitals->data_dir);
}

void vitals_add_checkpoint(Vitals *vitals, CheckpointStats stats) {
    if (stats.error) stats.error = mem_strdup(stats.error);
    mutex_lock(&vitals->mutex);
    stats.number = ++vitals->checkpoint_count;
    vitals->failed_checkpoints += stats.error != NULL;
    vitals->checkpoint_ns += stats.duration_ns;
    vitals->checkpoint_pause_ns += stats.pause_ns;
    CheckpointStats *slot = &vitals->checkpoints[stats.number % CHECKPOINTS_KEPT];
    free((char *)slot->error);
    *slot = stats;
    mutex_unlock(&vitals->mutex);
}

CheckpointStatsList engine_checkpoints(Engine *engine, Arena *arena) {
    Vitals *vitals = &engine->vitals;
    CheckpointStatsList list = {0};
    mutex_lock(&vitals->mutex);
    int64_t last = vitals->checkpoint_count;
    for (int64_t number = MAX(last - CHECKPOINTS_KEPT, 0) + 1; number <= last; number++) {
        CheckpointStats stats = vitals->checkpoints[number % CHECKPOINTS_KEPT];
        if (stats.error) stats.error = arena_strdup(arena, stats.error);
        list_push(arena, &list, stats);
    }
    mutex_unlock(&vitals->mutex);
    return list;
}

/* What the files directly in a directory take on the disk. */
static int64_t directory_bytes(const char *path, Arena *arena) {
    enum { STAT_BLOCK_BYTES = 512 };
    StringList names = {0};
    Error ignored;
    if (!file_list_dir(path, arena, &names, &ignored)) return -1;
    int64_t bytes = 0;
    for (size_t i = 0; i < names.len; i++) {
        struct stat file;
        if (!stat(arena_printf(arena, "%s/%s", path, names.items[i]), &file) &&
            S_ISREG(file.st_mode))
            bytes += file.st_blocks * STAT_BLOCK_BYTES;
    }
    return bytes;
}

static void measure_disk(const char *data_dir, ServerStats *stats, Arena *arena) {
    struct statvfs disk;
    bool is_known = !statvfs(data_dir, &disk);
    stats->disk_free_bytes = is_known ? (int64_t)(disk.f_bavail * disk.f_frsize) : -1;
    stats->disk_bytes = is_known ? (int64_t)(disk.f_blocks * disk.f_frsize) : -1;
    stats->data_bytes = directory_bytes(data_dir, arena);
    stats->log_bytes = directory_bytes(arena_printf(arena, "%s/" LOG_FOLDER, data_dir), arena);
}

int64_t vitals_resident_bytes(void) {
    Buf text = {0};
    Error ignored;
    bool is_read = file_read("/proc/self/status", &text, &ignored);
    const char *field = is_read ? strstr(buf_cstr(&text), "\nRssAnon:") : NULL;
    int64_t bytes = field ? strtoll(strchr(field, ':') + 1, NULL, 10) * (int64_t)KB : -1;
    buf_free(&text);
    return bytes;
}

static int64_t process_cpu_ns(void) {
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage)) return -1;
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SECOND +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

static int64_t count_sessions(Registry *registry) {
    int64_t count = 0;
    const ActivityEntry *entry;
    mutex_lock(&registry->mutex);
    TAILQ_FOREACH(entry, &registry->entries, link) count++;
    mutex_unlock(&registry->mutex);
    return count;
}

ServerStats engine_server_stats(Engine *engine) {
    Vitals *vitals = &engine->vitals;
    Arena arena = {0};
    ServerStats stats = {.started_us = vitals->started_us,
                         .uptime_ns = clock_monotonic_ns() - vitals->started_ns,
                         .cpu_ns = process_cpu_ns(),
                         .ticks = vitals->ticks,
                         .resident_bytes = vitals_resident_bytes(),
                         .memory_budget_bytes = (int64_t)engine->memory,
                         .connections = count_sessions(&engine->registry),
                         .subscribers = vitals->subscribers};
    measure_disk(vitals->data_dir, &stats, &arena);
    arena_release(&arena);
    mutex_lock(&vitals->mutex);
    stats.checkpoints = vitals->checkpoint_count;
    stats.failed_checkpoints = vitals->failed_checkpoints;
    stats.checkpoint_ns = vitals->checkpoint_ns;
    stats.checkpoint_pause_ns = vitals->checkpoint_pause_ns;
    mutex_unlock(&vitals->mutex);
    return stats;
}
