/* Scans the samples or slices of some threads against a byte of marks for each stack. */
#include "analysis/timeline/coverage.h"

#include "analysis/timeline/series.h"
#include "base/alloc.h"
#include "base/workers.h"

/* The three questions that are asked of a stack. */
enum { ANY, KEPT, MARKED, QUESTIONS };

typedef struct {
    const CallTree *tree;
    const Trace *trace;
    MetricId metric;
    const uint8_t *marks;
    TimeAxis axis;
    const ThreadRows *rows;
    const Progress *progress;
    uint8_t *changes;            /* by stack: the marks in which it differs from its parent */
    ByteColumn changes_by_depth; /* the same, for all stacks of one depth of slices */
    Coverage *cells;
} Scan;

/* Only a wait is worth clipping to its cell: other samples all weigh the same. */
static int64_t sample_length(const Series *run, uint32_t row, int64_t start, int64_t end)
{
    if (!sample_lasts(run->trace->samples.state.at[row]))
        return MIN(run->interval, end - start);
    return MAX(MIN(series_end(run, row), end) - MAX(series_start(run, row), start), 1);
}

static void cover_samples(const Scan *scan, ThreadId thread, double (*sums)[QUESTIONS])
{
    const Trace *trace = scan->trace;
    const Series run = series_of_run(trace, trace_find_run(trace, scan->metric, thread),
                                     series_sample_interval(trace, scan->metric));
    Stretch *stretches = ALLOC(Stretch, (size_t)scan->axis.cells);
    series_cells(&run, scan->axis, stretches);
    for (int cell = 0; cell < scan->axis.cells && !progress_cancelled(scan->progress); cell++) {
        const Stretch stretch = stretches[cell];
        const int64_t start = time_axis_edge(scan->axis, cell),
                      end = time_axis_edge(scan->axis, cell + 1);
        for (uint32_t row = stretch.first; row < stretch.end; row++) {
            const uint8_t marks = scan->marks[trace->samples.stack.at[row]];
            const double length = (double)sample_length(&run, row, start, end);
            sums[cell][ANY] += length;
            if (marks & STACK_KEPT && scope_has_sample(&scan->tree->scope, row)) {
                sums[cell][KEPT] += length;
                sums[cell][MARKED] += marks & STACK_MARKED ? length : 0;
            }
        }
    }
    free(stretches);
}

/* A slice's own time has its marks, and its children's has theirs. So a slice counts only where it
 * differs from its parent: for all its length if it gains a mark, and against it if it loses one.
 * That leaves out most depths of a track without reading them. */
static void find_changes(Scan *scan)
{
    const Stacks *stacks = &scan->trace->stacks;
    scan->changes = ALLOC(uint8_t, stacks->parent.count);
    for (size_t stack = 1; stack < stacks->parent.count; stack++) {
        const StackId parent = stacks->parent.at[stack];
        scan->changes[stack] = scan->marks[stack] ^ (parent ? scan->marks[parent] : 0);
        if (!scan->changes[stack])
            continue;
        const size_t depth = stacks->depth.at[stack] - 1;
        if (depth >= scan->changes_by_depth.count)
            column_resize(&scan->changes_by_depth, depth + 1);
        scan->changes_by_depth.at[depth] |= scan->changes[stack];
    }
}

static int sign_of_change(const Scan *scan, StackId stack, uint8_t mark)
{
    return !(scan->changes[stack] & mark) ? 0 : scan->marks[stack] & mark ? 1 : -1;
}

static void cover_lane(const Scan *scan, const Series *lane, bool outermost,
                       double (*sums)[QUESTIONS])
{
    const TimeAxis axis = scan->axis;
    const Stretch all = series_stretch(lane, axis.start, axis.end);
    int first_cell = 0;
    int64_t first_edge = time_axis_edge(axis, 1);
    for (uint32_t position = all.first; position < all.end; position++) {
        const StackId stack = scan->trace->index.slice_stack.at[series_row(lane, position)];
        if (!outermost && !scan->changes[stack])
            continue;
        int64_t start = MAX(series_start(lane, position), axis.start);
        const int64_t end = MIN(MAX(series_end(lane, position), start + 1), axis.end);
        while (first_edge <= start)
            first_edge = time_axis_edge(axis, ++first_cell + 1);
        for (int cell = first_cell; start < end; cell++) {
            const int64_t edge = cell == first_cell ? first_edge : time_axis_edge(axis, cell + 1);
            const double length = (double)(MIN(end, edge) - start);
            sums[cell][ANY] += outermost ? length : 0;
            sums[cell][KEPT] += sign_of_change(scan, stack, STACK_KEPT) * length;
            sums[cell][MARKED] += sign_of_change(scan, stack, STACK_MARKED) * length;
            start = edge;
        }
    }
}

static void cover_track(const Scan *scan, TrackId track, double (*sums)[QUESTIONS])
{
    const size_t depths = MIN(scan->trace->tracks.at[track].depths, scan->changes_by_depth.count);
    for (uint32_t depth = 0; depth < depths; depth++) {
        const Series lane = series_of_lane(scan->trace, track, depth);
        if ((!depth || scan->changes_by_depth.at[depth]) && !progress_cancelled(scan->progress))
            cover_lane(scan, &lane, depth == 0, sums);
    }
}

static void cover_row(void *context, size_t row, unsigned worker)
{
    (void)worker;
    const Scan *scan = context;
    const ThreadId *threads = thread_rows_members(scan->rows, row);
    const size_t count = scan->rows->rows.at[row].count;
    double(*sums)[QUESTIONS] = alloc_zeroed((size_t)scan->axis.cells, sizeof *sums);
    if (scan->changes) {
        IdColumn tracks = tracks_of_threads(scan->trace, scan->metric, threads, count);
        for (size_t i = 0; i < tracks.count; i++)
            cover_track(scan, tracks.at[i], sums);
        column_free(&tracks);
    } else {
        for (size_t i = 0; i < count; i++)
            cover_samples(scan, threads[i], sums);
    }
    Coverage *cells = scan->cells + row * (size_t)scan->axis.cells;
    for (int cell = 0; cell < scan->axis.cells; cell++) {
        const double any = MAX(sums[cell][ANY], 1);
        cells[cell].kept = (float)MAX(sums[cell][KEPT] / any, 0);
        cells[cell].marked = (float)MAX(sums[cell][MARKED] / any, 0);
    }
    free(sums);
}

Coverage *coverage_of(const CallTree *tree, const ByteColumn *marks, TimeAxis axis,
                      const ThreadRows *rows, const Progress *progress)
{
    Scan scan = {
        .tree = tree,
        .trace = tree->profile->trace,
        .metric = tree->measures[0].metric,
        .marks = marks->at,
        .axis = axis,
        .rows = rows,
        .progress = progress,
        .cells = ALLOC(Coverage, rows->rows.count * (size_t)axis.cells),
    };
    if (scan.metric == NO_ID)
        return scan.cells;
    if (scan.trace->metrics.at[scan.metric].flags & METRIC_SLICES)
        find_changes(&scan);
    workers_run(tree->profile->jobs, rows->rows.count, cover_row, &scan);
    free(scan.changes);
    column_free(&scan.changes_by_depth);
    return scan.cells;
}
