#include "connections/kafka_topic.h"

#include "values/utf8.h"

enum { DESCRIBE_TIMEOUT_MS = 2000 };

struct KafkaTopic {
    Arena arena;
    KafkaClient *client;
    rd_kafka_topic_t *handle;
    const char *name;
    const char *purpose;
};

KafkaTopic *kafka_topic_open(const KafkaConfig *config, const char *name, const Cancel *stop,
                             Error *err) {
    /* A peek fetches as little as it can, and does not hold up the next request. Its queue is not
     * made short: librdkafka's own markers would fill that, and the fetch would not start. */
    static const KafkaSetting settings[] = {
        {"fetch.wait.max.ms", "5"}, {"max.partition.fetch.bytes", "1024"}, {NULL, NULL}};
    return kafka_topic_open_with(config, settings, name, stop, err);
}

KafkaTopic *kafka_topic_open_with(const KafkaConfig *config, const KafkaSetting *extra,
                                  const char *name, const Cancel *stop, Error *err) {
    KafkaTopic *topic = mem_zalloc(sizeof *topic);
    topic->name = name;
    topic->purpose = arena_printf(&topic->arena, "read Kafka topic \"%s\"", name);
    topic->client = kafka_open(config, extra, stop, err);
    if (topic->client) {
        topic->handle = rd_kafka_topic_new(kafka_handle(topic->client), name, NULL);
        if (topic->handle) return topic;
        error_fill(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid Kafka topic \"%s\"", name);
    }
    kafka_topic_close(topic);
    return NULL;
}

void kafka_topic_close(KafkaTopic *topic) {
    if (!topic) return;
    if (topic->handle) rd_kafka_topic_destroy(topic->handle);
    kafka_close(topic->client);
    arena_release(&topic->arena);
    free(topic);
}

typedef struct CountRequest {
    rd_kafka_topic_t *topic;
    rd_kafka_resp_err_t answer;
    size_t count;
} CountRequest;

static rd_kafka_resp_err_t try_count(rd_kafka_t *handle, void *arg, int timeout_ms) {
    CountRequest *request = arg;
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(handle, false, request->topic, &metadata, timeout_ms);
    if (code) return code;
    request->answer = metadata->topic_cnt ? metadata->topics[0].err : RD_KAFKA_RESP_ERR__PARTIAL;
    if (!request->answer) request->count = (size_t)metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    return request->answer == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE ? request->answer : code;
}

static bool count_partitions(KafkaTopic *topic, const Cancel *cancel, size_t *count, Error *err) {
    CountRequest request = {topic->handle};
    if (!kafka_request(topic->client, topic->purpose, try_count, &request, cancel, err))
        return false;
    *count = request.count;
    if (request.answer == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return error_set(err, SQLSTATE_UNDEFINED_OBJECT, "Kafka topic \"%s\" does not exist",
                         topic->name);
    return !request.answer || error_set(err, SQLSTATE_CONNECTION_EXCEPTION, "could not %s: %s",
                                        topic->purpose, rd_kafka_err2str(request.answer));
}

bool kafka_topic_check(const KafkaConfig *config, const char *name, const Cancel *cancel,
                       Error *err) {
    KafkaTopic *topic = kafka_topic_open(config, name, NULL, err);
    if (!topic) return false;
    size_t count;
    kafka_fail_fast(topic->client);
    bool ok = count_partitions(topic, cancel, &count, err);
    kafka_topic_close(topic);
    return ok;
}

rd_kafka_topic_t *kafka_topic_handle(const KafkaTopic *topic) { return topic->handle; }

static rd_kafka_queue_t *partition_queue(const KafkaTopic *topic, int32_t partition) {
    return rd_kafka_queue_get_partition(kafka_handle(topic->client), topic->name, partition);
}

bool kafka_topic_start_consuming(KafkaTopic *topic, int32_t partition, int64_t offset) {
    rd_kafka_queue_t *queue = partition_queue(topic, partition);
    if (queue) {
        rd_kafka_queue_forward(queue, NULL); /* The last stop had it discard everything. */
        rd_kafka_queue_destroy(queue);
    }
    return !rd_kafka_consume_start(topic->handle, partition, offset);
}

void kafka_topic_stop_consuming(KafkaTopic *topic, int32_t partition) {
    rd_kafka_queue_t *queue = partition_queue(topic, partition);
    rd_kafka_consume_stop(topic->handle, partition);
    kafka_discard_partition_queue(topic->client, queue);
}

typedef struct CreateRequest {
    rd_kafka_queue_t *answers;
    rd_kafka_event_t *answer;
} CreateRequest;

static rd_kafka_resp_err_t try_answer(rd_kafka_t *handle, void *arg, int timeout_ms) {
    CreateRequest *request = arg;
    request->answer = rd_kafka_queue_poll(request->answers, timeout_ms);
    return request->answer ? RD_KAFKA_RESP_ERR_NO_ERROR : RD_KAFKA_RESP_ERR__TIMED_OUT;
}

/* NULL if the topic now exists, whoever made it. */
static const char *creation_refusal(rd_kafka_event_t *answer) {
    if (rd_kafka_event_error(answer)) return rd_kafka_event_error_string(answer);
    size_t count;
    const rd_kafka_topic_result_t **results =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(answer), &count);
    rd_kafka_resp_err_t code = count ? rd_kafka_topic_result_error(results[0]) : 0;
    if (!code || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) return NULL;
    const char *reason = rd_kafka_topic_result_error_string(results[0]);
    return reason && utf8_is_valid(bytes_of_str(reason)) ? reason : rd_kafka_err2str(code);
}

