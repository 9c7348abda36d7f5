#include "engine/statements/replace.h"

#include "catalog/time_options.h"
#include "engine/reliance.h"
#include "engine/statements/create_sink.h"
#include "engine/statements/index.h"
#include "engine/statements/materialized_view.h"
#include "planner/recomputable.h"

static const Object *first_dependant(const Catalog *catalog, ObjectId id) {
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *other = catalog_at(catalog, i);
        if (id_list_has(&other->depends_on, id)) return other;
    }
    return NULL;
}

/* The first of the old columns that is not there as it was, or NULL. */
static const Column *lost_column(const Object *old, const Object *object) {
    for (size_t c = 0; c < old->columns.len; c++) {
        const Column *before = &old->columns.items[c];
        const Column *after = c < object->columns.len ? &object->columns.items[c] : NULL;
        if (!after || strcmp(before->name, after->name) != 0 || before->type.id != after->type.id ||
            before->type.mod != after->type.mod)
            return before;
    }
    return NULL;
}

static bool keeps_key(const Object *old, const Object *object) {
    bool is_kept = object->unique;
    for (size_t k = 0; is_kept && k < object->layout.key.len; k++)
        is_kept = index_key_has(old, object->layout.key.items[k].column);
    return is_kept || !old->unique;
}

/* Any plan may have used the key, and a unique index has. */
static const Object *reliant_on_key(const Catalog *catalog, const Object *old) {
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *other = catalog_at(catalog, i);
        bool is_copy =
            other->kind == OBJECT_SINK
                ? !other->layout.key.len && object_option(other, SINK_RELATION)->object == old->id
                : !other->plan.len;
        if (id_list_has(&other->depends_on, old->id) && (other->unique || !is_copy)) return other;
    }
    return NULL;
}

static bool check_dependants(Command *command, const Object *old, const Object *object,
                             Error *err) {
    const Catalog *catalog = command->catalog;
    const Column *lost = lost_column(old, object);
    const Object *other;
    if (lost && (other = first_dependant(catalog, old->id)))
        return error_reliant(catalog, old, other,
                             arena_printf(command->arena,
                                          "its column \"%s\" keeping its name, type and place",
                                          lost->name),
                             err);
    if (!keeps_key(old, object) && (other = reliant_on_key(catalog, old)))
        return error_reliant(catalog, old, other, "its key", err);
    if (old->append_only && !object->append_only &&
        (other = reliant_on_append_only(catalog, old->id, NULL)))
        return error_reliant(catalog, old, other, "its rows never being removed", err);
    for (size_t c = 0; !lost && c < old->columns.len; c++)
        if (old->columns.items[c].has_floor && !object->columns.items[c].has_floor &&
            (other = reliant_on_floors(catalog, old->id, NULL, false)))
            return error_reliant(catalog, old, other, "its watermark", err);
    return true;
}

/* A sink stores no rows, so those that it has sent must be computed again, whenever it recovers. */
static bool check_history(Command *command, const Object *old, Object *object, Error *err) {
    if (txn_created(command->txn, old->id)) return true;
    if (object->kind != OBJECT_SINK)
        return object_option(object, OPTION_PARTIAL_HISTORY) ||
               txn_require_history(command->txn, old, err);
    object_remove_option(object, SINK_CUTS_OVER);
    bool only_counts = object_option(object, SINK_ONLY_COUNTS);
    if (!only_counts && view_is_recomputable(command->catalog, old)) return true;
    object_add_option(object, SINK_CUTS_OVER, "true", NO_OBJECT);
    return only_counts || object_option(object, SINK_NO_SNAPSHOT) ||
           error_partial_history(old, err);
}

/* Rows stay in the order of the old key, so a new key is worth a new start if nobody would notice.
 */
