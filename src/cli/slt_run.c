#include "cli/slt_run.h"

#include "base/file.h"
#include "cli/slt_load.h"
#include "cli/slt_update.h"
#include "engine/test_clock.h"
#include "parser/parser.h"
#include "values/quote.h"
#include "values/utf8.h"

#include <stdio.h>

#define DEFAULT_CONNECTION "default"
#define VERIFY_CONNECTION "" /* No file can name it. */
#define FIRST_CLOCK "1970-01-01 00:00:00+00"
#define LIST_VIEWS_SQL "SELECT schema, name FROM freshet_catalog.views ORDER BY 1, 2"

enum { FAILURES_SHOWN = 10, LINES_SHOWN = 40 };

typedef struct Label {
    const char *name, *digest;
    int line;
} Label;

typedef struct SltRun {
    const char *path;
    SltTarget target;
    Arena arena, scratch; /* For the file, and for one record. */
    const char *connection;
    LIST(Label) labels;
    int line;
    size_t failures;
    bool halted; /* The server or a connection is gone. */
    Buf *report;
    Buf unshown;
    bool updates;
    SltUpdate update;
    bool refused; /* A load has failed, so the rest would mean nothing. */
} SltRun;

/* Counts a failure at the current line. Returns where to describe it. */
static Buf *fail(SltRun *run) {
    run->unshown.len = 0;
    Buf *out = ++run->failures <= FAILURES_SHOWN || run->halted ? run->report : &run->unshown;
    buf_printf(out, "%s:%d: ", run->path, run->line);
    return out;
}

static void halt(SltRun *run, const Error *err) {
    run->halted = true;
    buf_printf(fail(run), "%s\n", err->message);
}

static void show_text(Buf *out, const char *title, const char *text) {
    buf_printf(out, "  %s:\n", title);
    for (const char *end; *text; text = *end ? end + 1 : end) {
        end = strchrnul(text, '\n');
        buf_printf(out, "    %.*s\n", (int)(end - text), text);
    }
}

static void show_lines(Buf *out, const char *title, StringList lines) {
    buf_printf(out, "  %s:%s\n", title, lines.len ? "" : " no rows");
    for (size_t i = 0; i < MIN(lines.len, (size_t)LINES_SHOWN); i++)
        buf_printf(out, "    %s\n", lines.items[i]);
    if (lines.len > LINES_SHOWN) buf_printf(out, "    and %zu more\n", lines.len - LINES_SHOWN);
}

static void show_advice(Buf *out, const Error *err) {
    if (*err->detail) buf_printf(out, "  detail: %s\n", err->detail);
    if (*err->hint) buf_printf(out, "  hint: %s\n", err->hint);
}

static void fail_with_error(SltRun *run, const char *sql, const Reply *reply) {
    const Error *err = &reply->error;
    run->halted |= reply->lost;
    Buf *out = fail(run);
    buf_printf(out, "unexpected error %s: %s\n", err->sqlstate, err->message);
    show_advice(out, err);
    show_text(out, "SQL", sql);
}

static void check_error(SltRun *run, const SltRecord *record, const Reply *reply) {
    const Error *err = &reply->error;
    if (reply->failed && (!*record->sqlstate || error_is(err, record->sqlstate)) &&
        (strstr(err->message, record->text) || strstr(err->detail, record->text) ||
         strstr(err->hint, record->text)))
        return;
    Buf *out = fail(run);
    buf_str(out, reply->failed ? "wrong error\n" : "expected an error, but it succeeded\n");
    show_text(out, "SQL", record->sql);
    if (!reply->failed) return;
    buf_printf(out, "  expected: %s %s\n  actual:   %s %s\n", record->sqlstate, record->text,
               err->sqlstate, err->message);
}

static void check_statement(SltRun *run, const SltRecord *record, const Reply *reply) {
    if (record->has_results && !reply->copied_in)
        buf_str(fail(run), "a statement's rows are not checked: use a query record\n");
    if (!record->count || !strcmp(record->count, reply->count)) return;
    if (run->updates && *reply->count) {
        slt_update_count(&run->update, record, reply->count);
        return;
    }
    Buf *out = fail(run);
    buf_printf(out, "expected a count of %s, got %s\n", record->count,
               *reply->count ? reply->count : "none");
    show_text(out, "SQL", record->sql);
}

