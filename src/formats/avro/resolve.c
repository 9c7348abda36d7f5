/* formats/avro/resolve.c: the specification's schema resolution. */
#include "base/thread.h"
#include "formats/avro/step.h"

typedef struct Resolver {
    Arena *arena;
    LIST(const AvroStep *) records; /* Each pair is resolved once, which also ends recursion. */
} Resolver;

static const AvroStep *resolve(Resolver *resolver, const AvroType *writer, const AvroType *reader);

static bool is_same_kind(const AvroType *writer, const AvroType *reader) {
    return writer->kind == reader->kind && writer->size == reader->size &&
           (!strcmp(writer->name, reader->name) ||
            avro_find_name(&reader->aliases, writer->name) >= 0);
}

static bool is_promotion(const AvroType *writer, const AvroType *reader) {
    AvroKind from = writer->kind, to = reader->kind;
    return (from >= AVRO_INT && from < to && to <= AVRO_DOUBLE) ||
           (from == AVRO_STRING && to == AVRO_BYTES) || (from == AVRO_BYTES && to == AVRO_STRING);
}

/* Units may differ, but not what is measured, and no decimal is rounded. */
static bool has_same_meaning(const AvroType *writer, const AvroType *reader) {
    if (!writer->logical || !reader->logical) return true;
    return writer->logical->type == reader->logical->type && writer->scale <= reader->scale &&
           !writer->precision == !reader->precision;
}

/* Higher is better; 0 is no match. */
static int match(const AvroType *writer, const AvroType *reader) {
    if (!has_same_meaning(writer, reader)) return 0;
    if (!is_same_kind(writer, reader)) return is_promotion(writer, reader);
    return strcmp(writer->full_name, reader->full_name) ? 2 : 3;
}

static const AvroType *best_branch(const AvroType *writer, const AvroType *reader) {
    const AvroType *best = reader;
    for (size_t i = 0; i < reader->branches.len; i++)
        if (match(writer, reader->branches.items[i]) > match(writer, best))
            best = reader->branches.items[i];
    return best;
}

static const char *display(const AvroType *type, Arena *arena) {
    if (!type->logical) return type->full_name;
    return type->precision ? arena_printf(arena, "decimal(%d,%d)", type->precision, type->scale)
                           : type->logical->name;
}

static const AvroStep *mismatch(Resolver *resolver, const char *problem) {
    AvroStep *step = ARENA_NEW(resolver->arena, AvroStep);
    step->problem = problem;
    return step;
}

/* Only for a value that fits the reader's type. */
static AvroOp choose_op(const AvroType *writer, const AvroType *reader) {
    static const AvroOp plain[] = {[AVRO_NULL] = AVRO_OP_NULL,     [AVRO_BOOLEAN] = AVRO_OP_BOOLEAN,
                                   [AVRO_INT] = AVRO_OP_INT,       [AVRO_LONG] = AVRO_OP_LONG,
                                   [AVRO_FLOAT] = AVRO_OP_FLOAT,   [AVRO_DOUBLE] = AVRO_OP_DOUBLE,
                                   [AVRO_BYTES] = AVRO_OP_BYTES,   [AVRO_STRING] = AVRO_OP_STRING,
                                   [AVRO_RECORD] = AVRO_OP_RECORD, [AVRO_ENUM] = AVRO_OP_ENUM,
                                   [AVRO_FIXED] = AVRO_OP_BYTES,   [AVRO_ARRAY] = AVRO_OP_ARRAY,
                                   [AVRO_MAP] = AVRO_OP_MAP};
    switch (reader->logical ? reader->logical->type : TYPE_NONE) {
    case TYPE_NUMERIC: return reader->precision ? AVRO_OP_DECIMAL : AVRO_OP_BIG_DECIMAL;
    case TYPE_UUID: return reader->kind == AVRO_STRING ? AVRO_OP_UUID_TEXT : AVRO_OP_BYTES;
    case TYPE_DATE: return AVRO_OP_DATE;
    case TYPE_TIME: return AVRO_OP_TIME;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return AVRO_OP_TIMESTAMP;
    case TYPE_INTERVAL: return AVRO_OP_DURATION;
    default: break;
    }
    bool from_integer = writer->kind == AVRO_INT || writer->kind == AVRO_LONG;
    if (from_integer && reader->kind == AVRO_FLOAT) return AVRO_OP_LONG_AS_FLOAT;
    if (from_integer && reader->kind == AVRO_DOUBLE) return AVRO_OP_LONG_AS_DOUBLE;
    return plain[writer->kind == AVRO_FLOAT ? AVRO_FLOAT : reader->kind];
}

