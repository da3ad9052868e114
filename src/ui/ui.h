/* The terminal browser, as commands see it. */
#pragma once

#include "analysis/selection.h"
#include "ui/feed.h"

typedef struct {
    TraceSource source;
    const Selection *selection; /* the first one; if it is empty, a share file's saved view */
    const FlagValues *flags;    /* those of ui_flags count; may be NULL */
    const char *command;        /* what `Y` puts before the selection, quoted for a shell */
    const char *const *inputs;  /* the paths that an export must never replace */
    size_t input_count;
    bool ascii;
    bool no_colour;
} UiOptions;

/* The flags that choose the first screen and function. */
extern const Flag ui_flags[];

/* Takes over the terminal until the user leaves, and restores it. Fails if there is no terminal, or
 * if the source fails or is cancelled before its first trace. */
bool ui_run(const UiOptions *options, Error *error);
