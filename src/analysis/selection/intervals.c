/* Questions about sorted lists of time intervals. */
#include "analysis/selection/scope.h"
#include "base/alloc.h"

/* The first interval that ends after `time`. */
static size_t first_after(Intervals intervals, int64_t time)
{
    size_t low = 0, high = intervals.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (intervals.at[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool intervals_touch(Intervals intervals, int64_t start, int64_t end)
{
    const size_t i = first_after(intervals, start);
    return i < intervals.count && (intervals.at[i].start < end || intervals.at[i].start <= start);
}

Intervals intervals_touching(Intervals intervals, int64_t start, int64_t end)
{
    const size_t first = first_after(intervals, start);
    size_t last = first;
    while (last < intervals.count &&
           (intervals.at[last].start < end || intervals.at[last].start <= start))
        last++;
    return (Intervals){ intervals.at + first, last - first };
}

int64_t intervals_overlap(Intervals intervals, int64_t start, int64_t end)
{
    int64_t sum = 0;
    for (size_t i = first_after(intervals, start);
         i < intervals.count && intervals.at[i].start < end; i++)
        sum += MIN(end, intervals.at[i].end) - MAX(start, intervals.at[i].start);
    return sum;
}
