/* engine/system/restate_options.c: a WITH list, with each later SET and RESET folded into it. */
#include "engine/system/restate.h"

/* RESET (RETAIN HISTORY) names the option without its FOR. A value of NULL removes it. */
static void change(Arena *arena, WrittenOptionList *options, const char *name,
                   const WrittenOption *value) {
    const char *longer = arena_printf(arena, "%s for", name);
    size_t kept = 0;
    for (size_t i = 0; i < options->len; i++) {
        WrittenOption option = options->items[i];
        if (strcmp(option.name, name) != 0 && strcmp(option.name, longer) != 0)
            options->items[kept++] = option;
    }
    options->len = kept;
    if (value) list_push(arena, options, *value);
}

static void fold(Arena *arena, const PieceList *alter, WrittenOptionList *options) {
    for (size_t at = 0; at < alter->len; at++) {
        bool sets = piece_is(alter, at, "set");
        if (alter->items[at].depth || !(sets || piece_is(alter, at, "reset")) ||
            !piece_is(alter, at + 1, "("))
            continue;
        WrittenOptionList changes = pieces_options(arena, alter, at + 1);
        for (size_t i = 0; i < changes.len; i++)
            change(arena, options, changes.items[i].name, sets ? &changes.items[i] : NULL);
    }
}

const char *restate_options(Arena *arena, const Object *object, const StatementList *history,
                            int end) {
    const char *text = object->create_sql;
    PieceList pieces = pieces_of(arena, text, history->items[0]->range);
    size_t open = pieces_with_list(&pieces, end);
    WrittenOptionList options = {0};
    if (open) options = pieces_options(arena, &pieces, open);
    for (size_t i = 1; i < history->len; i++) {
        PieceList alter = pieces_of(arena, text, history->items[i]->range);
        fold(arena, &alter, &options);
    }
    Buf list = {.arena = arena};
    for (size_t i = 0; i < options.len; i++) {
        TextRange range = options.items[i].range;
        buf_printf(&list, "%s%.*s", i ? ", " : " WITH (", range.end - range.start,
                   text + range.start);
    }
    if (options.len) buf_byte(&list, ')');
    return buf_cstr(&list);
}
