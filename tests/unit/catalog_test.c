#include "catalog/catalog_file.h"
#include "catalog/object_codec.h"
#include "unit.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const unit_name = "catalog";

static char folder[64], path[96];

static void make_folder(void) {
    strcpy(folder, "/tmp/freshet-catalog-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/catalog.db", folder);
}

static void remove_folder(void) {
    unlink(path);
    rmdir(folder);
}

static Object *sample_table(void) {
    Object *table = object_new(20000, OBJECT_TABLE, PUBLIC_SCHEMA_ID, "orders");
    Arena *arena = &table->arena;
    Column column = {.name = "id", .type = {TYPE_NUMERIC, -1}, .not_null = true};
    column.default_value.text = "";
    list_push(arena, &column.default_value.names, (NameBinding){0, 20001, 3});
    list_push(arena, &table->columns, column);
    list_push(arena, &table->layout.key, (SortKey){0});
    list_push(arena, &table->layout.key, (SortKey){.column = 2, .descending = true});
    object_add_option(table, "secret", NULL, 4000000000U);
    table->plan = bytes_of("a\0b", 3);
    return table;
}

START_TEST(a_clone_keeps_zeroes_nulls_and_empty_text) {
    Object *table = sample_table(), *clone = object_clone(table);
    object_release(table);
    const Column *column = &clone->columns.items[0];
    ck_assert_str_eq(clone->name, "orders");
    ck_assert_ptr_null(clone->create_sql);
    ck_assert(column->not_null && column->type.id == TYPE_NUMERIC && column->type.mod == -1);
    ck_assert_str_eq(column->default_value.text, "");
    ck_assert_int_eq(column->default_value.names.items[0].columns, 3);
    ck_assert_uint_eq(clone->layout.key.len, 2);
    ck_assert(!clone->layout.key.items[0].descending && clone->layout.key.items[1].descending);
    ck_assert_ptr_null(object_option(clone, "secret")->value);
    ck_assert_uint_eq(object_option(clone, "secret")->object, 4000000000U);
    ck_assert(bytes_equal(clone->plan, bytes_of("a\0b", 3)));
    object_release(clone);
}

START_TEST(unknown_fields_are_skipped_and_later_versions_refused) {
    uint8_t bytes[] = {1, 1, 1, 14, 99, 2, 'x', 'y', 2, 1, 4, 4, 1, 't'};
    Error err;
    Object *object = object_decode(bytes_of(bytes, sizeof bytes), &err);
    ck_assert(object && object->id == 7 && object->kind == OBJECT_TABLE);
    ck_assert_str_eq(object->name, "t");
    object_release(object);
    ck_assert_ptr_null(object_decode(bytes_of(bytes, sizeof bytes - 1), &err));
    ck_assert_str_eq(err.sqlstate, SQLSTATE_DATA_CORRUPTED);
    bytes[0] = 2;
    ck_assert_ptr_null(object_decode(bytes_of(bytes, sizeof bytes), &err));
    ck_assert_str_eq(err.sqlstate, SQLSTATE_FEATURE_NOT_SUPPORTED);
}

START_TEST(names_resolve_along_the_path_and_functions_stand_apart) {
    Catalog *catalog = catalog_new();
    catalog_put(catalog, object_new(1, OBJECT_SCHEMA, NO_OBJECT, "a"));
    catalog_put(catalog, object_new(2, OBJECT_SCHEMA, NO_OBJECT, "pg_temp_2"));
    catalog_put(catalog, object_new(6, OBJECT_FUNCTION, 1, "t"));
    catalog_put(catalog, object_new(5, OBJECT_FUNCTION, 1, "t"));
    catalog_put(catalog, object_new(4, OBJECT_TABLE, 2, "t"));
    catalog_put(catalog, object_new(3, OBJECT_TABLE, 1, "t"));
    IdList search_path = {(ObjectId[]){2, 1}, 2, 2};
    ck_assert_uint_eq(catalog_resolve(catalog, &search_path, NULL, "t")->id, 4);
    ck_assert_uint_eq(catalog_resolve(catalog, &search_path, "pg_temp", "t")->id, 4);
    ck_assert_uint_eq(catalog_resolve(catalog, &search_path, "a", "t")->id, 3);
    ck_assert_ptr_null(catalog_resolve(catalog, &search_path, "b", "t"));
    ck_assert_uint_eq(catalog_find_function(catalog, 1, "t", 1)->id, 6);
    ck_assert_ptr_null(catalog_find_function(catalog, 1, "t", 2));

    Catalog *copy = catalog_copy(catalog);
    catalog_put(copy, object_new(4, OBJECT_TABLE, 2, "renamed"));
    ck_assert_uint_eq(catalog_resolve(copy, &search_path, NULL, "t")->id, 3);
    ck_assert_uint_eq(catalog_resolve(catalog, &search_path, NULL, "t")->id, 4);
    catalog_release(catalog);
    catalog_release(copy);
}

