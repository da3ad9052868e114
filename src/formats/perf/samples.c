/* Decoding a piece finds its samples' frames, and unwinds them if need be. Committing it, in file
 * order, gives them their stacks and threads in the trace. */
#include "formats/perf/samples.h"

#include "base/alloc.h"
#include "base/workers.h"
#include "formats/perf/jit_history.h"
#include "formats/perf/notes.h"
#include "formats/perf/scheduling.h"
#include "formats/perf/stack_cache.h"
#include "formats/perf/stacks.h"

/* A sample; or, if it has no event, a note or a context switch. */
typedef struct {
    const PerfEvent *event;
    Moment moment;
    int64_t ts; /* or NO_NUMBER */
    uint64_t period;
    int32_t pid, tid, cpu;
    uint16_t misc;
    uint8_t unwind_end;
    bool is_note, has_stack;
    Cursor body; /* of a note, or if it needs_details */
} Decoded;

typedef struct {
    PerfBatch batch;
    ByteColumn bytes;
    COLUMN(Decoded) decoded;
    uint64_t malformed, never_walked;
    ByteColumn joined_chain;
    RawFrames frames;
    COLUMN(PendingStack) stacks; /* one for each that has_stack */
} Piece;

typedef struct {
    const PerfPlan *plan;
    const PerfMachine *machine;
    const PerfHeader *header;
    const Progress *cancellation;
    unsigned jobs;
    Builder *builder;
    StackSource stack_source;
    JitHistory jit_history;

    /* For filling. */
    size_t next_batch;
    PerfRecords records;
    uint64_t record_count;
    uint64_t bytes_reported;

    /* For committing. */
    StackCache stack_cache;
    size_t settled_samples, settled_moves; /* later ones hold a ticket in place of their stack */
    Map counter_index;
    COLUMN(uint64_t) counter_values;
    Scheduling scheduling;
    PerfNotes notes;
    int64_t latest;
    uint64_t unwind_ends[UNWIND_END_COUNT];
} Reading;

/* ---- Filling and decoding ---- */

static bool fill_by_copying(Reading *reading, Piece *piece)
{
    PerfRecords *records = &reading->records;
    piece->batch = (PerfBatch){ .number = reading->record_count };
    piece->bytes.count = 0;
    PerfRecord record;
    while (piece->bytes.count < PERF_BATCH_SIZE && perf_records_next(records, &record)) {
        column_append(&piece->bytes, record.whole.at, record.whole.size);
        reading->record_count++;
    }
    progress_advance(reading->plan->progress, records->passed / 2 - reading->bytes_reported);
    reading->bytes_reported = records->passed / 2;
    return piece->bytes.count > 0;
}

static bool fill(void *context, void *opaque)
{
    Reading *reading = context;
    Piece *piece = opaque;
    const PerfPlan *plan = reading->plan;
    if (plan->repacked)
        return fill_by_copying(reading, piece);
    if (reading->next_batch == plan->batches.count)
        return false;
    piece->batch = plan->batches.at[reading->next_batch++];
    progress_advance(plan->progress, piece->batch.extent.size / 2);
    return true;
}

static bool needs_details(const PerfEvent *event)
{
    return event->fields & FIELD_READ || event->role == ROLE_STOP || event->role == ROLE_WAKE;
}

/* A wait has the stack of the program that waited, though the kernel wrote the record. */
static unsigned mode_of(const PerfEvent *event, uint16_t misc)
{
    return event->role == ROLE_WAIT ? MISC_USER : misc & MISC_MODE_MASK;
}

static UnwindEnd add_stack(const Reading *reading, Piece *piece, PerfSample *sample,
                           const StackRequest *request)
{
    const bool joined =
        deferred_chains_join(&reading->plan->deferred, sample, &piece->joined_chain);
    piece->never_walked += !joined;
    const size_t first = piece->frames.count;
    UnwindEnd end = stack_source_walk(&reading->stack_source, request, &piece->frames);
    if (reading->jit_history.processes.count)
        jit_history_apply(&reading->jit_history, sample, &piece->frames, first);
    if (reading->plan->runtimes.has_words)
        runtime_stacks_name_words(&reading->plan->runtimes, &piece->frames, first,
                                  end == UNWIND_COMPLETE);
    if (runtime_stacks_merge(&reading->plan->runtimes, sample, &piece->frames, first))
        end = UNWIND_COMPLETE;
    column_push(&piece->stacks,
                pending_stack(reading->header, piece->frames.at, first, piece->frames.count,
                              !joined || end != UNWIND_COMPLETE));
    return end;
}

