#include "dataflow/hot_keys.h"

#include "base/split_mix.h"
#include "base/thread.h"
#include "values/utf8.h"

enum { SLOTS = 32, PERIOD_MS = 30000, LISTED_MAX = 10, TEXT_MAX = 200 };
#define SHARE_MIN 0.01

/* A period's first rows are all sampled. Then the gaps widen with the rows seen, so that a trickle
 * is measured as well as a flood, and a flood costs next to nothing. */
enum { ROWS_PER_GAP = 128, GAP_MAX = 2048 };

typedef struct Slot {
    uint64_t hash;
    int64_t count; /* With what it took over from the key that it evicted, */
    int64_t own;   /* and without. */
    char *text;    /* Made at the second sighting, which most keys never get. */
} Slot;

typedef struct Period {
    int64_t number, rows;
    Slot slots[SLOTS];
} Period;

struct HotKeys {
    /* The adder's own: */
    int64_t period_end_ms;
    size_t skip; /* Rows to pass before the next sample, */
    size_t gap;  /* which stands for so many. */
    uint64_t random;
    Period *current;

    Mutex mutex;
    Period periods[2];
};

HotKeys *hot_keys_new(void) { return mem_zalloc(sizeof(HotKeys)); }

static void clear_period(Period *period, int64_t number) {
    for (size_t i = 0; i < SLOTS; i++) free(period->slots[i].text);
    *period = (Period){number};
}

void hot_keys_free(HotKeys *keys) {
    if (!keys) return;
    for (size_t p = 0; p < COUNT_OF(keys->periods); p++) clear_period(&keys->periods[p], 0);
    free(keys);
}

static void begin_period(HotKeys *keys, int64_t now_ms) {
    int64_t number = now_ms / PERIOD_MS;
    keys->period_end_ms = (number + 1) * PERIOD_MS;
    keys->current = &keys->periods[number & 1];
    keys->skip = 0;
    keys->gap = 1;
    mutex_lock(&keys->mutex);
    clear_period(keys->current, number);
    mutex_unlock(&keys->mutex);
}

static uint64_t hash_key(const Batch *rows, size_t row, SortKeyList key) {
    Buf bytes = {0};
    for (size_t k = 0; k < key.len; k++) {
        const Vec *vec = &rows->columns[key.items[k].column];
        key_put(&bytes, vec->type, (SortKey){0}, vec->nulls[row] ? NULL : &vec->values[row]);
    }
    uint64_t hash = bytes_hash(buf_bytes(&bytes));
    buf_free(&bytes);
    return hash;
}

static char *print_key(const Batch *rows, size_t row, SortKeyList key) {
    Arena arena = {0};
    Batch columns = {rows->len, key.len, ARENA_ARRAY(&arena, Vec, key.len)};
    for (size_t k = 0; k < key.len; k++) columns.columns[k] = rows->columns[key.items[k].column];
    Buf text = {.arena = &arena};
    batch_print_row(&columns, row, &(TextStyle){0}, &text);
    if (text.len > TEXT_MAX) {
        text.len = utf8_clip(buf_bytes(&text), TEXT_MAX);
        buf_str(&text, "...");
    }
    char *copy = mem_strdup(buf_cstr(&text));
    arena_release(&arena);
    return copy;
}

/* The key's slot, or else the one that it should take over. */
static Slot *find_slot(Period *period, uint64_t hash) {
    Slot *least = period->slots;
    for (Slot *slot = period->slots; slot < period->slots + SLOTS; slot++) {
        if (slot->hash == hash || !slot->count) return slot;
        if (slot->count < least->count) least = slot;
    }
    return least;
}

static void sample(HotKeys *keys, const Batch *rows, size_t row, SortKeyList key) {
    Period *period = keys->current;
    uint64_t hash = hash_key(rows, row, key);
    Slot *slot = find_slot(period, hash);
    bool is_known = slot->count && slot->hash == hash;
    char *text = !is_known ? NULL : slot->text ? slot->text : print_key(rows, row, key);
    int64_t gap = (int64_t)keys->gap;
    mutex_lock(&keys->mutex);
    if (!is_known) free(slot->text);
    *slot = (Slot){hash, slot->count + gap, (is_known ? slot->own : 0) + gap, text};
    period->rows += gap;
    mutex_unlock(&keys->mutex);
    /* Random, so that it cannot fall in step with a pattern in the rows. */
    size_t widest = MIN(1 + (size_t)period->rows / ROWS_PER_GAP * 2, (size_t)GAP_MAX);
    keys->gap = 1 + split_mix(&keys->random) % widest;
}

void hot_keys_add(HotKeys *keys, const Batch *rows, SortKeyList key, int64_t now_ms) {
    if (UNLIKELY(now_ms >= keys->period_end_ms || !keys->current)) begin_period(keys, now_ms);
    size_t row = keys->skip;
    for (; row < rows->len; row += keys->gap) sample(keys, rows, row, key);
    keys->skip = row - rows->len;
}

static int compare_slots(const void *a, const void *b) {
    const Slot *x = a, *y = b;
    return x->own != y->own ? (x->own < y->own) - (x->own > y->own)
                            : (x->hash > y->hash) - (x->hash < y->hash);
}

/* Adds a period's slots to the `len` in `sum`, and returns how many there are then. */
static size_t add_period(Slot *sum, size_t len, const Period *period) {
    for (const Slot *slot = period->slots; slot < period->slots + SLOTS && slot->count; slot++) {
        size_t at = 0;
        while (at < len && sum[at].hash != slot->hash) at++;
        if (at == len) sum[len++] = (Slot){slot->hash};
        sum[at].own += slot->own;
        if (slot->text) sum[at].text = slot->text;
    }
    return len;
}

HotKeyList hot_keys_list(HotKeys *keys, int64_t now_ms, Arena *arena) {
    HotKeyList list = {0};
    if (!keys) return list;
    Slot sum[2 * SLOTS];
    size_t len = 0;
    int64_t rows = 0;
    mutex_lock(&keys->mutex);
    for (size_t p = 0; p < COUNT_OF(keys->periods); p++) {
        if (keys->periods[p].number < now_ms / PERIOD_MS - 1) continue;
        len = add_period(sum, len, &keys->periods[p]);
        rows += keys->periods[p].rows;
    }
    qsort(sum, len, sizeof *sum, compare_slots);
    for (size_t i = 0; i < len && list.len < LISTED_MAX; i++) {
        double share = (double)sum[i].own / (double)rows;
        if (sum[i].text && share >= SHARE_MIN)
            list_push(arena, &list, (HotKey){arena_strdup(arena, sum[i].text), share});
    }
    mutex_unlock(&keys->mutex);
    return list;
}
