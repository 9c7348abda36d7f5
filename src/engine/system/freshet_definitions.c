/* engine/system/freshet_definitions.c: freshet_catalog.definitions, which `freshet apply` and
 * `freshet dump` read. */
#include "engine/system/restate.h"
#include "engine/system/statistics.h"
#include "planner/recomputable.h"

bool describe_definition(SystemScan *scan, const Object *object, Error *err) {
    bool is_built_in =
        object->id < FIRST_USER_ID && object->id != PUBLIC_SCHEMA_ID && object->id != SUPERUSER_ID;
    if (is_built_in || catalog_is_temporary(scan->catalog, object)) return true;
    Viewer viewer = scan->viewer;
    const Object *public = catalog_find(scan->catalog, NO_OBJECT, "public");
    ObjectId path[] = {PG_CATALOG_ID, public ? public->id : NO_OBJECT};
    viewer.search_path = (IdList){path, public ? 2 : 1};
    IntList uses = {0};
    for (size_t i = 0; i < object->depends_on.len; i++)
        list_push(scan->arena, &uses, (int)object->depends_on.items[i]);
    SYSTEM_ROW(
        scan, cell_int(object->id),
        cell_text(object->schema ? viewer_schema_name(&viewer, object) : NULL),
        cell_text(object->name), cell_text(object_kind_name(object->kind)),
        object->parent ? cell_int(object->parent) : cell_null(),
        cell_ints(scan, TYPE_OID_ARRAY, uses),
        object->plan.len ? cell_int(view_is_recomputable(scan->catalog, object)) : cell_null(),
        cell_text(restate_object(&viewer, object)), cell_text(restate_properties(&viewer, object)));
    return true;
}
