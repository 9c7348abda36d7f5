/* functions/func.h: built-in functions, operators and aggregates, one table row per signature.
 * The binder resolves overloads from these rows, the reference page prints them, and a test runs
 * each example. A stored plan names a function by its name and argument types. */
#pragma once

#include "base/thread.h"
#include "values/batch.h"

enum { FUNC_MAX_ARGS = 7 };

/* Raise it when any function's result changes for the same arguments: the retractions in a view
 * that was filled before would no longer match its rows. */
enum { SEMANTICS_VERSION = 1 };

typedef struct Param {
    Datum value;
    bool is_null;
} Param;

/* What the catalog can be asked about an OID. */
typedef enum Topic {
    TOPIC_VIEW_DEFINITION,
    TOPIC_RULE_DEFINITION,
    TOPIC_INDEX_DEFINITION, /* Or, given a number, the name of that column of its key. */
    TOPIC_CONSTRAINT_DEFINITION,
    TOPIC_FUNCTION_DEFINITION,
    TOPIC_FUNCTION_ARGUMENTS,
    TOPIC_FUNCTION_IDENTITY,
    TOPIC_FUNCTION_RESULT,
    TOPIC_FUNCTION_VISIBLE,
    TOPIC_RELATION_VISIBLE,
    TOPIC_RELATION_SIZE,
    TOPIC_INDEXES_SIZE,
    TOPIC_TOTAL_SIZE,
    TOPIC_DATABASE_SIZE,
    TOPIC_COMMENT,         /* Given a number, that column's; given a name, if in that catalog. */
    TOPIC_SERIAL_SEQUENCE, /* Of the column with the given name. */
    TOPIC_OTHER_TEMPORARY_SCHEMA,
    TOPIC_TEMPORARY_SCHEMA,
    TOPIC_SEARCH_PATH,
    TOPIC_IS_MATERIALIZED,
    TOPIC_ROLE_NAME, /* From here on they are about access. */
    TOPIC_SIGNAL,    /* To the session of that number: cancel or, with the flag, terminate. */
    /* Whether `role` has any of `privileges`. With the flag, on the column of that name or number.
     */
    TOPIC_TABLE_PRIVILEGE,
    TOPIC_COLUMN_PRIVILEGE,
    TOPIC_SEQUENCE_PRIVILEGE,
    TOPIC_TYPE_PRIVILEGE,
    TOPIC_SCHEMA_PRIVILEGE,
    TOPIC_FUNCTION_PRIVILEGE,
    TOPIC_DATABASE_PRIVILEGE,
    TOPIC_ROLE_PRIVILEGE,
} Topic;

typedef struct Question {
    Topic topic;
    uint32_t oid;
    int number;
    bool flag;
    const char *name;
    const char *privileges;
    const char *role_name; /* Or else `role`, if it `has_role`; or else the current one. */
    uint32_t role;
    bool has_role;
} Question;

typedef enum SequenceUse {
    SEQUENCE_DEFAULT, /* The next value, for the sequence's own column: it needs no privilege. */
    SEQUENCE_NEXT,
    SEQUENCE_CURRENT,
    SEQUENCE_LAST,     /* The current value of whichever the session advanced last. */
    SEQUENCE_SET_LAST, /* These two read the value. */
    SEQUENCE_SET_NEXT,
} SequenceUse;

/* What functions may ask of the session that runs them. */
typedef struct SessionCalls {
    void *session;
    /* A setting's value, or NULL if there is no such setting. */
    const char *(*setting)(void *session, const char *name, Arena *arena);
    bool (*sequence)(void *session, SequenceUse use, uint32_t id, int64_t *value, Error *err);
    bool (*set)(void *session, const char *name, const char *value, bool local, Error *err);
    /* The answer is the text form of a value, or NULL. */
    bool (*ask)(void *session, const Question *question, Arena *arena, const char **answer,
                Error *err);
} SessionCalls;

/* What an expression's value may depend on, besides its row. */
typedef struct Env {
    TextStyle style;
    const Param *params;
    const SessionCalls *calls; /* NULL in a view. */
    const Cancel *cancel;      /* May be NULL. */
    int64_t statement_start;   /* As a timestamptz; 0 means `style.now`. */
    /* The tick that a flow's step, or a read of the past, is at, in ms since 1970; else 0. */
    int64_t tick;
} Env;

/* One row's error. It is data: it flows through a view and is retracted with its row. */
typedef struct Fault {
    char sqlstate[6];
    const char *message, *detail, *hint;
} Fault;

/* One function applied to the rows of a batch. */
typedef struct Call {
    const Env *env;
    Arena *arena; /* For results; lives as long as the batch. */
    const Vec *args;
    size_t arg_count;
    size_t len;
    const bool *live; /* False for rows to leave alone: faulted, untaken or, if strict, NULL. */
    Vec out;          /* Has the result type, with its modifier. */
    const Fault **faults;
    size_t row;   /* The row that a Scalar is working on. */
    void *cache;  /* Starts NULL for each batch. Allocate it in `arena`. */
    Error *err;   /* A Scalar that fails fills it and returns false. */
    bool faulted; /* Set by call_fault. */
    size_t steps; /* Since call_spend last checked. */
} Call;

typedef bool Scalar(Call *call, const Datum *args, Datum *out);
typedef void Kernel(Call *call);

void call_fault(Call *call); /* Turns `err` into the current row's fault. */
static inline bool call_arg_is_null(const Call *call, size_t arg) {
    return call->args[arg].nulls[call->row];
}
static inline bool call_return_null(Call *call) { return call->out.nulls[call->row] = true; }

/* For a function whose time can grow faster than its arguments: counts `steps` of its work, and
 * now and then does cancel_check. */
