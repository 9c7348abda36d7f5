/* values/zone_abbreviations.h: what time zone abbreviations mean. For timezone.c alone.
 * Where one has several meanings, it has the one that PostgreSQL gives it by default. */
#pragma once

#include "base/common.h"

/* Both take the name in upper case. */
bool abbreviation_offset(const char *name, int32_t *offset);

/* For one whose offset has changed over the years: the zone that uses it. Otherwise NULL. */
const char *abbreviation_region(const char *name);
