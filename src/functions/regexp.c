/* functions/regexp.c: the regular-expression operators and functions. Splitting is in split.c. */
#include "functions/regexp.h"

#include "values/array.h"

bool matcher_start(Matcher *matcher, Call *call, const Datum *args, size_t options_arg,
                   const char *name) {
    *matcher = (Matcher){args[0].bytes, args[1].bytes};
    Bytes options = options_arg < call->arg_count ? args[options_arg].bytes : (Bytes){0};
    for (size_t i = 0; i < options.len; i++) {
        if (options.ptr[i] == 'g')
            matcher->is_global = true;
        else if (!regex_apply_option(options.ptr[i], &matcher->flags))
            return bad_parameter(call, "invalid regular expression option: \"%.*s\"",
                                 BYTES_ARG(char_at(options, i)));
    }
    return !name || !matcher->is_global ||
           bad_parameter(call, "%s() does not support the \"global\" option", name);
}

bool matcher_next(Matcher *matcher, RegexDetail detail, Call *call) {
    Regex *regex = regex_get(matcher->pattern, matcher->flags, call->err);
    if (!regex) return false;
    Bytes text = matcher->text;
    matcher->group_count = regex_group_count(regex);
    matcher->spans = NULL;
    if (matcher->from > text.len) return true;
    if (!regex_search(regex, text, matcher->from, detail, &matcher->spans, call)) return false;
    RegexSpan match = matcher->spans ? matcher->spans[0] : (RegexSpan){text.len, text.len};
    matcher->from = match.end;
    if (match.start == match.end)
        matcher->from += match.end < text.len ? char_at(text, match.end).len : 1;
    return true;
}

static bool has_group(const Matcher *matcher, size_t group) {
    return matcher->spans && group <= matcher->group_count &&
           matcher->spans[group].start != REGEX_UNSET;
}

static Bytes group_text(const Matcher *matcher, size_t group) {
    return bytes_between(matcher->text, matcher->spans[group].start, matcher->spans[group].end);
}

static bool test(Call *call, const Datum *args, unsigned flags, bool wanted, Datum *out) {
    Matcher matcher;
    if (!matcher_start(&matcher, call, args, 2, "regexp_like")) return false;
    matcher.flags |= flags;
    if (!matcher_next(&matcher, REGEX_WHETHER, call)) return false;
    out->i = (matcher.spans != NULL) == wanted;
    return true;
}

#define TEST(name, flags, wanted)                                                                  \
    static bool name(Call *call, const Datum *args, Datum *out) {                                  \
        return test(call, args, flags, wanted, out);                                               \
    }
TEST(matches, 0, true)
TEST(differs, 0, false)
TEST(matches_any_case, REGEX_IGNORE_CASE, true)
TEST(differs_any_case, REGEX_IGNORE_CASE, false)

static bool substring_matching(Call *call, const Datum *args, Datum *out) {
    Matcher matcher = {args[0].bytes, args[1].bytes};
    if (call->arg_count == 3) {
        if (!similar_to_regex(call, args[1].bytes, args[2].bytes, out)) return false;
        matcher.pattern = out->bytes;
    }
    if (!matcher_next(&matcher, REGEX_GROUPS, call)) return false;
    size_t group = matcher.group_count > 0;
    return has_group(&matcher, group) ? return_bytes(group_text(&matcher, group), out)
                                      : call_return_null(call);
}

/* The groups or, if there are none, the whole match. */
static bool groups_array(Call *call, const Matcher *matcher, Datum *out) {
    ArrayBuilder builder = array_builder(call->arena, TYPE_TEXT);
    for (size_t group = matcher->group_count > 0; group <= matcher->group_count; group++)
        array_add(&builder,
                  has_group(matcher, group) ? &(Datum){.bytes = group_text(matcher, group)} : NULL);
    return array_finish(&builder, NULL, out, call->err);
}

static bool regexp_match(Call *call, const Datum *args, Datum *out) {
    Matcher matcher;
    if (!matcher_start(&matcher, call, args, 2, "regexp_match") ||
        !matcher_next(&matcher, REGEX_GROUPS, call))
        return false;
    return matcher.spans ? groups_array(call, &matcher, out) : call_return_null(call);
}

