/* `report io`: totals, and a table for each way to group the calls. */
#include "analysis/io/io.h"

#include "base/alloc.h"
#include "base/numbers.h"
#include "model/units.h"
#include "report/table/bars.h"
#include "report/view.h"

enum {
    BAR_CELLS = 16,
    TEXT_TIME_BINS = 16,
    PANE_TIME_BINS = 40,
    DATA_TIME_BINS = 200,
    MAX_CELLS = 20,
    NOTABLE_PART = 20,
    OVERVIEW_ROWS = 10
};

#define COUNT(key, title, flags)                      \
    {                                                 \
        key, title, CELL_AMOUNT, UNIT_COUNT, flags, 0 \
    }
#define BYTES(key, title, flags)                      \
    {                                                 \
        key, title, CELL_AMOUNT, UNIT_BYTES, flags, 0 \
    }
#define TIME(key, title, flags)                             \
    {                                                       \
        key, title, CELL_AMOUNT, UNIT_NANOSECONDS, flags, 0 \
    }
#define WORDS(key, title, flags)                    \
    {                                               \
        key, title, CELL_TEXT, UNIT_COUNT, flags, 0 \
    }

/* What every table and the totals have. */
#define MEASURES                                                                            \
    COUNT("calls", "Calls", 0), COUNT("failures", "Failed", COLUMN_DATA_ONLY),              \
        BYTES("bytes", "Bytes", COLUMN_DATA_ONLY), BYTES("read", "Read", 0),                \
        BYTES("written", "Written", 0), TIME("duration", "Summed", COLUMN_DATA_ONLY),       \
        TIME("time", "I/O time", 0), TIME("unoverlapped", "Unoverlapped", COLUMN_OPTIONAL), \
    {                                                                                       \
        "bandwidth", "Bandwidth", CELL_RATE, UNIT_BYTES, 0, 0                               \
    }

static const TableColumn measures[] = { MEASURES };
static const TableColumn operation_columns[] = { WORDS("name", "Operation", 0),
                                                 WORDS("class", "Class", 0), MEASURES };

static const struct {
    const char *name, *key, *title;
    TableColumn columns[8];
} groupings[] = {
    [IO_BY_OPERATION] = { "operation",
                          "operations",
                          "By operation",
                          { WORDS("name", "Operation", 0),
                            WORDS("class", "Class", COLUMN_DATA_ONLY),
                            BYTES("size_mean", "Mean size", COLUMN_OPTIONAL),
                            BYTES("size_min", "Least", COLUMN_DATA_ONLY),
                            BYTES("size_p25", "p25", COLUMN_DATA_ONLY),
                            BYTES("size_p50", "Median", COLUMN_OPTIONAL),
                            BYTES("size_p75", "p75", COLUMN_DATA_ONLY),
                            BYTES("size_max", "Largest", COLUMN_OPTIONAL) } },
    [IO_BY_FILE] = { "file",
                     "files",
                     "By file",
                     { { "name", "File", CELL_PATH, UNIT_COUNT, 0, 0 } } },
    [IO_BY_HOST] = { "host", "hosts", "By host", { WORDS("name", "Host", 0) } },
    [IO_BY_RANK] = { "rank",
                     "ranks",
                     "By rank",
                     { { "rank", "Rank", CELL_INTEGER, UNIT_COUNT, 0, 0 },
                       { "pid", "Pid", CELL_INTEGER, UNIT_COUNT, 0, 0 },
                       WORDS("host", "Host", COLUMN_OPTIONAL),
                       WORDS("name", "Process", COLUMN_DATA_ONLY) } },
    [IO_BY_SIZE] = { "size",
                     "sizes",
                     "By transfer size",
                     { BYTES("from", "From", 0), BYTES("below", "Below", COLUMN_DATA_ONLY) } },
    [IO_BY_TIME] = { "time",
                     "times",
                     "Over time",
                     { { "start", "From", CELL_TIME, UNIT_NANOSECONDS, 0, 0 },
                       { "end", "To", CELL_TIME, UNIT_NANOSECONDS, COLUMN_DATA_ONLY, 0 } } },
};

static int64_t bytes_of(const IoGroup *group)
{
    return wrapping_add(group->read, group->written);
}

static double bandwidth_of(const IoGroup *group)
{
    return units_share(bytes_of(group), group->busy) * 1e9;
}

static Cell integer_if(bool known, int64_t value)
{
    return known ? INTEGER_CELL(value) : MISSING_CELL;
}

static bool knows_bytes(const IoGroup *group)
{
    return bytes_of(group) || (!group->unsized_reads && !group->unsized_writes);
}

