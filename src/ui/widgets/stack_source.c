/* Finding the frame may read debug information, so it is a job. */
#include "ui/widgets/stack_source.h"

typedef struct {
    StackId stack;
    Frame frame;
    const Profile *profile;
} SourceWork;

static void find_source(void *data, const CallTree *tree, const Progress *progress)
{
    SourceWork *work = data;
    Symbols *symbols = tree->profile->symbols;
    const Stacks *stacks = &tree->profile->trace->stacks;
    work->profile = tree->profile;
    for (StackId stack = work->stack; stack != EMPTY_STACK && !progress_cancelled(progress);
         stack = stacks->parent.at[stack]) {
        const LocationId location = stacks->location.at[stack];
        size_t level = tree->selection.no_inline ? 1 : symbols_frame_count(symbols, location);
        while (level-- > 0) {
            const Frame frame = symbols_frame(symbols, location, level);
            if (work->frame.function == NO_ID || work->frame.function == frame.function) {
                work->frame = frame;
                return;
            }
        }
    }
}

static void show_source(Pane *pane, void *data)
{
    const SourceWork *work = data;
    if (work->profile == pane->browser->profile && work->frame.function != NO_ID)
        browser_show_source(pane->browser, work->frame.function, work->frame.line);
}

void stack_source_show(Job *job, Pane *pane, StackId stack, FunctionId function)
{
    static const JobType SOURCE_JOB = { sizeof(SourceWork), find_source, show_source, NULL };
    job_start(job, pane, &SOURCE_JOB, &(SourceWork){ .stack = stack, .frame.function = function });
}
