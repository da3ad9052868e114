/* The shared state, and how panes hear of changes to it. */
#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "ui/shell/shell.h"

enum { DIMMED_COLOUR = 240, BASIC_DIMMED_COLOUR = 7 };

static void bring_up_to_date(Pane *pane)
{
    const unsigned changes = pane->changes;
    pane->changes = 0;
    if (changes && pane->type->update)
        pane->type->update(pane, changes);
}

void browser_announce(Browser *browser, unsigned changes)
{
    Shell *shell = browser->shell;
    for (size_t i = 0; i < shell->panes.count; i++)
        shell->panes.at[i]->changes |= changes;
    for (size_t i = 0; changes & CHANGED_PROFILE && i < shell->panes.count; i++)
        bring_up_to_date(shell->panes.at[i]);
}

Pane *browser_pane(Browser *browser, const PaneType *type)
{
    Shell *shell = browser->shell;
    Pane *pane = NULL;
    for (size_t i = 0; i < shell->panes.count && !pane; i++)
        if (shell->panes.at[i]->type == type)
            pane = shell->panes.at[i];
    if (!pane) {
        pane = ALLOC(Pane, 1);
        *pane = (Pane){ .type = type,
                        .browser = browser,
                        .state = alloc_zeroed(1, type->state_size),
                        .changes = CHANGED_ALL };
        column_push(&shell->panes, pane);
    }
    bring_up_to_date(pane);
    return pane;
}

void browser_close_panes(Browser *browser)
{
    Shell *shell = browser->shell;
    for (size_t i = 0; i < shell->panes.count; i++)
        if (shell->panes.at[i]->type->close)
            shell->panes.at[i]->type->close(shell->panes.at[i]);
    for (size_t i = 0; i < shell->panes.count; i++) {
        free(shell->panes.at[i]->state);
        free(shell->panes.at[i]);
    }
    column_free(&shell->panes);
}

const Selection *browser_selection(const Browser *browser)
{
    return crumbs_top(&browser->shell->crumbs);
}

const Selection *browser_latest(const Browser *browser)
{
    return crumbs_shown(&browser->shell->crumbs);
}

void browser_push(Browser *browser, Selection selection)
{
    crumbs_push(&browser->shell->crumbs, selection);
    refresh_tree(browser);
}

void browser_preview(Browser *browser, Selection selection)
{
    crumbs_preview(&browser->shell->crumbs, selection);
    refresh_tree(browser);
}

bool browser_end_preview(Browser *browser, bool keep)
{
    if (!crumbs_end_preview(&browser->shell->crumbs, keep))
        return false;
    if (keep)
        browser_announce(browser, CHANGED_TREE);
    else
        refresh_tree(browser);
    return true;
}