/* In the order of MEASURES. */
static Cell measure_of(const IoStats *stats, const IoGroup *group, size_t measure)
{
    enum { CALLS, FAILURES, MOVED, READ, WRITTEN, DURATION, BUSY, UNOVERLAPPED };
    switch (measure) {
    case CALLS: return INTEGER_CELL(group->calls);
    case FAILURES: return integer_if(group->has_results || !group->calls, group->failures);
    case MOVED: return integer_if(knows_bytes(group), bytes_of(group));
    case READ: return integer_if(group->read || !group->unsized_reads, group->read);
    case WRITTEN: return integer_if(group->written || !group->unsized_writes, group->written);
    case DURATION: return INTEGER_CELL(group->duration);
    case BUSY: return INTEGER_CELL(group->busy);
    case UNOVERLAPPED: return integer_if(stats->whole.compute.count, group->unoverlapped);
    default: return bytes_of(group) && group->busy ? REAL_CELL(bandwidth_of(group)) : MISSING_CELL;
    }
}

static Cell *put_measures(Cell *cell, const IoStats *stats, const IoGroup *group)
{
    for (size_t measure = 0; measure < COUNT_OF(measures); measure++)
        *cell++ = measure_of(stats, group, measure);
    return cell;
}

static Cell *put_operation(Cell *cell, const IoOperation *operation)
{
    *cell++ = TEXT_CELL(text_of(io_class_name(operation->kind)));
    *cell++ = integer_if(operation->transfers, operation->mean_size);
    for (size_t i = 0; i < IO_QUARTILES; i++)
        *cell++ = integer_if(operation->transfers, operation->sizes[i]);
    return cell;
}

static Cell *put_process(Cell *cell, const Trace *trace, const Process *process)
{
    *cell++ = integer_if(process->rank >= 0, process->rank);
    *cell++ = integer_if(process->pid != NO_NUMBER, process->pid);
    *cell++ = cell_of_text(trace_text(trace, trace->hosts.at[process->host]));
    *cell++ = cell_of_text(trace_text(trace, process->name));
    return cell;
}

static Cell *put_identity(Cell *cell, const IoStats *stats, IoGrouping grouping, size_t row)
{
    const IoGroup *group = &stats->groups[grouping].at[row];
    switch (grouping) {
    case IO_BY_RANK: return put_process(cell, stats->trace, &stats->trace->processes.at[group->id]);
    case IO_BY_SIZE:
        *cell++ = INTEGER_CELL(io_size_bin_start(row));
        *cell++ = integer_if(row + 1 < IO_SIZE_BINS, io_size_bin_start(row + 1));
        return cell;
    case IO_BY_TIME:
        *cell++ = INTEGER_CELL(io_time_bin(stats, row).start);
        *cell++ = INTEGER_CELL(io_time_bin(stats, row).end);
        return cell;
    default:
        *cell++ = cell_of_text(group->name);
        return grouping == IO_BY_OPERATION ? put_operation(cell, &stats->operations.at[row]) : cell;
    }
}

/* Sizes and times are histograms: their rows begin with the bin and end with a bar. */
static bool is_histogram(IoGrouping grouping)
{
    return grouping == IO_BY_SIZE || grouping == IO_BY_TIME;
}

static int64_t bar_value(const IoStats *stats, IoGrouping grouping, const IoGroup *group)
{
    return grouping == IO_BY_TIME && bytes_of(&stats->whole) ? bytes_of(group) : group->calls;
}

static void add_columns(Table *table, const IoStats *stats, IoGrouping grouping)
{
    if (!is_histogram(grouping))
        table_add_columns(table, measures, COUNT_OF(measures));
    const TableColumn *own = groupings[grouping].columns;
    for (size_t i = 0; i < COUNT_OF(groupings[grouping].columns) && own[i].key; i++)
        table_add_column(table, own[i]);
    table_set_origin(table, stats->trace->facts.start);
    if (is_histogram(grouping)) {
        table_add_columns(table, measures, COUNT_OF(measures));
        table_add_column(table, (TableColumn)WORDS("bar", "", COLUMN_SHOWN_ONLY));
    }
    if (grouping == IO_BY_OPERATION)
        table->columns.at[table_find_column(table, "duration")].flags = COLUMN_OPTIONAL;
    if (!stats->whole.compute.count)
        table->columns.at[table_find_column(table, "unoverlapped")].flags = COLUMN_DATA_ONLY;
}

typedef struct {
    IoStats *stats;
    IoGrouping grouping;
    bool owns_stats;
} IoRows;

