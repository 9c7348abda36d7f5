#include "life.h"

#include "disk.h"
#include "engine/core/core.h"
#include "scheduler.h"
#include "sources.h"
#include "tables.h"

#include <unistd.h>

#define PATIENCE_NS (120 * NS_PER_SECOND)
#define YEAR_NS (NS_PER_SECOND * 365 * 86400)
#define EARLIEST_NS (5 * YEAR_NS)
#define LATEST_NS (200 * YEAR_NS)

typedef struct Actor {
    void (*act)(Client *client, int number);
    int number;
    bool follows; /* It acts for as long as the others do. */
    Thread thread;
} Actor;

static Engine *engine;
static int leaders_left;

static void pause_for_up_to(int ms) { scheduler_sleep(roll(ms * 1000) * INT64_C(1000)); }

static void check_timestamp(void) {
    int64_t tick = graph_tick(&engine->graph);
    if (tick < world->newest_tick) violation("the timestamp went back");
    world->newest_tick = tick;
}

static void write_table(Client *client, int writer) { tables_change(client, writer); }

static void post_batch(Client *client, int number) { sources_post(client); }

static void read_something(Client *client, int number) {
    if (one_in(4))
        sources_read(client, false);
    else
        tables_read(client, roll(WRITERS));
    check_timestamp();
    world->tally.reads++;
}

static void move_clock(void) {
    static const int64_t spans_ns[] = {NS_PER_SECOND, 3600 * NS_PER_SECOND, 30 * YEAR_NS};
    int64_t jump = spans_ns[roll(COUNT_OF(spans_ns))] * (one_in(2) ? 1 : -1);
    world->wall_offset_ns = MIN(MAX(world->wall_offset_ns + jump, EARLIEST_NS), LATEST_NS);
    trace("the clock jumps by %lld s", (long long)(jump / NS_PER_SECOND));
    world->tally.clock_jumps++;
}

/* Something else takes the space, and gives it back sooner or later. */
static void fill_disk(void) {
    bool is_full = disk_room() < 100 * MB;
    disk_set_room(is_full ? SIZE_MAX : one_in(2) ? 0 : (size_t)roll(3 * MB));
    trace("the disk has %zu bytes free", disk_room());
    world->tally.full_disks += !is_full;
}

static void administer(Client *client, int number) {
    pause_for_up_to(10);
    if (world->fate.moves_clock && one_in(4)) move_clock();
    if (world->fate.fills_disk && one_in(4)) fill_disk();
    if (one_in(3)) world->tally.checkpoints += client_try(client, NULL, "CHECKPOINT");
}

static void *run_actor(void *arg) {
    const Actor *actor = arg;
    Client client = client_open(engine);
    for (int done = 0; actor->follows ? leaders_left : done < world->fate.operations; done++) {
        actor->act(&client, actor->number);
        pause_for_up_to(6);
    }
    leaders_left -= !actor->follows;
    client_close(&client);
    return NULL;
}

static void serve_clients(void) {
    Actor actors[] = {{write_table, 0},
                      {write_table, 1},
                      {post_batch},
                      {administer},
                      {read_something, .follows = true}};
    Error err;
    leaders_left = COUNT_OF(actors) - 1;
    for (Actor *actor = actors; actor < actors + COUNT_OF(actors); actor++)
        if (!thread_start(&actor->thread, "client", run_actor, actor, &err)) abort();
    for (size_t i = 0; i < COUNT_OF(actors); i++) thread_join(actors[i].thread);
}

/* With room again, writes must resume though nobody asks. */
static void await_room(void) {
    Error err;
    disk_set_room(SIZE_MAX);
    while (!engine_check_writable(engine, &err)) scheduler_sleep(100 * NS_PER_MS);
}

static void audit(Client *client, bool has_recovered) {
    check_timestamp();
    tables_audit(client);
    sources_read(client, has_recovered);
}

void life_run(const char *data_dir) {
    Error err;
    scheduler_start();
    scheduler_expect_progress(PATIENCE_NS);
    EngineConfig config = {data_dir, .workers = 1 + roll(2),
                           .memory = one_in(2) ? 256 * KB : 64 * MB};
    engine = engine_open(&config, &err);
    if (!engine) {
        expect_disk_fault(&err, "could not start");
        trace("could not start: %s", err.message);
        _exit(EXIT_CRASHED);
    }
    Client client = client_open(engine);
    audit(&client, true);
    if (world->fate.operations) {
        while (!tables_set_up(&client) || !sources_set_up(&client)) await_room();
        serve_clients();
        if (one_in(2)) await_room();
        audit(&client, false);
    }
    client_close(&client);
    if (world->fate.crash_at_end) _exit(EXIT_CRASHED);
    trace("shutting down");
    engine_close(engine, true);
    _exit(EXIT_SUCCESS);
}
