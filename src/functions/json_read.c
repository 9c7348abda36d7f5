/* functions/json_read.c: looks into json by scanning its text, and into jsonb by its offsets. */
#include "functions/json.h"
#include "values/forms.h"

Json json_arg(const Call *call, const Datum *args, size_t arg) {
    bool is_binary = call->args[arg].type.id == TYPE_JSONB;
    return (Json){is_binary, is_binary ? args[arg].bytes : input_trim(args[arg].bytes)};
}

JsonKind json_kind(Json value) {
    if (value.is_binary) return jsonb_kind(value.bytes);
    switch (value.bytes.ptr[0]) {
    case 'n': return JSON_KIND_NULL;
    case '"': return JSON_KIND_STRING;
    case 'f': return JSON_KIND_FALSE;
    case 't': return JSON_KIND_TRUE;
    case '[': return JSON_KIND_ARRAY;
    case '{': return JSON_KIND_OBJECT;
    default: return JSON_KIND_NUMBER;
    }
}

bool json_text(Call *call, Json value, Bytes *out) {
    bool is_string = json_kind(value) == JSON_KIND_STRING;
    if (!value.is_binary) {
        JsonScan scan = json_scan_of(value.bytes, call->arena, call->err);
        *out = value.bytes;
        return !is_string || json_scan_string(&scan, true, out) || json_input_error(call->err);
    }
    Buf text = {.arena = call->arena};
    if (!is_string) jsonb_print(value.bytes, &text);
    *out = is_string ? jsonb_string(value.bytes) : buf_bytes(&text);
    return check_length(call, out->len);
}

bool json_result(Call *call, TypeId type, Json value, Datum *out, bool *is_null) {
    out->bytes = value.bytes;
    *is_null = type == TYPE_TEXT && json_kind(value) == JSON_KIND_NULL;
    return type != TYPE_TEXT || *is_null || json_text(call, value, &out->bytes);
}

JsonIter json_iter(Json container) {
    if (container.is_binary) return (JsonIter){true, .items = jsonb_items(container.bytes)};
    return (JsonIter){.items.kind = json_kind(container),
                      .scan = json_scan_of(container.bytes, NULL, NULL)};
}

/* The text is known to be valid, and the scan is at the bracket or comma before an item. */
static RowStatus scan_item(JsonIter *iter, Bytes *key, Bytes *value) {
    JsonScan *scan = &iter->scan;
    if (!json_is_container(iter->items.kind)) return ROW_DONE;
    if (iter->index && json_scan_peek(scan) != ',') return ROW_DONE;
    scan->at++;
    json_scan_peek(scan);
    if (scan->at + 1 >= scan->end) return ROW_DONE;
    if (iter->items.kind == JSON_KIND_OBJECT && !json_scan_text_key(scan, key)) return ROW_FAILED;
    json_scan_peek(scan);
    const uint8_t *start = scan->at;
    if (!json_scan_skip(scan)) return ROW_FAILED;
    *value = bytes_of(start, (size_t)(scan->at - start));
    return ROW_READY;
}

RowStatus json_next(Call *call, JsonIter *iter, Bytes *key, Json *value) {
    value->is_binary = iter->is_binary;
    if (iter->is_binary) {
        if (iter->index == iter->items.count) return ROW_DONE;
        if (iter->items.kind == JSON_KIND_OBJECT) *key = jsonb_key_at(&iter->items, iter->index);
        value->bytes = jsonb_value_at(&iter->items, iter->index++);
        return ROW_READY;
    }
    iter->scan.arena = call->arena;
    iter->scan.err = call->err;
    RowStatus status = scan_item(iter, key, &value->bytes);
    if (status == ROW_FAILED) json_input_error(call->err);
    iter->index += status == ROW_READY;
    return status;
}

RowStatus json_member(Call *call, Json container, Bytes key, Json *out) {
    if (json_kind(container) != JSON_KIND_OBJECT) return ROW_DONE;
    if (container.is_binary) {
        JsonbItems items = jsonb_items(container.bytes);
        size_t index;
        if (!jsonb_find(&items, key, &index)) return ROW_DONE;
        *out = (Json){true, jsonb_value_at(&items, index)};
        return ROW_READY;
    }
    JsonIter iter = json_iter(container);
    RowStatus status, found = ROW_DONE;
    Bytes name;
    for (Json value; (status = json_next(call, &iter, &name, &value)) == ROW_READY;) {
        if (!bytes_equal(name, key)) continue;
        *out = value;
        found = ROW_READY;
    }
    return status == ROW_FAILED ? status : found;
}

bool json_count(Call *call, Json container, int64_t *out) {
    JsonIter iter = json_iter(container);
    RowStatus status = iter.is_binary ? ROW_DONE : ROW_READY;
    while (status == ROW_READY) status = json_next(call, &iter, &(Bytes){0}, &(Json){0});
    *out = (int64_t)(iter.is_binary ? iter.items.count : iter.index);
    return status == ROW_DONE;
}

RowStatus json_element(Call *call, Json container, int64_t index, Json *out) {
    if (json_kind(container) != JSON_KIND_ARRAY) return ROW_DONE;
    int64_t count = 0;
    if (index < 0 && !json_count(call, container, &count)) return ROW_FAILED;
    if ((index += count) < 0) return ROW_DONE;
    JsonIter iter = json_iter(container);
    if (iter.is_binary) iter.index = MIN((size_t)index, iter.items.count);
    RowStatus status;
    do status = json_next(call, &iter, NULL, out);
    while (status == ROW_READY && iter.index <= (size_t)index);
    return status;
}

bool json_path_index(Bytes step, int64_t *index) {
    size_t at = 0;
    while (at < step.len && is_input_space(step.ptr[at])) at++;
    bool negative = at < step.len && step.ptr[at] == '-';
    at += negative || (at < step.len && step.ptr[at] == '+');
    if (at == step.len) return false;
    for (*index = 0; at < step.len; at++) {
        if (step.ptr[at] < '0' || step.ptr[at] > '9') return false;
        *index = *index * 10 + step.ptr[at] - '0';
        if (*index > (int64_t)INT32_MAX + negative) return false;
    }
    if (negative) *index = -*index;
    return true;
}
