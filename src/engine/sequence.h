/* engine/sequence.h: sequences, alone or of serial and identity columns. The object's options
 * define one, and its mark holds how far it has got. */
#pragma once

#include "engine/ddl.h"

/* Puts a new sequence in the catalog and gives it to `column`, one of `table`'s. */
MUST_USE bool sequence_create(Command *command, const Object *table, Column *column,
                              const OptionList *options, Error *err);

/* Ends the use of its sequence, if any, as the default of `column`, which still owns it. */
void sequence_detach(Command *command, const Object *table, Column *column);

/* The sequence that the column at that position owns, or NULL. */
const Object *sequence_of_column(const Catalog *catalog, const Object *table, size_t column);

/* The id that it was created with. Sessions remember its values by this, which a restart keeps. */
ObjectId sequence_first_id(const Object *sequence);

/* Replaces a sequence by a copy with a new id that has not been used, so that a rollback brings the
 * old one back. Whatever refers to it is replaced too. Returns the copy. */
const Object *sequence_restart(Command *command, const Object *old);

typedef struct SequenceInfo {
    TypeId type;
    int64_t start, increment, minimum, maximum;
    bool cycles;
} SequenceInfo;

SequenceInfo sequence_info(const Object *sequence);

/* For SessionCalls, with the command as `context`. */
MUST_USE bool sequence_use(void *context, SequenceUse use, uint32_t id, int64_t *value, Error *err);

/* Makes `value` the next one given out or, if it is `used`, the last. */
MUST_USE bool sequence_set(Command *command, const Object *sequence, int64_t value, bool used,
                           Error *err);
