/* Who holds the heap, leaks or allocates most, told at the user's own function and line. */
#include "analysis/findings/charge_words.h"
#include "base/alloc.h"

static const double NOTABLE = 0.1;

/* The first that a trace has is told, unless another is shown. */
static const struct {
    MetricRole role;
    const char *verb, *whole;
} KINDS[] = {
    { MEASURES_LEAKED_BYTES, "allocates", "the memory that is never freed" },
    { MEASURES_LIVE_BYTES, "holds", "the heap in use" },
    { MEASURES_ALLOCATED_BYTES, "allocates", "all bytes" },
    { MEASURES_LIVE_OBJECTS, "holds", "the objects in use" },
    { MEASURES_ALLOCATED_OBJECTS, "allocates", "all objects" },
};

static void tell(Survey *survey, size_t kind, MetricId metric)
{
    const CallTree *tree = survey_tree(survey, metric);
    if (!tree)
        return;
    Blame blame = blame_new(tree);
    const FunctionId function = blame_heaviest(&blame);
    if (function != NO_ID &&
        units_share(blame_amount(&blame, function), blame.sums[0].value) >= NOTABLE) {
        const Charge charge = blame_charge(&blame, function);
        const Finding finding = charged_finding(survey, &blame, &charge, "heap");
        survey_add(survey, finding, "%s %s %s of %s (%s)%s", charged_name(survey, function),
                   KINDS[kind].verb, units_percent(finding.share).text, KINDS[kind].whole,
                   units_amount(finding.cost, finding.unit).text,
                   charged_place(survey, &blame, &charge));
    }
    blame_free(&blame);
}

void heap_rule(Survey *survey)
{
    const Trace *trace = survey->trace;
    const MetricId shown = survey->tree->measures[0].metric;
    bool is_told = false;
    for (size_t kind = 0; shown != NO_ID && kind < COUNT_OF(KINDS); kind++) {
        if (trace->metrics.at[shown].role == KINDS[kind].role) {
            tell(survey, kind, shown);
            is_told = true;
        }
    }
    for (size_t kind = 0; !survey->tree->selection.metrics.count && kind < COUNT_OF(KINDS);
         kind++) {
        const MetricId metric = trace_metric_that(trace, KINDS[kind].role);
        if (metric != NO_ID && metric != shown && trace->metrics.at[metric].total > 0 &&
            (!is_told || KINDS[kind].role == MEASURES_LEAKED_BYTES)) {
            tell(survey, kind, metric);
            is_told = true;
        }
    }
}
