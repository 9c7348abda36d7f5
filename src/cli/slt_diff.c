#include "cli/slt_diff.h"

enum { CONTEXT_LINES = 3, LINES_SHOWN = 60, TABLE_CELLS_MAX = 4 << 20 };

typedef struct Sides {
    Arena *arena;
    const SltResult *result;
    StringList expected, actual;
    Diff diff;
} Sides;

static bool agree(const Sides *sides, size_t line, size_t row) {
    return slt_result_has_line(sides->result, row, sides->expected.items[line]);
}

static void add(Sides *sides, char sign, size_t at) {
    list_push(sides->arena, &sides->diff,
              {sign, (sign == '+' ? sides->actual : sides->expected).items[at]});
}

static void diff_in_any_order(Sides *sides) {
    bool *taken = ARENA_ARRAY(sides->arena, bool, sides->actual.len);
    for (size_t line = 0; line < sides->expected.len; line++) {
        size_t row = 0;
        while (row < sides->actual.len && (taken[row] || !agree(sides, line, row))) row++;
        if (row < sides->actual.len) taken[row] = true;
        add(sides, row < sides->actual.len ? ' ' : '-', line);
    }
    for (size_t row = 0; row < sides->actual.len; row++)
        if (!taken[row]) add(sides, '+', row);
}

/* For each line and row, how long a subsequence they and those after them have in common. NULL if
 * that is too large to work out. */
static int *common_lengths(const Sides *sides) {
    size_t lines = sides->expected.len, rows = sides->actual.len, stride = rows + 1;
    if ((lines + 1) * stride > TABLE_CELLS_MAX) return NULL;
    int *table = ARENA_ARRAY(sides->arena, int, (lines + 1) * stride);
    for (size_t line = lines; line--;)
        for (size_t row = rows; row--;) {
            int *cell = &table[line * stride + row];
            *cell = agree(sides, line, row) ? cell[stride + 1] + 1 : MAX(cell[1], cell[stride]);
        }
    return table;
}

static void diff_in_order(Sides *sides) {
    size_t lines = sides->expected.len, rows = sides->actual.len, stride = rows + 1;
    const int *table = common_lengths(sides);
    size_t line = 0, row = 0;
    while (line < lines && row < rows) {
        size_t cell = line * stride + row;
        if (agree(sides, line, row))
            add(sides, ' ', line++), row++;
        else if (table ? table[cell + stride] >= table[cell + 1] : line <= row)
            add(sides, '-', line++);
        else
            add(sides, '+', row++);
    }
    while (line < lines) add(sides, '-', line++);
    while (row < rows) add(sides, '+', row++);
}

Diff slt_diff(const SltResult *result, const SltRecord *record, Arena *arena) {
    Sides sides = {arena, result, record->results,
                   slt_result_lines(result, &record->results, arena)};
    if (slt_is_digest(&record->results))
        add(&sides, '-', 0), add(&sides, '+', 0);
    else if (record->sort == SLT_NOSORT)
        diff_in_order(&sides);
    else
        diff_in_any_order(&sides);
    return sides.diff;
}

static bool is_near_a_change(const Diff *diff, size_t at) {
    for (size_t i = at - MIN(at, (size_t)CONTEXT_LINES); i < diff->len && i <= at + CONTEXT_LINES;
         i++)
        if (diff->items[i].sign != ' ') return true;
    return false;
}

void slt_diff_print(const Diff *diff, Buf *out) {
    buf_str(out, "  rows (- expected, + actual):\n");
    size_t shown = 0, unshown = 0;
    for (size_t i = 0; i < diff->len; i++) {
        const DiffLine *line = &diff->items[i];
        if (shown >= LINES_SHOWN)
            unshown += line->sign != ' ';
        else if (is_near_a_change(diff, i))
            buf_printf(out, "  %c %s\n", line->sign, line->text), shown++;
        else if (!i || is_near_a_change(diff, i - 1))
            buf_str(out, "    ...\n");
    }
    if (unshown) buf_printf(out, "    and %zu more that differ\n", unshown);
}
