/* functions/regex_syntax.c: a recursive descent over branches, pieces and atoms. Every literal is
 * written out again, so nothing that only PCRE2 understands gets through. */
#include "base/thread.h"
#include "functions/regex_atoms.h"

#include <ctype.h>

enum { REPEAT_MAX = 255, UNBOUNDED = -1 };

/* Whether an expression wants its longest match or its shortest. */
typedef enum Greed { GREED_NONE, GREED_LONGEST, GREED_SHORTEST } Greed;

static bool translate_branches(Translator *t, bool is_outermost, Greed *greed);

bool regex_apply_option(uint8_t letter, unsigned *flags) {
    const unsigned newline = REGEX_NEWLINE_STOPS | REGEX_NEWLINE_ANCHORS;
    switch (letter) {
    case 'b':
    case 'e': *flags = (*flags & ~(unsigned)REGEX_LITERAL) | REGEX_OLD_SYNTAX; break;
    case 'q': *flags = (*flags & ~(unsigned)REGEX_OLD_SYNTAX) | REGEX_LITERAL; break;
    case 'i': *flags |= REGEX_IGNORE_CASE; break;
    case 'c': *flags &= ~(unsigned)REGEX_IGNORE_CASE; break;
    case 'x': *flags |= REGEX_EXPANDED; break;
    case 't': *flags &= ~(unsigned)REGEX_EXPANDED; break;
    case 'm':
    case 'n': *flags |= newline; break;
    case 's': *flags &= ~newline; break;
    case 'p': *flags = (*flags & ~newline) | REGEX_NEWLINE_STOPS; break;
    case 'w': *flags = (*flags & ~newline) | REGEX_NEWLINE_ANCHORS; break;
    default: return false;
    }
    return true;
}

static void skip_past(Translator *t, uint8_t end) {
    while (regex_peek(t, 0) && t->pattern.ptr[t->at++] != end) continue;
}

/* Skips comments, and white space in the expanded syntax. */
static uint8_t peek_token(Translator *t) {
    for (bool expanded = t->flags & REGEX_EXPANDED;;) {
        if (regex_take(t, "(?#"))
            skip_past(t, ')');
        else if (expanded && regex_take(t, "#"))
            skip_past(t, '\n');
        else if (expanded && isspace(regex_peek(t, 0)))
            t->at++;
        else
            return regex_peek(t, 0);
    }
}

static bool at_quantifier(Translator *t) {
    uint8_t c = peek_token(t);
    return c == '*' || c == '+' || c == '?' || (c == '{' && isdigit(regex_peek(t, 1)));
}

static void put_watch(Translator *t) {
    if (t->is_watched) buf_printf(t->out, "(?C%d)", REGEX_WATCH_CALLOUT);
}

static bool translate_group(Translator *t, bool *is_constraint, Greed *greed) {
    static const char *const openings[] = {"?:", "?=", "?!", "?<=", "?<!"};
    size_t kind = 0;
    while (kind < COUNT_OF(openings) && !regex_take(t, openings[kind])) kind++;
    bool is_plain = kind == COUNT_OF(openings);
    int number = is_plain && !t->uncaptured_depth ? (int)++t->shape->group_count : 0;
    *is_constraint = kind > 0 && !is_plain;
    buf_printf(t->out, "(%s", number ? "" : openings[is_plain ? 0 : kind]);
    if (t->with_callouts) put_watch(t);
    t->shape->looks_around |= *is_constraint;
    t->uncaptured_depth += *is_constraint;
    if (!stack_check(t->err) || !translate_branches(t, false, greed)) return false;
    t->uncaptured_depth -= *is_constraint;
    if (!regex_take(t, ")")) return regex_invalid(t, "parentheses () not balanced");
    buf_byte(t->out, ')');
    if (number) list_push(NULL, &t->closed_groups, number);
    if (*is_constraint) *greed = GREED_NONE;
    return true;
}

