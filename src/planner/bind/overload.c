/* planner/bind/overload.c: picks a function or operator by name and argument types, following the
 * rules of the "Type Conversion" chapter of PostgreSQL's manual. */
#include "planner/bind/bind.h"

typedef struct Candidate {
    const Func *func;
    const Object *function;
    size_t declared; /* How many parameters it has. */
    TypeId *types;   /* For each argument of the call: its parameter's type, */
    size_t *slots;   /* and its place in the declared order. */
    size_t rank;     /* Of two with the same `types`, the lower hides the other. */
} Candidate;
typedef LIST(Candidate) CandidateList;

/* What the polymorphic types stand for in one call; TYPE_NONE where nothing says. */
typedef struct Generics {
    TypeId element, compatible;
} Generics;

static size_t count_fields(const char *list) {
    size_t count = list != NULL;
    for (; list && *list; list++) count += *list == ',';
    return count;
}

static const char *field_at(Binder *b, const char *list, size_t index) {
    for (; index; index--) list = strchr(list, ',') + 1;
    list += strspn(list, " ");
    return arena_str(b->arena, bytes_of(list, strcspn(list, ",")));
}

static TypeId declared_type(const Candidate *c, size_t slot) {
    if (c->function) return c->function->columns.items[slot].type.id;
    return c->func->args[MIN(slot, c->declared - 1)];
}

static bool has_default(const Candidate *c, size_t slot) {
    if (c->function) return c->function->columns.items[slot].default_value.text;
    return slot + count_fields(c->func->defaults) >= c->declared;
}

static size_t slot_named(Binder *b, const Candidate *c, const char *name) {
    for (size_t slot = 0; slot < c->declared; slot++) {
        const char *declared = c->function ? c->function->columns.items[slot].name : NULL;
        if (c->func && slot < count_fields(c->func->arg_names))
            declared = field_at(b, c->func->arg_names, slot);
        if (declared && !strcmp(declared, name)) return slot;
    }
    return SIZE_MAX;
}

/* Matches the call's arguments to parameters, by position and then by name. */
static bool fit_arguments(Binder *b, const CallSite *site, Candidate *c) {
    size_t count = site->args.len, positional = count - site->arg_names.len;
    bool variadic = c->func && c->func->variadic;
    if (count > c->declared && (!variadic || positional < count)) return false;
    if (count < c->declared && !has_default(c, c->declared - 1)) return false;
    bool given[BIND_MAX_ARGS] = {false};
    c->types = ARENA_ARRAY(b->arena, TypeId, count);
    c->slots = ARENA_ARRAY(b->arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        size_t slot = i < positional ? i : slot_named(b, c, site->arg_names.items[i - positional]);
        if (slot == SIZE_MAX || given[slot]) return false;
        given[slot] = true;
        c->slots[i] = slot;
        c->types[i] = declared_type(c, slot);
    }
    for (size_t slot = 0; slot < c->declared; slot++)
        if (!given[slot] && !has_default(c, slot)) return false;
    return true;
}

static bool same_types(const TypeId *a, const TypeId *b, size_t count) {
    return !count || !memcmp(a, b, count * sizeof *a);
}

static void add_candidate(Binder *b, const CallSite *site, Candidate c, CandidateList *list) {
    if (!fit_arguments(b, site, &c)) return;
    for (size_t i = 0; i < list->len; i++) {
        Candidate *other = &list->items[i];
        if (other->rank == c.rank || !same_types(other->types, c.types, site->args.len)) continue;
        if (c.rank < other->rank) *other = c;
        return;
    }
    list_push(b->arena, list, c);
}

static void add_schema_functions(Binder *b, const CallSite *site, ObjectId schema, size_t rank,
                                 CandidateList *list) {
    const Object *function;
    for (size_t i = 0;
         (function = catalog_find_function(b->planner->catalog, schema, site->name.name, i)); i++) {
        Candidate c = {.function = function, .declared = function->columns.len, .rank = rank};
        add_candidate(b, site, c, list);
    }
}

static void add_user_functions(Binder *b, const CallSite *site, CandidateList *list) {
    enum { FIRST_RANK = 2 }; /* After the built-in functions. */
    if (site->name.schema) {
        const Object *named = catalog_find(b->planner->catalog, NO_OBJECT, site->name.schema);
        if (named) add_schema_functions(b, site, named->id, FIRST_RANK, list);
        return;
    }
    const IdList *path = b->planner->search_path;
    for (size_t i = 0; path && i < path->len; i++)
        if (!id_list_has(&(IdList){.items = path->items, .len = i}, path->items[i]))
            add_schema_functions(b, site, path->items[i], FIRST_RANK + i, list);
}

