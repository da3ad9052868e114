/* Reads samples: those of traced_perf, of Chrome's sampler, and heapprofd's dumps. */
#include <inttypes.h>

#include "base/numbers.h"
#include "formats/perfetto/fields.h"
#include "formats/perfetto/reader.h"
#include "formats/perfetto/readings.h"
#include "model/heap_builder.h"

enum {
    SAMPLE_CPU = 1,
    SAMPLE_PID = 2,
    SAMPLE_TID = 3,
    SAMPLE_CALLSTACK = 4,
    SAMPLE_CPU_MODE = 5,
    SAMPLE_COUNT = 6,
    SAMPLE_FOLLOWER_COUNTS = 7,
    SAMPLE_UNWIND_ERROR = 16,
    SAMPLE_RECORDS_LOST = 17,
    SAMPLE_SKIPPED = 18,
    SAMPLE_PRODUCER_EVENT = 19,
    SAMPLE_FIELDS,
};

enum { MODE_KERNEL = 1, UNWIND_NO_ERROR = 1, SKIPPED_OUT_OF_SCOPE = 4 };
enum { COUNTER_CPU_CLOCK = 1, COUNTER_TASK_CLOCK = 3, NANOSECONDS_A_SECOND = 1000000000 };

enum { RAW_SOFTWARE = 1, RAW_TASK_CLOCK = 1, MAX_FOLLOWERS = 255 };

static const char MODIFIERS[] = "?ukh";

static const char *const COUNTERS[] = {
    "cpu-clock",
    "cpu-clock",
    "page-faults",
    "task-clock",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
    "alignment-faults",
    "emulation-faults",
    "cpu-cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branch-instructions",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};

/* As the dump has them. */
typedef struct {
    uint64_t allocated, allocations, freed, frees;
} HeapTotals;

typedef struct {
    uint64_t iid;
    uint32_t callstack;
    HeapSums sums;
    HeapTotals totals;
} HeapSample;

/* The latest dump of one heap of one process. Its numbers are totals since profiling began. */
typedef struct {
    int64_t ts;
    int32_t pid;
    StringId name;
    uint64_t stamp; /* as the file has it: equal in all packets of a dump */
    COLUMN(HeapSample) samples;
    size_t resolved; /* how many of them have their call stacks */
} Heap;

struct Profiles {
    Readings readings;
    IntColumn totals; /* of the sample being read */
    Map heap_ids;     /* (name, pid) */
    COLUMN(Heap) heaps;
    Map earlier_ids; /* (iid of a stack, heap): in `earlier` */
    COLUMN(HeapTotals) earlier;
    IdColumn unresolved;   /* heaps */
    COLUMN(HeapSums) sums; /* a SampleDetail without a metric has its position here as weight */
};

Profiles *profiles_new(void)
{
    return ALLOC(Profiles, 1);
}

/* ---- traced_perf ---- */

/* A timebase is described as a follower is, under other field numbers. */
static CountedEvent describe_event(Reader *reader, const Perfetto__PacketDefaults__Follower *event)
{
    const Perfetto__PacketDefaults__RawEvent *raw = event->raw_event;
    const bool is_time = raw ? raw->type == RAW_SOFTWARE && raw->config <= RAW_TASK_CLOCK
                             : !event->tracepoint && (event->counter <= COUNTER_CPU_CLOCK ||
                                                      event->counter == COUNTER_TASK_CLOCK);
    Buffer name = { 0 };
    if (event->name)
        buffer_add(&name, text_of(event->name));
    else if (event->tracepoint)
        buffer_add(&name, text_of(event->tracepoint->name));
    else if (raw && raw->pmu_name)
        buffer_printf(&name, "%s/config=%#" PRIx64 "/", raw->pmu_name, raw->config);
    else if (raw)
        buffer_printf(&name, "raw-%" PRIu32 "-%#" PRIx64, raw->type, raw->config);
    else if (event->counter < COUNT_OF(COUNTERS))
        buffer_add(&name, text_of(COUNTERS[event->counter]));
    for (size_t i = 0; !event->name && name.count && i < event->n_modifiers; i++)
        if (event->modifiers[i] < sizeof MODIFIERS - 1)
            buffer_printf(&name, "%s%c", i ? "" : ":", MODIFIERS[event->modifiers[i]]);
    const CountedEvent counted = { reader_intern(reader, buffer_text(&name)), is_time };
    buffer_free(&name);
    return counted;
}

