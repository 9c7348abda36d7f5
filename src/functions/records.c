/* functions/records.c: what row constructors, field selection and IS NULL on a row compile to. */
#include "functions/tables.h"
#include "values/record.h"

/* The arguments are each field's name and value in turn. */
static bool make_record(Call *call, const Datum *args, Datum *out) {
    Buf builder = record_builder(call->arena);
    for (size_t a = 1; a < call->arg_count; a += 2)
        record_add(&builder, &(RecordField){args[a - 1].bytes, call->args[a].type, args[a],
                                            call_arg_is_null(call, a)});
    return record_finish(&builder, out, call->err);
}

/* By position, from 0. */
static bool record_field(Call *call, const Datum *args, Datum *out) {
    Reader iter = record_iter(args[0]);
    RecordField field;
    for (int64_t i = 0; record_next(&iter, &field); i++) {
        if (i != args[1].i || field.type.id != call->out.type.id) continue;
        *out = field.value;
        call->out.nulls[call->row] = field.is_null;
        return true;
    }
    return error_set(call->err, SQLSTATE_DATATYPE_MISMATCH, "record has no field %d of type %s",
                     (int)args[1].i + 1, type_info(call->out.type.id)->sql_name);
}

static bool all_fields(Datum record, bool are_null) {
    RecordField field;
    for (Reader iter = record_iter(record); record_next(&iter, &field);)
        if (field.is_null != are_null) return false;
    return true;
}

static bool is_null(Call *call, const Datum *args, Datum *out) {
    out->i = all_fields(args[0], true);
    return true;
}

static bool is_not_null(Call *call, const Datum *args, Datum *out) {
    out->i = all_fields(args[0], false);
    return true;
}

static const Func rows[] = {
    {SIG("make_record", TYPE_RECORD, TYPE_ANY), .scalar = make_record, .variadic = true,
     .takes_nulls = true},
    {SIG("record_field", TYPE_ANY, TYPE_RECORD, TYPE_INT4), .scalar = record_field},
    {SIG("record_is_null", TYPE_BOOL, TYPE_RECORD), .scalar = is_null, .never_fails = true},
    {SIG("record_is_not_null", TYPE_BOOL, TYPE_RECORD), .scalar = is_not_null, .never_fails = true},
};

FUNC_TABLE(record_funcs, rows);
