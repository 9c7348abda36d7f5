/* base/memory.h: heap allocation that never returns NULL.
 * When the system refuses memory the process stops, which loses nothing: the log holds every
 * acknowledged change. Sizes that input controls are checked against limits before they get here.
 */
#pragma once

#include "base/common.h"

#include <malloc.h>
#include <stdlib.h>

#define RETURNS_MEMORY __attribute__((returns_nonnull, warn_unused_result))

RETURNS_MEMORY void *mem_alloc(size_t size);
RETURNS_MEMORY void *mem_zalloc(size_t size);
RETURNS_MEMORY void *mem_resize(void *memory, size_t size);
RETURNS_MEMORY char *mem_strdup(const char *text);

/* What this thread has allocated less what it has freed, since budget.h last took the count. */
extern _Thread_local int64_t mem_growth;
/* Counts what a library has allocated and left to us to free, and returns it. Accepts NULL. */
void *mem_adopt(void *memory);
void mem_free(void *memory);
#define free mem_free /* So that no use escapes the count, not even as a callback. */

size_t mem_in_use(void); /* By the whole process, libraries too. It walks the heap. */

/* Batches are freed and allocated again at once, and faulting their pages back in would cost more
 * than filling them. So the heap keeps what is freed, until mem_trim gives it to the system. */
void mem_keep_freed(void);
void mem_trim(void);