void profiles_read_defaults(Reader *reader, Sequence *sequence,
                            const Perfetto__PacketDefaults__PerfSample *defaults)
{
    SequenceState *state = &sequence->state;
    const Perfetto__PacketDefaults__Timebase *timebase = defaults ? defaults->timebase : NULL;
    state->counted.count = 0;
    state->sampling_period = 0;
    if (!timebase)
        return;
    reader->has_timebase = true;
    const Perfetto__PacketDefaults__Follower leader = { .counter = timebase->counter,
                                                        .tracepoint = timebase->tracepoint,
                                                        .raw_event = timebase->raw_event,
                                                        .name = timebase->name };
    column_push(&state->counted, describe_event(reader, &leader));
    for (size_t i = 0; i < MIN(defaults->n_followers, MAX_FOLLOWERS); i++)
        column_push(&state->counted, describe_event(reader, defaults->followers[i]));
    state->sampling_period = (int64_t)MIN(timebase->period, (uint64_t)TIME_LIMIT);
    if (state->counted.at[0].is_time && timebase->frequency)
        state->sampling_period = (int64_t)(NANOSECONDS_A_SECOND / timebase->frequency);
}

static MetricId metric_of(Reader *reader, CountedEvent event)
{
    return builder_metric(reader->builder, builder_text(reader->builder, event.name),
                          event.is_time ? UNIT_NANOSECONDS : UNIT_COUNT);
}

static SampleDetail reading_of(Reader *reader, const Sequence *sequence, uint32_t place,
                               size_t which, int64_t total)
{
    const MetricId metric = metric_of(reader, sequence->state.counted.at[which]);
    const CounterKey key = { sequence->id, sequence->losses, place, (uint32_t)which };
    return (SampleDetail){ .weight = total,
                           .count = 1,
                           .metric = metric,
                           .counter = readings_counter(&reader->profiles->readings, key) + 1 };
}

static SampleDetail weigh(Reader *reader, const Sequence *sequence, uint32_t place,
                          const WireField *total)
{
    const SequenceState *state = &sequence->state;
    if (!state->counted.count || !state->counted.at[0].name ||
        !(state->sampling_period || total->number))
        return (SampleDetail){ .weight = 1,
                               .count = 1,
                               .metric =
                                   builder_metric(reader->builder, TEXT("samples"), UNIT_COUNT) };
    if (!state->sampling_period)
        return reading_of(reader, sequence, place, 0, (int64_t)total->value);
    const MetricId metric = metric_of(reader, state->counted.at[0]);
    if (state->counted.at[0].is_time)
        reader->builder->trace->metrics.at[metric].interval = state->sampling_period;
    return (SampleDetail){ .weight = state->sampling_period, .count = 1, .metric = metric };
}

static void add_followers(Reader *reader, const Payload *payload, SystemEvent event,
                          uint32_t callstack)
{
    const Sequence *sequence = payload->sequence;
    IntColumn *totals = &reader->profiles->totals;
    totals->count = 0;
    Cursor message = wire_message(payload->bytes);
    for (WireField field; wire_next(&message, &field);)
        if (field.number == SAMPLE_FOLLOWER_COUNTS)
            fields_add_numbers(totals, &field, WIRE_VARINT);
    for (size_t i = 1; i <= totals->count && i < sequence->state.counted.count; i++) {
        if (!sequence->state.counted.at[i].name)
            continue;
        SampleDetail detail = reading_of(reader, sequence, event.place, i, totals->at[i - 1]);
        detail.callstack = callstack;
        event_add_detailed(&reader->events, event, &detail, sizeof detail);
    }
}

