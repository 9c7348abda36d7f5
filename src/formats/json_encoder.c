#include "formats/json_encoder.h"

#include "functions/json.h"
#include "values/datetime.h"
#include "values/number.h"
#include "values/numeric.h"

typedef struct Member {
    Bytes name;
    Bytes prefix; /* All that comes between the last value and this one. */
    int position;
} Member;

struct JsonEncoder {
    Member *members;
    size_t count;
    Arena scratch;
};

static int compare_members(const void *a, const void *b) {
    return jsonb_key_compare(((const Member *)a)->name, ((const Member *)b)->name);
}

static void release_scratch(void *encoder) { arena_release(&((JsonEncoder *)encoder)->scratch); }

JsonEncoder *json_encoder_open(const JsonColumn *columns, size_t count, Arena *arena) {
    JsonEncoder *encoder = ARENA_NEW(arena, JsonEncoder);
    *encoder = (JsonEncoder){ARENA_ARRAY(arena, Member, count), count};
    arena_defer(arena, release_scratch, encoder);
    for (size_t i = 0; i < count; i++)
        encoder->members[i] = (Member){arena_bytes(arena, bytes_of_str(columns[i].name)),
                                       .position = columns[i].position};
    if (count) qsort(encoder->members, count, sizeof(Member), compare_members);
    for (size_t i = 0; i < count; i++) {
        Buf prefix = {.arena = arena};
        if (i) buf_str(&prefix, ", ");
        json_quote(encoder->members[i].name, &prefix);
        buf_str(&prefix, ": ");
        encoder->members[i].prefix = buf_bytes(&prefix);
    }
    return encoder;
}

static bool put_through_jsonb(JsonEncoder *encoder, Type type, Datum value, Buf *out, Error *err) {
    static const Env env;
    arena_reset(&encoder->scratch);
    Call call = {.env = &env, .arena = &encoder->scratch, .out.type.id = TYPE_JSONB, .err = err};
    JsonWriter writer = json_writer(&call);
    Datum document;
    if (!json_put_datum(&writer, type, &value, ",") || !json_finish(&writer, &document))
        return false;
    jsonb_print(document.bytes, out);
    return true;
}

/* jsonb holds a float as a numeric, which has no exponent and no negative zero. */
static bool put_plain_float(Type type, Datum value, Buf *out) {
    if (!isfinite(value.f)) return false;
    size_t start = out->len;
    datum_print(type, (Datum){.f = value.f == 0 ? 0 : value.f}, &(TextStyle){0}, out);
    if (!memchr(out->data + start, 'e', out->len - start)) return true;
    out->len = start;
    return false;
}

static bool put_value(JsonEncoder *encoder, Type type, Datum value, Buf *out, Error *err) {
    switch (type.id) {
    case TYPE_BOOL: buf_str(out, value.i ? "true" : "false"); return true;
    case TYPE_INT2:
    case TYPE_INT4:
    case TYPE_INT8: int_print(value.i, out); return true;
    case TYPE_TEXT:
    case TYPE_VARCHAR:
    case TYPE_BPCHAR: json_quote(value.bytes, out); return true;
    case TYPE_JSONB: jsonb_print(value.bytes, out); return true;
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        buf_byte(out, '"');
        datetime_print_iso(type.id, value.i, NULL, out);
        buf_byte(out, '"');
        return true;
    case TYPE_UUID:
        buf_byte(out, '"');
        datum_print(type, value, &(TextStyle){0}, out);
        buf_byte(out, '"');
        return true;
    case TYPE_NUMERIC:
        if (!numeric_is_finite(value.numeric)) break;
        numeric_print(value.numeric, out);
        return true;
    case TYPE_FLOAT4:
    case TYPE_FLOAT8:
        if (put_plain_float(type, value, out)) return true;
        break;
    default: break;
    }
    return put_through_jsonb(encoder, type, value, out, err);
}

bool json_encode_row(JsonEncoder *encoder, const Batch *batch, size_t row, Buf *out, Error *err) {
    buf_byte(out, '{');
    for (size_t i = 0; i < encoder->count; i++) {
        const Member *member = &encoder->members[i];
        const Vec *vec = &batch->columns[member->position];
        buf_add(out, member->prefix);
        if (vec->nulls[row])
            buf_str(out, "null");
        else if (!put_value(encoder, vec->type, vec->values[row], out, err))
            return false;
    }
    buf_byte(out, '}');
    return true;
}
