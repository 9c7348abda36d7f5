/* readers.c: Freshet's decoders and their peers, each taking a record to an Order. */
#include "orders.h"
#include "values/datetime.h"

#include <avro.h>
#include <jansson.h>

typedef struct FreshetReader {
    OrderReader base;
    Decoder *decoder;
    Batch batch;
    Arena values;
} FreshetReader;

/* Fills a batch a row at a time, as a source does. */
static bool read_freshet(OrderReader *base, Bytes record, Order *out) {
    FreshetReader *reader = (FreshetReader *)base;
    if (reader->batch.len == BATCH_ROWS) {
        reader->batch.len = 0;
        arena_reset(&reader->values);
    }
    size_t row = reader->batch.len++;
    Vec *columns = reader->batch.columns;
    Error err;
    if (!reader->decoder->decode(reader->decoder, record, columns, row, &reader->values, &err))
        return false;
    *out = (Order){columns[ID].values[row].i,
                   columns[CUSTOMER].values[row].i,
                   (columns[PLACED].values[row].i - timestamp_from_unix_us(0)) / US_PER_MS,
                   columns[AMOUNT].values[row].f,
                   columns[PAID].values[row].i,
                   columns[STATUS].values[row].bytes,
                   columns[PRODUCT].values[row].bytes,
                   columns[NOTE].nulls[row] ? (Bytes){0} : columns[NOTE].values[row].bytes};
    return true;
}

static void close_freshet(void *reader) { arena_release(&((FreshetReader *)reader)->values); }

OrderReader *open_freshet(const Format *format, const char *schema, Arena *arena) {
    static const TypeId ids[FIELD_COUNT] = {TYPE_INT8, TYPE_INT4, TYPE_TIMESTAMPTZ, TYPE_FLOAT8,
                                            TYPE_BOOL, TYPE_TEXT, TYPE_TEXT,        TYPE_TEXT};
    DecoderSpec spec = {.delimiter = ','};
    Type types[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++) {
        types[i] = type_of(ids[i]);
        list_push(arena, &spec.columns, (DecoderColumn){field_names[i], types[i], i != NOTE, i});
    }
    if (schema) list_push(arena, &spec.schema.texts, schema);
    FreshetReader *reader = ARENA_NEW(arena, FreshetReader);
    Error err;
    *reader = (FreshetReader){{read_freshet},
                              format->open(&spec, arena, &err),
                              batch_new(arena, types, FIELD_COUNT, BATCH_ROWS)};
    arena_defer(arena, close_freshet, reader);
    return reader->decoder ? &reader->base : NULL;
}

typedef struct JanssonReader {
    OrderReader base;
    json_t *tree;
} JanssonReader;

static Bytes jansson_text(const json_t *value) {
    return bytes_of(json_string_value(value), json_string_length(value));
}

static bool read_jansson(OrderReader *base, Bytes record, Order *out) {
    JanssonReader *reader = (JanssonReader *)base;
    json_decref(reader->tree);
    reader->tree = json_loadb((const char *)record.ptr, record.len, 0, NULL);
    const json_t *fields[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++) fields[i] = json_object_get(reader->tree, field_names[i]);
    *out = (Order){json_integer_value(fields[ID]),     json_integer_value(fields[CUSTOMER]),
                   json_integer_value(fields[PLACED]), json_number_value(fields[AMOUNT]),
                   json_is_true(fields[PAID]),         jansson_text(fields[STATUS]),
                   jansson_text(fields[PRODUCT]),      jansson_text(fields[NOTE])};
    return reader->tree;
}

static void close_jansson(void *reader) { json_decref(((JanssonReader *)reader)->tree); }

OrderReader *open_jansson(Arena *arena) {
    JanssonReader *reader = ARENA_NEW(arena, JanssonReader);
    reader->base.read = read_jansson;
    arena_defer(arena, close_jansson, reader);
    return &reader->base;
}

/* One value and one input serve every record, and the value's fields are looked up once. */
typedef struct AvroCReader {
    OrderReader base;
    avro_reader_t input;
    avro_value_t value, fields[FIELD_COUNT];
} AvroCReader;

static Bytes avro_c_text(const avro_value_t *value) {
    const char *text = NULL;
    size_t size = 0; /* With its NUL. */
    return avro_value_get_string(value, &text, &size) ? (Bytes){0} : bytes_of(text, size - 1);
}

static bool read_avro_c(OrderReader *base, Bytes record, Order *out) {
    AvroCReader *reader = (AvroCReader *)base;
    const avro_value_t *fields = reader->fields;
    avro_value_t note;
    int32_t customer = 0;
    int paid = 0;
    avro_reader_memory_set_source(reader->input, (const char *)record.ptr, (int64_t)record.len);
    if (avro_value_read(reader->input, &reader->value) ||
        avro_value_get_long(&fields[ID], &out->id) ||
        avro_value_get_int(&fields[CUSTOMER], &customer) ||
        avro_value_get_long(&fields[PLACED], &out->placed_ms) ||
        avro_value_get_double(&fields[AMOUNT], &out->amount) ||
        avro_value_get_boolean(&fields[PAID], &paid) ||
        avro_value_get_current_branch(&fields[NOTE], &note))
        return false;
    out->customer = customer;
    out->paid = paid;
    out->status = avro_c_text(&fields[STATUS]);
    out->product = avro_c_text(&fields[PRODUCT]);
    out->note = avro_value_get_type(&note) == AVRO_NULL ? (Bytes){0} : avro_c_text(&note);
    return true;
}

static void close_avro_c(void *arg) {
    AvroCReader *reader = arg;
    avro_value_decref(&reader->value);
    avro_reader_free(reader->input);
}

OrderReader *open_avro_c(Arena *arena) {
    AvroCReader *reader = ARENA_NEW(arena, AvroCReader);
    avro_schema_t schema;
    if (avro_schema_from_json_length(order_avro_schema, strlen(order_avro_schema), &schema))
        return NULL;
    avro_value_iface_t *generic = avro_generic_class_from_schema(schema);
    avro_schema_decref(schema);
    if (!generic || avro_generic_value_new(generic, &reader->value)) return NULL;
    avro_value_iface_decref(generic);
    reader->base.read = read_avro_c;
    reader->input = avro_reader_memory("", 0);
    arena_defer(arena, close_avro_c, reader);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (avro_value_get_by_index(&reader->value, i, &reader->fields[i], NULL)) return NULL;
    return &reader->base;
}
