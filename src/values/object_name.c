/* values/object_name.c: regclass and its kin, which are OIDs that are written as names. */
#include "values/forms.h"
#include "values/number.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>

/* A number, or the dash that stands for zero. */
static bool is_nameless(Bytes text) {
    for (size_t i = 0; i < text.len; i++)
        if (!isdigit(text.ptr[i])) return input_is_word(text, "-");
    return text.len;
}

static bool parse_nameless(Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                           Error *err) {
    out->i = 0;
    return text.ptr[0] == '-' || datum_parse(type_of(TYPE_OID), text, style, arena, out, err);
}

static void print_nameless(Datum value, Buf *out) {
    if (value.i)
        int_print(value.i, out);
    else
        buf_byte(out, '-');
}

static bool receive_oid(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    return oid_forms.receive(type, binary, arena, out, err);
}

static void send_oid(Type type, Datum value, Buf *out) { oid_forms.send(type, value, out); }

static bool name_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                       Error *err) {
    if (is_nameless(text)) return parse_nameless(text, style, arena, out, err);
    const ObjectNames *names = style->names;
    if (!names) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot look up a %s here",
                   type_info(type.id)->name);
        error_hint(err, "Keep the name as text, and cast it in the query that reads it.");
        return false;
    }
    uint32_t oid = 0;
    bool found = names->find(names->session, type.id, arena_str(arena, text), &oid, err);
    out->i = oid;
    return found;
}

static void name_print(Type type, Datum value, const TextStyle *style, Buf *out) {
    const ObjectNames *names = style->names;
    if (!names || !names->print(names->session, type.id, (uint32_t)value.i, out))
        print_nameless(value, out);
}

const TypeForms object_name_forms = {name_parse, name_print, receive_oid, send_oid};

/* Folds case outside quotes, and drops the schema, the modifier and spare white space. */
static const char *plain_type_name(Bytes text, Arena *arena, bool *is_array) {
    Buf name = {.arena = arena};
    bool quoted = false, nested = false;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = text.ptr[i];
        if (c == '"') quoted = !quoted;
        if (c == '[') *is_array = true;
        if (c == '(' || c == '[' || c == ')' || c == ']')
            nested = c == '(' || c == '[';
        else if (!nested && !is_input_space(c))
            buf_byte(&name, quoted ? c : (uint8_t)tolower(c));
        else if (!nested && name.len && name.data[name.len - 1] != ' ')
            buf_byte(&name, ' ');
    }
    const char *plain = arena_str(arena, input_trim(buf_bytes(&name))), *schema = "pg_catalog.";
    return strncmp(plain, schema, strlen(schema)) ? plain : plain + strlen(schema);
}

static const TypeInfo *find_spelling(const char *name, Arena *arena) {
    static const struct {
        const char *name;
        TypeId id;
    } aliases[] = {
        {"int", TYPE_INT4},    {"float", TYPE_FLOAT8}, {"decimal", TYPE_NUMERIC},
        {"dec", TYPE_NUMERIC}, {"char", TYPE_BPCHAR},  {"char varying", TYPE_VARCHAR},
    };
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (!strcmp(aliases[i].name, name)) return type_info(aliases[i].id);
    for (size_t i = 0; i < type_count; i++)
        if (!strcmp(type_table[i].sql_name, name)) return &type_table[i];
    size_t len = strlen(name);
    if (len > 2 && name[0] == '"' && name[len - 1] == '"')
        name = arena_str(arena, bytes_of(name + 1, len - 2));
    return type_by_name(name);
}

/* The only modifier that chooses the type: float(p) is real if that has p bits. */
static bool names_real(const char *name, const char *text) {
    const char *modifier = strchr(text, '(');
    return modifier && !strcmp(name, "float") && strtol(modifier + 1, NULL, 10) <= FLT_MANT_DIG;
}

static bool regtype_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                          Error *err) {
    if (is_nameless(text)) return parse_nameless(text, style, arena, out, err);
    out->i = TYPE_NONE;
    bool is_array = false;
    const char *name = plain_type_name(text, arena, &is_array);
    const TypeInfo *info =
        find_spelling(names_real(name, arena_str(arena, text)) ? "real" : name, arena);
    if (info) out->i = is_array ? info->array : info->id;
    return out->i || error_set(err, SQLSTATE_UNDEFINED_OBJECT, "type \"%.*s\" does not exist",
                               BYTES_ARG(text));
}

static void regtype_print(Type type, Datum value, const TextStyle *style, Buf *out) {
    const TypeInfo *info = type_info((TypeId)value.i);
    if (info)
        buf_str(out, info->sql_name);
    else
        print_nameless(value, out);
}

const TypeForms regtype_forms = {regtype_parse, regtype_print, receive_oid, send_oid};
