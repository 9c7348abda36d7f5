/* engine/row_builder.h: batches made a row at a time, for SHOW and the system relations. */
#pragma once

#include "planner/planner.h"

typedef struct RowBuilder {
    Arena *arena;
    TypeList types;
    BatchList batches;
} RowBuilder;

RowBuilder row_builder_for(Arena *arena, const ResultColumnList *columns);

/* Copies one cell per column. */
void row_builder_add(RowBuilder *builder, const Param *cells);

static inline Param cell_null(void) { return (Param){.is_null = true}; }
static inline Param cell_int(int64_t value) { return (Param){.value.i = value}; }
static inline Param cell_float(double value) { return (Param){.value.f = value}; }
static inline Param cell_text(const char *text) {
    return text ? (Param){.value.bytes = bytes_of_str(text)} : cell_null();
}
static inline Param cell_at(const Batch *batch, size_t column, size_t row) {
    const Vec *vec = &batch->columns[column];
    return vec->nulls[row] ? cell_null() : (Param){.value = vec->values[row]};
}
