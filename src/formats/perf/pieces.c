#include "formats/perf/pieces.h"

#include "formats/perf/notes.h"

static int64_t time_of(uint64_t time)
{
    return (int64_t)MIN(time, (uint64_t)TIME_LIMIT);
}

static Cursor bytes_of(const Decoder *decoder, const Piece *piece)
{
    const Text all = { (const char *)piece->bytes.at, piece->bytes.count };
    return cursor_on(all, decoder->header->big_endian);
}

static inline PerfRecord record_at(const Decoder *decoder, const Piece *piece, RecordPlace place)
{
    Cursor bytes = bytes_of(decoder, piece);
    cursor_skip(&bytes, place.offset);
    PerfRecord record = { 0 };
    perf_record_take(&bytes, &record);
    return record;
}

/* A wait has the stack of the program that waited, though the kernel wrote the record. */
static unsigned mode_of(const PerfEvent *event, uint16_t misc)
{
    return event->role == ROLE_WAIT ? MISC_USER : misc & MISC_MODE_MASK;
}

static UnwindEnd add_stack(const Decoder *decoder, Piece *piece, PerfSample *sample,
                           const StackRequest *request)
{
    const bool joined =
        deferred_chains_join(&decoder->plan->deferred, sample, &piece->joined_chain);
    piece->never_walked += !joined;
    PlainStack plain;
    if (joined && !decoder->edits_stacks &&
        stack_source_plain(&decoder->stack_source, request, &piece->stacks.frames, &plain)) {
        pending_stacks_add_plain(&piece->stacks, &plain, piece->place);
        return plain.end;
    }
    RawFrames *frames = &piece->stacks.frames;
    const size_t first = frames->count;
    UnwindEnd end = stack_source_walk(&decoder->stack_source, request, frames);
    if (decoder->jit_history.processes.count)
        jit_history_apply(&decoder->jit_history, sample, frames, first);
    if (decoder->plan->runtimes.has_words)
        runtime_stacks_name_words(&decoder->plan->runtimes, frames, first, end == UNWIND_COMPLETE);
    if (runtime_stacks_merge(&decoder->plan->runtimes, sample, frames, first))
        end = UNWIND_COMPLETE;
    pending_stacks_add(&piece->stacks, decoder->header, first, !joined || end != UNWIND_COMPLETE);
    return end;
}

static inline bool parse_sample(const Decoder *decoder, PerfSample *sample, const PerfEvent *event,
                                const Cursor *body)
{
    if (!event || !perf_sample_parse(sample, event, body))
        return false;
    if (event->role == ROLE_WAIT && cursor_left(&sample->raw))
        perf_machine_order_ids(decoder->machine, &sample->pid, &sample->tid);
    return true;
}

