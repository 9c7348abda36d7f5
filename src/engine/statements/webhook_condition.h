/* engine/statements/webhook_condition.h: binds a webhook's CHECK and stores it in the source. */
#pragma once

#include "engine/ddl.h"

MUST_USE bool webhook_define_condition(Command *command, Object *source, const WebhookCheck *check,
                                       Error *err);
