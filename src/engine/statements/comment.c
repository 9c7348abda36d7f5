/* engine/statements/comment.c: COMMENT ON. */
#include "engine/statements/target.h"

static bool comment_run(Command *command, Error *err) {
    const Comment *comment = &command->statement->comment;
    const Object *old;
    if (!target_lookup(command, ddl_object_kind(comment->type), &comment->target, &old, err) ||
        !target_check_changeable(command, old, err))
        return false;
    Object *object = ddl_edit(command, old);
    const char **slot = &object->comment;
    if (comment->column) {
        int column = object_find_column(object, comment->column);
        if (column < 0)
            return error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                             "column \"%s\" of relation \"%s\" does not exist", comment->column,
                             object->name);
        slot = &object->columns.items[column].comment;
    }
    *slot = comment->text ? arena_strdup(&object->arena, comment->text) : NULL;
    ddl_put(command, object);
    return true;
}

const StatementClass comment_class = {"COMMENT", ACCESS_DDL, .run = comment_run};
