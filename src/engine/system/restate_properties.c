/* engine/system/restate_properties.c: what is said of an object after its CREATE. */
#include "engine/system/restate.h"
#include "parser/parser.h"
#include "values/quote.h"

/* How other statements name it: "FUNCTION f(integer)". */
static const char *target_of(const Viewer *viewer, const Object *object, ObjectKind kind) {
    Arena *arena = viewer->arena;
    Buf text = {.arena = arena};
    buf_printf(&text, "%s %s", restate_kind(arena, kind), restate_name(viewer, object));
    if (kind != OBJECT_FUNCTION) return buf_cstr(&text);
    buf_byte(&text, '(');
    for (size_t i = 0; i < object->columns.len; i++)
        buf_printf(&text, "%s%s", i ? ", " : "",
                   type_display(arena, type_of(object->columns.items[i].type.id)));
    buf_byte(&text, ')');
    return buf_cstr(&text);
}

static void add_comment(Buf *sql, const char *target, const char *comment) {
    buf_printf(sql, "COMMENT ON %s IS ", target);
    quote_literal(bytes_of_str(comment), sql);
    buf_str(sql, ";\n");
}

static void add_comments(const Viewer *viewer, const Object *object, Buf *sql) {
    bool is_usual = restate_is_public(object) && object->comment &&
                    !strcmp(object->comment, PUBLIC_SCHEMA_COMMENT);
    if (object->comment && !is_usual)
        add_comment(sql, target_of(viewer, object, object->kind), object->comment);
    for (size_t i = 0; object_is_relation(object) && i < object->columns.len; i++) {
        const Column *column = &object->columns.items[i];
        if (column->comment)
            add_comment(sql,
                        arena_printf(viewer->arena, "COLUMN %s.%s", restate_name(viewer, object),
                                     quote_identifier(viewer->arena, column->name)),
                        column->comment);
    }
}

static const char *role_text(const Viewer *viewer, ObjectId role) {
    return role == PUBLIC_ROLE ? "PUBLIC"
                               : quote_identifier(viewer->arena, role_name(viewer->catalog, role));
}

/* A statement for each grantee that has more in `more` than in `less`. */
static void add_excess(const Viewer *viewer, const Object *object, const GrantList *more,
                       const GrantList *less, bool revoke, Buf *sql) {
    ObjectKind kind = object_is_relation(object) ? OBJECT_TABLE : object->kind;
    for (size_t i = 0; i < more->len; i++) {
        Grant excess = more->items[i];
        for (size_t k = 0; k < less->len; k++)
            if (less->items[k].grantee == excess.grantee)
                excess.privileges &= ~less->items[k].privileges;
        if (!excess.privileges) continue;
        const char *before = revoke ? "REVOKE " : "GRANT ";
        for (int bit = 1; bit <= excess.privileges; bit <<= 1) {
            if (!(excess.privileges & bit)) continue;
            buf_printf(sql, "%s%s", before, privilege_name((Privilege)bit));
            before = ", ";
        }
        buf_printf(sql, " ON %s %s %s;\n", target_of(viewer, object, kind), revoke ? "FROM" : "TO",
                   role_text(viewer, excess.grantee));
    }
}

static void add_grants(const Viewer *viewer, const Object *object, Buf *sql) {
    Arena *arena = viewer->arena;
    GrantList held = object_grants(object, arena);
    GrantList usual = object_grants(&(Object){.kind = object->kind, .owner = object->owner}, arena);
    if (restate_is_public(object)) list_push(arena, &usual, {PUBLIC_ROLE, PRIVILEGE_USAGE});
    add_excess(viewer, object, &usual, &held, true, sql);
    add_excess(viewer, object, &held, &usual, false, sql);
}

const char *restate_properties(const Viewer *viewer, const Object *object) {
    Buf sql = {.arena = viewer->arena};
    add_comments(viewer, object, &sql);
    if (object->owner != SUPERUSER_ID && !object->parent)
        buf_printf(&sql, "ALTER %s OWNER TO %s;\n", target_of(viewer, object, object->kind),
                   role_text(viewer, object->owner));
    add_grants(viewer, object, &sql);
    for (size_t i = 0; i < object->role.member_of.len; i++)
        buf_printf(&sql, "GRANT %s TO %s;\n", role_text(viewer, object->role.member_of.items[i]),
                   restate_name(viewer, object));
    return buf_cstr(&sql);
}
