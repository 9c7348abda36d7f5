/* engine/session_state.h: the insides of a session, for the files that make it up and for the
 * statements that change it. */
#pragma once

#include "engine/access.h"
#include "engine/activity.h"
#include "engine/command.h"
#include "engine/settings.h"

typedef enum BlockState { BLOCK_NONE, BLOCK_IMPLICIT, BLOCK_EXPLICIT, BLOCK_FAILED } BlockState;

typedef struct Savepoint {
    char *name;
    size_t number;    /* The Txn's. */
    size_t settings;  /* A mark for settings_undo. */
    uint64_t portals; /* How many had been made. */
} Savepoint;

/* The transaction as SQL sees it. */
typedef struct TransactionBlock {
    BlockState state;
    Txn *txn;
    int64_t start; /* A timestamptz. */
    bool has_read;
    uint64_t portals; /* How many had been made before it began. */
    LIST(Savepoint) savepoints;
} TransactionBlock;

/* Parsed text, which its statements' Prepareds share. */
struct Script {
    int references;
    Arena arena;
    const char *text;
    StatementList statements;
};

struct Prepared {
    int references;
    Arena arena;
    Session *session;
    const char *name;
    Script *script;
    const Statement *statement; /* NULL for an empty one. */
    TypeList params;
    Planned *planned; /* NULL if its class makes no plan. */
};

typedef enum PortalState {
    PORTAL_STATE_BOUND,
    PORTAL_STATE_RUNNING,
    PORTAL_STATE_COPYING_IN,
    PORTAL_STATE_DONE,
    PORTAL_STATE_FAILED,
} PortalState;

struct Portal {
    int references;
    Arena arena;
    const char *name;
    uint64_t number; /* In order of making, from 1. */
    PortalState state;
    Command command;
    bool *binary;
    bool commits;       /* It is the last statement of a simple query. */
    bool hold;          /* A cursor WITH HOLD. */
    bool binary_cursor; /* A BINARY cursor. */

    uint64_t rows_left; /* Of this Execute's limit. */
    Batch pending;      /* Its rows from `next_row` on have not been returned. */
    size_t next_row;
    int64_t copies_sent; /* Of that row. */
    Arena scratch;
    char tag[48];
};

/* A role that the session has been allowed to be, under the name that a setting holds. */
typedef struct AssumedRole {
    char *name;
    ObjectId id;
} AssumedRole;

typedef struct SequenceValue {
    ObjectId sequence;
    int64_t value;
} SequenceValue;

/* The last batch that one of a session's subscriptions gave. */
typedef struct SharedBatch {
    SharedRows *rows; /* NULL if nobody shares it. */
    const Datum *first_column;
    size_t len;
} SharedBatch;

struct Session {
    Engine *engine;
    SessionConfig config; /* Without its strings. */
    Cancel cancel;
    Budget budget;
    ActivityEntry activity;
    bool busy;               /* A cancel request that comes now is meant for the work in hand. */
    int64_t statement_start; /* A timestamptz: when the work in hand arrived. */
    Settings settings;
    LIST(AssumedRole) roles; /* The first is the one that logged in. */
    TransactionBlock block;
    ObjectNames names;
    ObjectId temporary_schema;     /* It is gone if the transaction that made it rolled back. */
    LIST(SequenceValue) sequences; /* For currval, */
    ObjectId last_sequence;        /* and lastval. */

    Script *script; /* The simple query under way. */
    LIST(Prepared *) prepared;
    LIST(Portal *) portals;
    uint64_t portals_made;
    SharedBatch shared;
    Portal *current; /* Retained, since a statement such as COMMIT closes its own portal. */
};

/* session.c */

void session_start_work(Session *session); /* Starts the clock of statement_timeout. */
IdList session_search_path(const Session *session, const Catalog *catalog, Arena *arena);
/* The same without the schemas that are only implied. */
IdList session_named_schemas(const Session *session, const Catalog *catalog, Arena *arena);
const Object *session_current_schema(const Session *session, const Catalog *catalog); /* Or NULL. */

