#include "tables.h"

#include <stdio.h>

enum { KEYS = 60, GROUPS = 5, VERSIONS_MAX = 4096 };
enum { VIEW_SLOTS = 3, INDEX_SLOT = VIEW_SLOTS, COPY_SLOT, SLOTS };

/* Each has the columns k and v. `%d` is a writer, whose table it reads. */
static const char *const queries[] = {
    "SELECT grp::int8 AS k, sum(amount)::int8 AS v FROM t%d GROUP BY 1",
    "SELECT grp::int8 AS k, max(length(pad))::int8 AS v FROM t%d GROUP BY 1",
    "SELECT id::int8 AS k, amount::int8 AS v FROM t%d ORDER BY amount, id LIMIT 5",
    "SELECT grp::int8 AS k, count(DISTINCT pad) AS v FROM t%d GROUP BY 1",
    "SELECT id::int8 AS k, sum(amount) OVER (PARTITION BY grp ORDER BY id)::int8 AS v FROM t%d",
    "SELECT a.id::int8 AS k, count(b.id) AS v FROM t%d a LEFT JOIN t0 b ON a.grp = b.id GROUP BY 1",
    "SELECT grp::int8 AS k, sum(batch)::int8 AS v FROM t%d JOIN posts ON n = id GROUP BY 1",
    "SELECT grp::int8 AS k, max(counter) AS v FROM t%d JOIN counter ON counter = amount GROUP BY 1",
    "SELECT grp::int8 AS k, count(*) AS v FROM t%d WHERE at > now() - INTERVAL '50 ms' GROUP BY 1",
};

typedef struct Row {
    bool exists;
    int group, amount, pad;
} Row;

typedef struct Contents {
    Row rows[KEYS];
    /* Each object's comment; 0 if it is not there. A view's is one more than the number of its
     * query, and the copy's one more than its rows. */
    int objects[SLOTS];
} Contents;

typedef enum Aspect { ROWS, OBJECTS, ASPECTS } Aspect;

/* Each transaction that succeeds makes a version. */
typedef struct Model {
    Contents contents[2]; /* Of the last version and the one being tried, by parity. */
    uint64_t digests[VERSIONS_MAX][ASPECTS];
    int version;
    bool is_trying; /* The next version. */
    int newest_seen;
} Model;

static Model *models;

void tables_create(void) { models = shared_alloc(WRITERS * sizeof *models); }

void tables_forget(void) { memset(models, 0, WRITERS * sizeof *models); }

bool tables_set_up(Client *client) {
    bool ok = true;
    for (int writer = 0; ok && writer < WRITERS; writer++)
        ok = client_try(client, NULL,
                        "CREATE TABLE IF NOT EXISTS t%d (id int PRIMARY KEY, grp int, amount int, "
                        "pad text, at timestamptz DEFAULT now())",
                        writer);
    return ok;
}

/* A digest is the sum of the hashes of the rows that a query would give. */
static void predict(const Contents *contents, int writer, uint64_t *digests) {
    char line[64];
    digests[ROWS] = digests[OBJECTS] = 0;
    for (int id = 0; id < KEYS; id++) {
        const Row *row = &contents->rows[id];
        snprintf(line, sizeof line, "%d, %d, %d, %d", id, row->group, row->amount, row->pad);
        if (row->exists) digests[ROWS] += bytes_hash(bytes_of_str(line));
    }
    for (int slot = 0; slot < SLOTS; slot++) {
        snprintf(line, sizeof line, "v%d_%d, %d", writer, slot, contents->objects[slot]);
        if (contents->objects[slot]) digests[OBJECTS] += bytes_hash(bytes_of_str(line));
    }
}

static bool has_table(Client *client, int writer) {
    client_read(client, "SELECT 1 WHERE to_regclass('t%d') IS NOT NULL", writer);
    return client->rows.len;
}

