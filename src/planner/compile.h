/* planner/compile.h: from a bound query to a physical plan. */
#pragma once

#include "planner/rel.h"

/* What the planner may ask about the data. Each callback may be NULL. */
typedef struct PlanData {
    void *context;
    double (*rows)(void *context, ObjectId relation); /* An estimate. */
    /* True if a view's or index's stored rows do not reflect the caller's open transaction. */
    bool (*is_stale)(void *context, ObjectId relation);
    bool is_past; /* The plan starts at an earlier tick, of which indexes have no history. */
} PlanData;

typedef struct CompileInput {
    RelSpace *space;
    Rel *rel; /* Consumed. */
    IntList outputs;
    SortKeyList order;    /* Ignored for a maintained plan. */
    bool maintained;      /* It runs for many ticks, not once. */
    bool is_subscription; /* A view may be replaced under it, so it takes nothing for granted. */
    bool repeatable;      /* Though it runs once, a LIMIT picks the tied rows that a view would. */
    const Catalog *catalog;
    PlanData data;
    const Env *env; /* For folding constants. Parameters and the clock are not folded. */
} CompileInput;

typedef struct Compiled {
    const Plan *plan;   /* In the space's arena. */
    bool has_key;       /* Proved: no two rows agree on `key`, where NULLs count as equal. */
    IntList key;        /* Positions in the output; empty for at most one row. */
    LIST(IntList) keys; /* Every proved key, of which `key` is the shortest. */
} Compiled;

MUST_USE bool compile_query(const CompileInput *input, Compiled *out, Error *err);
