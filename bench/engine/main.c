/* main.c: times Freshet's operators on one workload, or writes its steps out for the peers. */
#include "base/clock.h"
#include "circuit.h"

#include <stdio.h>
#include <time.h>

#define USAGE                                                                                      \
    "usage: engine run WORKLOAD BATCH WORKERS [CHANGES]\n"                                         \
    "       engine write WORKLOAD BATCH FILE [CHANGES]\n"                                          \
    "WORKLOAD is join, topk or closure, and BATCH is even.\n"

static _Noreturn void usage(void) {
    fputs(USAGE, stderr);
    exit(2);
}

static size_t positive(const char *text) {
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number <= 0 || number > INT32_MAX / 2) usage();
    return (size_t)number;
}

static int run(const Workload *workload, const Steps *steps, int workers) {
    Digest digest = {0};
    size_t changes = 0;
    Circuit *circuit = circuit_open(workload, workers);
    circuit_step(circuit, &steps->items[0], &digest);
    int64_t start = clock_monotonic_ns();
    clock_t cpu_start = clock();
    for (size_t i = 1; i < steps->len; i++) {
        circuit_step(circuit, &steps->items[i], &digest);
        changes += steps->items[i].len;
    }
    printf("{\"changes\": %zu, \"seconds\": %f, \"cpu_seconds\": %f, \"rows\": %lld, "
           "\"hash\": %llu}\n",
           changes, (double)(clock_monotonic_ns() - start) / NS_PER_SECOND,
           (double)(clock() - cpu_start) / CLOCKS_PER_SEC, (long long)digest.rows,
           (unsigned long long)digest.hash);
    circuit_close(circuit);
    return 0;
}

/* Native 32-bit words: for each step, its length and then its RowChanges. */
static int write_steps(const Steps *steps, const char *path) {
    FILE *file = fopen(path, "w");
    bool ok = file;
    for (size_t i = 0; ok && i < steps->len; i++) {
        const Step *step = &steps->items[i];
        ok = fwrite(&(uint32_t){(uint32_t)step->len}, sizeof(uint32_t), 1, file) &&
             fwrite(step->items, sizeof(RowChange), step->len, file) == step->len;
    }
    if (file && fclose(file)) ok = false;
    if (!ok) perror(path);
    return !ok;
}

int main(int argc, char **argv) {
    if (argc < 5 || argc > 6) usage();
    bool writes = !strcmp(argv[1], "write");
    const Workload *workload = workload_find(argv[2]);
    size_t batch = positive(argv[3]);
    if (!workload || batch % 2 || (!writes && strcmp(argv[1], "run") != 0)) usage();

    Arena arena = {0};
    size_t changes = argc == 6 ? positive(argv[5]) : workload->changes;
    Steps steps = workload_steps(workload, changes, batch, &arena);
    int status =
        writes ? write_steps(&steps, argv[4]) : run(workload, &steps, (int)positive(argv[4]));
    arena_release(&arena);
    return status;
}
