/* The course of making an excerpt, and its view. */
#include "analysis/calls/stack_map.h"
#include "base/alloc.h"
#include "export/excerpt_state.h"

static Column borrowed(Column column)
{
    return (Column){ column.at, column.count, 0 };
}

#define BORROW(to, from, member) ((to)->member.raw = borrowed((from)->member.raw))

StringId excerpt_add_string(Trace *trace, Text text)
{
    if (!text.size)
        return 0;
    column_append(&trace->string_bytes, text.at, text.size);
    column_push(&trace->string_bytes, '\0');
    column_push(&trace->string_offsets, trace->string_bytes.count);
    return (StringId)trace_string_count(trace) - 1;
}

static void borrow_all(Trace *to, Trace *from)
{
    ColumnSlots borrowers = trace_slots(to), lenders = trace_slots(from);
    for (size_t i = 0; i < lenders.count; i++)
        *borrowers.at[i].column = borrowed(*lenders.at[i].column);
    column_free(&borrowers);
    column_free(&lenders);
    to->facts = from->facts;
}

static void borrow_code(Trace *to, const Trace *from)
{
    BORROW(to, from, string_bytes);
    BORROW(to, from, string_offsets);
    BORROW(to, from, args);
    BORROW(to, from, objects);
    BORROW(to, from, locations);
    BORROW(to, from, stacks.parent);
    BORROW(to, from, stacks.location);
    BORROW(to, from, stacks.depth);
    BORROW(to, from, name_locations);
}

static TraceFacts facts_within(TraceFacts facts, Interval bounds)
{
    facts.indexed = false;
    facts.saved_view = facts.saved_bookmarks = 0;
    if (facts.has_time) {
        facts.start = MIN(bounds.start, facts.end);
        facts.end = MIN(bounds.end, facts.end);
    }
    return facts;
}

static bool chooses_by_stacks_or_states(const CallTree *tree)
{
    const ByteColumn *dropped = &tree->map->dropped;
    return (dropped->count && memchr(dropped->at, true, dropped->count)) ||
           tree->scope.states != ALL_SAMPLE_STATES || tree->scope.least_lag > 0;
}

/* A selection without a range has all time, and with it the base's. */
static Scope scope_of_both_sides(const CallTree *tree)
{
    Selection both = selection_copy(&tree->selection);
    Error ignored;
    if (selection_has(&both, STEP_TIME))
        selection_add(&both, STEP_TIME, both.base_time, &ignored);
    const Scope scope = scope_resolve(tree->profile->trace, &both);
    selection_free(&both);
    return scope;
}

/* A region counts from the trace's start, and may number threads; both have changed. */
void excerpt_add_region(const Excerpt *excerpt, const Trace *from, const char *value,
                        Selection *view)
{
    Region region = region_resolve(from, value);
    IdColumn threads = { 0 };
    for (ThreadId id = 0; id < region.threads.count; id++)
        if (region.threads.at[id] && excerpt->threads.at[id] != NO_ID)
            column_push(&threads, excerpt->threads.at[id]);
    const bool is_empty = region.threads.count && !threads.count;
    selection_add_region(view, excerpt->trace, region.time.start,
                         is_empty ? region.time.start : region.time.end, threads.at, threads.count);
    column_free(&threads);
    column_free(&region.threads);
}

static char *restated_region(const Excerpting *self, const char *value)
{
    Selection region = { 0 };
    excerpt_add_region(self->excerpt, self->from, value, &region);
    char *restated = alloc_string(region.steps.at[0].value);
    selection_free(&region);
    return restated;
}

static bool has_slices_of(const Trace *trace, MetricId metric)
{
    for (SliceId slice = 0; slice < trace->slices.ts.count; slice++)
        if (trace->tracks.at[trace->slices.track.at[slice]].metric == metric)
            return true;
    return false;
}

