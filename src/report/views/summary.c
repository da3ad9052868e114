/* `report summary`: where the time went, on one screen. */
#include "analysis/calls/origin.h"
#include "analysis/task_names.h"
#include "analysis/timeline/activity.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "model/units.h"
#include "report/table/weight_table.h"
#include "report/view.h"
#include "report/views/findings.h"
#include "report/write/text.h"
#include "symbols/names.h"

enum {
    TOP_FINDINGS = 3,
    TOP_THREADS = 4,
    TOP_FUNCTIONS = 7,
    TOP_SHARES = 5,
    THREAD_WIDTH = 24,
    SHARE_WIDTH = 7,
    FIGURE_WIDTH = 11,
    LABEL_WIDTH = 15,
    PATH_NAME_WIDTH = 30,
    PATH_LINES = 2,
    LEAST_WIDTH = 60,
};

typedef struct {
    Report *report;
    const CallTree *tree;
    const Trace *trace;
    size_t width;
    bool ascii;
    const char *ellipsis;
} Summary;

static double share_of(const Summary *self, const Weight *weight)
{
    return units_share(weight->value, self->tree->measures[0].sum.value);
}

static Table *add_top(Summary *self, Grouping grouping, const char *key, size_t count)
{
    Table *table = weight_table_unsorted(self->tree, grouping);
    table_sort_top(table, WEIGHT_TABLE_MAIN_COLUMN, false, count);
    table->key = key;
    table->data_only = key != NULL;
    report_add_table(self->report, table);
    return table;
}

static Figure axis_point(const TraceFacts *facts, int64_t time, int64_t step)
{
    return facts->has_no_clock
               ? units_percent(MIN(units_share(time - facts->start, facts->end - facts->start), 1))
               : units_time(time - facts->start, step);
}

static void add_time_axis(Summary *self, size_t threads, Interval bounds, size_t cells)
{
    Buffer *text = &self->report->heading;
    const int64_t step = (bounds.end - bounds.start) / 100;
    const size_t start = text->count;
    report_tell(self->report, "thread_count", CELL_AMOUNT, UNIT_COUNT,
                INTEGER_CELL((int64_t)threads));
    buffer_printf(text, "%s thread%s", units_count((int64_t)threads).text, threads == 1 ? "" : "s");
    if (self->trace->facts.has_time) {
        report_tell(self->report, "activity_start", CELL_TIME, UNIT_NANOSECONDS,
                    INTEGER_CELL(bounds.start));
        report_tell(self->report, "activity_end", CELL_TIME, UNIT_NANOSECONDS,
                    INTEGER_CELL(bounds.end));
        text_pad(text, start, THREAD_WIDTH + SHARE_WIDTH + 2);
        const Figure end = axis_point(&self->trace->facts, bounds.end, step);
        buffer_printf(text, "%s", axis_point(&self->trace->facts, bounds.start, step).text);
        text_pad(text, start, THREAD_WIDTH + SHARE_WIDTH + 2 + cells - strlen(end.text));
        buffer_printf(text, "%s", end.text);
    }
    buffer_add_char(text, '\n');
}

static void add_thread_name(Summary *self, const TallyKey *key, Buffer *text)
{
    const int64_t tid = key->id == NO_ID ? NO_NUMBER : self->trace->threads.at[key->id].tid;
    char number[24] = "";
    int64_t named;
    if (tid != NO_NUMBER && !(text_to_int(key->name, &named) && named == tid))
        snprintf(number, sizeof number, "%s%lld", key->name.size ? " " : "", (long long)tid);
    const Text label = key->id == NO_ID ? key->name : task_thread_label(self->trace, key->id);
    const Text name = label.size || *number ? label : TEXT("(no name)");
    const size_t start = text->count;
    cell_format(&(TableColumn){ .type = CELL_TEXT }, TEXT_CELL(name), THREAD_WIDTH - strlen(number),
                self->ascii, text);
    buffer_add(text, text_of(number));
    text_pad(text, start, THREAD_WIDTH);
}

/* Draws a thread's row of activity, and keeps it in the table of those. */
static void add_activity(Summary *self, Table *activity, ThreadId thread, TimeAxis axis)
{
    Buffer *text = &self->report->heading;
    buffer_add(text, TEXT("  "));
    const size_t start = text->count;
    activity_describe(text, self->trace, self->tree->measures[0].metric, thread, axis, self->ascii);
    table_add_row(activity,
                  (Cell[]){ cell_of_number(self->trace->threads.at[thread].tid),
                            TEXT_CELL(table_keep(activity, text_from(buffer_text(text), start))) });
}

