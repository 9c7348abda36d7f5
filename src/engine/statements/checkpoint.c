/* engine/statements/checkpoint.c: CHECKPOINT. */
#include "engine/access.h"

static bool checkpoint_run(Command *command, Error *err) {
    return access_require_superuser(command, "do CHECKPOINT", err) &&
           engine_checkpoint(txn_engine(command->txn), err);
}

const StatementClass checkpoint_class = {"CHECKPOINT", ACCESS_SESSION, .run = checkpoint_run};