static bool translate_atom(Translator *t, bool *is_constraint, Greed *greed) {
    if (at_quantifier(t)) return regex_invalid(t, "quantifier operand invalid");
    bool by_line = t->flags & REGEX_NEWLINE_ANCHORS;
    uint32_t code = regex_next_char(t);
    *is_constraint = code == '^' || code == '$';
    switch (code) {
    case '(': return translate_group(t, is_constraint, greed);
    case '[': return regex_translate_bracket(t, is_constraint);
    case '\\': return regex_translate_escape(t, is_constraint);
    case '^': buf_str(t->out, by_line ? "(?<![^\\n])" : "\\A"); break;
    case '$': buf_str(t->out, by_line ? "(?![^\\n])" : "\\z"); break;
    case '.': buf_str(t->out, t->flags & REGEX_NEWLINE_STOPS ? "[^\\n]" : "."); break;
    default: regex_put_char(t->out, code);
    }
    return true;
}

static int take_count(Translator *t) {
    int count = 0;
    for (; isdigit(peek_token(t)) && count <= REPEAT_MAX; t->at++)
        count = count * 10 + regex_peek(t, 0) - '0';
    return count;
}

typedef struct Quantifier {
    int least, most;
    bool is_lazy;
    bool is_exact; /* `{m}`, which leaves the atom's greed as it is. */
} Quantifier;

static bool take_quantifier(Translator *t, Quantifier *q) {
    uint32_t c = regex_next_char(t);
    *q = (Quantifier){c == '+', c == '?' ? 1 : UNBOUNDED};
    if (c == '{') {
        q->least = take_count(t);
        q->is_exact = !regex_take(t, ",");
        q->most = q->is_exact ? q->least : isdigit(peek_token(t)) ? take_count(t) : UNBOUNDED;
        if (!peek_token(t)) return regex_invalid(t, "braces {} not balanced");
        if (MAX(q->least, q->most) > REPEAT_MAX || (q->most != UNBOUNDED && q->most < q->least) ||
            !regex_take(t, "}"))
            return regex_invalid(t, "invalid repetition count(s)");
    }
    q->is_lazy = regex_take(t, "?");
    return true;
}

static void put_quantifier(Translator *t, Quantifier q) {
    if (q.most == UNBOUNDED)
        buf_printf(t->out, "{%d,}", q.least);
    else
        buf_printf(t->out, "{%d,%d}", q.least, q.most);
    if (q.is_lazy) buf_byte(t->out, '?');
    put_watch(t);
}

static void end_part(Translator *t, Greed greed) {
    RegexShape *shape = t->shape;
    if (!t->with_callouts || greed == GREED_NONE || shape->part_count == REGEX_PARTS_MAX) return;
    buf_printf(t->out, "(?C%zu)", shape->part_count);
    shape->part_wants_shortest[shape->part_count++] = greed == GREED_SHORTEST;
}

/* PostgreSQL captures `x+` as `x*` and then `x`, so the last round gets what the others leave.
 * Writes the group at `t->at` in that way. */
static bool translate_last_round(Translator *t, Quantifier q, Greed greed) {
    size_t start = t->at;
    bool is_constraint;
    Greed atom = GREED_NONE;
    t->uncaptured_depth++;
    if (!translate_atom(t, &is_constraint, &atom)) return false;
    t->uncaptured_depth--;
    put_quantifier(
        t, (Quantifier){q.least - 1, q.most == UNBOUNDED ? UNBOUNDED : q.most - 1, q.is_lazy});
    end_part(t, greed);
    t->at = start;
    if (!translate_atom(t, &is_constraint, &atom)) return false;
    end_part(t, atom);
    return at_quantifier(t) && take_quantifier(t, &q);
}

/* Whether one character or class comes next, with `*` or `+`. Reads nothing. */
static bool at_open_repeat(const Translator *t) {
    Buf unused = {0};
    Translator ahead = *t;
    ahead.out = &unused;
    bool is_constraint;
    Greed greed;
    bool found = translate_atom(&ahead, &is_constraint, &greed) &&
                 (peek_token(&ahead) == '*' || peek_token(&ahead) == '+');
    buf_free(&unused);
    return found;
}

/* Each start of a simple pattern meets a callout. A leading repeat has its own, and one before it
 * would keep PCRE2 from skipping the starts that the repeat has already covered. */
static void watch_first_atom(Translator *t) {
    if (!t->is_watched || t->with_callouts || t->has_atom) return;
    t->has_atom = true;
    if (t->uncaptured_depth || !at_open_repeat(t)) put_watch(t);
}

