/* The facts of the tables about apps that no report shows. */
#include <stdlib.h>

#include "analysis/android/tables.h"
#include "base/alloc.h"
#include "load/load.h"
#include "support/unit.h"

enum { MS = 1000 * 1000 };

static Trace *load_shop(void)
{
    const char *top = getenv("srcdir");
    char *path = alloc_printf("%s/tests/data/shop.pftrace", top ? top : ".");
    Error error;
    Trace *trace = load_trace((const char *[]){ path }, 1,
                              &(LoadOptions){ .jobs = 1, .no_cache = true }, &error);
    assert_non_null(trace);
    free(path);
    return trace;
}

TEST(a_transaction_has_both_sides_and_its_method)
{
    Trace *trace = load_shop();
    Transactions all = transactions_find(trace);
    assert_int_equal(all.count, 1);
    assert_true(all.at[0].is_sync);
    assert_int_equal(trace->threads.at[all.at[0].client].tid, 4211);
    assert_int_equal(trace->threads.at[all.at[0].server].tid, 830);
    assert_int_equal(trace->slices.dur.at[all.at[0].call], 40 * MS);
    assert_string_equal(trace_string(trace, all.at[0].method),
                        "AIDL::java::IPackageManager::getPackageInfo::server");
    assert_null(transaction_of(&all, all.at[0].reply));
    column_free(&all);
    trace_free(trace);
}

TEST(a_wait_for_a_monitor_counts_once_and_has_both_sites)
{
    Trace *trace = load_shop();
    Contentions all = contentions_find(trace);
    assert_int_equal(all.count, 1);
    const Monitor *monitor = all.at[0].monitor;
    assert_int_equal(trace->threads.at[all.at[0].owner].tid, 4240);
    assert_int_equal(monitor->owner_number, 17);
    assert_int_equal(monitor->waiters, 0);
    assert_string_equal(trace_string(trace, monitor->holding.method),
                        "void com.shop.Cache.fill(int)");
    assert_string_equal(trace_string(trace, monitor->holding.source), "Cache.java:40");
    assert_string_equal(trace_string(trace, monitor->waiting.short_method), "com.shop.Cache.get");
    assert_string_equal(trace_string(trace, monitor->waiting.source), "Cache.java:12");
    column_free(&all);
    trace_free(trace);
}

TEST(a_frame_has_its_four_slices)
{
    Trace *trace = load_shop();
    AppFrames frames = app_frames_find(trace);
    const AppFrame *first = &frames.all.at[0];
    const StringId *names = trace->slices.name.at;
    assert_int_equal(first->token, 100);
    assert_int_equal(trace->slices.dur.at[first->expected], 16 * MS);
    assert_int_equal(trace->slices.dur.at[first->actual], 12 * MS);
    assert_string_equal(trace_string(trace, names[first->ui]), "Choreographer#doFrame 100");
    assert_string_equal(trace_string(trace, names[first->render]), "DrawFrames 100");
    app_frames_free(&frames);
    trace_free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_transaction_has_both_sides_and_its_method),
        cmocka_unit_test(a_wait_for_a_monitor_counts_once_and_has_both_sites),
        cmocka_unit_test(a_frame_has_its_four_slices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