/* No step can name a size, or an unknown file or host. */
static Lead lead_of(const void *data, size_t row)
{
    const IoStats *stats = ((const IoRows *)data)->stats;
    const IoGrouping grouping = ((const IoRows *)data)->grouping;
    Lead lead = { 0 };
    Selection *selection = &lead.narrowing;
    const IoGroup *group = &stats->groups[grouping].at[row];
    if (grouping == IO_BY_RANK) {
        selection_add_processes(selection, stats->trace, &group->id, 1);
    } else if (grouping == IO_BY_TIME) {
        const Interval time = io_time_bin(stats, row);
        selection_add_region(selection, stats->trace, time.start, time.end, NULL, 0);
    } else if (!group->name.size) {
        return lead;
    } else if (grouping == IO_BY_FILE) {
        io_select_file(selection, stats->trace, group->name);
    } else {
        selection_add_name(selection, grouping == IO_BY_HOST ? STEP_HOST : STEP_DURING,
                           group->name);
    }
    return lead;
}

static void release(void *data)
{
    IoRows *rows = data;
    if (rows->owns_stats)
        io_stats_free(rows->stats);
    free(rows);
}

/* There may be millions of files, so these rows are not stored a second time. */
static Cell ranked_cell(const void *data, size_t row, size_t column)
{
    const IoRows *rows = data;
    if (column < COUNT_OF(measures))
        return measure_of(rows->stats, &rows->stats->groups[rows->grouping].at[row], column);
    Cell identity[MAX_CELLS];
    put_identity(identity, rows->stats, rows->grouping, row);
    return identity[column - COUNT_OF(measures)];
}

static void add_histogram_rows(Table *table, const IoStats *stats, IoGrouping grouping, bool ascii)
{
    const IoGroup *groups = stats->groups[grouping].at;
    size_t count = stats->groups[grouping].count;
    while (grouping == IO_BY_SIZE && count && !groups[count - 1].calls)
        count--;
    int64_t largest = 0;
    for (size_t row = 0; row < count; row++)
        largest = MAX(largest, bar_value(stats, grouping, &groups[row]));
    for (size_t row = 0; row < count; row++) {
        Cell cells[MAX_CELLS];
        const double share = units_share(bar_value(stats, grouping, &groups[row]), largest);
        Cell *bar = put_measures(put_identity(cells, stats, grouping, row), stats, &groups[row]);
        *bar = TEXT_CELL(bars_horizontal(table, share, BAR_CELLS, ascii));
        table_add_row(table, cells);
    }
}

/* The first table takes over the statistics, and is a report's plain `rows`. */
static Table *io_table(IoStats *stats, IoGrouping grouping, bool is_first, const OutputStyle *style)
{
    static const TableSource histogram = { .release = release, .lead = lead_of };
    static const TableSource ranking = { .cell = ranked_cell, .release = release, .lead = lead_of };
    IoRows *rows = ALLOC(IoRows, 1);
    *rows = (IoRows){ stats, grouping, is_first };
    Table *table = table_new(is_first ? NULL : groupings[grouping].key, groupings[grouping].title);
    add_columns(table, stats, grouping);
    if (is_histogram(grouping)) {
        table_set_source(table, &histogram, rows, 0);
        add_histogram_rows(table, stats, grouping, style->ascii);
    } else {
        table_set_source(table, &ranking, rows, stats->groups[grouping].count);
        table_sort_top(table, table_find_column(table, "time"), false, output_row_limit(style));
    }
    return table;
}