static bool holds_builtins(const char *schema) {
    return !schema || !strcmp(schema, "pg_catalog") || !strcmp(schema, "information_schema");
}

static CandidateList find_candidates(Binder *b, const CallSite *site) {
    CandidateList list = {0};
    bool may_be_user = !site->is_operator && !site->internal;
    const NameBinding *stored =
        may_be_user && b->text->stored ? bind_stored_name(b, site->offset) : NULL;
    const Object *function = stored ? catalog_get(b->planner->catalog, stored->object) : NULL;
    if (function) {
        add_candidate(b, site, (Candidate){NULL, function, function->columns.len}, &list);
        return list;
    }
    size_t count;
    const Func *const *funcs = func_overloads(site->name.name, &count);
    for (size_t i = 0; i < count && holds_builtins(site->name.schema); i++) {
        const Func *func = funcs[i];
        Candidate c = {.func = func, .declared = func_arg_count(func), .rank = func->variadic};
        if (func->doc || site->internal) add_candidate(b, site, c, &list);
    }
    if (may_be_user && !b->text->stored) add_user_functions(b, site, &list);
    return list;
}

static bool is_generic(TypeId id) {
    return id == TYPE_ANYELEMENT || id == TYPE_ANYARRAY || id == TYPE_ANYNONARRAY ||
           id == TYPE_ANYCOMPATIBLE || id == TYPE_ANYCOMPATIBLEARRAY;
}

static bool is_compatible_family(TypeId id) {
    return id == TYPE_ANYCOMPATIBLE || id == TYPE_ANYCOMPATIBLEARRAY;
}

static bool infer_generics(const TypeId *declared, const TypeId *actual, size_t count,
                           Generics *out) {
    TypeId compatible[BIND_MAX_ARGS] = {TYPE_NONE};
    size_t compatible_count = 0;
    bool needs_scalar = false;
    *out = (Generics){0};
    for (size_t i = 0; i < count; i++) {
        TypeId id = actual[i];
        needs_scalar |= declared[i] == TYPE_ANYNONARRAY;
        if (!is_generic(declared[i]) || id == TYPE_UNKNOWN) continue;
        if (declared[i] == TYPE_ANYARRAY || declared[i] == TYPE_ANYCOMPATIBLEARRAY)
            id = type_info(id)->element;
        if (!id) return false;
        if (is_compatible_family(declared[i]))
            compatible[compatible_count++] = id;
        else if (out->element && out->element != id)
            return false;
        else
            out->element = id;
    }
    if (needs_scalar && out->element && type_info(out->element)->element) return false;
    out->compatible = bind_common_type_id(compatible, compatible_count, NULL, NULL);
    for (size_t i = 0; i < compatible_count; i++)
        if (!out->compatible || !bind_can_coerce(compatible[i], out->compatible, CAST_IMPLICIT))
            return false;
    return true;
}

static bool accepts(const Candidate *c, const TypeId *actual, size_t count) {
    bool generic = false;
    for (size_t i = 0; i < count; i++) {
        TypeId type = c->types[i];
        generic |= is_generic(type);
        if (type != TYPE_ANY && !is_generic(type) &&
            !bind_can_coerce(actual[i], type, CAST_IMPLICIT))
            return false;
    }
    Generics generics;
    return !generic || infer_generics(c->types, actual, count, &generics);
}

static void keep_accepting(CandidateList *list, const TypeId *actual, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < list->len; i++)
        if (accepts(&list->items[i], actual, count)) list->items[kept++] = list->items[i];
    list->len = kept;
}

static void keep_closest(CandidateList *list, const TypeId *actual, size_t count, bool preferred) {
    size_t kept = 0, best = 0;
    for (size_t i = 0; i < list->len; i++) {
        size_t score = 0;
        for (size_t a = 0; a < count; a++) {
            const TypeInfo *wanted = type_info(list->items[i].types[a]);
            bool liked = wanted->preferred && wanted->category == type_info(actual[a])->category;
            score += actual[a] != TYPE_UNKNOWN && (wanted->id == actual[a] || (preferred && liked));
        }
        if (score > best) best = score, kept = 0;
        if (score == best) list->items[kept++] = list->items[i];
    }
    list->len = kept;
}