static void add_threads(Summary *self)
{
    const Table *table = add_top(self, GROUP_THREADS, "threads", TOP_THREADS);
    if (table->row_count < (self->trace->facts.has_time ? 1 : 2))
        return;
    const Tally *threads = weight_table_tally(table);
    const Scope *scope = &self->tree->scope;
    const Interval bounds =
        scope->all_time ? activity_span(self->trace, self->tree->measures[0].metric, scope->bounds)
                        : scope->bounds;
    const size_t cells = self->width - THREAD_WIDTH - SHARE_WIDTH - 2;
    Buffer *text = &self->report->heading;
    buffer_add_char(text, '\n');
    add_time_axis(self, table->row_count, bounds, cells);
    Table *activity = table_new("activity", NULL);
    table_add_column(activity, (TableColumn){ "tid", .type = CELL_INTEGER });
    table_add_column(activity, (TableColumn){ "cells", .type = CELL_TEXT });
    activity->data_only = true;
    report_add_table(self->report, activity);
    for (size_t position = 0; position < table_position_count(table); position++) {
        const size_t row = table_row(table, position);
        const TallyKey *key = &threads->keys.at[row];
        add_thread_name(self, key, text);
        buffer_printf(text, "%*s", SHARE_WIDTH,
                      units_percent(share_of(self, tally_total(threads, row))).text);
        if (self->trace->facts.has_time && key->id != NO_ID && bounds.start < bounds.end)
            add_activity(self, activity, key->id,
                         time_axis_of(bounds.start, bounds.end, (int)cells));
        buffer_add_char(text, '\n');
    }
}

/* Returns where the line starts. */
static size_t add_label(Summary *self, const char *label)
{
    const size_t start = self->report->closing.count;
    buffer_printf(&self->report->closing, "%-*s", LABEL_WIDTH, label);
    return start;
}

static size_t room_left(const Summary *self, size_t line_start)
{
    const size_t used = utf8_width(text_from(buffer_text(&self->report->closing), line_start));
    return self->width - MIN(used, self->width);
}

static size_t path_name_width(const Summary *self, BranchId branch, Buffer *name)
{
    const FunctionId function = outline_branch(self->report->outline, branch).function;
    buffer_cut(name, 0);
    name_shorten(name, call_tree_function(self->tree, function).name, PATH_NAME_WIDTH,
                 self->ellipsis);
    return utf8_width(buffer_text(name)) + strlen(" > ");
}

/* Where the path is too long, its end matters most. */
static size_t first_shown(const Summary *self, const IdColumn *path, size_t room, Buffer *name)
{
    size_t first = path->count;
    for (size_t lines = 1, used = 0; first > 0; first--) {
        const size_t cells = path_name_width(self, path->at[first - 1], name);
        if (used + cells > room && lines++ == PATH_LINES)
            break;
        used = used + cells > room ? cells : used + cells;
    }
    return first;
}

static void describe_path(Summary *self, const IdColumn *path)
{
    const size_t room = self->width - LABEL_WIDTH - FIGURE_WIDTH;
    Buffer name = { 0 }, *text = &self->report->closing;
    const size_t first = first_shown(self, path, room, &name);
    add_label(self, self->tree->compared ? "Most changed" : "Heaviest path");
    buffer_add(text, text_of(first ? self->ellipsis : ""));
    for (size_t i = first, used = 0; i < path->count; i++) {
        const size_t cells = path_name_width(self, path->at[i], &name);
        if (used + cells > room)
            buffer_printf(text, "\n%*s", LABEL_WIDTH - 1, "");
        used = used + cells > room ? cells : used + cells;
        buffer_printf(text, "%s%s", !i ? "" : self->ascii ? " > " : " › ", buffer_string(&name));
    }
    const Weight *weight = outline_total(self->report->outline, *column_last(path));
    const Figure figure = self->tree->compared
                              ? units_change(wrapping_subtract(weight[0].value, weight[1].value),
                                             self->tree->measures[0].unit)
                              : units_percent(share_of(self, weight));
    buffer_printf(text, "  %s\n", figure.text);
    buffer_free(&name);
}

