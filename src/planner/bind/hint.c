/* planner/bind/hint.c: errors for names that do not resolve, with a guess at what was meant. */
#include "planner/bind/bind.h"

enum { MAX_DISTANCE = 3 };

/* The closest columns so far. More than two that tie are no help. */
typedef struct Guess {
    size_t distance, count;
    const char *tables[2], *columns[2];
} Guess;

static size_t edit_distance(const char *from, const char *to) {
    size_t row[NAME_MAX_BYTES + 1], width = strnlen(to, NAME_MAX_BYTES);
    for (size_t k = 0; k <= width; k++) row[k] = k;
    for (size_t i = 0; from[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t k = 0; k < width; k++) {
            size_t replaced = diagonal + (from[i] != to[k]), shifted = MIN(row[k], row[k + 1]) + 1;
            diagonal = row[k + 1];
            row[k + 1] = MIN(replaced, shifted);
        }
    }
    return row[width];
}

static void consider(Guess *guess, const Item *item, const char *table, const char *name) {
    size_t penalty = table ? edit_distance(table, item->name) : 0;
    for (size_t i = 0; i < item->columns.len; i++) {
        const char *column = item->columns.items[i].name;
        size_t distance = edit_distance(name, column);
        if (distance > strlen(name) / 2) continue;
        distance += penalty;
        if (distance < guess->distance) *guess = (Guess){.distance = distance};
        if (distance > guess->distance || distance > MAX_DISTANCE) continue;
        if (guess->count < 2) {
            guess->tables[guess->count] = item->name;
            guess->columns[guess->count] = column;
        }
        guess->count++;
    }
}

void bind_missing_column(Binder *b, const char *table, const char *name, int offset) {
    if (b->failed) return;
    if (table)
        bind_error(b, offset, SQLSTATE_UNDEFINED_COLUMN, "column %s.%s does not exist", table,
                   name);
    else
        bind_error(b, offset, SQLSTATE_UNDEFINED_COLUMN, "column \"%s\" does not exist", name);
    Guess guess = {.distance = MAX_DISTANCE + 1};
    for (const Level *level = b->level; level; level = level->parent)
        for (size_t i = 0; i < level->items.len; i++) {
            const Item *item = level->items.items[i];
            if (item->name && !item->is_join) consider(&guess, item, table, name);
        }
    if (guess.count && !guess.distance)
        error_hint(b->err,
                   "There is a column named \"%s\" in table \"%s\", but it cannot be referenced "
                   "from this part of the query.",
                   name, guess.tables[0]);
    else if (guess.count == 1)
        error_hint(b->err, "Perhaps you meant to reference the column \"%s.%s\".", guess.tables[0],
                   guess.columns[0]);
    else if (guess.count == 2)
        error_hint(b->err,
                   "Perhaps you meant to reference the column \"%s.%s\" or the column \"%s.%s\".",
                   guess.tables[0], guess.columns[0], guess.tables[1], guess.columns[1]);
}

void bind_missing_relation(Binder *b, const AstName *name) {
    if (b->failed) return;
    const Catalog *catalog = b->planner->catalog;
    const Object *closest = NULL;
    size_t least = MIN(strlen(name->name) / 2, (size_t)MAX_DISTANCE) + 1;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *object = catalog_at(catalog, i);
        if (!object_is_relation(object) || catalog_is_temporary(catalog, object)) continue;
        size_t distance = edit_distance(name->name, object->name);
        if (distance < least) closest = object;
        least = MIN(least, distance);
    }
    bind_error(b, name->offset, SQLSTATE_UNDEFINED_TABLE, "relation \"%s%s%s\" does not exist",
               name->schema ? name->schema : "", name->schema ? "." : "", name->name);
    if (closest)
        error_hint(b->err, "Perhaps you meant the %s \"%s\" in schema \"%s\".",
                   object_kind_name(closest->kind), closest->name,
                   catalog_get(catalog, closest->schema)->name);
    else
        error_hint(b->err, "SHOW TABLES, SOURCES, VIEWS and MATERIALIZED VIEWS list what exists.");
}

static bool is_in_scope(const Level *level, const Item *item) {
    for (size_t i = 0; i < level->scope.len; i++)
        if (level->scope.items[i] == item) return true;
    return false;
}

void bind_missing_item(Binder *b, const char *name, int offset) {
    if (b->failed) return;
    for (const Level *level = b->level; level; level = level->parent)
        for (size_t i = 0; i < level->items.len; i++) {
            const Item *item = level->items.items[i];
            bool same = item->name && !strcmp(item->name, name);
            if (!same && (!item->object || strcmp(item->object->name, name) != 0)) continue;
            bind_error(b, offset, SQLSTATE_UNDEFINED_TABLE,
                       "invalid reference to FROM-clause entry for table \"%s\"", name);
            if (!same && is_in_scope(level, item))
                error_hint(b->err, "Perhaps you meant to reference the table alias \"%s\".",
                           item->name);
            else
                error_hint(b->err,
                           "There is an entry for table \"%s\", but it cannot be referenced from "
                           "this part of the query.",
                           item->name);
            return;
        }
    bind_error(b, offset, SQLSTATE_UNDEFINED_TABLE, "missing FROM-clause entry for table \"%s\"",
               name);
}
