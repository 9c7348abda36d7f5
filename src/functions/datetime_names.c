/* functions/datetime_names.c: unit and zone names given as arguments, which seldom vary by row. */
#include "functions/datetime.h"

typedef struct Names {
    Bytes unit_name, zone_name;
    TimeUnit unit;
    const TimeZone *zone;
} Names;

static Names *names_of(Call *call) {
    if (!call->cache) call->cache = ARENA_NEW(call->arena, Names);
    return call->cache;
}

static inline bool same_name(Bytes a, Bytes b) {
    return (a.ptr == b.ptr && a.len == b.len) || bytes_equal(a, b);
}

TimeUnit call_unit(Call *call, Bytes name) {
    Names *names = names_of(call);
    if (!same_name(names->unit_name, name)) {
        names->unit_name = name;
        names->unit = time_unit_find(name);
    }
    return names->unit;
}

const TimeZone *call_zone(Call *call, Bytes name) {
    Names *names = names_of(call);
    if (!names->zone || !same_name(names->zone_name, name)) {
        names->zone_name = name;
        names->zone = timezone_resolve(name, call->err);
    }
    return names->zone;
}

bool unit_error(Call *call, Bytes name, bool is_known, TypeId type) {
    return error_set(call->err,
                     is_known ? SQLSTATE_FEATURE_NOT_SUPPORTED : SQLSTATE_INVALID_PARAMETER_VALUE,
                     "unit \"%.*s\" not %s for type %s", BYTES_ARG(name),
                     is_known ? "supported" : "recognized", type_info(type)->sql_name);
}
