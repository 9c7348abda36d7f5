/* engine/statements/source_format.h: the formats and reader schemas of a new source. */
#pragma once

#include "engine/statements/options.h"
#include "formats/decoder.h"

typedef struct SourceFormat {
    const Format *format;
    DecoderSpec shape; /* The columns that it gives when none are declared. */
} SourceFormat;

/* Each stores the format in `source`, which has its topic. A registry is asked for the schema. */
MUST_USE bool source_value_format(Command *command, Object *source, SourceFormat *out, Error *err);
MUST_USE bool source_key_format(Command *command, Object *source, bool has_fields,
                                SourceFormat *out, Error *err);

/* Makes the registry's latest schema for the source's values its reader schema. */
MUST_USE bool source_refresh_schema(Command *command, Object *source, Error *err);

/* Finds a connection, which must be of `type`, and makes `source` refer to it as `option`. */
MUST_USE const Object *source_use_connection(Command *command, Object *source, const AstName *name,
                                             const char *type, const char *option, Error *err);
