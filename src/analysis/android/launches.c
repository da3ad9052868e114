#include "analysis/android/launches.h"

#include "analysis/android/marks.h"
#include "analysis/task_names.h"
#include "analysis/timeline/series.h"
#include "base/alloc.h"

enum { KERNEL_NAME_SIZE = 15 };

/* An app's further processes are called "PACKAGE:NAME", and the kernel keeps the end of a name. */
static bool is_of_package(const Trace *trace, ThreadId thread, StringId package)
{
    const Text app = trace_text(trace, package);
    Text name = task_process_name(trace, task_process(trace, thread));
    if (name.size == KERNEL_NAME_SIZE && app.size > name.size &&
        text_equal(name, text_from(app, app.size - name.size)))
        return true;
    return app.size && text_equal(text_split(&name, ':'), app);
}

/* A process that was forked for the launch may have been listed while it had its parent's name. */
static ThreadId resuming_thread(const Trace *trace, const AppSlice *launch)
{
    const int64_t end = trace_slice_end(trace, launch->slice);
    ThreadId bound = NO_ID, fresh = NO_ID;
    for (const AppSlice *mark = launch; mark_starts_before(trace, mark, end); mark++) {
        const ThreadId thread = mark_thread(trace, mark);
        if (mark->role == APP_BIND)
            bound = thread;
        if (mark->role != APP_ACTIVITY_RESUME || !task_is_main_thread(trace, thread))
            continue;
        if (is_of_package(trace, thread, launch->subject))
            return thread;
        if (thread == bound || !task_process_name(trace, task_process(trace, thread)).size)
            fresh = thread;
    }
    return fresh;
}

/* An app that was started several times has a process for each; the busiest one is meant. */
static ThreadId busiest_thread(const Trace *trace, const AppSlice *launch)
{
    const int64_t start = trace->slices.ts.at[launch->slice];
    const int64_t end = trace_slice_end(trace, launch->slice);
    ThreadId best = NO_ID;
    uint32_t most = 0;
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        if (!task_is_main_thread(trace, id) || !is_of_package(trace, id, launch->subject))
            continue;
        const Series states = series_of_states(trace, id);
        const uint32_t changes = series_seek(&states, end) - series_seek(&states, start);
        if (changes >= most) {
            best = id;
            most = changes;
        }
    }
    return best;
}

ThreadId slice_launched_thread(const Trace *trace, SliceId slice)
{
    const AppSlice *launch = mark_of(trace, slice);
    if (!launch || launch->role != APP_LAUNCH || !launch->subject)
        return NO_ID;
    const ThreadId thread = resuming_thread(trace, launch);
    return thread == NO_ID ? busiest_thread(trace, launch) : thread;
}

/* When each phase began; NO_NUMBER if it did not. An activity that only starts another belongs to
 * the phases of the first, and the first frame follows the last. */
static void find_steps(const Trace *trace, const AppSlice *mark, const AppLaunch *launch,
                       int64_t *starts)
{
    const int64_t end = launch->ts + launch->dur;
    for (; mark_starts_before(trace, mark, end); mark++) {
        if (mark->role < APP_PROCESS_START || mark->role > APP_ACTIVITY_RESUME ||
            mark_thread(trace, mark) != launch->thread)
            continue;
        const LaunchPhase phase = PHASE_PROCESS + (mark->role - APP_PROCESS_START);
        if (starts[phase] == NO_NUMBER)
            starts[phase] = trace->slices.ts.at[mark->slice];
        if (phase == PHASE_RESUME)
            starts[PHASE_FIRST_FRAME] = MIN(trace_slice_end(trace, mark->slice), end);
    }
}

static void divide(const Trace *trace, const AppSlice *mark, AppLaunch *launch)
{
    int64_t starts[PHASE_COUNT];
    for (LaunchPhase phase = 0; phase < PHASE_COUNT; phase++)
        starts[phase] = launch->phases[phase] = NO_NUMBER;
    find_steps(trace, mark, launch, starts);
    int64_t end = launch->ts + launch->dur;
    for (LaunchPhase phase = PHASE_COUNT - 1; phase > PHASE_SYSTEM; phase--) {
        if (starts[phase] == NO_NUMBER)
            continue;
        launch->phases[phase] = MAX(end - starts[phase], 0);
        end -= launch->phases[phase];
        launch->phases[PHASE_SYSTEM] = end - launch->ts;
    }
    launch->has_resumed = starts[PHASE_RESUME] != NO_NUMBER;
    if (launch->kind == LAUNCH_UNKNOWN && launch->has_resumed)
        launch->kind = starts[PHASE_START] == NO_NUMBER  ? LAUNCH_HOT
                       : starts[PHASE_BIND] == NO_NUMBER ? LAUNCH_WARM
                                                         : LAUNCH_COLD;
}

