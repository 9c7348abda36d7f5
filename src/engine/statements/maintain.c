/* engine/statements/maintain.c: VACUUM and ANALYZE, which have nothing to do: merges reclaim space
 * as they go, and the planner's row counts are always current. */
#include "engine/command.h"

static bool maintain_run(Command *command, Error *err) {
    const Maintain *maintain = &command->statement->maintain;
    Planner planner = command_planner(command);
    if (maintain->vacuum) command->tag = "VACUUM";
    for (size_t i = 0; i < maintain->relations.len; i++)
        if (!plan_find_relation(&planner, &maintain->relations.items[i], err)) return false;
    return true;
}

const StatementClass maintain_class = {"ANALYZE", ACCESS_SESSION, .run = maintain_run};
