/* Key bytes, exact bytes, layouts and chunks, against values whose SQL order is known. */
#include "unit.h"
#include "values/chunk.h"
#include "values/layout.h"

const char *const unit_name = "encoding";

enum { SAMPLES_MAX = 32, WIDTH_MAX = 5, ROWS = 40, NULL_SAMPLE = -1 };

/* Ascending, as PostgreSQL orders them under the C collation. `=` marks another spelling of the
 * value before. */
static const struct {
    const char *type, *values[SAMPLES_MAX];
} ladders[] = {
    {"bool", {"f", "t"}},
    {"int2", {"-32768", "-257", "-256", "-1", "0", "255", "256", "32767"}},
    {"int8",
     {"-9223372036854775808", "-72057594037927937", "-72057594037927936", "-2", "-1", "0", "1",
      "72057594037927935", "72057594037927936", "9223372036854775807"}},
    {"oid", {"0", "2147483648", "4294967295"}},
    {"float4", {"-Infinity", "-1.5", "-0", "=0", "1e-45", "0.1", "3e38", "Infinity", "NaN"}},
    {"float8",
     {"-Infinity", "-1e308", "-1", "-5e-324", "0", "=-0", "5e-324", "1", "1.0000000000000002",
      "Infinity", "NaN"}},
    {"numeric", {"-Infinity", "-1e300",  "-123456789012345678901234567890",
                 "-10",       "-2.51",   "-2.5",
                 "=-2.50",    "-1e-300", "0",
                 "=0.000",    "1e-300",  "0.09",
                 "0.1",       "1",       "=1.00000000000000000000000000000000000000000000",
                 "1.01",      "9",       "10",
                 "100",       "101",     "36028797018963968",
                 "1e35",      "1e40",    "Infinity",
                 "NaN"}},
    {"text", {"", "\1", "\1\1", "\2", " ", "B", "a", "a\1", "a ", "ab", "é"}},
    {"bpchar", {"", "= ", "a", "=a  ", "a\1", "a b", "b"}},
    {"bytea",
     {"\\x", "\\x00", "\\x0000", "\\x0001", "\\x00ff", "\\x01", "\\x0100", "\\x02", "\\xfe",
      "\\xff", "\\xffff"}},
    {"uuid",
     {"00000000-0000-0000-0000-000000000000", "00000000-0000-0000-0000-000000000001",
      "80000000-0000-0000-0000-000000000000"}},
    {"date", {"-infinity", "0044-03-15 BC", "1999-12-31", "2000-01-01", "infinity"}},
    {"time", {"00:00", "00:00:00.000001", "24:00"}},
    {"timestamptz", {"-infinity", "1970-01-01 00:00+00", "2024-01-01 00:00+00", "infinity"}},
    {"interval",
     {"-178000000 years", "-1 mon -1 day -1 sec", "-1 mon", "=-30 days", "-1 sec", "0",
      "=1 day -24 hours", "1 microsecond", "1 day", "=24 hours", "360 days", "=1 year", "361 days",
      "178000000 years"}},
    {"_int4",
     {"{}", "{-1,5}", "{1}", "[0:1]={1,2}", "{1,2}", "{{1,2}}", "{1,2,3}", "{1,NULL}", "{2}",
      "{NULL}"}},
    {"_numeric", {"{}", "{1.0,2}", "={1,2.00}", "{1,10}", "{NaN}", "{NULL}"}},
    {"jsonb",
     {"[]",
      "null",
      "\"\"",
      "\"B\"",
      "\"a\"",
      "-1",
      "1",
      "=1.0",
      "10",
      "false",
      "true",
      "[null]",
      "[2]",
      "[[]]",
      "[{}]",
      "[1, 2]",
      "=[1.0, 2]",
      "{}",
      "{\"a\": 2}",
      "{\"aa\": 1}",
      "{\"b\": 1}",
      "{\"b\": 1, \"aa\": 1}",
      "{\"c\": 1, \"aa\": 1}"}},
    {"_text", {"{}", "{\"\"}", "{\"\",a}", "{a}", "{a,\"\"}", "{a,b}", "{ab}"}},
};

