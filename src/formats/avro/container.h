/* formats/avro/container.h: reads an Avro container file, which may arrive split anywhere, a block
 * at a time. Each column takes the field of its name.
 * Ownership: it lives in the arena that made it. A batch lasts until the next call. */
#pragma once

#include "formats/copy_binary.h"
#include "formats/decoder.h"

typedef struct AvroContainer AvroContainer;

/* Only the spec's columns are used. Their names must outlive the container. */
AvroContainer *avro_container_new(const DecoderSpec *spec, Arena *arena);

/* Gives some rows, taking whole blocks off the front of `input`; `is_last` says that no more input
 * will come. After COPY_READ_SHORT, call again with what is left of `input` and more. */
MUST_USE CopyRead avro_container_read(AvroContainer *container, Bytes *input, bool is_last,
                                      Batch *out, Error *err);

/* After a failure, the record at or before which it came, from 1. It is 0 for the header. */
uint64_t avro_container_record(const AvroContainer *container);
