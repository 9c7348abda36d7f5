/* The JSON decoder: an object's fields, a whole record, or a key. */
#include "fuzz.h"
#include "samples.h"

enum { AS_FIELDS, AS_WHOLE, AS_KEY, MODE_COUNT };

static void add_seeds(const char *value, Arena *arena) {
    Bytes record = bytes_of_str(arena_printf(arena, "{\"x\":%s, \"Y\":\"b\",\"z\":[{}]}", value));
    for (int type = 0; type < FUZZ_TYPE_COUNT; type++)
        fuzz_add_seed(bytes_of((uint8_t[]){type, AS_FIELDS, 0}, 3), record);
}

void fuzz_make_seeds(Arena *arena) {
    for (size_t i = 0; i < COUNT_OF(sample_texts); i++)
        add_seeds(arena_printf(arena, "\"%s\"", sample_texts[i]), arena);
    add_seeds("1700000000.25", arena);
    add_seeds("[[1,null],[2e0,\"3\"]]", arena);
    add_seeds("{\"\\u00e9\\n\":[false,\"\\ud83d\\ude00\xc3\xa9\\\\x00\"]}", arena);
    fuzz_add_seed(RAW("\0\2\0"), RAW("\0\0\0\0\1\"key\""));
    fuzz_add_seed(RAW("\0\1\0"), RAW("\xef\xbb\xbf[1]"));
}

void fuzz_one(Reader *input, Arena *arena) {
    static const int64_t units[] = {0, 1, 1000, 1000000};
    Type type = fuzz_choose_type(input);
    size_t mode = fuzz_choose(input, MODE_COUNT);
    DecoderSpec spec = {.whole = mode == AS_WHOLE,
                        .is_key = mode == AS_KEY,
                        .epoch_unit_us = units[fuzz_choose(input, COUNT_OF(units))]};
    list_push(arena, &spec.columns,
              (DecoderColumn){"x", spec.whole ? type_of(TYPE_JSONB) : type, spec.is_key});
    if (mode == AS_FIELDS)
        list_push(arena, &spec.columns, (DecoderColumn){"y", type_of(TYPE_TEXT)});
    fuzz_decode(&json_format, &spec, input, arena);
}