static bool translate_piece(Translator *t, bool is_outermost, Greed *greed) {
    if (regex_peek(t, 0) != '(') watch_first_atom(t);
    size_t start = t->at, out_len = t->out->len, group_count = t->shape->group_count;
    bool is_constraint, is_group = regex_peek(t, 0) == '(';
    if (!translate_atom(t, &is_constraint, greed)) return false;
    if (!is_constraint && at_quantifier(t)) {
        Quantifier q;
        if (!take_quantifier(t, &q)) return false;
        t->has_choice |= is_group;
        if (!q.is_exact) *(q.is_lazy ? &t->has_lazy : &t->has_greedy) = true;
        if (!q.is_exact) *greed = q.is_lazy ? GREED_SHORTEST : GREED_LONGEST;
        if (!q.most) *greed = GREED_NONE;
        if (is_outermost && t->splits_repeats && t->shape->group_count > group_count && q.least &&
            q.most != 1) {
            t->at = start;
            t->out->len = out_len;
            t->shape->group_count = group_count;
            return translate_last_round(t, q, *greed);
        }
        put_quantifier(t, q);
    }
    if (is_outermost) end_part(t, *greed);
    return true;
}

/* A sequence has the greed of its first piece that has any. A choice always wants the longest. */
static bool translate_branches(Translator *t, bool is_outermost, Greed *greed) {
    bool is_choice = false;
    *greed = GREED_NONE;
    for (uint8_t c; (c = peek_token(t)) && c != ')';) {
        if (regex_take(t, "|")) {
            buf_byte(t->out, '|');
            is_choice = t->has_choice = true;
            *greed = GREED_LONGEST;
            continue;
        }
        Greed piece = GREED_NONE;
        if (!translate_piece(t, is_outermost, &piece)) return false;
        if (*greed == GREED_NONE) *greed = piece;
    }
    if (is_outermost && is_choice) t->shape->part_count = 0;
    return true;
}

/* `***=`, `***:` and `(?ix)` at the start. */
static bool take_prefixes(Translator *t) {
    if (t->flags & REGEX_LITERAL) return true;
    if (regex_take(t, "***=")) return regex_apply_option('q', &t->flags);
    if (regex_take(t, "***:")) t->flags &= ~(unsigned)REGEX_OLD_SYNTAX;
    if (!isalpha(regex_peek(t, 2)) || !regex_take(t, "(?")) return true;
    while (regex_apply_option(regex_peek(t, 0), &t->flags)) t->at++;
    return regex_take(t, ")") || regex_invalid(t, "invalid embedded option");
}

static bool translate_pattern(Translator *t) {
    *t->shape = (RegexShape){0};
    if (!take_prefixes(t)) return false;
    if (t->flags & REGEX_OLD_SYNTAX) {
        error_fill(t->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "basic and extended regular expressions are not supported");
        error_hint(t->err, "Use the default syntax, without the option \"b\" or \"e\".");
        return false;
    }
    t->shape->ignores_case = t->flags & REGEX_IGNORE_CASE;
    if (t->with_callouts || (t->flags & REGEX_LITERAL)) put_watch(t);
    buf_str(t->out, "(?:");
    while ((t->flags & REGEX_LITERAL) && regex_peek(t, 0))
        regex_put_char(t->out, regex_next_char(t));
    Greed greed;
    if (!translate_branches(t, true, &greed)) return false;
    if (regex_peek(t, 0)) return regex_invalid(t, "parentheses () not balanced");
    buf_byte(t->out, ')');
    if (t->with_callouts) buf_printf(t->out, "(?C%d)", REGEX_END_CALLOUT);
    t->shape->wants_shortest = greed == GREED_SHORTEST;
    /* Where single characters repeat, all with one greed, two ways to match can be merged into one
     * whose every boundary is the better of theirs; backtracking finds that one first. */
    t->shape->is_simple = !t->has_choice && !(t->has_greedy && t->has_lazy);
    return true;
}

bool regex_translate(Bytes pattern, unsigned flags, bool is_watched, Buf *out, RegexShape *shape,
                     Error *err) {
    for (size_t start = out->len, pass = 0;; pass++) {
        Translator t = {pattern,
                        0,
                        flags,
                        out,
                        shape,
                        err,
                        .with_callouts = pass > 0,
                        .is_watched = is_watched};
        t.splits_repeats = pass > 0 && !shape->has_backreferences;
        out->len = start;
        bool ok = translate_pattern(&t);
        list_free(&t.closed_groups);
        if (!ok || shape->is_simple || t.with_callouts) return ok;
    }
}
