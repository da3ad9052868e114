/* The terminal browser, as commands see it. */
#pragma once

#include "analysis/selection/selection.h"
#include "export/export.h"
#include "ui/feed.h"

typedef struct UiOptions {
    TraceSource source;
    InputNames inputs;
    const Selection *selection; /* the first one; if it is empty, a share file's saved view */
    const FlagValues *flags;    /* --function and those of ui_flags count; may be NULL */
    const char *command;        /* what `Y` puts before the selection, quoted for a shell */
    bool ascii;
    bool no_colour;
} UiOptions;

/* The flags that choose the first screen. */
extern const Flag ui_flags[];

/* Negative if --screen knows no such name. */
int ui_screen_named(Text name);

/* Takes over the terminal until the user leaves, and restores it. Fails if there is no terminal, or
 * if the source fails or is cancelled before its first trace. */
bool ui_run(const UiOptions *options, Error *error);
