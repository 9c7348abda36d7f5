/* Bugs that the simulation must catch. Each is planted between two modules, by the linker. */
#pragma once

#include "simulation.h"

typedef enum Bug {
    NO_BUG,
    NO_LOG_SYNC,
    NO_DIRECTORY_SYNC,
    NO_CATALOG_SYNC,
    NO_STORE_SYNC,
    FAILED_SYNC_FORGOTTEN,
    PUBLISH_BEFORE_SYNC,
    MANIFEST_BEFORE_BLOCKS,
    POSITION_NOT_LOGGED,
    BUG_COUNT
} Bug;

extern const char *const bug_names[BUG_COUNT];
extern Bug planted_bug;
