/* engine/statements/respell_connections.c: follows a connection or a secret to its new name. */
#include "engine/statements/respell_state.h"
#include "parser/pieces.h"

static void add_secrets(Arena *arena, const OptionList *options, AstNameList *names) {
    for (size_t i = 0; i < options->len; i++)
        if (options->items[i].value.kind == OPTION_SECRET)
            list_push(arena, names, options->items[i].value.name);
}

/* One that is not written has no `name`. */
static AstNameList written_names(Arena *arena, const Statement *statement) {
    AstNameList names = {0};
    if (statement->kind == STATEMENT_CREATE_SOURCE) {
        const CreateSource *source = &statement->source;
        list_push(arena, &names, source->connection);
        list_push(arena, &names, source->key_format.registry);
        list_push(arena, &names, source->value_format.registry);
        for (size_t i = 0; i < source->check.inputs.len; i++)
            list_push(arena, &names, source->check.inputs.items[i].secret);
    } else if (statement->kind == STATEMENT_CREATE_SINK) {
        list_push(arena, &names, statement->sink.connection);
        list_push(arena, &names, statement->sink.format.registry);
        add_secrets(arena, &statement->sink.options, &names);
        add_secrets(arena, &statement->sink.headers, &names);
    }
    return names;
}

static bool spells_it_in_full(const Respelling *r, const AstName *name) {
    return name->name && same(name->name, r->old->name) && name->schema &&
           same(name->schema, viewer_schema_name(&r->viewer, r->old));
}

/* A bare name was another's if it has a namesake, and it is written in full elsewhere. */
static bool bare_name_is_its(const Respelling *r, const Object *user, const AstNameList *names) {
    bool has_namesake = false, is_in_full = false;
    for (size_t i = 0; i < user->depends_on.len; i++) {
        const Object *other = catalog_get(r->viewer.catalog, user->depends_on.items[i]);
        has_namesake |= other && other->id != r->old->id && same(other->name, r->old->name);
    }
    for (size_t i = 0; i < names->len; i++) is_in_full |= spells_it_in_full(r, &names->items[i]);
    return !has_namesake || !is_in_full;
}

/* In a webhook's check, a secret with no alias goes by its own name. */
static const char *alias_to_keep(const Respelling *r, const Statement *statement, const char *text,
                                 TextRange name) {
    PieceList after = pieces_of(r->arena, text, (TextRange){name.end, INT32_MAX});
    if (statement->kind != STATEMENT_CREATE_SOURCE || r->old->kind != OBJECT_SECRET ||
        same(r->name, r->old->name) || piece_is(&after, 0, "as"))
        return "";
    return arena_printf(r->arena, " AS %s", quote_identifier(r->arena, r->old->name));
}

void respell_connections(const Respelling *r, const Object *user, const Statement *statement,
                         SqlEdits *edits) {
    AstNameList names = written_names(r->arena, statement);
    bool takes_bare = bare_name_is_its(r, user, &names);
    for (size_t i = 0; i < names.len; i++) {
        const AstName *name = &names.items[i];
        if (!spells_it_in_full(r, name) &&
            !(takes_bare && name->name && !name->schema && same(name->name, r->old->name)))
            continue;
        TextRange range = parse_name_at(r->arena, user->create_sql, name->offset).range;
        sql_replace(edits, range,
                    arena_printf(r->arena, "%s%s", respell_full_name(r, r->old->id),
                                 alias_to_keep(r, statement, user->create_sql, range)));
    }
}
