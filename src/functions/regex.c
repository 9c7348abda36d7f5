/* functions/regex.c: compiled patterns, their cache, and the search for PostgreSQL's match.
 * Backtracking stops at the first match, which is right only for a simple pattern. For the others
 * PCRE2's DFA finds where the match ends, and callouts then steer backtracking to that end.
 * PCRE2's step limit starts afresh at each position and counts a scan of the text as one step, so
 * it bounds time only for a short text. Other work runs a second, watched form of the pattern,
 * whose callouts check for cancelling. The text and the pattern alone decide which form runs. */
#include "base/thread.h"
#include "functions/regex_syntax.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    CACHE_SIZE = 32,
    STEP_LIMIT = 10000000,
    QUICK_TEXT_MAX = 4096,
    QUICK_WORK = 1 << 28, /* Starts, times steps from each, times the bytes that a step can scan. */
    HEAP_LIMIT_KB = 64 * 1024,
    DFA_WORKSPACE_MAX = 1 << 20
};

typedef int Steer(pcre2_callout_block *block, void *walk);

struct Regex {
    Buf pattern;
    unsigned flags;
    RegexShape shape;
    pcre2_code *code, *watched; /* The second is compiled when first needed. */
    pcre2_match_data *data;
    pcre2_match_context *context;
    RegexSpan *spans;
    Call *call;   /* Of the search under way. */
    Steer *steer; /* Of the walk under way, or NULL. */
    void *walk;
};

typedef struct Cache {
    size_t len;
    Regex *recent[CACHE_SIZE]; /* The latest first. */
} Cache;

static void regex_free(Regex *regex) {
    buf_free(&regex->pattern);
    pcre2_code_free(regex->code);
    pcre2_code_free(regex->watched);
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

static bool compile_translated(const Regex *regex, Bytes translated, pcre2_code **code,
                               Error *err) {
    int problem;
    size_t offset;
    uint32_t options = PCRE2_UTF | PCRE2_DOTALL | (regex->shape.ignores_case ? PCRE2_CASELESS : 0) |
                       (regex->shape.is_simple ? 0 : PCRE2_NO_AUTO_POSSESS);
    *code = pcre2_compile(translated.ptr, translated.len, options, &problem, &offset, NULL);
    if (!*code && problem == PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "lookbehind constraints of varying length are not supported");
        error_hint(err, "Give each alternative of the constraint a fixed length.");
        return false;
    }
    if (!*code)
        return error_set(err, SQLSTATE_INVALID_REGULAR_EXPRESSION,
                         "invalid regular expression: regular expression is too complex");
    pcre2_jit_compile(*code, PCRE2_JIT_COMPLETE); /* If this fails, it is interpreted. */
    return true;
}

static bool compile(Regex *regex, bool is_watched, Error *err) {
    Buf translated = {0};
    RegexShape shape;
    bool ok = regex_translate(buf_bytes(&regex->pattern), regex->flags, is_watched, &translated,
                              &shape, err);
    if (ok) regex->shape = shape;
    ok = ok && compile_translated(regex, buf_bytes(&translated),
                                  is_watched ? &regex->watched : &regex->code, err);
    buf_free(&translated);
    return ok;
}

/* CALLOUT_FAILED comes back as the match's status, with the call's error filled. */
enum {
    CALLOUT_GO_ON,
    CALLOUT_BACKTRACK,
    CALLOUT_STOP = PCRE2_ERROR_NOMATCH,
    CALLOUT_FAILED = PCRE2_ERROR_CALLOUT
};

static int on_callout(pcre2_callout_block *block, void *data) {
    Regex *regex = data;
    /* The whole text may have been scanned since the last one. */
    if (block->callout_number == REGEX_WATCH_CALLOUT)
        return call_spend(regex->call, 64 + block->subject_length / 256) ? CALLOUT_GO_ON
                                                                         : CALLOUT_FAILED;
    return regex->steer ? regex->steer(block, regex->walk) : CALLOUT_GO_ON;
}

