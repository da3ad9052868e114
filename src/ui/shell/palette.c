/* The command palette: every action, pane, report and metric, found by a few typed letters. */
#include <ctype.h>

#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "model/units.h"
#include "report/view.h"
#include "ui/shell/actions.h"
#include "ui/shell/dialogs.h"
#include "ui/shell/dispatch.h"
#include "ui/shell/frame.h"
#include "ui/shell/screen_flags.h"
#include "ui/shell/windows.h"

/* The value of a reply is an Action, or one of these; its text is the name. */
enum { CHOOSE_VIEW = ACTION_COUNT, CHOOSE_METRIC, CHOOSE_PANE };

/* How well an item goes with a typed word, the best first. */
typedef enum { FIT_NAME, FIT_NAME_START, FIT_WORD_START, FIT_INSIDE, FIT_LETTERS, FIT_NONE } Fit;

typedef struct {
    Browser *browser;
    Text typed;
    Fit wanted; /* the items that are being added */
} Listing;

static bool starts_with(Text text, Text word)
{
    return pattern_is_inside(word, text_head(text, word.size));
}

static bool has_letters_of(Text text, Text word)
{
    for (size_t i = 0; i < text.size; i++)
        word = text_from(word, starts_with(text_from(text, i), text_head(word, 1)));
    return !word.size;
}

static Fit fit_word(Text word, Text name, Text all)
{
    if (starts_with(name, word))
        return name.size == word.size ? FIT_NAME : FIT_NAME_START;
    for (size_t i = 0; i < all.size; i++)
        if ((!i || !isalnum((unsigned char)all.at[i - 1])) && starts_with(text_from(all, i), word))
            return FIT_WORD_START;
    return pattern_is_inside(word, all) ? FIT_INSIDE
           : has_letters_of(name, word) ? FIT_LETTERS
                                        : FIT_NONE;
}

/* Words may come in any order, and the worst of them counts. */
static Fit fit_words(Text typed, Text name, Text all)
{
    Fit worst = FIT_NAME;
    for (Text word; (word = text_word(&typed)).size;) {
        const Fit fit = fit_word(word, name, all);
        worst = MAX(worst, fit);
    }
    return worst;
}

/* `key` is the action that leads to the item without the palette. */
static void offer(const Listing *listing, Reply reply, Action key, const char *text,
                  const char *kind)
{
    Popup *popup = dialogs_popup(listing->browser);
    Buffer keys = { 0 }, all = { 0 };
    keymap_describe(&listing->browser->config.keymap, key, 1, &keys);
    buffer_printf(&all, "%s %s %s", reply.text, text, kind);
    if (fit_words(listing->typed, text_of(reply.text), buffer_text(&all)) == listing->wanted) {
        buffer_printf(&keys, "%*s", keys.count < 5 ? 5 - (int)keys.count : 0, "");
        PopupLine *line = popup_add(popup, keys.at, text);
        line->reply = (Reply){ reply.value, arena_text(&popup->strings, text_of(reply.text)) };
        line->aside = reply.value < ACTION_COUNT ? line->reply.text : kind;
    }
    buffer_free(&keys);
    buffer_free(&all);
}

static void offer_action(const Listing *listing, Action action, const char *help)
{
    const ActionInfo *info = action_info(action);
    if (action != ACTION_PALETTE && action_is_offered(listing->browser, action))
        offer(listing, (Reply){ action, info->name }, action, help ? help : info->help, info->help);
}

static void offer_actions(const Listing *listing)
{
    const Pane *focus = windows_arrangement(listing->browser)->focus;
    for (const PaneAction *own = focus ? focus->type->actions : NULL; own && own->action; own++)
        offer_action(listing, own->action, own->help);
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
        if (!focus || !pane_action(focus->type, action).action)
            offer_action(listing, action, NULL);
}

static void offer_views_and_metrics(const Listing *listing)
{
    const Trace *trace = listing->browser->profile->trace;
    Buffer text = { 0 };
    for (size_t i = 0; view_at(i); i++, buffer_cut(&text, 0)) {
        const View *view = view_at(i);
        buffer_printf(&text, "%s: %s", view->name, view->help);
        if (view->row && view_applies(view, trace, &(Error){ 0 }))
            offer(listing, (Reply){ CHOOSE_VIEW, view->name }, ACTION_SCREEN_REPORT, text.at,
                  "report");
    }
    for (MetricId id = 0; id < trace->metrics.count; id++, buffer_cut(&text, 0)) {
        const Metric *metric = &trace->metrics.at[id];
        const char *name = trace_string(trace, metric->name);
        buffer_printf(&text, "%s: %s", name, units_amount(metric->total, (Unit)metric->unit).text);
        offer(listing, (Reply){ CHOOSE_METRIC, name }, ACTION_METRIC, text.at, "metric");
    }
    buffer_free(&text);
}

