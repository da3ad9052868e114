/* The chain is an ordinary one, so perf reads it. If it stops short, it ends with the UnwindEnd
 * that says why, in place of an address. */
#include "record/chains.h"

#include "base/alloc.h"
#include "base/sort.h"
#include "formats/perf/sample.h"
#include "record/emit.h"
#include "record/host.h"

enum { WORD = 8, WORDS_BEFORE_TIME = 3 /* of RECORDED_FIELDS */ };

typedef struct {
    COLUMN(PerfRecord) records;
    IntColumn times;
} Batch;

ChainMaker chain_maker_open(const PerfEvents *events, Binaries *binaries,
                            const SymbolOptions *options)
{
    return (ChainMaker){
        .events = events, .maps = { .unwinder = unwinder_new(options, 0, 1), .binaries = binaries }
    };
}

void chain_maker_close(ChainMaker *maker)
{
    maps_free(&maker->maps);
    unwinder_free(maker->maps.unwinder);
    buffer_free(&maker->held);
}

/* A chain has return addresses, which lie just behind the calls. */
static void emit_user_frames(ChainMaker *maker, const PerfEvent *event, const PerfSample *sample,
                             Buffer *out)
{
    const UnwindSample state = {
        .arch = HOST_ARCH,
        .is_32_bit = sample->register_abi == REGISTERS_32_BIT,
        .register_mask = event->register_mask,
        .registers = sample->registers,
        .stack = sample->stack,
        .stack_limit = event->stack_size,
        .lookup = maps_find,
        .context = maps_of(&maker->maps, sample->pid),
    };
    UnwoundStack stack;
    unwind(maker->maps.unwinder, 0, &state, &stack);
    for (size_t i = 1; i < stack.count; i++)
        stack.addresses[i]++;
    emit_u64(out, CONTEXT_USER);
    buffer_add(out, (Text){ (const char *)stack.addresses, stack.count * WORD });
    if (stack.end != UNWIND_COMPLETE)
        emit_u64(out, stack.end);
}

/* The kernel's part of the chain is the last field before the registers. */
static void add_sample(ChainMaker *maker, const PerfRecord *record, Buffer *out)
{
    const PerfEvent *event = perf_events_of_sample(maker->events, &record->body);
    PerfSample sample;
    if (!event || !perf_sample_parse(&sample, event, &record->body))
        return;
    const size_t start = out->count,
                 chain = start + (size_t)((const char *)sample.chain.at - record->whole.at);
    buffer_add(out, text_head(record->whole, chain - start + cursor_left(&sample.chain)));
    if (sample.registers.size)
        emit_user_frames(maker, event, &sample, out);
    const uint64_t length = (out->count - chain) / WORD;
    memcpy(out->at + chain - WORD, &length, sizeof length);
    emit_end(out, start);
}

static int64_t time_of(const ChainMaker *maker, const PerfRecord *record)
{
    Cursor body = record->body;
    if (record->type != RECORD_SAMPLE)
        return perf_events_origin(maker->events, &body).time;
    cursor_skip(&body, (size_t)WORDS_BEFORE_TIME * WORD);
    return (int64_t)cursor_u64(&body);
}

/* Returns their latest time. */
static int64_t gather(const ChainMaker *maker, Text records, Batch *batch)
{
    int64_t latest = 0;
    Cursor bytes = cursor_on(records, HOST_IS_BIG_ENDIAN);
    for (PerfRecord record; perf_record_take(&bytes, &record);) {
        const int64_t time = time_of(maker, &record);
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
        if (batch.times.at[order.at[i]] > MAX(latest_held, latest_settled)) {
            buffer_add(&maker->held, record->whole);
        } else if (record->type == RECORD_SAMPLE) {
            add_sample(maker, record, out);
        } else {
            maps_apply(&maker->maps, record);
            buffer_add(out, record->whole);
        }
    }
    column_free(&order);
    column_free(&batch.records);
    column_free(&batch.times);
    buffer_free(&earlier);
}
