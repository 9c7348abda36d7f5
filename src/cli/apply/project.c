#include "cli/apply/project.h"

#include "base/file.h"
#include "cli/apply/shape.h"
#include "cli/files.h"
#include "planner/planner.h"
#include "values/utf8.h"

typedef struct Reading {
    Arena *arena;
    Project *project;
    WrittenList additions;
    StringList real_paths;
} Reading;

static bool same(const char *a, const char *b) { return !strcmp(a, b); }

const char *qualified_name(Arena *arena, const char *schema, const char *name) {
    name = quote_identifier(arena, name);
    if (!*schema || same(schema, "public")) return name;
    return arena_printf(arena, "%s.%s", quote_identifier(arena, schema), name);
}

const char *definition_name(Arena *arena, const Definition *definition) {
    return arena_printf(arena, "%s%s", qualified_name(arena, definition->schema, definition->name),
                        definition->arguments);
}

const char *definition_title(Arena *arena, const Definition *definition) {
    if (!*definition->name)
        return arena_printf(
            arena, "index on %s",
            qualified_name(arena, definition->schema, definition->statement->index.relation.name));
    return arena_printf(arena, "%s %s", object_kind_name(definition->kind),
                        definition_name(arena, definition));
}

bool definition_same_name(const Definition *a, const Definition *b) {
    return *a->name && same(a->name, b->name) && same(a->schema, b->schema) &&
           same(a->arguments, b->arguments) && (a->kind == OBJECT_ROLE) == (b->kind == OBJECT_ROLE);
}

/* 0 if the statement creates nothing that a file can define. */
static ObjectKind created_kind(StatementKind kind) {
    switch (kind) {
    case STATEMENT_CREATE_SCHEMA: return OBJECT_SCHEMA;
    case STATEMENT_CREATE_SECRET: return OBJECT_SECRET;
    case STATEMENT_CREATE_CONNECTION: return OBJECT_CONNECTION;
    case STATEMENT_CREATE_SOURCE: return OBJECT_SOURCE;
    case STATEMENT_CREATE_SINK: return OBJECT_SINK;
    case STATEMENT_CREATE_TABLE: return OBJECT_TABLE;
    case STATEMENT_CREATE_VIEW: return OBJECT_VIEW;
    case STATEMENT_CREATE_MATERIALIZED_VIEW: return OBJECT_MATERIALIZED_VIEW;
    case STATEMENT_CREATE_INDEX: return OBJECT_INDEX;
    case STATEMENT_CREATE_FUNCTION: return OBJECT_FUNCTION;
    case STATEMENT_CREATE_SEQUENCE: return OBJECT_SEQUENCE;
    case STATEMENT_CREATE_ROLE: return OBJECT_ROLE;
    default: return (ObjectKind)0;
    }
}

static bool is_property(StatementKind kind) {
    return kind == STATEMENT_COMMENT || kind == STATEMENT_GRANT || kind == STATEMENT_GRANT_ROLE ||
           kind == STATEMENT_ALTER_OWNER;
}

static bool refuse(const Script *script, int offset, const char *message, const char *hint,
                   Error *err) {
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s", message);
    error_hint(err, "%s", hint);
    return script_blame(script, offset, err);
}

static bool refuse_statement(const Script *script, const Statement *statement, Error *err) {
    const char *hint =
        "Files hold CREATE, COMMENT, GRANT, REVOKE and ALTER ... OWNER TO. To change "
        "an object, edit its CREATE.";
    if (statement->kind == STATEMENT_CREATE_TABLE_AS)
        hint = "List the table's columns, or make it a materialized view.";
    if (statement->kind == STATEMENT_SET) hint = "Write schema.name for an object outside public.";
    if (statement->temporary) hint = "A temporary object would be gone at once.";
    return refuse(script, statement->range.start, "this statement is not a definition", hint, err);
}

static bool name_function(Arena *arena, Definition *function, Error *err) {
    const FunctionParamList *params = &function->statement->function.params;
    Buf types = {.arena = arena};
    for (size_t i = 0; i < params->len; i++) {
        Type type;
        if (!plan_type(params->items[i].type, &type, err))
            return script_blame(function->script, params->items[i].type->name.offset, err);
        buf_printf(&types, "%s%s", i ? ", " : "", type_display(arena, type_of(type.id)));
    }
    function->arguments = arena_printf(arena, "(%s)", buf_cstr(&types));
    return true;
}

static bool name_role(Definition *role, Error *err) {
    const RoleDef *written = &role->statement->role;
    role->name = written->name.name;
    for (size_t i = 0; i < written->options.len; i++) {
        const RoleOption *option = &written->options.items[i];
        if (same(option->name, "password")) role->variable = option->value;
        if (option->roles.len)
            return refuse(role->script, option->offset, "a definition cannot list members",
                          "Write GRANT role TO member.", err);
    }
    return true;
}

