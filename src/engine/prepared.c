/* engine/prepared.c: parsed statements, and the plans that they keep. */
#include "engine/session_state.h"

#include "parser/parser.h"

enum { PARAMS_MAX = 65535 };

static Script *script_parse(Session *session, const char *text, Error *err) {
    Script *script = mem_zalloc(sizeof *script);
    script->references = 1;
    script->text = arena_strdup(&script->arena, text);
    if (parse_script(&script->arena, script->text, &session->cancel, &script->statements, err))
        return script;
    script_release(script);
    return NULL;
}

void script_release(Script *script) {
    if (!script || --script->references) return;
    arena_release(&script->arena);
    free(script);
}

void planned_release(Planned *planned) {
    if (!planned || --planned->references) return;
    arena_release(&planned->arena);
    catalog_release(planned->catalog);
    free(planned);
}

bool planned_check_shape(const Planned *before, const Planned *after, Error *err) {
    const ResultColumnList *a = &before->shape.columns, *b = &after->shape.columns;
    bool same = before->shape.has_rows == after->shape.has_rows && a->len == b->len;
    for (size_t i = 0; same && i < a->len; i++)
        same = a->items[i].type.id == b->items[i].type.id &&
               a->items[i].type.mod == b->items[i].type.mod &&
               !strcmp(a->items[i].name, b->items[i].name);
    if (same) return true;
    error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cached plan must not change result type");
    err->routine = "RevalidateCachedQuery"; /* Drivers then prepare the statement again. */
    return false;
}

void planned_add_column(Planned *planned, const char *name, TypeId type) {
    planned->shape.has_rows = true;
    list_push(&planned->arena, &planned->shape.columns, (ResultColumn){name, type_of(type)});
}

void planned_copy_shape(Planned *planned, const ResultShape *shape) {
    planned->shape.has_rows = shape->has_rows;
    for (size_t i = 0; i < shape->columns.len; i++) {
        ResultColumn column = shape->columns.items[i];
        column.name = arena_strdup(&planned->arena, column.name);
        list_push(&planned->arena, &planned->shape.columns, column);
    }
}

bool planned_describe(Session *session, const Planner *planner, const Statement *nested,
                      Error *err) {
    const StatementClass *class = statement_class(nested->kind);
    if (!planner->params || !planner->params->len || !class->plan) return true;
    Planned discarded = {0};
    bool ok = class->plan(session, planner, nested, &discarded, err);
    arena_release(&discarded.arena);
    return ok;
}

typedef struct Planning {
    Txn *txn;
    Planned *planned;
} Planning;

static double estimate_rows(void *context, ObjectId relation) {
    return txn_estimate_rows(((Planning *)context)->txn, relation);
}

static bool note_staleness(void *context, ObjectId relation) {
    Planned *planned = ((Planning *)context)->planned;
    bool stale = txn_is_stale(((Planning *)context)->txn, relation);
    id_list_add(&planned->arena, stale ? &planned->stale : &planned->fresh, relation);
    return stale;
}

static bool is_current(const Planned *planned, const Session *session) {
    Txn *txn = session->block.txn;
    if (planned->single_use || planned->catalog != txn_catalog(txn) ||
        planned->settings_epoch != session->settings.epoch ||
        planned->role != session_role(session))
        return false;
    for (size_t i = 0; i < planned->fresh.len; i++)
        if (txn_is_stale(txn, planned->fresh.items[i])) return false;
    for (size_t i = 0; i < planned->stale.len; i++)
        if (!txn_is_stale(txn, planned->stale.items[i])) return false;
    return true;
}

static Planned *make_plan(Prepared *prepared, const StatementClass *class, Error *err) {
    Session *session = prepared->session;
    Planned *planned = mem_zalloc(sizeof *planned);
    planned->references = 1;
    planned->catalog = catalog_retain(txn_catalog(session->block.txn));
    planned->settings_epoch = session->settings.epoch;
    planned->role = session_role(session);
    IdList search_path = session_search_path(session, planned->catalog, &planned->arena);
    Planner planner = {
        .arena = &planned->arena,
        .catalog = planned->catalog,
        .search_path = &search_path,
        .text = prepared->script->text,
        .env = &(Env){.style = session_style(session), .cancel = &session->cancel},
        .data = {&(Planning){session->block.txn, planned}, estimate_rows, note_staleness},
        .params = prepared->params.len ? &prepared->params : NULL,
        .role = planned->role,
        .needs = &planned->needs,
    };
    if (class->plan(session, &planner, prepared->statement, planned, err)) return planned;
    planned_release(planned);
    return NULL;
}

bool prepared_plan(Prepared *prepared, Error *err) {
    if (!block_enter(prepared->session, prepared->statement, err)) return false;
    if (!prepared->statement) return true;
    const StatementClass *class = statement_class(prepared->statement->kind);
    Planned *old = prepared->planned;
    if (!class->plan || (old && is_current(old, prepared->session))) return true;
    Planned *planned = make_plan(prepared, class, err);
    if (!planned) return false;
    if (old && !old->single_use && !planned_check_shape(old, planned, err)) {
        planned_release(planned);
        return false;
    }
    planned_release(old);
    prepared->planned = planned;
    return true;
}

