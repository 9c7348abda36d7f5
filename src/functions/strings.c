/* functions/strings.c: measuring, cutting, searching and joining text and bytea.
 * A function that serves both counts characters in text and bytes in bytea. */
#include "functions/strings.h"
#include "values/number.h"

static inline bool is_binary(const Call *call) { return call->args[0].type.id == TYPE_BYTEA; }

static inline size_t length_of(const Call *call, Bytes bytes) {
    return is_binary(call) ? bytes.len : utf8_length(bytes);
}

/* The bytes in the first `count` units. */
static inline size_t offset_of(const Call *call, Bytes bytes, int64_t count) {
    if (count <= 0) return 0;
    return is_binary(call) ? MIN((size_t)count, bytes.len) : utf8_offset(bytes, (size_t)count);
}

static bool join(Call *call, const Bytes *parts, size_t count, Datum *out) {
    size_t len = 0;
    for (size_t i = 0; i < count; i++) len += parts[i].len;
    if (!check_length(call, len)) return false;
    Buf buf = {arena_alloc(call->arena, len), 0, len, call->arena};
    for (size_t i = 0; i < count; i++) buf_add(&buf, parts[i]);
    return return_bytes(buf_bytes(&buf), out);
}

static bool concatenate(Call *call, const Datum *args, Datum *out) {
    return join(call, (Bytes[]){args[0].bytes, args[1].bytes}, 2, out);
}

static inline bool length(Call *call, const Datum *args, Datum *out) {
    out->i = (int64_t)length_of(call, args[0].bytes);
    return true;
}
KERNEL(length, 1)

static bool unpadded_length(Call *call, const Datum *args, Datum *out) {
    out->i = (int64_t)utf8_length(bpchar_trim(args[0].bytes));
    return true;
}

static bool octet_length(Call *call, const Datum *args, Datum *out) {
    out->i = (int64_t)args[0].bytes.len;
    return true;
}

static bool bit_length(Call *call, const Datum *args, Datum *out) {
    out->i = 8 * (int64_t)args[0].bytes.len;
    return out->i <= INT32_MAX || int_range_error(TYPE_INT4, call->err);
}

static bool negative_length(Call *call) {
    return error_set(call->err, SQLSTATE_SUBSTRING_ERROR, "negative substring length not allowed");
}

static bool substring(Call *call, const Datum *args, Datum *out) {
    int64_t start = args[1].i;
    out->bytes = bytes_from(args[0].bytes, offset_of(call, args[0].bytes, start - 1));
    if (call->arg_count == 2) return true;
    out->bytes.len = offset_of(call, out->bytes, start + args[2].i - MAX(start, 1));
    return args[2].i >= 0 || negative_length(call);
}

static bool overlay(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes, placed = args[1].bytes;
    int64_t start = args[2].i;
    int64_t end = start + (call->arg_count == 4 ? args[3].i : (int64_t)length_of(call, placed));
    if (start <= 0) return negative_length(call);
    if (end > INT32_MAX) return int_range_error(TYPE_INT4, call->err);
    Bytes parts[] = {bytes_between(text, 0, offset_of(call, text, start - 1)), placed,
                     bytes_from(text, offset_of(call, text, end - 1))};
    return join(call, parts, COUNT_OF(parts), out);
}

static bool position(Call *call, const Datum *args, Datum *out) {
    size_t at = bytes_find(args[0].bytes, 0, args[1].bytes);
    out->i =
        at == NOT_FOUND ? 0 : 1 + (int64_t)length_of(call, bytes_between(args[0].bytes, 0, at));
    return true;
}

static bool starts_with(Call *call, const Datum *args, Datum *out) {
    out->i = bytes_has_prefix(args[0].bytes, args[1].bytes);
    return true;
}

static bool left(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes;
    int64_t count = args[1].i < 0 ? (int64_t)utf8_length(text) + args[1].i : args[1].i;
    return return_bytes(bytes_between(text, 0, offset_of(call, text, count)), out);
}

static bool right(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes;
    int64_t skipped = args[1].i < 0 ? -args[1].i : (int64_t)utf8_length(text) - args[1].i;
    return return_bytes(bytes_from(text, offset_of(call, text, skipped)), out);
}

static Bytes trim_set(const Call *call, const Datum *args) {
    return call->arg_count == 2 ? args[1].bytes : bytes_of(" ", 1);
}

static bool ltrim(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes, set = trim_set(call, args);
    while (text.len) {
        Bytes first = is_binary(call) ? bytes_of(text.ptr, 1) : char_at(text, 0);
        if (bytes_find(set, 0, first) == NOT_FOUND) break;
        if (!call_spend(call, set.len)) return false;
        text = bytes_from(text, first.len);
    }
    return return_bytes(text, out);
}

