/* Setting bookmarks, and the list from which one is visited or removed. */
#include "base/alloc.h"
#include "model/units.h"
#include "ui/shell/actions.h"
#include "ui/shell/dialogs.h"
#include "ui/shell/screen_flags.h"
#include "ui/shell/windows.h"
#include "ui/ui.h"

typedef struct {
    Bookmarks bookmarks;
    bool is_loaded;
    Buffer flags; /* of the screen whose note is being typed */
} Keeper;

static void update(Pane *pane, unsigned changes)
{
    (void)changes;
    Keeper *self = pane->state;
    const InputNames *inputs = &pane->browser->options->inputs;
    if (!self->is_loaded)
        self->bookmarks = bookmarks_load(pane->browser->profile->trace, inputs->at, inputs->count);
    self->is_loaded = true;
}

static void close_keeper(Pane *pane)
{
    Keeper *self = pane->state;
    bookmarks_free(&self->bookmarks);
    buffer_free(&self->flags);
}

/* On no screen: it holds the bookmarks, and owns their dialogs. */
static const PaneType KEEPER = { .state_size = sizeof(Keeper),
                                 .update = update,
                                 .close = close_keeper };

const Bookmarks *bookmark_list(Browser *browser)
{
    return &((Keeper *)browser_pane(browser, &KEEPER)->state)->bookmarks;
}

static void note_entered(Pane *pane, Reply reply)
{
    Keeper *self = pane->state;
    Buffer key = { 0 };
    keymap_describe(&pane->browser->config.keymap, ACTION_BOOKMARKS, 1, &key);
    Error error;
    if (bookmarks_add(&self->bookmarks, buffer_text(&self->flags), text_of(reply.text), &error))
        browser_say(pane->browser, "Bookmarked; %s lists the bookmarks", buffer_string(&key));
    else
        browser_complain(pane->browser,
                         "Bookmarked only until you quit, unless you export a share file: %s",
                         error.message);
    buffer_free(&key);
}

/* The screen and its list are named even where `Y` leaves them to the defaults. */
static void ask_for_note(Browser *browser)
{
    Pane *pane = browser_pane(browser, &KEEPER);
    Buffer *flags = &((Keeper *)pane->state)->flags;
    buffer_cut(flags, 0);
    selection_print(browser_latest(browser), flags);
    screen_flags_print(browser, flags);
    if (!strstr(buffer_string(flags), " --screen "))
        buffer_printf(flags, " --screen %s",
                      action_info(screen_get(browser->screen)->action)->name);
    if (browser->screen == SCREEN_FUNCTIONS && !strstr(flags->at, " --by "))
        buffer_add(flags, TEXT(" --by function"));
    if (browser->screen == SCREEN_WHY && browser->question.kind) {
        buffer_add(flags, TEXT(" --place "));
        place_print(browser->profile->trace, browser->question, flags);
    }
    browser_ask(pane, (Question){ "Note for this bookmark: ", .handler = note_entered });
}

static void bookmark_chosen(Pane *pane, Reply reply)
{
    const Bookmark *bookmark = &bookmark_list(pane->browser)->list.at[reply.value];
    browser_say(pane->browser, "%s", bookmark->note);
    screen_flags_go(pane->browser, text_of(bookmark->flags));
}

static void open_list(Browser *browser);

static bool act_on_bookmark(Pane *pane, Action action, size_t index)
{
    if (action != ACTION_EXCLUDE)
        return false;
    Browser *browser = pane->browser;
    Bookmarks *bookmarks = &((Keeper *)pane->state)->bookmarks;
    Error error;
    const bool saved = bookmarks_remove(bookmarks, index, &error);
    popup_close(dialogs_popup(browser));
    open_list(browser);
    dialogs_popup(browser)->scroll.cursor = index - (index && index == bookmarks->list.count);
    if (!saved && bookmarks->path)
        browser_complain(browser, "Removed only until you quit: %s", error.message);
    return true;
}

static void describe_place(const Trace *trace, Place place, Buffer *words)
{
    if (!place_is_event(place))
        return;
    buffer_printf(
        words, ", at %s",
        units_amount(place_time(trace, place).start - trace->facts.start, UNIT_NANOSECONDS).text);
    if (place.kind == PLACE_SLICE)
        buffer_printf(words, " %s", trace_string(trace, trace->slices.name.at[place.id]));
}

/* As the header would show it: the screen, then the breadcrumbs, then the cursor. */
static void describe(const Trace *trace, const Bookmark *bookmark, Buffer *words)
{
    Buffer screen = { 0 }, cursor = { 0 };
    Selection selection = { 0 };
    Error ignored;
    selection_parse(&selection, text_of(bookmark->flags), &ignored);
    flag_find(text_of(bookmark->flags), "screen", &screen);
    buffer_add(words, buffer_text(&screen));
    for (size_t i = 0; i < selection.steps.count; i++) {
        buffer_add(words, TEXT(" › "));
        step_describe(&selection.steps.at[i], words);
    }
    if (flag_find(text_of(bookmark->flags), "place", &cursor))
        describe_place(trace, place_parse(trace, buffer_text(&cursor)), words);
    else if (flag_find(text_of(bookmark->flags), "function", &cursor))
        buffer_printf(words, ", at %s", buffer_string(&cursor));
    selection_free(&selection);
    buffer_free(&screen);
    buffer_free(&cursor);
}

static void open_list(Browser *browser)
{
    const Bookmarks *bookmarks = bookmark_list(browser);
    Buffer words = { 0 };
    if (bookmarks->list.count) {
        browser_menu(browser_pane(browser, &KEEPER), "Bookmarks", bookmark_chosen);
        dialogs_popup(browser)->act = act_on_bookmark;
        dialogs_popup(browser)->footer = "Enter goes there, x removes";
    } else {
        keymap_describe(&browser->config.keymap, ACTION_BOOKMARK, 1, &words);
        browser_say(browser, "There are no bookmarks; %s sets one", buffer_string(&words));
    }
    for (size_t i = 0; i < bookmarks->list.count; i++, buffer_cut(&words, 0)) {
        const Bookmark *bookmark = &bookmarks->list.at[i];
        Popup *popup = dialogs_popup(browser);
        describe(browser->profile->trace, bookmark, &words);
        browser_menu_add(browser, (Reply){ .value = i }, i < 9 ? '1' + (Key)i : 0, "%s",
                         *bookmark->note ? bookmark->note : buffer_string(&words));
        if (*bookmark->note)
            column_last(&popup->lines)->aside = arena_text(&popup->strings, buffer_text(&words));
    }
    buffer_free(&words);
}

bool bookmark_list_act(Browser *browser, Action action)
{
    if (action == ACTION_BOOKMARK)
        ask_for_note(browser);
    else if (action == ACTION_BOOKMARKS)
        open_list(browser);
    return action == ACTION_BOOKMARK || action == ACTION_BOOKMARKS;
}
