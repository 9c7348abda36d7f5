/* functions/split.c: cutting text into fields, at a delimiter or at a pattern's matches. */
#include "functions/regexp.h"
#include "values/array.h"

typedef enum SplitAt { SPLIT_AT_DELIMITER, SPLIT_AT_CHARACTERS, SPLIT_AT_MATCHES } SplitAt;

typedef struct Splitter {
    SplitAt at;
    Bytes text, delimiter;
    Matcher matcher;
    bool has_null_text; /* Fields equal to `null_text` are NULL. */
    Bytes null_text;
    size_t start; /* Of the next field. */
    bool done;
} Splitter;

static bool string_start(Call *call, const Datum *args, void *state) {
    Splitter *splitter = state;
    *splitter =
        (Splitter){.at = call_arg_is_null(call, 1) ? SPLIT_AT_CHARACTERS : SPLIT_AT_DELIMITER,
                   .text = args[0].bytes,
                   .delimiter = args[1].bytes,
                   .has_null_text = call->arg_count == 3 && !call_arg_is_null(call, 2),
                   .done = call_arg_is_null(call, 0) || !args[0].bytes.len};
    if (splitter->has_null_text) splitter->null_text = args[2].bytes;
    return true;
}

static bool pattern_start(Call *call, const Datum *args, const char *name, Splitter *splitter) {
    *splitter = (Splitter){.at = SPLIT_AT_MATCHES, .text = args[0].bytes};
    return matcher_start(&splitter->matcher, call, args, 2, name);
}

/* The next separator, which starts at NOT_FOUND if there is none. */
static bool find_separator(Splitter *splitter, RegexSpan *separator, Call *call) {
    Bytes text = splitter->text;
    size_t at = NOT_FOUND;
    if (splitter->at == SPLIT_AT_CHARACTERS) {
        at = splitter->start + char_at(text, splitter->start).len;
        *separator = (RegexSpan){at < text.len ? at : NOT_FOUND, at};
        return true;
    }
    if (splitter->at == SPLIT_AT_DELIMITER) {
        if (splitter->delimiter.len) at = bytes_find(text, splitter->start, splitter->delimiter);
        *separator = (RegexSpan){at, at + splitter->delimiter.len};
        return true;
    }
    /* An empty match at either end of the text, or just after another match, separates nothing. */
    for (Matcher *matcher = &splitter->matcher; matcher_next(matcher, REGEX_EXTENT, call);) {
        *separator = matcher->spans ? matcher->spans[0] : (RegexSpan){NOT_FOUND};
        if (!matcher->spans || (separator->start < text.len && separator->end > splitter->start))
            return true;
    }
    return false;
}

static RowStatus next_field(Call *call, void *state, Datum *value, bool *is_null) {
    Splitter *splitter = state;
    RegexSpan separator;
    if (splitter->done) return ROW_DONE;
    if (!find_separator(splitter, &separator, call)) return ROW_FAILED;
    splitter->done = separator.start == NOT_FOUND;
    value->bytes =
        bytes_between(splitter->text, splitter->start, MIN(separator.start, splitter->text.len));
    *is_null = splitter->has_null_text && bytes_equal(value->bytes, splitter->null_text);
    splitter->start = separator.end;
    return ROW_READY;
}

static bool fields_array(Call *call, Splitter *splitter, Datum *out) {
    ArrayBuilder builder = array_builder(call->arena, TYPE_TEXT);
    Datum field;
    bool is_null;
    RowStatus status;
    while ((status = next_field(call, splitter, &field, &is_null)) == ROW_READY)
        array_add(&builder, is_null ? NULL : &field);
    return status == ROW_DONE && array_finish(&builder, NULL, out, call->err);
}

static bool string_to_array(Call *call, const Datum *args, Datum *out) {
    Splitter splitter;
    if (call_arg_is_null(call, 0)) return call_return_null(call);
    return string_start(call, args, &splitter) && fields_array(call, &splitter, out);
}

static bool regexp_split_to_array(Call *call, const Datum *args, Datum *out) {
    Splitter splitter;
    return pattern_start(call, args, "regexp_split_to_array", &splitter) &&
           fields_array(call, &splitter, out);
}

