#include "cli/apply/shape.h"

#include "cli/files.h"
#include "planner/planner.h"
#include "values/quote.h"

typedef struct Shaping {
    Arena *arena;
    const Script *script;
    const Statement *statement;
    PieceList pieces;
    bool *taken; /* For each piece: it is not part of the body. */
    Shape shape;
} Shaping;

/* `public.x` is `x`, unless that could be a WITH query or a built-in function. */
static bool is_needless_schema(const PieceList *pieces, size_t at) {
    if (!piece_is_name(pieces, at) || strcmp(pieces->items[at].text, "public") != 0 ||
        !piece_is(pieces, at + 1, ".") || piece_is(pieces, at - 1, "."))
        return false;
    if (piece_is(pieces, at - 1, "connection") || piece_is(pieces, at - 1, "secret")) return true;
    for (size_t i = 0; i < at; i++)
        if (piece_is(pieces, i, "with")) return false;
    return !piece_is(pieces, at + 3, "(");
}

const char *words_of(Arena *arena, const PieceList *pieces) {
    Buf text = {.arena = arena};
    for (size_t at = 0; at < pieces->len; at++) {
        if (is_needless_schema(pieces, at)) at += 2;
        if (at >= pieces->len) break;
        const Piece *piece = &pieces->items[at];
        if (piece->kind == PIECE_STRING)
            quote_literal(bytes_of_str(piece->text), &text);
        else if (piece->kind == PIECE_QUOTED_NAME)
            quote_ident(bytes_of_str(piece->text), &text);
        else
            buf_str(&text, piece->text);
        buf_byte(&text, ' ');
    }
    return buf_cstr(&text);
}

static const char *words_in(Arena *arena, const char *text, TextRange range) {
    PieceList pieces = pieces_of(arena, text, range);
    return words_of(arena, &pieces);
}

static void take(Shaping *s, size_t from, size_t to) {
    while (from < to) s->taken[from++] = true;
}

static size_t after_name(const Shaping *s, const AstName *name) {
    return piece_after_name(&s->pieces, piece_at(&s->pieces, name->offset));
}

static const char *type_text(Arena *arena, const AstType *written) {
    static const char *const serials[][2] = {
        {"smallserial", "serial2"}, {"serial", "serial4"}, {"bigserial", "serial8"}};
    Type type;
    Error unused; /* The server will report it. */
    if (plan_type(written, &type, &unused)) return type_display(arena, type);
    for (size_t i = 0; i < COUNT_OF(serials); i++)
        if (!strcmp(written->name.name, serials[i][0])) return serials[i][1];
    return written->name.name;
}

static const char *sequence_text(Arena *arena, const char *type, const OptionList *options) {
    StringList parts = {0};
    for (size_t i = 0; i < options->len; i++) {
        const Option *option = &options->items[i];
        if (!strncmp(option->name, "no ", 3) || !strcmp(option->name, "cache")) continue;
        const char *value = option->value.kind == OPTION_NONE ? "" : option->value.text;
        list_push(arena, &parts, arena_printf(arena, " %s %s", option->name, value));
    }
    strings_sort(&parts);
    for (size_t i = 0; i < parts.len; i++) type = arena_printf(arena, "%s%s", type, parts.items[i]);
    return type;
}

static bool is_in_primary_key(const TableDef *table, const char *name) {
    for (size_t i = 0; i < table->constraints.len; i++) {
        const ConstraintDef *key = &table->constraints.items[i];
        for (size_t c = 0; key->type == CONSTRAINT_TYPE_PRIMARY_KEY && c < key->columns.len; c++)
            if (!strcmp(key->columns.items[c], name)) return true;
    }
    return false;
}

static void add_column(Shaping *s, const Script *script, const TableDef *table,
                       const ColumnDef *written, int end) {
    Arena *arena = s->arena;
    ShapeColumn column = {written->name, type_text(arena, written->type), "", .script = script,
                          written,       {written->offset, end}};
    column.not_null = written->not_null || written->identity ||
                      !strncmp(column.type, "serial", 6) ||
                      is_in_primary_key(table, written->name) ||
                      (table->watermark && !strcmp(table->watermark->column, written->name));
    if (written->identity)
        column.type = sequence_text(
            arena, arena_printf(arena, "%s identity %d", column.type, written->identity),
            &written->identity_options);
    const SourceExpr *initial = &written->default_value;
    if (initial->expr && initial->expr->kind != AST_NULL)
        column.initial = words_in(arena, script->text, initial->range);
    list_push(arena, &s->shape.columns, column);
}

