/* A call tree is computed only if some step looks at stacks. */
#include "analysis/selection/slice_choice.h"

#include "base/sort.h"

static bool looks_at_stacks(const Selection *selection)
{
    for (size_t i = 0; i < selection->steps.count; i++)
        if (!selection->steps.at[i].off && (int)selection->steps.at[i].kind >= FIRST_STACK_STEP)
            return true;
    return false;
}

bool slice_choice_open(SliceChoice *choice, Profile *profile, const Selection *selection,
                       const Progress *progress, Error *error)
{
    *choice = (SliceChoice){ .trace = profile->trace };
    if (looks_at_stacks(selection)) {
        CallTree *tree = call_tree_new(profile, selection, progress, error);
        if (!tree)
            return false;
        choice->stacks = call_tree_mark_stacks(tree, NO_ID);
        call_tree_free(tree);
    }
    choice->scope = scope_resolve(profile->trace, selection);
    const IntColumn *ts = &profile->trace->slices.ts;
    choice->end = (SliceId)sort_lower_bound(ts->at, 0, ts->count, choice->scope.bounds.end);
    return true;
}

void slice_choice_free(SliceChoice *choice)
{
    scope_free(&choice->scope);
    column_free(&choice->stacks);
}
