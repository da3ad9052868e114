/* The chain is an ordinary one, so perf reads it. If it stops short, it ends with the UnwindEnd
 * that says why, in place of an address. */
#include "record/chains.h"

#include "base/alloc.h"
#include "base/sort.h"
#include "formats/perf/sample.h"
#include "record/emit.h"
#include "record/host.h"

enum { WORD = 8 };

typedef struct {
    COLUMN(PerfRecord) records;
    IntColumn times;
} Batch;

ChainMaker chain_maker_open(const PerfEvents *events, Binaries *binaries, const Probes *probes,
                            const RecordSettings *settings)
{
    return (ChainMaker){
        .events = events,
        .probes = probes,
        .unwinds = settings->call_graph == CALL_GRAPH_UNWIND,
        .maps = { .unwinder = unwinder_new(settings->symbols, 0, 1), .binaries = binaries },
    };
}

void chain_maker_close(ChainMaker *maker)
{
    maps_free(&maker->maps);
    unwinder_free(maker->maps.unwinder);
    buffer_free(&maker->remarks);
    buffer_free(&maker->held);
}

/* Until execve returns, the registers are those of a program that is gone. */
static bool is_between_programs(ProcessMaps *process, const UnwoundStack *stack)
{
    UnwindMap map;
    if (process && process->is_in_exec && stack->count)
        process->is_in_exec = !maps_find(process, stack->addresses[0], &map);
    return process && process->is_in_exec;
}

/* A chain has return addresses, which lie just behind the calls. */
void chain_emit_user_frames(Maps *maps, int32_t pid, UnwindSample state, Buffer *out)
{
    state.arch = HOST_ARCH;
    state.lookup = maps_find;
    state.context = maps_of(maps, pid);
    state.visit = maps->visit;
    state.visitor = maps->visitor;
    if (maps->guide_of)
        state.guide = maps->guide_of(maps->guides, pid);
    UnwoundStack stack;
    unwind(maps->unwinder, 0, &state, &stack);
    if (is_between_programs(state.context, &stack))
        return;
    for (size_t i = 1; i < stack.count; i++)
        stack.addresses[i]++;
    emit_u64(out, CONTEXT_USER);
    buffer_add(out, (Text){ (const char *)stack.addresses, stack.count * WORD });
    if (stack.end != UNWIND_COMPLETE)
        emit_u64(out, stack.end);
}

void chain_emit_sample_frames(Maps *maps, const Sighting *seen, Buffer *out)
{
    const PerfSample *sample = seen->sample;
    const UnwindSample state = {
        .is_32_bit = sample->register_abi == REGISTERS_32_BIT,
        .register_mask = seen->event->register_mask,
        .registers = sample->registers,
        .stack = sample->stack,
        .stack_limit = seen->event->stack_size,
    };
    if (sample->registers.size)
        chain_emit_user_frames(maps, sample->pid, state, out);
}

/* The kernel's part of the chain is the last field before the registers. */
void chain_emit_unwound(Maps *maps, const Sighting *seen, Buffer *out)
{
    const Text whole = seen->record.whole;
    const Cursor kernel = seen->sample->chain;
    const size_t start = out->count, chain = start + (size_t)((const char *)kernel.at - whole.at);
    buffer_add(out, text_head(whole, chain - start + cursor_left(&kernel)));
    chain_emit_sample_frames(maps, seen, out);
    const uint64_t length = (out->count - chain) / WORD;
    memcpy(out->at + chain - WORD, &length, sizeof length);
    emit_end(out, start);
}

static void add_unless_taken(ChainMaker *maker, const Sighting *seen, Buffer *out)
{
    if (probes_follow(maker->probes, seen, &maker->maps, out))
        return;
    if (maker->unwinds && seen->sample && seen->event->fields & FIELD_STACK)
        chain_emit_unwound(&maker->maps, seen, out);
    else
        buffer_add(out, seen->record.whole);
}

static void add_record(ChainMaker *maker, const PerfRecord *record, Buffer *out)
{
    Sighting seen = { .record = *record };
    PerfSample sample;
    if (!sighting_read(&seen, maker->events, &sample))
        return;
    maps_apply(&maker->maps, record);
    const size_t start = out->count;
    add_unless_taken(maker, &seen, out);
    buffer_cut(&maker->remarks, 0);
    probes_review(maker->probes, &seen, text_from(buffer_text(out), start), &maker->maps,
                  &maker->remarks);
    buffer_add(out, buffer_text(&maker->remarks));
}

/* Returns their latest time. */
static int64_t gather(const ChainMaker *maker, Text records, Batch *batch)
{
    int64_t latest = 0;
    Cursor bytes = cursor_on(records, HOST_IS_BIG_ENDIAN);
    for (PerfRecord record; perf_record_take(&bytes, &record);) {
        const int64_t time = record_time(maker->events, &record);
        column_push(&batch->records, record);
        column_push(&batch->times, time);
        latest = MAX(latest, time);
    }
    return latest;
}

void chain_maker_run(ChainMaker *maker, Text records, size_t settled, Buffer *out)
{
    Buffer earlier = maker->held;
    maker->held = (Buffer){ 0 };
    Batch batch = { 0 };
    const int64_t latest_held = gather(maker, buffer_text(&earlier), &batch);
    const int64_t latest_settled = gather(maker, text_head(records, settled), &batch);
    gather(maker, text_from(records, settled), &batch);

    IdColumn order = sort_order(batch.times.at, batch.times.count, 1);
    for (size_t i = 0; i < order.count; i++) {
        const PerfRecord *record = &batch.records.at[order.at[i]];
        if (batch.times.at[order.at[i]] > MAX(latest_held, latest_settled))
            buffer_add(&maker->held, record->whole);
        else
            add_record(maker, record, out);
    }
    column_free(&order);
    column_free(&batch.records);
    column_free(&batch.times);
    buffer_free(&earlier);
}
