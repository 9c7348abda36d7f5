/* functions/format.c: functions that write values of any type as text, and SQL's quoting. */
#include "functions/eval.h"
#include "functions/strings.h"
#include "values/array.h"
#include "values/forms.h"
#include "values/quote.h"

static void print_arg(Call *call, const Datum *args, size_t arg, Buf *out) {
    datum_print(call->args[arg].type, args[arg], &call->env->style, out);
}

static bool join_args(Call *call, const Datum *args, size_t first, Bytes separator, Datum *out) {
    Buf buf = {.arena = call->arena};
    bool any = false;
    for (size_t a = first; a < call->arg_count && buf_within_limit(&buf); a++) {
        if (call_arg_is_null(call, a)) continue;
        if (any) buf_add(&buf, separator);
        print_arg(call, args, a, &buf);
        any = true;
    }
    return return_buf(call, &buf, out);
}

static bool concat(Call *call, const Datum *args, Datum *out) {
    return join_args(call, args, 0, (Bytes){0}, out);
}

static bool concat_ws(Call *call, const Datum *args, Datum *out) {
    if (call_arg_is_null(call, 0)) return call_return_null(call);
    return join_args(call, args, 1, args[0].bytes, out);
}

/* Runs `scalar` on the arguments cast to text, which for bool and char(n) is not how they print. */
static void apply_to_text(Call *call, Scalar *scalar) {
    Eval eval = {call->env, call->arena, &(Batch){.len = call->len}, call->faults};
    Vec texts[2];
    for (size_t a = 0; a < call->arg_count; a++)
        texts[a] = eval_cast(&eval, call->args[a], type_of(TYPE_TEXT), true, call->live);
    Func func = {.scalar = scalar, .takes_nulls = true};
    call->out = eval_apply(&eval, &func, call->out.type, texts, call->arg_count, call->live);
    call->faulted = eval.has_faults;
}

static void concatenate_any(Call *call) { apply_to_text(call, concat); }

static bool quote_name(Call *call, const Datum *args, Datum *out) {
    Buf buf = {.arena = call->arena};
    quote_ident(args[0].bytes, &buf);
    return return_buf(call, &buf, out);
}

static bool quote_text(Call *call, const Datum *args, Datum *out) {
    if (call_arg_is_null(call, 0)) return return_bytes(bytes_of_str("NULL"), out);
    Buf buf = {.arena = call->arena};
    quote_literal(args[0].bytes, &buf);
    return return_buf(call, &buf, out);
}

static void quote_any(Call *call) { apply_to_text(call, quote_text); }

typedef struct Scanner {
    Bytes text;
    size_t at;
} Scanner;

static uint8_t peek(const Scanner *in) { return in->at < in->text.len ? in->text.ptr[in->at] : 0; }
static bool is_digit(uint8_t c) { return c >= '0' && c <= '9'; }

static bool take(Scanner *in, uint8_t c) {
    if (peek(in) != c) return false;
    in->at++;
    return true;
}

/* `%[position$][-][width | * | *position$]type`. A position of 0 means the next argument. */
typedef struct Specifier {
    int64_t position, width, width_position;
    bool on_left, width_is_arg;
    uint8_t type;
} Specifier;

static bool out_of_range(Call *call) {
    return error_set(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "number is out of range");
}

static bool scan_number(Call *call, Scanner *in, int64_t *number) {
    for (*number = 0; is_digit(peek(in)); in->at++)
        if ((*number = *number * 10 + peek(in) - '0') > INT32_MAX) return out_of_range(call);
    return true;
}

static bool check_position(Call *call, int64_t position) {
    return position ||
           bad_parameter(call, "format specifies argument 0, but arguments are numbered from 1");
}

static bool scan_width(Call *call, Scanner *in, Specifier *spec) {
    while (take(in, '-')) spec->on_left = true;
    spec->width_is_arg = take(in, '*');
    if (!spec->width_is_arg) return scan_number(call, in, &spec->width);
    if (!is_digit(peek(in))) return true;
    if (!scan_number(call, in, &spec->width_position)) return false;
    if (!take(in, '$'))
        return bad_parameter(call, "width argument position must be ended by \"$\"");
    return check_position(call, spec->width_position);
}