/* For a pane's graph. Summed calls have no times, so where they moved much there is none. */
static void add_flow_table(Report *report, const IoStats *stats)
{
    static const TableColumn columns[] = { TIME("start", NULL, 0), TIME("end", NULL, 0),
                                           BYTES("read", NULL, 0), BYTES("written", NULL, 0) };
    double timed = 0;
    for (const IoFlow *step = stats->flow; step < stats->flow + IO_FLOW_STEPS; step++)
        timed += (double)step->read + (double)step->written;
    const double all = (double)bytes_of(&stats->whole);
    if (timed <= 0 || all - timed > all / NOTABLE_PART)
        return;
    Table *table = table_new("flow", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    const int64_t origin = stats->trace->facts.start;
    for (int step = 0; step < IO_FLOW_STEPS; step++)
        table_add_row(table, (Cell[]){ INTEGER_CELL(io_flow_step(stats, step).start - origin),
                                       INTEGER_CELL(io_flow_step(stats, step).end - origin),
                                       INTEGER_CELL(stats->flow[step].read),
                                       INTEGER_CELL(stats->flow[step].written) });
    report_add_table(report, table);
}

/* What a pane says in place of the list of totals. */
static void describe_totals(const IoStats *stats, Buffer *line)
{
    const IoGroup *whole = &stats->whole;
    buffer_printf(line, "%s calls", units_count(whole->calls).text);
    if (!knows_bytes(whole) || bytes_of(whole))
        buffer_printf(line, ", %s",
                      knows_bytes(whole) ? units_bytes(bytes_of(whole)).text : "unknown bytes");
    buffer_printf(line, " in %s", units_duration(whole->busy).text);
    if (bytes_of(whole) && whole->busy)
        buffer_printf(line, " (%s/s)", units_bytes(round_to_int(bandwidth_of(whole))).text);
    if (whole->compute.count)
        buffer_printf(line, ", %s unoverlapped", units_duration(whole->unoverlapped).text);
    if (whole->duration - whole->busy > whole->busy / NOTABLE_PART)
        buffer_printf(line, "; calls ran at once, and sum to %s",
                      units_duration(whole->duration).text);
}

static void add_totals(Report *report, const IoStats *stats)
{
    const bool computes = stats->whole.compute.count;
    Cell cells[COUNT_OF(measures)];
    put_measures(cells, stats, &stats->whole);
    report_add_fact(
        report, (TableColumn)TIME("span", "Elapsed", 0),
        INTEGER_CELL(MIN(stats->time.end, stats->trace->facts.end) - stats->time.start));
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        TableColumn column = measures[i];
        column.flags = 0;
        column.title = cells[i].missing ? NULL : column.title;
        report_add_fact(report, column, cells[i]);
    }
    report_add_fact(report, (TableColumn)TIME("compute", computes ? "Computation" : NULL, 0),
                    integer_if(computes, stats->compute_time));
    report_add_note(report, "I/O time is the exact time in which at least one call ran. Summed "
                            "adds up the calls, and is more where they ran at once.");
    if (computes)
        report_add_note(
            report,
            "Computation is the slices or categories that match '%s'; --compute changes that.",
            stats->compute_rule);
    else
        report_add_note(report, "No slice counts as computation; name some with --compute GLOB to "
                                "see the unoverlapped I/O.");
    const int64_t unsized = wrapping_add(stats->whole.unsized_reads, stats->whole.unsized_writes);
    if (unsized)
        report_add_note(
            report,
            "%s reads and writes were recorded without their sizes, and are in no count of bytes.",
            units_count(unsized).text);
    if (stats->summed_calls)
        report_add_note(
            report, "The tracer summed %s calls; their time counts as if nothing overlapped it.",
            units_count(stats->summed_calls).text);
}

static bool has_io(const Trace *trace, Error *error)
{
    return io_present(trace) ||
           fail(error, "this recording has no I/O calls (slices of the category POSIX or STDIO)");
}

static bool build_io(const ViewRequest *request, Report *report, Error *error)
{
    const char *by = flag_value(request->flags, "by");
    IoGrouping only = 0;
    while (only < IO_GROUPINGS && !(by && strcmp(by, groupings[only].name) == 0))
        only++;
    if (by && only == IO_GROUPINGS)
        return fail(error, "--by takes operation, file, host, rank, size or time, not \"%s\"", by);
    const OutputFormat format = request->style.format;
    IoStats *stats =
        io_stats_new(request->profile, request->selection, flag_value(request->flags, "compute"),
                     format == OUTPUT_TEXT   ? TEXT_TIME_BINS
                     : format == OUTPUT_PANE ? PANE_TIME_BINS
                                             : DATA_TIME_BINS,
                     request->progress, error);
    if (!stats)
        return false;
    add_totals(report, stats);
    if (format == OUTPUT_PANE)
        describe_totals(stats, &report->heading);
    for (IoGrouping grouping = 0; grouping < IO_GROUPINGS; grouping++) {
        if (by && grouping != only)
            continue;
        Table *table = io_table(stats, grouping, !report->tables.count, &request->style);
        if (!by && !is_histogram(grouping))
            table->readable_rows = OVERVIEW_ROWS;
        report_add_table(report, table);
    }
    if (format == OUTPUT_PANE)
        add_flow_table(report, stats);
    return true;
}

const View io_view = {
    .name = "io",
    .help = "I/O by operation, file, host, rank, transfer size and time",
    VIEW_ROWS("io", operation_columns),
    .applies = has_io,
    .flags =
        (const Flag[]){
            { "by", 0, "WHAT", "one table only: operation, file, host, rank, size or time" },
            { "compute", 0, "GLOB,...", "the names or categories of slices that are computation" },
            { 0 } },
    .build = build_io,
};
