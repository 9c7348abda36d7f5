#include "orders.h"

#include "../ingest/shop.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FIRST_SECOND = 1704067200, FRAME_BYTES = 5, ORDER_SCHEMA_ID = 1, UNION_LONG = 1 };

static const char *const stateless_fields[] = {"id", "customer", "quantity", "total"};
static const char *const windowed_fields[] = {"first_id", "customer", "orders", "total"};

int order_customer(int id) { return order_at(id).customer % WINDOW_CUSTOMERS; }
static int order_quantity(int id) { return order_at(id).customer / WINDOW_CUSTOMERS % 10; }
static int64_t order_total(int id) { return (int64_t)order_quantity(id) * order_at(id).cents; }

static char *put_long(char *at, int64_t value) {
    uint64_t bits = (uint64_t)value << 1; /* None is negative. */
    for (; bits > 0x7f; bits >>= 7) *at++ = (char)(bits | 0x80);
    *at++ = (char)bits;
    return at;
}

static bool get_long(const char **at, const char *end, int64_t *value) {
    uint64_t bits = 0;
    for (int shift = 0; *at < end && shift < 64; shift += 7) {
        uint8_t byte = (uint8_t) * (*at)++;
        bits |= (uint64_t)(byte & 0x7f) << shift;
        *value = (int64_t)(bits >> 1) ^ -(int64_t)(bits & 1);
        if (byte < 0x80) return true;
    }
    return false;
}

int order_encode(const Workload *workload, int id, char out[MESSAGE_BYTES]) {
    int ms = id / BURST_ORDERS, cents = order_at(id).cents;
    if (workload->is_avro) {
        int64_t fields[] = {id, order_customer(id), order_quantity(id), cents,
                            FIRST_SECOND * INT64_C(1000) + ms};
        char *at = mempcpy(out, (char[FRAME_BYTES]){0, 0, 0, 0, ORDER_SCHEMA_ID}, FRAME_BYTES);
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) at = put_long(at, fields[i]);
        return (int)(at - out);
    }
    char second[24];
    struct tm parts;
    strftime(second, sizeof second, "%F %T", gmtime_r(&(time_t){FIRST_SECOND + ms / 1000}, &parts));
    return snprintf(
        out, MESSAGE_BYTES,
        "{\"id\":%d,\"customer\":%d,\"quantity\":%d,\"cents\":%d,\"placed_at\":\"%s.%03d\"}", id,
        order_customer(id), order_quantity(id), cents, second, ms % 1000);
}

static void add_window(Results *results, int start) {
    Result *groups[WINDOW_CUSTOMERS] = {0};
    for (int id = start; id < start + WINDOW_ORDERS; id++) {
        int customer = order_customer(id);
        if (!groups[customer]) {
            groups[customer] = &results->items[results->len++];
            *groups[customer] = (Result){start + WINDOW_ORDERS, {id, customer}};
        }
        groups[customer]->fields[2]++;
        groups[customer]->fields[3] += order_total(id);
    }
}

Results results_expected(const Workload *workload) {
    Results results = {calloc((size_t)workload->orders, sizeof(Result))};
    for (int id = 0; id < workload->orders; id++) {
        if (workload->is_windowed && (!id || id % WINDOW_ORDERS)) continue;
        if (workload->is_relayed)
            results.items[results.len++] = (Result){id, {id}};
        else if (workload->is_windowed)
            add_window(&results, id - WINDOW_ORDERS);
        else if (order_quantity(id))
            results.items[results.len++] =
                (Result){id, {id, order_customer(id), order_quantity(id), order_total(id)}};
    }
    return results;
}

static bool decode_json(const char *const *names, const char *message, size_t len,
                        int64_t *fields) {
    json_t *object = json_loadb(message, len, JSON_REJECT_DUPLICATES, NULL);
    bool ok = json_object_size(object) == RESULT_FIELDS;
    for (int i = 0; ok && i < RESULT_FIELDS; i++) {
        const json_t *field = json_object_get(object, names[i]);
        ok = json_is_integer(field);
        fields[i] = json_integer_value(field);
    }
    json_decref(object);
    return ok;
}

/* Each field is a union of null and long. */
static bool decode_avro(const char *message, size_t len, int64_t *fields) {
    if (len < FRAME_BYTES || message[0]) return false;
    const char *at = message + FRAME_BYTES, *end = message + len;
    for (int i = 0; i < RESULT_FIELDS; i++) {
        int64_t branch;
        if (!get_long(&at, end, &branch) || branch != UNION_LONG || !get_long(&at, end, &fields[i]))
            return false;
    }
    return at == end;
}

static bool decode_copy(const Workload *workload, const char *message, size_t len, int64_t *id) {
    const size_t before_id = workload->is_avro ? FRAME_BYTES : strlen("{\"id\":");
    char bytes[MESSAGE_BYTES] = {0};
    if (len <= before_id || len >= sizeof bytes) return false;
    memcpy(bytes, message, len);
    const char *at = bytes + before_id;
    if (!workload->is_avro)
        *id = strtol(at, NULL, 10);
    else if (!get_long(&at, bytes + len, id))
        return false;
    return (size_t)order_encode(workload, (int)*id, bytes) == len && !memcmp(bytes, message, len);
}

static int compare_ids(const void *a, const void *b) {
    int64_t x = ((const Result *)a)->fields[0], y = ((const Result *)b)->fields[0];
    return (x > y) - (x < y);
}

const Result *results_find(const Results *results, const Workload *workload, const char *message,
                           size_t len) {
    const char *const *names = workload->is_windowed ? windowed_fields : stateless_fields;
    Result given = {0};
    if (!(workload->is_relayed ? decode_copy(workload, message, len, given.fields)
          : workload->is_avro  ? decode_avro(message, len, given.fields)
                               : decode_json(names, message, len, given.fields)))
        return NULL;
    const Result *found = bsearch(&given, results->items, results->len, sizeof given, compare_ids);
    return found && !memcmp(found->fields, given.fields, sizeof given.fields) ? found : NULL;
}
