/* `report states`: how long each thread ran, waited for a CPU, slept and was blocked. */
#include "analysis/states.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "model/units.h"
#include "report/view.h"

static const TableColumn columns[] = {
    { "running", "Running", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "runnable", "Runnable", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "sleeping", "Sleeping", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "blocked", "Blocked", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "io_wait", "For I/O", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_DATA_ONLY, 0 },
    { "runs", "Runs", CELL_AMOUNT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "longest_wait", "Max CPU wait", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "longest_wait_at", "At", CELL_TIME, UNIT_NANOSECONDS, COLUMN_OPTIONAL, 0 },
    { "tid", "TID", CELL_INTEGER, UNIT_COUNT, 0, 0 },
    { "name", "Thread", CELL_TEXT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "label", "Thread", CELL_TEXT, UNIT_COUNT, COLUMN_SHOWN_ONLY, 0 },
    { "pid", "PID", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "process", "Process", CELL_TEXT, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
};

typedef struct {
    const Trace *trace;
    StateTimes times;
} StateRows;

static Lead lead_of(const void *data, size_t row)
{
    const StateRows *rows = data;
    const ThreadTimes *times = &rows->times.at[row];
    Lead lead = { .place = place_of(PLACE_THREAD, times->thread),
                  .longest = place_of(PLACE_STATE, times->longest_wait_row) };
    selection_add_threads(&lead.narrowing, rows->trace, &times->thread, 1);
    return lead;
}

static void release(void *data)
{
    column_free(&((StateRows *)data)->times);
    free(data);
}

static Cell name_cell(const Trace *trace, StringId name)
{
    return cell_of_text(trace_text(trace, name));
}

/* Takes over the times. */
static Table *states_table(const Trace *trace, StateTimes times)
{
    static const TableSource source = { .release = release, .lead = lead_of };
    StateRows *rows = ALLOC(StateRows, 1);
    *rows = (StateRows){ trace, times };
    Table *table = table_new(NULL, NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    table_set_origin(table, trace->facts.start);
    table_set_source(table, &source, rows, 0);
    for (size_t i = 0; i < times.count; i++) {
        const ThreadTimes *row = &times.at[i];
        const Thread *thread = &trace->threads.at[row->thread];
        const Process *process =
            thread->process == NO_ID ? NULL : &trace->processes.at[thread->process];
        const StringId name =
            !thread->name && task_is_main_thread(trace, row->thread) ? process->name : thread->name;
        table_add_row(
            table, (Cell[]){
                       INTEGER_CELL(row->time[STATE_RUNNING]),
                       INTEGER_CELL(row->time[STATE_RUNNABLE]),
                       INTEGER_CELL(row->time[STATE_SLEEPING]),
                       INTEGER_CELL(row->time[STATE_BLOCKED]),
                       INTEGER_CELL(row->io_wait),
                       INTEGER_CELL(row->runs),
                       INTEGER_CELL(row->longest_wait),
                       cell_of_number(row->longest_wait ? trace->states.ts.at[row->longest_wait_row]
                                                        : NO_NUMBER),
                       cell_of_number(thread->tid),
                       name_cell(trace, name),
                       name == thread->name ? cell_of_text(task_thread_label(trace, row->thread))
                                            : name_cell(trace, name),
                       cell_of_number(process ? process->pid : NO_NUMBER),
                       name_cell(trace, process ? process->name : 0),
                   });
    }
    table_sort(table, table_find_column(table, "running"), false);
    return table;
}

static bool samples_differ_in_state(const Samples *samples)
{
    for (size_t row = 1; row < samples->state.count; row++)
        if (samples->state.at[row] != samples->state.at[0])
            return true;
    return false;
}

static bool has_states(const Trace *trace, Error *error)
{
    return trace->states.ts.count ||
           fail(error, "this recording has no scheduling%s%s%s", REMEDY_ARG(trace, LACK_SCHEDULING),
                samples_differ_in_state(&trace->samples)
                    ? "; `report summary` has the states of its samples"
                    : "");
}

/* A CPU clock runs from before a switch's record until after the next. */
static void advise_on_clock(Report *report, const Trace *trace, const StateTimes *times)
{
    enum { LEAST_RUNS = 1000, NOTABLE_PART = 8 };
    const MetricId cpu = trace_metric_that(trace, MEASURES_CPU_TIME);
    int64_t running = 0, runs = 0;
    for (size_t i = 0; i < times->count; i++) {
        running = wrapping_add(running, times->at[i].time[STATE_RUNNING]);
        runs = wrapping_add(runs, times->at[i].runs);
    }
    if (cpu != NO_ID && runs >= LEAST_RUNS && trace->metrics.at[cpu].total > running &&
        trace->metrics.at[cpu].total - MAX(running, 0) > running / NOTABLE_PART)
        report_add_note(report,
                        "Samples add up to %s: unlike Running, they include the cost of "
                        "switching %s times.",
                        units_duration(trace->metrics.at[cpu].total).text, units_count(runs).text);
}

static bool build_states(const ViewRequest *request, Report *report, Error *error)
{
    const Trace *trace = request->profile->trace;
    Scope scope = scope_resolve(trace, request->selection);
    StateTimes times = state_times(&scope, request->profile->jobs, request->progress);
    report_add_table(report, states_table(trace, times));
    report_add_note(report, "%s",
                    times.count ? "Runnable is time spent waiting for a CPU; --sort runnable puts "
                                  "the starved threads first."
                                : "The selection holds no thread state.");
    if (scope.all_time && scope.all_threads)
        advise_on_clock(report, trace, &times);
    scope_free(&scope);
    return !progress_cancelled(request->progress) || fail(error, "cancelled");
}

const View states_view = {
    .name = "states",
    .help = "time running, runnable, sleeping and blocked, by thread",
    VIEW_ROWS("thread_state", columns),
    .named = NAMES_THREAD,
    .applies = has_states,
    .build = build_states,
};
