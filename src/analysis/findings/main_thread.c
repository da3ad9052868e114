/* An app's main thread that waits for another process or for a lock, and the other side. */
#include "analysis/android/marks.h"
#include "analysis/android/spending.h"
#include "analysis/findings/survey.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "symbols/names.h"

/* One wait costs a frame, or many add up. */
enum { LEAST_LONGEST = 16 * 1000 * 1000, LEAST_SUM = 50 * 1000 * 1000, NAME_CELLS = 32 };
static const double LEAST_SHARE = 0.05;

/* The waits of one thread for one other side. */
typedef struct {
    ThreadId thread;
    int64_t count, time;
    int64_t longest_time;
    uint32_t longest; /* its row */
} Waits;

typedef struct {
    Survey *survey;
    ByteColumn is_app; /* by process */
    COLUMN(Waits) all;
    Map positions;
} Tally;

/* The main thread of a service or a command may wait as long as it likes. */
static ByteColumn find_apps(const Trace *trace)
{
    ByteColumn is_app = { 0 };
    column_resize(&is_app, trace->processes.count);
    for (size_t i = 0; i < trace->apps.slices.count; i++) {
        const AppSlice *mark = &trace->apps.slices.at[i];
        const bool tells = mark->role == APP_UI_FRAME || mark->role == APP_WHOLE_FRAME ||
                           mark->role == APP_ACTIVITY_RESUME;
        if (tells && task_is_main_thread(trace, mark_thread(trace, mark)))
            is_app.at[mark_process(trace, mark)] = true;
    }
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if (trace->threads.at[id].role == THREAD_RENDERER && task_process(trace, id) != NO_ID)
            is_app.at[task_process(trace, id)] = true;
    return is_app;
}

static void count_wait(Tally *tally, SliceId slice, uint64_t other_side, uint32_t row)
{
    const Trace *trace = tally->survey->trace;
    const ThreadId thread = slice_own_thread(trace, slice);
    if (!task_is_main_thread(trace, thread) || !tally->is_app.at[task_process(trace, thread)])
        return;
    const int64_t time =
        intervals_overlap(scope_thread(&tally->survey->tree->scope, thread),
                          trace->slices.ts.at[slice], trace_slice_end(trace, slice));
    if (!time)
        return;
    const uint32_t at = map_intern(&tally->positions, other_side, thread, tally->all.count);
    Waits *waits = column_reach(&tally->all, at);
    waits->thread = thread;
    waits->count++;
    waits->time = saturating_add(waits->time, time);
    if (time > waits->longest_time) {
        waits->longest_time = time;
        waits->longest = row;
    }
}

static double share_of(const Survey *survey, const Waits *waits)
{
    const Interval bounds = survey->tree->scope.bounds;
    return units_share(waits->time, bounds.end - bounds.start);
}

/* Empties the tally. The count is 0 if none is worth telling. */
static Waits take_worst(Tally *tally)
{
    Waits worst = { 0 };
    for (size_t i = 0; i < tally->all.count; i++) {
        const Waits *waits = &tally->all.at[i];
        const bool adds_up =
            waits->time >= LEAST_SUM && share_of(tally->survey, waits) >= LEAST_SHARE;
        if ((adds_up || waits->longest_time >= LEAST_LONGEST) && waits->time > worst.time)
            worst = *waits;
    }
    column_free(&tally->all);
    map_free(&tally->positions);
    return worst;
}

/* A name of the other side, or of the app. */
static const char *shortened(Survey *survey, Buffer *name)
{
    Buffer shown = { 0 };
    name_shorten(&shown, buffer_text(name), NAME_CELLS, "...");
    const char *kept = survey_printf(survey, "%s", buffer_string(&shown));
    buffer_free(&shown);
    buffer_free(name);
    return kept;
}

static const char *process_of(Survey *survey, ThreadId thread)
{
    Buffer name = { 0 };
    task_name_process(&name, survey->trace, task_process(survey->trace, thread), false);
    return shortened(survey, &name);
}

static Finding finding_of(Survey *survey, const Waits *waits, SliceId longest)
{
    const ProcessId process = task_process(survey->trace, waits->thread);
    Finding finding = { .cost = waits->time,
                        .unit = UNIT_NANOSECONDS,
                        .share = share_of(survey, waits),
                        .evidence = EVIDENCE_TIME,
                        .lead.place = place_of(PLACE_SLICE, longest) };
    selection_add_processes(&finding.lead.narrowing, survey->trace, &process, 1);
    return finding;
}

