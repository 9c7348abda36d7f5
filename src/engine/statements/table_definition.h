/* engine/statements/table_definition.h: columns and constraints, for CREATE and ALTER TABLE. */
#pragma once

#include "engine/ddl.h"

/* Adds them to `table`, and puts it in the catalog with its new sequences and unique indexes. */
MUST_USE bool table_define(Command *command, Object *table, const TableDef *definition, Error *err);

/* `column` is one of `table`'s. */
MUST_USE bool table_set_default(const Planner *planner, Object *table, Column *column,
                                const SourceExpr *source, Error *err);

/* Replaces the locked table `old` by one with the definition's one column, and fills that. */
MUST_USE bool table_add_column(Command *command, const Object *old, const TableDef *definition,
                               Error *err);