static bool rtrim(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes, set = trim_set(call, args);
    while (text.len) {
        size_t last = is_binary(call) ? text.len - 1 : utf8_clip(text, text.len - 1);
        if (bytes_find(set, 0, bytes_from(text, last)) == NOT_FOUND) break;
        if (!call_spend(call, set.len)) return false;
        text.len = last;
    }
    return return_bytes(text, out);
}

static bool btrim(Call *call, const Datum *args, Datum *out) {
    Datum rest[] = {args[0], {.bytes = trim_set(call, args)}};
    return ltrim(call, args, &rest[0]) && rtrim(call, rest, out);
}

/* `times` copies of `unit`, then `rest`. */
static bool repeated(Call *call, Bytes unit, size_t times, Bytes rest, Datum *out) {
    size_t len = unit.len * times + rest.len;
    if (!check_length(call, len)) return false;
    Buf buf = {arena_alloc(call->arena, len), 0, len, call->arena};
    for (size_t i = 0; unit.len && i < times; i++) buf_add(&buf, unit);
    buf_add(&buf, rest);
    return return_bytes(buf_bytes(&buf), out);
}

static bool repeat(Call *call, const Datum *args, Datum *out) {
    return repeated(call, args[0].bytes, (size_t)MAX(args[1].i, 0), (Bytes){0}, out);
}

static bool pad(Call *call, const Datum *args, bool on_left, Datum *out) {
    Bytes text = args[0].bytes, fill = call->arg_count == 3 ? args[2].bytes : bytes_of(" ", 1);
    size_t wanted = (size_t)MAX(args[1].i, 0), present = utf8_length(text);
    if (present >= wanted || !fill.len)
        return return_bytes(bytes_between(text, 0, utf8_offset(text, wanted)), out);
    size_t missing = wanted - present, fill_length = utf8_length(fill);
    Bytes rest = bytes_between(fill, 0, utf8_offset(fill, missing % fill_length));
    if (!repeated(call, fill, missing / fill_length, rest, out)) return false;
    return join(call, (Bytes[]){on_left ? out->bytes : text, on_left ? text : out->bytes}, 2, out);
}

static bool lpad(Call *call, const Datum *args, Datum *out) { return pad(call, args, true, out); }
static bool rpad(Call *call, const Datum *args, Datum *out) { return pad(call, args, false, out); }

static bool replace(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes, from = args[1].bytes;
    Buf buf = {.arena = call->arena};
    size_t done = 0;
    while (from.len && buf_within_limit(&buf)) {
        size_t at = bytes_find(text, done, from);
        if (at == NOT_FOUND) break;
        buf_add(&buf, bytes_between(text, done, at));
        buf_add(&buf, args[2].bytes);
        done = at + from.len;
    }
    if (!done) return return_bytes(text, out);
    buf_add(&buf, bytes_from(text, done));
    return return_buf(call, &buf, out);
}

static bool reverse(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes;
    uint8_t *reversed = arena_alloc(call->arena, text.len);
    for (size_t at = 0; at < text.len;) {
        Bytes c = char_at(text, at);
        at += c.len;
        memcpy(reversed + text.len - at, c.ptr, c.len);
    }
    return return_bytes(bytes_of(reversed, text.len), out);
}

static bool translate(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes, from = args[1].bytes, to = args[2].bytes;
    Buf buf = {.arena = call->arena};
    for (size_t at = 0; at < text.len && buf_within_limit(&buf);) {
        Bytes c = char_at(text, at);
        at += c.len;
        if (!call_spend(call, from.len)) return false;
        size_t found = bytes_find(from, 0, c);
        if (found != NOT_FOUND) {
            size_t mapped = utf8_offset(to, utf8_length(bytes_between(from, 0, found)));
            c = mapped < to.len ? char_at(to, mapped) : (Bytes){0};
        }
        buf_add(&buf, c);
    }
    return return_buf(call, &buf, out);
}

static bool add_copies(Call *call, Bytes delimiter, Bytes value, int64_t copies, Buf *buf) {
    size_t each = delimiter.len + value.len, total;
    if (__builtin_mul_overflow(each, (size_t)copies, &total)) total = SIZE_MAX;
    if (!check_length(call, total) || !check_length(call, total + buf->len)) return false;
    for (int64_t i = 0; each && i < copies; i++) {
        buf_add(buf, delimiter);
        buf_add(buf, value);
    }
    return true;
}

