/* The Avro decoder against avro-c, which encodes random values of a random schema and resolves them
 * to an evolved one. avro-c has no defaults, aliases or logical types; test_avro_random.py has. */
#include "formats/decoder.h"
#include "unit.h"
#include "values/jsonb.h"
#include "values/numeric.h"

#include <avro.h>
#include <math.h>

const char *const unit_name = "avro_oracle";

enum { SEEDS = 60, RECORDS = 10, DEPTH = 3, RECORD_MAX_BYTES = 1 << 20 };

#define AVRO_OK(call) ((call) ? ck_abort_msg("%s: %s", #call, avro_strerror()) : (void)0)

static Arena arena;
static Error err;
static uint64_t seed;
static int names;

typedef struct Pair {
    const char *writer, *reader;
} Pair;

static size_t below(size_t limit) { return unit_below(&seed, limit); }

static Pair wrap(const char *before, Pair inner, const char *after) {
    return (Pair){arena_printf(&arena, "%s%s%s", before, inner.writer, after),
                  arena_printf(&arena, "%s%s%s", before, inner.reader, after)};
}

static Pair random_scalar(void) {
    static const Pair pairs[] = {{"boolean", "boolean"}, {"int", "int"},       {"int", "long"},
                                 {"int", "float"},       {"int", "double"},    {"long", "long"},
                                 {"long", "float"},      {"long", "double"},   {"float", "float"},
                                 {"float", "double"},    {"double", "double"}, {"string", "string"},
                                 {"bytes", "bytes"}};
    size_t choice = below(COUNT_OF(pairs) + 2);
    if (choice < COUNT_OF(pairs)) return wrap("\"", pairs[choice], "\"");
    const char *rest = choice == COUNT_OF(pairs) ? "\"fixed\",\"size\":3"
                                                 : "\"enum\",\"symbols\":[\"A\",\"B\",\"C\"]";
    const char *named = arena_printf(&arena, "{\"name\":\"N%d\",\"type\":%s}", names++, rest);
    return (Pair){named, named};
}

static Pair random_type(int depth);

/* The reader has the fields in another order, and lacks some. */
static Pair random_record(int depth, size_t width) {
    Pair fields = {0};
    for (size_t i = 0; i < width; i++) {
        Pair field =
            wrap(arena_printf(&arena, "{\"name\":\"f%zu\",\"type\":", i), random_type(depth), "}");
        if (!i) {
            fields = field;
            continue;
        }
        fields.writer = arena_printf(&arena, "%s,%s", fields.writer, field.writer);
        size_t place = below(5);
        if (place)
            fields.reader = arena_printf(&arena, "%s,%s", place % 2 ? field.reader : fields.reader,
                                         place % 2 ? fields.reader : field.reader);
    }
    return wrap(arena_printf(&arena, "{\"type\":\"record\",\"name\":\"N%d\",\"fields\":[", names++),
                fields, "]}");
}

static Pair random_branch(int depth) {
    switch (depth ? below(6) : SIZE_MAX) {
    case 0: return wrap("{\"type\":\"array\",\"items\":", random_type(depth - 1), "}");
    case 1: return wrap("{\"type\":\"map\",\"values\":", random_type(depth - 1), "}");
    case 2: return random_record(depth - 1, 1 + below(4));
    default: return random_scalar();
    }
}

static Pair random_type(int depth) {
    Pair branch = random_branch(depth);
    Pair first = wrap("[\"null\",", branch, "]"), last = wrap("[", branch, ",\"null\"]");
    switch (below(8)) {
    case 0: return first;
    case 1: return (Pair){last.writer, first.reader};
    case 2: return (Pair){branch.writer, last.reader};
    default: return branch;
    }
}

static int64_t random_integer(int bits) {
    return (int64_t)unit_random(&seed) >> (64 - bits) >> below((size_t)bits);
}

static const char *random_text(void) {
    static const char *const pieces[] = {"a", "\"", "\\", "\n", "é", "😀"};
    Buf text = {.arena = &arena};
    for (size_t left = below(2) ? below(3) : below(70); left; left--)
        buf_str(&text, pieces[below(COUNT_OF(pieces))]);
    return buf_cstr(&text);
}

static void fill_scalar(avro_value_t *value) {
    uint64_t noise = unit_random(&seed);
    double real = ldexp((double)random_integer(64), (int)below(120) - 100);
    switch (avro_value_get_type(value)) {
    case AVRO_BOOLEAN: AVRO_OK(avro_value_set_boolean(value, (int)below(2))); break;
    case AVRO_INT32: AVRO_OK(avro_value_set_int(value, (int32_t)random_integer(32))); break;
    case AVRO_INT64: AVRO_OK(avro_value_set_long(value, random_integer(64))); break;
    case AVRO_FLOAT: AVRO_OK(avro_value_set_float(value, (float)real)); break;
    case AVRO_DOUBLE: AVRO_OK(avro_value_set_double(value, real)); break;
    case AVRO_STRING: AVRO_OK(avro_value_set_string(value, random_text())); break;
    case AVRO_BYTES: AVRO_OK(avro_value_set_bytes(value, &noise, 1 + below(8))); break;
    case AVRO_FIXED: AVRO_OK(avro_value_set_fixed(value, &noise, 3)); break;
    case AVRO_ENUM: AVRO_OK(avro_value_set_enum(value, (int)below(3))); break;
    default: AVRO_OK(avro_value_set_null(value));
    }
}