/* The path ends where its last function matters more than anything that it calls. */
static void add_heaviest_path(Summary *self)
{
    Outline *outline = self->report->outline = outline_new(self->tree, false);
    Table *table = outline_table(outline);
    BranchId branch = outline_first_sight(outline);
    table->row_count = outline_branch(outline, branch).depth;
    column_resize(&table->order, table->row_count);
    for (size_t i = table->row_count; i-- > 0; branch = outline_branch(outline, branch).parent)
        table->order.at[i] = branch;
    table->key = "path";
    table->data_only = true;
    report_add_table(self->report, table);
    if (table->row_count > 1)
        describe_path(self, &table->order);
}

/* False if the function has no lines. */
static bool add_hot_line(Summary *self, FunctionId function)
{
    SourceListing listing = source_listing(self->tree, function);
    const size_t row = listing.hottest_row;
    const bool has_line = row < listing.lines.keys.count && tally_self(&listing.lines, row)->value;
    if (has_line) {
        const uint32_t line = listing.lines.keys.at[row].line;
        const bool is_quoted = !listing.text->changed && line <= listing.text->line_count;
        const Text source = is_quoted ? text_trim(listing.text->lines[line - 1]) : TEXT("");
        const double share = share_of(self, tally_self(&listing.lines, row));
        Report *report = self->report;
        report_tell_text(report, "hot_file", listing.path);
        report_tell(report, "hot_file_changed", CELL_BOOL, UNIT_COUNT,
                    INTEGER_CELL(listing.text->changed));
        report_tell(report, "hot_line", CELL_INTEGER, UNIT_COUNT, INTEGER_CELL(line));
        report_tell(report, "hot_share", CELL_SHARE, UNIT_COUNT, REAL_CELL(share));
        report_tell(report, "hot_source", CELL_TEXT, UNIT_COUNT, cell_of_text(source));

        Buffer *text = &report->closing;
        const size_t start = add_label(self, "Hot line");
        cell_format(&(TableColumn){ .type = CELL_PATH }, TEXT_CELL(text_base_name(listing.path)),
                    PATH_NAME_WIDTH, self->ascii, text);
        buffer_printf(text, ":%u  %s%s", line, units_percent(share).text,
                      listing.text->changed ? "  (the file has changed)"
                      : is_quoted           ? "  "
                                            : "");
        cell_format(&(TableColumn){ .type = CELL_TEXT }, TEXT_CELL(source), room_left(self, start),
                    self->ascii, text);
        buffer_add_char(text, '\n');
    }
    source_listing_free(&listing);
    return has_line;
}

static void add_breakdown(Summary *self, Grouping grouping, const char *key, const char *label)
{
    const Table *table = add_top(self, grouping, key, TOP_SHARES);
    if (table->row_count < 2 || self->tree->compared)
        return;
    const Tally *tally = weight_table_tally(table);
    Buffer *text = &self->report->closing;
    const size_t start = add_label(self, label);
    for (size_t position = 0; position < table_position_count(table); position++) {
        const size_t row = table_row(table, position);
        const Text name = tally->keys.at[row].name;
        if (position && (!tally_self(tally, row)->value ||
                         utf8_width(name) + SHARE_WIDTH + 2 > room_left(self, start)))
            break;
        buffer_add(text, position ? TEXT(", ") : TEXT(""));
        cell_format(&(TableColumn){ .type = CELL_TEXT }, TEXT_CELL(name),
                    room_left(self, start) - SHARE_WIDTH, self->ascii, text);
        buffer_printf(text, " %s", units_percent(share_of(self, tally_self(tally, row))).text);
    }
    buffer_add_char(text, '\n');
}

static void add_lag(Summary *self)
{
    const Cadence cadence = cadence_of(self->tree);
    if (!cadence.samples)
        return;
    Report *report = self->report;
    report_tell(report, "mean_lag", CELL_AMOUNT, UNIT_NANOSECONDS,
                INTEGER_CELL(round_to_int(cadence.mean_lag * 1e6)));
    report_tell(report, "max_lag", CELL_AMOUNT, UNIT_NANOSECONDS,
                INTEGER_CELL(round_to_int(cadence.max_lag * 1e6)));
    report_tell(report, "max_lag_at", CELL_TIME, UNIT_NANOSECONDS,
                INTEGER_CELL(cadence.max_lag_at));
    add_label(self, "Event lag");
    buffer_printf(&self->report->closing, "%s on average, %s at most, at %s\n",
                  units_milliseconds(cadence.mean_lag).text,
                  units_milliseconds(cadence.max_lag).text,
                  units_time(cadence.max_lag_at - self->trace->facts.start, 1000000).text);
}

