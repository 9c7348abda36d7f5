/* formats/avro/nested.c: arrays, maps and nested records: as SQL arrays, as jsonb, or skipped.
 * All recursion passes through `enter`, and every loop through `spend`. */
#include "formats/avro/input.h"
#include "values/array.h"
#include "values/datetime.h"
#include "values/jsonb.h"
#include "values/number.h"
#include "values/numeric.h"
#include "values/utf8.h"

typedef bool ReadItem(AvroInput *in, const void *how, void *out);

static bool enter(AvroInput *in) {
    return ++in->depth <= AVRO_DEPTH_MAX ||
           error_set(in->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                     "a value is nested more than %d levels deep", AVRO_DEPTH_MAX);
}

static bool spend(AvroInput *in, uint64_t values) {
    if (values > in->values_left)
        return error_set(in->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                         "the record claims too many values for its size, or more than %d",
                         AVRO_VALUES_MAX);
    in->values_left -= values;
    return true;
}

/* Items come in blocks. A negative count is followed by the block's size, which is of no use to a
 * reader that checks what it skips. */
static bool read_items(AvroInput *in, ReadItem *read, const void *how, void *out) {
    if (!enter(in)) return false;
    for (int64_t header, size; avro_read_long(in, &header);) {
        if (!header) {
            in->depth--;
            return true;
        }
        uint64_t count = header < 0 ? -(uint64_t)header : (uint64_t)header;
        if ((header < 0 && !avro_read_long(in, &size)) || !spend(in, count)) return false;
        while (count--)
            if (!read(in, how, out)) return false;
    }
    return false;
}

static bool skip_item(AvroInput *in, const void *how, void *out) {
    const AvroType *type = how;
    Bytes key;
    return (type->kind == AVRO_ARRAY || avro_read_bytes(in, &key)) &&
           avro_skip_value(in, type->items);
}

static bool skip_record(AvroInput *in, const AvroType *type) {
    if (!enter(in) || !spend(in, type->fields.len)) return false;
    for (size_t i = 0; i < type->fields.len; i++)
        if (!avro_skip_value(in, type->fields.items[i].type)) return false;
    in->depth--;
    return true;
}

bool avro_skip_value(AvroInput *in, const AvroType *type) {
    Bytes bytes;
    int64_t number;
    switch (type->kind) {
    case AVRO_NULL: break;
    case AVRO_BOOLEAN: return avro_take(in, 1, &bytes);
    case AVRO_INT:
    case AVRO_LONG:
    case AVRO_ENUM: return avro_read_long(in, &number);
    case AVRO_FLOAT: return avro_take(in, sizeof(float), &bytes);
    case AVRO_DOUBLE: return avro_take(in, sizeof(double), &bytes);
    case AVRO_BYTES:
    case AVRO_STRING: return avro_read_bytes(in, &bytes);
    case AVRO_FIXED: return avro_take(in, type->size, &bytes);
    case AVRO_RECORD: return skip_record(in, type);
    case AVRO_ARRAY:
    case AVRO_MAP: return read_items(in, skip_item, type, NULL);
    case AVRO_UNION:
        return avro_read_index(in, type->branches.len, &number) &&
               avro_skip_value(in, type->branches.items[number]);
    }
    return true;
}

static bool add_element(AvroInput *in, const void *how, void *out) {
    const AvroStep *step = how;
    ArrayBuilder *array = out;
    Datum value;
    if (!avro_choose(in, &step)) return false;
    bool is_null = step->op == AVRO_OP_NULL;
    if (!is_null &&
        !(array->element.id == TYPE_JSONB ? avro_read_jsonb : avro_read_value)(in, step, &value))
        return false;
    array_add(array, is_null ? NULL : &value);
    return array_check_size(array, in->err);
}

bool avro_read_array(AvroInput *in, const AvroStep *step, Datum *out) {
    ArrayBuilder array = array_builder(in->arena, type_info(step->type.id)->element);
    return read_items(in, add_element, step->items, &array) &&
           array_finish(&array, NULL, out, in->err);
}

/* As to_jsonb writes it. */
static bool add_scalar(AvroInput *in, const AvroStep *step, JsonbBuilder *json) {
    Datum value;
    if (!avro_read_value(in, step, &value)) return false;
    Buf text = {.arena = in->arena};
    switch (step->type.id) {
    case TYPE_BOOL:
        jsonb_add(json, jsonb_literal(value.i ? JSON_KIND_TRUE : JSON_KIND_FALSE));
        return true;
    case TYPE_INT4:
    case TYPE_INT8: jsonb_add_number(json, numeric_from_int64(value.i)); return true;
    case TYPE_NUMERIC: jsonb_add_number(json, value.numeric); return true;
    case TYPE_TEXT: jsonb_add_string(json, value.bytes); return true;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: datetime_print_iso(step->type.id, value.i, NULL, &text); break;
    default: datum_print(step->type, value, &(TextStyle){0}, &text);
    }
    if (type_info(step->type.id)->repr == REPR_FLOAT && isfinite(value.f))
        return jsonb_add_json(json, buf_bytes(&text), in->err);
    jsonb_add_string(json, buf_bytes(&text));
    return true;
}

static bool add_json(AvroInput *in, const void *how, void *out);

static bool add_entry(AvroInput *in, const void *how, void *out) {
    Bytes key;
    if (!avro_read_bytes(in, &key) || !utf8_validate(key, in->err)) return false;
    jsonb_add_key(out, key);
    return add_json(in, how, out);
}

static bool add_member(AvroInput *in, const AvroMember *member, JsonbBuilder *json) {
    if (!member->field) return avro_skip_value(in, member->written);
    jsonb_add_key(json, member->name);
    if (member->written) return add_json(in, member->step, json);
    AvroInput fallback = avro_input(member->fallback, in->arena, in->err);
    fallback.depth = in->depth;
    size_t allowed = fallback.values_left;
    return add_json(&fallback, member->step, json) && spend(in, allowed - fallback.values_left);
}

static bool add_members(AvroInput *in, const AvroStep *step, JsonbBuilder *json) {
    if (!enter(in) || !spend(in, step->members.len)) return false;
    for (size_t i = 0; i < step->members.len; i++) {
        const AvroMember *member = &step->members.items[i];
        if (add_member(in, member, json)) continue;
        /* A limit's path would be too long to leave room for the reason. */
        return !error_is(in->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED) &&
               decoder_blame(member->name, in->err);
    }
    in->depth--;
    return true;
}

static bool add_json(AvroInput *in, const void *how, void *out) {
    const AvroStep *step = how;
    JsonbBuilder *json = out;
    if (!avro_choose(in, &step) || !jsonb_check_size(json, in->err)) return false;
    AvroOp op = step->op;
    if (op == AVRO_OP_NULL) {
        jsonb_add(json, jsonb_literal(JSON_KIND_NULL));
        return true;
    }
    if (op < AVRO_OP_RECORD) return add_scalar(in, step, json);
    jsonb_open(json, op == AVRO_OP_ARRAY ? JSON_KIND_ARRAY : JSON_KIND_OBJECT);
    bool ok = op == AVRO_OP_RECORD
                  ? add_members(in, step, json)
                  : read_items(in, op == AVRO_OP_MAP ? add_entry : add_json, step->items, json);
    if (ok) jsonb_close(json);
    return ok && jsonb_check_size(json, in->err);
}

bool avro_read_jsonb(AvroInput *in, const AvroStep *step, Datum *out) {
    JsonbBuilder json = jsonb_bounded_builder(in->arena);
    return add_json(in, step, &json) && jsonb_finish(&json, out, in->err);
}