START_TEST(children_are_those_that_a_scan_finds) {
    enum { IDS = 12, PARENTS = 4 };
    uint64_t seed = (uint64_t)_i;
    Catalog *catalog = catalog_new();
    for (int round = 0; round < 200; round++) {
        Catalog *next = catalog_copy(catalog);
        catalog_release(catalog);
        catalog = next;
        Object *object = object_new(1 + (ObjectId)(unit_random(&seed) % IDS), OBJECT_INDEX, 1, "i");
        object->parent = (ObjectId)(unit_random(&seed) % PARENTS);
        catalog_put(catalog, object);
        catalog_remove(catalog, (ObjectId)(unit_random(&seed) % (3 * IDS)));
        for (ObjectId parent = 1; parent <= PARENTS; parent++) {
            size_t found = 0;
            for (size_t i = 0; i < catalog_count(catalog); i++)
                if (catalog_at(catalog, i)->parent == parent)
                    ck_assert(catalog_child(catalog, parent, found++) == catalog_at(catalog, i));
            ck_assert(!catalog_child(catalog, parent, found));
        }
    }
    ck_assert_ptr_null(catalog_child(catalog, NO_OBJECT, 0));
    catalog_release(catalog);
}

static void assert_same(const Catalog *a, const Catalog *b) {
    ck_assert_uint_eq(catalog_count(a), catalog_count(b));
    for (size_t i = 0; i < catalog_count(a); i++) {
        const Object *object = catalog_at(a, i);
        const Object *other = catalog_find(b, object->schema, object->name);
        ck_assert(other && other->id == object->id && other == catalog_at(b, i));
    }
}

static Catalog *changed_at_random(const Catalog *previous, uint64_t *seed) {
    Catalog *catalog = catalog_copy(previous);
    for (uint64_t changes = unit_random(seed) % 5; changes; changes--) {
        ObjectId id = FIRST_USER_ID + (ObjectId)(unit_random(seed) % 8);
        char name[32];
        snprintf(name, sizeof name, "%llx", (unsigned long long)unit_random(seed));
        if (unit_random(seed) % 3)
            catalog_put(catalog, object_new(id, OBJECT_VIEW, PUBLIC_SCHEMA_ID, name));
        else
            catalog_remove(catalog, id);
    }
    return catalog;
}

START_TEST(every_kept_version_loads_and_advances) {
    enum { VERSIONS = 12 };
    uint64_t seed = (uint64_t)_i, oldest = unit_random(&seed) % VERSIONS;
    Error err;
    Catalog *versions[VERSIONS] = {catalog_new()};
    CatalogFile *file = catalog_file_open(path, &err);
    for (uint64_t v = 1; v < VERSIONS; v++) {
        Catalog *abandoned = changed_at_random(versions[v - 1], &seed);
        ck_assert(catalog_file_save(file, v, versions[v - 1], abandoned, &err));
        catalog_release(abandoned);
        versions[v] = changed_at_random(versions[v - 1], &seed);
        ck_assert(catalog_file_save(file, v, versions[v - 1], versions[v], &err));
    }
    ck_assert(catalog_file_forget_before(file, oldest, &err));
    catalog_file_close(file);

    file = catalog_file_open(path, &err);
    Catalog *advanced = catalog_new();
    ck_assert(catalog_file_load(file, oldest, advanced, &err));
    for (uint64_t v = oldest; v < VERSIONS; v++) {
        Catalog *loaded = catalog_new();
        ck_assert(catalog_file_load(file, v, loaded, &err));
        ck_assert(v == oldest || catalog_file_advance(file, v, advanced, &err));
        assert_same(versions[v], loaded);
        assert_same(versions[v], advanced);
        catalog_release(loaded);
    }
    catalog_release(advanced);
    catalog_file_close(file);
    for (size_t v = 0; v < VERSIONS; v++) catalog_release(versions[v]);
}

