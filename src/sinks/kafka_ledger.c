#include "sinks/kafka_ledger.h"

#include "sinks/kafka_options.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

enum { POLL_MS = 100, FIRST_WINDOW = 32, WINDOW_GROWTH = 8, UUID_TEXT_BYTES = 37 };

#define QUIET_NS (2 * NS_PER_SECOND)
#define PATIENCE_NS (90 * NS_PER_SECOND) /* An abandoned transaction ends before this. */

/* The generation under which this process last opened a sink. It outlives the connector. */
typedef struct Claim {
    char uuid[UUID_TEXT_BYTES];
    int64_t generation;
} Claim;

static Mutex claims_mutex;
static LIST(Claim) claims;

/* Returns the sink's generation so far, or 0, and raises it to `generation`. */
static int64_t note_claim(const Object *sink, int64_t generation) {
    Claim claim = {0};
    snprintf(claim.uuid, sizeof claim.uuid, "%s", object_option(sink, SINK_UUID)->value);
    mutex_lock(&claims_mutex);
    size_t at = 0;
    while (at < claims.len && strcmp(claims.items[at].uuid, claim.uuid) != 0) at++;
    if (at == claims.len) list_push(NULL, &claims, claim);
    int64_t before = claims.items[at].generation;
    claims.items[at].generation = MAX(before, generation);
    mutex_unlock(&claims_mutex);
    return before;
}

/* One search for the sink's last record. */
typedef struct Search {
    const SinkHost *host;
    const char *name;
    Bytes key;
    Arena arena;
    KafkaTopic *topic;
    bool is_reported;
    KafkaLedger found; /* Its generation is 0 until it is. */
} Search;

static Search search_for(const SinkHost *host) {
    return (Search){host, object_option(host->object, KAFKA_SINK_PROGRESS_TOPIC)->value,
                    bytes_of_str(object_option(host->object, SINK_UUID)->value)};
}

static bool take_record(Search *search, const rd_kafka_message_t *message, Error *err) {
    if (!bytes_equal(bytes_of(message->key, message->key_len), search->key)) return true;
    json_t *json = json_loadb(message->len ? message->payload : "", message->len, 0, NULL);
    json_int_t timestamp, position, checksum, messages, generation;
    bool ok = json &&
              !json_unpack(json, "{sIsIsIsIsI}", "timestamp", &timestamp, "position", &position,
                           "checksum", &checksum, "messages", &messages, "generation", &generation);
    json_decref(json);
    if (ok) search->found = (KafkaLedger){{timestamp, position, checksum}, messages, generation};
    return ok || error_set(err, SQLSTATE_DATA_CORRUPTED,
                           "the record at offset %" PRId64 " of progress topic \"%s\" is damaged",
                           message->offset, search->name);
}