static bool matches_start(Call *call, const Datum *args, void *state) {
    return matcher_start(state, call, args, 2, NULL);
}

static RowStatus matches_next(Call *call, void *state, Datum *values, bool *nulls) {
    Matcher *matcher = state;
    if (!matcher_next(matcher, REGEX_GROUPS, call)) return ROW_FAILED;
    if (!matcher->spans) return ROW_DONE;
    if (!matcher->is_global) matcher->from = SIZE_MAX;
    nulls[0] = false;
    return groups_array(call, matcher, &values[0]) ? ROW_READY : ROW_FAILED;
}

static const Generator regexp_matches = {sizeof(Matcher), matches_start, matches_next};

/* An optional integer argument, which is `*value` if left out. */
static bool optional_int(Call *call, const Datum *args, size_t arg, const char *name, int64_t least,
                         int64_t most, int64_t *value) {
    if (arg >= call->arg_count) return true;
    *value = args[arg].i;
    return (*value >= least && *value <= most) ||
           bad_parameter(call, "invalid value for parameter \"%s\": %d", name, (int)*value);
}

/* Moves to the character that the optional argument `start` names. */
static bool seek_start(Matcher *matcher, Call *call, const Datum *args, size_t arg) {
    int64_t start = 1;
    if (!optional_int(call, args, arg, "start", 1, INT32_MAX, &start)) return false;
    size_t skipped = (size_t)start - 1;
    matcher->from = skipped && skipped > utf8_length(matcher->text)
                        ? SIZE_MAX
                        : utf8_offset(matcher->text, skipped);
    return true;
}

static bool regexp_count(Call *call, const Datum *args, Datum *out) {
    Matcher matcher;
    if (!matcher_start(&matcher, call, args, 3, "regexp_count") ||
        !seek_start(&matcher, call, args, 2))
        return false;
    for (out->i = 0; matcher_next(&matcher, REGEX_EXTENT, call); out->i++)
        if (!matcher.spans) return true;
    return false;
}

/* What `start`, `n` and `subexpr` select: REGEX_UNSET if nothing. `subexpr` follows the options. */
static bool find_nth(Call *call, const Datum *args, size_t options_arg, const char *name,
                     RegexSpan *span) {
    Matcher matcher;
    int64_t n = 1, subexpr = 0;
    if (!matcher_start(&matcher, call, args, options_arg, name) ||
        !seek_start(&matcher, call, args, 2) ||
        !optional_int(call, args, 3, "n", 1, INT32_MAX, &n) ||
        !optional_int(call, args, options_arg + 1, "subexpr", 0, INT32_MAX, &subexpr))
        return false;
    do {
        if (!matcher_next(&matcher, subexpr && n == 1 ? REGEX_GROUPS : REGEX_EXTENT, call))
            return false;
    } while (matcher.spans && --n);
    size_t group = subexpr == 1 && !matcher.group_count ? 0 : (size_t)subexpr;
    *span =
        has_group(&matcher, group) ? matcher.spans[group] : (RegexSpan){REGEX_UNSET, REGEX_UNSET};
    return true;
}

static bool regexp_instr(Call *call, const Datum *args, Datum *out) {
    int64_t at_end = 0;
    RegexSpan span;
    if (!optional_int(call, args, 4, "endoption", 0, 1, &at_end) ||
        !find_nth(call, args, 5, "regexp_instr", &span))
        return false;
    size_t at = at_end ? span.end : span.start;
    out->i = at == REGEX_UNSET ? 0 : 1 + (int64_t)utf8_length(bytes_between(args[0].bytes, 0, at));
    return true;
}

static bool regexp_substr(Call *call, const Datum *args, Datum *out) {
    RegexSpan span;
    if (!find_nth(call, args, 4, "regexp_substr", &span)) return false;
    if (span.start == REGEX_UNSET) return call_return_null(call);
    return return_bytes(bytes_between(args[0].bytes, span.start, span.end), out);
}

static bool names_a_group(Bytes replacement) {
    for (size_t i = 0; i + 1 < replacement.len; i++)
        if (replacement.ptr[i] == '\\' && replacement.ptr[++i] >= '1' && replacement.ptr[i] <= '9')
            return true;
    return false;
}

