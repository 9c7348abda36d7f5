/* functions/aggregate_bits.c: the boolean and bitwise aggregates. AND and OR count the rows that
 * have each bit set; a boolean is an integer of one bit. */
#include "functions/sums.h"

typedef struct BitCounts {
    int64_t rows;
    int64_t set[];
} BitCounts;

static ALWAYS_INLINE void counts_add(int width, BitCounts *counts, int64_t value, int64_t weight) {
    count_add(&counts->rows, weight);
    for (uint64_t left = (uint64_t)value & UINT64_MAX >> (64 - width); left; left &= left - 1)
        count_add(&counts->set[__builtin_ctzll(left)], weight);
}

static bool counts_result(int width, bool in_all, const BitCounts *counts, Call *call, Datum *out) {
    if (!counts->rows) return call_return_null(call);
    uint64_t bits = 0;
    for (int i = 0; i < width; i++)
        bits |= (uint64_t)(in_all ? counts->set[i] == counts->rows : counts->set[i] != 0) << i;
    int unused = width == 1 ? 0 : 64 - width; /* An integer's top bit is its sign. */
    return return_int((int64_t)(bits << unused) >> unused, out);
}

static void counts_save(int width, const BitCounts *counts, Buf *out) {
    buf_put_int(out, counts->rows);
    for (int i = 0; i < width; i++) buf_put_int(out, counts->set[i]);
}

static void counts_load(int width, BitCounts *counts, Reader *in) {
    counts->rows = reader_int(in);
    for (int i = 0; i < width; i++) counts->set[i] = reader_int(in);
}

#define COMBINATION(name, width, in_all)                                                           \
    static bool name##_result(Call *call, const void *state, Datum *out) {                         \
        return counts_result(width, in_all, state, call, out);                                     \
    }                                                                                              \
    static const Accumulator name = {sizeof(BitCounts) + (width) * sizeof(int64_t),                \
                                     add_##width##_rows, name##_result, save_##width,              \
                                     load_##width};

#define FOR_WIDTH(width)                                                                           \
    static void add_##width(BitCounts *counts, const Vec *args, size_t row, int64_t weight) {      \
        counts_add(width, counts, args[0].values[row].i, weight);                                  \
    }                                                                                              \
    static void save_##width(const void *state, Buf *out) { counts_save(width, state, out); }      \
    static void load_##width(void *state, Reader *in) { counts_load(width, state, in); }           \
    ADD_ROWS(add_##width)                                                                          \
    COMBINATION(and_##width, width, true)                                                          \
    COMBINATION(or_##width, width, false)

FOR_WIDTH(1)
FOR_WIDTH(16)
FOR_WIDTH(32)
FOR_WIDTH(64)

/* Exclusive OR undoes itself, so its one slot holds the result. */
static void xor_add(BitCounts *counts, const Vec *args, size_t row, int64_t weight) {
    count_add(&counts->rows, weight);
    if (weight & 1) counts->set[0] ^= args[0].values[row].i;
}
ADD_ROWS(xor_add)

static bool xor_result(Call *call, const void *state, Datum *out) {
    const BitCounts *counts = state;
    return counts->rows ? return_int(counts->set[0], out) : call_return_null(call);
}

static const Accumulator parity = {sizeof(BitCounts) + sizeof(int64_t), xor_add_rows, xor_result,
                                   save_1, load_1};

#define TRUTH(name, state, doc, expect)                                                            \
    AGGREGATE(name, TYPE_BOOL, TYPE_BOOL),                                                         \
        .accumulator = &(state), .never_fails = true,                                              \
        DOC(doc, OVER_VALUES(name "(x)", "(true), (false)"), expect)
#define BITWISE(name, t, state, doc, expect)                                                       \
    AGGREGATE(name, TYPE_OF(t), TYPE_OF(t)),                                                       \
        .accumulator = &(state), .never_fails = true,                                              \
        DOC(doc, OVER_VALUES(name "(x)", "(12::" #t "), (10::" #t ")"), expect)

// clang-format off
#define BITWISE_ROWS(t, width) \
    {BITWISE("bit_and", t, and_##width, "Bitwise AND of the values.", "8")}, \
    {BITWISE("bit_or", t, or_##width, "Bitwise OR of the values.", "14")}, \
    {BITWISE("bit_xor", t, parity, "Bitwise exclusive OR of the values.", "6")}
// clang-format on

static const Func rows[] = {
    {TRUTH("bool_and", and_1, "Whether all the values are true.", "f")},
    {TRUTH("every", and_1, "Whether all the values are true.", "f")},
    {TRUTH("bool_or", or_1, "Whether any value is true.", "t")},
    BITWISE_ROWS(int2, 16),
    BITWISE_ROWS(int4, 32),
    BITWISE_ROWS(int8, 64),
};

FUNC_TABLE(aggregate_bits_funcs, rows);
