#include "support/unit.h"

#include "base/alloc.h"
#include "model/part.h"

static TrackId track_of(Builder *builder, int64_t tid)
{
    return builder_thread_track(builder,
                                builder_thread(builder, builder_process(builder, 0, 1), tid));
}

static SliceEvent event(Builder *builder, int64_t tid, int64_t ts, const char *name)
{
    return (SliceEvent){ .ts = ts,
                         .track = track_of(builder, tid),
                         .name = builder_string(builder, text_of(name)) };
}

/* Overlaps of a few steps pass for roundings, and longer ones do not. */
enum { STEP = 300 };

static void add_random_slices(Builder *builder, uint64_t *seed, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const int64_t tid = (int64_t)random_below(seed, 3),
                      ts = (int64_t)random_below(seed, 200) * STEP;
        const SliceEvent slice = event(builder, tid, ts, i % 2 ? "odd" : "even");
        builder_slice(builder, &slice, ((int64_t)random_below(seed, 60) - 1) * STEP);
    }
}

static void check_nesting(const Trace *trace)
{
    const Slices *slices = &trace->slices;
    for (SliceId slice = 0; slice < slices->ts.count; slice++) {
        const SliceId parent = slices->parent.at[slice];
        assert_true(!slice || slices->ts.at[slice - 1] <= slices->ts.at[slice]);
        assert_int_equal(slices->depth.at[slice],
                         parent == NO_ID ? 0 : slices->depth.at[parent] + 1);
        if (parent != NO_ID) {
            assert_true(parent < slice);
            assert_int_equal(slices->track.at[parent], slices->track.at[slice]);
            assert_true(trace_slice_end(trace, slice) <= trace_slice_end(trace, parent));
        }
        for (SliceId earlier = 0; earlier < slice; earlier++)
            if (slices->track.at[earlier] == slices->track.at[slice] &&
                slices->depth.at[earlier] == slices->depth.at[slice])
                assert_true(trace_slice_end(trace, earlier) <= slices->ts.at[slice]);
    }
}

TEST(any_slices_nest_without_loss_or_overlap)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        Builder *builder = builder_new();
        uint64_t state = seed;
        add_random_slices(builder, &state, seed * 12);
        Trace *trace = builder_finish(builder, 2);
        assert_int_equal(trace->slices.ts.count, seed * 12);
        check_nesting(trace);
        trace_free(trace);
    }
}

TEST(parts_add_up_to_the_trace_read_in_turn)
{
    Builder *direct = builder_new(), *joined = builder_new();
    uint64_t direct_seed = 9, joined_seed = 9;
    for (int i = 0; i < 4; i++) {
        add_random_slices(direct, &direct_seed, 100);
        Builder *apart = builder_new();
        add_random_slices(apart, &joined_seed, 100);
        Part *part = i % 2 ? part_from_builder(apart) : part_sorted_from_builder(apart, 1);
        builder_absorb(joined, part, NULL, 1);
        part_free(part);
    }
    Trace *a = builder_finish(direct, 1), *b = builder_finish(joined, 1);
    assert_int_equal(a->threads.count, b->threads.count);
    assert_memory_equal(a->slices.ts.at, b->slices.ts.at, 400 * sizeof(int64_t));
    assert_memory_equal(a->slices.dur.at, b->slices.dur.at, 400 * sizeof(int64_t));
    assert_memory_equal(a->slices.track.at, b->slices.track.at, 400 * sizeof(TrackId));
    assert_memory_equal(a->slices.parent.at, b->slices.parent.at, 400 * sizeof(SliceId));
    trace_free(a);
    trace_free(b);
}

typedef enum { FAULT_NONE, FAULT_ROUNDING, FAULT_OVERLAP, FAULT_LOST_END, FAULT_KINDS } Fault;

enum { THREADS = 5, DEEPEST = 40 };

/* Odd threads write complete slices, and even ones begins and ends. */
static void end_call(Builder *builder, uint64_t *seed, SliceEvent call, int64_t now, Fault fault)
{
    const bool is_faulty = !random_below(seed, 20);
    if (call.track % 2) {
        const int64_t excess[FAULT_KINDS] = { 0, 2 * STEP, 500 * STEP, 0 };
        builder_slice(builder, &call, now - call.ts + (is_faulty ? excess[fault] : 0));
    } else if (!is_faulty || fault != FAULT_LOST_END) {
        call.ts = now;
        builder_end(builder, &call);
    }
}