static void add_other_metrics(Summary *self)
{
    Buffer names = { 0 };
    for (MetricId id = 0; id < self->trace->metrics.count && names.count < 4 * self->width; id++) {
        const Metric *metric = &self->trace->metrics.at[id];
        if (metric->count && id != self->tree->measures[0].metric)
            buffer_printf(&names, "%s%s", names.count ? ", " : "",
                          trace_string(self->trace, metric->name));
    }
    if (names.count) {
        report_tell_text(self->report, "other_metrics", buffer_text(&names));
        const size_t start = add_label(self, "Other metrics");
        cell_format(&(TableColumn){ .type = CELL_TEXT }, TEXT_CELL(buffer_text(&names)),
                    room_left(self, start), self->ascii, &self->report->closing);
        buffer_add_char(&self->report->closing, '\n');
    }
    buffer_free(&names);
}

/* Where nothing has a weight, what the threads did takes the place of the functions. */
static bool add_thread_states(const ViewRequest *request, Report *report, Error *error)
{
    const size_t notes = report->notes.count;
    if (!states_view.build(request, report, error))
        return false;
    report->notes.count = notes;
    Table *table = *column_last(&report->tables);
    table->key = "thread_states";
    table_sort_top(table, table_find_column(table, "running"), false,
                   request->style.limit ? request->style.limit : TOP_FUNCTIONS);
    return true;
}

static void mention_minor_warnings(Summary *self)
{
    size_t count = 0;
    const char *message = NULL;
    for (size_t i = 0; i < self->trace->warnings.count; i++)
        if (self->trace->warnings.at[i].severity == WARNING_NOTE && !count++)
            message = trace_string(self->trace, self->trace->warnings.at[i].message);
    if (count == 1)
        report_add_note(self->report, "%s", message);
    else if (count)
        report_add_note(self->report, "%s; `report info` has %zu more", message, count - 1);
}

static FunctionId function_in_row(const Table *functions, size_t row)
{
    return weight_table_tally(functions)->keys.at[table_row(functions, row)].function;
}

/* A runtime's compiler and collector can outweigh each of the user's functions. */
static void add_first_hot_line(Summary *self, const Table *functions)
{
    for (size_t i = 0; i < MIN(functions->row_count, TOP_FUNCTIONS); i++)
        if (add_hot_line(self, function_in_row(functions, i)))
            return;
    const Tally *tally = weight_table_tally(functions);
    FunctionId own = NO_ID;
    int64_t most = 0;
    for (size_t row = 0; row < tally->keys.count; row++) {
        const FunctionId function = tally->keys.at[row].function;
        if (tally_self(tally, row)->value > most &&
            origin_at_hand(self->tree->profile, function) == ORIGIN_OWN) {
            own = function;
            most = tally_self(tally, row)->value;
        }
    }
    if (own != NO_ID)
        add_hot_line(self, own);
}

static bool build_summary(const ViewRequest *request, Report *report, Error *error)
{
    const CallTree *tree = report_add_tree(request, report, error);
    if (!tree)
        return false;
    const OutputStyle *style = &request->style;
    Summary self = { report,
                     tree,
                     tree->profile->trace,
                     MAX(style->width, LEAST_WIDTH),
                     style->ascii,
                     style->ascii ? ".." : "…" };
    const Table *functions =
        add_top(&self, GROUP_FUNCTIONS, NULL, style->limit ? style->limit : TOP_FUNCTIONS);
    const FunctionId hottest = functions->row_count ? function_in_row(functions, 0) : NO_ID;
    findings_add_first(request, report, TOP_FINDINGS);
    if (tree->measures[0].metric == NO_ID && self.trace->states.ts.count &&
        !add_thread_states(request, report, error))
        return false;
    add_threads(&self);
    add_heaviest_path(&self);
    if (self.trace->samples.stack.count)
        add_first_hot_line(&self, functions);
    add_breakdown(&self, GROUP_CATEGORIES, "categories", "Categories");
    add_breakdown(&self, GROUP_STATES, "states", "States");
    if (self.trace->facts.has_lag)
        add_lag(&self);
    add_other_metrics(&self);

    report_advise(report);
    if (hottest != NO_ID && self.trace->samples.stack.count)
        report_add_function_advice(report, tree, hottest);
    mention_minor_warnings(&self);
    return true;
}

const View summary_view = { "summary",
                            "one screen: findings, threads over time, top functions, hot line",
                            .build = build_summary };
