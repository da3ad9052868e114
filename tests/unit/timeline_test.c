/* The index and the range queries on it, each against brute force on seeded traces. */
#include "support/unit.h"

#include "analysis/timeline/activity.h"
#include "analysis/timeline/coverage.h"
#include "analysis/timeline/series.h"
#include "base/alloc.h"
#include "model/builder.h"
#include "model/index_keys.h"

enum { THREADS = 3, NAMES = 5, DEEPEST = 6, CELLS = 37, SEEDS = 6 };

typedef struct {
    Builder *builder;
    uint64_t random;
    StringId names[NAMES];
    int64_t now;
} Maker;

static int64_t below(Maker *maker, int64_t limit)
{
    return (int64_t)random_below(&maker->random, (uint64_t)limit);
}

/* Mostly short steps, some of none, and now and then a very long one. */
static int64_t advance(Maker *maker)
{
    return maker->now += below(maker, 200) ? below(maker, 12) : below(maker, 9000);
}

static void add_slices(Maker *maker, TrackId track, int events)
{
    maker->now = 100;
    for (int depth = 0; events > 0; events--) {
        SliceEvent event = { .ts = advance(maker), .track = track };
        if (depth == DEEPEST || (depth > 0 && below(maker, 2))) {
            builder_end(maker->builder, &event);
            depth--;
        } else {
            event.name = maker->names[below(maker, NAMES)];
            builder_begin(maker->builder, &event);
            depth++;
        }
    }
}

static void add_samples(Maker *maker, ThreadId thread, int count)
{
    Builder *builder = maker->builder;
    const MetricId metric = builder_metric(builder, TEXT("cpu"), UNIT_NANOSECONDS);
    for (maker->now = 100; count > 0; count--) {
        StackId stack = EMPTY_STACK;
        for (int64_t frames = 1 + below(maker, DEEPEST); frames > 0; frames--) {
            const Location location = { .name = maker->names[below(maker, NAMES)] };
            stack = builder_stack(builder, stack, builder_location(builder, &location));
        }
        builder_sample(builder, &(Sample){ .ts = advance(maker),
                                           .weight = 1 + below(maker, 9),
                                           .metric = metric,
                                           .thread = thread,
                                           .stack = stack,
                                           .cpu = NO_CPU });
    }
}

static Trace *make_trace(uint64_t seed, int events)
{
    Maker maker = { .builder = builder_new(), .random = seed };
    Builder *builder = maker.builder;
    builder_input(builder, "made", "test", 0);
    for (size_t i = 0; i < NAMES; i++)
        maker.names[i] = builder_string(builder, (Text){ &"abcde"[i], 1 });
    const ProcessId process = builder_process(builder, 0, 10);
    for (int i = 0; i < THREADS; i++) {
        const ThreadId thread = builder_thread(builder, process, 10 + i);
        add_slices(&maker, builder_thread_track(builder, thread), events);
        add_samples(&maker, thread, events);
    }
    const TrackId counter = builder_process_track(builder, process, TRACK_COUNTER, maker.names[0]);
    maker.now = 100;
    for (int i = 0; i < events; i++)
        builder_counter(builder, counter, advance(&maker) + i,
                        (double)(below(&maker, 2001) - 1000) / 8);
    return builder_finish(builder, 1);
}

static Trace *make_indexed_trace(uint64_t seed, int events, unsigned jobs)
{
    Trace *trace = make_trace(seed, events);
    trace_index(trace, jobs);
    return trace;
}

/* From the whole trace down to a few nanoseconds a cell. */
static TimeAxis random_axis(const Trace *trace, uint64_t *random)
{
    const int64_t length = trace->facts.end + 1 - trace->facts.start;
    const int64_t span = length >> random_below(random, 10);
    const int64_t start =
        trace->facts.start + (int64_t)random_below(random, (uint64_t)(length - span + 1));
    return time_axis_of(start, start + span, CELLS);
}

static uint64_t array_key(const void *keys, size_t position)
{
    return ((const uint64_t *)keys)[position];
}