void perf_sample_read(Reader *reader, const Payload *payload)
{
    WireField fields[SAMPLE_FIELDS] = { 0 };
    if (!fields_gather(payload->bytes, fields, SAMPLE_FIELDS)) {
        reader->malformed++;
        return;
    }
    Builder *builder = reader->builder;
    builder_warn(builder, WARNING_LOSS, fields[SAMPLE_RECORDS_LOST].value,
                 "samples were lost by the kernel");
    if (fields[SAMPLE_RECORDS_LOST].number || fields[SAMPLE_PRODUCER_EVENT].number)
        return;
    builder_warn(builder, WARNING_NOTE, fields[SAMPLE_UNWIND_ERROR].value > UNWIND_NO_ERROR,
                 "stacks were not unwound to their root");
    builder_warn(builder, WARNING_LOSS,
                 fields[SAMPLE_SKIPPED].value &&
                     fields[SAMPLE_SKIPPED].value != SKIPPED_OUT_OF_SCOPE,
                 "samples have no stack, because the recorder could not unwind them");

    const WireField *cpu = &fields[SAMPLE_CPU];
    const SystemEvent event = {
        .ts = payload->ts,
        .kind = EVENT_SAMPLE,
        .flag = fields[SAMPLE_CPU_MODE].value == MODE_KERNEL,
        .place = EVENT_PLACE(cpu->number && cpu->value <= MAX_CPU ? cpu->value + 1 : 0),
        .tid = (int32_t)fields[SAMPLE_TID].value,
        .pid = (int32_t)fields[SAMPLE_PID].value,
    };
    SampleDetail detail = weigh(reader, payload->sequence, event.place, &fields[SAMPLE_COUNT]);
    detail.callstack = callstack_read(reader, payload->sequence, fields[SAMPLE_CALLSTACK].value);
    event_add_detailed(&reader->events, event, &detail, sizeof detail);
    if (fields[SAMPLE_FOLLOWER_COUNTS].number)
        add_followers(reader, payload, event, detail.callstack);
}

/* ---- Chrome's sampler ---- */

void streaming_profile_read(Reader *reader, const Payload *payload)
{
    const Perfetto__StreamingProfile *profile =
        reader_unpack(reader, &perfetto__streaming_profile__descriptor, payload->bytes);
    if (!profile)
        return;
    Sequence *sequence = payload->sequence;
    if (!sequence->has_thread || profile->n_callstack_iids > profile->n_timestamp_deltas_us) {
        reader->malformed++;
        return;
    }
    SystemEvent event = { .kind = EVENT_STREAMED_STACK,
                          .place =
                              EVENT_PLACE(descriptors_by_ids(&reader->descriptors, sequence->writer,
                                                             sequence->pid, sequence->tid)) };
    for (size_t i = 0; i < profile->n_callstack_iids; i++) {
        sequence->time_us = wrapping_add(sequence->time_us, profile->timestamp_deltas_us[i]);
        event.ts = clocks_convert(&reader->clocks, CLOCK_STEADY, 0,
                                  saturating_multiply(sequence->time_us, 1000));
        const SampleDetail detail = {
            .weight = 1,
            .count = 1,
            .callstack = callstack_read(reader, sequence, profile->callstack_iids[i]),
            .metric = builder_metric(reader->builder, TEXT("samples"), UNIT_COUNT),
        };
        event_add_detailed(&reader->events, event, &detail, sizeof detail);
    }
}

/* ---- heapprofd ---- */

static void intern_entries(Reader *reader, Sequence *sequence, InternedTable table,
                           const ProtobufCBinaryData *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Text bytes = { (const char *)entries[i].data, entries[i].len };
        InternedEntry entry;
        if (interned_entry_decode(&entry, table, bytes, reader->strings))
            sequence_intern(sequence, &entry);
    }
}

static HeapSums sums_of(const Perfetto__HeapProfile__Sample *sample)
{
    const uint64_t allocated = sample->has_at_peak ? sample->at_peak : sample->allocated;
    const uint64_t count = sample->has_at_peak ? sample->count_at_peak : sample->alloc_count;
    const int64_t kept = time_clamp((int64_t)(allocated - sample->freed));
    return (HeapSums){ .allocated = time_clamp((int64_t)allocated),
                       .allocations = (int64_t)MIN(count, UINT32_MAX),
                       .leaked = sample->has_at_peak ? 0 : kept,
                       .at_peak = sample->has_at_peak ? kept : 0 };
}

