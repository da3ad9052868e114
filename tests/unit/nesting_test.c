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
        Part *part = part_from_builder(apart);
        builder_absorb(joined, part, NULL);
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
        cmocka_unit_test(begins_and_ends_at_one_instant_keep_their_order),
        cmocka_unit_test(async_operations_reuse_free_tracks),
        cmocka_unit_test(nesting_past_the_limit_continues_on_another_track),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
