/* Objects, locations, stacks and samples. */
#include "model/builder_samples.h"

#include "base/alloc.h"
#include "base/huge_column.h"
#include "base/numbers.h"
#include "base/portions.h"
#include "base/sort.h"
#include "model/absorb.h"

/* Rows are compared as bytes. */
_Static_assert(sizeof(Object) == 40 && sizeof(Location) == 40, "these must have no padding");

static uint32_t intern_row(HashIndex *ids, Column *table, const void *row, size_t size,
                           const char *rows)
{
    const uint64_t hash = text_hash((Text){ row, size });
    HashSearch search = hash_index_search(ids, hash);
    for (uint32_t id; (id = hash_search_next(&search)) != NO_ID;)
        if (memcmp((const char *)table->at + id * size, row, size) == 0)
            return id;
    const uint32_t id = builder_next_id(table->count, rows);
    column_add(table, row, 1, size);
    hash_index_add(ids, hash, id);
    return id;
}

ObjectId builder_object(Builder *builder, Object object)
{
    if (!object.name)
        object.name = builder_string(builder, text_base_name(builder_text(builder, object.path)));
    return intern_row(&builder->state->objects, &builder->trace->objects.raw, &object,
                      sizeof object, "load objects");
}

LocationId builder_location(Builder *builder, const Location *location)
{
    return intern_row(&builder->state->locations, &builder->trace->locations.raw, location,
                      sizeof *location, "code locations");
}

LocationId builder_mark(Builder *builder, Text name)
{
    const Location mark = { .name = builder_string(builder, name), .flags = LOCATION_MARK };
    return builder_location(builder, &mark);
}

StackId builder_add_stacks(Builder *builder, size_t count)
{
    Stacks *stacks = &builder->trace->stacks;
    const size_t first = stacks->parent.count, end = first + count;
    builder_next_id(end - 1, "stacks");
    column_reserve(&stacks->parent, end);
    column_reserve(&stacks->location, end);
    column_reserve(&stacks->depth, end);
    stacks->parent.count = stacks->location.count = stacks->depth.count = end;
    return (StackId)first;
}

StackId builder_new_stack(Builder *builder, StackId parent, LocationId location)
{
    const StackId id = builder_add_stacks(builder, 1);
    stacks_set(&builder->trace->stacks, id, parent, location);
    return id;
}

/* The listed child at that location, or EMPTY_STACK; or NO_ID if the list is full without it. */
static inline StackId find_listed(const Builder *builder, StackId parent, LocationId location)
{
    enum { LISTED = 3 };
    const StackLinks *links = builder->state->stack_links.at;
    StackId child = links[parent].child;
    unsigned passed = 0;
    for (; child != EMPTY_STACK && builder->trace->stacks.location.at[child] != location; passed++)
        child = links[child].sibling;
    return passed == LISTED ? NO_ID : child;
}

static void link_new_stacks(Builder *builder)
{
    const Stacks *stacks = &builder->trace->stacks;
    BuilderState *state = builder->state;
    for (StackId id = (StackId)state->stack_links.count; id < stacks->parent.count; id++) {
        const StackId parent = stacks->parent.at[id];
        column_push(&state->stack_links, (StackLinks){ 0 });
        if (id <= parent + 1)
            continue;
        StackLinks *links = state->stack_links.at;
        if (find_listed(builder, parent, stacks->location.at[id]) == NO_ID) {
            map_put(&state->stacks, stacks->location.at[id], parent, id);
        } else {
            links[id].sibling = links[parent].child;
            links[parent].child = id;
        }
    }
}

/* A list is in the cache if its parent was used lately, which a place in a large map is not. */
static inline StackId find_child(Builder *builder, StackId parent, LocationId location)
{
    if (builder->state->stack_links.count != builder->trace->stacks.parent.count)
        link_new_stacks(builder);
    const StackId listed = find_listed(builder, parent, location);
    if (listed == NO_ID)
        return map_get(&builder->state->stacks, location, parent);
    return listed == EMPTY_STACK ? NO_ID : listed;
}

/* A new call path is a chain of stacks that each directly follow their parent. Those are neither
 * listed nor mapped, so making a chain needs no search and following one is a sequential read. */
static inline StackId intern_stack(Builder *builder, StackId parent, LocationId location)
{
    const Stacks *stacks = &builder->trace->stacks;
    StackId id = parent + 1;
    if (id == stacks->parent.count)
        id = NO_ID;
    else if (stacks->parent.at[id] != parent || stacks->location.at[id] != location)
        id = find_child(builder, parent, location);
    return id != NO_ID ? id : builder_new_stack(builder, parent, location);
}

