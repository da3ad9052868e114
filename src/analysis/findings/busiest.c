/* Who had the CPUs, in a trace that has nothing but scheduling to tell it by. */
#include "analysis/findings/survey.h"
#include "analysis/states.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/sort.h"

/* The threads of one name. */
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

static void tell(Survey *survey, const NamesakesList *list)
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

void busiest_rule(Survey *survey)
{
    const Trace *trace = survey->trace;
    if (!trace->states.ts.count || survey->tree->measures[0].metric != NO_ID)
        return;
    StateTimes times = state_times(&survey->tree->scope, survey->profile->jobs, survey->progress);
    NamesakesList list = by_name(trace, &times);
    if (list.count)
        tell(survey, &list);
    column_free(&list);
    column_free(&times);
}
