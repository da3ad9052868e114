/* A thread is where its latest sample of wall time says. */
#include "analysis/last_stacks.h"

#include "analysis/states.h"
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

/* That of each thread's wait at the time of its sample, for the caller to free. */
static TaskState *states_at(const Trace *trace, const uint32_t *rows)
{
    TaskState *found = ALLOC(TaskState, trace->threads.count);
    for (uint32_t row = 0; row < trace->states.ts.count; row++) {
        const ThreadId thread = trace->states.thread.at[row];
        if (rows[thread] != NO_ID && trace->states.ts.at[row] <= trace->samples.ts.at[rows[thread]])
            found[thread] = trace->states.state.at[row];
    }
    return found;
}

/* NULL for a thread that has work to do, whether or not it has a CPU for it. */
static const char *name_of_wait(const Trace *trace, uint32_t row, TaskState state)
{
    const StateClass which = task_state_class(state);
    if (trace->samples.state.at[row] != SAMPLE_WAIT)
        return NULL;
    if (state & (TASK_STOPPED | TASK_TRACED))
        return "stopped";
    if (which == STATE_BLOCKED)
        return "blocked";
    return which == STATE_RUNNABLE && trace->states.ts.count ? NULL : "sleeping";
}

/* The tree's path says which frames the selection keeps, and the stack has their lines. */
static void read_lines(const CallTree *tree, StackId stack, bool with_kernel, StackGroup *group)
{
    const Trace *trace = tree->profile->trace;
    Symbols *symbols = tree->profile->symbols;
    NodeId node = call_tree_stack_node(tree, stack);
    for (; stack != EMPTY_STACK && node != ROOT_NODE; stack = trace->stacks.parent.at[stack]) {
        const LocationId location = trace->stacks.location.at[stack];
        const bool is_wanted =
            with_kernel || !(trace->locations.at[location].flags & LOCATION_KERNEL);
        size_t level = tree->selection.no_inline ? 1 : symbols_frame_count(symbols, location);
        while (level-- && node != ROOT_NODE) {
            const Frame frame = symbols_frame(symbols, location, level);
            if (frame.function != tree->nodes->function.at[node])
                continue;
            node = tree->nodes->parent.at[node];
            if (is_wanted)
                column_push(&group->lines, (StackLine){ frame, location });
        }
    }
}

static uint64_t hash_of(const StackGroup *group)
{
    uint64_t hash = text_hash(text_of(group->state));
    for (size_t i = 0; i < group->lines.count; i++) {
        const Frame frame = group->lines.at[i].frame;
        const uint64_t parts[] = { hash, frame.function, frame.file, frame.line };
        hash = text_hash((Text){ (const char *)parts, sizeof parts });
    }
    return hash;
}

/* The kernel's frames of a thread that was preempted show only the interrupt that did it. */
static void add_thread(LastStacks *stacks, Map *known, const CallTree *tree, ThreadId thread,
                       uint32_t row, TaskState state)
{
    const Trace *trace = tree->profile->trace;
    const Samples *samples = &trace->samples;
    const char *wait = name_of_wait(trace, row, state);
    StackGroup group = { .state = wait ? wait : "running" };
    read_lines(tree, samples->stack.at[row], wait || samples->state.at[row] != SAMPLE_WAIT, &group);
    const uint32_t id = map_intern(known, hash_of(&group), 0, stacks->groups.count);
    if (id == stacks->groups.count)
        column_push(&stacks->groups, group);
    else
        column_free(&group.lines);
    const int64_t start = samples->ts.at[row];
    const LastPlace place = { thread,
                              wait ? MIN(samples->weight.at[row], stacks->time - start) : NO_NUMBER,
                              wait && start <= trace->facts.start };
    column_push(&stacks->groups.at[id].threads, place);
}

LastStacks last_stacks_of(const CallTree *tree)
{
    const Trace *trace = tree->profile->trace;
    LastStacks stacks = { .time = MIN(tree->scope.bounds.end - 1, trace->facts.end) };
    uint32_t *rows = ALLOC(uint32_t, trace->threads.count);
    for (ThreadId thread = 0; thread < trace->threads.count; thread++) {
        const int64_t end = trace->threads.at[thread].end;
        const bool is_there =
            scope_thread(&tree->scope, thread).count && (end == NO_NUMBER || end > stacks.time);
        rows[thread] = is_there ? last_sample(tree, thread, stacks.time) : NO_ID;
    }
    TaskState *states = states_at(trace, rows);
    Map known = { 0 };
    for (ThreadId thread = 0; thread < trace->threads.count; thread++)
        if (rows[thread] != NO_ID &&
            call_tree_stack_node(tree, trace->samples.stack.at[rows[thread]]) != NO_ID)
            add_thread(&stacks, &known, tree, thread, rows[thread], states[thread]);
    map_free(&known);
    free(states);
    free(rows);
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
