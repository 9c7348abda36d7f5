#include "engine/system/access_answers.h"

#include "engine/session_state.h"
#include "engine/system/routines.h"
#include "values/forms.h"

#include <strings.h>

/* What can be asked about but not granted. They follow the bits of Privilege. */
static const char *const others[] = {"CONNECT", "TEMP", "TEMPORARY", "MEMBER"};
enum { CONNECT_OR_TEMPORARY = 7 << PRIVILEGE_COUNT, MEMBER = 8 << PRIVILEGE_COUNT };

typedef struct Rights {
    int held, grantable;
} Rights;

static int askable(Topic topic) {
    switch (topic) {
    case TOPIC_TABLE_PRIVILEGE: return privileges_of_kind(OBJECT_TABLE);
    case TOPIC_COLUMN_PRIVILEGE:
        return PRIVILEGE_SELECT | PRIVILEGE_INSERT | PRIVILEGE_UPDATE | PRIVILEGE_REFERENCES;
    case TOPIC_SEQUENCE_PRIVILEGE: return privileges_of_kind(OBJECT_SEQUENCE);
    case TOPIC_TYPE_PRIVILEGE: return PRIVILEGE_USAGE;
    case TOPIC_SCHEMA_PRIVILEGE: return privileges_of_kind(OBJECT_SCHEMA);
    case TOPIC_FUNCTION_PRIVILEGE: return privileges_of_kind(OBJECT_FUNCTION);
    case TOPIC_DATABASE_PRIVILEGE: return PRIVILEGE_CREATE | CONNECT_OR_TEMPORARY;
    default: return PRIVILEGE_USAGE | MEMBER;
    }
}

static int find_word(const char *word) {
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!strcasecmp(others[i], word)) return 1 << (PRIVILEGE_COUNT + i);
    return privilege_find(word);
}

static bool read_wanted(const Question *question, Arena *arena, Rights *out, Error *err) {
    *out = (Rights){0};
    for (const char *at = question->privileges;; at++) {
        size_t len = strcspn(at, ",");
        const char *item = arena_str(arena, input_trim(bytes_of(at, len)));
        const char *rest = item + strcspn(item, " ");
        int privilege = find_word(arena_str(arena, bytes_of(item, (size_t)(rest - item))));
        bool to_grant =
            !strcasecmp(rest, " with grant option") || !strcasecmp(rest, " with admin option");
        if (!(privilege & askable(question->topic)) || (*rest && !to_grant))
            return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                             "unrecognized privilege type: \"%s\"", item);
        *(to_grant ? &out->grantable : &out->held) |= privilege;
        at += len;
        if (!*at) return true;
    }
}

static bool find_role(const Viewer *viewer, const Question *question, ObjectId *out, Error *err) {
    const char *name = question->role_name;
    *out = question->has_role ? question->role : viewer->role;
    if (!name) return true;
    const Object *role = catalog_find_role(viewer->catalog, name);
    *out = role ? role->id : PUBLIC_ROLE;
    return role || (!strcmp(name, "public") && question->topic != TOPIC_ROLE_PRIVILEGE) ||
           error_set(err, SQLSTATE_UNDEFINED_OBJECT, "role \"%s\" does not exist", name);
}

static bool check_names(const Question *question, const Object *object, Error *err) {
    const char *name = question->name;
    if (name && question->topic == TOPIC_DATABASE_PRIVILEGE && strcmp(name, DATABASE_NAME) != 0)
        return error_set(err, SQLSTATE_INVALID_CATALOG_NAME, "database \"%s\" does not exist",
                         name);
    if (name && question->topic == TOPIC_COLUMN_PRIVILEGE && object &&
        object_find_column(object, name) < 0)
        return error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                         "column \"%s\" of relation \"%s\" does not exist", name, object->name);
    if (question->topic == TOPIC_SEQUENCE_PRIVILEGE && object && relation_kind(object) &&
        object->kind != OBJECT_SEQUENCE)
        return error_set(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a sequence", object->name);
    return true;
}

static bool exists(const Viewer *viewer, const Question *question, const Object *object) {
    bool by_number = question->flag && !question->name;
    switch (question->topic) {
    case TOPIC_DATABASE_PRIVILEGE: return question->name || question->oid == DATABASE_OID;
    case TOPIC_FUNCTION_PRIVILEGE: return routine_by_oid(viewer, question->oid, &(Routine){0});
    case TOPIC_SCHEMA_PRIVILEGE: return object && object->kind == OBJECT_SCHEMA;
    case TOPIC_TYPE_PRIVILEGE: return type_info((TypeId)question->oid) != NULL;
    case TOPIC_ROLE_PRIVILEGE: return true;
    default:
        return object && relation_kind(object) &&
               (!by_number || (size_t)question->number - 1 < object->columns.len);
    }
}

static Rights rights_of(const Catalog *catalog, ObjectId role, const Question *question,
                        const Object *object) {
    if (role_is_superuser(catalog, role)) return (Rights){~0, ~0};
    if (question->topic == TOPIC_DATABASE_PRIVILEGE) return (Rights){CONNECT_OR_TEMPORARY};
    if (question->topic == TOPIC_TYPE_PRIVILEGE) return (Rights){PRIVILEGE_USAGE};
    if (question->topic == TOPIC_ROLE_PRIVILEGE)
        return (Rights){(role_acts_as(catalog, role, question->oid) ? PRIVILEGE_USAGE : 0) |
                        (role_is_member(catalog, role, question->oid) ? MEMBER : 0)};
    if (question->topic == TOPIC_FUNCTION_PRIVILEGE && (!object || object->kind != OBJECT_FUNCTION))
        return (Rights){PRIVILEGE_EXECUTE}; /* It is built in. */
    return (Rights){role_privileges(catalog, role, object),
                    role_owns(catalog, role, object) ? ~0 : 0};
}

static bool about_privilege(const Viewer *viewer, const Question *question, const char **answer,
                            Error *err) {
    const Object *object = catalog_get(viewer->catalog, question->oid);
    ObjectId role;
    Rights wanted;
    if (!find_role(viewer, question, &role, err) || !check_names(question, object, err) ||
        !read_wanted(question, viewer->arena, &wanted, err))
        return false;
    *answer = NULL;
    if (!exists(viewer, question, object)) return true;
    Rights rights = rights_of(viewer->catalog, role, question, object);
    *answer = (rights.held & wanted.held) || (rights.grantable & wanted.grantable) ? "t" : "f";
    return true;
}

static bool send_signal(const Viewer *viewer, const Question *question, const char **answer,
                        Error *err) {
    bool found;
    const Catalog *newest = session_newest_catalog(viewer->session);
    bool ok = activity_signal(viewer->session->engine, newest, viewer->role, question->number,
                              question->flag ? CANCEL_SHUTDOWN : CANCEL_REQUEST, &found, err);
    catalog_release(newest);
    if (!ok) return false;
    *answer = found ? "t" : "f";
    if (found) return true;
    session_warn(viewer->session, SQLSTATE_WARNING, "PID %d is not a PostgreSQL backend process",
                 question->number);
    return true;
}

bool access_answer(const Viewer *viewer, const Question *question, const char **answer,
                   Error *err) {
    if (question->topic == TOPIC_SIGNAL) return send_signal(viewer, question, answer, err);
    if (question->topic != TOPIC_ROLE_NAME) return about_privilege(viewer, question, answer, err);
    const char *name = role_name(viewer->catalog, question->oid);
    *answer = name ? name : arena_printf(viewer->arena, "unknown (OID=%u)", question->oid);
    return true;
}