TEST(peaks_match_a_scan)
{
    static const size_t COUNTS[] = { 1, 15, 16, 17, 256, 257, 4097, 70000 };
    uint64_t random = 1;
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
        const size_t count = COUNTS[i];
        uint64_t *keys = ALLOC(uint64_t, count);
        Peaks peaks = { 0 };
        peaks_start(&peaks, count);
        PeakWriter writers[] = { peaks_writer(0), peaks_writer((uint32_t)count / 3) };
        for (size_t at = 0; at < count; at++)
            peaks_write(&peaks, &writers[at >= count / 3],
                        keys[at] = random_below(&random, i % 2 ? 3 : 1000000));
        peaks_close(&peaks, &writers[1]);
        peaks_close(&peaks, &writers[0]);
        peaks_finish(&peaks);

        const PeakSource source = { &peaks, array_key, keys };
        for (int round = 0; round < 300; round++) {
            const size_t from = random_below(&random, count);
            const size_t to = from + 1 + (random_below(&random, count - from) >> round % 8);
            size_t highest = from;
            uint64_t sum = 0;
            for (size_t at = from; at < to; sum += keys[at++])
                highest = keys[at] > keys[highest] ? at : highest;
            assert_int_equal(peaks_highest(&source, from, to).position, highest);
            assert_int_equal(peaks_sum(&source, from, to), sum);
        }
        peaks_free(&peaks);
        free(keys);
    }
}

static int64_t own_time(const Trace *trace, SliceId slice)
{
    int64_t own = (int64_t)slice_key(trace, slice);
    for (SliceId other = slice; other < trace->slices.ts.count; other++)
        own -= trace->slices.parent.at[other] == slice ? (int64_t)slice_key(trace, other) : 0;
    return own;
}

TEST(slice_stacks_follow_parents_and_weigh_their_own_time)
{
    Trace *trace = make_indexed_trace(1, 2000, 1);
    int64_t *weights = ALLOC(int64_t, trace->stacks.parent.count);
    for (SliceId slice = 0; slice < trace->slices.ts.count; slice++) {
        const StackId stack = trace->index.slice_stack.at[slice];
        const SliceId parent = trace->slices.parent.at[slice];
        assert_int_equal(trace->stacks.parent.at[stack],
                         parent == NO_ID ? EMPTY_STACK : trace->index.slice_stack.at[parent]);
        assert_int_equal(trace->stacks.location.at[stack],
                         trace->name_locations.at[trace->slices.name.at[slice]]);
        weights[stack] += own_time(trace, slice);
    }
    for (size_t row = 0; row < trace->samples.ts.count; row++)
        weights[trace->samples.stack.at[row]] += trace->samples.weight.at[row];
    for (size_t i = 0; i < trace->index.stack_totals.count; i++)
        weights[trace->index.stack_totals.at[i].id] -= trace->index.stack_totals.at[i].weight;
    for (size_t stack = 0; stack < trace->stacks.parent.count; stack++)
        assert_int_equal(weights[stack], 0);

    for (MetricId metric = 0; metric < trace->metrics.count; metric++) {
        int64_t weight = 0, count = 0;
        for (size_t i = 0; i < trace->index.thread_totals.count; i++) {
            const Total *total = &trace->index.thread_totals.at[i];
            weight += total->metric == metric ? total->weight : 0;
            count += total->metric == metric ? total->count : 0;
        }
        assert_int_equal(weight, trace->metrics.at[metric].total);
        assert_int_equal(count, trace->metrics.at[metric].count);
    }
    free(weights);
    trace_free(trace);
}

TEST(the_index_is_the_same_for_any_number_of_jobs)
{
    Trace *one = make_indexed_trace(2, 9000, 1), *many = make_indexed_trace(2, 9000, 4);
#define X(column)                                            \
    assert_int_equal(one->column.count, many->column.count); \
    if (one->column.count)                                   \
        assert_memory_equal(one->column.at, many->column.at, \
                            one->column.count * sizeof *one->column.at);
    INDEX_COLUMNS(X)
#undef X
    trace_free(one);
    trace_free(many);
}

static int64_t overlap(const Series *series, uint32_t position, int64_t start, int64_t end)
{
    return MAX(MIN(series_end(series, position), end) - MAX(series_start(series, position), start),
               0);
}

static bool touches(const Series *series, uint32_t position, int64_t start, int64_t end)
{
    const int64_t ts = series_start(series, position);
    return ts < end && (ts >= start || series_end(series, position) > start);
}

