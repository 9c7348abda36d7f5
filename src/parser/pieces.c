#include "parser/pieces.h"

#include "base/buf.h"
#include "parser/lexer.h"

static Piece piece_of(Arena *arena, const char *text, const Token *token) {
    Piece piece = {PIECE_OTHER, token->text, {token->offset, token->end}};
    char last = text[token->end - 1];
    if (token->kind == TK_STRING)
        piece.kind = PIECE_STRING;
    else if (last == '\'' && token->kind != TK_ID) /* A bit string. */
        piece.text = arena_printf(arena, "%c'%s'", *token->text, token->text + 1);
    else if (last == '"' || last == '\'')
        piece.kind = PIECE_QUOTED_NAME;
    else if (lexer_is_letter(text[token->offset]))
        piece.kind = PIECE_WORD;
    return piece;
}

PieceList pieces_of(Arena *arena, const char *text, TextRange range) {
    Error unused;
    Lexer lexer = {arena, text, text + range.start, .err = &unused};
    PieceList pieces = {0};
    int depth = 0;
    for (Token token; lexer_next(&lexer, &token) && token.kind && token.offset < range.end;) {
        Piece piece = piece_of(arena, text, &token);
        depth -= token.kind == TK_RP || token.kind == TK_RB;
        piece.depth = depth;
        depth += token.kind == TK_LP || token.kind == TK_LB;
        list_push(arena, &pieces, piece);
    }
    return pieces;
}

bool piece_is(const PieceList *pieces, size_t at, const char *text) {
    if (at >= pieces->len) return false;
    const Piece *piece = &pieces->items[at];
    return (piece->kind == PIECE_WORD || piece->kind == PIECE_OTHER) && !strcmp(piece->text, text);
}

bool piece_is_name(const PieceList *pieces, size_t at) {
    return at < pieces->len && pieces->items[at].kind <= PIECE_QUOTED_NAME;
}

size_t piece_at(const PieceList *pieces, int offset) {
    size_t at = 0;
    while (at < pieces->len && pieces->items[at].range.start < offset) at++;
    return at;
}

size_t piece_after_name(const PieceList *pieces, size_t at) {
    while (piece_is(pieces, at + 1, ".") && piece_is_name(pieces, at + 2)) at += 2;
    return at + 1;
}

size_t piece_closing(const PieceList *pieces, size_t open) {
    size_t at = open + 1;
    while (at < pieces->len && pieces->items[at].depth > pieces->items[open].depth) at++;
    return at;
}

PieceList pieces_slice(const PieceList *pieces, size_t from, size_t to) {
    return (PieceList){pieces->items + from, to - from};
}

TextRange pieces_range(const PieceList *pieces) {
    return (TextRange){pieces->items[0].range.start, pieces->items[pieces->len - 1].range.end};
}

PieceListList pieces_items(Arena *arena, const PieceList *pieces, size_t open) {
    PieceListList items = {0};
    size_t close = piece_closing(pieces, open);
    int depth = pieces->items[open].depth + 1;
    for (size_t start = open + 1, at = start; start < close; at++) {
        if (at < close && !(pieces->items[at].depth == depth && piece_is(pieces, at, ",")))
            continue;
        list_push(arena, &items, pieces_slice(pieces, start, at));
        start = at + 1;
    }
    return items;
}

size_t pieces_with_list(const PieceList *pieces, int end_offset) {
    for (size_t at = 0; at < pieces->len && pieces->items[at].range.start < end_offset; at++)
        if (!pieces->items[at].depth && piece_is(pieces, at, "with") &&
            piece_is(pieces, at + 1, "("))
            return at + 1;
    return 0;
}

/* Only the name tells that ON ERROR SKIP ends with a value, and ALLOW PARTIAL HISTORY does not. */
static bool takes_a_word(const char *name) {
    static const char *const names[] = {"on error",
                                        "security protocol",
                                        "sasl mechanisms",
                                        "ssl mode",
                                        "compression type",
                                        "epoch unit",
                                        "user",
                                        "database",
                                        "snapshot",
                                        "validate",
                                        "allow partial history",
                                        "state cleanup"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i])) return true;
    return false;
}

static WrittenOption option_of(Arena *arena, const PieceList *item) {
    Buf name = {.arena = arena};
    size_t at = 0;
    for (; piece_is_name(item, at) && !takes_a_word(buf_cstr(&name)); at++) {
        if (at && piece_is(item, at, "secret") && piece_is_name(item, at + 1)) break;
        buf_printf(&name, "%s%s", at ? " " : "", item->items[at].text);
    }
    if (at == 1 && item->len > 2 && piece_is(item, 0, "header"))
        buf_printf(&name, " %s", item->items[at++].text);
    at += piece_is(item, at, "=");
    if (piece_is(item, at, "for") && at + 1 < item->len) buf_str(&name, " for"), at++;
    return (WrittenOption){buf_cstr(&name), pieces_slice(item, at, item->len), pieces_range(item)};
}

WrittenOptionList pieces_options(Arena *arena, const PieceList *pieces, size_t open) {
    PieceListList items = pieces_items(arena, pieces, open);
    WrittenOptionList options = {0};
    for (size_t i = 0; i < items.len; i++)
        list_push(arena, &options, option_of(arena, &items.items[i]));
    return options;
}
