/* The simulation's command line. */
#include "disk.h"
#include "planted.h"
#include "seed.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const char usage[] =
    "usage: simulate MODE FIRST_SEED COUNT [-v] [BUG]\n"
    "  random   lives that end in random faults\n"
    "  sweep    a crash before each sync of one life, in turn\n"
    "  scripted clock jumps, a merge on a full disk, and views that cannot be loaded\n"
    "  repeat   checks that a seed does exactly the same twice\n"
    "  planted  checks that each planted bug is caught within those seeds\n"
    "-v prints each step and the server's log. BUG is the name of one to plant.\n";

static bool report(const char *mode, uint64_t seed) {
    printf("FAILED: %s\nTo repeat it: simulate %s %" PRIu64 " 1 -v %s\n", world->violation, mode,
           seed, planted_bug ? bug_names[planted_bug] : "");
    return false;
}

static bool run_random(uint64_t first, uint64_t end) {
    bool ok = true;
    for (uint64_t seed = first; seed < end; seed++) ok &= seed_run(seed) || report("random", seed);
    return ok;
}

static bool run_sweep(uint64_t first, uint64_t end) {
    for (uint64_t seed = first; seed < end; seed++) {
        bool has_sync = true;
        for (int sync = 1; has_sync; sync++)
            if (!seed_crash_at(seed, sync, &has_sync)) return report("sweep", seed);
    }
    return true;
}

static bool run_scripted(uint64_t first, uint64_t end) {
    for (uint64_t seed = first; seed < end; seed++)
        if (!seed_run_scenarios(seed)) return report("scripted", seed);
    return true;
}

static bool run_repeat(uint64_t first, uint64_t end) {
    for (uint64_t seed = first; seed < end; seed++) {
        if (!seed_run(seed)) return report("random", seed);
        uint64_t history = world->history;
        if (seed_run(seed) && world->history == history) continue;
        snprintf(world->violation, sizeof world->violation, "the second run differed");
        return report("repeat", seed);
    }
    return true;
}

/* A seed counts only if it passes without the bug. */
static bool catches(Bug bug, uint64_t first, uint64_t end) {
    for (uint64_t seed = first; seed < end; seed++) {
        planted_bug = bug;
        bool is_caught = !seed_run(seed);
        planted_bug = NO_BUG;
        if (!is_caught) continue;
        printf("%s: caught by seed %" PRIu64 ": %s\n", bug_names[bug], seed, world->violation);
        return run_random(seed, seed + 1);
    }
    printf("FAILED: %s was not caught\n", bug_names[bug]);
    return false;
}

static bool run_planted(uint64_t first, uint64_t end) {
    bool ok = true;
    for (Bug bug = NO_BUG + 1; bug < BUG_COUNT; bug++) ok &= catches(bug, first, end);
    return ok;
}

typedef struct Mode {
    const char *name;
    bool (*run)(uint64_t first, uint64_t end);
    bool prints_tally;
} Mode;

static const Mode modes[] = {{"random", run_random, true},
                             {"sweep", run_sweep, true},
                             {"scripted", run_scripted},
                             {"repeat", run_repeat},
                             {"planted", run_planted}};

static void print_tally(const Tally *tally) {
#define SHOW(field) printf("  %-20s %" PRId64 "\n", #field, tally->field)
    SHOW(lives), SHOW(power_cuts), SHOW(kills), SHOW(crashes_at_syncs), SHOW(shutdowns);
    SHOW(failed_syncs), SHOW(failed_writes), SHOW(failed_allocations);
    SHOW(full_disks), SHOW(clock_jumps), SHOW(acknowledged), SHOW(refused), SHOW(in_doubt);
    SHOW(reads), SHOW(views_verified), SHOW(checkpoints), SHOW(spills), SHOW(large_merges);
}

static bool take_option(const char *option) {
    if (!strcmp(option, "-v")) return is_verbose = true;
    for (planted_bug = NO_BUG + 1; planted_bug < BUG_COUNT; planted_bug++)
        if (!strcmp(option, bug_names[planted_bug])) return true;
    return false;
}

static const Mode *parse(int count, char **arguments) {
    for (int i = 4; i < count; i++)
        if (!take_option(arguments[i])) return NULL;
    for (size_t i = 0; count >= 4 && atol(arguments[3]) > 0 && i < COUNT_OF(modes); i++)
        if (!strcmp(arguments[1], modes[i].name)) return &modes[i];
    return NULL;
}

int main(int count, char **arguments) {
    const Mode *mode = parse(count, arguments);
    char root[] = "/tmp/freshet-simulation-XXXXXX";
    setlinebuf(stdout);
    if (!mode) return fputs(usage, stderr), 2;
    if (!mkdtemp(root)) return perror(root), 2;
    uint64_t first = strtoull(arguments[2], NULL, 10), seeds = strtoull(arguments[3], NULL, 10);
    seeds_prepare(root);
    bool ok = mode->run(first, first + seeds);
    disk_wipe();
    rmdir(root);
    printf("simulate %s %" PRIu64 " %" PRIu64 ": %s\n", mode->name, first, seeds,
           ok ? "passed" : "FAILED");
    if (mode->prints_tally) print_tally(&world->tally);
    return !ok;
}
