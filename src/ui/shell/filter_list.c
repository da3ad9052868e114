/* The list of filters, each with the share of the trace that is left after it. */
#include "base/alloc.h"
#include "model/units.h"
#include "ui/shell/actions.h"
#include "ui/shell/dialogs.h"

typedef struct {
    Selection selection;
    double *shares;
    bool known;
} SharesWork;

static void close_owner(Pane *owner)
{
    job_free(owner->state);
}

/* On no screen: it only holds the Job. */
static const PaneType OWNER = { .state_size = sizeof(Job), .close = close_owner };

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
    popup_close(dialogs_popup(browser));
    const size_t left = browser_selection(browser)->steps.count;
    if (left) {
        filter_list_open(browser);
        dialogs_popup(browser)->scroll.cursor = MIN(step, left - 1);
    }
}

static void step_chosen(Pane *self, Reply reply)
{
    change_step(self->browser, reply.value, false);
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
    const Selection *selection = browser_selection(browser);
    browser_menu(&browser->self, "Filters, and what is left after each", step_chosen);
    dialogs_popup(browser)->act = act_on_step;
    dialogs_popup(browser)->footer = "Enter switches off or on, x removes";
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *step = &selection->steps.at[i];
        Buffer words = { 0 };
        step_describe(step, &words);
        browser_menu_add(browser, (Reply){ .value = i }, 0, "[%c] %6s  %s", step->off ? ' ' : 'x',
                         shares && !step->off ? units_percent(shares[i]).text : "",
                         buffer_string(&words));
        buffer_free(&words);
    }
}

static void shares_done(Pane *self, void *argument)
{
    const SharesWork *work = argument;
    Popup *popup = dialogs_popup(self->browser);
    const size_t cursor = popup->scroll.cursor;
    if (work->known && popup->handler == step_chosen) {
        fill_list(self->browser, work->shares);
        popup->scroll.cursor = cursor;
    }
    job_free(self->state);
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
    Pane *owner = browser_pane(browser, &OWNER);
    job_start(owner->state, owner, &SHARES, &request);
}
