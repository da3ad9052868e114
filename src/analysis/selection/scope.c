/* Turns the steps that choose events into intervals for each thread and track. Threads that are
 * treated alike share one list, so the work does not grow with threads times intervals. */
#include "analysis/selection/scope.h"

#include "analysis/selection/slice_match.h"
#include "analysis/selection/step_value.h"
#include "analysis/task_names.h"
#include "base/alloc.h"

#define LONG_MILLISECONDS 50.0f

typedef COLUMN(Interval) IntervalList;
typedef enum { UNITE, INTERSECT } Operation;

/* An owner is a thread or, numbered after the threads, a track that has none. */
typedef struct {
    Scope *scope;
    const Trace *trace;
    size_t owner_count;
    Map known; /* (two spans, operation): an index into `results` */
    COLUMN(IntervalSpan) results;
} Resolver;

/* Intervals must come in the order of their starts. */
static void list_add(IntervalList *list, Interval next)
{
    if (next.start >= next.end)
        return;
    if (list->count && next.start <= column_last(list)->end)
        column_last(list)->end = MAX(column_last(list)->end, next.end);
    else
        column_push(list, next);
}

/* Consumes the list. */
static IntervalSpan store(Scope *scope, IntervalList *list)
{
    if (scope->intervals.count + list->count >= NO_ID)
        exhausted("the selection has more than %u intervals", NO_ID);
    const IntervalSpan span = { (uint32_t)scope->intervals.count, (uint32_t)list->count };
    if (list->count)
        column_append(&scope->intervals, list->at, list->count);
    column_free(list);
    return span;
}

static IntervalSpan store_one(Scope *scope, Interval interval)
{
    IntervalList list = { 0 };
    list_add(&list, interval);
    return store(scope, &list);
}

static IntervalList combine_lists(const Interval *a, size_t a_count, const Interval *b,
                                  size_t b_count, Operation operation)
{
    IntervalList list = { 0 };
    size_t i = 0, j = 0;
    while (operation == UNITE && (i < a_count || j < b_count))
        list_add(&list, j == b_count || (i < a_count && a[i].start < b[j].start) ? a[i++] : b[j++]);
    while (operation == INTERSECT && i < a_count && j < b_count) {
        list_add(&list, (Interval){ MAX(a[i].start, b[j].start), MIN(a[i].end, b[j].end) });
        if (a[i].end < b[j].end)
            i++;
        else
            j++;
    }
    return list;
}

static IntervalSpan combine(Resolver *self, IntervalSpan a, IntervalSpan b, Operation operation)
{
    if (!a.count || !b.count)
        return operation == INTERSECT ? (IntervalSpan){ 0 } : a.count ? a : b;
    const uint64_t pair = (uint64_t)a.first << 32 | b.first;
    const uint32_t known = map_get(&self->known, pair, operation);
    if (known != NO_ID)
        return self->results.at[known];
    const Interval *all = self->scope->intervals.at;
    IntervalList list = combine_lists(all + a.first, a.count, all + b.first, b.count, operation);
    map_put(&self->known, pair, operation, (uint32_t)self->results.count);
    column_push(&self->results, store(self->scope, &list));
    return *column_last(&self->results);
}

static ProcessId process_of(const Trace *trace, size_t owner)
{
    return owner < trace->threads.count
               ? trace->threads.at[owner].process
               : trace_track_process(trace, (TrackId)(owner - trace->threads.count));
}

Region region_resolve(const Trace *trace, const char *value)
{
    Region region = { 0 };
    Text threads = text_of(value);
    time_range_parse(text_split(&threads, '@'), trace, &region.time);
    if (threads.size) {
        column_resize(&region.threads, trace->threads.count);
        task_list_parse(threads, trace, TASK_THREADS, region.threads.at);
    }
    return region;
}

static void add_region(Resolver *self, const Step *step, IntervalSpan *spans)
{
    Region region = region_resolve(self->trace, step->value);
    const IntervalSpan span = store_one(self->scope, region.time);
    const size_t listed = region.threads.count;
    for (size_t owner = 0; owner < self->owner_count; owner++)
        if (!listed || (owner < listed && region.threads.at[owner]))
            spans[owner] = combine(self, spans[owner], span, UNITE);
    self->scope->all_threads &= !listed;
    column_free(&region.threads);
}

