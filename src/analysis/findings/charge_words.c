#include "analysis/findings/charge_words.h"

#include "analysis/calls/comparison.h"
#include "analysis/calls/origin.h"
#include "symbols/names.h"

/* A sentence has room for two names only without the long paths of Go's and Java's packages. */
static const char *short_name(Survey *survey, FunctionId function)
{
    enum { SHORT = 32 };
    const FunctionInfo info = call_tree_function(survey->tree, function);
    const size_t slash = text_find_last(text_head(info.name, text_find_char(info.name, ' ')), '/');
    const Text rest = slash == TEXT_NOT_FOUND ? TEXT("") : text_from(info.name, slash + 1);
    return info.name.size > SHORT && text_find_char(rest, '.') != TEXT_NOT_FOUND &&
                   text_find_char(rest, ' ') == TEXT_NOT_FOUND &&
                   !origin_is_slice(info.profile, info.id)
               ? survey_name(survey, rest)
               : survey_function(survey, function);
}

const char *charged_name(Survey *survey, FunctionId function)
{
    const FunctionInfo info = call_tree_function(survey->tree, function);
    const bool is_one_function = name_without_place(info.name).size < info.name.size;
    if (!info.unknown || is_one_function)
        return short_name(survey, function);
    return survey_printf(survey, "Unnamed code%s%s", info.object.size ? " in " : "",
                         survey_name(survey, info.object));
}

/* The door by which a fault or an interrupt enters the kernel tells nothing. */
static const char *callee_name(Survey *survey, FunctionId callee)
{
    const FunctionInfo info = call_tree_function(survey->tree, callee);
    if (origin_of(info.profile, info.id) == ORIGIN_KERNEL)
        return "the kernel";
    return info.unknown && info.object.size ? survey_name(survey, info.object)
                                            : short_name(survey, callee);
}

const char *charged_place(Survey *survey, const Blame *blame, const Charge *charge)
{
    const Frame frame = charge->line;
    const Text file = text_base_name(symbols_file_path(survey->profile->symbols, frame.file));
    const char *line = survey_printf(survey, "%s%s%u", survey_name(survey, file),
                                     file.size ? ":" : "line ", frame.line);
    if (charge->is_in_callee)
        return survey_printf(survey, ", mostly in %s%s%s", callee_name(survey, charge->callee),
                             frame.line ? ", called at " : "", frame.line ? line : "");
    if (!frame.line)
        return "";
    const bool is_most = units_share(charge->at_line, blame_amount(blame, frame.function)) > 0.5;
    return survey_printf(survey, is_most ? ", mostly at %s" : ", above all at %s", line);
}

const char *charged_total(Survey *survey, const Blame *blame, FunctionId function)
{
    static const double MUCH_MORE = 0.1; /* of the whole */
    const CallTree *tree = blame->tree;
    if (survey->trace->metrics.at[tree->measures[0].metric].flags & METRIC_SLICES)
        return "";
    Weight totals[MAX_MEASURES] = { 0 };
    blame_add_totals(blame, function, totals);
    const char *figures[SIDE_COUNT] = { 0 };
    bool is_more = false;
    for (size_t side = 0; side < (tree->compared ? SIDE_COUNT : 1); side++) {
        const int64_t total = totals[side].value, whole = blame->sums[side].value;
        const int64_t more = wrapping_subtract(total, blame_weights(blame, function)[side].value);
        is_more |= units_share(more, whole) >= MUCH_MORE;
        const Figure figure = tree->compared && !tree->measures[SIDE_BASE].is_normalized
                                  ? units_amount(total, tree->measures[0].unit)
                                  : units_percent(units_share(total, whole));
        figures[side] = survey_printf(survey, "%s", figure.text);
    }
    if (!is_more)
        return "";
    return tree->compared ? survey_printf(survey, "; from %s to %s with all that it calls",
                                          figures[SIDE_BASE], figures[SIDE_NEW])
                          : survey_printf(survey, "; %s with all that it calls", figures[0]);
}

const char *charged_whole(Survey *survey, const Blame *blame)
{
    const Measure *measure = &blame->tree->measures[0];
    const Metric *metric = &survey->trace->metrics.at[measure->metric];
    if (metric->role == MEASURES_CPU_TIME)
        return "CPU time";
    if (metric->flags & METRIC_SLICES || metric->role == MEASURES_THREAD_TIME ||
        metric->role == MEASURES_WALL_TIME)
        return "busy time";
    const bool has_idle = metric->role == MEASURES_UNKNOWN &&
                          units_share(blame->sums[0].value, measure->sum.value) < 0.99;
    return survey_printf(survey, "%s%s", has_idle ? "busy " : "",
                         survey_name(survey, measure->name));
}

Finding charged_finding(Survey *survey, const Blame *blame, const Charge *charge, const char *kind)
{
    const Measure *measure = &blame->tree->measures[0];
    const Weight weight = *blame_weights(blame, charge->line.function);
    Finding finding = { .kind = kind,
                        .cost = weight.value,
                        .unit = measure->unit,
                        .share = units_share(weight.value, blame->sums[0].value),
                        .evidence = EVIDENCE_CALLS,
                        .lead = lead_to_code(charge->line.function, charge->line.line) };
    survey_lead_metric(survey, &finding.lead, measure->metric);
    return finding;
}