StackId builder_stack(Builder *builder, StackId parent, LocationId location)
{
    return intern_stack(builder, parent, location);
}

StackId builder_stack_path(Builder *builder, const LocationId *leaf_first, size_t count)
{
    StackId stack = EMPTY_STACK;
    while (count)
        stack = intern_stack(builder, stack, leaf_first[--count]);
    return stack;
}

static inline uint32_t find_run(Builder *builder, MetricId metric, ThreadId thread)
{
    const IdColumn *earlier = &builder->state->sample_run;
    const SampleRun *latest =
        earlier->count ? &builder->trace->runs.at[*column_last(earlier)] : NULL;
    if (latest && latest->thread == thread && latest->metric == metric)
        return *column_last(earlier);
    const uint32_t run =
        map_intern(&builder->state->runs, thread, metric, builder->trace->runs.count);
    if (run == builder->trace->runs.count)
        column_push(&builder->trace->runs, (SampleRun){ .metric = metric, .thread = thread });
    return run;
}

static inline __attribute__((always_inline)) void
count_sample(Builder *builder, MetricId id, ThreadId thread, int64_t weight, int64_t repeats)
{
    const uint32_t run = find_run(builder, id, thread);
    column_push(&builder->state->sample_run, run);
    builder->trace->runs.at[run].count++;
    Metric *metric = &builder->trace->metrics.at[id];
    metric->total = wrapping_add(metric->total, weight);
    metric->count = wrapping_add(wrapping_add(metric->count, 1), repeats);
}

static int64_t possible_weight(SampleState state, int64_t ts, int64_t weight)
{
    return sample_lasts(state) ? MAX(0, MIN(weight, TIME_LIMIT - MAX(ts, 0))) : weight;
}

void builder_count_sample(Builder *builder, size_t row, MetricId metric, ThreadId thread)
{
    Samples *samples = &builder->trace->samples;
    int64_t *weight = &samples->weight.at[row];
    *weight = possible_weight(samples->state.at[row], samples->ts.at[row], *weight);
    count_sample(builder, metric, thread, *weight,
                 row < samples->repeats.count ? samples->repeats.at[row] : 0);
}

void builder_expect_samples(Builder *builder, uint64_t count)
{
    Samples *samples = &builder->trace->samples;
    const size_t rows = (size_t)MIN(samples->ts.count + count, NO_ID);
    column_expect(&samples->ts, rows);
    column_expect(&samples->weight, rows);
    column_expect(&samples->stack, rows);
    column_expect(&samples->cpu, rows);
    column_expect(&samples->state, rows);
    column_expect(&builder->state->sample_run, rows);
}

/* Returns the weight that the row has. */
static inline __attribute__((always_inline)) int64_t add_row(Samples *samples, const Sample *sample)
{
    const int64_t ts = sample->ts == NO_NUMBER ? NO_NUMBER : time_clamp(sample->ts);
    const int64_t weight = possible_weight(sample->state, ts, sample->weight);
    column_push(&samples->ts, ts);
    column_push(&samples->weight, weight);
    column_push(&samples->stack, sample->stack);
    column_push(&samples->cpu,
                (int16_t)(sample->cpu >= 0 && sample->cpu <= MAX_CPU ? sample->cpu : NO_CPU));
    column_push(&samples->state, (uint8_t)sample->state);
    return weight;
}

void sample_block_add(SampleBlock *block, const Sample *sample)
{
    if (!block->spans.count || column_last(&block->spans)->thread != sample->thread ||
        column_last(&block->spans)->metric != sample->metric)
        column_push(&block->spans, (SampleSpan){ sample->metric, .thread = sample->thread });
    SampleSpan *span = column_last(&block->spans);
    span->count++;
    span->total = wrapping_add(span->total, add_row(&block->rows, sample));
}

void sample_block_clear(SampleBlock *block)
{
    Samples *rows = &block->rows;
    rows->ts.count = rows->weight.count = rows->stack.count = rows->cpu.count = rows->state.count =
        0;
    block->spans.count = 0;
}

void sample_block_free(SampleBlock *block)
{
    column_free(&block->rows.ts);
    column_free(&block->rows.weight);
    column_free(&block->rows.stack);
    column_free(&block->rows.cpu);
    column_free(&block->rows.state);
    column_free(&block->spans);
}

static void count_span(Builder *builder, const SampleSpan *span)
{
    const uint32_t run = find_run(builder, span->metric, span->thread);
    IdColumn *runs = &builder->state->sample_run;
    column_reserve(runs, runs->count + span->count);
    for (size_t i = 0; i < span->count; i++)
        runs->at[runs->count + i] = run;
    runs->count += span->count;
    builder->trace->runs.at[run].count += (uint32_t)span->count;
    Metric *metric = &builder->trace->metrics.at[span->metric];
    metric->total = wrapping_add(metric->total, span->total);
    metric->count = wrapping_add(metric->count, (int64_t)span->count);
}

