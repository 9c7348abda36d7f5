#include "values/time_unit.h"

#include <strings.h>

enum { SIGNIFICANT_LETTERS = 10 };

static const char *const spellings[][8] = {
    [UNIT_MICROSECOND] = {"microsecon", "us", "usec", "usecs", "usecond", "useconds"},
    [UNIT_MILLISECOND] = {"millisecon", "ms", "msec", "msecs", "msecond", "mseconds"},
    [UNIT_SECOND] = {"second", "seconds", "s", "sec", "secs"},
    [UNIT_MINUTE] = {"minute", "minutes", "m", "min", "mins"},
    [UNIT_HOUR] = {"hour", "hours", "h", "hr", "hrs"},
    [UNIT_DAY] = {"day", "days", "d"},
    [UNIT_WEEK] = {"week", "weeks", "w"},
    [UNIT_MONTH] = {"month", "months", "mon", "mons"},
    [UNIT_QUARTER] = {"quarter", "qtr"},
    [UNIT_YEAR] = {"year", "years", "y", "yr", "yrs"},
    [UNIT_DECADE] = {"decade", "decades", "dec", "decs"},
    [UNIT_CENTURY] = {"century", "centuries", "c", "cent"},
    [UNIT_MILLENNIUM] = {"millennium", "millennia", "mil", "mils"},
    [UNIT_TIMEZONE] = {"timezone"},
    [UNIT_TIMEZONE_HOUR] = {"timezone_h"},
    [UNIT_TIMEZONE_MINUTE] = {"timezone_m"},
    [UNIT_EPOCH] = {"epoch"},
    [UNIT_DOW] = {"dow"},
    [UNIT_DOY] = {"doy"},
    [UNIT_ISODOW] = {"isodow"},
    [UNIT_ISOYEAR] = {"isoyear"},
    [UNIT_JULIAN] = {"julian", "j", "jd"},
};

TimeUnit time_unit_find(Bytes word) {
    size_t len = MIN(word.len, SIGNIFICANT_LETTERS);
    for (size_t unit = 0; unit < COUNT_OF(spellings); unit++)
        for (const char *const *name = spellings[unit]; *name; name++)
            if (strlen(*name) == len && !strncasecmp(*name, (const char *)word.ptr, len))
                return (TimeUnit)unit;
    return UNIT_NONE;
}
