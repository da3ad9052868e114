/* What a rule works with. A rule asks the model, never the format. It states what was measured, in
 * the user's own names, and keeps silent when in doubt: a false alarm is worse. To add one, define
 * NAME_rule in a file of its own and list it in RULES. */
#pragma once

#include "analysis/findings/findings.h"
#include "model/units.h"

typedef struct {
    Profile *profile;
    const Trace *trace;
    const CallTree *tree; /* of the selection, under the metric that the user chose */
    const Progress *progress;

    Findings findings;
    COLUMN(CallTree *) other_trees;
} Survey;

/* Only the first applies to a comparison, and only the others to anything else. */
/* clang-format off */
#define RULES(X) \
    X(change) \
    X(gpu) X(hot) X(heap) \
    X(waits) X(locks) X(standstill) X(starvation) X(unsampled) X(straggler) \
    X(burst) X(outliers) X(lag) X(garbage) \
    X(launch) X(jank) X(main_thread) \
    X(io) X(compilation) \
    X(steps)
/* clang-format on */

#define DECLARE_RULE(name) void name##_rule(Survey *survey);
RULES(DECLARE_RULE)

/* The tree of the same selection under another metric, which rules share. NULL if it was cancelled.
 * Slow. */
const CallTree *survey_tree(Survey *survey, MetricId metric);

/* Adds a finding with that sentence, and takes over its lead. The cost should be time wherever it
 * can be told as that, since findings are ranked by it. */
void survey_add(Survey *survey, Finding finding, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Text that lives as long as the findings. */
const char *survey_printf(Survey *survey, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A name from the trace, or that of a function, short enough for a sentence. */
const char *survey_name(Survey *survey, Text name);
const char *survey_function(Survey *survey, FunctionId function);

/* "parse (json.c:42)", or just the function if the line is unknown. */
const char *survey_line(Survey *survey, Frame frame);

/* Makes a lead's evidence appear under that metric, unless it is the selection's own. */
void survey_lead_metric(const Survey *survey, Lead *lead, MetricId metric);
