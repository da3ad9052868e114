/* The help page: the focused pane's keys, those that its neighbours share, and the common ones. */
#include "ui/shell/actions.h"
#include "ui/shell/dialogs.h"
#include "ui/shell/windows.h"
#include "ui/ui.h"

typedef struct {
    Browser *browser;
    bool listed[ACTION_COUNT];
    const char *heading; /* to be added before the next key */
} Help;

static void add_key(Help *help, Action action, const char *text)
{
    Popup *popup = dialogs_popup(help->browser);
    Buffer keys = { 0 };
    keymap_describe(&help->browser->config.keymap, action, MAX_ACTION_KEYS, &keys);
    if (keys.count && !help->listed[action]) {
        if (help->heading && popup->lines.count)
            popup_add(popup, NULL, "");
        if (help->heading)
            popup_add(popup, NULL, help->heading)->role = ROLE_STRONG;
        help->heading = NULL;
        help->listed[action] = true;
        popup_add(popup, keys.at, text ? text : action_info(action)->help);
    }
    buffer_free(&keys);
}

static void add_pane(Help *help, const PaneType *type, bool only_shared)
{
    help->heading = type->name;
    for (const PaneAction *listed = type->actions; listed && listed->action; listed++)
        if (listed->shared || !only_shared)
            add_key(help, listed->action, listed->help);
}

static void add_range(Help *help, Action first, Action last)
{
    help->heading = action_group(first);
    for (Action action = first; action <= last; action++)
        add_key(help, action, NULL);
}

void help_open(Browser *browser)
{
    const Arrangement *arrangement = windows_arrangement(browser);
    Help help = { .browser = browser };
    popup_open(dialogs_popup(browser), &browser->self, "Help", NULL);
    if (arrangement->focus) {
        dialogs_popup(browser)->preface = arrangement->focus->type->help;
        add_pane(&help, arrangement->focus->type, false);
    }
    for (size_t i = 0; i < arrangement->count; i++)
        if (!arrangement->panes[i].absent)
            add_pane(&help, arrangement->panes[i].pane->type, true);
    add_range(&help, ACTION_FOCUS, ACTION_REDO);
    add_range(&help, ACTION_SEARCH, ACTION_FILTER);
    add_range(&help, ACTION_COPY, browser->options->source.save ? ACTION_SAVE : ACTION_COLOUR);
    add_range(&help, ACTION_HELP, ACTION_SUSPEND);
    add_range(&help, ACTION_UP, ACTION_LAST);
    dialogs_popup(browser)->footer = "arrows scroll, Enter closes";
}
