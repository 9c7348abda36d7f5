#include "engine/core/share_group.h"
#include "unit.h"

const char *const unit_name = "share_group";

static bool fill(void *calls, SharedTick *tick) {
    Batch batch = batch_new(&tick->arena, NULL, 0, 1);
    shared_tick_add(tick, &batch);
    return ++*(int *)calls;
}

static bool encode(void *calls, Buf *out, Error *err) {
    buf_printf(out, "call %d", ++*(int *)calls);
    return true;
}

static void check_encoding(SharedTick *tick, const char *form, int *calls, const char *expected) {
    Bytes bytes;
    Error err;
    ck_assert(
        shared_rows_encode(tick->batches.items, bytes_of_str(form), encode, calls, &bytes, &err));
    ck_assert(bytes_equal(bytes, bytes_of_str(expected)));
}

START_TEST(a_tick_is_filled_and_encoded_once) {
    ShareGroups groups = {0};
    ShareGroup *group = share_group_join(&groups, bytes_of_str("plan"));
    ShareGroup *other = share_group_join(&groups, bytes_of_str("another plan"));
    ck_assert_ptr_eq(share_group_join(&groups, bytes_of_str("plan")), group);
    int fills = 0, encodings = 0;
    ck_assert_ptr_null(share_group_tick(other, 1, fill, &fills));
    SharedTick *first = share_group_tick(group, 1, fill, &fills);
    SharedTick *second = share_group_tick(group, 1, fill, &fills);
    ck_assert_int_eq(fills, 1);
    check_encoding(first, "text", &encodings, "call 1");
    check_encoding(second, "binary", &encodings, "call 2");

    /* A member that lags far behind works alone, and what it holds stays valid. */
    for (int64_t stamp = 2; stamp < 1000; stamp++)
        shared_tick_release(share_group_tick(group, stamp, fill, &fills));
    ck_assert_ptr_null(share_group_tick(group, 2, fill, &fills));
    ck_assert_int_eq(fills, 999);
    check_encoding(second, "text", &encodings, "call 1");
    shared_tick_release(first);
    shared_tick_release(second);
    share_group_leave(group);
    share_group_leave(group);
    share_group_leave(other);
    ck_assert_uint_eq(groups.all.len, 0);
}

void unit_add_tests(TCase *tests) { tcase_add_test(tests, a_tick_is_filled_and_encoded_once); }
