/* functions/math_random.c: random numbers, from Blackman and Vigna's xoroshiro128**.
 * Each connection has its own thread, and so its own sequence. Not for secrets. */
#include "base/split_mix.h"
#include "functions/numbers.h"

enum { FRACTION_BITS = 52 };

static _Thread_local uint64_t state[2];

static uint64_t rotate(uint64_t word, int bits) { return word << bits | word >> (64 - bits); }

static void seed_with(uint64_t seed) {
    for (size_t i = 0; i < COUNT_OF(state); i++) state[i] = split_mix(&seed);
}

static bool random_fraction(Call *call, const Datum *args, Datum *out) {
    if (!state[0] && !state[1])
        seed_with((uint64_t)clock_wall_us() ^ rotate((uint64_t)clock_monotonic_ns(), 32) ^
                  (uintptr_t)state);
    uint64_t word = rotate(state[0] * 5, 7) * 9, mixed = state[0] ^ state[1];
    state[0] = rotate(state[0], 24) ^ mixed ^ mixed << 16;
    state[1] = rotate(mixed, 37);
    return return_float(ldexp((double)(word >> (64 - FRACTION_BITS)), -FRACTION_BITS), out);
}

static bool set_seed(Call *call, const Datum *args, Datum *out) {
    if (!(fabs(args[0].f) <= 1))
        return bad_parameter(call, "setseed parameter %g is out of allowed range [-1,1]",
                             args[0].f);
    seed_with((uint64_t)(int64_t)(args[0].f * (ldexp(1, FRACTION_BITS) - 1)));
    return return_int(0, out);
}

static const Func rows[] = {
    {SIG("random", TYPE_FLOAT8, TYPE_NONE), .scalar = random_fraction, .volatility = FUNC_VOLATILE,
     DOC("A random number, at least 0 and less than 1.", "floor(random())", "0")},
    {SIG("setseed", TYPE_VOID, TYPE_FLOAT8), .scalar = set_seed, .volatility = FUNC_VOLATILE,
     DOC("Restarts this connection's random numbers from a seed between -1 and 1.", "setseed(0.5)",
         "")},
};

FUNC_TABLE(math_random_funcs, rows);
