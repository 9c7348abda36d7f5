/* engine/system/functions.c: the rows of freshet_catalog.functions, one for each signature that
 * users can call. */
#include "engine/system/relation.h"
#include "values/array.h"

static bool is_operator(const Func *func) { return func->name[0] < 'a' || func->name[0] > 'z'; }

static const char *kind_name(const Func *func) {
    switch (func->kind) {
    case FUNC_SET: return "set-returning";
    case FUNC_AGGREGATE: return func->within_group ? "ordered-set" : "aggregate";
    case FUNC_WINDOW: return "window";
    case FUNC_SCALAR: break;
    }
    return is_operator(func) ? "operator" : "function";
}

static const char *name_of(TypeId id) { return type_info(id)->sql_name; }

static const char *signature(Arena *arena, const Func *func) {
    size_t count = func_arg_count(func);
    if (is_operator(func))
        return count == 1 ? arena_printf(arena, "%s %s", func->name, name_of(func->args[0]))
                          : arena_printf(arena, "%s %s %s", name_of(func->args[0]), func->name,
                                         name_of(func->args[1]));
    Buf text = {.arena = arena};
    buf_printf(&text, "%s(", func->name);
    for (size_t i = 0; i < count; i++) {
        bool starts_group = func->within_group && i == (size_t)func->direct_args;
        buf_str(&text, starts_group ? ") WITHIN GROUP (ORDER BY " : i ? ", " : "");
        buf_str(&text, name_of(func->args[i]));
    }
    buf_str(&text, func->variadic ? ", …)" : ")");
    return buf_cstr(&text);
}

bool system_list_functions(SystemScan *scan, Error *err) {
    size_t count;
    const Func *const *funcs = func_all(&count);
    for (size_t i = 0; i < count; i++) {
        const Func *func = funcs[i];
        if (!func->doc) continue;
        ArrayBuilder types = array_builder(scan->arena, TYPE_TEXT);
        for (size_t a = 0; a < func_arg_count(func); a++)
            array_add(&types, &(Datum){.bytes = bytes_of_str(name_of(func->args[a]))});
        Param arguments = {0};
        if (!array_finish(&types, NULL, &arguments.value, err)) return false;
        SYSTEM_ROW(scan, cell_text(func->name), cell_text(kind_name(func)),
                   cell_text(signature(scan->arena, func)), arguments, cell_int(func->variadic),
                   cell_text(name_of(func->result)), cell_int(func->volatility <= FUNC_ZONED),
                   cell_text(func->doc), cell_text(func->example), cell_text(func->expect));
    }
    return true;
}