/* Sets what all kinds have, and leaves the record's task in the piece. */
static inline Decoded *add_decoded(const Decoder *decoder, Piece *piece, const PerfRecord *record,
                                   PerfOrigin origin, uint64_t number)
{
    const Moment moment = perf_machine_moment(decoder->machine, origin.time, number);
    perf_machine_update_task(decoder->machine, &piece->task, origin.pid, origin.tid, moment);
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

static void decode_sample(const Decoder *decoder, Piece *piece, const PerfRecord *record,
                          uint64_t number, unsigned worker)
{
    const PerfEvent *event = perf_events_of_sample(&decoder->header->events, &record->body);
    PerfSample sample;
    if (!parse_sample(decoder, &sample, event, &record->body)) {
        piece->malformed++;
        return;
    }
    const PerfOrigin origin = {
        .time = time_of(sample.time), .pid = sample.pid, .tid = sample.tid, .cpu = sample.cpu
    };
    Decoded *decoded = add_decoded(decoder, piece, record, origin, number);
    const StackRequest request = { &sample, event, mode_of(event, record->misc), &piece->task,
                                   worker };
    decoded->event = event;
    decoded->ts = event->fields & FIELD_TIME ? origin.time : NO_NUMBER;
    decoded->period = sample.period;
    decoded->unwind_end = (uint8_t)add_stack(decoder, piece, &sample, &request);
    decoded->has_stack = true;
}

static void decode_note(const Decoder *decoder, Piece *piece, const PerfRecord *record,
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
    Decoded *note = add_decoded(decoder, piece, record, origin, number);
    note->is_note = true;
    note->has_stack = cursor_left(&chain) > 0;
    if (note->has_stack) {
        PerfSample sample = {
            .time = (uint64_t)head.time, .pid = head.pid, .tid = head.tid, .chain = chain
        };
        const StackRequest request = { &sample, &unwound, MISC_USER, &piece->task, worker };
        note->unwind_end = (uint8_t)add_stack(decoder, piece, &sample, &request);
    }
}

static void decode_switch(const Decoder *decoder, Piece *piece, PerfRecord *record, uint64_t number)
{
    const PerfOrigin origin = perf_events_origin(&decoder->header->events, &record->body);
    if (origin.time && origin.tid >= 0)
        add_decoded(decoder, piece, record, origin, number);
}

typedef struct {
    const Decoder *decoder;
    Piece *piece;
} Decoding;

/* It needs no unwinder, and so no worker. */
static void walk_plain_stack(void *context, RecordPlace place)
{
    const Decoder *decoder = ((const Decoding *)context)->decoder;
    Piece *piece = ((const Decoding *)context)->piece;
    const PerfRecord record = record_at(decoder, piece, place);
    const PerfEvent *event = perf_events_of_sample(&decoder->header->events, &record.body);
    PerfSample sample = { 0 };
    parse_sample(decoder, &sample, event, &record.body);
    const Moment moment = perf_machine_moment(decoder->machine, time_of(sample.time),
                                              piece->batch.number + place.number);
    perf_machine_update_task(decoder->machine, &piece->task, sample.pid, sample.tid, moment);
    const StackRequest request = { &sample, event, mode_of(event, record.misc),
                                   .task = &piece->task };
    stack_source_walk(&decoder->stack_source, &request, &piece->stacks.frames);
}

void perf_piece_look_up_stacks(const Decoder *decoder, Piece *piece, unsigned worker)
{
    stack_cache_look_up(decoder->stack_cache, &piece->stacks, worker, walk_plain_stack,
                        &(Decoding){ decoder, piece });
}

/* Whether a sample of the event is one row, which depends on no other record. */
static bool is_simple_event(const PerfEvent *event)
{
    return event && event->metric != NO_ID && event->whole == NO_ID &&
           !(event->fields & FIELD_READ) && event->role != ROLE_USER_TIME &&
           event->role != ROLE_WAIT;
}

static inline void add_to_block(Piece *piece, const Sample *sample, UnwindEnd end)
{
    sample_block_add(&piece->block, sample);
    piece->latest = MAX(piece->latest, sample->ts);
    piece->unwind_ends[end]++;
}

/* False, and without effect, unless it is a usual sample that is simple. */
static inline bool take_usual_sample(const Decoder *decoder, Piece *piece, const PerfRecord *record)
{
    const PerfEvents *events = &decoder->header->events;
    const Cursor body = { record->body.at, record->body.end, record->body.swapped, false };
    const PerfEvent *event =
        events->list.count == 1 ? events->list.at : perf_events_of_sample(events, &body);
    if (event != piece->layout.event && is_simple_event(event))
        piece->layout = usual_layout(decoder->header, event);
    UsualSample usual;
    if (!event || event != piece->layout.event ||
        !usual_sample_parse(&usual, &piece->layout, record))
        return false;
    const int64_t ts = time_of(usual.head.time);
    const Moment moment =
        perf_machine_moment(decoder->machine, ts, piece->batch.number + piece->place.number);
    const PerfTask *task = &piece->task;
    perf_machine_update_task(decoder->machine, &piece->task, usual.head.pid, usual.head.tid,
                             moment);
    if (task->thread == NO_ID || ts == TIME_LIMIT)
        return false;

    const Sample sample = {
        .ts = ts,
        .weight = weight_of(usual.period),
        .metric = event->metric,
        .thread = task->thread,
        .stack = (uint32_t)piece->stacks.list.count,
        .cpu = usual.cpu,
        .state = SAMPLE_USER,
    };
    add_to_block(piece, &sample, UNWIND_COMPLETE);
    column_push(&piece->stacks.frames,
                (RawFrame){ usual.head.ip, task->user_space, LOCATION_LEAF_ONLY });
    usual.stack.context = plain_context(task->user_space, task->kernel_space, MISC_USER);
    pending_stacks_add_plain(&piece->stacks, &usual.stack, piece->place);
    return true;
}

/* Moves what was just decoded into the block. False if it is not simple. */
static bool take_decoded(Piece *piece)
{
    const Decoded *decoded = &piece->decoded.at[--piece->decoded.count];
    if (!is_simple_event(decoded->event) || decoded->thread == NO_ID || decoded->ts == TIME_LIMIT)
        return false;
    const Sample sample =
        decoded_sample(decoded, decoded->thread, (uint32_t)piece->stacks.list.count - 1);
    add_to_block(piece, &sample, decoded->unwind_end);
    return true;
}

static void decode_record(const Decoder *decoder, Piece *piece, unsigned worker)
{
    PerfRecord record = record_at(decoder, piece, piece->place);
    const uint64_t number = piece->batch.number + piece->place.number;
    if (record.type == RECORD_SAMPLE)
        decode_sample(decoder, piece, &record, number, worker);
    else if (perf_record_is_switch(&record))
        decode_switch(decoder, piece, &record, number);
    else if (perf_record_is_note(&record))
        decode_note(decoder, piece, &record, number, worker);
}

static void clear(Piece *piece)
{
    piece->decoded.count = piece->stacks.list.count = piece->stacks.frames.count = 0;
    piece->malformed = piece->never_walked = 0;
    piece->latest = 0;
    memset(piece->unwind_ends, 0, sizeof piece->unwind_ends);
    sample_block_clear(&piece->block);
}

/* False if the piece is_simple no longer. */
static bool decode_records(const Decoder *decoder, Piece *piece, unsigned worker)
{
    clear(piece);
    const bool may_be_usual = piece->is_simple && !decoder->edits_stacks;
    Cursor bytes = bytes_of(decoder, piece);
    PerfRecord record;
    for (uint32_t index = 0; perf_record_take(&bytes, &record); index++) {
        piece->place =
            (RecordPlace){ (uint32_t)(record.whole.at - (const char *)piece->bytes.at), index };
        if (record.type == RECORD_SAMPLE && may_be_usual &&
            take_usual_sample(decoder, piece, &record))
            continue;
        decode_record(decoder, piece, worker);
        if (piece->is_simple && piece->decoded.count && !take_decoded(piece))
            return false;
    }
    return true;
}

void perf_piece_decode(const Decoder *decoder, Piece *piece, unsigned worker)
{
    const PerfExtent *extent = &piece->batch.extent;
    if (extent->stream) {
        column_reserve(&piece->bytes, (size_t)extent->size);
        piece->bytes.count =
            stream_read_at(extent->stream, extent->offset, piece->bytes.at, (size_t)extent->size);
    }
    /* Unwinding costs too much to be done twice. */
    piece->is_simple = !decoder->has_moves && !decoder->stack_source.unwinder;
    while (!decode_records(decoder, piece, worker))
        piece->is_simple = false;
    perf_piece_look_up_stacks(decoder, piece, worker);
}

void perf_piece_release(void *opaque)
{
    Piece *piece = opaque;
    column_free(&piece->bytes);
    column_free(&piece->decoded);
    column_free(&piece->joined_chain);
    pending_stacks_free(&piece->stacks);
    sample_block_free(&piece->block);
}
