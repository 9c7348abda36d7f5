/* engine/core/uses.h: the connections and secrets that a running source or sink was started with.
 */
#pragma once

#include "engine/engine.h"

ObjectList uses_retain(const Catalog *catalog, const Object *object); /* On the heap. */
bool uses_are_current(const ObjectList *uses, const Catalog *catalog);
void uses_release(ObjectList *uses);
