#include "formats/chrome/thread_states.h"

#include "base/alloc.h"
#include "model/sched_builder.h"
#include "model/task_state.h"

static bool parse_state(Text name, TaskState *state)
{
    *state = TASK_RUNNING;
    return text_is(name, "Running") || (name.size && task_state_parse(name, state));
}

bool thread_states_match(const Builder *builder, const ChromeEvent *step)
{
    TaskState state;
    return text_is(builder_text(builder, step->category), "thread_state") &&
           parse_state(builder_text(builder, step->name), &state);
}

/* Its type is ARG_NULL if there is none. */
static Arg find_arg(const Builder *builder, ArgsId args, const char *key)
{
    ArgReader reader = args_open(builder->trace, args);
    for (Arg arg; args_next_packed(&reader, &arg);)
        if (text_is(builder_text(builder, arg.key), key))
            return arg;
    return (Arg){ .type = ARG_NULL };
}

/* See ThreadStates.detail. The state may gain whether it waits for I/O. */
static uint32_t read_detail(Builder *builder, ArgsId args, TaskState *state)
{
    if (task_state_class(*state) == STATE_RUNNABLE)
        return NO_ID;
    if (task_state_class(*state) == STATE_RUNNING) {
        const Arg cpu = find_arg(builder, args, "args.cpu");
        return cpu.type == ARG_INT && (uint64_t)cpu.integer <= MAX_CPU ? (uint32_t)cpu.integer
                                                                       : NO_ID;
    }
    const Arg io_wait = find_arg(builder, args, "args.io_wait");
    if (io_wait.type == ARG_INT || io_wait.type == ARG_BOOL)
        *state |= io_wait.integer ? TASK_IO_KNOWN | TASK_IO_WAIT : TASK_IO_KNOWN;
    const Arg function = find_arg(builder, args, "args.blocked_function");
    if (function.type == ARG_TEXT)
        return builder_string(builder, function.text);
    return function.type == ARG_STRING ? (StringId)function.integer : NO_ID;
}

void thread_states_add(Builder *builder, const ChromeEvent *step, ThreadId thread, ArgsId args)
{
    TaskState state;
    parse_state(builder_text(builder, step->name), &state);
    const uint32_t detail = read_detail(builder, args, &state);
    const int64_t dur = step->flags & EVENT_HAS_DUR ? MAX(step->dur, UNFINISHED) : UNFINISHED;
    ThreadStates *states = &builder->trace->states;
    column_push(&states->ts, step->ts);
    column_push(&states->dur, dur);
    column_push(&states->thread, thread);
    column_push(&states->state, state);
    column_push(&states->detail, detail);
    if (task_state_class(state) != STATE_RUNNING || detail == NO_ID)
        return;
    Sched *sched = &builder->trace->sched;
    column_push(&sched->ts, step->ts);
    column_push(&sched->dur, dur);
    column_push(&sched->thread, thread);
    column_push(&sched->cpu, (int16_t)detail);
    column_push(&sched->end_state, TASK_UNKNOWN);
    column_push(&sched->priority, NO_PRIORITY);
}
