#include "engine/latency/recorder.h"

#include "base/instrumentation.h"
#include "catalog/time_options.h"
#include "engine/latency/meter.h"
#include "engine/latency/otlp.h"

#include <stdio.h>

enum { LINKS_WAITING_MAX = 256, PASSAGES_KEPT = 64 };

/* A sink, or one subscriber to one relation. */
typedef struct Follower {
    Account *account; /* NULL once the relation is dropped. */
    PassageList waiting;
    TraceLinkList links;
    /* It may confirm a tick before the tick thread has counted it. */
    int64_t confirmed, confirmed_ns;
} Follower;

struct Account {
    ObjectId id;
    char name[SPAN_OBJECT_SIZE]; /* Set with the budget by the tick thread, whose are current. */
    bool is_sink;
    Meter meter;
    Follower sink;
    LIST(Follower *) subscribers;
};

struct Audience {
    Recorder *recorder;
    int64_t confirmed;
    size_t count;
    Follower followers[];
};

bool latency_is_measured(const Object *object) {
    return object->kind == OBJECT_SOURCE || object->kind == OBJECT_TABLE ||
           (object->stored && object->plan.len);
}

static int64_t budget_ms(const Object *object) {
    return object_duration_ms(object, OPTION_LATENCY_BUDGET, 0);
}

static void describe(Account *account, const Object *object) {
    snprintf(account->name, sizeof account->name, "%s", object->name);
    account->meter.budget_us = budget_ms(object) * 1000;
}

static Account *find_account(const Recorder *recorder, ObjectId id, size_t *place) {
    *place = 0;
    for (size_t end = recorder->accounts.len; *place < end;) {
        size_t middle = (*place + end) / 2;
        Account *account = recorder->accounts.items[middle];
        if (account->id == id) return account;
        if (account->id < id)
            *place = middle + 1;
        else
            end = middle;
    }
    return NULL;
}

static Account *account_of(Recorder *recorder, const Object *object) {
    size_t place;
    Account *account = find_account(recorder, object->id, &place);
    if (account) return account;
    account = mem_alloc(sizeof *account);
    *account = (Account){object->id, .is_sink = object->kind == OBJECT_SINK, .sink = {account}};
    list_push(NULL, &recorder->accounts, account);
    Account **at = recorder->accounts.items + place;
    memmove(at + 1, at, (recorder->accounts.len - 1 - place) * sizeof(Account *));
    *at = account;
    return account;
}

static void release_follower(Follower *follower) {
    list_free(&follower->waiting);
    list_free(&follower->links);
    follower->account = NULL;
}

static void free_account(Account *account) {
    for (size_t i = 0; i < account->subscribers.len; i++)
        release_follower(account->subscribers.items[i]);
    list_free(&account->subscribers);
    release_follower(&account->sink);
    meter_release(&account->meter);
    free(account);
}

static void settle_passages(Follower *follower) {
    Account *account = follower->account;
    PassageList *waiting = &follower->waiting;
    size_t done = 0;
    for (; done < waiting->len && waiting->items[done].tick < follower->confirmed; done++)
        (account->is_sink ? meter_count_sunk : meter_count_sent)(
            &account->meter, &waiting->items[done], follower->confirmed_ns);
    waiting->len -= done;
    if (done) memmove(waiting->items, waiting->items + done, waiting->len * sizeof(Passage));
    if (!waiting->len && waiting->cap > PASSAGES_KEPT) list_free(waiting);
}

static void settle_links(Follower *follower, Tracer *tracer) {
    TraceLinkList *links = &follower->links;
    size_t done = 0;
    for (; done < links->len && links->items[done].tick < follower->confirmed; done++)
        tracer_add_delivery(tracer, &links->items[done], follower->account->name,
                            follower->confirmed_ns);
    links->len -= done;
    if (done) memmove(links->items, links->items + done, links->len * sizeof(TraceLink));
}

static void settle(const Recorder *recorder, Follower *follower) {
    settle_passages(follower);
    settle_links(follower, recorder->tracer);
}

static void expect(const Recorder *recorder, Follower *follower, const Wave *wave) {
    for (size_t i = 0; i < wave->passages.len; i++)
        passages_add_waiting(&follower->waiting, &wave->passages.items[i]);
    for (size_t i = 0; i < wave->links.len && follower->links.len < LINKS_WAITING_MAX; i++)
        list_push(NULL, &follower->links, wave->links.items[i]);
    if (wave->passages.items->tick < follower->confirmed) settle(recorder, follower);
}

static void count_wave(const Recorder *recorder, Account *account, const Wave *wave,
                       bool has_changed) {
    for (size_t i = 0; !account->is_sink && i < wave->passages.len; i++)
        meter_count_published(&account->meter, &wave->passages.items[i]);
    if (!has_changed) return;
    if (account->is_sink) expect(recorder, &account->sink, wave);
    for (size_t i = 0; i < account->subscribers.len; i++)
        expect(recorder, account->subscribers.items[i], wave);
}

static void expire(Recorder *recorder, int64_t now_ns) {
    for (size_t i = 0; i < recorder->accounts.len; i++)
        meter_expire(&recorder->accounts.items[i]->meter, now_ns);
    recorder->expire_at_ns = now_ns + METER_SLICE_NS;
}

