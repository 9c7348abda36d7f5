#include "formats/decoder.h"

#include <ctype.h>

const Format *format_find(const char *name) {
    static const Format *const formats[] = {&json_format, &text_format, &bytes_format,
                                            &csv_format,  &avro_format, &protobuf_format};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (!strcmp(formats[i]->name, name)) return formats[i];
    return NULL;
}

bool decoder_blame(Bytes field, Error *err) {
    Error cause = *err;
    error_fill(err, cause.sqlstate, "field \"%.*s\": %s", BYTES_ARG(field), cause.message);
    error_detail(err, "%s", cause.detail);
    return false;
}

bool decoder_blame_key(Error *err) {
    return error_set(err, err->sqlstate, "key: %s", err->message);
}

bool wire_header_error(Error *err) {
    return error_set(err, SQLSTATE_INVALID_BINARY_REPRESENTATION,
                     "the record does not start with a schema registry's header");
}

const FormatSchema *decoder_find_writer(const FormatSchemaList *writers, uint32_t id,
                                        const Format *format, Error *err) {
    for (size_t i = 0; i < writers->len; i++) {
        const FormatSchema *writer = &writers->items[i];
        if (writer->id != id) continue;
        if (!strcmp(writer->type, format->registry_type)) return writer;
        error_fill(err, SQLSTATE_WRONG_OBJECT_TYPE, "schema %u is of type %s, not %s", id,
                   writer->type, format->registry_type);
        return NULL;
    }
    error_fill(err, SQLSTATE_UNDEFINED_OBJECT, "the schema registry has no schema %u", id);
    return NULL;
}

/* True if two numbers of one or two digits start at `at`, each followed by a separator. */
static bool starts_short_numbers(Bytes text, size_t at, const char *separators) {
    for (int part = 0; part < 2; part++, at++) {
        size_t start = at;
        while (at < text.len && isdigit(text.ptr[at])) at++;
        if (at == start || at - start > 2 || at == text.len || !strchr(separators, text.ptr[at]))
            return false;
    }
    return true;
}

/* A date may follow a weekday or a time, or be an array's element. Spaces count as separators only
 * at a value's start, since "Jan 4 24 10:00" is clear. */
static bool has_unclear_order(Bytes text) {
    bool starts_value = true, starts_word = true;
    for (size_t at = 0; at < text.len; at++) {
        if (starts_word && starts_short_numbers(text, at, starts_value ? "/.- " : "/.-"))
            return true;
        bool is_space = isspace(text.ptr[at]);
        if (!is_space) starts_value = strchr("{\",", text.ptr[at]);
        starts_word = is_space || starts_value;
    }
    return false;
}

bool decoder_parse(Type type, Bytes text, Arena *arena, Datum *out, Error *err) {
    static const TextStyle utc = {.is_bounded = true};
    TypeId id = type_is_array(type.id) ? type_info(type.id)->element : type.id;
    bool has_date = id == TYPE_DATE || id == TYPE_TIMESTAMP || id == TYPE_TIMESTAMPTZ;
    if (has_date && has_unclear_order(text))
        return error_set(err, SQLSTATE_INVALID_DATETIME_FORMAT,
                         "the order of day and month in \"%.*s\" is not known: send YYYY-MM-DD, or "
                         "declare the column as text and use to_date() in a view",
                         BYTES_ARG(text));
    return datum_parse(type, text, &utc, arena, out, err);
}
