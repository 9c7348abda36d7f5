/* formats/avro/codec.h: the ways in which a container file's blocks are compressed. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define AVRO_BLOCK_MAX_BYTES (64 * MB)

/* Fills `out`, which starts empty. Fails rather than pass AVRO_BLOCK_MAX_BYTES by much. */
typedef bool AvroCodec(Bytes block, Buf *out, Error *err);

MUST_USE AvroCodec *avro_codec_find(Bytes name, Error *err);

MUST_USE bool avro_check_block_size(size_t bytes, Error *err);
