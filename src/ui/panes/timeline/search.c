/* The timeline's search. It visits processes, other rows, slices and then sampled functions; of
 * each kind first those of the cursor's thread, then of its process, then the others. */
#include "ui/panes/timeline/timeline.h"

#include "analysis/android.h"
#include "analysis/task_names.h"
#include "base/alloc.h"

#define JANKY_FRAME_WORDS "janky frame"

typedef enum { ON_THREAD, IN_PROCESS, ELSEWHERE, DISTANCES } Distance;

typedef struct {
    ThreadId thread;
    ProcessId process;
} Home;

/* Matches of one kind, while they are collected. */
typedef struct {
    IdColumn by_distance[DISTANCES];
} Found;

static Home home_of(const Timeline *self)
{
    uint32_t row = self->shown.at[self->at];
    if (self->list.rows.at[row].kind == ROW_HEADING)
        row = track_list_first_thread(&self->list, row);
    const TrackRow *info = &self->list.rows.at[row];
    const bool in_process = info->section == SECTION_PROCESS && info->heading != NO_ID;
    return (Home){ info->thread, in_process ? self->list.rows.at[info->heading].id : NO_ID };
}

static Distance distance_of(Home home, ThreadId thread, ProcessId process)
{
    if (thread != NO_ID && thread == home.thread)
        return ON_THREAD;
    return process != NO_ID && process == home.process ? IN_PROCESS : ELSEWHERE;
}

static void append_found(IdColumn *matches, Found *found)
{
    for (Distance distance = 0; distance < DISTANCES; distance++) {
        IdColumn *some = &found->by_distance[distance];
        column_append(matches, some->at, some->count);
        column_free(some);
    }
}

/* Many tracks are called after their slices, which are the better place to land. */
static bool is_named_after_slices(const Trace *trace, const TrackRow *row)
{
    if (row->kind != ROW_SLICES)
        return false;
    const Track *track = &trace->tracks.at[row->id];
    return track->name < trace->name_locations.count && trace->name_locations.at[track->name] &&
           track->name;
}

static void find_rows(Timeline *self, Home home)
{
    const TrackList *list = &self->list;
    Found members = { 0 };
    for (uint32_t row = 0; row < list->rows.count; row++) {
        const TrackRow *info = &list->rows.at[row];
        if (is_named_after_slices(list->trace, info) ||
            !timeline_row_matches(self, row, buffer_string(&self->matches.text)))
            continue;
        const ProcessId process = info->heading == NO_ID ? NO_ID : list->rows.at[info->heading].id;
        IdColumn *into = info->kind == ROW_HEADING
                             ? &self->matches.rows
                             : &members.by_distance[distance_of(home, info->thread, process)];
        column_push(into, row);
    }
    append_found(&self->matches.rows, &members);
}

/* Either those whose whole name is the text, or the others. */
static void find_slices(Timeline *self, Home home, bool exact)
{
    const Trace *trace = self->list.trace;
    bool *names = ALLOC(bool, trace->name_locations.count), any = false;
    for (StringId name = 0; name < trace->name_locations.count; name++) {
        const Text text = trace_text(trace, name);
        names[name] = trace->name_locations.at[name] &&
                      (text.size == self->matches.text.count) == exact &&
                      browser_matches(self->browser, text);
        any |= names[name];
    }
    Found found = { 0 };
    for (SliceId slice = 0; any && slice < trace->slices.ts.count; slice++) {
        if (!names[trace->slices.name.at[slice]])
            continue;
        const TrackId track = trace->slices.track.at[slice];
        IdColumn *into = &found.by_distance[distance_of(home, trace->tracks.at[track].thread,
                                                        trace_track_process(trace, track))];
        if (scope_track(&self->browser->tree->scope, track).count)
            column_push(into, slice);
    }
    append_found(&self->matches.slices, &found);
    free(names);
}

/* By the kind of their jank, or by the words that their details call them. */
static void find_janky_frames(Timeline *self, Home home)
{
    const Trace *trace = self->list.trace;
    const bool all = browser_matches(self->browser, TEXT(JANKY_FRAME_WORDS));
    Found found = { 0 };
    for (SliceId slice = 0; self->janky_frames && slice < trace->slices.ts.count; slice++) {
        const Text jank = slice_jank(trace, slice);
        const TrackId track = trace->slices.track.at[slice];
        if (!jank.size || !(all || browser_matches(self->browser, jank)) ||
            !scope_track(&self->browser->tree->scope, track).count)
            continue;
        IdColumn *into =
            &found.by_distance[distance_of(home, NO_ID, trace_track_process(trace, track))];
        column_push(into, slice);
    }
    append_found(&self->matches.slices, &found);
}

/* For each stack, whether a function in it matches. The caller frees them. */
static ByteColumn match_stacks(const Browser *browser)
{
    const CallTree *tree = browser->tree;
    const CallNodes *nodes = tree->nodes;
    bool *functions = ALLOC(bool, tree->function_count);
    for (FunctionId function = 0; function < tree->function_count; function++)
        functions[function] = browser_matches(browser, call_tree_function(tree, function).name);
    uint8_t *below = ALLOC(uint8_t, nodes->parent.count);
    for (NodeId node = ROOT_NODE + 1; node < nodes->parent.count; node++)
        below[node] = below[nodes->parent.at[node]] || functions[nodes->function.at[node]];
    const ByteColumn stacks = call_tree_mark_nodes(tree, below);
    free(functions);
    free(below);
    return stacks;
}

