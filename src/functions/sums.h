/* functions/sums.h: exact sums that any of their terms can be taken out of again.
 * Contract: a zeroed sum is empty. What it reports does not depend on the order of its terms.
 * Each stays within its struct until 128 bits are not enough, and then holds heap memory. */
#pragma once

#include "functions/numbers.h"

/* How the aggregates' rows are written. */
#define AGGREGATE(name, result, ...) SIG(name, result, __VA_ARGS__), .kind = FUNC_AGGREGATE
#define OVER_VALUES(call, values) "(SELECT " call " FROM (VALUES " values ") AS t (x))"
#define OVER_1_2_6(name, type) OVER_VALUES(name "(x)", "(1::" #type "), (2), (6)")

/* Defines `step_rows`, an Accumulator's `add` around `step(State *, args, row, weight)`. */
#define ADD_ROWS(step)                                                                             \
    static void step##_rows(uint8_t *const *states, size_t offset, const Vec *args,                \
                            const int64_t *weights, size_t len) {                                  \
        for (size_t i = 0; i < len; i++)                                                           \
            if (weights[i]) step((void *)(states[i] + offset), args, i, weights[i]);               \
    }

/* Wraps, so a count that overflows on the way is right again once the excess has gone. */
static inline void count_add(int64_t *count, int64_t weight) {
    *count = weight_add(*count, weight);
}

/* Cannot overflow while the weights' sum fits in 64 bits. */
static inline void total_add(Int128 *total, int64_t value, int64_t weight) {
    *total = (Int128)((Uint128)*total + (Uint128)((Int128)value * weight));
}

void int128_save(Int128 value, Buf *out);
Int128 int128_load(Reader *in);
void bigint_save(const mpz_t value, Buf *out);
void bigint_load(mpz_t value, Reader *in);

/* Numerics of any scale: their count, sum and perhaps sum of squares for each scale, so that the
 * total has the greatest scale among the terms that remain. NULL is empty. */
typedef struct ScaleSums ScaleSums;

/* Adds `count` terms, `weight` times the value in all. */
void scale_sums_add(ScaleSums **sums, Numeric value, int64_t weight, int64_t count,
                    bool with_squares);
/* False, with NaN or an infinity in `special`, unless every term is finite. */
bool scale_sums_are_finite(const ScaleSums *sums, Numeric *special);
Decimal scale_sums_total(const ScaleSums *sums, bool of_squares);
void scale_sums_save(const ScaleSums *sums, Buf *out);
ScaleSums *scale_sums_load(Reader *in);
void scale_sums_free(ScaleSums *sums);

/* `mantissa * 2^exponent`. */
typedef struct Dyadic {
    mpz_t mantissa;
    int exponent;
} Dyadic;

/* A sum of finite floats, or of their products: `window * 2^exponent + rest`. */
typedef struct BinarySum {
    Int128 window;
    Dyadic *rest;
    int exponent;
} BinarySum;

void binary_sum_add_product(BinarySum *sum, double a, double b, int64_t weight);
/* `products - a * b / count`, rounded once: the sum of products of deviations from the means. */
double binary_sum_center(const BinarySum *products, const BinarySum *a, const BinarySum *b,
                         int64_t count);
void binary_sum_save(const BinarySum *sum, Buf *out);
void binary_sum_load(BinarySum *sum, Reader *in);
void binary_sum_free(BinarySum *sum);

/* A sum of any floats. */
typedef struct FloatSum {
    BinarySum finite;
    int64_t count;
    int64_t nans, infinities, minus_infinities, minus_zeroes;
} FloatSum;

static inline bool float_sum_is_finite(const FloatSum *sum) {
    return !sum->nans && !sum->infinities && !sum->minus_infinities;
}

void float_sum_add(FloatSum *sum, double value, int64_t weight);
void float_sum_merge(FloatSum *sum, const FloatSum *more, int64_t weight);
MUST_USE bool float_sum_round(const FloatSum *sum, TypeId type, Call *call, Datum *out);
MUST_USE bool float_sum_mean(const FloatSum *sum, Call *call,
                             Datum *out); /* NULL if it is empty. */
void float_sum_save(const FloatSum *sum, Buf *out);
void float_sum_load(FloatSum *sum, Reader *in);
