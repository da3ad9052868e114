/* Waits that hold up work. Those for a CPU are starvation.c's, and barriers straggler.c's. */
#include "analysis/waits/waits.h"

#include "analysis/findings/survey.h"
#include "analysis/io/io.h"
#include "analysis/states.h"
#include "analysis/waits/wait_scan.h"
#include "base/alloc.h"
#include "base/portions.h"

enum { MOST_FINDINGS = 3, LEAST_TIME = 10 * 1000 * 1000, LONG_SLEEP = 100 * 1000 * 1000 };

static const double LEAST_OF_WORK = 0.1, LEAST_OF_ELAPSED = 0.05, LEAST_GIL_OF_WORK = 0.2;

static const char *const REMEDIES[WAIT_KINDS] = {
    [WAIT_LOCK] = "hold the lock for less time, or split what it guards",
    [WAIT_DISK] = "read, write or sync less often, in larger pieces",
    [WAIT_NETWORK] = "make fewer round trips, or several at once",
    [WAIT_TIMER] = "wait for the event itself, or sleep for less",
    [WAIT_CHILD] = "record the children too, to see what they do",
};

static bool sees_one_process(const Trace *trace, ThreadId of)
{
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if (id != IDLE_THREAD && trace->threads.at[id].process != trace->threads.at[of].process)
            return false;
    return true;
}

/* A read from a socket, a sleep or a wait for a child is as often a thread's way of being idle. It
 * counts only if the program as a whole does little else. */
static bool matters(const Survey *survey, const WaitTimes *waits, const WaitSite *site)
{
    const Interval bounds = survey->tree->scope.bounds;
    const int64_t time = site->sum.time;
    const double of_elapsed =
        survey->trace->facts.has_time ? units_share(time, bounds.end - bounds.start) : 1;
    const int64_t other_work =
        wrapping_subtract(wait_work_time(waits), wait_stalls(site->kind) ? time : 0);
    if (time < LEAST_TIME || of_elapsed < LEAST_OF_ELAPSED)
        return false;
    const bool dominates = of_elapsed >= 1.0 / 3 && time > other_work;
    switch (site->kind) {
    case WAIT_LOCK:
    case WAIT_DISK: return units_share(time, wait_work_time(waits)) >= LEAST_OF_WORK;
    case WAIT_NETWORK: return dominates;
    case WAIT_TIMER:
        return dominates && !waits->is_sampled && time / site->sum.count >= LONG_SLEEP &&
               time / 10 > other_work - waits->threads.at[site->threads.at[0]].running &&
               waits->all.time[WAIT_IDLE] < time / 10;
    case WAIT_CHILD:
        return dominates && site->sum.count > 1 &&
               sees_one_process(survey->trace, site->threads.at[0]);
    default: return false;
    }
}

/* Whether its threads had many more waits of which nothing is known, as short ones without root. */
static bool may_be_more(const WaitTimes *waits, const WaitSite *site)
{
    enum { NEGLIGIBLE_PART = 10 };
    int64_t unknown = 0;
    for (size_t i = 0; i < site->threads.count; i++)
        unknown = wrapping_add(unknown, waits->threads.at[site->threads.at[i]].unexplained);
    return unknown > site->sum.time / NEGLIGIBLE_PART;
}

/* It never begins with a number of threads, which would run into the finding's own. */
static const char *who_waits(Survey *survey, const WaitTimes *waits, const WaitSite *site)
{
    const char *wait =
        survey_printf(survey, "waits %s%s%s", may_be_more(waits, site) ? "at least " : "",
                      units_duration(site->sum.time).text, wait_kind_object(site->kind));
    Buffer name = { 0 };
    wait_threads_name(&name, survey->trace, &site->threads);
    const char *who = name.count ? survey_name(survey, buffer_text(&name)) : "The program";
    buffer_free(&name);
    if (site->caller.function == NO_ID)
        return survey_printf(survey, "%s %s", who, wait);
    const char *where = survey_line(survey, site->caller);
    return site->threads.count > 1 ? survey_printf(survey, "%s %s on %s", where, wait, who)
                                   : survey_printf(survey, "%s %s in %s", who, wait, where);
}

static const char *how_often(Survey *survey, const WaitTimes *waits, const WaitSite *site)
{
    const WaitSum *sum = &site->sum;
    if (waits->is_sampled || sum->count < 2 || !sum->longest.kind || may_be_more(waits, site))
        return "";
    return survey_printf(survey, ": %s times, for up to %s", units_count(sum->count).text,
                         units_duration(sum->longest_time).text);
}

/* Other threads' idleness would dwarf the evidence, so they are left out where a name can do it. */
static Lead lead_of(const Survey *survey, const WaitTimes *waits, const WaitSite *site)
{
    const Trace *trace = survey->trace;
    Lead lead = wait_site_lead(waits, site);
    if (!lead.has_code) {
        lead.place = site->sum.longest.kind ? site->sum.longest : lead.place;
        return lead;
    }
    const StringId name = wait_shared_name(trace, &site->threads);
    bool narrows = false;
    for (ThreadId id = 0; name && id < trace->threads.count; id++)
        narrows |= waits->threads.at[id].time[WAIT_IDLE] && trace->threads.at[id].name != name;
    if (narrows)
        selection_add_name(&lead.narrowing, STEP_THREAD, trace_text(trace, name));
    return lead;
}

static const char *remedy_of(Survey *survey, WaitKind kind)
{
    const Trace *trace = survey->trace;
    if (kind != WAIT_DISK || !trace->facts.remedies[LACK_SYSTEM_CALLS] || io_present(trace))
        return REMEDIES[kind];
    return survey_printf(survey, "%s; to see the files%s%s", REMEDIES[kind],
                         REMEDY_ARG(trace, LACK_SYSTEM_CALLS));
}