static const char *const damage[] = {
    "UPDATE objects SET definition = replace(definition, 'orders', 'orderz')",
    "UPDATE objects SET id = id + 1",
    "DELETE FROM objects",
    "DELETE FROM versions",
};

START_TEST(damage_is_reported) {
    Error err;
    Catalog *empty = catalog_new(), *catalog = catalog_new();
    catalog_put(catalog, sample_table());
    CatalogFile *file = catalog_file_open(path, &err);
    ck_assert(catalog_file_save(file, 1, empty, catalog, &err));
    catalog_file_close(file);
    struct stat status;
    ck_assert(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);

    sqlite3 *db;
    ck_assert_int_eq(sqlite3_open(path, &db), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(db, damage[_i], NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);

    file = catalog_file_open(path, &err);
    ck_assert(!catalog_file_load(file, 1, empty, &err));
    ck_assert_str_eq(err.sqlstate, SQLSTATE_DATA_CORRUPTED);
    catalog_file_close(file);
    catalog_release(empty);
    catalog_release(catalog);
}

/* Version 2 changes the object, so losing its row would leave a complete and older catalog. */
static void save_two_versions(Buf *image) {
    Error err;
    Catalog *versions[] = {catalog_new(), catalog_new(), catalog_new()};
    Object *renamed = sample_table();
    renamed->name = "renamed";
    catalog_put(versions[1], sample_table());
    catalog_put(versions[2], renamed);
    CatalogFile *file = catalog_file_open(path, &err);
    for (uint64_t v = 1; v <= 2; v++)
        ck_assert(catalog_file_save(file, v, versions[v - 1], versions[v], &err));
    ck_assert(catalog_file_image(file, image, &err));
    catalog_file_close(file);
    for (size_t v = 0; v < COUNT_OF(versions); v++) catalog_release(versions[v]);
}

START_TEST(no_flipped_bit_gives_another_catalog) {
    Error err;
    Buf image = {0};
    save_two_versions(&image);
    int fd = open(path, O_WRONLY), refused = 0;
    for (size_t at = 0; at < image.len; at++) {
        if (!image.data[at] && at % 4096 > 128) continue;
        uint8_t flipped = image.data[at] ^ (uint8_t)(1U << at % 3);
        unit_check(pwrite(fd, &flipped, 1, (off_t)at) == 1);
        Catalog *catalog = catalog_new();
        CatalogFile *file = catalog_file_open_to_read(path, &err);
        bool ok = file && catalog_file_load(file, 2, catalog, &err);
        unit_check(ok ? !strcmp(catalog_at(catalog, 0)->name, "renamed")
                      : error_is(&err, SQLSTATE_DATA_CORRUPTED));
        refused += !ok;
        catalog_file_close(file);
        catalog_release(catalog);
        unit_check(pwrite(fd, image.data + at, 1, (off_t)at) == 1);
    }
    ck_assert_int_gt(refused, 0);
    close(fd);
    buf_free(&image);
}

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    tcase_add_test(tests, a_clone_keeps_zeroes_nulls_and_empty_text);
    tcase_add_test(tests, unknown_fields_are_skipped_and_later_versions_refused);
    tcase_add_test(tests, names_resolve_along_the_path_and_functions_stand_apart);
    tcase_add_loop_test(tests, children_are_those_that_a_scan_finds, 0, 4);
    tcase_add_loop_test(tests, every_kept_version_loads_and_advances, 0, 8);
    tcase_add_loop_test(tests, damage_is_reported, 0, COUNT_OF(damage));
    tcase_add_test(tests, no_flipped_bit_gives_another_catalog);
}
