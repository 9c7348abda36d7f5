/* engine/statements/index.h: what CREATE INDEX shares with a table's keys. */
#pragma once

#include "engine/ddl.h"

/* Makes `index` an arrangement of all of `relation`'s columns, with no key yet. */
void index_attach(Object *index, const Object *relation);

/* Gives the indexes on `relation` the columns that it has gained. */
void index_widen_all(Command *command, const Object *relation);

/* Gives an index on a plain view, which is being edited, a plan of the view as it now is. */
MUST_USE bool index_replan(Command *command, Object *index, Error *err);

/* Adds a column to the key of a table or index, unless it is there. Its type must have an order. */
MUST_USE bool index_add_key(Object *object, SortKey key, Error *err);

/* "t_a_b_suffix", from the key of `index`. */
const char *index_choose_name(Command *command, const Object *relation, const Object *index,
                              const char *suffix);

/* NULLS NOT DISTINCT is supported only where it changes nothing. */
MUST_USE bool index_set_nulls_not_distinct(Object *index, Error *err);
MUST_USE bool index_check_nulls_not_distinct(const Object *index, Error *err);

bool index_key_has(const Object *object, int column);
