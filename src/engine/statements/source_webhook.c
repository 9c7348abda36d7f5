/* engine/statements/source_webhook.c: CREATE SOURCE … FROM WEBHOOK. */
#include "engine/statements/refusal.h"
#include "engine/statements/source_columns.h"
#include "engine/statements/source_kinds.h"
#include "engine/statements/webhook_condition.h"
#include "sources/webhook.h"

#include <ctype.h>

static bool check_clauses(const CreateSource *definition, Error *err) {
    FormatType format = definition->value_format.type;
    if (format != FORMAT_TYPE_JSON && format != FORMAT_TYPE_TEXT && format != FORMAT_TYPE_BYTES)
        return refuse_feature("a webhook cannot have this format",
                              "Write FROM WEBHOOK BODY FORMAT JSON, JSON ARRAY, TEXT or BYTES.",
                              definition->value_format.offset, err);
    if (definition->connection.name)
        return refuse_feature("a webhook has no connection", "Write FROM WEBHOOK BODY FORMAT ...",
                              definition->connection.offset, err);
    if (definition->table.constraints.len)
        return refuse_feature(
            "a webhook source cannot have keys or constraints",
            "It is append-only. For each key's last row, use DISTINCT ON in a view.",
            definition->table.constraints.items[0].offset, err);
    for (size_t i = 0; i < definition->includes.len; i++) {
        IncludeType type = definition->includes.items[i].type;
        if (type == INCLUDE_TYPE_KEY || type == INCLUDE_TYPE_PARTITION ||
            type == INCLUDE_TYPE_OFFSET)
            return refuse_feature("a request has no key, partition or offset",
                                  "A webhook can INCLUDE HEADER, HEADERS and TIMESTAMP.",
                                  definition->includes.items[i].offset, err);
    }
    for (size_t i = 0; i < definition->with.len; i++) {
        OptionValue value;
        if (option_named(&definition->with.items[i], "on error", &value))
            return refuse_feature("ON ERROR does not apply to a webhook",
                                  "A body that cannot be decoded is refused with status 400.",
                                  definition->with.items[i].offset, err);
    }
    return true;
}

static bool fold_header_names(Object *source, Error *err) {
    for (size_t i = 0; i < source->options.len; i++) {
        ObjectOption *option = &source->options.items[i];
        if (strcmp(option->name, SOURCE_COLUMN) != 0 ||
            !bytes_has_prefix(bytes_of_str(option->value), bytes_of_str(COLUMN_HEADER)))
            continue;
        char *folded = arena_strdup(&source->arena, option->value);
        for (char *c = folded; *c; c++) *c = (char)tolower((unsigned char)*c);
        option->value = folded;
        if (webhook_hides_header(bytes_of_str(folded + strlen(COLUMN_HEADER))))
            return refuse_feature("a header that carries credentials cannot be included",
                                  "A CHECK can read it without storing it.", -1, err);
    }
    return true;
}

static bool define(Command *command, Object *source, Error *err) {
    const CreateSource *definition = &command->statement->source;
    if (definition->value_format.array)
        object_add_option(source, WEBHOOK_JSON_ARRAY, "true", NO_OBJECT);
    return access_require_superuser(command, "create a webhook source", err) &&
           check_clauses(definition, err) && source_define_columns(command, source, err) &&
           fold_header_names(source, err) &&
           records_open(command->catalog, source, NULL, NULL, command->arena, err) &&
           (!definition->check.condition.expr ||
            webhook_define_condition(command, source, &definition->check, err));
}

const SourceKind webhook_source_kind = {WEBHOOK_CONNECTOR,
                                        CLAUSE_COLUMNS | CLAUSE_FORMAT | CLAUSE_INCLUDE, define};
