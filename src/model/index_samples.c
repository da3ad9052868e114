/* Adds up the samples of each stack and thread. Stacks are many and come at random, so each core
 * takes a portion of them, and passes over the samples of the others. */
#include "base/alloc.h"
#include "base/portions.h"
#include "base/sort.h"
#include "model/index_totals.h"

enum { BATCH = 1024 };

typedef struct {
    Trace *trace;
    MetricId metric;
    size_t first, end;       /* its samples */
    COLUMN(Sum) by_stack;    /* all zero between metrics */
    size_t totals[MAX_JOBS]; /* by portion: how many it has, and then where they go */
} Weighing;

static inline Sum sum_of_sample(const Samples *samples, size_t row)
{
    return (Sum){ samples->weight.at[row],
                  samples->repeats.count ? wrapping_add(samples->repeats.at[row], 1) : 1 };
}

static void weigh_threads(Weighing *weighing)
{
    Trace *trace = weighing->trace;
    const Metric *metric = &trace->metrics.at[weighing->metric];
    for (size_t i = metric->first_run; i < (size_t)metric->first_run + metric->run_count; i++) {
        const SampleRun run = trace->runs.at[i];
        Sum sum = { 0 };
        for (size_t row = run.first; row < (size_t)run.first + run.count; row++)
            sum_add(&sum, sum_of_sample(&trace->samples, row));
        if (!sum_is_zero(sum))
            column_push(&trace->index.thread_totals,
                        (Total){ sum.weight, sum.count, run.metric, run.thread });
    }
}

static void add_samples(const Weighing *weighing, Portion stacks)
{
    const Samples samples = weighing->trace->samples;
    uint32_t rows[BATCH];
    for (size_t first = weighing->first; first < weighing->end; first += BATCH) {
        size_t count = 0;
        for (size_t row = first; row < MIN(first + BATCH, weighing->end); row++) {
            rows[count] = (uint32_t)row;
            count += samples.stack.at[row] - stacks.first < stacks.end - stacks.first;
        }
        for (size_t i = 0; i < count; i++)
            sum_add(&weighing->by_stack.at[samples.stack.at[rows[i]]],
                    sum_of_sample(&samples, rows[i]));
    }
}

static void weigh_stacks(void *context, Portion stacks)
{
    Weighing *weighing = context;
    add_samples(weighing, stacks);
    size_t count = 0;
    for (size_t stack = stacks.first; stack < stacks.end; stack++)
        count += !sum_is_zero(weighing->by_stack.at[stack]);
    weighing->totals[stacks.index] = count;
}

static inline Total take_total(const Weighing *weighing, size_t stack)
{
    const Sum sum = weighing->by_stack.at[stack];
    weighing->by_stack.at[stack] = (Sum){ 0 };
    return (Total){ sum.weight, sum.count, weighing->metric, (StackId)stack };
}

static void store_stacks(void *context, Portion stacks)
{
    const Weighing *weighing = context;
    Total *totals = weighing->trace->index.stack_totals.at + weighing->totals[stacks.index];
    StackId used[BATCH];
    for (size_t first = stacks.first; first < stacks.end; first += BATCH) {
        size_t count = 0;
        for (size_t stack = first; stack < MIN(first + BATCH, stacks.end); stack++) {
            used[count] = (StackId)stack;
            count += !sum_is_zero(weighing->by_stack.at[stack]);
        }
        for (size_t i = 0; i < count; i++)
            *totals++ = take_total(weighing, used[i]);
    }
}

static void weigh_by_sweep(Weighing *weighing, unsigned jobs)
{
    TraceIndex *index = &weighing->trace->index;
    const Portions portions = portions_of(weighing->by_stack.count, 0, jobs);
    portions_run(portions, weigh_stacks, weighing);
    size_t end = index->stack_totals.count;
    for (size_t i = 0; i < portions.count; i++) {
        end += weighing->totals[i];
        weighing->totals[i] = end - weighing->totals[i];
    }
    if (end == index->stack_totals.count)
        return;
    column_resize(&index->stack_totals, end);
    portions_run(portions, store_stacks, weighing);
}

static void weigh_by_sorting(Weighing *weighing)
{
    Trace *trace = weighing->trace;
    add_samples(weighing, (Portion){ .end = weighing->by_stack.count });
    IdColumn used = { 0 };
    column_append(&used, trace->samples.stack.at + weighing->first,
                  weighing->end - weighing->first);
    SORT_BY(&used, i, used.at[i], 1);
    for (size_t i = 0; i < used.count; i++)
        if (!sum_is_zero(weighing->by_stack.at[used.at[i]]))
            column_push(&trace->index.stack_totals, take_total(weighing, used.at[i]));
    column_free(&used);
}

void index_weigh_samples(Trace *trace, unsigned jobs)
{
    Weighing weighing = { .trace = trace };
    column_resize(&weighing.by_stack, trace->stacks.parent.count);
    for (; weighing.metric < trace->metrics.count; weighing.metric++) {
        const Metric *metric = &trace->metrics.at[weighing.metric];
        if (!metric->run_count)
            continue;
        const SampleRun *last = &trace->runs.at[metric->first_run + metric->run_count - 1];
        weighing.first = trace->runs.at[metric->first_run].first;
        weighing.end = (size_t)last->first + last->count;
        weigh_threads(&weighing);
        /* A sweep over all stacks for each of many small metrics would be quadratic. */
        if (weighing.end - weighing.first >= weighing.by_stack.count / 64)
            weigh_by_sweep(&weighing, jobs);
        else
            weigh_by_sorting(&weighing);
    }
    column_free(&weighing.by_stack);
}
