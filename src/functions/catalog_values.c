/* functions/catalog_values.c: functions that explain the values in the system relations, and need
 * no session to do it. */
#include "functions/strings.h"
#include "values/numeric.h"
#include "values/quote.h"
#include "values/timezone.h"

#include <math.h>

enum { ENCODING_UTF8 = 6 };

static bool format_type(Call *call, const Datum *args, Datum *out) {
    if (call_arg_is_null(call, 0)) return call_return_null(call);
    bool has_mod = !call_arg_is_null(call, 1);
    Type type = {(TypeId)args[0].i, has_mod ? (int32_t)args[1].i : -1};
    const TypeInfo *info = type_info(type.id);
    /* The word "character" would be read back as character(1). */
    if (info && has_mod && type.mod < 0 && (info->element ? info->element : type.id) == TYPE_BPCHAR)
        return return_bytes(bytes_of_str(info->element ? "bpchar[]" : "bpchar"), out);
    return return_bytes(bytes_of_str(type_display(call->arena, type)), out);
}

static bool type_is_visible(Call *call, const Datum *args, Datum *out) {
    out->i = true;
    return type_info((TypeId)args[0].i) || call_return_null(call);
}

static bool is_builtin(Call *call, const Datum *args, Datum *out) {
    out->i = true;
    return true;
}

/* A stored expression is its SQL. */
static bool get_expr(Call *call, const Datum *args, Datum *out) {
    return return_bytes(args[0].bytes, out);
}

static bool needs_larger_unit(Numeric size) {
    return !numeric_is_finite(size) || fabs(numeric_to_double(size)) >= 10 * 1024;
}

static bool size_pretty(Call *call, const Datum *args, Datum *out) {
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
    Arena *arena = call->arena;
    Numeric size =
        call->args[0].type.id == TYPE_INT8 ? numeric_from_int64(args[0].i) : args[0].numeric;
    Numeric halves = size;
    size_t unit = 0;
    for (; unit + 1 < COUNT_OF(units) && needs_larger_unit(size); unit++)
        if (!numeric_quotient(halves, numeric_from_int64(unit ? 1024 : 512), arena, &halves,
                              call->err) ||
            !numeric_add(halves, numeric_from_int64(numeric_sign(halves)), arena, &size,
                         call->err) ||
            !numeric_quotient(size, numeric_from_int64(2), arena, &size, call->err))
            return false;
    Buf text = {.arena = arena};
    numeric_print(size, &text);
    buf_printf(&text, " %s", units[unit]);
    return return_buf(call, &text, out);
}

static bool encoding_name(Call *call, const Datum *args, Datum *out) {
    return return_bytes(bytes_of_str(args[0].i == ENCODING_UTF8 ? "UTF8"
                                     : !args[0].i               ? "SQL_ASCII"
                                                                : ""),
                        out);
}

static bool no_location(Call *call, const Datum *args, Datum *out) {
    return return_bytes(bytes_of_str(""), out);
}

static const char words_that_need_as[] =
    " array as char character create except fetch for from grant group having intersect into "
    "isnull limit notnull offset on order overlaps precision returning to union where window "
    "with ";

typedef struct Keywords {
    size_t class, at;
} Keywords;

static bool keywords_start(Call *call, const Datum *args, void *state) { return true; }

static RowStatus keywords_next(Call *call, void *state, Datum *values, bool *nulls) {
    Keywords *next = state;
    if (next->class == KEYWORD_CLASS_COUNT) return ROW_DONE;
    const KeywordClass *class = &keyword_classes[next->class];
    const char *start = class->words + next->at + 1;
    Bytes word = bytes_of(start, strcspn(start, " "));
    next->at += word.len + 1;
    if (!start[word.len + 1]) *next = (Keywords){next->class + 1};
    bool is_bare = !word_list_has(words_that_need_as, word);
    Datum row[] = {{.bytes = word},
                   {.bytes = bytes_of_str(class->code)},
                   {.i = is_bare},
                   {.bytes = bytes_of_str(class->description)},
                   {.bytes = bytes_of_str(is_bare ? "can be bare label" : "requires AS")}};
    memcpy(values, row, sizeof row);
    memset(nulls, false, COUNT_OF(row));
    return ROW_READY;
}