/* A slice selects time on its thread; without one, in its process; without that, everywhere.
 * An instant selects its nanosecond. */
static void add_slices(Resolver *self, const Step *step, IntervalSpan *spans)
{
    const Trace *trace = self->trace;
    const size_t threads = trace->threads.count, everywhere = threads + trace->processes.count;
    IntervalList *lists = ALLOC(IntervalList, everywhere + 1);
    SliceMatch test = slice_match_new(trace, step);
    for (SliceId slice = 0; slice < trace->slices.ts.count; slice++) {
        if (!slice_matches(&test, slice))
            continue;
        const Track *track = &trace->tracks.at[trace->slices.track.at[slice]];
        const size_t list = track->thread != NO_ID    ? track->thread
                            : track->process != NO_ID ? threads + track->process
                                                      : everywhere;
        const int64_t start = trace->slices.ts.at[slice], end = trace_slice_end(trace, slice);
        list_add(&lists[list], (Interval){ start, MAX(end, start + 1) });
    }
    slice_match_free(&test);

    IntervalSpan *found = ALLOC(IntervalSpan, everywhere + 1);
    for (size_t list = 0; list <= everywhere; list++)
        found[list] = store(self->scope, &lists[list]);
    for (size_t owner = 0; owner < self->owner_count; owner++) {
        const ProcessId process = process_of(trace, owner);
        IntervalSpan span = found[everywhere];
        if (process != NO_ID)
            span = combine(self, span, found[threads + process], UNITE);
        if (owner < threads)
            span = combine(self, span, found[owner], UNITE);
        spans[owner] = combine(self, spans[owner], span, UNITE);
    }
    free(found);
    free(lists);
}

static void choose_processes(const Trace *trace, const Step *step, uint8_t *chosen)
{
    const Pattern pattern = pattern_of(text_of(step->value));
    if (step->kind == STEP_PID)
        task_list_parse(pattern.text, trace, TASK_PROCESSES, chosen);
    for (size_t id = 0; id < trace->processes.count; id++) {
        const Process *process = &trace->processes.at[id];
        if (step->kind == STEP_PROCESS)
            chosen[id] = pattern_matches(pattern, task_process_name(trace, (ProcessId)id)) ||
                         pattern_matches(pattern, task_process_label(trace, (ProcessId)id));
        else if (step->kind == STEP_HOST)
            chosen[id] =
                pattern_matches(pattern, trace_text(trace, trace->hosts.at[process->host]));
        else if (step->kind == STEP_RANK)
            chosen[id] = number_list_has(pattern.text, process->rank);
    }
}

static void add_tasks(Resolver *self, const Step *step, IntervalSpan whole, IntervalSpan *spans)
{
    const Trace *trace = self->trace;
    const Pattern pattern = pattern_of(text_of(step->value));
    uint8_t *threads = ALLOC(uint8_t, self->owner_count);
    uint8_t *processes = ALLOC(uint8_t, trace->processes.count);
    if (step->kind == STEP_TID)
        task_list_parse(pattern.text, trace, TASK_THREADS, threads);
    for (size_t id = 0; step->kind == STEP_THREAD && id < trace->threads.count; id++)
        threads[id] = pattern_matches(pattern, trace_text(trace, trace->threads.at[id].name)) ||
                      pattern_matches(pattern, task_thread_label(trace, (ThreadId)id));
    choose_processes(trace, step, processes);

    for (size_t owner = 0; owner < self->owner_count; owner++) {
        const ProcessId process = process_of(trace, owner);
        if (threads[owner] || (process != NO_ID && processes[process]))
            spans[owner] = whole;
    }
    free(threads);
    free(processes);
}

