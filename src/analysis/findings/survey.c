/* Runs the rules, and ranks what they find. */
#include "analysis/findings/survey.h"

#include <float.h>
#include <math.h>

#include "base/alloc.h"
#include "symbols/names.h"

enum { NAME_CELLS = 48 };

#define LIST_RULE(name) name##_rule,
static void (*const LIST[])(Survey *survey) = { RULES(LIST_RULE) };

const CallTree *survey_tree(Survey *survey, MetricId metric)
{
    if (metric == survey->tree->measures[0].metric && !survey->tree->flat)
        return survey->tree;
    for (size_t i = 0; i < survey->other_trees.count; i++)
        if (survey->other_trees.at[i]->measures[0].metric == metric)
            return survey->other_trees.at[i];
    Selection selection = selection_copy(&survey->tree->selection);
    selection_set_metric(&selection,
                         trace_string(survey->trace, survey->trace->metrics.at[metric].name));
    Error error;
    CallTree *tree = call_tree_new(survey->profile, &selection, survey->progress, &error);
    selection_free(&selection);
    if (tree)
        column_push(&survey->other_trees, tree);
    return tree;
}

__attribute__((format(printf, 2, 0))) static const char *keep(Survey *survey, const char *format,
                                                              va_list arguments)
{
    Buffer text = { 0 };
    buffer_vprintf(&text, format, arguments);
    const char *kept = arena_text(&survey->findings.strings, buffer_text(&text));
    buffer_free(&text);
    return kept;
}

const char *survey_printf(Survey *survey, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep(survey, format, arguments);
    va_end(arguments);
    return text;
}

void survey_add(Survey *survey, Finding finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    finding.text = keep(survey, format, arguments);
    va_end(arguments);
    column_push(&survey->findings.list, finding);
}

const char *survey_name(Survey *survey, Text name)
{
    Buffer shown = { 0 };
    name_shorten(&shown, name, NAME_CELLS, "...");
    const char *kept = survey_printf(survey, "%s", buffer_string(&shown));
    buffer_free(&shown);
    return kept;
}

const char *survey_function(Survey *survey, FunctionId function)
{
    const FunctionInfo info = call_tree_function(survey->tree, function);
    return survey_name(survey, info.unknown ? info.name : name_without_signature(info.name));
}

const char *survey_line(Survey *survey, Frame frame)
{
    const char *function = survey_function(survey, frame.function);
    const Text file = text_base_name(symbols_file_path(survey->profile->symbols, frame.file));
    return file.size && frame.line ? survey_printf(survey, "%s (%s:%u)", function,
                                                   survey_name(survey, file), frame.line)
                                   : function;
}

void survey_lead_metric(const Survey *survey, Lead *lead, MetricId metric)
{
    if (metric != survey->tree->measures[0].metric)
        selection_set_metric(&lead->narrowing,
                             trace_string(survey->trace, survey->trace->metrics.at[metric].name));
}

/* A cost that is no time counts as its share of the time that is selected. */
static double weight_of(const Survey *survey, const Finding *finding)
{
    if (finding->is_aside)
        return -1;
    if (finding->is_fatal)
        return INFINITY;
    if (finding->is_overview)
        return DBL_MAX;
    const Interval bounds = survey->tree->scope.bounds;
    const Measure *measure = &survey->tree->measures[0];
    const int64_t time = survey->trace->facts.has_time       ? bounds.end - bounds.start
                         : measure->unit == UNIT_NANOSECONDS ? measure->sum.value
                                                             : 1;
    /* Where memory is shown, what else was found follows, in its own order. */
    if (measure->unit == UNIT_BYTES && finding->unit == UNIT_NANOSECONDS)
        return -1 / (2 + (double)MAX(finding->cost, 0));
    return finding->unit == UNIT_NANOSECONDS ? (double)finding->cost
                                             : finding->share * (double)time;
}

/* There are few, and those of equal weight keep the order of the rules. */
static void rank(Survey *survey)
{
    Finding *list = survey->findings.list.at;
    for (size_t i = 1; i < survey->findings.list.count; i++) {
        const Finding finding = list[i];
        size_t at = i;
        for (; at > 0 && weight_of(survey, &list[at - 1]) < weight_of(survey, &finding); at--)
            list[at] = list[at - 1];
        list[at] = finding;
    }
}

Findings findings_of(const CallTree *tree, const Progress *progress)
{
    Survey survey = { tree->profile, tree->profile->trace, tree, .progress = progress };
    for (size_t i = 0; i < COUNT_OF(LIST) && !progress_cancelled(progress); i++)
        if ((LIST[i] == change_rule) == tree->compared)
            LIST[i](&survey);
    rank(&survey);
    for (size_t i = 0; i < survey.other_trees.count; i++)
        call_tree_free(survey.other_trees.at[i]);
    column_free(&survey.other_trees);
    return survey.findings;
}

void findings_free(Findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++)
        lead_free(&findings->list.at[i].lead);
    column_free(&findings->list);
    arena_free(&findings->strings);
}
