/* planner/bind/listing.c: keeps materialized views from being listed twice.
 * PostgreSQL's information_schema leaves them out, and ours has them. So SQL written for PostgreSQL
 * may add them itself, by a UNION with pg_class or pg_matviews. In such a UNION, information_schema
 * leaves them out too. */
#include "planner/bind/bind.h"

typedef struct Side {
    NodeList listings; /* Its scans of information_schema that have a row per relation. */
    bool reads_classes;
} Side;

static Side survey(Binder *b, Rel *rel) {
    NodeList nodes = {0};
    Side side = {0};
    bind_list_nodes(b, rel, &nodes);
    for (size_t i = 0; i < nodes.len; i++) {
        const Object *object = nodes.items[i]->object;
        if (!object) continue;
        side.reads_classes |= object->id == PG_CLASS_ID || object->id == PG_MATVIEWS_ID;
        if (object->schema == INFORMATION_SCHEMA_ID &&
            object_find_column(object, "table_name") >= 0)
            list_push(b->arena, &side.listings, nodes.items[i]);
    }
    return side;
}

/* Turns the node into a filter over its scan. */
static void leave_out_materialized(Binder *b, Rel *rel) {
    const int *columns = rel->defines.items;
    const Expr *schema = bind_ref(b, columns[object_find_column(rel->object, "table_schema")]);
    const Expr *name = bind_ref(b, columns[object_find_column(rel->object, "table_name")]);
    const Expr *test =
        bind_not(b, bind_internal(b, "is_materialized", type_of(TYPE_BOOL), EXPRS(schema, name)));
    if (!test) return;
    *rel = *rel_new(&b->space, REL_FILTER, arena_memdup(b->arena, rel, sizeof *rel), NULL);
    list_push(b->arena, &rel->exprs, test);
}

void bind_list_views_once(Binder *b, Rel *left, Rel *right) {
    if (!b->reads_information_schema) return;
    const Side sides[2] = {survey(b, left), survey(b, right)};
    for (int s = 0; s < 2; s++) {
        if (!sides[!s].reads_classes || sides[!s].listings.len) continue;
        for (size_t i = 0; i < sides[s].listings.len; i++)
            leave_out_materialized(b, sides[s].listings.items[i]);
    }
}
