/* A thread is where its latest sample of wall time says. */
#include "analysis/last_stacks.h"

#include "base/alloc.h"
#include "base/sort.h"

/* A wait with no stack that is shorter than this says less than the sample before it. */
enum { BRIEF = 50000000 };

static bool has_code(const Trace *trace, StackId stack)
{
    for (; stack != EMPTY_STACK; stack = trace->stacks.parent.at[stack])
        if (!(trace->locations.at[trace->stacks.location.at[stack]].flags & LOCATION_MARK))
            return true;
    return false;
}

/* A row of Trace.samples, or NO_ID. */
static uint32_t last_sample(const CallTree *tree, ThreadId thread, int64_t time)
{
    const Trace *trace = tree->profile->trace;
    const Samples *samples = &trace->samples;
    const SampleRun *run = trace_find_run(trace, tree->measures[0].metric, thread);
    if (!run)
        return NO_ID;
    size_t end = run->first;
    BISECT(end, (size_t)run->first + run->count, samples->ts.at[end] <= time);
    for (size_t row = end; row-- > run->first;) {
        if (has_code(trace, samples->stack.at[row]))
            return (uint32_t)row;
        if (sample_lasts(samples->state.at[row]) && samples->weight.at[row] >= BRIEF)
            return (uint32_t)row;
    }
    return end > run->first ? (uint32_t)end - 1 : NO_ID;
}

typedef struct {
    bool is_there; /* it is selected, and has not ended */
    bool has_state;
    TaskState state; /* at the time of its sample */
    uint32_t sample; /* or NO_ID */
} Latest;

static void read_states(const Trace *trace, int64_t time, Latest *threads)
{
    const ThreadStates *states = &trace->states;
    for (size_t row = 0; row < states->ts.count && states->ts.at[row] <= time; row++) {
        Latest *thread = &threads[states->thread.at[row]];
        if (thread->sample == NO_ID || states->ts.at[row] <= trace->samples.ts.at[thread->sample]) {
            thread->has_state = true;
            thread->state = states->state.at[row];
        }
    }
}

/* NULL for a thread that has work to do, whether or not it has a CPU for it. */
static const char *name_of_wait(const Trace *trace, Latest latest)
{
    const StateClass which = latest.has_state ? task_state_class(latest.state) : STATE_SLEEPING;
    if (which == STATE_RUNNABLE ||
        (latest.sample == NO_ID ? which == STATE_RUNNING
                                : trace->samples.state.at[latest.sample] != SAMPLE_WAIT))
        return NULL;
    if (latest.state & (TASK_STOPPED | TASK_TRACED))
        return "stopped";
    return which == STATE_BLOCKED ? "blocked" : "sleeping";
}

/* The tree's path says which frames the selection keeps, and the stack has their lines. */
static void read_lines(const CallTree *tree, StackId stack, bool with_kernel, StackGroup *group)
{
    const Trace *trace = tree->profile->trace;
    Symbols *symbols = tree->profile->symbols;
    NodeId node = call_tree_stack_node(tree, stack);
    for (; stack != EMPTY_STACK && node != ROOT_NODE; stack = trace->stacks.parent.at[stack]) {
        const LocationId location = trace->stacks.location.at[stack];
        const bool is_kernel = trace->locations.at[location].flags & LOCATION_KERNEL;
        size_t level = tree->selection.no_inline ? 1 : symbols_frame_count(symbols, location);
        while (level-- && node != ROOT_NODE) {
            const Frame frame = symbols_frame(symbols, location, level);
            if (frame.function != tree->nodes->function.at[node])
                continue;
            node = tree->nodes->parent.at[node];
            if (is_kernel && !with_kernel)
                continue;
            group->kernel_count += is_kernel && group->kernel_count == group->lines.count;
            column_push(&group->lines, frame);
        }
    }
}

/* Of all but the kernel's frames. */
static uint64_t hash_of(const StackGroup *group)
{
    uint64_t hash = text_hash(text_of(group->state));
    for (size_t i = group->kernel_count; i < group->lines.count; i++) {
        const Frame frame = group->lines.at[i];
        const uint64_t parts[] = { hash, frame.function, frame.file, frame.line };
        hash = text_hash((Text){ (const char *)parts, sizeof parts });
    }
    return hash;
}