static void add_constraint(Shaping *s, const ConstraintDef *written) {
    Buf rule = {.arena = s->arena};
    if (written->type == CONSTRAINT_TYPE_CHECK)
        buf_str(&rule, words_in(s->arena, s->script->text, written->check.range));
    for (size_t i = 0; written->type != CONSTRAINT_TYPE_CHECK && i < written->columns.len; i++)
        buf_printf(&rule, "%s%s", i ? ", " : "",
                   quote_identifier(s->arena, written->columns.items[i]));
    list_push(s->arena, &s->shape.constraints, {written, buf_cstr(&rule)});
}

/* The parentheses stay in the body, with the watermark between them. */
static void take_elements(Shaping *s, const TableDef *table, size_t open) {
    PieceListList elements = pieces_items(s->arena, &s->pieces, open);
    take(s, open + 1, piece_closing(&s->pieces, open));
    for (size_t i = 0, column = 0; i < elements.len; i++) {
        const PieceList *element = &elements.items[i];
        TextRange range = pieces_range(element);
        if (column < table->columns.len && table->columns.items[column].offset == range.start)
            add_column(s, s->script, table, &table->columns.items[column++], range.end);
        if (table->watermark && table->watermark->offset == range.start)
            memset(&s->taken[element->items - s->pieces.items], false, element->len);
    }
    for (size_t i = 0; i < table->constraints.len; i++)
        add_constraint(s, &table->constraints.items[i]);
}

/* The list that `written` are in. */
static void take_options(Shaping *s, const OptionList *written) {
    if (!written->len) return;
    size_t open = piece_at(&s->pieces, written->items[0].offset);
    while (s->pieces.items[open].depth) open--;
    s->shape.options = settings_of(s->arena, s->script, &s->pieces, open);
    take(s, open, piece_closing(&s->pieces, open) + 1);
}

static void take_with(Shaping *s, int end_offset) {
    size_t open = pieces_with_list(&s->pieces, end_offset);
    if (!open) return;
    s->shape.with = settings_of(s->arena, s->script, &s->pieces, open);
    take(s, open - 1, piece_closing(&s->pieces, open) + 1);
}

static void take_phrase(Shaping *s, const char *first, const char *second, size_t len) {
    for (size_t at = 0; at < s->pieces.len; at++)
        if (piece_is(&s->pieces, at, first) && piece_is(&s->pieces, at + 1, second))
            take(s, at, at + len);
}

static void shape_source(Shaping *s, const Definition *definition, size_t next) {
    const CreateSource *source = &s->statement->source;
    if (piece_is(&s->pieces, next, "(")) take_elements(s, &source->table, next);
    for (size_t i = 0; i < definition->additions.len; i++) {
        Written addition = definition->additions.items[i];
        const TableDef *table = &addition.statement->table;
        add_column(s, addition.script, table, table->columns.items, addition.statement->range.end);
    }
    take_options(s, &source->options);
    take_phrase(s, "envelope", "none", 2);
}

static void shape_sink(Shaping *s) {
    const AstName *relation = &s->statement->sink.relation;
    s->shape.relation = qualified_name(s->arena, schema_of(relation), relation->name);
    take(s, piece_at(&s->pieces, relation->offset), after_name(s, relation));
    take_options(s, &s->statement->sink.options);
}

static const char *index_body(Shaping *s) {
    const CreateIndex *index = &s->statement->index;
    Buf body = {.arena = s->arena};
    s->shape.relation = qualified_name(s->arena, schema_of(&index->relation), index->relation.name);
    buf_printf(&body, "%s %d %d %d", s->shape.relation, index->is_default, index->unique,
               index->unique && index->nulls_not_distinct);
    for (size_t i = 0; i < index->keys.len; i++) {
        const IndexKey *key = &index->keys.items[i];
        buf_printf(&body, ", %s %d %d", words_in(s->arena, s->script->text, key->key.range),
                   key->descending, key->nulls ? key->nulls == AST_NULLS_FIRST : key->descending);
    }
    if (index->where.expr) buf_str(&body, words_in(s->arena, s->script->text, index->where.range));
    return buf_cstr(&body);
}

