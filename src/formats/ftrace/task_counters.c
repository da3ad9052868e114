/* A thread may change the memory of another process, as the kernel's do when they reclaim it. */
#include "formats/ftrace/task_counters.h"

void task_counters_play(TaskCounters *counters, const SystemEvent *event, const TaskValue *value,
                        ThreadId thread)
{
    if (value->owner == MEMORY_OWN)
        map_put(&counters->owners, value->memory, 0, thread);
    if (value->owner == MEMORY_FOREIGN) {
        const ThreadId owner = map_get(&counters->owners, value->memory, 0);
        if (owner == NO_ID || counters->builder->trace->threads.at[owner].end != NO_NUMBER)
            return;
        thread = owner;
    }
    column_push(&counters->values, (HeldValue){ event->ts, value->value, thread, event->name,
                                                event->place == COUNTER_BYTES });
}

/* `own_tracks` are those of threads whose process stayed unknown. */
static TrackId track_of(Builder *builder, const HeldValue *held, Map *own_tracks)
{
    const ProcessId process = builder->trace->threads.at[held->thread].process;
    if (process != NO_ID)
        return builder_process_track(builder, process, TRACK_COUNTER, held->name);
    if (map_get(own_tracks, held->thread, held->name) == NO_ID) {
        const TrackId track = builder_new_track(builder, TRACK_COUNTER, held->name);
        builder->trace->tracks.at[track].thread = held->thread;
        map_put(own_tracks, held->thread, held->name, track);
    }
    return map_get(own_tracks, held->thread, held->name);
}

void task_counters_finish(TaskCounters *counters)
{
    Builder *builder = counters->builder;
    const StringId bytes = counters->values.count ? builder_string(builder, TEXT("bytes")) : 0;
    Map own_tracks = { 0 };
    for (size_t i = 0; i < counters->values.count; i++) {
        const HeldValue *held = &counters->values.at[i];
        const TrackId track = track_of(builder, held, &own_tracks);
        if (held->is_bytes)
            builder->trace->tracks.at[track].unit = bytes;
        builder_counter(builder, track, held->ts, held->value);
    }
    map_free(&own_tracks);
    map_free(&counters->owners);
    column_free(&counters->values);
}
