#include "events.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <time.h>

enum {
    ROUND = 50, /* Events: one person, then the auctions, then bids. */
    ROUND_AUCTIONS = 3,
    FIRST_ID = 1000,
    LEAD = 10,      /* An event may name one of the next so many people or auctions. */
    HOT_SPAN = 100, /* One id in so many is hot, until the next comes. */
    ACTIVE_PEOPLE = 1000,
    OPEN_AUCTIONS = 100,
    CHANNELS = 10000,
};

typedef struct Random {
    uint64_t state;
} Random;

/* SplitMix64. */
static uint64_t draw(Random *random) {
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static Random random_for(uint64_t seed, int64_t number) {
    Random random = {seed};
    random.state = draw(&random) + (uint64_t)number;
    return (Random){draw(&random)};
}

static int64_t below(Random *random, int64_t limit) {
    return (int64_t)((draw(random) >> 32) * (uint64_t)limit >> 32);
}

#define CHOOSE(random, words) (words)[below(random, sizeof(words) / sizeof *(words))]

__attribute__((format(printf, 2, 3))) static void put(Event *event, const char *format, ...) {
    va_list args;
    va_start(args, format);
    event->len +=
        (size_t)vsnprintf(event->json + event->len, sizeof event->json - event->len, format, args);
    va_end(args);
    assert(event->len < sizeof event->json);
}

static void put_time(Event *event, const char *field, int64_t ms) {
    static time_t cached_second = -1;
    static char text[24];
    if (ms / 1000 != cached_second) {
        struct tm parts;
        cached_second = ms / 1000;
        strftime(text, sizeof text, "%F %T", gmtime_r(&cached_second, &parts));
    }
    put(event, ",\"%s\":\"%s.%03d\"", field, text, (int)(ms % 1000));
}

static void put_letters(Event *event, Random *random, int64_t count) {
    assert(event->len + (size_t)count < sizeof event->json);
    while (count--) event->json[event->len++] = (char)('a' + below(random, 26));
}

/* Three or more characters, fewer than `limit`. One in 13 of the inner ones is `gap`. */
static int64_t put_words(Event *event, Random *random, int64_t limit, char gap) {
    int64_t count = 3 + below(random, limit - 3);
    char *text = event->json + event->len;
    put_letters(event, random, count);
    for (int64_t i = 1; i < count - 1; i++)
        if (!below(random, 13)) text[i] = gap;
    return count;
}

/* Ends the event with `average` bytes of padding, give or take a fifth. */
static void finish(Event *event, Random *random, int64_t average) {
    put_time(event, "date_time", event->time_ms);
    put(event, ",\"extra\":\"");
    put_letters(event, random, average - average / 5 + below(random, average / 5 * 2 + 1));
    put(event, "\"}");
}

/* In cents, spread evenly over six orders of magnitude. */
static int64_t price(Random *random) {
    return llround(100 * pow(10, 6 * ldexp((double)(draw(random) >> 11), -53)));
}

/* Once in `odds` one of the `recent` up to number `last`, or of the next few; else the hot one. */
static int64_t some_id(Random *random, int64_t last, int64_t recent, int odds, int hot_offset) {
    if (below(random, odds)) return FIRST_ID + last / HOT_SPAN * HOT_SPAN + hot_offset;
    int64_t first = MAX(last + 1 - recent, 0);
    return FIRST_ID + first + below(random, last + 1 - first + LEAD);
}

static void make_person(Event *event, Random *random, int64_t round) {
    static const char *const first_names[] = {"Ada",   "Bruno", "Chen",  "Dara", "Emil", "Farah",
                                              "Goran", "Hana",  "Idris", "June", "Kofi"};
    static const char *const last_names[] = {"Alder",  "Birch", "Cedar",  "Hazel", "Juniper",
                                             "Linden", "Maple", "Spruce", "Willow"};
    static const char *const cities[] = {"Phoenix",  "Los Angeles", "San Francisco", "Boise",
                                         "Portland", "Bend",        "Redmond",       "Seattle",
                                         "Kent",     "Cheyenne"};
    static const char *const states[] = {"AZ", "CA", "ID", "OR", "WA", "WY"};
    enum { BYTES = 200, USUAL_BYTES = 60 };
    put(event, "{\"id\":%" PRId64 ",\"name\":\"%s", FIRST_ID + round, CHOOSE(random, first_names));
    put(event, " %s\",\"email_address\":\"", CHOOSE(random, last_names));
    put_words(event, random, 7, '.');
    put(event, "@");
    put_words(event, random, 5, '-');
    put(event, ".test\",\"credit_card\":\"");
    for (int i = 0; i < 4; i++) put(event, "%s%04" PRId64, i ? " " : "", below(random, 10000));
    put(event, "\",\"city\":\"%s", CHOOSE(random, cities));
    put(event, "\",\"state\":\"%s\"", CHOOSE(random, states));
    finish(event, random, BYTES - USUAL_BYTES);
}

/* It lasts, on average, as long as OPEN_AUCTIONS more take to open. */
static void make_auction(Event *event, Random *random, int64_t number, int64_t rate) {
    enum { BYTES = 500, FIXED_BYTES = 48, FIRST_CATEGORY = 10, CATEGORIES = 5 };
    int64_t horizon_ms = INT64_C(1000) * OPEN_AUCTIONS * ROUND / ROUND_AUCTIONS / rate;
    put(event, "{\"id\":%" PRId64 ",\"item_name\":\"", FIRST_ID + number);
    int64_t size = FIXED_BYTES + put_words(event, random, 20, ' ');
    put(event, "\",\"description\":\"");
    size += put_words(event, random, 100, ' ');
    int64_t initial = price(random);
    put(event, "\",\"initial_bid\":%" PRId64 ",\"reserve\":%" PRId64, initial,
        initial + price(random));
    put_time(event, "expires", event->time_ms + 1 + below(random, MAX(2 * horizon_ms, 1)));
    put(event, ",\"seller\":%" PRId64,
        some_id(random, number / ROUND_AUCTIONS, ACTIVE_PEOPLE, 4, 0));
    put(event, ",\"category\":%" PRId64, FIRST_CATEGORY + below(random, CATEGORIES));
    finish(event, random, BYTES - size);
}

/* Half of the bids come through four hot channels. Each channel has one address. */
static void put_channel(Event *event, Random *random) {
    static const char *const hot[] = {"Google", "Facebook", "Baidu", "Apple"};
    int64_t number = below(random, 2) ? CHANNELS + below(random, 4) : below(random, CHANNELS);
    if (number < CHANNELS)
        put(event, ",\"channel\":\"channel-%" PRId64, number);
    else
        put(event, ",\"channel\":\"%s", hot[number - CHANNELS]);
    Random address = random_for(0, number);
    put(event, "\",\"url\":\"https://www.nexmark.test");
    for (int i = 0; i < 3; i++) {
        put(event, "/");
        put_words(event, &address, 5, '_');
    }
    put(event, "/item.htm?query=1");
    if (number < CHANNELS && below(&address, 10))
        put(event, "&channel_id=%" PRId64, below(&address, INT32_MAX));
    put(event, "\"");
}

static void make_bid(Event *event, Random *random, int64_t round) {
    enum { BYTES = 100, FIXED_BYTES = 32 };
    int64_t auction = some_id(random, (round + 1) * ROUND_AUCTIONS - 1, OPEN_AUCTIONS + 1, 2, 0);
    int64_t bidder = some_id(random, round, ACTIVE_PEOPLE, 4, 1);
    put(event, "{\"auction\":%" PRId64 ",\"bidder\":%" PRId64 ",\"price\":%" PRId64, auction,
        bidder, price(random));
    put_channel(event, random);
    finish(event, random, BYTES - FIXED_BYTES);
}

void event_make(Event *event, const Workload *workload, int64_t number) {
    Random random = random_for(workload->seed, number);
    int64_t round = number / ROUND, place = number % ROUND;
    event->kind = !place ? PERSON : place <= ROUND_AUCTIONS ? AUCTION : BID;
    event->time_ms = workload->start_ms + number * 1000 / workload->rate;
    event->len = 0;
    if (event->kind == PERSON)
        make_person(event, &random, round);
    else if (event->kind == AUCTION)
        make_auction(event, &random, round * ROUND_AUCTIONS + place - 1, workload->rate);
    else
        make_bid(event, &random, round);
}

void event_make_closing(Event *event, Kind kind, int64_t time_ms) {
    static const char *const openings[] = {
        [PERSON] = "\"id\":-1",
        [AUCTION] = "\"id\":-2,\"seller\":-3",
        [BID] = "\"auction\":-4,\"bidder\":-5,\"price\":0,\"channel\":\"\",\"url\":\"a/b/c/d/e/f\"",
    };
    *event = (Event){.kind = kind, .time_ms = time_ms};
    put(event, "{%s", openings[kind]);
    put_time(event, "date_time", time_ms);
    put(event, ",\"extra\":\"\"}");
}
