/* functions/regex.c: compiled patterns, their cache, and the search for PostgreSQL's match.
 * Backtracking stops at the first match, which is right only for a simple pattern. For the others
 * PCRE2's DFA finds where the match ends, and callouts then steer backtracking to that end. */
#include "base/thread.h"
#include "functions/regex_syntax.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    CACHE_SIZE = 32,
    STEP_LIMIT = 10000000,
    HEAP_LIMIT_KB = 64 * 1024,
    DFA_WORKSPACE_MAX = 1 << 20
};

struct Regex {
    Buf pattern;
    unsigned flags;
    RegexShape shape;
    pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *context;
    RegexSpan *spans;
};

typedef struct Cache {
    size_t len;
    Regex *recent[CACHE_SIZE]; /* The latest first. */
} Cache;

static void regex_free(Regex *regex) {
    buf_free(&regex->pattern);
    pcre2_code_free(regex->code);
    pcre2_match_data_free(regex->data);
    pcre2_match_context_free(regex->context);
    free(regex->spans);
    free(regex);
}

static void cache_free(void *data) {
    Cache *cache = data;
    for (size_t i = 0; i < cache->len; i++) regex_free(cache->recent[i]);
    free(cache);
}

static pthread_key_t cache_key;
static void create_cache_key(void) { pthread_key_create(&cache_key, cache_free); }

static Cache *thread_cache(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_cache_key);
    Cache *cache = pthread_getspecific(cache_key);
    if (!cache) pthread_setspecific(cache_key, cache = mem_zalloc(sizeof *cache));
    return cache;
}

static bool compile(Regex *regex, Bytes translated, Error *err) {
    int problem;
    size_t offset;
    uint32_t options = PCRE2_UTF | PCRE2_DOTALL | (regex->shape.ignores_case ? PCRE2_CASELESS : 0) |
                       (regex->shape.is_simple ? 0 : PCRE2_NO_AUTO_POSSESS);
    regex->code = pcre2_compile(translated.ptr, translated.len, options, &problem, &offset, NULL);
    if (!regex->code && problem == PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "lookbehind constraints of varying length are not supported");
        error_hint(err, "Give each alternative of the constraint a fixed length.");
        return false;
    }
    if (!regex->code)
        return error_set(err, SQLSTATE_INVALID_REGULAR_EXPRESSION,
                         "invalid regular expression: regular expression is too complex");
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE); /* If this fails, it is interpreted. */
    regex->data = pcre2_match_data_create_from_pattern(regex->code, NULL);
    regex->context = pcre2_match_context_create(NULL);
    if (!regex->data || !regex->context)
        return error_set(err, SQLSTATE_OUT_OF_MEMORY, "out of memory");
    pcre2_set_heap_limit(regex->context, HEAP_LIMIT_KB);
    regex->spans = mem_alloc((regex->shape.group_count + 1) * sizeof *regex->spans);
    return true;
}

static Regex *regex_new(Bytes pattern, unsigned flags, Error *err) {
    Regex *regex = mem_zalloc(sizeof *regex);
    regex->flags = flags;
    buf_add(&regex->pattern, pattern);
    Buf translated = {0};
    bool ok = regex_translate(pattern, flags, &translated, &regex->shape, err) &&
              compile(regex, buf_bytes(&translated), err);
    buf_free(&translated);
    if (!ok) regex_free(regex);
    return ok ? regex : NULL;
}

Regex *regex_get(Bytes pattern, unsigned flags, Error *err) {
    Cache *cache = thread_cache();
    size_t at = 0;
    while (at < cache->len && !(cache->recent[at]->flags == flags &&
                                bytes_equal(buf_bytes(&cache->recent[at]->pattern), pattern)))
        at++;
    Regex *regex = at < cache->len ? cache->recent[at] : regex_new(pattern, flags, err);
    if (!regex) return NULL;
    if (at == CACHE_SIZE)
        regex_free(cache->recent[--at]);
    else if (at == cache->len)
        cache->len++;
    for (; at; at--) cache->recent[at] = cache->recent[at - 1];
    return cache->recent[0] = regex;
}

size_t regex_group_count(const Regex *regex) { return regex->shape.group_count; }

/* These return PCRE2's status: not negative for a match. */
static int backtrack(Regex *regex, Bytes text, size_t from) {
    int status = pcre2_match(regex->code, text.ptr, text.len, from, PCRE2_NO_UTF_CHECK, regex->data,
                             regex->context);
    if (status != PCRE2_ERROR_JIT_STACKLIMIT) return status;
    return pcre2_match(regex->code, text.ptr, text.len, from, PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT,
                       regex->data, regex->context);
}

static int run_dfa(Regex *regex, Bytes text, size_t from, bool shortest) {
    int small[512], status = PCRE2_ERROR_DFA_WSSIZE;
    uint32_t options = PCRE2_NO_UTF_CHECK | (shortest ? PCRE2_DFA_SHORTEST : 0);
    for (size_t size = COUNT_OF(small);
         status == PCRE2_ERROR_DFA_WSSIZE && size <= DFA_WORKSPACE_MAX; size *= 8) {
        int *workspace = size == COUNT_OF(small) ? small : mem_alloc(size * sizeof(int));
        status = pcre2_dfa_match(regex->code, text.ptr, text.len, from, options, regex->data,
                                 regex->context, workspace, size);
        if (workspace != small) free(workspace);
    }
    return status;
}

