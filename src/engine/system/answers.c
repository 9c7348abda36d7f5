/* engine/system/answers.c: answers the questions of functions/catalog.c. As in PostgreSQL, one
 * about an OID that is not there gets NULL. */
#include "engine/sequence.h"
#include "engine/session_state.h"
#include "engine/system.h"
#include "engine/system/access_answers.h"
#include "engine/system/definitions.h"
#include "parser/parser.h"
#include "values/array.h"

#include <inttypes.h>

static const char *truth(bool value) { return value ? "t" : "f"; }

static const char *about_index(const Viewer *viewer, const Question *question) {
    IndexInfo index;
    if (!index_by_oid(viewer, question->oid, &index)) return NULL;
    if (!question->number) return index_definition(viewer, &index, question->flag);
    size_t position = (size_t)question->number - 1;
    if (position >= index.keyed->layout.key.len) return "";
    return quote_identifier(viewer->arena, index_column(&index, position)->name);
}

static const char *about_constraint(const Viewer *viewer, ObjectId oid) {
    ConstraintInfo constraint;
    return constraint_by_oid(viewer, oid, &constraint) ? constraint_definition(viewer, &constraint)
                                                       : NULL;
}

static const char *about_rule(const Viewer *viewer, ObjectId oid) {
    const Object *view = catalog_get(viewer->catalog, oid - DERIVED_OID);
    const char *query = view ? view_definition(viewer, view) : NULL;
    return query ? arena_printf(viewer->arena,
                                "CREATE RULE \"_RETURN\" AS\n    ON SELECT TO %s DO INSTEAD %s",
                                viewer_name(viewer, view), query)
                 : NULL;
}

static const char *about_routine(const Viewer *viewer, const Question *question) {
    Routine routine;
    if (!routine_by_oid(viewer, question->oid, &routine)) return NULL;
    switch (question->topic) {
    case TOPIC_FUNCTION_DEFINITION: return routine_definition(viewer, &routine);
    case TOPIC_FUNCTION_RESULT: return routine_result_text(viewer, &routine);
    case TOPIC_FUNCTION_VISIBLE: return truth(id_list_has(&viewer->search_path, routine.schema));
    default:
        return routine_arguments(viewer, &routine, question->topic == TOPIC_FUNCTION_ARGUMENTS);
    }
}

static const char *about_visibility(const Viewer *viewer, ObjectId oid, const Object *object) {
    IndexInfo index;
    if (object) return relation_kind(object) ? truth(viewer_finds(viewer, object)) : NULL;
    if (!index_by_oid(viewer, oid, &index)) return NULL;
    return truth(id_list_has(&viewer->search_path, index.relation->schema));
}

static bool counts_towards(const Question *question, const Object *part) {
    bool is_own = part->id == question->oid;
    bool is_index = part->kind == OBJECT_INDEX && part->parent == question->oid;
    switch (question->topic) {
    case TOPIC_RELATION_SIZE: return is_own;
    case TOPIC_INDEXES_SIZE: return is_index;
    case TOPIC_TOTAL_SIZE: return is_own || is_index;
    default: return true;
    }
}

static const char *about_size(const Viewer *viewer, const Question *question,
                              const Object *object) {
    bool exists = question->topic == TOPIC_DATABASE_SIZE
                      ? question->oid == DATABASE_OID ||
                            (question->name && !strcmp(question->name, DATABASE_NAME))
                      : about_visibility(viewer, question->oid, object) != NULL;
    if (!exists) return NULL;
    int64_t bytes = 0;
    for (size_t i = 0; i < catalog_count(viewer->catalog); i++) {
        const Object *part = catalog_at(viewer->catalog, i);
        RelationStats stats;
        if (part->stored && counts_towards(question, part) &&
            engine_relation_stats(viewer->session->engine, part->id, &stats))
            bytes += stats.state_bytes;
    }
    return arena_printf(viewer->arena, "%" PRId64, bytes);
}

