#include "analysis/findings/changed_waits.h"

#include "analysis/calls/comparison.h"
#include "analysis/waits/wait_scan.h"
#include "base/alloc.h"
#include "base/sort.h"

enum { MOST_FINDINGS = 2, LEAST_TIME = 10 * 1000 * 1000, LEAST_ROUNDS = 3 };

/* Waits vary more between two runs than work does. */
static const double OF_WHOLE = 0.1, OF_WAIT = 1.0 / 3;

/* The waits of one function of the comparison. */
typedef struct {
    WaitSum sums[SIDE_COUNT];
    WaitSite longest; /* on either side; without its threads */
    size_t side;      /* of that site */
} Waiter;

typedef struct {
    COLUMN(Waiter) waiters;
    Map positions; /* by function, and whether it stalls */
    int64_t elapsed[SIDE_COUNT], work[SIDE_COUNT];
    MetricId metric;
} Contrast;

static void add_site(Contrast *contrast, size_t side, WaitSite site)
{
    const uint32_t at = map_intern(&contrast->positions, site.caller.function,
                                   wait_stalls(site.kind), contrast->waiters.count);
    Waiter *waiter = column_reach(&contrast->waiters, at);
    wait_sum_add(&waiter->sums[side], &site.sum);
    if (site.sum.time > waiter->longest.sum.time) {
        waiter->longest = (WaitSite){ .kind = site.kind, .caller = site.caller, .sum = site.sum };
        waiter->side = side;
    }
}

static bool add_side(Survey *survey, Contrast *contrast, size_t side)
{
    const Measure *measure = &survey->tree->measures[side];
    Selection selection = selection_of_measure(survey->tree, measure);
    Error error;
    CallTree *tree = call_tree_new_alone(measure->profile, &selection, &error);
    selection_free(&selection);
    if (!tree)
        return false;
    const Side ids = call_tree_side(survey->tree, measure);
    WaitTimes waits = wait_times(tree, survey->progress);
    for (size_t i = 0; i < waits.sites.count; i++) {
        WaitSite site = waits.sites.at[i];
        if (site.caller.function >= ids.functions->count || site.kind == WAIT_PREEMPTED)
            continue;
        site.caller.function = side_function(&ids, site.caller.function);
        if (site.caller.function != NO_ID)
            add_site(contrast, side, site);
    }
    contrast->elapsed[side] = tree->scope.bounds.end - tree->scope.bounds.start;
    contrast->work[side] = wait_work_time(&waits);
    if (side == SIDE_NEW)
        contrast->metric = waits.metric;
    wait_times_free(&waits);
    call_tree_free(tree);
    return true;
}

static int64_t change_of(const int64_t *sides)
{
    return wrapping_subtract(sides[SIDE_NEW], sides[SIDE_BASE]);
}

static int64_t growth_of(const Waiter *waiter)
{
    return wrapping_subtract(waiter->sums[SIDE_NEW].time, waiter->sums[SIDE_BASE].time);
}

/* A thread that has nothing to do waits for as long as the run lasts, whatever made that longer. So
 * a wait that is no stall counts only if the run changed with it and the work did not; and an idle
 * one only if it is the length of each round that changed, not their number. */
static bool sets_the_pace(const Contrast *contrast, const Waiter *waiter)
{
    const int64_t growth = growth_of(waiter), count = waiter->sums[SIDE_NEW].count;
    const bool is_for_others = waiter->longest.kind >= WAIT_IDLE;
    return (double)change_of(contrast->elapsed) / (double)growth >= 0.5 &&
           (double)change_of(contrast->work) / (double)growth < 0.5 &&
           (!is_for_others || (count >= LEAST_ROUNDS && count == waiter->sums[SIDE_BASE].count));
}

static bool has_changed(const Contrast *contrast, const Waiter *waiter)
{
    const int64_t size = llabs(growth_of(waiter));
    const bool stalls = wait_stalls(waiter->longest.kind);
    const int64_t *whole = stalls ? contrast->work : contrast->elapsed;
    return size >= LEAST_TIME &&
           units_share(size, MAX(whole[SIDE_NEW], whole[SIDE_BASE])) >= OF_WHOLE &&
           units_share(size, MAX(waiter->sums[SIDE_NEW].time, waiter->sums[SIDE_BASE].time)) >=
               OF_WAIT &&
           (stalls || sets_the_pace(contrast, waiter));
}

static void tell(Survey *survey, const Contrast *contrast, const Waiter *waiter)
{
    const int64_t now = waiter->sums[SIDE_NEW].time, before = waiter->sums[SIDE_BASE].time;
    const Frame caller = waiter->longest.caller;
    const int64_t *whole = wait_stalls(waiter->longest.kind) ? contrast->work : contrast->elapsed;
    Finding finding = {
        .kind = "change",
        .cost = llabs(now - before),
        .unit = UNIT_NANOSECONDS,
        .share = MIN(units_share(llabs(now - before), MAX(whole[SIDE_NEW], whole[SIDE_BASE])), 1),
        .evidence = EVIDENCE_CALLS,
        .lead = lead_to_code(caller.function, waiter->side == SIDE_NEW ? caller.line : 0),
    };
    survey_lead_metric(survey, &finding.lead, contrast->metric);
    const char *where = waiter->side == SIDE_NEW ? survey_line(survey, caller)
                                                 : survey_function(survey, caller.function);
    const char *object = wait_kind_object(waiter->longest.kind);
    if (now && before)
        survey_add(survey, finding, "%s waits %s%s, %s from %s", where, units_duration(now).text,
                   object, now > before ? "up" : "down", units_duration(before).text);
    else
        survey_add(survey, finding, "%s %s waits %s%s", where, now ? "now" : "no longer",
                   units_duration(now + before).text, object);
}

/* A scaled base did another amount of work, so its waits say nothing. */
static bool can_compare(const CallTree *tree)
{
    for (const Measure *side = tree->measures; side < tree->measures + SIDE_COUNT; side++)
        if (side->is_normalized || side->unit == UNIT_BYTES ||
            !side->profile->trace->facts.has_time ||
            wait_scan_metric(side->profile->trace) == NO_ID)
            return false;
    return true;
}

void tell_of_changed_waits(Survey *survey)
{
    Contrast contrast = { 0 };
    if (can_compare(survey->tree) && add_side(survey, &contrast, SIDE_NEW) &&
        add_side(survey, &contrast, SIDE_BASE) && !progress_cancelled(survey->progress)) {
        SORT_BY(&contrast.waiters, i, -llabs(growth_of(&contrast.waiters.at[i])), 1);
        for (size_t i = 0, told = 0; i < contrast.waiters.count && told < MOST_FINDINGS; i++)
            if (has_changed(&contrast, &contrast.waiters.at[i])) {
                tell(survey, &contrast, &contrast.waiters.at[i]);
                told++;
            }
    }
    column_free(&contrast.waiters);
    map_free(&contrast.positions);
}