static HeapTotals totals_of(const Perfetto__HeapProfile__Sample *sample)
{
    return sample->has_at_peak ? (HeapTotals){ sample->at_peak, sample->count_at_peak, 0, 0 }
                               : (HeapTotals){ sample->allocated, sample->alloc_count,
                                               sample->freed, sample->free_count };
}

static void emit_change(Reader *reader, const Heap *heap, HeapDetail detail)
{
    const SystemEvent event = { .ts = heap->ts,
                                .kind = EVENT_HEAP_CHANGE,
                                .tid = heap->pid,
                                .name = heap->name,
                                .pid = heap->pid };
    if (detail.size || detail.count)
        event_add_detailed(&reader->events, event, &detail, sizeof detail);
}

static void emit_changes(Reader *reader, uint32_t id, const HeapSample *sample)
{
    Profiles *profiles = reader->profiles;
    const Heap *heap = &profiles->heaps.at[id];
    const uint32_t index =
        map_intern(&profiles->earlier_ids, sample->iid, id, profiles->earlier.count);
    const HeapTotals was = *column_reach(&profiles->earlier, index), now = sample->totals;
    profiles->earlier.at[index] = now;
    emit_change(reader, heap,
                (HeapDetail){ (int64_t)(now.allocated - was.allocated),
                              (int64_t)(now.allocations - was.allocations), sample->callstack });
    emit_change(reader, heap,
                (HeapDetail){ (int64_t)(was.freed - now.freed), (int64_t)(was.frees - now.frees),
                              sample->callstack });
}

static void read_dump(Reader *reader, const Payload *payload,
                      const Perfetto__HeapProfile__Dump *dump)
{
    Profiles *profiles = reader->profiles;
    const StringId name = reader_intern(reader, text_of(dump->heap_name));
    const uint32_t id =
        map_intern(&profiles->heap_ids, name, (uint32_t)dump->pid, profiles->heaps.count);
    if (id == profiles->heaps.count)
        column_push(&profiles->heaps, (Heap){ .pid = (int32_t)dump->pid, .name = name });
    Heap *heap = &profiles->heaps.at[id];
    const int64_t ts = dump->timestamp ? clocks_convert(&reader->clocks, CLOCK_STEADY_COARSE, 0,
                                                        (int64_t)dump->timestamp)
                                       : payload->ts;
    if (dump->timestamp != heap->stamp || heap->resolved)
        heap->samples.count = heap->resolved = 0;
    heap->ts = ts;
    heap->stamp = dump->timestamp;
    column_push(&profiles->unresolved, id);

    for (size_t i = 0; i < dump->n_samples; i++) {
        const Perfetto__HeapProfile__Sample *sample = dump->samples[i];
        column_push(&heap->samples, (HeapSample){ sample->callstack_id, NO_ID, sums_of(sample),
                                                  totals_of(sample) });
    }
    builder_warn(reader->builder, WARNING_LOSS, dump->buffer_overran || dump->buffer_corrupted,
                 "heap dumps are incomplete: raise shmem_size_bytes in heapprofd_config");
}

