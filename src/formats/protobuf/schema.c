/* formats/protobuf/schema.c: collects the types of all files, then links fields to them. */
#include "formats/protobuf/schema.h"

#include "base/base64.h"
#include "values/text.h"
#include "values/utf8.h"

/* Field numbers and enum values of descriptor.proto. */
enum { SET_FILE = 1, ANY_NAME = 1 };
enum { FILE_PACKAGE = 2, FILE_MESSAGE = 4, FILE_ENUM = 5, FILE_OPTIONS = 8, FILE_SYNTAX = 12 };
enum { MESSAGE_FIELD = 2, MESSAGE_NESTED, MESSAGE_ENUM, MESSAGE_OPTIONS = 7, MESSAGE_ONEOF };
enum { FIELD_NUMBER = 3, FIELD_LABEL, FIELD_TYPE, FIELD_TYPE_NAME, FIELD_DEFAULT };
enum { FIELD_OPTIONS = 8, FIELD_ONEOF, FIELD_PROTO3_OPTIONAL = 17 };
enum { ENUM_VALUE = 2, ENUM_VALUE_NUMBER = 2 };
enum { OPTION_MAP_ENTRY = 7, OPTION_FIELD_FEATURES = 21, OPTION_FILE_FEATURES = 50 };
enum { FEATURE_PRESENCE = 1, PRESENCE_IMPLICIT = 2, PRESENCE_REQUIRED = 3 };
enum { LABEL_REQUIRED = 2, LABEL_REPEATED = 3 };

typedef struct NamedType {
    const char *name;
    ProtoMessage *message;
    const ProtoEnum *enumeration;
    Bytes descriptor;
    uint64_t presence; /* Its file's. */
} NamedType;

/* The first error sticks, and reading goes on harmlessly after it. */
typedef struct SchemaRead {
    Arena *arena;
    Error *err;
    bool failed;
    LIST(NamedType) types;
} SchemaRead;

static void fail(SchemaRead *read, const char *format, const char *name) {
    if (!read->failed)
        error_fill(read->err, SQLSTATE_INVALID_OBJECT_DEFINITION, "invalid Protobuf schema: %s",
                   arena_printf(read->arena, format, name));
    read->failed = true;
}

/* Moves to the next item with that number. */
static bool next(SchemaRead *read, Reader *reader, uint32_t number, ProtoItem *item) {
    Error cause;
    while (reader->left && !read->failed) {
        if (!proto_read_item(reader, item, &cause))
            fail(read, "%s", "it is not a compiled descriptor");
        else if (item->number == number)
            return true;
    }
    return false;
}

/* The last item with that number; zeroed if there is none. */
static ProtoItem get(SchemaRead *read, Bytes descriptor, uint32_t number) {
    ProtoItem found = {0}, item;
    for (Reader reader = reader_of(descriptor); next(read, &reader, number, &item);) found = item;
    return found;
}

static const char *get_text(SchemaRead *read, Bytes descriptor, uint32_t number) {
    Bytes text = get(read, descriptor, number).bytes;
    if (!utf8_is_valid(text)) fail(read, "%s", "a name is not UTF-8");
    return arena_str(read->arena, text);
}

static uint64_t get_presence(SchemaRead *read, Bytes descriptor, uint32_t options,
                             uint32_t features, uint64_t inherited) {
    Bytes set = get(read, get(read, descriptor, options).bytes, features).bytes;
    uint64_t presence = get(read, set, FEATURE_PRESENCE).bits;
    return presence ? presence : inherited;
}

static const char *qualify(SchemaRead *read, const char *scope, Bytes descriptor) {
    return arena_printf(read->arena, "%s%s%s", scope, *scope ? "." : "",
                        get_text(read, descriptor, ANY_NAME));
}

static void add_enum(SchemaRead *read, const char *scope, Bytes descriptor) {
    ProtoEnum *values = ARENA_NEW(read->arena, ProtoEnum);
    ProtoItem item;
    for (Reader reader = reader_of(descriptor); next(read, &reader, ENUM_VALUE, &item);)
        list_push(read->arena, values,
                  (ProtoEnumValue){bytes_of_str(get_text(read, item.bytes, ANY_NAME)),
                                   (int32_t)get(read, item.bytes, ENUM_VALUE_NUMBER).bits});
    list_push(read->arena, &read->types,
              (NamedType){qualify(read, scope, descriptor), .enumeration = values});
}

/* Adds the types within a file, at depth 0, or within a message. */
static void add_types(SchemaRead *read, const char *scope, Bytes descriptor, uint64_t presence,
                      int depth) {
    if (depth > PROTO_DEPTH_MAX) fail(read, "%s", "its types are nested too deeply");
    ProtoItem item;
    Reader reader = reader_of(descriptor);
    while (next(read, &reader, depth ? MESSAGE_ENUM : FILE_ENUM, &item))
        add_enum(read, scope, item.bytes);
    reader = reader_of(descriptor);
    while (next(read, &reader, depth ? MESSAGE_NESTED : FILE_MESSAGE, &item)) {
        ProtoMessage *message = ARENA_NEW(read->arena, ProtoMessage);
        message->name = qualify(read, scope, item.bytes);
        if (get(read, get(read, item.bytes, MESSAGE_OPTIONS).bytes, OPTION_MAP_ENTRY).bits)
            message->kind = PROTO_KIND_MAP_ENTRY;
        list_push(read->arena, &read->types,
                  (NamedType){message->name, message, NULL, item.bytes, presence});
        add_types(read, message->name, item.bytes, presence, depth + 1);
    }
}

