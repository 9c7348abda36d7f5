/* dataflow/flow.h: a running plan. Each step takes one change to its inputs and yields the change
 * to its result, in bounded batches. A SELECT is one step whose change is a whole snapshot.
 * Ownership: the plan and the host's pointers must outlive the flow.
 * Threads:   one user at a time. */
#pragma once

#include "arrangements/spill_quota.h"
#include "arrangements/state.h"
#include "dataflow/plan.h"

#define NO_FLOOR INT64_MIN
#define NO_WAKE INT64_MAX

/* One relation in one step. Everything is borrowed until the step ends. */
typedef struct FlowInput {
    const Layout *layout;
    RunList *before, *change;
    const BatchList *batches; /* If set, the change as decoded rows, with every column. */
    Spine *spine;          /* If set, where `before` came from, to be told how much it is probed. */
    const int64_t *floors; /* If set, each column's floor after this step (time/floor.h). */
    int64_t since;         /* Chunks of earlier ticks are no longer there. */
} FlowInput;

typedef struct FlowMeter FlowMeter;

typedef struct FlowHost {
    void *context;
    FlowInput (*input)(void *context, uint32_t relation);
    const Env *env;
    State *state;      /* Where the operators find and keep their spines. */
    bool maintained;   /* There will be more steps, and a row's fault is data, not a failure. */
    FlowMeter *meter;  /* May be NULL. */
    SpillQuota *quota; /* May be NULL. */
} FlowHost;

typedef enum OpStatus {
    OP_BATCH,
    OP_DRAINED,
    OP_FAILED,
    OP_FINISHED, /* From an operator only: it will emit nothing more, whatever it is given. */
    OP_AGAIN,    /* From a sealed loop only: seal its body, and then it, once more. */
} OpStatus;

typedef struct Flow Flow;

MUST_USE Flow *flow_open(const Plan *plan, FlowHost host, Error *err);
void flow_close(Flow *flow); /* Accepts NULL; may interrupt a step. */

/* How far a step's scans have come, for any thread to read. `done` and `total` count stored
 * entries, which may each hold many rows. */
typedef struct ScanGauge {
    _Atomic uint64_t rows, done, total;
} ScanGauge;

void flow_watch_scans(Flow *flow, ScanGauge *gauge); /* A zeroed one before a step; NULL after. */

/* `is_first` is true for the one step that starts from no state. */
void flow_begin_step(Flow *flow, bool is_first);

/* Until it is drained. A batch is not empty, and is valid until the next call. After a failure the
 * flow's state is unusable. */
MUST_USE OpStatus flow_pull(Flow *flow, Batch *out, Error *err);

/* The step's change to the failing rows, in `fault_layout`. The caller owns it. */
RunList *flow_take_faults(Flow *flow);

enum { FAULT_SQLSTATE, FAULT_MESSAGE, FAULT_INPUT, FAULT_OPERATOR, FAULT_WIDTH };
extern const Layout fault_layout;
bool faults_describe(RunList *faults, Error *err); /* The first of them; false if there are none. */

/* The first tick in which it must take a step though no input changes, or NO_WAKE. */
int64_t flow_wake_at(const Flow *flow);

int64_t flow_floor(const Flow *flow, size_t column); /* Of the result, after the step. */

void flow_flush(Flow *flow); /* Between steps: puts all the state into the spines. */
size_t flow_cache_bytes(const Flow *flow);

/* Sets the flag of each column that it reads of `relation`. */
void flow_mark_read(const Flow *flow, uint32_t relation, bool *columns);

/* The relations that a plan reads, each once. */
typedef LIST(uint32_t) RelationIds;
RelationIds flow_inputs(const Plan *plan, Arena *arena);
