/* engine/command.h: what a statement's file is given, and what it exports.
 * Contract:  a statement that fails need undo nothing: its transaction is rolled back.
 * Ownership: a Command, its arena and its catalog last as long as its portal. */
#pragma once

#include "engine/session.h"
#include "engine/txn.h"

typedef struct Script Script;

/* A statement's plan. A prepared statement keeps it while it would come out the same. */
typedef struct Planned {
    int references;
    Arena arena;
    const Catalog *catalog;
    uint64_t settings_epoch;
    ObjectId role;
    NeedList needs;
    bool single_use;     /* It depends on more than the catalog and the settings. */
    IdList fresh, stale; /* What the planner was told of each relation that it asked about. */

    ResultShape shape;
    QueryPlan query;
    WritePlan write;
    const Expr *as_of, *up_to; /* NULL without the clause. */
} Planned;

/* A statement's result, of positive weights. `next` gives PORTAL_ROWS, PORTAL_WAITING, PORTAL_DONE
 * or PORTAL_FAILED, as portal_next does. It is embedded first in a struct in the command's arena.
 */
typedef struct Rows {
    PortalStatus (*next)(struct Rows *rows, int64_t deadline_ns, Batch *out, Error *err);
    int64_t timestamp; /* Of a subscription's last batch, in milliseconds since 1970; else 0. */
} Rows;

/* Takes the data of COPY FROM. */
typedef struct CopySink {
    bool (*write)(struct CopySink *sink, const Batch *rows, Error *err);
    bool (*finish)(struct CopySink *sink, Error *err);
} CopySink;

/* One run of one statement. */
typedef struct Command {
    Session *session;
    Txn *txn;
    Arena *arena;
    const char *text; /* What the statement's offsets and ranges are in. */
    const Statement *statement;
    Prepared *prepared;
    const Planned *planned;
    bool nested;          /* It runs under DECLARE, COPY or EXECUTE. */
    bool is_just_planned; /* Nothing comes between planning it and running it. */

    const Catalog *catalog;
    Catalog *edit;         /* For DDL, the same catalog, to change, */
    const Catalog *before; /* and how it was. */
    ObjectId role;
    IdList search_path;
    Env env;
    SessionCalls calls;

    /* What `run` may set. */
    Rows *rows;
    const char *tag; /* In place of its class's. */
    bool counts;     /* The tag ends with `count`, or with the number of rows returned. */
    uint64_t count;
    const CopySpec *copy;
    CopySink *sink;
} Command;

typedef enum StatementAccess {
    ACCESS_SESSION, /* Reads no relation, so the isolation level may still be set after it. */
    ACCESS_ENDS,    /* Likewise, and allowed in a failed transaction. */
    ACCESS_READS,
    ACCESS_WRITES, /* Changes rows, and calls command_lock. */
    ACCESS_DDL,    /* Gets `edit`. */
} StatementAccess;

typedef struct StatementClass {
    const char *tag;
    StatementAccess access;
    /* Infers the parameters' types and fills in `out`, in the planner's arena. It may be NULL for a
     * statement with neither parameters nor rows. */
    bool (*plan)(Session *session, const Planner *planner, const Statement *statement, Planned *out,
                 Error *err);
    bool (*run)(Command *command, Error *err);
} StatementClass;

const StatementClass *statement_class(StatementKind kind);

extern const StatementClass select_class, insert_class, update_class, delete_class, truncate_class,
    copy_class, subscribe_class, explain_class, verify_class, checkpoint_class, lock_class,
    maintain_class, backup_class;
extern const StatementClass create_schema_class, create_table_class, create_table_as_class,
    alter_table_class, create_view_class, create_materialized_view_class,
    alter_materialized_view_class, refresh_class, suspend_class, create_index_class,
    create_function_class, drop_class;
extern const StatementClass create_sequence_class, restart_sequence_class;
extern const StatementClass create_sink_class, alter_sink_class;
extern const StatementClass create_secret_class, create_connection_class, create_source_class,
    alter_secret_class, alter_connection_class, set_source_options_class, set_sink_relation_class,
    alter_source_class;
extern const StatementClass add_source_column_class, retry_dead_letters_class;
extern const StatementClass create_role_class, alter_role_class, drop_role_class, grant_class,
    grant_role_class, alter_owner_class;
extern const StatementClass show_objects_class, show_columns_class, show_create_class, show_class,
    set_class, reset_class, discard_class;
extern const StatementClass rename_class, comment_class, unlisten_class;
extern const StatementClass begin_class, set_transaction_class, commit_class, rollback_class,
    savepoint_class, release_class, rollback_to_class;
extern const StatementClass declare_class, fetch_class, move_class, close_class, prepare_class,
    execute_class, deallocate_class;

/* Plans in the command's arena, against its catalog. */
Planner command_planner(Command *command);

/* Makes `edit` available to a statement that is not always DDL. */
MUST_USE bool command_edit_catalog(Command *command, Error *err);

/* Fails in a read-only transaction, unless the table is temporary; then waits for the lock. */
MUST_USE bool command_lock(Command *command, const Object *table, LockMode mode, Error *err);
/* For FOR UPDATE, which locks whole tables. Plan again afterwards. */
MUST_USE bool command_lock_reads(Command *command, const IdList *tables, Error *err);

/* Finds a table on which the role has `privilege`, locks it, and brings `catalog` up to date. NULL
 * on failure. */
MUST_USE const Object *command_lock_named(Command *command, const AstName *name,
                                          Privilege privilege, LockMode mode, Error *err);

/* Brings `planned` and `catalog` up to date, as after waiting for a lock. */
MUST_USE bool command_replan(Command *command, Error *err);

/* After a failure. Readers take no locks, so a relation can be dropped between the plan and the
 * snapshot. True if that is what `err` is about, and there is now a plan to start again with. */
MUST_USE bool command_replan_after_drop(Command *command, Error *err);

/* Waits for the sources upstream of `relations`: for their snapshots or, with real_time_recency,
 * for all that they have to read. */
MUST_USE bool command_catch_up(Command *command, const IdList *relations, Error *err);

/* Runs a one-off plan to its end, and copies its rows into the command's arena. */
MUST_USE bool command_collect(Command *command, const Plan *plan, const BatchList *given,
                              BatchList *out, Error *err);

/* Makes a one-off plan's rows the result, computed as they are pulled. */
MUST_USE bool command_stream(Command *command, const QueryPlan *plan, Error *err);

void command_return(Command *command, BatchList batches); /* Makes them the result. */

/* For a `plan` function: adds a result column. */
void planned_add_column(Planned *planned, const char *name, TypeId type);

/* For a `plan` function: infers the types of the parameters in a nested statement. */
MUST_USE bool planned_describe(Session *session, const Planner *planner, const Statement *nested,
                               Error *err);

/* `severity` is "NOTICE" or "WARNING". */
void session_report(Session *session, const char *severity, const Error *notice);
PRINTF_LIKE(4)
void session_tell(Session *session, const char *severity, const char *sqlstate, const char *format,
                  ...);
#define session_notice(session, ...)                                                               \
    session_tell(session, "NOTICE", SQLSTATE_SUCCESSFUL_COMPLETION, __VA_ARGS__)
#define session_warn(session, sqlstate, ...) session_tell(session, "WARNING", sqlstate, __VA_ARGS__)
