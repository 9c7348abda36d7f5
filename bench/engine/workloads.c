#include "workloads.h"

#include "mix.h"

enum { CUSTOMERS = 100000, ORDERS = 1000000, REGIONS = 1000, CENTS = 10000 };
enum { GAMES = 20000, SCORES = 1000000, POINTS = 1000000 };
enum { NODES = 100000, CLUSTER = 20 };

static int32_t below(uint64_t *seed, int32_t limit) {
    return (int32_t)(mix(*seed += MIX_STEP) % (uint64_t)limit);
}

static void make_order(int32_t id, uint64_t *seed, int32_t *values) {
    values[0] = id;
    values[1] = below(seed, CUSTOMERS);
    values[2] = below(seed, CENTS);
}

static void make_customer(int32_t id, uint64_t *seed, int32_t *values) {
    values[0] = id;
    values[1] = below(seed, REGIONS);
    values[2] = CENTS / 2 + below(seed, CENTS);
}

static void make_score(int32_t id, uint64_t *seed, int32_t *values) {
    values[0] = id;
    values[1] = below(seed, GAMES);
    values[2] = below(seed, POINTS);
}

/* Edges stay within a cluster, which bounds the closure and makes cycles common. */
static void make_edge(int32_t id, uint64_t *seed, int32_t *values) {
    values[0] = below(seed, NODES);
    values[1] = values[0] - values[0] % CLUSTER + below(seed, CLUSTER);
}

static const Workload workloads[] = {
    {"join",
     "CREATE TABLE orders (id int PRIMARY KEY, customer int NOT NULL, cents int NOT NULL);"
     "CREATE TABLE customers (id int PRIMARY KEY, region int NOT NULL, credit int NOT NULL);"
     "CREATE MATERIALIZED VIEW result AS"
     "  SELECT region, count(*), sum(cents) FROM orders JOIN customers c ON c.id = customer"
     "  WHERE cents <= credit GROUP BY region",
     {{"orders", ORDERS, 99, false, make_order}, {"customers", CUSTOMERS, 1, true, make_customer}},
     1000000},
    {"topk",
     "CREATE TABLE scores (id int PRIMARY KEY, game int NOT NULL, points int NOT NULL);"
     "CREATE MATERIALIZED VIEW result AS SELECT game, points, id FROM ("
     "  SELECT *, row_number() OVER (PARTITION BY game ORDER BY points DESC, id DESC) AS place"
     "  FROM scores) ranked WHERE place <= 5",
     {{"scores", SCORES, 100, false, make_score}},
     1000000},
    {"closure",
     "CREATE TABLE edges (source int NOT NULL, target int NOT NULL);"
     "CREATE MATERIALIZED VIEW result AS WITH RECURSIVE paths (source, target) AS ("
     "  SELECT source, target FROM edges"
     "  UNION SELECT p.source, e.target FROM paths p JOIN edges e ON e.source = p.target)"
     "  SELECT * FROM paths",
     {{"edges", NODES, 100, false, make_edge}},
     100000},
};

const Workload *workload_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        if (!strcmp(workloads[i].name, name)) return &workloads[i];
    return NULL;
}

typedef struct Generator {
    const Table *tables;
    RowChange *live[MAX_TABLES];
    int32_t next_id;
    uint64_t seed;
    Arena *arena;
} Generator;

static Step fill_tables(Generator *generator) {
    Step step = {0};
    for (int32_t t = 0; t < MAX_TABLES; t++) {
        const Table *table = &generator->tables[t];
        generator->live[t] = ARENA_ARRAY(generator->arena, RowChange, (size_t)table->rows);
        generator->next_id = MAX(generator->next_id, table->rows);
        for (int32_t id = 0; id < table->rows; id++) {
            RowChange *row = &generator->live[t][id];
            *row = (RowChange){t, .weight = 1};
            table->make_row(id, &generator->seed, row->values);
            list_push(generator->arena, &step, *row);
        }
    }
    return step;
}

static void change_any_row(Generator *generator, Step *step) {
    int t = below(&generator->seed, 100) >= generator->tables[0].percent;
    const Table *table = &generator->tables[t];
    RowChange *row = &generator->live[t][below(&generator->seed, table->rows)], old = *row;
    old.weight = -1;
    table->make_row(table->keeps_id ? old.values[0] : generator->next_id++, &generator->seed,
                    row->values);
    list_push(generator->arena, step, old);
    list_push(generator->arena, step, *row);
}

Steps workload_steps(const Workload *workload, size_t changes, size_t batch, Arena *arena) {
    Generator generator = {workload->tables, .seed = 1, .arena = arena};
    Steps steps = {0};
    list_push(arena, &steps, fill_tables(&generator));
    for (size_t made = 0; made < changes; made += batch) {
        Step step = {0};
        while (step.len < batch) change_any_row(&generator, &step);
        list_push(arena, &steps, step);
    }
    return steps;
}
