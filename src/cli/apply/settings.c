/* cli/apply/settings.c: lists of options, such that two that mean the same are equal. */
#include "cli/apply/shape.h"
#include "values/datetime.h"
#include "values/quote.h"

#include <ctype.h>

const Setting *setting_find(const SettingList *settings, const char *name) {
    for (size_t i = 0; i < settings->len; i++)
        if (!strcmp(settings->items[i].name, name)) return &settings->items[i];
    return NULL;
}

bool settings_equal(const SettingList *a, const SettingList *b) {
    for (size_t i = 0; i < a->len; i++) {
        const Setting *other = setting_find(b, a->items[i].name);
        if (!other || strcmp(other->value, a->items[i].value) != 0) return false;
    }
    return a->len == b->len;
}

static Bytes last_word(const char *name) {
    const char *space = strrchr(name, ' ');
    return bytes_of_str(space ? space + 1 : name);
}

static bool is_choice(const char *name) {
    return word_list_has(" error protocol mechanisms mode unit type delivery snapshot ",
                         last_word(name));
}

static bool is_duration(const char *name) {
    return word_list_has(" for timeout future budget interval ", last_word(name));
}

static const char *canonical(Arena *arena, const char *name, const char *value) {
    Datum parsed;
    Error unused; /* The server will report it. */
    if (is_duration(name) && datum_parse(type_of(TYPE_INTERVAL), bytes_of_str(value),
                                         &(TextStyle){0}, arena, &parsed, &unused))
        return arena_printf(arena, "%.0Lf us", (long double)interval_span(parsed.interval));
    char *text = arena_strdup(arena, value);
    for (char *c = text; is_choice(name) && *c; c++) *c = (char)tolower((uint8_t)*c);
    return text;
}

static const char *joined_strings(Arena *arena, const PieceList *value) {
    Buf text = {.arena = arena};
    for (size_t i = 0; i < value->len; i++)
        if (value->items[i].kind == PIECE_STRING)
            buf_printf(&text, "%s%s", text.len ? "," : "", value->items[i].text);
    return buf_cstr(&text);
}

static Setting setting_of(Arena *arena, const Script *script, const WrittenOption *option) {
    const PieceList *value = &option->value;
    Setting setting = {option->name, "true", script_copy(arena, script, option->range)};
    if (!strcmp(option->name, "broker") || !strcmp(option->name, "brokers")) {
        setting.name = "broker";
        setting.value = joined_strings(arena, value);
    } else if (value->len == 1) {
        setting.value = canonical(arena, option->name, value->items[0].text);
    } else if (value->len) {
        setting.value = words_of(arena, value);
    }
    return setting;
}

SettingList settings_of(Arena *arena, const Script *script, const PieceList *pieces, size_t open) {
    WrittenOptionList options = pieces_options(arena, pieces, open);
    SettingList settings = {0};
    for (size_t i = 0; i < options.len; i++)
        if (strcmp(options.items[i].name, "validate") != 0) /* It says nothing of what is made. */
            list_push(arena, &settings, setting_of(arena, script, &options.items[i]));
    return settings;
}

static void imply(Arena *arena, SettingList *settings, const char *name, const char *value) {
    if (setting_find(settings, name)) return;
    char *sql = arena_printf(arena, "%s = '%s'", name, value);
    for (size_t i = 0; name[i]; i++) sql[i] = (char)toupper((uint8_t)name[i]);
    list_push(arena, settings, {name, canonical(arena, name, value), sql});
}

static bool has_prefixed(const SettingList *settings, const char *prefix) {
    for (size_t i = 0; i < settings->len; i++)
        if (!strncmp(settings->items[i].name, prefix, strlen(prefix))) return true;
    return false;
}

/* The server stores these when it makes a connection, so removing one from a file must set it. */
static void complete_connection(Arena *arena, const char *type, SettingList *options) {
    bool ssl = has_prefixed(options, "ssl ");
    if (!strcmp(type, "kafka"))
        imply(arena, options, "security protocol",
              has_prefixed(options, "sasl ") ? "sasl_ssl"
              : ssl                          ? "ssl"
                                             : "plaintext");
    if (!strcmp(type, "postgres"))
        imply(arena, options, "ssl mode", ssl ? "verify-full" : "prefer");
}

static void complete_holder(Arena *arena, const TableDef *table, SettingList *with) {
    imply(arena, with, "retain history for", "0");
    imply(arena, with, "retain dead letters for", "7 days");
    if (table->watermark) imply(arena, with, "max future", "1 day");
}

static void complete_source(Arena *arena, const CreateSource *source, SettingList *with) {
    bool stops =
        source->envelope == ENVELOPE_TYPE_DEBEZIUM || source->envelope == ENVELOPE_TYPE_CHANGES;
    if (!strcmp(source->connector, "kafka"))
        imply(arena, with, "on error", stops ? "stop" : "skip");
    if (source->table.watermark) imply(arena, with, "idle timeout", "1 minute");
    complete_holder(arena, &source->table, with);
}

void settings_complete(Arena *arena, const Statement *statement, Shape *shape) {
    switch (statement->kind) {
    case STATEMENT_CREATE_CONNECTION:
        complete_connection(arena, statement->connection.type, &shape->options);
        break;
    case STATEMENT_CREATE_SOURCE: complete_source(arena, &statement->source, &shape->with); break;
    case STATEMENT_CREATE_MATERIALIZED_VIEW:
        imply(arena, &shape->with, "on error", "fail");
        imply(arena, &shape->with, "time zone", "UTC");
        imply(arena, &shape->with, "retain history for", "0");
        imply(arena, &shape->with, "latency budget", "0");
        imply(arena, &shape->with, "state cleanup", "true");
        imply(arena, &shape->with, "allow partial history", "false");
        break;
    case STATEMENT_CREATE_TABLE: complete_holder(arena, &statement->table, &shape->with); break;
    case STATEMENT_CREATE_SINK:
        imply(arena, &shape->with, "snapshot", "true");
        imply(arena, &shape->with, "latency budget", "0");
        break;
    default: break;
    }
}
