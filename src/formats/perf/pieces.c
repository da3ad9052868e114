#include "formats/perf/pieces.h"

#include "formats/perf/notes.h"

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
        pending_stacks_add_plain(&piece->stacks, &plain, (uint32_t)piece->decoded.count - 1);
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
    const PerfOrigin origin = { .time = (int64_t)MIN(sample.time, (uint64_t)TIME_LIMIT),
                                .pid = sample.pid,
                                .tid = sample.tid,
                                .cpu = sample.cpu };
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
static void walk_plain_stack(void *context, uint32_t index)
{
    const Decoder *decoder = ((const Decoding *)context)->decoder;
    Piece *piece = ((const Decoding *)context)->piece;
    const Decoded *decoded = &piece->decoded.at[index];
    const Cursor body = decoded_body(decoder->header, decoded);
    PerfSample sample;
    parse_sample(decoder, &sample, decoded->event, &body);
    perf_machine_update_task(decoder->machine, &piece->task, sample.pid, sample.tid,
                             decoded->moment);
    const StackRequest request = { &sample, decoded->event, mode_of(decoded->event, decoded->misc),
                                   .task = &piece->task };
    stack_source_walk(&decoder->stack_source, &request, &piece->stacks.frames);
}

void perf_piece_look_up_stacks(const Decoder *decoder, Piece *piece, unsigned worker)
{
    stack_cache_look_up(decoder->stack_cache, &piece->stacks, worker, walk_plain_stack,
                        &(Decoding){ decoder, piece });
}

/* Whether it is one row, which depends on no other record. */
static bool is_simple(const Decoded *decoded)
{
    const PerfEvent *event = decoded->event;
    return event && event->metric != NO_ID && event->whole == NO_ID &&
           !(event->fields & FIELD_READ) && event->role != ROLE_USER_TIME &&
           event->role != ROLE_WAIT && decoded->thread != NO_ID && decoded->ts != TIME_LIMIT;
}

static void gather_block(const Decoder *decoder, Piece *piece)
{
    sample_block_clear(&piece->block);
    memset(piece->unwind_ends, 0, sizeof piece->unwind_ends);
    piece->is_simple = !decoder->has_moves;
    piece->latest = 0;
    for (uint32_t i = 0; i < piece->decoded.count; i++) {
        const Decoded *decoded = &piece->decoded.at[i];
        piece->unwind_ends[decoded->unwind_end] += decoded->has_stack;
        piece->is_simple = piece->is_simple && is_simple(decoded);
        if (!piece->is_simple)
            continue;
        const Sample sample = decoded_sample(decoded, decoded->thread, i);
        sample_block_add(&piece->block, &sample);
        piece->latest = MAX(piece->latest, sample.ts);
    }
}

void perf_piece_decode(const Decoder *decoder, Piece *piece, unsigned worker)
{
    const PerfExtent *extent = &piece->batch.extent;
    if (extent->stream) {
        column_reserve(&piece->bytes, (size_t)extent->size);
        piece->bytes.count =
            stream_read_at(extent->stream, extent->offset, piece->bytes.at, (size_t)extent->size);
    }
    piece->decoded.count = piece->stacks.list.count = piece->stacks.frames.count = 0;
    piece->malformed = piece->never_walked = 0;

    const Text all = { (const char *)piece->bytes.at, piece->bytes.count };
    Cursor bytes = cursor_on(all, decoder->header->big_endian);
    PerfRecord record;
    for (uint64_t number = piece->batch.number; perf_record_take(&bytes, &record); number++) {
        if (record.type == RECORD_SAMPLE)
            decode_sample(decoder, piece, &record, number, worker);
        else if (perf_record_is_switch(&record))
            decode_switch(decoder, piece, &record, number);
        else if (perf_record_is_note(&record))
            decode_note(decoder, piece, &record, number, worker);
    }
    perf_piece_look_up_stacks(decoder, piece, worker);
    gather_block(decoder, piece);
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
