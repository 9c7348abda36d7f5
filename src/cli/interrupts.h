/* cli/interrupts.h: Ctrl-C, for a command that must end its work in order.
 * Threads: the one that takes SIGINT and SIGTERM. */
#pragma once

#include "base/common.h"

void interrupts_catch(void); /* From now on those two signals only set what the next returns. */
bool interrupted(void);