/* Sets `next` to the offset below which all has been seen. */
static bool take_message(Search *search, const rd_kafka_message_t *message, int64_t *next,
                         Error *err) {
    if (message->err && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
        return error_set(err, SQLSTATE_CONNECTION_EXCEPTION,
                         "could not read progress topic \"%s\": %s", search->name,
                         rd_kafka_message_errstr(message));
    *next = message->offset + !message->err;
    return message->err || take_record(search, message, err);
}

static bool keep_waiting(Search *search, int64_t since, Error *err) {
    int64_t quiet = clock_monotonic_ns() - since;
    if (quiet >= QUIET_NS) {
        error_fill(err, SQLSTATE_CONNECTION_EXCEPTION,
                   "waiting for a broker, or for another sink's transaction to end, in progress "
                   "topic \"%s\"",
                   search->name);
        if (!search->is_reported) search->host->report(search->host->context, err);
        search->is_reported = true;
    }
    return quiet < PATIENCE_NS && cancel_check(search->host->stop, err);
}

static bool read_window(Search *search, int64_t next, int64_t end, Error *err) {
    if (!kafka_topic_start_consuming(search->topic, 0, next))
        return error_set(err, SQLSTATE_CONNECTION_EXCEPTION, "could not read progress topic \"%s\"",
                         search->name);
    bool ok = true;
    for (int64_t since = clock_monotonic_ns(); ok && next < end;) {
        rd_kafka_message_t *message =
            rd_kafka_consume(kafka_topic_handle(search->topic), 0, POLL_MS);
        if (!message) {
            ok = keep_waiting(search, since, err);
            continue;
        }
        ok = take_message(search, message, &next, err);
        rd_kafka_message_destroy(message);
        since = clock_monotonic_ns();
    }
    kafka_topic_stop_consuming(search->topic, 0);
    return ok;
}

/* Backwards in growing windows, since the record is usually near the end. */
static bool read_back(Search *search, KafkaTopic *topic, int64_t end, Error *err) {
    OffsetList starts;
    if (!kafka_topic_offsets(topic, 1, RD_KAFKA_OFFSET_BEGINNING, &search->arena, &starts, err))
        return false;
    search->topic = topic;
    for (int64_t window = FIRST_WINDOW; end > starts.items[0] && !search->found.generation;
         window *= WINDOW_GROWTH) {
        int64_t from = MAX(starts.items[0], end - window);
        if (!read_window(search, from, end, err)) return false;
        end = from;
    }
    return true;
}

/* Reads back from where `asked`, which may be `topic`, is told that the topic ends. */
static bool find_last(Search *search, KafkaTopic *topic, KafkaTopic *asked, Error *err) {
    OffsetList ends;
    bool ok = kafka_topic_ends(asked, NULL, &search->arena, &ends, err) &&
              read_back(search, topic, ends.items[0], err);
    arena_release(&search->arena);
    return ok;
}

/* This look does not wait for open transactions, since our own may be among them. */
bool kafka_ledger_check(KafkaTopic *topic, const SinkHost *host, SinkProgress known, Error *err) {
    static const KafkaSetting settings[] = {
        {"cleanup.policy", "compact"}, {"segment.bytes", "16777216"}, {NULL, NULL}};
    KafkaTopicSpec spec = {1, (int)object_option_int(host->object, KAFKA_SINK_REPLICAS, -1),
                           settings};
    Search search = search_for(host);
    if (!kafka_topic_require(topic, known.timestamp ? NULL : &spec, err) ||
        !find_last(&search, topic, topic, err))
        return false;
    int64_t ours = note_claim(host->object, 0);
    if (!ours || search.found.generation <= ours)
        return sink_progress_is_before(search.found.progress, known) ||
               host->accepts(host->context, search.found.progress, err);
    error_fill(err, SQLSTATE_OBJECT_IN_USE, "another server has taken over this sink");
    error_hint(err, "It runs on a copy of this data directory. Drop the sink on one of the two.");
    return false;
}

/* Another sink's open transaction hides all that follows it, perhaps our last record too. So this
 * reads back from the true end, which waits for such transactions. */
static bool find_very_last(Search *search, KafkaTopic *topic, const KafkaConfig *config,
                           Error *err) {
    static const KafkaSetting dirty[] = {{"isolation.level", "read_uncommitted"}, {NULL, NULL}};
    KafkaTopic *asked = kafka_topic_open_with(config, dirty, search->name, search->host->stop, err);
    bool ok = asked && find_last(search, topic, asked, err);
    kafka_topic_close(asked);
    return ok;
}

bool kafka_ledger_claim(KafkaTopic *topic, const KafkaConfig *config, const SinkHost *host,
                        SinkProgress known, KafkaProducer *producer, KafkaLedger *out, Error *err) {
    Search search = search_for(host);
    if (!find_very_last(&search, topic, config, err)) return false;
    *out = search.found;
    if (sink_progress_is_before(out->progress, known)) {
        error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "progress topic \"%s\" has lost this sink's last record", search.name);
        error_hint(err, "Drop the sink and create it again.");
        return false;
    }
    note_claim(host->object, ++out->generation);
    return kafka_ledger_commit(out, host->object, producer, err);
}

bool kafka_ledger_commit(const KafkaLedger *ledger, const Object *sink, KafkaProducer *producer,
                         Error *err) {
    char value[200];
    snprintf(value, sizeof value,
             "{\"timestamp\":%" PRId64 ",\"position\":%" PRId64 ",\"checksum\":%" PRId64
             ",\"messages\":%" PRId64 ",\"generation\":%" PRId64 "}",
             ledger->progress.timestamp, ledger->progress.position, ledger->progress.checksum,
             ledger->messages, ledger->generation);
    KafkaMessage record = {object_option(sink, KAFKA_SINK_PROGRESS_TOPIC)->value, 0,
                           bytes_of_str(object_option(sink, SINK_UUID)->value),
                           bytes_of_str(value)};
    return kafka_producer_send(producer, &record, err) && kafka_producer_commit(producer, err);
}