static void decode_sample(const Reading *reading, Piece *piece, const PerfRecord *record,
                          uint64_t number, unsigned worker)
{
    const PerfEvent *event = perf_events_of_sample(&reading->header->events, &record->body);
    PerfSample sample;
    if (!event || !perf_sample_parse(&sample, event, &record->body)) {
        piece->malformed++;
        return;
    }
    if (event->role == ROLE_WAIT && cursor_left(&sample.raw))
        perf_machine_order_ids(reading->machine, &sample.pid, &sample.tid);
    const int64_t ts = (int64_t)MIN(sample.time, (uint64_t)TIME_LIMIT);
    const StackRequest request = {
        .sample = &sample,
        .event = event,
        .mode = mode_of(event, record->misc),
        .moment = perf_machine_moment(reading->machine, ts, number),
        .worker = worker,
    };
    const UnwindEnd end = add_stack(reading, piece, &sample, &request);
    column_push(&piece->decoded, (Decoded){
                                     .event = event,
                                     .moment = request.moment,
                                     .ts = event->fields & FIELD_TIME ? ts : NO_NUMBER,
                                     .period = sample.period,
                                     .pid = sample.pid,
                                     .tid = sample.tid,
                                     .cpu = sample.cpu,
                                     .misc = record->misc,
                                     .unwind_end = (uint8_t)end,
                                     .has_stack = true,
                                 });
    if (needs_details(event))
        column_last(&piece->decoded)->body = record->body;
}

static void decode_note(const Reading *reading, Piece *piece, const PerfRecord *record,
                        uint64_t number, unsigned worker)
{
    static const PerfEvent unwound = { .fields = FIELD_CHAIN, .register_mask = 1 };
    NoteHead head;
    Cursor chain, body;
    if (!note_parse(record->body, &head, &chain, &body)) {
        piece->malformed++;
        return;
    }
    Decoded note = {
        .moment = perf_machine_moment(reading->machine, head.time, number),
        .pid = head.pid,
        .tid = head.tid,
        .is_note = true,
        .has_stack = cursor_left(&chain) > 0,
        .body = record->body,
    };
    if (note.has_stack) {
        PerfSample sample = {
            .time = (uint64_t)head.time, .pid = head.pid, .tid = head.tid, .chain = chain
        };
        const StackRequest request = { &sample, &unwound, MISC_USER, note.moment, worker };
        note.unwind_end = (uint8_t)add_stack(reading, piece, &sample, &request);
    }
    column_push(&piece->decoded, note);
}

static void decode_switch(const Reading *reading, Piece *piece, PerfRecord *record, uint64_t number)
{
    const PerfOrigin origin = perf_events_origin(&reading->header->events, &record->body);
    if (!origin.time || origin.tid < 0)
        return;
    column_push(&piece->decoded,
                (Decoded){
                    .moment = perf_machine_moment(reading->machine, origin.time, number),
                    .ts = origin.time,
                    .pid = origin.pid,
                    .tid = origin.tid,
                    .cpu = origin.cpu,
                    .misc = record->misc,
                });
}

static void decode(void *context, void *opaque, unsigned worker)
{
    const Reading *reading = context;
    Piece *piece = opaque;
    const PerfExtent *extent = &piece->batch.extent;
    if (extent->stream) {
        column_reserve(&piece->bytes, (size_t)extent->size);
        piece->bytes.count =
            stream_read_at(extent->stream, extent->offset, piece->bytes.at, (size_t)extent->size);
    }
    piece->decoded.count = piece->stacks.count = piece->frames.count = 0;
    piece->malformed = piece->never_walked = 0;

    const Text all = { (const char *)piece->bytes.at, piece->bytes.count };
    Cursor bytes = cursor_on(all, reading->header->big_endian);
    PerfRecord record;
    for (uint64_t number = piece->batch.number; perf_record_take(&bytes, &record); number++) {
        if (record.type == RECORD_SAMPLE)
            decode_sample(reading, piece, &record, number, worker);
        else if (record.type == RECORD_SWITCH || record.type == RECORD_SWITCH_CPU_WIDE)
            decode_switch(reading, piece, &record, number);
        else if (perf_record_is_note(&record))
            decode_note(reading, piece, &record, number, worker);
    }
}

