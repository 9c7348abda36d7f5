/* engine/statements/respell_calls.c: follows a function or a sequence to its new name. */
#include "engine/statements/respell_state.h"
#include "parser/pieces.h"
#include "values/quote.h"

static void replace(Respelling *r, const char *text, TextRange range, const char *spelling,
                    SqlEdits *edits) {
    list_push(r->arena, &r->calls, {text_range_copy(r->arena, text, range), spelling});
    sql_replace(edits, range, spelling);
}

static void edit_sequence(Respelling *r, const char *text, int offset, const Object *sequence,
                          SqlEdits *edits) {
    PieceList pieces = pieces_of(r->arena, text, (TextRange){offset, INT32_MAX});
    size_t at = 0;
    while (at < pieces.len && pieces.items[at].kind != PIECE_STRING) at++;
    if (at == pieces.len) return;
    const Piece *literal = &pieces.items[at];
    Buf quoted = {.arena = r->arena};
    quote_literal(bytes_of_str(respell_full_name(r, sequence->id)), &quoted);
    replace(r, text, literal->range, buf_cstr(&quoted), edits);
}

void respell_calls(Respelling *r, const BoundSql *sql, SqlEdits *edits) {
    for (size_t i = 0; i < sql->names.len; i++) {
        const NameBinding *binding = &sql->names.items[i];
        const Object *object = catalog_get(r->viewer.catalog, binding->object);
        if (!object) continue;
        bool is_renamed = object->id == r->old->id;
        if (object->kind == OBJECT_SEQUENCE && (is_renamed || object->schema == r->old->id))
            edit_sequence(r, sql->text, binding->offset, object, edits);
        if (object->kind == OBJECT_FUNCTION && is_renamed)
            replace(r, sql->text, parse_name_at(r->arena, sql->text, binding->offset).range,
                    respell_full_name(r, object->id), edits);
    }
}

static void edit_expression(const Respelling *r, const char *text, const SourceExpr *expression,
                            SqlEdits *edits) {
    if (!expression->expr) return;
    PieceList pieces = pieces_of(r->arena, text, expression->range);
    for (size_t at = 0, next; at < pieces.len; at = next) {
        bool is_name = piece_is_name(&pieces, at);
        next = is_name ? piece_after_name(&pieces, at) : at + 1;
        if (is_name && !piece_is(&pieces, next, "(")) continue;
        TextRange range = {pieces.items[at].range.start, pieces.items[next - 1].range.end};
        const char *written = text_range_copy(r->arena, text, range);
        for (size_t i = 0; i < r->calls.len; i++)
            if (same(written, r->calls.items[i].before))
                sql_replace(edits, range, r->calls.items[i].after);
    }
}

static void edit_table(const Respelling *r, const char *text, const TableDef *table,
                       SqlEdits *edits) {
    for (size_t i = 0; i < table->columns.len; i++)
        edit_expression(r, text, &table->columns.items[i].default_value, edits);
    for (size_t i = 0; i < table->constraints.len; i++)
        edit_expression(r, text, &table->constraints.items[i].check, edits);
}

void respell_table_calls(const Respelling *r, const Statement *statement, const char *text,
                         SqlEdits *edits) {
    if (statement->kind == STATEMENT_CREATE_TABLE) edit_table(r, text, &statement->table, edits);
    for (size_t i = 0; statement->kind == STATEMENT_ALTER_TABLE && i < statement->changes.len;
         i++) {
        edit_table(r, text, &statement->changes.items[i].added, edits);
        edit_expression(r, text, &statement->changes.items[i].value, edits);
    }
}

static bool refuse(const Respelling *r, const Object *user, const char *hint, Error *err) {
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
               "cannot rename this while %s relies on its name", ddl_describe(r->command, user));
    error_hint(err, "%s", hint);
    return false;
}

static bool qualifies_a_parameter(const Respelling *r, const BoundSql *body) {
    WrittenNameList names = parse_dotted_names(r->arena, body->text);
    for (size_t i = 0; i < names.len; i++) {
        const StringList *parts = &names.items[i].parts;
        for (size_t c = 0; parts->len > 1 && c < r->old->columns.len; c++) {
            const char *parameter = r->old->columns.items[c].name;
            if (parameter && same(parts->items[0], r->old->name) &&
                same(parts->items[1], parameter))
                return true;
        }
    }
    return false;
}

static bool calls_it(const Respelling *r, const BoundSql *sql, int offset) {
    for (size_t i = 0; i < sql->names.len; i++)
        if (sql->names.items[i].offset == offset) return sql->names.items[i].object == r->old->id;
    return false;
}

bool respell_keep_call_names(const Respelling *r, const Object *user, SqlEdits *edits, Error *err) {
    if (same(r->name, r->old->name)) return true;
    if (user->id == r->old->id && qualifies_a_parameter(r, &user->body))
        return refuse(r, user, "Replace its body with one that has $1 for function.parameter.",
                      err);
    NamingCallList calls = parse_naming_calls(r->arena, user->body.text);
    for (size_t i = 0; i < calls.len; i++) {
        NamingCall call = calls.items[i];
        if (!calls_it(r, &user->body, call.offset)) continue;
        if (call.end < 0) return refuse(r, user, "Take the call out of ROWS FROM.", err);
        sql_replace(edits, (TextRange){call.end, call.end},
                    arena_printf(r->arena, " AS %s", quote_identifier(r->arena, r->old->name)));
    }
    return true;
}
