/* engine/sequence.h: the sequences of serial and identity columns. The engine counts 1, 2, 3...
 * for each, and the object's options turn that count into a value. */
#pragma once

#include "engine/ddl.h"

/* Puts a new sequence in the catalog and gives it to `column`, one of `table`'s. */
MUST_USE bool sequence_create(Command *command, const Object *table, Column *column,
                              const OptionList *options, Error *err);

/* Gives `column` a copy of its sequence that has not been used. */
void sequence_restart(Command *command, Column *column);

typedef struct SequenceInfo {
    TypeId type;
    int64_t start, increment, minimum, maximum;
    bool cycles;
} SequenceInfo;

SequenceInfo sequence_info(const Object *sequence);

MUST_USE bool sequence_next(Engine *engine, const Catalog *catalog, ObjectId id, int64_t *value,
                            Error *err);
