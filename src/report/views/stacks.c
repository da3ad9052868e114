/* `report stacks`, and so `tracepane stacks`: where each thread is, and which locks hold it up. */
#include "analysis/calls/origin.h"
#include "analysis/last_stacks.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "model/units.h"
#include "report/views/findings.h"
#include "report/write/text.h"

enum { INDENT = 4, NAMED_THREADS = 8, NAME_WIDTH = 36 };

static const TableColumn columns[] = {
    { "stack", "Stack", .type = CELL_INTEGER }, { "threads", "Threads", .type = CELL_AMOUNT },
    { "state", "State", .type = CELL_TEXT },    { "name", "Function", .type = CELL_NAME },
    { "file", "File", .type = CELL_PATH },      { "line", "Line", .type = CELL_INTEGER },
    { "who", "Who", .type = CELL_TEXT },
};

static const TableColumn frame_columns[] = {
    { "stack", "Stack", .type = CELL_INTEGER },  { "depth", "Depth", .type = CELL_INTEGER },
    { "name", "Function", .type = CELL_NAME },   { "file", "File", .type = CELL_PATH },
    { "line", "Line", .type = CELL_INTEGER },    { "object", "Object", .type = CELL_TEXT },
    { "inlined", "Inlined", .type = CELL_BOOL }, { "kernel", "Kernel", .type = CELL_BOOL },
};

static const TableColumn thread_columns[] = {
    { "stack", "Stack", .type = CELL_INTEGER },
    { "pid", "Pid", .type = CELL_INTEGER },
    { "tid", "Tid", .type = CELL_INTEGER },
    { "name", "Thread", .type = CELL_TEXT },
    { "waited", "Waited", CELL_AMOUNT, .unit = UNIT_NANOSECONDS },
    { "began_before", "And before", .type = CELL_BOOL },
};

typedef struct {
    const CallTree *tree;
    LastStacks stacks;
} Shown;

static Cell name_cell(const CallTree *tree, Frame frame)
{
    const Function *function = symbols_function(tree->profile->symbols, frame.function);
    return (Cell){ .text = function->name, .place_size = function->place_size };
}

static Cell file_cell(const CallTree *tree, Frame frame)
{
    return cell_of_text(symbols_file_path(tree->profile->symbols, frame.file));
}

static Cell line_cell(Frame frame)
{
    return cell_of_number(frame.line ? frame.line : NO_NUMBER);
}

/* The innermost of the user's own, or else the innermost outside the kernel. */
static Frame telling_frame(const CallTree *tree, const StackGroup *group)
{
    for (size_t i = group->kernel_count; i < group->lines.count; i++)
        if (origin_of(tree->profile, group->lines.at[i].function) == ORIGIN_OWN)
            return group->lines.at[i];
    return group->kernel_count < group->lines.count ? group->lines.at[group->kernel_count]
                                                    : (Frame){ .function = NO_ID };
}

/* "worker 12, 13, 14, logger 15 and 9 more" */
static void name_threads(Buffer *text, const Trace *trace, const StackGroup *group)
{
    StringId last = 0;
    for (size_t i = 0; i < MIN(group->threads.count, NAMED_THREADS); i++) {
        const ThreadId id = group->threads.at[i].thread;
        const Thread *thread = &trace->threads.at[id];
        buffer_add(text, text_of(i ? ", " : ""));
        if (last && thread->name == last && thread->tid != NO_NUMBER)
            buffer_printf(text, "%lld", (long long)thread->tid);
        else
            task_name_thread(text, trace, id, true);
        last = thread->name;
    }
    if (group->threads.count > NAMED_THREADS)
        buffer_printf(text, " and %s more",
                      units_count((int64_t)group->threads.count - NAMED_THREADS).text);
}

/* ---- Tables ---- */

static Lead lead_of(const void *data, size_t row)
{
    const Shown *shown = data;
    const StackGroup *group = &shown->stacks.groups.at[row];
    const Frame frame = telling_frame(shown->tree, group);
    Lead lead = lead_to_code(frame.function, frame.line);
    IdColumn threads = { 0 };
    for (size_t i = 0; i < group->threads.count; i++)
        column_push(&threads, group->threads.at[i].thread);
    const Trace *trace = shown->tree->profile->trace;
    selection_set_metric(&lead.narrowing, shown->tree->measures[0].name.at);
    selection_add_threads(&lead.narrowing, trace, threads.at, threads.count);
    column_free(&threads);
    return lead;
}

