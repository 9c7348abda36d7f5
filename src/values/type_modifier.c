/* values/type_modifier.c: the numbers in `numeric(12,2)`, packed as PostgreSQL packs them. */
#include "values/datetime.h"
#include "values/numeric.h"

enum { LENGTH_MAX = 10485760, SECOND_DIGITS_MAX = 6 };

static const char *interval_fields_text(int fields) {
    switch (fields) {
    case INTERVAL_YEAR: return " year";
    case INTERVAL_MONTH: return " month";
    case INTERVAL_DAY: return " day";
    case INTERVAL_HOUR: return " hour";
    case INTERVAL_MINUTE: return " minute";
    case INTERVAL_SECOND: return " second";
    case INTERVAL_YEAR | INTERVAL_MONTH: return " year to month";
    case INTERVAL_DAY | INTERVAL_HOUR: return " day to hour";
    case INTERVAL_DAY | INTERVAL_HOUR | INTERVAL_MINUTE: return " day to minute";
    case INTERVAL_DAY | INTERVAL_HOUR | INTERVAL_MINUTE | INTERVAL_SECOND: return " day to second";
    case INTERVAL_HOUR | INTERVAL_MINUTE: return " hour to minute";
    case INTERVAL_HOUR | INTERVAL_MINUTE | INTERVAL_SECOND: return " hour to second";
    case INTERVAL_MINUTE | INTERVAL_SECOND: return " minute to second";
    case INTERVAL_ALL_FIELDS: return "";
    default: return NULL;
    }
}

static const char *display_interval(Arena *arena, int32_t mod) {
    const char *fields = interval_fields_text(mod >> 16 & INTERVAL_ALL_FIELDS);
    if (!fields) fields = "";
    if ((mod & INTERVAL_ANY_PRECISION) == INTERVAL_ANY_PRECISION)
        return arena_printf(arena, "interval%s", fields);
    return arena_printf(arena, "interval%s(%d)", fields, mod & INTERVAL_ANY_PRECISION);
}

const char *type_display(Arena *arena, Type type) {
    const TypeInfo *info = type_info(type.id);
    int32_t mod = type.mod;
    if (!info) return type.id == TYPE_NONE ? "-" : "???";
    if (mod < 0) return info->sql_name;
    if (info->element)
        return arena_printf(arena, "%s[]", type_display(arena, (Type){info->element, mod}));
    switch (type.id) {
    case TYPE_BPCHAR:
    case TYPE_VARCHAR: return arena_printf(arena, "%s(%d)", info->sql_name, mod - MOD_BIAS);
    case TYPE_NUMERIC:
        return arena_printf(arena, "numeric(%d,%d)", numeric_mod_precision(mod),
                            numeric_mod_scale(mod));
    case TYPE_TIME: return arena_printf(arena, "time(%d) without time zone", mod);
    case TYPE_TIMESTAMP: return arena_printf(arena, "timestamp(%d) without time zone", mod);
    case TYPE_TIMESTAMPTZ: return arena_printf(arena, "timestamp(%d) with time zone", mod);
    case TYPE_INTERVAL: return display_interval(arena, mod);
    default: return info->sql_name;
    }
}

#define refuse(err, ...) error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, __VA_ARGS__)

static bool length_modifier(const char *name, const int *args, size_t count, int32_t *mod,
                            Error *err) {
    if (count != 1) return refuse(err, "invalid type modifier");
    if (args[0] < 1) return refuse(err, "length for type %s must be at least 1", name);
    if (args[0] > LENGTH_MAX)
        return refuse(err, "length for type %s cannot exceed %d", name, LENGTH_MAX);
    *mod = args[0] + MOD_BIAS;
    return true;
}

static bool numeric_modifier(const int *args, size_t count, int32_t *mod, Error *err) {
    if (count > 2) return refuse(err, "invalid NUMERIC type modifier");
    int precision = args[0], scale = count == 2 ? args[1] : 0, most = NUMERIC_PRECISION_MAX;
    if (precision < 1 || precision > most)
        return refuse(err, "NUMERIC precision %d must be between 1 and %d", precision, most);
    if (scale < -most || scale > most)
        return refuse(err, "NUMERIC scale %d must be between %d and %d", scale, -most, most);
    *mod = (precision << 16 | (scale & 0x7ff)) + MOD_BIAS;
    return true;
}

static bool seconds_modifier(const char *name, const char *suffix, const int *args, size_t count,
                             int32_t *mod, Error *err) {
    if (count != 1) return refuse(err, "invalid type modifier");
    if (args[0] < 0)
        return refuse(err, "%s(%d)%s precision must not be negative", name, args[0], suffix);
    *mod = MIN(args[0], SECOND_DIGITS_MAX);
    return true;
}

static bool interval_modifier(const int *args, size_t count, int32_t *mod, Error *err) {
    if (count > 2 || !interval_fields_text(args[0]))
        return refuse(err, "invalid INTERVAL type modifier");
    int32_t digits = INTERVAL_ANY_PRECISION;
    if (count == 2 && !seconds_modifier("INTERVAL", "", args + 1, 1, &digits, err)) return false;
    *mod = count == 1 && args[0] == INTERVAL_ALL_FIELDS ? -1 : args[0] << 16 | digits;
    return true;
}

bool type_modifier(TypeId id, const int *args, size_t count, int32_t *mod, Error *err) {
    const TypeInfo *info = type_info(id);
    *mod = -1;
    if (!count) return true;
    switch (info->element ? info->element : id) {
    case TYPE_BPCHAR: return length_modifier("char", args, count, mod, err);
    case TYPE_VARCHAR: return length_modifier("varchar", args, count, mod, err);
    case TYPE_NUMERIC: return numeric_modifier(args, count, mod, err);
    case TYPE_TIME: return seconds_modifier("TIME", "", args, count, mod, err);
    case TYPE_TIMESTAMP: return seconds_modifier("TIMESTAMP", "", args, count, mod, err);
    case TYPE_TIMESTAMPTZ:
        return seconds_modifier("TIMESTAMP", " WITH TIME ZONE", args, count, mod, err);
    case TYPE_INTERVAL: return interval_modifier(args, count, mod, err);
    default:
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "type modifier is not allowed for type \"%s\"",
                         info->name);
    }
}
