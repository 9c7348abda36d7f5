/* The Avro decoder on records encoded by hand from the specification, and on damaged ones. */
#include "formats/decoder.h"
#include "unit.h"
#include "values/utf8.h"

const char *const unit_name = "avro_decoder";

static Arena arena;
static Error err;

#define RAW(literal)                                                                               \
    { (const uint8_t *)(literal), sizeof(literal) - 1 }
#define LOGICAL(type, name) "{'type':'" type "','logicalType':'" name "'}"
#define FIXED(size, more) "{'type':'fixed','name':'F','size':" #size "," more "}"
#define ARRAY(items) "{'type':'array','items':" items "}"
#define RECORD(fields) "{'type':'record','name':'R','fields':[" fields "]}"
#define DECIMAL(scale) "{'type':'bytes','logicalType':'decimal','precision':4,'scale':" #scale "}"
#define CHAIN RECORD("{'name':'next','type':['null','R']}")

typedef struct Case {
    const char *writer;
    Bytes record;
    const char *expected; /* The value as text or, after "!", part of the error. */
    const char *reader;   /* NULL for the writer's schema. */
    TypeId column;        /* TYPE_NONE for the schema's own. */
} Case;

static const Case cases[] = {
    {"'long'", RAW("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), "-9223372036854775808"},
    {"'long'", RAW("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02"), "!too long"},
    {"'int'", RAW("\x80\x80\x80\x80\x10"), "!out of range"},
    {"'int'", RAW("\x82\x80\x80\x10"), "16777216", "'float'", TYPE_FLOAT8},
    {"'boolean'", RAW("\x02"), "!neither"},
    {"'boolean'", RAW("\x01"), "true", .column = TYPE_TEXT},
    {"'string'", RAW("\x01"), "!ends too soon"},
    {"'bytes'", RAW("\x02\xff"), "!UTF8", "'string'"},
    {"['null','int']", RAW("\x04"), "!index"},
    {"'long'", RAW("\x02"), "!cannot be read as int", "'int'"},
    {LOGICAL("long", "timestamp-nanos"), RAW("\x01"), "1969-12-31 23:59:59.999999+00"},
    {LOGICAL("long", "local-timestamp-nanos"), RAW("\xd0\x0f"), "1970-01-01 00:00:00.000001"},
    {LOGICAL("long", "timestamp-millis"), RAW("\xfe\xff\xff\xff\xff\xff\xff\xff\x7f"), "!range"},
    {LOGICAL("int", "time-millis"), RAW("\x01"), "!range"},
    {LOGICAL("int", "time-millis"), RAW("\x02"), "00:00:00.001", LOGICAL("long", "time-micros")},
    {LOGICAL("int", "date"), RAW("\x02"), "!date cannot", LOGICAL("long", "timestamp-millis")},
    {LOGICAL("long", "date"), RAW("\x02"), "1"},
    {LOGICAL("bytes", "big-decimal"), RAW("\x06\x02\xf1\x02"), "-1.5"},
    {LOGICAL("bytes", "big-decimal"), RAW("\x06\x02\x0f\x03"), "1500"},
    {DECIMAL(1), RAW("\x02\x0f"), "1.50", DECIMAL(2)},
    {DECIMAL(2), RAW("\x02\x0f"), "!decimal(4,2) cannot", DECIMAL(1)},
    {DECIMAL(2), RAW("\x04\x27\x10"), "!overflow"},
    {FIXED(12, "'logicalType':'duration'"), RAW("\1\0\0\0\2\0\0\0\3\0\0\0"),
     "1 mon 2 days 00:00:00.003"},
    {FIXED(16, "'logicalType':'uuid'"), RAW("0123456789abcdef"),
     "30313233-3435-3637-3839-616263646566"},
    {"{'type':'enum','name':'E','symbols':['A','B']}", RAW("\x02"), "!neither \"B\"",
     "{'type':'enum','name':'G','aliases':['E'],'symbols':['A']}"},
    {ARRAY("'int'"), RAW("\x03\x04\x02\x04\x02\x06\x00"), "{1,2,3}"},
    {ARRAY("'int'"), RAW("\x04\x02\x04\x00"), "{1,2}", .column = TYPE_FLOAT8_ARRAY},
    {ARRAY(ARRAY("'int'")), RAW("\x04\x02\x02\x00\x00\x00"), "{[1],[]}"},
    {ARRAY("'null'"), RAW("\xfe\xff\xff\xff\xff\xff\xff\xff\x7f\x00"), "!too many values"},
    {"{'type':'map','values':'float'}", RAW("\x04\x02k\0\0\xc0\x7f\x02j\0\0\xc0\x3f\x00"),
     "{\"j\": 1.5, \"k\": \"NaN\"}"},
    {"['double','long','string']", RAW("\x04\x02x"), "\"x\""},
    {CHAIN, RAW("\x02\x00"), "{\"next\": {\"next\": null}}"},
    {RECORD("{'name':'self','type':'R'}"), RAW(""), "!levels deep"},
    {RECORD("{'name':'self','type':'R'}"), RAW(""), "!levels deep", RECORD("")},
    {RECORD("{'name':'a','type':" ARRAY("'string'") "}"), RAW("\x02\x02x\x00"),
     "{\"b\": {\"c\": \"1970-01-02\"}}",
     RECORD("{'name':'b','default':{},'type':{'type':'record','name':'B','fields':["
            "{'name':'c','default':1,'type':" LOGICAL("int", "date") "}]}}")},
    {RECORD(""), RAW(""), "!no default", RECORD("{'name':'self','type':'R','default':{}}")},
    {"'long'", RAW("\x02"), "1970-01-01 00:00:01", .column = TYPE_TIMESTAMP},
    {"'string'",
     RAW("\x06"
         "1.5"),
     "1.5", .column = TYPE_NUMERIC},
    {"'double'", RAW("\0\0\0\0\0\0\xf8\x3f"), "!1.5", .column = TYPE_INT4},
};

static void release(void) { arena_release(&arena); }

static FormatSchema schema_of(const char *text) {
    char *json = arena_strdup(&arena, text);
    for (char *at = json; (at = strchr(at, '\''));) *at = '"';
    FormatSchema schema = {1, "AVRO"};
    list_push(&arena, &schema.texts, json);
    return schema;
}

/* One column takes the whole value. */
static Decoder *open_case(const Case *test, Type *type) {
    FormatSchemaList *writers = ARENA_NEW(&arena, FormatSchemaList);
    list_push(&arena, writers, schema_of(test->writer));
    DecoderSpec spec = {.schema = schema_of(test->reader ? test->reader : test->writer),
                        .writers = writers};
    ck_assert_msg(avro_format.describe(&spec, &arena, &err), "%s", err.message);
    *type = test->column ? type_of(test->column)
            : spec.whole ? spec.columns.items[0].type
                         : type_of(TYPE_JSONB);
    spec.whole = true;
    spec.columns.len = 0;
    list_push(&arena, &spec.columns, (DecoderColumn){"x", *type});
    Decoder *decoder = avro_format.open(&spec, &arena, &err);
    ck_assert_msg(decoder, "%s", err.message);
    return decoder;
}

/* The value as text, or NULL. The record gets memory of just its size, for the sanitizer. */
static const char *decode(Decoder *decoder, Type type, Bytes payload) {
    static const uint8_t header[] = {0, 0, 0, 0, 1};
    size_t len = sizeof header + payload.len;
    uint8_t *copy = mem_alloc(len);
    memcpy(copy, header, sizeof header);
    memcpy(copy + sizeof header, payload.ptr, payload.len);
    Batch batch = batch_new(&arena, &type, 1, 1);
    Buf text = {.arena = &arena};
    bool ok = decoder->decode(decoder, bytes_of(copy, len), batch.columns, 0, &arena, &err);
    if (ok) batch_print_row(&batch, 0, &(TextStyle){0}, &text);
    free(copy);
    return ok ? buf_cstr(&text) : NULL;
}

START_TEST(gives_the_specified_value) {
    const Case *test = &cases[_i];
    Type type;
    Decoder *decoder = open_case(test, &type);
    const char *text = decode(decoder, type, test->record);
    if (*test->expected == '!')
        ck_assert_msg(!text && strstr(err.message, test->expected + 1), "%s",
                      text ? text : err.message);
    else
        ck_assert_str_eq(text ? text : err.message, test->expected);
}
END_TEST

START_TEST(survives_damage) {
    const Case *test = &cases[_i];
    Type type;
    Decoder *decoder = open_case(test, &type);
    for (size_t len = 0; *test->expected != '!' && len < test->record.len; len++)
        unit_check(!decode(decoder, type, bytes_of(test->record.ptr, len)));
    uint64_t seed = (uint64_t)_i;
    for (int round = 0; round < 1000; round++) {
        uint8_t bytes[64] = {0};
        memcpy(bytes, test->record.ptr, test->record.len);
        size_t len = test->record.len + (round % 4 ? 0 : unit_below(&seed, 20));
        for (size_t n = 1 + unit_below(&seed, 3); len && n--;)
            bytes[unit_below(&seed, len)] = (uint8_t)unit_below(&seed, round % 2 ? 256 : 8);
        const char *text = decode(decoder, type, bytes_of(bytes, len));
        unit_check(text || *err.message);
        unit_check(utf8_is_valid(bytes_of_str(text ? text : err.message)));
    }
}
END_TEST

START_TEST(nests_a_hundred_levels) {
    Type type;
    Decoder *decoder = open_case(&(Case){CHAIN}, &type);
    uint8_t links[101] = {0};
    memset(links, 2, 100);
    ck_assert(decode(decoder, type, bytes_of(links + 1, 100)));
    ck_assert(!decode(decoder, type, bytes_of(links, 101)));
    ck_assert_str_eq(err.sqlstate, SQLSTATE_PROGRAM_LIMIT_EXCEEDED);
}
END_TEST

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release);
    tcase_add_loop_test(tests, gives_the_specified_value, 0, COUNT_OF(cases));
    tcase_add_loop_test(tests, survives_damage, 0, COUNT_OF(cases));
    tcase_add_test(tests, nests_a_hundred_levels);
}