/* A reader passes over a default metric that has no samples, and knows none without slices. */
static void settle_metrics(const Excerpting *self, Selection *view)
{
    for (size_t i = 0; i < self->tree->measure_count; i++) {
        const Measure *measure = &self->tree->measures[i];
        if (measure->metric == NO_ID || measure->is_base)
            continue;
        const Metric *metric = &self->to->metrics.at[measure->metric];
        const char *name = trace_string(self->to, metric->name);
        if (metric->flags & METRIC_SLICES && !has_slices_of(self->to, measure->metric))
            selection_remove_metric(view, name);
        else if (!(metric->flags & METRIC_SLICES) && !metric->run_count && !view->metrics.count)
            selection_set_metric(view, name);
    }
}

/* The steps that have done their work go, since they name what is not there. */
static Selection view_of(const Excerpting *self, bool compares)
{
    const Selection *selection = &self->tree->selection;
    Selection view = selection_copy(selection);
    while (view.steps.count)
        selection_remove(&view, view.steps.count - 1);
    settle_metrics(self, &view);
    free(view.base_time);
    view.base_time = compares ? restated_region(self, selection->base_time) : NULL;
    if (self->excerpt->stand_in != NO_ID)
        selection_add_name(&view, STEP_EXCLUDE, TEXT(LEFT_OUT));
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *step = &selection->steps.at[i];
        if (!step->off && step->kind == STEP_TIME && compares)
            excerpt_add_region(self->excerpt, self->from, step->value, &view);
        else if (!step->off && (int)step->kind >= FIRST_STACK_STEP && step->kind != STEP_EXCLUDE)
            excerpt_restate_step(self, i, &view);
    }
    return view;
}

static void take_selection(Excerpt *excerpt, const CallTree *tree, bool compares)
{
    const Trace *from = tree->profile->trace;
    Scope both = compares ? scope_of_both_sides(tree) : (Scope){ 0 };
    Excerpting self = { .excerpt = excerpt,
                        .tree = tree,
                        .scope = compares ? &both : &tree->scope,
                        .from = from,
                        .to = excerpt->trace,
                        .by_stacks_or_states = chooses_by_stacks_or_states(tree) };
    self.by_events = self.by_stacks_or_states || tree->scope.cpus.count;
    column_resize(&self.threads, from->threads.count);
    column_resize(&self.processes, from->processes.count);
    column_resize(&self.tracks, from->tracks.count);
    borrow_code(self.to, from);
    self.to->facts = facts_within(from->facts, self.scope->bounds);
    self.to->facts.implied_flows = 0;

    excerpt_callers(&self);
    excerpt_events(&self);
    excerpt_tasks(&self);
    excerpt_texts(&self);
    excerpt->threads = self.threads;
    excerpt->processes = self.processes;
    excerpt->tracks = self.tracks;
    excerpt->view = view_of(&self, compares);
    scope_free(&both);
}

static void take_whole(Excerpt *excerpt, const CallTree *tree)
{
    Trace *from = tree->profile->trace;
    borrow_all(excerpt->trace, from);
    excerpt->slice_stacks.raw = borrowed(from->index.slice_stack.raw);
    excerpt->view = selection_copy(&tree->selection);
    if (tree->profile->base) { /* It stays behind, and its range would pass for one of ours. */
        free(excerpt->view.base_time);
        excerpt->view.base_time = NULL;
    }
}

Excerpt excerpt_new(const CallTree *tree, ExcerptReach reach)
{
    Excerpt excerpt = { .trace = ALLOC(Trace, 1), .stand_in = NO_ID };
    const bool compares = tree->selection.base_time && !tree->profile->base;
    if (reach == EXCERPT_WHOLE)
        take_whole(&excerpt, tree);
    else
        take_selection(&excerpt, tree, compares && reach == EXCERPT_BOTH_SIDES);
    return excerpt;
}

void excerpt_free(Excerpt *excerpt)
{
    trace_free(excerpt->trace);
    column_free(&excerpt->slice_stacks);
    column_free(&excerpt->first_levels);
    column_free(&excerpt->threads);
    column_free(&excerpt->processes);
    column_free(&excerpt->tracks);
    selection_free(&excerpt->view);
}
