#include "engine/sql_text.h"

#include <ctype.h>

#include "base/buf.h"
#include "parser/parser.h"

const char *sql_capitals(Arena *arena, const char *words) {
    char *copy = arena_strdup(arena, words);
    for (char *c = copy; *c; c++) *c = (char)toupper((uint8_t)*c);
    return copy;
}

const char *sql_full_name(Arena *arena, const Catalog *catalog, ObjectId schema, const char *name) {
    return arena_printf(arena, "%s.%s", quote_identifier(arena, catalog_get(catalog, schema)->name),
                        quote_identifier(arena, name));
}

const char *sql_column_list(Arena *arena, const Object *relation, size_t count) {
    Buf text = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        buf_printf(&text, "%s%s", i ? ", " : "",
                   quote_identifier(arena, relation->columns.items[i].name));
    return arena_printf(arena, "(%s)", buf_cstr(&text));
}