/* identity.c */

/* Sets up the settings for a user whom the protocol has authenticated. */
MUST_USE bool identity_open(Session *session, const char *user, Error *err);
void identity_close(Session *session);
ObjectId session_user(const Session *session);                 /* Whatever SET ROLE says. */
const Catalog *session_newest_catalog(const Session *session); /* Retained. */

/* transaction_block.c */

/* Begins an implicit transaction if there is none. In a failed one, fails unless `statement`,
 * which may be NULL, can end it. */
MUST_USE bool block_enter(Session *session, const Statement *statement, Error *err);
void block_start_reading(Session *session);
void block_rollback(Session *session);

/* True between BEGIN and COMMIT, and in a simple query of several statements. */
bool block_is_open(const Session *session);

/* Each of these is about `what`, such as "DECLARE CURSOR". */
MUST_USE bool block_require_open(const Session *session, const char *what, Error *err);
void block_warn_unless_open(Session *session, const char *what);
MUST_USE bool block_require_writable(const Session *session, const char *what, Error *err);

/* Like settings_set, with the rules for transaction_isolation and transaction_read_only. */
MUST_USE bool block_set(Session *session, size_t setting, const char *value, bool local,
                        Error *err);

/* prepared.c */

void script_release(Script *script); /* Accepts NULL. */

/* Not yet planned, and not in the session's list. */
Prepared *prepared_new(Session *session, Script *script, const Statement *statement,
                       const char *name, const TypeList *params);
void prepared_release(Prepared *prepared); /* Accepts NULL. */

/* Makes `planned` current. */
MUST_USE bool prepared_plan(Prepared *prepared, Error *err);

/* Plans it with at least `param_count` parameters and puts it in the session's list, taking the
 * reference even if that fails. */
MUST_USE bool prepared_add(Prepared *prepared, int param_count, Error *err);
void prepared_close_all(Session *session, bool unnamed_too);

void planned_release(Planned *planned); /* Accepts NULL. */
void planned_copy_shape(Planned *planned, const ResultShape *shape);
MUST_USE bool planned_check_shape(const Planned *before, const Planned *after, Error *err);

/* portal.c */

/* Not in the session's list. Copies `params`. */
MUST_USE Portal *portal_new(Prepared *prepared, const char *name, const Param *params, Error *err);

/* For a statement under `command`'s, with the same parameters. */
MUST_USE Portal *portal_new_nested(Command *command, const Statement *statement, const char *name,
                                   Error *err);

/* Puts it in the session's list, taking the reference even if that fails. */
MUST_USE bool portal_add(Portal *portal, Error *err);
void portal_release(Portal *portal);            /* Accepts NULL. */
void portal_keep(Portal *portal, Arena *arena); /* Hands a reference to `arena`. */

/* Runs the statement up to its first row. */
MUST_USE bool portal_start(Portal *portal, Error *err);

/* Up to `limit` rows of a started portal, as from portal_next. */
MUST_USE PortalStatus portal_pull(Portal *portal, uint64_t limit, int64_t deadline_ns, Batch *out,
                                  Error *err);

/* Starts `portal` and makes its rows the command's, taking the reference. The command gets its tag
 * too, unless it counts rows itself. */
MUST_USE bool portal_forward(Portal *portal, Command *command, Error *err);
/* Closes the portals that were made after the first `number`, and all those not held. */
void portal_close_later(Session *session, uint64_t number);
void portal_close_unheld(Session *session);

/* command.c */

MUST_USE bool command_run(Command *command, Error *err);

/* temporary.c */

const Object *temporary_schema(Command *command); /* Made at its first use, by DDL. */
MUST_USE bool temporary_discard(Command *command, Error *err);
void temporary_close(Session *session);
