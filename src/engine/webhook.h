/* engine/webhook.h: hands a request to a running webhook source. Threads: any. */
#pragma once

#include "engine/engine.h"
#include "sources/webhook.h"

/* As webhook_post. If the source is altered meanwhile, its new definition gets the request. */
MUST_USE WebhookOutcome engine_post(Engine *engine, ObjectId source, const WebhookRequest *request,
                                    const Cancel *cancel, Error *err);