static bool prepare_matching(Regex *regex, Error *err) {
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
    bool ok = compile(regex, false, err) && prepare_matching(regex, err);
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

/* Readies the context for a form of the pattern. NULL if the watched form cannot be compiled. */
static const pcre2_code *watched_form(Regex *regex, Bytes text) {
    if (!regex->watched && !compile(regex, true, regex->call->err)) return NULL;
    pcre2_set_callout(regex->context, on_callout, regex);
    pcre2_set_match_limit(regex->context, (uint32_t)(STEP_LIMIT + 4 * MIN(text.len, 512 * MB)));
    return regex->watched;
}

static const pcre2_code *quick_form(Regex *regex, uint32_t step_limit) {
    pcre2_set_callout(regex->context, regex->steer ? on_callout : NULL, regex);
    pcre2_set_match_limit(regex->context, step_limit);
    return regex->code;
}

/* These return PCRE2's status: not negative for a match. */
static int backtrack_with(Regex *regex, const pcre2_code *code, Bytes text, size_t from) {
    if (!code) return CALLOUT_FAILED;
    int status = pcre2_match(code, text.ptr, text.len, from, PCRE2_NO_UTF_CHECK, regex->data,
                             regex->context);
    if (status != PCRE2_ERROR_JIT_STACKLIMIT) return status;
    return pcre2_match(code, text.ptr, text.len, from, PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT,
                       regex->data, regex->context);
}

static int backtrack(Regex *regex, Bytes text, size_t from) {
    if (text.len - from <= QUICK_TEXT_MAX) {
        uint32_t len = (uint32_t)MAX(text.len - from, 64);
        int status = backtrack_with(regex, quick_form(regex, QUICK_WORK / (len * len)), text, from);
        if (status != PCRE2_ERROR_MATCHLIMIT) return status;
    }
    return backtrack_with(regex, watched_form(regex, text), text, from);
}

/* One pass over a short text, with no more states than the small workspace holds, is quick. */
static int run_dfa(Regex *regex, Bytes text, size_t from, bool starts_there, bool shortest) {
    int small[512], status = PCRE2_ERROR_DFA_WSSIZE;
    uint32_t options = PCRE2_NO_UTF_CHECK | (shortest ? PCRE2_DFA_SHORTEST : 0);
    if (starts_there && !regex->shape.looks_around && text.len - from <= QUICK_TEXT_MAX)
        status = pcre2_dfa_match(quick_form(regex, STEP_LIMIT), text.ptr, text.len, from, options,
                                 regex->data, regex->context, small, COUNT_OF(small));
    for (size_t size = 8 * COUNT_OF(small);
         status == PCRE2_ERROR_DFA_WSSIZE && size <= DFA_WORKSPACE_MAX; size *= 8) {
        const pcre2_code *code = watched_form(regex, text);
        if (!code) return CALLOUT_FAILED;
        int *workspace = mem_alloc(size * sizeof(int));
        status = pcre2_dfa_match(code, text.ptr, text.len, from, options, regex->data,
                                 regex->context, workspace, size);
        free(workspace);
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

static int run_walk(Walk *walk, Bytes text, Steer *steer) {
    Regex *regex = walk->regex;
    regex->steer = steer;
    regex->walk = walk;
    int status = backtrack(regex, text, walk->extent.start);
    regex->steer = NULL;
    regex->spans[0] = walk->extent;
    return status == PCRE2_ERROR_NOMATCH ? 0 : status;
}

static int search(Regex *regex, Bytes text, size_t from, RegexDetail detail) {
    const RegexShape *shape = &regex->shape;
    const size_t *offsets = pcre2_get_ovector_pointer(regex->data);
    bool needs_groups = detail == REGEX_GROUPS && shape->group_count;
    int status = backtrack(regex, text, from);
    if (status == PCRE2_ERROR_NOMATCH || status == CALLOUT_FAILED) return status;
    if (status >= 0) keep_spans(regex, offsets, (size_t)status);
    if (status >= 0 && (shape->is_simple || detail == REGEX_WHETHER)) return status;

    /* Either the first match may not be the right one, or backtracking met a limit. */
    bool is_longest = status >= 0 && !shape->wants_shortest && offsets[1] == text.len;
    if (!shape->has_backreferences && !is_longest) {
        int failure = status;
        status = run_dfa(regex, text, status < 0 ? from : offsets[0], status >= 0,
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
                  const RegexSpan **spans, Call *call) {
    if (!text.ptr) text = bytes_of("", 0);
    if (!call_spend(call, 64 + 16 * (text.len - from))) return false;
    regex->call = call;
    int status = search(regex, text, from, detail);
    *spans = status >= 0 ? regex->spans : NULL;
    if (status >= 0 || status == PCRE2_ERROR_NOMATCH) return true;
    if (status == CALLOUT_FAILED) return false;
    error_fill(call->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
               "regular expression is too costly to match");
    error_hint(call->err, "Avoid repeating a group that can match the same text in many ways.");
    return false;
}