/* The category that an untyped argument is taken to be of; 0 if the candidates disagree. */
static char guess_category(const CandidateList *list, size_t arg, bool *has_preferred) {
    char category = type_info(list->items[0].types[arg])->category;
    bool conflict = false;
    for (size_t i = 1; i < list->len; i++) {
        char other = type_info(list->items[i].types[arg])->category;
        conflict |= other != category;
        if (other == 'S') category = other;
    }
    for (size_t i = 0; i < list->len; i++) {
        const TypeInfo *info = type_info(list->items[i].types[arg]);
        *has_preferred |= info->category == category && info->preferred;
    }
    return conflict && category != 'S' ? '\0' : category;
}

static void keep_guessed(CandidateList *list, const TypeId *actual, size_t count) {
    char categories[BIND_MAX_ARGS] = {0};
    bool preferred[BIND_MAX_ARGS] = {false};
    for (size_t a = 0; a < count; a++) {
        if (actual[a] != TYPE_UNKNOWN) continue;
        categories[a] = guess_category(list, a, &preferred[a]);
        if (!categories[a]) return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->len; i++) {
        bool fits = true;
        for (size_t a = 0; a < count; a++) {
            const TypeInfo *info = type_info(list->items[i].types[a]);
            if (categories[a])
                fits &= info->category == categories[a] && (info->preferred || !preferred[a]);
        }
        if (fits) list->items[kept++] = list->items[i];
    }
    if (kept) list->len = kept;
}

/* If the typed arguments are all of one type, takes the untyped ones to be of it too. */
static bool assume_one_type(const TypeId *actual, size_t count, TypeId *out) {
    TypeId known = TYPE_UNKNOWN;
    for (size_t a = 0; a < count; a++) {
        if (actual[a] == TYPE_UNKNOWN) continue;
        if (known != TYPE_UNKNOWN && known != actual[a]) return false;
        known = actual[a];
    }
    for (size_t a = 0; a < count; a++) out[a] = known;
    return known != TYPE_UNKNOWN;
}

static bool keep_exact(CandidateList *list, const TypeId *actual, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < list->len; i++)
        if (same_types(list->items[i].types, actual, count)) list->items[kept++] = list->items[i];
    if (kept) list->len = kept;
    return kept;
}

/* Leaves one candidate, or none if none fits, or several if the call is ambiguous. */
static void choose(const CallSite *site, CandidateList *list, const TypeId *actual) {
    size_t count = site->args.len;
    TypeId assumed[BIND_MAX_ARGS];
    bool can_assume = assume_one_type(actual, count, assumed);
    if (keep_exact(list, site->is_operator && can_assume ? assumed : actual, count)) return;
    keep_accepting(list, actual, count);
    if (list->len > 1) keep_closest(list, actual, count, false);
    if (list->len > 1) keep_closest(list, actual, count, true);
    if (list->len > 1) keep_guessed(list, actual, count);
    if (list->len < 2 || !can_assume) return;
    size_t ambiguous = list->len;
    keep_accepting(list, assumed, count);
    if (list->len != 1) list->len = ambiguous;
}

static const char *describe_call(Binder *b, const CallSite *site) {
    Buf text = {.arena = b->arena};
    size_t count = site->args.len, positional = count - site->arg_names.len;
    bool infix = site->is_operator && count == 2;
    if (infix) buf_printf(&text, "%s ", bind_type_name(b, site->args.items[0]->type.id));
    if (site->name.schema) buf_printf(&text, "%s.", site->name.schema);
    buf_printf(&text, "%s%c", site->name.name, site->is_operator ? ' ' : '(');
    for (size_t i = infix; i < count; i++) {
        if (i > infix) buf_str(&text, ", ");
        if (i >= positional) buf_printf(&text, "%s => ", site->arg_names.items[i - positional]);
        buf_str(&text, bind_type_name(b, site->args.items[i]->type.id));
    }
    if (!site->is_operator) buf_byte(&text, ')');
    return buf_cstr(&text);
}

static bool fail_to_resolve(Binder *b, const CallSite *site, bool ambiguous) {
    const char *call = describe_call(b, site), *schema = site->name.schema;
    const char *kind = site->is_operator ? "operator" : "function";
    const char *problem = ambiguous ? "is not unique" : "does not exist";
    const char *state = ambiguous ? SQLSTATE_AMBIGUOUS_FUNCTION : SQLSTATE_UNDEFINED_FUNCTION;
    if (!holds_builtins(schema) && !catalog_find(b->planner->catalog, NO_OBJECT, schema))
        return FAIL(b, site->offset, INVALID_SCHEMA_NAME, "schema \"%s\" does not exist", schema);
    if (!ambiguous && !bind_check_not_missing(b, site)) return false;
    if (site->is_operator)
        bind_error(b, site->offset, state, "operator %s: %s", problem, call);
    else
        bind_error(b, site->offset, state, "function %s %s", call, problem);
    if (site->is_operator && site->args.len == 1 && !ambiguous)
        return bind_hint(b, "No operator matches the given name and argument type. You might "
                            "need to add an explicit type cast.");
    const char *start =
        ambiguous
            ? arena_printf(b->arena, "Could not choose a best candidate %s.", kind)
            : arena_printf(b->arena, "No %s matches the given name and argument types.", kind);
    return bind_hint(
        b, arena_printf(b->arena, "%s You might need to add explicit type casts.", start));
}

