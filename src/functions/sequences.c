/* functions/sequences.c: nextval and its kin. The session does the work. */
#include "functions/tables.h"

static bool ask(Call *call, SequenceUse use, int64_t sequence, Datum *value) {
    const SessionCalls *calls = call->env->calls;
    return need_session(call) &&
           calls->sequence(calls->session, use, (uint32_t)sequence, &value->i, call->err);
}

static bool column_default(Call *call, const Datum *args, Datum *out) {
    return ask(call, SEQUENCE_DEFAULT, args[0].i, out);
}

static bool nextval(Call *call, const Datum *args, Datum *out) {
    return ask(call, SEQUENCE_NEXT, args[0].i, out);
}

static bool currval(Call *call, const Datum *args, Datum *out) {
    return ask(call, SEQUENCE_CURRENT, args[0].i, out);
}

static bool lastval(Call *call, const Datum *args, Datum *out) {
    return ask(call, SEQUENCE_LAST, 0, out);
}

static bool setval(Call *call, const Datum *args, Datum *out) {
    *out = args[1];
    return ask(call, args[2].i ? SEQUENCE_SET_LAST : SEQUENCE_SET_NEXT, args[0].i, out);
}

/* For the planner: a number that no other call gets. */
static bool row_identity(Call *call, const Datum *args, Datum *out) {
    static _Atomic int64_t drawn;
    out->i = ++drawn;
    return true;
}

#define VOLATILE .volatility = FUNC_VOLATILE

static const Func rows[] = {
    {SIG("row_identity", TYPE_INT8, TYPE_NONE), .scalar = row_identity, VOLATILE,
     .never_fails = true},
    {SIG("next_value", TYPE_INT8, TYPE_OID), .scalar = column_default, VOLATILE},
    {SIG("nextval", TYPE_INT8, TYPE_REGCLASS), .scalar = nextval, VOLATILE,
     DOC("Advances a sequence, and gives its new value.", "nextval('tickets') > 0", "t")},
    {SIG("currval", TYPE_INT8, TYPE_REGCLASS), .scalar = currval, VOLATILE,
     DOC("The value that this session last took from a sequence.",
         "nextval('tickets') = currval('tickets')", "t")},
    {SIG("lastval", TYPE_INT8, TYPE_NONE), .scalar = lastval, VOLATILE,
     DOC("The value that this session last took from any sequence.",
         "nextval('tickets') = lastval()", "t")},
    {SIG("setval", TYPE_INT8, TYPE_REGCLASS, TYPE_INT8, TYPE_BOOL), .scalar = setval, VOLATILE,
     .defaults = "true",
     DOC("Sets a sequence's last value or, if the flag is false, its next.",
         "setval('tickets', 42)", "42")},
};

FUNC_TABLE(sequence_funcs, rows);