void builder_sample_block(Builder *builder, const SampleBlock *block, uint32_t stack_offset)
{
    Samples *samples = &builder->trace->samples;
    const size_t first = samples->ts.count, count = block->rows.ts.count;
    builder_next_id(first + count, "samples");
    for (size_t i = 0; i < block->spans.count; i++)
        count_span(builder, &block->spans.at[i]);
    column_append(&samples->ts, block->rows.ts.at, count);
    column_append(&samples->weight, block->rows.weight.at, count);
    column_append(&samples->stack, block->rows.stack.at, count);
    column_append(&samples->cpu, block->rows.cpu.at, count);
    column_append(&samples->state, block->rows.state.at, count);
    for (size_t row = first; stack_offset && row < first + count; row++)
        samples->stack.at[row] += stack_offset;
}

void builder_sample(Builder *builder, const Sample *sample)
{
    Samples *samples = &builder->trace->samples;
    const uint32_t row = builder_next_id(samples->ts.count, "samples");
    count_sample(builder, sample->metric, sample->thread, add_row(samples, sample),
                 sample->repeats);
    if (sample->repeats)
        column_put(&samples->repeats, row, sample->repeats);
    if (sample->lag > 0)
        column_put(&samples->lag, row, sample->lag);
    if (sample->args)
        column_put(&samples->args, row, sample->args);
    if (sample->fraction)
        column_put(&builder->state->fractions, row, sample->fraction);
}

static int compare_runs(const void *left, const void *right)
{
    const SampleRun *a = left, *b = right;
    if (a->metric != b->metric)
        return a->metric < b->metric ? -1 : 1;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

/* Sorts the runs and gives each its rows. Returns each one's first row, by its old position. */
static uint32_t *place_runs(Builder *builder)
{
    Trace *trace = builder->trace;
    uint32_t *first_rows = ALLOC(uint32_t, trace->runs.count);
    qsort(trace->runs.at, trace->runs.count, sizeof *trace->runs.at, compare_runs);
    for (uint32_t i = 0, row = 0; i < trace->runs.count; i++) {
        SampleRun *run = &trace->runs.at[i];
        Metric *metric = &trace->metrics.at[run->metric];
        if (!metric->run_count++)
            metric->first_run = i;
        first_rows[map_get(&builder->state->runs, run->thread, run->metric)] = run->first = row;
        row += run->count;
    }
    return first_rows;
}

typedef struct {
    const Trace *trace;
    IdColumn order;
    unsigned jobs; /* for each run */
} RunSort;

static void sort_run_by_time(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const RunSort *sort = context;
    const SampleRun *run = &sort->trace->runs.at[index];
    const int64_t *ts = sort->trace->samples.ts.at;
    uint32_t *rows = sort->order.at + run->first;
    size_t ascending = 1;
    while (ascending < run->count && ts[rows[ascending - 1]] <= ts[rows[ascending]])
        ascending++;
    if (ascending >= run->count)
        return;
    IdColumn sorted = { .at = rows, .count = run->count };
    SORT_BY(&sorted, i, ts[rows[i]], sort->jobs);
    memmove(rows, sorted.at, run->count * sizeof *rows);
    column_free(&sorted);
}

static bool is_unmoved(const IdColumn *order)
{
    for (size_t row = 0; row < order->count; row++)
        if (order->at[row] != row)
            return false;
    return true;
}

void builder_sort_samples(Builder *builder, unsigned jobs)
{
    Trace *trace = builder->trace;
    const size_t count = trace->samples.ts.count;
    if (!count)
        return;

    const unsigned worthwhile = (unsigned)portions_of(count, 0, jobs).count;
    RunSort sort = { trace, .jobs = (unsigned)MAX(worthwhile / trace->runs.count, 1) };
    column_expect(&sort.order, count);
    sort.order.count = count;
    uint32_t *next_rows = place_runs(builder);
    const uint32_t *runs = builder->state->sample_run.at;
    for (uint32_t row = 0; row < count;) {
        const uint32_t run = runs[row];
        uint32_t next = next_rows[run];
        while (row < count && runs[row] == run)
            sort.order.at[next++] = row++;
        next_rows[run] = next;
    }
    free(next_rows);
    column_free(&builder->state->sample_run);

    workers_run(worthwhile, trace->runs.count, sort_run_by_time, &sort);
    if (!is_unmoved(&sort.order))
        stored_reorder(trace, TRACE_SAMPLES, &sort.order, jobs);
    column_free(&sort.order);
}