MUST_USE static inline bool call_spend(Call *call, size_t steps) {
    enum { STEPS_PER_CHECK = 1 << 16 };
    if ((call->steps += steps) < STEPS_PER_CHECK) return true;
    call->steps = 0;
    return !call->env || cancel_check(call->env->cancel, call->err);
}

static ALWAYS_INLINE void kernel_loop(Scalar *scalar, size_t arg_count, Datum *args, Call *call) {
    for (size_t i = 0, len = call->len; i < len; i++) {
        if (!call->live[i]) continue;
        for (size_t a = 0; a < arg_count; a++) args[a] = call->args[a].values[i];
        call->row = i;
        if (UNLIKELY(!scalar(call, args, &call->out.values[i]))) call_fault(call);
    }
}

/* Defines `SCALAR_kernel`, a loop with the scalar inlined. For functions cheaper than a call. */
#define KERNEL(scalar, arg_count)                                                                  \
    static void scalar##_kernel(Call *call) {                                                      \
        Datum args[arg_count];                                                                     \
        kernel_loop(scalar, arg_count, args, call);                                                \
    }

/* A set-returning function, one input row at a time. `state` is `state_size` zeroed bytes; it and
 * what `start` allocates in `call->arena` last until the row is done. `next` fills one value per
 * output column, allocating in `call->arena`, which may be reset between its calls. */
typedef enum RowStatus { ROW_READY, ROW_DONE, ROW_FAILED } RowStatus;
typedef struct Generator {
    size_t state_size;
    bool (*start)(Call *call, const Datum *args, void *state);
    RowStatus (*next)(Call *call, void *state, Datum *values, bool *nulls);
    /* With more than one output column, or a named one: their names and types. */
    const char *column_names[5];
    TypeId column_types[5];
    /* Optional, for one column of plain values that cannot fail: the next `max` rows at once, or
     * fewer if that is all. Returns how many. */
    size_t (*fill)(void *state, Datum *values, size_t max);
} Generator;

/* An aggregate that is exact under retraction. Its state is `size` bytes, 16-byte aligned, and
 * zeroed when empty; its result depends only on the rows that are in it. */
typedef struct Accumulator {
    size_t size;
    /* Adds row i, `weights[i]` times, to the state at `states[i] + offset`. Rows of weight 0 are
     * to be left alone; for a strict aggregate those include every row with a NULL argument.
     * Between results a count may pass below zero. */
    void (*add)(uint8_t *const *states, size_t offset, const Vec *args, const int64_t *weights,
                size_t len);
    /* `call` has the argument types, and one row of output. */
    bool (*result)(Call *call, const void *state, Datum *out);
    void (*save)(const void *state, Buf *out); /* A stored format. */
    void (*load)(void *state, Reader *in);
    void (*release)(void *state); /* NULL if the state holds no heap memory. */
} Accumulator;

/* An aggregate computed from all of its rows: `call->args` has `call->len` of them, in the order
 * asked for, each standing `weights[i]` times, perhaps none. The result goes to row 0. Direct
 * arguments of an ordered-set aggregate come first. */
typedef bool Fold(Call *call, const int64_t *weights, Datum *out);

typedef enum FuncKind { FUNC_SCALAR, FUNC_SET, FUNC_AGGREGATE, FUNC_WINDOW } FuncKind;
typedef enum Extreme { EXTREME_NONE, EXTREME_MIN, EXTREME_MAX } Extreme;

/* The functions that need a window. The window operator computes them. */
typedef enum WindowKind {
    WINDOW_AGGREGATE,
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE,
    WINDOW_LAG,
    WINDOW_LEAD,
    WINDOW_FIRST_VALUE,
    WINDOW_LAST_VALUE,
    WINDOW_NTH_VALUE
} WindowKind;

typedef enum Volatility {
    FUNC_IMMUTABLE,
    FUNC_ZONED,  /* Also reads TextStyle, which a view fixes. */
    FUNC_STABLE, /* Reads the session or the clock. */
    FUNC_VOLATILE
} Volatility;

typedef struct Func {
    const char *name;           /* An operator's is its symbol; a prefix one has one argument. */
    TypeId args[FUNC_MAX_ARGS]; /* Ends at TYPE_NONE. */
    TypeId result;
    FuncKind kind;
    Volatility volatility;
    bool variadic;    /* The last argument may repeat. */
    bool takes_nulls; /* Not strict: it is called for rows with NULL arguments too. */
    bool never_fails; /* The planner may evaluate it for rows that SQL would not have reached. */
    int direct_args; /* For an ordered-set aggregate (`within_group`), those before the ORDER BY. */
    bool within_group;
    const char *arg_names; /* Comma-separated, if arguments can be passed by name. */
    const char *defaults;  /* Comma-separated input text for the trailing arguments. */

    Scalar *scalar; /* A FUNC_SCALAR has one of these two. */
    Kernel *kernel;
    const Generator *generator;
    const Accumulator *accumulator; /* A FUNC_AGGREGATE has one of these three. */
    Extreme extreme;
    Fold *fold;
    WindowKind window;

    const char *doc;
    const char *example, *expect; /* An expression, and its text form as PostgreSQL gives it. */
} Func;

size_t func_arg_count(const Func *func);

/* Every signature with this name. The rows last as long as the process. */
const Func *const *func_overloads(const char *name, size_t *count);
const Func *func_find(const char *name, const TypeId *args, size_t count); /* Exact; or NULL. */
const Func *const *func_all(size_t *count);

typedef enum CastContext { CAST_IMPLICIT, CAST_ASSIGNMENT, CAST_EXPLICIT, CAST_NEVER } CastContext;

/* The weakest context in which PostgreSQL converts `from` to `to`, by any means. */
CastContext cast_context(TypeId from, TypeId to);
Volatility cast_volatility(TypeId from, TypeId to);