static Trace *trace_of_calls(Fault fault, unsigned jobs)
{
    static const char *const names[] = { "a", "b", "c", "d", "e", "f", "g" };
    Builder *builder = builder_new();
    SliceEvent calls[THREADS][DEEPEST];
    size_t depths[THREADS] = { 0 };
    uint64_t seed = fault;
    for (int64_t now = 0; builder->trace->slices.ts.count < 90000;) {
        const size_t tid = random_below(&seed, THREADS);
        now += (int64_t)random_below(&seed, 3) * STEP;
        if (depths[tid] > random_below(&seed, tid ? 8 : DEEPEST)) {
            end_call(builder, &seed, calls[tid][--depths[tid]], now, fault);
            continue;
        }
        SliceEvent *call = &calls[tid][depths[tid]++];
        *call = event(builder, (int64_t)tid, now, names[random_below(&seed, COUNT_OF(names))]);
        if (call->track % 2 == 0)
            builder_begin(builder, call);
    }
    Trace *trace = builder_finish(builder, jobs);
    trace_index(trace, jobs);
    return trace;
}

static void assert_same_columns(Trace *a, Trace *b)
{
    ColumnSlots of_a = trace_slots(a), of_b = trace_slots(b);
    for (size_t i = 0; i < of_a.count; i++) {
        const Column *in_a = of_a.at[i].column, *in_b = of_b.at[i].column;
        assert_int_equal(in_a->count, in_b->count);
        const bool has_padding = in_a == &a->threads.raw;
        assert_true(!in_a->count || has_padding ||
                    memcmp(in_a->at, in_b->at, in_a->count * of_a.at[i].element_size) == 0);
    }
    column_free(&of_a);
    column_free(&of_b);
}

TEST(a_trace_and_its_index_are_the_same_for_any_jobs)
{
    for (Fault fault = 0; fault < FAULT_KINDS; fault++) {
        Trace *alone = trace_of_calls(fault, 1), *shared = trace_of_calls(fault, 5);
        assert_true(fault != FAULT_ROUNDING || alone->slices.overrun.count);
        assert_true(fault != FAULT_OVERLAP || alone->tracks.count > THREADS);
        assert_true(fault != FAULT_LOST_END || alone->facts.has_abandoned);
        assert_int_equal(alone->facts.has_abandoned, shared->facts.has_abandoned);
        assert_int_equal(alone->facts.end, shared->facts.end);
        assert_same_columns(alone, shared);
        trace_free(alone);
        trace_free(shared);
    }
}

TEST(rows_in_bulk_are_as_rows_one_by_one)
{
    Builder *single = builder_new(), *bulk = builder_new();
    uint64_t seed = 3;
    for (uint32_t round = 0; round < 40; round++) {
        SliceRow rows[7];
        const size_t count = round % COUNT_OF(rows);
        for (SliceRow *row = rows; row < rows + count; row++) {
            const int64_t tid = round % 2, ts = (int64_t)random_below(&seed, 50) * STEP;
            SliceEvent slice = event(single, tid, ts, "name");
            event(bulk, tid, ts, "name");
            slice.category = round % 3 ? 0 : slice.name;
            *row = (SliceRow){ ts, round * STEP, slice.track, slice.name, slice.category, 0 };
            builder_slice(single, &slice, row->dur);
        }
        assert_int_equal(builder_slice_rows(bulk, rows, count) + count,
                         single->trace->slices.ts.count);
    }
    Trace *a = builder_finish(single, 1), *b = builder_finish(bulk, 1);
    assert_same_columns(a, b);
    trace_free(a);
    trace_free(b);
}

