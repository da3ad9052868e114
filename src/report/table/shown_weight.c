/* Turns counts of samples into time. */
#include "report/table/shown_weight.h"

#include "base/numbers.h"

static int64_t interval_of(const Measure *measure)
{
    /* Other counts are of events, however often they were sampled. */
    if (measure->metric == NO_ID || measure->unit != UNIT_COUNT ||
        !text_is(measure->name, "samples"))
        return 0;
    return measure->profile->trace->metrics.at[measure->metric].interval;
}

int64_t shown_interval(const CallTree *tree, size_t measure)
{
    /* A difference of counts is a time only if both sides were sampled alike. */
    if (tree->compared && interval_of(&tree->measures[0]) != interval_of(&tree->measures[1]))
        return 0;
    return interval_of(&tree->measures[measure]);
}

static Figure show(Figure (*format)(int64_t, Unit), const CallTree *tree, size_t measure,
                   int64_t value)
{
    const int64_t interval = shown_interval(tree, measure);
    return interval ? format(round_to_int((double)value * (double)interval), UNIT_NANOSECONDS)
                    : format(value, tree->measures[measure].unit);
}

Figure shown_amount(const CallTree *tree, size_t measure, int64_t value)
{
    return show(units_amount, tree, measure, value);
}

Figure shown_change(const CallTree *tree, int64_t change)
{
    return show(units_change, tree, 0, change);
}