static void keep_spans(Regex *regex, const size_t *offsets, size_t count) {
    for (size_t i = 0; i <= regex->shape.group_count; i++)
        regex->spans[i] = i < count ? (RegexSpan){offsets[2 * i], offsets[2 * i + 1]}
                                    : (RegexSpan){REGEX_UNSET, REGEX_UNSET};
}

/* A walk over the ways to match from `extent.start`. */
typedef struct Walk {
    Regex *regex;
    RegexSpan extent;
    bool found;
    size_t ends[REGEX_PARTS_MAX], best_ends[REGEX_PARTS_MAX];
} Walk;

enum { CALLOUT_GO_ON, CALLOUT_BACKTRACK, CALLOUT_STOP = PCRE2_ERROR_NOMATCH };

static int seek_best_end(pcre2_callout_block *block, void *data) {
    Walk *walk = data;
    size_t at = block->current_position;
    if (block->start_match != walk->extent.start) return CALLOUT_STOP;
    if (block->callout_number != REGEX_END_CALLOUT) return CALLOUT_GO_ON;
    bool shortest = walk->regex->shape.wants_shortest;
    if (shortest ? at < walk->extent.end : at > walk->extent.end) walk->extent.end = at;
    return !shortest && at == block->subject_length ? CALLOUT_STOP : CALLOUT_BACKTRACK;
}

/* Positive if the first `count` parts end better than in the best match so far. */
static int compare_parts(const Walk *walk, size_t count) {
    if (!walk->found) return 1;
    for (size_t i = 0; i < count; i++)
        if (walk->ends[i] != walk->best_ends[i])
            return (walk->ends[i] < walk->best_ends[i]) == walk->regex->shape.part_wants_shortest[i]
                       ? 1
                       : -1;
    return 0;
}

static bool can_improve(const Walk *walk) {
    const RegexShape *shape = &walk->regex->shape;
    for (size_t i = 0; i + 1 < shape->part_count; i++)
        if (shape->part_wants_shortest[i] || walk->best_ends[i] < walk->extent.end) return true;
    return false;
}

static int seek_best_parts(pcre2_callout_block *block, void *data) {
    Walk *walk = data;
    size_t at = block->current_position, part = block->callout_number;
    size_t part_count = walk->regex->shape.part_count;
    if (block->start_match != walk->extent.start) return CALLOUT_STOP;
    if (at > walk->extent.end) return CALLOUT_BACKTRACK;
    if (part < part_count) {
        walk->ends[part] = at;
        return compare_parts(walk, part + 1) < 0 ? CALLOUT_BACKTRACK : CALLOUT_GO_ON;
    }
    if (part != REGEX_END_CALLOUT) return CALLOUT_GO_ON;
    if (at < walk->extent.end || compare_parts(walk, part_count) <= 0) return CALLOUT_BACKTRACK;
    walk->found = true;
    memcpy(walk->best_ends, walk->ends, part_count * sizeof *walk->ends);
    keep_spans(walk->regex, block->offset_vector, block->capture_top);
    return can_improve(walk) ? CALLOUT_BACKTRACK : CALLOUT_STOP;
}

static int run_walk(Walk *walk, Bytes text, int (*callout)(pcre2_callout_block *, void *)) {
    Regex *regex = walk->regex;
    pcre2_set_callout(regex->context, callout, walk);
    int status = backtrack(regex, text, walk->extent.start);
    pcre2_set_callout(regex->context, NULL, NULL);
    regex->spans[0] = walk->extent;
    return status == PCRE2_ERROR_NOMATCH ? 0 : status;
}

static int search(Regex *regex, Bytes text, size_t from, RegexDetail detail) {
    const RegexShape *shape = &regex->shape;
    const size_t *offsets = pcre2_get_ovector_pointer(regex->data);
    bool needs_groups = detail == REGEX_GROUPS && shape->group_count;
    int status = backtrack(regex, text, from);
    if (status == PCRE2_ERROR_NOMATCH) return status;
    if (status >= 0) keep_spans(regex, offsets, (size_t)status);
    if (status >= 0 && (shape->is_simple || detail == REGEX_WHETHER)) return status;

    /* Either the first match may not be the right one, or backtracking met a limit. */
    bool is_longest = status >= 0 && !shape->wants_shortest && offsets[1] == text.len;
    if (!shape->has_backreferences && !is_longest) {
        int failure = status;
        status = run_dfa(regex, text, status < 0 ? from : offsets[0],
                         shape->wants_shortest || detail == REGEX_WHETHER);
        if (status >= 0 && needs_groups && shape->is_simple) return failure;
    }
    if (status < 0) return status;
    Walk walk = {regex, {offsets[0], offsets[1]}};
    regex->spans[0] = walk.extent;
    if (shape->has_backreferences) status = run_walk(&walk, text, seek_best_end);
    if (status < 0 || !needs_groups) return status;
    status = run_walk(&walk, text, seek_best_parts);
    return status >= 0 && !walk.found ? PCRE2_ERROR_INTERNAL : status;
}

bool regex_search(Regex *regex, Bytes text, size_t from, RegexDetail detail,
                  const RegexSpan **spans, Error *err) {
    if (!text.ptr) text = bytes_of("", 0);
    pcre2_set_match_limit(regex->context, (uint32_t)(STEP_LIMIT + 4 * MIN(text.len, 512 * MB)));
    int status = search(regex, text, from, detail);
    *spans = status >= 0 ? regex->spans : NULL;
    if (status >= 0 || status == PCRE2_ERROR_NOMATCH) return true;
    error_fill(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "regular expression is too costly to match");
    error_hint(err, "Avoid repeating a group that can match the same text in many ways.");
    return false;
}
