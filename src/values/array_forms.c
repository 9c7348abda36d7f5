/* values/array_forms.c: arrays as text and in PostgreSQL's binary form, and their order. */
#include "values/array.h"
#include "values/forms.h"
#include "values/numeric.h"

typedef struct Parser {
    Bytes text;
    size_t at;
    const TextStyle *style;
    Arena *arena;
    Error *err;
    ArrayBuilder builder;
    ArrayShape shape; /* `dims` is 0 until an element is seen, a length until its list closes. */
    Buf element;      /* The text of the latest one. */
} Parser;

static bool malformed(Parser *p, const char *detail) {
    error_fill(p->err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "malformed array literal: \"%.*s\"",
               BYTES_ARG(p->text));
    error_detail(p->err, "%s", detail);
    return false;
}

static uint8_t peek(const Parser *p) { return p->at < p->text.len ? p->text.ptr[p->at] : 0; }

static uint8_t peek_after_space(Parser *p) {
    while (is_input_space(peek(p))) p->at++;
    return peek(p);
}

static bool take(Parser *p, uint8_t c) {
    if (peek_after_space(p) != c) return false;
    p->at++;
    return true;
}

static bool unexpected(Parser *p) {
    uint8_t c = peek(p);
    if (!c) return malformed(p, "Unexpected end of input.");
    if (!strchr("{},\\", c)) return malformed(p, "Unexpected array element.");
    return malformed(p, arena_printf(p->arena, "Unexpected \"%c\" character.", c));
}

static bool uneven(Parser *p) {
    return malformed(p, "Multidimensional arrays must have sub-arrays with matching dimensions.");
}

static bool parse_bound(Parser *p, int64_t *bound) {
    bool negative = peek(p) == '-';
    p->at += negative || peek(p) == '+';
    size_t start = p->at;
    for (*bound = 0; peek(p) >= '0' && peek(p) <= '9' && *bound <= INT32_MAX; p->at++)
        *bound = *bound * 10 + peek(p) - '0';
    if (negative) *bound = -*bound;
    if (*bound > INT32_MAX || *bound < INT32_MIN)
        return error_set(p->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                         "array bound is out of integer range");
    return p->at > start || malformed(p, "Missing array dimension value.");
}

/* An optional `[1:2][3]=`. */
static bool parse_declared(Parser *p, ArrayShape *declared) {
    for (; take(p, '['); declared->dims++) {
        int64_t lower = 1, upper;
        if (declared->dims == ARRAY_MAX_DIMS) return array_dims_error(declared->dims + 1, p->err);
        if (!parse_bound(p, &upper)) return false;
        if (take(p, ':')) {
            lower = upper;
            if (!parse_bound(p, &upper)) return false;
        }
        if (!take(p, ']')) return malformed(p, "Missing \"]\" after array dimensions.");
        if (upper < lower)
            return error_set(p->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
                             "upper bound cannot be less than lower bound");
        declared->lower[declared->dims] = (int32_t)lower;
        declared->lengths[declared->dims] = (int32_t)MIN(upper - lower + 1, INT32_MAX);
    }
    return !declared->dims || take(p, '=') || malformed(p, "Missing \"=\" after array dimensions.");
}

/* `literal` is set if quotes or a backslash keep the text from meaning NULL. */
static bool scan_element(Parser *p, Bytes *text, bool *literal) {
    Buf *buf = &p->element;
    buf->len = 0;
    size_t kept = 0;
    bool quoted = *literal = take(p, '"');
    for (uint8_t c; (c = peek(p)) != (quoted ? '"' : ',') && (quoted || c != '}'); p->at++) {
        if (!c || (!quoted && (c == '{' || c == '"'))) return unexpected(p);
        bool escaped = c == '\\';
        p->at += escaped;
        if (!peek(p)) return unexpected(p);
        buf_byte(buf, peek(p));
        *literal |= escaped;
        if (quoted || escaped || !is_input_space(c)) kept = buf->len;
    }
    p->at += quoted;
    *text = bytes_of(buf->data, kept);
    return quoted || kept || unexpected(p);
}

static bool parse_element(Parser *p, int depth) {
    if (p->shape.dims && p->shape.dims != depth) return uneven(p);
    p->shape.dims = depth;
    Bytes text;
    bool literal;
    Datum value;
    if (!scan_element(p, &text, &literal)) return false;
    bool is_null = !literal && input_is_word(text, "null");
    if (!is_null && !datum_parse(p->builder.element, text, p->style, p->arena, &value, p->err))
        return false;
    array_add(&p->builder, is_null ? NULL : &value);
    return array_check_size(&p->builder, p->err);
}