/* Samples that match one after another count once. */
static void find_samples(Timeline *self, Home home)
{
    const Trace *trace = self->list.trace;
    if (self->list.metric == NO_ID)
        return;
    ByteColumn stacks = match_stacks(self->browser);
    Found found = { 0 };
    for (ThreadId thread = 0; thread < trace->threads.count; thread++) {
        const Series samples = track_list_samples(&self->list, thread);
        IdColumn *into = &found.by_distance[distance_of(home, thread, task_process(trace, thread))];
        if (!scope_thread(&self->browser->tree->scope, thread).count)
            continue;
        bool matched = false;
        for (uint32_t row = samples.first; row < samples.end; row++) {
            const bool matches = stacks.at[trace->samples.stack.at[row]] & STACK_MARKED;
            if (matches && !matched)
                column_push(into, row);
            matched = matches;
        }
    }
    append_found(&self->matches.samples, &found);
    column_free(&stacks);
}

size_t matches_count(const Matches *matches)
{
    return matches->rows.count + matches->slices.count + matches->samples.count;
}

void matches_free(Matches *matches)
{
    buffer_free(&matches->text);
    column_free(&matches->rows);
    column_free(&matches->slices);
    column_free(&matches->samples);
    *matches = (Matches){ 0 };
}

/* PLACE_NONE for a row. */
static Place event_of(const Matches *matches, size_t index)
{
    if (index < matches->rows.count)
        return (Place){ 0 };
    index -= matches->rows.count;
    if (index < matches->slices.count)
        return (Place){ .kind = PLACE_SLICE, .id = matches->slices.at[index] };
    return (Place){ .kind = PLACE_SAMPLE,
                    .id = matches->samples.at[index - matches->slices.count] };
}

/* The first of the nearest events that starts at `ts` or later; or else the first event. */
static size_t first_event_from(const Timeline *self, int64_t ts)
{
    const Matches *matches = &self->matches;
    const Trace *trace = self->list.trace;
    int64_t before = INT64_MIN;
    for (size_t index = matches->rows.count; index < matches_count(matches); index++) {
        const Place place = event_of(matches, index);
        const int64_t start =
            (place.kind == PLACE_SLICE ? trace->slices.ts.at : trace->samples.ts.at)[place.id];
        if (start < before)
            break;
        if (start >= ts)
            return index;
        before = start;
    }
    return matches->rows.count;
}

static void collect(Timeline *self)
{
    const Home home = home_of(self);
    matches_free(&self->matches);
    buffer_add(&self->matches.text, buffer_text(&self->browser->search));
    find_rows(self, home);
    find_slices(self, home, true);
    find_slices(self, home, false);
    find_janky_frames(self, home);
    find_samples(self, home);
}

/* The depth of the outermost function of a sample that matches. */
static uint32_t matching_depth(const Browser *browser, uint32_t sample)
{
    const CallTree *tree = browser->tree;
    uint32_t depth = 0;
    for (StackColumn frame = stack_column_of(tree, sample); frame.depth; frame.depth--) {
        const FunctionId function = tree->nodes->function.at[frame.node];
        if (browser_matches(browser, call_tree_function(tree, function).name))
            depth = frame.depth - 1;
        frame.node = tree->nodes->parent.at[frame.node];
    }
    return depth;
}

static void go_to_match(Timeline *self)
{
    const Place place = event_of(&self->matches, self->matches.current);
    if (place.kind == PLACE_SAMPLE) {
        timeline_go_to_frame(self, place.id, matching_depth(self->browser, place.id));
    } else if (place.kind) {
        timeline_go_to(self, place);
    } else {
        const uint32_t row = self->matches.rows.at[self->matches.current];
        const bool is_heading = self->list.rows.at[row].kind == ROW_HEADING;
        if (is_heading)
            timeline_set_flag(self, row, ROW_FOLDED, false);
        timeline_go_to_row(self, row);
        self->y = is_heading ? 0 : self->y;
    }
}

bool timeline_search(Timeline *self, bool forward)
{
    Matches *matches = &self->matches;
    const bool is_new =
        !matches_count(matches) || !text_is(buffer_text(&self->browser->search), matches->text.at);
    const Place last = is_new ? (Place){ 0 } : event_of(matches, matches->current);
    const bool has_moved =
        last.kind && (last.kind != self->place.kind || last.id != self->place.id);
    if (is_new || has_moved)
        collect(self);
    const size_t count = matches_count(matches);
    if (!count)
        return false;

    if (is_new)
        matches->current =
            matches->rows.count ? 0 : first_event_from(self, self->time.window.start);
    else if (has_moved)
        matches->current = (first_event_from(self, self->time.cursor) + count - !forward) % count;
    else
        matches->current = (matches->current + (forward ? 1 : count - 1)) % count;
    go_to_match(self);
    return true;
}

bool timeline_next_jank(Timeline *self)
{
    Buffer *search = &self->browser->search;
    if (!self->janky_frames)
        return false;
    buffer_cut(search, 0);
    buffer_add(search, TEXT(JANKY_FRAME_WORDS));
    return timeline_search(self, true);
}
