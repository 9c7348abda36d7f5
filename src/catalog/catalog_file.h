/* catalog/catalog_file.h: numbered catalog versions in SQLite. Saving one does not put it in force;
 * a log record does. Built-in objects are not saved.
 * Threads: any thread; calls take turns. */
#pragma once

#include "catalog/catalog.h"

typedef struct CatalogFile CatalogFile;

MUST_USE CatalogFile *catalog_file_open(const char *path, Error *err); /* Creates it, mode 0600. */
MUST_USE CatalogFile *catalog_file_open_to_read(const char *path,
                                                Error *err); /* Changes no file. */
void catalog_file_close(CatalogFile *file);                  /* Accepts NULL. */

/* Syncs `catalog` as `version`, writing only what differs from `previous`, which is `version - 1`.
 * Replaces whatever was saved as that version or later. */
MUST_USE bool catalog_file_save(CatalogFile *file, uint64_t version, const Catalog *previous,
                                const Catalog *catalog, Error *err);

/* Adds the objects of `version` to `into`. Version 0 has none. Damage gives XX001. */
MUST_USE bool catalog_file_load(CatalogFile *file, uint64_t version, Catalog *into, Error *err);

/* Turns `catalog` from `version - 1` into `version`, in time proportional to the difference. */
MUST_USE bool catalog_file_advance(CatalogFile *file, uint64_t version, Catalog *catalog,
                                   Error *err);

MUST_USE bool catalog_file_forget_before(CatalogFile *file, uint64_t version, Error *err);
MUST_USE bool catalog_file_forget_after(CatalogFile *file, uint64_t version, Error *err);

/* The last version that changed an object, in force or not; 0 for none. */
MUST_USE bool catalog_file_newest(CatalogFile *file, uint64_t *version, Error *err);

/* Appends the bytes of a file that has the same versions and needs no journal. */
MUST_USE bool catalog_file_image(CatalogFile *file, Buf *out, Error *err);