static const Bytes *map_symbols(const AvroType *writer, const AvroType *reader, Arena *arena) {
    Bytes *symbols = ARENA_ARRAY(arena, Bytes, writer->symbols.len);
    for (size_t i = 0; i < writer->symbols.len; i++) {
        const char *symbol = writer->symbols.items[i];
        if (writer != reader && avro_find_name(&reader->symbols, symbol) < 0)
            symbol = reader->default_symbol;
        if (symbol) symbols[i] = bytes_of_str(symbol);
    }
    return symbols;
}

static AvroMember *find_unclaimed(AvroStep *step, const char *name) {
    for (size_t i = 0; i < step->writer->fields.len; i++) {
        AvroMember *member = &step->members.items[i];
        if (!member->field && !strcmp(step->writer->fields.items[i].name, name)) return member;
    }
    return NULL;
}

/* For a field of the reader's that no field of the writer's is named like. */
static void claim_by_alias_or_default(Resolver *resolver, AvroStep *step, const AvroField *field) {
    for (size_t i = 0; i < field->aliases.len; i++) {
        AvroMember *member = find_unclaimed(step, field->aliases.items[i]);
        if (!member) continue;
        member->field = field;
        return;
    }
    AvroMember member = {field};
    if (!avro_encode_default(field, resolver->arena, &member.fallback))
        member.step =
            mismatch(resolver, "the writer's schema lacks it, and the reader's has no default");
    list_push(resolver->arena, &step->members, member);
}

static void resolve_members(Resolver *resolver, AvroStep *step) {
    const AvroType *writer = step->writer, *reader = step->reader;
    list_push(resolver->arena, &resolver->records, step);
    for (size_t i = 0; i < writer->fields.len; i++) {
        const AvroField *field = &writer->fields.items[i];
        list_push(resolver->arena, &step->members,
                  (AvroMember){NULL, bytes_of_str(field->name), field->type});
    }
    bool *found = ARENA_ARRAY(resolver->arena, bool, reader->fields.len);
    for (size_t i = 0; i < reader->fields.len; i++) {
        AvroMember *member = writer == reader ? &step->members.items[i]
                                              : find_unclaimed(step, reader->fields.items[i].name);
        if (member) member->field = &reader->fields.items[i];
        found[i] = member;
    }
    for (size_t i = 0; i < reader->fields.len; i++)
        if (!found[i]) claim_by_alias_or_default(resolver, step, &reader->fields.items[i]);
    for (size_t i = 0; i < step->members.len; i++) {
        AvroMember *member = &step->members.items[i];
        if (!member->field) continue;
        const AvroType *type = member->field->type;
        member->name = bytes_of_str(member->field->name);
        if (!member->step)
            member->step = resolve(resolver, member->written ? member->written : type, type);
    }
}

static const AvroStep *resolve_union(Resolver *resolver, const AvroType *writer,
                                     const AvroType *reader) {
    AvroStep *step = ARENA_NEW(resolver->arena, AvroStep);
    *step = (AvroStep){AVRO_OP_UNION, .writer = writer, .reader = reader};
    step->branches = ARENA_ARRAY(resolver->arena, const AvroStep *, writer->branches.len);
    for (size_t i = 0; i < writer->branches.len; i++) {
        const AvroType *branch = writer->branches.items[i];
        step->branches[i] = resolve(resolver, branch, writer == reader ? branch : reader);
    }
    return step;
}

static const AvroStep *resolve(Resolver *resolver, const AvroType *writer, const AvroType *reader) {
    Arena *arena = resolver->arena;
    if (!stack_check(&(Error){0})) return mismatch(resolver, "the schema is nested too deeply");
    if (writer->kind == AVRO_UNION) return resolve_union(resolver, writer, reader);
    reader = best_branch(writer, reader);
    if (!match(writer, reader))
        return mismatch(resolver, arena_printf(arena, "the writer's %s cannot be read as %s",
                                               display(writer, arena),
                                               display(avro_without_null(reader), arena)));
    for (size_t i = 0; writer->kind == AVRO_RECORD && i < resolver->records.len; i++) {
        const AvroStep *known = resolver->records.items[i];
        if (known->writer == writer && known->reader == reader) return known;
    }
    const AvroType *measured = writer->logical ? writer : reader;
    AvroStep *step = ARENA_NEW(arena, AvroStep);
    *step = (AvroStep){choose_op(writer, reader),
                       avro_sql_type(reader),
                       writer,
                       reader,
                       measured->logical ? measured->logical->unit_us : 0,
                       measured->scale};
    if (writer->items) step->items = resolve(resolver, writer->items, reader->items);
    if (writer->kind == AVRO_ENUM) step->symbols = map_symbols(writer, reader, arena);
    if (writer->kind == AVRO_RECORD) resolve_members(resolver, step);
    return step;
}

const AvroStep *avro_resolve(const AvroType *writer, const AvroType *reader, Arena *arena) {
    return resolve(&(Resolver){arena}, writer, reader);
}
