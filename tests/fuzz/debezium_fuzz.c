/* The Debezium envelope, in JSON or Avro. A record is a key, a newline and a value. */
#include "formats/debezium/envelope.h"
#include "fuzz.h"
#include "samples.h"

#define SOURCE "'source':{'lsn':7,'ts_ms':1,'snapshot':'false'}"
#define NAMED(type, name) "{'type':'" type "','connect.name':'io.debezium.time." name "'}"

/* Of the field x. The choice after these is JSON. */
static const char *const avro_types[] = {
    "'string'",
    "'bytes'",
    "'double'",
    NAMED("int", "Date"),
    NAMED("long", "NanoTime"),
    NAMED("long", "MicroTimestamp"),
    ("{'type':'array','items':" NAMED("long", "MicroDuration") "}"),
    "{'type':'bytes','logicalType':'decimal','precision':20,'scale':2}",
    ("{'type':'record','name':'D','fields':[{'name':'scale','type':'int'},"
     "{'name':'value','type':'bytes'}]}"),
};
enum { AS_JSON = COUNT_OF(avro_types) };

typedef struct Envelope {
    Decoder base;
    Debezium *debezium;
    DecoderSpec key, value;
} Envelope;

static char *with_double_quotes(char *text) {
    for (char *quote = text; (quote = strchr(quote, '\''));) *quote = '"';
    return text;
}

static void add_json_seeds(const char *value, const char *encoding, Arena *arena) {
    char *event = arena_printf(arena, "{'op':'u','after':{'x':%s}," SOURCE "}", value);
    if (encoding)
        event = arena_printf(
            arena,
            "{'schema':{'fields':[{'field':'after','fields':[{'field':'x',%s}]}]},'payload':%s}",
            encoding, event);
    Bytes record = bytes_of_str(with_double_quotes(arena_printf(arena, "{'k':1}\n%s", event)));
    for (int type = 0; type < FUZZ_TYPE_COUNT; type++)
        fuzz_add_seed(bytes_of((uint8_t[]){AS_JSON, type}, 2), record);
}

void fuzz_make_seeds(Arena *arena) {
    for (size_t i = 0; i < COUNT_OF(sample_texts); i++)
        add_json_seeds(arena_printf(arena, "'%s'", sample_texts[i]), NULL, arena);
    add_json_seeds("'__debezium_unavailable_value'", NULL, arena);
    add_json_seeds("[{'scale':2,'value':'/wE='},null]", NULL, arena);
    add_json_seeds("1700000000123456", NULL, arena);
    add_json_seeds("86400", "'name':'io.debezium.time.Time'", arena);
    add_json_seeds("[-1]", "'type':'array','items':{'name':'io.debezium.time.Timestamp'}", arena);
    add_json_seeds("'AVo='",
                   "'type':'bytes','name':'org.apache.kafka.connect.data.Decimal',"
                   "'parameters':{'scale':'2'}",
                   arena);
    fuzz_add_seed(bytes_of((uint8_t[]){AS_JSON, 0}, 2),
                  RAW("\n{\"op\":\"t\",\"source\":{\"file\":\"bin.000003\",\"pos\":154}}"));
    fuzz_add_seed(bytes_of((uint8_t[]){AS_JSON, 0}, 2),
                  RAW("{\"k\":1}\n{\"op\":\"d\",\"source\":{\"connector\":\"postgresql\","
                      "\"sequence\":\"[null,9]\"}}"));
    for (size_t i = 0; i < AS_JSON; i++)
        for (size_t len = 7; len <= 14; len += len < 9 ? 1 : 5)
            for (int type = 0; type < FUZZ_TYPE_COUNT; type += 3)
                fuzz_add_seed(bytes_of((uint8_t[]){i, type}, 2),
                              bytes_of("\2\n\2c\2\2\2\2\0\0\0\0\0\0", len));
}

static bool decode(Decoder *base, Bytes record, Vec *columns, size_t row, Arena *arena,
                   Error *err) {
    const uint8_t *newline = record.len ? memchr(record.ptr, '\n', record.len) : NULL;
    Bytes key = record, value = {0};
    if (newline) {
        key.len = (size_t)(newline - record.ptr);
        value = bytes_of(newline + 1, record.len - key.len - 1);
    }
    ChangeEvent event;
    if (!debezium_decode(((Envelope *)base)->debezium, key.len ? key : (Bytes){0}, value, columns,
                         row, arena, &event, err))
        return false;
    fuzz_require(event.kind == EVENT_TRUNCATE || !columns[0].nulls[row], "an event has no key", "");
    Bytes stored = change_event_encode(&event, arena);
    ChangeEvent read = change_event_decode(stored);
    fuzz_require(bytes_equal(stored, change_event_encode(&read, arena)), "an event changes", "");
    return true;
}

/* The spec's columns are the key's and then the value's. It has a schema only for Avro. */
static Decoder *open_envelope(const DecoderSpec *spec, Arena *arena, Error *err) {
    static const char key_schema[] =
        "{\"type\":\"record\",\"name\":\"K\",\"fields\":[{\"name\":\"k\",\"type\":\"int\"}]}";
    const Format *format = spec->schema.texts.len ? &avro_format : &json_format;
    Envelope *envelope = ARENA_NEW(arena, Envelope);
    *envelope = (Envelope){{decode}, .key.is_key = true, .value.schema = spec->schema};
    list_push(arena, &envelope->key.schema.texts, key_schema);
    list_push(arena, &envelope->key.columns, spec->columns.items[0]);
    envelope->key.columns.items->not_null = true;
    list_push(arena, &envelope->value.columns, spec->columns.items[1]);
    envelope->debezium =
        debezium_open(format, &envelope->key, format, &envelope->value, arena, err);
    return envelope->debezium ? &envelope->base : NULL;
}

static const char *avro_envelope(const char *type, Arena *arena) {
    return with_double_quotes(arena_printf(
        arena,
        "{'type':'record','name':'E','fields':[{'name':'op','type':'string'},{'name':'source',"
        "'type':{'type':'record','name':'S','fields':[{'name':'lsn','type':'long'}]}},"
        "{'name':'after','type':['null',{'type':'record','name':'V','fields':[{'name':'x',"
        "'type':%s}]}]}]}",
        type));
}

void fuzz_one(Reader *input, Arena *arena) {
    size_t choice = fuzz_choose(input, AS_JSON + 1);
    DecoderSpec spec = {0};
    if (choice != AS_JSON)
        list_push(arena, &spec.schema.texts, avro_envelope(avro_types[choice], arena));
    list_push(arena, &spec.columns, (DecoderColumn){"k", type_of(TYPE_INT4)});
    list_push(arena, &spec.columns, (DecoderColumn){"x", fuzz_choose_type(input)});
    fuzz_decode(&(Format){.open = open_envelope}, &spec, input, arena);
}
