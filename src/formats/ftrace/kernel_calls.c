/* Matches exits to entries by their depth, so that a lost event spoils no other call. */
#include "formats/ftrace/kernel_calls.h"

#include <inttypes.h>
#include <stdio.h>

static ThreadId new_idle_thread(Builder *builder, uint32_t cpu)
{
    char name[32];
    snprintf(name, sizeof name, "swapper/%" PRIu32, cpu);
    const ThreadId thread = builder_new_thread(builder, NO_ID, NO_NUMBER);
    builder->trace->threads.at[thread].name = builder_string(builder, text_of(name));
    return thread;
}

/* Every CPU has an idle task of its own, though all have tid 0. */
static CallStack *stack_of(KernelCalls *calls, ThreadId thread, uint32_t cpu)
{
    const bool is_idle = thread == IDLE_THREAD;
    uint32_t id = map_get(&calls->stack_ids, thread, is_idle ? cpu : 0);
    if (id == NO_ID) {
        Builder *builder = calls->builder;
        const TrackId track =
            builder_thread_track(builder, is_idle ? new_idle_thread(builder, cpu) : thread);
        builder_children_first(builder, track);
        id = (uint32_t)calls->stacks.count;
        column_push(&calls->stacks, (CallStack){ .track = track });
        map_put(&calls->stack_ids, thread, is_idle ? cpu : 0, id);
    }
    return &calls->stacks.at[id];
}

/* Ends the calls at the event's depth or deeper. Returns whether it is the exit of one. */
static bool end_calls(KernelCalls *calls, CallStack *stack, const SystemEvent *event)
{
    while (stack->open.count && column_last(&stack->open)->depth >= event->depth) {
        const OpenCall call = stack->open.at[--stack->open.count];
        const bool is_exit = event->kind == EVENT_CALL_EXIT && call.depth == event->depth &&
                             call.slice.name == event->name;
        builder_slice(calls->builder, &call.slice,
                      (is_exit ? event->ts : stack->latest) - call.slice.ts);
        if (is_exit)
            return true;
        calls->lost_exits++;
    }
    return false;
}

void kernel_calls_play(KernelCalls *calls, const SystemEvent *event, ThreadId thread)
{
    CallStack *stack = stack_of(calls, thread, event->place);
    const bool is_matched = end_calls(calls, stack, event);
    if (event->kind == EVENT_CALL_ENTRY) {
        const SliceEvent slice = { .ts = event->ts, .track = stack->track, .name = event->name };
        column_push(&stack->open, (OpenCall){ slice, event->depth });
    } else {
        calls->lost_entries += !is_matched;
    }
    stack->latest = event->ts;
}

void kernel_calls_finish(KernelCalls *calls)
{
    for (size_t i = 0; i < calls->stacks.count; i++) {
        CallStack *stack = &calls->stacks.at[i];
        while (stack->open.count)
            builder_slice(calls->builder, &stack->open.at[--stack->open.count].slice, UNFINISHED);
        column_free(&stack->open);
    }
    builder_warn(calls->builder, WARNING_LOSS, calls->lost_exits,
                 "calls lost their exits, and end with the last call inside them");
    builder_warn(calls->builder, WARNING_NOTE, calls->lost_entries,
                 "calls ended whose entry was not recorded");
    column_free(&calls->stacks);
    map_free(&calls->stack_ids);
}
