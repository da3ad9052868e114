/* Each remedy is a clause that follows the name of a lack and a colon. */
#include "formats/common/recorders.h"

static const char PERF_STACKS[] =
    "record with -g, or with --call-graph dwarf if the program lacks frame pointers";
static const char OUR_WAIT_STACKS[] =
    "record as root, or with kernel.perf_event_paranoid at 1 or less, "
    "and leave --waits and --call-graph at their defaults";
static const char OUR_WAKERS[] =
    "those among the recorded threads are seen by root, with --waits at its default";
static const char TRACED_BLOCKED_FUNCTIONS[] =
    "on Android, add sched/sched_blocked_reason to ftrace_events, and set symbolize_ksyms";

static const char *const REMEDIES[][LACK_COUNT] = {
    [RECORDER_TRACEPANE] = {
        [LACK_SAMPLES] = "sample more often (-F)",
        [LACK_STACKS] = "record without --call-graph none",
        [LACK_CALLERS] = "record without -g or --call-graph fp",
        [LACK_WAIT_STACKS] = OUR_WAIT_STACKS,
        [LACK_SCHEDULING] = "record without --waits none",
        [LACK_WAKERS] = OUR_WAKERS,
        [LACK_LOCKS] = "with --waits at its default, each thread is looked at 50 times a second",
        [LACK_SYSTEM_CALLS] = "record as root with --syscalls",
    },
    [RECORDER_PERF] = {
        [LACK_SAMPLES] = "sample more often (-F)",
        [LACK_STACKS] = PERF_STACKS,
        [LACK_CALLERS] = "record with --call-graph dwarf",
        [LACK_WAIT_STACKS] = "as root, run perf record with -g -e cpu-clock -e sched:sched_switch",
        [LACK_SCHEDULING] = "run perf record with --switch-events",
        [LACK_WAKERS] = "as root, run perf record with -a -e sched:sched_switch -e sched:sched_waking",
    },
    [RECORDER_PERF_SCRIPT] = {
        [LACK_SAMPLES] = "sample more often (-F)",
        [LACK_STACKS] = PERF_STACKS,
        [LACK_SCHEDULING] = "run perf record with --switch-events, and open its perf.data",
    },
    [RECORDER_SIMPLEPERF] = {
        [LACK_SAMPLES] = "sample more often (-f)",
        [LACK_STACKS] = "record with -g, and give any report-sample --show-callchain",
        [LACK_CALLERS] = "record with -g",
        [LACK_SCHEDULING] = "record with -e cpu-clock --trace-offcpu",
    },
    [RECORDER_FTRACE] = {
        [LACK_SCHEDULING] = "record the events sched/sched_switch and sched/sched_waking too",
        [LACK_WAKERS] = "record the event sched/sched_waking too",
        [LACK_BLOCKED_FUNCTIONS] = "on Android, record the event sched/sched_blocked_reason too",
    },
    [RECORDER_TRACED] = {
        [LACK_SCHEDULING] = "add sched/sched_switch and sched/sched_waking to ftrace_events",
        [LACK_WAKERS] = "add sched/sched_waking to ftrace_events",
        [LACK_BLOCKED_FUNCTIONS] = TRACED_BLOCKED_FUNCTIONS,
    },
    [RECORDER_TRACED_PERF] = {
        [LACK_SAMPLES] = "raise the timebase's frequency",
        [LACK_STACKS] = "add callstack_sampling to perf_event_config",
    },
};

void recorder_state_remedies(Builder *builder, Recorder recorder)
{
    for (Lack lack = 0; lack < LACK_COUNT; lack++)
        if (REMEDIES[recorder][lack])
            builder->trace->facts.remedies[lack] =
                builder_string(builder, text_of(REMEDIES[recorder][lack]));
}
