#include "base/base64.h"

#include <ctype.h>
#include <openssl/evp.h>

const char *base64_print(Bytes bytes, Arena *arena) {
    uint8_t *text = arena_alloc(arena, (bytes.len + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(text, bytes.ptr, (int)bytes.len);
    return (const char *)text;
}

static size_t padding_of(Bytes text) {
    size_t len = 0;
    while (len < MIN(text.len, 2) && text.ptr[text.len - 1 - len] == '=') len++;
    return len;
}

/* OpenSSL would also take white space, and padding in the middle. */
bool base64_is_valid(Bytes text) {
    for (size_t i = 0, end = text.len - padding_of(text); i < end; i++)
        if (!isalnum(text.ptr[i]) && text.ptr[i] != '+' && text.ptr[i] != '/') return false;
    return text.len % 4 == 0;
}

size_t base64_read(Bytes text, uint8_t *out) {
    return text.len ? (size_t)EVP_DecodeBlock(out, text.ptr, (int)text.len) - padding_of(text) : 0;
}

bool base64_parse(Bytes text, Arena *arena, Bytes *out) {
    if (!base64_is_valid(text)) return false;
    uint8_t *bytes = arena_alloc(arena, text.len / 4 * 3 + 1);
    *out = bytes_of(bytes, base64_read(text, bytes));
    return true;
}
