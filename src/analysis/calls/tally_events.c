/* Tallies that go back to the events: threads, processes, states, and the cadence of samples. */
#include <math.h>

#include "analysis/calls/comparison.h"
#include "analysis/calls/tally_builder.h"
#include "analysis/calls/weigh.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/sort.h"

typedef enum { BY_THREAD, BY_PROCESS, BY_STATE } Subject;

static TallyKey key_of(const Trace *trace, Subject subject, uint32_t bin)
{
    TallyKey key = { TEXT(""), NO_ID, .id = NO_ID };
    if (subject == BY_STATE) {
        key.id = bin;
        key.name = text_of(sample_state_name((SampleState)bin));
    } else if (bin < trace->threads.count) {
        const Thread *thread = &trace->threads.at[bin];
        key.id = subject == BY_THREAD ? bin : thread->process;
        if (key.id != NO_ID)
            key.name = subject == BY_THREAD ? trace_text(trace, thread->name)
                                            : task_process_name(trace, key.id);
    }
    return key;
}

/* Ids mean nothing across recordings, so there rows go by name, and only the new side has ids. */
static uint32_t row_of(TallyBuilder *builder, const CallTree *tree, const Measure *measure,
                       Subject subject, uint32_t bin)
{
    TallyKey key = key_of(measure->profile->trace, subject, bin);
    if (!tree->profile->base || subject == BY_STATE)
        return tally_builder_row(builder, key.id, 0, key);
    if (measure->is_base)
        key.id = NO_ID;
    return tally_builder_row(builder, tally_builder_name(builder, key.name), 0, key);
}

static Tally tally_events(const CallTree *tree, Subject subject)
{
    TallyBuilder builder = tally_builder_new(tree);
    for (size_t i = 0; i < tree->measure_count; i++) {
        const Measure *measure = &tree->measures[i];
        const Side side = call_tree_side(tree, measure);
        const Scan scan = { side.scope, measure->metric, &side.map->dropped, tree->profile->jobs,
                            NULL };
        Weights sums = subject == BY_STATE ? weigh_states(&scan) : weigh_threads(&scan);
        for (uint32_t bin = 0; bin < sums.count; bin++) {
            if (weight_is_zero(sums.at[bin]))
                continue;
            const size_t at =
                row_of(&builder, tree, measure, subject, bin) * tree->measure_count + i;
            weight_add(&builder.tally.self.at[at], measure_scaled(measure, sums.at[bin]));
            builder.tally.total.at[at] = builder.tally.self.at[at];
        }
        column_free(&sums);
    }
    return tally_builder_finish(&builder);
}

Tally tally_threads(const CallTree *tree)
{
    return tally_events(tree, BY_THREAD);
}

Tally tally_processes(const CallTree *tree)
{
    return tally_events(tree, BY_PROCESS);
}

Tally tally_states(const CallTree *tree)
{
    return tally_events(tree, BY_STATE);
}

typedef struct {
    Cadence result;
    double lag_sum, gap_sum;
    double least_gap, most_gap;
} CadenceSums;

/* Gaps are those between neighbours in the recording, so a filter does not widen them. */
static void add_cadence(const CallTree *tree, size_t first, size_t last, CadenceSums *sums)
{
    const Trace *trace = tree->profile->trace;
    const Samples *samples = &trace->samples;
    bool follows = false;
    for (size_t row = first; row < last; row++) {
        const bool selected = scope_has_sample(&tree->scope, row) &&
                              !stack_is_dropped(&tree->map->dropped, samples->stack.at[row]);
        if (selected) {
            const double lag = samples->lag.count ? samples->lag.at[row] : 0;
            sums->result.samples++;
            sums->lag_sum += isfinite(lag) ? lag : 0;
            if (isfinite(lag) && lag > sums->result.max_lag) {
                sums->result.max_lag = lag;
                sums->result.max_lag_at = samples->ts.at[row];
            }
        }
        if (selected && follows && trace->facts.has_time) {
            const double gap = (double)(samples->ts.at[row] - samples->ts.at[row - 1]) / 1e6;
            sums->least_gap = sums->result.gaps++ ? MIN(sums->least_gap, gap) : gap;
            sums->most_gap = MAX(sums->most_gap, gap);
            sums->gap_sum += gap;
        }
        follows = selected;
    }
}

Cadence cadence_of(const CallTree *tree)
{
    const Trace *trace = tree->profile->trace;
    const MetricId id = tree->measures[0].metric;
    CadenceSums sums = { 0 };
    for (size_t i = 0; id != NO_ID && i < trace->metrics.at[id].run_count; i++) {
        const SampleRun *run = &trace->runs.at[trace->metrics.at[id].first_run + i];
        const Intervals intervals = scope_thread(&tree->scope, run->thread);
        const size_t end = (size_t)run->first + run->count;
        for (size_t j = 0, last = run->first; j < intervals.count; j++) {
            const int64_t *ts = trace->samples.ts.at;
            const bool all = tree->scope.all_time;
            const size_t first =
                all ? last : sort_lower_bound(ts, last, end, intervals.at[j].start);
            last = all ? end : sort_lower_bound(ts, first, end, intervals.at[j].end);
            add_cadence(tree, first, last, &sums);
        }
    }
    Cadence result = sums.result;
    if (result.max_lag <= 0 || !trace->facts.has_time)
        result.max_lag_at = trace->facts.start;
    if (result.samples)
        result.mean_lag = sums.lag_sum / (double)result.samples;
    if (result.gaps) {
        result.mean_gap = sums.gap_sum / (double)result.gaps;
        result.gap_spread = MAX(sums.most_gap - result.mean_gap, result.mean_gap - sums.least_gap);
    }
    return result;
}
