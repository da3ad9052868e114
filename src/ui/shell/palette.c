/* The command palette: every action, pane, table, report, metric and counter, found by a few typed
 * letters. */
#include <ctype.h>

#include "analysis/selection/pattern.h"
#include "analysis/timeline/counters.h"
#include "base/alloc.h"
#include "model/units.h"
#include "report/view.h"
#include "ui/shell/actions.h"
#include "ui/shell/dialogs.h"
#include "ui/shell/dispatch.h"
#include "ui/shell/frame.h"
#include "ui/shell/screen_flags.h"
#include "ui/shell/windows.h"
#include "ui/widgets/view_pane.h"

/* The value of a reply is an Action, or one of these; its text is the name. The last is
 * followed by one for each further choice of a pane. */
enum {
    CHOOSE_VIEW = ACTION_COUNT,
    CHOOSE_METRIC,
    CHOOSE_PANE,
    CHOOSE_COUNTER,
    CHOOSE_LAG,
    CHOOSE_TABLE
};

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

static void offer_lag(const Listing *listing)
{
    const Flag *flag = &selection_flags[STEP_LAG];
    if (listing->browser->profile->trace->facts.has_lag)
        offer(listing, (Reply){ CHOOSE_LAG, flag->name }, ACTION_FILTER_MENU, flag->help, "filter");
}

static bool is_counter_with_values(const Track *track)
{
    return track->kind == TRACK_COUNTER && track->count;
}

/* They may be hundreds, so they wait until something is typed. */
static void offer_counters(const Listing *listing)
{
    const Trace *trace = listing->browser->profile->trace;
    Map seen = { 0 };
    Buffer text = { 0 };
    for (TrackId id = 0; listing->typed.size && id < trace->tracks.count; id++) {
        const Track *track = &trace->tracks.at[id];
        if (!is_counter_with_values(track) || map_intern(&seen, track->name, 0, id) != id)
            continue;
        const char *name = trace_string(trace, track->name), *topic = counter_topic(trace, id);
        buffer_cut(&text, 0);
        buffer_printf(&text, "%s%s%s", topic, *topic ? ": " : "", name);
        offer(listing, (Reply){ CHOOSE_COUNTER, name }, ACTION_SCREEN_TIMELINE, text.at, "counter");
    }
    buffer_free(&text);
    map_free(&seen);
}

/* Of several with that name, one in the selection is preferred. */
static void show_counter(Browser *browser, const char *name)
{
    const Trace *trace = browser->profile->trace;
    const Scope *scope = &browser->tree->scope;
    TrackId found = NO_ID;
    for (TrackId id = 0; id < trace->tracks.count; id++)
        if (is_counter_with_values(&trace->tracks.at[id]) &&
            text_is(trace_text(trace, trace->tracks.at[id].name), name) &&
            (found == NO_ID || (scope_track(scope, id).count && !scope_track(scope, found).count)))
            found = id;
    const Series values = series_of_counter(trace, found);
    const uint32_t position =
        series_nearest(&values, scope->bounds.start / 2 + scope->bounds.end / 2);
    if (position != NO_ID)
        browser_show_place(browser, place_of(PLACE_COUNTER, series_row(&values, position)));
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

static void offer_tables(const Listing *listing, const Screen *screen, const PaneType *pane)
{
    const ViewChoice *choices = view_pane_choices(pane);
    Buffer text = { 0 };
    for (size_t i = 0; choices && choices[i].view; i++, buffer_cut(&text, 0)) {
        if (!choices[i].label || !view_choice_is_offered(listing->browser, &choices[i]))
            continue;
        buffer_printf(&text, "%s by %s", pane->name, choices[i].label);
        offer(listing, (Reply){ CHOOSE_TABLE + i, pane->name }, screen->action, text.at, "table");
    }
    buffer_free(&text);
}

/* A pane of tables is absent if the trace has nothing for any of them. */
static bool has_content(const Browser *browser, const PaneType *pane)
{
    const ViewChoice *choices = view_pane_choices(pane);
    for (size_t i = 0; choices && choices[i].view; i++)
        if (view_choice_is_offered(browser, &choices[i]))
            return true;
    return !choices;
}

/* A pane that is named as its screen is has that screen's action. */
static void offer_panes(const Listing *listing, ScreenId id, const Layout *layout)
{
    const Screen *screen = screen_get(id);
    const char *name = layout->pane ? layout->pane->name : NULL;
    if (name && strcmp(name, screen->name) != 0 && screen_with(listing->browser, name) == id &&
        has_content(listing->browser, layout->pane))
        offer(listing, (Reply){ CHOOSE_PANE, name }, screen->action, name, "pane");
    if (name && screen_with(listing->browser, name) == id)
        offer_tables(listing, screen, layout->pane);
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
        offer_lag(&listing);
        for (ScreenId screen = 0; screen < SCREEN_COUNT; screen++)
            offer_panes(&listing, screen, &screen_get(screen)->narrow);
        offer_counters(&listing);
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

static void show_pane(Browser *browser, const char *name)
{
    browser_show(browser, screen_with(browser, name));
    browser_focus(browser, find_pane(&screen_get(browser->screen)->narrow, name));
}

static void show_table(Browser *browser, const char *name, size_t choice)
{
    show_pane(browser, name);
    frame_arrange(browser);
    Pane *focus = windows_arrangement(browser)->focus;
    if (focus && strcmp(focus->type->name, name) == 0)
        view_pane_choose(focus, choice);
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
        show_pane(browser, reply.text);
    } else if (reply.value == CHOOSE_COUNTER) {
        show_counter(browser, reply.text);
    } else if (reply.value == CHOOSE_LAG) {
        browser_add_step(browser, STEP_LAG, "");
    } else if (reply.value >= CHOOSE_TABLE) {
        show_table(browser, reply.text, reply.value - CHOOSE_TABLE);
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
