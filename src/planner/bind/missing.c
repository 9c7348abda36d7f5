/* planner/bind/missing.c: tells what PostgreSQL has and Freshet lacks from what exists nowhere. */
#include "planner/bind/bind.h"

#include <fnmatch.h>

#define JSONPATH "jsonpath", "Use ->, #>, @> and jsonb_array_elements()."
#define SEARCH "full-text search", "Use ILIKE or a regular expression."
#define RANGE "a range", "Keep the two bounds in two columns."
#define TRANSACTION_ID "a transaction id", "Use a sequence."

static const struct {
    const char *pattern, *feature, *hint;
} missing[] = {
    {"jsonb_path_*", JSONPATH},
    {"@[?]", JSONPATH},
    {"@@", "jsonpath or full-text search", "Use ->, #> and @>, or a regular expression."},
    {"*to_tsquery", SEARCH},
    {"*to_tsvector", SEARCH},
    {"int[48]range", RANGE},
    {"numrange", RANGE},
    {"daterange", RANGE},
    {"tsrange", RANGE},
    {"tstzrange", RANGE},
    {"pg_*advisory_*", "an advisory lock", "Use LOCK TABLE on a table kept for the purpose."},
    {"pg_notify", "notification", "Use SUBSCRIBE."},
    {"txid_*", TRANSACTION_ID},
    {"pg_current_xact_id*", TRANSACTION_ID},
    {"to_ascii", "to_ascii()", "Use translate()."},
};

static bool is_ranking(const char *name) {
    return !strcmp(name, "rank") || !strcmp(name, "dense_rank") || !strcmp(name, "percent_rank") ||
           !strcmp(name, "cume_dist");
}

bool bind_check_not_missing(Binder *b, const CallSite *site) {
    if (site->within_group && is_ranking(site->name.name))
        return FAIL_HINT(b, site->offset, FEATURE_NOT_SUPPORTED,
                         "Count the rows that come first with count(*) FILTER (WHERE ...).",
                         "a hypothetical-set aggregate is not supported");
    for (size_t i = 0; i < COUNT_OF(missing); i++)
        if (!fnmatch(missing[i].pattern, site->name.name, 0))
            return FAIL_HINT(b, site->offset, FEATURE_NOT_SUPPORTED, missing[i].hint,
                             "%s is not supported", missing[i].feature);
    return true;
}
