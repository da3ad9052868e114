/* Judges which advice matters more than the answer that it qualifies. */
#include "report/doubts.h"

#include "base/alloc.h"
#include "model/builder.h"
#include "report/report.h"

/* A share of fewer samples than this is off by more than a third of itself. */
enum { TOO_FEW_SAMPLES = 30, LOSS_THAT_SPOILS = 10 };

static bool has_note(const Report *report, Text note)
{
    for (size_t i = 0; i < report->notes.count; i++)
        if (text_equal(report->notes.at[i], note))
            return true;
    return false;
}

/* Whether the recorder lost one event for every ten that it kept, or more. */
static bool is_large_loss(const Trace *trace, Text note)
{
    const size_t kept = trace->samples.ts.count + trace->slices.ts.count + trace->sched.ts.count;
    for (size_t i = 0; i < trace->warnings.count; i++) {
        const Warning *warning = &trace->warnings.at[i];
        if (warning->severity == WARNING_LOSS &&
            text_starts(note, trace_string(trace, warning->message)))
            return warning->count > kept / LOSS_THAT_SPOILS;
    }
    return false;
}

/* The advice that says why the first finding is not to be trusted, or has no name. */
static Report spoilers_of(const Finding *first, const CallTree *tree)
{
    Report spoilers = { 0 };
    if (first->samples && first->samples < TOO_FEW_SAMPLES &&
        !first->lead.narrowing.metrics.count && tree->measures[0].sum.count < TOO_FEW_SAMPLES)
        report_advise_on_samples(&spoilers, tree);
    if (first->lead.has_code && call_tree_function(tree, first->lead.function).unknown)
        report_advise_on_symbols(&spoilers, tree);
    spoilers.notes.count = MIN(spoilers.notes.count, 1);
    return spoilers;
}

/* Whether the note says that an input is left out, though the finding is about that one. */
static bool denies(const Finding *finding, const Trace *trace, Text note)
{
    const Selection *narrowing = &finding->lead.narrowing;
    const MetricId metric =
        narrowing->metrics.count ? trace_find_metric(trace, narrowing->metrics.at[0].name) : NO_ID;
    for (size_t i = 0; metric != NO_ID && i < trace->inputs.count; i++) {
        const InputFile *input = &trace->inputs.at[i];
        const char *path = trace_string(trace, input->path);
        if (text_starts(note, path) &&
            text_starts(text_from(note, strlen(path)), " " IS_LEFT_OUT) &&
            input_has_metric(trace, input, metric))
            return true;
    }
    return false;
}

void doubts_add(Findings *findings, const CallTree *tree)
{
    Report advice = { 0 }, spoilers = { 0 };
    report_add_advice(&advice, tree);
    if (findings->list.count) {
        const Finding *first = &findings->list.at[0];
        spoilers = spoilers_of(first, tree);
        if (first->lead.has_code && !first->lead.narrowing.metrics.count)
            report_add_function_advice(&advice, tree, first->lead.function);
    }
    for (size_t i = 0, leading = 0; i < advice.notes.count; i++) {
        const Text note = advice.notes.at[i];
        if (findings->list.count > leading &&
            denies(&findings->list.at[leading], tree->profile->trace, note))
            continue;
        /* Advice holds its own remedy. */
        const Finding doubt = { DOUBT, arena_text(&findings->strings, note),
                                .evidence = EVIDENCE_RECORDING };
        column_push(&findings->list, doubt);
        if (has_note(&spoilers, note) || is_large_loss(tree->profile->trace, note)) {
            Finding *at = &findings->list.at[leading++];
            memmove(at + 1, at, (findings->list.count - leading) * sizeof *at);
            *at = doubt;
        }
    }
    report_free(&advice);
    report_free(&spoilers);
}
