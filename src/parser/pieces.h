/* parser/pieces.h: SQL as a list of tokens, for those who compare or edit it without knowing all
 * of its grammar. Results live in the arena. */
#pragma once

#include "base/error.h"
#include "parser/ast.h"

typedef enum PieceKind { PIECE_WORD, PIECE_QUOTED_NAME, PIECE_STRING, PIECE_OTHER } PieceKind;

typedef struct Piece {
    PieceKind kind;
    const char *text; /* A name after folding, a string's value, or else the spelling. */
    TextRange range;
    int depth; /* How many parentheses or brackets it is inside. */
} Piece;
typedef LIST(Piece) PieceList;
typedef LIST(PieceList) PieceListList;

/* Those of `range`, up to the first that is malformed. */
PieceList pieces_of(Arena *arena, const char *text, TextRange range);

/* These are false for a position outside the list. The first is for a bare word or a symbol. */
bool piece_is(const PieceList *pieces, size_t at, const char *text);
bool piece_is_name(const PieceList *pieces, size_t at);

size_t piece_at(const PieceList *pieces, int offset);        /* The first from that offset on. */
size_t piece_after_name(const PieceList *pieces, size_t at); /* The name may have dots. */
size_t piece_closing(const PieceList *pieces, size_t open);
PieceList pieces_slice(const PieceList *pieces, size_t from, size_t to); /* Borrows. */
TextRange pieces_range(const PieceList *pieces);                         /* Not for none. */

/* What the commas separate in the parentheses that open at `open`. */
PieceListList pieces_items(Arena *arena, const PieceList *pieces, size_t open);

/* Where the outermost WITH (…) before `end_offset` opens, or 0 if there is none. */
size_t pieces_with_list(const PieceList *pieces, int end_offset);

typedef struct WrittenOption {
    const char *name; /* In lower case, whether or not `=` follows it. */
    PieceList value;
    TextRange range;
} WrittenOption;
typedef LIST(WrittenOption) WrittenOptionList;

WrittenOptionList pieces_options(Arena *arena, const PieceList *pieces, size_t open);
