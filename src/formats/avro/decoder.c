/* formats/avro/decoder.c: compiles each writer's schema, when it is first met, to a flat program
 * with one instruction per field, and runs it to write a record straight into column vectors. */
#include "formats/avro/decoder.h"

#include "formats/avro/column.h"

typedef struct Instruction {
    AvroMember member;
    const AvroColumn *column; /* NULL to skip the value. */
} Instruction;

typedef struct Program {
    const Error *failure; /* Why no record of this writer's can be read. */
    LIST(Instruction) instructions;
    /* If the writer's schema is a union, each of its branches has a program instead. */
    bool is_union;
    LIST(const struct Program *) branches;
} Program;

typedef struct KnownWriter {
    uint32_t id;
    const Program *program;
} KnownWriter;

typedef struct AvroDecoder {
    Decoder base;
    Arena arena; /* Its own, since decoders compile on different threads. */
    const AvroType *reader;
    LIST(AvroColumn) columns;
    bool whole;
    const FormatSchemaList *writers;
    LIST(KnownWriter) known;
    KnownWriter last;
} AvroDecoder;

static const Program *failing_program(Arena *arena, const char *problem) {
    Program *program = ARENA_NEW(arena, Program);
    Error *failure = ARENA_NEW(arena, Error);
    error_fill(failure, SQLSTATE_DATATYPE_MISMATCH, "%s", problem);
    program->failure = failure;
    return program;
}

static const Program *compile(AvroDecoder *decoder, const AvroStep *step) {
    Arena *arena = &decoder->arena;
    if (step->op == AVRO_OP_MISMATCH) return failing_program(arena, step->problem);
    if (step->op == AVRO_OP_NULL && !decoder->whole)
        return failing_program(arena, "it is Avro's null, not a record");
    Program *program = ARENA_NEW(arena, Program);
    if (decoder->whole) {
        const AvroColumn *column = decoder->columns.items;
        list_push(arena, &program->instructions,
                  (Instruction){{NULL, column->name, step->writer, .step = step}, column});
        return program;
    }
    program->is_union = step->op == AVRO_OP_UNION;
    for (size_t i = 0; i < step->writer->branches.len; i++)
        list_push(arena, &program->branches, compile(decoder, step->branches[i]));
    for (size_t i = 0; i < step->members.len; i++) {
        Instruction instruction = {step->members.items[i]};
        for (size_t c = 0; c < decoder->columns.len; c++)
            if (decoder->columns.items[c].field == instruction.member.field)
                instruction.column = &decoder->columns.items[c];
        if (instruction.column || instruction.member.written)
            list_push(arena, &program->instructions, instruction);
    }
    return program;
}

static bool switch_writer(AvroDecoder *decoder, uint32_t id, Error *err) {
    for (size_t i = 0; i < decoder->known.len; i++) {
        if (decoder->known.items[i].id != id) continue;
        decoder->last = decoder->known.items[i];
        return true;
    }
    const FormatSchema *schema = decoder_find_writer(decoder->writers, id, &avro_format, err);
    if (!schema) return false;
    Arena *arena = &decoder->arena;
    const AvroType *writer = avro_schema_parse(schema, arena, err);
    decoder->last.id = id;
    decoder->last.program =
        writer ? compile(decoder, avro_resolve(writer, decoder->reader, arena))
               : failing_program(arena, arena_printf(arena, "schema %u: %s", id, err->message));
    list_push(arena, &decoder->known, decoder->last);
    return true;
}

static ALWAYS_INLINE bool execute(const Instruction *instruction, AvroInput *in, Vec *columns,
                                  size_t row) {
    const AvroMember *member = &instruction->member;
    const AvroColumn *column = instruction->column;
    if (!column) return avro_skip_value(in, member->written);
    AvroInput fallback;
    if (!member->written) {
        fallback = avro_input(arena_bytes(in->arena, member->fallback), in->arena, in->err);
        in = &fallback;
    }
    Vec *vec = &columns[column->position];
    return avro_column_read(column, in, member->step, &vec->values[row], &vec->nulls[row]);
}

