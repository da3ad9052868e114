/* A note of NOTE_PAUSE says that a JVM's garbage collector stopped its process at the note's time.
 * Its body, which may grow at the end, is
 *
 *     u64 duration, bytes of the heap in use afterwards; the collector and the cause, each with a
 * NUL
 */
#include "formats/perf/notes.h"

static void put_text(Builder *builder, ByteColumn *args, const char *key, Text value)
{
    if (value.size)
        args_put_string(args, builder_string(builder, text_of(key)),
                        builder_string(builder, value));
}

static void add_heap(Builder *builder, ThreadId thread, int64_t time, uint64_t bytes)
{
    const TrackId track =
        builder_bytes_track(builder, builder->trace->threads.at[thread].process, "Java heap");
    builder_counter(builder, track, time, (double)bytes);
}

void read_pause_notes(const PerfNotes *notes, const Note *list, size_t count)
{
    Builder *builder = notes->builder;
    ByteColumn args = { 0 };
    for (const Note *note = list; note < list + count; note++) {
        Cursor body = perf_notes_body(notes, note);
        const uint64_t duration = cursor_u64(&body), heap = cursor_u64(&body);
        if (body.failed || note->tid <= 0 || note->time < 0 ||
            duration > (uint64_t)(TIME_LIMIT - note->time))
            continue;
        put_text(builder, &args, "args.collector", cursor_string(&body));
        put_text(builder, &args, "args.cause", cursor_string(&body));
        const SliceEvent pause = {
            .ts = note->time,
            .track = builder_thread_track(builder, note->thread),
            .name = builder_string(builder, TEXT("GC pause")),
            .category = builder_string(builder, TEXT("GC")),
            .args = builder_args(builder, &args),
        };
        builder_slice(builder, &pause, (int64_t)duration);
        if (heap)
            add_heap(builder, note->thread, note->time + (int64_t)duration, heap);
    }
    column_free(&args);
}
