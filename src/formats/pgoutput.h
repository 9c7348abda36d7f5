/* formats/pgoutput.h: what a PostgreSQL server sends during logical replication with the pgoutput
 * plugin, in version 1 of its protocol and with values as text.
 * Ownership: a message borrows from its input and from the arena. Its text is valid UTF-8. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

typedef uint64_t Lsn; /* A place in the write-ahead log. */

typedef enum PgoutputKind {
    PGOUTPUT_KEEPALIVE = 'k',
    PGOUTPUT_BEGIN = 'B',
    PGOUTPUT_COMMIT = 'C',
    PGOUTPUT_ORIGIN = 'O',
    PGOUTPUT_TYPE = 'Y',
    PGOUTPUT_RELATION = 'R',
    PGOUTPUT_INSERT = 'I',
    PGOUTPUT_UPDATE = 'U',
    PGOUTPUT_DELETE = 'D',
    PGOUTPUT_TRUNCATE = 'T',
} PgoutputKind;

typedef struct PgoutputColumn {
    const char *name;
    uint32_t type;
    int32_t mod;
    bool identifies; /* It is part of the replica identity. */
} PgoutputColumn;

typedef enum PgoutputValueKind {
    PGOUTPUT_NULL = 'n',
    PGOUTPUT_UNCHANGED = 'u', /* A TOAST value that was left out. */
    PGOUTPUT_TEXT = 't',
} PgoutputValueKind;

typedef struct PgoutputValue {
    PgoutputValueKind kind;
    Bytes text;
} PgoutputValue;

typedef LIST(PgoutputValue) PgoutputTuple;

/* How much of the old row a change has. With only the key, the other columns are NULL. */
typedef enum PgoutputOld { OLD_NOTHING = 0, OLD_KEY = 'K', OLD_ROW = 'O' } PgoutputOld;

enum { IDENTITY_IS_NOTHING = 'n', IDENTITY_IS_FULL = 'f' };

typedef struct PgoutputMessage {
    PgoutputKind kind;
    Lsn end;                 /* Of a commit; for a keepalive, of all that has been sent. */
    bool wants_reply;        /* A keepalive. */
    int64_t committed_at_us; /* A commit. Since 1970. */

    uint32_t relation; /* The OID of a relation, or of the one that changed. */
    char identity;     /* pg_class.relreplident */
    LIST(PgoutputColumn) columns;

    PgoutputOld old_kind;
    PgoutputTuple old, new;
    LIST(uint32_t) truncated;
} PgoutputMessage;

/* `data` is the body of one CopyData message. */
MUST_USE bool pgoutput_decode(Bytes data, Arena *arena, PgoutputMessage *out, Error *err);

/* The status update that lets the server forget all before `durable`. */
void pgoutput_put_status(Buf *out, Lsn durable, int64_t wall_us, bool wants_reply);
