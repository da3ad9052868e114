/* The help page: the focused pane's keys, those that its neighbours share, and the common ones. A
 * search covers the keys of all other panes too. */
#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "ui/shell/actions.h"
#include "ui/shell/dialogs.h"
#include "ui/shell/windows.h"

typedef struct {
    Browser *browser;
    Text typed;
    Expression *expression; /* what was typed as one, or NULL */
    bool listed[ACTION_COUNT];
    const char *heading; /* to be added before the next key */
} Help;

static bool is_wanted(const Help *help, const char *text)
{
    return pattern_is_inside(help->typed, text_of(text)) ||
           expression_is_in(help->expression, text_of(text));
}

static void add_key(Help *help, Action action, const char *text)
{
    Popup *popup = dialogs_popup(help->browser);
    Buffer keys = { 0 };
    keymap_describe(&help->browser->config.keymap, action, MAX_ACTION_KEYS, &keys);
    text = text ? text : action_info(action)->help;
    if (keys.count && !help->listed[action] &&
        (is_wanted(help, text) || is_wanted(help, keys.at) ||
         is_wanted(help, action_info(action)->name))) {
        if (help->heading)
            popup_add(popup, NULL, help->heading);
        help->heading = NULL;
        help->listed[action] = true;
        popup_add(popup, keys.at, text);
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

/* All that are listed under the same heading as `member`. */
static void add_group(Help *help, Action member)
{
    help->heading = action_group(member);
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
        if (action_group(action) == action_group(member) &&
            action_is_offered(help->browser, action))
            add_key(help, action, NULL);
}

static void fill(Pane *self, Text typed)
{
    static const Action COMMON[] = { ACTION_FOCUS, ACTION_SEARCH, ACTION_COPY, ACTION_HELP,
                                     ACTION_UP };
    Browser *browser = self->browser;
    const Arrangement *arrangement = windows_arrangement(browser);
    Error ignored;
    Help help = { .browser = browser,
                  .typed = typed,
                  .expression = typed.size > 1 ? expression_new(typed, &ignored) : NULL };
    dialogs_popup(browser)->preface =
        arrangement->focus && !typed.size ? arrangement->focus->type->help : NULL;
    if (arrangement->focus)
        add_pane(&help, arrangement->focus->type, false);
    for (size_t i = 0; i < arrangement->count; i++)
        if (!arrangement->panes[i].absent)
            add_pane(&help, arrangement->panes[i].pane->type, true);
    for (size_t i = 0; i < COUNT_OF(COMMON); i++)
        add_group(&help, COMMON[i]);
    for (Action action = ACTION_NONE + 1; typed.size && action < ACTION_COUNT; action++)
        add_group(&help, action);
    expression_free(help.expression);
}

static bool switch_to_palette(Pane *self, Action action, size_t value)
{
    (void)value;
    if (action == ACTION_PALETTE)
        palette_open(self->browser);
    return action == ACTION_PALETTE;
}

void help_open(Browser *browser)
{
    Popup *popup = dialogs_popup(browser);
    Buffer footer = { 0 };
    keymap_describe(&browser->config.keymap, ACTION_SEARCH, 1, &footer);
    buffer_add(&footer, TEXT(" searches, "));
    keymap_describe(&browser->config.keymap, ACTION_PALETTE, 1, &footer);
    buffer_add(&footer, TEXT(" runs anything by name, Enter closes"));
    popup_open(popup, &browser->self, "Help", NULL);
    popup->footer = arena_text(&popup->strings, buffer_text(&footer));
    popup->act = switch_to_palette;
    popup_make_searchable(popup, fill);
    buffer_free(&footer);
}