/* A sample of a switch goes on into the scheduler, where /proc has stopped. */
static bool kernels_agree(const StackGroup *a, const StackGroup *b)
{
    for (size_t i = 1; i <= MIN(a->kernel_count, b->kernel_count); i++)
        if (a->lines.at[a->kernel_count - i].function != b->lines.at[b->kernel_count - i].function)
            return false;
    return true;
}

/* Takes over a group that has no threads yet, and gives the one that it has joined. */
static StackGroup *intern(LastStacks *stacks, Map *known, StackGroup group)
{
    const uint64_t hash = hash_of(&group);
    for (uint32_t twin = 0;; twin++) {
        const uint32_t id = map_intern(known, hash, twin, stacks->groups.count);
        if (id == stacks->groups.count) {
            column_push(&stacks->groups, group);
            return column_last(&stacks->groups);
        }
        if (kernels_agree(&stacks->groups.at[id], &group)) {
            column_free(&group.lines);
            return &stacks->groups.at[id];
        }
    }
}

/* Threads are watched from their first states on, which may be a little after a trace starts. */
static LastPlace place_of_wait(const Trace *trace, ThreadId thread, uint32_t row, int64_t time)
{
    const int64_t start = trace->samples.ts.at[row];
    const int64_t first = trace->states.ts.count ? trace->states.ts.at[0] : trace->facts.start;
    const bool lasts = trace->samples.weight.at[row] >= time - start;
    return (LastPlace){ thread, lasts ? time - start : NO_NUMBER, lasts && start <= first };
}

/* The kernel's frames of a thread that was preempted show only the interrupt that did it. */
static void add_thread(LastStacks *stacks, Map *known, const CallTree *tree, ThreadId thread,
                       Latest latest)
{
    const Trace *trace = tree->profile->trace;
    const uint32_t row = latest.sample;
    const StackId stack = row == NO_ID ? EMPTY_STACK : trace->samples.stack.at[row];
    if (call_tree_stack_node(tree, stack) == NO_ID)
        return;
    const char *wait = name_of_wait(trace, latest);
    StackGroup group = { .state = wait ? wait : "running" };
    if (row != NO_ID)
        read_lines(tree, stack, wait || trace->samples.state.at[row] != SAMPLE_WAIT, &group);
    StackGroup *joined = intern(stacks, known, group);
    column_push(&joined->threads, wait && row != NO_ID
                                      ? place_of_wait(trace, thread, row, stacks->time)
                                      : (LastPlace){ thread, .waited = NO_NUMBER });
}

LastStacks last_stacks_of(const CallTree *tree)
{
    const Trace *trace = tree->profile->trace;
    LastStacks stacks = { .time = MIN(tree->scope.bounds.end, trace->facts.end + 1) - 1 };
    Latest *threads = ALLOC(Latest, trace->threads.count);
    for (ThreadId thread = 0; thread < trace->threads.count; thread++) {
        const int64_t end = trace->threads.at[thread].end;
        threads[thread].is_there =
            scope_thread(&tree->scope, thread).count && (end == NO_NUMBER || end > stacks.time);
        threads[thread].sample = last_sample(tree, thread, stacks.time);
    }
    read_states(trace, stacks.time, threads);
    Map known = { 0 };
    for (ThreadId thread = 0; thread < trace->threads.count; thread++) {
        const Latest latest = threads[thread];
        const bool lives = latest.has_state && task_state_class(latest.state) != STATE_GONE;
        if (latest.is_there && (latest.sample != NO_ID || lives))
            add_thread(&stacks, &known, tree, thread, latest);
    }
    map_free(&known);
    free(threads);
    return stacks;
}

void last_stacks_free(LastStacks *stacks)
{
    for (size_t i = 0; i < stacks->groups.count; i++) {
        column_free(&stacks->groups.at[i].lines);
        column_free(&stacks->groups.at[i].threads);
    }
    column_free(&stacks->groups);
}
