#include "sources.h"

#include "engine/webhook.h"

enum { BATCHES_MAX = 4096 };

typedef enum Standing { IN_DOUBT, STORED, ABSENT } Standing;

typedef struct Post {
    int rows;
    Standing standing;
} Post;

typedef struct Hook {
    Post posts[BATCHES_MAX];
    int post_count;
} Hook;

/* The second keeps no rows, so its log records hold only the columns that its view reads. */
static const struct {
    const char *source, *reader;
} hook_names[] = {{"posts", "posts"}, {"passing", "passed"}};

typedef struct Model {
    Hook hooks[COUNT_OF(hook_names)];
    long counted; /* The most that a reader has seen of the counter. */
} Model;

static Model *model;

void sources_create(void) { model = shared_alloc(sizeof *model); }

void sources_forget(void) { memset(model, 0, sizeof *model); }

bool sources_set_up(Client *client) {
    return client_try(
        client, NULL,
        "CREATE SOURCE IF NOT EXISTS posts (batch int, n int, pad text) "
        "FROM WEBHOOK BODY FORMAT JSON ARRAY;"
        "CREATE SOURCE IF NOT EXISTS passing (batch int, pad text, n int) "
        "FROM WEBHOOK BODY FORMAT JSON ARRAY WITH (RETAIN ROWS FOR '0');"
        "CREATE MATERIALIZED VIEW IF NOT EXISTS passed AS SELECT batch, n FROM passing;"
        "CREATE SOURCE IF NOT EXISTS counter FROM LOAD GENERATOR COUNTER "
        "(TICK INTERVAL '40 ms', BATCH SIZE 3, UP TO 100)");
}

static ObjectId find_source(Client *client, const char *name) {
    client_read(client, "SELECT coalesce(to_regclass('%s')::oid, 0)", name);
    return (ObjectId)atol(client->rows.items[0]);
}

/* Large batches do not compress, so that their runs are merged in the background and spilled. */
static void write_body(int batch, int rows, Buf *body) {
    int words = one_in(6) ? 800 : 1;
    for (int n = 1; n <= rows; n++) {
        buf_printf(body, "{\"batch\":%d,\"n\":%d,\"pad\":\"", batch, n);
        for (int i = 0; i < words; i++) buf_printf(body, "%08x", roll(INT32_MAX));
        buf_str(body, "\"}\n");
    }
}

void sources_post(Client *client) {
    int which = roll(COUNT_OF(hook_names));
    Hook *hook = &model->hooks[which];
    ObjectId source = find_source(client, hook_names[which].source);
    int batch = hook->post_count, rows = 1 + roll(50);
    Buf body = {.arena = &client->arena};
    assert(batch < BATCHES_MAX);
    write_body(batch, rows, &body);
    WebhookRequest request = {bytes_of(buf_cstr(&body), body.len)};
    Post *post = &hook->posts[hook->post_count++];
    *post = (Post){rows, IN_DOUBT};
    trace("begin: batch %d of %s", batch, hook_names[which].source);
    WebhookOutcome outcome = engine_post(client->engine, source, &request, NULL, &client->err);
    trace("%s: batch %d", outcome == WEBHOOK_DURABLE ? "done" : client->err.message, batch);
    if (outcome == WEBHOOK_DURABLE) {
        post->standing = STORED;
        world->tally.acknowledged++;
        return;
    }
    expect_disk_fault(&client->err, "posting a batch");
    if (outcome == WEBHOOK_IN_DOUBT) return;
    if (post->standing == STORED) violation("a reader saw batch %d, which was refused", batch);
    post->standing = ABSENT;
    world->tally.refused++;
}

/* The next of a row's numbers. */
static long take_number(const char **row) {
    char *end;
    long number = strtol(*row, &end, 10);
    *row = end + (*end == ',');
    return number;
}

static void check_batch(Hook *hook, const char *row, bool *is_found) {
    long batch = take_number(&row), rows = take_number(&row), distinct = take_number(&row);
    Post *post = &hook->posts[batch];
    if (post->standing == ABSENT) violation("batch %ld is there, though it was not", batch);
    if (rows != post->rows || distinct != rows)
        violation("batch %ld has %ld rows of %d, %ld distinct", batch, rows, post->rows, distinct);
    post->standing = STORED;
    is_found[batch] = true;
}

static void read_posts(Client *client, Hook *hook, const char *reader, bool has_recovered) {
    bool is_owed[BATCHES_MAX], is_found[BATCHES_MAX] = {0};
    int count = hook->post_count;
    for (int i = 0; i < count; i++) is_owed[i] = hook->posts[i].standing == STORED;
    if (find_source(client, reader)) {
        client_read(client, "SELECT batch, count(*), count(DISTINCT n) FROM %s GROUP BY 1", reader);
        for (size_t i = 0; i < client->rows.len; i++)
            check_batch(hook, client->rows.items[i], is_found);
    }
    for (int i = 0; i < count; i++) {
        if (is_found[i]) continue;
        if (is_owed[i])
            violation("batch %d of %s was acknowledged or seen, and is lost", i, reader);
        if (has_recovered) hook->posts[i].standing = ABSENT;
    }
}

static void read_counter(Client *client) {
    long before = model->counted;
    const char *row = "0, 0, 0";
    if (find_source(client, "counter")) {
        client_read(client, "SELECT count(*), count(DISTINCT counter), coalesce(max(counter), 0) "
                            "FROM counter");
        row = client->rows.items[0];
    }
    long rows = take_number(&row), distinct = take_number(&row), last = take_number(&row);
    if (rows != last || distinct != last)
        violation("the counter has %ld rows up to %ld, %ld distinct", rows, last, distinct);
    if (last < before) violation("the counter was seen at %ld, and is back at %ld", before, last);
    model->counted = MAX(model->counted, last);
}

void sources_read(Client *client, bool has_recovered) {
    for (size_t i = 0; i < COUNT_OF(hook_names); i++)
        read_posts(client, &model->hooks[i], hook_names[i].reader, has_recovered);
    read_counter(client);
}
