/* sources/webhook.h: a source that is handed its input, a request at a time.
 * Threads: any number may post at once, and then share ticks. */
#pragma once

#include "sources/records.h"

#define WEBHOOK_CONNECTOR "webhook"

/* Its stored options, beside those of options.h. */
#define WEBHOOK_JSON_ARRAY "json array"
#define WEBHOOK_CHECK "check" /* From expr_save, in hexadecimal. */
/* Repeats, by column of the check, and is one of the next. A secret's has it in `object`. */
#define WEBHOOK_CHECK_INPUT "check input"
#define WEBHOOK_INPUT_BODY "body"
#define WEBHOOK_INPUT_HEADERS "headers"
#define WEBHOOK_INPUT_SECRET "secret"
#define WEBHOOK_AS_BYTES " bytes" /* May follow the first or the last. */

typedef struct WebhookRequest {
    Bytes body;
    LIST(RecordHeader) headers; /* Names are in lower case. */
} WebhookRequest;

typedef enum WebhookOutcome {
    WEBHOOK_DURABLE,
    WEBHOOK_IN_DOUBT, /* Cancelled, or the disk filled. After any that follows, nothing is stored.
                       */
    WEBHOOK_FAILED_CHECK,
    WEBHOOK_MALFORMED,
    WEBHOOK_TOO_LARGE,
    WEBHOOK_UNAVAILABLE,
    WEBHOOK_DROPPED, /* The source was being altered, so its successor may take the request. */
} WebhookOutcome;

bool webhook_is(const Object *object); /* Accepts NULL. */

/* True if its check has a secret, and so tells who may post. Else the caller must. */
bool webhook_guards_itself(const Object *source);

/* True for a header that carries a client's credentials, and is never stored. */
bool webhook_hides_header(Bytes name);

/* Stores all the request's rows in one tick, or none. Sets `err` unless they are durable. */
MUST_USE WebhookOutcome webhook_post(Source *source, const WebhookRequest *request,
                                     const Cancel *cancel, Error *err);
