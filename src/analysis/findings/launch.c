/* The start of an app that a user had to wait for, and its largest part. */
#include "analysis/android/spending.h"
#include "analysis/findings/survey.h"
#include "base/alloc.h"
#include "base/sort.h"

enum { NOTICEABLE = 100 * 1000 * 1000, MOST_FINDINGS = 2, OTHER_WORDS = 50 };

static const char *remedy_for(SpentKind kind)
{
    switch (kind) {
    case SPENT_RUNNABLE:
    case SPENT_IDLE: return NULL;
    case SPENT_COLLECTING: return "allocate less while the app starts";
    default: return "put it off until after the first frame, or move it off the main thread";
    }
}

static void report(Survey *survey, const AppLaunch *launch)
{
    const Interval bounds = survey->tree->scope.bounds;
    Spending spending = { .profile = survey->profile };
    spending_add(&spending, launch->thread, (Interval){ launch->ts, launch->ts + launch->dur });
    const Spent largest = spending_largest(&spending);
    spending_free(&spending);
    Finding finding = {
        .kind = "launch",
        .remedy = largest.time ? remedy_for(largest.kind) : NULL,
        .cost = launch->dur,
        .unit = UNIT_NANOSECONDS,
        .share = MIN(units_share(launch->dur, bounds.end - bounds.start), 1),
        .evidence = EVIDENCE_TIME,
        .lead = launch_lead(survey->trace, launch),
    };
    const char *kind = launch_kind_name(launch->kind);
    const char *start =
        survey_printf(survey, "%s%sstart of %s", kind, *kind ? " " : "",
                      survey_name(survey, trace_text(survey->trace, launch->package)));
    if (!largest.time) {
        survey_add(survey, finding, "The %s takes %s", start, units_duration(launch->dur).text);
        return;
    }
    Buffer part = { 0 };
    spent_describe(survey->trace, &largest, spent_room(strlen(start) + OTHER_WORDS), &part);
    spent_capitalize(survey->trace, &largest, &part);
    finding.lead.place = largest.place;
    survey_add(survey, finding, "%s takes %s of the %s %s", buffer_string(&part),
               units_duration(largest.time).text, units_duration(launch->dur).text, start);
    buffer_free(&part);
}

void launch_rule(Survey *survey)
{
    const AppLaunches *all = profile_launches(survey->profile);
    COLUMN(const AppLaunch *) slow = { 0 };
    for (size_t i = 0; i < all->count; i++)
        if (all->at[i].dur >= NOTICEABLE && launch_is_selected(&survey->tree->scope, &all->at[i]))
            column_push(&slow, &all->at[i]);
    SORT_BY(&slow, i, -slow.at[i]->dur, 1);
    Map told = { 0 }; /* by package */
    for (uint32_t i = 0; i < slow.count && told.used < MOST_FINDINGS; i++)
        if (map_intern(&told, slow.at[i]->package, 0, i) == i)
            report(survey, slow.at[i]);
    map_free(&told);
    column_free(&slow);
}
