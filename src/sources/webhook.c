/* sources/webhook.c: the position counts the rows delivered, and then has the tracker. So a request
 * is durable once the durable position has reached its last row, and was dropped if a flush ends
 * short of that. */
#include "sources/webhook_check.h"

#include "sources/dead_letter.h"
#include "values/json_scan.h"
#include "values/utf8.h"

#include <inttypes.h>

enum { ROWS_MAX = 100000 };

typedef struct Webhook {
    Source base;
    Arena arena;
    const Object *object;
    SourceHost host;
    RequestCheck check;
    EventTime time;
    Mutex mutex; /* For the rest; it keeps deliveries in the order of their positions. */
    RecordDecoder *decoder;
    uint64_t delivered;
    Tracker tracker;
} Webhook;

typedef LIST(Record) RecordList;

bool webhook_is(const Object *object) {
    const ObjectOption *connector =
        object && object->kind == OBJECT_SOURCE ? object_option(object, SOURCE_CONNECTOR) : NULL;
    return connector && !strcmp(connector->value, WEBHOOK_CONNECTOR);
}

bool webhook_guards_itself(const Object *source) {
    for (size_t i = 0; i < source->options.len; i++) {
        const ObjectOption *option = &source->options.items[i];
        if (!strcmp(option->name, WEBHOOK_CHECK_INPUT) && option->object) return true;
    }
    return false;
}

bool webhook_hides_header(Bytes name) {
    static const char *const hidden[] = {"authorization", "proxy-authorization", "cookie"};
    for (size_t i = 0; i < COUNT_OF(hidden); i++)
        if (bytes_equal(name, bytes_of_str(hidden[i]))) return true;
    return false;
}

static uint64_t read_position(Bytes position, Tracker *tracker) {
    Reader reader = reader_of(position);
    uint64_t rows = position.len ? reader_uint(&reader) : 0;
    *tracker = position.len ? tracker_decode(&reader) : TRACKER_EMPTY;
    return rows;
}

static SourceStatus durable_counts(const Webhook *webhook) {
    Arena arena = {0};
    Tracker tracker;
    uint64_t rows =
        read_position(webhook->host.durable_position(webhook->host.context, &arena), &tracker);
    list_free(&tracker.partitions);
    arena_release(&arena);
    return (SourceStatus){.messages = (int64_t)rows,
                          .dead_letters = tracker.late + tracker.future,
                          .late = tracker.late,
                          .future = tracker.future};
}

/* A copy of the request in `arena`. */
static Record whole_record(const Webhook *webhook, const WebhookRequest *request, Arena *arena) {
    Record record = {.value = arena_bytes(arena, request->body),
                     .timestamp_ms = clock_wall_us() / 1000};
    if (!records_need_headers(webhook->decoder)) return record;
    RecordHeader *kept = ARENA_ARRAY(arena, RecordHeader, request->headers.len);
    for (size_t i = 0; i < request->headers.len; i++) {
        RecordHeader header = request->headers.items[i];
        if (webhook_hides_header(header.name)) continue;
        kept[record.header_count++] =
            (RecordHeader){arena_bytes(arena, header.name), arena_bytes(arena, header.value)};
    }
    record.headers = kept;
    return record;
}

static bool add_element(JsonScan *scan, Record record, RecordList *out) {
    json_scan_peek(scan);
    const uint8_t *start = scan->at;
    if (!json_scan_skip(scan)) return false;
    record.value = bytes_of(start, (size_t)(scan->at - start));
    record.offset = (int64_t)out->len;
    list_push(scan->arena, out, record);
    return out->len <= ROWS_MAX || error_set(scan->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                                             "the body has more than %d rows", ROWS_MAX);
}

static bool add_elements(JsonScan *scan, Record whole, RecordList *out) {
    if (!json_scan_take(scan, '[')) return add_element(scan, whole, out);
    if (json_scan_take(scan, ']')) return true;
    do {
        if (!add_element(scan, whole, out)) return false;
    } while (json_scan_take(scan, ','));
    return json_scan_take(scan, ']') || json_scan_error(scan, "\",\" or \"]\"");
}

/* The body is one or more documents: each array gives its elements, and anything else itself. */
static bool split_json(Record whole, Arena *arena, RecordList *out, Error *err) {
    JsonScan scan = json_scan_of(whole.value, arena, err);
    scan.at += utf8_mark_len(whole.value);
    do {
        if (!add_elements(&scan, whole, out)) return false;
    } while (json_scan_peek(&scan));
    return json_scan_finish(&scan);
}

/* The sender is there to be told, so a row that cannot be decoded refuses the request. */
static bool check_letters(const Batch *letters, size_t rows, Error *err) {
    const Vec *columns = letters->columns;
    for (size_t i = 0; i < letters->len; i++) {
        if (!bytes_equal(columns[DEAD_LETTER_REASON].values[i].bytes, bytes_of_str(REASON_DECODE)))
            continue;
        error_fill(err, SQLSTATE_DATA_EXCEPTION, "%.*s",
                   BYTES_ARG(columns[DEAD_LETTER_ERROR].values[i].bytes));
        if (rows > 1)
            error_detail(err, "That is in row %" PRId64 " of %zu, none of which is stored.",
                         columns[DEAD_LETTER_OFFSET].values[i].i + 1, rows);
        return false;
    }
    return true;
}

