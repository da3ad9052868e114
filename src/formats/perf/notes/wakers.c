#include "formats/perf/notes/wakers.h"

static void add_wake(JournalReader *entry)
{
    const PerfMachine *machine = entry->notes->machine;
    const Moment moment = journal_moment(entry);
    const bool by_interrupt = entry->type == WAKE_BY_INTERRUPT;
    Move move = waits_move(perf_machine_find_thread(machine, entry->tid, moment), NO_CPU,
                           by_interrupt ? MOVE_INTERRUPT : MOVE_WAKE);
    move.other = perf_machine_find_thread(machine, (int32_t)journal_number(entry), moment);
    if (by_interrupt && move.thread == NO_ID)
        move.thread = IDLE_THREAD;
    if (move.thread != NO_ID && move.other != NO_ID)
        waits_add(entry->notes->waits, entry->time, &move);
}

void read_waker_notes(const PerfNotes *notes, const Note *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (JournalReader entry = journal_open(notes, &list[i]); journal_next(&entry);)
            if (entry.type <= WAKE_BY_INTERRUPT)
                add_wake(&entry);
}
