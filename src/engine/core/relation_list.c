/* engine/core/relation_list.c: lists of relations, in order of id and then of version. */
#include "engine/core/relation.h"

static size_t position_of(const RelationList *list, ObjectId id, ObjectId version) {
    size_t low = 0, high = list->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const Object *object = list->items[middle]->object;
        if (object->id != id ? object->id < id : object->version < version)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Relation *relation_list_find(const RelationList *list, ObjectId id) {
    size_t at = position_of(list, id, 0);
    return at < list->len && list->items[at]->object->id == id ? list->items[at] : NULL;
}

Relation *relation_list_resolve(const RelationList *list, const Object *object) {
    Relation *first = relation_list_find(list, object->id);
    bool is_next =
        first && first->successor && first->successor->object->version == object->version;
    return is_next ? first->successor : first;
}

void relation_list_insert(RelationList *list, size_t at, Relation *relation) {
    list_push(NULL, list, relation);
    memmove(list->items + at + 1, list->items + at, (list->len - 1 - at) * sizeof(Relation *));
    list->items[at] = relation;
}

void relation_list_add(RelationList *list, Relation *relation) {
    size_t at = position_of(list, relation->object->id, relation->object->version);
    if (at == list->len || list->items[at] != relation) relation_list_insert(list, at, relation);
}

void relation_list_remove(RelationList *list, const Relation *relation) {
    size_t at = position_of(list, relation->object->id, relation->object->version);
    if (at == list->len || list->items[at] != relation) return;
    memmove(list->items + at, list->items + at + 1, (--list->len - at) * sizeof(Relation *));
}

/* One that is handing over reads only its successor. */
static size_t depth_needed(const RelationList *list, const Relation *relation) {
    if (relation->is_handing_over) return relation->successor->depth + 1;
    size_t depth = 0;
    for (size_t i = 0; i < relation->inputs.len; i++) {
        const Relation *input = relation_list_resolve(list, relation->inputs.items[i].object);
        if (input) depth = MAX(depth, input->depth + 1);
    }
    return depth;
}

static int compare_depths(const void *a, const void *b) {
    const Relation *x = *(Relation *const *)a, *y = *(Relation *const *)b;
    return (x->depth > y->depth) - (x->depth < y->depth);
}

/* Inputs mostly have smaller ids, so one pass mostly settles it. */
void relation_list_order(const RelationList *list, RelationList *order) {
    order->len = 0;
    for (size_t i = 0; i < list->len; i++) {
        list->items[i]->depth = 0;
        list_push(NULL, order, list->items[i]);
    }
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (size_t i = 0; i < list->len; i++) {
            size_t depth = depth_needed(list, list->items[i]);
            has_moved |= depth != list->items[i]->depth;
            list->items[i]->depth = depth;
        }
    }
    if (order->len) qsort(order->items, order->len, sizeof(Relation *), compare_depths);
}
