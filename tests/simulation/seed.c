#include "seed.h"

#include "disk.h"
#include "life.h"
#include "scenarios.h"
#include "sources.h"
#include "tables.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_OF_2030_NS (INT64_C(1893456000) * NS_PER_SECOND)

enum { LIVES = 6, OPERATIONS = 12, SWEPT_OPERATIONS = 8, REAL_SECONDS_MAX = 300 };

static char data_dir[PATH_MAX];

void seeds_prepare(const char *root) {
    world = shared_alloc(sizeof *world);
    snprintf(data_dir, sizeof data_dir, "%s/data", root);
    disk_create(root);
    tables_create();
    sources_create();
}

static void begin(uint64_t seed) {
    *world = (World){seed, .monotonic_ns = NS_PER_SECOND, .wall_offset_ns = START_OF_2030_NS,
                     .tally = world->tally};
    disk_wipe();
    tables_forget();
    sources_forget();
}

static bool fail(const char *reason, int number) {
    snprintf(world->violation, sizeof world->violation, reason, number);
    return false;
}

/* The product may stop itself only for a fault, which a full disk is not. */
static bool judge(int status, bool may_stop) {
    if (WIFSIGNALED(status)) return fail("the process died of signal %d", WTERMSIG(status));
    int code = WEXITSTATUS(status);
    if (code == EXIT_VIOLATED) return false;
    if (code != EXIT_SUCCESS && code != EXIT_CRASHED && !(code == EXIT_FAILURE && may_stop))
        return fail("the process stopped with status %d for no reason", code);
    world->tally.shutdowns += code == EXIT_SUCCESS;
    return disk_matches_files() || fail("a file was changed by a call that is not simulated", 0);
}

static bool live_as(void (*life)(const char *data_dir), Fate fate) {
    int status;
    trace("--- a new life");
    fflush(NULL);
    pid_t child = fork();
    assert(child >= 0);
    if (!child) {
        if (!is_verbose) stderr = fopen("/dev/null", "w");
        alarm(REAL_SECONDS_MAX);
        world->fate = fate;
        world->was_struck = false;
        life(data_dir);
    }
    waitpid(child, &status, 0);
    world->fate = (Fate){0};
    world->tally.lives++;
    /* Without fallocate, the disk can fill between the look at it and the append. */
    bool may_stop = world->was_struck || (fate.cannot_reserve && fate.fills_disk);
    if (!judge(status, may_stop)) return false;
    bool cuts_power = !one_in(3);
    if (WEXITSTATUS(status)) ++*(cuts_power ? &world->tally.power_cuts : &world->tally.kills);
    if (cuts_power) trace("--- the power is cut");
    if (cuts_power) disk_cut_power();
    world->monotonic_ns += roll(100) * NS_PER_MS;
    return true;
}

static bool live(Fate fate) { return live_as(life_run, fate); }

/* Often one of the first few, which are those of recovery. */
static int some_call(int most) { return 1 + roll(one_in(4) ? most / 8 : most); }

/* The catalog is synced least, so it has to be aimed at. */
static void draw_failed_sync(Fate *fate) {
    bool is_aimed = one_in(3);
    fate->ailing_file = is_aimed ? "catalog" : NULL;
    fate->fail_sync = some_call(is_aimed ? 8 : 80);
    fate->crash_after_failed_sync = one_in(2);
}

static Fate draw_fate(void) {
    Fate fate = {.operations = OPERATIONS};
    fate.fills_disk = one_in(3) || disk_room() < 100 * MB;
    fate.moves_clock = one_in(3);
    fate.cannot_reserve = one_in(6);
    fate.crash_at_end = one_in(2);
    if (one_in(3)) draw_failed_sync(&fate);
    if (one_in(4)) fate.fail_write = some_call(200);
    if (one_in(6)) fate.fail_allocation = some_call(20000);
    if (one_in(2)) fate.crash_at_sync = some_call(100);
    if (one_in(4)) fate.crash_at_change = some_call(250);
    return fate;
}

/* The second shows that what the first read was durable. */
static bool audit_twice(void) {
    disk_set_room(SIZE_MAX);
    return live((Fate){.crash_at_end = true}) && live((Fate){.crash_at_end = true});
}

bool seed_run(uint64_t seed) {
    begin(seed);
    for (int life = 0; life < LIVES; life++)
        if (!live(draw_fate())) return false;
    return audit_twice();
}

bool seed_run_scenarios(uint64_t seed) {
    static void (*const scenarios[])(const char *) = {scenario_clock, scenario_failed_merge,
                                                      scenario_unloadable_views};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        begin(seed);
        if (!live_as(scenarios[i], (Fate){0})) return false;
    }
    return true;
}

bool seed_crash_at(uint64_t seed, int sync, bool *has_sync) {
    begin(seed);
    if (!live((Fate){.crash_at_sync = sync, .operations = SWEPT_OPERATIONS})) return false;
    *has_sync = world->was_struck;
    return audit_twice();
}
