/* engine/statements/table_definition.h: columns and constraints, for CREATE and ALTER TABLE. */
#pragma once

#include "engine/ddl.h"

/* Adds them to `table`, and puts it in the catalog with its new sequences and unique indexes. */
MUST_USE bool table_define(Command *command, Object *table, const TableDef *definition, Error *err);
