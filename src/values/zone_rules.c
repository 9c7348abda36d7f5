/* values/zone_rules.c: POSIX TZ strings and TZif files (RFC 8536). */
#include "values/zone_rules.h"

#include "values/datetime.h"

#include <ctype.h>

static bool take(const char **at, char wanted) {
    if (**at != wanted) return false;
    ++*at;
    return true;
}

static bool take_number(const char **at, int low, int high, int *number) {
    if (!isdigit((unsigned char)**at)) return false;
    for (*number = 0; isdigit((unsigned char)**at); ++*at)
        if ((*number = *number * 10 + (**at - '0')) > high) return false;
    return *number >= low;
}

static bool take_seconds(const char **at, int32_t *total) {
    int hours, minutes = 0, seconds = 0;
    bool negative = take(at, '-');
    if (!negative) take(at, '+');
    if (!take_number(at, 0, 167, &hours)) return false;
    if (take(at, ':')) {
        if (!take_number(at, 0, 59, &minutes)) return false;
        if (take(at, ':') && !take_number(at, 0, 60, &seconds)) return false;
    }
    *total = (hours * 3600 + minutes * 60 + seconds) * (negative ? -1 : 1);
    return true;
}

static const char *take_abbreviation(const char **at, Arena *arena) {
    bool quoted = take(at, '<');
    Bytes name = bytes_of(*at, strcspn(*at, quoted ? ">" : "0123456789,+-"));
    *at += name.len;
    return quoted && !take(at, '>') ? NULL : arena_str(arena, name);
}

static bool take_change(const char **at, YearlyChange *change) {
    *change = (YearlyChange){.seconds = 7200};
    if (!take(at, ',')) return false;
    if (take(at, 'M')) {
        change->form = 'M';
        if (!take_number(at, 1, 12, &change->month) || !take(at, '.') ||
            !take_number(at, 1, 5, &change->week) || !take(at, '.') ||
            !take_number(at, 0, 6, &change->day))
            return false;
    } else {
        if (take(at, 'J')) change->form = 'J';
        if (!take_number(at, change->form == 'J', 365, &change->day)) return false;
    }
    return !take(at, '/') || take_seconds(at, &change->seconds);
}

bool zone_rules_from_posix(const char *spec, Arena *arena, ZoneRules *rules) {
    int32_t west;
    const char *name = take_abbreviation(&spec, arena);
    if (!name || !take_seconds(&spec, &west)) return false;
    rules->first = rules->standard = (ZoneState){-west, false, name};
    if (!*spec) return true;

    name = take_abbreviation(&spec, arena);
    west -= 3600;
    if (!name || !*name || (*spec && *spec != ',' && !take_seconds(&spec, &west))) return false;
    rules->daylight = (ZoneState){-west, true, name};
    rules->has_yearly = true;
    if (!*spec) spec = ",M3.2.0,M11.1.0"; /* The United States' rule is the default. */
    return take_change(&spec, &rules->start) && take_change(&spec, &rules->end) && !*spec;
}

typedef struct TzifCounts {
    size_t universal, standard, leaps, times, types, chars;
} TzifCounts;

static bool read_counts(Reader *in, TzifCounts *counts) {
    if (!bytes_has_prefix(reader_take(in, 20), bytes_of_str("TZif"))) return false;
    size_t *fields[] = {&counts->universal, &counts->standard, &counts->leaps,
                        &counts->times,     &counts->types,    &counts->chars};
    for (size_t i = 0; i < COUNT_OF(fields); i++) *fields[i] = reader_be(in, 4);
    return !in->failed;
}

static bool read_state(Bytes types, size_t index, const char *names, size_t names_len,
                       ZoneState *state) {
    Reader in = reader_of(types);
    reader_take(&in, index * 6);
    state->offset = (int32_t)reader_be(&in, 4);
    state->is_dst = reader_be(&in, 1);
    size_t name = reader_be(&in, 1);
    state->abbreviation = names + MIN(name, names_len);
    return !in.failed && state->offset > -2 * SECONDS_PER_DAY &&
           state->offset < 2 * SECONDS_PER_DAY;
}

bool zone_rules_from_tzif(Bytes file, Arena *arena, ZoneRules *rules) {
    Reader in = reader_of(file);
    TzifCounts n;
    if (!read_counts(&in, &n)) return false;
    /* The 32-bit block comes first. Zones that count leap seconds are not SQL's time scale. */
    reader_take(&in, n.times * 5 + n.types * 6 + n.chars + n.leaps * 8 + n.standard + n.universal);
    if (!read_counts(&in, &n) || n.leaps) return false;
    Reader times = reader_of(reader_take(&in, n.times * 8));
    Bytes indexes = reader_take(&in, n.times), types = reader_take(&in, n.types * 6);
    const char *names = arena_str(arena, reader_take(&in, n.chars));
    reader_take(&in, n.standard + n.universal + 1);
    if (in.failed || !in.left) return false;

    const char *footer = arena_str(arena, reader_take(&in, in.left - 1));
    if (*footer && !zone_rules_from_posix(footer, arena, rules)) return false;
    rules->count = n.times;
    rules->transitions = ARENA_ARRAY(arena, Transition, n.times);
    for (size_t i = 0; i < n.times; i++) {
        rules->transitions[i].at = (int64_t)(reader_be(&times, 8) - EPOCH_UNIX_SECONDS);
        if (!read_state(types, indexes.ptr[i], names, n.chars, &rules->transitions[i].state))
            return false;
    }
    return read_state(types, 0, names, n.chars, &rules->first);
}

static int64_t change_instant(YearlyChange change, int year, int32_t offset_before) {
    int64_t date;
    if (change.form == 'M') {
        int64_t first = date_from_civil(year, change.month, 1);
        int days = (change.day + 7 - date_weekday(first)) % 7 + (change.week - 1) * 7;
        date = first + (days < days_in_month(year, change.month) ? days : days - 7);
    } else {
        date = date_from_civil(year, 1, 1) + change.day;
        if (change.form == 'J' && !(year_is_leap(year) && change.day >= 60)) date--;
    }
    return date * SECONDS_PER_DAY + change.seconds - offset_before;
}

static ZoneState yearly_state(const ZoneRules *rules, int64_t seconds) {
    int year = civil_from_date(floor_div(seconds, SECONDS_PER_DAY)).year;
    int64_t last_start = INT64_MIN, last_end = INT64_MIN;
    for (int y = year - 1; y <= year + 1; y++) {
        int64_t start = change_instant(rules->start, y, rules->standard.offset);
        int64_t end = change_instant(rules->end, y, rules->daylight.offset);
        if (start <= seconds) last_start = start;
        if (end <= seconds) last_end = end;
    }
    return last_start >= last_end ? rules->daylight : rules->standard;
}

ZoneState zone_rules_at(const ZoneRules *rules, int64_t seconds) {
    size_t low = 0, high = rules->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (rules->transitions[middle].at <= seconds)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == rules->count && rules->has_yearly) return yearly_state(rules, seconds);
    return low ? rules->transitions[low - 1].state : rules->first;
}
