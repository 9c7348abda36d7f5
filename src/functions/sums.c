/* functions/sums.c: sums of numerics by scale, and the stored forms of wide integers. */
#include "functions/sums.h"

/* Zigzag LEB128, as buf_put_int writes 64 bits. */
void int128_save(Int128 value, Buf *out) {
    Uint128 bits = (Uint128)value << 1 ^ (Uint128)(value >> 127);
    uint8_t *at = buf_reserve(out, (size_t)2 * VARINT_MAX);
    for (; bits > UINT64_MAX; bits >>= 7) *at++ = (uint8_t)(bits | 0x80);
    out->len = (size_t)(varint_write(at, (uint64_t)bits) - out->data);
}

Int128 int128_load(Reader *in) {
    Uint128 bits = 0;
    for (int shift = 0; shift < 128 && in->left; shift += 7) {
        uint8_t byte = *in->at++;
        in->left--;
        bits |= (Uint128)(byte & 0x7f) << shift;
        if (byte < 0x80) return (Int128)(bits >> 1 ^ -(bits & 1));
    }
    in->failed = true;
    return 0;
}

/* The magnitude's length, with the value's sign, then its bytes from the least. */
void bigint_save(const mpz_t value, Buf *out) {
    size_t len = mpz_sgn(value) ? mpz_sizeinbase(value, 256) : 0;
    buf_put_int(out, mpz_sgn(value) * (int64_t)len);
    mpz_export(buf_reserve(out, len), NULL, -1, 1, 0, 0, value);
    out->len += len;
}

void bigint_load(mpz_t value, Reader *in) {
    int64_t len = reader_int(in);
    Bytes magnitude = reader_take(in, len < 0 ? -(size_t)len : (size_t)len);
    mpz_import(value, magnitude.len, -1, 1, 0, 0, magnitude.ptr);
    if (len < 0) mpz_neg(value, value);
}

/* A list with one node per scale. NaN and the infinities count under minus their tags. */
struct ScaleSums {
    ScaleSums *next;
    int scale;
    int64_t count;
    mpz_t sum, squares;
};

static ScaleSums *node_new(int scale) {
    ScaleSums *node = mem_zalloc(sizeof *node);
    node->scale = scale;
    mpz_inits(node->sum, node->squares, NULL);
    return node;
}

static ScaleSums *node_free(ScaleSums *node) {
    ScaleSums *next = node->next;
    mpz_clears(node->sum, node->squares, NULL);
    free(node);
    return next;
}

static void add_multiple(mpz_t sum, const mpz_t term, int64_t weight) {
    if (weight < 0)
        mpz_submul_ui(sum, term, -(uint64_t)weight);
    else
        mpz_addmul_ui(sum, term, (uint64_t)weight);
}

static void node_add(ScaleSums *node, const mpz_t term, int64_t weight, bool with_squares) {
    add_multiple(node->sum, term, weight);
    if (!with_squares) return;
    if (weight == 1) {
        mpz_addmul(node->squares, term, term);
        return;
    }
    mpz_t square;
    mpz_init(square);
    mpz_mul(square, term, term);
    add_multiple(node->squares, square, weight);
    mpz_clear(square);
}

void scale_sums_add(ScaleSums **sums, Numeric value, int64_t weight, int64_t count,
                    bool with_squares) {
    int scale = numeric_is_finite(value) ? numeric_scale(value) : -numeric_tag(value);
    while (*sums && (*sums)->scale != scale) sums = &(*sums)->next;
    if (!*sums) *sums = node_new(scale);
    ScaleSums *node = *sums;
    count_add(&node->count, count);
    if (numeric_is_small(value)) {
        Int128 coefficient = numeric_coefficient(value),
               magnitude = coefficient < 0 ? -coefficient : coefficient;
        mp_limb_t limbs[] = {(mp_limb_t)magnitude, (mp_limb_t)(magnitude >> 64)};
        mpz_t term;
        node_add(node, mpz_roinit_n(term, limbs, coefficient < 0 ? -2 : 2), weight, with_squares);
    } else if (numeric_is_wide(value)) {
        Decimal term = decimal_of(value);
        node_add(node, term.coefficient, weight, with_squares);
        decimal_free(&term);
    }
    if (!node->count && !mpz_sgn(node->sum) && !mpz_sgn(node->squares)) *sums = node_free(node);
}

bool scale_sums_are_finite(const ScaleSums *sums, Numeric *special) {
    bool finite = true;
    for (; sums; sums = sums->next) {
        if (sums->scale >= 0) continue;
        *special = finite ? numeric_special(-sums->scale) : numeric_nan();
        finite = false;
    }
    return finite;
}

Decimal scale_sums_total(const ScaleSums *sums, bool of_squares) {
    Decimal total = decimal_of(numeric_from_int64(0));
    for (; sums; sums = sums->next) {
        Decimal part = {.scale = of_squares ? 2 * sums->scale : sums->scale};
        mpz_init_set(part.coefficient, of_squares ? sums->squares : sums->sum);
        decimal_align(&total, &part);
        mpz_add(total.coefficient, total.coefficient, part.coefficient);
        decimal_free(&part);
    }
    return total;
}

void scale_sums_save(const ScaleSums *sums, Buf *out) {
    size_t count = 0;
    for (const ScaleSums *node = sums; node; node = node->next) count++;
    buf_put_uint(out, count);
    for (; sums; sums = sums->next) {
        buf_put_int(out, sums->scale);
        buf_put_int(out, sums->count);
        bigint_save(sums->sum, out);
        bigint_save(sums->squares, out);
    }
}

ScaleSums *scale_sums_load(Reader *in) {
    ScaleSums *sums = NULL, **link = &sums;
    for (size_t left = reader_count(in); left; left--) {
        ScaleSums *node = *link = node_new((int)reader_int(in));
        node->count = reader_int(in);
        bigint_load(node->sum, in);
        bigint_load(node->squares, in);
        link = &node->next;
    }
    return sums;
}

void scale_sums_free(ScaleSums *sums) {
    while (sums) sums = node_free(sums);
}
