/* cli/apply/init.h: `freshet serve --init`. */
#pragma once

#include "engine/engine.h"

/* Applies the files as the superuser, with no --prune, and logs the plan. Call it on the main
 * thread, with SIGINT and SIGTERM blocked: either of them makes it fail with 57014. */
MUST_USE bool init_apply(Engine *engine, const char *path, Error *err);
