/* functions/jsonb_edit.c: a jsonb value with items added, replaced or removed. */
#include "functions/json.h"

static void copy_items(JsonbBuilder *builder, const JsonbItems *items, size_t from, size_t to) {
    for (size_t i = from; i < to; i++) {
        if (items->kind == JSON_KIND_OBJECT) jsonb_add_key(builder, jsonb_key_at(items, i));
        jsonb_add(builder, jsonb_value_at(items, i));
    }
}

static bool close_and_finish(Call *call, JsonbBuilder *builder, Datum *out) {
    jsonb_close(builder);
    return jsonb_finish(builder, out, call->err);
}

static bool concatenate(Call *call, const Datum *args, Datum *out) {
    JsonbItems sides[] = {jsonb_items(args[0].bytes), jsonb_items(args[1].bytes)};
    bool merges = sides[0].kind == JSON_KIND_OBJECT && sides[1].kind == JSON_KIND_OBJECT;
    JsonbBuilder builder = jsonb_builder(call->arena);
    jsonb_open(&builder, merges ? JSON_KIND_OBJECT : JSON_KIND_ARRAY);
    for (size_t a = 0; a < 2; a++) {
        if (merges || sides[a].kind == JSON_KIND_ARRAY)
            copy_items(&builder, &sides[a], 0, sides[a].count);
        else
            jsonb_add(&builder, args[a].bytes);
    }
    return close_and_finish(call, &builder, out);
}

