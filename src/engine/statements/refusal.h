/* engine/statements/refusal.h: an error with a fixed message, a hint and a place in the statement.
 * `offset` may be -1 for none. Each returns false. */
#pragma once

#include "base/error.h"

static inline bool refuse_as(const char *sqlstate, const char *message, const char *hint,
                             int offset, Error *err) {
    error_fill(err, sqlstate, "%s", message);
    error_hint(err, "%s", hint);
    error_position(err, offset);
    return false;
}

static inline bool refuse_feature(const char *message, const char *hint, int offset, Error *err) {
    return refuse_as(SQLSTATE_FEATURE_NOT_SUPPORTED, message, hint, offset, err);
}
