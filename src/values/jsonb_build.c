/* values/jsonb_build.c: making jsonb values, from pieces or from JSON text. */
#include "values/encoding.h"
#include "values/json_scan.h"
#include "values/jsonb.h"
#include "values/numeric.h"

/* An object is copied to sort its keys, so a byte may be copied once for each level above it. */
#define BOUNDED_SORTED_BYTES (512 * MB)
enum { BOUNDED_WIDE_DIGITS = 10000000 };
/* Building cannot be cancelled, so what SQL builds has the same bounds, only wider. */
enum { SQL_BOUND_FACTOR = 8 };

/* Each item of a container that is still open takes memory besides its bytes. */
enum { OPEN_ITEMS_MAX = 16000000 };

/* Past a limit nothing more is kept, and finishing fails. */
static bool is_too_large(const JsonbBuilder *builder) {
    return builder->buf.len > VALUE_MAX_BYTES || builder->ends.len > OPEN_ITEMS_MAX;
}

static void end_item(JsonbBuilder *builder) {
    if (builder->open.len)
        list_push(builder->buf.arena, &builder->ends, (uint32_t)builder->buf.len);
}

void jsonb_add(JsonbBuilder *builder, Bytes value) {
    if (is_too_large(builder)) return;
    buf_add(&builder->buf, value);
    end_item(builder);
}

void jsonb_add_key(JsonbBuilder *builder, Bytes key) { jsonb_add(builder, key); }

void jsonb_add_string(JsonbBuilder *builder, Bytes text) {
    if (is_too_large(builder)) return;
    buf_add(&builder->buf, text);
    buf_byte(&builder->buf, JSON_KIND_STRING);
    end_item(builder);
}

void jsonb_add_number(JsonbBuilder *builder, Numeric finite) {
    if (is_too_large(builder)) return;
    size_t start = builder->buf.len;
    exact_put(&builder->buf, type_of(TYPE_NUMERIC), &(Datum){.numeric = finite});
    if (numeric_is_wide(finite)) /* A byte holds 2.4 digits. */
        builder->wide_digits +=
            MAX((builder->buf.len - start) * 12 / 5, (size_t)numeric_scale(finite));
    buf_byte(&builder->buf, JSON_KIND_NUMBER);
    end_item(builder);
}

void jsonb_open(JsonbBuilder *builder, JsonKind kind) {
    buf_reserve(&builder->buf, 1); /* So that even an empty key has an address. */
    list_push(builder->buf.arena, &builder->open,
              (JsonbOpen){kind, builder->buf.len, builder->ends.len});
}

/* A key, and its value right after it. */
typedef struct Member {
    Bytes key;
    size_t len;
} Member;

static Member member_at(const JsonbBuilder *builder, JsonbOpen object, size_t index) {
    const uint32_t *ends = builder->ends.items + object.first_end + 2 * index;
    size_t start = index ? ends[-1] : object.start;
    return (Member){bytes_of(builder->buf.data + start, ends[0] - start), ends[1] - start};
}

/* Equal keys stay in the order in which they came. */
static int compare_members(const void *left, const void *right) {
    const Member *a = left, *b = right;
    int order = jsonb_key_compare(a->key, b->key);
    return order ? order : (a->key.ptr > b->key.ptr) - (a->key.ptr < b->key.ptr);
}

static bool keys_ascend(const JsonbBuilder *builder, JsonbOpen object, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (jsonb_key_compare(member_at(builder, object, i - 1).key,
                              member_at(builder, object, i).key) >= 0)
            return false;
    return true;
}

static void sort_members(JsonbBuilder *builder, JsonbOpen object) {
    size_t count = (builder->ends.len - object.first_end) / 2;
    if (keys_ascend(builder, object, count)) return;
    Buf *buf = &builder->buf;
    size_t size = buf->len - object.start;
    builder->sorted_bytes += size;
    Member *members = mem_alloc(count * sizeof *members + size);
    uint8_t *sorted = (uint8_t *)(members + count);
    for (size_t i = 0; i < count; i++) members[i] = member_at(builder, object, i);
    qsort(members, count, sizeof *members, compare_members);
    builder->ends.len = object.first_end;
    size = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && bytes_equal(members[i].key, members[i + 1].key)) continue;
        memcpy(sorted + size, members[i].key.ptr, members[i].len);
        builder->ends.items[builder->ends.len++] =
            (uint32_t)(object.start + size + members[i].key.len);
        size += members[i].len;
        builder->ends.items[builder->ends.len++] = (uint32_t)(object.start + size);
    }
    buf->len = object.start;
    buf_append(buf, sorted, size);
    free(members);
}

