/* An end without a beginning is usual for these, at the start of a recording, and is passed over.
 */
#include "formats/ftrace/kernel_slices.h"

#include <inttypes.h>

#include "formats/common/system_calls.h"

static StringId call_name(KernelSlices *slices, int64_t number)
{
    Builder *builder = slices->builder;
    Buffer name = { 0 };
    if (!slices->call_names.count) {
        SystemCall *calls = ALLOC(SystemCall, SYSTEM_CALL_NUMBERS);
        system_calls_number(builder->trace->facts.arch, calls);
        for (size_t i = 0; i < SYSTEM_CALL_NUMBERS; i++, buffer_cut(&name, 0)) {
            buffer_printf(&name, "sys_%.*s", TEXT_ARG(calls[i].name));
            column_push(&slices->call_names,
                        calls[i].name.size ? builder_string(builder, buffer_text(&name)) : 0);
        }
        free(calls);
    }
    StringId id = (uint64_t)number < SYSTEM_CALL_NUMBERS ? slices->call_names.at[number] : 0;
    if (!id) {
        buffer_printf(&name, "sys_%" PRId64, number);
        id = builder_string(builder, buffer_text(&name));
    }
    buffer_free(&name);
    return id;
}

void kernel_slices_end_call(KernelSlices *slices, ThreadId thread, int64_t ts)
{
    if (!kernel_slices_in_call(slices, thread))
        return;
    builder_end(slices->builder,
                &(SliceEvent){ .ts = ts,
                               .track = builder_thread_track(slices->builder, thread),
                               .name = slices->open_calls.at[thread] });
    slices->open_calls.at[thread] = 0;
}

static void play_call(KernelSlices *slices, const SystemEvent *event, ThreadId thread)
{
    kernel_slices_end_call(slices, thread, event->ts);
    if (!event->flag)
        return;
    const SliceEvent slice = { .ts = event->ts,
                               .track = builder_thread_track(slices->builder, thread),
                               .name = call_name(slices, event->integer) };
    builder_begin(slices->builder, &slice);
    column_put(&slices->open_calls, thread, slice.name);
}

static TrackId interrupt_track(KernelSlices *slices, uint32_t cpu, bool is_soft)
{
    Builder *builder = slices->builder;
    if (map_get(&slices->interrupt_tracks, cpu, is_soft) == NO_ID) {
        Buffer name = { 0 };
        buffer_printf(&name, "%sIrq Cpu %u", is_soft ? "Soft" : "", cpu);
        const TrackId track =
            builder_new_track(builder, TRACK_ASYNC, builder_string(builder, buffer_text(&name)));
        builder->trace->tracks.at[track].cpu = (int32_t)MIN(cpu, MAX_CPU);
        map_put(&slices->interrupt_tracks, cpu, is_soft, track);
        buffer_free(&name);
    }
    return map_get(&slices->interrupt_tracks, cpu, is_soft);
}

static void play_interrupt(KernelSlices *slices, const SystemEvent *event)
{
    Builder *builder = slices->builder;
    const TrackId track = interrupt_track(slices, event->place, event->flag);
    if (builder_open_slice(builder, track) != NO_ID) /* they do not nest */
        builder_end(builder, &(SliceEvent){ .ts = event->ts, .track = track });
    if (event->name)
        builder_begin(builder,
                      &(SliceEvent){ .ts = event->ts, .track = track, .name = event->name });
}

static void step_suspend(Builder *builder, int64_t ts, StringId name, bool begins)
{
    const TrackId steps = builder_process_track(
        builder, NO_ID, TRACK_ASYNC, builder_string(builder, TEXT("Suspend/Resume Latency")));
    const SliceEvent slice = { ts, builder_async_track(builder, steps, name, begins), name, 0, 0 };
    if (begins)
        builder_begin(builder, &slice);
    else if (slice.track != NO_ID)
        builder_end(builder, &slice);
}

/* If the processes cannot be frozen, they are thawed, and the attempt to suspend just stops. */
static void play_suspend(KernelSlices *slices, const SystemEvent *event)
{
    step_suspend(slices->builder, event->ts, event->name, event->flag);
    const Text name = builder_text(slices->builder, event->name);
    if (text_starts(name, "suspend_enter("))
        slices->suspend = event->flag ? event->name : 0;
    else if (text_starts(name, "thaw_processes(") && !event->flag && slices->suspend)
        step_suspend(slices->builder, event->ts, slices->suspend, false);
}

void kernel_slices_play(KernelSlices *slices, const SystemEvent *event, ThreadId thread)
{
    if (event->kind == EVENT_SYSTEM_CALL)
        play_call(slices, event, thread);
    else if (event->kind == EVENT_INTERRUPT)
        play_interrupt(slices, event);
    else
        play_suspend(slices, event);
}

void kernel_slices_free(KernelSlices *slices)
{
    column_free(&slices->call_names);
    column_free(&slices->open_calls);
    map_free(&slices->interrupt_tracks);
}
