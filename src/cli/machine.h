/* cli/machine.h: what this process may use of the machine. */
#pragma once

#include "base/common.h"

/* Both respect the limits of the process's control group. */
int machine_cores(void);
size_t machine_memory(void);

/* Raises the limit on open files as far as it may go: each client takes one. */
void machine_allow_many_files(void);
