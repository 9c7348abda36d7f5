#include "scenarios.h"

#include "base/log.h"
#include "client.h"
#include "disk.h"
#include "engine/core/core.h"
#include "engine/core/manifest.h"
#include "engine/system.h"
#include "engine/webhook.h"
#include "scheduler.h"

#include <unistd.h>

#define HOUR_NS (3600 * NS_PER_SECOND)

static Client client;
static Error err;

static void require(bool ok) {
    if (!ok) violation("%s", err.message);
}

static void start(const char *data_dir) {
    scheduler_expect_progress(5 * HOUR_NS);
    Engine *engine = engine_open(&(EngineConfig){data_dir, 1, 256 * KB}, &err);
    require(engine);
    client = client_open(engine);
}

static void stop(bool checkpoint) {
    client_close(&client);
    engine_close(client.engine, checkpoint);
}

static void expect(const char *sql, const char *row) {
    client_read(&client, "%s", sql);
    const char *found = client.rows.len == 1 ? client.rows.items[0] : "not one row";
    if (strcmp(found, row) != 0) violation("%s: gave %s, not %s", sql, found, row);
}

static void expect_error(const char *sql, const char *sqlstate, const char *words) {
    if (client_try(&client, sqlstate, "%s", sql)) violation("%s: did not fail", sql);
    if (!strstr(client.err.message, words)) violation("%s: said %s", sql, client.err.message);
}

/* Nothing tells the engine, which has a second to notice. */
static void jump(int hours) {
    world->wall_offset_ns += hours * HOUR_NS;
    scheduler_sleep(2 * NS_PER_SECOND);
}

static void post(int words) {
    client_read(&client, "SELECT 'hook'::regclass::oid");
    Buf body = {.arena = &client.arena};
    while (words--) buf_printf(&body, "%08x", roll(INT32_MAX));
    WebhookRequest request = {bytes_of(buf_cstr(&body), body.len)};
    ObjectId hook = (ObjectId)atol(client.rows.items[0]);
    require(engine_post(client.engine, hook, &request, NULL, &err) == WEBHOOK_DURABLE);
}

void scenario_clock(const char *data_dir) {
    static const char counts[] = "SELECT (SELECT count(*) FROM recent), count(*) FROM hook";
    scheduler_start();
    start(data_dir);
    client_read(&client, "CREATE TABLE t (at timestamptz);"
                         "CREATE MATERIALIZED VIEW recent AS "
                         "  SELECT * FROM t WHERE at > now() - INTERVAL '1 hour';"
                         "CREATE SOURCE hook FROM WEBHOOK BODY FORMAT TEXT "
                         "  WITH (RETAIN ROWS FOR '1 hour');"
                         "INSERT INTO t VALUES (now())");
    post(1);
    jump(-100);
    expect(counts, "1, 1");
    jump(100);
    expect(counts, "1, 1");

    jump(24);
    expect(counts, "0, 0");
    int64_t ahead = graph_tick(&client.engine->graph);

    /* Nothing comes back, and the view's time stays a day ahead of the row that is added. */
    jump(-24);
    client_read(&client, "INSERT INTO t VALUES (now())");
    post(1);
    stop(false);
    start(data_dir);
    expect(counts, "0, 1");
    expect("SELECT count(*) FROM t WHERE at > now() - INTERVAL '1 hour'", "2");
    jump(23);
    expect(counts, "0, 1");
    int64_t crept_ms = graph_tick(&client.engine->graph) - ahead;
    if (crept_ms <= 0 || crept_ms > 10) violation("time moved by %lld ms", (long long)crept_ms);

    /* Once the clock has caught up, time goes on. */
    jump(1);
    client_read(&client, "INSERT INTO t VALUES (now())");
    expect(counts, "1, 1");
    jump(2);
    expect(counts, "0, 0");
    stop(true);
    _exit(EXIT_SUCCESS);
}

