/* The CSV decoder: a line of two fields, or any line as an array. */
#include "fuzz.h"
#include "samples.h"

void fuzz_make_seeds(Arena *arena) {
    for (size_t i = 0; i < COUNT_OF(sample_texts); i++)
        for (int type = 0; type < FUZZ_TYPE_COUNT; type++)
            fuzz_add_seed(bytes_of((uint8_t[]){type, false}, 2),
                          bytes_of_str(arena_printf(arena, "\"%s\",b\r\n", sample_texts[i])));
    fuzz_add_seed(RAW("\0\1"), RAW("\xef\xbb\xbf,\"a\"\"\n\"c,\"\",\xc3\xa9"));
}

void fuzz_one(Reader *input, Arena *arena) {
    Type type = fuzz_choose_type(input);
    DecoderSpec spec = {.whole = fuzz_choose(input, 2), .delimiter = ','};
    list_push(arena, &spec.columns,
              (DecoderColumn){"x", spec.whole ? type_of(TYPE_TEXT_ARRAY) : type});
    if (!spec.whole)
        list_push(arena, &spec.columns, (DecoderColumn){"y", type_of(TYPE_TEXT), true});
    fuzz_decode(&csv_format, &spec, input, arena);
}