/* ---- Committing ---- */

static int64_t weight_of(uint64_t period)
{
    return (int64_t)MIN(period, (uint64_t)TIME_LIMIT);
}

static void add_sample(Reading *reading, const PerfEvent *event, Sample *sample)
{
    sample->metric = event->metric;
    if (sample->metric == NO_ID)
        sample->metric = builder_metric(reading->builder,
                                        builder_text(reading->builder, event->name), UNIT_COUNT);
    builder_sample(reading->builder, sample);
    if (event->whole != NO_ID) {
        sample->metric = event->whole;
        builder_sample(reading->builder, sample);
    }
}

/* One record stands for a sample of each counter in the group that has grown. simpleperf keeps the
 * period for the event that caused the record. */
static void add_group(Reading *reading, const PerfEvent *leader, PerfSample *details, Sample sample)
{
    const bool keeps_period = reading->header->is_simpleperf || !(leader->read_format & READ_ID);
    if (keeps_period)
        add_sample(reading, leader, &sample);
    const bool by_thread = !reading->header->is_simpleperf && leader->options & ATTR_INHERIT;
    const uint32_t owner = by_thread ? sample.thread : 0;
    for (uint64_t id, value; perf_sample_counter(details, leader, &id, &value);) {
        const uint32_t index =
            map_intern(&reading->counter_index, id, owner, reading->counter_values.count);
        if (index == reading->counter_values.count)
            column_push(&reading->counter_values, 0);
        const uint64_t before = reading->counter_values.at[index];
        reading->counter_values.at[index] = value;
        const PerfEvent *member = perf_events_by_id(&reading->header->events, id);
        if (member && value > before && !(keeps_period && member == leader)) {
            sample.weight = weight_of(value - before);
            add_sample(reading, member, &sample);
        }
    }
}

static SampleState state_of(uint16_t misc)
{
    static const SampleState states[MISC_MODE_MASK + 1] = {
        [MISC_KERNEL] = SAMPLE_KERNEL,         [MISC_USER] = SAMPLE_USER,
        [MISC_HYPERVISOR] = SAMPLE_HYPERVISOR, [MISC_GUEST_KERNEL] = SAMPLE_GUEST_KERNEL,
        [MISC_GUEST_USER] = SAMPLE_GUEST_USER,
    };
    return states[misc & MISC_MODE_MASK];
}

static void commit_sample(Reading *reading, const Decoded *decoded, ThreadId thread,
                          uint32_t ticket)
{
    const PerfEvent *event = decoded->event;
    Sample sample = {
        .ts = decoded->ts,
        .weight = weight_of(decoded->period),
        .thread = thread,
        .stack = ticket,
        .cpu = decoded->cpu,
        .state = state_of(decoded->misc),
    };
    /* Waits that the kernel summed are written last, with a time that means nothing. */
    if (event->role == ROLE_WAIT)
        sample.state = sample.ts == TIME_LIMIT ? SAMPLE_SLEEP : SAMPLE_WAIT;
    if (sample.ts == TIME_LIMIT)
        sample.ts = reading->latest;
    reading->latest = MAX(reading->latest, sample.ts);

    PerfSample details;
    if (needs_details(event))
        perf_sample_parse(&details, event, &decoded->body);
    if (event->fields & FIELD_READ)
        add_group(reading, event, &details, sample);
    else if (event->role != ROLE_USER_TIME)
        add_sample(reading, event, &sample);
    if (reading->scheduling.is_recorded)
        scheduling_add_sample(&reading->scheduling, event, &sample, &details, decoded->moment);
}

