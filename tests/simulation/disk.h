/* The disk under the data directory. Real files stand for the kernel's cache, and a list of events
 * says which of their changes would outlast a power cut. It assumes no more than POSIX does, and
 * that a sector is written whole or not at all:
 * - A write or truncation is durable once its file is synced; a name, once its directory is.
 * - Until then each name and each sector may be lost, whatever happens to the others.
 * - Writes whose sync has failed stay in the cache, and no later sync saves them. */
#pragma once

#include "simulation.h"

enum { NO_NODE = -1 };

void disk_create(const char *root); /* Once. `root` is an empty directory. */
void disk_wipe(void);               /* For a new seed. */

/* Between lives. The first checks that the events explain the files, so none was missed. */
bool disk_matches_files(void);
void disk_cut_power(void);

/* Leaves so many bytes free. */
void disk_set_room(size_t bytes);
size_t disk_room(void);

/* For system_calls.c. A node is a file or a directory. */
bool disk_holds(const char *path);
int disk_find(const char *path);
const char *disk_path(int node);
int disk_add(const char *path, bool is_directory);
void disk_remove(int node);
void disk_rename(int node, const char *path);
size_t disk_allocate(int node, size_t end); /* Returns how far there is space. */
void disk_write(int node, size_t offset, Bytes bytes);
void disk_truncate(int node, size_t size);
void disk_sync(int node, bool succeeds);
