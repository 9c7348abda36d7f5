#include "cli/apply/script.h"

#include "parser/pieces.h"
#include "values/quote.h"

#include <ctype.h>
#include <stdio.h>

static int original_offset(const Script *script, int offset) {
    int by = 0;
    for (size_t i = 0; i < script->shifts.len && script->shifts.items[i].offset <= offset; i++)
        by = script->shifts.items[i].by;
    return offset - by;
}

const char *script_place(Arena *arena, const Script *script, int offset) {
    int line = 1, column = 1, end = original_offset(script, offset);
    for (int at = 0; at < end && script->original[at]; at++) {
        column += (script->original[at] & 0xc0) != 0x80;
        if (script->original[at] == '\n') line++, column = 1;
    }
    return arena_printf(arena, "%s:%d:%d", script->path, line, column);
}

bool script_blame(const Script *script, int offset, Error *err) {
    if (!script->path) return false;
    Arena arena = {0};
    const char *message = arena_strdup(&arena, err->message);
    snprintf(err->message, sizeof err->message, "%s: %s", script_place(&arena, script, offset),
             message);
    err->position = 0;
    arena_release(&arena);
    return false;
}

static bool is_variable(const PieceList *pieces, size_t at) {
    const Piece *name = &pieces->items[at];
    if ((name->kind != PIECE_STRING && name->kind != PIECE_WORD) ||
        !piece_is(pieces, at - 1, ":") || name[-1].range.end != name->range.start ||
        isdigit((uint8_t)*name->text))
        return false;
    for (const char *c = name->text; *c; c++)
        if (!isalnum((uint8_t)*c) && *c != '_') return false;
    return *name->text;
}

/* Whether the string at `at`, in the statement that begins at `start`, is a secret. */
static bool is_secret(const PieceList *pieces, size_t start, size_t at) {
    size_t kind = start + (piece_is(pieces, start + 1, "or") ? 3 : 1);
    size_t before = at - (piece_is(pieces, at - 1, ":") ? 2 : 1);
    before -= piece_is(pieces, before, "=");
    if (piece_is(pieces, kind, "secret")) return true;
    return piece_is(pieces, before, "password") &&
           (piece_is(pieces, kind, "role") || piece_is(pieces, kind, "user") ||
            piece_is(pieces, kind, "group") || piece_is(pieces, kind, "connection"));
}

static bool refuse_literal(const Script *script, int offset, Error *err) {
    error_fill(err, SQLSTATE_INVALID_OBJECT_DEFINITION, "a secret must not be written in a file");
    error_hint(err, "Take it from the environment: CREATE SECRET name AS :'VARIABLE', or for a "
                    "role PASSWORD :'VARIABLE'.");
    return script_blame(script, offset, err);
}

typedef struct Expansion {
    Arena *arena;
    Script *script;
    Unset unset;
    Buf text;
    int copied; /* How much of the file is in `text`. */
} Expansion;

static int offset_in_text(const Expansion *e, int offset) {
    return offset + (int)e->text.len - e->copied;
}

static bool is_number(const char *text) {
    text += *text == '-';
    return *text && strspn(text, "0123456789") == strlen(text);
}

/* `piece` follows the colon. Without quotes it stands for a number, and never for other SQL. */
static bool substitute(Expansion *e, const Piece *piece, bool secret, Error *err) {
    const char *original = e->script->original;
    bool is_quoted = piece->kind == PIECE_STRING;
    const char *name = is_quoted ? piece->text : text_range_copy(e->arena, original, piece->range);
    const char *value = secret ? name : getenv(name);
    int colon = piece->range.start - 1;
    if (!value && e->unset == UNSET_IS_NAME) value = is_quoted ? name : "0";
    if (!value || !(is_quoted || is_number(value))) {
        error_fill(err, SQLSTATE_UNDEFINED_PARAMETER, "environment variable %s is not %s", name,
                   value ? "a whole number" : "set");
        if (value) error_hint(err, "For a string, write :'%s'.", name);
        return script_blame(e->script, offset_in_text(e, colon), err);
    }
    buf_append(&e->text, original + e->copied, (size_t)(colon - e->copied));
    if (is_quoted)
        quote_literal(bytes_of_str(value), &e->text);
    else
        buf_printf(&e->text, " %s", value);
    e->copied = piece->range.end;
    list_push(e->arena, &e->script->shifts, {(int)e->text.len, (int)e->text.len - e->copied});
    return true;
}

/* Within brackets a colon makes a slice. A server's SQL has variables only for its secrets. */
static bool expand(Arena *arena, Script *script, Unset unset, Error *err) {
    PieceList pieces = pieces_of(arena, script->original, (TextRange){0, INT32_MAX});
    Expansion e = {arena, script, unset, {.arena = arena}};
    int brackets = 0;
    for (size_t at = 0, start = 0; at < pieces.len; at++) {
        const Piece *piece = &pieces.items[at];
        if (piece_is(&pieces, at, ";")) start = at + 1;
        brackets += piece_is(&pieces, at, "[") - piece_is(&pieces, at, "]");
        bool is_string = piece->kind == PIECE_STRING;
        bool secret = is_string && is_secret(&pieces, start, at);
        bool variable = is_variable(&pieces, at);
        if (secret && !variable)
            return refuse_literal(script, offset_in_text(&e, piece->range.start), err);
        bool is_slice = brackets && !is_string;
        if (variable && (secret || (script->path && !is_slice)) &&
            !substitute(&e, piece, secret, err))
            return false;
    }
    buf_str(&e.text, script->original + e.copied);
    script->text = buf_cstr(&e.text);
    return true;
}

Script *script_parse(Arena *arena, const char *path, const char *original, Unset unset,
                     Error *err) {
    Script *script = ARENA_NEW(arena, Script);
    *script = (Script){path, original};
    if (!expand(arena, script, unset, err)) return NULL;
    if (parse_statements(arena, script->text, &script->statements, err)) return script;
    script_blame(script, MAX(err->position - 1, 0), err);
    return NULL;
}
