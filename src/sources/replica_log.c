#include "sources/replica_log.h"

const Type replica_header_types[REPLICA_HEADER_WIDTH] = {
    [REPLICA_EPOCH] = {TYPE_INT8, -1},
    [REPLICA_TRUNCATES] = {TYPE_BOOL, -1},
};

ReplicaEvent replica_event_decode(const Entry *entry) {
    Reader in = reader_of(entry_value(entry));
    ReplicaEvent event = {.sequence = reader_be(&in, REPLICA_NUMBER_BYTES)};
    event.action = (ReplicaAction)reader_uint(&in);
    event.from = reader_bytes(&in);
    event.unchanged = reader_bytes(&in);
    event.value = reader_take(&in, in.left);
    return event;
}

Bytes replica_prefix(uint64_t epoch, Bytes key, uint64_t sequence, Arena *arena) {
    Buf out = {.arena = arena};
    buf_put_be(&out, epoch, REPLICA_NUMBER_BYTES);
    buf_add(&out, key);
    if (sequence) buf_put_be(&out, sequence, REPLICA_NUMBER_BYTES);
    buf_reserve(&out, ENCODING_SLACK);
    return buf_bytes(&out);
}

static void add_entry(ReplicaLog *log, Bytes key, Bytes value, int64_t weight, Arena *scratch) {
    Entry entry = entry_new(scratch, replica_prefix(log->epoch, key, 0, scratch), value, weight);
    builder_add(&log->builder, &entry, weight);
}

static void add_event(ReplicaLog *log, Bytes key, ReplicaEvent event, Arena *scratch) {
    Buf value = {.arena = scratch};
    buf_put_be(&value, log->sequence, REPLICA_NUMBER_BYTES);
    buf_put_uint(&value, event.action);
    buf_put_bytes(&value, event.from);
    buf_put_bytes(&value, event.unchanged);
    buf_add(&value, event.value);
    add_entry(log, key, buf_bytes(&value), 1, scratch);
}

void replica_log_change(ReplicaLog *log, const Entry *old, const Entry *new, Bytes unchanged,
                        Arena *scratch) {
    log->has_changes = true;
    log->sequence++;
    if (!log->table->unique) {
        if (old) add_entry(log, (Bytes){0}, entry_bytes(old), -1, scratch);
        if (new) add_entry(log, (Bytes){0}, entry_bytes(new), 1, scratch);
        return;
    }
    bool leaves = old && !(new &&bytes_equal(entry_key(old), entry_key(new)));
    if (leaves) add_event(log, entry_key(old), (ReplicaEvent){.action = REPLICA_DELETE}, scratch);
    if (!new) return;
    ReplicaEvent event = {.unchanged = unchanged, .value = entry_value(new)};
    event.action = leaves ? REPLICA_MOVE : old ? REPLICA_UPDATE : REPLICA_INSERT;
    if (leaves) event.from = entry_key(old);
    add_event(log, entry_key(new), event, scratch);
}

void replica_log_truncate(ReplicaLog *log) {
    builder_release(&log->builder);
    log->epoch++;
    log->has_changes = log->truncates = true;
}

void replica_log_finish(ReplicaLog *log, Delivery *delivery) {
    if (!log->has_changes) return;
    Batch header = batch_new(&delivery->arena, replica_header_types, REPLICA_HEADER_WIDTH, 1);
    header.len = 1;
    header.columns[REPLICA_EPOCH].values->i = (int64_t)log->epoch;
    header.columns[REPLICA_TRUNCATES].values->i = log->truncates;
    list_push(&delivery->arena, &delivery->parts,
              (DeliveryPart){log->table->id, header, builder_finish(&log->builder)});
    builder_release(&log->builder);
    log->has_changes = log->truncates = false;
}
