/* Carries places, steps and cursors over into an excerpt. */
#include "export/restate.h"

#include "analysis/place.h"
#include "analysis/selection/step_value.h"
#include "base/alloc.h"

/* ---- Places ---- */

/* What tells an event from the others of its table. */
typedef struct {
    uint32_t owner, name;
    int64_t ts, dur;
} Traits;

static size_t event_count(const Trace *trace, PlaceKind kind)
{
    switch (kind) {
    case PLACE_SLICE: return trace->slices.ts.count;
    case PLACE_SAMPLE: return trace->samples.ts.count;
    case PLACE_STATE: return trace->states.ts.count;
    case PLACE_SCHED: return trace->sched.ts.count;
    case PLACE_COUNTER: return trace->counters.ts.count;
    default: return trace->logs.count;
    }
}

static Traits traits_of(const Trace *trace, PlaceKind kind, uint32_t id)
{
    const Slices *slices = &trace->slices;
    switch (kind) {
    case PLACE_SLICE:
        return (Traits){ slices->track.at[id], slices->name.at[id], slices->ts.at[id],
                         slices->dur.at[id] };
    case PLACE_SAMPLE: {
        const SampleRun *run = place_sample_run(trace, id);
        return (Traits){ run->thread, run->metric, trace->samples.ts.at[id], 0 };
    }
    case PLACE_STATE:
        return (Traits){ trace->states.thread.at[id], 0, trace->states.ts.at[id],
                         trace->states.dur.at[id] };
    case PLACE_SCHED:
        return (Traits){ trace->sched.thread.at[id], (uint32_t)trace->sched.cpu.at[id],
                         trace->sched.ts.at[id], trace->sched.dur.at[id] };
    case PLACE_COUNTER:
        return (Traits){ trace->counters.track.at[id], 0, trace->counters.ts.at[id], 0 };
    default: return (Traits){ trace->logs.at[id].thread, 0, trace->logs.at[id].ts, 0 };
    }
}

/* The event itself, or else the first of the pieces into which it was cut. */
static uint32_t find_event(const Excerpt *excerpt, const Trace *from, Place place)
{
    const bool on_track = place.kind == PLACE_SLICE || place.kind == PLACE_COUNTER;
    const Traits wanted = traits_of(from, place.kind, place.id);
    const uint32_t owner = (on_track ? excerpt->tracks : excerpt->threads).at[wanted.owner];
    uint32_t piece = NO_ID;
    for (uint32_t id = 0; id < event_count(excerpt->trace, place.kind); id++) {
        const Traits other = traits_of(excerpt->trace, place.kind, id);
        if (other.owner != owner || other.name != wanted.name || other.ts < wanted.ts)
            continue;
        if (other.ts == wanted.ts && other.dur == wanted.dur)
            return id;
        if (piece == NO_ID && (wanted.dur == UNFINISHED || other.ts - wanted.ts < wanted.dur))
            piece = id;
    }
    return piece;
}

static Place restate_place(const Excerpt *excerpt, const Trace *from, Place place)
{
    const TraceFacts *facts = &excerpt->trace->facts;
    const bool has_time = place.time.start || place.time.end;
    const bool is_inside = place.time.start <= facts->end && place.time.end >= facts->start;
    if (!place.kind || (has_time && !is_inside && !place_is_event(place)))
        return (Place){ 0 };
    if (has_time)
        place.time = is_inside ? (Interval){ MAX(place.time.start, facts->start),
                                             MIN(place.time.end, facts->end) }
                               : (Interval){ 0 };
    if (place.id == NO_ID)
        return place;
    place.id = place_is_event(place)         ? find_event(excerpt, from, place)
               : place.kind == PLACE_TRACK   ? excerpt->tracks.at[place.id]
               : place.kind == PLACE_PROCESS ? excerpt->processes.at[place.id]
                                             : excerpt->threads.at[place.id];
    return place.id == NO_ID ? (Place){ 0 } : place;
}

/* ---- Screens ---- */

