/* engine/core/outlet.h: the running sinks, one thread for each in the catalog.
 * Threads: any may ask for a status; the other calls take turns, as DDL does. */
#pragma once

#include "engine/engine.h"

typedef struct Outlet Outlet;

typedef struct Outlets {
    Mutex mutex; /* Also guards each one's status. */
    LIST(Outlet *) running;
} Outlets;

/* Starts each sink that is new or redefined, or whose connections or secrets are, and stops those
 * that are gone. */
void outlets_follow_catalog(Engine *engine);
void outlets_stop(Engine *engine);
