/* pgwire/client.h: one connection, from its first byte to its last.
 * Contract: a function that takes a Client and no Error has sent its own error when it returns
 *           false.
 * Threads:  everything here runs on the connection's thread. */
#pragma once

#include "engine/session.h"
#include "formats/csv.h"
#include "pgwire/listener.h"
#include "pgwire/message.h"
#include "pgwire/roster.h"

typedef struct Client {
    Stream stream;
    const Service *service;
    Seat *seat;
    Session *session; /* NULL until start-up has succeeded. */
    Arena scratch;    /* Reset after each message. */
    bool skipping;    /* An extended query failed: messages are ignored until Sync. */
    bool closing;
    const char *error_context; /* For the next error, in `scratch`; or NULL. */
} Client;

/* Serves the client until it leaves, then gives up the seat and closes `fd`. */
void client_serve(const Service *service, Seat *seat, int fd);

/* Reads the next message. A failure ends the connection. */
MUST_USE bool client_read(Client *client, Message *out);

/* Sends the error and aborts the transaction. `statement` is the text that the error's position
 * is in, or NULL. Returns false. */
bool client_fail(Client *client, const Error *err, const char *statement);

/* Sends the error and ends the connection. Returns false. */
bool client_fail_fatally(Client *client, const Error *err);

/* startup.c: everything before the first ReadyForQuery. False if there is no session. */
MUST_USE bool startup_run(Client *client);

/* authenticate.c: up to AuthenticationOk. */
MUST_USE bool authenticate(Client *client, const char *user, Error *err);

/* query.c: one function for each message. */
bool query_simple(Client *client, Reader *body);
bool query_parse(Client *client, Reader *body);
bool query_bind(Client *client, Reader *body);
bool query_describe(Client *client, Reader *body);
bool query_execute(Client *client, Reader *body);
bool query_close_named(Client *client, Reader *body);

/* result.c. `binary` has a flag for each column, or is NULL for all text. */
void result_describe(Client *client, const ResultShape *shape, const bool *binary);

/* Runs the portal until it ends or is suspended, and sends what it gives. */
MUST_USE bool result_send(Client *client, Portal *portal, Error *err);

/* copy_out.c */
typedef struct CopyOut {
    const CopySpec *spec;
    bool owes_header;
    CsvDialect dialect;
} CopyOut;

void copy_put_response(Buf *out, ServerMessage type, const CopySpec *spec);
CsvDialect copy_dialect(const CopySpec *spec);
CopyOut copy_out_begin(Client *client, const CopySpec *spec);
/* `value` is space for one value before it is escaped. */
MUST_USE bool copy_out_row(CopyOut *copy, const FieldWriter *writers, size_t row, Buf *value,
                           Buf *out, Error *err);
void copy_out_describe(const CopyOut *copy, Buf *form); /* Adds what its rows' bytes depend on. */
void copy_out_end(Client *client, CopyOut *copy);

/* copy_in.c: passes the client's data to the portal, up to CopyDone. */
MUST_USE bool copy_in_run(Client *client, Portal *portal, Error *err);
