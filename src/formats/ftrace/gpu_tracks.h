/* The tracks of a phone's GPUs, each of which stands under one that is named for its GPU. */
#pragma once

#include "formats/ftrace/event.h"
#include "model/builder.h"

/* All but `builder` starts as zeros. */
typedef struct {
    Builder *builder;
    Map tracks;      /* by (GPU and kind, name); the name 0 is the GPU's own */
    Map latest_rows; /* of counters, by track */
} GpuTracks;

TrackId gpu_tracks_find(GpuTracks *tracks, uint32_t gpu, TrackKind kind, StringId name);
void gpu_tracks_play_counter(GpuTracks *tracks, const SystemEvent *event, const GpuValue *value);
void gpu_tracks_free(GpuTracks *tracks);