typedef struct Samples {
    Type type;
    int count;
    Datum values[SAMPLES_MAX];
    int ranks[SAMPLES_MAX];
} Samples;

static Arena arena;

static Samples samples_of(size_t ladder) {
    Samples samples = {.type = type_of(type_by_name(ladders[ladder].type)->id)};
    Error err;
    int rank = 0;
    for (const char *text; (text = ladders[ladder].values[samples.count]); samples.count++) {
        bool is_respelled = *text == '=';
        rank += !is_respelled;
        samples.ranks[samples.count] = rank;
        ck_assert_msg(datum_parse(samples.type, bytes_of_str(text + is_respelled), &(TextStyle){0},
                                  &arena, &samples.values[samples.count], &err),
                      "%s: %s", text, err.message);
    }
    return samples;
}

static const Datum *sample_at(const Samples *samples, int at) {
    return at == NULL_SAMPLE ? NULL : &samples->values[at];
}

static int sign(int order) { return (order > 0) - (order < 0); }

static int sql_order(const Samples *samples, SortKey key, int a, int b) {
    if (a == NULL_SAMPLE || b == NULL_SAMPLE)
        return ((a == NULL_SAMPLE) - (b == NULL_SAMPLE)) * (key.nulls_first ? -1 : 1);
    return sign(samples->ranks[a] - samples->ranks[b]) * (key.descending ? -1 : 1);
}

static Bytes key_of(Type type, SortKey key, const Datum *value) {
    Buf out = {.arena = &arena};
    key_put(&out, type, key, value);
    return buf_bytes(&out);
}

static const char *text_of(Type type, const Datum *value) {
    Buf out = {.arena = &arena};
    if (value) datum_print(type, *value, &(TextStyle){0}, &out);
    return value ? buf_cstr(&out) : "(null)";
}

static SortKey key_with(int column, uint64_t flags) {
    return (SortKey){column, .descending = flags & 1, .nulls_first = flags & 2};
}

START_TEST(key_bytes_sort_as_sql_does) {
    Samples samples = samples_of((size_t)_i);
    for (uint64_t flags = 0; flags < 4; flags++) {
        SortKey key = key_with(0, flags);
        for (int a = NULL_SAMPLE; a < samples.count; a++) {
            Bytes x = key_of(samples.type, key, sample_at(&samples, a));
            ck_assert(key_skip(x.ptr) == x.ptr + x.len);
            ck_assert(key_is_null(x.ptr) == (a == NULL_SAMPLE));
            for (int b = NULL_SAMPLE; b < samples.count; b++) {
                Bytes y = key_of(samples.type, key, sample_at(&samples, b));
                ck_assert_msg(sign(bytes_compare(x, y)) == sql_order(&samples, key, a, b),
                              "%s: samples %d and %d", ladders[_i].type, a, b);
            }
        }
    }
}

START_TEST(exact_keys_tell_spellings_apart_and_comparison_does_not) {
    Samples samples = samples_of((size_t)_i);
    SortKey exact = {.exact = true};
    for (int a = 0; a < samples.count; a++) {
        for (int b = 0; b < samples.count; b++) {
            Datum x = samples.values[a], y = samples.values[b];
            ck_assert(bytes_equal(key_of(samples.type, exact, &x),
                                  key_of(samples.type, exact, &y)) == (a == b));
            ck_assert_int_eq(sign(datum_compare(samples.type, x, y)),
                             sql_order(&samples, exact, a, b));
        }
    }
}

START_TEST(exact_bytes_give_back_the_spelling) {
    Samples samples = samples_of((size_t)_i);
    Buf all = {.arena = &arena};
    for (int s = NULL_SAMPLE; s < samples.count; s++)
        exact_put(&all, samples.type, sample_at(&samples, s));
    const uint8_t *at = all.data;
    for (int s = NULL_SAMPLE; s < samples.count; s++) {
        Datum value;
        bool is_null;
        at = exact_get(at, samples.type, &value, &is_null);
        ck_assert_str_eq(text_of(samples.type, is_null ? NULL : &value),
                         text_of(samples.type, sample_at(&samples, s)));
    }
    ck_assert(at == all.data + all.len);
}

