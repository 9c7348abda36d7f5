/* dataflow/time/timing.h: what follows about time for each node of a plan: its columns' floors,
 * their gaps, and which of the rows that it stores can never matter again. The planner and the flow
 * both work it out from the plan alone. */
#pragma once

#include "dataflow/time/floor.h"

/* A stored row of an input whose `column` is below `floor` is never looked at again. */
typedef struct Expiry {
    int column;
    const Floor *floor; /* NULL if every row may be. */
    bool spares_latest; /* Except a few of each key's last, so the operator retracts the rest
                           itself. */
    bool by_session;    /* The column is a session's start, and only open sessions are looked at. */
} Expiry;

typedef struct NodeTiming {
    const Floor **floors; /* By column. */
    bool *may_be_null;    /* Only meaningful beside a floor. */
    GapList gaps;
    bool is_constant; /* It emits nothing after the first step. */
    bool is_in_loop;  /* Then nothing is known. */
    Expiry expiries[2];
} NodeTiming;

typedef struct Timing Timing;
struct Timing {
    const Plan *plan;
    bool is_zoned;
    Formulas formulas;
    NodeTiming *nodes;
};

/* In `arena`. NULL, and cheaply, if no floor enters the plan. */
Timing *timing_of(const Plan *plan, const Env *env, Arena *arena);

/* The same in steps, for a planner that edits nodes: derive each, in order. */
Timing *timing_begin(const Plan *plan, const Env *env, Arena *arena);
void timing_derive(Timing *timing, size_t node);

/* For the rules. */
const NodeTiming *timing_input(const Timing *timing, size_t node, int input);
void timing_spread(Timing *timing, const Floor **floors, const GapList *gaps, size_t width);
void expiry_consider(Expiry *expiry, int column, const Floor *floor); /* Keeps the finest. */
void derive_join(Timing *timing, size_t node, const JoinPlan *join);
GapList gaps_of_pairs(Timing *timing, size_t node, const JoinPlan *join); /* As an inner join's. */
void timing_inherit(Timing *timing, size_t node, bool with_floors); /* For its input's columns. */
void derive_asof(Timing *timing, size_t node, const ThresholdPlan *asof);
void derive_sessions(Timing *timing, size_t node, const SessionsPlan *sessions);
bool derive_session_labels(Timing *timing, size_t node); /* False for any other ASOF join. */
void derive_session_ends(Timing *timing, size_t node);   /* Adds to a join's rule. */
void mark_session_expiries(Timing *timing, size_t node); /* After any rule. */
