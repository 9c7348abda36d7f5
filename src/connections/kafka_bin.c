#include "connections/kafka_bin.h"

#define INTERCEPTOR "freshet"
#define LARGE_RESPONSE_BYTES (64 * KB)
#define MOST_BYTES (16 * MB)

/* About what librdkafka allocates for a message, and how much of that comes before its address. */
enum { OVERHEAD_BYTES = 320, HEAD_BYTES = 128 };
enum { PREFETCH_AHEAD = 4 };

static rd_kafka_resp_err_t on_response(rd_kafka_t *handle, int fd, const char *broker, int32_t id,
                                       int16_t api, int16_t version, int32_t request, size_t size,
                                       int64_t round_trip, rd_kafka_resp_err_t code, void *bin) {
    if (size >= LARGE_RESPONSE_BYTES) ((KafkaBin *)bin)->is_unpacking = true;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_request(rd_kafka_t *handle, int fd, const char *broker, int32_t id,
                                      int16_t api, int16_t version, int32_t request, size_t size,
                                      void *bin) {
    ((KafkaBin *)bin)->is_unpacking = false;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_new(rd_kafka_t *handle, const rd_kafka_conf_t *conf, void *bin,
                                  char *reason, size_t reason_size) {
    rd_kafka_resp_err_t code =
        rd_kafka_interceptor_add_on_request_sent(handle, INTERCEPTOR, on_request, bin);
    if (code) return code;
    return rd_kafka_interceptor_add_on_response_received(handle, INTERCEPTOR, on_response, bin);
}

void kafka_bin_attach(KafkaBin *bin, rd_kafka_conf_t *conf) {
    rd_kafka_conf_interceptor_add_on_new(conf, INTERCEPTOR, on_new, bin);
}

static size_t cost(const rd_kafka_message_t *message) {
    return OVERHEAD_BYTES + message->key_len + message->len;
}

static void destroy_last(KafkaBin *bin) {
    rd_kafka_message_t **last = &bin->messages.items[--bin->messages.len];
    if (bin->messages.len >= PREFETCH_AHEAD)
        for (int at = -HEAD_BYTES; at < OVERHEAD_BYTES - HEAD_BYTES; at += 64)
            __builtin_prefetch((const char *)last[-PREFETCH_AHEAD] + at, 1);
    bin->bytes -= cost(*last);
    rd_kafka_message_destroy(*last);
}

void kafka_bin_add(KafkaBin *bin, rd_kafka_message_t *const *messages, size_t count) {
    for (size_t i = 0; i < count; i++) {
        list_push(NULL, &bin->messages, messages[i]);
        bin->bytes += cost(messages[i]);
    }
    /* Under steady pressure the oldest would stay for good, and pin their fetches. */
    if (bin->bytes > MOST_BYTES) kafka_bin_empty(bin);
    while (bin->messages.len && !bin->is_unpacking) destroy_last(bin);
}

void kafka_bin_empty(KafkaBin *bin) {
    while (bin->messages.len) destroy_last(bin);
    list_free(&bin->messages);
}
