/* values/timezone.c: finds zones by name and keeps them. */
#include "values/timezone.h"

#include "base/thread.h"
#include "values/datetime.h"
#include "values/zone_abbreviations.h"
#include "values/zone_rules.h"

#include <ctype.h>
#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#define TZDATA_DIRECTORY "/usr/share/zoneinfo"

enum {
    ZONE_NAME_MAX = 255,
    ZONE_FILE_MAX = 1 << 16,
    BUCKETS = 1024,
    MADE_UP_ZONES_MAX = 50000, /* Zones are never freed, and there is no end of POSIX names. */
};

struct TimeZone {
    const char *key, *name;
    bool is_abbreviation; /* CET the abbreviation has no summer time; CET the zone has. */
    ZoneRules rules;
    const TimeZone *next;
};

static const TimeZone utc = {.name = "UTC", .rules.first.abbreviation = "UTC"};

static struct {
    Mutex mutex; /* For adding. A chain only grows at its head, so readers need no lock. */
    _Atomic(const TimeZone *) buckets[BUCKETS];
    Arena arena;
    size_t made_up;
} zones;

static _Atomic(const TimeZone *) *bucket_of(const char *key) {
    return &zones.buckets[bytes_hash(bytes_of_str(key)) % BUCKETS];
}

static const TimeZone *cached(const char *key, bool is_abbreviation) {
    for (const TimeZone *zone = *bucket_of(key); zone; zone = zone->next)
        if (zone->is_abbreviation == is_abbreviation && !strcmp(zone->key, key)) return zone;
    return NULL;
}

static const TimeZone *keep(const char *key, const char *name, bool is_abbreviation,
                            ZoneRules rules) {
    TimeZone *zone = ARENA_NEW(&zones.arena, TimeZone);
    *zone = (TimeZone){arena_strdup(&zones.arena, key), arena_strdup(&zones.arena, name),
                       is_abbreviation, rules, *bucket_of(key)};
    *bucket_of(key) = zone;
    return zone;
}

static bool make_key(Bytes name, char key[ZONE_NAME_MAX + 1]) {
    if (name.len > ZONE_NAME_MAX) return false;
    for (size_t i = 0; i < name.len; i++) key[i] = (char)toupper(name.ptr[i]);
    key[name.len] = 0;
    return true;
}

/* Each step is a name that the directory itself lists, so no input can lead outside it. */
static bool descend(Buf *path, const char *part, size_t len) {
    DIR *directory = opendir(buf_cstr(path));
    if (!directory) return false;
    const struct dirent *entry;
    while ((entry = readdir(directory)))
        if (entry->d_name[0] != '.' && strlen(entry->d_name) == len &&
            !strncasecmp(entry->d_name, part, len))
            break;
    bool found = entry != NULL;
    if (found) buf_printf(path, "/%s", entry->d_name);
    closedir(directory);
    return found;
}

static Bytes read_zone_file(const char *key, Arena *scratch, const char **name) {
    Buf path = {.arena = scratch};
    buf_str(&path, TZDATA_DIRECTORY);
    do {
        size_t len = strcspn(key, "/");
        if (!descend(&path, key, len)) return (Bytes){0};
        key += len;
    } while (*key++);
    FILE *file = fopen(buf_cstr(&path), "rbe");
    if (!file) return (Bytes){0};
    *name = buf_cstr(&path) + sizeof TZDATA_DIRECTORY;
    uint8_t *data = arena_alloc(scratch, ZONE_FILE_MAX);
    size_t len = fread(data, 1, ZONE_FILE_MAX, file);
    (void)fclose(file);
    return bytes_of(data, len);
}

static bool is_zone_file(const char *path) {
    char magic[4];
    FILE *file = fopen(path, "rbe");
    if (!file) return false;
    bool is_zone = fread(magic, sizeof magic, 1, file) && !memcmp(magic, "TZif", sizeof magic);
    (void)fclose(file);
    return is_zone;
}

