/* `report waits`: time off the CPU, by kind and by the user's calling line. */
#include "analysis/waits/waits.h"

#include "base/alloc.h"
#include "model/units.h"
#include "report/view.h"

static const TableColumn columns[] = {
    { "time", "Time", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "share", "%", CELL_SHARE, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
    { "kind", "Kind", CELL_TEXT, UNIT_COUNT, 0, 0 },
    { "count", "Count", CELL_AMOUNT, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
    { "longest", "Longest", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_OPTIONAL, 0 },
    { "name", "Function", CELL_NAME, UNIT_COUNT, 0, 0 },
    { "where", "Line", CELL_PATH, UNIT_COUNT, COLUMN_SHOWN_ONLY, 0 },
    { "file", "File", CELL_PATH, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "line", "Line", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "threads", "Threads", CELL_AMOUNT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "who", "Who", CELL_TEXT, UNIT_COUNT, 0, 0 },
};

static const TableColumn kind_columns[] = {
    { "time", "Time", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "share", "%", CELL_SHARE, UNIT_COUNT, 0, 0 },
    { "kind", "Kind", CELL_TEXT, UNIT_COUNT, 0, 0 },
};

static void add_line_step(Selection *selection, Text path, uint32_t line)
{
    Buffer value = { 0 };
    buffer_printf(&value, "%.*s:%u", TEXT_ARG(path), line);
    selection_add_name(selection, STEP_LINE, buffer_text(&value));
    buffer_free(&value);
}

static Lead lead_of(const void *data, size_t row)
{
    const WaitTimes *waits = data;
    const Symbols *symbols = waits->tree->profile->symbols;
    const Frame caller = waits->sites.at[row].caller;
    Lead lead = wait_site_lead(waits, &waits->sites.at[row]);
    if (caller.file && caller.line)
        add_line_step(&lead.narrowing, symbols_file_path(symbols, caller.file), caller.line);
    else if (lead.has_code)
        selection_add_name(&lead.narrowing, STEP_WITH,
                           symbols_function(symbols, caller.function)->name);
    return lead;
}

static RowStyle style_of(const void *data, size_t row)
{
    return (RowStyle){ .dim = ((const WaitTimes *)data)->sites.at[row].kind == WAIT_IDLE };
}

static void release(void *waits)
{
    wait_times_free(waits);
    free(waits);
}

static int64_t total_of(const WaitTimes *waits)
{
    int64_t total = 0;
    for (WaitKind kind = 0; kind < WAIT_KINDS; kind++)
        total = wrapping_add(total, waits->all.time[kind]);
    return total;
}

static void add_site(Table *table, const WaitTimes *waits, const WaitSite *site)
{
    const Profile *profile = waits->tree->profile;
    const Frame caller = site->caller;
    const Text path = symbols_file_path(profile->symbols, caller.file);
    Cell name = MISSING_CELL, where = MISSING_CELL;
    if (caller.function != NO_ID) {
        const Function *function = symbols_function(profile->symbols, caller.function);
        name = (Cell){ .text = function->name, .place_size = function->place_size };
    }
    if (path.size && caller.line)
        where =
            TEXT_CELL(table_printf(table, "%.*s:%u", TEXT_ARG(text_base_name(path)), caller.line));
    Buffer who = { 0 };
    wait_threads_name(&who, profile->trace, &site->threads);
    table_add_row(table, (Cell[]){
                             INTEGER_CELL(site->sum.time),
                             REAL_CELL(units_share(site->sum.time, total_of(waits))),
                             TEXT_CELL(text_of(wait_kind_name(site->kind))),
                             INTEGER_CELL(site->sum.count),
                             cell_of_number(waits->is_sampled || !site->sum.longest.kind
                                                ? NO_NUMBER
                                                : site->sum.longest_time),
                             name,
                             where,
                             cell_of_text(path),
                             cell_of_number(caller.line ? caller.line : NO_NUMBER),
                             INTEGER_CELL((int64_t)site->threads.count),
                             cell_of_text(table_keep(table, buffer_text(&who))),
                         });
    buffer_free(&who);
}

/* Takes over the waits. */
static Table *sites_table(WaitTimes *waits)
{
    static const TableSource source = { .style = style_of, .release = release, .lead = lead_of };
    Table *table = table_new(NULL, NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    table_set_source(table, &source, waits, 0);
    for (size_t i = 0; i < waits->sites.count; i++)
        add_site(table, waits, &waits->sites.at[i]);
    return table;
}

static Table *kinds_table(const WaitTimes *waits)
{
    Table *table = table_new("kinds", "By kind");
    table_add_columns(table, kind_columns, COUNT_OF(kind_columns));
    for (WaitKind kind = 0; kind < WAIT_KINDS; kind++) {
        const int64_t time = waits->all.time[kind];
        if (time)
            table_add_row(table, (Cell[]){ INTEGER_CELL(time),
                                           REAL_CELL(units_share(time, total_of(waits))),
                                           TEXT_CELL(text_of(wait_kind_name(kind))) });
    }
    table_sort(table, 0, false);
    return table;
}

static int group_of(WaitKind kind)
{
    return kind == WAIT_IDLE ? 2 : kind == WAIT_OTHER;
}

/* Idle threads wait longest and matter least, so they come last, after waits that may be idle. */
static void order_sites(Table *table, const WaitTimes *waits)
{
    for (int group = 0; group <= group_of(WAIT_IDLE); group++)
        for (uint32_t row = 0; row < waits->sites.count; row++)
            if (group_of(waits->sites.at[row].kind) == group)
                column_push(&table->order, row);
}

static void add_notes(Report *report, const WaitTimes *waits)
{
    const Trace *trace = waits->tree->profile->trace;
    bool has_code = false;
    for (size_t i = 0; i < waits->sites.count; i++)
        has_code |= waits->sites.at[i].caller.function != NO_ID;
    if (!waits->sites.count)
        report_add_note(report, "Nothing in the selection is known to wait.");
    else if (!has_code)
        report_add_note(report, "Without stacks, most waits cannot be told from idleness%s%s",
                        REMEDY_ARG(trace, LACK_WAIT_STACKS));
}

static bool has_waits(const Trace *trace, Error *error)
{
    return trace_tells_waits(trace) || fail(error, "this recording has no time off the CPU%s%s",
                                            REMEDY_ARG(trace, LACK_SCHEDULING));
}

static bool build(const ViewRequest *request, Report *report, Error *error)
{
    const CallTree *tree = request->tree;
    if (!tree)
        tree = report->own_tree =
            call_tree_new_flat(request->profile, request->selection, request->progress, error);
    if (!tree)
        return false;
    WaitTimes *waits = ALLOC(WaitTimes, 1);
    *waits = wait_times(tree, request->progress);
    report_add_fact(
        report,
        (TableColumn){ "total", "Off the CPU", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_WITH_ZERO, 0 },
        INTEGER_CELL(total_of(waits)));
    Table *sites = sites_table(waits);
    order_sites(sites, waits);
    report_add_table(report, sites);
    report_add_table(report, kinds_table(waits));
    add_notes(report, waits);
    return !progress_cancelled(request->progress) || fail(error, "cancelled");
}

const View waits_view = {
    .name = "waits",
    .help = "time off the CPU, by kind and by calling line",
    VIEW_ROWS("wait", columns),
    .named = NAMES_FUNCTION,
    .applies = has_waits,
    .build = build,
};
