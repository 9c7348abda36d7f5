/* values/time_unit.h: the words for units of time and fields of dates, with their short forms. */
#pragma once

#include "base/bytes.h"

typedef enum TimeUnit {
    UNIT_NONE,
    UNIT_MICROSECOND,
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
    UNIT_DECADE,
    UNIT_CENTURY,
    UNIT_MILLENNIUM,
    UNIT_TIMEZONE,
    UNIT_TIMEZONE_HOUR,
    UNIT_TIMEZONE_MINUTE,
    /* Only extract knows the rest. */
    UNIT_EPOCH,
    UNIT_DOW,
    UNIT_DOY,
    UNIT_ISODOW,
    UNIT_ISOYEAR,
    UNIT_JULIAN,
} TimeUnit;

TimeUnit time_unit_find(Bytes word); /* In any case. As in PostgreSQL, ten letters decide. */
