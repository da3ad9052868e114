/* `report slices`: count and durations by name. */
#include "report/views/slices.h"

#include "analysis/android/jank.h"
#include "analysis/android/tables.h"
#include "analysis/slice_stats.h"
#include "base/alloc.h"
#include "model/units.h"
#include "report/table/bars.h"
#include "report/view.h"

enum { SPARKLINE_CELLS = 12, BAR_CELLS = 30 };

static const TableColumn slice_columns[] = {
    { "count", "Count", CELL_AMOUNT, UNIT_COUNT, 0, 0 },
    { "total", "Total", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "self", "Self", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "mean", "Mean", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_WITH_ZERO, 0 },
    { "p50", "p50", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_WITH_ZERO, 0 },
    { "p99", "p99", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_WITH_ZERO, 0 },
    { "max", "Max", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_WITH_ZERO, 0 },
    { "shape", "Durations", CELL_TEXT, UNIT_COUNT, COLUMN_SHOWN_ONLY | COLUMN_OPTIONAL, 0 },
    { "name", "Name", CELL_NAME, UNIT_COUNT, 0, 0 },
    { "longest", "Longest", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "unfinished", "Unfinished", CELL_AMOUNT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
};

/* All rows share one logarithmic axis, so that their shapes can be compared. */
typedef struct {
    unsigned first, count;
} BinRange;

static BinRange common_bins(const SliceStats *stats)
{
    unsigned least = DURATION_BINS - 1, most = 1;
    for (size_t i = 0; i < stats->rows.count; i++) {
        const SliceStat *row = &stats->rows.at[i];
        unsigned bin = MAX(row->least_bin, 1u);
        while (bin < least && !slice_stats_bin(stats, row, bin))
            bin++;
        least = MIN(least, bin);
        most = MAX(most, row->most_bin);
    }
    return (BinRange){ MIN(least, most), most - MIN(least, most) + 1 };
}

/* There may be millions of names, so cells are made when they are asked for. */
typedef struct {
    SliceStats *stats;
    BinRange range;
    bool ascii;
    StringPool *shapes;
} SliceRows;

static Text shape_of(const SliceRows *rows, const SliceStat *row)
{
    const SliceStats *stats = rows->stats;
    const BinRange range = rows->range;
    const unsigned bins_per_cell = (range.count + SPARKLINE_CELLS - 1) / SPARKLINE_CELLS;
    int64_t cells[SPARKLINE_CELLS] = { 0 };
    for (unsigned bin = row->least_bin; bin <= row->most_bin; bin++)
        cells[(MAX(bin, range.first) - range.first) / bins_per_cell] +=
            slice_stats_bin(stats, row, bin);
    Buffer line = { 0 };
    bars_sparkline(&line, cells, (range.count + bins_per_cell - 1) / bins_per_cell, rows->ascii);
    const StringId shape = string_pool_intern(rows->shapes, buffer_text(&line));
    buffer_free(&line);
    return string_pool_text(rows->shapes, shape);
}

static bool has_ended(const SliceStat *row)
{
    return row->count > row->unfinished;
}

static Cell if_any_ended(const SliceStat *row, int64_t value)
{
    return has_ended(row) ? INTEGER_CELL(value) : MISSING_CELL;
}

/* In the order of slice_columns. */
static Cell cell_of(const void *data, size_t index, size_t column)
{
    enum { COUNT, TOTAL, SELF, MEAN, P50, P99, MOST, SHAPE, NAME, LONGEST };
    const SliceRows *rows = data;
    const SliceStat *row = &rows->stats->rows.at[index];
    switch (column) {
    case COUNT: return INTEGER_CELL(row->count);
    case TOTAL: return INTEGER_CELL(row->total);
    case SELF: return INTEGER_CELL(row->self);
    case MEAN: return if_any_ended(row, row->mean);
    case P50: return if_any_ended(row, row->p50);
    case P99: return if_any_ended(row, row->p99);
    case MOST: return if_any_ended(row, row->max);
    case SHAPE: return TEXT_CELL(shape_of(rows, row));
    case NAME: return TEXT_CELL(trace_text(rows->stats->trace, row->name));
    case LONGEST: return if_any_ended(row, row->longest);
    default: return INTEGER_CELL(row->unfinished);
    }
}

static Lead lead_of(const void *data, size_t row)
{
    const SliceStats *stats = ((const SliceRows *)data)->stats;
    Lead lead = { .longest = place_of(PLACE_SLICE, stats->rows.at[row].longest) };
    selection_add_name(&lead.narrowing, STEP_DURING,
                       trace_text(stats->trace, stats->rows.at[row].name));
    return lead;
}

static void release(void *data)
{
    SliceRows *rows = data;
    slice_stats_free(rows->stats);
    string_pool_free(rows->shapes);
    free(rows);
}

/* Takes over the statistics. */
static Table *slices_table(SliceStats *stats, const OutputStyle *style)
{
    static const TableSource source = { .cell = cell_of, .release = release, .lead = lead_of };
    SliceRows *rows = ALLOC(SliceRows, 1);
    *rows = (SliceRows){ stats, common_bins(stats), style->ascii, string_pool_new() };
    Table *table = table_new(NULL, NULL);
    table_set_source(table, &source, rows, stats->rows.count);
    table_add_columns(table, slice_columns, COUNT_OF(slice_columns));
    table_sort_top(table, table_find_column(table, "total"), false, output_row_limit(style));
    return table;
}

typedef struct {
    unsigned first, end;
    int64_t count;
} Bar;

/* Instants have a bar of their own, and the gap up to the shortest slice has none. The other bins
 * are joined until there are at most `most` bars. Returns their number. */
static size_t join_bins(const SliceStats *stats, const SliceStat *row, size_t most, Bar *bars)
{
    size_t count = 0;
    if (slice_stats_bin(stats, row, 0))
        bars[count++] = (Bar){ 0, 1, slice_stats_bin(stats, row, 0) };
    const unsigned end = row->most_bin + 1u;
    unsigned bin = MAX(row->least_bin, 1u);
    while (bin < end && !slice_stats_bin(stats, row, bin))
        bin++;
    const size_t room = most > count ? MIN(most - count, (size_t)DURATION_BINS) : 1;
    const unsigned step = (unsigned)((end - bin + room - 1) / room);
    while (bin < end) {
        Bar bar = { bin, MIN(bin + step, end), 0 };
        for (; bin < bar.end; bin++)
            bar.count += slice_stats_bin(stats, row, bin);
        bars[count++] = bar;
    }
    return count;
}

/* Programs find the table even where there is nothing to show. */
static Table *empty_histogram(void)
{
    static const TableColumn columns[] = {
        { "from", "From", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_WITH_ZERO, 0 },
        { "below", "Below", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
        { "count", "Count", CELL_AMOUNT, UNIT_COUNT, 0, 0 },
        { "bar", "", CELL_TEXT, UNIT_COUNT, COLUMN_SHOWN_ONLY, 0 },
    };
    Table *table = table_new("histogram", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    table->data_only = true;
    return table;
}

Table *slices_histogram_table(const Table *slices, size_t index, size_t most_rows, bool ascii)
{
    const SliceStats *stats = ((const SliceRows *)slices->data)->stats;
    const SliceStat *row = &stats->rows.at[index];
    Table *table = empty_histogram();
    table->data_only = false;
    table->title = table_printf(table, "Durations of %s", trace_string(stats->trace, row->name)).at;
    Bar bars[DURATION_BINS];
    const size_t count = join_bins(stats, row, most_rows, bars);
    int64_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, bars[i].count);
    for (const Bar *bar = bars; bar < bars + count; bar++)
        table_add_row(
            table, (Cell[]){ INTEGER_CELL(duration_bin_start(bar->first)),
                             INTEGER_CELL(duration_bin_start(bar->end)), INTEGER_CELL(bar->count),
                             TEXT_CELL(bars_horizontal(table, units_share(bar->count, largest),
                                                       BAR_CELLS, ascii)) });
    return table;
}

static size_t find_row(const SliceStats *stats, const char *name)
{
    for (size_t i = 0; i < stats->rows.count; i++)
        if (text_is(trace_text(stats->trace, stats->rows.at[i].name), name))
            return i;
    return NO_ID;
}

static size_t busiest_row(const SliceStats *stats)
{
    size_t best = NO_ID;
    for (size_t i = 0; i < stats->rows.count; i++)
        if (best == NO_ID || has_ended(&stats->rows.at[i]) > has_ended(&stats->rows.at[best]) ||
            (has_ended(&stats->rows.at[i]) == has_ended(&stats->rows.at[best]) &&
             stats->rows.at[i].self > stats->rows.at[best].self))
            best = i;
    return best;
}

static void note_unfinished(Report *report, const SliceStats *stats)
{
    int64_t count = 0;
    for (size_t i = 0; i < stats->rows.count; i++)
        count += stats->rows.at[i].unfinished;
    if (count)
        report_add_note(report,
                        "Slices that never ended (%s) count up to the end of the trace in Total "
                        "and Self, and have no duration.",
                        units_count(count).text);
}

static bool has_selected_frame(const ViewRequest *request)
{
    const AppFrames *frames = profile_frames(request->profile);
    Scope scope = scope_resolve(request->profile->trace, request->selection);
    bool found = false;
    for (size_t i = 0; !found && i < frames->all.count; i++)
        found = frame_is_selected(&scope, &frames->all.at[i]);
    scope_free(&scope);
    return found;
}

static bool has_slices(const Trace *trace, Error *error)
{
    return trace->slices.ts.count ||
           fail(error, "this recording has no slices; `report functions` shows its samples");
}

static bool build_slices(const ViewRequest *request, Report *report, Error *error)
{
    SliceStats *stats =
        slice_stats_new(request->profile, request->selection, request->progress, error);
    if (!stats)
        return false;
    Table *table = slices_table(stats, &request->style);
    report_add_table(report, table);
    const char *name = flag_value(request->flags, "histogram");
    const size_t row = name ? find_row(stats, name) : busiest_row(stats);
    report_add_table(
        report, row == NO_ID ? empty_histogram()
                             : slices_histogram_table(table, row, SIZE_MAX, request->style.ascii));
    if (!table->row_count)
        report_add_note(report, "The selection holds no slice%s.",
                        has_selected_frame(request) ? " but frames, which `report frames` shows"
                                                    : "");
    note_unfinished(report, stats);
    return !name || row != NO_ID || fail(error, "no selected slice is named \"%s\"", name);
}

const View slices_view = {
    .name = "slices",
    .help = "count and durations of slices, by name",
    VIEW_ROWS("slice", slice_columns),
    .applies = has_slices,
    .flags =
        (const Flag[]){
            { "histogram", 0, "NAME", "whose durations to draw; default: most self time" }, { 0 } },
    .build = build_slices,
};