/* What the server mostly did during the call, if a slice or a wait tells. */
static const char *served_in_words(Survey *survey, const Transaction *call, size_t taken)
{
    const Interval time = place_time(survey->trace, place_of(PLACE_SLICE, call->reply));
    Spending spending = { .profile = survey->profile };
    spending_add(&spending, call->server, time);
    Spent largest = spending_largest(&spending);
    spending_free(&spending);
    if (largest.time < (time.end - time.start) / 3 || !spent_is_telling(&largest))
        return "";
    Buffer words = { 0 };
    spent_describe(survey->trace, &largest, spent_room(taken + strlen("; the server is in ")),
                   &words);
    const char *kept = survey_printf(survey, "; the server is %s%s",
                                     spent_is_only_named(survey->trace, &largest) ? "in " : "",
                                     buffer_string(&words));
    buffer_free(&words);
    return kept;
}

static void report_calls(Tally *tally)
{
    Survey *survey = tally->survey;
    const Transactions *calls = profile_transactions(survey->profile);
    for (uint32_t row = 0; row < calls->count; row++)
        count_wait(tally, calls->at[row].call, task_process(survey->trace, calls->at[row].server),
                   row);
    const Waits waits = take_worst(tally);
    if (!waits.count)
        return;
    const Transaction *longest = &calls->at[waits.longest];
    Finding finding = finding_of(survey, &waits, longest->call);
    finding.kind = "remote-call";
    finding.remedy = "make the call on another thread, or keep its answer";
    const bool is_one = waits.count == 1;
    const char *wait =
        survey_printf(survey, "%s Binder %s to %s %s the main thread of %s for %s",
                      is_one ? "A" : units_count(waits.count).text, is_one ? "call" : "calls",
                      process_of(survey, longest->server), is_one ? "blocks" : "block",
                      process_of(survey, waits.thread), units_duration(waits.time).text);
    const bool is_mostly_one = waits.longest_time > waits.time / 2;
    survey_add(survey, finding, "%s%s", wait,
               is_mostly_one ? served_in_words(survey, longest, strlen(wait)) : "");
}

static const char *owner_in_words(Survey *survey, const Contention *wait)
{
    const Trace *trace = survey->trace;
    Buffer name = { 0 };
    if (wait->monitor && wait->monitor->owner)
        buffer_add(&name, trace_text(trace, wait->monitor->owner));
    else if (wait->owner != NO_ID)
        task_name_thread(&name, trace, wait->owner, false);
    else
        buffer_add(&name, TEXT("Another thread"));
    return shortened(survey, &name);
}

/* Of "a.b.C.run", the class and the method. */
static const char *site_in_words(Survey *survey, const Contention *wait)
{
    const Text method =
        trace_text(survey->trace, wait->monitor ? wait->monitor->holding.short_method : 0);
    if (!method.size)
        return "";
    const size_t package = text_find_last(text_head(method, text_find_last(method, '.')), '.');
    return survey_printf(
        survey, " in %s",
        survey_name(survey, text_from(method, package == TEXT_NOT_FOUND ? 0 : package + 1)));
}

static void report_locks(Tally *tally)
{
    Survey *survey = tally->survey;
    const Contentions *all = profile_contentions(survey->profile);
    for (uint32_t row = 0; row < all->count; row++) {
        const Contention *wait = &all->at[row];
        const uint64_t site = wait->monitor ? wait->monitor->holding.short_method : 0;
        count_wait(tally, wait->slice, site << 32 | wait->owner, row);
    }
    const Waits waits = take_worst(tally);
    if (!waits.count)
        return;
    const Contention *longest = &all->at[waits.longest];
    Finding finding = finding_of(survey, &waits, longest->slice);
    finding.kind = "contention";
    finding.remedy = longest->monitor
                         ? "hold the lock for less time, or do not take it on the main thread"
                         : NULL;
    survey_add(survey, finding, "%s holds a lock%s for which the main thread of %s waits %s",
               owner_in_words(survey, longest), site_in_words(survey, longest),
               process_of(survey, waits.thread), units_duration(waits.time).text);
}

void main_thread_rule(Survey *survey)
{
    if (!survey->trace->apps.slices.count && !trace_may_have(survey->trace, SLICE_REMOTE_CALL))
        return;
    Tally tally = { survey, .is_app = find_apps(survey->trace) };
    report_calls(&tally);
    report_locks(&tally);
    column_free(&tally.is_app);
}