static bool create_topic(KafkaTopic *topic, const KafkaTopicSpec *spec, Error *err) {
    rd_kafka_t *handle = kafka_handle(topic->client);
    const char *purpose = arena_printf(&topic->arena, "create Kafka topic \"%s\"", topic->name);
    char reason[256];
    rd_kafka_NewTopic_t *wanted =
        rd_kafka_NewTopic_new(topic->name, spec->partitions, spec->replicas, reason, sizeof reason);
    if (!wanted)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "could not %s: %s", purpose,
                         reason);
    for (const KafkaSetting *setting = spec->settings; setting && setting->property; setting++)
        rd_kafka_NewTopic_set_config(wanted, setting->property, setting->value);
    CreateRequest request = {rd_kafka_queue_new(handle)};
    rd_kafka_CreateTopics(handle, &wanted, 1, NULL, request.answers);
    bool ok = kafka_request(topic->client, purpose, try_answer, &request, NULL, err);
    const char *refusal = ok ? creation_refusal(request.answer) : NULL;
    if (refusal)
        error_fill(err, SQLSTATE_CONNECTION_EXCEPTION, "could not %s: %s", purpose, refusal);
    rd_kafka_event_destroy(request.answer);
    rd_kafka_queue_destroy(request.answers);
    rd_kafka_NewTopic_destroy(wanted);
    return ok && !refusal;
}

/* A broker hears of a new topic a moment after its creator does. */
static rd_kafka_resp_err_t try_find(rd_kafka_t *handle, void *arg, int timeout_ms) {
    rd_kafka_resp_err_t code = try_count(handle, arg, timeout_ms);
    return code ? code : ((CountRequest *)arg)->answer;
}

bool kafka_topic_require(KafkaTopic *topic, const KafkaTopicSpec *spec, Error *err) {
    size_t count;
    if (count_partitions(topic, NULL, &count, err)) return true;
    return spec && error_is(err, SQLSTATE_UNDEFINED_OBJECT) && create_topic(topic, spec, err) &&
           kafka_request(topic->client, topic->purpose, try_find, &(CountRequest){topic->handle},
                         NULL, err);
}

typedef struct OffsetsRequest {
    const char *topic;
    int64_t timestamp_ms;
    OffsetList *out;
} OffsetsRequest;

static rd_kafka_resp_err_t try_offsets(rd_kafka_t *handle, void *arg, int timeout_ms) {
    OffsetsRequest *request = arg;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    for (size_t p = 0; p < request->out->len; p++)
        rd_kafka_topic_partition_list_add(list, request->topic, (int32_t)p)->offset =
            request->timestamp_ms;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(handle, list, timeout_ms);
    for (int i = 0; !code && i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *answer = &list->elems[i];
        request->out->items[answer->partition] = answer->offset;
        code = answer->err;
        if (!code && request->timestamp_ms < 0 && answer->offset < 0)
            code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    }
    rd_kafka_topic_partition_list_destroy(list);
    return code;
}

