/* Names the inputs that count for less than it seems: those left out, and a doubtful base. */
#include "analysis/comparison.h"
#include "report/report.h"

/* The base gets all the advice that it would get if it were opened alone. */
static void advise_on_base(Report *report, const CallTree *tree)
{
    const Measure *base = &tree->measures[SIDE_BASE];
    Selection selection = selection_of_measure(tree, base);
    Error ignored;
    CallTree *alone = call_tree_new_alone(base->profile, &selection, &ignored);
    Report own = { .tree = alone };
    if (alone)
        report_add_tree_advice(&own, alone);
    for (size_t i = 0; i < own.notes.count; i++)
        report_add_note(report, "in the base: %s", own.notes.at[i].at);
    report_free(&own);
    selection_free(&selection);
}

void report_advise_on_inputs(Report *report, const CallTree *tree)
{
    if (!tree->compared)
        return;
    const Measure *new = &tree->measures[SIDE_NEW], *base = &tree->measures[SIDE_BASE];
    advise_on_base(report, tree);
    if (base->is_normalized && !tree->selection.normalize)
        report_add_note(report, "the base is in another unit, so it was scaled to the same total");
    else if (new->metric != NO_ID && base->metric != NO_ID && !text_equal(new->name, base->name))
        report_add_note(report, "the base has no %s, so its %s stands in", new->name.at,
                        base->name.at);
}
