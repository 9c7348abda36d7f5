/* values/zone_rules.h: what a time zone's offset is and when it changes. For timezone.c alone. */
#pragma once

#include "values/timezone.h"

/* When in each year a POSIX rule changes the clock. */
typedef struct YearlyChange {
    char form; /* 'M' for Mmonth.week.day, 'J' for a day that ignores February 29, else 0. */
    int month, week, day;
    int32_t seconds; /* After local midnight. */
} YearlyChange;

typedef struct Transition {
    int64_t at; /* Seconds from 2000. */
    ZoneState state;
} Transition;

typedef struct ZoneRules {
    ZoneState first; /* Before any transition. */
    Transition *transitions;
    size_t count;
    bool has_yearly; /* The rest applies after the last transition. */
    ZoneState standard, daylight;
    YearlyChange start, end;
} ZoneRules;

/* Both allocate in `arena`, and return false for what is malformed. */
MUST_USE bool zone_rules_from_posix(const char *spec, Arena *arena, ZoneRules *rules);
MUST_USE bool zone_rules_from_tzif(Bytes file, Arena *arena, ZoneRules *rules);

ZoneState zone_rules_at(const ZoneRules *rules, int64_t seconds);