static const Flag *find_selection_flag(const char *name)
{
    const Flag *flag = selection_flags;
    while (flag->name && strcmp(flag->name, name) != 0)
        flag++;
    return flag->name ? flag : NULL;
}

/* How much of the cursor still holds. */
typedef enum { KEEP_NO_CODE, KEEP_FUNCTION, KEEP_BRANCH } Kept;

static Kept needed_by(Text flag)
{
    return text_is(flag, "--branch") || text_is(flag, "--flame-root")      ? KEEP_BRANCH
           : text_is(flag, "--function") || text_is(flag, "--cursor-line") ? KEEP_FUNCTION
                                                                           : KEEP_NO_CODE;
}

/* All flags but those of the selection, each of which has a value. False if a place was left out.
 */
static bool restate_screen(const Export *export, Text original, Kept kept, Buffer *flags)
{
    const Trace *from = export->tree->profile->trace;
    Buffer name = { 0 }, value = { 0 };
    bool is_whole = true;
    while (flag_unquote(&original, &name) && text_starts(buffer_text(&name), "--")) {
        const Flag *own = find_selection_flag(name.at + 2);
        if (!own || own->argument)
            flag_unquote(&original, &value);
        if (own || needed_by(buffer_text(&name)) > kept)
            continue;
        if (text_is(buffer_text(&name), "--place")) {
            const Place place =
                restate_place(export->excerpt, from, place_parse(from, buffer_text(&value)));
            if (!(is_whole = place.kind))
                continue;
            buffer_cut(&value, 0);
            place_print(export->excerpt->trace, place, &value);
        }
        buffer_printf(flags, " %s ", name.at);
        flag_quote(flags, buffer_text(&value));
    }
    buffer_free(&name);
    buffer_free(&value);
    return is_whole;
}

void restate_view(const Export *export, Buffer *flags)
{
    const Text view = text_of(export->request->view);
    selection_print(&export->excerpt->view, flags);
    if (export->request->whole)
        buffer_printf(flags, " %.*s", TEXT_ARG(text_trim(view)));
    else
        restate_screen(export, view, KEEP_BRANCH, flags);
}

/* ---- Selections ---- */

static bool has_step(const Selection *selection, const Step *step)
{
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *other = &selection->steps.at[i];
        if (!other->off && other->kind == step->kind && strcmp(other->value, step->value) == 0)
            return true;
    }
    return false;
}

static bool restate_region(const Export *export, const char *value, Selection *view)
{
    const Trace *from = export->tree->profile->trace;
    const TraceFacts *facts = &export->excerpt->trace->facts;
    Region region = region_resolve(from, value);
    column_free(&region.threads);
    excerpt_add_region(export->excerpt, from, value, view);
    return region.time.start >= facts->start && MIN(region.time.end, from->facts.end) <= facts->end;
}

static void restate_tasks(const Export *export, const Step *step, Selection *view)
{
    const Excerpt *excerpt = export->excerpt;
    const bool of_threads = step->kind == STEP_TID;
    const IdColumn *ours = of_threads ? &excerpt->threads : &excerpt->processes;
    uint8_t *chosen = ALLOC(uint8_t, ours->count);
    task_list_parse(text_of(step->value), export->tree->profile->trace,
                    of_threads ? TASK_THREADS : TASK_PROCESSES, chosen);
    IdColumn ids = { 0 };
    for (size_t id = 0; id < ours->count; id++)
        if (chosen[id] && ours->at[id] != NO_ID)
            column_push(&ids, ours->at[id]);
    if (ids.count)
        (of_threads ? selection_add_threads : selection_add_processes)(view, excerpt->trace, ids.at,
                                                                       ids.count);
    column_free(&ids);
    free(chosen);
}

