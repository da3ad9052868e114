/* `report launches`: each start of an app, its phases, and where its main thread's time went. */
#include "analysis/android/spending.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "model/units.h"
#include "report/table/empty_columns.h"
#include "report/view.h"

enum { READABLE_PARTS = 12 };

static const TableColumn columns[] = {
    { "id", "#", CELL_INTEGER, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
    { "ts", "At", CELL_TIME, UNIT_NANOSECONDS, COLUMN_OPTIONAL, 0 },
    { "dur", "Time", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "kind", "Kind", CELL_TEXT, UNIT_COUNT, 0, 0 },
    { "system", "System", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "process", "Process", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "bind", "Bind", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "start", "Start", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "resume", "Resume", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "first_frame", "Frame", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "fully_drawn", "All drawn", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_OPTIONAL, 0 },
    { "pid", "PID", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "name", "App", CELL_PATH, UNIT_COUNT, 0, 0 },
    { "largest", "Largest part", CELL_TEXT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "largest_time", "Its time", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_DATA_ONLY, 0 },
};

static const TableColumn part_columns[] = {
    { "id", "#", CELL_INTEGER, UNIT_COUNT, 0, 0 },
    { "time", "Time", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "share", "%", CELL_SHARE, UNIT_COUNT, 0, 0 },
    { "kind", "Kind", CELL_TEXT, UNIT_COUNT, 0, 0 },
    { "name", "Spent on", CELL_TEXT, UNIT_COUNT, 0, 0 },
};

typedef struct {
    const AppLaunch *launch;
    Place place;
} Target;

typedef struct {
    const Trace *trace;
    COLUMN(Target) by_row;
} Targets;

static Lead lead_of(const void *data, size_t row)
{
    const Targets *targets = data;
    const Target *target = &targets->by_row.at[row];
    Lead lead = launch_lead(targets->trace, target->launch);
    lead.place = lead.longest = target->place;
    return lead;
}

static void release(void *data)
{
    column_free(&((Targets *)data)->by_row);
    free(data);
}

static Table *add_table(Report *report, const Trace *trace, const char *key, const char *title)
{
    static const TableSource source = { .release = release, .lead = lead_of };
    Targets *targets = ALLOC(Targets, 1);
    targets->trace = trace;
    Table *table = table_new(key, title);
    table_set_source(table, &source, targets, 0);
    report_add_table(report, table);
    return table;
}

static Cell words_cell(Table *table, const Trace *trace, const Spent *spent)
{
    Buffer words = { 0 };
    if (spent->time)
        spent_describe(trace, spent, SIZE_MAX, &words);
    const Cell cell = cell_of_text(table_keep(table, buffer_text(&words)));
    buffer_free(&words);
    return cell;
}

static void add_launch(Table *table, const AppLaunch *launch, const Spending *spending)
{
    Targets *targets = table->data;
    const Trace *trace = targets->trace;
    const ProcessId process = task_process(trace, launch->thread);
    const Spent largest = spending_largest(spending);
    table_add_row(
        table, (Cell[]){
                   INTEGER_CELL(launch->id),
                   INTEGER_CELL(launch->ts),
                   INTEGER_CELL(launch->dur),
                   cell_of_text(text_of(launch_kind_name(launch->kind))),
                   cell_of_number(launch->phases[PHASE_SYSTEM]),
                   cell_of_number(launch->phases[PHASE_PROCESS]),
                   cell_of_number(launch->phases[PHASE_BIND]),
                   cell_of_number(launch->phases[PHASE_START]),
                   cell_of_number(launch->phases[PHASE_RESUME]),
                   cell_of_number(launch->phases[PHASE_FIRST_FRAME]),
                   cell_of_number(launch->fully_drawn),
                   cell_of_number(process == NO_ID ? NO_NUMBER : trace->processes.at[process].pid),
                   TEXT_CELL(trace_text(trace, launch->package)),
                   words_cell(table, trace, &largest),
                   cell_of_number(largest.time ? largest.time : NO_NUMBER),
               });
    column_push(&targets->by_row, (Target){ launch, place_of(PLACE_SLICE, launch->slice) });
}

static void add_parts(Table *table, const AppLaunch *launch, const Spending *spending)
{
    Targets *targets = table->data;
    for (size_t i = 0; i < spending->parts.count; i++) {
        const Spent *part = &spending->parts.at[i];
        const bool is_bare = part->kind == SPENT_RUNNING && !part->name;
        table_add_row(table, (Cell[]){ INTEGER_CELL(launch->id), INTEGER_CELL(part->time),
                                       REAL_CELL(units_share(part->time, launch->dur)),
                                       TEXT_CELL(text_of(spent_kind_name(part->kind))),
                                       is_bare ? TEXT_CELL(TEXT("outside any slice"))
                                               : words_cell(table, targets->trace, part) });
        column_push(&targets->by_row, (Target){ launch, part->place });
    }
}

static bool has_launches(const Trace *trace, Error *error)
{
    for (size_t i = 0; i < trace->apps.slices.count; i++)
        if (trace->apps.slices.at[i].role == APP_LAUNCH)
            return true;
    return fail(error, "this recording has no start of an app; on Android, record the atrace "
                       "categories am and wm while one starts");
}

static bool build(const ViewRequest *request, Report *report, Error *error)
{
    const Trace *trace = request->profile->trace;
    Table *table = add_table(report, trace, NULL, NULL);
    Table *parts = add_table(report, trace, "parts", "Where the main thread's time went");
    table_add_columns(table, columns, COUNT_OF(columns));
    table_add_columns(parts, part_columns, COUNT_OF(part_columns));
    table_set_origin(table, trace->facts.start);
    parts->readable_rows = READABLE_PARTS;

    Scope scope = scope_resolve(trace, request->selection);
    const AppLaunches *launches = profile_launches(request->profile);
    for (size_t i = 0; i < launches->count && !progress_cancelled(request->progress); i++) {
        const AppLaunch *launch = &launches->at[i];
        if (!launch_is_selected(&scope, launch))
            continue;
        Spending spending = { .profile = request->profile };
        spending_add(&spending, launch->thread, (Interval){ launch->ts, launch->ts + launch->dur });
        add_launch(table, launch, &spending);
        add_parts(parts, launch, &spending);
        spending_free(&spending);
    }
    scope_free(&scope);
    table_hide_empty_columns(table);
    table_sort(parts, table_find_column(parts, "time"), false);
    if (!table->row_count)
        report_add_note(report, "The selection meets no start of an app that finished.");
    return !progress_cancelled(request->progress) || fail(error, "cancelled");
}

const View launches_view = {
    .name = "launches",
    .help = "starts of Android apps: kind, phases and the main thread's time",
    VIEW_ROWS("launch", columns),
    .applies = has_launches,
    .build = build,
};