static void add_replacement(const Matcher *matcher, Bytes replacement, Buf *out) {
    for (size_t i = 0; i < replacement.len && buf_within_limit(out); i++) {
        uint8_t next =
            replacement.ptr[i] == '\\' && i + 1 < replacement.len ? replacement.ptr[i + 1] : 0;
        if (next == '&' || (next >= '1' && next <= '9')) {
            size_t group = next == '&' ? 0 : next - '0';
            if (has_group(matcher, group)) buf_add(out, group_text(matcher, group));
            i++;
        } else {
            buf_byte(out, replacement.ptr[i]);
            i += next == '\\';
        }
    }
}

/* Replaces match `n`, or all of them if that is 0. */
static bool replace_matches(Call *call, Matcher *matcher, Bytes replacement, int64_t n,
                            Datum *out) {
    RegexDetail detail = names_a_group(replacement) ? REGEX_GROUPS : REGEX_EXTENT;
    Buf buf = {.arena = call->arena};
    size_t done = 0;
    for (int64_t count = 1; (!n || count <= n) && buf_within_limit(&buf); count++) {
        if (!matcher_next(matcher, detail, call)) return false;
        if (!matcher->spans) break;
        if (count < n) continue;
        buf_add(&buf, bytes_between(matcher->text, done, matcher->spans[0].start));
        add_replacement(matcher, replacement, &buf);
        done = matcher->spans[0].end;
    }
    buf_add(&buf, bytes_from(matcher->text, done));
    return return_buf(call, &buf, out);
}

static bool regexp_replace(Call *call, const Datum *args, Datum *out) {
    Matcher matcher;
    return matcher_start(&matcher, call, args, 3, NULL) &&
           replace_matches(call, &matcher, args[2].bytes, !matcher.is_global, out);
}

static bool regexp_replace_from(Call *call, const Datum *args, Datum *out) {
    Matcher matcher;
    int64_t n = 1;
    return matcher_start(&matcher, call, args, 5, NULL) && seek_start(&matcher, call, args, 3) &&
           optional_int(call, args, 4, "n", 0, INT32_MAX, &n) &&
           replace_matches(call, &matcher, args[2].bytes, n, out);
}

#define TEXT TYPE_TEXT
#define INT TYPE_INT4

#define OPERATORS(type, value)                                                                     \
    {SIG("~", TYPE_BOOL, type, TEXT), .scalar = matches,                                           \
     DOC("Matches a regular expression.", value " ~ '^r.v'", "t")},                                \
        {SIG("!~", TYPE_BOOL, type, TEXT), .scalar = differs,                                      \
         DOC("Does not match a regular expression.", value " !~ '^R'", "t")},                      \
        {SIG("~*", TYPE_BOOL, type, TEXT), .scalar = matches_any_case,                             \
         DOC("Matches a regular expression, ignoring case.", value " ~* '^R'", "t")},              \
    {                                                                                              \
        SIG("!~*", TYPE_BOOL, type, TEXT),                                                         \
            .scalar = differs_any_case,                                                            \
            DOC("Does not match a regular expression, ignoring case.", value " !~* '^R'", "f")     \
    }

/* An overload of `function(text, pattern, ...)`, with the rest of its example's arguments. */
#define REGEXP(function, implementation, result, sentence, rest, text, ...)                        \
    {                                                                                              \
        SIG(function, result, TEXT, TEXT, __VA_ARGS__),                                            \
            .scalar = implementation,                                                              \
            DOC(sentence, function "('a1 b22 C3', '([a-z])(\\d+)'" rest ")", text)                 \
    }

#define COUNT(...) REGEXP("regexp_count", regexp_count, INT, __VA_ARGS__)
#define INSTR(...) REGEXP("regexp_instr", regexp_instr, INT, __VA_ARGS__)
#define SUBSTR(...) REGEXP("regexp_substr", regexp_substr, TEXT, __VA_ARGS__)
#define REPLACE(implementation, ...) REGEXP("regexp_replace", implementation, TEXT, __VA_ARGS__)

