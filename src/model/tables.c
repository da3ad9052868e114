/* The descriptors. Named columns appear in SQL and the share file in this order. */
#include "model/tables.h"

#include "base/alloc.h"

/* What a line leaves out is zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define ELEMENT(column) (*((Trace *)NULL)->column.at)

/* These begin a descriptor; its type, name and flags follow. */
#define AT(column) \
#column, offsetof(Trace, column), sizeof ELEMENT(column), 0, sizeof ELEMENT(column)
#define IN(rows, member)                                            \
#rows "." #member, offsetof(Trace, rows), sizeof ELEMENT(rows), \
        offsetof(__typeof__(ELEMENT(rows)), member), sizeof ELEMENT(rows).member
#define WORDS(words) words, COUNT_OF(words)

static const char *const slice_roles[] = {
    [SLICE_SUM] = "sum", [SLICE_MISSED_FRAME] = "missed_frame"
};

/* SQL and the share file join a sample with its run, so they write the unnamed ones by hand. */
static const StoredColumn samples[] = {
    { AT(samples.ts), HOLDS_TIME, .flags = COL_ORDERS },
    { AT(samples.weight), HOLDS_INTEGER },
    { AT(samples.stack), HOLDS_STACK },
    { AT(samples.cpu), HOLDS_CPU },
    { AT(samples.state), HOLDS_UNSIGNED },
    { AT(samples.repeats), HOLDS_INTEGER, .flags = COL_OPTIONAL },
    { AT(samples.lag), HOLDS_REAL, .flags = COL_OPTIONAL },
    { AT(samples.args), HOLDS_ARGS, .flags = COL_OPTIONAL },
};

static const StoredColumn slices[] = {
    { AT(slices.ts), HOLDS_TIME, "ts", COL_ORDERS | COL_NESTS },
    { AT(slices.dur), HOLDS_DURATION, "dur", COL_NESTS },
    { AT(slices.track), HOLDS_TRACK, "track_id", COL_NESTS },
    { AT(slices.category), HOLDS_STRING, "category", COL_SPARSE },
    { AT(slices.name), HOLDS_STRING, "name" },
    { AT(slices.depth), HOLDS_UNSIGNED, "depth", COL_SPARSE | COL_NESTS },
    { AT(slices.parent), HOLDS_SLICE, "parent_id", COL_OR_NONE | COL_NESTS | COL_DERIVED },
    { AT(slices.args), HOLDS_ARGS, "arg_set_id", COL_SPARSE },
    { AT(slices.thread_ts), HOLDS_CPU_CLOCK, "thread_ts", COL_OPTIONAL | COL_OF_WHOLE },
    { AT(slices.thread_dur), HOLDS_CPU_TIME, "thread_dur", COL_OPTIONAL | COL_OF_WHOLE },
    { AT(slices.role), HOLDS_WORD, "role", COL_OPTIONAL | COL_PRIVATE, WORDS(slice_roles) },
    { AT(slices.overrun), HOLDS_UNSIGNED, NULL,
      COL_OPTIONAL | COL_OF_WHOLE | COL_NESTS | COL_DERIVED },
};

static const StoredColumn flows[] = {
    { IN(flows, out), HOLDS_SLICE, "slice_out" },
    { IN(flows, in), HOLDS_SLICE, "slice_in" },
};

static const StoredColumn counters[] = {
    { AT(counters.ts), HOLDS_TIME, "ts", COL_ORDERS },
    { AT(counters.track), HOLDS_TRACK, "track_id" },
    { AT(counters.value), HOLDS_REAL, "value" },
    { AT(counters.args), HOLDS_ARGS, "arg_set_id", COL_OPTIONAL },
};

static const StoredColumn sched[] = {
    { AT(sched.ts), HOLDS_TIME, "ts", COL_ORDERS },
    { AT(sched.dur), HOLDS_DURATION, "dur" },
    { AT(sched.cpu), HOLDS_CPU, "cpu" },
    { AT(sched.thread), HOLDS_THREAD, "utid" },
    { AT(sched.end_state), HOLDS_STATE, "end_state" },
    { AT(sched.priority), HOLDS_PRIORITY, "priority" },
};

