/* sources/generators/nexmark.c: the events of the NEXMark benchmark (Tucker, Tufte, Papadimos and
 * Maier), with the proportions, skew, sizes and the words that queries look for as Apache Beam and
 * Flink's suite set them. Each step is one event. Unlike there, none refers to a later one. */
#include "sources/generators/generator.h"

#include <math.h>

enum { PERSON, AUCTION, BID };

enum {
    ROUND = 50, /* Events: one person, then the auctions, then bids. */
    ROUND_AUCTIONS = 3,
    FIRST_ID = 1000,
    FIRST_CATEGORY = 10,
    CATEGORIES = 5,
    ACTIVE_PEOPLE = 1000,
    OPEN_AUCTIONS = 100,
    HOT_SPAN = 100, /* One id in so many is hot, until the next comes. */
    CHANNELS = 10000,
    PERSON_BYTES = 200,
    AUCTION_BYTES = 500,
    BID_BYTES = 100,
};

static const GeneratorTable tables[] = {
    [PERSON] = {"person",
                {{"id", TYPE_INT8},
                 {"name", TYPE_TEXT},
                 {"email_address", TYPE_TEXT},
                 {"credit_card", TYPE_TEXT},
                 {"city", TYPE_TEXT},
                 {"state", TYPE_TEXT},
                 {"date_time", TYPE_TIMESTAMP, true},
                 {"extra", TYPE_TEXT}}},
    [AUCTION] = {"auction",
                 {{"id", TYPE_INT8},
                  {"item_name", TYPE_TEXT},
                  {"description", TYPE_TEXT},
                  {"initial_bid", TYPE_INT8},
                  {"reserve", TYPE_INT8},
                  {"date_time", TYPE_TIMESTAMP, true},
                  {"expires", TYPE_TIMESTAMP},
                  {"seller", TYPE_INT8},
                  {"category", TYPE_INT8},
                  {"extra", TYPE_TEXT}}},
    [BID] = {"bid",
             {{"auction", TYPE_INT8},
              {"bidder", TYPE_INT8},
              {"price", TYPE_INT8},
              {"channel", TYPE_TEXT},
              {"url", TYPE_TEXT},
              {"date_time", TYPE_TIMESTAMP, true},
              {"extra", TYPE_TEXT}}},
};

static const char *const states[] = {"AZ", "CA", "ID", "OR", "WA", "WY"};
static const char *const cities[] = {"Bend",          "Boise",   "Cheyenne", "Kent",
                                     "Los Angeles",   "Phoenix", "Portland", "Redmond",
                                     "San Francisco", "Seattle"};
static const char *const hot_channels[] = {"Apple", "Baidu", "Facebook", "Google"};

/* Copies `pattern`, with a random letter for each % and a random digit for each #. */
static Datum fill(Step *step, const char *pattern) {
    char *text = arena_strdup(&step->delivery->arena, pattern), *at = text;
    for (; *at; at++) {
        if (*at == '%') *at = (char)('a' + step_random(step, 26));
        if (*at == '#') *at = (char)('0' + step_random(step, 10));
    }
    return (Datum){.bytes = bytes_of(text, (size_t)(at - text))};
}

/* Most of the bytes come from here, so one draw gives several. */
static Datum letters(Step *step, int64_t least, int64_t most) {
    enum { LETTER_BITS = 4, DRAW_LETTERS = 15 };
    size_t len = (size_t)(least + step_random(step, most - least + 1));
    char *text = arena_alloc(&step->delivery->arena, len + DRAW_LETTERS);
    for (size_t at = 0; at < len;) {
        int64_t bits = step_random(step, INT64_C(1) << LETTER_BITS * DRAW_LETTERS);
        for (int i = 0; i < DRAW_LETTERS; i++, bits >>= LETTER_BITS)
            text[at++] = (char)('a' + bits % (1 << LETTER_BITS));
    }
    return (Datum){.bytes = bytes_of(text, len)};
}

/* Pads an event that has `size` bytes to `average`, give or take a fifth. */
static Datum padding(Step *step, size_t size, int64_t average) {
    int64_t missing = MAX(average - (int64_t)size, 0);
    return letters(step, missing - missing / 5, missing + missing / 5);
}