START_TEST(integers_of_any_size_keep_their_order_in_every_type) {
    uint64_t seed = (uint64_t)_i;
    for (int round = 0; round < 500; round++) {
        Datum a = {.i = (int64_t)unit_random(&seed)}, b = {.i = (int64_t)unit_random(&seed)};
        a.i >>= unit_below(&seed, 64);
        b.i >>= unit_below(&seed, 64);
        Bytes x = key_of(type_of(TYPE_INT8), (SortKey){0}, &a);
        Bytes y = key_of(type_of(TYPE_INT4), (SortKey){0}, &b);
        ck_assert_int_eq(sign(bytes_compare(x, y)), (a.i > b.i) - (a.i < b.i));
    }
}

/* Random rows of random types. `picks` says which sample each cell holds. */
typedef struct Table {
    Samples samples[WIDTH_MAX];
    Type types[WIDTH_MAX + 1]; /* One more, for a column that is added later. */
    int picks[ROWS][WIDTH_MAX];
    Batch batch;
} Table;

static Table *random_table(uint64_t *seed) {
    Table *table = ARENA_NEW(&arena, Table);
    size_t width = unit_below(seed, WIDTH_MAX + 1);
    for (size_t c = 0; c < width; c++) {
        table->samples[c] = samples_of(unit_below(seed, COUNT_OF(ladders)));
        table->types[c] = table->samples[c].type;
    }
    table->types[width] = type_of(TYPE_TEXT);
    table->batch = batch_new(&arena, table->types, width, ROWS);
    table->batch.len = ROWS;
    bool is_weighted = unit_below(seed, 2);
    for (size_t i = 0; i < ROWS; i++) {
        if (is_weighted) table->batch.weights[i] = (int64_t)unit_random(seed) >> 20;
        for (size_t c = 0; c < width; c++) {
            int pick = (int)unit_below(seed, (size_t)table->samples[c].count);
            table->picks[i][c] = unit_below(seed, 4) ? pick : NULL_SAMPLE;
            table->batch.columns[c].nulls[i] = table->picks[i][c] == NULL_SAMPLE;
            table->batch.columns[c].values[i] = table->samples[c].values[pick];
        }
    }
    return table;
}

static Layout random_layout(uint64_t *seed, Table *table) {
    size_t width = table->batch.width;
    Layout layout = {.types = {table->types, width}};
    for (uint64_t left = width ? unit_below(seed, 5) : 0; left; left--) {
        int column = (int)unit_below(seed, width);
        SortKeyList *list = unit_below(seed, 2) ? &layout.key : &layout.order;
        list_push(&arena, list, key_with(column, unit_random(seed)));
    }
    return layout;
}

/* With repeats, and perhaps the added column. */
static IntList random_columns(uint64_t *seed, const Table *table) {
    IntList columns = {0};
    for (uint64_t left = 1 + unit_below(seed, 6); left; left--)
        list_push(&arena, &columns, (int)unit_below(seed, table->batch.width + 1));
    return columns;
}

static void check_columns(const Table *table, const Batch *got, const int *columns) {
    ck_assert_uint_eq(got->len, ROWS);
    ck_assert_mem_eq(got->weights, table->batch.weights, ROWS * sizeof(int64_t));
    for (size_t c = 0; c < got->width; c++) {
        size_t from = columns ? (size_t)columns[c] : c;
        const Vec *vec = &got->columns[c];
        for (size_t i = 0; i < ROWS; i++) {
            const Datum *expected = from < table->batch.width
                                        ? sample_at(&table->samples[from], table->picks[i][from])
                                        : NULL;
            ck_assert_str_eq(text_of(vec->type, vec->nulls[i] ? NULL : &vec->values[i]),
                             text_of(table->types[from], expected));
        }
    }
}

static int row_order(const Table *table, const SortKeyList *keys, size_t a, size_t b) {
    int order = 0;
    for (size_t k = 0; !order && k < keys->len; k++) {
        int c = keys->items[k].column;
        order =
            sql_order(&table->samples[c], keys->items[k], table->picks[a][c], table->picks[b][c]);
    }
    return order;
}