void heap_profile_read(Reader *reader, const Payload *payload)
{
    const Perfetto__HeapProfile *profile =
        reader_unpack(reader, &perfetto__heap_profile__descriptor, payload->bytes);
    if (!profile)
        return;
    Sequence *sequence = payload->sequence;
    intern_entries(reader, sequence, INTERNED_FUNCTION, profile->strings, profile->n_strings);
    intern_entries(reader, sequence, INTERNED_PATH, profile->strings, profile->n_strings);
    intern_entries(reader, sequence, INTERNED_BUILD_ID, profile->strings, profile->n_strings);
    intern_entries(reader, sequence, INTERNED_FRAME, profile->frames, profile->n_frames);
    intern_entries(reader, sequence, INTERNED_CALLSTACK, profile->callstacks,
                   profile->n_callstacks);
    intern_entries(reader, sequence, INTERNED_MAPPING, profile->mappings, profile->n_mappings);
    for (size_t i = 0; i < profile->n_dumps; i++)
        read_dump(reader, payload, profile->dumps[i]);
    if (profile->continued)
        return;

    /* The stacks of a dump may come in any of its packets. */
    Profiles *profiles = reader->profiles;
    for (size_t i = 0; i < profiles->unresolved.count; i++) {
        Heap *heap = &profiles->heaps.at[profiles->unresolved.at[i]];
        for (; heap->resolved < heap->samples.count; heap->resolved++) {
            HeapSample *sample = &heap->samples.at[heap->resolved];
            sample->callstack = callstack_read(reader, sequence, sample->iid);
            emit_changes(reader, profiles->unresolved.at[i], sample);
        }
    }
    profiles->unresolved.count = 0;
}

static void emit_heap(Reader *reader, const Heap *heap)
{
    Profiles *profiles = reader->profiles;
    const SystemEvent event = {
        .ts = heap->ts, .kind = EVENT_SAMPLE, .tid = heap->pid, .pid = heap->pid
    };
    for (size_t i = 0; i < heap->samples.count; i++) {
        const HeapSample *sample = &heap->samples.at[i];
        if (sample->sums.allocated <= 0 && sample->sums.leaked <= 0)
            continue;
        const SampleDetail detail = { .weight = (int64_t)profiles->sums.count,
                                      .callstack = sample->callstack,
                                      .metric = NO_ID };
        column_push(&profiles->sums, sample->sums);
        event_add_detailed(&reader->events, event, &detail, sizeof detail);
    }
    reader->missing_interned += heap->samples.count - heap->resolved;
}

void profiles_emit_heaps(Reader *reader)
{
    Profiles *profiles = reader->profiles;
    for (size_t i = 0; i < profiles->heaps.count; i++) {
        emit_heap(reader, &profiles->heaps.at[i]);
        column_free(&profiles->heaps.at[i].samples);
    }
}

void profiles_finish(Reader *reader)
{
    Profiles *profiles = reader->profiles;
    readings_finish(&profiles->readings, reader->builder);
    column_free(&profiles->totals);
    map_free(&profiles->heap_ids);
    map_free(&profiles->earlier_ids);
    column_free(&profiles->earlier);
    column_free(&profiles->heaps);
    column_free(&profiles->unresolved);
    column_free(&profiles->sums);
    free(profiles);
}

void sample_play(Reader *reader, const SystemEvent *event)
{
    SampleDetail detail;
    player_detail(&reader->player, &detail);
    const bool is_streamed = event->kind == EVENT_STREAMED_STACK;
    const Sample sample = {
        .ts = event->ts,
        .weight = detail.weight,
        .repeats = detail.count - 1,
        .metric = detail.metric,
        .thread = is_streamed ? descriptors_resolve(&reader->descriptors, event->place)->thread
                              : player_thread(&reader->player, event),
        .stack = callstack_play(reader, detail.callstack),
        .cpu = is_streamed ? NO_CPU : (int32_t)event->place - 1,
        .state = event->flag ? SAMPLE_KERNEL : SAMPLE_USER,
    };
    if (detail.counter)
        readings_add(&reader->profiles->readings, reader->builder, detail.counter - 1, &sample);
    else if (sample.thread != NO_ID && detail.metric == NO_ID)
        heap_add_sums(reader->builder, sample, reader->profiles->sums.at[detail.weight]);
    else if (sample.thread != NO_ID)
        builder_sample(reader->builder, &sample);
}

void heap_change_play(Reader *reader, const SystemEvent *event)
{
    HeapDetail detail;
    player_detail(&reader->player, &detail);
    const HeapChange change = { .ts = event->ts,
                                .size = detail.size,
                                .count = detail.count,
                                .thread = player_thread(&reader->player, event),
                                .stack = callstack_play(reader, detail.callstack),
                                .heap = event->name };
    if (change.stack != EMPTY_STACK)
        column_push(&reader->builder->trace->heap_changes, change);
}