/* After a `{` that is `depth` deep. */
static bool parse_list(Parser *p, int depth) {
    if (depth > ARRAY_MAX_DIMS) return array_dims_error(depth, p->err);
    if (depth == 1 && take(p, '}')) return true;
    int32_t count = 0;
    do {
        if (!(take(p, '{') ? parse_list(p, depth + 1) : parse_element(p, depth))) return false;
        count++;
    } while (take(p, ','));
    if (!take(p, '}')) return unexpected(p);
    int32_t *length = &p->shape.lengths[depth - 1];
    if (*length && *length != count) return uneven(p);
    *length = count;
    return true;
}

/* A short number can take a millisecond to read, so these are measured first. */
static bool numerics_are_too_large(Bytes text) {
    size_t bytes = 0;
    for (size_t start = 0, at = 0; at < text.len; at++) {
        if (!strchr("{},\"", text.ptr[at])) continue;
        bytes += numeric_least_bytes(bytes_of(text.ptr + start, at - start));
        start = at + 1;
    }
    return bytes > VALUE_MAX_BYTES;
}

static bool array_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                        Error *err) {
    Parser p = {text,
                0,
                style,
                arena,
                err,
                array_builder(arena, array_element_type(type).id),
                .element = {.arena = arena}};
    ArrayShape declared = {0};
    if (p.builder.element.id == TYPE_NUMERIC && numerics_are_too_large(text))
        return array_size_error(err);
    if (!parse_declared(&p, &declared)) return false;
    if (!take(&p, '{'))
        return malformed(&p, "Array value must start with \"{\" or dimension information.");
    if (!parse_list(&p, 1)) return false;
    if (peek_after_space(&p)) return malformed(&p, "Junk after closing right brace.");
    if (declared.dims && memcmp(declared.lengths, p.shape.lengths, sizeof declared.lengths) != 0)
        return malformed(&p, "Specified array dimensions do not match array contents.");
    for (int d = 0; d < p.shape.dims; d++) p.shape.lower[d] = declared.dims ? declared.lower[d] : 1;
    return array_finish(&p.builder, &p.shape, out, err);
}

static bool needs_quotes(Bytes text) {
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = text.ptr[i];
        if (c == '"' || c == '\\' || c == '{' || c == '}' || c == ',' || is_input_space(c))
            return true;
    }
    return !text.len || input_is_word(text, "null");
}

static void print_element(ArrayIter *iter, const TextStyle *style, Buf *scratch, Buf *out) {
    Datum value;
    bool is_null = true;
    if (!array_next(iter, &value, &is_null) || is_null) {
        buf_str(out, "NULL");
        return;
    }
    scratch->len = 0;
    datum_print(iter->element, value, style, scratch);
    if (!needs_quotes(buf_bytes(scratch))) {
        buf_add(out, buf_bytes(scratch));
        return;
    }
    buf_byte(out, '"');
    for (size_t i = 0; i < scratch->len; i++) {
        if (scratch->data[i] == '"' || scratch->data[i] == '\\') buf_byte(out, '\\');
        buf_byte(out, scratch->data[i]);
    }
    buf_byte(out, '"');
}

static void print_list(const ArrayShape *shape, int dim, ArrayIter *iter, const TextStyle *style,
                       Buf *scratch, Buf *out) {
    buf_byte(out, '{');
    for (int32_t i = 0; i < shape->lengths[dim]; i++) {
        if (i) buf_byte(out, ',');
        if (dim + 1 < shape->dims)
            print_list(shape, dim + 1, iter, style, scratch, out);
        else
            print_element(iter, style, scratch, out);
    }
    buf_byte(out, '}');
}

static void array_print(Type type, Datum value, const TextStyle *style, Buf *out) {
    ArrayShape shape = array_shape(value);
    bool shifted = false;
    for (int d = 0; d < shape.dims; d++) shifted |= shape.lower[d] != 1;
    for (int d = 0; shifted && d < shape.dims; d++)
        buf_printf(out, "[%d:%d]", shape.lower[d], shape.lower[d] + shape.lengths[d] - 1);
    if (shifted) buf_byte(out, '=');
    ArrayIter iter = array_iter(type, value);
    Buf scratch = {0};
    print_list(&shape, 0, &iter, style, &scratch, out);
    buf_free(&scratch);
}

static int32_t read_int32(Reader *in) { return (int32_t)(uint32_t)reader_be(in, 4); }

