/* cli/apply/change_columns.c: the columns and constraints of a table or source. */
#include "cli/apply/change.h"

static bool same(const char *a, const char *b) { return !strcmp(a, b); }

static bool is_table(const Comparison *c) { return c->definition->kind == OBJECT_TABLE; }

static void alter_at(Comparison *c, int offset, const char *action) {
    comparison_alter(c, action, "", c->definition->script, offset);
}

static bool rebuild_for(Comparison *c, const char *column, const char *why) {
    return comparison_rebuild(
        c, arena_printf(c->arena, "column %s %s", quote_identifier(c->arena, column), why));
}

static bool compare_column(Comparison *c, const ShapeColumn *old, const ShapeColumn *wanted) {
    Arena *arena = c->arena;
    if (!wanted || !same(old->name, wanted->name))
        return rebuild_for(c, old->name, "is gone or has moved");
    if (!same(old->type, wanted->type)) return rebuild_for(c, old->name, "has another type");
    bool same_default = same(old->initial, wanted->initial);
    if (same_default && old->not_null == wanted->not_null) return true;
    if (!is_table(c)) return rebuild_for(c, old->name, "has other constraints");
    const char *head = arena_printf(arena, "ALTER COLUMN %s", quote_identifier(arena, old->name));
    TextRange initial = wanted->written->default_value.range;
    if (!same_default && *wanted->initial)
        comparison_alter(c, arena_printf(arena, "%s SET DEFAULT ", head),
                         script_copy(arena, wanted->script, initial), wanted->script,
                         initial.start);
    else if (!same_default)
        alter_at(c, wanted->range.start, arena_printf(arena, "%s DROP DEFAULT", head));
    if (old->not_null != wanted->not_null)
        alter_at(c, wanted->range.start,
                 arena_printf(arena, "%s %s NOT NULL", head, wanted->not_null ? "SET" : "DROP"));
    return true;
}

static bool same_rule(const ShapeConstraint *a, const ShapeConstraint *b) {
    return a->written->type == b->written->type && same(a->rule, b->rule) &&
           a->written->nulls_not_distinct == b->written->nulls_not_distinct;
}

/* One that a file leaves unnamed may have any name, as may a source's. */
static bool satisfies(const Comparison *c, const ShapeConstraint *old,
                      const ShapeConstraint *wanted) {
    const char *name = wanted->written->name;
    if (same_rule(old, wanted)) return !name || !is_table(c) || same(name, old->written->name);
    /* The server makes nothing for a UNIQUE that repeats the primary key. */
    return !name && wanted->written->type == CONSTRAINT_TYPE_UNIQUE &&
           old->written->type == CONSTRAINT_TYPE_PRIMARY_KEY && same(old->rule, wanted->rule);
}

static bool is_wanted(const Comparison *c, const ShapeConstraint *old) {
    for (size_t i = 0; i < c->wanted.constraints.len; i++)
        if (satisfies(c, old, &c->wanted.constraints.items[i])) return true;
    return false;
}

/* Or will be, because it is written on a column that is added. */
static bool is_present(const Comparison *c, const ShapeConstraint *wanted) {
    for (size_t i = 0; i < c->old.constraints.len; i++)
        if (satisfies(c, &c->old.constraints.items[i], wanted)) return true;
    for (size_t i = c->old.columns.len; is_table(c) && i < c->wanted.columns.len; i++) {
        TextRange range = c->wanted.columns.items[i].range;
        if (wanted->written->offset >= range.start && wanted->written->offset < range.end)
            return true;
    }
    return false;
}

static const ShapeConstraint *primary_key(const Shape *shape) {
    for (size_t i = 0; i < shape->constraints.len; i++)
        if (shape->constraints.items[i].written->type == CONSTRAINT_TYPE_PRIMARY_KEY)
            return &shape->constraints.items[i];
    return NULL;
}

static bool compare_primary_key(Comparison *c) {
    const ShapeConstraint *old = primary_key(&c->old), *wanted = primary_key(&c->wanted);
    if (old && wanted ? !same_rule(old, wanted) : old != wanted)
        return comparison_rebuild(c, "its primary key changed");
    if (!old || satisfies(c, old, wanted)) return true;
    Arena *arena = c->arena;
    const char *name = quote_identifier(arena, wanted->written->name);
    alter_at(c, wanted->written->offset, arena_printf(arena, "RENAME primary key TO %s", name));
    c->change.steps.items[c->change.steps.len - 1].sql =
        arena_printf(arena, "ALTER INDEX %s RENAME TO %s",
                     qualified_name(arena, c->definition->schema, old->written->name), name);
    return true;
}

static bool drop_constraint(Comparison *c, const ShapeConstraint *old) {
    if (old->written->type == CONSTRAINT_TYPE_PRIMARY_KEY || is_wanted(c, old)) return true;
    if (!is_table(c)) return comparison_rebuild(c, "it lost a constraint");
    alter_at(c, c->definition->statement->name.offset,
             arena_printf(c->arena, "DROP CONSTRAINT %s",
                          quote_identifier(c->arena, old->written->name)));
    return true;
}

static bool add_constraint(Comparison *c, const ShapeConstraint *wanted) {
    const ConstraintDef *written = wanted->written;
    if (written->type == CONSTRAINT_TYPE_PRIMARY_KEY || is_present(c, wanted)) return true;
    if (!is_table(c)) return comparison_rebuild(c, "it gained a constraint");
    Buf action = {.arena = c->arena};
    buf_str(&action, "ADD ");
    if (written->name)
        buf_printf(&action, "CONSTRAINT %s ", quote_identifier(c->arena, written->name));
    if (written->type == CONSTRAINT_TYPE_CHECK)
        buf_printf(&action, "CHECK (%s)",
                   script_copy(c->arena, c->definition->script, written->check.range));
    else
        buf_printf(&action, "UNIQUE %s(%s)",
                   written->nulls_not_distinct ? "NULLS NOT DISTINCT " : "", wanted->rule);
    alter_at(c, written->offset, buf_cstr(&action));
    return true;
}

bool compare_columns(Comparison *c) {
    const Shape *old = &c->old, *wanted = &c->wanted;
    if (!compare_primary_key(c)) return false;
    for (size_t i = 0; i < old->constraints.len; i++)
        if (!drop_constraint(c, &old->constraints.items[i])) return false;
    for (size_t i = 0; i < old->columns.len; i++)
        if (!compare_column(c, &old->columns.items[i],
                            i < wanted->columns.len ? &wanted->columns.items[i] : NULL))
            return false;
    for (size_t i = old->columns.len; i < wanted->columns.len; i++) {
        const ShapeColumn *column = &wanted->columns.items[i];
        comparison_alter(c, "ADD COLUMN ", script_copy(c->arena, column->script, column->range),
                         column->script, column->range.start);
    }
    for (size_t i = 0; i < wanted->constraints.len; i++)
        if (!add_constraint(c, &wanted->constraints.items[i])) return false;
    return true;
}
