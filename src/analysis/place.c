/* Translates between places, the rows of a trace and the positions of a Series. */
#include "analysis/place.h"

#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/portions.h"

Place place_in_series(const Series *series, uint32_t position)
{
    static const PlaceKind KINDS[] = {
        [SERIES_SLICES] = PLACE_SLICE,    [SERIES_SAMPLES] = PLACE_SAMPLE,
        [SERIES_SCHED] = PLACE_SCHED,     [SERIES_STATES] = PLACE_STATE,
        [SERIES_COUNTER] = PLACE_COUNTER,
    };
    if (position == NO_ID)
        return (Place){ 0 };
    return (Place){ .kind = KINDS[series->kind], .id = series_row(series, position) };
}

const SampleRun *place_sample_run(const Trace *trace, uint32_t row)
{
    size_t low = 0, high = trace->runs.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(trace->runs.at[middle].first <= row ? &low : &high) = middle;
    }
    return &trace->runs.at[low];
}

static Series series_holding(const Trace *trace, Place place)
{
    const uint32_t row = place.id;
    switch (place.kind) {
    case PLACE_SLICE:
        return series_of_lane(trace, trace->slices.track.at[row], trace->slices.depth.at[row]);
    case PLACE_SAMPLE: {
        const SampleRun *run = place_sample_run(trace, row);
        return series_of_run(trace, run, series_sample_interval(trace, run->metric));
    }
    case PLACE_STATE: return series_of_states(trace, trace->states.thread.at[row]);
    case PLACE_SCHED: return series_of_cpu(trace, (uint32_t)trace->sched.cpu.at[row]);
    case PLACE_COUNTER: return series_of_counter(trace, trace->counters.track.at[row]);
    default: return (Series){ 0 };
    }
}

Series place_series(const Trace *trace, Place place, uint32_t *position)
{
    const Series series = series_holding(trace, place);
    *position = series_find(&series, place.id);
    return series;
}

Interval place_time(const Trace *trace, Place place)
{
    if (place.kind == PLACE_LOG)
        return (Interval){ trace->logs.at[place.id].ts, trace->logs.at[place.id].ts };
    uint32_t position;
    const Series series = place_series(trace, place, &position);
    if (position == NO_ID)
        return place.time;
    return (Interval){ series_start(&series, position), series_end(&series, position) };
}

ThreadId place_thread(const Trace *trace, Place place)
{
    switch (place.kind) {
    case PLACE_SLICE: return trace->tracks.at[trace->slices.track.at[place.id]].thread;
    case PLACE_SAMPLE: return place_sample_run(trace, place.id)->thread;
    case PLACE_STATE: return trace->states.thread.at[place.id];
    case PLACE_SCHED: return trace->sched.thread.at[place.id];
    case PLACE_COUNTER: return trace->tracks.at[trace->counters.track.at[place.id]].thread;
    case PLACE_LOG: return trace->logs.at[place.id].thread;
    case PLACE_TRACK: return trace->tracks.at[place.id].thread;
    case PLACE_THREAD: return place.id;
    default: return NO_ID;
    }
}

ProcessId place_process(const Trace *trace, Place place)
{
    switch (place.kind) {
    case PLACE_SLICE: return trace_track_process(trace, trace->slices.track.at[place.id]);
    case PLACE_COUNTER: return trace_track_process(trace, trace->counters.track.at[place.id]);
    case PLACE_TRACK: return trace_track_process(trace, place.id);
    case PLACE_PROCESS: return place.id;
    default: return task_process(trace, place_thread(trace, place));
    }
}

int place_cpu_number(const Trace *trace, Place place)
{
    if (place.kind == PLACE_SAMPLE)
        return trace->samples.cpu.at[place.id];
    if (place.kind == PLACE_SCHED)
        return trace->sched.cpu.at[place.id];
    if (place.kind == PLACE_STATE && trace->states.state.at[place.id] == TASK_RUNNING)
        return (int)trace->states.detail.at[place.id];
    return NO_CPU;
}

typedef struct {
    const CallTree *tree;
    bool *wanted;              /* by name */
    SliceId longest[MAX_JOBS]; /* by portion */
} Search;

/* One that never ended has a duration below any other. */
static void search_portion(void *context, Portion portion)
{
    Search *search = context;
    const Trace *trace = search->tree->profile->trace;
    const Slices slices = trace->slices;
    SliceId longest = NO_ID;
    int64_t most = INT64_MIN;
    for (SliceId slice = (SliceId)portion.first; slice < portion.end; slice++) {
        if (search->wanted[slices.name.at[slice]] && slices.dur.at[slice] > most &&
            intervals_touch(scope_track(&search->tree->scope, slices.track.at[slice]),
                            slices.ts.at[slice], trace_slice_end(trace, slice))) {
            longest = slice;
            most = slices.dur.at[slice];
        }
    }
    search->longest[portion.index] = longest;
}

Place place_longest_slice(const CallTree *tree, FunctionId function)
{
    const Trace *trace = tree->profile->trace;
    Search search = { tree, .wanted = ALLOC(bool, trace->name_locations.count) };
    for (size_t name = 0; name < trace->name_locations.count; name++)
        search.wanted[name] =
            symbols_function_of(tree->profile->symbols, trace->name_locations.at[name]) == function;
    const Portions portions = portions_fine(trace->slices.ts.count, 0, tree->profile->jobs);
    portions_run(portions, search_portion, &search);
    free(search.wanted);

    const int64_t *durations = trace->slices.dur.at;
    Place longest = { 0 };
    for (const SliceId *slice = search.longest; slice < search.longest + portions.count; slice++)
        if (*slice != NO_ID && (!longest.kind || durations[*slice] > durations[longest.id]))
            longest = place_of(PLACE_SLICE, *slice);
    return longest;
}