bool browser_has_preview(const Browser *browser)
{
    return browser->shell->crumbs.has_preview;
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

static void set_current(Browser *browser, FunctionId function, uint32_t line)
{
    Current *current = &browser->current;
    if (function != current->function || line != current->line)
        browser_announce(browser, CHANGED_FUNCTION);
    current->is_suggested &= function == current->function;
    current->function = function;
    current->line = line;
    if (function != NO_ID) {
        const FunctionInfo info = call_tree_function(browser->tree, function);
        buffer_cut(&current->name, 0);
        buffer_cut(&current->object, 0);
        buffer_add(&current->name, info.name);
        buffer_add(&current->object, info.object);
    }
}

void browser_set_function(Browser *browser, FunctionId function, uint32_t line)
{
    Current *current = &browser->current;
    const bool moved = function != current->function || current->path.count;
    current->path.count = 0;
    current->is_suggested = false;
    set_current(browser, function, line);
    if (moved)
        refresh_marks(browser);
}

void browser_set_branch(Browser *browser, Outline *outline, BranchId branch)
{
    if (outline_tree(outline) != browser->tree)
        return;
    Current *current = &browser->current;
    const FunctionId function = outline_branch(outline, branch).function;
    if (call_path_follow(&current->path, outline) != branch)
        browser_announce(browser, CHANGED_FUNCTION);
    call_path_of_branch(&current->path, outline, branch);
    set_current(browser, function, function == current->function ? current->line : 0);
    refresh_marks(browser);
}

void browser_set_place(Browser *browser, Place place)
{
    browser->place = place;
    browser_announce(browser, CHANGED_PLACE);
}

void browser_show(Browser *browser, ScreenId screen)
{
    Shell *shell = browser->shell;
    if (screen == browser->screen)
        return;
    /* The way back ends at the first screen, and before that holds each screen once. */
    size_t kept = 0;
    for (size_t i = 0; i < shell->trail.count; i++)
        if (i == 0 || shell->trail.at[i] != screen)
            shell->trail.at[kept++] = shell->trail.at[i];
    shell->trail.count = kept;
    column_push(&shell->trail, browser->screen);
    browser->screen = screen;
}

void browser_show_source(Browser *browser, FunctionId function, uint32_t line)
{
    browser_set_function(browser, function, line);
    browser_show(browser, SCREEN_SOURCE);
    browser_focus(browser, &source_pane);
}

void browser_show_place(Browser *browser, Place place)
{
    browser_set_place(browser, place);
    browser_show(browser, SCREEN_TIMELINE);
    browser_focus(browser, screen_get(SCREEN_TIMELINE)->first_focus);
}

void browser_focus(Browser *browser, const PaneType *type)
{
    ScreenState *state = &browser->shell->screens[browser->screen];
    const PaneType *before = state->focus ? state->focus : screen_get(browser->screen)->first_focus;
    if (before != type)
        state->lender = before;
    state->focus = type;
}

void browser_focus_back(Browser *browser)
{
    const PaneType *lender = browser->shell->screens[browser->screen].lender;
    if (lender)
        browser_move_focus(browser, lender);
}

void browser_move_focus(Browser *browser, const PaneType *type)
{
    ScreenState *state = &browser->shell->screens[browser->screen];
    state->focus = type;
    state->lender = NULL;
}

int pane_height(const Pane *pane)
{
    const Arrangement *arrangement = &pane->browser->shell->arrangement;
    for (size_t i = 0; i < arrangement->count; i++)
        if (arrangement->panes[i].pane == pane)
            return MAX(arrangement->panes[i].rect.height - 1, 0);
    return 0;
}

bool pane_has_focus(const Pane *pane)
{
    return pane == pane->browser->shell->arrangement.focus;
}

Style pane_cursor_style(const Pane *pane)
{
    const Role role = pane_has_focus(pane) ? ROLE_CURSOR : ROLE_IDLE_CURSOR;
    return pane->browser->config.theme.styles[role];
}

__attribute__((format(printf, 3, 0))) static void set_message(Shell *shell, Role role,
                                                              const char *format, va_list arguments)
{
    buffer_cut(&shell->message, 0);
    buffer_vprintf(&shell->message, format, arguments);
    shell->message_role = role;
}

void browser_say(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(browser->shell, ROLE_MESSAGE, format, arguments);
    va_end(arguments);
}

void browser_complain(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(browser->shell, ROLE_ERROR, format, arguments);
    va_end(arguments);
}

void browser_copy(Browser *browser, Text text)
{
    Buffer safe = { 0 };
    while (text.size) {
        utf8_add_safe(&safe, text_split(&text, '\n'));
        if (text.size)
            buffer_add_char(&safe, '\n');
    }
    terminal_copy(browser->shell->terminal, buffer_text(&safe));
    browser_say(browser, "Copied: %s", buffer_string(&safe));
    buffer_free(&safe);
}

void browser_prompt(Pane *pane, const char *label, Text initial, PromptAnswer *answer)
{
    prompt_open(&pane->browser->shell->prompt, pane, label, initial, answer);
}

void browser_prompt_path(Pane *pane, const char *label, Text initial, PromptAnswer *answer)
{
    browser_prompt(pane, label, initial, answer);
    pane->browser->shell->prompt.is_path = true;
}

void browser_menu(Pane *pane, const char *title, MenuChoice *choice)
{
    popup_open(&pane->browser->shell->popup, pane, title, choice);
}

void browser_menu_add(Browser *browser, size_t value, Key key, const char *format, ...)
{
    Buffer label = { 0 }, text = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    if (key)
        key_describe(key, &label);
    PopupLine *line =
        popup_add(&browser->shell->popup, buffer_string(&label), buffer_string(&text));
    line->key = key;
    line->value = value;
    buffer_free(&label);
    buffer_free(&text);
}

bool browser_matches(const Browser *browser, Text text)
{
    return browser->search.count && pattern_is_inside(buffer_text(&browser->search), text);
}

void browser_say_no_match(Browser *browser)
{
    if (browser->search.count)
        browser_complain(browser, "Not found: %s", buffer_string(&browser->search));
    else
        browser_say(browser, "Nothing has been searched for yet");
}

size_t browser_next_match(Browser *browser, size_t count, bool forward)
{
    size_t *match = &browser->shell->match;
    *match = *match >= count ? 0 : (*match + (forward ? 1 : count - 1)) % count;
    return *match;
}

Colour browser_colour(const Browser *browser, Text name, Text category)
{
    const Config *config = &browser->config;
    const Colour chosen = config_function_colour(config, name);
    if (chosen != DEFAULT_COLOUR)
        return chosen;
    if (config->dim_others && browser_has_colours(browser))
        return config->theme.colours > 8 ? DIMMED_COLOUR : BASIC_DIMMED_COLOUR;
    return category.size ? theme_colour_of_category(&config->theme, category)
                         : theme_colour_of_name(&config->theme, name);
}
