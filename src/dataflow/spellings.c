#include "dataflow/spellings.h"

void spellings_add(Spellings *spellings, Bytes bytes, int64_t count) {
    size_t at = 0;
    while (at < spellings->len && !bytes_equal(held_bytes(&spellings->items[at].bytes), bytes))
        at++;
    if (at == spellings->len) {
        spellings->items = mem_resize(spellings->items, ++spellings->len * sizeof(Spelling));
        spellings->items[at] = (Spelling){0};
        held_set(&spellings->items[at].bytes, bytes);
    }
    Spelling *spelling = &spellings->items[at];
    spelling->count += count;
    if (spelling->count) return;
    held_clear(&spelling->bytes);
    *spelling = spellings->items[--spellings->len];
}

Bytes spellings_least(const Spellings *spellings) {
    Bytes least = {0};
    for (size_t i = 0; i < spellings->len; i++) {
        Bytes bytes = held_bytes(&spellings->items[i].bytes);
        if (!i || bytes_compare(bytes, least) < 0) least = bytes;
    }
    return least;
}

void spellings_save(const Spellings *spellings, Buf *out) {
    buf_put_uint(out, spellings->len);
    for (size_t i = 0; i < spellings->len; i++) {
        buf_put_bytes(out, held_bytes(&spellings->items[i].bytes));
        buf_put_int(out, spellings->items[i].count);
    }
}

void spellings_load(Spellings *spellings, Reader *in) {
    for (size_t left = reader_count(in); left; left--) {
        Bytes bytes = reader_bytes(in);
        spellings_add(spellings, bytes, reader_int(in));
    }
}

void spellings_release(Spellings *spellings) {
    for (size_t i = 0; i < spellings->len; i++) held_clear(&spellings->items[i].bytes);
    free(spellings->items);
}