static bool receive_shape(Type type, Reader *in, Arena *arena, ArrayShape *shape, Error *err) {
    shape->dims = read_int32(in);
    int32_t flags = read_int32(in);
    TypeId element = (TypeId)reader_be(in, 4), expected = array_element_type(type).id;
    if (in->failed || shape->dims < 0 || (flags & ~1)) return input_binary_error(type.id, err);
    if (shape->dims > ARRAY_MAX_DIMS) return array_dims_error(shape->dims, err);
    if (element != expected)
        return error_set(err, SQLSTATE_DATATYPE_MISMATCH,
                         "binary data has array element type %u (%s) instead of expected %u (%s)",
                         element, type_display(arena, type_of(element)), expected,
                         type_display(arena, type_of(expected)));
    for (int d = 0; d < shape->dims; d++) {
        shape->lengths[d] = read_int32(in);
        shape->lower[d] = read_int32(in);
        if (shape->lengths[d] < 0) return input_binary_error(type.id, err);
    }
    return true;
}

static bool array_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    Reader in = reader_of(binary);
    ArrayShape shape = {0};
    if (!receive_shape(type, &in, arena, &shape, err)) return false;
    ArrayBuilder builder = array_builder(arena, array_element_type(type).id);
    for (size_t left = array_shape_count(&shape); left; left--) {
        int32_t len = read_int32(&in);
        Bytes bytes = len == -1 ? (Bytes){0} : reader_take(&in, (size_t)len);
        if (in.failed) break;
        Datum value;
        if (len != -1 && !datum_receive(builder.element, bytes, arena, &value, err)) return false;
        array_add(&builder, len == -1 ? NULL : &value);
    }
    if (in.failed || in.left) return input_binary_error(type.id, err);
    return array_finish(&builder, &shape, out, err);
}

static void array_send(Type type, Datum array, Buf *out) {
    ArrayShape shape = array_shape(array);
    ArrayIter iter = array_iter(type, array);
    buf_put_be(out, (uint64_t)shape.dims, 4);
    buf_put_be(out, 0, 4);
    size_t has_null_at = out->len - 1;
    buf_put_be(out, iter.element.id, 4);
    for (int d = 0; d < shape.dims; d++) {
        buf_put_be(out, (uint32_t)shape.lengths[d], 4);
        buf_put_be(out, (uint32_t)shape.lower[d], 4);
    }
    Datum value;
    for (bool is_null; array_next(&iter, &value, &is_null);) {
        out->data[has_null_at] |= is_null;
        datum_send_sized(iter.element, is_null ? NULL : &value, out);
    }
}

static bool array_fit(Type type, bool is_explicit, Arena *arena, Datum *array, Error *err) {
    ArrayShape shape = array_shape(*array);
    ArrayIter iter = array_iter(type, *array);
    ArrayBuilder builder = array_builder(arena, iter.element.id);
    Datum value;
    for (bool is_null; array_next(&iter, &value, &is_null);) {
        if (!is_null && !datum_fit(iter.element, is_explicit, arena, &value, err)) return false;
        array_add(&builder, is_null ? NULL : &value);
    }
    return array_finish(&builder, &shape, array, err);
}

/* By elements with NULLs last, then the shorter first, then by shape. */
static void array_sort_bytes(Type type, Datum array, Buf *out) {
    ArrayIter iter = array_iter(type, array);
    Datum value;
    for (bool is_null; array_next(&iter, &value, &is_null);) {
        buf_byte(out, 1);
        key_put(out, type_of(iter.element.id), (SortKey){0}, is_null ? NULL : &value);
    }
    buf_byte(out, 0);
    ArrayShape shape = array_shape(array);
    buf_byte(out, (uint8_t)shape.dims);
    for (int d = 0; d < shape.dims; d++) buf_put_be(out, (uint32_t)shape.lengths[d], 4);
    for (int d = 0; d < shape.dims; d++) buf_put_be(out, (uint32_t)shape.lower[d] ^ 0x80000000U, 4);
}

const TypeForms array_forms = {array_parse, array_print, array_receive,
                               array_send,  array_fit,   array_sort_bytes};

static bool vector_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                         Error *err) {
    ArrayBuilder builder = array_builder(arena, array_element_type(type).id);
    while ((text = input_trim(text)).len) {
        Bytes word = bytes_of(text.ptr, 0);
        while (word.len < text.len && !is_input_space(text.ptr[word.len])) word.len++;
        Datum value;
        if (!datum_parse(builder.element, word, style, arena, &value, err)) return false;
        array_add(&builder, &value);
        text = bytes_of(text.ptr + word.len, text.len - word.len);
    }
    return array_finish(&builder, &(ArrayShape){1, {(int32_t)builder.count}, {0}}, out, err);
}

static void vector_print(Type type, Datum vector, const TextStyle *style, Buf *out) {
    ArrayIter iter = array_iter(type, vector);
    Buf scratch = {0};
    while (iter.left) {
        print_element(&iter, style, &scratch, out);
        if (iter.left) buf_byte(out, ' ');
    }
    buf_free(&scratch);
}

const TypeForms vector_forms = {vector_parse, vector_print, array_receive,
                                array_send,   NULL,         array_sort_bytes};