static void add_file(SchemaRead *read, Bytes file) {
    bool is_proto3 = !strcmp(get_text(read, file, FILE_SYNTAX), "proto3");
    uint64_t presence = get_presence(read, file, FILE_OPTIONS, OPTION_FILE_FEATURES,
                                     is_proto3 ? PRESENCE_IMPLICIT : 0);
    add_types(read, get_text(read, file, FILE_PACKAGE), file, presence, 0);
}

static int compare_types(const void *a, const void *b) {
    return strcmp(((const NamedType *)a)->name, ((const NamedType *)b)->name);
}

static const NamedType *find_type(const SchemaRead *read, const char *name) {
    if (!read->types.len) return NULL;
    return bsearch(&(NamedType){name}, read->types.items, read->types.len, sizeof(NamedType),
                   compare_types);
}

static bool link_full_name(const SchemaRead *read, ProtoField *field, const char *name) {
    if ((field->message = proto_known_message(name))) return true;
    if ((field->enumeration = proto_known_enum(name))) return true;
    const NamedType *type = find_type(read, name);
    if (type) field->message = type->message, field->enumeration = type->enumeration;
    return type;
}

/* A name with no leading dot is looked for in `scope`, and then in each scope around it. */
static bool link_name(const SchemaRead *read, ProtoField *field, const char *scope,
                      const char *name) {
    if (*name == '.') return link_full_name(read, field, name + 1);
    for (int len = (int)strlen(scope); len > 0; len--)
        if ((!scope[len] || scope[len] == '.') &&
            link_full_name(read, field, arena_printf(read->arena, "%.*s.%s", len, scope, name)))
            return true;
    return link_full_name(read, field, name);
}

static void read_type(SchemaRead *read, ProtoField *field, const char *scope, Bytes descriptor) {
    const char *name = get_text(read, descriptor, FIELD_TYPE_NAME);
    uint64_t type = get(read, descriptor, FIELD_TYPE).bits;
    if (*name) {
        if (!link_name(read, field, scope, name))
            fail(read, "it lacks type \"%s\"; include the files that it imports",
                 name + (*name == '.'));
        field->type = field->message ? PROTO_TYPE_MESSAGE : PROTO_TYPE_ENUM;
    } else if (!type || type > PROTO_TYPE_SINT64 || type == PROTO_TYPE_GROUP ||
               type == PROTO_TYPE_MESSAGE || type == PROTO_TYPE_ENUM) {
        fail(read, "field \"%s\" has no known type", field->name);
    } else {
        field->type = (ProtoType)type;
    }
}

/* The default of a bytes field is written with C's escapes. */
static Bytes unescape(const char *text, Arena *arena) {
    Buf out = {.arena = arena};
    while (*text) {
        int byte = (uint8_t)*text++;
        size_t digits = byte == '\\' ? MIN(strspn(text, "01234567"), 3) : 0;
        if (digits) {
            for (byte = 0; digits; digits--) byte = byte * 8 + (*text++ - '0');
        } else if (byte == '\\' && *text) {
            static const char letters[] = "abtnvfr"; /* For the codes from 7 up. */
            const char *letter = strchr(letters, byte = (uint8_t)*text++);
            if (letter) byte = '\a' + (int)(letter - letters);
        }
        buf_byte(&out, (uint8_t)byte);
    }
    return buf_bytes(&out);
}

static Datum parse_default(SchemaRead *read, const ProtoField *field, Bytes bytes) {
    const char *text = arena_str(read->arena, bytes);
    switch (field->type) {
    case PROTO_TYPE_STRING: return (Datum){.bytes = bytes};
    case PROTO_TYPE_BYTES: return (Datum){.bytes = unescape(text, read->arena)};
    case PROTO_TYPE_BOOL: return (Datum){.i = !strcmp(text, "true")};
    case PROTO_TYPE_DOUBLE: return (Datum){.f = strtod(text, NULL)};
    case PROTO_TYPE_FLOAT: return (Datum){.f = strtof(text, NULL)};
    case PROTO_TYPE_MESSAGE:
    case PROTO_TYPE_ENUM:
        for (size_t i = 0; field->enumeration && i < field->enumeration->len; i++)
            if (bytes_equal(field->enumeration->items[i].name, bytes))
                return (Datum){.i = field->enumeration->items[i].number};
        fail(read, "the default of field \"%s\" is not one of its values", field->name);
        return (Datum){0};
    default: return (Datum){.i = (int64_t)strtoull(text, NULL, 10)}; /* Negatives wrap. */
    }
}

