#include "base/histogram.h"

#include "base/memory.h"

#include <math.h>

static void cover(Histogram *histogram, uint32_t bucket) {
    uint32_t first = bucket / HISTOGRAM_ROW * HISTOGRAM_ROW, end = first + HISTOGRAM_ROW;
    if (histogram->len) {
        first = MIN(first, histogram->first);
        end = MAX(end, histogram->first + histogram->len);
    }
    int64_t *counts = mem_zalloc((end - first) * sizeof *counts);
    if (histogram->len)
        memcpy(counts + histogram->first - first, histogram->counts,
               histogram->len * sizeof *counts);
    free(histogram->counts);
    histogram->counts = counts;
    histogram->first = first;
    histogram->len = end - first;
}

void histogram_widen(Histogram *histogram, int64_t value) {
    uint32_t bucket = histogram_bucket(value);
    if (bucket - histogram->first >= histogram->len) cover(histogram, bucket);
    histogram->min = histogram->width ? MIN(histogram->min, value) : value;
    histogram->max = MAX(histogram->max, value);
    histogram->width = (uint64_t)(histogram->max - histogram->min) + 1;
}

void histogram_merge(Histogram *into, const Histogram *from) {
    if (!from->count) return;
    histogram_widen(into, from->min);
    histogram_widen(into, from->max);
    for (uint32_t i = 0; i < from->len; i++)
        into->counts[from->first + i - into->first] += from->counts[i];
    into->count += from->count;
    into->sum += from->sum;
}

int64_t histogram_middle(uint32_t bucket) {
    if (bucket < 2 * HISTOGRAM_ROW) return bucket;
    uint32_t shift = bucket / HISTOGRAM_ROW - 1;
    return (int64_t)(2 * (bucket - shift * HISTOGRAM_ROW) + 1) << (shift - 1);
}

int64_t histogram_quantile(const Histogram *histogram, double fraction) {
    int64_t left = (int64_t)ceil(fraction * (double)histogram->count);
    for (uint32_t i = 0; i < histogram->len; i++) {
        left -= histogram->counts[i];
        if (left > 0) continue;
        int64_t middle = histogram_middle(histogram->first + i);
        return MAX(histogram->min, MIN(middle, histogram->max));
    }
    return histogram->max;
}

void histogram_release(Histogram *histogram) {
    free(histogram->counts);
    *histogram = (Histogram){0};
}