static const PaneType *find_pane(const Layout *layout, const char *name)
{
    if (layout->pane)
        return strcmp(layout->pane->name, name) == 0 ? layout->pane : NULL;
    const PaneType *found = NULL;
    for (const Layout *child = layout->children; !found && child->kind; child++)
        found = find_pane(child, name);
    return found;
}

/* This screen if it has a pane of that name, or else the first that does. */
static ScreenId screen_with(const Browser *browser, const char *name)
{
    ScreenId screen = browser->screen;
    for (ScreenId next = 0; !find_pane(&screen_get(screen)->narrow, name); next++)
        screen = next;
    return screen;
}

/* A pane that is named as its screen is has that screen's action. */
static void offer_panes(const Listing *listing, ScreenId id, const Layout *layout)
{
    const Screen *screen = screen_get(id);
    const char *name = layout->pane ? layout->pane->name : NULL;
    if (name && strcmp(name, screen->name) != 0 && screen_with(listing->browser, name) == id)
        offer(listing, (Reply){ CHOOSE_PANE, name }, screen->action, name, "pane");
    for (const Layout *child = layout->children; child && child->kind; child++)
        offer_panes(listing, id, child);
}

/* Scattered letters are the last resort. */
static void fill(Pane *self, Text typed)
{
    const Popup *popup = dialogs_popup(self->browser);
    for (Fit fit = FIT_NAME; fit < (popup->lines.count ? FIT_LETTERS : FIT_NONE); fit++) {
        const Listing listing = { self->browser, typed, fit };
        offer_actions(&listing);
        offer_views_and_metrics(&listing);
        for (ScreenId screen = 0; screen < SCREEN_COUNT; screen++)
            offer_panes(&listing, screen, &screen_get(screen)->narrow);
    }
}

static const PaneType *find_lister(const Layout *layout, Action action)
{
    if (layout->pane)
        return pane_action(layout->pane, action).action ? layout->pane : NULL;
    const PaneType *lister = NULL;
    for (const Layout *child = layout->children; !lister && child->kind; child++)
        lister = find_lister(child, action);
    return lister;
}

/* What this pane does not take is done in one that does, on this screen if it has one. */
static void run_action(Browser *browser, Action action)
{
    if (dispatch_action(browser, action))
        return;
    for (int i = -1; i < SCREEN_COUNT; i++) {
        const ScreenId screen = i < 0 ? browser->screen : (ScreenId)i;
        const PaneType *lister = find_lister(&screen_get(screen)->narrow, action);
        if (!lister)
            continue;
        browser_show(browser, screen);
        browser_focus(browser, lister);
        frame_arrange(browser);
        if (dispatch_action(browser, action))
            return;
        break;
    }
    browser_say(browser, "There is nothing here for '%s' to act on", action_info(action)->name);
}

static void item_chosen(Pane *self, Reply reply)
{
    Browser *browser = self->browser;
    if (reply.value == CHOOSE_METRIC) {
        Selection selection = selection_copy(browser_selection(browser));
        selection_set_metric(&selection, reply.text);
        browser_push(browser, selection);
    } else if (reply.value == CHOOSE_VIEW) {
        Buffer flags = { 0 };
        selection_print(browser_latest(browser), &flags);
        buffer_printf(&flags, " --screen report --report %s", reply.text);
        screen_flags_go(browser, buffer_text(&flags));
        buffer_free(&flags);
    } else if (reply.value == CHOOSE_PANE) {
        browser_show(browser, screen_with(browser, reply.text));
        browser_focus(browser, find_pane(&screen_get(browser->screen)->narrow, reply.text));
    } else {
        run_action(browser, (Action)reply.value);
    }
}

void palette_open(Browser *browser)
{
    browser_menu(&browser->self, "Commands", item_chosen);
    dialogs_popup(browser)->footer = "type to find, Enter runs, Esc closes";
    popup_make_searchable(dialogs_popup(browser), fill);
}
