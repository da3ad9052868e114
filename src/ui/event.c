/* Translates between the browser's Events and the positions of a Series. */
#include "ui/event.h"

#include "analysis/task_names.h"
#include "base/alloc.h"

Event event_in_series(const Series *series, uint32_t position)
{
    static const EventKind KINDS[] = {
        [SERIES_SLICES] = EVENT_SLICE,    [SERIES_SAMPLES] = EVENT_SAMPLE,
        [SERIES_SCHED] = EVENT_SCHED,     [SERIES_STATES] = EVENT_STATE,
        [SERIES_COUNTER] = EVENT_COUNTER,
    };
    if (position == NO_ID)
        return (Event){ 0 };
    return (Event){ .kind = KINDS[series->kind], .id = series_row(series, position) };
}

const SampleRun *event_sample_run(const Trace *trace, uint32_t row)
{
    size_t low = 0, high = trace->runs.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(trace->runs.at[middle].first <= row ? &low : &high) = middle;
    }
    return &trace->runs.at[low];
}

static Series series_holding(const Trace *trace, Event event)
{
    const uint32_t row = event.id;
    switch (event.kind) {
    case EVENT_SLICE:
        return series_of_lane(trace, trace->slices.track.at[row], trace->slices.depth.at[row]);
    case EVENT_SAMPLE: {
        const SampleRun *run = event_sample_run(trace, row);
        return series_of_run(trace, run, series_sample_interval(trace, run->metric));
    }
    case EVENT_STATE: return series_of_states(trace, trace->states.thread.at[row]);
    case EVENT_SCHED: return series_of_cpu(trace, (uint32_t)trace->sched.cpu.at[row]);
    case EVENT_COUNTER: return series_of_counter(trace, trace->counters.track.at[row]);
    default: return (Series){ 0 };
    }
}

Series event_series(const Trace *trace, Event event, uint32_t *position)
{
    const Series series = series_holding(trace, event);
    *position = series_find(&series, event.id);
    return series;
}

Interval event_time(const Trace *trace, Event event)
{
    if (event.kind == EVENT_LOG)
        return (Interval){ trace->logs.at[event.id].ts, trace->logs.at[event.id].ts };
    uint32_t position;
    const Series series = event_series(trace, event, &position);
    if (position == NO_ID)
        return event.time;
    return (Interval){ series_start(&series, position), series_end(&series, position) };
}

ThreadId event_thread(const Trace *trace, Event event)
{
    switch (event.kind) {
    case EVENT_SLICE: return trace->tracks.at[trace->slices.track.at[event.id]].thread;
    case EVENT_SAMPLE: return event_sample_run(trace, event.id)->thread;
    case EVENT_STATE: return trace->states.thread.at[event.id];
    case EVENT_SCHED: return trace->sched.thread.at[event.id];
    case EVENT_COUNTER: return trace->tracks.at[trace->counters.track.at[event.id]].thread;
    case EVENT_LOG: return trace->logs.at[event.id].thread;
    case EVENT_TRACK: return trace->tracks.at[event.id].thread;
    case EVENT_THREAD: return event.id;
    default: return NO_ID;
    }
}

static ProcessId process_of(const Trace *trace, Event event)
{
    switch (event.kind) {
    case EVENT_SLICE: return trace_track_process(trace, trace->slices.track.at[event.id]);
    case EVENT_COUNTER: return trace_track_process(trace, trace->counters.track.at[event.id]);
    case EVENT_TRACK: return trace_track_process(trace, event.id);
    case EVENT_PROCESS: return event.id;
    default: return task_process(trace, event_thread(trace, event));
    }
}

static int cpu_of(const Trace *trace, Event event)
{
    if (event.kind == EVENT_SAMPLE)
        return trace->samples.cpu.at[event.id];
    if (event.kind == EVENT_SCHED)
        return trace->sched.cpu.at[event.id];
    if (event.kind == EVENT_STATE && trace->states.state.at[event.id] == TASK_RUNNING)
        return (int)trace->states.detail.at[event.id];
    return NO_CPU;
}

Subject event_subject(const CallTree *tree, Event event, FunctionId function, Interval window)
{
    const Trace *trace = tree->profile->trace;
    const ThreadId thread = event_thread(trace, event);
    const ProcessId process = process_of(trace, event);
    const Interval time = event_time(trace, event);
    const int cpu = cpu_of(trace, event);
    const bool lasts =
        event.kind < EVENT_TRACK && event.kind != EVENT_SAMPLE && time.start < time.end;

    Subject subject = subject_of_function(tree, function);
    subject.time = lasts ? time : window;
    subject.thread = thread == NO_ID ? IDLE_THREAD : thread;
    subject.process = process == NO_ID ? IDLE_PROCESS : process;
    subject.has_cpu = cpu >= 0;
    subject.cpu = (uint32_t)cpu;
    return subject;
}

Event event_longest_slice(const CallTree *tree, FunctionId function)
{
    const Trace *trace = tree->profile->trace;
    bool *wanted = ALLOC(bool, trace->name_locations.count);
    for (size_t name = 0; name < trace->name_locations.count; name++)
        wanted[name] =
            symbols_function_of(tree->profile->symbols, trace->name_locations.at[name]) == function;

    /* One that never ended has a duration below any other. */
    const int64_t *durations = trace->slices.dur.at;
    Event longest = { 0 };
    for (SliceId slice = 0; slice < trace->slices.ts.count; slice++) {
        if (!wanted[trace->slices.name.at[slice]] ||
            (longest.kind && durations[slice] <= durations[longest.id]))
            continue;
        if (intervals_touch(scope_track(&tree->scope, trace->slices.track.at[slice]),
                            trace->slices.ts.at[slice], trace_slice_end(trace, slice)))
            longest = (Event){ .kind = EVENT_SLICE, .id = slice };
    }
    free(wanted);
    return longest;
}

typedef struct {
    StackId stack;
    Frame frame;
    const Profile *profile;
} SourceWork;

static void find_source(void *data, const CallTree *tree, const Progress *progress)
{
    SourceWork *work = data;
    Symbols *symbols = tree->profile->symbols;
    const Stacks *stacks = &tree->profile->trace->stacks;
    work->profile = tree->profile;
    for (StackId stack = work->stack; stack != EMPTY_STACK && !progress_cancelled(progress);
         stack = stacks->parent.at[stack]) {
        const LocationId location = stacks->location.at[stack];
        size_t level = tree->selection.no_inline ? 1 : symbols_frame_count(symbols, location);
        while (level-- > 0) {
            const Frame frame = symbols_frame(symbols, location, level);
            if (work->frame.function == NO_ID || work->frame.function == frame.function) {
                work->frame = frame;
                return;
            }
        }
    }
}

static void show_source(Pane *pane, void *data)
{
    const SourceWork *work = data;
    if (work->profile == pane->browser->profile && work->frame.function != NO_ID)
        browser_show_source(pane->browser, work->frame.function, work->frame.line);
}

void event_show_source(Job *job, Pane *pane, StackId stack, FunctionId function)
{
    static const JobType SOURCE_JOB = { sizeof(SourceWork), find_source, show_source, NULL };
    job_start(job, pane, &SOURCE_JOB, &(SourceWork){ .stack = stack, .frame.function = function });
}
