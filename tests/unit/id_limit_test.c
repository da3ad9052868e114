/* A table whose ids have run out ends the program with one line. No test can hold four billion
 * rows, so each table only claims to. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "model/builder_state.h"
#include "model/cut.h"
#include "support/unit.h"

static void add_sample(Builder *builder)
{
    builder->trace->samples.ts.count = NO_ID;
    builder_sample(builder, &(Sample){ .weight = 1 });
}

static void add_slice(Builder *builder)
{
    const TrackId track = builder_thread_track(builder, builder_new_thread(builder, NO_ID, 1));
    builder->trace->slices.ts.count = NO_ID;
    builder_slice(builder, &(SliceEvent){ .track = track }, 1);
}

static void add_stack(Builder *builder)
{
    const LocationId location = builder_mark(builder, TEXT("main"));
    builder->trace->stacks.parent.count = NO_ID;
    builder_new_stack(builder, EMPTY_STACK, location);
}

static void add_counter_value(Builder *builder)
{
    builder->trace->counters.ts.count = NO_ID;
    builder_counter(builder, 0, 1, 1);
}

static void add_thread(Builder *builder)
{
    builder->trace->threads.count = NO_ID;
    builder_new_thread(builder, NO_ID, 1);
}

static void assert_refused(void (*add_row)(Builder *), const char *rows)
{
    int ends[2], status;
    assert_int_equal(pipe(ends), 0);
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        static Builder *volatile builder; /* in reach of the leak checker */
        setrlimit(RLIMIT_CPU, &(struct rlimit){ 10, 10 });
        dup2(ends[1], STDERR_FILENO);
        add_row(builder = builder_new());
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    char said[256] = { 0 };
    assert_true(read(ends[0], said, sizeof said - 1) > 0);
    close(ends[0]);

    char *expected =
        alloc_printf("tracepane: too many %s: ids have 32 bits; " CUT_ADVICE "\n", rows);
    assert_string_equal(said, expected);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
    free(expected);
}

TEST(a_row_past_the_last_id_is_refused)
{
    assert_refused(add_sample, "samples");
    assert_refused(add_slice, "slices");
    assert_refused(add_stack, "stacks");
    assert_refused(add_counter_value, "counter values");
    assert_refused(add_thread, "threads");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_past_the_last_id_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