void recorder_count(Recorder *recorder, const TickTrace *trace) {
    mutex_lock(&recorder->mutex);
    for (size_t r = 0; r < trace->reaches.len; r++) {
        const Reach *reach = &trace->reaches.items[r];
        Account *account = account_of(recorder, reach->object);
        if (!*account->name) describe(account, reach->object);
        for (size_t first = 0; first < trace->waves.len; first += 64)
            for (uint64_t bits = reach->waves[first / 64]; bits; bits &= bits - 1)
                count_wave(recorder, account, &trace->waves.items[first + __builtin_ctzll(bits)],
                           reach->has_changed);
    }
    if (trace->published_ns >= recorder->expire_at_ns) expire(recorder, trace->published_ns);
    mutex_unlock(&recorder->mutex);
}

void recorder_follow_catalog(Recorder *recorder, const Catalog *catalog) {
    size_t kept = 0;
    mutex_lock(&recorder->mutex);
    for (size_t i = 0; i < recorder->accounts.len; i++) {
        Account *account = recorder->accounts.items[i];
        const Object *object = catalog_get(catalog, account->id);
        if (!object) {
            free_account(account);
            continue;
        }
        describe(account, object);
        recorder->accounts.items[kept++] = account;
    }
    recorder->accounts.len = kept;
    mutex_unlock(&recorder->mutex);
}

static void confirm(const Recorder *recorder, Follower *follower, int64_t tick, int64_t now_ns) {
    if (!follower->account || tick <= follower->confirmed) return;
    follower->confirmed = tick;
    follower->confirmed_ns = now_ns;
    settle(recorder, follower);
}

void recorder_confirm(Recorder *recorder, const Object *sink, int64_t tick) {
    if (!INSTRUMENTED) return;
    int64_t now_ns = clock_monotonic_ns();
    mutex_lock(&recorder->mutex);
    confirm(recorder, &account_of(recorder, sink)->sink, tick, now_ns);
    mutex_unlock(&recorder->mutex);
}

static bool follows(const Audience *audience, const Account *account) {
    for (size_t i = 0; i < audience->count; i++)
        if (audience->followers[i].account == account) return true;
    return false;
}

Audience *audience_open(Recorder *recorder, const Catalog *catalog, const Object *const *relations,
                        size_t count) {
    Audience *audience = mem_zalloc(sizeof *audience + count * sizeof(Follower));
    audience->recorder = recorder;
    mutex_lock(&recorder->mutex);
    for (size_t i = 0; i < count; i++) {
        const Object *object = relations[i];
        if (!latency_is_measured(object)) object = catalog_get(catalog, object->parent);
        if (!object) continue;
        Account *account = account_of(recorder, object);
        if (follows(audience, account)) continue;
        Follower *follower = &audience->followers[audience->count++];
        follower->account = account;
        list_push(NULL, &account->subscribers, follower);
    }
    mutex_unlock(&recorder->mutex);
    return audience;
}

void audience_confirm(Audience *audience, int64_t tick) {
    if (!INSTRUMENTED || tick <= audience->confirmed) return;
    audience->confirmed = tick;
    int64_t now_ns = clock_monotonic_ns();
    mutex_lock(&audience->recorder->mutex);
    for (size_t i = 0; i < audience->count; i++)
        confirm(audience->recorder, &audience->followers[i], tick, now_ns);
    mutex_unlock(&audience->recorder->mutex);
}

static void leave(Follower *follower) {
    Account *account = follower->account;
    if (!account) return;
    Follower **place = account->subscribers.items;
    while (*place != follower) place++;
    *place = account->subscribers.items[--account->subscribers.len];
    release_follower(follower);
}

void audience_close(Audience *audience) {
    if (!audience) return;
    mutex_lock(&audience->recorder->mutex);
    for (size_t i = 0; i < audience->count; i++) leave(&audience->followers[i]);
    mutex_unlock(&audience->recorder->mutex);
    free(audience);
}

static void report_account(Account *account, LatencyReport *out) {
    int64_t now_ns = clock_monotonic_ns();
    for (size_t i = 0; i < account->sink.waiting.len; i++)
        meter_count_overdue(&account->meter, &account->sink.waiting.items[i], now_ns);
    meter_report(&account->meter, now_ns, out);
}

bool recorder_report(Recorder *recorder, const Object *object, LatencyReport *out) {
    if (!latency_is_measured(object)) return false;
    *out = (LatencyReport){object->kind == OBJECT_SINK ? STAGE_SUBSCRIBER_TOTAL : STAGE_COUNT,
                           .budget_ms = budget_ms(object)};
    size_t place;
    mutex_lock(&recorder->mutex);
    Account *account = find_account(recorder, object->id, &place);
    if (account) report_account(account, out);
    mutex_unlock(&recorder->mutex);
    return true;
}

void recorder_release(Recorder *recorder) {
    for (size_t i = 0; i < recorder->accounts.len; i++) free_account(recorder->accounts.items[i]);
    list_free(&recorder->accounts);
    tracer_close(recorder->tracer);
}
