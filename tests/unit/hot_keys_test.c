#include "dataflow/hot_keys.h"
#include "unit.h"
#include "values/utf8.h"

const char *const unit_name = "hot_keys";

enum { START_MS = 600000 };

static const SortKeyList first_column = {(SortKey[]){{0}}, 1};

static void add_text(HotKeys *keys, const char *text, size_t copies, int64_t now_ms) {
    Arena arena = {0};
    Vec vec = vec_repeat(&arena, type_of(TYPE_TEXT), &(Datum){.bytes = bytes_of_str(text)}, copies);
    hot_keys_add(keys, &(Batch){copies, 1, &vec}, first_column, now_ms);
    arena_release(&arena);
}

/* Key 0 has 40% of the rows, and key 1 has 30% of the second half. The others hardly repeat. */
START_TEST(shares_are_near_the_true_ones) {
    enum { BATCHES = 400 };
    uint64_t seed = (uint64_t)_i;
    Arena arena = {0};
    HotKeys *keys = hot_keys_new();
    double counts[2] = {0}, rows = 0;
    for (int b = 0; b < BATCHES; b++) {
        size_t len = unit_below(&seed, _i % 2 ? 1024 : 16);
        Vec vec = vec_new(&arena, type_of(TYPE_INT8), len);
        for (size_t i = 0; i < len; i++) {
            size_t draw = unit_below(&seed, 100);
            size_t key = draw < 40                      ? 0
                         : draw < 70 && b > BATCHES / 2 ? 1
                                                        : 2 + unit_below(&seed, 1 << 30);
            if (key < 2) counts[key]++;
            vec.values[i].i = (int64_t)key;
        }
        rows += (double)len;
        hot_keys_add(keys, &(Batch){len, 1, &vec}, first_column, START_MS + b * 100);
    }
    HotKeyList list = hot_keys_list(keys, START_MS + BATCHES * 100, &arena);
    ck_assert_uint_eq(list.len, 2);
    for (size_t key = 0; key < 2; key++) {
        ck_assert_str_eq(list.items[key].text, key ? "1" : "0");
        ck_assert_double_eq_tol(list.items[key].share, counts[key] / rows, 0.08);
    }
    hot_keys_free(keys);
    arena_release(&arena);
}

START_TEST(old_rows_are_forgotten) {
    Arena arena = {0};
    HotKeys *keys = hot_keys_new();
    add_text(keys, "old", 30, START_MS);
    add_text(keys, "new", 10, START_MS + 30000);
    HotKeyList list = hot_keys_list(keys, START_MS + 59999, &arena);
    ck_assert_uint_eq(list.len, 2);
    ck_assert_double_eq(list.items[0].share, 0.75);
    list = hot_keys_list(keys, START_MS + 60000, &arena);
    ck_assert_uint_eq(list.len, 1);
    ck_assert_str_eq(list.items[0].text, "new");
    ck_assert_double_eq(list.items[0].share, 1);
    ck_assert_uint_eq(hot_keys_list(keys, START_MS + 90000, &arena).len, 0);
    hot_keys_free(keys);
    arena_release(&arena);
}

START_TEST(a_long_key_is_cut_between_characters) {
    Arena arena = {0};
    Buf text = {.arena = &arena};
    for (int i = 0; i < 1000; i++) buf_str(&text, "€");
    HotKeys *keys = hot_keys_new();
    add_text(keys, buf_cstr(&text), 2, START_MS);
    Bytes shown = bytes_of_str(hot_keys_list(keys, START_MS, &arena).items[0].text);
    ck_assert(utf8_is_valid(shown));
    ck_assert_uint_eq(utf8_length(shown), 66 + strlen("..."));
    hot_keys_free(keys);
    arena_release(&arena);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, shares_are_near_the_true_ones, 0, 20);
    tcase_add_test(tests, old_rows_are_forgotten);
    tcase_add_test(tests, a_long_key_is_cut_between_characters);
}
