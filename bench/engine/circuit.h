/* bench/engine/circuit.h: a workload's view, running in memory with no log and no server.
 * Like the peers, it keeps an input only if the plan reads it in place, and keeps no output. */
#pragma once

#include "workloads.h"

/* Of all the output so far. A sum, so neither order nor consolidation within a step matters. */
typedef struct Digest {
    int64_t rows;
    uint64_t hash;
} Digest;

typedef struct Circuit Circuit;

/* These stop the program if anything fails. */
Circuit *circuit_open(const Workload *workload, int workers);
void circuit_step(Circuit *circuit, const Step *step, Digest *digest);
void circuit_close(Circuit *circuit);
