/* Tracks are made on first use. */
#include "formats/ftrace/gpu_tracks.h"

#include "base/buffer.h"

static TrackId parent_track(GpuTracks *tracks, uint32_t gpu)
{
    Builder *builder = tracks->builder;
    if (map_get(&tracks->tracks, gpu, 0) == NO_ID) {
        Buffer text = { 0 };
        buffer_printf(&text, "GPU %u", gpu);
        const StringId name = builder_string(builder, buffer_text(&text));
        map_put(&tracks->tracks, gpu, 0, builder_new_track(builder, TRACK_ASYNC, name));
        builder_system_fact(builder, (SystemFact){ .kind = FACT_GPU, .number = gpu, .name = name },
                            NULL);
        buffer_free(&text);
    }
    return map_get(&tracks->tracks, gpu, 0);
}

TrackId gpu_tracks_find(GpuTracks *tracks, uint32_t gpu, TrackKind kind, StringId name)
{
    const uint64_t key = (uint64_t)kind << 32 | gpu;
    if (map_get(&tracks->tracks, key, name) == NO_ID) {
        const TrackId parent = parent_track(tracks, gpu);
        const TrackId track = builder_new_track(tracks->builder, kind, name);
        tracks->builder->trace->tracks.at[track].parent = parent;
        map_put(&tracks->tracks, key, name, track);
    }
    return map_get(&tracks->tracks, key, name);
}

/* A counter's value holds until the next, so one that sums up the time before it moves back. */
void gpu_tracks_play_counter(GpuTracks *tracks, const SystemEvent *event, const GpuValue *value)
{
    Trace *trace = tracks->builder->trace;
    const TrackId track = gpu_tracks_find(tracks, event->place, TRACK_COUNTER, event->name);
    trace->tracks.at[track].unit = value->unit;
    const uint32_t previous = map_get(&tracks->latest_rows, track, 0);
    if (event->flag && previous != NO_ID)
        trace->counters.value.at[previous] = value->value;
    map_put(&tracks->latest_rows, track, 0, (uint32_t)trace->counters.ts.count);
    builder_counter(tracks->builder, track, event->ts, event->flag ? 0 : value->value);
}

void gpu_tracks_free(GpuTracks *tracks)
{
    map_free(&tracks->tracks);
    map_free(&tracks->latest_rows);
}
