/* What garbage collection costs, and whose allocations bring it about. */
#include "analysis/findings/culprit.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/numbers.h"

enum { LEAST_TIME = 20000000, LONG_PAUSE = 50000000, LEAST_SAMPLES = 20 };

static const double LEAST_SHARE = 0.1;

typedef struct {
    int64_t time, whole;
    int64_t samples; /* 0 if slices told of it */
    ThreadId thread; /* of the longest */
    Interval longest;
    bool is_pause;   /* the longest held up other work */
    int64_t reached; /* the end of the latest slice */
} Collections;

static int64_t longest_of(const Collections *collections)
{
    return collections->longest.end - collections->longest.start;
}

static bool matter(const Collections *collections)
{
    return (collections->time >= LEAST_TIME &&
            units_share(collections->time, collections->whole) >= LEAST_SHARE) ||
           (collections->is_pause && longest_of(collections) >= LONG_PAUSE);
}

/* ---- From slices ---- */

static void add_slice(Collections *collections, const Survey *survey, SliceId slice)
{
    const Trace *trace = survey->trace;
    const Interval time = { trace->slices.ts.at[slice], trace_slice_end(trace, slice) };
    const Intervals selected = scope_thread(&survey->tree->scope, collections->thread);
    const int64_t start = MAX(time.start, collections->reached);
    const int64_t length = start < time.end ? intervals_overlap(selected, start, time.end) : 0;
    if (!length ||
        stack_is_dropped(&survey->tree->map->dropped, trace->index.slice_stack.at[slice]))
        return;
    collections->time += length;
    collections->reached = time.end;
    if (time.end - time.start > longest_of(collections)) {
        collections->longest = time;
        collections->is_pause =
            trace->slices.depth.at[slice] || task_is_main_thread(trace, collections->thread);
    }
}

/* A byte for each name, which spares most slices the search for their role. */
static ByteColumn mark_names(const Trace *trace)
{
    ByteColumn marks = { 0 };
    column_resize(&marks, trace_string_count(trace));
    for (size_t i = 0; i < trace->meanings.count; i++) {
        const Meaning *meaning = &trace->meanings.at[i];
        if (meaning->role == SLICE_GARBAGE_COLLECTION)
            marks.at[meaning->name == NO_ID ? meaning->category : meaning->name] = true;
    }
    return marks;
}

/* Those of the thread that collects most. */
static Collections from_slices(const Survey *survey)
{
    const Trace *trace = survey->trace;
    const Slices *slices = &trace->slices;
    const Interval bounds = survey->tree->scope.bounds;
    Collections *all = ALLOC(Collections, trace->threads.count), worst = { 0 };
    for (ThreadId thread = 0; thread < trace->threads.count; thread++)
        all[thread] = (Collections){ .whole = bounds.end - bounds.start,
                                     .thread = thread,
                                     .reached = bounds.start };
    ByteColumn marks = mark_names(trace);
    for (SliceId slice = 0; slice < slices->category.count; slice++) {
        if (!(marks.at[slices->name.at[slice]] | marks.at[slices->category.at[slice]]))
            continue;
        const ThreadId thread = trace->tracks.at[slices->track.at[slice]].thread;
        if (thread != NO_ID && slices->dur.at[slice] > 0 &&
            trace_slice_role(trace, slice) == SLICE_GARBAGE_COLLECTION)
            add_slice(&all[thread], survey, slice);
    }
    for (ThreadId thread = 0; thread < trace->threads.count; thread++)
        if (matter(&all[thread]) && all[thread].time > worst.time)
            worst = all[thread];
    column_free(&marks);
    free(all);
    return worst;
}

/* ---- From samples ---- */

static Collections from_samples(const Running *running)
{
    const Measure *measure = &running->tree->measures[0];
    Weight collecting = { 0 }, busy = { 0 };
    for (size_t i = 0; i < measure->stacks.count; i++) {
        const Total *total = &measure->stacks.at[i];
        const SliceRole role = running->roles.at[total->id];
        if (role == SLICE_IDLE || stack_is_dropped(&running->tree->map->dropped, total->id))
            continue;
        const int64_t time = measure->unit == UNIT_NANOSECONDS
                                 ? total->weight
                                 : saturating_multiply(total->count, running->interval);
        weight_add(&busy, (Weight){ time, total->count });
        if (role == SLICE_GARBAGE_COLLECTION)
            weight_add(&collecting, (Weight){ time, total->count });
    }
    if (collecting.count < LEAST_SAMPLES)
        return (Collections){ 0 };
    return (Collections){ collecting.value, busy.value, collecting.count, .thread = NO_ID };
}

