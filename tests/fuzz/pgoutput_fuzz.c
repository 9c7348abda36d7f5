/* The decoder of PostgreSQL's logical replication: one message. */
#include "formats/pgoutput.h"
#include "fuzz.h"
#include "values/utf8.h"

#define EIGHT "\0\0\0\0\0\0\0\1"
#define DATA "w" EIGHT EIGHT EIGHT
#define OID "\0\0\x40\0"
#define TUPLE "\0\3t\0\0\0\2\xc3\xa9nu"

void fuzz_make_seeds(Arena *arena) {
    const Bytes seeds[] = {
        RAW("k" EIGHT EIGHT "\1"),
        RAW(DATA "B" EIGHT EIGHT OID),
        RAW(DATA "C\0" EIGHT EIGHT EIGHT),
        RAW(DATA "R" OID "public\0t\0d\0\1\1id\0\0\0\0\x17\xff\xff\xff\xff"),
        RAW(DATA "R" OID "\0\0f\0\1\0\0" OID OID),
        RAW(DATA "I" OID "N" TUPLE),
        RAW(DATA "U" OID "K" TUPLE "N" TUPLE),
        RAW(DATA "D" OID "O" TUPLE),
        RAW(DATA "T\0\0\0\2\0" OID OID),
    };
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        PgoutputMessage message;
        Error err;
        if (!pgoutput_decode(seeds[i], arena, &message, &err)) abort();
        fuzz_add_seed(RAW(""), seeds[i]);
    }
}

static void check_tuple(const PgoutputTuple *tuple) {
    for (size_t i = 0; i < tuple->len; i++) {
        const PgoutputValue *value = &tuple->items[i];
        if (value->kind == PGOUTPUT_TEXT ? !utf8_is_valid(value->text) : value->text.len) abort();
    }
}

void fuzz_one(Reader *input, Arena *arena) {
    PgoutputMessage message;
    Error err;
    if (!pgoutput_decode(reader_take(input, input->left), arena, &message, &err)) return;
    for (size_t i = 0; i < message.columns.len; i++)
        if (!utf8_is_valid(bytes_of_str(message.columns.items[i].name))) abort();
    if (message.kind == PGOUTPUT_DELETE && !message.old_kind) abort();
    check_tuple(&message.old);
    check_tuple(&message.new);
}