/* Zones' names are capitalised, unlike the directory's tables and its second copies of them. */
static void list_zones(const char *path, Arena *arena, StringList *out) {
    DIR *directory = opendir(path);
    if (!directory) {
        if (is_zone_file(path)) list_push(arena, out, path + sizeof TZDATA_DIRECTORY);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (isupper((uint8_t)entry->d_name[0]))
            list_zones(arena_printf(arena, "%s/%s", path, entry->d_name), arena, out);
    closedir(directory);
}

StringList timezone_names(Arena *arena) {
    StringList names = {0};
    list_zones(TZDATA_DIRECTORY, arena, &names);
    return names;
}

/* Each parse is tried in scratch memory first, so that bad names leave nothing behind. */
static const TimeZone *load(const char *key) {
    Arena scratch = {0};
    ZoneRules rules = {0};
    const TimeZone *zone = NULL;
    const char *name = key;
    Bytes file = read_zone_file(key, &scratch, &name);
    if (zone_rules_from_tzif(file, &scratch, &(ZoneRules){0})) {
        if (zone_rules_from_tzif(file, &zones.arena, &rules)) zone = keep(key, name, false, rules);
    } else if (zones.made_up < MADE_UP_ZONES_MAX &&
               zone_rules_from_posix(key, &scratch, &(ZoneRules){0})) {
        zones.made_up++;
        if (zone_rules_from_posix(key, &zones.arena, &rules)) zone = keep(key, key, false, rules);
    }
    arena_release(&scratch);
    return zone;
}

static const TimeZone *find(Bytes name) {
    char key[ZONE_NAME_MAX + 1];
    if (!make_key(name, key)) return NULL;
    if (!strcmp(key, "UTC")) return &utc;
    const TimeZone *zone = cached(key, false);
    if (zone) return zone;
    mutex_lock(&zones.mutex);
    zone = cached(key, false);
    if (!zone) zone = load(key);
    mutex_unlock(&zones.mutex);
    return zone;
}

/* What `key` meant in a region over the years. If tzdata never uses it: the region's own time. */
static ZoneRules history_of(const char *key, const ZoneRules *region) {
    ZoneRules rules = {.transitions = ARENA_ARRAY(&zones.arena, Transition, region->count)};
    for (size_t i = 0; i < region->count; i++)
        if (!strcmp(region->transitions[i].state.abbreviation, key))
            rules.transitions[rules.count++] = region->transitions[i];
    if (!rules.count) return *region;
    rules.first = rules.transitions[0].state;
    return rules;
}

static const TimeZone *find_abbreviation(Bytes name) {
    char key[ZONE_NAME_MAX + 1];
    if (!make_key(name, key)) return NULL;
    const TimeZone *zone = cached(key, true), *region = NULL;
    if (zone) return zone;
    ZoneRules rules = {.first.abbreviation = ""};
    if (!abbreviation_offset(key, &rules.first.offset)) {
        const char *region_name = abbreviation_region(key);
        if (!region_name || !(region = find(bytes_of_str(region_name)))) return NULL;
    }
    mutex_lock(&zones.mutex);
    zone = cached(key, true);
    if (!zone) zone = keep(key, key, true, region ? history_of(key, &region->rules) : rules);
    mutex_unlock(&zones.mutex);
    return zone;
}

static const TimeZone *find_or_fail(Bytes name, Error *err) {
    const TimeZone *zone = find(name);
    if (!zone)
        error_fill(err, SQLSTATE_INVALID_PARAMETER_VALUE, "time zone \"%.*s\" not recognized",
                   BYTES_ARG(name));
    return zone;
}

const TimeZone *timezone_find(const char *name, Error *err) {
    return find_or_fail(bytes_of_str(name), err);
}

const TimeZone *timezone_abbreviation(const char *name) {
    return find_abbreviation(bytes_of_str(name));
}

const TimeZone *timezone_resolve(Bytes name, Error *err) {
    const TimeZone *zone = find_abbreviation(name);
    return zone ? zone : find_or_fail(name, err);
}

static const TimeZone *find_offset(int32_t offset) {
    char clock[16], spec[48];
    int seconds = abs(offset);
    snprintf(clock, sizeof clock, "%02d:%02d:%02d", seconds / 3600, seconds / 60 % 60,
             seconds % 60);
    if (seconds % 60 == 0) clock[strlen(clock) - (seconds % 3600 ? 3 : 6)] = 0;
    snprintf(spec, sizeof spec, offset > 0 ? "<+%s>-%s" : "<-%s>+%s", clock, clock);
    return offset ? find(bytes_of_str(spec)) : find(bytes_of_str("<+00>-00"));
}

const TimeZone *timezone_from_setting(const char *value, Error *err) {
    char *end;
    double hours = strtod(value, &end);
    const TimeZone *zone = NULL;
    if (end == value || *end)
        zone = find(bytes_of_str(value));
    else if (fabs(hours) < 168)
        zone = find_offset((int32_t)(hours * 3600));
    if (!zone)
        error_fill(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                   "invalid value for parameter \"TimeZone\": \"%s\"", value);
    return zone;
}

const char *timezone_name(const TimeZone *zone) { return (zone ? zone : &utc)->name; }

ZoneState timezone_at(const TimeZone *zone, int64_t instant) {
    return zone_rules_at(&(zone ? zone : &utc)->rules, floor_div(instant, US_PER_SECOND));
}

int32_t timezone_local_offset(const TimeZone *zone, int64_t local) {
    if (!zone) return 0;
    const ZoneRules *rules = &zone->rules;
    int64_t seconds = floor_div(local, US_PER_SECOND);
    int32_t after = zone_rules_at(rules, seconds + SECONDS_PER_DAY).offset;
    if (zone_rules_at(rules, seconds - after).offset == after) return after;
    return zone_rules_at(rules, seconds - SECONDS_PER_DAY).offset;
}

bool timezone_is_fixed(const TimeZone *zone) {
    if (!zone) return true;
    for (size_t i = 0; i < zone->rules.count; i++)
        if (zone->rules.transitions[i].state.offset != zone->rules.first.offset) return false;
    return !zone->rules.has_yearly;
}
