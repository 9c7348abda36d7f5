/* The Protobuf decoder on damaged records and schemas, and at its limits. */
#include "formats/decoder.h"
#include "formats/protobuf/message.h"
#include "unit.h"
#include "values/text.h"

const char *const unit_name = "protobuf";

static Arena arena;
static Error err;

#define RAW(literal) bytes_of(literal, sizeof(literal) - 1)

static void release(void) { arena_release(&arena); }

static void put_sized(Buf *out, int number, Bytes bytes) {
    buf_put_uint(out, (uint64_t)number << 3 | PROTO_SIZED);
    buf_put_bytes(out, bytes);
}

static void put_varint(Buf *out, int number, uint64_t value) {
    buf_put_uint(out, (uint64_t)number << 3);
    buf_put_uint(out, value);
}

/* Message p.M, with some of its types named relatively, as a registry may name them. */
static Bytes descriptor_set(void) {
    static const struct {
        const char *name;
        ProtoType type;
        bool repeated;
        const char *type_name;
    } fields[] = {
        {"n", PROTO_TYPE_SINT32},
        {"s", PROTO_TYPE_STRING},
        {"m", 0, false, "M"},
        {"r", PROTO_TYPE_FLOAT, true},
        {"t", 0, false, ".google.protobuf.Timestamp"},
        {"v", 0, true, "google.protobuf.Value"},
        {"d", 0, false, ".google.protobuf.Duration"},
    };
    Buf message = {.arena = &arena}, file = message, set = message;
    put_sized(&message, 1, RAW("M"));
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        Buf field = {.arena = &arena};
        put_sized(&field, 1, bytes_of_str(fields[i].name));
        put_varint(&field, 3, i + 1);
        put_varint(&field, 4, fields[i].repeated ? 3 : 1);
        put_varint(&field, 5, fields[i].type);
        if (fields[i].type_name) put_sized(&field, 6, bytes_of_str(fields[i].type_name));
        put_sized(&message, 2, buf_bytes(&field));
    }
    put_sized(&file, 2, RAW("p"));
    put_sized(&file, 4, buf_bytes(&message));
    put_sized(&set, 1, buf_bytes(&file));
    return buf_bytes(&set);
}

typedef struct Rig {
    Decoder *decoder; /* NULL if the schema was refused. */
    TypeList types;
} Rig;

static Rig open_rig(Bytes set) {
    Buf text = {.arena = &arena};
    buf_str(&text, "\\x");
    hex_encode(set, &text);
    DecoderSpec spec = {.message = "p.M"};
    list_push(&arena, &spec.schema.texts, buf_cstr(&text));
    Rig rig = {0};
    if (!protobuf_format.describe(&spec, &arena, &err)) return rig;
    for (size_t i = 0; i < spec.columns.len; i++) {
        spec.columns.items[i].position = (int)i;
        list_push(&arena, &rig.types, spec.columns.items[i].type);
    }
    rig.decoder = protobuf_format.open(&spec, &arena, &err);
    return rig;
}

/* The row as text, or NULL. The record gets memory of just its size, for the sanitizer. */
static const char *decode(const Rig *rig, Bytes record) {
    uint8_t *copy = mem_alloc(MAX(record.len, 1));
    if (record.len) memcpy(copy, record.ptr, record.len);
    Batch batch = batch_new(&arena, rig->types.items, rig->types.len, 1);
    Buf text = {.arena = &arena};
    *err.message = 0;
    bool ok = rig->decoder->decode(rig->decoder, bytes_of(copy, record.len), batch.columns, 0,
                                   &arena, &err);
    if (ok) batch_print_row(&batch, 0, &(TextStyle){0}, &text);
    unit_check(ok || *err.message);
    free(copy);
    return ok ? buf_cstr(&text) : NULL;
}

static const Bytes sample[] = {
#define FIELD(literal)                                                                             \
    { (const uint8_t *)(literal), sizeof(literal) - 1 }
    FIELD("\x08\x03"),
    FIELD("\x12\x02hi"),
    FIELD("\x1a\x08\x08\x02\x2a\x04\x08\x01\x10\x05"),
    FIELD("\x22\x08\x00\x00\xc0\x3f\x00\x00\x80\x7f"),
    FIELD("\x25\x00\x00\x00\xc0"),
    FIELD("\x2a\x05\x08\x3c\x10\xdc\x0b"),
    FIELD("\x32\x0b\x2a\x09\x0a\x07\x0a\x01k\x12\x02\x20\x01"),
    FIELD("\x3a\x02\x08\x5a"),
    FIELD("\x7b\x08\x01\x7c"),
};

