/* The messages of ENVELOPE CHANGES. One that is read is written again, and must read the same. */
#include "formats/changes.h"
#include "fuzz.h"
#include "samples.h"

#define HEADER "{\"writer\":\"w\",\"sequence\":7,\"timestamp\":1700000000000,"

void fuzz_make_seeds(Arena *arena) {
    for (size_t i = 0; i < COUNT_OF(sample_texts); i++) {
        Buf seed = {.arena = arena};
        buf_str(&seed, HEADER "\"columns\":[\"y\",\"extra\",\"x\"],\"changes\":[[-2,\"b\",{},");
        json_quote(bytes_of_str(sample_texts[i]), &seed);
        buf_str(&seed, "],[1,\"\",1,null]],\"ends_tick\":true}");
        for (int type = 0; type < FUZZ_TYPE_COUNT; type++)
            fuzz_add_seed(bytes_of((uint8_t[]){type}, 1), buf_bytes(&seed));
    }
}

/* The message as a sink would write it. */
static bool rewrite(Bytes message, const DecoderSpec *spec, Buf *out, Error *err) {
    JsonScan scan = json_scan_of(message, out->arena, err);
    ChangesHeader header;
    Batch rows;
    bool ends_tick;
    if (!changes_read_header(&scan, &header) ||
        !changes_read_rows(&scan, spec->columns.items, spec->columns.len, &rows, &ends_tick))
        return false;
    Buf scratch = {.arena = out->arena};
    changes_begin(&header, &(StringList){(const char *[]){"x", "y"}, 2}, out);
    for (size_t row = 0; row < rows.len; row++) {
        const char *text = fuzz_check_row(spec, &rows, row, out->arena);
        fuzz_require(rows.weights[row], "a change has no weight", text);
        changes_add(&rows, row, &scratch, out);
    }
    changes_end(ends_tick, out);
    return true;
}

void fuzz_one(Reader *input, Arena *arena) {
    DecoderSpec spec = {0};
    list_push(arena, &spec.columns, (DecoderColumn){"x", fuzz_choose_type(input)});
    list_push(arena, &spec.columns, (DecoderColumn){"y", type_of(TYPE_TEXT), true, .position = 1});
    Buf first = {.arena = arena}, second = first;
    Error err = {0};
    if (!rewrite(reader_take(input, input->left), &spec, &first, &err)) {
        fuzz_check_error(&err);
        return;
    }
    const char *text = buf_cstr(&first);
    fuzz_require(rewrite(buf_bytes(&first), &spec, &second, &err), err.message, text);
    fuzz_require(!strcmp(text, buf_cstr(&second)), "a message reads back as another", text);
}