static uint64_t observe(Client *client, int writer, Aspect aspect) {
    uint64_t digest = 0;
    if (aspect == OBJECTS)
        client_read(client,
                    "SELECT relname, obj_description(oid, 'pg_class') FROM pg_class "
                    "WHERE relname LIKE 'v%d__'",
                    writer);
    else if (has_table(client, writer))
        client_read(client, "SELECT id, grp, amount, length(pad) FROM t%d", writer);
    for (size_t i = 0; i < client->rows.len; i++)
        digest += bytes_hash(bytes_of_str(client->rows.items[i]));
    return digest;
}

/* Adds statements to `sql`, and does the same to `contents`. */
typedef void Step(Contents *contents, int writer, Buf *sql);

static void upsert(Contents *contents, int writer, Buf *sql) {
    int first = roll(KEYS), count = one_in(3) ? 1 + roll(KEYS) : 1, amount = roll(200);
    int last = MIN(first + count, KEYS) - 1, pad = one_in(5) ? roll(12000) : roll(40);
    bool is_new = true;
    for (int id = first; id <= last; id++) {
        is_new &= !contents->rows[id].exists;
        contents->rows[id] = (Row){true, id % GROUPS, amount + id, pad};
    }
    buf_printf(sql,
               "INSERT INTO t%d SELECT i, i %% %d, %d + i, rpad('', %d, md5(i::text)) "
               "FROM generate_series(%d, %d) i%s;",
               writer, GROUPS, amount, pad, first, last,
               is_new ? ""
                      : " ON CONFLICT (id) DO UPDATE SET amount = excluded.amount, "
                        "pad = excluded.pad, at = now()");
}

static void update(Contents *contents, int writer, Buf *sql) {
    int group = roll(GROUPS), more = 1 + roll(9);
    for (int id = group; id < KEYS; id += GROUPS) contents->rows[id].amount += more;
    buf_printf(sql, "UPDATE t%d SET amount = amount + %d WHERE grp = %d;", writer, more, group);
}

static void delete_rows(Contents *contents, int writer, Buf *sql) {
    int first = roll(KEYS), last = first + roll(KEYS / 3);
    for (int id = first; id <= MIN(last, KEYS - 1); id++) contents->rows[id].exists = false;
    buf_printf(sql, "DELETE FROM t%d WHERE id BETWEEN %d AND %d;", writer, first, last);
}

/* A view comes with an index, and with another view that reads it. */
static void define_view(Contents *contents, int writer, Buf *sql) {
    int slot = roll(VIEW_SLOTS), *view = &contents->objects[slot];
    bool exists = *view;
    char name[16];
    snprintf(name, sizeof name, "v%d_%d", writer, slot);
    if (exists && one_in(3)) {
        *view = 0;
        buf_printf(sql, "DROP MATERIALIZED VIEW %s CASCADE;", name);
        return;
    }
    *view = 1 + roll(COUNT_OF(queries));
    buf_printf(sql, "CREATE OR REPLACE MATERIALIZED VIEW %s AS ", name);
    buf_printf(sql, queries[*view - 1], writer);
    buf_printf(sql, "; COMMENT ON MATERIALIZED VIEW %s IS '%d';", name, *view);
    if (exists) return;
    buf_printf(sql, "CREATE INDEX by_%s ON %s (v);", name, name);
    buf_printf(sql, "CREATE MATERIALIZED VIEW over_%s AS SELECT count(*), min(v) FROM %s;", name,
               name);
}

static void toggle_index(Contents *contents, int writer, Buf *sql) {
    int *index = &contents->objects[INDEX_SLOT];
    if (*index)
        buf_printf(sql, "DROP INDEX v%d_%d;", writer, INDEX_SLOT);
    else
        buf_printf(
            sql, "CREATE UNIQUE INDEX v%d_%d ON t%d (amount, id); COMMENT ON INDEX v%d_%d IS '1';",
            writer, INDEX_SLOT, writer, writer, INDEX_SLOT);
    *index = !*index;
}

