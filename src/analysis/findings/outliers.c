/* The few slices of a kind that took far longer than the rest, and what only they did. */
#include "analysis/findings/culprit.h"
#include "analysis/findings/repeats.h"
#include "analysis/findings/stalls.h"
#include "analysis/gpu/host.h"
#include "base/alloc.h"
#include "model/task_state.h"
#include "symbols/names.h"

enum { MOST_FINDINGS = 2, MOST_EXAMINED = 8, LEAST_SAMPLES = 5, LEAST_BARE_MEDIAN = 100000 };

/* What the outliers did, less what as many usual ones did. */
typedef struct {
    Suspects slices, samples;
    int64_t sample_count;
    double states[STATE_CLASS_COUNT + 1];
    double length;
} Difference;

static ThreadId runner_of(const Trace *trace, SliceId slice)
{
    const Track *track = &trace->tracks.at[trace->slices.track.at[slice]];
    return track->kind == TRACK_CALLS ? track->thread : NO_ID;
}

static void add_states(double *sums, const Trace *trace, ThreadId thread, Interval time,
                       double scale)
{
    const Series states = series_of_states(trace, thread);
    const Stretch stretch = series_stretch(&states, time.start, time.end);
    for (uint32_t at = stretch.first; at < stretch.end; at++) {
        const int64_t length =
            MIN(series_end(&states, at), time.end) - MAX(series_start(&states, at), time.start);
        sums[task_state_class(trace->states.state.at[series_row(&states, at)])] +=
            (double)length * scale;
    }
}

static void add_slices(Difference *difference, const Running *running, const IdColumn *slices,
                       double scale)
{
    const Trace *trace = running->trace;
    for (size_t i = 0; i < slices->count; i++) {
        const SliceId slice = slices->at[i];
        const Interval time = { trace->slices.ts.at[slice], trace_slice_end(trace, slice) };
        const ThreadId thread = runner_of(trace, slice);
        difference->length += (double)(time.end - time.start) * scale;
        suspects_add_slices(&difference->slices, trace, slice, scale);
        if (thread == NO_ID)
            continue;
        const int64_t samples =
            suspects_add_samples(&difference->samples, running, thread, time, scale);
        difference->sample_count += scale > 0 ? samples : 0;
        add_states(difference->states, trace, thread, time, scale);
    }
}

typedef struct {
    FunctionId function; /* a slice's or a sampled one; or NO_ID */
    bool is_sampled;
    StateClass state;   /* STATE_GONE if none explains it */
    bool always_sleeps; /* the usual ones do little else either */
} Cause;

static Cause find_cause(const CallTree *tree, const Running *running, const Repeat *repeat)
{
    Difference difference = { 0 };

    add_slices(&difference, running, &repeat->usual,
               -(double)repeat->outliers.count / (double)repeat->usual.count);
    const bool always_sleeps = difference.states[STATE_SLEEPING] / difference.length > 0.9;
    add_slices(&difference, running, &repeat->outliers, 1);
    const double half = (double)repeat->excess / 2;
    const uint32_t skipped = running->trace->stacks.depth.at[repeat->stack];
    const Culprit sampled = suspects_convict(&difference.samples, running->tree, half, 0);
    Cause cause = { suspects_convict(&difference.slices, tree, half, skipped).function,
                    .state = STATE_GONE, .always_sleeps = always_sleeps };
    if (sampled.function != NO_ID && difference.sample_count >= LEAST_SAMPLES &&
        (cause.function == NO_ID || sampled.is_script)) {
        cause.function = sampled.function;
        cause.is_sampled = true;
    }
    for (StateClass state = 0; state < STATE_CLASS_COUNT; state++)
        if (difference.states[state] > half)
            cause.state = state;
    suspects_free(&difference.slices);
    suspects_free(&difference.samples);
    return cause;
}

static bool has_children(const Trace *trace, SliceId slice)
{
    const Slices *slices = &trace->slices;
    const Series lane =
        series_of_lane(trace, slices->track.at[slice], slices->depth.at[slice] + 1u);
    return series_seek(&lane, slices->ts.at[slice]) <
           series_seek(&lane, trace_slice_end(trace, slice));
}

/* A call that mostly returns at once, and now and then does not, may just wait for work. */
static bool may_be_idle(const Trace *trace, const Repeat *repeat, Cause cause)
{
    if (cause.always_sleeps)
        return true;
    if (cause.function != NO_ID)
        return false;
    if (cause.state != STATE_GONE)
        return cause.state == STATE_SLEEPING;
    return repeat->median < LEAST_BARE_MEDIAN || repeat->p90 / 2 > repeat->median ||
           runner_of(trace, repeat->longest) == NO_ID || has_children(trace, repeat->longest);
}

