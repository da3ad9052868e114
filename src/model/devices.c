#include "model/devices.h"

#include "base/alloc.h"
#include "base/sort.h"

const Device *devices_find(const Devices *devices, TrackId track)
{
    for (size_t i = 0; i < devices->list.count; i++)
        if (devices->list.at[i].track == track)
            return &devices->list.at[i];
    return NULL;
}

static int64_t covered_before(const BusySpan *all, RowRange spans, int64_t ts)
{
    uint32_t next = spans.first;
    BISECT(next, spans.end, all[next].start < ts);
    if (next == spans.first)
        return 0;
    const BusySpan *last = &all[next - 1];
    return last->before + (MIN(last->end, ts) - last->start);
}

int64_t devices_covered(const Devices *devices, RowRange spans, int64_t start, int64_t end)
{
    return covered_before(devices->spans.at, spans, end) -
           covered_before(devices->spans.at, spans, start);
}