/* The other meanings of `detail` are further columns in SQL and the share file. */
static const StoredColumn states[] = {
    { AT(states.ts), HOLDS_TIME, "ts", COL_ORDERS },
    { AT(states.dur), HOLDS_DURATION, "dur" },
    { AT(states.detail), HOLDS_DETAIL, "cpu", COL_OR_NONE },
    { AT(states.thread), HOLDS_THREAD, "utid" },
    { AT(states.state), HOLDS_STATE, "state" },
};

static const StoredColumn logs[] = {
    { IN(logs, ts), HOLDS_TIME, "ts", COL_ORDERS }, { IN(logs, thread), HOLDS_THREAD, "utid" },
    { IN(logs, priority), HOLDS_UNSIGNED, "prio" }, { IN(logs, tag), HOLDS_STRING, "tag" },
    { IN(logs, message), HOLDS_STRING, "msg" },
};

static const StoredColumn call_sums[] = {
    { IN(call_sums, ts), HOLDS_TIME, "ts", COL_ORDERS },
    { IN(call_sums, dur), HOLDS_AMOUNT, "dur" },
    { IN(call_sums, calls), HOLDS_AMOUNT, "calls" },
    { IN(call_sums, thread), HOLDS_THREAD, "utid" },
    { IN(call_sums, category), HOLDS_STRING, "category" },
    { IN(call_sums, name), HOLDS_STRING, "name" },
    { IN(call_sums, args), HOLDS_ARGS, "arg_set_id" },
};

static const char *const fact_kinds[] = {
    [FACT_PACKAGE] = "package",     [FACT_CPU] = "cpu",         [FACT_GPU] = "gpu",
    [FACT_INTERRUPT] = "interrupt", [FACT_COUNTER] = "counter", [FACT_CLOCK] = "clock",
    [FACT_METADATA] = "metadata",
};

static const StoredColumn system_facts[] = {
    { IN(system_facts, number), HOLDS_INTEGER, "number" },
    { IN(system_facts, kind), HOLDS_WORD, "kind", 0, WORDS(fact_kinds) },
    { IN(system_facts, name), HOLDS_STRING, "name" },
    { IN(system_facts, args), HOLDS_ARGS, "arg_set_id" },
    { IN(system_facts, value), HOLDS_INTEGER, "value" },
    { IN(system_facts, text), HOLDS_STRING, "text" },
    { IN(system_facts, snapshot), HOLDS_UNSIGNED, "snapshot_id" },
};

static const char *const lock_kinds[] = {
    [LOCK_MUTEX] = "mutex", [LOCK_READ_WRITE] = "rwlock", [LOCK_THREAD] = "join"
};

static const StoredColumn lock_waits[] = {
    { IN(lock_waits, ts), HOLDS_TIME, "ts", COL_ORDERS },
    { IN(lock_waits, period), HOLDS_AMOUNT, "period" },
    { IN(lock_waits, thread), HOLDS_THREAD, "utid" },
    { IN(lock_waits, address), HOLDS_INTEGER, "address" },
    { IN(lock_waits, name), HOLDS_STRING, "name" },
    { IN(lock_waits, kind), HOLDS_WORD, "kind", 0, WORDS(lock_kinds) },
    { IN(lock_waits, holder), HOLDS_THREAD, "holder_utid", COL_OR_NONE },
    { IN(lock_waits, is_abandoned), HOLDS_UNSIGNED, "is_abandoned" },
};

static const StoredColumn heap_changes[] = {
    { IN(heap_changes, ts), HOLDS_TIME },       { IN(heap_changes, size), HOLDS_INTEGER },
    { IN(heap_changes, count), HOLDS_INTEGER }, { IN(heap_changes, thread), HOLDS_THREAD },
    { IN(heap_changes, stack), HOLDS_STACK },   { IN(heap_changes, heap), HOLDS_STRING },
};

static const StoredColumn kernel_events[] = {
    { IN(kernel_events, ts), HOLDS_TIME },
    { IN(kernel_events, thread), HOLDS_THREAD, .flags = COL_OR_NONE },
    { IN(kernel_events, name), HOLDS_STRING },
    { IN(kernel_events, args), HOLDS_ARGS },
    { IN(kernel_events, cpu), HOLDS_CPU },
    { IN(kernel_events, flags), HOLDS_UNSIGNED },
};

