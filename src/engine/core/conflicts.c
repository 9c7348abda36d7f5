#include "engine/core/conflicts.h"

#include "arrangements/cursor.h"
#include "parser/parser.h"

/* Walks a change beside the rows as they would be after it. */
typedef struct Walk {
    Cursor changes, rows;
    RunList *newer;
    Error damage;
} Walk;

static void walk_open(Walk *walk, RunList *stored, RunList *pending, RunList *change) {
    *walk = (Walk){.newer = run_list_concat(pending, change)};
    cursor_open(&walk->changes, change, NULL, &walk->damage);
    cursor_open(&walk->rows, stored, walk->newer, &walk->damage);
    cursor_scan(&walk->changes, (Bytes){0});
}

static bool walk_close(Walk *walk, Error *err) {
    cursor_close(&walk->changes);
    cursor_close(&walk->rows);
    run_list_release(walk->newer);
    return check_undamaged(&walk->damage, err);
}

static bool has_null(const Layout *layout, const uint8_t *key) {
    for (size_t k = 0; k < layout->key.len; k++, key = key_skip(key))
        if (key_is_null(key)) return true;
    return false;
}

static bool find_duplicate(Walk *walk, const Layout *layout, Entry *added) {
    while (cursor_next(&walk->changes, added)) {
        if (added->weight < 0 || has_null(layout, added->ptr)) continue;
        int64_t rows = 0;
        cursor_find(&walk->rows, entry_key(added));
        for (Entry row; cursor_next(&walk->rows, &row);) rows += row.weight;
        if (rows > 1) return true;
    }
    return false;
}

static ObjectId table_of(const Object *relation) {
    return relation->kind == OBJECT_INDEX ? relation->parent : relation->id;
}

static void describe_key(const Object *relation, const Entry *entry, const char *ending,
                         Error *err) {
    const Layout *layout = &relation->layout;
    Arena arena = {0};
    Buf names = {.arena = &arena}, values = {.arena = &arena};
    int *columns = ARENA_ARRAY(&arena, int, layout->key.len);
    for (size_t k = 0; k < layout->key.len; k++) {
        columns[k] = layout->key.items[k].column;
        buf_printf(&names, "%s%s", k ? ", " : "",
                   quote_identifier(&arena, relation->columns.items[columns[k]].name));
    }
    Batch key = layout_decode(layout, entry, 1, columns, layout->key.len, &arena);
    batch_print_row(&key, 0, &(TextStyle){0}, &values);
    error_detail(err, "Key (%s)=(%s) %s.", buf_cstr(&names), buf_cstr(&values), ending);
    err->rows_of = table_of(relation);
    arena_release(&arena);
}

static const char *key_name(const Object *relation) {
    const ObjectOption *primary_key = object_option(relation, TABLE_OPTION_PRIMARY_KEY);
    return primary_key ? primary_key->value : relation->name;
}

bool check_unique(const Catalog *catalog, const Object *relation, RunList *stored, RunList *pending,
                  RunList *change, Error *err) {
    Walk walk;
    Entry entry;
    walk_open(&walk, stored, pending, change);
    bool found = find_duplicate(&walk, &relation->layout, &entry);
    if (found) {
        error_set(err, SQLSTATE_UNIQUE_VIOLATION,
                  "duplicate key value violates unique constraint \"%s\"", key_name(relation));
        describe_key(relation, &entry, "already exists", err);
        catalog_blame(catalog, table_of(relation), "", key_name(relation), err);
    }
    return walk_close(&walk, err) && !found;
}

bool check_new_unique_index(const Catalog *catalog, const Object *index, RunList *rows,
                            Error *err) {
    Walk walk;
    Entry entry;
    walk_open(&walk, NULL, NULL, rows);
    bool found = find_duplicate(&walk, &index->layout, &entry);
    if (found) {
        error_set(err, SQLSTATE_UNIQUE_VIOLATION, "could not create unique index \"%s\"",
                  index->name);
        describe_key(index, &entry, "is duplicated", err);
        catalog_blame(catalog, index->parent, "", index->name, err);
    }
    return walk_close(&walk, err) && !found;
}

bool check_removals(RunList *stored, RunList *pending, RunList *change, Error *err) {
    Walk walk;
    bool missing = false;
    walk_open(&walk, stored, pending, change);
    for (Entry removed, row; !missing && cursor_next(&walk.changes, &removed);) {
        if (removed.weight > 0) continue;
        cursor_find_from(&walk.rows, entry_key(&removed), entry_bytes(&removed));
        missing = cursor_next(&walk.rows, &row) && row.weight < 0;
    }
    return walk_close(&walk, err) && (!missing || error_concurrent_update(err));
}

bool error_concurrent_update(Error *err) {
    return error_set(err, SQLSTATE_SERIALIZATION_FAILURE,
                     "could not serialize access due to concurrent update");
}