/* Narrows `spans` to what any step of one kind chooses. */
static void apply_kind(Resolver *self, const Selection *selection, StepKind kind,
                       IntervalSpan whole, IntervalSpan *spans)
{
    IntervalSpan *chosen = ALLOC(IntervalSpan, self->owner_count);
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *step = &selection->steps.at[i];
        if (step->off || step->kind != kind)
            continue;
        if (kind == STEP_TIME)
            add_region(self, step, chosen);
        else if (kind == STEP_DURING || kind == STEP_DURING_ARG)
            add_slices(self, step, chosen);
        else
            add_tasks(self, step, whole, chosen);
    }
    for (size_t owner = 0; owner < self->owner_count; owner++)
        spans[owner] = spans[owner].count && spans[owner].first == whole.first
                           ? chosen[owner]
                           : combine(self, spans[owner], chosen[owner], INTERSECT);
    self->scope->all_threads &= kind == STEP_TIME;
    free(chosen);
}

static void resolve_sample_steps(Scope *scope, const Selection *selection)
{
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *step = &selection->steps.at[i];
        if (step->off)
            continue;
        if (step->kind == STEP_CPU) {
            column_resize(&scope->cpus, (size_t)MAX_CPU + 1);
            for (size_t cpu = 0; cpu < scope->cpus.count; cpu++)
                scope->cpus.at[cpu] |= number_list_has(text_of(step->value), (int64_t)cpu);
        } else if (step->kind == STEP_STATE) {
            state_list_parse(text_of(step->value), &scope->states);
        } else if (step->kind == STEP_LAG) {
            scope->least_lag = LONG_MILLISECONDS;
        }
    }
    if (!scope->states)
        scope->states = ALL_SAMPLE_STATES;
}

static void distribute(Scope *scope, const IntervalSpan *spans)
{
    const Trace *trace = scope->trace;
    column_append(&scope->by_thread, spans, trace->threads.count);
    for (size_t id = 0; id < trace->tracks.count; id++) {
        const Track *track = &trace->tracks.at[id];
        const bool wanted = track->cpu < 0 || scope_has_cpu(scope, track->cpu);
        const size_t owner = track->thread != NO_ID ? track->thread : trace->threads.count + id;
        column_push(&scope->by_track, wanted ? spans[owner] : (IntervalSpan){ 0 });
    }
}

static void measure_bounds(Scope *scope, Interval whole, const IntervalSpan *spans, size_t count)
{
    Interval bounds = { whole.end, whole.start };
    for (size_t owner = 0; owner < count; owner++) {
        if (!spans[owner].count)
            continue;
        const Interval *first = &scope->intervals.at[spans[owner].first];
        bounds.start = MIN(bounds.start, first->start);
        bounds.end = MAX(bounds.end, first[spans[owner].count - 1].end);
        scope->all_time &= first->start <= whole.start && first->end >= whole.end;
    }
    scope->bounds = bounds.start < bounds.end ? bounds : (Interval){ whole.start, whole.start };
}

Scope scope_resolve(const Trace *trace, const Selection *selection)
{
    Scope scope = { .trace = trace, .all_time = true, .all_threads = true };
    Resolver self = { &scope, trace, .owner_count = trace->threads.count + trace->tracks.count };
    const Interval everything = { trace->facts.start, trace->facts.end + 1 };
    const IntervalSpan whole = store_one(&scope, everything);
    IntervalSpan *spans = ALLOC(IntervalSpan, self.owner_count);
    for (size_t owner = 0; owner < self.owner_count; owner++)
        spans[owner] = whole;

    for (StepKind kind = STEP_TIME; kind <= STEP_DURING_ARG; kind++)
        if (selection_has(selection, kind))
            apply_kind(&self, selection, kind, whole, spans);
    resolve_sample_steps(&scope, selection);
    distribute(&scope, spans);
    measure_bounds(&scope, everything, spans, self.owner_count);
    if (scope.bounds.start == scope.bounds.end)
        scope.all_time = false;

    free(spans);
    map_free(&self.known);
    column_free(&self.results);
    return scope;
}

void scope_free(Scope *scope)
{
    column_free(&scope->cpus);
    column_free(&scope->intervals);
    column_free(&scope->by_thread);
    column_free(&scope->by_track);
}