static void settle_stacks(Reading *reading)
{
    IdColumn stacks = stack_cache_finish(&reading->stack_cache, reading->jobs);
    IdColumn *samples = &reading->builder->trace->samples.stack;
    for (size_t i = reading->settled_samples; i < samples->count; i++)
        samples->at[i] = stacks.at[samples->at[i]];
    const Waits *waits = &reading->scheduling.waits;
    for (size_t i = reading->settled_moves; i < waits->moves.count; i++) {
        Move *move = &waits->moves.at[i];
        if (move->kind != MOVE_IN && move->kind != MOVE_OUT)
            move->stack = stacks.at[move->stack];
    }
    perf_notes_settle(&reading->notes, &stacks);
    reading->settled_samples = samples->count;
    reading->settled_moves = waits->moves.count;
    column_free(&stacks);
}

static bool commit(void *context, void *opaque)
{
    Reading *reading = context;
    Piece *piece = opaque;
    uint32_t ticket = stack_cache_add(&reading->stack_cache, piece->frames.at, piece->stacks.at,
                                      piece->stacks.count);
    for (size_t i = 0; i < piece->decoded.count; i++) {
        const Decoded *decoded = &piece->decoded.at[i];
        const ThreadId thread =
            perf_machine_thread(reading->machine, decoded->pid, decoded->tid, decoded->moment);
        if (decoded->event)
            commit_sample(reading, decoded, thread, ticket);
        else if (decoded->is_note)
            perf_notes_hold(&reading->notes, decoded->body, decoded->moment, thread,
                            decoded->has_stack ? ticket : NO_ID);
        else
            scheduling_add_switch(&reading->scheduling, decoded->ts, thread, decoded->cpu,
                                  decoded->misc);
        ticket += decoded->has_stack;
        reading->unwind_ends[decoded->unwind_end] += decoded->has_stack;
    }
    if (stack_batch_is_full(&reading->stack_cache.batch))
        settle_stacks(reading);
    builder_warn(reading->builder, WARNING_ERROR, piece->malformed,
                 "samples skipped because they are malformed or belong to no event");
    builder_warn(reading->builder, WARNING_NOTE, piece->never_walked,
                 "stacks are incomplete because the kernel deferred their user part, and it was "
                 "lost or the recording ended first");
    return !progress_cancelled(reading->cancellation);
}

static void release(void *opaque)
{
    Piece *piece = opaque;
    column_free(&piece->bytes);
    column_free(&piece->decoded);
    column_free(&piece->joined_chain);
    column_free(&piece->frames);
    column_free(&piece->stacks);
}

/* ---- The pass as a whole ---- */

void perf_samples_read(const Input *input, const PerfMachine *machine, const PerfPlan *plan)
{
    const PerfHeader *header = machine->header;
    Builder *builder = input->builder;
    Reading reading = {
        .plan = plan,
        .machine = machine,
        .header = header,
        .cancellation = input->progress,
        .jobs = input->jobs,
        .builder = builder,
        .stack_source = stack_source_open(machine, input->symbols,
                                          builder->trace->facts.recorded_at, input->jobs),
        .jit_history = jit_history_open(machine, input->symbols),
        .records = { .parts = &plan->parts, .big_endian = header->big_endian },
        .stack_cache.resolver.machine = machine,
        .settled_samples = builder->trace->samples.stack.count,
        .scheduling = scheduling_begin(machine, plan->has_switches),
    };
    reading.notes = (PerfNotes){ .machine = machine,
                                 .builder = builder,
                                 .symbols = input->symbols,
                                 .waits = &reading.scheduling.waits };
    pipeline_run(&(Pipeline){ &reading, sizeof(Piece), fill, decode, commit, release },
                 input->jobs);
    settle_stacks(&reading);
    perf_notes_finish(&reading.notes);
    scheduling_finish(&reading.scheduling, input->jobs);
    stack_source_warn(&reading.stack_source, reading.unwind_ends);

    stack_source_close(&reading.stack_source);
    jit_history_close(&reading.jit_history);
    perf_records_free(&reading.records);
    stack_cache_free(&reading.stack_cache);
    map_free(&reading.counter_index);
    column_free(&reading.counter_values);
}
