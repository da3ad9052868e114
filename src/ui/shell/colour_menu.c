/* The palette for colouring functions, with the legend of those that have a colour. */
#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "symbols/names.h"
#include "ui/shell/shell.h"

static const struct {
    const char *name;
    Colour colour;
} PALETTE[] = {
    { "red", 196 }, { "green", 40 },    { "blue", 33 },    { "yellow", 220 },
    { "cyan", 44 }, { "magenta", 201 }, { "orange", 208 }, { "violet", 99 },
};

enum { ITEM_NO_COLOUR = COUNT_OF(PALETTE), ITEM_PATTERN, ITEM_DIM, FIRST_LEGEND_ITEM };

static void open_for_pattern(Pane *self, const char *pattern);

static void item_chosen(Pane *self, size_t item)
{
    Browser *browser = self->browser;
    Config *config = &browser->config;
    const Text pattern = buffer_text(&browser->shell->subject);
    Error error;
    bool saved = true;
    if (item >= FIRST_LEGEND_ITEM) {
        open_for_pattern(self, config->function_colours.at[item - FIRST_LEGEND_ITEM].pattern);
    } else if (item == ITEM_PATTERN) {
        browser_prompt(self, "Colour the functions that match: ", pattern, open_for_pattern);
    } else if (item == ITEM_DIM) {
        config->dim_others = !config->dim_others;
        saved = config_save_dim_others(config->dim_others, &error);
    } else if (pattern.size) {
        const Colour colour = item == ITEM_NO_COLOUR ? DEFAULT_COLOUR : PALETTE[item].colour;
        config_set_function_colour(config, pattern, colour);
        saved = config_save_function_colour(pattern, colour, &error);
    }
    if (!saved)
        browser_complain(browser, "Not saved in the config file: %s", error.message);
}

static void add_swatch(Browser *browser, size_t item, Key key, Colour colour, const char *text)
{
    browser_menu_add(browser, item, key, "%s", text);
    column_last(&browser->shell->popup.lines)->swatch = colour;
}

static void open_for_pattern(Pane *self, const char *pattern)
{
    Browser *browser = self->browser;
    const Config *config = &browser->config;
    Buffer *subject = &browser->shell->subject;
    buffer_cut(subject, 0);
    buffer_add(subject, text_of(pattern));
    char *title = alloc_printf("Colour %.50s", pattern);
    browser_menu(self, title, item_chosen);
    free(title);
    for (Key i = 0; *pattern && i < COUNT_OF(PALETTE); i++)
        add_swatch(browser, i, '1' + i, PALETTE[i].colour, PALETTE[i].name);
    if (*pattern)
        browser_menu_add(browser, ITEM_NO_COLOUR, '0', "no colour of its own");
    browser_menu_add(browser, ITEM_PATTERN, 'p', "colour all that match a pattern…");
    browser_menu_add(browser, ITEM_DIM, 'd', "[%c] dim the rest", config->dim_others ? 'x' : ' ');
    for (size_t i = 0; i < config->function_colours.count; i++) {
        const FunctionColour *entry = &config->function_colours.at[i];
        add_swatch(browser, FIRST_LEGEND_ITEM + i, 0, entry->colour, entry->pattern);
    }
}

void colour_menu_open(Browser *browser, Text name)
{
    Buffer pattern = { 0 };
    pattern_escape(&pattern, name_without_signature(name));
    open_for_pattern(&browser->shell->self, buffer_string(&pattern));
    buffer_free(&pattern);
}