static double height_of(const Series *series, uint32_t position, int64_t start, int64_t end)
{
    const uint32_t row = series_row(series, position);
    if (series->kind == SERIES_COUNTER)
        return series->trace->counters.value.at[row];
    return (double)(series->kind == SERIES_SAMPLES ? (int64_t)sample_key(series->trace, row)
                                                   : overlap(series, position, start, end));
}

static void check_cell(const Series *series, Stretch cell, int64_t start, int64_t end)
{
    double highest = -1e9, lowest = 1e9;
    int64_t busy = 0;
    uint32_t count = 0;
    for (uint32_t position = series->first; position < series->end; position++) {
        if (!touches(series, position, start, end))
            continue;
        count++;
        busy += overlap(series, position, start, end);
        highest = MAX(highest, height_of(series, position, start, end));
        lowest = MIN(lowest, height_of(series, position, start, end));
    }
    assert_int_equal(cell.end - cell.first, count);
    assert_int_equal(cell.peak == NO_ID, count == 0);
    if (!count)
        return;
    assert_true(height_of(series, cell.peak, start, end) == highest);
    if (series->kind == SERIES_COUNTER)
        assert_true(height_of(series, series_trough(series, cell), start, end) == lowest);
    if (series->kind == SERIES_SLICES)
        assert_float_equal(cell.busy, (float)busy / (float)(end - start), 1e-5f);
}

static void check_series(Series series, uint64_t *random)
{
    for (int round = 0; round < 4; round++) {
        const TimeAxis axis = random_axis(series.trace, random);
        Stretch cells[CELLS];
        bool any = false;
        series_cells(&series, axis, cells);
        for (int cell = 0; cell < CELLS; cell++) {
            check_cell(&series, cells[cell], time_axis_edge(axis, cell),
                       time_axis_edge(axis, cell + 1));
            any |= cells[cell].peak != NO_ID;
        }
        assert_int_equal(series_touches(&series, axis), any);
    }
}

TEST(cells_match_a_scan_at_any_zoom)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        Trace *trace = make_indexed_trace(seed, 3000, 1);
        uint64_t random = seed;
        for (TrackId track = 0; track < trace->tracks.count; track++) {
            check_series(series_of_counter(trace, track), &random);
            for (uint32_t depth = 0; depth <= DEEPEST; depth++)
                check_series(series_of_lane(trace, track, depth), &random);
        }
        for (size_t run = 0; run < trace->runs.count; run++)
            check_series(series_of_run(trace, &trace->runs.at[run], 6), &random);
        trace_free(trace);
    }
}

/* Whether a slice or sample with a marked stack has time of its own in the stretch. */
static bool marked_by_scan(const Trace *trace, MetricId metric, ThreadId thread,
                           const ByteColumn *marks, int64_t start, int64_t end)
{
    const Series run = series_of_run(trace, trace_find_run(trace, metric, thread),
                                     series_sample_interval(trace, metric));
    for (uint32_t row = run.first; row < run.end; row++)
        if (touches(&run, row, start, end) &&
            marks->at[trace->samples.stack.at[row]] & STACK_MARKED)
            return true;
    for (uint32_t depth = 0; run.first == run.end && depth < DEEPEST; depth++) {
        const Series lane = series_of_lane(trace, trace->threads.at[thread].track, depth);
        for (uint32_t at = lane.first; at < lane.end; at++)
            if (touches(&lane, at, start, end) &&
                marks->at[trace->index.slice_stack.at[series_row(&lane, at)]] & STACK_MARKED)
                return true;
    }
    return false;
}