/* Whether some thread of the excerpt has time that the bookmark selects too. */
static bool meets_excerpt(const Export *export, const Selection *marked)
{
    const Trace *from = export->tree->profile->trace;
    Scope scope = scope_resolve(from, marked);
    bool meets = scope.all_threads && scope.all_time;
    for (ThreadId id = 0; id < from->threads.count && !meets; id++) {
        const Intervals own = scope_thread(&scope, id),
                        exported = scope_thread(&export->tree->scope, id);
        for (size_t i = 0; export->excerpt->threads.at[id] != NO_ID && i < own.count; i++)
            meets |= intervals_touch(exported, own.at[i].start, own.at[i].end);
    }
    scope_free(&scope);
    return meets;
}

/* All but the steps of `model`, with those of `source`. */
static Selection with_steps(const Selection *model, const Selection *source)
{
    Selection mixed = *model;
    mixed.steps = source->steps;
    mixed.base_time = NULL;
    return selection_copy(&mixed);
}

/* Adds the bookmark's own steps to the excerpt's view; and those on stacks to `probe`, a selection
 * of the original. A function that the file lacks is not named just to be taken away. */
static bool restate_steps(const Export *export, const Selection *marked, Selection *view,
                          Selection *probe)
{
    bool is_inside = meets_excerpt(export, marked);
    Error ignored;
    for (size_t i = 0; i < marked->steps.count; i++) {
        const Step *step = &marked->steps.at[i];
        const bool removes = step->kind == STEP_EXCLUDE || step->kind == STEP_MERGE;
        const bool on_stacks = (int)step->kind >= FIRST_STACK_STEP;
        if (step->off || (on_stacks && has_step(&export->tree->selection, step)) ||
            (removes &&
             call_tree_find_function(export->tree, text_of(step->value), TEXT("")) == NO_ID))
            continue;
        if (step->kind == STEP_TIME)
            is_inside &= restate_region(export, step->value, view);
        else if (step->kind == STEP_TID || step->kind == STEP_PID)
            restate_tasks(export, step, view);
        else
            selection_add(view, step->kind, step->value, &ignored);
        if (on_stacks)
            selection_add(probe, step->kind, step->value, &ignored);
    }
    if (marked->base_time && !export->tree->profile->base) {
        Selection base = { 0 };
        is_inside &= restate_region(export, marked->base_time, &base);
        view->base_time = alloc_string(base.steps.at[0].value);
        selection_free(&base);
    }
    return is_inside;
}

/* The ranks of a branch hold only in a tree that the excerpt has not made narrower. */
static Kept judge_cursor(const Export *export, const Selection *marked, const CallTree *tree,
                         Text function)
{
    if (!tree || call_tree_find_function(tree, function, TEXT("")) == NO_ID)
        return KEEP_NO_CODE;
    const Selection *exported = &export->tree->selection;
    for (size_t i = 0; i < exported->steps.count; i++)
        if (!exported->steps.at[i].off && !has_step(marked, &exported->steps.at[i]))
            return KEEP_FUNCTION;
    return KEEP_BRANCH;
}

bool restate_bookmark(const Export *export, Text original, Buffer *flags)
{
    if (export->request->whole) {
        buffer_add(flags, original);
        return true;
    }
    Error ignored;
    Selection marked = { 0 };
    bool is_inside = selection_parse(&marked, original, &ignored);
    Selection view = with_steps(&marked, &export->excerpt->view);
    Selection probe = with_steps(&marked, &export->tree->selection);
    selection_remove_kind(&view, STEP_TIME);
    is_inside &= restate_steps(export, &marked, &view, &probe);
    CallTree *tree = is_inside ? call_tree_new(export->tree->profile, &probe,
                                               export->request->progress, &ignored)
                               : NULL;

    Buffer word = { 0 };
    const bool has_place = flag_find(original, "place", &word);
    const bool has_function = flag_find(original, "function", &word);
    const Kept kept = judge_cursor(export, &marked, tree, buffer_text(&word));
    selection_print(&view, flags);
    is_inside = tree && (has_place || !has_function || kept != KEEP_NO_CODE) &&
                restate_screen(export, original, kept, flags);
    buffer_free(&word);
    call_tree_free(tree);
    selection_free(&marked);
    selection_free(&view);
    selection_free(&probe);
    return is_inside;
}