static void fill(avro_value_t *value) {
    avro_type_t type = avro_value_get_type(value);
    size_t count = type == AVRO_UNION ? 1 : type == AVRO_ARRAY || type == AVRO_MAP ? below(4) : 0;
    if (type == AVRO_RECORD)
        AVRO_OK(avro_value_get_size(value, &count));
    else if (type != AVRO_UNION && type != AVRO_ARRAY && type != AVRO_MAP)
        fill_scalar(value);
    for (size_t i = 0; i < count; i++) {
        avro_value_t part;
        AVRO_OK(type == AVRO_RECORD  ? avro_value_get_by_index(value, i, &part, NULL)
                : type == AVRO_UNION ? avro_value_set_branch(value, (int)below(2), &part)
                : type == AVRO_ARRAY
                    ? avro_value_append(value, &part, NULL)
                    : avro_value_add(value, arena_printf(&arena, "%s%zu", random_text(), i), &part,
                                     NULL, NULL));
        fill(&part);
    }
}

/* A scalar other than null, as the SQL value that the manual gives it. */
static Type scalar_of(avro_value_t *value, Datum *out) {
    int small = 0;
    float single = 0;
    const char *text = "";
    const void *bytes = NULL;
    size_t len = 0;
    avro_type_t type = avro_value_get_type(value);
    switch (type) {
    case AVRO_BOOLEAN:
    case AVRO_INT32:
        AVRO_OK(type == AVRO_INT32 ? avro_value_get_int(value, &small)
                                   : avro_value_get_boolean(value, &small));
        out->i = small;
        return type_of(type == AVRO_INT32 ? TYPE_INT4 : TYPE_BOOL);
    case AVRO_INT64: AVRO_OK(avro_value_get_long(value, &out->i)); return type_of(TYPE_INT8);
    case AVRO_DOUBLE: AVRO_OK(avro_value_get_double(value, &out->f)); return type_of(TYPE_FLOAT8);
    case AVRO_FLOAT:
        AVRO_OK(avro_value_get_float(value, &single));
        out->f = single;
        return type_of(TYPE_FLOAT4);
    case AVRO_STRING:
    case AVRO_ENUM:
        AVRO_OK(type == AVRO_ENUM ? avro_value_get_enum(value, &small)
                                  : avro_value_get_string(value, &text, &len));
        if (type == AVRO_ENUM) text = avro_schema_enum_get(avro_value_get_schema(value), small);
        out->bytes = bytes_of_str(text);
        return type_of(TYPE_TEXT);
    default:
        AVRO_OK(type == AVRO_FIXED ? avro_value_get_fixed(value, &bytes, &len)
                                   : avro_value_get_bytes(value, &bytes, &len));
        out->bytes = bytes_of(bytes, len);
        return type_of(TYPE_BYTEA);
    }
}

static const char *print(Type type, Datum value) {
    Buf text = {.arena = &arena};
    datum_print(type, value, &(TextStyle){0}, &text);
    return buf_cstr(&text);
}

/* avro-c chooses the reader's branch when it stores a value, so for an empty array or map never. */
static avro_type_t take_branch(avro_value_t *value) {
    avro_value_t whole = *value;
    if (avro_value_get_type(&whole) == AVRO_UNION && avro_value_get_current_branch(&whole, value)) {
        bool null_is_first =
            is_avro_null(avro_schema_union_branch(avro_value_get_schema(&whole), 0));
        AVRO_OK(avro_value_set_branch(&whole, null_is_first, value));
        unit_check(avro_value_get_type(value) == AVRO_ARRAY ||
                   avro_value_get_type(value) == AVRO_MAP);
    }
    return avro_value_get_type(value);
}

static void add_json(avro_value_t value, JsonbBuilder *json) {
    avro_type_t kind = take_branch(&value);
    if (kind == AVRO_NULL) {
        jsonb_add(json, jsonb_literal(JSON_KIND_NULL));
    } else if (kind == AVRO_RECORD || kind == AVRO_MAP || kind == AVRO_ARRAY) {
        size_t count = 0;
        AVRO_OK(avro_value_get_size(&value, &count));
        jsonb_open(json, kind == AVRO_ARRAY ? JSON_KIND_ARRAY : JSON_KIND_OBJECT);
        for (size_t i = 0; i < count; i++) {
            avro_value_t part;
            const char *name = "";
            AVRO_OK(avro_value_get_by_index(&value, i, &part, &name));
            if (kind != AVRO_ARRAY) jsonb_add_key(json, bytes_of_str(name));
            add_json(part, json);
        }
        jsonb_close(json);
    } else {
        Datum scalar;
        Type type = scalar_of(&value, &scalar);
        Bytes text = bytes_of_str(print(type, scalar));
        if (type.id == TYPE_BOOL)
            jsonb_add(json, jsonb_literal(scalar.i ? JSON_KIND_TRUE : JSON_KIND_FALSE));
        else if (type_info(type.id)->category == 'N')
            unit_check(jsonb_add_json(json, text, &err));
        else
            jsonb_add_string(json, text);
    }
}

