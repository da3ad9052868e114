/* The part of the second pass that any core can do: it finds the frames of a piece's samples,
 * unwinds them if need be, and looks up what is known of them. */
#pragma once

#include "formats/perf/jit_history.h"
#include "formats/perf/samples.h"
#include "formats/perf/stack_cache.h"
#include "formats/perf/usual_samples.h"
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
    RecordPlace place;  /* of the record at hand */
    PerfTask task;      /* likewise */
    UsualLayout layout; /* of the latest event that has one */
    ByteColumn joined_chain;
    PendingStacks stacks; /* one for each that has_stack */
    SampleBlock block;    /* in place of `decoded` if it is_simple; with tickets from 0 */
    bool is_simple;
    int64_t latest;                         /* in the block */
    uint64_t unwind_ends[UNWIND_END_COUNT]; /* likewise */
} Piece;

/* What all cores read. */
typedef struct {
    const PerfPlan *plan;
    const PerfMachine *machine;
    const PerfHeader *header;
    StackSource stack_source;
    JitHistory jit_history;
    const StackCache *stack_cache;
    bool edits_stacks; /* other records than a sample have a say in its frames */
    bool has_moves;    /* samples also tell the scheduling */
} Decoder;

/* Reads the piece's batch first, if that has a stream. */
void perf_piece_decode(const Decoder *decoder, Piece *piece, unsigned worker);

/* Repeats that step of decoding, for a piece that was overtaken by the end of a StackBatch. */
void perf_piece_look_up_stacks(const Decoder *decoder, Piece *piece, unsigned worker);
void perf_piece_release(void *piece);

static inline Cursor decoded_body(const PerfHeader *header, const Decoded *decoded)
{
    return cursor_on(decoded->body, header->big_endian);
}

static inline int64_t weight_of(uint64_t period)
{
    return (int64_t)MIN(period, (uint64_t)TIME_LIMIT);
}

static inline SampleState state_of(uint16_t misc)
{
    static const SampleState states[MISC_MODE_MASK + 1] = {
        [MISC_KERNEL] = SAMPLE_KERNEL,         [MISC_USER] = SAMPLE_USER,
        [MISC_HYPERVISOR] = SAMPLE_HYPERVISOR, [MISC_GUEST_KERNEL] = SAMPLE_GUEST_KERNEL,
        [MISC_GUEST_USER] = SAMPLE_GUEST_USER,
    };
    return states[misc & MISC_MODE_MASK];
}

static inline Sample decoded_sample(const Decoded *decoded, ThreadId thread, uint32_t ticket)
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
