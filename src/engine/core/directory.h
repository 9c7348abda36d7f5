/* engine/core/directory.h: claims a data directory, and checks that this program can read it. */
#pragma once

#include "base/error.h"

/* Creates it if need be. The claim lasts until `*lock`, which is -1 on failure, is closed. */
MUST_USE bool directory_claim(const char *path, int *lock, Error *err);