static bool scan_specifier(Call *call, Scanner *in, Specifier *spec) {
    bool numbered = is_digit(peek(in));
    int64_t number;
    if (!scan_number(call, in, &number)) return false;
    if (numbered && !take(in, '$')) {
        spec->width = number;
    } else {
        spec->position = number;
        if ((numbered && !check_position(call, number)) || !scan_width(call, in, spec))
            return false;
    }
    spec->type = peek(in);
    if (take(in, 's') || take(in, 'I') || take(in, 'L')) return true;
    if (!spec->type)
        (void)bad_parameter(call, "unterminated format() type specifier");
    else
        (void)bad_parameter(call, "unrecognized format() type specifier \"%.*s\"",
                            BYTES_ARG(char_at(in->text, in->at)));
    error_hint(call->err, "For a single \"%%\" use \"%%%%\".");
    return false;
}

/* Moves `*arg` to the given position, or else to the next, and prints that argument. */
static bool next_arg(Call *call, const Datum *args, int64_t position, size_t *arg, Buf *text) {
    *arg = position ? (size_t)position : *arg + 1;
    if (*arg >= call->arg_count) return bad_parameter(call, "too few arguments for format()");
    text->len = 0;
    if (!call_arg_is_null(call, *arg)) print_arg(call, args, *arg, text);
    return true;
}

static bool read_width(Call *call, const Datum *args, Specifier *spec, size_t *arg) {
    Buf text = {.arena = call->arena};
    Datum width = {0};
    if (!next_arg(call, args, spec->width_position, arg, &text)) return false;
    if (!call_arg_is_null(call, *arg) &&
        !datum_parse(type_of(TYPE_INT4), buf_bytes(&text), &call->env->style, call->arena, &width,
                     call->err))
        return false;
    spec->on_left |= width.i < 0;
    spec->width = llabs(width.i);
    return spec->width <= INT32_MAX || out_of_range(call);
}

static bool write_field(Call *call, const Specifier *spec, Bytes text, bool is_null, Buf *out) {
    if (is_null && spec->type == 'I')
        return error_set(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                         "null values cannot be formatted as an SQL identifier");
    Buf quoted = {.arena = call->arena};
    if (spec->type == 'I')
        quote_ident(text, &quoted);
    else if (spec->type == 'L' && is_null)
        buf_str(&quoted, "NULL");
    else if (spec->type == 'L')
        quote_literal(text, &quoted);
    if (spec->type != 's') text = buf_bytes(&quoted);
    int64_t missing = spec->width - (int64_t)utf8_length(text);
    size_t padding = (size_t)MAX(missing, 0);
    if (!check_length(call, out->len + text.len + padding)) return false;
    if (spec->on_left) buf_add(out, text);
    memset(buf_reserve(out, padding), ' ', padding);
    out->len += padding;
    if (!spec->on_left) buf_add(out, text);
    return true;
}

static bool format(Call *call, const Datum *args, Datum *out) {
    if (call_arg_is_null(call, 0)) return call_return_null(call);
    Scanner in = {args[0].bytes};
    Buf buf = {.arena = call->arena}, text = {.arena = call->arena};
    for (size_t arg = 0; peek(&in);) {
        uint8_t c = in.text.ptr[in.at++];
        if (c != '%' || take(&in, '%')) {
            buf_byte(&buf, c);
            continue;
        }
        Specifier spec = {0};
        if (!scan_specifier(call, &in, &spec) ||
            (spec.width_is_arg && !read_width(call, args, &spec, &arg)) ||
            !next_arg(call, args, spec.position, &arg, &text) ||
            !write_field(call, &spec, buf_bytes(&text), call_arg_is_null(call, arg), &buf))
            return false;
    }
    return return_buf(call, &buf, out);
}

static bool to_hex(Call *call, const Datum *args, Datum *out) {
    unsigned long long bits = (unsigned long long)args[0].i;
    if (call->args[0].type.id == TYPE_INT4) bits &= UINT32_MAX;
    return return_bytes(bytes_of_str(arena_printf(call->arena, "%llx", bits)), out);
}

static void skip_space(Scanner *in) {
    while (is_input_space(peek(in))) in->at++;
}

/* Returns why there is no name, with "" for no reason to give, or NULL if there is one. */
static const char *scan_name(Scanner *in, bool after_dot, Buf *name) {
    if (take(in, '"')) {
        for (; !take(in, '"') || peek(in) == '"'; in->at++) {
            if (!peek(in)) return "String has unclosed double quotes.";
            buf_byte(name, peek(in));
        }
        return name->len ? NULL : "Quoted identifier must not be empty.";
    }
    for (uint8_t c; (c = peek(in)); in->at++) {
        bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        if (!is_letter && c != '_' && c < 0x80 && !(name->len && (is_digit(c) || c == '$'))) break;
        buf_byte(name, is_letter ? c | 0x20 : c);
    }
    if (name->len) return NULL;
    if (peek(in) == '.') return "No valid identifier before \".\".";
    return after_dot ? "No valid identifier after \".\"." : "";
}

