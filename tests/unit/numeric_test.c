/* Numeric arithmetic and order against GMP's rationals, around the edges of the small form. */
#include "unit.h"
#include "values/encoding.h"
#include "values/numeric.h"

#include <gmp.h>

const char *const unit_name = "numeric";

enum { ROUNDS = 300 };

static Arena arena;
static Error err;
static mpq_t x, y, exact, actual;

static void set_up(void) { mpq_inits(x, y, exact, actual, NULL); }

static void tear_down(void) {
    mpq_clears(x, y, exact, actual, NULL);
    arena_release(&arena);
}

static Numeric random_numeric(uint64_t *seed, mpq_t value) {
    static const unsigned lengths[] = {2, 6, 20, 40}, scales[] = {1, 4, 45, 300};
    Buf digits = {.arena = &arena};
    if (unit_random(seed) % 2) buf_byte(&digits, '-');
    unsigned longest = lengths[unit_random(seed) % 4], greatest = scales[unit_random(seed) % 4];
    for (uint64_t left = 1 + unit_random(seed) % longest; left; left--)
        buf_byte(&digits, (uint8_t)('0' + unit_random(seed) % 10));
    if (unit_random(seed) % 16 == 0)
        for (int i = 0; i < 140; i++) buf_byte(&digits, '0');
    unsigned scale = (unsigned)(unit_random(seed) % greatest);
    mpz_set_str(mpq_numref(value), buf_cstr(&digits), 10);
    mpz_ui_pow_ui(mpq_denref(value), 10, scale);
    mpq_canonicalize(value);
    buf_printf(&digits, "e-%u", scale);
    Numeric n;
    ck_assert(numeric_parse(buf_bytes(&digits), &arena, &n, &err));
    return n;
}

/* `n` prints as `exact`, rounded half away from zero to `scale`, in the one form that it may have.
 */
static void check(Numeric n, int scale) {
    Buf text = {.arena = &arena}, digits = {.arena = &arena};
    numeric_print(n, &text);
    const char *point = strchr(buf_cstr(&text), '.');
    ck_assert_int_eq(point ? (int)strlen(point + 1) : 0, scale);
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] != '.') buf_byte(&digits, text.data[i]);
    mpz_t got, want;
    mpz_inits(got, want, NULL);
    mpz_set_str(got, buf_cstr(&digits), 10);
    mpq_abs(actual, exact);
    mpz_ui_pow_ui(want, 10, (unsigned)scale);
    mpz_mul(want, want, mpq_numref(actual));
    mpz_mul_2exp(want, want, 1);
    mpz_add(want, want, mpq_denref(actual));
    mpz_fdiv_q(want, want, mpq_denref(actual));
    mpz_fdiv_q_2exp(want, want, 1);
    mpz_mul_si(want, want, mpq_sgn(exact));
    ck_assert_msg(!mpz_cmp(got, want), "%s is wrong", buf_cstr(&text));
    ck_assert_int_eq(numeric_is_small(n), mpz_sizeinbase(got, 2) <= NUMERIC_SMALL_BITS &&
                                              scale <= NUMERIC_SMALL_SCALE_MAX);
    mpz_clears(got, want, NULL);
}

START_TEST(arithmetic_is_exact_or_rounded_once) {
    uint64_t seed = (uint64_t)_i;
    for (int round = 0; round < ROUNDS; round++) {
        Numeric a = random_numeric(&seed, x), b = random_numeric(&seed, y), n;
        int wider = MAX(numeric_scale(a), numeric_scale(b)), scale = (int)(unit_random(&seed) % 50);
        mpq_set(exact, x);
        ck_assert(numeric_round(a, scale, ROUND_NEAREST, &arena, &n, &err));
        check(n, scale);
        mpq_add(exact, x, y);
        ck_assert(numeric_add(a, b, &arena, &n, &err));
        check(n, wider);
        mpq_sub(exact, x, y);
        ck_assert(numeric_subtract(a, b, &arena, &n, &err));
        check(n, wider);
        mpq_mul(exact, x, y);
        ck_assert(numeric_multiply(a, b, &arena, &n, &err));
        check(n, numeric_scale(a) + numeric_scale(b));
        ck_assert_int_eq(numeric_divide(a, b, &arena, &n, &err), mpq_sgn(y) != 0);
        if (!mpq_sgn(y)) continue;
        mpq_div(exact, x, y);
        check(n, MAX(numeric_scale(n), wider));
    }
}
END_TEST

static int sign_of(int order) { return (order > 0) - (order < 0); }

static void check_order(Numeric a, Numeric b, int order) {
    Buf keys[] = {{.arena = &arena}, {.arena = &arena}};
    key_put(&keys[0], type_of(TYPE_NUMERIC), (SortKey){0}, &(Datum){.numeric = a});
    key_put(&keys[1], type_of(TYPE_NUMERIC), (SortKey){0}, &(Datum){.numeric = b});
    ck_assert_int_eq(sign_of(numeric_compare(a, b)), sign_of(order));
    ck_assert_int_eq(sign_of(bytes_compare(buf_bytes(&keys[0]), buf_bytes(&keys[1]))),
                     sign_of(order));
}

START_TEST(keys_and_comparison_follow_the_values) {
    uint64_t seed = (uint64_t)_i;
    for (int round = 0; round < ROUNDS; round++) {
        Numeric a = random_numeric(&seed, x), b = random_numeric(&seed, y), padded, next;
        check_order(a, b, mpq_cmp(x, y));
        int scale = numeric_scale(a) + (int)(unit_random(&seed) % 40);
        ck_assert(numeric_round(a, scale, ROUND_NEAREST, &arena, &padded, &err));
        check_order(a, padded, 0);
        ck_assert(numeric_add(a, numeric_make(1, scale, &arena), &arena, &next, &err));
        check_order(a, next, -1);
        check_order(numeric_infinity(-1), a, -1);
        check_order(numeric_infinity(1), a, 1);
    }
    check_order(numeric_nan(), numeric_infinity(1), 1);
}
END_TEST

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, arithmetic_is_exact_or_rounded_once, 0, 8);
    tcase_add_loop_test(tests, keys_and_comparison_follow_the_values, 0, 8);
}