static const Func rows[] = {
    OPERATORS(TEXT, "'river'"),
    OPERATORS(TYPE_BPCHAR, "'river'::char(8)"),
    {SIG("substring", TEXT, TEXT, TEXT), .scalar = substring_matching,
     DOC("The first match of a regular expression, or of its first group.",
         "substring('a1 b22' FROM 'b(\\d+)')", "22")},
    {SIG("substring", TEXT, TEXT, TEXT, TEXT), .scalar = substring_matching,
     DOC("What matches the part of a SIMILAR TO pattern between two escaped quotes.",
         "substring('a122b' SIMILAR '%#\"2+#\"%' ESCAPE '#')", "22")},
    REGEXP("regexp_like", matches, TYPE_BOOL, "Whether the pattern matches.", "", "t", TYPE_NONE),
    REGEXP("regexp_like", matches, TYPE_BOOL, "Whether the pattern matches, with options.", ", 'q'",
           "f", TEXT),
    REGEXP("regexp_match", regexp_match, TYPE_TEXT_ARRAY, "The groups of the first match.", "",
           "{a,1}", TYPE_NONE),
    REGEXP("regexp_match", regexp_match, TYPE_TEXT_ARRAY,
           "The groups of the first match, with options.", ", 'i'", "{a,1}", TEXT),
    {SIG("regexp_matches", TYPE_TEXT_ARRAY, TEXT, TEXT), .kind = FUNC_SET,
     .generator = &regexp_matches,
     DOC("The groups of the first match, as one row or none.",
         "(SELECT regexp_matches('a1 b2', '(.)(\\d)'))", "{a,1}")},
    {SIG("regexp_matches", TYPE_TEXT_ARRAY, TEXT, TEXT, TEXT), .kind = FUNC_SET,
     .generator = &regexp_matches,
     DOC("The groups of the first match or, with the option g, of each.",
         "(SELECT count(*) FROM regexp_matches('a1 b2', '\\d', 'g'))", "2")},
    COUNT("The number of matches.", "", "2", TYPE_NONE),
    COUNT("The number of matches from a position.", ", 2", "1", INT),
    COUNT("The number of matches from a position, with options.", ", 2, 'i'", "2", INT, TEXT),
    INSTR("Where the first match starts; 0 if there is none.", "", "1", TYPE_NONE),
    INSTR("Where the first match from a position starts.", ", 2", "4", INT),
    INSTR("Where match n from a position starts.", ", 1, 2", "4", INT, INT),
    INSTR("Where match n from a position starts (0) or has ended (1).", ", 1, 2, 1", "7", INT, INT,
          INT),
    INSTR("Where match n starts or has ended, with options.", ", 1, 3, 0, 'i'", "8", INT, INT, INT,
          TEXT),
    INSTR("Where a group of match n starts or has ended.", ", 1, 3, 0, 'i', 2", "9", INT, INT, INT,
          TEXT, INT),
    SUBSTR("The first match.", "", "a1", TYPE_NONE),
    SUBSTR("The first match from a position.", ", 2", "b22", INT),
    SUBSTR("Match n from a position.", ", 1, 2", "b22", INT, INT),
    SUBSTR("Match n from a position, with options.", ", 1, 3, 'i'", "C3", INT, INT, TEXT),
    SUBSTR("A group of match n.", ", 1, 2, '', 2", "22", INT, INT, TEXT, INT),
    REPLACE(regexp_replace,
            "Replaces the first match. \\1 to \\9 stand for groups and \\& for the match.",
            ", '\\2\\1'", "1a b22 C3", TEXT),
    REPLACE(regexp_replace, "Replaces the first match or, with the option g, each.",
            ", '\\1', 'gi'", "a b C", TEXT, TEXT),
    REPLACE(regexp_replace_from, "Replaces the first match from a position.", ", '-', 2", "a1 - C3",
            TEXT, INT),
    REPLACE(regexp_replace_from, "Replaces match n from a position, or each if n is 0.",
            ", '-', 1, 0", "- - C3", TEXT, INT, INT),
    REPLACE(regexp_replace_from, "Replaces match n from a position, with options.",
            ", '-', 1, 3, 'i'", "a1 b22 -", TEXT, INT, INT, TEXT),
};

FUNC_TABLE(regexp_funcs, rows);
