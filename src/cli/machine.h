/* cli/machine.h: what this process may use of the machine. */
#pragma once

#include "base/error.h"

/* Both respect the limits of the process's control group. */
int machine_cores(void);
size_t machine_memory(void);

/* Raises the limit on open files as far as it may go: each client takes one. */
void machine_allow_many_files(void);

/* Makes a private directory under $TMPDIR. The caller frees the path. */
MUST_USE char *temp_dir_make(Error *err);
void temp_dir_remove(const char *path); /* With all that is in it. */
