#include "formats/avro/column.h"

#include "values/number.h"

static bool is_json(TypeId id) { return id == TYPE_JSON || id == TYPE_JSONB; }
static bool is_timestamp(TypeId id) { return id == TYPE_TIMESTAMP || id == TYPE_TIMESTAMPTZ; }

static bool can_convert(TypeId from, TypeId to) {
    const TypeInfo *source = type_info(from), *target = type_info(to);
    if (from == to || from == TYPE_TEXT || from == TYPE_JSONB || target->category == 'S')
        return true;
    if (source->category == 'A' && target->category == 'A')
        return can_convert(source->element, target->element);
    if (source->category == 'N')
        return target->category == 'N' ||
               (type_is_integer(from) && (is_timestamp(to) || to == TYPE_BOOL));
    return source->category == 'D' && target->category == 'D' && from != TYPE_TIME &&
           to != TYPE_TIME;
}

bool avro_column_init(AvroColumn *out, const DecoderColumn *column, const AvroType *type,
                      int64_t epoch_unit_us, Arena *arena, Error *err) {
    Type from = avro_sql_type(type), to = column->type;
    if (!is_json(to.id) && !can_convert(from.id, to.id))
        return error_set(err, SQLSTATE_DATATYPE_MISMATCH,
                         "column \"%s\" is of type %s, but the schema gives %s", column->name,
                         type_display(arena, to), type_display(arena, from));
    /* Arrays are converted element by element, as JSON arrays are. */
    if (is_json(to.id) || (from.id != to.id && type_is_array(from.id))) from = type_of(TYPE_JSONB);
    *out = (AvroColumn){bytes_of_str(column->name),
                        column->position,
                        column->not_null,
                        .decoded = from,
                        .is_json = from.id == TYPE_JSONB,
                        .converts = from.id != to.id || (to.mod >= 0 && to.mod != from.mod),
                        .target = json_target(to, epoch_unit_us, arena)};
    return true;
}

/* Past the common cases, a value means what the same value would in a JSON record. */
bool avro_column_convert(const AvroColumn *column, AvroInput *in, Datum *value) {
    const JsonTarget *target = &column->target;
    TypeId from = column->decoded.id, to = target->type.id;
    if (from == to || (is_timestamp(from) && is_timestamp(to)))
        return datum_fit(target->type, false, in->arena, value, in->err);
    if (type_is_integer(from) && type_is_integer(to))
        return int_fits(to, value->i) || int_range_error(to, in->err);
    if (from == TYPE_FLOAT4 && to == TYPE_FLOAT8) return true;
    Buf printed = {.arena = in->arena};
    if (from == TYPE_BOOL)
        buf_str(&printed, value->i ? "true" : "false");
    else if (from != TYPE_TEXT)
        datum_print(column->decoded, *value, &(TextStyle){0}, &printed);
    Bytes text = from == TYPE_TEXT ? value->bytes : buf_bytes(&printed);
    JsonScan scan = json_scan_of(text, in->arena, in->err);
    return from == TYPE_JSONB || type_is_integer(from)
               ? target->read(target, &scan, value)
               : json_target_parse(target, &scan, text, value);
}
