/* planner/bind/access.c: checks privileges as names are bound, so that no plan exists for what its
 * role may not do. A view's text has its owner's rights. A function's has those of whoever runs the
 * statement, which within a materialized view is that view's owner. */
#include "planner/bind/bind.h"

static ObjectId role_of(const Binder *b) {
    const Object *innermost = b->text->object;
    if (innermost && innermost->kind == OBJECT_VIEW) return innermost->owner;
    for (const SqlText *text = b->text; text; text = text->parent)
        if (text->object && text->object->kind == OBJECT_MATERIALIZED_VIEW)
            return text->object->owner;
    return b->planner->role;
}

bool bind_require(Binder *b, const Object *object, int privileges) {
    const Planner *planner = b->planner;
    Need need = {role_of(b), object->id, privileges};
    if (b->failed) return false;
    if (!role_require(planner->catalog, need.role, object, privileges, b->err))
        return bind_failed(b, -1);
    if (planner->needs) list_push(b->arena, planner->needs, need);
    return true;
}

/* Stored SQL looks no name up again. */
bool bind_require_schema(Binder *b, ObjectId schema) {
    return b->text->stored ||
           bind_require(b, catalog_get(b->planner->catalog, schema), PRIVILEGE_USAGE);
}

/* Any other item was checked when it was added to FROM. */
bool bind_may_read(Binder *b, const Item *item) {
    return !b->target || item->object != b->target || b->text->foreign ||
           bind_require(b, b->target, PRIVILEGE_SELECT);
}

void bind_shield_view(Binder *b, const Object *view, BoundQuery *query) {
    if (role_acts_as(b->planner->catalog, role_of(b), view->owner)) return;
    *query = bind_share(b, query);
    query->rel->shared->is_shield = true;
}
