/* engine/system/restate_table.c: a table's CREATE, from the catalog. Its statements give only what
 * the catalog does not keep as SQL: the watermark, and the options of it and its identities. */
#include "engine/sql_text.h"
#include "engine/system/definitions.h"
#include "engine/system/restate.h"
#include "parser/parser.h"

typedef struct TableText {
    const Viewer *viewer;
    const Object *table;
    const StatementList *history;
    Buf sql;
    const char *separator;
} TableText;

/* What the column that history entry `from` called `name` is called now. */
static const char *present_name(const StatementList *history, size_t from, const char *name) {
    for (size_t i = from + 1; i < history->len; i++) {
        const Statement *alter = history->items[i];
        if (alter->kind == STATEMENT_RENAME && alter->rename.column &&
            !strcmp(alter->rename.column, name))
            name = alter->rename.to;
    }
    return name;
}

static const ColumnDef *find_in(const TableText *t, size_t at, const TableDef *definition,
                                const char *name) {
    for (size_t i = 0; i < definition->columns.len; i++)
        if (!strcmp(present_name(t->history, at, definition->columns.items[i].name), name))
            return &definition->columns.items[i];
    return NULL;
}

static const ColumnDef *written_column(const TableText *t, const char *name) {
    const ColumnDef *found = NULL;
    for (size_t i = 0; !found && i < t->history->len; i++) {
        const Statement *statement = t->history->items[i];
        if (statement->kind == STATEMENT_CREATE_TABLE)
            found = find_in(t, i, &statement->table, name);
        for (size_t c = 0;
             !found && statement->kind == STATEMENT_ALTER_TABLE && c < statement->changes.len; c++)
            found = find_in(t, i, &statement->changes.items[c].added, name);
    }
    return found;
}

static void add_identity(TableText *t, const Column *column) {
    buf_printf(&t->sql, " GENERATED %s AS IDENTITY",
               column->identity == IDENTITY_ALWAYS ? "ALWAYS" : "BY DEFAULT");
    const ColumnDef *written = written_column(t, column->name);
    for (size_t i = 0; written && i < written->identity_options.len; i++) {
        const Option *option = &written->identity_options.items[i];
        buf_str(&t->sql, i ? " " : " (");
        buf_str(&t->sql, sql_capitals(t->viewer->arena, option->name));
        if (option->value.kind != OPTION_NONE) buf_printf(&t->sql, " %s", option->value.text);
        if (i + 1 == written->identity_options.len) buf_byte(&t->sql, ')');
    }
}

static void begin_element(TableText *t) {
    buf_str(&t->sql, t->separator);
    t->separator = ",\n    ";
}

static void add_column(TableText *t, const Column *column) {
    Arena *arena = t->viewer->arena;
    const char *type = type_display(arena, column->type);
    if (column->sequence && !column->identity)
        type = column->type.id == TYPE_INT2   ? "smallserial"
               : column->type.id == TYPE_INT4 ? "serial"
                                              : "bigserial";
    begin_element(t);
    buf_printf(&t->sql, "%s %s", quote_identifier(arena, column->name), type);
    if (column->identity) add_identity(t, column);
    if (column->sequence) return;
    if (column->not_null) buf_str(&t->sql, " NOT NULL");
    const char *initial = default_definition(t->viewer, t->table, column);
    if (initial) buf_printf(&t->sql, " DEFAULT %s", initial);
}

static void add_constraints(TableText *t, const Object *holder) {
    ConstraintList constraints = constraints_of(t->viewer, holder);
    for (size_t i = 0; i < constraints.len; i++) {
        begin_element(t);
        buf_printf(&t->sql, "CONSTRAINT %s %s",
                   quote_identifier(t->viewer->arena, constraints.items[i].name),
                   constraint_definition(t->viewer, &constraints.items[i]));
    }
}

static void add_watermark(TableText *t, const WatermarkDef *watermark) {
    Arena *arena = t->viewer->arena;
    const char *text = t->table->create_sql;
    const char *column = quote_identifier(arena, present_name(t->history, 0, watermark->column));
    PieceList pieces = pieces_of(arena, text, watermark->value.range);
    int copied = watermark->value.range.start;
    begin_element(t);
    buf_printf(&t->sql, "WATERMARK FOR %s AS ", column);
    for (size_t at = 0; at < pieces.len; at++) {
        const Piece *piece = &pieces.items[at];
        if (!piece_is_name(&pieces, at) || strcmp(piece->text, watermark->column) != 0) continue;
        buf_printf(&t->sql, "%.*s%s", piece->range.start - copied, text + copied, column);
        copied = piece->range.end;
        break;
    }
    buf_printf(&t->sql, "%.*s", watermark->value.range.end - copied, text + copied);
}

const char *restate_table(const Viewer *viewer, const Object *table, const StatementList *history) {
    TableText t = {viewer, table, history, {.arena = viewer->arena}, "\n    "};
    const Statement *create = history->items[0];
    bool has_list = create->kind == STATEMENT_CREATE_TABLE;
    buf_printf(&t.sql, "CREATE TABLE %s (", restate_name(viewer, table));
    for (size_t i = 0; i < table->columns.len; i++) add_column(&t, &table->columns.items[i]);
    add_constraints(&t, table);
    const Object *child;
    for (size_t i = 0; (child = catalog_child(viewer->catalog, table->id, i)); i++)
        add_constraints(&t, child);
    if (has_list && create->table.watermark) add_watermark(&t, create->table.watermark);
    buf_str(&t.sql, "\n)");
    int end = has_list ? create->range.end : create->view.query_range.start;
    buf_str(&t.sql, restate_options(viewer->arena, table, history, end));
    return buf_cstr(&t.sql);
}