static bool pattern_table_start(Call *call, const Datum *args, void *state) {
    return pattern_start(call, args, "regexp_split_to_table", state);
}

static const Generator string_table = {sizeof(Splitter), string_start, next_field};
static const Generator pattern_table = {sizeof(Splitter), pattern_table_start, next_field};

static size_t field_end(Bytes text, size_t start, Bytes delimiter) {
    return delimiter.len ? MIN(bytes_find(text, start, delimiter), text.len) : text.len;
}

static bool split_part(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes, delimiter = args[1].bytes;
    int64_t n = args[2].i;
    if (!n) return bad_parameter(call, "field position must not be zero");
    if (n < 0) {
        n += 2;
        for (size_t end = field_end(text, 0, delimiter); end < text.len; n++)
            end = field_end(text, end + delimiter.len, delimiter);
    }
    for (size_t start = 0; n > 0; n--) {
        size_t end = field_end(text, start, delimiter);
        if (n == 1) return return_bytes(bytes_between(text, start, end), out);
        if (end == text.len) break;
        start = end + delimiter.len;
    }
    return return_bytes(bytes_of("", 0), out);
}

#define TEXT TYPE_TEXT
#define TO_ARRAY(...)                                                                              \
    SIG("string_to_array", TYPE_TEXT_ARRAY, __VA_ARGS__), .scalar = string_to_array,               \
                                                          .takes_nulls = true
#define TO_TABLE(...)                                                                              \
    SIG("string_to_table", TEXT, __VA_ARGS__), .kind = FUNC_SET, .generator = &string_table,       \
                                               .takes_nulls = true

static const Func rows[] = {
    {SIG("split_part", TEXT, TEXT, TEXT, TYPE_INT4), .scalar = split_part,
     DOC("Field n of a delimited string; a negative n counts from the end.",
         "split_part('a,b,c', ',', 2)", "b")},
    {TO_ARRAY(TEXT, TEXT),
     DOC("The fields of a delimited string. With a NULL delimiter, its characters.",
         "string_to_array('a,b', ',')", "{a,b}")},
    {TO_ARRAY(TEXT, TEXT, TEXT),
     DOC("The fields of a delimited string, with NULL for those equal to the third argument.",
         "string_to_array('a,-', ',', '-')", "{a,NULL}")},
    {TO_TABLE(TEXT, TEXT), DOC("The fields of a delimited string, as rows.",
                               "(SELECT count(*) FROM string_to_table('a,b', ','))", "2")},
    {TO_TABLE(TEXT, TEXT, TEXT),
     DOC("The fields as rows, with NULL for those equal to the third argument.",
         "(SELECT count(x) FROM string_to_table('a,-', ',', '-') x)", "1")},
    {SIG("regexp_split_to_array", TYPE_TEXT_ARRAY, TEXT, TEXT), .scalar = regexp_split_to_array,
     DOC("The text between a pattern's matches.", "regexp_split_to_array('a  b', '\\s+')",
         "{a,b}")},
    {SIG("regexp_split_to_array", TYPE_TEXT_ARRAY, TEXT, TEXT, TEXT),
     .scalar = regexp_split_to_array,
     DOC("The text between a pattern's matches, with options.",
         "regexp_split_to_array('1X2', 'x', 'i')", "{1,2}")},
    {SIG("regexp_split_to_table", TEXT, TEXT, TEXT), .kind = FUNC_SET, .generator = &pattern_table,
     DOC("The text between a pattern's matches, as rows.",
         "(SELECT max(x) FROM regexp_split_to_table('a  b', '\\s+') x)", "b")},
    {SIG("regexp_split_to_table", TEXT, TEXT, TEXT, TEXT), .kind = FUNC_SET,
     .generator = &pattern_table,
     DOC("The text between a pattern's matches, as rows, with options.",
         "(SELECT max(x) FROM regexp_split_to_table('1X2', 'x', 'i') x)", "2")},
};

FUNC_TABLE(split_funcs, rows);
