/* cli/throwaway.h: `freshet serve` as a child process, on a free port and a temporary directory.
 * Threads: the child dies with the thread that started it. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <sys/types.h>

typedef struct Throwaway {
    char *directory; /* Made at the first start. */
    pid_t pid;       /* 0 while it is not running. */
    char url[128];   /* Changes with each start. */
    char clock[64];  /* Its --test-clock at the next start, or "" for the real one. */
} Throwaway;

/* Keeps from these servers what the environment sets up for a real one, such as the files of --init
 * and a password. Only its workers and memory count. Call it before any thread starts. */
void throwaway_clear_environment(void);

MUST_USE bool throwaway_start(Throwaway *server, int timeout_seconds, Error *err);

/* With SIGKILL if `crash`, else SIGTERM. Fails unless it then ends as it should. */
MUST_USE bool throwaway_stop(Throwaway *server, bool crash, int timeout_seconds, Error *err);

/* Appends what it wrote to standard error since its last start. */
void throwaway_read_log(const Throwaway *server, Buf *out);

void throwaway_remove(Throwaway *server); /* It must not be running. */