static bool is_better_anew(Command *command, const Object *old, const Object *object) {
    if (old->kind != OBJECT_MATERIALIZED_VIEW || first_dependant(command->catalog, old->id))
        return false;
    if (lost_column(old, object)) return true;
    bool gains_key =
        object->unique && (!old->unique || object->layout.key.len < old->layout.key.len);
    return (gains_key || !keeps_key(old, object)) &&
           !object_duration_ms(old, OPTION_RETAIN_HISTORY, 0) &&
           !engine_is_followed(txn_engine(command->txn), old->id);
}

static void keep_layout(const Object *old, Object *object) {
    object->unique = old->unique && keeps_key(old, object);
    object->layout.key = (SortKeyList){0};
    for (size_t k = 0; k < old->layout.key.len; k++)
        list_push(&object->arena, &object->layout.key, old->layout.key.items[k]);
}

static void put_next_version(Command *command, Object *object) {
    object->version = txn_new_id(command->txn);
    ddl_put(command, object);
}

/* They are filled again too, so that no new plan reads the old rows through them. */
static void renew_indexes(Command *command, const Object *view) {
    const Object *old;
    for (size_t i = 0; (old = catalog_child(command->catalog, view->id, i)); i++) {
        Object *index = ddl_edit(command, old);
        index_attach(index, view);
        for (size_t c = 0; c < view->columns.len; c++)
            index->columns.items[c].has_floor = view->columns.items[c].has_floor;
        put_next_version(command, index);
    }
}

bool replace_maintained(Command *command, const Object *old, Object *object, Error *err) {
    if (!ddl_check_not_circular(command, old, object, err) ||
        !check_history(command, old, object, err) || !check_dependants(command, old, object, err))
        return false;
    if (is_better_anew(command, old, object)) {
        object->id = txn_new_id(command->txn);
        ddl_remove(command, old->id);
        ddl_put(command, object);
        return true;
    }
    object->id = old->id;
    if (object->kind == OBJECT_MATERIALIZED_VIEW) keep_layout(old, object);
    if (old->append_only && !object->append_only) forget_append_only(command->edit, old->id);
    put_next_version(command, object);
    renew_indexes(command, object);
    return true;
}

/* Whether its plan was made from the SQL of `id`. What it reads of other stored objects is their
 * rows. */
static bool builds_in(Command *command, const Object *object, ObjectId id) {
    IdList parts = {0};
    id_list_add(command->arena, &parts, object->id);
    for (size_t next = 0; next < parts.len; next++) {
        const Object *part = catalog_get(command->catalog, parts.items[next]);
        for (size_t i = 0; part && (!next || !part->stored) && i < part->depends_on.len; i++)
            id_list_add(command->arena, &parts, part->depends_on.items[i]);
    }
    return id_list_has(&parts, id);
}

static bool replan(Command *command, ObjectId id, Error *err) {
    const Object *old = catalog_get(command->catalog, id);
    if (!access_require_owner(command, old, err)) return false;
    Object *object = ddl_edit(command, old);
    object_reset_dependencies(object);
    bool ok = object->kind == OBJECT_SINK    ? sink_replan(command, object, err)
              : object->kind == OBJECT_INDEX ? index_replan(command, object, err)
                                             : view_replan(command, object, err);
    if (!ok) catalog_blame(command->catalog, id, "", "", err);
    if (!ok) err->position = 0;
    return ok && replace_maintained(command, old, object, err);
}

/* Indexes go first, since the others may read them. */
bool replace_plans(Command *command, const IdList *ids, Error *err) {
    IdList others = {0};
    for (size_t i = 0; i < ids->len; i++) {
        if (catalog_get(command->catalog, ids->items[i])->kind != OBJECT_INDEX)
            list_push(command->arena, &others, ids->items[i]);
        else if (!replan(command, ids->items[i], err))
            return false;
    }
    for (size_t i = 0; i < others.len; i++)
        if (!replan(command, others.items[i], err)) return false;
    return true;
}

bool replace_users_of(Command *command, const Object *replaced, Error *err) {
    IdList users = {0};
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *object = catalog_at(command->catalog, i);
        if (object->plan.len && builds_in(command, object, replaced->id))
            list_push(command->arena, &users, object->id);
    }
    return replace_plans(command, &users, err);
}
