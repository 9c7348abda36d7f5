/* engine/statements/prepare.c: PREPARE, EXECUTE and DEALLOCATE, which share the protocol's
 * namespace. */
#include "engine/session_state.h"

static bool prepare_run(Command *command, Error *err) {
    const Statement *statement = command->statement;
    TypeList params = {0};
    for (size_t i = 0; i < statement->prepare.types.len; i++) {
        Type type;
        if (!plan_type(statement->prepare.types.items[i], &type, err)) return false;
        list_push(command->arena, &params, type_of(type.id));
    }
    Prepared *prepared = prepared_new(command->session, command->prepared->script,
                                      statement->prepare.statement, statement->name.name, &params);
    return prepared_add(prepared, statement->prepare.statement->param_count, err);
}

static bool plan_arguments(const Planner *planner, const Statement *statement,
                           const Prepared *prepared, ExprList *out, Error *err) {
    const AstList *arguments = &statement->arguments;
    if (prepared->params.len && arguments->len != prepared->params.len) {
        error_fill(err, SQLSTATE_SYNTAX_ERROR,
                   "wrong number of parameters for prepared statement \"%s\"", prepared->name);
        error_detail(err, "Expected %zu parameters but got %zu.", prepared->params.len,
                     arguments->len);
        return false;
    }
    for (size_t i = 0; i < prepared->params.len; i++) {
        const Expr *argument = plan_value(planner, arguments->items[i], prepared->params.items[i],
                                          "EXECUTE parameter", err);
        if (!argument) return false;
        list_push(planner->arena, out, argument);
    }
    return true;
}

/* The position would be in the text of the PREPARE. */
static bool fail_without_position(Error *err) {
    error_position(err, -1);
    return false;
}

static bool execute_plan(Session *session, const Planner *planner, const Statement *statement,
                         Planned *out, Error *err) {
    Prepared *prepared = session_find_prepared(session, statement->name.name, err);
    if (!prepared || !stack_check(err) ||
        !plan_arguments(planner, statement, prepared, &(ExprList){0}, err))
        return false;
    if (!prepared_plan(prepared, err)) return fail_without_position(err);
    out->single_use = true;
    if (prepared->planned) planned_copy_shape(out, &prepared->planned->shape);
    return true;
}

static bool execute_run(Command *command, Error *err) {
    Prepared *prepared =
        session_find_prepared(command->session, command->statement->name.name, err);
    Planner planner = command_planner(command);
    ExprList arguments = {0};
    if (!prepared || !plan_arguments(&planner, command->statement, prepared, &arguments, err))
        return false;
    if (!prepared->statement || prepared->statement->kind == STATEMENT_COPY ||
        statement_class(prepared->statement->kind)->access < ACCESS_READS)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "prepared statement \"%s\" can only be run through the protocol",
                         prepared->name);
    Param *params = ARENA_ARRAY(command->arena, Param, arguments.len);
    for (size_t i = 0; i < arguments.len; i++)
        if (!expr_eval_one(arguments.items[i], &command->env, command->arena, &params[i].value,
                           &params[i].is_null, err))
            return false;
    Portal *portal = portal_new(prepared, "", params, err);
    return (portal && portal_forward(portal, command, err)) || fail_without_position(err);
}

static bool deallocate_run(Command *command, Error *err) {
    const char *name = command->statement->name.name;
    if (!name) {
        command->tag = "DEALLOCATE ALL";
        prepared_close_all(command->session, false);
        return true;
    }
    if (!session_find_prepared(command->session, name, err)) return false;
    session_close_prepared(command->session, name);
    return true;
}

const StatementClass prepare_class = {"PREPARE", ACCESS_SESSION, .run = prepare_run};
const StatementClass execute_class = {"EXECUTE", ACCESS_SESSION, execute_plan, execute_run};
const StatementClass deallocate_class = {"DEALLOCATE", ACCESS_SESSION, .run = deallocate_run};
