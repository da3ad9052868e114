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
#include "model/builder_samples.h"

/* A sample; or, if it has no event, a note or a context switch. */
typedef struct {
    const PerfEvent *event;
    Moment moment;
    int64_t ts; /* or NO_NUMBER */
    uint64_t period;
    int32_t pid, tid, cpu;
    ThreadId thread; /* NO_ID if no record has announced it */
    uint16_t misc;
    uint8_t unwind_end;
    bool is_note, has_stack;
    Text body;
} Decoded;

typedef struct {
    PerfBatch batch;
    ByteColumn bytes;
    COLUMN(Decoded) decoded;
    uint64_t malformed, never_walked;
    PerfTask task; /* of the latest record */
    ByteColumn joined_chain;
    PendingStacks stacks; /* one for each that has_stack */
    SampleBlock block;    /* if it is_simple: all of `decoded`, with tickets from 0 */
    bool is_simple;
    int64_t latest; /* in the block */
    uint64_t unwind_ends[UNWIND_END_COUNT];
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
    bool edits_stacks; /* something else than a sample has a say in its frames */
    StackCache *stack_cache;
    bool has_moves; /* samples also tell the scheduling */
    char apart[64]; /* what changes, from what all cores read */

    /* For filling. */
    size_t next_batch;
    PerfRecords records;
    uint64_t record_count;
    uint64_t bytes_reported;

    /* For committing. */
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
    PlainStack plain;
    if (joined && !reading->edits_stacks &&
        stack_source_plain(&reading->stack_source, request, &piece->stacks.frames, &plain)) {
        pending_stacks_add_plain(&piece->stacks, &plain, (uint32_t)piece->decoded.count - 1);
        return plain.end;
    }
    RawFrames *frames = &piece->stacks.frames;
    const size_t first = frames->count;
    UnwindEnd end = stack_source_walk(&reading->stack_source, request, frames);
    if (reading->jit_history.processes.count)
        jit_history_apply(&reading->jit_history, sample, frames, first);
    if (reading->plan->runtimes.has_words)
        runtime_stacks_name_words(&reading->plan->runtimes, frames, first, end == UNWIND_COMPLETE);
    if (runtime_stacks_merge(&reading->plan->runtimes, sample, frames, first))
        end = UNWIND_COMPLETE;
    pending_stacks_add(&piece->stacks, reading->header, first, !joined || end != UNWIND_COMPLETE);
    return end;
}

static Cursor body_of(const Reading *reading, const Decoded *decoded)
{
    return cursor_on(decoded->body, reading->header->big_endian);
}

static inline bool parse_sample(const Reading *reading, PerfSample *sample, const PerfEvent *event,
                                const Cursor *body)
{
    if (!event || !perf_sample_parse(sample, event, body))
        return false;
    if (event->role == ROLE_WAIT && cursor_left(&sample->raw))
        perf_machine_order_ids(reading->machine, &sample->pid, &sample->tid);
    return true;
}

/* Sets what all kinds have, and leaves the record's task in the piece. */
static inline Decoded *add_decoded(const Reading *reading, Piece *piece, const PerfRecord *record,
                                   PerfOrigin origin, uint64_t number)
{
    const Moment moment = perf_machine_moment(reading->machine, origin.time, number);
    perf_machine_update_task(reading->machine, &piece->task, origin.pid, origin.tid, moment);
    column_push(&piece->decoded,
                (Decoded){
                    .event = NULL,
                    .moment = moment,
                    .ts = origin.time,
                    .period = 0,
                    .pid = origin.pid,
                    .tid = origin.tid,
                    .cpu = origin.cpu,
                    .thread = piece->task.thread,
                    .misc = record->misc,
                    .unwind_end = UNWIND_COMPLETE,
                    .is_note = false,
                    .has_stack = false,
                    .body = { (const char *)record->body.at, cursor_left(&record->body) },
                });
    return column_last(&piece->decoded);
}

