#include "values/forms.h"

#include <strings.h>

Bytes input_trim(Bytes text) {
    while (text.len && is_input_space(text.ptr[0])) text.ptr++, text.len--;
    while (text.len && is_input_space(text.ptr[text.len - 1])) text.len--;
    return text;
}

bool input_is_word(Bytes text, const char *word) {
    return text.len == strlen(word) &&
           (!text.len || !strncasecmp((const char *)text.ptr, word, text.len));
}

bool input_syntax_error(TypeId type, Bytes text, Error *err) {
    return error_set(err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                     "invalid input syntax for type %s: \"%.*s\"", type_info(type)->sql_name,
                     BYTES_ARG(text));
}

bool input_binary_error(TypeId type, Error *err) {
    return error_set(err, SQLSTATE_INVALID_BINARY_REPRESENTATION,
                     "incorrect binary data format for type %s", type_info(type)->sql_name);
}