static const char *about_comment(const Viewer *viewer, const Question *question,
                                 const Object *object) {
    const Object *class =
        question->name ? catalog_find(viewer->catalog, PG_CATALOG_ID, question->name) : NULL;
    Routine routine;
    if (class && class->id == PG_PROC_ID && routine_by_oid(viewer, question->oid, &routine) &&
        routine.func)
        return routine.func->doc;
    if (!object || !class_of(object)) return NULL;
    if (question->name && (!class || class->id != class_of(object))) return NULL;
    if (!question->number) return object->comment;
    size_t column = (size_t)question->number - 1;
    return column < object->columns.len ? object->columns.items[column].comment : NULL;
}

static bool about_sequence(const Viewer *viewer, const Object *table, const char *name,
                           const char **answer, Error *err) {
    int column = table ? object_find_column(table, name) : -1;
    if (column < 0)
        return error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                         "column \"%s\" of relation \"%s\" does not exist", name,
                         table ? table->name : "");
    const Object *sequence = sequence_of_column(viewer->catalog, table, (size_t)column);
    *answer = sequence ? viewer_full_name(viewer, sequence->schema, sequence->name) : NULL;
    return true;
}

static bool about_search_path(const Viewer *viewer, bool implied_too, const char **answer,
                              Error *err) {
    IdList path = implied_too
                      ? viewer->search_path
                      : session_named_schemas(viewer->session, viewer->catalog, viewer->arena);
    ArrayBuilder names = array_builder(viewer->arena, TYPE_NAME);
    for (size_t i = 0; i < path.len; i++)
        array_add(&names, &(Datum){.bytes = bytes_of_str(
                                       catalog_get(viewer->catalog, path.items[i])->name)});
    Datum array;
    if (!array_finish(&names, NULL, &array, err)) return false;
    Buf text = {.arena = viewer->arena};
    datum_print(type_of(TYPE_NAME_ARRAY), array, &(TextStyle){0}, &text);
    *answer = buf_cstr(&text);
    return true;
}

static const char *about(const Viewer *viewer, const Question *question, const Object *object) {
    const Catalog *catalog = viewer->catalog;
    ObjectId temporary = viewer->session->temporary_schema;
    switch (question->topic) {
    case TOPIC_VIEW_DEFINITION: return object ? view_definition(viewer, object) : NULL;
    case TOPIC_RULE_DEFINITION: return about_rule(viewer, question->oid);
    case TOPIC_INDEX_DEFINITION: return about_index(viewer, question);
    case TOPIC_CONSTRAINT_DEFINITION: return about_constraint(viewer, question->oid);
    case TOPIC_RELATION_VISIBLE: return about_visibility(viewer, question->oid, object);
    case TOPIC_RELATION_SIZE:
    case TOPIC_INDEXES_SIZE:
    case TOPIC_TOTAL_SIZE:
    case TOPIC_DATABASE_SIZE: return about_size(viewer, question, object);
    case TOPIC_COMMENT: return about_comment(viewer, question, object);
    case TOPIC_OTHER_TEMPORARY_SCHEMA:
        return truth(object && object->kind == OBJECT_SCHEMA && object->id != temporary &&
                     catalog_is_temporary(catalog, object));
    case TOPIC_TEMPORARY_SCHEMA:
        return arena_printf(viewer->arena, "%u", catalog_get(catalog, temporary) ? temporary : 0);
    case TOPIC_IS_MATERIALIZED:
        object = catalog_find(catalog, question->oid, question->name);
        return truth(object && object->kind == OBJECT_MATERIALIZED_VIEW);
    default: return about_routine(viewer, question);
    }
}

bool system_answer(void *context, const Question *question, Arena *arena, const char **answer,
                   Error *err) {
    const Command *command = context;
    Viewer viewer = viewer_of(command->session, command->catalog, arena);
    const Object *object = catalog_get(viewer.catalog, question->oid);
    if (question->topic >= TOPIC_ROLE_NAME) return access_answer(&viewer, question, answer, err);
    if (question->topic == TOPIC_SERIAL_SEQUENCE)
        return about_sequence(&viewer, object, question->name, answer, err);
    if (question->topic == TOPIC_SEARCH_PATH)
        return about_search_path(&viewer, question->flag, answer, err);
    *answer = about(&viewer, question, object);
    return true;
}