static void check_label(SltRun *run, const SltRecord *record, const SltResult *result) {
    const char *digest = slt_result_digest(result, &run->scratch);
    for (const Label *label = run->labels.items; label < run->labels.items + run->labels.len;
         label++) {
        if (strcmp(label->name, record->label) != 0) continue;
        if (!strcmp(label->digest, digest)) return;
        Buf *out = fail(run);
        buf_printf(out, "the result differs from that of %s at line %d\n", label->name,
                   label->line);
        show_text(out, "SQL", record->sql);
        return;
    }
    list_push(&run->arena, &run->labels,
              {record->label, arena_strdup(&run->arena, digest), record->line});
}

static void check_query(SltRun *run, const SltRecord *record, const Reply *reply) {
    bool has_own_rows = !record->label || record->has_results;
    bool updates = run->updates && has_own_rows && reply->width;
    const char *types =
        updates ? slt_types_for(record, reply->width, &run->scratch) : record->types;
    if (reply->width != strlen(types)) {
        Buf *out = fail(run);
        buf_printf(out, "expected %zu columns, got %zu\n", strlen(record->types), reply->width);
        show_text(out, "SQL", record->sql);
        return;
    }
    SltResult result = slt_result_of(reply, types, record->sort, &run->scratch);
    if (record->label) check_label(run, record, &result);
    if (!has_own_rows ||
        (types == record->types && slt_result_matches(&result, record, &run->scratch)))
        return;
    Diff diff = slt_diff(&result, record, &run->scratch);
    if (updates && slt_update_query(&run->update, record, types, &diff)) return;
    Buf *out = fail(run);
    buf_str(out, "wrong result\n");
    show_text(out, "SQL", record->sql);
    slt_diff_print(&diff, out);
}

static void verify_view(SltRun *run, const char *schema, const char *name, const char *when) {
    const char *sql = arena_printf(&run->scratch, "VERIFY MATERIALIZED VIEW %s.%s",
                                   quote_identifier(&run->scratch, schema),
                                   quote_identifier(&run->scratch, name));
    Reply reply = slt_target_run(&run->target, VERIFY_CONNECTION, sql, NULL, &run->scratch);
    if (reply.failed && !error_is(&reply.error, SQLSTATE_FEATURE_NOT_SUPPORTED))
        fail_with_error(run, sql, &reply);
    if (reply.failed || !reply.cells.len) return;
    const char *types = memset(arena_alloc(&run->scratch, reply.width), 'T', reply.width);
    SltResult rows = slt_result_of(&reply, types, SLT_NOSORT, &run->scratch);
    Buf *out = fail(run);
    buf_printf(out, "%s, materialized view %s.%s differs from its query\n", when, schema, name);
    show_lines(out, "VERIFY gave", slt_result_lines(&rows, &(StringList){0}, &run->scratch));
}

static void verify_views(SltRun *run, const char *when) {
    if (run->halted || run->target.postgres) return;
    Reply views =
        slt_target_run(&run->target, VERIFY_CONNECTION, LIST_VIEWS_SQL, NULL, &run->scratch);
    if (views.failed) fail_with_error(run, LIST_VIEWS_SQL, &views);
    for (size_t i = 0; i < views.cells.len && !run->halted; i += 2)
        verify_view(run, views.cells.items[i].text, views.cells.items[i + 1].text, when);
}

static void restart(SltRun *run, bool crash) {
    Error err;
    if (!run->halted && !slt_target_restart(&run->target, crash, &err)) halt(run, &err);
    verify_views(run, crash ? "after a crash" : "after a checkpoint");
}

/* Runs `before`, `text` as a literal and `after`. The result is where the clock will stand when the
 * server next starts. */
static void move_clock(SltRun *run, const char *before, const char *text, const char *after) {
    Buf sql = {.arena = &run->scratch};
    buf_str(&sql, before);
    quote_literal(bytes_of_str(text), &sql);
    buf_str(&sql, after);
    Reply reply =
        slt_target_run(&run->target, VERIFY_CONNECTION, buf_cstr(&sql), NULL, &run->scratch);
    Throwaway *server = &run->target.server;
    if (reply.failed)
        fail_with_error(run, buf_cstr(&sql), &reply);
    else
        snprintf(server->clock, sizeof server->clock, "%s", reply.cells.items[0].text);
}

