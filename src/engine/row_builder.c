#include "engine/row_builder.h"

enum { BUILDER_ROWS = 64 };

RowBuilder row_builder_for(Arena *arena, const ResultColumnList *columns) {
    RowBuilder builder = {arena};
    for (size_t i = 0; i < columns->len; i++)
        list_push(arena, &builder.types, columns->items[i].type);
    return builder;
}

void row_builder_add(RowBuilder *builder, const Param *cells) {
    BatchList *batches = &builder->batches;
    if (!batches->len || batches->items[batches->len - 1].len == BUILDER_ROWS)
        list_push(
            builder->arena, batches,
            batch_new(builder->arena, builder->types.items, builder->types.len, BUILDER_ROWS));
    Batch *batch = &batches->items[batches->len - 1];
    for (size_t c = 0; c < batch->width; c++) {
        Vec *vec = &batch->columns[c];
        vec->nulls[batch->len] = cells[c].is_null;
        vec->values[batch->len] =
            cells[c].is_null ? (Datum){0} : datum_copy(builder->arena, vec->type, cells[c].value);
    }
    batch->len++;
}
