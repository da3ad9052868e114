/* The cursor and the colours that all panes share. */
#include "ui/browser.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "ui/shell/refresh.h"
#include "ui/shell/windows.h"
#include "ui/term/terminal.h"

enum { DIMMED_COLOUR = 240, BASIC_DIMMED_COLOUR = 7 };

static void set_current(Browser *browser, FunctionId function, uint32_t line)
{
    Current *current = &browser->current;
    if (function != current->function || line != current->line)
        windows_announce(browser, CHANGED_FUNCTION);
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
        windows_announce(browser, CHANGED_FUNCTION);
    call_path_of_branch(&current->path, outline, branch);
    set_current(browser, function, function == current->function ? current->line : 0);
    refresh_marks(browser);
}

void browser_set_place(Browser *browser, Place place)
{
    browser->place = place;
    windows_announce(browser, CHANGED_PLACE);
}

static void enter_screen(Browser *browser, ScreenId screen)
{
    browser_show(browser, screen);
    browser_focus(browser, screen_get(screen)->first_focus);
}

void browser_show_source(Browser *browser, FunctionId function, uint32_t line)
{
    browser_set_function(browser, function, line);
    enter_screen(browser, SCREEN_SOURCE);
}

void browser_show_place(Browser *browser, Place place)
{
    browser_set_place(browser, place);
    enter_screen(browser, SCREEN_TIMELINE);
}

void browser_explain(Browser *browser, Place question)
{
    browser->question = question;
    windows_announce(browser, CHANGED_QUESTION);
    browser_show(browser, SCREEN_WHY);
}

Style pane_cursor_style(const Pane *pane)
{
    const Role role = pane_has_focus(pane) ? ROLE_CURSOR : ROLE_IDLE_CURSOR;
    return pane->browser->config.theme.styles[role];
}

void browser_copy(Browser *browser, Text text)
{
    Buffer safe = { 0 };
    while (text.size) {
        utf8_add_safe(&safe, text_split(&text, '\n'));
        if (text.size)
            buffer_add_char(&safe, '\n');
    }
    terminal_copy(browser->terminal, buffer_text(&safe));
    browser_say(browser, "Copied: %s", buffer_string(&safe));
    buffer_free(&safe);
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
