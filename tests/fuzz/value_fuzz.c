/* The text and binary input of every type. A value must come back from each of its forms. */
#include "fuzz.h"
#include "samples.h"
#include "values/encoding.h"
#include "values/timezone.h"
#include "values/utf8.h"

static const char *const more_texts[] = {"7",
                                         "t",
                                         "\\x00ff",
                                         "1 2",
                                         "12:34:56.789",
                                         "{\"a\": [1.5e3, \"\\u00e9\", null], \"\": {}}",
                                         "{{\"a\\\"\",NULL},{1,2}}",
                                         "(1,\"a b\",)",
                                         "4713-01-01 BC",
                                         "J2451187",
                                         "NaN"};

/* The table's types, and then those with modifiers. */
static Type choose_type(Reader *input) {
    size_t choice = fuzz_choose(input, type_count + 1);
    Type modified = fuzz_choose_type(input);
    return choice < type_count ? type_of(type_table[choice].id) : modified;
}

static void add_seeds(uint8_t choice, const char *text, Arena *arena) {
    Type type = type_of(type_table[choice].id);
    Buf binary = {.arena = arena};
    Datum value;
    Error err;
    if (type_is_array(type.id) && *text != '{' && *text != '[')
        text = arena_printf(arena, "{\"%s\"}", text);
    if (!datum_parse(type, bytes_of_str(text), &(TextStyle){0}, arena, &value, &err)) return;
    fuzz_add_seed(bytes_of((uint8_t[]){choice, 0, false}, 3), bytes_of_str(text));
    datum_send(type, value, &binary);
    fuzz_add_seed(bytes_of((uint8_t[]){choice, 0, true}, 3),
                  bytes_of(buf_cstr(&binary), binary.len));
}

void fuzz_make_seeds(Arena *arena) {
    fuzz_require(type_count < UINT8_MAX, "a byte cannot choose", "every type");
    for (size_t t = 0; t < type_count; t++) {
        if (!type_table[t].forms) continue;
        for (size_t i = 0; i < COUNT_OF(sample_texts); i++)
            add_seeds((uint8_t)t, sample_texts[i], arena);
        for (size_t i = 0; i < COUNT_OF(more_texts); i++)
            add_seeds((uint8_t)t, more_texts[i], arena);
    }
}

static Bytes sent(Type type, Datum value, Arena *arena) {
    Buf binary = {.arena = arena};
    datum_send(type, value, &binary);
    return buf_bytes(&binary);
}

static void check_forms(Type type, Datum value, Arena *arena) {
    const char *name = type_info(type.id)->name;
    Bytes binary = sent(type, value, arena);
    Buf stored = {.arena = arena};
    Datum again;
    bool is_null;
    Error err;
    fuzz_require(datum_receive(type, binary, arena, &again, &err) &&
                     bytes_equal(binary, sent(type, again, arena)),
                 "a value does not come back from its binary form", name);
    exact_put(&stored, type, &value);
    buf_reserve(&stored, ENCODING_SLACK);
    fuzz_require(exact_get(stored.data, type, &again, &is_null) == stored.data + stored.len &&
                     !is_null && bytes_equal(binary, sent(type, again, arena)),
                 "a value does not come back from its stored form", name);
    fuzz_check_value(type, value, arena);
}

void fuzz_one(Reader *input, Arena *arena) {
    Type type = choose_type(input);
    size_t form = fuzz_choose(input, 3);
    Error err = {0};
    TextStyle style = {form == 2 ? timezone_find("America/New_York", &err) : NULL, .has_now = true};
    Bytes bytes = reader_take(input, input->left);
    Datum value;
    if (!type_info(type.id)->forms || (form != 1 && !utf8_is_valid(bytes))) return;
    if (form == 1 ? datum_receive(type, bytes, arena, &value, &err)
                  : datum_parse(type, bytes, &style, arena, &value, &err))
        check_forms(type, value, arena);
    else
        fuzz_check_error(&err);
}
