/* The list of filters, each with the share of the trace that is left after it. */
#include "base/alloc.h"
#include "report/table/units.h"
#include "ui/shell/shell.h"

typedef struct {
    Selection selection;
    double *shares;
    bool known;
} SharesWork;

static void find_shares(void *argument, const CallTree *tree, const Progress *progress)
{
    SharesWork *work = argument;
    work->shares = ALLOC(double, work->selection.steps.count);
    work->known = selection_shares(tree->profile, &work->selection, progress, work->shares);
}

static void release_shares(void *argument)
{
    SharesWork *work = argument;
    selection_free(&work->selection);
    free(work->shares);
}

static void change_step(Browser *browser, size_t step, bool remove)
{
    Selection selection = selection_copy(browser_selection(browser));
    if (remove)
        selection_remove(&selection, step);
    else
        selection.steps.at[step].off = !selection.steps.at[step].off;
    browser_push(browser, selection);
    popup_close(&browser->shell->popup);
    const size_t left = browser_selection(browser)->steps.count;
    if (left) {
        filter_list_open(browser);
        browser->shell->popup.scroll.cursor = MIN(step, left - 1);
    }
}

static void step_chosen(Pane *self, size_t step)
{
    change_step(self->browser, step, false);
}

static bool act_on_step(Pane *self, Action action, size_t step)
{
    if (action == ACTION_EXCLUDE)
        change_step(self->browser, step, true);
    return action == ACTION_EXCLUDE;
}

/* `shares` may be NULL. */
static void fill_list(Browser *browser, const double *shares)
{
    Shell *shell = browser->shell;
    const Selection *selection = browser_selection(browser);
    browser_menu(&shell->self, "Filters, and what is left after each", step_chosen);
    shell->popup.act = act_on_step;
    shell->popup.footer = "Enter switches off or on, x removes";
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *step = &selection->steps.at[i];
        Buffer words = { 0 };
        step_describe(step, &words);
        browser_menu_add(browser, i, 0, "[%c] %6s  %s", step->off ? ' ' : 'x',
                         shares && !step->off ? units_percent(shares[i]).text : "",
                         buffer_string(&words));
        buffer_free(&words);
    }
}

static void shares_done(Pane *self, void *argument)
{
    const SharesWork *work = argument;
    Popup *popup = &self->browser->shell->popup;
    const size_t cursor = popup->scroll.cursor;
    if (work->known && popup->choice == step_chosen) {
        fill_list(self->browser, work->shares);
        popup->scroll.cursor = cursor;
    }
    job_free(&self->browser->shell->shares_job);
}

void filter_list_open(Browser *browser)
{
    static const JobType SHARES = { sizeof(SharesWork), find_shares, shares_done, release_shares };
    browser_end_preview(browser, true);
    if (!browser_selection(browser)->steps.count) {
        browser_say(browser, "There are no filters: this is the whole trace");
        return;
    }
    fill_list(browser, NULL);
    const SharesWork request = { .selection = selection_copy(browser_selection(browser)) };
    job_start(&browser->shell->shares_job, &browser->shell->self, &SHARES, &request);
}
