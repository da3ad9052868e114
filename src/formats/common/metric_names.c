/* What metrics measure, by the names that the kernel, pprof, gprofng and the readers give them. */
#include "base/alloc.h"
#include "formats/common/conventions.h"

static const char *const names[] = {
    [MEASURES_UNKNOWN] = "",
    [MEASURES_CPU_TIME] = "cpu-clock task-clock cpu-time cpu",
    [MEASURES_OFF_CPU_TIME] = "off-cpu offcpu-time blocked",
    [MEASURES_THREAD_TIME] = "thread-time wall",
    [MEASURES_WALL_TIME] = "running-time",
    [MEASURES_SYNC_TIME] = "sync-wait delay",
    [MEASURES_CYCLES] = "cycles cpu-cycles",
    [MEASURES_INSTRUCTIONS] = "instructions insts Ir",
    [MEASURES_CACHE_REFERENCES] = "cache-references",
    [MEASURES_CACHE_MISSES] = "cache-misses",
    [MEASURES_BRANCHES] = "branches branch-instructions",
    [MEASURES_BRANCH_MISSES] = "branch-misses",
    [MEASURES_L1_LOADS] = "L1-dcache-loads",
    [MEASURES_L1_LOAD_MISSES] = "L1-dcache-load-misses",
    [MEASURES_ALLOCATED_BYTES] = "alloc_space alloc-bytes",
    [MEASURES_ALLOCATED_OBJECTS] = "alloc_objects allocs",
    [MEASURES_LIVE_BYTES] = "inuse_space heap-bytes",
    [MEASURES_LIVE_OBJECTS] = "inuse_objects",
    [MEASURES_LEAKED_BYTES] = "leak-bytes",
    [MEASURES_PEAK_BYTES] = "peak-bytes",
    [MEASURES_LOST_BYTES] = "lost-bytes",
    [MEASURES_LEAKED_OBJECTS] = "leaks",
};

/* Modifiers follow a colon, as in "cycles:u", and terms a slash, as in "cpu-clock/freq=99/". But
 * "cpu/cycles/" names a PMU. */
static MetricRole role_of(Text name)
{
    if (text_starts(name, "cpu/"))
        name = text_from(name, strlen("cpu/"));
    const Text event = text_head(name, MIN(text_find_char(name, ':'), text_find_char(name, '/')));
    for (MetricRole role = 0; role < COUNT_OF(names); role++)
        if (text_is_among(event, names[role]))
            return role;
    return MEASURES_UNKNOWN;
}

void conventions_of_metrics(Builder *builder)
{
    for (MetricId id = 0; id < builder->trace->metrics.count; id++) {
        Metric *metric = &builder->trace->metrics.at[id];
        metric->role = role_of(builder_text(builder, metric->name));
    }
}
