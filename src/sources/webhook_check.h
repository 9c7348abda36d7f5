/* sources/webhook_check.h: a webhook's CHECK, with its secrets.
 * Ownership: it lives in the arena that opened it. Threads: any may share one. */
#pragma once

#include "functions/expr.h"
#include "sources/webhook.h"

typedef struct RequestCheck {
    const Expr *condition; /* NULL for none. */
    const Object *source;
    LIST(Bytes) secrets;
} RequestCheck;

void request_check_store(Object *source, const Expr *condition);

MUST_USE bool request_check_open(const Catalog *catalog, const Object *source, Arena *arena,
                                 RequestCheck *out, Error *err);

/* False also if the condition is NULL or raises an error, whose text could quote a secret. */
bool request_check_passes(const RequestCheck *check, const WebhookRequest *request,
                          const Cancel *cancel);
