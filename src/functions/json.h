/* functions/json.h: one way to read json and jsonb, and one to write them, so that a function
 * that exists for both types is written once. */
#pragma once

#include "functions/arrays.h"
#include "functions/strings.h"
#include "values/json_scan.h"
#include "values/jsonb.h"

typedef struct Json {
    bool is_binary;
    Bytes bytes; /* As text, without white space around it. */
} Json;

Json json_arg(const Call *call, const Datum *args, size_t arg);
JsonKind json_kind(Json value);

/* As `->>` gives it: a string's contents, or else the JSON text. */
MUST_USE bool json_text(Call *call, Json value, Bytes *out);

/* Returns a part of a document as the type `type`. As text, JSON's null is NULL. */
MUST_USE bool json_result(Call *call, TypeId type, Json value, Datum *out, bool *is_null);

/* Reads a container's items in order. A scalar has none. */
typedef struct JsonIter {
    bool is_binary;
    size_t index; /* Of the next item. */
    JsonbItems items;
    JsonScan scan;
} JsonIter;

JsonIter json_iter(Json container);
RowStatus json_next(Call *call, JsonIter *iter, Bytes *key, Json *value);

/* Each gives ROW_DONE if `container` is of another kind or lacks the item. Of equal keys the last
 * counts, and a negative index counts from the end. */
RowStatus json_member(Call *call, Json container, Bytes key, Json *out);
RowStatus json_element(Call *call, Json container, int64_t index, Json *out);

MUST_USE bool json_count(Call *call, Json container, int64_t *out);
MUST_USE bool json_path_index(Bytes step, int64_t *index); /* False if it is not an integer. */

/* Writes the call's result, as json or jsonb by its type. */
typedef struct JsonWriter {
    Call *call;
    bool is_binary;
    Buf text;
    JsonbBuilder builder;
    Buf scratch;
} JsonWriter;

JsonWriter json_writer(Call *call);
void json_open(JsonWriter *writer, JsonKind kind);
void json_close(JsonWriter *writer, JsonKind kind);
void json_layout(JsonWriter *writer, const char *text); /* Commas and spaces, which jsonb drops. */
void json_put_key(JsonWriter *writer, Bytes key, const char *colon);

/* These convert a SQL value as to_json does; NULL is SQL's NULL. `comma` parts the outermost
 * elements or fields. */
MUST_USE bool json_put_datum(JsonWriter *writer, Type type, const Datum *value, const char *comma);
MUST_USE bool json_put_datum_key(JsonWriter *writer, Type type, Datum key, const char *colon);
MUST_USE bool json_finish(JsonWriter *writer, Datum *out);

/* The table rows that `row` makes for each type, given the word that its functions start with. */
#define FOR_BOTH(row) row(TYPE_JSON, "json"), row(TYPE_JSONB, "jsonb")
