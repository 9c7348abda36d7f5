/* engine/core/intake.h: the running connectors, one for each source in the catalog.
 * Threads: any may ask for a status or a catch-up; the other calls take turns, as DDL does. */
#pragma once

#include "engine/txn.h"

typedef struct Intake Intake;

typedef struct Intakes {
    Mutex mutex;
    Cond changed;
    LIST(Intake *) running;
    bool settling; /* A catalog is on its way into force, so the list may be out of date. */
} Intakes;

/* Call the first before a commit that changes the catalog, and the second after it either way. It
 * starts each source that is new or redefined, or whose connections or secrets are, from its
 * logged position, and stops those that are gone. What they leave upstream is added to `warnings`,
 * if given. */
void intakes_expect_change(Intakes *intakes);
void intakes_follow_catalog(Engine *engine, Warnings *warnings);

void intakes_stop(Engine *engine);
