/* Finds the callers above a --focus or --subtree, which are no part of the selection. */
#include "analysis/calls/stack_map.h"
#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "export/excerpt_state.h"

static size_t steps_to_last_root(const Selection *selection)
{
    size_t count = selection->steps.count;
    for (; count; count--) {
        const Step *step = &selection->steps.at[count - 1];
        if (!step->off && (step->kind == STEP_FOCUS || step->kind == STEP_SUBTREE))
            break;
    }
    return count;
}

/* Whether a step that the view would keep may choose a stack by those callers. */
static bool filters_by_callers(const Excerpting *self, size_t index)
{
    const Step *step = &self->tree->selection.steps.at[index];
    switch (step->off ? STEP_KIND_COUNT : step->kind) {
    case STEP_CATEGORY:
    case STEP_FILE:
    case STEP_LINE:
    case STEP_ADDRESS: return self->root_steps > 0;
    case STEP_FILTER:
    case STEP_MATCH:
    case STEP_WITH:
    case STEP_OBJECT:
    case STEP_STACK: return index < self->root_steps;
    default: return false;
    }
}

/* A slice below the root may stay only for its children. Then the view needs every filter, to leave
 * out that slice's own time. */
static bool view_needs_callers(const Excerpting *self, const StackMap *rooted)
{
    bool has_filter = false;
    for (size_t i = 0; i < self->tree->selection.steps.count; i++)
        has_filter |= filters_by_callers(self, i);
    const StackId *stacks = self->from->index.slice_stack.at;
    for (SliceId slice = 0; has_filter && slice < self->from->slices.ts.count; slice++) {
        const SliceId parent = self->from->slices.parent.at[slice];
        if (parent != NO_ID && rooted->stack_nodes.at[stacks[parent]] != ROOT_NODE &&
            call_tree_stack_node(self->tree, stacks[parent]) == NO_ID &&
            call_tree_stack_node(self->tree, stacks[slice]) != NO_ID)
            return true;
    }
    return false;
}

/* The root may have been inlined into its callers. */
static uint32_t level_of_root(const Excerpting *self, const StackMap *rooted, StackId stack)
{
    NodeId root = rooted->stack_nodes.at[stack];
    while (rooted->nodes.parent.at[root] != ROOT_NODE)
        root = rooted->nodes.parent.at[root];
    Symbols *symbols = self->tree->profile->symbols;
    const LocationId location = self->from->stacks.location.at[stack];
    for (uint32_t level = 0; level < symbols_frame_count(symbols, location); level++)
        if (symbols_frame(symbols, location, level).function == rooted->nodes.function.at[root])
            return level;
    return 0;
}

static void find_first_levels(const Excerpting *self, const StackMap *rooted, IdColumn *levels)
{
    const Stacks *stacks = &self->from->stacks;
    column_resize(levels, stacks->parent.count);
    for (StackId stack = 0; stack < levels->count; stack++) {
        if (rooted->stack_nodes.at[stack] == ROOT_NODE)
            levels->at[stack] = NO_ID;
        else if (!rooted->no_inline && levels->at[stacks->parent.at[stack]] == NO_ID)
            levels->at[stack] = level_of_root(self, rooted, stack);
    }
}

void excerpt_callers(Excerpting *self)
{
    Selection first_steps = self->tree->selection;
    first_steps.steps.count = self->root_steps = steps_to_last_root(&first_steps);
    if (!self->root_steps)
        return;
    StackMap *rooted = stack_map_get(self->tree->profile, &first_steps, false, NULL);
    if (view_needs_callers(self, rooted))
        self->root_steps = 0;
    else
        find_first_levels(self, rooted, &self->excerpt->first_levels);
    stack_map_release(rooted);
}

void excerpt_restate_step(const Excerpting *self, size_t index, Selection *view)
{
    const Step *step = &self->tree->selection.steps.at[index];
    const bool is_root = step->kind == STEP_FOCUS || step->kind == STEP_SUBTREE;
    if (filters_by_callers(self, index) || (is_root && index + 1 < self->root_steps))
        return;
    Text value = text_of(step->value);
    if (step->kind == STEP_SUBTREE && self->root_steps) {
        PatternPath path = pattern_path(value);
        value = path.count ? column_last(&path)->text : value;
        column_free(&path);
    }
    Error ignored;
    char *restated = alloc_printf("%.*s", TEXT_ARG(value));
    selection_add(view, step->kind, restated, &ignored);
    free(restated);
}