/* In cents, spread evenly over six orders of magnitude. */
static int64_t price(Step *step) {
    enum { GRAINS = 1 << 30 };
    return llround(100 * pow(10, 6.0 * (double)step_random(step, GRAINS) / GRAINS));
}

/* The id of one of the `recent` that end at number `last`, once in `odds`; else the hot one. */
static Datum pick(Step *step, int64_t last, int64_t recent, int64_t odds, int64_t hot_offset) {
    int64_t number = step_random(step, odds) ? MIN(last / HOT_SPAN * HOT_SPAN + hot_offset, last)
                                             : last - step_random(step, MIN(last + 1, recent));
    return (Datum){.i = FIRST_ID + number};
}

static void add_person(Step *step, int64_t round) {
    Datum name = fill(step, "%%%%% %%%%%%%");
    Datum email = fill(step, "%%%%%%@%%%%.example");
    Datum card = fill(step, "#### #### #### ####");
    Datum city = {.bytes = STEP_CHOOSE(step, cities)};
    Datum state = {.bytes = STEP_CHOOSE(step, states)};
    size_t size = sizeof(int64_t) + name.bytes.len + email.bytes.len + card.bytes.len +
                  city.bytes.len + state.bytes.len;
    Datum id = {.i = FIRST_ID + round}, extra = padding(step, size, PERSON_BYTES);
    step_emit(step, PERSON, (Datum[]){id, name, email, card, city, state, {.i = step->time}, extra},
              1);
}

/* It lasts, on average, as long as OPEN_AUCTIONS more take to open. */
static void add_auction(Step *step, int64_t round, int64_t number) {
    int64_t horizon = generator_span(step->settings, OPEN_AUCTIONS * ROUND / ROUND_AUCTIONS);
    Datum id = {.i = FIRST_ID + number}, time = {.i = step->time};
    Datum name = letters(step, 3, 20);
    Datum description = letters(step, 3, 100);
    Datum initial = {.i = price(step)};
    Datum reserve = {.i = initial.i + price(step)};
    Datum expires = {.i = step->time + 1 + step_random(step, MAX(2 * horizon, 1))};
    Datum seller = pick(step, round, ACTIVE_PEOPLE, 4, 0);
    Datum category = {.i = FIRST_CATEGORY + step_random(step, CATEGORIES)};
    Datum extra =
        padding(step, 6 * sizeof(int64_t) + name.bytes.len + description.bytes.len, AUCTION_BYTES);
    step_emit(
        step, AUCTION,
        (Datum[]){id, name, description, initial, reserve, time, expires, seller, category, extra},
        1);
}

/* Each channel has one address. Half of the bids come through the few hot ones. */
static void choose_channel(Step *step, Datum *channel, Datum *url) {
    Arena *arena = &step->delivery->arena;
    bool is_hot = step_random(step, 2);
    int number = (int)step_random(step, is_hot ? (int64_t)COUNT_OF(hot_channels) : CHANNELS);
    const char *name = is_hot ? hot_channels[number] : arena_printf(arena, "channel-%d", number);
    Buf text = {.arena = arena};
    buf_printf(&text, "https://www.nexmark.example/a%d/b%d/%s/item.htm?query=1", number % 97,
               number % 89, name);
    if (!is_hot && number % 10) buf_printf(&text, "&channel_id=%d", number);
    channel->bytes = bytes_of_str(name);
    url->bytes = buf_bytes(&text);
}

static void add_bid(Step *step, int64_t round) {
    Datum auction = pick(step, (round + 1) * ROUND_AUCTIONS - 1, OPEN_AUCTIONS, 2, 0);
    Datum bidder = pick(step, round, ACTIVE_PEOPLE, 4, 1);
    Datum amount = {.i = price(step)}, channel, url;
    choose_channel(step, &channel, &url);
    Datum extra = padding(step, 4 * sizeof(int64_t), BID_BYTES);
    step_emit(step, BID, (Datum[]){auction, bidder, amount, channel, url, {.i = step->time}, extra},
              1);
}

static void run(Step *step) {
    int64_t round = step->number / ROUND, place = step->number % ROUND;
    if (!place)
        add_person(step, round);
    else if (place <= ROUND_AUCTIONS)
        add_auction(step, round, round * ROUND_AUCTIONS + place - 1);
    else
        add_bid(step, round);
}

const LoadGenerator nexmark_generator = {"nexmark", tables, COUNT_OF(tables), 1000, run};
