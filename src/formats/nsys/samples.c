/* Samples of the CPU, and the scheduling of the sampled threads. Neither table is in any order. */
#include "base/alloc.h"
#include "base/sort.h"
#include "formats/nsys/reader.h"
#include "model/sched_builder.h"

enum { DEEPEST = UINT16_MAX };

typedef struct {
    NsysReader *reader;
    IntColumn keys; /* of each frame: its sample's number, and then its depth */
    IdColumn locations;
    Map numbers;     /* of samples, by their ids */
    IdColumn stacks; /* by number */
    MetricId metric;
} Sampling;

static void read_frame(void *context)
{
    enum { ID, DEPTH, SYMBOL, MODULE, IS_KERNEL, IS_SPECIAL };
    Sampling *sampling = context;
    NsysReader *reader = sampling->reader;
    const DbFile *file = &reader->file;
    if (db_integer(file, IS_SPECIAL, 0))
        return;
    const StringId module = nsys_string(reader, MODULE);
    const Location location = {
        .name = nsys_string(reader, SYMBOL),
        .object = module ? builder_object(reader->builder, (Object){ .path = module }) : 0,
        .flags = db_integer(file, IS_KERNEL, 0) ? LOCATION_KERNEL : 0,
    };
    const uint32_t number = map_intern(&sampling->numbers, (uint64_t)db_integer(file, ID, 0), 0,
                                       sampling->numbers.used);
    column_push(&sampling->keys,
                (int64_t)number * (DEEPEST + 1) + DEEPEST - db_bounded(file, DEPTH, DEEPEST, 0));
    column_push(&sampling->locations, builder_location(reader->builder, &location));
}

static void join_frames(Sampling *sampling)
{
    IdColumn order = sort_order(sampling->keys.at, sampling->keys.count, 1);
    column_resize(&sampling->stacks, sampling->numbers.used);
    for (size_t i = 0; i < order.count; i++) {
        StackId *stack = &sampling->stacks.at[sampling->keys.at[order.at[i]] / (DEEPEST + 1)];
        *stack =
            builder_stack(sampling->reader->builder, *stack, sampling->locations.at[order.at[i]]);
    }
    column_free(&order);
}

static void read_sample(void *context)
{
    enum { ID, TIME, THREAD, CPU, IS_ON_CPU };
    Sampling *sampling = context;
    NsysReader *reader = sampling->reader;
    const DbFile *file = &reader->file;
    if (!db_integer(file, IS_ON_CPU, 1)) /* the stack at a context switch */
        return;
    if (sampling->metric == NO_ID) {
        sampling->metric = builder_metric(reader->builder, TEXT("samples"), UNIT_COUNT);
        reader->builder->trace->metrics.at[sampling->metric].flags |= METRIC_MINOR;
    }
    const uint32_t number = map_get(&sampling->numbers, (uint64_t)db_integer(file, ID, 0), 0);
    const Sample sample = {
        .ts = nsys_time(reader, TIME),
        .weight = 1,
        .metric = sampling->metric,
        .thread = nsys_thread(reader, THREAD),
        .stack = number == NO_ID ? EMPTY_STACK : sampling->stacks.at[number],
        .cpu = (int32_t)db_bounded(file, CPU, MAX_CPU, NO_CPU),
    };
    if (sample.ts == NO_NUMBER || sample.thread == NO_ID)
        reader->skipped++;
    else
        builder_sample(reader->builder, &sample);
}

typedef struct {
    ThreadId thread;
    int32_t cpu;
    bool is_in;
} Switch;

typedef struct {
    NsysReader *reader;
    IntColumn times;
    COLUMN(Switch) list;
} Switches;

static void read_switch(void *context)
{
    enum { TIME, THREAD, CPU, IS_IN };
    Switches *switches = context;
    NsysReader *reader = switches->reader;
    const Switch change = { nsys_thread(reader, THREAD),
                            (int32_t)db_bounded(&reader->file, CPU, MAX_CPU, NO_CPU),
                            db_integer(&reader->file, IS_IN, 0) };
    if (change.thread == NO_ID || nsys_time(reader, TIME) == NO_NUMBER) {
        reader->skipped++;
        return;
    }
    column_push(&switches->list, change);
    column_push(&switches->times, nsys_time(reader, TIME));
}

static void read_switches(NsysReader *reader)
{
    Switches switches = { .reader = reader };
    nsys_scan(reader, "SCHED_EVENTS", "start, globalTid, cpu, isSchedIn", read_switch, &switches);
    SchedBuilder sched = { .trace = reader->builder->trace };
    IdColumn order = sort_order(switches.times.at, switches.times.count, 1);
    for (size_t i = 0; i < order.count; i++) {
        const Switch *change = &switches.list.at[order.at[i]];
        const int64_t ts = switches.times.at[order.at[i]];
        if (change->is_in)
            sched_builder_enter(&sched, ts, change->cpu, change->thread, NO_PRIORITY);
        else
            sched_builder_leave(&sched, ts, change->cpu, change->thread, TASK_SLEEPING);
    }
    sched_builder_free(&sched);
    column_free(&order);
    column_free(&switches.times);
    column_free(&switches.list);
}

void nsys_read_samples(NsysReader *reader)
{
    Sampling sampling = { .reader = reader, .metric = NO_ID };
    nsys_scan(reader, "SAMPLING_CALLCHAINS",
              "id, stackDepth, symbol, module, kernelMode, specialEntry", read_frame, &sampling);
    join_frames(&sampling);
    nsys_scan(reader, "COMPOSITE_EVENTS", "id, start, globalTid, cpu, cpuCycles", read_sample,
              &sampling);
    column_free(&sampling.keys);
    column_free(&sampling.locations);
    column_free(&sampling.stacks);
    map_free(&sampling.numbers);
    read_switches(reader);
}
