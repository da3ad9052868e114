/* `report why`: what one slice, or a stretch of one thread's time, was spent on. */
#include "report/views/why.h"

#include <inttypes.h>

#include "analysis/android/tables.h"
#include "analysis/selection/pattern.h"
#include "analysis/selection/slice_choice.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "model/units.h"
#include "report/view.h"

typedef enum {
    KEY_DUR,
    KEY_SHARE,
    KEY_COUNT,
    KEY_TEXT,
    KEY_DEPTH,
    KEY_KIND,
    KEY_STATE,
    KEY_TABLE,
    KEY_ID,
    KEY_TS,
    KEY_TID,
} WhyColumn;

static const TableColumn why_columns[] = {
    [KEY_DUR] = { "dur", "Time", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    [KEY_SHARE] = { "share", "%", CELL_SHARE, UNIT_COUNT, COLUMN_SHOWN_ONLY, 0 },
    [KEY_COUNT] = { "count", "Times", CELL_AMOUNT, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
    [KEY_TEXT] = { "text", "Spent", CELL_TEXT, UNIT_COUNT, COLUMN_INDENTED, 0 },
    [KEY_DEPTH] = { "depth", "Depth", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    [KEY_KIND] = { "kind", "Kind", CELL_TEXT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    [KEY_STATE] = { "state", "State", CELL_TEXT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    [KEY_TABLE] = { "table", "Table", CELL_TEXT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    [KEY_ID] = { "id", "Id", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    [KEY_TS] = { "ts", "At", CELL_TIME, UNIT_NANOSECONDS, COLUMN_DATA_ONLY, 0 },
    [KEY_TID] = { "tid", "TID", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
};

typedef struct {
    const Trace *trace;
    Why why;
} Answer;

static Cell tid_cell(const Trace *trace, ThreadId thread)
{
    return cell_of_number(thread == NO_ID ? NO_NUMBER : trace->threads.at[thread].tid);
}

static Cell answer_cell(const void *data, size_t row, size_t column)
{
    static const char *const kinds[] = { "state", "unknown",  "slice",  "cpu", "binder",
                                         "waker", "function", "device", "rest" };
    static const char *const tables[] = {
        [PLACE_SLICE] = "slice", [PLACE_STATE] = "thread_state", [PLACE_SCHED] = "sched"
    };
    const Answer *answer = data;
    const WhyLine *line = &answer->why.lines.at[row];
    const bool leads = place_is_event(line->target);
    switch ((WhyColumn)column) {
    case KEY_DUR: return INTEGER_CELL(line->dur);
    case KEY_SHARE: return REAL_CELL(units_share(line->dur, answer->why.dur));
    case KEY_COUNT: return INTEGER_CELL(line->count);
    case KEY_TEXT: return TEXT_CELL(text_of(line->text));
    case KEY_DEPTH: return INTEGER_CELL(line->depth);
    case KEY_KIND: return TEXT_CELL(text_of(kinds[line->kind]));
    case KEY_STATE:
        return line->state == STATE_GONE ? MISSING_CELL
                                         : TEXT_CELL(text_of(state_class_name(line->state)));
    case KEY_TABLE: return leads ? TEXT_CELL(text_of(tables[line->target.kind])) : MISSING_CELL;
    case KEY_ID: return leads ? INTEGER_CELL(line->target.id) : MISSING_CELL;
    case KEY_TS: return INTEGER_CELL(line->target.time.start);
    case KEY_TID: return tid_cell(answer->trace, place_thread(answer->trace, line->target));
    }
    return MISSING_CELL;
}

static RowStyle answer_style(const void *data, size_t row)
{
    const WhyLine *line = &((const Answer *)data)->why.lines.at[row];
    return (RowStyle){ .depth = line->depth, .dim = line->kind == WHY_REST };
}

static Lead answer_lead(const void *data, size_t row)
{
    return (Lead){ .place = ((const Answer *)data)->why.lines.at[row].target };
}

const Why *why_of_report(const Report *report)
{
    return &((const Answer *)report->tables.at[0]->data)->why;
}

static void answer_free(void *data)
{
    why_free(&((Answer *)data)->why);
    free(data);
}

static const char *tell_time(Report *report, const char *key, int64_t time)
{
    return report_tell(report, key, CELL_AMOUNT, UNIT_NANOSECONDS, INTEGER_CELL(time));
}

static void tell_slice(Report *report, const Slices *slices, SliceId slice)
{
    const bool unfinished = slices->dur.at[slice] == UNFINISHED;
    report_tell(report, "unfinished", CELL_BOOL, UNIT_COUNT, INTEGER_CELL(unfinished));
    buffer_printf(&report->heading, ", slice %" PRIu32 "%s", slice,
                  unfinished ? ", which never ended" : "");
    if (slice < slices->thread_ts.count && slices->thread_ts.at[slice] &&
        slices->thread_dur.at[slice] >= 0)
        buffer_printf(&report->heading, ", using %s of CPU time",
                      tell_time(report, "cpu_time", slices->thread_dur.at[slice]));
}

static void tell_question(Report *report, const Trace *trace, const Why *why, SliceId slice)
{
    Buffer *heading = &report->heading;
    buffer_printf(heading, "%s\n", report_tell_text(report, "title", text_of(why->title)));
    report_tell_text(report, "verdict", text_of(why->verdict));
    report_tell(report, "slice", CELL_INTEGER, UNIT_COUNT,
                slice == NO_ID ? MISSING_CELL : INTEGER_CELL(slice));
    report_tell(report, "tid", CELL_INTEGER, UNIT_COUNT, tid_cell(trace, why->thread));
    report_tell(report, "ts", CELL_TIME, UNIT_NANOSECONDS, INTEGER_CELL(why->ts));
    buffer_printf(heading, "%s from %s", tell_time(report, "dur", why->dur),
                  units_time(why->ts - trace->facts.start, MAX(why->dur / 100, 1)).text);
    if (slice != NO_ID)
        tell_slice(report, &trace->slices, slice);
    const char *jank =
        report_tell(report, "jank", CELL_TEXT, UNIT_COUNT, cell_of_text(text_of(why->jank)));
    buffer_printf(heading, "%s%s\n", *jank ? "\njank: " : "", jank);
    const char *cause =
        report_tell(report, "cause", CELL_TEXT, UNIT_COUNT, cell_of_text(text_of(why->cause)));
    if (*cause)
        buffer_printf(heading, "cause: %s\n", cause);
    for (StateClass which = 0; which < STATE_CLASS_COUNT; which++) {
        const char *time = tell_time(report, state_class_name(which), why->by_state[which]);
        if (why_has_states(why))
            buffer_printf(heading, "%s %s%s", state_class_name(which), time,
                          which + 1 < STATE_CLASS_COUNT ? ", " : "\n");
    }
    tell_time(report, "unknown", why->by_state[STATE_GONE]);
}

/* Takes over `why`. */
static void add_answer(Report *report, const Trace *trace, Why why, SliceId slice)
{
    static const TableSource source = { answer_cell, answer_style, answer_free, answer_lead };
    tell_question(report, trace, &why, slice);
    if (why.advice)
        report_add_note(report, "%s", why.advice);

    Answer *answer = ALLOC(Answer, 1);
    *answer = (Answer){ trace, why };
    Table *table = table_new(NULL, NULL);
    table_add_columns(table, why_columns, COUNT_OF(why_columns));
    table_set_source(table, &source, answer, why.lines.count);
    table->readable_rows = why.lines.count;
    report_add_table(report, table);
}

/* ---- What is asked about ---- */

enum { RANK_ON_THREAD = 1, RANK_ON_MAIN_THREAD = 2, RANK_FINISHED = 4, RANK_WORK = 8 };

/* What counts before width. Among slices of a given name, it does not matter where they are. */
static unsigned rank_of(const Trace *trace, SliceId slice, bool named)
{
    const Track *track = &trace->tracks.at[trace->slices.track.at[slice]];
    const bool is_work =
        trace_slice_role(trace, slice) != SLICE_SUM && track->kind != TRACK_EXPECTED_FRAMES;
    const unsigned rank =
        (is_work ? RANK_WORK : 0) | (trace->slices.dur.at[slice] > 0 ? RANK_FINISHED : 0);
    if (named || track->kind != TRACK_CALLS || track->thread == NO_ID)
        return rank;
    return rank |
           (task_is_main_thread(trace, track->thread) ? RANK_ON_MAIN_THREAD : RANK_ON_THREAD);
}

/* Also by the name without its numbers, which `report slices` lists. */
static bool is_named(const Trace *trace, SliceId slice, Pattern pattern)
{
    const StringId name = trace->slices.name.at[slice];
    const StringId stem = trace_name_stem(trace, name);
    return pattern_matches(pattern, trace_text(trace, name)) ||
           pattern_matches(pattern, trace_text(trace, stem));
}

static SliceId widest_slice(const SliceChoice *choice, const char *name)
{
    const Trace *trace = choice->trace;
    const Pattern pattern = pattern_of(text_of(name));
    SliceId best = NO_ID;
    unsigned best_rank = 0;
    int64_t best_length = -1;
    for (SliceId slice = 0; slice < choice->end; slice++) {
        const int64_t length = trace_slice_end(trace, slice) - trace->slices.ts.at[slice];
        const unsigned rank = rank_of(trace, slice, name);
        if (rank < best_rank || (rank == best_rank && length <= best_length) ||
            !slice_choice_has(choice, slice) || (name && !is_named(trace, slice, pattern)))
            continue;
        best = slice;
        best_rank = rank;
        best_length = length;
    }
    return best;
}

/* The selected thread; of several, the one main thread. NO_ID if that does not settle it. */
static ThreadId chosen_thread(const Scope *scope)
{
    size_t threads = 0, main_threads = 0;
    ThreadId last = NO_ID, last_main = NO_ID;
    for (ThreadId id = IDLE_THREAD + 1; id < scope->trace->threads.count; id++) {
        if (!scope_thread(scope, id).count)
            continue;
        threads++;
        last = id;
        if (task_is_main_thread(scope->trace, id)) {
            main_threads++;
            last_main = id;
        }
    }
    return threads == 1 ? last : main_threads == 1 ? last_main : NO_ID;
}

static bool explain_range(const ViewRequest *request, const Scope *scope, Report *report,
                          Error *error)
{
    const Trace *trace = scope->trace;
    const ThreadId thread = chosen_thread(scope);
    if (thread == NO_ID)
        return fail(error, "the selection has no thread, or several: choose one thread with --tid, "
                           "or one slice with --slice");
    const Intervals time = scope_thread(scope, thread);
    add_answer(report, trace,
               why_range(trace, thread, time.at[0].start, MIN(time.at[0].end, trace->facts.end),
                         request->progress),
               NO_ID);
    if (time.count > 1)
        report_add_note(report, "This is the first of %zu selected ranges.", time.count);
    return true;
}

/* In a trace of a whole phone, the widest slice is seldom the app's. */
static void point_to_launch(const Profile *profile, const Scope *scope, Report *report)
{
    const AppLaunches *launches = profile_launches(profile);
    const AppLaunch *longest = NULL;
    for (size_t i = 0; i < launches->count; i++)
        if (launch_is_selected(scope, &launches->at[i]) &&
            (!longest || launches->at[i].dur > longest->dur))
            longest = &launches->at[i];
    if (longest)
        report_add_note(report, "--slice %" PRIu32 " explains the start of %s.", longest->slice,
                        longest->package ? trace_string(scope->trace, longest->package) : "an app");
}

static bool explain_choice(const ViewRequest *request, const SliceChoice *choice, const char *name,
                           Report *report, Error *error)
{
    const Trace *trace = choice->trace;
    const bool is_range = !name && selection_has(request->selection, STEP_TIME);
    const SliceId slice = is_range ? NO_ID : widest_slice(choice, name);
    if (slice == NO_ID && name)
        return fail(error, "no selected slice is named \"%s\"; `report slices` lists the names",
                    name);
    if (slice == NO_ID)
        return explain_range(request, &choice->scope, report, error);

    add_answer(report, trace, why_slice(request->profile, &choice->scope, slice, request->progress),
               slice);
    if (name)
        return true;
    report_add_note(
        report,
        "This is the widest slice%s in the selection. --slice takes another, by id or by name.",
        rank_of(trace, slice, false) & RANK_ON_MAIN_THREAD ? " of a main thread" : "");
    point_to_launch(request->profile, &choice->scope, report);
    return true;
}

static bool has_causes(const Trace *trace, Error *error)
{
    return trace->slices.ts.count || trace->states.ts.count ||
           fail(error, "this recording has neither slices nor thread states%s%s",
                REMEDY_ARG(trace, LACK_SCHEDULING));
}

static bool explain_place(const ViewRequest *request, Place place, Report *report)
{
    const Trace *trace = request->profile->trace;
    const Interval time = place_time(trace, place);
    Scope scope = scope_resolve(trace, request->selection);
    if (place.kind == PLACE_SLICE)
        add_answer(report, trace, why_slice(request->profile, &scope, place.id, request->progress),
                   place.id);
    else if (place_is_device(trace, place))
        add_answer(report, trace, why_device(trace, place.id, time, request->progress), NO_ID);
    else
        add_answer(
            report, trace,
            why_range(trace, place_thread(trace, place), time.start, time.end, request->progress),
            NO_ID);
    scope_free(&scope);
    return true;
}

static bool build_why(const ViewRequest *request, Report *report, Error *error)
{
    const Trace *trace = request->profile->trace;
    if (request->place.kind)
        return explain_place(request, request->place, report);
    const char *wanted = flag_value(request->flags, "slice");
    int64_t id;
    if (wanted && text_to_int(text_of(wanted), &id)) {
        if (id < 0 || (uint64_t)id >= trace->slices.ts.count)
            return fail(error, "there is no slice %s; the ids are those of the SQL table `slice`",
                        wanted);
        return explain_place(request, place_of(PLACE_SLICE, (SliceId)id), report);
    }
    if (!wanted)
        wanted = flag_value(request->flags, "function");
    SliceChoice choice;
    if (!slice_choice_open(&choice, request->profile, request->selection, request->progress, error))
        return false;
    const bool explained = explain_choice(request, &choice, wanted, report, error);
    slice_choice_free(&choice);
    return explained;
}

const View why_view = {
    .name = "why",
    .help = "why a slice, or a thread's --time, took so long",
    .row = "cause",
    .columns = why_columns,
    .column_count = KEY_TABLE, /* which SQL would take for a keyword */
    .applies = has_causes,
    .flags = (const Flag[]){ { "slice", 0, "ID|GLOB",
                               "which one; default: the widest on a selected main thread" },
                             { 0 } },
    .build = build_why,
};
