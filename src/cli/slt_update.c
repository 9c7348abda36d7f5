#include "cli/slt_update.h"

#include "base/file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void skip(SltUpdate *update, SltSpan span) {
    buf_append(&update->text, update->original + update->copied, span.start - update->copied);
    update->copied = span.end;
}

const char *slt_types_for(const SltRecord *record, size_t width, Arena *arena) {
    if (width == strlen(record->types)) return record->types;
    return memset(arena_zalloc(arena, width + 1), 'T', width); /* Columns may have shifted. */
}

bool slt_update_query(SltUpdate *update, const SltRecord *record, const char *types,
                      const Diff *diff) {
    for (size_t i = 0; i < diff->len; i++)
        if (!diff->items[i].text[strspn(diff->items[i].text, " ")]) return false;
    const char *first_break = strchr(update->original + record->word.end, '\n');
    const char *line_break = first_break[-1] == '\r' ? "\r\n" : "\n";
    skip(update, record->word);
    buf_str(&update->text, types);
    skip(update, record->rows);
    if (!record->has_results) buf_printf(&update->text, "%s" SLT_RESULTS_MARK, line_break);
    for (size_t i = 0; i < diff->len; i++)
        if (diff->items[i].sign != '-')
            buf_printf(&update->text, "%s%s", line_break, diff->items[i].text);
    update->records++;
    return true;
}

void slt_update_count(SltUpdate *update, const SltRecord *record, const char *count) {
    skip(update, record->word);
    buf_str(&update->text, count);
    update->records++;
}

static bool cannot_write(const char *path, Error *err) {
    return error_set(err, SQLSTATE_IO_ERROR, "could not write \"%s\": %s", path, strerror(errno));
}

static bool replace_file(const char *path, Bytes contents, Arena *arena, Error *err) {
    char real[PATH_MAX];
    struct stat status;
    if (!realpath(path, real) || stat(real, &status) || access(real, W_OK))
        return cannot_write(path, err);
    char *spare = arena_printf(arena, "%s.XXXXXX", real);
    int fd = mkstemp(spare);
    if (fd < 0) return cannot_write(path, err);
    bool ok = file_write_at(fd, spare, contents, 0, err) && file_sync(fd, spare, err) &&
              ((!fchmod(fd, status.st_mode) && !rename(spare, real)) || cannot_write(path, err));
    close(fd);
    if (!ok) unlink(spare);
    return ok;
}

bool slt_update_save(SltUpdate *update, const char *path, Error *err) {
    Buf now = {.arena = update->text.arena};
    if (!file_read(path, &now, err)) return false;
    if (!bytes_equal(buf_bytes(&now), bytes_of_str(update->original)))
        return error_set(err, SQLSTATE_OBJECT_IN_USE, "the file was edited while it ran");
    buf_str(&update->text, update->original + update->copied);
    return replace_file(path, buf_bytes(&update->text), update->text.arena, err);
}
