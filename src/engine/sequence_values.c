/* engine/sequence_values.c: giving out a sequence's values, and remembering a session's last. */
#include "engine/sequence.h"
#include "engine/session_state.h"

#include <inttypes.h>

/* A mark is a value and whether it has been given out. An empty one is the start, unused. */
typedef struct Position {
    SequenceInfo info;
    int64_t value;
    bool used;
} Position;

static bool store(void *context, Buf *mark) {
    const Position *position = context;
    mark->len = 0;
    buf_put_int(mark, position->value);
    buf_put_uint(mark, position->used);
    return true;
}

static bool advance(void *context, Buf *mark) {
    Position *position = context;
    const SequenceInfo *info = &position->info;
    Reader in = reader_of(buf_bytes(mark));
    __int128 next = mark->len ? reader_int(&in) : info->start;
    if (mark->len && reader_uint(&in)) next += info->increment;
    if (next < info->minimum || next > info->maximum) {
        if (!info->cycles) return false;
        next = info->increment > 0 ? info->minimum : info->maximum;
    }
    position->value = (int64_t)next;
    position->used = true;
    return store(position, mark);
}

static bool take_next(Command *command, const Object *sequence, int64_t *value, Error *err) {
    Position position = {sequence_info(sequence)};
    bool rises = position.info.increment > 0;
    if (!txn_update_mark(command->txn, sequence->id, advance, &position))
        return error_set(err, SQLSTATE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED,
                         "nextval: reached %s value of sequence \"%s\" (%" PRId64 ")",
                         rises ? "maximum" : "minimum", sequence->name,
                         rises ? position.info.maximum : position.info.minimum);
    *value = position.value;
    return true;
}

bool sequence_set(Command *command, const Object *sequence, int64_t value, bool used, Error *err) {
    Position position = {sequence_info(sequence), value, used};
    if (value < position.info.minimum || value > position.info.maximum)
        return error_set(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                         "setval: value %" PRId64 " is out of bounds for sequence \"%s\" (%" PRId64
                         "..%" PRId64 ")",
                         value, sequence->name, position.info.minimum, position.info.maximum);
    return txn_update_mark(command->txn, sequence->id, store, &position);
}

static SequenceValue *remembered(const Session *session, ObjectId id) {
    for (size_t i = 0; i < session->sequences.len; i++)
        if (session->sequences.items[i].sequence == id) return &session->sequences.items[i];
    return NULL;
}

static void remember(Session *session, SequenceValue value) {
    SequenceValue *known = remembered(session, value.sequence);
    if (known)
        *known = value;
    else
        list_push(NULL, &session->sequences, value);
}

static bool recall(const Session *session, const Object *sequence, int64_t *value, Error *err) {
    const SequenceValue *known = remembered(session, sequence_first_id(sequence));
    if (known) *value = known->value;
    return known || error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                              "currval of sequence \"%s\" is not yet defined in this session",
                              sequence->name);
}

/* A column's sequence is also open to those who may write its table. */
static bool check_allowed(const Command *command, const Object *sequence, SequenceUse use,
                          Error *err) {
    const Catalog *catalog = command->catalog;
    bool sets = use == SEQUENCE_SET_LAST || use == SEQUENCE_SET_NEXT;
    bool reads = use == SEQUENCE_CURRENT || use == SEQUENCE_LAST;
    int enough =
        sets ? PRIVILEGE_UPDATE : PRIVILEGE_USAGE | (reads ? PRIVILEGE_SELECT : PRIVILEGE_UPDATE);
    const Object *table = catalog_get(catalog, sequence->parent);
    if (!(role_privileges(catalog, command->role, sequence) & enough) &&
        !(table && role_privileges(catalog, command->role, table) &
                       (sets ? PRIVILEGE_UPDATE : PRIVILEGE_INSERT)))
        return error_permission_denied(sequence, err);
    return reads || catalog_is_temporary(catalog, sequence) ||
           block_require_writable(command->session, sets ? "setval()" : "nextval()", err);
}

static const Object *find_last(const Command *command) {
    ObjectId id = command->session->last_sequence;
    const Object *found = catalog_get(command->catalog, id);
    for (size_t i = 0; !found && i < catalog_count(command->catalog); i++) {
        const Object *object = catalog_at(command->catalog, i);
        if (object->kind == OBJECT_SEQUENCE && sequence_first_id(object) == id) found = object;
    }
    return found;
}

static const Object *find(const Command *command, SequenceUse use, ObjectId id, Error *err) {
    bool last = use == SEQUENCE_LAST;
    const Object *object = last ? find_last(command) : catalog_get(command->catalog, id);
    if (object && object->kind == OBJECT_SEQUENCE) return object;
    if (last)
        error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "lastval is not yet defined in this session");
    else if (object)
        error_fill(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a sequence", object->name);
    else
        error_fill(err, SQLSTATE_UNDEFINED_TABLE, "sequence %u does not exist", id);
    return NULL;
}

bool sequence_use(void *context, SequenceUse use, uint32_t id, int64_t *value, Error *err) {
    Command *command = context;
    Session *session = command->session;
    const Object *sequence = find(command, use, id, err);
    if (!sequence || (use != SEQUENCE_DEFAULT && !check_allowed(command, sequence, use, err)))
        return false;
    switch (use) {
    case SEQUENCE_CURRENT:
    case SEQUENCE_LAST: return recall(session, sequence, value, err);
    case SEQUENCE_SET_NEXT: return sequence_set(command, sequence, *value, false, err);
    case SEQUENCE_SET_LAST:
        if (!sequence_set(command, sequence, *value, true, err)) return false;
        break;
    case SEQUENCE_DEFAULT:
    case SEQUENCE_NEXT:
        if (!take_next(command, sequence, value, err)) return false;
        session->last_sequence = sequence_first_id(sequence);
    }
    remember(session, (SequenceValue){sequence_first_id(sequence), *value});
    return true;
}