static bool name_definition(Arena *arena, Definition *definition, Error *err) {
    const Statement *statement = definition->statement;
    definition->schema = schema_of(&statement->name);
    definition->name = statement->name.name ? statement->name.name : "";
    definition->arguments = "";
    switch (definition->kind) {
    case OBJECT_FUNCTION: return name_function(arena, definition, err);
    case OBJECT_ROLE: return definition->schema = "", name_role(definition, err);
    case OBJECT_SCHEMA: return definition->schema = "", true;
    case OBJECT_INDEX: return definition->schema = schema_of(&statement->index.relation), true;
    case OBJECT_SECRET: return definition->variable = statement->secret, true;
    default: return true;
    }
}

static Definition *find_namesake(const Project *project, const Definition *definition) {
    for (size_t i = 0; i < project->definitions.len; i++)
        if (definition_same_name(project->definitions.items[i], definition))
            return project->definitions.items[i];
    return NULL;
}

static const char *words_of_definition(Arena *arena, const Definition *definition) {
    PieceList pieces = pieces_of(arena, definition->script->text, definition->statement->range);
    return words_of(arena, &pieces);
}

/* Files that can also be applied alone may each define the same thing, in the same words. */
static bool add_definition(Reading *reading, Definition definition, Error *err) {
    Arena *arena = reading->arena;
    if (!name_definition(arena, &definition, err)) return false;
    const Definition *first = find_namesake(reading->project, &definition);
    if (first && same(words_of_definition(arena, first), words_of_definition(arena, &definition)))
        return true;
    if (first) {
        error_fill(err, SQLSTATE_DUPLICATE_OBJECT, "%s is defined twice",
                   definition_name(arena, first));
        error_detail(err, "The other definition is at %s.",
                     script_place(arena, first->script, first->statement->range.start));
        return script_blame(definition.script, definition.statement->range.start, err);
    }
    list_push(arena, &reading->project->definitions,
              arena_memdup(arena, &definition, sizeof definition));
    return true;
}

static bool add_script(Reading *reading, const Script *script, Error *err) {
    for (size_t i = 0; i < script->statements.len; i++) {
        const Statement *statement = script->statements.items[i];
        ObjectKind kind = created_kind(statement->kind);
        if (is_property(statement->kind))
            list_push(reading->arena, &reading->project->properties, {script, statement});
        else if (statement->kind == STATEMENT_ADD_SOURCE_COLUMN)
            list_push(reading->arena, &reading->additions, {script, statement});
        else if (!kind || statement->temporary)
            return refuse_statement(script, statement, err);
        else if (!add_definition(reading, (Definition){script, statement, .kind = kind}, err))
            return false;
    }
    return true;
}

static bool attach_additions(Reading *reading, Error *err) {
    for (size_t i = 0; i < reading->additions.len; i++) {
        Written addition = reading->additions.items[i];
        const AstName *name = &addition.statement->name;
        Definition named = {.schema = schema_of(name), .name = name->name, .arguments = ""};
        Definition *source = find_namesake(reading->project, &named);
        if (!source || source->kind != OBJECT_SOURCE)
            return refuse(addition.script, name->offset, "no file defines this source",
                          "Its CREATE SOURCE must be among the files.", err);
        list_push(reading->arena, &source->additions, addition);
    }
    return true;
}

bool project_of_script(Arena *arena, const Script *script, Project *out, Error *err) {
    *out = (Project){0};
    Reading reading = {arena, out};
    return add_script(&reading, script, err) && attach_additions(&reading, err);
}

/* A file may be named twice, or reached through a link. */
static bool was_read(Reading *reading, const char *path) {
    char *real = mem_adopt(realpath(path, NULL));
    if (!real) return false;
    arena_defer(reading->arena, free, real);
    for (size_t i = 0; i < reading->real_paths.len; i++)
        if (same(reading->real_paths.items[i], real)) return true;
    list_push(reading->arena, &reading->real_paths, real);
    return false;
}

static bool add_file(Reading *reading, const char *path, Unset unset, Error *err) {
    Buf contents = {.arena = reading->arena};
    if (was_read(reading, path)) return true;
    if (!file_read(path, &contents, err)) return false;
    const char *text = buf_cstr(&contents);
    size_t valid = utf8_valid_prefix(bytes_of_str(text));
    if (valid < contents.len) {
        error_fill(err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE, "the file is not text in UTF-8");
        return script_blame(&(Script){path, text}, (int)valid, err);
    }
    text += utf8_mark_len(buf_bytes(&contents));
    const Script *script = script_parse(reading->arena, path, text, unset, err);
    return script && add_script(reading, script, err);
}

bool project_read(Arena *arena, const StringList *paths, Unset unset, Project *out, Error *err) {
    *out = (Project){0};
    Reading reading = {arena, out};
    for (size_t p = 0; p < paths->len; p++) {
        FoundFiles found = {0};
        if (!files_require(paths->items[p], SQL_SUFFIX, arena, &found, err)) return false;
        for (size_t i = 0; i < found.files.len; i++)
            if (!add_file(&reading, found.files.items[i], unset, err)) return false;
    }
    return attach_additions(&reading, err) && definitions_order(arena, &out->definitions, err);
}
