/* What our recorder adds to the kernel's records. A note is a record of a retired type, which perf
 * skips, with a mark in `misc`. After its header come
 *
 *     s32 pid, s32 tid, u64 time, u8 kind, u8 variant, u16 frames, u32 size,
 *     u64 chain[frames], u8 body[size], and zeros up to a whole word.
 *
 * The chain is like that of a sample that the recorder has unwound. Each kind has a header in
 * `notes/` that says what its variants and bodies are. Unknown kinds are skipped. */
#pragma once

#include "formats/perf/machine.h"
#include "formats/perf/waits.h"
#include "symbols/options.h"

enum { NOTE_MARK = 0x7470, NOTE_HEADER_SIZE = RECORD_HEADER_SIZE + 24 };

/* These numbers are stored. */
typedef enum {
    NOTE_PROCESS,
    NOTE_WAITS,
    NOTE_STACK,
    NOTE_LOCK,
    NOTE_SYSTEM_CALLS,
    NOTE_HEAP,
    NOTE_WAKERS,
    NOTE_COPY,
    NOTE_RUNTIME, /* see runtime_stacks.h; it has no reader here */
    NOTE_PAUSE,
    NOTE_KINDS
} NoteKind;

typedef struct {
    int32_t pid, tid; /* a note about no thread has 0 */
    int64_t time;
    uint8_t kind;    /* NoteKind */
    uint8_t variant; /* the kind's own to define */
} NoteHead;

static inline bool perf_record_is_note(const PerfRecord *record)
{
    return record->type == RECORD_EVENT_TYPE && record->misc == NOTE_MARK;
}

/* `bytes` are the record's body. False if they are too few for what they claim. */
bool note_parse(Cursor bytes, NoteHead *head, Cursor *chain, Cursor *body);

/* A note as the reader of its kind gets it. */
typedef struct {
    Moment moment;
    int64_t time;
    int32_t pid, tid;
    ThreadId thread;
    StackId stack; /* EMPTY_STACK without a chain */
    size_t offset; /* of its body */
    uint16_t size;
    uint8_t variant;
} Note;

typedef COLUMN(Note) NoteColumn;

/* Start with the first four fields. */
typedef struct {
    const PerfMachine *machine;
    Builder *builder;
    const SymbolOptions *symbols;
    Waits *waits; /* not yet finished, so a reader may add moves */

    NoteColumn by_kind[NOTE_KINDS];
    size_t settled[NOTE_KINDS]; /* later notes hold a ticket in place of their stack */
    ByteColumn bodies;
} PerfNotes;

/* `ticket` is its stack's in a StackCache, or NO_ID. */
void perf_notes_hold(PerfNotes *notes, Cursor bytes, Moment moment, ThreadId thread,
                     uint32_t ticket);

/* Replaces the tickets with stacks. */
void perf_notes_settle(PerfNotes *notes, const IdColumn *stacks);

/* Hands each kind to its reader, and frees them all. */
void perf_notes_finish(PerfNotes *notes);

Cursor perf_notes_body(const PerfNotes *notes, const Note *note);

/* Gets all notes of one kind, at least one, in the order of their times. */
typedef void NoteReader(const PerfNotes *notes, const Note *list, size_t count);

NoteReader read_process_notes, read_wait_notes, read_stack_notes, read_lock_notes,
    read_system_call_notes, read_heap_notes, read_waker_notes, read_copy_notes, read_pause_notes;
