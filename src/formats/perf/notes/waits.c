/* Turns the recorder's notes on waits into moves. */
#include "formats/perf/notes/waits.h"

#include "base/alloc.h"
#include "formats/perf/notes.h"

typedef struct {
    uint32_t count, time, example;
    TaskState state;
} Sum;

static void read_watching(Waits *waits, int64_t time)
{
    waits->start = waits->has_span ? MIN(waits->start, time) : time;
    waits->end = MAX(waits->end, time);
    waits->has_span = true;
}

static Text take_text(Cursor *body, size_t size)
{
    const Cursor part = cursor_part(body, size, 1);
    return (Text){ (const char *)part.at, cursor_left(&part) };
}

static bool read_blocked(const PerfNotes *notes, const Note *note, Cursor body)
{
    Move move = waits_move(note->thread, NO_CPU, MOVE_BLOCKED);
    move.task_state = TASK_UNINTERRUPTIBLE | TASK_IO_KNOWN | (cursor_u8(&body) ? TASK_IO_WAIT : 0);
    move.function = builder_string(notes->builder, take_text(&body, cursor_u8(&body)));
    if (!body.failed)
        waits_add(notes->waits, note->time, &move);
    return !body.failed;
}

static Sum take_sum(Cursor *sums, size_t size)
{
    Cursor fields = cursor_part(sums, size, 1);
    Sum sum = { .count = cursor_u32(&fields) };
    sum.time = cursor_u32(&fields);
    sum.example = cursor_u32(&fields);
    sum.state = cursor_u32(&fields) ? TASK_PREEMPTED : TASK_SLEEPING;
    return sum;
}

/* An example comes just after the note that it may point to, which is read later than this. */
static void add_sum(Waits *waits, const Note *note, Sum sum, int64_t start)
{
    Move move = waits_move(note->thread, NO_CPU, MOVE_SUM);
    move.task_state = sum.state;
    move.count = sum.count;
    move.weight = sum.time;
    waits_add(waits, start, &move);
    move.kind = MOVE_EXAMPLE;
    move.weight = sum.time / sum.count;
    if (sum.example)
        waits_add(waits, note->time + sum.example + 1, &move);
}

/* Each sum is laid down as one wait, after an equal part of the time that the thread ran. */
static bool read_sums(const PerfNotes *notes, const Note *note, Cursor body)
{
    Move move = waits_move(note->thread, NO_CPU, MOVE_SUMS);
    move.length = cursor_u32(&body);
    const Move end = waits_move(note->thread, (int32_t)cursor_u32(&body), MOVE_SUMS_END);
    const size_t count = cursor_u16(&body), size = cursor_u16(&body);
    Cursor sums = cursor_part(&body, count, MAX(size, 1));
    if (body.failed || !count || size < WAIT_NOTE_SUM_SIZE ||
        note->time >= TIME_LIMIT - move.length)
        return false;
    uint64_t waits = 0;
    for (Cursor rest = sums; cursor_left(&rest);) {
        const Sum sum = take_sum(&rest, size);
        if (!sum.count || sum.example >= move.length)
            return false;
        move.weight += sum.time;
        waits += sum.count;
    }
    if (move.weight > move.length)
        return false;

    waits_add(notes->waits, note->time, &move);
    const int64_t run = (move.length - move.weight) / (int64_t)count;
    for (int64_t now = note->time; cursor_left(&sums);) {
        const Sum sum = take_sum(&sums, size);
        add_sum(notes->waits, note, sum, now + run);
        now += run + sum.time;
    }
    waits_add(notes->waits, note->time + move.length, &end);
    builder_warn(notes->builder, WARNING_NOTE, waits,
                 "short waits came so fast that they were summed: each thread's totals are exact, "
                 "but their stacks are sampled, and their order and CPUs are not known");
    return true;
}

static bool read_warning(const PerfNotes *notes, Cursor body)
{
    const Text sentence = take_text(&body, cursor_u16(&body));
    if (!body.failed)
        builder_warn_text(notes->builder, WARNING_LOSS, 1, sentence);
    return !body.failed;
}

static bool read_note(const PerfNotes *notes, const Note *note)
{
    const Cursor body = perf_notes_body(notes, note);
    switch ((WaitNote)note->variant) {
    case WAIT_NOTE_WATCHING: read_watching(notes->waits, note->time); break;
    case WAIT_NOTE_BLOCKED: return read_blocked(notes, note, body);
    case WAIT_NOTE_SUMS: return read_sums(notes, note, body);
    case WAIT_NOTE_WARNING: return read_warning(notes, body);
    }
    return true;
}

void read_wait_notes(const PerfNotes *notes, const Note *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!read_note(notes, &list[i]))
            builder_warn(notes->builder, WARNING_ERROR, 1, "notes on waits are malformed");

    /* Counters may be read a moment before the first of these notes. */
    const IntColumn *counted = &notes->builder->trace->counters.ts;
    for (size_t i = 0; notes->waits->has_span && i < counted->count; i++)
        read_watching(notes->waits, counted->at[i]);
}
