/* Sorts threads into families by their names, and finds what tells the rows apart. */
#include "analysis/timeline/thread_rows.h"

#include <inttypes.h>

#include "analysis/task_names.h"
#include "analysis/timeline/thread_order.h"
#include "base/alloc.h"

/* A larger family takes several rows, which bounds the cost of drawing one. */
enum { LEAST_ALIKE = 3, MOST_IN_ROW = 256 };

static int32_t rank_of(const Trace *trace, ThreadId thread)
{
    const ProcessId process = task_process(trace, thread);
    return process == NO_ID ? -1 : trace->processes.at[process].rank;
}

static bool spans_ranks(const Trace *trace, const IdColumn *threads)
{
    int32_t seen = -1;
    for (size_t i = 0; i < threads->count; i++) {
        const int32_t rank = rank_of(trace, threads->at[i]);
        if (rank >= 0 && seen >= 0 && rank != seen)
            return true;
        seen = rank >= 0 ? rank : seen;
    }
    return false;
}

/* Processes of one name count as one, as the compilers of a build do. */
static uint64_t family_of(const Trace *trace, ThreadId thread, bool by_rank)
{
    if (thread == NO_ID || thread == IDLE_THREAD)
        return 0;
    if (by_rank && rank_of(trace, thread) >= 0)
        return 2 * (uint64_t)rank_of(trace, thread) + 2;
    const ProcessId process = task_process(trace, thread);
    const Text name = task_process_name(trace, process);
    const uint64_t owner = name.size ? text_hash(name) : task_process_key(trace, process);
    return (owner * 31 + text_hash(task_thread_stem(trace, thread)) +
            task_is_main_thread(trace, thread)) *
               2 +
           1;
}

static uint32_t count_in(const Map *counts, uint64_t key)
{
    const uint32_t count = map_get(counts, key, 0);
    return count == NO_ID ? 0 : count;
}

/* Appends rows for the threads from `from` and below `to`. A row stands where its first would. */
static void add_rows(ThreadRows *self, const Trace *trace, const IdColumn *order, size_t from,
                     size_t to, const Map *opened)
{
    const bool by_rank = spans_ranks(trace, order);
    Map sizes = { 0 }, last_row = { 0 };
    for (size_t i = from; i < to; i++) {
        const uint64_t family = family_of(trace, order->at[i], by_rank);
        map_put(&sizes, family, 0, count_in(&sizes, family) + 1);
    }

    const size_t first_row = self->rows.count;
    uint32_t *row_of = ALLOC(uint32_t, order->count);
    for (size_t i = from; i < to; i++) {
        const bool is_rank = by_rank && rank_of(trace, order->at[i]) >= 0;
        uint64_t family = family_of(trace, order->at[i], by_rank);
        const uint32_t size = count_in(&sizes, family);
        family = size >= (is_rank ? 2 : LEAST_ALIKE) ? family : 0;
        const bool folds = family && map_get(opened, family, 0) == NO_ID;
        row_of[i] = folds ? map_get(&last_row, family, 0) : NO_ID;
        if (row_of[i] == NO_ID || self->rows.at[row_of[i]].count == MOST_IN_ROW) {
            row_of[i] = (uint32_t)self->rows.count;
            map_put(&last_row, family, 0, row_of[i]);
            column_push(&self->rows, (ThreadRow){ .family = family,
                                                  .is_rank = is_rank && (folds || size == 1) });
        }
        self->rows.at[row_of[i]].count++;
    }

    uint32_t end = (uint32_t)from;
    for (size_t row = first_row; row < self->rows.count; row++)
        self->rows.at[row].first = end += self->rows.at[row].count;
    for (size_t i = to; i-- > from;)
        self->threads.at[--self->rows.at[row_of[i]].first] = order->at[i];
    free(row_of);
    map_free(&sizes);
    map_free(&last_row);
}