static const Generator keywords = {sizeof(Keywords),
                                   keywords_start,
                                   keywords_next,
                                   {"word", "catcode", "barelabel", "catdesc", "baredesc"},
                                   {TYPE_TEXT, TYPE_CHAR, TYPE_BOOL, TYPE_TEXT, TYPE_TEXT}};

static bool zones_start(Call *call, const Datum *args, void *state) {
    *(StringList *)state = timezone_names(call->arena);
    return true;
}

static RowStatus zones_next(Call *call, void *state, Datum *values, bool *nulls) {
    StringList *names = state;
    if (!names->len) return ROW_DONE;
    const char *name = names->items[--names->len];
    const TimeZone *zone = timezone_find(name, call->err);
    if (!zone) return ROW_FAILED;
    ZoneState now = timezone_at(zone, call->env->style.now);
    Datum row[] = {{.bytes = bytes_of_str(name)},
                   {.bytes = bytes_of_str(now.abbreviation)},
                   {.interval = {now.offset * (int64_t)1000000}},
                   {.i = now.is_dst}};
    memcpy(values, row, sizeof row);
    memset(nulls, false, COUNT_OF(row));
    return ROW_READY;
}

static const Generator zones = {sizeof(StringList),
                                zones_start,
                                zones_next,
                                {"name", "abbrev", "utc_offset", "is_dst"},
                                {TYPE_TEXT, TYPE_TEXT, TYPE_INTERVAL, TYPE_BOOL}};

#define TEXT TYPE_TEXT
#define OID TYPE_OID

static const Func rows[] = {
    {SIG("format_type", TEXT, OID, TYPE_INT4), .scalar = format_type, .takes_nulls = true,
     DOC("A type's name, with its modifier.", "format_type(1043, 24)", "character varying(20)")},
    {SIG("pg_type_is_visible", TYPE_BOOL, OID), .scalar = type_is_visible,
     DOC("Whether a type's name alone finds it.", "pg_type_is_visible(23)", "t")},
    {SIG("pg_collation_is_visible", TYPE_BOOL, OID), .scalar = is_builtin,
     DOC("True, since every collation is built in.", "pg_collation_is_visible(950)", "t")},
    {SIG("pg_get_expr", TEXT, TYPE_NODE_TREE, OID, TYPE_BOOL), .scalar = get_expr,
     .defaults = "false", DOC("A stored expression, as SQL.", "pg_get_expr(NULL, 0) IS NULL", "t")},
    {SIG("pg_size_pretty", TEXT, TYPE_INT8), .scalar = size_pretty,
     DOC("A number of bytes, in a unit that suits it.", "pg_size_pretty(123456789::int8)",
         "118 MB")},
    {SIG("pg_size_pretty", TEXT, TYPE_NUMERIC), .scalar = size_pretty,
     DOC("A number of bytes, in a unit that suits it.", "pg_size_pretty(20480.0)", "20 kB")},
    {SIG("pg_encoding_to_char", TYPE_NAME, TYPE_INT4), .scalar = encoding_name,
     DOC("The name of an encoding that clients can use.", "pg_encoding_to_char(6)", "UTF8")},
    {SIG("pg_tablespace_location", TEXT, OID), .scalar = no_location,
     DOC("Empty, since everything is in the data directory.", "pg_tablespace_location(1663) = ''",
         "t")},
    {SIG("pg_timezone_names", TYPE_RECORD, TYPE_NONE), .kind = FUNC_SET, .generator = &zones,
     .volatility = FUNC_STABLE,
     DOC("The time zones, as they stand now.",
         "(SELECT abbrev FROM pg_timezone_names() WHERE name = 'Asia/Tokyo')", "JST")},
    {SIG("pg_get_keywords", TYPE_RECORD, TYPE_NONE), .kind = FUNC_SET, .generator = &keywords,
     DOC("The keywords that a name must be quoted to be.",
         "(SELECT catdesc FROM pg_get_keywords() WHERE word = 'select')", "reserved")},
};

FUNC_TABLE(catalog_value_funcs, rows);
