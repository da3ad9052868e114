/* Writes journals (formats/perf/notes/journal.h). */
#pragma once

#include "formats/perf/notes/journal.h"
#include "record/probe.h"

/* Start with `{ .kind = ... }`. */
typedef struct {
    NoteKind kind;
    int64_t first_time, time;
    int32_t pid, tid;
    Buffer entries;
} Journal;

typedef struct {
    unsigned type;
    int64_t time;
    int32_t pid, tid;
    const int64_t *numbers;
    size_t count; /* at most JOURNAL_MOST_NUMBERS */
    Text text;    /* follows the numbers, unless it is empty; at most PATH_MAX bytes */
} JournalEntry;

enum { JOURNAL_MOST_NUMBERS = 8 };

/* Entries come in time order. `out` gets a note whenever one is full. */
void journal_add(Journal *journal, const JournalEntry *entry, Buffer *out);
void journal_flush(Journal *journal, Buffer *out);
void journal_free(Journal *journal);

/* For a probe's `poll`: appends an empty note, on which journal_follow flushes. So entries reach
 * the file soon, even if the recorded program then falls silent. */
void journal_remind(NoteKind kind, Buffer *out);

/* For its `follow`: flushes ahead of any other note of the journal's kind, which keeps all entries
 * in order. True if the record is a reminder, and so to be dropped. */
bool journal_follow(Journal *journal, const Sighting *seen, Buffer *out);
