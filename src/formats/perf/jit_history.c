#include "formats/perf/jit_history.h"

#include "base/alloc.h"
#include "base/sort.h"
#include "symbols/jit.h"

struct JitProcess {
    JitCode jit;
    SymbolTable table;
    IntColumn times; /* of the loads that share an address, in order, on the recording's clock */
    IdColumn spaces; /* after each of them; a MappingId is a load's index, plus one */
};

static void process_free(JitProcess *process)
{
    jit_close(&process->jit);
    symbol_table_free(&process->table);
    column_free(&process->times);
    column_free(&process->spaces);
    free(process);
}

/* For each load, whether another shares an address with it. */
static ByteColumn find_overlaps(const JitCode *jit)
{
    ByteColumn overlaps = { 0 };
    column_resize(&overlaps, jit->loads.count);
    IdColumn order = ranges_order(jit->loads.at, jit->loads.count, sizeof(JitLoad));
    const JitLoad *farthest = NULL;
    for (size_t i = 0; i < order.count; i++) {
        const JitLoad *load = &jit->loads.at[order.at[i]];
        if (farthest && load->start < farthest->end)
            overlaps.at[order.at[i]] = overlaps.at[farthest - jit->loads.at] = true;
        if (!farthest || load->end > farthest->end)
            farthest = load;
    }
    column_free(&order);
    return overlaps;
}

/* A jitdump is on the monotonic clock, and perf's own drifts from that. No code can be loaded
 * before the dump is mapped, which bounds how far the recording's clock is ahead. */
static int64_t clock_lead(const PerfMachine *machine, const JitDump *dump, int64_t first_load)
{
    return machine->header->events.list.at[0].is_monotonic ? 0 : MAX(dump->time - first_load, 0);
}

static void replay_loads(JitHistory *history, JitProcess *process, const PerfMachine *machine,
                         const JitDump *dump)
{
    const JitCode *jit = &process->jit;
    IntColumn times = { 0 };
    for (size_t i = 0; i < jit->loads.count; i++)
        column_push(&times, (int64_t)MIN(jit->loads.at[i].time, (uint64_t)TIME_LIMIT));
    IdColumn order = sort_order(times.at, times.count, 1);
    ByteColumn overlaps = find_overlaps(jit);
    Space space = 0;
    for (size_t i = 0; i < order.count; i++) {
        const uint32_t index = order.at[i];
        const JitLoad *load = &jit->loads.at[index];
        if (!overlaps.at[index] || load->end <= load->start)
            continue;
        space = spaces_map(&history->spaces, space, load->start, load->end - 1, index + 1);
        column_push(&process->spaces, space);
        column_push(&process->times,
                    times.at[index] + clock_lead(machine, dump, times.at[order.at[0]]));
    }
    column_free(&overlaps);
    column_free(&order);
    column_free(&times);
}

static void add_process(JitHistory *history, const PerfMachine *machine, const Locator *locator,
                        const JitDump *dump)
{
    Builder *builder = machine->header->builder;
    JitProcess *process = ALLOC(JitProcess, 1);
    jit_open(&process->jit, locator, (uint32_t)dump->pid, builder_text(builder, dump->path).at,
             &process->table);
    if (process->jit.has_times)
        replay_loads(history, process, machine, dump);
    if (process->jit.loads.count)
        builder_indirect_input(builder, process->jit.path, "jitdump");
    if (!process->times.count) {
        process_free(process);
        return;
    }
    builder_warn(builder, WARNING_NOTE, !machine->header->events.list.at[0].is_monotonic,
                 "processes reused addresses of generated code, and their clock is not the "
                 "recording's, so some names may be swapped: record with -k mono");
    map_put(&history->by_pid, (uint32_t)dump->pid, 0, (uint32_t)history->processes.count);
    column_push(&history->processes, process);
}

JitHistory jit_history_open(const PerfMachine *machine, const SymbolOptions *options)
{
    JitHistory history = { 0 };
    Locator locator;
    locator_init(&locator, options, machine->header->builder->trace->facts.recorded_at, true);
    for (size_t i = 0; i < machine->dumps.count; i++)
        add_process(&history, machine, &locator, &machine->dumps.at[i]);
    locator_free(&locator);
    return history;
}

void jit_history_close(JitHistory *history)
{
    for (size_t i = 0; i < history->processes.count; i++)
        process_free(history->processes.at[i]);
    column_free(&history->processes);
    map_free(&history->by_pid);
    column_free(&history->spaces);
}

static Space space_at(const JitProcess *process, uint64_t time)
{
    size_t low = 0;
    BISECT(low, process->times.count, (uint64_t)process->times.at[low] <= time);
    return low ? process->spaces.at[low - 1] : 0;
}

void jit_history_apply(const JitHistory *history, const PerfSample *sample, RawFrames *frames,
                       size_t first)
{
    const uint32_t index = map_get(&history->by_pid, (uint32_t)sample->pid, 0);
    if (index == NO_ID)
        return;
    const JitProcess *process = history->processes.at[index];
    const Space space = space_at(process, sample->time);
    for (size_t i = first; i < frames->count; i++) {
        RawFrame *frame = &frames->at[i];
        const MappingId load = spaces_find(&history->spaces, space, frame->address).mapping;
        if (load)
            frame->address = jit_address(&process->jit, &process->table, load - 1, frame->address);
    }
}