static bool is_in_long_task(const Trace *trace, SliceId slice)
{
    for (; slice != NO_ID; slice = trace->slices.parent.at[slice])
        if (trace_slice_role(trace, slice) == SLICE_TASK &&
            trace->slices.dur.at[slice] >= LONG_TASK)
            return true;
    return false;
}

static const char *cause_in_words(Survey *survey, Cause cause)
{
    static const char *const states[STATE_CLASS_COUNT + 1] = {
        [STATE_RUNNABLE] = "waiting for a CPU",
        [STATE_SLEEPING] = "asleep",
        [STATE_BLOCKED] = "blocked in the kernel",
    };
    const char *state = states[cause.state];
    if (cause.function == NO_ID)
        return state ? survey_printf(survey, ", mostly %s", state) : "";
    return survey_printf(survey, ", mostly %s%sin %s", state ? state : "", state ? " " : "",
                         survey_function(survey, cause.function));
}

static const char *wait_in_words(Survey *survey, SliceId slice)
{
    const Trace *trace = survey->trace;
    const SliceId work = gpu_awaited_work(trace, slice);
    if (work == NO_ID)
        return "";
    const Text name = name_without_signature(trace_text(trace, trace->slices.name.at[work]));
    return survey_printf(survey, ", waiting for %s on the GPU", survey_name(survey, name));
}

static void report(Survey *survey, const Running *running, const Repeat *repeat, Cause cause)
{
    const Trace *trace = survey->trace;
    const Interval bounds = survey->tree->scope.bounds;
    Finding finding = {
        .kind = "outliers",
        .cost = repeat->excess,
        .unit = UNIT_NANOSECONDS,
        .share = MIN(units_share(repeat->excess, bounds.end - bounds.start), 1),
        .evidence = EVIDENCE_TIME,
        .lead = lead_to_stretch(trace, runner_of(trace, repeat->longest),
                                place_time(trace, place_of(PLACE_SLICE, repeat->longest)),
                                cause.function),
    };
    finding.lead.place = place_of(PLACE_SLICE, repeat->longest);
    if (cause.is_sampled)
        survey_lead_metric(survey, &finding.lead, running->metric);
    const StringId name = trace_name_stem(trace, trace->slices.name.at[repeat->longest]);
    const bool is_alone = repeat->outliers.count == 1;
    survey_add(survey, finding, "%s usually takes %s, but %s of %s %s %s%s%s",
               survey_name(survey, trace_text(trace, name)), units_duration(repeat->median).text,
               units_count((int64_t)repeat->outliers.count).text, units_count(repeat->count).text,
               is_alone ? "takes" : "take up to",
               units_duration(trace->slices.dur.at[repeat->longest]).text,
               cause_in_words(survey, cause), wait_in_words(survey, repeat->longest));
}

static bool matters(const Survey *survey, const Repeat *repeat)
{
    const Interval bounds = survey->tree->scope.bounds;
    const int64_t longest = survey->trace->slices.dur.at[repeat->longest];
    return (longest >= LONG_TASK || repeat->excess >= (bounds.end - bounds.start) / 50) &&
           !is_in_long_task(survey->trace, repeat->longest);
}

static void report_worst(Survey *survey, const CallTree *tree, const Repeats *repeats)
{
    Running running = running_open(survey);
    int examined = 0, reported = 0;
    FunctionId named = NO_ID;
    for (size_t i = 0; i < repeats->count && examined < MOST_EXAMINED && reported < MOST_FINDINGS;
         i++) {
        const Repeat *repeat = &repeats->at[i];
        if (!matters(survey, repeat) ||
            (named != NO_ID &&
             tree->nodes->function.at[call_tree_stack_node(tree, repeat->stack)] == named))
            continue;
        examined++;
        const Cause cause = find_cause(tree, &running, repeat);
        if (!may_be_idle(survey->trace, repeat, cause)) {
            report(survey, &running, repeat, cause);
            named = cause.function;
            reported++;
        }
    }
    running_free(&running);
}

void outliers_rule(Survey *survey)
{
    if (!survey->trace->slices.ts.count)
        return;
    Repeats repeats = repeats_find(survey->tree, survey->progress);
    const CallTree *tree =
        repeats.count ? survey_tree(survey, survey->tree->measures[0].metric) : NULL;
    if (tree)
        report_worst(survey, tree, &repeats);
    repeats_free(&repeats);
}
