/* fuzz.h: what the libFuzzer targets share. An input's first bytes make choices, such as a
 * decoder's columns and schema, and the rest is what is read. */
#pragma once

#include "formats/decoder.h"

#define RAW(literal) bytes_of(literal, sizeof(literal) - 1)

/* Each target defines these two. */
void fuzz_make_seeds(Arena *arena);
void fuzz_one(Reader *input, Arena *arena);

/* Saves a first input, for fuzz_make_seeds. Each of `choices` is a byte for fuzz_choose. */
void fuzz_add_seed(Bytes choices, Bytes rest);

static inline size_t fuzz_choose(Reader *input, size_t count) {
    return (size_t)reader_be(input, 1) % count;
}

/* A column type, or an array of one. The choice 0 is jsonb, which takes any value. */
enum { FUZZ_TYPE_COUNT = 44 };
Type fuzz_choose_type(Reader *input);

void fuzz_require(bool holds, const char *problem, const char *text); /* Or else aborts. */

const char *fuzz_folder(void); /* A temporary one, until the process exits. */

void fuzz_check_value(Type type, Datum value, Arena *arena); /* It reads back from its text. */

/* Each gives its text, if the error can be stored or each value reads back from its own text. */
const char *fuzz_check_error(const Error *err);
const char *fuzz_check_row(const DecoderSpec *spec, const Batch *batch, size_t row, Arena *arena);

/* Decodes the rest of `input` twice, if `format` takes `spec`, and checks what it gives. Aborts
 * unless the decoder gives the same both times. */
void fuzz_decode(const Format *format, DecoderSpec *spec, Reader *input, Arena *arena);
