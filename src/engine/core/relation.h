/* engine/core/relation.h: a stored object, running: its rows, and the flow that maintains them.
 * Each step is relation_step or absorb.h, then relation_publish, then relation_end_step.
 * Threads: one user at a time; graph.h says what others may read. */
#pragma once

#include "arrangements/builder.h"
#include "arrangements/run_writer.h"
#include "catalog/catalog.h"
#include "catalog/time_options.h"
#include "dataflow/flow.h"
#include "dataflow/hot_keys.h"
#include "engine/core/history.h"

#define NO_LETTER INT64_MAX

typedef struct Relation Relation;
typedef LIST(Relation *) RelationList; /* On the heap, in order of id and version. */

/* One input in one step. Whoever is given it releases both lists. */
typedef struct Delta {
    RunList *before, *change;
    const BatchList *batches; /* The change as rows, if they are at hand. */
    Spine *spine;             /* These three are as in FlowInput. */
    const int64_t *floors;
    int64_t since;
    int64_t expires_from, expires_below; /* The ticks whose chunks it ceases to retain. */
} Delta;

typedef Delta DeltaSource(void *context, const Object *relation);

typedef struct RelationInput {
    const Object *object; /* As it was when the plan was opened. */
    Delta delta;
} RelationInput;

/* See interrupt.h. */
typedef struct Interrupter {
    Cancel cancel;
    Budget budget;
    Error *request;             /* Under the graph's mutex. */
    _Atomic int64_t started_ns; /* Of its step in a tick; 0 between them. */
    bool has_fired;
} Interrupter;

struct Relation {
    const Object *object;
    State state;
    Spine *rows, *errors;
    Spine *positions, *truncation, *held; /* Only a Debezium source has them: see capture.c. */
    bool is_replica;                      /* See replica.h. */
    bool is_unfilled; /* A replica before its source's first delivery, which cannot be read. */

    Arena arena; /* The plan and the inputs. */
    Env env;
    Flow *flow; /* NULL for a table or a source, and while suspended. */
    LIST(RelationInput) inputs;
    RelationList consumers;
    bool only_counts;
    size_t depth;        /* Greater than its inputs'. */
    Relation *successor; /* Its next version, while that is hidden (succession.h). */

    int64_t born_at;        /* The tick that made it visible; 0 until then. */
    int64_t wake_at;        /* It takes a step in the first tick from then on. */
    size_t floor_count;     /* 0 unless some column has a floor. */
    int64_t *floors;        /* One per column. */
    int64_t retain_rows_ms; /* See retention.h for these three. */
    int64_t since;
    History history;
    _Atomic int64_t expired_at; /* The last tick in which it ceased to retain a row. */
    int64_t filled_at;          /* The tick whose inputs this version started from. */
    int64_t oldest_letter;      /* When its first dead letter arrived, or NO_LETTER. */

    SpillQuota quota; /* Lifted, unless a client's statement steps it and can be refused. */

    /* The step in progress. */
    bool is_touched, is_handing_over;
    Builder builder;
    RunWriter chunks; /* In its place for chunks, if `has_chunks`. */
    bool has_chunks;
    BatchList batches;
    RunList *change, *error_change;
    int64_t *next_floors; /* Equal to `floors` between steps. */
    bool has_advanced;    /* They differ. */
    int64_t next_since;
    RunList *expired;  /* The chunks that it ceases to retain, negated, for its indexes. */
    uint64_t *waves;   /* See timing.c. */
    RunList *admitted; /* Of this tick's commits, for checking a unique key. */

    Interrupter interrupter;
    Error *suspension; /* Why it is no longer maintained. */
    int64_t changed_at;
    Error *failure;        /* What reading it reports, on its own account, */
    const Relation *blame; /* and whose failure reading it does report: its own or an input's. */
    _Atomic int64_t cpu_ns;
    _Atomic size_t cache_bytes;
    int64_t changes;   /* Published so far. */
    FlowMeter *meter;  /* If it has a plan of its own. */
    HotKeys *hot_keys; /* Of an upsert source or a plain index. */
};

static inline bool object_is_maintained(const Object *object) {
    return object->plan.len || object->kind == OBJECT_INDEX;
}

static inline bool is_plain_index(const Object *object) {
    return object->kind == OBJECT_INDEX && !object->plan.len;
}

/* The plan that feeds a maintained object. Gives `env` the time zone to run it in. */
MUST_USE const Plan *maintained_plan(const Object *object, Env *env, Arena *arena, Error *err);

Relation *relation_new(const Object *object, Storage *storage); /* Retains the object. */
void relation_free(Relation *relation);                         /* Accepts NULL. */

/* Opens a maintained relation's flow on whatever state it has; if that fails it is suspended.
 * An index with no plan of its own may be opened again, when its table has gained a column. */
void relation_open(Relation *relation, const Catalog *catalog);

/* Likewise, with a plan that the caller keeps, as it does what the Env points to. */
void relation_open_plan(Relation *relation, const Catalog *catalog, const Plan *plan,
                        const Env *env);

void relation_read_options(Relation *relation); /* After its object has changed. */
void relation_suspend(Relation *relation, const Error *reason);

static inline bool relation_is_damaged(const Relation *relation) {
    return relation->suspension && error_is(relation->suspension, SQLSTATE_DATA_CORRUPTED);
}

/* How long it has been at its step in the running tick, or 0. From any thread. */
static inline int64_t relation_step_ns(const Relation *relation) {
    int64_t started_ns = relation->interrupter.started_ns;
    return started_ns ? clock_monotonic_ns() - started_ns : 0;
}

/* Runs the flow, if there is one, to `change` and `error_change`. A failure suspends it. */
void relation_step(Relation *relation, int64_t tick, bool is_first, DeltaSource *source,
                   void *context);

void relation_raise_floor(Relation *relation, size_t column, int64_t floor); /* Never lowers it. */
int64_t *relation_copy_floors(const Relation *relation, const int64_t *floors); /* On the heap. */

Delta relation_delta(Relation *relation); /* For its consumers, before it is published. */
void relation_publish(Relation *relation);
void relation_end_step(Relation *relation);

bool error_unfilled(const Object *replica, Error *err); /* Returns false. */

/* Brings `failure` up to date with what is published. True if it came or went. */
bool relation_update_failure(Relation *relation);

/* For succession.c: a new version's rows less the old one's; and taking over the old one's history.
 */
Spine *relation_difference(Relation *relation);
void relation_inherit(Relation *relation, Relation *old);

/* The oldest version; NULL if it is not there. */
Relation *relation_list_find(const RelationList *list, ObjectId id);

/* The relation that a plan which was opened with `object` reads; NULL if it is not there. */
Relation *relation_list_resolve(const RelationList *list, const Object *object);

void relation_list_add(RelationList *list, Relation *relation); /* Unless it is there. */
void relation_list_remove(RelationList *list, const Relation *relation);

/* Sets each one's `depth` among those of `list`, and puts them all in `order`, by that. */
void relation_list_order(const RelationList *list, RelationList *order);
void relation_list_insert(RelationList *list, size_t at, Relation *relation); /* In such a list. */
