#include "engine/sql_edit.h"

#include "parser/parser.h"

void sql_replace(SqlEdits *edits, TextRange range, const char *text) {
    size_t at = 0;
    while (at < edits->list.len && edits->list.items[at].range.start < range.start) at++;
    if (at < edits->list.len && edits->list.items[at].range.start == range.start) return;
    list_push(edits->arena, &edits->list, (SqlEdit){0});
    SqlEdit *slot = &edits->list.items[at];
    memmove(slot + 1, slot, (edits->list.len - 1 - at) * sizeof *slot);
    *slot = (SqlEdit){range, text};
}

static int moved(const SqlEdits *edits, int offset) {
    int shift = 0;
    for (size_t i = 0; i < edits->list.len; i++) {
        const SqlEdit *edit = &edits->list.items[i];
        if (edit->range.end <= offset)
            shift += (int)strlen(edit->text) - (edit->range.end - edit->range.start);
    }
    return offset + shift;
}

BoundSql sql_apply(const SqlEdits *edits, const BoundSql *sql) {
    if (!edits->list.len) return *sql;
    Buf text = {.arena = edits->arena};
    int copied = 0;
    for (size_t i = 0; i < edits->list.len; i++) {
        const SqlEdit *edit = &edits->list.items[i];
        buf_append(&text, sql->text + copied, (size_t)(edit->range.start - copied));
        buf_str(&text, edit->text);
        copied = edit->range.end;
    }
    buf_str(&text, sql->text + copied);
    BoundSql edited = {buf_cstr(&text), .zone = sql->zone};
    for (size_t i = 0; i < sql->names.len; i++) {
        NameBinding name = sql->names.items[i];
        name.offset = moved(edits, name.offset);
        list_push(edits->arena, &edited.names, name);
    }
    return edited;
}
