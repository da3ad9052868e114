/* Where the time of devices went in a selection. A device is selected as a whole, for the selected
 * time of one of its streams or else of its program's threads, so that idle always means idle. */
#pragma once

#include "analysis/gpu/idle.h"
#include "analysis/place.h"

/* Each is the length of a union of intervals. */
typedef enum {
    GPU_SPAN,
    GPU_IDLE,
    GPU_COMPUTE,
    GPU_COMMUNICATION,
    GPU_MEMORY,
    GPU_EXPOSED, /* communication while nothing computed */
    GPU_MEASURES,
} GpuMeasure;

/* A device from its first work to its last, or during one step. */
typedef struct {
    const Device *device; /* NULL for a median */
    Interval bounds;
    Intervals selected;
    int64_t time[GPU_MEASURES];
    SliceId step;   /* or NO_ID */
    uint32_t round; /* the same for the steps that ranks take together */
    bool is_cut;    /* a step of which only a part is selected, and counted */
} GpuUse;

typedef COLUMN(GpuUse) GpuUses;

typedef struct {
    const Trace *trace;
    const Progress *progress; /* may be NULL. If it is cancelled, results are incomplete. */
    GpuUses devices;          /* those that worked in the selection */
    GpuHost host;
} Gpu;

/* The trace must have devices, and the scope must outlive the result. */
Gpu gpu_new(const Scope *scope, const Progress *progress);
void gpu_free(Gpu *gpu);

/* Without a selection. */
GpuUse gpu_whole_use(const Trace *trace, const Device *device);

/* On a device, a step lasts from when it has begun and earlier work is done until it has ended and
 * its own work is done. */
Interval gpu_step_time(const Trace *trace, const Device *device, SliceId step);

/* By round, then device, for the caller to free. */
GpuUses gpu_steps(const Gpu *gpu);

/* The median of each measure; then up to `most` of the uses that are far from it, the furthest
 * first. The caller frees them. Returns how many are far. */
size_t gpu_outliers(const GpuUse *uses, size_t count, size_t most, GpuUses *found);

/* The metric of device time. */
MetricId gpu_metric(const Trace *trace);

/* "GPU 1", and whose it is where there are several programs. */
void gpu_name(Buffer *name, const Trace *trace, const Device *device);

/* ---- Sums by name: sums.c ---- */

typedef struct {
    StringId name;  /* without its numbers; 0 for none */
    uint32_t group; /* a WorkKind or an IdleCause */
    int64_t time, count, longest_time;
    Place longest;
} GpuSum;

typedef struct {
    COLUMN(GpuSum) rows;
    Map by_key;
    int64_t total;
} GpuSums;

/* Counts one more under the name of a slice, which may be NO_ID. */
void gpu_sums_add(GpuSums *sums, const Trace *trace, SliceId named, uint32_t group, int64_t time,
                  Place place);
void gpu_sums_free(GpuSums *sums);

/* The largest of the groups that have a bit in the mask, or NULL. */
const GpuSum *gpu_sums_largest(const GpuSums *sums, unsigned groups);

/* How much of a piece of work is selected; -1 if it is not at all. */
int64_t gpu_selected_time(const Trace *trace, const GpuUse *use, const DeviceWork *work);

/* These add one device: its work by kind and name, or by kind and launching operator. */
void gpu_sum_kernels(const Gpu *gpu, const GpuUse *use, GpuSums *sums);
void gpu_sum_operators(const Gpu *gpu, const GpuUse *use, GpuSums *sums);

/* A device's idle time. Its places are on the device's track. */
typedef struct {
    GpuSums by_code; /* grouped by cause; `count` is of gaps */
    int64_t by_cause[IDLE_CAUSES];
    int64_t before_tiny; /* in short gaps that a tiny kernel ended */
} GpuIdle;

/* A kernel that is shorter takes less time than its launch. */
enum { GPU_TINY = 10 * 1000 };

static inline bool gpu_is_tiny(const Trace *trace, const DeviceWork *work)
{
    return work->kind == WORK_COMPUTE && trace->slices.dur.at[work->slice] < GPU_TINY;
}

void gpu_sum_idle(const Gpu *gpu, const GpuUse *use, GpuIdle *idle);
