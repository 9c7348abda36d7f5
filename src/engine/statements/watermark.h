/* engine/statements/watermark.h: WATERMARK FOR c AS c - INTERVAL 'i', on a table or a source. */
#pragma once

#include "engine/ddl.h"

/* After the relation has its columns. It makes a table append-only; a source must be already. */
MUST_USE bool watermark_define(Command *command, Object *relation, const WatermarkDef *definition,
                               Error *err);