static void release(void *data)
{
    last_stacks_free(&((Shown *)data)->stacks);
    free(data);
}

static Table *add_table(Report *report, const char *key, const TableColumn *list, size_t count)
{
    Table *table = table_new(key, NULL);
    table->data_only = true;
    table_add_columns(table, list, count);
    report_add_table(report, table);
    return table;
}

static void add_group(Table *table, const CallTree *tree, const StackGroup *group, Cell number)
{
    const Frame frame = telling_frame(tree, group);
    Buffer who = { 0 };
    name_threads(&who, tree->profile->trace, group);
    table_add_row(table, (Cell[]){ number, INTEGER_CELL((int64_t)group->threads.count),
                                   TEXT_CELL(text_of(group->state)),
                                   frame.function == NO_ID ? MISSING_CELL : name_cell(tree, frame),
                                   file_cell(tree, frame), line_cell(frame),
                                   TEXT_CELL(table_keep(table, buffer_text(&who))) });
    buffer_free(&who);
}

static void add_frames(Table *table, const CallTree *tree, const StackGroup *group, Cell number)
{
    for (size_t i = 0; i < group->lines.count; i++) {
        const Frame frame = group->lines.at[i];
        table_add_row(
            table, (Cell[]){ number, INTEGER_CELL((int64_t)i), name_cell(tree, frame),
                             file_cell(tree, frame), line_cell(frame),
                             cell_of_text(call_tree_function(tree, frame.function).object),
                             INTEGER_CELL(frame.inlined), INTEGER_CELL(i < group->kernel_count) });
    }
}

static void add_threads(Table *table, const Trace *trace, const StackGroup *group, Cell number)
{
    for (size_t i = 0; i < group->threads.count; i++) {
        const LastPlace place = group->threads.at[i];
        const Thread *thread = &trace->threads.at[place.thread];
        const int64_t pid =
            thread->process == NO_ID ? NO_NUMBER : trace->processes.at[thread->process].pid;
        table_add_row(table,
                      (Cell[]){ number, cell_of_number(pid), cell_of_number(thread->tid),
                                cell_of_text(trace_text(trace, thread->name)),
                                cell_of_number(place.waited), INTEGER_CELL(place.began_before) });
    }
}

/* Takes over the stacks. */
static void add_tables(Report *report, const CallTree *tree, LastStacks stacks)
{
    static const TableSource source = { .release = release, .lead = lead_of };
    Shown *shown = ALLOC(Shown, 1);
    *shown = (Shown){ tree, stacks };
    Table *groups = add_table(report, NULL, columns, COUNT_OF(columns));
    Table *frames = add_table(report, "frames", frame_columns, COUNT_OF(frame_columns));
    Table *threads = add_table(report, "threads", thread_columns, COUNT_OF(thread_columns));
    table_set_source(groups, &source, shown, 0);
    for (size_t i = 0; i < stacks.groups.count; i++) {
        const Cell number = INTEGER_CELL((int64_t)i + 1);
        add_group(groups, tree, &stacks.groups.at[i], number);
        add_frames(frames, tree, &stacks.groups.at[i], number);
        add_threads(threads, tree->profile->trace, &stacks.groups.at[i], number);
    }
}

/* ---- Text ---- */

static void tell_title(Buffer *out, const Trace *trace, const StackGroup *group, size_t width)
{
    bool is_throughout = true;
    for (size_t i = 0; i < group->threads.count; i++)
        is_throughout &= group->threads.at[i].began_before;
    Buffer title = { 0 };
    buffer_printf(&title, "%s thread%s %s%s: ", units_count((int64_t)group->threads.count).text,
                  group->threads.count == 1 ? "" : "s", group->state,
                  is_throughout ? " throughout" : "");
    name_threads(&title, trace, group);
    buffer_add(out, text_of(out->count ? "\n" : ""));
    text_wrap(out, buffer_text(&title), 0, width);
    buffer_free(&title);
}

/* They are many and mostly alike, so they share lines. */
static void tell_kernel(Buffer *out, const CallTree *tree, const StackGroup *group, size_t width)
{
    Buffer names = { 0 };
    for (size_t i = 0; i < group->kernel_count; i++) {
        buffer_add(&names, text_of(i ? " < " : "kernel: "));
        buffer_add(&names, name_cell(tree, group->lines.at[i]).text);
    }
    if (names.count) {
        buffer_printf(out, "%*s", INDENT, "");
        text_wrap(out, buffer_text(&names), INDENT, width);
    }
    buffer_free(&names);
}