/* The second argument, as one text or as a flat array of them. */
static bool read_texts(Call *call, const Datum *args, Vec *texts, size_t *count) {
    if (call->args[1].type.id == TYPE_TEXT) {
        *texts = vec_repeat(call->arena, call->args[1].type, &args[1], *count = 1);
        return true;
    }
    *texts = array_elements(call->arena, call->args[1].type, args[1], count);
    return array_shape(args[1]).dims <= 1 ||
           error_set(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts");
}

static bool is_named(const JsonbItems *items, size_t index, const Vec *names, size_t count) {
    Bytes value = jsonb_value_at(items, index);
    if (items->kind == JSON_KIND_ARRAY && jsonb_kind(value) != JSON_KIND_STRING) return false;
    Bytes name = items->kind == JSON_KIND_ARRAY ? jsonb_string(value) : jsonb_key_at(items, index);
    for (size_t i = 0; i < count; i++)
        if (!names->nulls[i] && bytes_equal(names->values[i].bytes, name)) return true;
    return false;
}

static bool delete_named(Call *call, const Datum *args, Datum *out) {
    JsonbItems items = jsonb_items(args[0].bytes);
    Vec names;
    size_t count;
    if (!read_texts(call, args, &names, &count)) return false;
    if (!json_is_container(items.kind)) return bad_parameter(call, "cannot delete from scalar");
    JsonbBuilder builder = jsonb_builder(call->arena);
    jsonb_open(&builder, items.kind);
    for (size_t i = 0; i < items.count; i++) {
        if (!call_spend(call, count)) return false;
        if (!is_named(&items, i, &names, count)) copy_items(&builder, &items, i, i + 1);
    }
    return close_and_finish(call, &builder, out);
}

static bool delete_index(Call *call, const Datum *args, Datum *out) {
    JsonbItems items = jsonb_items(args[0].bytes);
    if (items.kind != JSON_KIND_ARRAY)
        return bad_parameter(call, "cannot delete from %s",
                             items.kind == JSON_KIND_OBJECT ? "object using integer index"
                                                            : "scalar");
    int64_t index = args[1].i + (args[1].i < 0 ? (int64_t)items.count : 0);
    JsonbBuilder builder = jsonb_builder(call->arena);
    jsonb_open(&builder, items.kind);
    for (size_t i = 0; i < items.count; i++)
        if ((int64_t)i != index) copy_items(&builder, &items, i, i + 1);
    return close_and_finish(call, &builder, out);
}

/* The last three also add the value where the path's last step finds nothing. */
typedef enum Action { DELETE, REPLACE, SET, INSERT_BEFORE, INSERT_AFTER } Action;

typedef struct Edit {
    Call *call;
    Action action;
    Bytes value;
    Vec path;
    size_t steps;
    JsonbBuilder builder;
} Edit;

/* Finds a step's item or, if it has none, the place for one. */
static bool locate(Edit *edit, const JsonbItems *items, size_t level, size_t *place, bool *found) {
    Bytes step = edit->path.values[level].bytes;
    if (items->kind == JSON_KIND_OBJECT) {
        if (!(*found = jsonb_find(items, step, place))) *place = items->count;
        return true;
    }
    int64_t index, count = (int64_t)items->count;
    if (!json_path_index(step, &index))
        return error_set(edit->call->err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                         "path element at position %zu is not an integer: \"%.*s\"", level + 1,
                         BYTES_ARG(step));
    if (index < 0) index += count;
    *found = index >= 0 && index < count;
    *place = index < 0 ? 0 : (size_t)MIN(index, count);
    return true;
}

/* Writes what takes the place of the item at the path's end. */
static bool edit_item(Edit *edit, const JsonbItems *items, size_t place, bool found) {
    Action action = edit->action;
    if (action == DELETE || (action == REPLACE && !found)) return true;
    if (items->kind == JSON_KIND_OBJECT && found && action >= INSERT_BEFORE) {
        bad_parameter(edit->call, "cannot replace existing key");
        error_hint(edit->call->err, "Try using the function jsonb_set to replace key value.");
        return false;
    }
    if (action == INSERT_AFTER) copy_items(&edit->builder, items, place, place + found);
    if (items->kind == JSON_KIND_OBJECT)
        jsonb_add_key(&edit->builder, edit->path.values[edit->steps - 1].bytes);
    jsonb_add(&edit->builder, edit->value);
    if (action == INSERT_BEFORE) copy_items(&edit->builder, items, place, place + found);
    return true;
}

static bool edit_level(Edit *edit, Bytes value, size_t level) {
    if (!stack_check(edit->call->err)) return false;
    if (edit->path.nulls[level])
        return error_set(edit->call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                         "path element at position %zu is null", level + 1);
    JsonbItems items = jsonb_items(value);
    if (!json_is_container(items.kind)) {
        jsonb_add(&edit->builder, value);
        return true;
    }
    size_t place;
    bool found;
    if (!locate(edit, &items, level, &place, &found)) return false;
    jsonb_open(&edit->builder, items.kind);
    copy_items(&edit->builder, &items, 0, place);
    if (level + 1 == edit->steps) {
        if (!edit_item(edit, &items, place, found)) return false;
    } else if (found) {
        if (items.kind == JSON_KIND_OBJECT)
            jsonb_add_key(&edit->builder, jsonb_key_at(&items, place));
        if (!edit_level(edit, jsonb_value_at(&items, place), level + 1)) return false;
    }
    copy_items(&edit->builder, &items, place + found, items.count);
    jsonb_close(&edit->builder);
    return true;
}

/* The first two arguments are the target and the path. */
static bool edit_path(Call *call, const Datum *args, Action action, Bytes value, Datum *out) {
    Edit edit = {call, action, value, .builder = jsonb_builder(call->arena)};
    JsonbItems items = jsonb_items(args[0].bytes);
    if (!read_texts(call, args, &edit.path, &edit.steps)) return false;
    if (!json_is_container(items.kind))
        return bad_parameter(call, "cannot %s path in scalar", action == DELETE ? "delete" : "set");
    if (!edit.steps || (!items.count && action < SET)) return return_bytes(args[0].bytes, out);
    return edit_level(&edit, args[0].bytes, 0) && jsonb_finish(&edit.builder, out, call->err);
}

static bool delete_path(Call *call, const Datum *args, Datum *out) {
    return edit_path(call, args, DELETE, (Bytes){0}, out);
}

static bool insert(Call *call, const Datum *args, Datum *out) {
    return edit_path(call, args, args[3].i ? INSERT_AFTER : INSERT_BEFORE, args[2].bytes, out);
}

static bool set(Call *call, const Datum *args, Datum *out) {
    return edit_path(call, args, args[3].i ? SET : REPLACE, args[2].bytes, out);
}

static bool treats_null_by(const Call *call, const Datum *args, const char *word) {
    return !call_arg_is_null(call, 4) && bytes_equal(args[4].bytes, bytes_of_str(word));
}

static bool set_lax(Call *call, const Datum *args, Datum *out) {
    if (call_arg_is_null(call, 0) || call_arg_is_null(call, 1) || call_arg_is_null(call, 3))
        return call_return_null(call);
    if (!call_arg_is_null(call, 2) && !call_arg_is_null(call, 4)) return set(call, args, out);
    if (treats_null_by(call, args, "use_json_null"))
        return edit_path(call, args, args[3].i ? SET : REPLACE, jsonb_literal(JSON_KIND_NULL), out);
    if (treats_null_by(call, args, "delete_key")) return delete_path(call, args, out);
    if (treats_null_by(call, args, "return_target")) return return_bytes(args[0].bytes, out);
    if (treats_null_by(call, args, "raise_exception"))
        return error_set(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED, "JSON value must not be null");
    return bad_parameter(call, "null_value_treatment must be \"delete_key\", \"return_target\", "
                               "\"use_json_null\", or \"raise_exception\"");
}

#define JSONB TYPE_JSONB
#define PATH TYPE_TEXT_ARRAY

static const Func rows[] = {
    {SIG("||", JSONB, JSONB, JSONB), .scalar = concatenate,
     DOC("Merges two objects, the second winning; joins anything else as arrays.",
         "'{\"a\": 1}'::jsonb || '{\"a\": 2, \"b\": 3}'", "{\"a\": 2, \"b\": 3}")},
    {SIG("-", JSONB, JSONB, TYPE_TEXT), .scalar = delete_named,
     DOC("Without a key, or without the array elements that are this string.",
         "'{\"a\": 1, \"b\": 2}'::jsonb - 'a'", "{\"b\": 2}")},
    {SIG("-", JSONB, JSONB, TYPE_TEXT_ARRAY), .scalar = delete_named,
     DOC("Without any of these keys or strings.", "'[\"a\", \"b\", 1]'::jsonb - ARRAY['a', 'b']",
         "[1]")},
    {SIG("-", JSONB, JSONB, TYPE_INT4), .scalar = delete_index,
     DOC("Without the array element at an index.", "'[1, 2, 3]'::jsonb - -1", "[1, 2]")},
    {SIG("#-", JSONB, JSONB, PATH), .scalar = delete_path,
     DOC("Without the item at a path.", "'{\"a\": [1, 2]}'::jsonb #- '{a,0}'", "{\"a\": [2]}")},
    {SIG("jsonb_set", JSONB, JSONB, PATH, JSONB, TYPE_BOOL), .scalar = set,
     .arg_names = "jsonb_in,path,replacement,create_if_missing", .defaults = "true",
     DOC("With the item at a path replaced or, unless the flag is false, added.",
         "jsonb_set('{\"a\": [1]}', '{a,0}', '9')", "{\"a\": [9]}")},
    {SIG("jsonb_set_lax", JSONB, JSONB, PATH, JSONB, TYPE_BOOL, TYPE_TEXT), .scalar = set_lax,
     .takes_nulls = true,
     .arg_names = "jsonb_in,path,replacement,create_if_missing,null_value_treatment",
     .defaults = "true,use_json_null",
     DOC("As jsonb_set, with a choice for a NULL value: use_json_null, delete_key, return_target "
         "or raise_exception.",
         "jsonb_set_lax('{\"a\": 1}', '{a}', NULL)", "{\"a\": null}")},
    {SIG("jsonb_insert", JSONB, JSONB, PATH, JSONB, TYPE_BOOL), .scalar = insert,
     .arg_names = "jsonb_in,path,replacement,insert_after", .defaults = "false",
     DOC("With a new key, or a new element before the one at a path (after it if the flag is "
         "true).",
         "jsonb_insert('[1, 2]', '{1}', '9')", "[1, 9, 2]")},
};

FUNC_TABLE(jsonb_edit_funcs, rows);