/* The log has reserved enough for the batches, but their merge is too large for memory. */
void scenario_failed_merge(const char *data_dir) {
    static const char totals[] = "SELECT count(*), sum(length(body)) FROM hook";
    scheduler_start();
    start(data_dir);
    client_read(&client, "CREATE SOURCE hook FROM WEBHOOK BODY FORMAT TEXT");
    disk_set_room(0);
    for (int i = 0; i < 9; i++) post(10000);
    scheduler_sleep(NS_PER_SECOND);
    if (!log_count(LOG_LEVEL_WARNING)) violation("no merge was reported to have failed");
    expect(totals, "9, 720000");

    disk_set_room(SIZE_MAX);
    scheduler_sleep(11 * NS_PER_SECOND);
    int64_t merges = world->tally.large_merges, warnings = log_count(LOG_LEVEL_WARNING);
    post(10000);
    scheduler_sleep(NS_PER_SECOND);
    if (world->tally.large_merges == merges || log_count(LOG_LEVEL_WARNING) != warnings)
        violation("the merge was not done again");
    stop(false);
    start(data_dir);
    expect(totals, "10, 800000");
    _exit(EXIT_SUCCESS);
}

static const Object *find(const Catalog *catalog, const char *name) {
    return catalog_resolve(catalog, &(IdList){0}, "public", name);
}

/* The newest version is saved again, so that its checksums hold. */
static void spoil_plans(Engine *engine) {
    const Catalog *catalog = engine_catalog(engine);
    uint64_t version = engine->graph.catalog_version;
    Catalog *spoiled = catalog_copy(catalog), *previous = catalog_new();
    Object *cut = object_clone(find(catalog, "cut")), *newer = object_clone(find(catalog, "newer"));
    cut->plan.len /= 2;
    *(uint8_t *)newer->plan.ptr = UINT8_MAX;
    catalog_put(spoiled, cut);
    catalog_put(spoiled, newer);
    system_add_objects(previous);
    require(catalog_file_save(engine->catalog_file, version, previous, spoiled, &err));
}

static void lose_state(Engine *engine) {
    Manifest manifest;
    ObjectId id = find(engine_catalog(engine), "lost")->id;
    require(manifest_read(engine->store, &client.arena, &manifest, &err));
    const SavedRelation *saved = manifest.relations.items;
    while (saved->id != id) saved++;
    store_discard(engine->store, saved->spines.items[0].runs.items[0]);
    require(store_collect(engine->store, &err));
}

static void expect_suspended(const char *view, const char *sqlstate, const char *reason) {
    Arena arena = {0};
    expect_error(arena_printf(&arena, "SELECT * FROM %s", view), sqlstate, reason);
    expect_error(arena_printf(&arena, "SELECT * FROM over_%s", view), sqlstate, reason);
    expect(arena_printf(&arena,
                        "SELECT status, error LIKE '%%%s%%' FROM freshet_catalog.views "
                        "WHERE name = '%s'",
                        reason, view),
           "suspended, t");
    arena_release(&arena);
}

void scenario_unloadable_views(const char *data_dir) {
    static const char *const views[] = {"fine", "cut", "newer", "lost"};
    static const char query[] = "SELECT sum(n) FROM t";
    scheduler_start();
    start(data_dir);
    client_read(&client, "CREATE TABLE t AS SELECT 1 AS n");
    for (size_t i = 0; i < COUNT_OF(views); i++)
        client_read(&client,
                    "CREATE MATERIALIZED VIEW %s AS %s;"
                    "CREATE MATERIALIZED VIEW over_%s AS SELECT max(sum) FROM %s",
                    views[i], query, views[i], views[i]);
    client_read(&client, "CHECKPOINT");
    spoil_plans(client.engine);
    lose_state(client.engine);
    for (int round = 0; round < 3; round++) {
        stop(round == 2);
        start(data_dir);
        client_read(&client, "INSERT INTO t VALUES (1)");
        expect_suspended("cut", SQLSTATE_DATA_CORRUPTED, "stored plan is malformed");
        expect_suspended("newer", SQLSTATE_FEATURE_NOT_SUPPORTED, "unknown format");
        expect_suspended("lost", SQLSTATE_DATA_CORRUPTED, "is missing");
    }
    expect("SELECT * FROM over_fine", "4");
    client_read(&client, "SELECT * FROM freshet_catalog.operators");
    client_read(&client, "SELECT * FROM freshet_catalog.definitions");
    client_read(&client, "DROP MATERIALIZED VIEW cut, lost CASCADE");
    client_read(&client, "CREATE OR REPLACE MATERIALIZED VIEW newer AS %s", query);
    stop(false);
    start(data_dir);
    expect("SELECT * FROM over_newer", "4");
    expect("SELECT count(*) FROM freshet_catalog.views WHERE status = 'running'", "4");
    _exit(EXIT_SUCCESS);
}
