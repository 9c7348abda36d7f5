/* values/jsonb.c: looking into a jsonb value. */
#include "values/jsonb.h"

#include "values/encoding.h"

const char *json_kind_name(JsonKind kind) {
    static const char *const names[] = {"null",    "string", "number", "boolean",
                                        "boolean", "array",  "object"};
    return names[kind];
}

Numeric jsonb_number(Bytes value) {
    Datum number;
    bool is_null;
    exact_get(value.ptr, type_of(TYPE_NUMERIC), &number, &is_null);
    return number.numeric;
}

Bytes jsonb_literal(JsonKind kind) {
    static const uint8_t literals[] = {[JSON_KIND_NULL] = JSON_KIND_NULL,
                                       [JSON_KIND_FALSE] = JSON_KIND_FALSE,
                                       [JSON_KIND_TRUE] = JSON_KIND_TRUE};
    return bytes_of(&literals[kind], 1);
}

static inline size_t read_offset(const uint8_t *at, size_t width) {
    if (width == 1) return *at;
    if (width == 2) return (size_t)at[0] | (size_t)at[1] << 8;
    uint32_t offset;
    memcpy(&offset, at, sizeof offset);
    return offset;
}

JsonbItems jsonb_items(Bytes value) {
    JsonbItems items = {.kind = jsonb_kind(value), .start = value.ptr};
    if (!json_is_container(items.kind)) return items;
    items.width = value.ptr[value.len - 1] >> 4;
    const uint8_t *count_at = value.ptr + value.len - 1 - items.width;
    items.count = read_offset(count_at, items.width);
    items.ends = count_at - items.count * items.width * (items.kind == JSON_KIND_OBJECT ? 2 : 1);
    return items;
}

static inline Bytes item_at(const JsonbItems *items, size_t index) {
    const uint8_t *end_at = items->ends + index * items->width;
    size_t start = index ? read_offset(end_at - items->width, items->width) : 0;
    return bytes_of(items->start + start, read_offset(end_at, items->width) - start);
}

Bytes jsonb_value_at(const JsonbItems *items, size_t index) {
    return item_at(items, items->kind == JSON_KIND_OBJECT ? 2 * index + 1 : index);
}

Bytes jsonb_key_at(const JsonbItems *object, size_t index) { return item_at(object, 2 * index); }

bool jsonb_find(const JsonbItems *object, Bytes key, size_t *index) {
    for (size_t low = 0, high = object->count; low < high;) {
        *index = (low + high) / 2;
        int order = jsonb_key_compare(item_at(object, 2 * *index), key);
        if (!order) return true;
        if (order < 0)
            low = *index + 1;
        else
            high = *index;
    }
    return false;
}

typedef struct Level {
    Bytes value;
    size_t next;
} Level;

void jsonb_walk(Bytes value, void (*visit)(const JsonbStep *step, void *context), void *context) {
    visit(&(JsonbStep){.value = value}, context);
    if (!json_is_container(jsonb_kind(value))) return;
    LIST(Level) outer = {0};
    Level level = {value, 0};
    for (JsonbItems items = jsonb_items(value);;) {
        if (level.next == items.count) {
            visit(&(JsonbStep){.closes = true, .value = level.value, .depth = outer.len}, context);
            if (!outer.len) break;
            level = outer.items[--outer.len];
            items = jsonb_items(level.value);
            continue;
        }
        JsonbStep step = {.has_key = items.kind == JSON_KIND_OBJECT,
                          .index = level.next++,
                          .depth = outer.len + 1};
        step.value = jsonb_value_at(&items, step.index);
        if (step.has_key) step.key = jsonb_key_at(&items, step.index);
        visit(&step, context);
        if (!json_is_container(jsonb_kind(step.value))) continue;
        list_push(NULL, &outer, level);
        level = (Level){step.value, 0};
        items = jsonb_items(step.value);
    }
    list_free(&outer);
}