/* A request that is refused leaves the tracker as it was. */
static bool decode(Webhook *webhook, RecordList records, Delivery *delivery, Error *err) {
    Tracker before = webhook->tracker;
    PartitionClock only = before.partitions.len ? *before.partitions.items : (PartitionClock){0};
    bool ok =
        records_decode(webhook->decoder, records.items, records.len, delivery, err) == records.len;
    for (size_t i = 0; ok && i < delivery->dead_letters.len; i++)
        ok = check_letters(&delivery->dead_letters.items[i], records.len, err);
    if (ok) return true;
    webhook->tracker = before;
    if (before.partitions.len) *before.partitions.items = only;
    return false;
}

static WebhookOutcome dropped(const Webhook *webhook, Error *err) {
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "source \"%s\" is not taking input",
               webhook->object->name);
    return WEBHOOK_DROPPED;
}

/* Takes the delivery. */
static WebhookOutcome store(Webhook *webhook, RecordList records, Delivery *delivery,
                            const Cancel *cancel, Error *err) {
    mutex_lock(&webhook->mutex);
    if (!decode(webhook, records, delivery, err)) {
        mutex_unlock(&webhook->mutex);
        delivery->release(delivery);
        return WEBHOOK_MALFORMED;
    }
    uint64_t end = webhook->delivered += records.len;
    Buf position = {.arena = &delivery->arena};
    tracker_announce(&webhook->tracker, &webhook->time, webhook->object->id, delivery);
    buf_put_uint(&position, end);
    tracker_encode(&webhook->tracker, &position);
    delivery->position = buf_bytes(&position);
    bool queued = webhook->host.deliver(webhook->host.context, delivery);
    mutex_unlock(&webhook->mutex);
    if (!queued) return dropped(webhook, err);
    bool settled = webhook->host.flush(webhook->host.context, cancel, err);
    if ((uint64_t)durable_counts(webhook).messages >= end) return WEBHOOK_DURABLE;
    if (settled) return dropped(webhook, err);
    error_detail(err, "The request may or may not be stored.");
    return WEBHOOK_IN_DOUBT;
}

/* A request continues one trace, however many rows it has. */
static void note_arrival(const Webhook *webhook, const WebhookRequest *request, Arrival arrival,
                         size_t rows, Delivery *delivery) {
    arrival_add(&arrival, arrival.received_at_us, (int64_t)rows, &delivery->arena);
    Record headed = {.timestamp_ms = -1,
                     .partition = -1,
                     .header_count = (uint32_t)request->headers.len,
                     .headers = request->headers.items};
    if (webhook->host.is_tracing) arrival_find_parents(&arrival, &headed, 1, &delivery->arena);
    arrival.with_parent *= arrival.records;
    delivery->arrival = arrival;
}

WebhookOutcome webhook_post(Source *source, const WebhookRequest *request, const Cancel *cancel,
                            Error *err) {
    Webhook *webhook = (Webhook *)source;
    const Object *object = webhook->object;
    assert(source->connector == &webhook_connector);
    Arrival arrival = arrival_now();
    if (!request_check_passes(&webhook->check, request, cancel)) {
        error_fill(err, SQLSTATE_CHECK_VIOLATION, "the request failed the source's check");
        return WEBHOOK_FAILED_CHECK;
    }
    if (object_option(object, SOURCE_PAUSED)) {
        error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "source \"%s\" is paused",
                   object->name);
        return WEBHOOK_UNAVAILABLE;
    }
    Delivery *delivery = delivery_new();
    Record whole = whole_record(webhook, request, &delivery->arena);
    RecordList records = {0};
    bool ok = true;
    if (object_option(object, WEBHOOK_JSON_ARRAY))
        ok = split_json(whole, &delivery->arena, &records, err);
    else
        list_push(&delivery->arena, &records, whole);
    note_arrival(webhook, request, arrival, records.len, delivery);
    if (ok && records.len) return store(webhook, records, delivery, cancel, err);
    delivery->release(delivery);
    return ok ? WEBHOOK_DURABLE : records.len > ROWS_MAX ? WEBHOOK_TOO_LARGE : WEBHOOK_MALFORMED;
}

static void webhook_close(Source *source) {
    Webhook *webhook = (Webhook *)source;
    list_free(&webhook->tracker.partitions);
    arena_release(&webhook->arena);
    object_release(webhook->object);
    free(webhook);
}

static Source *webhook_start(const Catalog *catalog, const Object *object, Bytes position,
                             SourceHost host, Error *err) {
    Webhook *webhook = mem_alloc(sizeof *webhook);
    *webhook = (Webhook){.base = {&webhook_connector},
                         .object = object_retain(object),
                         .host = host,
                         .time = event_time_of(object)};
    webhook->delivered = read_position(position, &webhook->tracker);
    if (webhook->time.column >= 0) tracker_grow(&webhook->tracker, 1);
    webhook->decoder = records_open(catalog, object, host.pool, NULL, &webhook->arena, err);
    if (webhook->decoder) records_track(webhook->decoder, &webhook->tracker);
    if (webhook->decoder &&
        request_check_open(catalog, object, &webhook->arena, &webhook->check, err))
        return &webhook->base;
    webhook_close(&webhook->base);
    return NULL;
}

static SourceStatus webhook_status(Source *source, Arena *arena) {
    const Webhook *webhook = (Webhook *)source;
    SourceStatus status = durable_counts(webhook);
    status.status = object_option(webhook->object, SOURCE_PAUSED) ? "paused" : "running";
    return status;
}

/* It has no thread to stop, and whatever has been acknowledged has been delivered. */
static void webhook_interrupt(Source *source) {}
static bool webhook_catch_up(Source *source, const Cancel *cancel, Error *err) { return true; }

const Connector webhook_connector = {WEBHOOK_CONNECTOR, webhook_start,  webhook_interrupt,
                                     webhook_close,     webhook_status, webhook_catch_up};
