/* sources/generators/auction.c: an auction house. Each step is one auction with all its bids, and
 * the first also makes the people. */
#include "sources/generators/generator.h"
#include "values/datetime.h"

enum { ORGANIZATIONS, USERS, ACCOUNTS, AUCTIONS, BIDS };
enum { USER_COUNT = 4000, AUCTION_SECONDS = 10, OPENING_BALANCE = 10000, AMOUNT_MAX = 100 };

static const GeneratorTable tables[] = {
    [ORGANIZATIONS] = {"organizations", {{"id", TYPE_INT8}, {"name", TYPE_TEXT}}},
    [USERS] = {"users", {{"id", TYPE_INT8}, {"org_id", TYPE_INT8}, {"name", TYPE_TEXT}}},
    [ACCOUNTS] = {"accounts", {{"id", TYPE_INT8}, {"org_id", TYPE_INT8}, {"balance", TYPE_INT8}}},
    [AUCTIONS] = {"auctions",
                  {{"id", TYPE_INT8},
                   {"seller", TYPE_INT8},
                   {"item", TYPE_TEXT},
                   {"end_time", TYPE_TIMESTAMPTZ, true}}},
    [BIDS] = {"bids",
              {{"id", TYPE_INT8},
               {"buyer", TYPE_INT8},
               {"auction_id", TYPE_INT8},
               {"amount", TYPE_INT4},
               {"bid_time", TYPE_TIMESTAMPTZ, true}}},
};

static const char *const trades[] = {"Antiques", "Books", "Coins", "Maps", "Prints"};
static const char *const trees[] = {"Alder", "Birch", "Cedar", "Hazel",
                                    "Larch", "Maple", "Rowan", "Willow"};
static const char *const items[] = {"Brass Telescope", "Canoe",         "Oil Painting",
                                    "Pocket Watch",    "Record Player", "Writing Desk"};

static void add_people(Step *step) {
    enum { ORGANIZATION_COUNT = COUNT_OF(trades) * COUNT_OF(trees) };
    Arena *arena = &step->delivery->arena;
    for (int i = 0; i < ORGANIZATION_COUNT; i++) {
        const char *name = arena_printf(arena, "%s %s", trees[i / (int)COUNT_OF(trades)],
                                        trades[i % (int)COUNT_OF(trades)]);
        Datum id = {.i = i + 1};
        step_emit(step, ORGANIZATIONS, (Datum[]){id, {.bytes = bytes_of_str(name)}}, 1);
        step_emit(step, ACCOUNTS, (Datum[]){id, id, {.i = OPENING_BALANCE}}, 1);
    }
    for (int id = 1; id <= USER_COUNT; id++) {
        Bytes name = bytes_of_str(arena_printf(arena, "User %d", id));
        int64_t organization = 1 + step_random(step, ORGANIZATION_COUNT);
        step_emit(step, USERS, (Datum[]){{.i = id}, {.i = organization}, {.bytes = name}}, 1);
    }
}

static void run(Step *step) {
    if (!step->number) add_people(step);
    Datum id = {.i = step->number + 1};
    Datum seller = {.i = 1 + step_random(step, USER_COUNT)};
    Datum item = {.bytes = STEP_CHOOSE(step, items)};
    Datum end = {.i = step->time + AUCTION_SECONDS * US_PER_SECOND};
    step_emit(step, AUCTIONS, (Datum[]){id, seller, item, end}, 1);
    for (int64_t i = 0, bids = 2 + step_random(step, AUCTION_SECONDS - 2); i < bids; i++) {
        Datum buyer = {.i = 1 + step_random(step, USER_COUNT)};
        Datum amount = {.i = 1 + step_random(step, AMOUNT_MAX)};
        Datum time = {.i = step->time + i * US_PER_SECOND};
        step_emit(step, BIDS, (Datum[]){{.i = id.i * AUCTION_SECONDS + i}, buyer, id, amount, time},
                  1);
    }
}

const LoadGenerator auction_generator = {"auction", tables, COUNT_OF(tables), 1, run};