START_TEST(entries_sort_by_key_then_order_and_are_equal_only_for_equal_rows) {
    uint64_t seed = (uint64_t)_i;
    Table *table = random_table(&seed);
    Layout layout = random_layout(&seed, table);
    const Entry *entries = layout_encode(&layout, &table->batch, &arena);
    for (size_t a = 0; a < ROWS; a++) {
        for (size_t b = 0; b < a; b++) {
            const Entry *x = &entries[a], *y = &entries[b];
            int by_key = row_order(table, &layout.key, a, b), got = sign(entry_compare(x, y));
            int by_both = by_key ? by_key : row_order(table, &layout.order, a, b);
            bool is_same = !memcmp(table->picks[a], table->picks[b], sizeof table->picks[a]);
            bool tie = bytes_equal(bytes_of(x->ptr, layout_order_len(&layout, x)),
                                   bytes_of(y->ptr, layout_order_len(&layout, y)));
            ck_assert(sign(bytes_compare(entry_key(x), entry_key(y))) == by_key &&
                      got == sign(bytes_compare(entry_bytes(x), entry_bytes(y))));
            ck_assert(tie == !by_both && (tie ? !got == is_same : got == by_both));
        }
    }
}

START_TEST(entries_give_back_any_columns_and_outlast_an_added_one) {
    uint64_t seed = (uint64_t)_i;
    Table *table = random_table(&seed);
    Layout layout = random_layout(&seed, table);
    const Entry *entries = layout_encode(&layout, &table->batch, &arena);
    Batch wider = layout_decode(&layout, entries, ROWS, NULL, layout.types.len, &arena);
    check_columns(table, &wider, NULL);

    layout.types.len++;
    IntList columns = random_columns(&seed, table);
    Batch some = layout_decode(&layout, entries, ROWS, columns.items, columns.len, &arena);
    check_columns(table, &some, columns.items);

    Vec added = vec_repeat(&arena, type_of(TYPE_TEXT), NULL, ROWS);
    batch_add_columns(&arena, &wider, &(Batch){ROWS, 1, &added});
    const Entry *again = layout_encode(&layout, &wider, &arena);
    for (size_t i = 0; i < ROWS; i++) ck_assert(!entry_compare(&entries[i], &again[i]));
}

START_TEST(chunks_and_copies_give_back_any_columns) {
    uint64_t seed = (uint64_t)_i;
    Table *table = random_table(&seed);
    Batch copy = batch_copy(&arena, &table->batch);
    Bytes chunk = chunk_encode(&copy, _i % 2, &arena);
    ck_assert_uint_eq(chunk_rows(chunk), ROWS);
    Batch all = chunk_decode(chunk, table->types, NULL, copy.width, &arena);
    check_columns(table, &all, NULL);
    IntList columns = random_columns(&seed, table);
    Batch some = chunk_decode(chunk, table->types, columns.items, columns.len, &arena);
    check_columns(table, &some, columns.items);
}

START_TEST(the_bytes_after_a_prefix_carry_past_0xff) {
    ck_assert(bytes_equal(bytes_after_prefix(&arena, bytes_of_str("ab")), bytes_of_str("ac")));
    ck_assert(bytes_equal(bytes_after_prefix(&arena, bytes_of_str("a\xff")), bytes_of_str("b")));
    ck_assert_ptr_null(bytes_after_prefix(&arena, bytes_of_str("\xff\xff")).ptr);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, key_bytes_sort_as_sql_does, 0, COUNT_OF(ladders));
    tcase_add_loop_test(tests, exact_keys_tell_spellings_apart_and_comparison_does_not, 0,
                        COUNT_OF(ladders));
    tcase_add_loop_test(tests, exact_bytes_give_back_the_spelling, 0, COUNT_OF(ladders));
    tcase_add_loop_test(tests, integers_of_any_size_keep_their_order_in_every_type, 0, 4);
    tcase_add_loop_test(tests, entries_sort_by_key_then_order_and_are_equal_only_for_equal_rows, 0,
                        60);
    tcase_add_loop_test(tests, entries_give_back_any_columns_and_outlast_an_added_one, 0, 60);
    tcase_add_loop_test(tests, chunks_and_copies_give_back_any_columns, 0, 40);
    tcase_add_test(tests, the_bytes_after_a_prefix_carry_past_0xff);
}
