/* functions/datetime_clock.c: reading the clock, and waiting for it. */
#include "functions/datetime.h"
#include "functions/tables.h"
#include "values/numeric.h"

#include <time.h>

#define CANCEL_CHECK_NS (10 * NS_PER_MS)
#define SLEEP_MAX_SECONDS 1e9

bool call_now(Call *call, int64_t *now) {
    *now = call->env->style.now;
    return call->env->style.has_now || error_set(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                                                 "the current time cannot be used here");
}

static int64_t wall_clock(void) { return timestamp_from_unix_us(clock_wall_us()); }

static bool transaction_start(Call *call, const Datum *args, Datum *out) {
    return call_now(call, &out->i);
}

static bool statement_start(Call *call, const Datum *args, Datum *out) {
    out->i = call->env->statement_start;
    return out->i || call_now(call, &out->i);
}

static bool logical_time(Call *call, const Datum *args, Datum *out) {
    int64_t unix_ms = call->env->tick;
    if (!unix_ms) {
        if (!statement_start(call, args, out)) return false;
        unix_ms = timestamp_to_unix_ms(out->i);
    }
    if (call->out.type.id == TYPE_NUMERIC)
        out->numeric = numeric_from_int64(unix_ms);
    else
        out->i = timestamp_from_unix_us(unix_ms * US_PER_MS);
    return true;
}

bool func_is_clock(const Func *func) {
    return func->scalar == transaction_start || func->scalar == statement_start ||
           func->scalar == logical_time;
}

static bool clock_timestamp(Call *call, const Datum *args, Datum *out) {
    out->i = wall_clock();
    return true;
}

static bool time_of_day(Call *call, const Datum *args, Datum *out) {
    int64_t now = wall_clock();
    ZoneState zone = timezone_at(call->env->style.zone, now);
    Civil civil = civil_from_timestamp(now + zone.offset * US_PER_SECOND);
    int weekday = date_weekday(date_from_civil(civil.year, civil.month, civil.day));
    int seconds = (int)(civil.time / US_PER_SECOND);
    out->bytes = bytes_of_str(arena_printf(
        call->arena, "%.3s %.3s %02d %02d:%02d:%02d.%06d %d %s", weekday_names[weekday],
        month_names[civil.month - 1], civil.day, seconds / 3600, seconds / 60 % 60, seconds % 60,
        (int)(civil.time % US_PER_SECOND), civil.year, zone.abbreviation));
    return true;
}

static bool sleep_seconds(Call *call, double seconds, Datum *out) {
    out->i = 0;
    if (!(seconds > 0)) return true;
    int64_t now = clock_monotonic_ns(),
            end = now + (int64_t)(MIN(seconds, SLEEP_MAX_SECONDS) * NS_PER_SECOND);
    for (; now < end; now = clock_monotonic_ns()) {
        if (!cancel_check(call->env->cancel, call->err)) return false;
        nanosleep(&(struct timespec){.tv_nsec = MIN(end - now, CANCEL_CHECK_NS)}, NULL);
    }
    return true;
}

static bool sleep_number(Call *call, const Datum *args, Datum *out) {
    return sleep_seconds(call, args[0].f, out);
}

static bool sleep_for(Call *call, const Datum *args, Datum *out) {
    int64_t now = wall_clock(), end;
    return timestamp_add(now, args[0].interval, call->env->style.zone, &end, call->err) &&
           sleep_seconds(call, ((double)end - (double)now) / US_PER_SECOND, out);
}

static bool sleep_until(Call *call, const Datum *args, Datum *out) {
    return sleep_seconds(call, ((double)args[0].i - (double)wall_clock()) / US_PER_SECOND, out);
}

static const Func rows[] = {
    {SIG("now", TYPE_TIMESTAMPTZ, TYPE_NONE), .scalar = transaction_start,
     .volatility = FUNC_STABLE, DOC("When the transaction began.", "now() > '2020-01-01'", "t")},
    {SIG("transaction_timestamp", TYPE_TIMESTAMPTZ, TYPE_NONE), .scalar = transaction_start,
     .volatility = FUNC_STABLE,
     DOC("When the transaction began.", "transaction_timestamp() = now()", "t")},
    {SIG("statement_timestamp", TYPE_TIMESTAMPTZ, TYPE_NONE), .scalar = statement_start,
     .volatility = FUNC_STABLE,
     DOC("When the statement began.", "statement_timestamp() > '2020-01-01'", "t")},
    {SIG("mz_now", TYPE_NUMERIC, TYPE_NONE), .scalar = logical_time, .volatility = FUNC_STABLE,
     DOC("The time that a view or statement is at, in milliseconds since 1970.",
         "mz_now() > 1600000000000", "t")},
    {SIG("mz_now_timestamp", TYPE_TIMESTAMP, TYPE_NONE), .scalar = logical_time,
     .volatility = FUNC_STABLE},
    {SIG("mz_now_timestamptz", TYPE_TIMESTAMPTZ, TYPE_NONE), .scalar = logical_time,
     .volatility = FUNC_STABLE},
    {SIG("clock_timestamp", TYPE_TIMESTAMPTZ, TYPE_NONE), .scalar = clock_timestamp,
     .volatility = FUNC_VOLATILE,
     DOC("The time at the moment of the call.", "clock_timestamp() > '2020-01-01'", "t")},
    {SIG("timeofday", TYPE_TEXT, TYPE_NONE), .scalar = time_of_day, .volatility = FUNC_VOLATILE,
     DOC("The time at the moment of the call, as text.", "timeofday()::timestamptz > '2020-01-01'",
         "t")},
    {SIG("pg_sleep", TYPE_VOID, TYPE_FLOAT8), .scalar = sleep_number, .volatility = FUNC_VOLATILE,
     DOC("Waits for a number of seconds.", "pg_sleep(0.001)", "")},
    {SIG("pg_sleep_for", TYPE_VOID, TYPE_INTERVAL), .scalar = sleep_for,
     .volatility = FUNC_VOLATILE, DOC("Waits for an interval.", "pg_sleep_for('1 ms')", "")},
    {SIG("pg_sleep_until", TYPE_VOID, TYPE_TIMESTAMPTZ), .scalar = sleep_until,
     .volatility = FUNC_VOLATILE,
     DOC("Waits until an instant.", "pg_sleep_until('2020-01-01')", "")},
};

FUNC_TABLE(datetime_clock_funcs, rows);
