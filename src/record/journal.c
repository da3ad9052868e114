#include "record/journal.h"

#include <limits.h>

#include "base/alloc.h"
#include "record/note.h"

enum {
    LONGEST_HEAD = 4 * LONGEST_VARINT,
    LONGEST_NUMBERS = (JOURNAL_MOST_NUMBERS + 1) * LONGEST_VARINT,
    LONGEST_ENTRY = LONGEST_HEAD + LONGEST_NUMBERS + PATH_MAX,
};

void journal_add(Journal *journal, const JournalEntry *entry, Buffer *out)
{
    if (journal->entries.count > NOTE_CAPACITY - LONGEST_ENTRY)
        journal_flush(journal, out);
    const bool is_first = !journal->entries.count;
    if (is_first)
        journal->first_time = journal->time = entry->time;

    uint8_t numbers[LONGEST_NUMBERS], *end = numbers;
    for (size_t i = 0; i < entry->count; i++)
        end = put_varint(end, zigzag(entry->numbers[i]));
    if (entry->text.size)
        end = put_varint(end, zigzag((int64_t)entry->text.size));
    const size_t numbers_size = (size_t)(end - numbers), size = numbers_size + entry->text.size;

    const bool has_thread = is_first || entry->pid != journal->pid || entry->tid != journal->tid;
    const int64_t step = MAX(entry->time - journal->time, 0);
    uint8_t bytes[LONGEST_HEAD + LONGEST_NUMBERS];
    uint8_t *at = put_varint(bytes, (size << JOURNAL_TYPE_BITS | entry->type) << 1 | has_thread);
    at = put_varint(at, (uint64_t)step);
    if (has_thread)
        at = put_varint(put_varint(at, (uint32_t)entry->pid), (uint32_t)entry->tid);
    memcpy(at, numbers, numbers_size);
    buffer_add(&journal->entries,
               (Text){ (const char *)bytes, (size_t)(at - bytes) + numbers_size });
    if (entry->text.size)
        buffer_add(&journal->entries, entry->text);
    journal->time += step;
    journal->pid = entry->pid;
    journal->tid = entry->tid;
}

void journal_flush(Journal *journal, Buffer *out)
{
    if (journal->entries.count)
        emit_note(out, (NoteHead){ .time = journal->first_time, .kind = (uint8_t)journal->kind },
                  TEXT(""), buffer_text(&journal->entries));
    buffer_cut(&journal->entries, 0);
}

void journal_free(Journal *journal)
{
    buffer_free(&journal->entries);
}

void journal_remind(NoteKind kind, Buffer *out)
{
    emit_note(out, (NoteHead){ .time = host_now(), .kind = (uint8_t)kind }, TEXT(""), TEXT(""));
}

bool journal_follow(Journal *journal, const Sighting *seen, Buffer *out)
{
    NoteHead head;
    Cursor body;
    if (!sighting_is_note(seen, journal->kind, &head, &body))
        return false;
    journal_flush(journal, out);
    return !cursor_left(&body);
}
