/* It has a client of its own, with short time-outs, because closing one waits for its commits. The
 * admin API would not wait, but can abort the process when the group's coordinator goes away. */
#include "sources/kafka_progress.h"

#include "base/log.h"

/* Brokers forget the offsets of a group with no members unless they are committed again. */
#define REFRESH_NS (600 * NS_PER_SECOND)

/* An idle client still wakes its threads, so one that has had nothing to send for this long goes.
 */
#define LINGER_NS (5 * NS_PER_SECOND)

/* The first tries may fail only because the group's coordinator is not ready. */
enum { FAILURES_BEFORE_WARNING = 5 };

struct KafkaProgress {
    Arena arena;
    const KafkaConfig *config;
    const char *topic, *group;
    KafkaClient *client;
    rd_kafka_queue_t *answers;
    bool is_waiting;
    uint64_t sent;      /* The hash of the position that was last sent, */
    int64_t expires_ns; /* and when to send it again. */
    int64_t sent_ns;
    int failures; /* In a row. */
};

const char *kafka_group_id(const Object *source, Arena *arena) {
    return arena_printf(arena, "%sfreshet-%u", object_option_text(source, SOURCE_GROUP_PREFIX, ""),
                        source->id);
}

KafkaProgress *kafka_progress_open(const KafkaConfig *config, const Object *source) {
    KafkaProgress *progress = mem_zalloc(sizeof *progress);
    progress->config = config;
    progress->topic = object_option(source, SOURCE_TOPIC)->value;
    progress->group = kafka_group_id(source, &progress->arena);
    return progress;
}

static void close_client(KafkaProgress *progress) {
    if (progress->answers) rd_kafka_queue_destroy(progress->answers);
    kafka_close(progress->client);
    progress->answers = NULL;
    progress->client = NULL;
}

void kafka_progress_close(KafkaProgress *progress) {
    close_client(progress);
    arena_release(&progress->arena);
    free(progress);
}

static void note_failure(KafkaProgress *progress, const char *reason) {
    progress->expires_ns = 0;
    if (++progress->failures == FAILURES_BEFORE_WARNING)
        log_event(LOG_LEVEL_WARNING, LOG_FIELDS("kafka_client"),
                  "could not commit offsets for lag monitors, as Kafka group \"%s\": %s",
                  progress->group, reason);
}

static bool open_client(KafkaProgress *progress, Error *err) {
    const KafkaSetting settings[] = {
        {"group.id", progress->group},
        {"session.timeout.ms", "500"}, /* How long a commit waits for a coordinator. */
        {"socket.timeout.ms", "2000"},
        {NULL, NULL}};
    progress->client = kafka_open(progress->config, settings, NULL, err);
    if (progress->client) progress->answers = rd_kafka_queue_new(kafka_handle(progress->client));
    return progress->client;
}

static void take_answer(KafkaProgress *progress) {
    rd_kafka_poll(kafka_handle(progress->client), 0);
    rd_kafka_event_t *event = rd_kafka_queue_poll(progress->answers, 0);
    if (!event) return;
    progress->is_waiting = false;
    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    const rd_kafka_topic_partition_list_t *list = rd_kafka_event_topic_partition_list(event);
    for (int i = 0; !code && list && i < list->cnt; i++) code = list->elems[i].err;
    rd_kafka_event_destroy(event);
    if (code)
        note_failure(progress, rd_kafka_err2str(code));
    else
        progress->failures = 0;
}

static void send_offsets(KafkaProgress *progress, const KafkaPosition *position) {
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    for (size_t p = 0; p < position->partitions.len; p++)
        if (position->partitions.items[p].next >= 0)
            rd_kafka_topic_partition_list_add(list, progress->topic, (int32_t)p)->offset =
                position->partitions.items[p].next;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (list->cnt)
        code = rd_kafka_commit_queue(kafka_handle(progress->client), list, progress->answers, NULL,
                                     NULL);
    progress->is_waiting = list->cnt && !code;
    rd_kafka_topic_partition_list_destroy(list);
    if (code) note_failure(progress, rd_kafka_err2str(code));
}

void kafka_progress_commit(KafkaProgress *progress, Bytes position) {
    if (progress->client) take_answer(progress);
    uint64_t hash = bytes_hash(position);
    int64_t now = clock_monotonic_ns();
    if (!position.len || progress->is_waiting) return;
    if (hash == progress->sent && now < progress->expires_ns) {
        if (now > progress->sent_ns + LINGER_NS) close_client(progress);
        return;
    }
    progress->sent_ns = now;
    progress->sent = hash;
    progress->expires_ns = now + REFRESH_NS;
    KafkaPosition decoded;
    Error err;
    if (kafka_position_decode(position, &decoded, &err) &&
        (progress->client || open_client(progress, &err)))
        send_offsets(progress, &decoded);
    else
        note_failure(progress, err.message);
    kafka_position_release(&decoded);
}
