/* `tracepane report`: builds a view, and sorts and prints it. */
#include "analysis/calls/tally.h"
#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "cli/command.h"
#include "cli/gate.h"
#include "model/units.h"

static const Flag FLAGS[] = {
    { "table", 0, "NAME", "print only this table of a view that has several" },
    { "fail-above", 0, "PERCENT", "exit with status 3 if the total grew more than this" },
    { 0 },
};

static Status refuse_column(const Table *table, const char *key)
{
    Buffer keys = { 0 };
    for (size_t i = 0; i < table->columns.count; i++)
        if (!(table->columns.at[i].flags & COLUMN_SHOWN_ONLY))
            buffer_printf(&keys, "%s%s", keys.count ? ", " : "", table->columns.at[i].key);
    command_fail(STATUS_USAGE, "--sort %s: the columns are %s", key, buffer_string(&keys));
    buffer_free(&keys);
    return STATUS_USAGE;
}

static Status sort_table(Table *table, const char *value)
{
    const bool reversed = *value == '-';
    const size_t column = table_find_column(table, value + reversed);
    if (column == NO_ID)
        return refuse_column(table, value);
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->columns.at[i].flags & COLUMN_INDENTED)
            return command_fail(STATUS_USAGE, "--sort: the rows of a tree have their own order");
    table_sort(table, column, reversed);
    return STATUS_OK;
}

static Status refuse_table(const Report *report, const char *key)
{
    Buffer keys = { 0 };
    for (size_t i = 0; i < report->tables.count; i++)
        buffer_printf(&keys, "%s%s", i ? ", " : "",
                      report->tables.at[i]->key ? report->tables.at[i]->key : "rows");
    command_fail(STATUS_USAGE, "--table %s: this view has %s", key, buffer_string(&keys));
    buffer_free(&keys);
    return STATUS_USAGE;
}

static Status arrange(const Options *options, const OutputStyle *style, Report *report)
{
    Table *table = report->tables.count ? report->tables.at[0] : NULL;
    if (style->table && !(table = report_find_table(report, style->table)))
        return refuse_table(report, style->table);
    const char *sort = flag_value(&options->flags, "sort");
    return sort && table ? sort_table(table, sort) : STATUS_OK;
}

static void note_other_matches(Report *report, Pattern pattern)
{
    enum { NAMED = 3 };
    const CallTree *tree = report->tree;
    const FunctionId shown = call_tree_find_function(tree, pattern.text, TEXT(""));
    Tally functions = tally_functions(tree);
    Buffer names = { 0 };
    size_t count = 0;
    for (size_t row = 0; row < functions.keys.count; row++) {
        const FunctionId function = functions.keys.at[row].function;
        const Text name = call_tree_function(tree, function).name;
        if (function != shown && pattern_matches_function(pattern, name) && count++ < NAMED) {
            buffer_add(&names, text_of(count > 1 ? ", " : ""));
            flag_quote(&names, name);
        }
    }
    if (count > NAMED)
        buffer_printf(&names, " and %zu more", count - NAMED);
    if (count)
        report_add_note(report, "%.*s also matches %s: give --function such a name to see another",
                        TEXT_ARG(pattern.text), buffer_string(&names));
    buffer_free(&names);
    tally_free(&functions);
}

static Status finish(const Options *options, const OutputStyle *style, Report *report)
{
    const char *threshold = flag_value(&options->flags, "fail-above");
    if (threshold && !(report->tree && report->tree->compared))
        return command_fail(STATUS_USAGE, "--fail-above: `%s` compares nothing", report->view);
    const Status status = arrange(options, style, report);
    if (status != STATUS_OK)
        return status;
    const char *function =
        options_view_takes_function(options) ? flag_value(&options->flags, "function") : NULL;
    PatternPath path = function ? pattern_path(text_of(function)) : (PatternPath){ 0 };
    for (size_t i = 0; i < path.count; i++)
        note_other_matches(report, path.at[i]);
    column_free(&path);
    report_write(report, style, stdout);
    if (style->format == OUTPUT_TSV || style->format == OUTPUT_CSV)
        for (size_t i = 0; i < report->notes.count; i++)
            command_fail(STATUS_OK, "%s", report->notes.at[i].at);
    return threshold ? gate_judge(report->tree, threshold) : STATUS_OK;
}

Status command_print_report(const Options *options, Profile *profile, const View *view)
{
    ViewRequest request = { profile, &options->selection, &options->flags,
                            .style = options->style };
    request.style.table = flag_value(&options->flags, "table");
    Report report;
    Error error;
    const Trace *trace = profile->trace;
    const Status status =
        view_build(view, &request, &report, &error)
            ? finish(options, &request.style, &report)
            : command_fail(STATUS_BAD_INPUT, "%s: %s",
                           trace_string(trace, trace->inputs.count ? trace->inputs.at[0].path : 0),
                           error.message);
    report_free(&report);
    return status;
}

/* What is wrong with the call should not wait for a long load. */
static Status check_call(const Options *options)
{
    const View *view = options->view;
    if (!view)
        return command_fail(STATUS_USAGE,
                            "report needs a view; `tracepane help report` lists them");
    if (view->required && !flag_value(&options->flags, view->required))
        return command_fail(STATUS_USAGE, "report %s needs --%s", view->name, view->required);
    for (size_t i = 0; i < options->flags.count; i++) {
        const FlagValue *given = &options->flags.at[i];
        double share;
        if (text_is(text_of(given->flag->argument), "PERCENT") &&
            !share_parse(text_of(given->value), &share))
            return command_fail(STATUS_USAGE, "--%s %s: expected a percentage such as 5%%",
                                given->flag->name, given->value);
    }
    if (flag_value(&options->flags, "fail-above") && !options->base.count &&
        !options->selection.base_time)
        return command_fail(STATUS_USAGE, "--fail-above needs --base or --base-time");
    return STATUS_OK;
}

static Status run_report(Options *options)
{
    Status status = check_call(options);
    if (status != STATUS_OK)
        return status;
    Profile *profile = options_load(options, options->operands.at, options->operands.count);
    if (!profile)
        return STATUS_BAD_INPUT;
    status = command_print_report(options, profile, options->view);
    profile_free(profile);
    return status;
}

const Command report_command = { "report", "VIEW FILE...", "print one view", FLAGS,
                                 .run = run_report };
