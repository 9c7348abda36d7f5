/* values/text.h: what the string types' forms share with the functions over them. */
#pragma once

#include "values/type.h"

enum { UUID_BYTES = 16 };

/* A char(n) value as it compares, and as it is cast to text. */
static inline Bytes bpchar_trim(Bytes text) {
    while (text.len && text.ptr[text.len - 1] == ' ') text.len--;
    return text;
}

int hex_digit_value(uint8_t c); /* -1 for any other character. */
void hex_encode(Bytes bytes, Buf *out);

/* Both decoders append to `out`. White space may come between pairs of digits. */
MUST_USE bool hex_decode(Bytes text, Buf *out, Error *err);
MUST_USE bool bytea_unescape(Bytes text, Buf *out, Error *err); /* `\\` and `\ooo`. */
