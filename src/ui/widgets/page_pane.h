/* What the panes that show a Page have in common: it is written in the background. */
#pragma once

#include "model/units.h"
#include "ui/widgets/page.h"

typedef struct {
    FunctionId function; /* the current one, and its branch, at the request */
    CallPath path;
    Page page;
} PageWork;

/* The state of such a pane. */
typedef struct {
    Job job;
    Scroll scroll;
} PagePane;

/* For a JobType whose work is a PageWork. */
void page_work_release(void *work);

/* Starts the job. The page so far, which may be NULL, is taken over. */
void page_pane_start(Pane *pane, const JobType *type, const Page *opening);

/* For the PaneType. */
void page_pane_close(Pane *pane);
void page_pane_draw(Pane *pane, Surface surface);
bool page_pane_act(Pane *pane, Action action);

/* "1,024 samples", or slices. */
Figure page_event_count(const Measure *measure, int64_t count);

/* Adds the line "Most time in": the hottest function on the heaviest path below the request's. */
void page_add_hottest(PageWork *work, const CallTree *tree, bool below_current);