static void tell(Survey *survey, const WaitTimes *waits, const WaitSite *site)
{
    const int64_t time = site->sum.time;
    Finding finding = {
        .kind = wait_kind_name(site->kind),
        .remedy = remedy_of(survey, site->kind),
        .cost = time,
        .unit = UNIT_NANOSECONDS,
        .share = units_share(
            time, wrapping_add(wait_work_time(waits), wait_stalls(site->kind) ? 0 : time)),
        .samples = waits->is_sampled ? site->sum.count : 0,
        .evidence = site->caller.function == NO_ID ? EVIDENCE_TIME : EVIDENCE_CALLS,
        .lead = lead_of(survey, waits, site),
    };
    survey_add(survey, finding, "%s%s", who_waits(survey, waits, site),
               how_often(survey, waits, site));
}

/* Whether the threads beside the busiest have work that the GIL held up. One that only wakes now
 * and then waits long, but the program would gain nothing if it did not. */
static bool several_work(const WaitTimes *waits)
{
    int64_t all = 0, busiest = 0, of_busiest = 0;
    for (size_t i = 0; i < waits->threads.count; i++) {
        const ThreadWaits *own = &waits->threads.at[i];
        const int64_t held_up = MIN(own->running, own->time[WAIT_GIL]);
        all = wrapping_add(all, held_up);
        if (own->running > busiest) {
            busiest = own->running;
            of_busiest = held_up;
        }
    }
    return units_share(wrapping_subtract(all, of_busiest), waits->all.running) >= LEAST_GIL_OF_WORK;
}

/* A thread may have to hand the GIL over at any line, so those waits are told as one. */
static void tell_of_gil(Survey *survey, const WaitTimes *waits)
{
    const Interval bounds = survey->tree->scope.bounds;
    const int64_t time = waits->all.time[WAIT_GIL];
    const double share = units_share(time, wait_work_time(waits));
    if (time < LEAST_TIME || share < LEAST_GIL_OF_WORK ||
        (survey->trace->facts.has_time &&
         units_share(time, bounds.end - bounds.start) < LEAST_GIL_OF_WORK))
        return;
    const WaitSite *site = waits->sites.at;
    while (site->kind != WAIT_GIL)
        site++;
    size_t threads = 0;
    for (size_t i = 0; i < waits->threads.count; i++)
        threads += waits->threads.at[i].time[WAIT_GIL] > time / 10 / (int64_t)waits->threads.count;
    const Finding finding = {
        .kind = wait_kind_name(WAIT_GIL),
        .remedy = "move the work to processes, or to code that releases the GIL",
        .cost = time,
        .unit = UNIT_NANOSECONDS,
        .share = share,
        .is_aside = !several_work(waits),
        .samples = waits->is_sampled ? site->sum.count : 0,
        .evidence = site->caller.function == NO_ID ? EVIDENCE_TIME : EVIDENCE_CALLS,
        .lead = lead_of(survey, waits, site),
    };
    survey_add(survey, finding, "Only one thread runs Python at a time: %s %s for the GIL%s%s",
               threads == 1 ? "another waits" : survey_printf(survey, "%zu threads wait", threads),
               units_duration(time).text, site->caller.function == NO_ID ? "" : ", longest in ",
               site->caller.function == NO_ID ? "" : survey_line(survey, site->caller));
}

typedef struct {
    const Trace *trace;
    int64_t *times[MAX_JOBS]; /* by portion and thread */
} Explained;

static void sum_explained(void *context, Portion portion)
{
    Explained *explained = context;
    const Trace *trace = explained->trace;
    const ThreadStates states = trace->states;
    int64_t *times = explained->times[portion.index] = ALLOC(int64_t, trace->threads.count);
    for (uint32_t row = (uint32_t)portion.first; row < portion.end; row++) {
        const TaskState state = states.state.at[row];
        if (state & TASK_UNINTERRUPTIBLE && task_state_class(state) == STATE_BLOCKED &&
            (state & TASK_IO_WAIT || states.detail.at[row] != NO_ID))
            times[states.thread.at[row]] += state_end(trace, row) - states.ts.at[row];
    }
}

/* Without stacks only the states that name their cause can matter, and most traces have few. */
static bool may_matter(const Survey *survey)
{
    const Trace *trace = survey->trace;
    if (wait_scan_metric(trace) != NO_ID)
        return true;
    const Portions portions =
        portions_fine(trace->states.ts.count, trace->threads.count, survey->profile->jobs);
    Explained explained = { .trace = trace };
    portions_run(portions, sum_explained, &explained);
    int64_t most = 0;
    for (ThreadId thread = 0; thread < trace->threads.count; thread++) {
        int64_t time = 0;
        for (size_t index = 0; index < portions.count; index++)
            time += explained.times[index][thread];
        most = MAX(most, time);
    }
    for (size_t index = 0; index < portions.count; index++)
        free(explained.times[index]);
    const Interval bounds = survey->tree->scope.bounds;
    return most && (double)most >= LEAST_OF_ELAPSED * (double)(bounds.end - bounds.start);
}

void waits_rule(Survey *survey)
{
    if (!may_matter(survey))
        return;
    WaitTimes waits = wait_times(survey->tree, survey->progress);
    for (size_t i = 0, told = 0; i < waits.sites.count && told < MOST_FINDINGS; i++) {
        if (matters(survey, &waits, &waits.sites.at[i])) {
            tell(survey, &waits, &waits.sites.at[i]);
            told++;
        }
    }
    tell_of_gil(survey, &waits);
    wait_times_free(&waits);
}
