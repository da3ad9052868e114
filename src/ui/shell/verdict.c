/* Builds the view of findings in the background, and makes a finding's lead a breadcrumb. */
#include "ui/verdict.h"

#include "report/doubts.h"
#include "report/views/findings.h"
#include "ui/shell/crumbs.h"
#include "ui/shell/refresh.h"
#include "ui/shell/windows.h"
#include "ui/widgets/view_pane.h"

typedef struct {
    Job job;
    Selection asked;    /* for which they were last sought */
    Selection evidence; /* that the opened finding led to */
    size_t opened;
    bool opens_first;
} Verdict;

static void update(Pane *owner, unsigned changes)
{
    Verdict *self = owner->state;
    if (changes & CHANGED_PROFILE) {
        job_free(&self->job);
        self->opened = NO_ID;
    }
}

static void close_owner(Pane *owner)
{
    Verdict *self = owner->state;
    job_free(&self->job);
    selection_free(&self->asked);
    selection_free(&self->evidence);
}

/* On no screen: it only holds the state. */
static const PaneType OWNER = { .state_size = sizeof(Verdict),
                                .update = update,
                                .close = close_owner };

static Verdict *verdict_of(Browser *browser)
{
    return browser_pane(browser, &OWNER)->state;
}

/* Inverting the tree, or folding inlined calls, changes no finding. */
static bool selects_alike(const Selection *a, const Selection *b)
{
    const Selection only_a = { a->metrics, a->steps, a->base_time, .normalize = a->normalize };
    const Selection only_b = { b->metrics, b->steps, b->base_time, .normalize = b->normalize };
    return selection_equal(&only_a, &only_b);
}

static bool still_holds(const Verdict *self, const Selection *selection)
{
    return selects_alike(selection, &self->asked) ||
           (self->opened != NO_ID && selects_alike(selection, &self->evidence));
}

static const Report *report_of(const Verdict *self)
{
    const ViewWork *work = self->job.result;
    return work && work->report.tables.count && !job_pending(&self->job) ? &work->report : NULL;
}

const Findings *verdict_findings(Browser *browser)
{
    const Verdict *self = verdict_of(browser);
    const bool holds = report_of(self) && still_holds(self, browser_selection(browser));
    return holds ? findings_of_report(report_of(self)) : NULL;
}

size_t verdict_opened(Browser *browser)
{
    const Verdict *self = verdict_of(browser);
    const bool is_shown =
        self->opened != NO_ID && selects_alike(browser_selection(browser), &self->evidence);
    return is_shown ? self->opened : NO_ID;
}

Text verdict_command(Browser *browser, size_t finding)
{
    return table_value(report_of(verdict_of(browser))->tables.at[0], finding, "command").text;
}

/* One finding's breadcrumb makes way for the next one's. */
void verdict_open(Browser *browser, size_t index)
{
    Verdict *self = verdict_of(browser);
    const Finding *finding = &verdict_findings(browser)->list.at[index];
    const Lead *lead = &finding->lead;
    browser_end_preview(browser, false);
    if (!selects_alike(browser_selection(browser), &self->asked))
        crumbs_undo(browser->crumbs);
    selection_free(&self->evidence);
    self->evidence = selection_copy(browser_selection(browser));
    selection_narrow(&self->evidence, &lead->narrowing);
    self->opened = index;
    crumbs_push_choice(browser->crumbs, selection_copy(&self->evidence));
    refresh_tree(browser);

    const Spot spot = screens_spot_of(finding->evidence);
    browser_show(browser, spot.screen);
    browser_focus(browser, spot.pane);
    if (lead->has_code)
        browser_set_function(browser, lead->function, lead->line);
    if (lead->place.kind)
        browser_set_place(browser, lead->place);
}

static void found(Pane *owner, void *work)
{
    (void)work;
    Verdict *self = owner->state;
    const Findings *findings = self->opens_first ? verdict_findings(owner->browser) : NULL;
    /* What leads in a running program may change any second, unless it has come to a halt. */
    if (refresh_status(owner->browser).is_live &&
        !(findings && findings->list.count && findings->list.at[0].is_fatal))
        return;
    self->opens_first = false;
    for (size_t i = 0; findings && i < findings->list.count; i++) {
        if (!finding_is_doubt(&findings->list.at[i])) {
            windows_set_first_screen(owner->browser,
                                     screens_spot_of(findings->list.at[i].evidence).screen);
            verdict_open(owner->browser, i);
            return;
        }
    }
}

void verdict_seek(Browser *browser)
{
    static const JobType JOB = { sizeof(ViewWork), view_work_run, found, view_work_release };
    Pane *owner = browser_pane(browser, &OWNER);
    Verdict *self = owner->state;
    const Selection *selection = &browser->tree->selection;
    if ((self->job.result || job_pending(&self->job)) && still_holds(self, selection))
        return;
    selection_free(&self->asked);
    self->asked = selection_copy(selection);
    self->opened = NO_ID;
    job_start(&self->job, owner, &JOB, &(ViewWork){ .view = &findings_view });
}

void verdict_seek_first(Browser *browser, bool open)
{
    verdict_of(browser)->opens_first = open;
    verdict_seek(browser);
}

void verdict_leave_alone(Browser *browser)
{
    verdict_of(browser)->opens_first = false;
}