static const StoredColumn runs[] = {
    { IN(runs, metric), HOLDS_METRIC },
    { IN(runs, thread), HOLDS_THREAD },
};

static const StoredColumn metrics[] = { { IN(metrics, name), HOLDS_STRING } };

static const StoredColumn processes[] = {
    { IN(processes, name), HOLDS_STRING },
    { IN(processes, alias), HOLDS_STRING },
    { IN(processes, command), HOLDS_STRING },
    { IN(processes, label), HOLDS_STRING },
    { IN(processes, host), HOLDS_HOST },
    { IN(processes, parent), HOLDS_PROCESS, .flags = COL_OR_NONE },
};

static const StoredColumn threads[] = {
    { IN(threads, name), HOLDS_STRING },
    { IN(threads, process), HOLDS_PROCESS, .flags = COL_OR_NONE },
    { IN(threads, track), HOLDS_TRACK, .flags = COL_OR_NONE },
};

static const StoredColumn tracks[] = {
    { IN(tracks, name), HOLDS_STRING },
    { IN(tracks, unit), HOLDS_STRING },
    { IN(tracks, first), HOLDS_TRACK },
    { IN(tracks, parent), HOLDS_TRACK, .flags = COL_OR_NONE },
    { IN(tracks, thread), HOLDS_THREAD, .flags = COL_OR_NONE },
    { IN(tracks, process), HOLDS_PROCESS, .flags = COL_OR_NONE },
    { IN(tracks, metric), HOLDS_METRIC, .flags = COL_OR_NONE },
};

static const StoredColumn objects[] = {
    { IN(objects, path), HOLDS_STRING },     { IN(objects, name), HOLDS_STRING },
    { IN(objects, build_id), HOLDS_STRING }, { IN(objects, copy), HOLDS_STRING },
    { IN(objects, anchor), HOLDS_STRING },
};

static const StoredColumn locations[] = {
    { IN(locations, object), HOLDS_OBJECT },
    { IN(locations, name), HOLDS_STRING },
    { IN(locations, file), HOLDS_STRING },
    { IN(locations, category), HOLDS_STRING },
};

static const StoredColumn stacks[] = {
    { AT(stacks.parent), HOLDS_STACK },
    { AT(stacks.location), HOLDS_LOCATION },
    { AT(stacks.depth), HOLDS_UNSIGNED },
};

#define ALL(columns) columns, (columns) + COUNT_OF(columns)

const StoredTable stored_tables[TRACE_TABLE_COUNT] = {
    [TRACE_SAMPLES] = { "sample", ALL(samples) },
    [TRACE_SLICES] = { "slice", ALL(slices) },
    [TRACE_FLOWS] = { "flow", ALL(flows) },
    [TRACE_COUNTERS] = { "counter", ALL(counters) },
    [TRACE_SCHED] = { "sched", ALL(sched) },
    [TRACE_STATES] = { "thread_state", ALL(states) },
    [TRACE_LOGS] = { "android_logs", ALL(logs) },
    [TRACE_CALL_SUMS] = { "call_sum", ALL(call_sums) },
    [TRACE_SYSTEM_FACTS] = { "system_fact", ALL(system_facts) },
    [TRACE_LOCK_WAITS] = { "lock_wait", ALL(lock_waits) },
    [TRACE_HEAP_CHANGES] = { NULL, ALL(heap_changes) },
    [TRACE_KERNEL_EVENTS] = { NULL, ALL(kernel_events) },
    [TRACE_RUNS] = { NULL, ALL(runs) },
    [TRACE_METRICS] = { NULL, ALL(metrics) },
    [TRACE_PROCESSES] = { NULL, ALL(processes) },
    [TRACE_THREADS] = { NULL, ALL(threads) },
    [TRACE_TRACKS] = { NULL, ALL(tracks) },
    [TRACE_OBJECTS] = { NULL, ALL(objects) },
    [TRACE_LOCATIONS] = { NULL, ALL(locations) },
    [TRACE_STACKS] = { NULL, ALL(stacks) },
};
