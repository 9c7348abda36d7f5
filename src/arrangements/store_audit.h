/* arrangements/store_audit.h: checks the structure of a store's file before LMDB is given it.
 * LMDB trusts its own pages, which have no checksums: damage there can crash it, or make it write
 * over a block that is being read. Nobody may be writing the file. */
#pragma once

#include "base/error.h"

typedef enum AuditDepth {
    AUDIT_TREES,  /* Reads about a page for every hundred blocks. */
    AUDIT_VALUES, /* Also reads the first page of each block. */
} AuditDepth;

/* XX001 names the first damaged page. A file that is missing or empty passes. */
MUST_USE bool store_audit(const char *path, AuditDepth depth, Error *err);