static bool parse_ident(Call *call, const Datum *args, Datum *out) {
    Scanner in = {args[0].bytes};
    ArrayBuilder names = array_builder(call->arena, TYPE_TEXT);
    const char *problem;
    do {
        Buf name = {.arena = call->arena};
        skip_space(&in);
        problem = scan_name(&in, names.count, &name);
        array_add(&names, &(Datum){.bytes = buf_bytes(&name)});
        skip_space(&in);
    } while (!problem && take(&in, '.'));
    if (!problem && (!peek(&in) || !args[1].i)) return array_finish(&names, NULL, out, call->err);
    (void)bad_parameter(call, "string is not a valid identifier: \"%.*s\"", BYTES_ARG(in.text));
    if (problem) error_detail(call->err, "%s", problem);
    return false;
}

#define TEXT TYPE_TEXT
#define PRINTS .volatility = FUNC_ZONED
#define PRINTS_ALL PRINTS, .variadic = true, .takes_nulls = true

static const Func rows[] = {
    {SIG("||", TEXT, TEXT, TYPE_ANYNONARRAY), .kernel = concatenate_any, PRINTS,
     DOC("Joins a string and a value cast to text.", "'order ' || 42", "order 42")},
    {SIG("||", TEXT, TYPE_ANYNONARRAY, TEXT), .kernel = concatenate_any, PRINTS,
     DOC("Joins a value cast to text and a string.", "true || '!'", "true!")},
    {SIG("concat", TEXT, TYPE_ANY), .scalar = concat, PRINTS_ALL,
     DOC("Joins the arguments that are not NULL.", "concat('a', NULL, 2)", "a2")},
    {SIG("concat_ws", TEXT, TEXT, TYPE_ANY), .scalar = concat_ws, PRINTS_ALL,
     DOC("Joins the arguments that are not NULL, with the first between them.",
         "concat_ws('-', 'a', NULL, 2)", "a-2")},
    {SIG("format", TEXT, TEXT), .scalar = format,
     DOC("Fills a format string that takes no arguments.", "format('100%%')", "100%")},
    {SIG("format", TEXT, TEXT, TYPE_ANY), .scalar = format, PRINTS_ALL,
     DOC("Fills a format string: %s is a value, %I a quoted name and %L a quoted literal.",
         "format('%I = %L, %3s', 'Total', 'x', 7)", "\"Total\" = 'x',   7")},
    {SIG("quote_ident", TEXT, TEXT), .scalar = quote_name,
     DOC("A name, quoted if SQL needs that.", "quote_ident('order')", "\"order\"")},
    {SIG("quote_literal", TEXT, TEXT), .scalar = quote_text,
     DOC("A string as a SQL literal.", "quote_literal('it''s')", "'it''s'")},
    {SIG("quote_literal", TEXT, TYPE_ANYELEMENT), .kernel = quote_any, PRINTS,
     DOC("A value as a SQL literal.", "quote_literal(1.5)", "'1.5'")},
    {SIG("quote_nullable", TEXT, TEXT), .scalar = quote_text, .takes_nulls = true,
     DOC("A string as a SQL literal, or the word NULL.", "quote_nullable(NULL::text)", "NULL")},
    {SIG("quote_nullable", TEXT, TYPE_ANYELEMENT), .kernel = quote_any, .takes_nulls = true, PRINTS,
     DOC("A value as a SQL literal, or the word NULL.", "quote_nullable(1.5)", "'1.5'")},
    {SIG("parse_ident", TYPE_TEXT_ARRAY, TEXT, TYPE_BOOL), .scalar = parse_ident,
     .arg_names = "str,strict", .defaults = "true",
     DOC("The parts of a qualified name. Unless strict, what follows it is ignored.",
         "parse_ident('\"Shop\".Orders')", "{Shop,orders}")},
    {SIG("to_hex", TEXT, TYPE_INT4), .scalar = to_hex, .never_fails = true,
     DOC("In hexadecimal.", "to_hex(-2)", "fffffffe")},
    {SIG("to_hex", TEXT, TYPE_INT8), .scalar = to_hex, .never_fails = true,
     DOC("In hexadecimal.", "to_hex(255::int8)", "ff")},
};

FUNC_TABLE(format_funcs, rows);