static void decode_sample(const Reading *reading, Piece *piece, const PerfRecord *record,
                          uint64_t number, unsigned worker)
{
    const PerfEvent *event = perf_events_of_sample(&reading->header->events, &record->body);
    PerfSample sample;
    if (!parse_sample(reading, &sample, event, &record->body)) {
        piece->malformed++;
        return;
    }
    const PerfOrigin origin = { .time = (int64_t)MIN(sample.time, (uint64_t)TIME_LIMIT),
                                .pid = sample.pid,
                                .tid = sample.tid,
                                .cpu = sample.cpu };
    Decoded *decoded = add_decoded(reading, piece, record, origin, number);
    const StackRequest request = { &sample, event, mode_of(event, record->misc), &piece->task,
                                   worker };
    decoded->event = event;
    decoded->ts = event->fields & FIELD_TIME ? origin.time : NO_NUMBER;
    decoded->period = sample.period;
    decoded->unwind_end = (uint8_t)add_stack(reading, piece, &sample, &request);
    decoded->has_stack = true;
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
    const PerfOrigin origin = { .time = head.time, .pid = head.pid, .tid = head.tid };
    Decoded *note = add_decoded(reading, piece, record, origin, number);
    note->is_note = true;
    note->has_stack = cursor_left(&chain) > 0;
    if (note->has_stack) {
        PerfSample sample = {
            .time = (uint64_t)head.time, .pid = head.pid, .tid = head.tid, .chain = chain
        };
        const StackRequest request = { &sample, &unwound, MISC_USER, &piece->task, worker };
        note->unwind_end = (uint8_t)add_stack(reading, piece, &sample, &request);
    }
}

static void decode_switch(const Reading *reading, Piece *piece, PerfRecord *record, uint64_t number)
{
    const PerfOrigin origin = perf_events_origin(&reading->header->events, &record->body);
    if (origin.time && origin.tid >= 0)
        add_decoded(reading, piece, record, origin, number);
}

typedef struct {
    const Reading *reading;
    Piece *piece;
} Decoding;

/* It needs no unwinder, and so no worker. */
static void walk_plain_stack(void *context, uint32_t index)
{
    const Reading *reading = ((const Decoding *)context)->reading;
    Piece *piece = ((const Decoding *)context)->piece;
    const Decoded *decoded = &piece->decoded.at[index];
    const Cursor body = body_of(reading, decoded);
    PerfSample sample;
    parse_sample(reading, &sample, decoded->event, &body);
    perf_machine_update_task(reading->machine, &piece->task, sample.pid, sample.tid,
                             decoded->moment);
    const StackRequest request = { &sample, decoded->event, mode_of(decoded->event, decoded->misc),
                                   .task = &piece->task };
    stack_source_walk(&reading->stack_source, &request, &piece->stacks.frames);
}

static void look_up_stacks(const Reading *reading, Piece *piece, unsigned worker)
{
    stack_cache_look_up(reading->stack_cache, &piece->stacks, worker, walk_plain_stack,
                        &(Decoding){ reading, piece });
}

