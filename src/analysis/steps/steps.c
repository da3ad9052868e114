/* The demand for CPUs is summed in bins, so that it costs one pass over the events. */
#include "analysis/steps/steps.h"

#include "analysis/states.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "model/units.h"

enum { BINS = 4096 };

/* In a bin: the sum of the parts, and of the changes so far in how many fill theirs. */
typedef struct {
    double parts[BINS + 1], changes[BINS + 1];
} Demand;

static Interval clip(Interval time, Interval to)
{
    const int64_t start = MIN(MAX(time.start, to.start), to.end);
    return (Interval){ start, MAX(MIN(time.end, to.end), start) };
}

static void demand_change(Demand *demand, Interval whole, int64_t ts, int by)
{
    const double place = units_share(ts - whole.start, interval_length(whole)) * BINS;
    const size_t bin = MIN((size_t)place, BINS - 1);
    demand->parts[bin] += by * ((double)bin + 1 - place);
    demand->changes[bin + 1] += by;
}

static void add_busy(Steps *steps, Demand *demand, uint32_t node, Interval time, bool runs)
{
    time = clip(time, steps->time);
    StepTimes *times = &steps->times.at[node];
    times->busy = saturating_add(times->busy, interval_length(time));
    times->cpu = saturating_add(times->cpu, runs ? interval_length(time) : 0);
    demand_change(demand, steps->time, time.start, 1);
    demand_change(demand, steps->time, time.end, -1);
}

static uint32_t node_of_thread(const Steps *steps, ThreadId thread)
{
    return thread == NO_ID
               ? NO_ID
               : process_tree_find(&steps->tree, steps->trace->threads.at[thread].process);
}

static void add_states(Steps *steps, Demand *demand)
{
    const ThreadStates *states = &steps->trace->states;
    for (uint32_t row = 0; row < states->ts.count && states->ts.at[row] < steps->time.end; row++) {
        const StateClass class = task_state_class(states->state.at[row]);
        const uint32_t node = node_of_thread(steps, states->thread.at[row]);
        if (class <= STATE_RUNNABLE && node != NO_ID)
            add_busy(steps, demand, node,
                     (Interval){ states->ts.at[row], state_end(steps->trace, row) },
                     class == STATE_RUNNING);
    }
}

static void add_samples(Steps *steps, Demand *demand, const Metric *metric)
{
    const Samples *samples = &steps->trace->samples;
    for (uint32_t i = 0; i < metric->run_count; i++) {
        const SampleRun *run = &steps->trace->runs.at[metric->first_run + i];
        const uint32_t node = node_of_thread(steps, run->thread);
        for (uint32_t row = run->first; node != NO_ID && row < run->first + run->count; row++) {
            const int64_t ts = samples->ts.at[row];
            add_busy(steps, demand, node, (Interval){ ts - samples->weight.at[row], ts }, true);
        }
    }
}

static void add_time_alone(Steps *steps, Demand *demand, uint32_t node, Interval time)
{
    time = clip(time, steps->times.at[node].life);
    steps->times.at[node].alone += interval_length(time);
    if (!steps->knows_cpu)
        add_busy(steps, demand, node, time, false);
}

static void add_lives(Steps *steps, Demand *demand)
{
    for (uint32_t node = 0; node < steps->tree.nodes.count; node++) {
        int64_t from = steps->time.start;
        EACH_CHILD (child, &steps->tree, node) {
            const Interval life = steps->times.at[child].life;
            add_time_alone(steps, demand, node, (Interval){ from, life.start });
            from = MAX(from, life.end);
        }
        add_time_alone(steps, demand, node, (Interval){ from, steps->time.end });
    }
}

static void measure(Steps *steps)
{
    const Trace *trace = steps->trace;
    const MetricId cpu = trace_metric_that(trace, MEASURES_CPU_TIME);
    const bool is_sampled = cpu != NO_ID && trace->metrics.at[cpu].unit == UNIT_NANOSECONDS &&
                            trace->metrics.at[cpu].run_count;
    Demand *demand = ALLOC(Demand, 1);
    steps->knows_cpu = trace->states.ts.count || is_sampled;
    if (trace->states.ts.count)
        add_states(steps, demand);
    else if (is_sampled)
        add_samples(steps, demand, &trace->metrics.at[cpu]);
    add_lives(steps, demand);

    double whole = 0;
    for (size_t bin = 0; bin < BINS; bin++) {
        whole += demand->changes[bin];
        const double wanted = MAX(whole + demand->parts[bin], 0);
        steps->at_once += wanted / BINS;
        steps->idle += MAX(steps->cpus - wanted, 0) / BINS;
    }
    free(demand);
    for (size_t node = steps->tree.nodes.count - 1; node > 0; node--) {
        int64_t *above = &steps->times.at[steps->tree.nodes.at[node].parent].busy;
        *above = saturating_add(*above, steps->times.at[node].busy);
    }
}

Steps steps_new(const Trace *trace, Interval stretch)
{
    Steps steps = { trace, process_tree_new(trace), .cpus = trace_usable_cpus(trace) };
    const ProcessNode *nodes = steps.tree.nodes.at;
    if (!steps.tree.nodes.count)
        return steps;
    steps.time = clip((Interval){ nodes[0].start, nodes[0].end }, stretch);
    for (size_t i = 0; i < steps.tree.nodes.count; i++)
        column_push(
            &steps.times,
            (StepTimes){ .life = clip((Interval){ nodes[i].start, nodes[i].end }, stretch) });
    measure(&steps);
    steps_find_path(&steps);
    return steps;
}

void steps_free(Steps *steps)
{
    process_tree_free(&steps->tree);
    column_free(&steps->times);
    column_free(&steps->path);
}

Programs steps_by_program(const Steps *steps)
{
    Programs programs = { 0 };
    Map by_name = { 0 };
    for (uint32_t node = 0; node < steps->times.count; node++) {
        const StepTimes *times = &steps->times.at[node];
        if (!interval_length(times->life))
            continue;
        const uint32_t at = map_intern(&by_name, steps_process(steps, node)->name, 0, by_name.used);
        Program *program = column_reach(&programs, at);
        if (!program->runs++ || times->critical > steps->times.at[program->longest].critical)
            program->longest = node;
        program->critical_runs += times->critical > 0;
        program->cpu = saturating_add(program->cpu, times->cpu);
        program->alone = saturating_add(program->alone, times->alone);
        program->critical += times->critical;
    }
    map_free(&by_name);
    SORT_BY(&programs, i, -programs.at[i].critical, 1);
    return programs;
}