static Bytes sample_record(void) {
    Buf record = {.arena = &arena};
    for (size_t i = 0; i < COUNT_OF(sample); i++) buf_add(&record, sample[i]);
    return buf_bytes(&record);
}

START_TEST(reads_the_sample) {
    Rig rig = open_rig(descriptor_set());
    ck_assert_pstr_eq(decode(&rig, sample_record()),
                      "-2, hi, {\"n\": 1, \"r\": [], \"t\": \"1970-01-01T00:00:01.000000005Z\", "
                      "\"v\": []}, {1.5,Infinity,-2}, 1970-01-01 00:01:00.000002+00, "
                      "{\"{\\\"k\\\": true}\"}, 00:01:30");
}

START_TEST(a_record_can_end_only_between_fields) {
    Rig rig = open_rig(descriptor_set());
    const uint8_t *record = sample_record().ptr;
    for (size_t i = 0, start = 0; i < COUNT_OF(sample); start += sample[i++].len)
        for (size_t len = 0; len < sample[i].len; len++)
            ck_assert_int_eq(!decode(&rig, bytes_of(record, start + len)), len > 0);
}

static Bytes mutate(Bytes bytes, uint64_t *seed) {
    uint8_t *copy = arena_memdup(&arena, bytes.ptr, bytes.len);
    for (size_t changes = 1 + unit_below(seed, 3); changes--;) {
        uint8_t *at = &copy[unit_below(seed, bytes.len)];
        *at = (uint8_t)(unit_below(seed, 2) ? unit_random(seed) : *at ^ 1U << unit_below(seed, 8));
    }
    return bytes_of(copy, bytes.len);
}

START_TEST(damaged_records_leave_the_decoder_sound) {
    uint64_t seed = (uint64_t)_i;
    Rig rig = open_rig(descriptor_set());
    Bytes record = sample_record();
    const char *before = decode(&rig, record);
    int refused = 0;
    for (int i = 0; i < 5000; i++) refused += !decode(&rig, mutate(record, &seed));
    ck_assert(refused > 0 && refused < 5000);
    ck_assert_pstr_eq(decode(&rig, record), before);
}

START_TEST(damaged_schemas_are_refused_or_usable) {
    uint64_t seed = (uint64_t)_i;
    int opened = 0;
    for (int i = 0; i < 2000; i++, arena_reset(&arena)) {
        *err.message = 0;
        Rig rig = open_rig(mutate(descriptor_set(), &seed));
        unit_check(rig.decoder || *err.message);
        if (rig.decoder) decode(&rig, sample_record());
        opened += rig.decoder != NULL;
    }
    ck_assert(opened > 0 && opened < 2000);
}

START_TEST(limits_depth) {
    Rig rig = open_rig(descriptor_set());
    Bytes nested = {0};
    for (int depth = 1; depth <= PROTO_DEPTH_MAX + 1; depth++) {
        Buf outer = {.arena = &arena}, groups = outer;
        put_sized(&outer, 3, nested);
        nested = buf_bytes(&outer);
        for (int i = 0; i < 2 * depth; i++) buf_byte(&groups, i < depth ? 0x7b : 0x7c);
        ck_assert_int_eq(!decode(&rig, nested), depth > PROTO_DEPTH_MAX);
        ck_assert_int_eq(!decode(&rig, buf_bytes(&groups)), depth > PROTO_DEPTH_MAX);
    }
    ck_assert(error_is(&err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED));
}

START_TEST(limits_lengths_and_values) {
    Rig rig = open_rig(descriptor_set());
    ck_assert_ptr_null(decode(&rig, RAW("\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")));
    Buf record = {.arena = &arena};
    for (int i = 0; i < PROTO_VALUES_MAX; i++) put_varint(&record, 1, 0);
    ck_assert_ptr_null(decode(&rig, buf_bytes(&record)));
    ck_assert(error_is(&err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED));
}

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release);
    tcase_add_test(tests, reads_the_sample);
    tcase_add_test(tests, a_record_can_end_only_between_fields);
    tcase_add_loop_test(tests, damaged_records_leave_the_decoder_sound, 0, 4);
    tcase_add_loop_test(tests, damaged_schemas_are_refused_or_usable, 0, 4);
    tcase_add_test(tests, limits_depth);
    tcase_add_test(tests, limits_lengths_and_values);
}
