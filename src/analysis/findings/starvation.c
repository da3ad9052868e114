/* The thread that waits longest for a CPU, and who had that CPU meanwhile. */
#include "analysis/findings/survey.h"
#include "analysis/states.h"
#include "analysis/task_names.h"
#include "base/alloc.h"

enum { LEAST_TIME = 20 * 1000 * 1000, MOST_WAITS_TRACED = 4096 };

static const double LEAST_OF_ELAPSED = 0.2, LEAST_OF_WANTED = 1.0 / 3;

typedef struct {
    IntColumn by_thread;
    int64_t total; /* of the waits that were looked into */
} Holders;

static void add_holders(Holders *holders, const Trace *trace, uint32_t cpu, Interval wait)
{
    const Series runs = series_of_cpu(trace, cpu);
    uint32_t at = series_seek(&runs, wait.start + 1);
    for (at -= at > runs.first; at < runs.end && series_start(&runs, at) < wait.end; at++) {
        const int64_t time =
            MIN(series_end(&runs, at), wait.end) - MAX(series_start(&runs, at), wait.start);
        holders->by_thread.at[trace->sched.thread.at[series_row(&runs, at)]] += MAX(time, 0);
    }
}

/* A thread is taken to have queued for the CPU on which it ran next. Of very many waits, some
 * that are evenly spread stand for all. */
static Holders holders_of(const Scope *scope, ThreadId thread)
{
    const Trace *trace = scope->trace;
    const Series states = series_of_states(trace, thread);
    const uint32_t first = series_seek(&states, scope->bounds.start + 1);
    const uint32_t end = series_seek(&states, scope->bounds.end);
    const uint32_t stride = 1 + (end - first) / (2 * MOST_WAITS_TRACED);
    Holders holders = { 0 };
    column_resize(&holders.by_thread, trace->threads.count);
    for (uint32_t at = first - (first > states.first), seen = 0; at < end && at + 1 < states.end;
         at++) {
        const uint32_t next = series_row(&states, at + 1);
        const Interval wait = { series_start(&states, at), series_end(&states, at) };
        if (task_state_class(trace->states.state.at[series_row(&states, at)]) != STATE_RUNNABLE ||
            task_state_class(trace->states.state.at[next]) != STATE_RUNNING ||
            !intervals_touch(scope_thread(scope, thread), wait.start, wait.end) || seen++ % stride)
            continue;
        holders.total += wait.end - wait.start;
        if (trace->states.detail.at[next] < trace->facts.cpu_count)
            add_holders(&holders, trace, trace->states.detail.at[next], wait);
    }
    return holders;
}

typedef struct {
    double recorded, idle;
    ProcessId process; /* that had it longest, or NO_ID */
    double share;      /* of that process */
} Rivals;

static Rivals rivals_of(const Scope *scope, ThreadId thread)
{
    const Trace *trace = scope->trace;
    Holders holders = holders_of(scope, thread);
    IntColumn by_process = { 0 };
    column_resize(&by_process, trace->processes.count);
    Rivals rivals = { .idle = units_share(holders.by_thread.at[IDLE_THREAD], holders.total),
                      .process = NO_ID };
    for (ThreadId id = IDLE_THREAD + 1; id < trace->threads.count; id++) {
        const ProcessId process = task_process(trace, id);
        rivals.recorded += units_share(holders.by_thread.at[id], holders.total);
        if (process == NO_ID)
            continue;
        by_process.at[process] += holders.by_thread.at[id];
        const double share = units_share(by_process.at[process], holders.total);
        if (share > rivals.share) {
            rivals.share = share;
            rivals.process = process;
        }
    }
    column_free(&by_process);
    column_free(&holders.by_thread);
    return rivals;
}

static bool starves(const Survey *survey, const ThreadTimes *times)
{
    const Interval bounds = survey->tree->scope.bounds;
    const int64_t waited = times->time[STATE_RUNNABLE];
    return waited >= LEAST_TIME && times->time[STATE_RUNNING] >= LEAST_TIME / 2 &&
           units_share(waited, bounds.end - bounds.start) >= LEAST_OF_ELAPSED &&
           units_share(waited, waited + times->time[STATE_RUNNING]) >= LEAST_OF_WANTED;
}

