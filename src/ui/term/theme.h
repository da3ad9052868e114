/* What each kind of thing on the screen looks like, for 256, 8 or no colours. The built-in looks
 * are mid-tones, which read on light and dark backgrounds alike. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "ui/term/style.h"

/* X(role, its name in the config file, with 256 colours, with 8, with none) */
#define ROLES(X)                                                                         \
    X(TEXT, "text", "", "", "")                                                          \
    X(FAINT, "faint", "244", "dim", "dim")                                               \
    X(STRONG, "strong", "bold", "bold", "bold")                                          \
    X(BORDER, "border", "242", "dim", "dim")                                             \
    X(TITLE, "title", "bold", "bold", "bold")                                            \
    X(FOCUSED_TITLE, "focused-title", "231 on 25 bold", "white on blue bold", "reverse") \
    X(HEADING, "heading", "67", "cyan", "underline")                                     \
    X(BAR, "bar", "252 on 237", "reverse", "reverse")                                    \
    X(BAR_KEY, "bar-key", "117 on 237 bold", "reverse bold", "reverse bold")             \
    X(BAR_CURRENT, "bar-current", "231 on 25 bold", "white on blue bold", "bold")        \
    X(KEY, "key", "32 bold", "cyan bold", "bold")                                        \
    X(CURSOR, "cursor", "231 on 25", "black on cyan", "reverse")                         \
    X(IDLE_CURSOR, "idle-cursor", "255 on 239", "bold underline", "bold underline")      \
    X(MARK, "mark", "172 bold", "yellow bold", "bold")                                   \
    X(MATCH, "match", "16 on 220", "black on yellow", "bold underline")                  \
    X(FLAME_MATCH, "flame-match", "231 on 127", "white on magenta", "bold")              \
    X(REGION, "region", "on 60", "on blue", "reverse")                                   \
    X(GRAPH, "graph", "67", "blue", "dim")                                               \
    X(HIGHLIGHT, "highlight", "34", "green bold", "bold")                                \
    X(HOT, "hot", "160 bold", "red bold", "bold")                                        \
    X(WARM, "warm", "172", "yellow", "")                                                 \
    X(WARNING, "warning", "172", "yellow", "bold")                                       \
    X(MESSAGE, "message", "231 on 24", "black on cyan", "reverse")                       \
    X(NOTICE, "notice", "16 on 179", "black on yellow", "reverse bold")                  \
    X(ERROR, "error", "231 on 124 bold", "white on red bold", "reverse bold")            \
    X(WORSE, "worse", "167", "red", "bold")                                              \
    X(BETTER, "better", "35", "green", "")                                               \
    X(RUNNING, "running", "34", "green", "bold")                                         \
    X(RUNNABLE, "runnable", "33", "blue", "")                                            \
    X(SLEEPING, "sleeping", "244", "dim", "dim")                                         \
    X(BLOCKED, "blocked", "166", "red", "")                                              \
    X(KERNEL, "kernel", "97", "magenta", "dim")                                          \
    X(KEYWORD, "keyword", "134", "magenta", "bold")                                      \
    X(TYPE, "type", "37", "cyan", "")                                                    \
    X(STRING, "string", "71", "green", "")                                               \
    X(NUMBER, "number", "173", "yellow", "")                                             \
    X(COMMENT, "comment", "244", "dim", "dim")                                           \
    X(DIRECTIVE, "directive", "68", "blue", "")

typedef enum {
#define X(role, ...) ROLE_##role,
    ROLES(X)
#undef X
        ROLE_COUNT,
} Role;

typedef struct {
    unsigned colours; /* 256, 8 or 0 */
    Style styles[ROLE_COUNT];
} Theme;

void theme_init(Theme *theme, unsigned colours);

/* ROLE_COUNT if there is none of that name. */
Role theme_find_role(Text name);

/* Reads "[COLOUR] [on COLOUR] [bold] [dim] [underline] [reverse]"; a colour is a name or 0..255. */
bool theme_parse_style(Text text, Style *style, Error *error);
bool theme_parse_colour(Text text, Colour *colour);

/* One of a set of distinct colours, always the same for a name or number. It is never grey. */
Colour theme_colour_of_name(const Theme *theme, Text name);
Colour theme_colour_of_number(const Theme *theme, uint64_t number);

/* The same, but the usual categories of browsers and runtimes have the colours that people know. */
Colour theme_colour_of_category(const Theme *theme, Text category);

/* A block of that colour with legible text on it; reverse video where there are no colours. */
Style theme_block(const Theme *theme, Colour colour);