Type bind_actual_type(TypeId declared, TypeId element) {
    if (!is_generic(declared)) return type_of(declared);
    bool is_array = declared == TYPE_ANYARRAY || declared == TYPE_ANYCOMPATIBLEARRAY;
    if (!is_array || !element) return type_of(element);
    return type_of(type_info(element)->array);
}

static bool instantiate(Binder *b, TypeId declared, const Generics *generics, Type *out) {
    TypeId element = is_compatible_family(declared) ? generics->compatible : generics->element;
    *out = bind_actual_type(declared, element);
    if (out->id) return true;
    if (element) return bind_array_of(b, type_of(element), -1, out);
    return FAIL(b, -1, DATATYPE_MISMATCH,
                "could not determine polymorphic type because input has type unknown");
}

static const Expr *default_argument(Binder *b, const Candidate *c, size_t slot) {
    if (c->function) return bind_default(b, &c->function->columns.items[slot]);
    size_t first = c->declared - count_fields(c->func->defaults);
    return bind_untyped(b, field_at(b, c->func->defaults, slot - first));
}

static bool convert_arguments(Binder *b, const CallSite *site, const Candidate *c,
                              const TypeId *actual, Overload *out) {
    Generics generics;
    infer_generics(c->types, actual, site->args.len, &generics);
    size_t count = MAX(site->args.len, c->declared);
    const Expr **args = ARENA_ARRAY(b->arena, const Expr *, count);
    for (size_t i = 0; i < site->args.len; i++) args[c->slots[i]] = site->args.items[i];
    for (size_t slot = 0; slot < count; slot++) {
        const Expr *arg = args[slot] ? args[slot] : default_argument(b, c, slot);
        Type type;
        if (!instantiate(b, declared_type(c, slot), &generics, &type)) return false;
        args[slot] = type.id == TYPE_ANY ? bind_typed(b, arg) : bind_coerce(b, arg, type);
        if (!args[slot]) return false;
    }
    *out = (Overload){c->func, c->function, {args, count, count}};
    out->element = generics.element ? generics.element : generics.compatible;
    return !c->func || instantiate(b, c->func->result, &generics, &out->result);
}

static void argument_types(const CallSite *site, TypeId *out) {
    for (size_t i = 0; i < site->args.len; i++) out[i] = site->args.items[i]->type.id;
}

bool bind_has_exact_overload(Binder *b, const CallSite *site) {
    TypeId actual[BIND_MAX_ARGS];
    argument_types(site, actual);
    CandidateList list = find_candidates(b, site);
    return keep_exact(&list, actual, site->args.len);
}

/* Most operators in a large statement match exactly, and need no list of candidates. */
static const Func *exact_operator(const CallSite *site, const TypeId *actual) {
    if (!site->is_operator || site->name.schema) return NULL;
    const Func *func = func_find(site->name.name, actual, site->args.len);
    return func && func->doc ? func : NULL;
}

bool bind_resolve(Binder *b, const CallSite *site, Overload *out) {
    if (site->args.len > BIND_MAX_ARGS)
        return FAIL(b, site->offset, TOO_MANY_ARGUMENTS,
                    "cannot pass more than %d arguments to a function", BIND_MAX_ARGS);
    TypeId actual[BIND_MAX_ARGS] = {TYPE_NONE};
    argument_types(site, actual);
    const Func *exact = exact_operator(site, actual);
    if (exact) {
        *out = (Overload){.func = exact, .args = site->args, .result = type_of(exact->result)};
        return true;
    }
    CandidateList list = find_candidates(b, site);
    choose(site, &list, actual);
    if (list.len != 1) return fail_to_resolve(b, site, list.len > 1);
    const Object *function = list.items[0].function;
    if (function) {
        if (!bind_require_schema(b, function->schema) ||
            !bind_require(b, function, PRIVILEGE_EXECUTE))
            return false;
        bind_note_object(b, function, site->offset);
    }
    return convert_arguments(b, site, &list.items[0], actual, out);
}
