/* Pieces are decoded on all cores. Committing them, in file order, gives their samples stacks and
 * threads in the trace. */
#include "formats/perf/samples.h"

#include "base/alloc.h"
#include "base/workers.h"
#include "formats/perf/notes.h"
#include "formats/perf/pieces.h"
#include "formats/perf/scheduling.h"

typedef struct {
    Decoder decoder;
    const PerfPlan *plan;
    const PerfMachine *machine;
    const PerfHeader *header;
    const Progress *cancellation;
    unsigned jobs;
    Builder *builder;
    StackCache *stack_cache;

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

static void decode(void *context, void *piece, unsigned worker)
{
    perf_piece_decode(&((const Reading *)context)->decoder, piece, worker);
}

/* ---- Committing ---- */

static bool needs_details(const PerfEvent *event)
{
    return event->fields & FIELD_READ || event->role == ROLE_STOP || event->role == ROLE_WAKE;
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

static void commit_sample(Reading *reading, const Decoded *decoded, ThreadId thread,
                          uint32_t ticket)
{
    const PerfEvent *event = decoded->event;
    Sample sample = decoded_sample(decoded, thread, ticket);
    /* Waits that the kernel summed are written last, with a time that means nothing. */
    if (event->role == ROLE_WAIT)
        sample.state = sample.ts == TIME_LIMIT ? SAMPLE_SLEEP : SAMPLE_WAIT;
    if (sample.ts == TIME_LIMIT)
        sample.ts = reading->latest;
    reading->latest = MAX(reading->latest, sample.ts);

    const Cursor body = decoded_body(reading->header, decoded);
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
            perf_notes_hold(&reading->notes, decoded_body(reading->header, decoded),
                            decoded->moment, thread, decoded->has_stack ? ticket : NO_ID);
        else
            scheduling_add_switch(&reading->scheduling, decoded->ts, thread, decoded->cpu,
                                  decoded->misc);
        ticket += decoded->has_stack;
        reading->unwind_ends[decoded->unwind_end] += decoded->has_stack;
    }
}

static bool commit(void *context, void *opaque)
{
    Reading *reading = context;
    Piece *piece = opaque;
    if (piece->stacks.generation != reading->stack_cache->generation)
        perf_piece_look_up_stacks(&reading->decoder, piece, reading->jobs);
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

/* ---- The pass as a whole ---- */

static Decoder decoder_open(const Reading *reading, const SymbolOptions *symbols)
{
    const PerfPlan *plan = reading->plan;
    const int64_t recorded_at = reading->builder->trace->facts.recorded_at;
    Decoder decoder = {
        .plan = plan,
        .machine = reading->machine,
        .header = reading->header,
        .stack_source = stack_source_open(reading->machine, symbols, recorded_at, reading->jobs),
        .jit_history = jit_history_open(reading->machine, symbols),
        .stack_cache = reading->stack_cache,
        .has_moves = reading->scheduling.is_recorded,
    };
    decoder.edits_stacks = decoder.jit_history.processes.count || plan->runtimes.has_words ||
                           plan->runtimes.by_time.used || plan->deferred.words.count;
    return decoder;
}

void perf_samples_read(const Input *input, const PerfMachine *machine, const PerfPlan *plan)
{
    const PerfHeader *header = machine->header;
    Builder *builder = input->builder;
    /* Committing counts as one more worker. */
    StackCache stack_cache = stack_cache_new(machine, input->jobs + 1);
    Reading reading = {
        .plan = plan,
        .machine = machine,
        .header = header,
        .cancellation = input->progress,
        .jobs = input->jobs,
        .builder = builder,
        .records = { .parts = &plan->parts, .big_endian = header->big_endian },
        .stack_cache = &stack_cache,
        .settled_samples = builder->trace->samples.stack.count,
        .scheduling = scheduling_begin(machine, plan->has_switches),
    };
    reading.decoder = decoder_open(&reading, input->symbols);
    reading.notes = (PerfNotes){ .machine = machine,
                                 .builder = builder,
                                 .symbols = input->symbols,
                                 .waits = &reading.scheduling.waits };
    builder_expect_samples(builder, plan->sample_count);
    stack_batch_expect(&stack_cache.batch, plan->sample_count);
    pipeline_run(&(Pipeline){ &reading, sizeof(Piece), fill, decode, commit, perf_piece_release },
                 input->jobs);
    settle_stacks(&reading);
    perf_notes_finish(&reading.notes);
    scheduling_finish(&reading.scheduling, input->jobs);
    stack_source_warn(&reading.decoder.stack_source, reading.unwind_ends);

    stack_source_close(&reading.decoder.stack_source);
    jit_history_close(&reading.decoder.jit_history);
    perf_records_free(&reading.records);
    stack_cache_free(&stack_cache);
    map_free(&reading.counter_index);
    column_free(&reading.counter_values);
}
