/* Who holds the heap or allocates most, told at the user's own function and line. */
#include "analysis/findings/charge_words.h"
#include "analysis/findings/leak.h"
#include "base/alloc.h"
#include "model/heap_builder.h"

static const double NOTABLE = 0.1;

/* The first that a trace has is told, unless another is shown. */
static const struct {
    MetricRole role;
    const char *verb, *whole;
} KINDS[] = {
    { MEASURES_LEAKED_BYTES, "allocates", "the memory that is never freed" },
    { MEASURES_PEAK_BYTES, "holds", "the heap at its peak" },
    { MEASURES_LIVE_BYTES, "holds", "the heap in use" },
    { MEASURES_ALLOCATED_BYTES, "allocates", "all bytes" },
    { MEASURES_LIVE_OBJECTS, "holds", "the objects in use" },
    { MEASURES_ALLOCATED_OBJECTS, "allocates", "all objects" },
    { MEASURES_LOST_BYTES, "allocates", "the memory that is lost" },
};

/* A leak is the news, and what the leaking function holds is not. */
static bool yields_to_leaks(const Survey *survey, Finding *finding)
{
    for (size_t i = 0; i < survey->findings.list.count; i++) {
        const Finding *other = &survey->findings.list.at[i];
        if (strcmp(other->kind, "leak") != 0)
            continue;
        if (other->lead.function == finding->lead.function &&
            !survey->tree->selection.metrics.count)
            return true;
        finding->is_aside = !survey->tree->selection.metrics.count;
    }
    return false;
}

/* Whoever recorded the heap over time came for it, so its peak is told even if it is spread thin.
 */
static void tell(Survey *survey, size_t kind, MetricId metric)
{
    const CallTree *tree = survey_tree(survey, metric);
    if (!tree)
        return;
    Blame blame = blame_new(tree);
    const FunctionId function = blame_heaviest(&blame);
    if (function != NO_ID &&
        (units_share(blame_amount(&blame, function), blame.sums[0].value) >= NOTABLE ||
         (KINDS[kind].role == MEASURES_PEAK_BYTES && metric == survey->tree->measures[0].metric))) {
        const Charge charge = blame_charge(&blame, function);
        Finding finding = charged_finding(survey, &blame, &charge, "heap");
        if (yields_to_leaks(survey, &finding))
            lead_free(&finding.lead);
        else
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
    tell_of_leaks(survey);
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
        const bool is_leaked = KINDS[kind].role == MEASURES_LEAKED_BYTES;
        if (is_leaked && heap_is_paired(trace)) /* those were judged as leaks */
            continue;
        if (metric != NO_ID && metric != shown && trace->metrics.at[metric].total > 0 &&
            (!is_told || is_leaked)) {
            tell(survey, kind, metric);
            is_told = true;
        }
    }
}
