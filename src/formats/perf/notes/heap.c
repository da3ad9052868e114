/* Reads the notes of one kind. */
#include "formats/perf/notes.h"

void read_heap_notes(const PerfNotes *notes, const Note *list, size_t count)
{
    (void)notes, (void)list, (void)count;
}
