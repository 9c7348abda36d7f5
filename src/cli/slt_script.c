#include "cli/slt_script.h"

#include "base/buf.h"

#define BLANKS " \t"

typedef struct Lines {
    Arena *arena;
    const char *text, *at;
    int number; /* Of the last line taken. */
    size_t end; /* Of that line, before its line break. */
} Lines;

/* NULL at the end of the file. */
static const char *take_line(Lines *lines) {
    if (!*lines->at) return NULL;
    const char *start = lines->at, *end = strchrnul(start, '\n');
    lines->at = *end ? end + 1 : end;
    lines->number++;
    if (end > start && end[-1] == '\r') end--;
    lines->end = (size_t)(end - lines->text);
    return arena_str(lines->arena, bytes_of(start, (size_t)(end - start)));
}

static bool is_blank(const char *line) { return !line[strspn(line, BLANKS)]; }

/* "" at the end of the line. */
static const char *take_word(const char **at, Arena *arena) {
    const char *start = *at + strspn(*at, BLANKS);
    size_t len = strcspn(start, BLANKS);
    *at = start + len + strspn(start + len, BLANKS);
    return arena_str(arena, bytes_of(start, len));
}

static bool is_word(const char *word, const char *wanted) { return !strcmp(word, wanted); }

static bool unexpected(const char *word, const char *expected, Error *err) {
    return error_set(err, SQLSTATE_SYNTAX_ERROR, "expected %s, found \"%s\"", expected, word);
}

static bool read_body(Lines *lines, SltRecord *record, Error *err) {
    Buf sql = {.arena = lines->arena};
    for (const char *line; (line = take_line(lines)) && !is_blank(line);) {
        record->rows.end = lines->end;
        if (!record->has_results) record->rows.start = lines->end;
        if (record->has_results)
            list_push(lines->arena, &record->results, line);
        else if (is_word(line, SLT_RESULTS_MARK))
            record->has_results = true;
        else if (*line != '#')
            buf_printf(&sql, "%s%s", sql.len ? "\n" : "", line);
    }
    record->sql = buf_cstr(&sql);
    return sql.len || error_set(err, SQLSTATE_SYNTAX_ERROR, "the record has no SQL");
}

static bool is_sqlstate(const char *word) {
    return strlen(word) == 5 && strspn(word, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 5 &&
           strpbrk(word, "0123456789");
}

static void parse_error(const char *rest, Arena *arena, SltRecord *record) {
    const char *after = rest, *word = take_word(&after, arena);
    record->kind = SLT_ERROR;
    record->sqlstate = is_sqlstate(word) ? word : "";
    record->text = is_sqlstate(word) ? after : rest;
}

static bool parse_statement(const char *word, const char *rest, Arena *arena, SltRecord *record,
                            Error *err) {
    record->kind = SLT_STATEMENT;
    if (is_word(word, "count")) record->count = take_word(&rest, arena);
    return is_word(word, "ok") || (record->count && *record->count) ||
           unexpected(word, "ok, error or count N", err);
}

static bool parse_query(const char *types, const char *rest, Arena *arena, SltRecord *record,
                        Error *err) {
    static const char *const sorts[] = {"nosort", "rowsort", "valuesort"};
    record->kind = SLT_QUERY;
    record->types = types;
    if (!*types || types[strspn(types, "ITR")])
        return unexpected(types, "I, T or R for each column", err);
    const char *word = take_word(&rest, arena);
    for (SltSort sort = 0; sort < COUNT_OF(sorts); sort++) {
        if (!is_word(word, sorts[sort])) continue;
        record->sort = sort;
        word = take_word(&rest, arena);
        break;
    }
    record->label = *word ? word : NULL;
    return true;
}

static bool parse_restart(const char *word, const char *rest, Arena *arena, SltRecord *record,
                          Error *err) {
    record->kind = SLT_RESTART;
    record->crash = !is_word(word, "checkpoint");
    record->checkpoint = !is_word(word, "crash");
    if (record->crash != record->checkpoint) word = take_word(&rest, arena);
    record->time = is_word(word, "after") && *rest ? rest : NULL;
    return !*word || record->time || unexpected(word, "crash, checkpoint or after INTERVAL", err);
}

/* `keyword` is the first word of the record, and `rest` the rest of that line. */
static bool parse_record(Lines *lines, const char *keyword, const char *rest, SltRecord *record,
                         Error *err) {
    Arena *arena = lines->arena;
    if (is_word(keyword, "clock")) {
        record->kind = SLT_CLOCK;
        record->time = rest;
        return *rest || unexpected(rest, "a timestamp, or + and an interval", err);
    }
    if (is_word(keyword, "load")) {
        record->kind = SLT_LOAD;
        while (*rest) list_push(arena, &record->paths, take_word(&rest, arena));
        return record->paths.len || unexpected(rest, "a file or a folder", err);
    }
    size_t word_start = lines->end - strlen(rest);
    const char *word = take_word(&rest, arena);
    if (is_word(word, "count")) word_start = lines->end - strlen(rest);
    record->word =
        (SltSpan){word_start, word_start + strcspn(lines->text + word_start, BLANKS "\r\n")};
    if (is_word(keyword, "restart")) return parse_restart(word, rest, arena, record, err);
    if (is_word(keyword, "connection")) {
        record->kind = SLT_CONNECTION;
        record->connection = word;
        return *word || unexpected(word, "a name", err);
    }
    bool is_query = is_word(keyword, "query");
    if (!is_query && !is_word(keyword, "statement"))
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "unknown record \"%s\"", keyword);
    if (is_word(word, "error"))
        parse_error(rest, arena, record);
    else if (!(is_query ? parse_query : parse_statement)(word, rest, arena, record, err))
        return false;
    return read_body(lines, record, err);
}

bool slt_script_parse(const char *text, const char *engine, Arena *arena, SltScript *out, int *line,
                      Error *err) {
    Lines lines = {arena, text, text};
    bool applies = true;
    for (const char *rest; (rest = take_line(&lines));) {
        const char *keyword = take_word(&rest, arena);
        if (!*keyword || *keyword == '#') continue;
        if (is_word(keyword, "skipif") || is_word(keyword, "onlyif")) {
            applies &= is_word(take_word(&rest, arena), engine) == is_word(keyword, "onlyif");
            continue;
        }
        if (is_word(keyword, "halt")) {
            if (applies) break;
        } else if (!is_word(keyword, "hash-threshold")) {
            SltRecord record = {.line = *line = lines.number};
            if (!parse_record(&lines, keyword, rest, &record, err)) return false;
            if (applies && record.time && !is_word(engine, "freshet")) break;
            if (applies) list_push(arena, out, record);
        }
        applies = true;
    }
    return true;
}