static void check_column(const Vec *ours, avro_value_t theirs) {
    unit_check(*ours->nulls == (take_branch(&theirs) == AVRO_NULL));
    if (*ours->nulls) return;
    Datum expected;
    JsonbBuilder json = jsonb_builder(&arena);
    if (ours->type.id == TYPE_JSONB) {
        add_json(theirs, &json);
        unit_check(jsonb_finish(&json, &expected, &err));
    } else {
        unit_check(scalar_of(&theirs, &expected).id == ours->type.id);
    }
    const char *got = print(ours->type, *ours->values), *wanted = print(ours->type, expected);
    if (strcmp(got, wanted) != 0) ck_abort_msg("%.900s is not %.900s", got, wanted);
}

static FormatSchema schema_of(const char *text) {
    FormatSchema schema = {0, "AVRO"};
    list_push(&arena, &schema.texts, text);
    return schema;
}

/* Its columns are the reader's fields, with arrays as jsonb. */
static Decoder *open_ours(Pair schemas, Batch *row) {
    FormatSchemaList *writers = ARENA_NEW(&arena, FormatSchemaList);
    list_push(&arena, writers, schema_of(schemas.writer));
    DecoderSpec spec = {.schema = schema_of(schemas.reader), .writers = writers};
    ck_assert_msg(avro_format.describe(&spec, &arena, &err), "%s", err.message);
    Type *types = ARENA_ARRAY(&arena, Type, spec.columns.len);
    for (size_t c = 0; c < spec.columns.len; c++) {
        Type *type = &spec.columns.items[c].type;
        types[c] = *type = type_is_array(type->id) ? type_of(TYPE_JSONB) : *type;
    }
    *row = batch_new(&arena, types, spec.columns.len, 1);
    Decoder *decoder = avro_format.open(&spec, &arena, &err);
    ck_assert_msg(decoder, "%s", err.message);
    return decoder;
}

static avro_schema_t their_schema(const char *text) {
    avro_schema_t schema;
    AVRO_OK(avro_schema_from_json_length(text, strlen(text), &schema));
    return schema;
}

static void new_value(avro_schema_t schema, avro_value_t *out) {
    avro_value_iface_t *class = avro_generic_class_from_schema(schema);
    AVRO_OK(avro_generic_value_new(class, out));
    avro_value_iface_decref(class);
}

/* Returns the encoding, after a registry's header for schema 0. */
static Bytes write_and_read(avro_value_t *written, avro_value_t *read) {
    enum { HEADER_BYTES = 5 };
    static char memory[RECORD_MAX_BYTES];
    avro_writer_t out = avro_writer_memory(memory + HEADER_BYTES, sizeof memory - HEADER_BYTES);
    AVRO_OK(avro_value_write(out, written));
    int64_t len = avro_writer_tell(out);
    avro_reader_t in = avro_reader_memory(memory + HEADER_BYTES, len);
    AVRO_OK(avro_value_read(in, read));
    avro_reader_free(in);
    avro_writer_free(out);
    return bytes_of(memory, HEADER_BYTES + (size_t)len);
}

static void check_record(Pair schemas, Decoder *decoder, const Batch *row) {
    avro_value_t written, read, resolved;
    avro_schema_t writer = their_schema(schemas.writer), reader = their_schema(schemas.reader);
    new_value(writer, &written);
    new_value(reader, &read);
    avro_value_iface_t *resolution = avro_resolved_writer_new(writer, reader);
    AVRO_OK(!resolution || avro_resolved_writer_new_value(resolution, &resolved));
    avro_resolved_writer_set_dest(&resolved, &read);
    fill(&written);
    if (!decoder->decode(decoder, write_and_read(&written, &resolved), row->columns, 0, &arena,
                         &err))
        ck_abort_msg("%s", err.message);
    for (size_t c = 0; c < row->width; c++) {
        avro_value_t field;
        AVRO_OK(avro_value_get_by_index(&read, c, &field, NULL));
        check_column(&row->columns[c], field);
    }
    avro_value_decref(&resolved);
    avro_value_iface_decref(resolution);
    avro_value_decref(&read);
    avro_value_decref(&written);
    avro_schema_decref(reader);
    avro_schema_decref(writer);
}

START_TEST(rows_are_those_of_avro_c) {
    seed = (uint64_t)_i;
    Pair schemas = random_record(DEPTH, 10);
    Batch row;
    Decoder *decoder = open_ours(schemas, &row);
    for (int i = 0; i < RECORDS; i++) check_record(schemas, decoder, &row);
    arena_release(&arena);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, rows_are_those_of_avro_c, 0, SEEDS);
}