static void put_offset(Buf *buf, size_t offset, size_t width) {
    memcpy(buf_reserve(buf, sizeof(uint32_t)), &(uint32_t){(uint32_t)offset}, sizeof(uint32_t));
    buf->len += width;
}

void jsonb_close(JsonbBuilder *builder) {
    JsonbOpen open = builder->open.items[--builder->open.len];
    if (is_too_large(builder)) return;
    if (open.kind == JSON_KIND_OBJECT) sort_members(builder, open);
    Buf *buf = &builder->buf;
    size_t size = buf->len - open.start, items = builder->ends.len - open.first_end;
    size_t width = size <= UINT8_MAX ? 1 : size <= UINT16_MAX ? 2 : 4;
    for (size_t i = 0; i < items; i++)
        put_offset(buf, builder->ends.items[open.first_end + i] - open.start, width);
    put_offset(buf, open.kind == JSON_KIND_OBJECT ? items / 2 : items, width);
    buf_byte(buf, (uint8_t)(width << 4 | open.kind));
    builder->ends.len = open.first_end;
    end_item(builder);
}

bool jsonb_check_size(const JsonbBuilder *builder, Error *err) {
    size_t factor = builder->is_bounded ? 1 : SQL_BOUND_FACTOR;
    if (UNLIKELY(builder->sorted_bytes > factor * BOUNDED_SORTED_BYTES))
        return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                         "a value is nested too deeply for its size");
    if (UNLIKELY(builder->wide_digits > factor * BOUNDED_WIDE_DIGITS))
        return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                         "a value's long numbers have more than %zu digits",
                         factor * BOUNDED_WIDE_DIGITS);
    if (UNLIKELY(builder->ends.len > OPEN_ITEMS_MAX))
        return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                         "number of jsonb elements exceeds the maximum allowed (%d)",
                         OPEN_ITEMS_MAX);
    return !is_too_large(builder) ||
           error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                     "total size of jsonb exceeds the maximum of %zu bytes", VALUE_MAX_BYTES);
}

bool jsonb_finish(const JsonbBuilder *builder, Datum *out, Error *err) {
    out->bytes = buf_bytes(&builder->buf);
    return jsonb_check_size(builder, err);
}

static bool read_number(JsonbBuilder *builder, JsonScan *scan) {
    JsonNumber number;
    if (!json_scan_number(scan, &number)) return false;
    Numeric value;
    if (number.exact)
        value = numeric_small(number.negative ? -(Int128)number.digits : (Int128)number.digits,
                              number.scale);
    else if (!(builder->is_bounded ? numeric_parse_bounded
                                   : numeric_parse)(number.text, scan->arena, &value, scan->err))
        return false;
    jsonb_add_number(builder, value);
    return true;
}

static bool read_literal(JsonbBuilder *builder, JsonScan *scan, const char *word, JsonKind kind) {
    jsonb_add(builder, jsonb_literal(kind));
    return json_scan_word(scan, word);
}

/* Not inlined, to keep its variables out of the recursion's frames. */
__attribute__((noinline)) static bool read_scalar(JsonbBuilder *builder, JsonScan *scan,
                                                  uint8_t first) {
    Bytes text;
    switch (first) {
    case 't': return read_literal(builder, scan, "true", JSON_KIND_TRUE);
    case 'f': return read_literal(builder, scan, "false", JSON_KIND_FALSE);
    case 'n': return read_literal(builder, scan, "null", JSON_KIND_NULL);
    case '"':
        if (!json_scan_string(scan, true, &text)) return false;
        jsonb_add_string(builder, text);
        return true;
    default: return read_number(builder, scan);
    }
}

static bool read_value(JsonbBuilder *builder, JsonScan *scan) {
    uint8_t first = json_scan_peek(scan), closer = first == '{' ? '}' : ']';
    if (first != '{' && first != '[') return read_scalar(builder, scan, first);
    if (!json_scan_open(scan)) return false;
    jsonb_open(builder, first == '{' ? JSON_KIND_OBJECT : JSON_KIND_ARRAY);
    for (bool more = json_scan_peek(scan) != closer; more; more = json_scan_take(scan, ',')) {
        if (first == '{') {
            Bytes key;
            if (!json_scan_text_key(scan, &key)) return false;
            jsonb_add_key(builder, key);
        }
        if (!read_value(builder, scan) || !jsonb_check_size(builder, scan->err)) return false;
    }
    jsonb_close(builder);
    return json_scan_close(scan, closer);
}

bool jsonb_add_json(JsonbBuilder *builder, Bytes json_text, Error *err) {
    JsonScan scan = json_scan_of(json_text, builder->buf.arena, err);
    buf_reserve(&builder->buf, json_text.len + 8);
    return (read_value(builder, &scan) && json_scan_finish(&scan)) || json_input_error(err);
}
