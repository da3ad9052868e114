/* A journal is a note for events that are too many to have a note each. Its body is entries, in
 * time order. Each is made of varints:
 *
 *     size << 4 | type << 1 | has_thread, nanoseconds since the last entry, [pid, tid]
 *
 * and then `size` bytes of fields, which its type defines and to which more may be added. The first
 * entry counts from the note's time, and one without a thread has that of the last. */
#pragma once

#include "base/varint.h"
#include "formats/perf/notes.h"

enum { JOURNAL_TYPE_BITS = 3 };

typedef struct {
    const PerfNotes *notes;
    const Note *note;
    Cursor rest;

    /* The current entry. */
    unsigned type;
    int64_t time;
    int32_t pid, tid;
    Cursor fields;
} JournalReader;

static inline JournalReader journal_open(const PerfNotes *notes, const Note *note)
{
    return (JournalReader){ notes, note, perf_notes_body(notes, note), .time = note->time };
}

/* False at the end, and at a malformed entry, which is counted in a warning. */
bool journal_next(JournalReader *reader);

static inline Moment journal_moment(const JournalReader *reader)
{
    return perf_machine_moment(reader->notes->machine, reader->time, reader->note->moment.number);
}

/* The next field of the entry; 0 or empty if it has no more. */
static inline int64_t journal_number(JournalReader *reader)
{
    return unzigzag(cursor_varint(&reader->fields));
}

static inline Text journal_text(JournalReader *reader)
{
    return cursor_bytes(&reader->fields, (uint64_t)journal_number(reader));
}