TEST(slices_that_start_together_come_longest_first_and_then_by_arrival)
{
    for (uint32_t count = 10; count <= 100000; count *= 10) {
        Builder *builder = builder_new();
        builder_children_first(builder, track_of(builder, 1));
        for (uint32_t i = 0; i < count; i++) {
            const SliceId id = builder_slice(
                builder, &(SliceEvent){ .track = track_of(builder, 1 + i % 2) }, i % 3);
            builder_thread_time(builder, id, i, 0);
        }
        Trace *trace = builder_finish(builder, 2);
        const int64_t *dur = trace->slices.dur.at, *arrival = trace->slices.thread_ts.at;
        for (SliceId slice = 1; slice < count; slice++) {
            const int64_t before = arrival[slice - 1], own = arrival[slice];
            assert_true(dur[slice - 1] >= dur[slice]);
            if (dur[slice - 1] == dur[slice])
                assert_true((before % 2 ? before : -before) < (own % 2 ? own : -own));
        }
        trace_free(trace);
    }
}

TEST(begins_and_ends_at_one_instant_keep_their_order)
{
    Builder *builder = builder_new();
    const SliceEvent brief = event(builder, 1, 5, "brief"), next = event(builder, 1, 5, "next");
    const SliceEvent end = event(builder, 1, 9, "");
    builder_begin(builder, &brief);
    builder_end(builder, &brief);
    builder_begin(builder, &next);
    builder_end(builder, &end);
    assert_int_equal(builder_end(builder, &end), NO_ID);

    Trace *trace = builder_finish(builder, 1);
    assert_string_equal(trace_string(trace, trace->slices.name.at[0]), "brief");
    assert_int_equal(trace->slices.depth.at[1], 0);
    assert_int_equal(trace->slices.dur.at[1], 4);
    assert_int_equal(trace->warnings.count, 1);
    trace_free(trace);
}

TEST(an_abandoned_slice_ends_with_a_parent_that_a_rounding_shortens)
{
    Builder *builder = builder_new();
    const SliceEvent outer = event(builder, 1, 0, "outer"), inner = event(builder, 1, 10, "inner");
    const SliceEvent end = event(builder, 1, 5000, "outer"), next = event(builder, 1, 4900, "next");
    builder_begin(builder, &outer);
    builder_begin(builder, &inner);
    builder_end(builder, &end);
    builder_slice(builder, &next, 5000);
    Trace *trace = builder_finish(builder, 1);
    assert_int_equal(trace_slice_end(trace, 1), 4900);
    check_nesting(trace);
    trace_free(trace);
}

TEST(async_operations_reuse_free_tracks)
{
    Builder *builder = builder_new();
    const TrackId requests = builder_process_track(builder, NO_ID, TRACK_ASYNC, 0);
    for (uint64_t cookie = 0; cookie < 100; cookie++) {
        const int64_t ts = (int64_t)cookie;
        builder_begin(
            builder, &(SliceEvent){
                         .ts = ts, .track = builder_async_track(builder, requests, cookie, true) });
        if (cookie >= 2)
            builder_end(builder, &(SliceEvent){ .ts = ts,
                                                .track = builder_async_track(builder, requests,
                                                                             cookie - 2, false) });
    }
    Trace *trace = builder_finish(builder, 1);
    assert_int_equal(trace->tracks.count, 3);
    check_nesting(trace);
    trace_free(trace);
}

TEST(nesting_past_the_limit_continues_on_another_track)
{
    Builder *builder = builder_new();
    for (int64_t ts = 0; ts < MAX_SLICE_DEPTH + 11; ts++) {
        const SliceEvent begin = event(builder, 1, ts, "deep");
        builder_begin(builder, &begin);
    }
    Trace *trace = builder_finish(builder, 1);
    assert_int_equal(trace->tracks.count, 2);
    assert_int_equal(trace->tracks.at[1].depths, 10);
    trace_free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_slices_nest_without_loss_or_overlap),
        cmocka_unit_test(parts_add_up_to_the_trace_read_in_turn),
        cmocka_unit_test(a_trace_and_its_index_are_the_same_for_any_jobs),
        cmocka_unit_test(rows_in_bulk_are_as_rows_one_by_one),
        cmocka_unit_test(slices_that_start_together_come_longest_first_and_then_by_arrival),
        cmocka_unit_test(begins_and_ends_at_one_instant_keep_their_order),
        cmocka_unit_test(an_abandoned_slice_ends_with_a_parent_that_a_rounding_shortens),
        cmocka_unit_test(async_operations_reuse_free_tracks),
        cmocka_unit_test(nesting_past_the_limit_continues_on_another_track),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