static const char *function_body(const Shaping *s) {
    const CreateFunction *function = &s->statement->function;
    Arena *arena = s->arena;
    Buf body = {.arena = arena};
    for (size_t i = 0; i < function->params.len; i++) {
        const FunctionParam *param = &function->params.items[i];
        buf_printf(&body, "%s = %s, ", param->name ? quote_identifier(arena, param->name) : "",
                   words_in(arena, s->script->text, param->default_value.range));
    }
    buf_printf(&body, "%d %d %s ", function->strict, function->returns_set,
               function->returns ? type_text(arena, function->returns) : "");
    for (size_t i = 0; i < function->returns_columns.len; i++) {
        const AstColumn *column = &function->returns_columns.items[i];
        buf_printf(&body, "%s %s, ", column->name ? quote_identifier(arena, column->name) : "",
                   type_text(arena, column->type));
    }
    if (!function->body) {
        buf_printf(&body, "select %s", words_in(arena, s->script->text, function->result.range));
        return buf_cstr(&body);
    }
    PieceList pieces = pieces_of(arena, function->body, (TextRange){0, INT32_MAX});
    /* Text that the lexer stopped at must not be passed over. */
    Error unused;
    bool parses = parse_statements(arena, function->body, &(StatementList){0}, &unused);
    pieces.len -= piece_is(&pieces, pieces.len - 1, ";");
    buf_str(&body, parses ? words_of(arena, &pieces) : function->body);
    return buf_cstr(&body);
}

/* In the words of ALTER ROLE. */
static const char *role_body(const Shaping *s) {
    const RoleDef *role = &s->statement->role;
    const char *flags[] = {role->is_user ? "login" : "nologin", "nosuperuser", "inherit"};
    static const char *const names[] = {"login", "superuser", "inherit"};
    for (size_t i = 0; i < role->options.len; i++) {
        const char *name = role->options.items[i].name;
        for (size_t f = 0; f < COUNT_OF(names); f++)
            if (!strcmp(strncmp(name, "no", 2) ? name : name + 2, names[f])) flags[f] = name;
    }
    return arena_printf(s->arena, "%s %s %s", flags[0], flags[1], flags[2]);
}

static const char *other_body(Shaping *s, const Definition *definition) {
    const Statement *statement = s->statement;
    size_t next = after_name(s, &statement->name);
    bool is_view = definition_is_view(definition);
    take(s, 0, next);
    take_with(s, is_view ? statement->view.query_range.start : statement->range.end);
    if (statement->cluster) take_phrase(s, "in", "cluster", 3);
    if (is_view && piece_is(&s->pieces, s->pieces.len - 2, "with"))
        take_phrase(s, "with", "data", 2);
    if (definition->kind == OBJECT_TABLE) take_elements(s, &statement->table, next);
    if (definition->kind == OBJECT_SOURCE) shape_source(s, definition, next);
    if (definition->kind == OBJECT_SINK) shape_sink(s);
    if (definition->kind == OBJECT_CONNECTION) take_options(s, &statement->connection.options);
    PieceList rest = {0};
    for (size_t at = 0; at < s->pieces.len; at++)
        if (!s->taken[at]) list_push(s->arena, &rest, s->pieces.items[at]);
    return words_of(s->arena, &rest);
}

static const char *body_of(Shaping *s, const Definition *definition) {
    const CreateSequence *sequence = &s->statement->sequence;
    switch (definition->kind) {
    case OBJECT_SCHEMA:
    case OBJECT_SECRET: return "";
    case OBJECT_INDEX: return index_body(s);
    case OBJECT_FUNCTION: return function_body(s);
    case OBJECT_ROLE: return role_body(s);
    case OBJECT_SEQUENCE:
        return sequence_text(s->arena,
                             sequence->type ? type_text(s->arena, sequence->type) : "bigint",
                             &sequence->options);
    default: return other_body(s, definition);
    }
}

Shape shape_of(Arena *arena, const Definition *definition) {
    Shaping s = {arena, definition->script, definition->statement, .shape.relation = ""};
    s.pieces = pieces_of(arena, s.script->text, s.statement->range);
    s.taken = ARENA_ARRAY(arena, bool, s.pieces.len);
    s.shape.body = body_of(&s, definition);
    settings_complete(arena, s.statement, &s.shape);
    return s.shape;
}
