#include "engine/test_clock.h"

#include "engine/access.h"
#include "functions/datetime.h"

static bool parse_time(const char *text, int64_t *unix_ms, Error *err) {
    Arena arena = {0};
    bool is_step = *text == '+';
    Datum value;
    bool ok = datum_parse(type_of(is_step ? TYPE_INTERVAL : TYPE_TIMESTAMPTZ), bytes_of_str(text),
                          &(TextStyle){0}, &arena, &value, err);
    arena_release(&arena);
    if (!ok) return false;
    int64_t at = value.i;
    if (is_step &&
        !timestamp_add(timestamp_from_unix_us(clock_wall_us()), value.interval, NULL, &at, err))
        return false;
    if (at < -EPOCH_UNIX_US || at >= date_from_civil(10000, 1, 1) * US_PER_DAY)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "the clock must show a year from 1970 to 9999");
    *unix_ms = timestamp_to_unix_ms(at);
    return true;
}

bool test_clock_start(const char *time, Error *err) {
    int64_t unix_ms;
    if (!parse_time(time, &unix_ms, err)) return false;
    clock_stop_at(unix_ms * US_PER_MS);
    return true;
}

bool test_clock_set(Command *command, Error *err) {
    const SetVariable *set = &command->statement->set;
    int64_t unix_ms;
    if (set->values.len != 1)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "SET %s takes one argument",
                         set->name);
    return access_require_superuser(command, "set the clock", err) &&
           parse_time(set->values.items[0].text, &unix_ms, err) &&
           engine_set_clock(txn_engine(command->txn), unix_ms, err);
}
