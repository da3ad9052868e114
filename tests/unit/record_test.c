/* The parts of the recorder that need no kernel: its window, and its explanations of refusals. */
#include <errno.h>

#include "formats/perf/records.h"
#include "record/emit.h"
#include "record/refusal.h"
#include "record/window.h"
#include "support/unit.h"

enum { PARENT = 10, CHILD = 11, ENDED = 12, SAMPLE_SIZE = 1000 };

typedef struct {
    size_t by_type[RECORD_MMAP2 + 1];
    size_t size;
} Census;

/* Stands for each live process with one LOST record. */
static bool fake_snapshot(Buffer *records, pid_t pid)
{
    if (pid != ENDED)
        emit_end(records, emit_begin(records, RECORD_LOST, 0));
    return pid != ENDED;
}

static void add_record(Window *window, uint32_t type, pid_t pid, int64_t now)
{
    Buffer record = { 0 };
    const size_t start = emit_begin(&record, type, 0);
    emit_u32(&record, (uint32_t)pid);
    emit_u32(&record, PARENT);
    emit_padded(&record, TEXT(""), SAMPLE_SIZE - record.count);
    emit_end(&record, start);
    window_add(window, buffer_text(&record), now);
    buffer_free(&record);
}

static bool count_records(void *context, Text records)
{
    Census *census = context;
    census->size += records.size;
    Cursor bytes = cursor_on(records, HOST_IS_BIG_ENDIAN);
    for (PerfRecord record; perf_record_take(&bytes, &record);)
        census->by_type[record.type]++;
    return true;
}

static Census census_of(const Window *window)
{
    Census census = { 0 };
    assert_true(window_replay(window, count_records, &census));
    return census;
}

TEST(old_samples_go_but_their_maps_stay_until_a_snapshot_has_them)
{
    Window window = { .length = 100, .limit = SIZE_MAX, .take_snapshot = fake_snapshot };
    window_watch(&window, &(pid_t){ PARENT }, 1, 0);
    add_record(&window, RECORD_MMAP2, PARENT, 1);
    add_record(&window, RECORD_FORK, CHILD, 2);
    add_record(&window, RECORD_FORK, ENDED, 3);
    for (int64_t now = 10; now <= 150; now += 10)
        add_record(&window, RECORD_SAMPLE, PARENT, now);
    Census census = census_of(&window);
    assert_int_equal(census.by_type[RECORD_SAMPLE], 11);
    assert_int_equal(census.by_type[RECORD_MMAP2], 1);
    assert_int_equal(census.by_type[RECORD_LOST], 1);

    add_record(&window, RECORD_SAMPLE, PARENT, 201);
    census = census_of(&window);
    assert_int_equal(census.by_type[RECORD_SAMPLE], 6);
    assert_int_equal(census.by_type[RECORD_MMAP2] + census.by_type[RECORD_FORK], 0);
    assert_int_equal(census.by_type[RECORD_LOST], 2);
    window_free(&window);
}

TEST(memory_stays_bounded_whatever_arrives)
{
    enum { LIMIT = 50 * SAMPLE_SIZE };
    Window window = { .length = INT64_MAX, .limit = LIMIT, .take_snapshot = fake_snapshot };
    window_watch(&window, &(pid_t){ PARENT }, 1, 0);
    for (int64_t now = 1; now < 2000; now++) {
        add_record(&window, now % 7 ? RECORD_FORK : RECORD_SAMPLE, ENDED, now);
        assert_in_range(census_of(&window).size, SAMPLE_SIZE, 2 * LIMIT + SAMPLE_SIZE);
        assert_in_range(window.processes.count + window.slices.count, 1, 200);
    }
    window_free(&window);
}

static void assert_explains(Refusal refusal, const char *remedy)
{
    Error error;
    refusal.event = "cycles";
    assert_false(refusal_explain(&refusal, &error));
    assert_non_null(strstr(error.message, remedy));
}

TEST(each_refusal_has_its_own_remedy)
{
    assert_explains((Refusal){ .code = EACCES, .paranoia = 4 }, "perf_event_paranoid=2`");
    assert_explains((Refusal){ .code = EACCES, .paranoia = 2, .needs_kernel = true }, "=1`");
    assert_explains((Refusal){ .code = EACCES, .paranoia = 2 }, "SELinux");
    assert_explains((Refusal){ .code = EPERM, .paranoia = 4, .is_filtered = true }, "seccomp");
    assert_explains((Refusal){ .code = ENOSYS, .is_filtered = true }, "seccomp");
    assert_explains((Refusal){ .code = ENOSYS }, "CONFIG_PERF_EVENTS");
    assert_explains((Refusal){ .code = ENOENT, .is_hardware = true }, "-e cpu-clock");
    assert_explains((Refusal){ .code = EMFILE }, "ulimit -n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_samples_go_but_their_maps_stay_until_a_snapshot_has_them),
        cmocka_unit_test(memory_stays_bounded_whatever_arrives),
        cmocka_unit_test(each_refusal_has_its_own_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