static int64_t weight_of(uint64_t period)
{
    return (int64_t)MIN(period, (uint64_t)TIME_LIMIT);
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

static inline Sample sample_of(const Decoded *decoded, ThreadId thread, uint32_t ticket)
{
    return (Sample){
        .ts = decoded->ts,
        .weight = weight_of(decoded->period),
        .metric = decoded->event->metric,
        .thread = thread,
        .stack = ticket,
        .cpu = decoded->cpu,
        .state = state_of(decoded->misc),
    };
}

/* Whether it is one row, which depends on no other record. */
static bool is_simple(const Decoded *decoded)
{
    const PerfEvent *event = decoded->event;
    return event && event->metric != NO_ID && event->whole == NO_ID &&
           !(event->fields & FIELD_READ) && event->role != ROLE_USER_TIME &&
           event->role != ROLE_WAIT && decoded->thread != NO_ID && decoded->ts != TIME_LIMIT;
}

static void gather_block(const Reading *reading, Piece *piece)
{
    sample_block_clear(&piece->block);
    memset(piece->unwind_ends, 0, sizeof piece->unwind_ends);
    piece->is_simple = !reading->has_moves;
    piece->latest = 0;
    for (uint32_t i = 0; i < piece->decoded.count; i++) {
        const Decoded *decoded = &piece->decoded.at[i];
        piece->unwind_ends[decoded->unwind_end] += decoded->has_stack;
        piece->is_simple = piece->is_simple && is_simple(decoded);
        if (!piece->is_simple)
            continue;
        const Sample sample = sample_of(decoded, decoded->thread, i);
        sample_block_add(&piece->block, &sample);
        piece->latest = MAX(piece->latest, sample.ts);
    }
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
    piece->decoded.count = piece->stacks.list.count = piece->stacks.frames.count = 0;
    piece->malformed = piece->never_walked = 0;

    const Text all = { (const char *)piece->bytes.at, piece->bytes.count };
    Cursor bytes = cursor_on(all, reading->header->big_endian);
    PerfRecord record;
    for (uint64_t number = piece->batch.number; perf_record_take(&bytes, &record); number++) {
        if (record.type == RECORD_SAMPLE)
            decode_sample(reading, piece, &record, number, worker);
        else if (perf_record_is_switch(&record))
            decode_switch(reading, piece, &record, number);
        else if (perf_record_is_note(&record))
            decode_note(reading, piece, &record, number, worker);
    }
    look_up_stacks(reading, piece, worker);
    gather_block(reading, piece);
}

/* ---- Committing ---- */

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

static void commit_sample(Reading *reading, const Decoded *decoded, ThreadId thread,
                          uint32_t ticket)
{
    const PerfEvent *event = decoded->event;
    Sample sample = sample_of(decoded, thread, ticket);
    /* Waits that the kernel summed are written last, with a time that means nothing. */
    if (event->role == ROLE_WAIT)
        sample.state = sample.ts == TIME_LIMIT ? SAMPLE_SLEEP : SAMPLE_WAIT;
    if (sample.ts == TIME_LIMIT)
        sample.ts = reading->latest;
    reading->latest = MAX(reading->latest, sample.ts);

    const Cursor body = body_of(reading, decoded);
    PerfSample details;
    if (needs_details(event))
        perf_sample_parse(&details, event, &body);
    if (event->fields & FIELD_READ)
        add_group(reading, event, &details, sample);
    else if (event->role != ROLE_USER_TIME)
        add_sample(reading, event, &sample);
    if (reading->scheduling.is_recorded)
        scheduling_add_sample(&reading->scheduling, event, &sample, &details, decoded->moment);
}

static void settle_stacks(Reading *reading)
{
    IdColumn stacks = stack_cache_finish(reading->stack_cache, reading->jobs);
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

static void commit_records(Reading *reading, const Piece *piece, uint32_t ticket)
{
    for (size_t i = 0; i < piece->decoded.count; i++) {
        const Decoded *decoded = &piece->decoded.at[i];
        const ThreadId thread = decoded->thread != NO_ID
                                    ? decoded->thread
                                    : perf_machine_thread(reading->machine, decoded->pid,
                                                          decoded->tid, decoded->moment);
        if (decoded->event)
            commit_sample(reading, decoded, thread, ticket);
        else if (decoded->is_note)
            perf_notes_hold(&reading->notes, body_of(reading, decoded), decoded->moment, thread,
                            decoded->has_stack ? ticket : NO_ID);
        else
            scheduling_add_switch(&reading->scheduling, decoded->ts, thread, decoded->cpu,
                                  decoded->misc);
        ticket += decoded->has_stack;
    }
}

static bool commit(void *context, void *opaque)
{
    Reading *reading = context;
    Piece *piece = opaque;
    if (piece->stacks.generation != reading->stack_cache->generation)
        look_up_stacks(reading, piece, reading->jobs);
    const uint32_t ticket = stack_cache_add(reading->stack_cache, &piece->stacks);
    if (piece->is_simple) {
        builder_sample_block(reading->builder, &piece->block, ticket);
        reading->latest = MAX(reading->latest, piece->latest);
    } else {
        commit_records(reading, piece, ticket);
    }
    for (size_t end = 0; end < UNWIND_END_COUNT; end++)
        reading->unwind_ends[end] += piece->unwind_ends[end];
    if (stack_batch_is_full(&reading->stack_cache->batch))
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
    pending_stacks_free(&piece->stacks);
    sample_block_free(&piece->block);
}

/* ---- The pass as a whole ---- */

void perf_samples_read(const Input *input, const PerfMachine *machine, const PerfPlan *plan)
{
    const PerfHeader *header = machine->header;
    Builder *builder = input->builder;
    StackCache stack_cache =
        stack_cache_new(machine, input->jobs + 1); /* the last is for committing */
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
        .stack_cache = &stack_cache,
        .settled_samples = builder->trace->samples.stack.count,
        .scheduling = scheduling_begin(machine, plan->has_switches),
    };
    reading.edits_stacks = reading.jit_history.processes.count || plan->runtimes.has_words ||
                           plan->runtimes.by_time.used || plan->deferred.words.count;
    reading.has_moves = reading.scheduling.is_recorded;
    reading.notes = (PerfNotes){ .machine = machine,
                                 .builder = builder,
                                 .symbols = input->symbols,
                                 .waits = &reading.scheduling.waits };
    builder_expect_samples(builder, plan->sample_count);
    stack_batch_expect(&stack_cache.batch, plan->sample_count);
    pipeline_run(&(Pipeline){ &reading, sizeof(Piece), fill, decode, commit, release },
                 input->jobs);
    settle_stacks(&reading);
    perf_notes_finish(&reading.notes);
    scheduling_finish(&reading.scheduling, input->jobs);
    stack_source_warn(&reading.stack_source, reading.unwind_ends);

    stack_source_close(&reading.stack_source);
    jit_history_close(&reading.jit_history);
    perf_records_free(&reading.records);
    stack_cache_free(&stack_cache);
    map_free(&reading.counter_index);
    column_free(&reading.counter_values);
}
