#include "base/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t bytes_hash(Bytes bytes) { return XXH3_64bits(bytes.ptr, bytes.len); }
