/* The parser, the binder and the planner: a script, in a transaction that is rolled back.
 * Statements that define, change or read rows also run, briefly. The seeds are cut from tests/sql.
 */
#include "base/file.h"
#include "base/split_mix.h"
#include "parser/parser.h"
#include "server.h"
#include "values/utf8.h"

#include <ctype.h>
#include <glob.h>

enum { SEED_BYTES_MAX = 1500, RECORDS_PER_SEED = 3 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static Buf all_sql; /* What the mutator takes its pieces from. */

/* A record's SQL follows its first line, and ends at an empty line or at its results. */
static Bytes next_sql(const char **at) {
    const char *line = *at;
    while ((line = strchr(line, '\n')) && strncmp(++line, "statement ", 10) != 0 &&
           strncmp(line, "query ", 6) != 0)
        continue;
    const char *start = line ? strchr(line, '\n') : NULL, *end = start;
    while (end && end[1] && end[1] != '\n' && strncmp(end, "\n----", 5) != 0)
        end = strchr(end + 1, '\n');
    *at = end;
    return end ? bytes_of(start, (size_t)(end - start)) : (Bytes){0};
}

/* Each seed is one record, after the first ones of its file that make tables. */
static void add_seeds(const char *text, Arena *arena) {
    Buf tables = {.arena = arena};
    size_t count = 0;
    for (Bytes sql; (sql = next_sql(&text)).len;) {
        buf_add(&all_sql, sql);
        if (tables.len + sql.len > SEED_BYTES_MAX) continue;
        if (count++ % RECORDS_PER_SEED == 0)
            fuzz_add_seed(bytes_of(buf_cstr(&tables), tables.len), sql);
        if (!bytes_has_prefix(sql, RAW("\nCREATE TABLE")) || tables.len > SEED_BYTES_MAX / 4)
            continue;
        buf_add(&tables, sql);
        buf_byte(&tables, ';');
    }
}

void fuzz_make_seeds(Arena *arena) {
    glob_t files;
    fuzz_require(!glob("tests/sql/*/*.slt", 0, NULL, &files), "no seeds", "run it from the root");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        Buf text = {.arena = arena};
        Error err = {0};
        fuzz_require(file_read(files.gl_pathv[i], &text, &err), "no seeds", err.message);
        add_seeds(buf_cstr(&text), arena);
    }
    globfree(&files);
}

static bool is_in_word(uint8_t c) { return isalnum(c) || c == '_'; }

/* The word at `at` with any parentheses after it, or else the one character there. */
static Bytes piece_at(Bytes text, size_t at) {
    size_t start = at, end = at;
    while (start && is_in_word(text.ptr[start]) && is_in_word(text.ptr[start - 1])) start--;
    while (end < text.len && is_in_word(text.ptr[end])) end++;
    for (int depth = 0; end < text.len && (depth || text.ptr[end] == '('); end++)
        depth += (text.ptr[end] == '(') - (text.ptr[end] == ')');
    return bytes_of(text.ptr + start, MAX(end, at + 1) - start);
}

/* Changing bytes seldom leaves SQL that parses, so mostly it swaps whole pieces, near the end. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    uint64_t state = seed, random = split_mix(&state), more = split_mix(&state);
    if (!size || !all_sql.len || random % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
    Bytes input = bytes_of(data, size), source = random % 4 == 1 ? input : buf_bytes(&all_sql);
    size_t at = MAX((random >> 8) % size, (random >> 32) % size);
    Bytes old = piece_at(input, at), new = piece_at(source, more % source.len);
    if (size - old.len + new.len > max_size) return LLVMFuzzerMutate(data, size, max_size);
    Buf out = {0};
    buf_append(&out, data, (size_t)(old.ptr - data));
    buf_add(&out, new);
    buf_append(&out, old.ptr + old.len, (size_t)(data + size - old.ptr) - old.len);
    size = out.len;
    memcpy(data, out.data, size);
    buf_free(&out);
    return size;
}

static bool is_run(StatementKind kind) {
    static const StatementKind kinds[] = {
        STATEMENT_SELECT,       STATEMENT_INSERT,
        STATEMENT_UPDATE,       STATEMENT_DELETE,
        STATEMENT_CREATE_TABLE, STATEMENT_CREATE_TABLE_AS,
        STATEMENT_CREATE_VIEW,  STATEMENT_CREATE_MATERIALIZED_VIEW,
        STATEMENT_CREATE_INDEX, STATEMENT_CREATE_FUNCTION,
        STATEMENT_ALTER_TABLE,  STATEMENT_RENAME,
        STATEMENT_DROP,         STATEMENT_EXPLAIN,
        STATEMENT_SHOW_CREATE};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i] == kind) return true;
    return false;
}

static bool run_script(const char *text, const StatementList *statements, Arena *arena,
                       Error *err) {
    Session *session = must_connect(GUEST);
    must_run(session, arena_printf(arena, "BEGIN; SET statement_timeout = %d", STATEMENT_MS));
    size_t count;
    bool ok = session_parse(session, text, &count, err);
    for (size_t i = 0; ok && i < count; i++) {
        Portal *portal = session_start(session, i, err);
        ok = portal && (!is_run(statements->items[i]->kind) || run_portal(portal, err));
    }
    if (!ok) session_abort(session);
    session_close(session);
    return ok;
}

void fuzz_one(Reader *input, Arena *arena) {
    open_engine("GRANT CREATE ON SCHEMA public TO " GUEST);
    const char *text = arena_str(arena, reader_take(input, input->left));
    StatementList statements;
    Error err = {0};
    if (!utf8_is_valid(bytes_of_str(text))) return;
    if (parse_statements(arena, text, &statements, &err) &&
        run_script(text, &statements, arena, &err))
        return;
    fuzz_check_error(&err);
    fuzz_require(strncmp(err.sqlstate, "XX", 2) != 0, "an internal error", err.message);
    fuzz_require((size_t)err.position <= strlen(text) + 1, "a position past the end", err.message);
}
