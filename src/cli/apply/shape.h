/* cli/apply/shape.h: a definition with its spelling taken out, split into the parts that ALTER can
 * change. Whatever is not known here is in `body`, so any other clause is compared too.
 * Everything lives in the arena. */
#pragma once

#include "cli/apply/project.h"
#include "parser/pieces.h"

typedef struct Setting {
    const char *name, *value;
    const char *sql; /* As it was written, or would be if it is only implied. */
} Setting;
typedef LIST(Setting) SettingList;

typedef struct ShapeColumn {
    const char *name;
    const char *type;    /* With any identity. */
    const char *initial; /* Its default; "" for none. */
    bool not_null;
    const Script *script;
    const ColumnDef *written;
    TextRange range;
} ShapeColumn;

typedef struct ShapeConstraint {
    const ConstraintDef *written;
    const char *rule; /* The key's columns, or the condition. */
} ShapeConstraint;

typedef struct Shape {
    const char *body;
    const char *relation; /* What a sink or an index reads; else "". */
    SettingList options;  /* A connection's, or those that follow a connector. */
    SettingList with;
    LIST(ShapeColumn) columns;
    LIST(ShapeConstraint) constraints;
} Shape;

Shape shape_of(Arena *arena, const Definition *definition);

const Setting *setting_find(const SettingList *settings, const char *name); /* Or NULL. */
bool settings_equal(const SettingList *a, const SettingList *b);

const char *words_of(Arena *arena, const PieceList *pieces); /* Each in one spelling. */

/* Shared by shape.c and settings.c. */
SettingList settings_of(Arena *arena, const Script *script, const PieceList *pieces, size_t open);
void settings_complete(Arena *arena, const Statement *statement, Shape *shape);
