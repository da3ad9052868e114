/* The palette for colouring functions, with the legend of those that have a colour. */
#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "symbols/names.h"
#include "ui/shell/actions.h"
#include "ui/shell/dialogs.h"

static const struct {
    const char *name;
    Colour colour;
} PALETTE[] = {
    { "red", 196 }, { "green", 40 },    { "blue", 33 },    { "yellow", 220 },
    { "cyan", 44 }, { "magenta", 201 }, { "orange", 208 }, { "violet", 99 },
};

enum { ITEM_NO_COLOUR = COUNT_OF(PALETTE), ITEM_PATTERN, ITEM_DIM, ITEM_LEGEND };

/* Every reply holds the pattern that is being coloured. */
static void open_for_pattern(Pane *self, Reply reply);

static void item_chosen(Pane *self, Reply reply)
{
    const size_t item = reply.value;
    Browser *browser = self->browser;
    Config *config = &browser->config;
    const Text pattern = text_of(reply.text);
    Error error;
    bool saved = true;
    if (item == ITEM_LEGEND) {
        open_for_pattern(self, reply);
    } else if (item == ITEM_PATTERN) {
        browser_ask(self, (Question){ "Colour the functions that match: ", open_for_pattern,
                                      .initial = pattern });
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

static void add_swatch(Browser *browser, Reply reply, Key key, Colour colour, const char *text)
{
    browser_menu_add(browser, reply, key, "%s", text);
    column_last(&dialogs_popup(browser)->lines)->swatch = colour;
}

static void open_for_pattern(Pane *self, Reply reply)
{
    const char *pattern = reply.text;
    Browser *browser = self->browser;
    const Config *config = &browser->config;
    char *title = alloc_printf("Colour %.50s", pattern);
    browser_menu(self, title, item_chosen);
    free(title);
    for (Key i = 0; *pattern && i < COUNT_OF(PALETTE); i++)
        add_swatch(browser, (Reply){ i, pattern }, '1' + i, PALETTE[i].colour, PALETTE[i].name);
    if (*pattern)
        browser_menu_add(browser, (Reply){ ITEM_NO_COLOUR, pattern }, '0', "no colour of its own");
    browser_menu_add(browser, (Reply){ ITEM_PATTERN, pattern }, 'p',
                     "colour all that match a pattern…");
    browser_menu_add(browser, (Reply){ ITEM_DIM, pattern }, 'd', "[%c] dim the rest",
                     config->dim_others ? 'x' : ' ');
    for (size_t i = 0; i < config->function_colours.count; i++) {
        const FunctionColour *entry = &config->function_colours.at[i];
        add_swatch(browser, (Reply){ ITEM_LEGEND, entry->pattern }, 0, entry->colour,
                   entry->pattern);
    }
}

void colour_menu_open(Browser *browser, Text name)
{
    Buffer pattern = { 0 };
    pattern_escape(&pattern, name_without_signature(name));
    open_for_pattern(&browser->self, (Reply){ .text = buffer_string(&pattern) });
    buffer_free(&pattern);
}
