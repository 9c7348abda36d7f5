/* functions/regex_atoms.c: escapes and bracket expressions, with the classes of C.UTF-8. */
#include "functions/regex_atoms.h"

#include "functions/strings.h"

#include <ctype.h>

#define ALNUM "\\p{Alphabetic}\\p{Nd}"
#define WORD ALNUM "_"
#define SPACE                                                                                      \
    "\\t-\\r \\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200a}\\x{2028}\\x{2029}\\x{205f}\\x{3000}"
#define UNPRINTABLE "\\p{Cc}\\p{Cn}\\x{2028}\\x{2029}"

#define WORD_START "(?<![" WORD "])(?=[" WORD "])"
#define WORD_END "(?<=[" WORD "])(?![" WORD "])"
#define WORD_EDGE WORD_START "|" WORD_END

#define BAD_ESCAPE "invalid escape \\ sequence"
#define BAD_BRACKETS "brackets [] not balanced"
#define BAD_RANGE "invalid character range"

/* A class has the characters in `members`, and those that are not in `all_but`. */
typedef struct Class {
    const char *name, *members, *all_but;
} Class;

static const Class classes[] = {
    {"alpha", "\\p{Alphabetic}", "\\P{Nd}0-9"}, /* Other scripts' digits count as letters. */
    {"alnum", ALNUM},
    {"ascii", "\\x00-\\x7f"},
    {"blank", " \\t"},
    {"cntrl", "\\p{Cc}"},
    {"digit", "0-9"},
    {"graph", NULL, UNPRINTABLE SPACE},
    {"lower", "\\p{Lowercase}\\x{1c5}\\x{1c8}\\x{1cb}\\x{1f2}"},
    {"print", NULL, UNPRINTABLE},
    {"punct", NULL, UNPRINTABLE SPACE ALNUM},
    {"space", SPACE},
    {"upper", "\\p{Uppercase}\\p{Lt}"},
    {"word", WORD},
    {"xdigit", "0-9A-Fa-f"},
};

static const Class shorthands[] = {
    {"d", "0-9"},       {"s", SPACE},       {"w", WORD},
    {"D", NULL, "0-9"}, {"S", NULL, SPACE}, {"W", NULL, WORD},
};

bool regex_take(Translator *t, const char *text) {
    if (!bytes_has_prefix(bytes_from(t->pattern, t->at), bytes_of_str(text))) return false;
    t->at += strlen(text);
    return true;
}

uint32_t regex_next_char(Translator *t) {
    const uint8_t *at = t->pattern.ptr + t->at;
    t->at += utf8_char_len(*at);
    return utf8_next(&at);
}

bool regex_invalid(Translator *t, const char *problem) {
    return error_set(t->err, SQLSTATE_INVALID_REGULAR_EXPRESSION, "invalid regular expression: %s",
                     problem);
}

void regex_put_char(Buf *out, uint32_t code) {
    /* No text holds NUL, so it stands in for codes that are not characters. */
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) code = 0;
    if (code < 0x80 && isalnum((int)code))
        buf_byte(out, (uint8_t)code);
    else
        buf_printf(out, "\\x{%x}", code);
}

static const Class *take_shorthand(Translator *t) {
    for (size_t i = 0; i < COUNT_OF(shorthands); i++)
        if (regex_take(t, shorthands[i].name)) return &shorthands[i];
    return NULL;
}

static bool take_digits(Translator *t, int base, size_t fewest, size_t most, uint32_t *code) {
    uint64_t value = 0;
    size_t count = 0;
    for (; count < most && value < INT32_MAX; count++, t->at++) {
        int digit = hex_digit_value(regex_peek(t, 0));
        if (digit < 0 || digit >= base || (base == 8 && value >= 040)) break;
        value = value * (uint64_t)base + (uint64_t)digit;
    }
    *code = (uint32_t)value;
    return (count >= fewest && value < INT32_MAX) || regex_invalid(t, BAD_ESCAPE);
}

/* An escape that stands for one character. */
static bool take_escaped_char(Translator *t, uint32_t *code) {
    static const char letters[] = "abBefnrtv", meanings[] = "\a\b\\\033\f\n\r\t\v";
    uint8_t c = regex_peek(t, 0);
    if (!c) return regex_invalid(t, BAD_ESCAPE);
    if (isdigit(c)) return take_digits(t, 8, 1, 3, code);
    *code = regex_next_char(t);
    const char *letter = strchr(letters, c);
    if (letter) *code = (uint8_t)meanings[letter - letters];
    if (letter || !isalpha(c)) return true;
    if (c == 'u') return take_digits(t, 16, 4, 4, code);
    if (c == 'U') return take_digits(t, 16, 8, 8, code);
    if (c == 'x') return take_digits(t, 16, 1, 255, code);
    if (c != 'c' || !regex_peek(t, 0)) return regex_invalid(t, BAD_ESCAPE);
    *code = regex_next_char(t) & 037;
    return true;
}

/* One digit always refers to a group; more do if there have been that many. Otherwise 0. */
static size_t take_group_number(Translator *t) {
    size_t number = 0, digits = 0;
    if (regex_peek(t, 0) == '0') return 0;
    while (isdigit(regex_peek(t, digits)) && digits < 9)
        number = number * 10 + regex_peek(t, digits++) - '0';
    if (digits > 1 && number > t->shape->group_count) return 0;
    t->at += digits;
    return number;
}

