#include "cli/slt_result.h"

#include "values/text.h"
#include "values/utf8.h"

#include <ctype.h>
#include <math.h>
#include <openssl/evp.h>

#define DIGEST_WORDS " values hashing to "

static const char *write_text(const char *text, Arena *arena) {
    if (!*text) return "(empty)";
    char *copy = arena_strdup(arena, text);
    for (char *c = copy; *c; c++)
        if (iscntrl((uint8_t)*c)) *c = '@';
    return copy;
}

static bool is_letters(const char *text) {
    const char *c = text;
    while (isalpha((uint8_t)*c)) c++;
    return c > text && !*c;
}

/* Cuts the text itself where it can, since a double holds too few digits. */
static const char *write_integer(const char *text, double number, Arena *arena) {
    if (fabs(number) < 1) return "0";
    if (strpbrk(text, "eE")) return arena_printf(arena, "%.0f", trunc(number));
    return arena_str(arena, bytes_of(text, strcspn(text, ".")));
}

static const char *write_value(Cell cell, char letter, Arena *arena) {
    if (!cell.text) return "NULL";
    if (letter == 'T') return write_text(cell.text, arena);
    if (cell.type == TYPE_BOOL) cell.text = *cell.text == 't' ? "1" : "0";
    /* Classic files record words in an integer column as SQLite casts them. */
    bool is_string = cell.type == TYPE_TEXT || cell.type == TYPE_VARCHAR;
    if (letter == 'I' && is_string && is_letters(cell.text)) return "0";
    char *end;
    double number = strtod(cell.text, &end);
    if (*end || end == cell.text || !isfinite(number)) return write_text(cell.text, arena);
    return letter == 'R' ? arena_printf(arena, "%.3f", number)
                         : write_integer(cell.text, number, arena);
}

static int compare_rows(const void *a, const void *b, void *width) {
    const char *const *left = a, *const *right = b;
    int order = 0;
    for (size_t c = 0; !order && c < *(size_t *)width; c++) order = strcmp(left[c], right[c]);
    return order;
}

SltResult slt_result_of(const Reply *reply, const char *types, SltSort sort, Arena *arena) {
    size_t count = reply->cells.len;
    SltResult result = {sort == SLT_VALUESORT ? 1 : reply->width, count,
                        ARENA_ARRAY(arena, const char *, count)};
    for (size_t i = 0; i < count; i++)
        result.values[i] = write_value(reply->cells.items[i], types[i % reply->width], arena);
    if (count && sort != SLT_NOSORT)
        qsort_r(result.values, count / result.width, result.width * sizeof *result.values,
                compare_rows, &result.width);
    return result;
}

const char *slt_result_digest(const SltResult *result, Arena *arena) {
    Buf text = {.arena = arena}, digest = {.arena = arena};
    for (size_t i = 0; i < result->count; i++) {
        for (const uint8_t *c = (const uint8_t *)result->values[i]; *c; c++)
            if (!utf8_is_continuation(*c)) buf_byte(&text, *c > '~' ? '@' : *c);
        buf_byte(&text, '\n');
    }
    uint8_t md5[EVP_MAX_MD_SIZE];
    unsigned len = 0;
    EVP_Digest(text.data, text.len, md5, &len, EVP_md5(), NULL);
    buf_printf(&digest, "%zu" DIGEST_WORDS, result->count);
    hex_encode(bytes_of(md5, len), &digest);
    return buf_cstr(&digest);
}

bool slt_is_digest(const StringList *lines) {
    if (lines->len != 1) return false;
    const char *after = lines->items[0] + strspn(lines->items[0], "0123456789");
    return !strncmp(after, DIGEST_WORDS, strlen(DIGEST_WORDS));
}

/* Values must be spelled exactly, with any spaces or tabs between them. */
static bool line_is_row(const char *line, const char *const *values, size_t width) {
    for (size_t c = 0; c < width; c++) {
        size_t gap = strspn(line, " \t"), own = strspn(values[c], " "), len = strlen(values[c]);
        if (c && gap <= own) return false;
        if (c) line += values[c][own] ? gap - own : 1;
        if (strncmp(line, values[c], len) != 0) return false;
        line += len;
    }
    return !*line;
}

bool slt_result_has_line(const SltResult *result, size_t row, const char *line) {
    return line_is_row(line, result->values + row * result->width, result->width);
}

static bool lines_are_rows(const StringList *lines, const char *const *values, size_t width,
                           bool any_order, Arena *arena) {
    const char **left = ARENA_ARRAY(arena, const char *, lines->len);
    for (size_t i = 0; i < lines->len; i++) left[i] = lines->items[i];
    for (size_t row = 0; row < lines->len; row++) {
        size_t found = row;
        while (!line_is_row(left[found], values + row * width, width))
            if (!any_order || ++found == lines->len) return false;
        left[found] = left[row];
    }
    return true;
}

bool slt_result_matches(const SltResult *result, const SltRecord *record, Arena *arena) {
    const StringList *lines = &record->results;
    if (slt_is_digest(lines)) return !strcmp(lines->items[0], slt_result_digest(result, arena));
    if (lines->len * result->width == result->count)
        return lines_are_rows(lines, result->values, result->width, record->sort != SLT_NOSORT,
                              arena);
    return lines->len == result->count && lines_are_rows(lines, result->values, 1, false, arena);
}

StringList slt_result_lines(const SltResult *result, const StringList *expected, Arena *arena) {
    StringList lines = {0};
    if (slt_is_digest(expected)) {
        list_push(arena, &lines, slt_result_digest(result, arena));
        return lines;
    }
    for (size_t i = 0; i < result->count; i += result->width) {
        Buf line = {.arena = arena};
        for (size_t c = 0; c < result->width; c++)
            buf_printf(&line, "%s%s", c ? " " : "", result->values[i + c]);
        list_push(arena, &lines, buf_cstr(&line));
    }
    return lines;
}
