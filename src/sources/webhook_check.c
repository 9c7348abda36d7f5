#include "sources/webhook_check.h"

#include "connections/connection.h"
#include "values/datetime.h"
#include "values/jsonb.h"
#include "values/text.h"
#include "values/utf8.h"

void request_check_store(Object *source, const Expr *condition) {
    Buf saved = {0}, hex = {0};
    expr_save(condition, &saved);
    hex_encode(buf_bytes(&saved), &hex);
    object_add_option(source, WEBHOOK_CHECK, buf_cstr(&hex), NO_OBJECT);
    buf_free(&saved);
    buf_free(&hex);
}

bool request_check_open(const Catalog *catalog, const Object *source, Arena *arena,
                        RequestCheck *out, Error *err) {
    const ObjectOption *stored = object_option(source, WEBHOOK_CHECK);
    *out = (RequestCheck){.source = source};
    if (!stored) return true;
    for (size_t i = 0; i < source->options.len; i++) {
        const ObjectOption *option = &source->options.items[i];
        if (strcmp(option->name, WEBHOOK_CHECK_INPUT) != 0 || !option->object) continue;
        const Object *secret = catalog_get(catalog, option->object);
        const char *value = object_option(secret, SECRET_OPTION_VALUE)->value;
        list_push(arena, &out->secrets, bytes_of_str(arena_strdup(arena, value)));
    }
    Buf saved = {.arena = arena};
    if (!hex_decode(bytes_of_str(stored->value), &saved, err)) return false;
    Reader reader = reader_of(buf_bytes(&saved));
    out->condition = expr_load(&reader, arena, err);
    return out->condition;
}

static bool headers_as_json(const WebhookRequest *request, Arena *arena, Datum *out) {
    JsonbBuilder builder = jsonb_builder(arena);
    Error ignored;
    jsonb_open(&builder, JSON_KIND_OBJECT);
    for (size_t i = 0; i < request->headers.len; i++) {
        const RecordHeader *header = &request->headers.items[i];
        if (!utf8_is_valid(header->name) || !utf8_is_valid(header->value)) continue;
        jsonb_add_key(&builder, header->name);
        jsonb_add_string(&builder, header->value);
    }
    jsonb_close(&builder);
    return jsonb_finish(&builder, out, &ignored);
}

static bool gather_inputs(const RequestCheck *check, const WebhookRequest *request, Arena *arena,
                          Batch *out) {
    const Object *source = check->source;
    LIST(Vec) columns = {0};
    for (size_t i = 0, secret = 0; i < source->options.len; i++) {
        const ObjectOption *option = &source->options.items[i];
        if (strcmp(option->name, WEBHOOK_CHECK_INPUT) != 0) continue;
        Datum value = {.bytes = request->body};
        TypeId type = strstr(option->value, WEBHOOK_AS_BYTES) ? TYPE_BYTEA : TYPE_TEXT;
        if (option->object) {
            value.bytes = check->secrets.items[secret++];
        } else if (!strcmp(option->value, WEBHOOK_INPUT_HEADERS)) {
            type = TYPE_JSONB;
            if (!headers_as_json(request, arena, &value)) return false;
        } else if (type == TYPE_TEXT && !utf8_is_valid(value.bytes)) {
            return false;
        }
        list_push(arena, &columns, vec_repeat(arena, type_of(type), &value, 1));
    }
    *out = (Batch){1, columns.len, columns.items, batch_new(arena, NULL, 0, 1).weights};
    return true;
}

bool request_check_passes(const RequestCheck *check, const WebhookRequest *request,
                          const Cancel *cancel) {
    if (!check->condition) return true;
    Arena arena = {0};
    Batch inputs;
    bool passes = gather_inputs(check, request, &arena, &inputs);
    if (passes) {
        Env env = {{.has_now = true, .now = timestamp_from_unix_us(clock_wall_us())},
                   .cancel = cancel};
        Eval eval = eval_begin(&env, &inputs, &arena);
        Vec result = expr_eval(&eval, check->condition, NULL);
        passes = !eval.faults[0] && !result.nulls[0] && result.values[0].i;
    }
    arena_release(&arena);
    return passes;
}