static void check_coverage(Profile *profile, const char *metric, uint64_t *random)
{
    Selection selection = { 0 };
    Error error;
    selection_set_metric(&selection, metric);
    CallTree *tree = call_tree_new(profile, &selection, NULL, &error);
    ByteColumn marks =
        call_tree_mark_stacks(tree, call_tree_find_function(tree, TEXT("c"), TEXT("")));
    ThreadRows rows = { 0 };
    column_push(&rows.threads, 2);
    column_push(&rows.rows, (ThreadRow){ .count = 1 });

    for (int round = 0; round < 8; round++) {
        const TimeAxis axis = random_axis(profile->trace, random);
        Coverage *cells = coverage_of(tree, &marks, axis, &rows, NULL);
        for (int cell = 0; cell < CELLS; cell++)
            assert_int_equal(cells[cell].marked > 0,
                             marked_by_scan(profile->trace, tree->measures[0].metric, 2, &marks,
                                            time_axis_edge(axis, cell),
                                            time_axis_edge(axis, cell + 1)));
        free(cells);
    }
    thread_rows_free(&rows);
    column_free(&marks);
    call_tree_free(tree);
    selection_free(&selection);
}

TEST(no_call_of_a_marked_function_is_missed)
{
    const SymbolOptions options = { 0 };
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        Profile *profile = profile_new(make_trace(seed, 1000), &options, 1);
        uint64_t random = seed;
        check_coverage(profile, "cpu", &random);
        check_coverage(profile, "slices", &random);
        profile_free(profile);
    }
}

TEST(a_lone_instant_shows_in_an_hour)
{
    const int64_t hour = INT64_C(3600) * 1000 * 1000 * 1000;
    Builder *builder = builder_new();
    builder_input(builder, "made", "test", 0);
    const ThreadId thread = builder_thread(builder, builder_process(builder, 0, 1), 1);
    SliceEvent event = { .track = builder_thread_track(builder, thread),
                         .name = builder_string(builder, TEXT("a")) };
    for (event.ts = 0; event.ts <= hour; event.ts += hour / 2)
        builder_slice(builder, &event, event.ts == hour / 2 ? 0 : 1);
    Trace *trace = builder_finish(builder, 1);
    trace_index(trace, 1);

    Buffer row = { 0 };
    activity_describe(&row, trace, trace->facts.default_metric, thread,
                      time_axis_of(0, hour + 1, 9), true);
    assert_string_equal(buffer_string(&row), "_   _   _");
    buffer_free(&row);
    trace_free(trace);
}

TEST(an_axis_is_exact_from_centuries_to_nanoseconds)
{
    const TimeAxis bounds = time_axis_of(-TIME_LIMIT, TIME_LIMIT + 1, CELLS);
    const int64_t pivot = INT64_C(1700000000123456789);
    TimeAxis axis = bounds;
    for (int round = 0; round < 70; round++) {
        for (int cell = 0; cell < CELLS; cell++) {
            assert_int_equal(time_axis_cell(axis, time_axis_edge(axis, cell)), cell);
            assert_int_equal(time_axis_cell(axis, time_axis_edge(axis, cell + 1) - 1), cell);
        }
        axis = time_axis_zoom(axis, bounds, 0.5, pivot);
        assert_in_range(time_axis_cell(axis, pivot), 0, CELLS - 1);
    }
    assert_int_equal(axis.end - axis.start, CELLS);
    for (int round = 0; round < 70; round++)
        axis = time_axis_zoom(axis, bounds, 2, pivot);
    assert_true(axis.start == bounds.start && axis.end == bounds.end);
}

static void check_label(int64_t ns, int64_t step, const char *expected)
{
    Buffer label = { 0 };
    time_axis_label(&label, ns, step);
    assert_string_equal(buffer_string(&label), expected);
    buffer_free(&label);
}

TEST(labels_have_the_digits_of_their_step)
{
    check_label(0, 500, "0s");
    check_label(2000000000, 1000000000, "2s");
    check_label(12350000000, 50000000, "12.35s");
    check_label(12340000005, 5, "12.340000005s");
    check_label(1500000, 500000, "1.5ms");
    check_label(40, 20, "40ns");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peaks_match_a_scan),
        cmocka_unit_test(slice_stacks_follow_parents_and_weigh_their_own_time),
        cmocka_unit_test(the_index_is_the_same_for_any_number_of_jobs),
        cmocka_unit_test(cells_match_a_scan_at_any_zoom),
        cmocka_unit_test(no_call_of_a_marked_function_is_missed),
        cmocka_unit_test(a_lone_instant_shows_in_an_hour),
        cmocka_unit_test(an_axis_is_exact_from_centuries_to_nanoseconds),
        cmocka_unit_test(labels_have_the_digits_of_their_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
