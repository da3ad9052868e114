/* `report steps`: the processes of a build or script, its critical path, and its programs. */
#include "analysis/steps/steps.h"

#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "model/units.h"
#include "report/view.h"

enum { READABLE_ROWS = 12 };

static const TableColumn columns[] = {
    { "self", "Self", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "dur", "Life", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_OPTIONAL, 0 },
    { "critical", "Critical", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "cpu", "CPU", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "resident", "Resident", CELL_AMOUNT, UNIT_BYTES, COLUMN_OPTIONAL, 0 },
    { "ts", "Start", CELL_TIME, UNIT_NANOSECONDS, COLUMN_OPTIONAL, 0 },
    { "name", "Step", CELL_TEXT, UNIT_COUNT, 0, 0 },
    { "pid", "PID", CELL_INTEGER, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
    { "parent_pid", "Parent", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "cmdline", "Command", CELL_TEXT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
};

static const TableColumn path_columns[] = {
    { "ts", "Start", CELL_TIME, UNIT_NANOSECONDS, 0, 0 },
    { "dur", "Time", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "share", "%", CELL_SHARE, UNIT_COUNT, 0, 0 },
    { "name", "Step", CELL_TEXT, UNIT_COUNT, 0, 0 },
    { "pid", "PID", CELL_INTEGER, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
};

static const TableColumn program_columns[] = {
    { "self", "Self", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "critical", "Critical", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "cpu", "CPU", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "runs", "Runs", CELL_AMOUNT, UNIT_COUNT, 0, 0 },
    { "name", "Program", CELL_TEXT, UNIT_COUNT, 0, 0 },
};

/* The process of each row of a table, or NO_ID. */
typedef struct {
    const Trace *trace;
    IdColumn processes;
} Subjects;

static Lead lead_of(const void *data, size_t row)
{
    const Subjects *subjects = data;
    const ProcessId process = subjects->processes.at[row];
    Lead lead = { .place = place_of(PLACE_PROCESS, process) };
    if (process != NO_ID)
        selection_add_processes(&lead.narrowing, subjects->trace, &process, 1);
    return lead;
}

static void release(void *data)
{
    column_free(&((Subjects *)data)->processes);
    free(data);
}

static Table *begin_table(const Steps *steps, Table *table, const TableColumn *list, size_t count)
{
    static const TableSource source = { .release = release, .lead = lead_of };
    Subjects *subjects = ALLOC(Subjects, 1);
    subjects->trace = steps->trace;
    table_add_columns(table, list, count);
    table_set_origin(table, steps->trace->facts.start);
    table_set_source(table, &source, subjects, 0);
    table->readable_rows = READABLE_ROWS;
    return table;
}

static void add_row(Table *table, ProcessId process, const Cell *cells)
{
    column_push(&((Subjects *)table->data)->processes, process);
    table_add_row(table, cells);
}

static Cell cpu_cell(const Steps *steps, int64_t time)
{
    return steps->knows_cpu ? INTEGER_CELL(time) : MISSING_CELL;
}

/* By process; 0 if it is not known. The caller frees them. */
static int64_t *largest_sizes(const Trace *trace, Interval time)
{
    int64_t *sizes = ALLOC(int64_t, trace->processes.count);
    for (size_t row = 0; row < trace->counters.ts.count; row++) {
        const Track *track = &trace->tracks.at[trace->counters.track.at[row]];
        const int64_t size = round_to_int(trace->counters.value.at[row]);
        if (track->process != NO_ID && trace->counters.ts.at[row] < time.end &&
            text_is(trace_text(trace, track->name), RESIDENT_COUNTER))
            sizes[track->process] =
                trace->counters.ts.at[row] < time.start ? size : MAX(sizes[track->process], size);
    }
    return sizes;
}

/* By process. The caller frees them. */
static bool *selected_processes(const Scope *scope)
{
    const Trace *trace = scope->trace;
    bool *selected = ALLOC(bool, trace->processes.count);
    memset(selected, scope->all_threads, trace->processes.count);
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if (task_process(trace, id) != NO_ID && scope_thread(scope, id).count)
            selected[task_process(trace, id)] = true;
    return selected;
}

static Table *steps_table(const Steps *steps, const Scope *scope)
{
    const Trace *trace = steps->trace;
    Table *table = begin_table(steps, table_new(NULL, NULL), columns, COUNT_OF(columns));
    int64_t *sizes = largest_sizes(trace, scope->bounds);
    bool *selected = selected_processes(scope);
    for (uint32_t node = 0; node < steps->times.count; node++) {
        const ProcessNode *own = &steps->tree.nodes.at[node];
        const StepTimes *times = &steps->times.at[node];
        const Process *process = steps_process(steps, node);
        if (!interval_length(times->life) || !selected[own->process])
            continue;
        add_row(table, own->process,
                (Cell[]){
                    INTEGER_CELL(times->alone),
                    INTEGER_CELL(interval_length(times->life)),
                    INTEGER_CELL(times->critical),
                    cpu_cell(steps, times->cpu),
                    cell_of_number(sizes[own->process] ? sizes[own->process] : NO_NUMBER),
                    INTEGER_CELL(times->life.start),
                    TEXT_CELL(task_process_label(trace, own->process)),
                    cell_of_number(process->pid),
                    cell_of_number(node ? steps_process(steps, own->parent)->pid : NO_NUMBER),
                    cell_of_text(trace_text(trace, process->command)),
                });
    }
    free(sizes);
    free(selected);
    table_sort(table, 0, false);
    return table;
}

/* The length that a piece needs to be among the longest few, and to be worth a row. */
static int64_t least_shown(const Steps *steps)
{
    IntColumn lengths = { 0 };
    for (size_t i = 0; i < steps->path.count; i++)
        column_push(&lengths, interval_length(steps->path.at[i].time));
    SORT_BY(&lengths, i, -lengths.at[i], 1);
    const int64_t least = lengths.count > READABLE_ROWS ? lengths.at[READABLE_ROWS] + 1 : 0;
    column_free(&lengths);
    return MAX(least, interval_length(steps->time) / 100);
}

/* People get the short pieces between two long ones as one row, and programs get each. */
static Table *path_table(const Steps *steps, bool for_people)
{
    Table *table = begin_table(steps, table_new("path", "Critical path"), path_columns,
                               COUNT_OF(path_columns));
    table->readable_rows = 2 * READABLE_ROWS + 1;
    const int64_t least = for_people ? least_shown(steps) : 0;
    const PathPiece *path = steps->path.at;
    for (size_t first = 0, end; first < steps->path.count; first = end) {
        end = first + 1;
        while (end < steps->path.count && interval_length(path[first].time) < least &&
               interval_length(path[end].time) < least)
            end++;
        const int64_t length = path[end - 1].time.end - path[first].time.start;
        const double share = units_share(length, interval_length(steps->time));
        const bool is_one = end == first + 1;
        const ProcessId process = steps->tree.nodes.at[path[first].node].process;
        if (for_people && share < 0.01)
            continue;
        add_row(table, is_one ? process : NO_ID,
                (Cell[]){
                    INTEGER_CELL(path[first].time.start),
                    INTEGER_CELL(length),
                    REAL_CELL(share),
                    TEXT_CELL(is_one ? task_process_label(steps->trace, process)
                                     : table_printf(table, "(%s shorter pieces)",
                                                    units_count((int64_t)(end - first)).text)),
                    cell_of_number(is_one ? steps->trace->processes.at[process].pid : NO_NUMBER),
                });
    }
    return table;
}

static Table *programs_table(const Steps *steps)
{
    Table *table = begin_table(steps, table_new("programs", "By program"), program_columns,
                               COUNT_OF(program_columns));
    Programs programs = steps_by_program(steps);
    for (size_t i = 0; i < programs.count; i++) {
        const Program *program = &programs.at[i];
        const ProcessId process = steps->tree.nodes.at[program->longest].process;
        add_row(table, process,
                (Cell[]){ INTEGER_CELL(program->alone), INTEGER_CELL(program->critical),
                          cpu_cell(steps, program->cpu), INTEGER_CELL(program->runs),
                          TEXT_CELL(task_process_name(steps->trace, process)) });
    }
    column_free(&programs);
    table_sort(table, 0, false);
    return table;
}

static void add_facts(Report *report, const Steps *steps)
{
    static const TableColumn facts[] = {
        { "elapsed", "Elapsed", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_WITH_ZERO, 0 },
        { "busy", "Busy at once", CELL_REAL, UNIT_COUNT, 0, 0 },
        { "cores", "Cores", CELL_INTEGER, UNIT_COUNT, 0, 0 },
        { "idle_cores", "Idle cores", CELL_REAL, UNIT_COUNT, 0, 0 },
    };
    report_add_fact(report, facts[0], INTEGER_CELL(interval_length(steps->time)));
    report_add_fact(report, facts[1], REAL_CELL(steps->at_once));
    report_add_fact(report, facts[2], steps->cpus ? INTEGER_CELL(steps->cpus) : MISSING_CELL);
    report_add_fact(report, facts[3], steps->cpus ? REAL_CELL(steps->idle) : MISSING_CELL);
}

static bool is_tree(const Trace *trace, Error *error)
{
    ProcessTree tree = process_tree_new(trace);
    const bool has_nodes = tree.nodes.count;
    process_tree_free(&tree);
    return has_nodes || fail(error, "this recording is not of a command that starts several other "
                                    "programs, as a build or a script does");
}

static bool build(const ViewRequest *request, Report *report, Error *error)
{
    (void)error;
    const Trace *trace = request->profile->trace;
    const OutputFormat format = request->style.format;
    Scope scope = scope_resolve(trace, request->selection);
    Steps steps = steps_new(trace, scope.bounds);
    add_facts(report, &steps);
    report_add_table(report, steps_table(&steps, &scope));
    report_add_table(report, path_table(&steps, format == OUTPUT_TEXT || format == OUTPUT_PANE));
    report_add_table(report, programs_table(&steps));
    steps_free(&steps);
    scope_free(&scope);
    return true;
}

const View steps_view = {
    .name = "steps",
    .help = "the processes of a build or script, and its critical path",
    VIEW_ROWS("step", columns),
    .applies = is_tree,
    .build = build,
};