static void copy_table(Contents *contents, int writer, Buf *sql) {
    int *copy = &contents->objects[COPY_SLOT];
    if (*copy) buf_printf(sql, "DROP TABLE v%d_%d;", writer, COPY_SLOT);
    *copy = 1;
    for (int id = 0; id < KEYS; id++) *copy += contents->rows[id].exists;
    buf_printf(sql, "CREATE TABLE v%d_%d AS TABLE t%d; COMMENT ON TABLE v%d_%d IS '%d';", writer,
               COPY_SLOT, writer, writer, COPY_SLOT, *copy);
}

static void settle(Model *model, bool happened) {
    model->version += happened;
    model->is_trying = false;
}

void tables_change(Client *client, int writer) {
    static Step *const writes[] = {upsert, upsert, upsert, update, delete_rows};
    static Step *const definitions[] = {define_view, define_view,  define_view,
                                        define_view, toggle_index, copy_table};
    Model *model = &models[writer];
    int next = model->version + 1;
    Contents *contents = &model->contents[next % 2];
    Buf sql = {0};
    assert(next < VERSIONS_MAX);
    *contents = model->contents[model->version % 2];
    bool defines = one_in(4);
    for (int left = roll(2) + !defines; left; left--)
        writes[roll(COUNT_OF(writes))](contents, writer, &sql);
    if (defines) definitions[roll(COUNT_OF(definitions))](contents, writer, &sql);
    predict(contents, writer, model->digests[next]);
    model->is_trying = true;
    /* A view may rely on a key that a replacement or a DROP INDEX would take away. */
    bool ok = client_try(client, SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST, "%s", buf_cstr(&sql));
    if (!ok && model->newest_seen == next) violation("a reader saw a transaction that failed");
    settle(model, ok);
    ++*(ok ? &world->tally.acknowledged : &world->tally.refused);
    buf_free(&sql);
}

void tables_read(Client *client, int writer) {
    Model *model = &models[writer];
    Aspect aspect = one_in(4) ? OBJECTS : ROWS;
    int version = MAX(model->version, model->newest_seen);
    uint64_t digest = observe(client, writer, aspect);
    for (; model->digests[version][aspect] != digest; version++)
        if (version >= model->version + model->is_trying)
            violation("a reader found writer %d's %s out of date or wrong", writer,
                      aspect == ROWS ? "rows" : "objects");
    model->newest_seen = MAX(model->newest_seen, version);
}

static void verify(Client *client, const char *prefix, int writer, int slot) {
    client_read(client, "VERIFY MATERIALIZED VIEW %s%d_%d", prefix, writer, slot);
    if (client->rows.len)
        violation("%s%d_%d fails VERIFY with %s", prefix, writer, slot, client->rows.items[0]);
    world->tally.views_verified++;
}

static void audit_objects(Client *client, int writer, const int *objects) {
    for (int slot = 0; slot < VIEW_SLOTS; slot++) {
        if (!objects[slot]) continue;
        verify(client, "v", writer, slot);
        verify(client, "over_v", writer, slot);
    }
    if (!objects[COPY_SLOT]) return;
    client_read(client, "SELECT id FROM v%d_%d", writer, COPY_SLOT);
    if ((int)client->rows.len != objects[COPY_SLOT] - 1)
        violation("writer %d's copy has %zu rows", writer, client->rows.len);
}

static void audit_writer(Client *client, int writer) {
    Model *model = &models[writer];
    uint64_t found[] = {observe(client, writer, ROWS), observe(client, writer, OBJECTS)};
    bool is_last = !memcmp(found, model->digests[model->version], sizeof found);
    bool is_next =
        model->is_trying && !memcmp(found, model->digests[model->version + 1], sizeof found);
    if (!is_last && !is_next)
        violation("writer %d lost an acknowledged transaction, or has part of one", writer);
    if (!is_next && model->newest_seen > model->version)
        violation("a transaction of writer %d that a reader saw was undone", writer);
    world->tally.in_doubt += model->is_trying;
    settle(model, is_next);
    audit_objects(client, writer, model->contents[model->version % 2].objects);
}

void tables_audit(Client *client) {
    for (int writer = 0; writer < WRITERS; writer++) audit_writer(client, writer);
}