/* Names are never cut: they get pasted into searches and reports. */
static void tell_frame(Buffer *out, const CallTree *tree, Frame frame, size_t repeats)
{
    const FunctionInfo function = call_tree_function(tree, frame.function);
    const Text file = text_base_name(symbols_file_path(tree->profile->symbols, frame.file));
    const Text place = frame.line && file.size ? file : function.object;
    buffer_printf(out, "%*s", INDENT, "");
    const size_t start = out->count;
    utf8_add_safe(out, function.name);
    if (place.size && !function.unknown && !(function.flags & LOCATION_MARK)) {
        text_pad(out, start, NAME_WIDTH);
        buffer_add(out, TEXT("  "));
        utf8_add_safe(out, place);
    }
    if (frame.line && file.size)
        buffer_printf(out, ":%u", frame.line);
    if (repeats > 1)
        buffer_printf(out, "  (%zu times)", repeats);
    buffer_add_char(out, '\n');
}

static bool is_same(Frame a, Frame b)
{
    return a.function == b.function && a.file == b.file && a.line == b.line;
}

static void tell_group(Buffer *out, const CallTree *tree, const StackGroup *group, size_t width)
{
    const Frame *lines = group->lines.at;
    tell_title(out, tree->profile->trace, group, width);
    tell_kernel(out, tree, group, width);
    for (size_t i = group->kernel_count, end; i < group->lines.count; i = end) {
        for (end = i + 1; end < group->lines.count && is_same(lines[end], lines[i]);)
            end++;
        tell_frame(out, tree, lines[i], end - i);
    }
}

/* ---- The view ---- */

/* The reader's mere notes matter where a stack has a gap, for they say why. */
static void add_warnings(Report *report, const CallTree *tree, const LastStacks *stacks)
{
    const Trace *trace = tree->profile->trace;
    bool has_gap = false;
    for (size_t i = 0; i < stacks->groups.count; i++) {
        const StackGroup *group = &stacks->groups.at[i];
        has_gap |=
            !group->lines.count ||
            call_tree_function(tree, column_last(&group->lines)->function).flags & LOCATION_MARK;
    }
    for (size_t i = 0; i < trace->warnings.count; i++)
        if (has_gap || trace->warnings.at[i].severity != WARNING_NOTE)
            report_add_note(report, "%s", trace_string(trace, trace->warnings.at[i].message));
}

static bool has_wall_time(const Trace *trace, Error *error)
{
    return trace_metric_that(trace, MEASURES_THREAD_TIME) != NO_ID ||
           fail(error, "this recording does not say where threads wait%s%s",
                REMEDY_ARG(trace, LACK_SCHEDULING));
}

static bool build(const ViewRequest *request, Report *report, Error *error)
{
    const Trace *trace = request->profile->trace;
    Selection selection = selection_copy(request->selection);
    const Metric *wall = &trace->metrics.at[trace_metric_that(trace, MEASURES_THREAD_TIME)];
    selection_set_metric(&selection, trace_string(trace, wall->name));
    selection.invert = false;
    const CallTree *tree = report->tree = report->own_tree =
        call_tree_new(request->profile, &selection, request->progress, error);
    selection_free(&selection);
    if (!tree)
        return false;
    const LastStacks stacks = last_stacks_of(tree);
    add_tables(report, tree, stacks);
    findings_add_kinds(request, report, "deadlock lock standstill");
    const size_t limit = request->style.limit ? request->style.limit : SIZE_MAX;
    for (size_t i = 0; request->style.format == OUTPUT_TEXT && i < MIN(stacks.groups.count, limit);
         i++)
        tell_group(&report->heading, tree, &stacks.groups.at[i], text_width(&request->style));
    if (!stacks.groups.count)
        report_add_note(
            report,
            "all threads have ended; in a recording, --time ..END chooses an earlier moment");
    add_warnings(report, tree, &stacks);
    report_advise_on_symbols(report, tree);
    return true;
}

const View stacks_view = {
    .name = "stacks",
    .help = "where each thread is at the end, with like stacks grouped",
    VIEW_ROWS("stack", columns),
    .named = NAMES_FUNCTION,
    .applies = has_wall_time,
    .build = build,
};
