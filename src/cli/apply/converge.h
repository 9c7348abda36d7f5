/* cli/apply/converge.h: makes a server match SQL files, in one transaction. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct ConvergeOptions {
    const char *url;
    StringList paths;
    bool dry_run, prune;
    bool watch; /* A file may then be caught empty, so nothing that holds data is pruned. */
    void (*report)(const char *line); /* Given the plan and the outcome. */
    void (*notice)(const char *line); /* Given remarks, and the server's progress. */
} ConvergeOptions;

typedef enum Convergence {
    CONVERGED,
    CONVERGE_FAILED,      /* The server is as it was. */
    CONVERGE_UNREACHABLE, /* The same files may do better later. */
} Convergence;

MUST_USE Convergence converge(const ConvergeOptions *options, Error *err);

/* watch.c: converges now and after each save, until interrupted. Fails only if it cannot watch. */
MUST_USE bool converge_on_save(const ConvergeOptions *options, Error *err);
