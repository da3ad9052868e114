/* A place as the value of a flag. */
#include <inttypes.h>

#include "analysis/place.h"
#include "base/alloc.h"

static const char *const KINDS[] = {
    [PLACE_NONE] = "",         [PLACE_SLICE] = "slice", [PLACE_SAMPLE] = "sample",
    [PLACE_STATE] = "state",   [PLACE_SCHED] = "sched", [PLACE_COUNTER] = "counter",
    [PLACE_LOG] = "log",       [PLACE_TRACK] = "track", [PLACE_PROCESS] = "process",
    [PLACE_THREAD] = "thread",
};

static size_t count_of(const Trace *trace, PlaceKind kind)
{
    switch (kind) {
    case PLACE_SLICE: return trace->slices.ts.count;
    case PLACE_SAMPLE: return trace->facts.has_time ? trace->samples.ts.count : 0;
    case PLACE_STATE: return trace->states.ts.count;
    case PLACE_SCHED: return trace->sched.ts.count;
    case PLACE_COUNTER: return trace->counters.ts.count;
    case PLACE_LOG: return trace->logs.count;
    case PLACE_TRACK: return trace->tracks.count;
    case PLACE_PROCESS: return trace->processes.count;
    case PLACE_THREAD: return trace->threads.count;
    default: return 0;
    }
}

void place_print(const Trace *trace, Place place, Buffer *value)
{
    buffer_printf(value, "%s:", KINDS[place.kind]);
    if (place.id != NO_ID)
        buffer_printf(value, "%" PRIu32, place.id);
    if (!place_is_event(place) && place.time.start < place.time.end)
        buffer_printf(value, "@%" PRId64 "..%" PRId64,
                      MAX(place.time.start - trace->facts.start, 0),
                      MIN(place.time.end, trace->facts.end + 1) - trace->facts.start);
}

static bool parse_time(const Trace *trace, Text range, Interval *time)
{
    int64_t start, end;
    const bool valid = text_to_int(text_split(&range, '.'), &start) && text_starts(range, ".") &&
                       text_to_int(text_from(range, 1), &end) && start >= 0 && start < end &&
                       end - 1 <= trace->facts.end - trace->facts.start;
    if (valid)
        *time = (Interval){ trace->facts.start + start, trace->facts.start + end };
    return valid;
}

Place place_parse(const Trace *trace, Text value)
{
    const Text kind = text_split(&value, ':'), number = text_split(&value, '@');
    Place place = { .kind = PLACE_THREAD, .id = NO_ID };
    while (place.kind && !text_is(kind, KINDS[place.kind]))
        place.kind--;
    int64_t id;
    if (text_to_int(number, &id) && id >= 0 && (uint64_t)id < count_of(trace, place.kind))
        place.id = (uint32_t)id;
    else if (number.size || place.kind != PLACE_THREAD || !value.size)
        return (Place){ 0 };
    return !value.size || parse_time(trace, value, &place.time) ? place : (Place){ 0 };
}