static bool string_agg(Call *call, const int64_t *weights, Datum *out) {
    const Vec *values = &call->args[0], *delimiters = &call->args[1];
    Buf buf = {.arena = call->arena};
    bool is_first = true;
    for (size_t i = 0; i < call->len; i++) {
        if (weights[i] <= 0 || values->nulls[i]) continue;
        Bytes value = values->values[i].bytes;
        Bytes delimiter = delimiters->nulls[i] ? (Bytes){0} : delimiters->values[i].bytes;
        if (is_first) buf_add(&buf, value);
        if (!add_copies(call, delimiter, value, weights[i] - is_first, &buf)) return false;
        is_first = false;
    }
    call->out.nulls[0] = is_first;
    return return_buf(call, &buf, out);
}

#define TEXT TYPE_TEXT
#define BYTEA TYPE_BYTEA
#define INT TYPE_INT4
#define SAFE .never_fails = true

#define CHARACTER_COUNT(name)                                                                      \
    {SIG(name, INT, TEXT), .kernel = length_kernel, SAFE,                                          \
     DOC("The number of characters.", name "('josé')", "4")},                                      \
    {                                                                                              \
        SIG(name, INT, TYPE_BPCHAR),                                                               \
            .scalar = unpadded_length, SAFE,                                                       \
            DOC("The number of characters, without padding.", name "('ab'::char(4))", "2")         \
    }

#define SUBSTRING(name, type, value, tail, middle)                                                 \
    {SIG(name, type, type, INT), .scalar = substring, SAFE,                                        \
     DOC("The part from a position, counted from 1.", name "(" value ", 2)", tail)},               \
    {                                                                                              \
        SIG(name, type, type, INT, INT),                                                           \
            .scalar = substring,                                                                   \
            DOC("The part from a position, of at most the given length.",                          \
                name "(" value ", 2, 1)", middle)                                                  \
    }

