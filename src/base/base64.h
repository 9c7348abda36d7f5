/* base/base64.h: base64 as RFC 4648 has it: padded, and with no line breaks. */
#pragma once

#include "base/arena.h"

const char *base64_print(Bytes bytes, Arena *arena);
bool base64_is_valid(Bytes text);
/* `text` must be valid. Gives the length that it writes to `out`, which has room for all of three
 * bytes to every four characters. */
size_t base64_read(Bytes text, uint8_t *out);
MUST_USE bool base64_parse(Bytes text, Arena *arena, Bytes *out); /* False unless it is valid. */