static void read_label(SchemaRead *read, ProtoField *field, Bytes descriptor, uint64_t presence) {
    uint64_t label = get(read, descriptor, FIELD_LABEL).bits;
    ProtoItem given = get(read, descriptor, FIELD_DEFAULT);
    presence = get_presence(read, descriptor, FIELD_OPTIONS, OPTION_FIELD_FEATURES, presence);
    if (given.number) field->default_value = parse_default(read, field, given.bytes);
    if (label == LABEL_REPEATED)
        field->label = PROTO_REPEATED;
    else if (label == LABEL_REQUIRED || presence == PRESENCE_REQUIRED)
        field->label = PROTO_REQUIRED;
    else if (field->message || field->oneof || get(read, descriptor, FIELD_PROTO3_OPTIONAL).bits)
        field->label = PROTO_OPTIONAL;
    else
        field->label =
            given.number || presence == PRESENCE_IMPLICIT ? PROTO_DEFAULTED : PROTO_OPTIONAL;
}

static void add_field(SchemaRead *read, const NamedType *owner, Bytes descriptor) {
    ProtoMessage *message = owner->message;
    ProtoField field = {get_text(read, descriptor, ANY_NAME),
                        (uint32_t)get(read, descriptor, FIELD_NUMBER).bits,
                        .place = message->fields.len};
    ProtoItem oneof = get(read, descriptor, FIELD_ONEOF);
    if (oneof.number) field.oneof = (uint32_t)oneof.bits + 1;
    if (!*field.name || !field.number || (oneof.number && oneof.bits >= message->oneof_count))
        fail(read, "a field of \"%s\" is not valid", message->name);
    read_type(read, &field, message->name, descriptor);
    read_label(read, &field, descriptor, owner->presence);
    list_push(read->arena, &message->fields, field);
}

static int compare_fields(const void *left, const void *right) {
    const ProtoField *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static void add_fields(SchemaRead *read, const NamedType *type) {
    ProtoMessage *message = type->message;
    ProtoItem item;
    for (Reader reader = reader_of(type->descriptor); next(read, &reader, MESSAGE_ONEOF, &item);)
        message->oneof_count++;
    for (Reader reader = reader_of(type->descriptor); next(read, &reader, MESSAGE_FIELD, &item);)
        add_field(read, type, item.bytes);
    ProtoField *fields = message->fields.items;
    if (fields) qsort(fields, message->fields.len, sizeof *fields, compare_fields);
    for (size_t i = 1; i < message->fields.len; i++)
        if (fields[i - 1].number == fields[i].number)
            fail(read, "two fields of \"%s\" have the same number", message->name);
    if (message->kind == PROTO_KIND_MAP_ENTRY && (message->fields.len != 2 || fields[0].message))
        fail(read, "\"%s\" is not a key and a value", message->name);
}

const ProtoMessage *proto_schema_read(const ProtoFiles *files, const char *name, Arena *arena,
                                      Error *err) {
    SchemaRead read = {arena, err};
    for (size_t i = 0; i < files->len; i++) add_file(&read, files->items[i]);
    if (read.types.len) qsort(read.types.items, read.types.len, sizeof(NamedType), compare_types);
    for (size_t i = 0; i < read.types.len; i++)
        if (read.types.items[i].message) add_fields(&read, &read.types.items[i]);
    if (read.failed) return NULL;
    const NamedType *type = find_type(&read, name + (*name == '.'));
    if (type && type->message) return type->message;
    error_fill(err, SQLSTATE_UNDEFINED_OBJECT, "the Protobuf schema has no message \"%s\"", name);
    error_hint(err, "Give the name with its package, such as 'shop.Order'.");
    return NULL;
}

bool proto_files_add(ProtoFiles *files, const char *text, Arena *arena, Error *err) {
    SchemaRead read = {arena, err};
    if (!strncmp(text, "\\x", 2)) {
        Buf set = {.arena = arena};
        if (!hex_decode(bytes_of_str(text + 2), &set, err)) return false;
        ProtoItem file;
        for (Reader reader = reader_of(buf_bytes(&set)); next(&read, &reader, SET_FILE, &file);)
            list_push(arena, files, file.bytes);
        return !read.failed;
    }
    Bytes file;
    if (base64_parse(bytes_of_str(text), arena, &file) && file.len)
        list_push(arena, files, file);
    else
        fail(&read, "%s", "the registry did not give it in serialized form");
    return !read.failed;
}

const char *proto_message_name(Bytes file, const int64_t *indexes, size_t count, Arena *arena) {
    Error ignored;
    SchemaRead read = {arena, &ignored};
    const char *name = get_text(&read, file, FILE_PACKAGE);
    ProtoItem item = {.bytes = file};
    for (size_t depth = 0; depth < count; depth++) {
        Reader reader = reader_of(item.bytes);
        if (indexes[depth] < 0) return NULL;
        for (int64_t i = 0; i <= indexes[depth]; i++)
            if (!next(&read, &reader, depth ? MESSAGE_NESTED : FILE_MESSAGE, &item)) return NULL;
        name = qualify(&read, name, item.bytes);
    }
    return read.failed ? NULL : name;
}
