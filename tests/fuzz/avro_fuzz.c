/* The Avro decoder, on a record whose field x has one type for the writer and one for the reader.
 * Each type is from a table or, so that schemas are damaged too, a line of the input. */
#include "fuzz.h"

#define LOGICAL(type, name) "{'type':'" type "','logicalType':'" name "'}"
#define FIXED(size, more) "{'type':'fixed','name':'F','size':" #size "," more "}"

static const char *const types[] = {
    "'boolean'",
    "'int'",
    "'long'",
    "'float'",
    "'double'",
    "'bytes'",
    "'string'",
    LOGICAL("int", "date"),
    LOGICAL("int", "time-millis"),
    LOGICAL("long", "time-micros"),
    LOGICAL("long", "timestamp-millis"),
    LOGICAL("long", "local-timestamp-nanos"),
    LOGICAL("string", "uuid"),
    LOGICAL("bytes", "big-decimal"),
    "{'type':'bytes','logicalType':'decimal','precision':50,'scale':2}",
    FIXED(16, "'logicalType':'decimal','precision':38,'scale':9"),
    FIXED(16, "'logicalType':'uuid'"),
    FIXED(12, "'logicalType':'duration'"),
    "{'type':'enum','name':'n.E','symbols':['A','B'],'default':'A'}",
    "{'type':'enum','name':'G','aliases':['E'],'symbols':['B','C']}",
    "['null','R']",
    "['null','long','string',{'type':'map','values':'R'}]",
    "{'type':'array','items':['null','double']}",
    "{'type':'array','items':{'type':'array','items':'int'}}",
    "{'type':'array','items':'string'}",
    "{'type':'map','values':'null'}",
    ("{'type':'record','name':'S','fields':[{'name':'a','type':'float','default':'NaN'},"
     "{'name':'b','aliases':['c'],'type':['null','S'],'default':null}]}"),
    ("{'type':'record','name':'S','fields':[{'name':'c','type':['S','null']},{'name':'d',"
     "'type':{'type':'map','values':{'type':'array','items':'bytes'}},'default':{'k':['v']}}]}"),
};

/* The choices after the table's. */
enum { FROM_INPUT = COUNT_OF(types), AS_WRITER };

void fuzz_make_seeds(Arena *arena) {
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        for (size_t len = 1; len <= 17; len++) {
            uint8_t record[18] = {[0] = 2};
            fuzz_add_seed(bytes_of((uint8_t[]){i, AS_WRITER, false}, 3), bytes_of(record, len));
        }
        Buf text = {.arena = arena};
        buf_printf(&text, "%s\n", types[i]);
        buf_add(&text, RAW("\0\2\0"));
        fuzz_add_seed(bytes_of((uint8_t[]){FROM_INPUT, AS_WRITER}, 2), buf_bytes(&text));
    }
}

static FormatSchema schema_of(size_t choice, Reader *input, Arena *arena) {
    Buf text = {.arena = arena};
    buf_str(&text, "{'type':'record','name':'R','fields':[{'name':'x','type':");
    if (choice < FROM_INPUT) buf_str(&text, types[choice]);
    for (uint8_t c; choice == FROM_INPUT && input->left && (c = reader_be(input, 1)) != '\n';)
        buf_byte(&text, c);
    buf_str(&text, "}]}");
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] == '\'') text.data[i] = '"';
    FormatSchema schema = {0, "AVRO"};
    list_push(arena, &schema.texts, buf_cstr(&text));
    return schema;
}

void fuzz_one(Reader *input, Arena *arena) {
    size_t written = fuzz_choose(input, AS_WRITER), read = fuzz_choose(input, AS_WRITER + 1);
    FormatSchema writer = schema_of(written, input, arena);
    DecoderSpec spec = {.schema = read == AS_WRITER ? writer : schema_of(read, input, arena),
                        .writers = &(FormatSchemaList){&writer, 1}};
    Error err;
    if (!avro_format.describe(&spec, arena, &err)) return;
    if (fuzz_choose(input, 2) && spec.columns.len)
        spec.columns.items[0].type = fuzz_choose_type(input);
    /* Memory of just the record's size, for the sanitizer. */
    size_t header = 5, len = header + input->left;
    uint8_t *record = mem_zalloc(len);
    arena_defer(arena, free, record);
    if (input->left) memcpy(record + header, input->at, input->left);
    fuzz_decode(&avro_format, &spec, &(Reader){record, len}, arena);
}
