/* Panes that show a page. */
#include "ui/widgets/page_pane.h"

#include <stdio.h>

void page_work_release(void *argument)
{
    PageWork *work = argument;
    column_free(&work->path);
    page_free(&work->page);
}

void page_pane_start(Pane *pane, const JobType *type, const Page *opening)
{
    const Current *current = &pane->browser->current;
    PageWork request = { .function = current->function };
    if (opening)
        request.page = *opening;
    if (current->path.count)
        column_append(&request.path, current->path.at, current->path.count);
    job_start(&((PagePane *)pane->state)->job, pane, type, &request);
}

void page_pane_close(Pane *pane)
{
    job_free(&((PagePane *)pane->state)->job);
}

void page_pane_draw(Pane *pane, Surface surface)
{
    PagePane *state = pane->state;
    const PageWork *work = state->job.result;
    if (work)
        page_draw(&work->page, &state->scroll, pane, surface);
}

bool page_pane_act(Pane *pane, Action action)
{
    PagePane *state = pane->state;
    const PageWork *work = state->job.result;
    return work && page_act(&work->page, &state->scroll, pane, action);
}

Figure page_event_count(const Measure *measure, int64_t count)
{
    const Trace *trace = measure->profile->trace;
    const bool of_slices =
        measure->metric != NO_ID && trace->metrics.at[measure->metric].flags & METRIC_SLICES;
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.20s %s%s", units_count(count).text,
             of_slices ? "slice" : "sample", count == 1 ? "" : "s");
    return figure;
}

void page_add_hottest(PageWork *work, const CallTree *tree, bool below_current)
{
    if (tree->compared || (below_current && tree->selection.invert))
        return;
    Outline *outline = outline_new(tree, false);
    const BranchId from =
        !below_current ? ROOT_BRANCH : call_path_find(&work->path, outline, work->function);
    const BranchId leaf = from == NO_ID ? ROOT_BRANCH : outline_heaviest_leaf(outline, from);
    const BranchId hottest = outline_hottest_above(outline, leaf);
    if (leaf != ROOT_BRANCH && hottest > from) {
        const Text name = call_tree_function(tree, outline_branch(outline, hottest).function).name;
        const double share =
            units_share(outline_self(outline, hottest)->value, outline_total(outline, from)->value);
        page_add(&work->page, ROLE_TEXT, TEXT("Most time in"), "%.*s (%s), on the heaviest path",
                 TEXT_ARG(name), units_percent(share).text);
    }
    outline_free(outline);
}
