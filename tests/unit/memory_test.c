/* The count of a thread's bytes, which budgets rest on. */
#include "base/arena.h"
#include "unit.h"

const char *const unit_name = "memory";

START_TEST(freeing_through_a_callback_is_counted) {
    Arena arena = {0};
    int64_t start = mem_growth;
    arena_defer(&arena, free, mem_alloc(MB));
    arena_release(&arena);
    ck_assert_int_eq(mem_growth, start);
}

START_TEST(what_a_library_allocated_counts_until_it_is_freed) {
    int64_t start = mem_growth;
    void *memory = mem_adopt(malloc(MB));
    int64_t held = mem_growth - start;
    free(memory);
    free(mem_adopt(NULL));
    ck_assert_int_ge(held, MB);
    ck_assert_int_eq(mem_growth, start);
}

void unit_add_tests(TCase *tests) {
    tcase_add_test(tests, freeing_through_a_callback_is_counted);
    tcase_add_test(tests, what_a_library_allocated_counts_until_it_is_freed);
}