static ALWAYS_INLINE bool run(const Program *program, AvroInput *in, Vec *columns, size_t row) {
    if (program->is_union) {
        int64_t index;
        if (!avro_read_index(in, program->branches.len, &index)) return false;
        program = program->branches.items[index];
    }
    if (program->failure) {
        *in->err = *program->failure;
        return false;
    }
    for (size_t i = 0; i < program->instructions.len; i++) {
        const Instruction *instruction = &program->instructions.items[i];
        if (!execute(instruction, in, columns, row))
            return decoder_blame(instruction->member.name, in->err);
    }
    return true;
}

bool avro_decode_next(Decoder *decoder, AvroInput *in, Vec *columns, size_t row) {
    return run(((AvroDecoder *)decoder)->last.program, in, columns, row);
}

static bool decode(Decoder *base, Bytes record, Vec *columns, size_t row, Arena *arena,
                   Error *err) {
    AvroDecoder *decoder = (AvroDecoder *)base;
    if (decoder->writers) {
        uint32_t id;
        if (!wire_header_take(&record, &id)) return wire_header_error(err);
        if ((id != decoder->last.id || !decoder->last.program) && !switch_writer(decoder, id, err))
            return false;
    }
    AvroInput in = avro_input(record, arena, err);
    return run(decoder->last.program, &in, columns, row) &&
           (in.at == in.end || avro_invalid(&in, "bytes are left after the value"));
}

static bool add_column(AvroDecoder *decoder, const DecoderSpec *spec, const DecoderColumn *column,
                       Error *err) {
    const AvroField *field = NULL;
    if (!decoder->whole) {
        field = avro_find_field(avro_without_null(decoder->reader), column->name);
        if (!field)
            return error_set(err, SQLSTATE_UNDEFINED_COLUMN, "the %s's schema has no field \"%s\"",
                             spec->is_key ? "key" : "value", column->name);
        for (size_t i = 0; i < decoder->columns.len; i++)
            if (decoder->columns.items[i].field == field)
                return error_set(err, SQLSTATE_DUPLICATE_COLUMN, "two columns name field \"%s\"",
                                 field->name);
    }
    AvroColumn added;
    if (!avro_column_init(&added, column, field ? field->type : decoder->reader,
                          spec->epoch_unit_us, &decoder->arena, err))
        return false;
    added.field = field;
    list_push(&decoder->arena, &decoder->columns, added);
    return true;
}

static void release_decoder(void *decoder) { arena_release(&((AvroDecoder *)decoder)->arena); }

static Decoder *open_avro(const DecoderSpec *spec, Arena *arena, Error *err) {
    AvroDecoder *decoder = ARENA_NEW(arena, AvroDecoder);
    *decoder = (AvroDecoder){{decode}, .writers = spec->writers};
    arena_defer(arena, release_decoder, decoder);
    const AvroType *reader = avro_schema_parse(&spec->schema, &decoder->arena, err);
    if (!reader) return NULL;
    decoder->reader = reader;
    decoder->whole = spec->whole || avro_without_null(reader)->kind != AVRO_RECORD;
    if (decoder->whole && spec->columns.len != 1) {
        error_fill(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                   "an Avro schema that is not a record fills exactly one column");
        return NULL;
    }
    for (size_t i = 0; i < spec->columns.len; i++)
        if (!add_column(decoder, spec, &spec->columns.items[i], err)) return NULL;
    if (!spec->writers)
        decoder->last.program = compile(decoder, avro_resolve(reader, reader, &decoder->arena));
    return &decoder->base;
}

static void describe_column(DecoderSpec *spec, const char *name, const AvroType *type,
                            Arena *arena) {
    list_push(arena, &spec->columns,
              (DecoderColumn){name, avro_sql_type(type), !avro_is_nullable(type),
                              (int)spec->columns.len});
}

static bool describe_avro(DecoderSpec *spec, Arena *arena, Error *err) {
    const AvroType *reader = avro_schema_parse(&spec->schema, arena, err);
    if (!reader) return false;
    const AvroType *record = avro_without_null(reader);
    spec->whole = record->kind != AVRO_RECORD;
    if (spec->whole) describe_column(spec, avro_format.whole_name, reader, arena);
    for (size_t i = 0; i < record->fields.len; i++)
        describe_column(spec, record->fields.items[i].name, record->fields.items[i].type, arena);
    return true;
}

const Format avro_format = {"avro", "data", TYPE_JSONB, open_avro, describe_avro, "AVRO"};
