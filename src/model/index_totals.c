/* Gives each slice a stack, and adds up what every stack and thread weighs in the whole trace. */
#include "model/index_totals.h"

#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "model/index_keys.h"

enum { BATCH = 2048, LOOK_AHEAD = 12 };

typedef struct {
    int64_t weight, count;
} Sum;

typedef struct {
    Trace *trace;
    Stacks *stacks;
    size_t first_stack;
    Map known;            /* (parent and location, metric): a stack serves a single metric */
    IdColumn metrics;     /* by new stack */
    COLUMN(Sum) by_stack; /* by new stack; children included */
    Sum *by_track;
} SliceStacks;

static void sum_add(Sum *sum, int64_t weight, int64_t count)
{
    sum->weight = wrapping_add(sum->weight, weight);
    sum->count = wrapping_add(sum->count, count);
}

static uint64_t frame_of(const Trace *trace, size_t slice)
{
    const SliceId parent = trace->slices.parent.at[slice];
    const uint64_t above = parent == NO_ID ? EMPTY_STACK : trace->index.slice_stack.at[parent];
    return above << 32 | trace->name_locations.at[trace->slices.name.at[slice]];
}

static MetricId metric_of(const Trace *trace, size_t slice)
{
    return trace->tracks.at[trace->slices.track.at[slice]].metric;
}

static StackId add_stack(SliceStacks *self, uint64_t frame, MetricId metric, size_t slice)
{
    const size_t stack = self->first_stack + self->metrics.count;
    if (stack >= NO_ID)
        exhausted("more than %u distinct stacks", NO_ID);
    column_push(&self->stacks->parent, (StackId)(frame >> 32));
    column_push(&self->stacks->location, (LocationId)frame);
    column_push(&self->stacks->depth, self->trace->slices.depth.at[slice] + 1u);
    column_push(&self->metrics, metric);
    column_push(&self->by_stack, (Sum){ 0 });
    map_put(&self->known, frame, metric, (StackId)stack);
    return (StackId)stack;
}

/* Orders a batch by generation within it. A slice's look-up needs its parent's result, so in time
 * order each cache miss would wait for the one before; in this order they overlap. */
static void order_batch(const Trace *trace, size_t first, size_t count, uint16_t *order)
{
    uint16_t generation[BATCH], starts[BATCH + 1] = { 0 };
    for (size_t i = 0; i < count; i++) {
        const size_t parent = trace->slices.parent.at[first + i] - first;
        generation[i] = parent < i ? (uint16_t)(generation[parent] + 1) : 0;
        starts[generation[i] + 1]++;
    }
    for (size_t i = 1; i < count && starts[i]; i++)
        starts[i] = (uint16_t)(starts[i] + starts[i - 1]);
    for (size_t i = 0; i < count; i++)
        order[starts[generation[i]]++] = (uint16_t)i;
}

static void stack_batch(SliceStacks *self, size_t first, size_t count)
{
    Trace *trace = self->trace;
    uint16_t order[BATCH];
    order_batch(trace, first, count, order);
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count) {
            const size_t later = first + order[i + LOOK_AHEAD];
            const size_t hash = map_hash(frame_of(trace, later), metric_of(trace, later));
            __builtin_prefetch(&self->known.slots.at[hash & (self->known.slots.count - 1)]);
        }
        const size_t slice = first + order[i];
        const uint64_t frame = frame_of(trace, slice);
        const MetricId metric = metric_of(trace, slice);
        StackId stack = map_get(&self->known, frame, metric);
        if (stack == NO_ID)
            stack = add_stack(self, frame, metric, slice);
        trace->index.slice_stack.at[slice] = stack;
        __builtin_prefetch(&self->by_stack.at[stack - self->first_stack]);
    }
}

static void weigh_batch(SliceStacks *self, size_t first, size_t count)
{
    const Trace *trace = self->trace;
    for (size_t slice = first; slice < first + count; slice++) {
        const int64_t length = (int64_t)slice_key(trace, (SliceId)slice);
        const size_t stack = trace->index.slice_stack.at[slice] - self->first_stack;
        sum_add(&self->by_stack.at[stack], length, 1);
        sum_add(&self->by_track[trace->slices.track.at[slice]],
                trace->slices.depth.at[slice] ? 0 : length, 1);
    }
}

static void add_total(TotalColumn *totals, MetricId metric, size_t id, Sum sum)
{
    if (metric != NO_ID && (sum.count || sum.weight))
        column_push(totals, (Total){ sum.weight, sum.count, metric, (uint32_t)id });
}

static void collect_slice_totals(SliceStacks *self, Weighing *weighing)
{
    /* Parents come first, so a stack's own weight still includes its children when it is taken
     * from its parent's. */
    Sum *sums = self->by_stack.at;
    for (size_t i = 0; i < self->by_stack.count; i++) {
        const StackId parent = self->stacks->parent.at[i];
        if (parent != EMPTY_STACK) {
            Sum *above = &sums[parent - self->first_stack];
            above->weight = wrapping_subtract(above->weight, sums[i].weight);
        }
    }
    for (size_t i = 0; i < self->by_stack.count; i++)
        add_total(&weighing->by_stack, self->metrics.at[i], self->first_stack + i, sums[i]);
    for (size_t i = 0; i < self->trace->tracks.count; i++) {
        const Track *track = &self->trace->tracks.at[i];
        add_total(&weighing->by_thread, track->metric, track->thread, self->by_track[i]);
    }
}

