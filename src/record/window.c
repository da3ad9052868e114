/* A queue of slices of time, thinned out as they leave the window. */
#include "record/window.h"

#include "record/changes.h"

static void track_processes(Window *window, Text records)
{
    Cursor bytes = cursor_on(records, HOST_IS_BIG_ENDIAN);
    for (PerfRecord record; perf_record_take(&bytes, &record);) {
        if (record.type != RECORD_FORK)
            continue;
        const TaskRecord fork = task_record_read(&record);
        if (fork.pid != fork.parent_pid)
            column_push(&window->processes, fork.pid);
    }
}

/* Processes that have ended are forgotten here. */
static void add_snapshot(Window *window, int64_t now)
{
    WindowSlice slice = { .time = now };
    size_t alive = 0;
    for (size_t i = 0; i < window->processes.count; i++)
        if (window->take_snapshot(&slice.snapshot, window->processes.at[i]))
            window->processes.at[alive++] = window->processes.at[i];
    window->processes.count = alive;
    column_push(&window->slices, slice);
    window->snapshot_time = now;
    window->size_since_snapshot = 0;
}

void window_watch(Window *window, const pid_t *pids, size_t count, int64_t now)
{
    column_append(&window->processes, pids, count);
    add_snapshot(window, now);
}

/* A fork loses its own time, which would start the new thread's states before the window does. */
static void keep_only_changes(Buffer *records)
{
    Buffer kept = { 0 };
    Cursor bytes = cursor_on(buffer_text(records), HOST_IS_BIG_ENDIAN);
    for (PerfRecord record; perf_record_take(&bytes, &record);) {
        const size_t body = kept.count + RECORD_HEADER_SIZE;
        if (record.type == RECORD_MMAP2 || record.type == RECORD_COMM || record.type == RECORD_FORK)
            buffer_add(&kept, record.whole);
        if (record.type == RECORD_FORK && cursor_left(&record.body) >= sizeof(TaskRecord))
            memset(kept.at + body + offsetof(TaskRecord, time), 0, sizeof(uint64_t));
    }
    buffer_free(records);
    *records = kept;
}

static void drop_slices(Window *window, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_free(&window->slices.at[i].snapshot);
        buffer_free(&window->slices.at[i].records);
    }
    window->slices.count -= count;
    if (count)
        memmove(window->slices.at, window->slices.at + count,
                window->slices.count * sizeof *window->slices.at);
}

static void expire(Window *window, int64_t now)
{
    while (window->expired < window->slices.count) {
        WindowSlice *slice = &window->slices.at[window->expired];
        if (now - slice->time <= window->length && window->size <= window->limit)
            break;
        window->size -= slice->records.count;
        keep_only_changes(&slice->records);
        if (slice->snapshot.count) {
            drop_slices(window, window->expired);
            window->expired = 0;
        }
        window->expired++;
    }
}

void window_add(Window *window, Text records, int64_t now)
{
    if (records.size) {
        WindowSlice slice = { .time = now };
        buffer_add(&slice.records, records);
        column_push(&window->slices, slice);
        track_processes(window, records);
        window->size += records.size;
        window->size_since_snapshot += records.size;
    }
    if (now - window->snapshot_time >= window->length ||
        window->size_since_snapshot >= window->limit)
        add_snapshot(window, now);
    expire(window, now);
}

bool window_replay(const Window *window, bool (*sink)(void *context, Text records), void *context)
{
    for (size_t i = 0; i < window->slices.count; i++) {
        const WindowSlice *slice = &window->slices.at[i];
        const Text part = buffer_text(i == 0 ? &slice->snapshot : &slice->records);
        if (part.size && !sink(context, part))
            return false;
    }
    return true;
}

void window_free(Window *window)
{
    drop_slices(window, window->slices.count);
    column_free(&window->slices);
    column_free(&window->processes);
}