#define TRIM(name, where, spaces, text, binary)                                                    \
    {SIG(#name, TEXT, TEXT), .scalar = name, SAFE,                                                 \
     DOC("Removes spaces from " where ".", #name "(' a ') || '.'", spaces)},                       \
        {SIG(#name, TEXT, TEXT, TEXT), .scalar = name, SAFE,                                       \
         DOC("Removes any of the given characters from " where ".", #name "('xyaxy', 'yx')",       \
             text)},                                                                               \
    {                                                                                              \
        SIG(#name, BYTEA, BYTEA, BYTEA), .scalar = name, SAFE,                                     \
                                         DOC("Removes any of the given bytes from " where ".",     \
                                             #name "('\\x001200'::bytea, '\\x00')", binary)        \
    }

static const Func rows[] = {
    {SIG("||", TEXT, TEXT, TEXT), .scalar = concatenate,
     DOC("Joins two strings.", "'Fresh' || 'et'", "Freshet")},
    {SIG("||", BYTEA, BYTEA, BYTEA), .scalar = concatenate,
     DOC("Joins two binary strings.", "'\\x12'::bytea || '\\x34'::bytea", "\\x1234")},
    CHARACTER_COUNT("length"),
    CHARACTER_COUNT("char_length"),
    CHARACTER_COUNT("character_length"),
    {SIG("length", INT, BYTEA), .kernel = length_kernel, SAFE,
     DOC("The number of bytes.", "length('\\x1234'::bytea)", "2")},
    {SIG("octet_length", INT, TEXT), .scalar = octet_length, SAFE,
     DOC("The number of bytes.", "octet_length('josé')", "5")},
    {SIG("octet_length", INT, TYPE_BPCHAR), .scalar = octet_length, SAFE,
     DOC("The number of bytes, with padding.", "octet_length('ab'::char(4))", "4")},
    {SIG("octet_length", INT, BYTEA), .scalar = octet_length, SAFE,
     DOC("The number of bytes.", "octet_length('\\x1234'::bytea)", "2")},
    {SIG("bit_length", INT, TEXT), .scalar = bit_length,
     DOC("The number of bits.", "bit_length('abc')", "24")},
    {SIG("bit_length", INT, BYTEA), .scalar = bit_length,
     DOC("The number of bits.", "bit_length('\\x1234'::bytea)", "16")},
    SUBSTRING("substring", TEXT, "'abc'", "bc", "b"),
    SUBSTRING("substr", TEXT, "'abc'", "bc", "b"),
    SUBSTRING("substring", BYTEA, "'\\x123456'::bytea", "\\x3456", "\\x34"),
    SUBSTRING("substr", BYTEA, "'\\x123456'::bytea", "\\x3456", "\\x34"),
    {SIG("overlay", TEXT, TEXT, TEXT, INT), .scalar = overlay,
     DOC("Writes the second string over the first, from a position.",
         "overlay('abcde' PLACING 'XY' FROM 2)", "aXYde")},
    {SIG("overlay", TEXT, TEXT, TEXT, INT, INT), .scalar = overlay,
     DOC("Replaces a number of characters, from a position, with the second string.",
         "overlay('abcde' PLACING 'XY' FROM 2 FOR 3)", "aXYe")},
    {SIG("overlay", BYTEA, BYTEA, BYTEA, INT), .scalar = overlay,
     DOC("Writes the second string over the first, from a position.",
         "overlay('\\x123456'::bytea PLACING '\\xff' FROM 2)", "\\x12ff56")},
    {SIG("overlay", BYTEA, BYTEA, BYTEA, INT, INT), .scalar = overlay,
     DOC("Replaces a number of bytes, from a position, with the second string.",
         "overlay('\\x123456'::bytea PLACING '\\xff' FROM 2 FOR 2)", "\\x12ff")},
    {SIG("position", INT, TEXT, TEXT), .scalar = position, SAFE,
     DOC("Where a string first occurs, from 1; 0 if it does not.", "position('c' IN 'abc')", "3")},
    {SIG("position", INT, BYTEA, BYTEA), .scalar = position, SAFE,
     DOC("Where a string first occurs, from 1; 0 if it does not.",
         "position('\\x34'::bytea IN '\\x1234'::bytea)", "2")},
    {SIG("strpos", INT, TEXT, TEXT), .scalar = position, SAFE,
     DOC("Where the second string first occurs, from 1; 0 if it does not.", "strpos('abc', 'c')",
         "3")},
    {SIG("starts_with", TYPE_BOOL, TEXT, TEXT), .scalar = starts_with, SAFE,
     DOC("Whether the first string starts with the second.", "starts_with('river', 'riv')", "t")},
    {SIG("^@", TYPE_BOOL, TEXT, TEXT), .scalar = starts_with, SAFE,
     DOC("Whether the first string starts with the second.", "'river' ^@ 'riv'", "t")},
    {SIG("left", TEXT, TEXT, INT), .scalar = left, SAFE,
     DOC("The first n characters; for a negative n, all but the last -n.", "left('river', 2)",
         "ri")},
    {SIG("right", TEXT, TEXT, INT), .scalar = right, SAFE,
     DOC("The last n characters; for a negative n, all but the first -n.", "right('river', 2)",
         "er")},
    TRIM(ltrim, "the start", "a .", "axy", "\\x1200"),
    TRIM(rtrim, "the end", " a.", "xya", "\\x0012"),
    TRIM(btrim, "both ends", "a.", "a", "\\x12"),
    {SIG("lpad", TEXT, TEXT, INT), .scalar = lpad,
     DOC("Cuts to a length, or fills to it with spaces on the left.", "lpad('ab', 4)", "  ab")},
    {SIG("lpad", TEXT, TEXT, INT, TEXT), .scalar = lpad,
     DOC("Cuts to a length, or fills to it on the left.", "lpad('7', 3, '0')", "007")},
    {SIG("rpad", TEXT, TEXT, INT), .scalar = rpad,
     DOC("Cuts to a length, or fills to it with spaces on the right.", "rpad('ab', 4) || '.'",
         "ab  .")},
    {SIG("rpad", TEXT, TEXT, INT, TEXT), .scalar = rpad,
     DOC("Cuts to a length, or fills to it on the right.", "rpad('a', 4, 'xy')", "axyx")},
    {SIG("repeat", TEXT, TEXT, INT), .scalar = repeat,
     DOC("A string, n times over.", "repeat('ab', 3)", "ababab")},
    {SIG("replace", TEXT, TEXT, TEXT, TEXT), .scalar = replace,
     DOC("Replaces every occurrence of the second string with the third.",
         "replace('a-b-c', '-', '+')", "a+b+c")},
    {SIG("reverse", TEXT, TEXT), .scalar = reverse, SAFE,
     DOC("The characters in reverse order.", "reverse('flow')", "wolf")},
    {SIG("translate", TEXT, TEXT, TEXT, TEXT), .scalar = translate,
     DOC("Replaces each character of the second string with its counterpart in the third, or "
         "removes it if it has none.",
         "translate('a-b.c', '-.', '_')", "a_bc")},
    {SIG("string_agg", TEXT, TEXT, TEXT), .kind = FUNC_AGGREGATE, .fold = string_agg,
     .takes_nulls = true,
     DOC("Joins the values that are not NULL, with a delimiter before each but the first.",
         "(SELECT string_agg(x, ',' ORDER BY x) FROM (VALUES ('b'), ('a')) t(x))", "a,b")},
    {SIG("string_agg", BYTEA, BYTEA, BYTEA), .kind = FUNC_AGGREGATE, .fold = string_agg,
     .takes_nulls = true,
     DOC("Joins the values that are not NULL, with a delimiter before each but the first.",
         "(SELECT string_agg(x::bytea, '\\x00' ORDER BY x) FROM (VALUES ('b'), ('a')) t(x))",
         "\\x610062")},
};

FUNC_TABLE(string_funcs, rows);
