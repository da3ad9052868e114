/* Notes wait until their stacks are known. */
#include "formats/perf/notes.h"

#include "base/alloc.h"
#include "base/sort.h"

static NoteReader *const readers[NOTE_KINDS] = {
    [NOTE_PROCESS] = read_process_notes,
    [NOTE_WAITS] = read_wait_notes,
    [NOTE_STACK] = read_stack_notes,
    [NOTE_LOCK] = read_lock_notes,
    [NOTE_SYSTEM_CALLS] = read_system_call_notes,
    [NOTE_HEAP] = read_heap_notes,
    [NOTE_WAKERS] = read_waker_notes,
    [NOTE_COPY] = read_copy_notes,
    [NOTE_PAUSE] = read_pause_notes,
};

bool note_parse(Cursor bytes, NoteHead *head, Cursor *chain, Cursor *body)
{
    head->pid = (int32_t)cursor_u32(&bytes);
    head->tid = (int32_t)cursor_u32(&bytes);
    const uint64_t time = cursor_u64(&bytes);
    head->time = (int64_t)MIN(time, (uint64_t)TIME_LIMIT);
    head->kind = cursor_u8(&bytes);
    head->variant = cursor_u8(&bytes);
    const size_t frames = cursor_u16(&bytes);
    const size_t size = cursor_u32(&bytes);
    *chain = cursor_part(&bytes, frames, sizeof(uint64_t));
    *body = cursor_part(&bytes, size, 1);
    return !bytes.failed;
}

void perf_notes_hold(PerfNotes *notes, Cursor bytes, Moment moment, ThreadId thread,
                     uint32_t ticket)
{
    NoteHead head;
    Cursor chain, body;
    if (!note_parse(bytes, &head, &chain, &body) || head.kind >= NOTE_KINDS || !readers[head.kind])
        return;
    const Note note = {
        .moment = moment,
        .time = head.time,
        .pid = head.pid,
        .tid = head.tid,
        .thread = thread,
        .stack = ticket,
        .offset = notes->bodies.count,
        .size = (uint16_t)cursor_left(&body),
        .variant = head.variant,
    };
    column_push(&notes->by_kind[head.kind], note);
    column_append(&notes->bodies, body.at, note.size);
}

void perf_notes_settle(PerfNotes *notes, const IdColumn *stacks)
{
    for (unsigned kind = 0; kind < NOTE_KINDS; kind++) {
        while (notes->settled[kind] < notes->by_kind[kind].count) {
            Note *note = &notes->by_kind[kind].at[notes->settled[kind]++];
            note->stack = note->stack == NO_ID ? EMPTY_STACK : stacks->at[note->stack];
        }
    }
}

static NoteColumn in_time_order(const NoteColumn *list)
{
    IntColumn times = { 0 };
    for (size_t i = 0; i < list->count; i++)
        column_push(&times, list->at[i].time);
    IdColumn order = sort_order(times.at, times.count, 1);
    NoteColumn sorted = { 0 };
    for (size_t i = 0; i < order.count; i++)
        column_push(&sorted, list->at[order.at[i]]);
    column_free(&order);
    column_free(&times);
    return sorted;
}

void perf_notes_finish(PerfNotes *notes)
{
    for (unsigned kind = 0; kind < NOTE_KINDS; kind++) {
        NoteColumn sorted = in_time_order(&notes->by_kind[kind]);
        column_free(&notes->by_kind[kind]);
        if (sorted.count)
            readers[kind](notes, sorted.at, sorted.count);
        column_free(&sorted);
    }
    column_free(&notes->bodies);
}

Cursor perf_notes_body(const PerfNotes *notes, const Note *note)
{
    const Text bodies = { (const char *)notes->bodies.at, notes->bodies.count };
    return cursor_on(text_head(text_from(bodies, note->offset), note->size),
                     notes->machine->header->big_endian);
}