static bool put_backreference(Translator *t, size_t group) {
    bool is_closed = false;
    for (size_t i = 0; i < t->closed_groups.len; i++)
        is_closed |= (size_t)t->closed_groups.items[i] == group;
    if (!is_closed || t->uncaptured_depth) return regex_invalid(t, "invalid backreference number");
    t->shape->has_backreferences = t->has_choice = true;
    buf_printf(t->out, "\\g{%zu}", group);
    return true;
}

bool regex_translate_escape(Translator *t, bool *is_constraint) {
    static const char *const constraints[][2] = {
        {"A", "\\A"},
        {"Z", "\\z"},
        {"m", WORD_START},
        {"M", WORD_END},
        {"y", "(?=" WORD_EDGE ")"},
        {"Y", "(?!" WORD_EDGE ")"},
    };
    for (size_t i = 0; i < COUNT_OF(constraints); i++) {
        if (!regex_take(t, constraints[i][0])) continue;
        buf_str(t->out, constraints[i][1]);
        return *is_constraint = true;
    }
    const Class *class = take_shorthand(t);
    if (class) {
        buf_printf(t->out, class->members ? "[%s]" : "[^%s]",
                   class->members ? class->members : class->all_but);
        return true;
    }
    size_t group = take_group_number(t);
    if (group) return put_backreference(t, group);
    uint32_t code;
    if (!take_escaped_char(t, &code)) return false;
    regex_put_char(t->out, code);
    return true;
}

/* One character, or a class. */
typedef struct Member {
    uint32_t code;
    const Class *class;
} Member;

/* The inside of `[:name:]`, `[.c.]` or `[=c=]`. */
static bool take_named_member(Translator *t, Member *member) {
    uint8_t mark = regex_peek(t, 1);
    size_t end = bytes_find(t->pattern, t->at + 2, bytes_of((uint8_t[]){mark, ']'}, 2));
    if (end == NOT_FOUND) return regex_invalid(t, BAD_BRACKETS);
    Bytes name = bytes_between(t->pattern, t->at + 2, end);
    t->at = end + 2;
    if (mark != ':') {
        if (utf8_length(name) != 1) return regex_invalid(t, "invalid collating element");
        member->code = utf8_next(&name.ptr);
        return true;
    }
    bool is_case =
        bytes_equal(name, bytes_of_str("lower")) || bytes_equal(name, bytes_of_str("upper"));
    if (is_case && t->shape->ignores_case) name = bytes_of_str("alpha");
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (bytes_equal(name, bytes_of_str(classes[i].name))) member->class = &classes[i];
    return member->class || regex_invalid(t, "invalid character class");
}

static bool take_member(Translator *t, Member *member) {
    *member = (Member){0};
    uint8_t c = regex_peek(t, 0), next = regex_peek(t, 1);
    if (!c) return regex_invalid(t, BAD_BRACKETS);
    if (c == '[' && (next == ':' || next == '.' || next == '='))
        return take_named_member(t, member);
    member->code = regex_next_char(t);
    if (c != '\\') return true;
    if (take_group_number(t)) return regex_invalid(t, BAD_ESCAPE);
    member->class = take_shorthand(t);
    return member->class || take_escaped_char(t, &member->code);
}

static bool at_range_dash(const Translator *t) {
    return regex_peek(t, 0) == '-' && regex_peek(t, 1) != ']';
}

/* `others` gets a `|[^...]` for each class that cannot be listed among the members. */
static bool take_members(Translator *t, Buf *members, Buf *others) {
    do {
        Member low, high;
        if (!take_member(t, &low)) return false;
        if (!low.class) regex_put_char(members, low.code);
        if (low.class && low.class->members) buf_str(members, low.class->members);
        if (low.class && low.class->all_but) buf_printf(others, "|[^%s]", low.class->all_but);
        if (!at_range_dash(t)) continue;
        if (low.class) return regex_invalid(t, BAD_RANGE);
        t->at++;
        if (!take_member(t, &high)) return false;
        if (high.class || high.code < low.code || at_range_dash(t))
            return regex_invalid(t, BAD_RANGE);
        buf_byte(members, '-');
        regex_put_char(members, high.code >= 0xd800 && high.code <= 0xdfff
                                    ? 0xd7ff
                                    : MIN(high.code, 0x10ffff));
    } while (!regex_take(t, "]"));
    return true;
}

bool regex_translate_bracket(Translator *t, bool *is_constraint) {
    const char *edge = regex_take(t, "[:<:]]")   ? WORD_START
                       : regex_take(t, "[:>:]]") ? WORD_END
                                                 : NULL;
    if (edge) {
        buf_str(t->out, edge);
        return *is_constraint = true;
    }
    bool negated = regex_take(t, "^");
    Buf members = {0}, others = {0};
    bool ok = take_members(t, &members, &others);
    if (negated && (t->flags & REGEX_NEWLINE_STOPS)) buf_str(&members, "\\n");
    if (!members.len) regex_put_char(&members, 0);
    if (others.len)
        buf_printf(t->out, "(?:(?%c[%s]%s).)", negated ? '!' : '=', buf_cstr(&members),
                   buf_cstr(&others));
    else
        buf_printf(t->out, "[%s%s]", negated ? "^" : "", buf_cstr(&members));
    buf_free(&members);
    buf_free(&others);
    return ok;
}