Prepared *prepared_new(Session *session, Script *script, const Statement *statement,
                       const char *name, const TypeList *params) {
    Prepared *prepared = mem_alloc(sizeof *prepared);
    *prepared = (Prepared){1, .session = session, .script = script, .statement = statement};
    script->references++;
    prepared->name = *name ? arena_strdup(&prepared->arena, name) : "";
    for (size_t i = 0; i < params->len; i++)
        list_push(&prepared->arena, &prepared->params, params->items[i]);
    return prepared;
}

void prepared_release(Prepared *prepared) {
    if (!prepared || --prepared->references) return;
    planned_release(prepared->planned);
    script_release(prepared->script);
    arena_release(&prepared->arena);
    free(prepared);
}

static Prepared **find_slot(Session *session, const char *name) {
    for (size_t i = 0; i < session->prepared.len; i++)
        if (!strcmp(session->prepared.items[i]->name, name)) return &session->prepared.items[i];
    return NULL;
}

Prepared *session_find_prepared(Session *session, const char *name, Error *err) {
    Prepared **slot = find_slot(session, name);
    if (slot) return *slot;
    if (*name)
        error_fill(err, SQLSTATE_INVALID_SQL_STATEMENT_NAME,
                   "prepared statement \"%s\" does not exist", name);
    else
        error_fill(err, SQLSTATE_INVALID_SQL_STATEMENT_NAME,
                   "unnamed prepared statement does not exist");
    return NULL;
}

void session_close_prepared(Session *session, const char *name) {
    Prepared **slot = find_slot(session, name);
    if (!slot) return;
    prepared_release(*slot);
    *slot = session->prepared.items[--session->prepared.len];
}

void prepared_close_all(Session *session, bool unnamed_too) {
    size_t kept = 0;
    for (size_t i = 0; i < session->prepared.len; i++) {
        Prepared *prepared = session->prepared.items[i];
        if (unnamed_too || *prepared->name)
            prepared_release(prepared);
        else
            session->prepared.items[kept++] = prepared;
    }
    session->prepared.len = kept;
}

static bool infer_params(Prepared *prepared, int used, Error *err) {
    if (used > PARAMS_MAX)
        return error_set(err, SQLSTATE_UNDEFINED_PARAMETER, "there is no parameter $%d", used);
    while (prepared->params.len < (size_t)used)
        list_push(&prepared->arena, &prepared->params, type_of(TYPE_UNKNOWN));
    return prepared_plan(prepared, err);
}

static bool check_prepared(Prepared *prepared, Error *err) {
    for (size_t i = 0; i < prepared->params.len; i++)
        if (prepared->params.items[i].id == TYPE_UNKNOWN)
            return error_set(err, SQLSTATE_INDETERMINATE_DATATYPE,
                             "could not determine data type of parameter $%zu", i + 1);
    return !find_slot(prepared->session, prepared->name) ||
           error_set(err, SQLSTATE_DUPLICATE_PREPARED_STATEMENT,
                     "prepared statement \"%s\" already exists", prepared->name);
}

bool prepared_add(Prepared *prepared, int param_count, Error *err) {
    if (!infer_params(prepared, param_count, err) || !check_prepared(prepared, err)) {
        prepared_release(prepared);
        return false;
    }
    list_push(NULL, &prepared->session->prepared, prepared);
    return true;
}

static bool read_param_types(const TypeId *ids, size_t count, Arena *arena, TypeList *out,
                             Error *err) {
    for (size_t i = 0; i < count; i++) {
        TypeId id = ids[i] == TYPE_NONE ? TYPE_UNKNOWN : ids[i];
        if (!type_info(id) || !type_info(id)->forms)
            return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                             "parameter $%zu has an unsupported type, with OID %u", i + 1, id);
        list_push(arena, out, type_of(id));
    }
    return true;
}

Prepared *session_prepare(Session *session, const char *name, const char *text, const TypeId *types,
                          size_t given_count, Error *err) {
    session_start_work(session);
    if (!*name) session_close_prepared(session, name);
    Script *script = script_parse(session, text, err);
    if (!script) return NULL;
    Prepared *prepared = NULL;
    TypeList params = {0};
    const StatementList *statements = &script->statements;
    if (statements->len > 1)
        error_fill(err, SQLSTATE_SYNTAX_ERROR,
                   "cannot insert multiple commands into a prepared statement");
    else if (read_param_types(types, given_count, &script->arena, &params, err))
        prepared = prepared_new(session, script, statements->len ? statements->items[0] : NULL,
                                name, &params);
    script_release(script);
    if (!prepared) return NULL;
    int used = prepared->statement ? prepared->statement->param_count : 0;
    return prepared_add(prepared, used, err) ? prepared : NULL;
}

bool session_parse(Session *session, const char *text, size_t *count, Error *err) {
    session_start_work(session);
    session_close_prepared(session, "");
    script_release(session->script);
    session->script = script_parse(session, text, err);
    *count = session->script ? session->script->statements.len : 0;
    return session->script != NULL;
}

const char *prepared_text(const Prepared *prepared) { return prepared->script->text; }

const TypeList *prepared_params(const Prepared *prepared) { return &prepared->params; }

const ResultShape *prepared_shape(Prepared *prepared, Error *err) {
    static const ResultShape no_rows;
    if (!prepared->planned) return &no_rows;
    session_start_work(prepared->session);
    return prepared_plan(prepared, err) ? &prepared->planned->shape : NULL;
}