static void run_sql(SltRun *run, const SltRecord *record) {
    Reply reply =
        slt_target_run(&run->target, run->connection, record->sql, &record->results, &run->scratch);
    if (reply.lost || (reply.failed && record->kind != SLT_ERROR))
        fail_with_error(run, record->sql, &reply);
    else if (record->kind == SLT_ERROR)
        check_error(run, record, &reply);
    else if (record->kind == SLT_STATEMENT)
        check_statement(run, record, &reply);
    else
        check_query(run, record, &reply);
}

static void load_definitions(SltRun *run, const SltRecord *record) {
    Error err;
    if (slt_load(&run->target, run->connection, run->path, &record->paths, &run->scratch, &err))
        return;
    run->refused = true;
    Buf *out = fail(run);
    buf_printf(out, "could not load the definitions\n  %s\n", err.message);
    show_advice(out, &err);
}

static void run_record(SltRun *run, const SltRecord *record) {
    run->line = record->line;
    if (record->kind == SLT_CONNECTION) {
        run->connection = record->connection;
    } else if (record->kind == SLT_LOAD) {
        load_definitions(run, record);
    } else if (record->kind == SLT_CLOCK) {
        move_clock(run, "SET " TEST_CLOCK_SETTING " = ", record->time,
                   "; SELECT clock_timestamp()");
    } else if (record->kind == SLT_RESTART) {
        verify_views(run, "before the restart");
        if (record->time) move_clock(run, "SELECT clock_timestamp() + INTERVAL ", record->time, "");
        if (record->crash) restart(run, true);
        if (record->checkpoint) restart(run, false);
    } else {
        run_sql(run, record);
    }
    arena_reset(&run->scratch);
}

static bool load_script(SltRun *run, SltScript *script, Error *err) {
    Buf text = {.arena = &run->arena};
    if (!file_read(run->path, &text, err) || !utf8_validate(buf_bytes(&text), err)) return false;
    run->update = (SltUpdate){buf_cstr(&text), {.arena = &run->arena}};
    return slt_script_parse(run->update.original, run->target.postgres ? "postgresql" : "freshet",
                            &run->arena, script, &run->line, err);
}

/* A server of our own must know from its start whether the file sets the clock. */
static bool open_target(SltRun *run, SltScript *script, Error *err) {
    SltTarget *target = &run->target;
    if (target->url) return slt_target_open(target, err) && load_script(run, script, err);
    if (!load_script(run, script, err)) return false;
    for (size_t i = 0; i < script->len; i++)
        if (script->items[i].time)
            snprintf(target->server.clock, sizeof target->server.clock, FIRST_CLOCK);
    run->line = 1;
    return slt_target_open(target, err);
}

static void close_target(SltRun *run) {
    Buf log = {.arena = &run->arena};
    Error err;
    if (!slt_target_close(&run->target, &log, &err)) halt(run, &err);
    if (run->halted && log.len) show_text(run->report, "the server's log", buf_cstr(&log));
}

static void conclude(SltRun *run, size_t records) {
    size_t updated = run->update.records;
    Error err;
    if (updated && !run->failures && !slt_update_save(&run->update, run->path, &err))
        halt(run, &err);
    if (run->failures)
        buf_printf(run->report, "FAIL %s: %zu failure%s%s\n", run->path, run->failures,
                   run->failures == 1 ? "" : "s", updated ? ", so it is not updated" : "");
    else
        buf_printf(run->report, "ok   %s: %zu record%s%s\n", run->path, records,
                   records == 1 ? "" : "s",
                   updated ? arena_printf(&run->arena, ", %zu updated", updated) : "");
}

bool slt_run_file(const char *path, const SltOptions *options, Buf *report) {
    SltRun run = {.path = path,
                  .target = {options->url, options->timeout_seconds},
                  .connection = DEFAULT_CONNECTION,
                  .line = 1,
                  .report = report,
                  .updates = options->update};
    SltScript script = {0};
    Error err;
    if (!open_target(&run, &script, &err)) halt(&run, &err);
    for (size_t i = 0; i < script.len && !run.halted && !run.refused; i++)
        run_record(&run, &script.items[i]);
    verify_views(&run, "at the end");
    close_target(&run);
    conclude(&run, script.len);
    buf_free(&run.unshown);
    arena_release(&run.scratch);
    arena_release(&run.arena);
    return !run.failures;
}
