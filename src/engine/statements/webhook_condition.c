#include "engine/statements/webhook_condition.h"

#include "sources/webhook_check.h"

/* `inputs` stands in for a table, with a column for each. */
static bool add_input(Command *command, Object *source, Object *inputs, const CheckInput *input,
                      Error *err) {
    static const char *const kinds[] = {[CHECK_INPUT_BODY] = WEBHOOK_INPUT_BODY,
                                        [CHECK_INPUT_HEADERS] = WEBHOOK_INPUT_HEADERS,
                                        [CHECK_INPUT_SECRET] = WEBHOOK_INPUT_SECRET};
    bool is_headers = input->type == CHECK_INPUT_HEADERS;
    if (is_headers && input->bytes) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "HEADERS BYTES is not supported");
        error_hint(err, "Write convert_to(headers->>'name', 'UTF8').");
        return false;
    }
    const Object *secret = NULL;
    if (input->type == CHECK_INPUT_SECRET) {
        if (!(secret = ddl_find(command, &input->secret, OBJECT_SECRET, err))) return false;
        id_list_add(&source->arena, &source->depends_on, secret->id);
    }
    object_add_option(source, WEBHOOK_CHECK_INPUT,
                      arena_printf(command->arena, "%s%s", kinds[input->type],
                                   input->bytes ? WEBHOOK_AS_BYTES : ""),
                      secret ? secret->id : NO_OBJECT);
    TypeId type = is_headers ? TYPE_JSONB : input->bytes ? TYPE_BYTEA : TYPE_TEXT;
    return ddl_add_column(inputs, input->name, type_of(type), err);
}

static bool names_headers(const Ast *ast, const CheckInputList *inputs) {
    for (size_t i = 0; ast->kind == AST_COLUMN && ast->names.len == 1 && i < inputs->len; i++)
        if (!strcmp(inputs->items[i].name, ast->names.items[0]))
            return inputs->items[i].type == CHECK_INPUT_HEADERS;
    return false;
}

/* A copy in which `headers -> 'name'` gives text, as it does in Materialize. */
static Ast *with_text_headers(const Ast *ast, const CheckInputList *inputs, Arena *arena) {
    if (!ast) return NULL;
    Ast *copy = arena_memdup(arena, ast, sizeof *ast);
    copy->args = (AstList){0};
    for (size_t i = 0; i < ast->args.len; i++)
        list_push(arena, &copy->args, with_text_headers(ast->args.items[i], inputs, arena));
    if (ast->kind == AST_CASE) {
        copy->operand = with_text_headers(ast->operand, inputs, arena);
        copy->otherwise = with_text_headers(ast->otherwise, inputs, arena);
    }
    if (ast->kind == AST_OPERATOR && !strcmp(ast->name.name, "->") &&
        names_headers(ast->args.items[0], inputs))
        copy->name.name = "->>";
    return copy;
}

/* It is stored bound, so it could not follow a function that is replaced. */
static const Expr *bind_check(Command *command, const WebhookCheck *check, const Object *inputs,
                              Error *err) {
    Planner planner = command_planner(command);
    SourceExpr condition = check->condition;
    condition.expr = with_text_headers(condition.expr, &check->inputs, command->arena);
    BoundSql unused;
    IdList depends_on = {0};
    if (!plan_check(&planner, &condition, inputs, &unused, &depends_on, err)) return NULL;
    if (!depends_on.len) return plan_row_filter(&planner, condition.expr, inputs, err);
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
               "a webhook's check can use only built-in functions");
    error_hint(err, "Write the function's expression in the check.");
    return NULL;
}

static void mark_used(const Expr *expr, bool *used) {
    if (expr->kind == EXPR_COLUMN) used[expr->index] = true;
    for (size_t i = 0; i < expr->args.len; i++) mark_used(expr->args.items[i], used);
}

/* A secret takes the place of a password, so one that decides nothing would let anyone post. */
static bool check_secrets_matter(const CheckInputList *inputs, const Expr *condition, Arena *arena,
                                 Error *err) {
    bool *used = ARENA_ARRAY(arena, bool, inputs->len), reads_request = false;
    mark_used(condition, used);
    for (size_t i = 0; i < inputs->len; i++)
        reads_request |= used[i] && inputs->items[i].type != CHECK_INPUT_SECRET;
    for (size_t i = 0; i < inputs->len; i++) {
        const CheckInput *input = &inputs->items[i];
        if (input->type != CHECK_INPUT_SECRET || (used[i] && reads_request)) continue;
        error_fill(err, SQLSTATE_INVALID_OBJECT_DEFINITION,
                   "the check does not compare secret \"%s\" with the request", input->name);
        error_hint(err, "A request that passes a check with a secret needs no password.");
        error_position(err, input->offset);
        return false;
    }
    return true;
}

bool webhook_define_condition(Command *command, Object *source, const WebhookCheck *check,
                              Error *err) {
    Object *inputs = object_new(source->id, OBJECT_TABLE, source->schema, source->name);
    bool ok = true;
    for (size_t i = 0; ok && i < check->inputs.len; i++)
        ok = add_input(command, source, inputs, &check->inputs.items[i], err);
    const Expr *condition = ok ? bind_check(command, check, inputs, err) : NULL;
    ok = condition && check_secrets_matter(&check->inputs, condition, command->arena, err);
    if (ok) request_check_store(source, condition);
    object_release(inputs);
    return ok;
}
