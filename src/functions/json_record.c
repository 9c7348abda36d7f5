/* functions/json_record.c: rows filled from JSON objects.
 * A base row gives the fields' names and types. For *_to_record[set], the binder makes one of NULLs
 * from the column definition list and calls *_populate_record[set] instead. */
#include "functions/json.h"
#include "values/record.h"

static bool fill_field(Call *call, Json value, RecordField *field);

static bool no_row_type(Call *call, const Datum *args, Datum *out) {
    error_fill(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
               "could not determine row type for result");
    error_hint(call->err, "Provide a non-null record argument, or call the function in the FROM "
                          "clause using a column definition list.");
    return false;
}

static bool array_expected(Call *call) {
    return error_set(call->err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "expected JSON array");
}

/* The first item at each depth decides. */
static bool measure(Call *call, Json value, ArrayShape *shape) {
    for (int64_t length = 1; length && json_kind(value) == JSON_KIND_ARRAY; shape->dims++) {
        if (shape->dims == ARRAY_MAX_DIMS) return array_dims_error(shape->dims + 1, call->err);
        if (!json_count(call, value, &length) || json_element(call, value, 0, &value) == ROW_FAILED)
            return false;
        shape->lengths[shape->dims] = (int32_t)length;
        shape->lower[shape->dims] = 1;
    }
    return shape->dims || array_expected(call);
}

static bool add_items(Call *call, Json value, const ArrayShape *shape, int dim,
                      ArrayBuilder *builder) {
    if (dim == shape->dims) {
        RecordField element = {.type = builder->element, .is_null = true};
        if (!fill_field(call, value, &element)) return false;
        array_add(builder, element.is_null ? NULL : &element.value);
        return true;
    }
    if (json_kind(value) != JSON_KIND_ARRAY) return array_expected(call);
    JsonIter iter = json_iter(value);
    RowStatus status;
    while ((status = json_next(call, &iter, NULL, &value)) == ROW_READY)
        if (!add_items(call, value, shape, dim + 1, builder)) return false;
    if (status == ROW_FAILED) return false;
    if (iter.index == (size_t)shape->lengths[dim]) return true;
    error_fill(call->err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "malformed JSON array");
    error_detail(call->err,
                 "Multidimensional arrays must have sub-arrays with matching dimensions.");
    return false;
}

static bool fill_array(Call *call, Json value, RecordField *field) {
    ArrayShape shape = {0};
    ArrayBuilder builder = array_builder(call->arena, array_element_type(field->type).id);
    builder.element.mod = field->type.mod;
    return measure(call, value, &shape) && add_items(call, value, &shape, 0, &builder) &&
           array_finish(&builder, &shape, &field->value, call->err);
}

static bool fill_record(Call *call, Json object, Datum base, Datum *out) {
    if (json_kind(object) != JSON_KIND_OBJECT)
        return bad_parameter(call, "cannot call populate_composite on %s",
                             json_kind(object) == JSON_KIND_ARRAY ? "an array" : "a scalar");
    Buf builder = record_builder(call->arena);
    RecordField field;
    for (Reader iter = record_iter(base); record_next(&iter, &field);) {
        Json value;
        RowStatus status = json_member(call, object, field.name, &value);
        if (status == ROW_FAILED || (status == ROW_READY && !fill_field(call, value, &field)))
            return false;
        record_add(&builder, &field);
    }
    return record_finish(&builder, out, call->err);
}

/* Replaces the field's value. A string is read as the type's text form, except by json and jsonb.
 */
static bool fill_field(Call *call, Json value, RecordField *field) {
    TypeId id = field->type.id;
    bool had_value = !field->is_null, is_string = json_kind(value) == JSON_KIND_STRING;
    field->is_null = json_kind(value) == JSON_KIND_NULL;
    if (field->is_null) return true;
    if (id == TYPE_RECORD && !is_string)
        return had_value ? fill_record(call, value, field->value, &field->value)
                         : no_row_type(call, NULL, NULL);
    if (type_info(id)->element && !is_string) return fill_array(call, value, field);
    if (id == (value.is_binary ? TYPE_JSONB : TYPE_JSON))
        return return_bytes(value.bytes, &field->value);
    Bytes text = value.bytes;
    if (id == TYPE_JSON) {
        Buf printed = {.arena = call->arena};
        jsonb_print(value.bytes, &printed);
        return return_buf(call, &printed, &field->value);
    }
    return (id == TYPE_JSONB || json_text(call, value, &text)) &&
           datum_parse(field->type, text, &call->env->style, call->arena, &field->value, call->err);
}

static bool populate(Call *call, const Datum *args, Datum *out) {
    if (call_arg_is_null(call, 0)) return no_row_type(call, args, out);
    *out = args[0];
    return call_arg_is_null(call, 1) || fill_record(call, json_arg(call, args, 1), args[0], out);
}

typedef struct RecordSet {
    Datum base;
    JsonIter objects;
} RecordSet;

static bool set_start(Call *call, const Datum *args, void *state) {
    if (call_arg_is_null(call, 0)) return no_row_type(call, args, NULL);
    if (call_arg_is_null(call, 1)) return true;
    RecordSet *set = state;
    *set = (RecordSet){args[0], json_iter(json_arg(call, args, 1))};
    return set->objects.items.kind == JSON_KIND_ARRAY ||
           bad_parameter(call, "cannot make a record set of a non-array");
}

static RowStatus set_next(Call *call, void *state, Datum *values, bool *nulls) {
    RecordSet *set = state;
    Json object;
    RowStatus status = json_next(call, &set->objects, NULL, &object);
    nulls[0] = false;
    return status != ROW_READY || fill_record(call, object, set->base, values) ? status
                                                                               : ROW_FAILED;
}

static bool untyped_set_start(Call *call, const Datum *args, void *state) {
    return no_row_type(call, args, NULL);
}

static const Generator record_set = {sizeof(RecordSet), set_start, set_next};
static const Generator untyped_set = {sizeof(RecordSet), untyped_set_start, set_next};

#define FILLS .takes_nulls = true, .volatility = FUNC_ZONED

// clang-format off
#define FILLERS(type, word)                                                                        \
    {SIG(word "_populate_record", TYPE_RECORD, TYPE_RECORD, type), .scalar = populate, FILLS,      \
     DOC("A row with its fields replaced by an object's members of the same names.",               \
         word "_populate_record(ROW(1, 2), '{\"f2\": 9}')", "(1,9)")},                             \
    {SIG(word "_populate_recordset", TYPE_RECORD, TYPE_RECORD, type), .kind = FUNC_SET,            \
     .generator = &record_set, FILLS,                                                              \
     DOC("Such a row for each object in an array.",                                                \
         "(SELECT " word "_populate_recordset(ROW(1, 2), '[{\"f1\": 9}]'))", "(9,2)")},            \
    {SIG(word "_to_record", TYPE_RECORD, type), .scalar = no_row_type,                             \
     DOC("An object as a row, with the columns that the AS clause defines.",                       \
         "(SELECT a + 1 FROM " word "_to_record('{\"a\": 1}') AS t(a int))", "2")},                \
    {SIG(word "_to_recordset", TYPE_RECORD, type), .kind = FUNC_SET, .generator = &untyped_set,    \
     .takes_nulls = true,                                                                          \
     DOC("An array of objects as rows, with the columns that the AS clause defines.",              \
         "(SELECT sum(a) FROM " word "_to_recordset('[{\"a\": 1}, {\"a\": 2}]') AS t(a int))",     \
         "3")}
// clang-format on

static const Func rows[] = {FOR_BOTH(FILLERS)};

FUNC_TABLE(json_record_funcs, rows);