/* Whether the stack only says that its thread stopped to collect. */
static bool is_engine_state(const Trace *trace, StackId stack)
{
    return trace->stacks.depth.at[stack] == 1 &&
           trace_location_role(trace, trace->stacks.location.at[stack]) == SLICE_GARBAGE_COLLECTION;
}

/* A collection starts when an allocation finds no room. So it counts against its callers, or, if
 * the profile shows it without any, against the stack before it. */
static void follow_samples(Collections *collections, Suspects *suspects, const Running *running,
                           const SampleRun *run)
{
    const Trace *trace = running->trace;
    StackId before = EMPTY_STACK;
    int64_t pause = 0;
    for (uint32_t row = run->first; row < run->first + run->count; row++) {
        const StackId stack = trace->samples.stack.at[row];
        const SliceRole role = running_role(running, row);
        if (role != SLICE_GARBAGE_COLLECTION || !running_has(running, run->thread, row)) {
            before = role == SLICE_WORK ? stack : EMPTY_STACK;
            pause = 0;
            continue;
        }
        const int64_t time = running_time(running, row);
        const bool is_bare = trace->facts.has_time && is_engine_state(trace, stack);
        StackId caller = is_bare ? before : stack;
        while (running->roles.at[caller] == SLICE_GARBAGE_COLLECTION)
            caller = trace->stacks.parent.at[caller];
        suspects_add(suspects, caller, (double)time);
        if (!is_bare || before == EMPTY_STACK)
            continue;
        pause = saturating_add(pause, time);
        if (pause > longest_of(collections)) {
            collections->longest = (Interval){ 0, pause };
            collections->is_pause = true;
        }
    }
}

static Culprit find_allocator(Collections *sampled, const Running *running)
{
    const Metric *metric = &running->trace->metrics.at[running->metric];
    Suspects suspects = { 0 };
    for (uint32_t i = 0; i < metric->run_count; i++)
        follow_samples(sampled, &suspects, running,
                       &running->trace->runs.at[metric->first_run + i]);
    const Culprit culprit =
        suspects_convict(&suspects, running->tree, 0.3 * (double)sampled->time, 0);
    suspects_free(&suspects);
    return culprit;
}

/* ---- The finding ---- */

static void report(Survey *survey, const Collections *collections, FunctionId allocator, Lead lead)
{
    const Finding finding = {
        .kind = "garbage",
        .remedy = "allocate less, reuse objects, or give the heap more room",
        .cost = collections->time,
        .unit = UNIT_NANOSECONDS,
        .share = units_share(collections->time, collections->whole),
        .samples = collections->samples,
        .evidence = collections->samples ? EVIDENCE_CALLS : EVIDENCE_TIME,
        .lead = lead,
    };
    const char *whole =
        collections->samples
            ? "the busy time"
            : survey_printf(survey, "the time on %s", thread_in_words(survey, collections->thread));
    const char *longest = "", *cause = "";
    if (longest_of(collections))
        longest = survey_printf(
            survey, collections->is_pause ? ", in pauses of up to %s" : ", up to %s at once",
            units_duration(longest_of(collections)).text);
    if (allocator != NO_ID)
        cause =
            survey_printf(survey, "; %s sets off much of it", survey_function(survey, allocator));
    survey_add(survey, finding, "Garbage collection takes %s, %s of %s%s%s",
               units_duration(collections->time).text, units_percent(finding.share).text, whole,
               longest, cause);
}

static bool report_samples(Survey *survey, const Running *running)
{
    Collections sampled = from_samples(running);
    if (!sampled.time)
        return false;
    const Culprit culprit = find_allocator(&sampled, running);
    if (!matter(&sampled))
        return false;
    const FunctionId allocator = culprit.is_own ? culprit.function : NO_ID;
    Lead lead = lead_to_code(allocator, 0);
    survey_lead_metric(survey, &lead, running->metric);
    report(survey, &sampled, allocator, lead);
    return true;
}

void garbage_rule(Survey *survey)
{
    Running running = running_open(survey);
    const bool reported = running.tree && report_samples(survey, &running);
    running_free(&running);
    if (reported || !trace_may_have(survey->trace, SLICE_GARBAGE_COLLECTION))
        return;
    const Collections traced = from_slices(survey);
    if (traced.time)
        report(survey, &traced, NO_ID,
               (Lead){ .place = { PLACE_THREAD, traced.thread, traced.longest } });
}
