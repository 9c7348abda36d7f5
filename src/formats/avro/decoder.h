/* formats/avro/decoder.h: what avro_format's decoders offer beyond a Decoder. */
#pragma once

#include "formats/avro/input.h"

/* Reads one record of several that lie end to end. The decoder must have no `writers`. */
MUST_USE bool avro_decode_next(Decoder *decoder, AvroInput *in, Vec *columns, size_t row);
