#include "sources/dead_letter.h"

Batch dead_letter_rows(const Object *source, const DeadLetter *letters, size_t count,
                       int64_t received_at, Arena *arena) {
    static const Type types[DEAD_LETTER_WIDTH] = {
        [DEAD_LETTER_SOURCE] = {TYPE_TEXT, -1},
        [DEAD_LETTER_RECEIVED_AT] = {TYPE_TIMESTAMPTZ, -1},
        [DEAD_LETTER_PARTITION] = {TYPE_INT4, -1},
        [DEAD_LETTER_OFFSET] = {TYPE_INT8, -1},
        [DEAD_LETTER_KEY] = {TYPE_BYTEA, -1},
        [DEAD_LETTER_VALUE] = {TYPE_BYTEA, -1},
        [DEAD_LETTER_REASON] = {TYPE_TEXT, -1},
        [DEAD_LETTER_ERROR] = {TYPE_TEXT, -1},
        [DEAD_LETTER_SOURCE_ID] = {TYPE_INT8, -1}};
    Batch batch = batch_new(arena, types, DEAD_LETTER_WIDTH, count);
    Bytes name = arena_bytes(arena, bytes_of_str(source->name));
    for (; batch.len < count; batch.len++) {
        const DeadLetter *letter = &letters[batch.len];
        Bytes key = letter->record->key, value = letter->record->value;
        const Datum row[DEAD_LETTER_WIDTH] = {
            [DEAD_LETTER_SOURCE].bytes = name,
            [DEAD_LETTER_RECEIVED_AT].i = received_at,
            [DEAD_LETTER_PARTITION].i = letter->record->partition,
            [DEAD_LETTER_OFFSET].i = letter->record->offset,
            [DEAD_LETTER_KEY].bytes = bytes_of(key.ptr, MIN(key.len, VALUE_MAX_BYTES)),
            [DEAD_LETTER_VALUE].bytes = bytes_of(value.ptr, MIN(value.len, VALUE_MAX_BYTES)),
            [DEAD_LETTER_REASON].bytes = bytes_of_str(letter->reason),
            [DEAD_LETTER_ERROR].bytes = bytes_of_str(letter->error),
            [DEAD_LETTER_SOURCE_ID].i = source->id};
        for (int c = 0; c < DEAD_LETTER_WIDTH; c++) batch.columns[c].values[batch.len] = row[c];
        batch.columns[DEAD_LETTER_PARTITION].nulls[batch.len] = letter->record->partition < 0;
        batch.columns[DEAD_LETTER_OFFSET].nulls[batch.len] = letter->record->partition < 0;
        batch.columns[DEAD_LETTER_KEY].nulls[batch.len] = !key.ptr;
        batch.columns[DEAD_LETTER_VALUE].nulls[batch.len] = !value.ptr;
    }
    return batch;
}
