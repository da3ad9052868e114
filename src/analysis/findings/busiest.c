/* Who had the CPUs, where only scheduling tells it. */
#include "analysis/findings/nothing_hot.h"
#include "analysis/states.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/sort.h"

static const double NOTABLE = 0.1;

/* ---- Threads ---- */

/* Those of one name. */
typedef struct {
    int64_t time;
    size_t count;
    const ThreadTimes *busiest;
} Namesakes;

typedef COLUMN(Namesakes) NamesakesList;

static NamesakesList by_name(const Trace *trace, const StateTimes *times)
{
    NamesakesList list = { 0 };
    Map rows = { 0 };
    for (size_t i = 0; i < times->count; i++) {
        const ThreadTimes *each = &times->at[i];
        const StringId name = trace->threads.at[each->thread].name;
        if (each->time[STATE_RUNNING] <= 0)
            continue;
        const uint32_t row = map_intern(&rows, name, name ? 0 : each->thread, list.count);
        Namesakes *group = column_reach(&list, row);
        group->time = wrapping_add(group->time, each->time[STATE_RUNNING]);
        if (!group->count++ || each->time[STATE_RUNNING] > group->busiest->time[STATE_RUNNING])
            group->busiest = each;
    }
    map_free(&rows);
    SORT_BY(&list, i, ~list.at[i].time, 1);
    return list;
}

static const char *name_of(Survey *survey, const Namesakes *group)
{
    const Trace *trace = survey->trace;
    const ThreadId thread = group->busiest->thread;
    if (group->count > 1)
        return survey_printf(survey, "%s (%s threads)",
                             survey_name(survey, trace_text(trace, trace->threads.at[thread].name)),
                             units_count((int64_t)group->count).text);
    Buffer name = { 0 };
    task_name_thread(&name, trace, thread, false);
    const char *kept = survey_name(survey, buffer_text(&name));
    buffer_free(&name);
    return kept;
}

static void tell_namesakes(Survey *survey, const NamesakesList *list)
{
    const Interval bounds = survey->tree->scope.bounds;
    const Namesakes *first = &list->at[0];
    int64_t total = 0;
    for (size_t i = 0; i < list->count; i++)
        total = wrapping_add(total, list->at[i].time);
    const Finding finding = {
        .kind = "busiest",
        .cost = first->time,
        .unit = UNIT_NANOSECONDS,
        .share = units_share(first->time, total),
        .is_aside = true,
        .evidence = EVIDENCE_TIME,
        .lead = { .place = place_of(PLACE_THREAD, first->busiest->thread) },
    };
    const char *next = list->count < 2
                           ? ""
                           : survey_printf(survey, ", %s for %s", name_of(survey, &list->at[1]),
                                           units_duration(list->at[1].time).text);
    survey_add(survey, finding,
               "%s runs for %s of the %s of CPU time%s; %.1f CPUs are busy on average",
               name_of(survey, first), units_duration(first->time).text, units_duration(total).text,
               next, (double)total / (double)MAX(bounds.end - bounds.start, 1));
}

/* ---- Processes ---- */

typedef struct {
    int64_t time;
    const ThreadTimes *busiest;
} Usage;

static void tell_usage(Survey *survey, Usage usage, int64_t whole)
{
    const Trace *trace = survey->trace;
    const ThreadId thread = usage.busiest->thread;
    const int64_t ran = usage.busiest->time[STATE_RUNNING];
    const ProcessId id = task_process(trace, thread);
    Finding finding = { .kind = "busiest",
                        .cost = usage.time,
                        .unit = UNIT_NANOSECONDS,
                        .share = units_share(usage.time, whole),
                        .is_aside = true,
                        .evidence = EVIDENCE_THREADS };
    selection_add_processes(&finding.lead.narrowing, trace, &id, 1);
    Buffer process = { 0 }, name = { 0 };
    task_name_process(&process, trace, id, false);
    task_name_thread(&name, trace, thread, false);
    const char *part = task_is_main_thread(trace, thread) ? "its main thread"
                                                          : survey_name(survey, buffer_text(&name));
    survey_add(survey, finding, "%s takes %s of the CPU time (%s)%s",
               survey_name(survey, buffer_text(&process)), units_percent(finding.share).text,
               units_duration(usage.time).text,
               ran < usage.time
                   ? survey_printf(survey, ", above all in %s (%s)", part, units_duration(ran).text)
                   : "");
    buffer_free(&process);
    buffer_free(&name);
}

static bool tell_of_process(Survey *survey, const StateTimes *all)
{
    enum { LEAST_TIME = 10 * 1000 * 1000 };
    const Trace *trace = survey->trace;
    Usage *usages = ALLOC(Usage, trace->processes.count), most = { 0 };
    int64_t whole = 0;
    for (const ThreadTimes *times = all->at; times < all->at + all->count; times++) {
        const ProcessId process = task_process(trace, times->thread);
        whole += times->thread == IDLE_THREAD ? 0 : times->time[STATE_RUNNING];
        if (times->thread == IDLE_THREAD || process == NO_ID)
            continue;
        Usage *usage = &usages[process];
        usage->time += times->time[STATE_RUNNING];
        if (!usage->busiest || times->time[STATE_RUNNING] > usage->busiest->time[STATE_RUNNING])
            usage->busiest = times;
        most = usage->time > most.time ? *usage : most;
    }
    const bool stands_out = most.time >= LEAST_TIME && units_share(most.time, whole) >= NOTABLE;
    if (stands_out)
        tell_usage(survey, most, whole);
    free(usages);
    return stands_out;
}

bool tell_of_busiest(Survey *survey)
{
    if (!survey->trace->states.ts.count)
        return false;
    StateTimes all = state_times(&survey->tree->scope, survey->profile->jobs, survey->progress);
    bool has_told = tell_of_process(survey, &all);
    if (!has_told && survey->tree->measures[0].metric == NO_ID) {
        NamesakesList list = by_name(survey->trace, &all);
        has_told = list.count;
        if (has_told)
            tell_namesakes(survey, &list);
        column_free(&list);
    }
    column_free(&all);
    return has_told;
}