/* Where switches were summed, threads ran on CPUs that are not known, and may be the rivals. */
static int64_t time_on_unknown_cpus(const Trace *trace)
{
    const ThreadStates *states = &trace->states;
    int64_t time = 0;
    for (uint32_t row = 0; row < states->ts.count; row++)
        if (states->state.at[row] == TASK_RUNNING && states->detail.at[row] == NO_ID)
            time = wrapping_add(time, MAX(states->dur.at[row], 0));
    return time;
}

static const char *blame(Survey *survey, ThreadId thread, Rivals rivals, Finding *finding)
{
    const Trace *trace = survey->trace;
    if (rivals.idle >= 0.5) {
        finding->remedy = "look at its CPU quota and affinity";
        finding->is_aside = true;
        return ", though the one it got was mostly idle";
    }
    if (!trace->facts.cpu_count)
        return "";
    if (rivals.recorded + units_share(time_on_unknown_cpus(trace), finding->cost) < 0.5) {
        finding->remedy = "record on a quieter machine, or raise a container's CPU quota";
        finding->is_aside = true;
        return ", mostly behind work that was not recorded";
    }
    if (rivals.recorded < 0.5) {
        finding->is_aside = true;
        return "";
    }
    if (rivals.share >= 0.5 && rivals.process == task_process(trace, thread)) {
        finding->remedy = "run fewer threads at once, or give them more CPUs";
        finding->is_aside = true;
        return ", which other threads of its process mostly held";
    }
    finding->remedy = "run less beside it, or raise its priority";
    if (rivals.share < 0.25) {
        finding->is_aside = true;
        return ", which many other processes held";
    }
    Buffer name = { 0 };
    task_name_process(&name, trace, rivals.process, false);
    const char *text =
        survey_printf(survey, "; %s held it for %s of that",
                      survey_name(survey, buffer_text(&name)), units_percent(rivals.share).text);
    buffer_free(&name);
    return text;
}

/* Only a recording of the whole machine sees a CPU do nothing. In any other, the rivals are parts
 * of the same job. */
static bool sees_whole_machine(const Trace *trace)
{
    for (size_t row = 0; row < trace->sched.thread.count; row++)
        if (trace->sched.thread.at[row] == IDLE_THREAD)
            return true;
    return false;
}

static void tell(Survey *survey, const ThreadTimes *times, size_t others)
{
    const int64_t waited = times->time[STATE_RUNNABLE], ran = times->time[STATE_RUNNING];
    Finding finding = {
        .kind = "starvation",
        .cost = waited,
        .unit = UNIT_NANOSECONDS,
        .share = units_share(waited, waited + ran),
        .is_aside = !sees_whole_machine(survey->trace),
        .evidence = EVIDENCE_TIME,
        .lead = { .place = place_of(PLACE_STATE, times->longest_wait_row) },
    };
    const char *cause =
        blame(survey, times->thread, rivals_of(&survey->tree->scope, times->thread), &finding);
    Buffer name = { 0 };
    task_name_thread(&name, survey->trace, times->thread, false);
    survey_add(
        survey, finding, "%s runs for %s but waits %s for a CPU%s%s",
        survey_name(survey, buffer_text(&name)), units_duration(ran).text,
        units_duration(waited).text, cause,
        others ? survey_printf(survey, " (like %zu more thread%s)", others, others > 1 ? "s" : "")
               : "");
    buffer_free(&name);
}

void starvation_rule(Survey *survey)
{
    if (!survey->trace->states.ts.count)
        return;
    StateTimes all = state_times(&survey->tree->scope, survey->profile->jobs, survey->progress);
    const ThreadTimes *worst = NULL;
    size_t starved = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (!starves(survey, &all.at[i]))
            continue;
        starved++;
        if (!worst || all.at[i].time[STATE_RUNNABLE] > worst->time[STATE_RUNNABLE])
            worst = &all.at[i];
    }
    if (worst)
        tell(survey, worst, starved - 1);
    column_free(&all);
}