static uint64_t hash_name(const ThreadRows *self, const Trace *trace, size_t row)
{
    Buffer name = { 0 };
    thread_rows_name(&name, trace, self, row, false);
    const uint64_t hash = text_hash(buffer_text(&name));
    buffer_free(&name);
    return hash;
}

static Map count_names(const ThreadRows *self, const Trace *trace)
{
    Map counts = { 0 };
    for (size_t row = 0; row < self->rows.count; row++) {
        const uint64_t name = hash_name(self, trace, row);
        map_put(&counts, name, 0, count_in(&counts, name) + 1);
    }
    return counts;
}

/* Of rows with one name, a main thread is called after its process; if that is not enough, and for
 * the others, a number follows. */
static void tell_apart(ThreadRows *self, const Trace *trace)
{
    Map counts = count_names(self, trace);
    for (size_t row = 0; row < self->rows.count; row++) {
        const ThreadId thread = *thread_rows_members(self, row);
        self->rows.at[row].by_process =
            task_is_main_thread(trace, thread) &&
            task_process_name(trace, task_process(trace, thread)).size &&
            count_in(&counts, hash_name(self, trace, row)) > 1;
    }
    map_free(&counts);
    counts = count_names(self, trace);
    for (size_t row = 0; row < self->rows.count; row++)
        self->rows.at[row].numbered = count_in(&counts, hash_name(self, trace, row)) > 1;
    map_free(&counts);
}

ThreadRows thread_rows_new(const Scope *scope, MetricId metric, const Map *opened)
{
    ThreadRows self = { 0 };
    IdColumn order = thread_order(scope->trace, metric);
    const size_t selected = thread_order_select(&order, scope);
    column_resize(&self.threads, order.count);
    add_rows(&self, scope->trace, &order, 0, selected, opened);
    self.selected = self.rows.count;
    add_rows(&self, scope->trace, &order, selected, order.count, opened);
    column_free(&order);
    tell_apart(&self, scope->trace);
    return self;
}

void thread_rows_free(ThreadRows *rows)
{
    column_free(&rows->threads);
    column_free(&rows->rows);
}

ThreadRows thread_rows_part(const ThreadRows *rows, size_t first, size_t count)
{
    ThreadRows part = { 0 };
    for (size_t row = first; row < first + count; row++) {
        column_push(&part.rows, rows->rows.at[row]);
        column_last(&part.rows)->first = (uint32_t)part.threads.count;
        column_append(&part.threads, thread_rows_members(rows, row), rows->rows.at[row].count);
    }
    return part;
}

void thread_rows_name(Buffer *name, const Trace *trace, const ThreadRows *rows, size_t row,
                      bool beside_process)
{
    const ThreadRow *info = &rows->rows.at[row];
    const ThreadId thread = *thread_rows_members(rows, row);
    const ProcessId process = task_process(trace, thread);
    const bool numbered = info->numbered && info->count == 1;
    if (info->is_rank)
        buffer_printf(name, "rank %" PRId32, rank_of(trace, thread));
    else if (info->by_process && !beside_process)
        task_name_process(name, trace, process, numbered);
    else if (info->count == 1)
        task_name_thread(name, trace, thread, numbered);
    else if (task_thread_stem(trace, thread).size)
        buffer_add(name, task_thread_stem(trace, thread));
    else if (task_process_name(trace, process).size)
        buffer_add(name, task_process_name(trace, process));
    else
        buffer_add(name, TEXT("thread"));
}

IdColumn tracks_of_threads(const Trace *trace, MetricId metric, const ThreadId *threads,
                           size_t count)
{
    const size_t nobody = trace->threads.count;
    bool *wanted = ALLOC(bool, nobody + 1);
    for (size_t i = 0; i < count; i++)
        wanted[MIN(threads[i], nobody)] = true;
    IdColumn tracks = { 0 };
    for (TrackId track = 0; track < trace->tracks.count; track++)
        if (trace->tracks.at[track].metric == metric &&
            wanted[MIN(trace->tracks.at[track].thread, nobody)])
            column_push(&tracks, track);
    free(wanted);
    return tracks;
}
