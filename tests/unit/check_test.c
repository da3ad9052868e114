/* trace_check passes a sound trace, and names each kind of damage. */
#include "support/unit.h"

#include "base/alloc.h"
#include "model/builder.h"
#include "model/check.h"

static Trace *sound_trace(void)
{
    Builder *builder = builder_new();
    const ThreadId thread = builder_new_thread(builder, builder_new_process(builder, 0, 7), 7);
    const TrackId track = builder_thread_track(builder, thread);
    const StringId name = builder_string(builder, TEXT("work"));
    ByteColumn packed = { 0 };
    args_put_string(&packed, name, name);
    const ArgsId args = builder_args(builder, &packed);
    column_free(&packed);
    builder_slice(builder, &(SliceEvent){ .ts = 0, .track = track, .name = name, .args = args },
                  100);
    builder_slice(builder, &(SliceEvent){ .ts = 10, .track = track, .name = name }, 20);
    builder_slice(builder, &(SliceEvent){ .ts = 40, .track = track, .name = name }, 20);

    Sample sample = { .weight = 1,
                      .thread = thread,
                      .metric = builder_metric(builder, TEXT("cpu"), UNIT_COUNT),
                      .stack =
                          builder_stack(builder, EMPTY_STACK, builder_mark(builder, TEXT("f"))) };
    for (sample.ts = 5; sample.ts < 8; sample.ts++)
        builder_sample(builder, &sample);
    return builder_finish(builder, 1);
}

#define ASSERT_FOUND(damage, start)                \
    do {                                           \
        Trace *trace = sound_trace();              \
        Error error;                               \
        assert_true(trace_check(trace, &error));   \
        damage;                                    \
        assert_false(trace_check(trace, &error));  \
        error.message[strlen(start)] = '\0';       \
        assert_string_equal(error.message, start); \
        trace_free(trace);                         \
    } while (0)

TEST(lengths_and_references)
{
    ASSERT_FOUND(trace->slices.name.count--, "slices.name, row 2");
    ASSERT_FOUND(column_push(&trace->samples.lag, 1), "samples.lag, row 1");
    ASSERT_FOUND(trace->slices.track.at[1] = NO_ID, "slices.track, row 1");
    ASSERT_FOUND(trace->threads.at[1].process = 2, "threads.process, row 1");
    ASSERT_FOUND(trace->args.at[ARGS_ALIGNMENT + 2] = 0xff, "slices.args, row 0");
}

TEST(order_and_nesting)
{
    ASSERT_FOUND(trace->slices.ts.at[2] = 9, "slices.ts, row 2");
    ASSERT_FOUND(trace->slices.dur.at[0] = 101, "slices.dur, row 0");
    ASSERT_FOUND(trace->slices.dur.at[0] = 50, "slices, row 2");
    ASSERT_FOUND(trace->slices.dur.at[1] = 31, "slices, row 2");
    ASSERT_FOUND(trace->slices.depth.at[1] = 2, "slices, row 1");
    ASSERT_FOUND(trace->samples.ts.at[1] = 4, "samples, row 1");
    ASSERT_FOUND(trace->stacks.parent.at[1] = 1, "stacks, row 1");
}

TEST(runs_and_totals)
{
    ASSERT_FOUND(trace->runs.at[0].count++, "runs, row 0");
    ASSERT_FOUND(trace->samples.weight.at[0]++, "metrics, row 0");
    ASSERT_FOUND(trace->slices.dur.at[0]--, "metrics, row 1");
    ASSERT_FOUND(trace->tracks.at[0].depths++, "tracks, row 0");
}

/* A Column without a descriptor would be missing from the cache. */
TEST(every_column_is_listed)
{
    Trace *trace = ALLOC(Trace, 1);
    ColumnSlots slots = trace_slots(trace);
    assert_int_equal(slots.count * sizeof(Column),
                     offsetof(Trace, mapping) - offsetof(Trace, string_bytes));
    column_free(&slots);
    free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengths_and_references),
        cmocka_unit_test(order_and_nesting),
        cmocka_unit_test(runs_and_totals),
        cmocka_unit_test(every_column_is_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
