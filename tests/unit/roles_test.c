/* Loading leaves in the model what producers mean by their names. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "formats/common/conventions.h"
#include "load/load.h"
#include "support/unit.h"

static Trace *load(const char *path)
{
    Error error;
    Trace *trace = load_trace(&path, 1, &(LoadOptions){ .jobs = 1, .no_cache = true }, &error);
    assert_non_null(trace);
    return trace;
}

static Trace *load_example(const char *name)
{
    const char *top = getenv("srcdir");
    char *path = alloc_printf("%s/tests/data/%s", top ? top : ".", name);
    Trace *trace = load(path);
    free(path);
    return trace;
}

static Trace *load_text(const char *text)
{
    char path[] = "/tmp/roles_test.XXXXXX";
    const int file = mkstemp(path);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
    Trace *trace = load(path);
    unlink(path);
    return trace;
}

static SliceRole role_of_function(const Trace *trace, const char *name)
{
    LocationId id = 0;
    while (!text_is(trace_text(trace, trace->locations.at[id].name), name))
        assert_true(++id < trace->locations.count);
    return trace_location_role(trace, id);
}

static size_t count_slices(const Trace *trace, SliceRole role)
{
    size_t count = 0;
    for (SliceId slice = 0; slice < trace->slices.ts.count; slice++)
        count += trace_slice_role(trace, slice) == role;
    return count;
}

TEST(a_role_needs_both_its_category_and_its_name)
{
    static const struct {
        const char *category, *name;
        SliceRole role;
    } slices[] = {
        { "POSIX", "read", SLICE_IO_CALL },
        { "app", "read", SLICE_WORK },
        { "binder", "binder transaction", SLICE_REMOTE_CALL },
        { "devtools.timeline,v8", "MinorGC", SLICE_GARBAGE_COLLECTION },
        { "v8", "V8.GCScavenger", SLICE_GARBAGE_COLLECTION },
        { "v8", "V8.Execute", SLICE_WORK },
        { "GC / CC", "GCSlice", SLICE_GARBAGE_COLLECTION },
        { "GC / CC", "GCMajor", SLICE_WORK },
        { "disabled-by-default-devtools.timeline", "RunTask", SLICE_TASK },
        { "app", "RunTask", SLICE_WORK },
        { "", "Source", SLICE_HEADER },
        { "Source", "Source", SLICE_HEADER },
        { "app", "Source", SLICE_WORK },
        { "", "InstantiateClass", SLICE_INSTANTIATION },
        { "kernel", "ncclKernel_AllReduce", SLICE_COLLECTIVE },
        { "user_annotation", "nccl:all_reduce", SLICE_WORK },
        { "gpu_user_annotation", "nccl:all_reduce", SLICE_SUM },
        { "", "MPI_Barrier", SLICE_COLLECTIVE },
    };
    Buffer json = { 0 };
    for (size_t i = 0; i < COUNT_OF(slices); i++)
        buffer_printf(&json,
                      "%s{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"ts\":%zu,\"dur\":1,"
                      "\"cat\":\"%s\",\"name\":\"%s\"}",
                      i ? "," : "[", 2 * i, slices[i].category, slices[i].name);
    buffer_add_char(&json, ']');
    Trace *trace = load_text(buffer_string(&json));
    for (SliceId i = 0; i < COUNT_OF(slices); i++)
        assert_int_equal(trace_slice_role(trace, i), slices[i].role);
    assert_int_equal(trace_slice_role(trace, NO_ID), SLICE_WORK);
    assert_false(trace_may_have(trace, SLICE_IDLE));
    trace_free(trace);
    buffer_free(&json);
}

TEST(the_states_of_v8_are_no_work_but_a_function_of_any_name_is)
{
    Trace *trace = load_text(
        "{\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"(root)\"},\"children\":[2,3,4]},"
        "{\"id\":2,\"callFrame\":{\"functionName\":\"(idle)\"}},"
        "{\"id\":3,\"callFrame\":{\"functionName\":\"(garbage collector)\"}},"
        "{\"id\":4,\"callFrame\":{\"functionName\":\"MinorGC\",\"url\":\"a.js\"}}],"
        "\"startTime\":0,\"endTime\":4,\"samples\":[2,3,4],\"timeDeltas\":[1,1,1]}");
    assert_int_equal(role_of_function(trace, "(idle)"), SLICE_IDLE);
    assert_int_equal(role_of_function(trace, "(garbage collector)"), SLICE_GARBAGE_COLLECTION);
    assert_int_equal(role_of_function(trace, "MinorGC"), SLICE_WORK);
    trace_free(trace);
}

TEST(gecko_tells_idling_and_collecting_by_category)
{
    Trace *trace = load_text(
        "{\"meta\":{\"version\":27,\"interval\":1,\"startTime\":0,"
        "\"categories\":[{\"name\":\"Idle\"},{\"name\":\"GC / CC\"},{\"name\":\"DOM\"}]},"
        "\"libs\":[],\"threads\":[{\"name\":\"GeckoMain\",\"pid\":1,\"tid\":1,"
        "\"stringTable\":[\"wait\",\"sweep\",\"click\"],"
        "\"frameTable\":{\"schema\":{\"location\":0,\"category\":1},\"data\":[[0,0],[1,1],[2,2]]},"
        "\"stackTable\":{\"schema\":{\"prefix\":0,\"frame\":1},"
        "\"data\":[[null,0],[null,1],[null,2]]},"
        "\"samples\":{\"schema\":{\"stack\":0,\"time\":1},\"data\":[[0,1],[1,2],[2,3]]}}]}");
    assert_int_equal(role_of_function(trace, "wait"), SLICE_IDLE);
    assert_int_equal(role_of_function(trace, "sweep"), SLICE_GARBAGE_COLLECTION);
    assert_int_equal(role_of_function(trace, "click"), SLICE_WORK);
    assert_int_equal(trace_metric_that(trace, MEASURES_WALL_TIME),
                     trace_find_metric(trace, "running-time"));
    trace_free(trace);
}

TEST(metrics_say_what_they_measure)
{
    static const struct {
        const char *file, *name;
        MetricRole role;
    } metrics[] = {
        { "heap.pprof", "alloc_objects", MEASURES_ALLOCATED_OBJECTS },
        { "heap.pprof", "inuse_space", MEASURES_LIVE_BYTES },
#ifdef HAVE_EXPAT
        { "tool.er", "cpu-time", MEASURES_CPU_TIME },
        { "tool.er", "thread-time", MEASURES_THREAD_TIME },
#endif
        { "server.data", "off-cpu", MEASURES_OFF_CPU_TIME },
        { "server.data", "wall", MEASURES_THREAD_TIME },
        { "build.folded", "samples", MEASURES_UNKNOWN },
    };
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        Trace *trace = load_example(metrics[i].file);
        const MetricId metric = trace_find_metric(trace, metrics[i].name);
        assert_int_not_equal(metric, NO_ID);
        assert_int_equal(trace->metrics.at[metric].role, metrics[i].role);
        trace_free(trace);
    }
}

TEST(bytes_are_allocated_live_or_leaked)
{
    Builder *builder = builder_new();
    builder->interpret = conventions_apply;
    const MetricId allocated = builder_metric(builder, TEXT("alloc-bytes"), UNIT_BYTES);
    const MetricId live = builder_metric(builder, TEXT("heap-bytes"), UNIT_BYTES);
    const MetricId leaked = builder_metric(builder, TEXT("leak-bytes"), UNIT_BYTES);
    Trace *trace = builder_finish(builder, 1);
    assert_int_equal(trace_metric_that(trace, MEASURES_ALLOCATED_BYTES), allocated);
    assert_int_equal(trace_metric_that(trace, MEASURES_LIVE_BYTES), live);
    assert_int_equal(trace_metric_that(trace, MEASURES_LEAKED_BYTES), leaked);
    assert_int_equal(trace_metric_that(trace, MEASURES_CPU_TIME), NO_ID);
    trace_free(trace);
}

TEST(modifiers_leave_an_event_its_role)
{
    Trace *trace = load_text("app 1 1.000000: 1000 cycles:ppp:\n\t401000 main+0x1 (/bin/app)\n\n");
    assert_int_equal(trace_metric_that(trace, MEASURES_CYCLES), 0);
    trace_free(trace);
}

TEST(an_io_function_is_known_in_every_spelling)
{
    Trace *trace = load_text(
        "[{\"ph\":\"X\",\"ts\":1,\"dur\":1,\"cat\":\"STDIO\",\"name\":\"__fread_unlocked_chk\"},"
        "{\"ph\":\"X\",\"ts\":3,\"dur\":1,\"cat\":\"POSIX\",\"name\":\"readlink\"},"
        "{\"ph\":\"X\",\"ts\":5,\"dur\":1,\"cat\":\"POSIX\",\"name\":\"mmap64\"}]");
    const IoFunction first = trace_io_function(trace, trace->slices.name.at[0]);
    assert_int_equal(first.kind, IO_READ);
    assert_int_equal(first.sizing, IO_SIZE_IN_ITEMS);
    assert_int_equal(trace_io_function(trace, trace->slices.name.at[1]).kind, IO_METADATA);
    assert_int_equal(trace_io_function(trace, trace->slices.name.at[2]).kind, IO_OTHER);
    trace_free(trace);
}

TEST(the_conventions_of_android_hold_in_json_too)
{
    Trace *trace = load_text(
        "[{\"ph\":\"M\",\"pid\":1,\"tid\":2,\"name\":\"thread_name\","
        "\"args\":{\"name\":\"RenderThread\"}},"
        "{\"ph\":\"b\",\"pid\":1,\"ts\":1,\"id\":1,\"cat\":\"am\",\"name\":\"launchingActivity#7\"}"
        ","
        "{\"ph\":\"e\",\"pid\":1,\"ts\":5,\"id\":1,\"cat\":\"am\",\"name\":\"launchingActivity#7\"}"
        ","
        "{\"ph\":\"i\",\"pid\":1,\"tid\":2,\"ts\":4,\"name\":\"launchingActivity#70:completed:b\"},"
        "{\"ph\":\"i\",\"pid\":1,\"tid\":2,\"ts\":5,\"name\":\"launchingActivity#7:completed:a\"}"
        "]");
    assert_int_equal(trace->apps.slices.count, 1);
    assert_int_equal(trace->apps.slices.at[0].slice, 0);
    assert_int_equal(trace->apps.slices.at[0].role, APP_LAUNCH);
    assert_string_equal(trace_string(trace, trace->apps.slices.at[0].subject), "a");
    for (ThreadId id = 0; id < trace->threads.count; id++)
        assert_int_equal(trace->threads.at[id].role == THREAD_RENDERER,
                         trace->threads.at[id].tid == 2);
    trace_free(trace);
}

TEST(a_share_file_without_roles_gets_them)
{
    Trace *trace = load_example("share-v1.sqlite");
    assert_true(count_slices(trace, SLICE_MISSED_FRAME) > 0);
    assert_true(count_slices(trace, SLICE_REMOTE_CALL) > 0);
    assert_true(count_slices(trace, SLICE_IO_CALL) > 0);
    trace_free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_role_needs_both_its_category_and_its_name),
        cmocka_unit_test(the_states_of_v8_are_no_work_but_a_function_of_any_name_is),
        cmocka_unit_test(gecko_tells_idling_and_collecting_by_category),
        cmocka_unit_test(metrics_say_what_they_measure),
        cmocka_unit_test(bytes_are_allocated_live_or_leaked),
        cmocka_unit_test(modifiers_leave_an_event_its_role),
        cmocka_unit_test(an_io_function_is_known_in_every_spelling),
        cmocka_unit_test(the_conventions_of_android_hold_in_json_too),
        cmocka_unit_test(a_share_file_without_roles_gets_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
