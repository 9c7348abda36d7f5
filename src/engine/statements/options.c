#include "engine/statements/options.h"

#include "values/datetime.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>

/* Options are named in capitals, as the manual writes them. */
static const char *capitals(const char *name, char out[static 64]) {
    size_t len = 0;
    for (; name[len] && len < 63; len++) out[len] = (char)toupper((unsigned char)name[len]);
    out[len] = '\0';
    return out;
}

bool option_invalid(const char *name, const char *expected, Error *err) {
    char upper[64];
    return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "%s must be %s", capitals(name, upper),
                     expected);
}

static void hint_options(const OptionRule *rules, size_t count, Arena *arena, Error *err) {
    Buf names = {.arena = arena};
    char upper[64];
    for (size_t i = 0; i < count; i++)
        if (rules[i].apply)
            buf_printf(&names, "%s%s", names.len ? ", " : "", capitals(rules[i].name, upper));
    error_hint(err, "Supported here: %s.", buf_cstr(&names));
}

/* The longest name wins: SSL CERTIFICATE AUTHORITY is not SSL CERTIFICATE = authority. */
static const OptionRule *find_rule(const Option *option, const OptionRule *rules, size_t count,
                                   OptionValue *value) {
    const OptionRule *best = NULL;
    for (size_t i = 0; i < count; i++) {
        OptionValue candidate;
        if (!option_named(option, rules[i].name, &candidate)) continue;
        if (best && strlen(best->name) > strlen(rules[i].name)) continue;
        best = &rules[i];
        *value = candidate;
    }
    return best;
}

bool options_apply(Command *command, Object *object, const OptionList *options,
                   const OptionRule *rules, size_t rule_count, const char *kind, Error *err) {
    bool *seen = ARENA_ARRAY(command->arena, bool, rule_count);
    for (size_t i = 0; i < options->len; i++) {
        const Option *option = &options->items[i];
        OptionValue value;
        char upper[64];
        const OptionRule *rule = find_rule(option, rules, rule_count, &value);
        if (!rule) {
            error_fill(err, SQLSTATE_SYNTAX_ERROR, "unrecognized %s option \"%s\"", kind,
                       option->name);
        } else if (!rule->apply) {
            error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s option %s is not supported", kind,
                       capitals(rule->name, upper));
        } else if (seen[rule - rules]) {
            error_fill(err, SQLSTATE_SYNTAX_ERROR, "conflicting or redundant options");
        } else if (rule->apply(command, object, rule->name, &value, err)) {
            seen[rule - rules] = true;
            continue;
        }
        if (!rule || !rule->apply) hint_options(rules, rule_count, command->arena, err);
        if (!err->position) error_position(err, option->offset);
        return false;
    }
    return true;
}

int option_choice(const OptionValue *value, const char *const *choices) {
    if (value->kind != OPTION_STRING && value->kind != OPTION_NAME) return -1;
    for (int i = 0; choices[i]; i++)
        if (!strcasecmp(value->text, choices[i])) return i;
    return -1;
}

bool option_store_string(Command *command, Object *object, const char *name,
                         const OptionValue *value, Error *err) {
    if (value->kind != OPTION_STRING || !*value->text)
        return option_invalid(name, "a string that is not empty", err);
    object_add_option(object, name, value->text, NO_OBJECT);
    return true;
}

bool option_store_duration(Command *command, Object *object, const char *name,
                           const OptionValue *value, Error *err) {
    Datum parsed;
    if (value->kind != OPTION_STRING)
        return option_invalid(name, "an interval in quotes, such as '1 hour'", err);
    if (!datum_parse(type_of(TYPE_INTERVAL), bytes_of_str(value->text), &command->env.style,
                     command->arena, &parsed, err))
        return false;
    Int128 span = interval_span(parsed.interval);
    if (span < 0 || span > US_PER_DAY * 366 * 1000)
        return option_invalid(name, "between 0 and 1000 years", err);
    object_remove_option(object, name);
    option_add_integer(object, name, (int64_t)((span + US_PER_MS - 1) / US_PER_MS));
    return true;
}

bool option_integer(const OptionValue *value, int64_t *out) {
    if (value->kind != OPTION_NUMBER) return false;
    char *end;
    errno = 0;
    *out = strtoll(value->text, &end, 10);
    return !errno && !*end;
}

void option_add_integer(Object *object, const char *name, int64_t value) {
    object_add_option(object, name, arena_printf(&object->arena, "%" PRId64, value), NO_OBJECT);
}

/* Written in place, it would show in SHOW CREATE. */
bool option_store_secret(Command *command, Object *object, const char *name,
                         const OptionValue *value, Error *err) {
    if (value->kind != OPTION_SECRET) {
        option_invalid(name, "a secret", err);
        error_hint(err, "Run CREATE SECRET name AS '...', and write SECRET name here.");
        return false;
    }
    const Object *secret = ddl_find(command, &value->name, OBJECT_SECRET, err);
    if (!secret) return false;
    object_add_option(object, name, NULL, secret->id);
    id_list_add(&object->arena, &object->depends_on, secret->id);
    return true;
}

bool option_store_text(Command *command, Object *object, const char *name, const OptionValue *value,
                       Error *err) {
    return value->kind == OPTION_SECRET ? option_store_secret(command, object, name, value, err)
                                        : option_store_string(command, object, name, value, err);
}

const OptionValue *option_items(const OptionValue *value, size_t *count) {
    *count = value->kind == OPTION_LIST ? value->items.len : 1;
    return value->kind == OPTION_LIST ? value->items.items : value;
}

enum { TOPIC_NAME_MAX = 249 };

bool option_store_topic(Command *command, Object *object, const char *name,
                        const OptionValue *value, Error *err) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    if (!option_store_string(command, object, name, value, err)) return false;
    size_t len = strspn(value->text, allowed);
    return (!value->text[len] && len <= TOPIC_NAME_MAX) ||
           option_invalid(name, "at most 249 letters, digits, dots, underscores and hyphens", err);
}

bool option_bool(const char *name, const OptionValue *value, bool *out, Error *err) {
    Datum truth = {.i = true};
    Arena unused = {0};
    bool ok =
        value->kind == OPTION_NONE || (value->kind != OPTION_SECRET && value->text &&
                                       datum_parse(type_of(TYPE_BOOL), bytes_of_str(value->text),
                                                   &(TextStyle){0}, &unused, &truth, err));
    arena_release(&unused);
    *out = truth.i;
    return ok || error_set(err, SQLSTATE_SYNTAX_ERROR, "%s requires a Boolean value", name);
}
