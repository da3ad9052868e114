/* The timeline's search. It visits processes, other rows, slices and then sampled functions; of
 * each kind first those of the cursor's thread, then of its process, then the others. */
#include "ui/panes/timeline/search.h"

#include "analysis/android/jank.h"
#include "analysis/apps.h"
#include "analysis/task_names.h"
#include "analysis/timeline/track_lines.h"
#include "base/alloc.h"
#include "base/sort.h"

#define JANKY_FRAME_WORDS "janky frame"

struct Matches {
    const Browser *browser;
    const TimeRuler *time;
    const RowSet *set;
    size_t janky_frames;
    bool seeks_jank;

    Buffer text; /* that was searched for */
    IdColumn rows, slices, samples;
    size_t current; /* counts through all three */
};

typedef enum { ON_THREAD, IN_PROCESS, ELSEWHERE, DISTANCES } Distance;

typedef struct {
    ThreadId thread;
    ProcessId process;
} Home;

/* Matches of one kind, while they are collected. */
typedef struct {
    IdColumn by_distance[DISTANCES];
} Found;

static Home home_of(const RowSet *rows)
{
    uint32_t row = rows_current(rows);
    if (rows_at(rows, row)->kind == ROW_HEADING)
        row = track_list_first_thread(rows_tracks(rows), row);
    const TrackRow *info = rows_at(rows, row);
    const bool in_process = info->section == SECTION_PROCESS && info->heading != NO_ID;
    return (Home){ info->thread, in_process ? rows_at(rows, info->heading)->id : NO_ID };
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

static void find_rows(Matches *self, Home home)
{
    const TrackList *list = rows_tracks(self->set);
    Found members = { 0 };
    for (uint32_t row = 0; row < list->rows.count; row++) {
        const TrackRow *info = &list->rows.at[row];
        if (is_named_after_slices(list->trace, info) ||
            !rows_name_has(self->set, row, buffer_string(&self->text), self->browser->expression))
            continue;
        const ProcessId process = info->heading == NO_ID ? NO_ID : list->rows.at[info->heading].id;
        IdColumn *into = info->kind == ROW_HEADING
                             ? &self->rows
                             : &members.by_distance[distance_of(home, info->thread, process)];
        column_push(into, row);
    }
    append_found(&self->rows, &members);
}

/* Either those whose whole name is the text, or the others. */
static void find_slices(Matches *self, Home home, bool exact)
{
    const Trace *trace = self->browser->profile->trace;
    bool *names = ALLOC(bool, trace->name_locations.count), any = false;
    for (StringId name = 0; name < trace->name_locations.count; name++) {
        const Text text = trace_text(trace, name);
        names[name] = trace->name_locations.at[name] && (text.size == self->text.count) == exact &&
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
    append_found(&self->slices, &found);
    free(names);
}

static bool is_selected_jank(const Matches *self, const AppFrame *frame)
{
    return frame_is_janky(frame) && frame_is_selected(&self->browser->tree->scope, frame);
}

/* By the kind of their jank, or by the words that their details call them. */
static void find_janky_frames(Matches *self, Home home)
{
    const Trace *trace = self->browser->profile->trace;
    const bool all = self->seeks_jank || browser_matches(self->browser, TEXT(JANKY_FRAME_WORDS));
    const AppFrames *frames = profile_frames(self->browser->profile);
    Found found = { 0 };
    for (size_t row = 0; row < frames->all.count; row++) {
        const SliceId slice = frames->all.at[row].slice;
        const TrackId track = trace->slices.track.at[slice];
        if (!is_selected_jank(self, &frames->all.at[row]) ||
            !(all || browser_matches(self->browser, slice_jank(trace, slice))))
            continue;
        IdColumn *into =
            &found.by_distance[distance_of(home, NO_ID, trace_track_process(trace, track))];
        column_push(into, slice);
    }
    for (IdColumn *some = found.by_distance; some < found.by_distance + DISTANCES; some++)
        SORT_BY(some, i, some->at[i], 1);
    append_found(&self->slices, &found);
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
static void find_samples(Matches *self, Home home)
{
    const Trace *trace = self->browser->profile->trace;
    if (rows_tracks(self->set)->metric == NO_ID)
        return;
    ByteColumn stacks = match_stacks(self->browser);
    Found found = { 0 };
    for (ThreadId thread = 0; thread < trace->threads.count; thread++) {
        const Series samples = track_list_samples(rows_tracks(self->set), thread);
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
    append_found(&self->samples, &found);
    column_free(&stacks);
}

static size_t count_of(const Matches *self)
{
    return self->rows.count + self->slices.count + self->samples.count;
}

static void forget(Matches *self)
{
    buffer_free(&self->text);
    column_free(&self->rows);
    column_free(&self->slices);
    column_free(&self->samples);
}

/* PLACE_NONE for a row. */
static Place event_of(const Matches *self, size_t index)
{
    if (index < self->rows.count)
        return (Place){ 0 };
    index -= self->rows.count;
    if (index < self->slices.count)
        return (Place){ .kind = PLACE_SLICE, .id = self->slices.at[index] };
    return (Place){ .kind = PLACE_SAMPLE, .id = self->samples.at[index - self->slices.count] };
}

/* The first of the nearest events that starts at `ts` or later; or else the first event. */
static size_t first_event_from(const Matches *self, int64_t ts)
{
    const Trace *trace = self->browser->profile->trace;
    int64_t before = INT64_MIN;
    for (size_t index = self->rows.count; index < count_of(self); index++) {
        const Place place = event_of(self, index);
        const int64_t start =
            (place.kind == PLACE_SLICE ? trace->slices.ts.at : trace->samples.ts.at)[place.id];
        if (start < before)
            break;
        if (start >= ts)
            return index;
        before = start;
    }
    return self->rows.count;
}

static void collect(Matches *self)
{
    const Home home = home_of(self->set);
    forget(self);
    if (self->seeks_jank) {
        find_janky_frames(self, home);
        return;
    }
    buffer_add(&self->text, buffer_text(&self->browser->search));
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

Matches *matches_new(const Browser *browser, const TimeRuler *time, const RowSet *rows)
{
    Matches *self = ALLOC(Matches, 1);
    *self = (Matches){ .browser = browser, .time = time, .set = rows };
    return self;
}

void matches_free(Matches *self)
{
    forget(self);
    free(self);
}

void matches_update(Matches *self, unsigned changes)
{
    if (!(changes & CHANGED_TREE))
        return;
    forget(self);
    const AppFrames *frames = profile_frames(self->browser->profile);
    self->janky_frames = 0;
    for (size_t row = 0; row < frames->all.count; row++)
        self->janky_frames += is_selected_jank(self, &frames->all.at[row]);
}

bool matches_seek_jank(Matches *self, bool on)
{
    const bool before = self->seeks_jank && !self->browser->search.count;
    if (on != self->seeks_jank)
        forget(self);
    self->seeks_jank = on;
    return before;
}

bool matches_step(Matches *self, Place cursor, bool forward, Hit *match)
{
    const Buffer *search = &self->browser->search;
    self->seeks_jank &= !search->count;
    const bool is_new =
        !count_of(self) || !text_is(buffer_text(search), buffer_string(&self->text));
    const Place last = is_new ? (Place){ 0 } : event_of(self, self->current);
    const bool has_moved = last.kind && (last.kind != cursor.kind || last.id != cursor.id);
    if (is_new || has_moved)
        collect(self);
    const size_t count = count_of(self);
    if (!count)
        return false;

    if (is_new)
        self->current = self->rows.count ? 0 : first_event_from(self, self->time->window.start);
    else if (has_moved)
        self->current = (first_event_from(self, self->time->cursor) + count - !forward) % count;
    else
        self->current = (self->current + (forward ? 1 : count - 1)) % count;

    *match = (Hit){ .place = event_of(self, self->current) };
    if (!match->place.kind)
        match->row = self->rows.at[self->current];
    else if (match->place.kind == PLACE_SAMPLE)
        match->depth = matching_depth(self->browser, match->place.id);
    return true;
}

MatchCount matches_count(const Matches *self)
{
    const bool visiting = self->seeks_jank != (self->browser->search.count > 0);
    return (MatchCount){ self->current, visiting ? count_of(self) : 0, self->janky_frames };
}
