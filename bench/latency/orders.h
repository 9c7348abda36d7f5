/* bench/latency/orders.h: the input, and the results that each pipeline must give for it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Orders are numbered from 0. Those of a burst share their event time, and are due together. */
enum { BURST_ORDERS = 10, WINDOW_ORDERS = 1000, WINDOW_CUSTOMERS = 100, MESSAGE_BYTES = 160 };

typedef struct Workload {
    bool is_avro, is_windowed;
    bool is_relayed; /* The results are copies of the orders that would cause them. */
    int orders;
} Workload;

enum { RESULT_FIELDS = 4 };

typedef struct Result {
    int cause;                     /* The order that lets an engine give it. */
    int64_t fields[RESULT_FIELDS]; /* The first is an order's id, which no other result has. */
} Result;

typedef struct Results {
    Result *items; /* In order of their first field, and so of their cause. The caller frees it. */
    size_t len;
} Results;

int order_customer(int id);
int order_encode(const Workload *workload, int id, char out[MESSAGE_BYTES]); /* Gives the length. */

Results results_expected(const Workload *workload);

/* The result that a message holds, or NULL if it is not exactly one of them. */
const Result *results_find(const Results *results, const Workload *workload, const char *message,
                           size_t len);
