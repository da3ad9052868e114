/* Hands sampled allocations and their frees to the builder. */
#include "formats/perf/notes/heap.h"

#include "base/alloc.h"
#include "formats/perf/notes.h"
#include "model/heap_builder.h"

static void warn_of_missed(Builder *builder, HeapVariant variant, uint64_t count)
{
    if (variant == HEAP_NOTE_MISSED_ALLOCATIONS)
        builder_warn(builder, WARNING_LOSS, count,
                     "samples of allocations were lost, so the heap's figures are too low");
    else if (variant == HEAP_NOTE_MISSED_FREES)
        builder_warn(builder, WARNING_LOSS, count,
                     "frees were lost, so leaks are left out, and the heap's peak may be too high");
    else if (variant == HEAP_NOTE_MISSED_PROGRAMS)
        builder_warn(builder, WARNING_NOTE, count,
                     "attempts to start a program did not pass on the library that samples "
                     "allocations: the user, the root directory or the environment had changed");
    else if (variant == HEAP_NOTE_SANDBOX)
        builder_warn(builder, WARNING_LOSS, 1,
                     "the allocations of a process were sampled only until it installed a seccomp "
                     "filter, which might have killed it for that: turn its sandbox off");
}

void read_heap_notes(const PerfNotes *notes, const Note *list, size_t count)
{
    Builder *builder = notes->builder;
    HeapBuilder heap = { .builder = builder };
    bool has_started = false, has_blocks = false;
    for (const Note *note = list; note < list + count; note++) {
        Cursor body = perf_notes_body(notes, note);
        const uint64_t address = cursor_u64(&body);
        const uint64_t size = cursor_u64(&body);
        const uint64_t number = cursor_u64(&body);
        const uint32_t blocks = (uint32_t)MIN(number, UINT32_MAX);
        const Sample where = {
            .ts = note->time, .thread = note->thread, .stack = note->stack, .cpu = NO_CPU
        };
        if (body.failed)
            builder_warn(builder, WARNING_ERROR, 1, "malformed notes of allocations skipped");
        else if (note->variant == HEAP_NOTE_START || note->variant == HEAP_NOTE_SANDBOX)
            heap_replace(&heap, note->time, note->thread);
        else if (note->variant == HEAP_NOTE_ALLOCATION)
            heap_allocate(&heap, &where, address, size, blocks);
        else if (note->variant == HEAP_NOTE_FREE)
            heap_free(&heap, note->time, note->thread, address, blocks);
        else if (note->variant == HEAP_NOTE_LOST)
            heap_lose(&heap, note->time, note->thread, address);
        warn_of_missed(builder, note->variant, number);
        has_started |= note->variant == HEAP_NOTE_START;
        has_blocks |= note->variant == HEAP_NOTE_ALLOCATION;
        heap.lacks_frees |= note->variant == HEAP_NOTE_MISSED_FREES;
    }
    heap_finish(&heap);
    if (has_blocks)
        builder->trace->facts.default_metric = heap_peak_metric(builder);
    else
        builder_warn(builder, WARNING_LOSS, 1, "no allocation was recorded: %s",
                     has_started ? "the program made none, or has an allocator of its own"
                                 : "the program did not load the library that samples them");
}