static bool list_offsets(KafkaTopic *topic, size_t count, int64_t timestamp_ms,
                         const Cancel *cancel, Arena *arena, OffsetList *out, Error *err) {
    *out = (OffsetList){ARENA_ARRAY(arena, int64_t, count), count, count};
    OffsetsRequest request = {topic->name, timestamp_ms, out};
    return kafka_request(topic->client, topic->purpose, try_offsets, &request, cancel, err);
}

bool kafka_topic_ends(KafkaTopic *topic, const Cancel *cancel, Arena *arena, OffsetList *out,
                      Error *err) {
    size_t count;
    return count_partitions(topic, cancel, &count, err) &&
           list_offsets(topic, count, RD_KAFKA_OFFSET_END, cancel, arena, out, err);
}

bool kafka_topic_offsets(KafkaTopic *topic, size_t count, int64_t timestamp_ms, Arena *arena,
                         OffsetList *out, Error *err) {
    return list_offsets(topic, count, timestamp_ms, NULL, arena, out, err);
}

typedef struct PeekRequest {
    KafkaTopic *topic;
    int32_t partition;
    int64_t offset;
    rd_kafka_message_t *found;
} PeekRequest;

static rd_kafka_resp_err_t try_peek(rd_kafka_t *handle, void *arg, int timeout_ms) {
    PeekRequest *request = arg;
    if (!kafka_topic_start_consuming(request->topic, request->partition, request->offset))
        return rd_kafka_last_error();
    rd_kafka_message_t *message =
        rd_kafka_consume(request->topic->handle, request->partition, timeout_ms);
    kafka_topic_stop_consuming(request->topic, request->partition);
    if (!message) return RD_KAFKA_RESP_ERR__TIMED_OUT;
    rd_kafka_resp_err_t code = message->err;
    if (!code && message->offset == request->offset)
        request->found = message;
    else
        rd_kafka_message_destroy(message);
    bool is_absent =
        code == RD_KAFKA_RESP_ERR__PARTITION_EOF || code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET;
    return is_absent ? RD_KAFKA_RESP_ERR_NO_ERROR : code;
}

bool kafka_topic_peek(KafkaTopic *topic, int32_t partition, int64_t offset,
                      rd_kafka_message_t **out, Error *err) {
    PeekRequest request = {topic, partition, offset};
    bool ok = kafka_request(topic->client, topic->purpose, try_peek, &request, NULL, err);
    *out = request.found;
    return ok;
}

static const char *described_setting(rd_kafka_event_t *event, const char *name) {
    if (!event || rd_kafka_event_error(event)) return NULL;
    size_t count;
    const rd_kafka_ConfigResource_t **resources = rd_kafka_DescribeConfigs_result_resources(
        rd_kafka_event_DescribeConfigs_result(event), &count);
    if (!count) return NULL;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resources[0], &count);
    for (size_t i = 0; i < count; i++)
        if (!strcmp(rd_kafka_ConfigEntry_name(entries[i]), name))
            return rd_kafka_ConfigEntry_value(entries[i]);
    return NULL;
}

const char *kafka_topic_setting(KafkaTopic *topic, const char *name, Arena *arena) {
    rd_kafka_t *handle = kafka_handle(topic->client);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    rd_kafka_ConfigResource_t *resource =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic->name);
    rd_kafka_DescribeConfigs(handle, &resource, 1, NULL, queue);
    rd_kafka_event_t *event = rd_kafka_queue_poll(queue, DESCRIBE_TIMEOUT_MS);
    const char *value = described_setting(event, name);
    if (value) value = arena_strdup(arena, value);
    rd_kafka_event_destroy(event);
    rd_kafka_ConfigResource_destroy(resource);
    rd_kafka_queue_destroy(queue);
    return value;
}

bool kafka_topic_may_compact(KafkaTopic *topic) {
    Arena arena = {0};
    const char *policy = kafka_topic_setting(topic, "cleanup.policy", &arena);
    bool may_compact = !policy || strstr(policy, "compact");
    arena_release(&arena);
    return may_compact;
}
