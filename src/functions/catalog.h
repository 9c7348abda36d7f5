/* functions/catalog.h: for the functions that the session answers. */
#pragma once

#include "functions/tables.h"

/* Reads the answer as the call's result. */
MUST_USE bool call_ask(Call *call, const Question *question, Datum *out);

/* Looks a name up as regclass or one of its kin would. */
MUST_USE bool call_find_named(Call *call, TypeId type, Bytes name, uint32_t *oid);