/* Up to the next launch of the app. */
static int64_t time_to_fully_drawn(const Trace *trace, const AppSlice *mark,
                                   const AppLaunch *launch)
{
    const ProcessId process = task_process(trace, launch->thread);
    for (; process != NO_ID && mark_starts_before(trace, mark, INT64_MAX); mark++) {
        const int64_t elapsed = trace->slices.ts.at[mark->slice] - launch->ts;
        if (mark->role == APP_FULLY_DRAWN && mark_process(trace, mark) == process)
            return elapsed;
        if (mark->role == APP_LAUNCH && mark->subject == launch->package && elapsed >= launch->dur)
            break;
    }
    return NO_NUMBER;
}

static AppLaunch describe(const Trace *trace, const AppSlice *mark, size_t earlier)
{
    AppLaunch launch = {
        .id = mark->number == NO_NUMBER ? (int64_t)earlier + 1 : mark->number,
        .ts = trace->slices.ts.at[mark->slice],
        .dur = trace_slice_duration(trace, mark->slice),
        .slice = mark->slice,
        .package = mark->subject,
        .thread = slice_launched_thread(trace, mark->slice),
        .kind = mark->detail,
    };
    divide(trace, mark, &launch);
    launch.fully_drawn = time_to_fully_drawn(trace, mark, &launch);
    return launch;
}

/* Newer systems time a launch twice, and the slice with a number is the wider one. */
static bool repeats(const Trace *trace, const AppSlice *mark, const AppSlice *numbered)
{
    return mark->number == NO_NUMBER &&
           trace->slices.ts.at[mark->slice] < trace_slice_end(trace, numbered->slice);
}

AppLaunches launches_find(const Trace *trace)
{
    AppLaunches launches = { 0 };
    Map numbered = { 0 }; /* by package, the latest */
    const AppSlice *marks = trace->apps.slices.at;
    for (uint32_t i = 0; i < trace->apps.slices.count; i++) {
        const AppSlice *mark = &marks[i];
        if (mark->role != APP_LAUNCH || !mark->subject)
            continue;
        const uint32_t wider = map_get(&numbered, mark->subject, 0);
        if (mark->number != NO_NUMBER)
            map_put(&numbered, mark->subject, 0, i);
        if (mark->detail == LAUNCH_WITHIN_APP || trace_slice_duration(trace, mark->slice) <= 0 ||
            (wider != NO_ID && repeats(trace, mark, &marks[wider])))
            continue;
        const AppLaunch launch = describe(trace, mark, launches.count);
        column_push(&launches, launch);
    }
    map_free(&numbered);
    return launches;
}

const char *launch_kind_name(LaunchKind kind)
{
    return kind == LAUNCH_COLD   ? "cold"
           : kind == LAUNCH_WARM ? "warm"
           : kind == LAUNCH_HOT  ? "hot"
                                 : "";
}

bool launch_is_selected(const Scope *scope, const AppLaunch *launch)
{
    const int64_t end = launch->ts + launch->dur;
    return intervals_touch(launch->thread == NO_ID
                               ? scope_track(scope, scope->trace->slices.track.at[launch->slice])
                               : scope_thread(scope, launch->thread),
                           launch->ts, end);
}

Lead launch_lead(const Trace *trace, const AppLaunch *launch)
{
    Lead lead = { .place = place_of(PLACE_SLICE, launch->slice) };
    const ProcessId process = task_process(trace, launch->thread);
    if (process != NO_ID)
        selection_add_processes(&lead.narrowing, trace, &process, 1);
    selection_add_region(&lead.narrowing, trace, launch->ts, launch->ts + launch->dur, NULL, 0);
    return lead;
}
