/* Changes to the breadcrumbs, each of which asks for a new tree. */
#include "ui/shell/crumbs.h"
#include "ui/shell/refresh.h"
#include "ui/shell/windows.h"

const Selection *browser_selection(const Browser *browser)
{
    return crumbs_top(browser->crumbs);
}

const Selection *browser_latest(const Browser *browser)
{
    return crumbs_shown(browser->crumbs);
}

void browser_push(Browser *browser, Selection selection)
{
    crumbs_push(browser->crumbs, selection);
    refresh_tree(browser);
}

void browser_preview(Browser *browser, Selection selection)
{
    crumbs_preview(browser->crumbs, selection);
    refresh_tree(browser);
}

bool browser_end_preview(Browser *browser, bool keep)
{
    if (!crumbs_end_preview(browser->crumbs, keep))
        return false;
    if (keep)
        windows_announce(browser, CHANGED_TREE);
    else
        refresh_tree(browser);
    return true;
}

bool browser_has_preview(const Browser *browser)
{
    return browser->crumbs->has_preview;
}

void browser_add_step(Browser *browser, StepKind kind, const char *value)
{
    Selection selection = selection_copy(browser_latest(browser));
    Error error;
    if (selection_add(&selection, kind, value, &error)) {
        browser_end_preview(browser, true);
        browser_push(browser, selection);
    } else {
        browser_complain(browser, "%s", error.message);
        selection_free(&selection);
    }
}

void browser_add_name(Browser *browser, StepKind kind, Text name)
{
    browser_end_preview(browser, true);
    Selection selection = selection_copy(browser_selection(browser));
    selection_add_name(&selection, kind, name);
    browser_push(browser, selection);
}
