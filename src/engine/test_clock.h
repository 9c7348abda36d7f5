/* engine/test_clock.h: a wall clock that only tests move. docs/testing-sql.md has the rules. */
#pragma once

#include "base/error.h"

#define TEST_CLOCK_SETTING "test_clock"

typedef struct Command Command;

/* Stops the clock at a timestamp, which is in UTC unless it says otherwise. */
MUST_USE bool test_clock_start(const char *time, Error *err);

/* SET test_clock = 'timestamp' or '+interval', once the clock is stopped. */
MUST_USE bool test_clock_set(Command *command, Error *err);
