/* The rows of the strip. Like threads share one, and so do the threads of one rank among several.
 */
#pragma once

#include "analysis/selection/scope.h"
#include "base/buffer.h"
#include "base/map.h"

typedef struct {
    uint32_t first, count; /* in ThreadRows.threads */
    uint64_t family; /* the same whenever the input is read; 0 if it has no kin to fold with */
    bool is_rank;
    bool by_process; /* other processes have a thread of its name, so its process says more */
    bool numbered;   /* another row has its name */
} ThreadRow;

typedef struct {
    IdColumn threads; /* one of them may be NO_ID */
    COLUMN(ThreadRow) rows;
    size_t selected; /* the scope selects this many rows, which come first */
} ThreadRows;

/* In the order of thread_order. The families that `opened` has as keys take a row a thread. */
ThreadRows thread_rows_new(const Scope *scope, MetricId metric, const Map *opened);
void thread_rows_free(ThreadRows *rows);

/* Some of the rows, for the caller to free. */
ThreadRows thread_rows_part(const ThreadRows *rows, size_t first, size_t count);

/* The heaviest first. */
static inline const ThreadId *thread_rows_members(const ThreadRows *rows, size_t row)
{
    return rows->threads.at + rows->rows.at[row].first;
}

/* Appends "worker", "rank 3" or "Web Content 812", without the number of threads. Beside the name
 * of its process, a row is not called after that. */
void thread_rows_name(Buffer *name, const Trace *trace, const ThreadRows *rows, size_t row,
                      bool beside_process);

/* The tracks of those threads whose slices count in a metric, for the caller to free. */
IdColumn tracks_of_threads(const Trace *trace, MetricId metric, const ThreadId *threads,
                           size_t count);
