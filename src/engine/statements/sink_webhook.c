/* engine/statements/sink_webhook.c: CREATE SINK ... INTO WEBHOOK. */
#include "connections/http.h"
#include "engine/statements/create_sink.h"
#include "sinks/webhook.h"

#include <ctype.h>

static bool set_url(Command *command, Object *sink, const char *name, const OptionValue *value,
                    Error *err) {
    return option_store_string(command, sink, name, value, err) &&
           (http_is_url(value->text) ||
            option_invalid(name, "an http or https URL with no user, password or fragment", err));
}

static bool add_header(Command *command, Object *sink, const Option *header, Error *err) {
    static const char *const reserved[] = {
        "connection", "content-length",  "content-type",      "expect",
        "host",       "idempotency-key", "transfer-encoding", NULL};
    char *name = arena_strdup(command->arena, header->name), *at = name;
    for (; *at && (isalnum((uint8_t)*at) || strchr("!#$%&'*+-.^_`|~", *at)); at++)
        *at = (char)tolower((uint8_t)*at);
    if (*at || !*name) return option_invalid("header", "the name of an HTTP header", err);
    const char *option = arena_printf(command->arena, WEBHOOK_SINK_HEADER "%s", name);
    if (option_choice(&(OptionValue){OPTION_STRING, name}, reserved) >= 0 ||
        object_option(sink, option))
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "header \"%s\" is already set",
                         name);
    return option_store_text(command, sink, option, &header->value, err);
}

static bool define(Command *command, Object *sink, const CreateSink *definition, Error *err) {
    static const OptionRule rules[] = {{WEBHOOK_SINK_URL, set_url}};
    if (!options_apply(command, sink, &definition->options, rules, COUNT_OF(rules), "webhook sink",
                       err))
        return false;
    if (!object_option(sink, WEBHOOK_SINK_URL))
        return error_set(err, SQLSTATE_INVALID_OBJECT_DEFINITION, "a webhook sink needs a URL");
    for (size_t i = 0; i < definition->headers.len; i++) {
        if (add_header(command, sink, &definition->headers.items[i], err)) continue;
        error_position(err, definition->headers.items[i].offset);
        return false;
    }
    return webhook_sink_headers(command->catalog, sink, command->arena, &(StringList){0}, err);
}

const SinkForm webhook_sink_form = {"webhook", .takes_headers = true, .define = define};
