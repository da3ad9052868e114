/* Lists the lines of a row, and finds the stacks of the cells of a sampled thread. */
#include "analysis/timeline/track_lines.h"

#include "analysis/timeline/activity.h"
#include "base/alloc.h"

enum { GRAPH_HEIGHT = 2, LEGEND_CELLS = 104 };

Series line_series(const TrackList *list, Line line)
{
    switch (line.kind) {
    case LINE_CPU: return series_of_cpu(list->trace, line.id);
    case LINE_STATES: return series_of_states(list->trace, line.id);
    case LINE_SLICES: return series_of_lane(list->trace, line.id, line.depth);
    case LINE_COUNTER: return series_of_counter(list->trace, line.id);
    case LINE_SAMPLES:
    case LINE_FRAMES:
    case LINE_LEAVES: return track_list_samples(list, line.id);
    default: return (Series){ 0 };
    }
}

StackColumn stack_column_of(const CallTree *tree, uint32_t sample)
{
    StackColumn column = { sample, ROOT_NODE, 0 };
    if (sample == NO_ID)
        return column;
    const NodeId leaf = call_tree_stack_node(tree, tree->profile->trace->samples.stack.at[sample]);
    column.node = leaf == NO_ID ? ROOT_NODE : leaf;
    for (NodeId node = column.node; node != ROOT_NODE; node = tree->nodes->parent.at[node])
        column.depth++;
    return column;
}

void stack_columns(const CallTree *tree, const Series *samples, TimeAxis axis, StackColumn *cells)
{
    Stretch *stretches = ALLOC(Stretch, (size_t)axis.cells);
    series_cells(samples, axis, stretches);
    for (int cell = 0; cell < axis.cells; cell++) {
        const uint32_t sample =
            activity_typical_sample(samples, stretches[cell], time_axis_middle(axis, cell));
        const bool repeats = cell > 0 && cells[cell - 1].sample == sample;
        cells[cell] = repeats ? cells[cell - 1] : stack_column_of(tree, sample);
    }
    free(stretches);
}

NodeId stack_column_climb(const CallTree *tree, StackColumn *column, Line line)
{
    if (line.kind != LINE_FRAMES)
        return column->node;
    for (; column->depth > line.depth + 1; column->depth--)
        column->node = tree->nodes->parent.at[column->node];
    return column->depth == line.depth + 1 ? column->node : ROOT_NODE;
}

static uint32_t kept_depths(const LineRequest *request, LineKind kind, uint32_t id)
{
    const Line *keep = request->keep;
    return keep && keep->kind == kind && keep->id == id ? keep->depth + 1 : 0;
}

static void add_lines(Lines *lines, LineKind kind, uint32_t id, uint32_t count, uint32_t height)
{
    for (uint32_t depth = 0; depth < count; depth++)
        column_push(lines, (Line){ kind, id, depth, height });
}

/* Parents contain their children, so the depths that are seen have no gaps. */
static uint32_t depths_seen(const Trace *trace, TrackId track, TimeAxis axis)
{
    uint32_t low = 0, high = trace->tracks.at[track].depths;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        const Series lane = series_of_lane(trace, track, middle);
        if (series_touches(&lane, axis))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_slices(const TrackList *list, TrackId first, const LineRequest *request,
                       Lines *lines)
{
    for (TrackId track = first; track != NO_ID; track = list->next_copy.at[track]) {
        const uint32_t seen = depths_seen(list->trace, track, request->axis);
        const uint32_t depths = MAX(seen, kept_depths(request, LINE_SLICES, track));
        add_lines(lines, LINE_SLICES, track, request->folded ? MIN(depths, 1) : depths, 0);
        if (request->folded && depths)
            return;
    }
}

/* The depth down to which all stacks are the same. */
static uint32_t shared_depth(const CallNodes *nodes, const StackColumn *cells, int count)
{
    StackColumn first = { .node = NO_ID };
    NodeId last = ROOT_NODE;
    for (int cell = 0; cell < count; cell++) {
        if (cells[cell].node != ROOT_NODE && cells[cell].node < first.node)
            first = cells[cell];
        last = MAX(last, cells[cell].node);
    }
    for (; first.depth && nodes->end.at[first.node] <= last; first.depth--)
        first.node = nodes->parent.at[first.node];
    return first.depth;
}

static void add_samples(const TrackList *list, ThreadId thread, const LineRequest *request,
                        Lines *lines)
{
    const Series samples = track_list_samples(list, thread);
    if (samples.first == samples.end)
        return;
    add_lines(lines, request->folded ? LINE_LEAVES : LINE_SAMPLES, thread, 1, 0);
    if (request->folded)
        return;
    StackColumn *cells = ALLOC(StackColumn, (size_t)request->axis.cells);
    stack_columns(request->tree, &samples, request->axis, cells);
    const uint32_t kept = kept_depths(request, LINE_FRAMES, thread);
    uint32_t depths = kept;
    for (int cell = 0; cell < request->axis.cells; cell++)
        depths = MAX(depths, cells[cell].depth);
    const uint32_t shared = shared_depth(request->tree->nodes, cells, request->axis.cells);
    uint32_t top = request->room && depths > request->room ? depths - request->room : 0;
    top = MIN(MIN(top, MAX(shared, 1) - 1), kept - 1);
    for (uint32_t depth = top; depth < depths; depth++)
        column_push(lines, (Line){ LINE_FRAMES, thread, depth, 0 });
    free(cells);
}

static bool is_paint(const TrackList *list, const TrackRow *row)
{
    return row < list->rows.at + list->rows.count && row->kind == ROW_SLICES &&
           list->trace->tracks.at[row->id].kind == TRACK_PAINT;
}

void track_lines(const TrackList *list, const TrackRow *row, const LineRequest *request,
                 Lines *lines)
{
    const TrackId track = track_list_first_track(list, row);
    const uint32_t height = request->folded ? 1 : GRAPH_HEIGHT;
    lines->count = 0;
    switch (row->kind) {
    case ROW_HEADING: add_lines(lines, LINE_HEADING, row->id, 1, 0); return;
    case ROW_USAGE: add_lines(lines, LINE_USAGE, row->id, height, height); return;
    case ROW_DEVICE: add_lines(lines, LINE_DEVICE, row->id, height, height); return;
    case ROW_COUNTER: {
        const Series values = series_of_counter(list->trace, row->id);
        const uint32_t needed = series_is_flat(&values, request->axis) ? 1 : height;
        add_lines(lines, LINE_COUNTER, row->id, needed, needed);
        return;
    }
    case ROW_PATH: add_lines(lines, LINE_PATH, row->id, 1, 0); return;
    case ROW_LIFE: add_lines(lines, LINE_LIFE, row->id, 1, 0); return;
    case ROW_CPU: add_lines(lines, LINE_CPU, row->id, 1, 0); return;
    case ROW_SLICES: add_slices(list, track, request, lines); break;
    case ROW_THREAD: {
        const Series states = series_of_states(list->trace, row->id);
        add_lines(lines, LINE_STATES, row->id, states.first < states.end, 0);
        add_slices(list, track, request, lines);
        add_samples(list, row->id, request, lines);
        break;
    }
    }
    if (!lines->count)
        add_lines(lines, LINE_SLICES, track, 1, 0);
    if (is_paint(list, row) && !is_paint(list, row + 1) && !request->folded)
        add_lines(lines, LINE_LEGEND, track, request->axis.cells < LEGEND_CELLS ? 2 : 1, 0);
}