void index_weigh_slices(Trace *trace, Weighing *weighing)
{
    const size_t count = trace->slices.ts.count;
    SliceStacks self = {
        .trace = trace,
        .stacks = &weighing->stacks,
        .first_stack = trace->stacks.parent.count,
        .by_track = ALLOC(Sum, trace->tracks.count),
    };
    map_reserve(&self.known, BATCH);
    column_resize(&trace->index.slice_stack, count);
    for (size_t first = 0; first < count; first += BATCH) {
        stack_batch(&self, first, MIN((size_t)BATCH, count - first));
        weigh_batch(&self, first, MIN((size_t)BATCH, count - first));
    }
    map_free(&self.known);
    collect_slice_totals(&self, weighing);
    column_free(&self.metrics);
    column_free(&self.by_stack);
    free(self.by_track);
}

static Sum weigh_run(const Samples *samples, const SampleRun *run, Sum *by_stack)
{
    Sum all = { 0 };
    const size_t end = (size_t)run->first + run->count;
    for (size_t row = run->first; row < end; row++) {
        __builtin_prefetch(&by_stack[samples->stack.at[MIN(row + 2 * LOOK_AHEAD, end - 1)]]);
        const int64_t count =
            samples->repeats.count ? wrapping_add(samples->repeats.at[row], 1) : 1;
        sum_add(&by_stack[samples->stack.at[row]], samples->weight.at[row], count);
        sum_add(&all, samples->weight.at[row], count);
    }
    return all;
}

static void take_total(TotalColumn *totals, MetricId metric, Sum *by_stack, size_t stack)
{
    add_total(totals, metric, stack, by_stack[stack]);
    by_stack[stack] = (Sum){ 0 };
}

void index_weigh_samples(const Trace *trace, Weighing *weighing)
{
    const size_t stacks = trace->stacks.parent.count;
    COLUMN(Sum) sums = { 0 };
    column_resize(&sums, stacks);
    Sum *by_stack = sums.at;
    for (MetricId metric = 0; metric < trace->metrics.count; metric++) {
        const Metric *info = &trace->metrics.at[metric];
        size_t rows = 0;
        for (size_t i = info->first_run; i < (size_t)info->first_run + info->run_count; i++) {
            const SampleRun *run = &trace->runs.at[i];
            add_total(&weighing->by_thread, metric, run->thread,
                      weigh_run(&trace->samples, run, by_stack));
            rows += run->count;
        }
        /* A sweep gives sorted totals, but one for each of many small metrics is quadratic. */
        if (rows >= stacks / 64) {
            for (size_t stack = 0; stack < stacks; stack++)
                take_total(&weighing->by_stack, metric, by_stack, stack);
        } else if (rows) {
            const StackId *used = trace->samples.stack.at + trace->runs.at[info->first_run].first;
            for (size_t row = 0; row < rows; row++)
                take_total(&weighing->by_stack, metric, by_stack, used[row]);
        }
    }
    column_free(&sums);
}

/* Consumes both lists. The result is sorted by metric and id, with one entry for each pair. */
static Column merge_totals(TotalColumn *totals, TotalColumn *more, unsigned jobs)
{
    if (totals->count < more->count)
        return merge_totals(more, totals, jobs);
    column_append(totals, more->at, more->count);
    column_free(more);

    SORT_BY(totals, i, (int64_t)((uint64_t)totals->at[i].metric << 32 | totals->at[i].id), jobs);

    size_t kept = 0;
    for (size_t i = 0; i < totals->count; i++) {
        const Total next = totals->at[i];
        Total *last = kept ? &totals->at[kept - 1] : NULL;
        if (last && last->metric == next.metric && last->id == next.id) {
            last->weight = wrapping_add(last->weight, next.weight);
            last->count = wrapping_add(last->count, next.count);
        } else {
            totals->at[kept++] = next;
        }
    }
    totals->count = kept;
    return totals->raw;
}

static void move_ids(IdColumn *to, IdColumn *from)
{
    column_append(to, from->at, from->count);
    column_free(from);
}

void index_store_weighings(Trace *trace, Weighing *samples, Weighing *slices, unsigned jobs)
{
    move_ids(&trace->stacks.parent, &slices->stacks.parent);
    move_ids(&trace->stacks.location, &slices->stacks.location);
    move_ids(&trace->stacks.depth, &slices->stacks.depth);
    trace->index.stack_totals.raw = merge_totals(&samples->by_stack, &slices->by_stack, jobs);
    trace->index.thread_totals.raw = merge_totals(&samples->by_thread, &slices->by_thread, jobs);
}
