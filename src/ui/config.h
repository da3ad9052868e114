/* The user's settings: keys, theme, function colours, and which code is theirs. doc/config.md
 * defines the file. */
#pragma once

#include "symbols/options.h"
#include "ui/action.h"
#include "ui/term/theme.h"

typedef struct {
    char *pattern; /* FN, as in selections */
    Colour colour;
} FunctionColour;

typedef struct {
    Keymap keymap;
    Theme theme;
    COLUMN(FunctionColour) function_colours; /* the last that matches wins */
    OriginRules origin_rules;
    bool dim_others;
    bool mouse;
    bool ascii;
    Buffer problems; /* a line for each wrong one in the file */
} Config;

/* The defaults, for a terminal with that many colours. */
void config_init(Config *config, unsigned colours);
void config_free(Config *config);

/* Applies every line that is right. `path` names the text in `problems`. */
void config_parse(Config *config, Text text, const char *path);

/* Applies the user's file, if there is one. */
void config_load(Config *config);

/* The one part of the user's file that every command needs, for the caller to free. */
OriginRules config_origin_rules(void);

/* DEFAULT_COLOUR takes the pattern's colour away. */
void config_set_function_colour(Config *config, Text pattern, Colour colour);

/* DEFAULT_COLOUR if the user chose none for that name. */
Colour config_function_colour(const Config *config, Text name);

/* Each changes one line of the user's file, and keeps all others. */
bool config_save_function_colour(Text pattern, Colour colour, Error *error);
bool config_save_dim_others(bool on, Error *error);
