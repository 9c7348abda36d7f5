/* engine/offline/check.c: verifies a directory. */
#include "engine/core/directory.h"
#include "engine/offline/survey.h"

#include <unistd.h>

bool offline_check(const char *path, Findings *findings, Error *err) {
    int lock;
    if (!directory_claim_stopped(path, &lock, err)) return false;
    survey_verify(path, findings);
    close(lock);
    return true;
}
