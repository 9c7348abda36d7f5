#include "fuzz.h"

#include "cli/files.h"
#include "values/utf8.h"

#include <stdio.h>
#include <sys/stat.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const TextStyle utc;
static const char *corpus;
static char *folder;

void fuzz_require(bool holds, const char *problem, const char *text) {
    if (holds) return;
    fprintf(stderr, "%s: %s\n", problem, text);
    abort();
}

static void remove_folder(void) { temp_dir_remove(folder); }

const char *fuzz_folder(void) {
    Error err = {0};
    if (folder) return folder;
    folder = temp_dir_make(&err);
    fuzz_require(folder && !atexit(remove_folder), "no folder", err.message);
    return folder;
}

void fuzz_add_seed(Bytes choices, Bytes rest) {
    static int count;
    Buf path = {0};
    buf_printf(&path, "%s/seed-%d", corpus, count++);
    FILE *file = fopen(buf_cstr(&path), "w");
    fuzz_require(file && fwrite(choices.ptr, 1, choices.len, file) == choices.len &&
                     fwrite(rest.ptr, 1, rest.len, file) == rest.len && !fclose(file),
                 "cannot write", buf_cstr(&path));
    buf_free(&path);
}

Type fuzz_choose_type(Reader *input) {
    static const struct {
        TypeId id;
        int args[2];
        size_t count;
    } types[] = {{TYPE_JSONB},
                 {TYPE_JSON},
                 {TYPE_TEXT},
                 {TYPE_VARCHAR, {5}, 1},
                 {TYPE_BPCHAR, {3}, 1},
                 {TYPE_BYTEA},
                 {TYPE_BOOL},
                 {TYPE_INT2},
                 {TYPE_INT4},
                 {TYPE_INT8},
                 {TYPE_FLOAT4},
                 {TYPE_FLOAT8},
                 {TYPE_NUMERIC},
                 {TYPE_NUMERIC, {38, 10}, 2},
                 {TYPE_NUMERIC, {4, -2}, 2},
                 {TYPE_UUID},
                 {TYPE_DATE},
                 {TYPE_TIME},
                 {TYPE_TIMESTAMP},
                 {TYPE_TIMESTAMPTZ},
                 {TYPE_TIMESTAMPTZ, {3}, 1},
                 {TYPE_INTERVAL}};
    _Static_assert(FUZZ_TYPE_COUNT == 2 * COUNT_OF(types), "each type and its array");
    size_t choice = fuzz_choose(input, FUZZ_TYPE_COUNT), i = choice % COUNT_OF(types);
    Type type = type_of(types[i].id);
    Error err;
    if (types[i].count)
        fuzz_require(type_modifier(type.id, types[i].args, types[i].count, &type.mod, &err),
                     "bad modifier", err.message);
    if (choice != i) type.id = type_info(type.id)->array;
    return type;
}

const char *fuzz_check_error(const Error *err) {
    fuzz_require(*err->message && utf8_is_valid(bytes_of_str(err->message)) &&
                     utf8_is_valid(bytes_of_str(err->detail)),
                 "an error is empty or not UTF-8", err->message);
    return err->message;
}

void fuzz_check_value(Type type, Datum value, Arena *arena) {
    Buf text = {.arena = arena}, again = text;
    Error err;
    datum_print(type, value, &utc, &text);
    const char *printed = buf_cstr(&text);
    fuzz_require(utf8_is_valid(buf_bytes(&text)), "a value is not UTF-8", printed);
    fuzz_require(datum_parse(type, buf_bytes(&text), &utc, arena, &value, &err),
                 "a value is not one of its type", printed);
    datum_print(type, value, &utc, &again);
    fuzz_require(!strcmp(printed, buf_cstr(&again)), "a value reads back as another", printed);
}

const char *fuzz_check_row(const DecoderSpec *spec, const Batch *batch, size_t row, Arena *arena) {
    for (size_t i = 0; i < batch->width; i++) {
        const DecoderColumn *column = &spec->columns.items[i];
        if (batch->columns[i].nulls[row])
            fuzz_require(!column->not_null, "a NOT NULL column is NULL", column->name);
        else
            fuzz_check_value(column->type, batch->columns[i].values[row], arena);
    }
    Buf text = {.arena = arena};
    batch_print_row(batch, row, &utc, &text);
    return buf_cstr(&text);
}

/* The row as text, or else the error. */
static const char *decode(Decoder *decoder, const DecoderSpec *spec, Bytes record, Arena *arena) {
    TypeList types = {0};
    for (size_t i = 0; i < spec->columns.len; i++)
        list_push(arena, &types, spec->columns.items[i].type);
    Batch batch = batch_new(arena, types.items, types.len, 1);
    Error err = {0};
    return decoder->decode(decoder, record, batch.columns, 0, arena, &err)
               ? fuzz_check_row(spec, &batch, 0, arena)
               : arena_strdup(arena, fuzz_check_error(&err));
}

void fuzz_decode(const Format *format, DecoderSpec *spec, Reader *input, Arena *arena) {
    for (size_t i = 0; i < spec->columns.len; i++) spec->columns.items[i].position = (int)i;
    Error err = {0};
    Decoder *decoder = format->open(spec, arena, &err);
    if (!decoder) {
        fuzz_check_error(&err);
        return;
    }
    Bytes record = reader_take(input, input->left);
    const char *first = decode(decoder, spec, record, arena);
    fuzz_require(!strcmp(first, decode(decoder, spec, record, arena)), "a second reading differs",
                 first);
}

/* The last argument is the corpus's folder, or else an input to repeat. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    struct stat status;
    corpus = (*argv)[*argc - 1];
    Arena arena = {0};
    if (!stat(corpus, &status) && S_ISDIR(status.st_mode)) fuzz_make_seeds(&arena);
    arena_release(&arena);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Reader input = reader_of(bytes_of(data, size));
    fuzz_one(&input, &arena);
    arena_release(&arena);
    return 0;
}
