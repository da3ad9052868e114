/* Command-line flags as data, so that selections, views and commands each declare their own. */
#pragma once

#include "base/buffer.h"

/* A list of flags ends with one whose name is NULL. */
typedef struct {
    const char *name;     /* without the dashes */
    char letter;          /* the short form, or 0 */
    const char *argument; /* as the help shows it; NULL if the flag takes none */
    const char *help;
} Flag;

typedef struct {
    const Flag *flag;
    const char *value; /* "" if the flag takes none */
} FlagValue;

/* In the order given. */
typedef COLUMN(FlagValue) FlagValues;

/* The last value of the flag with that name, or NULL if it was not given. `values` may be NULL. */
const char *flag_value(const FlagValues *values, const char *name);

/* Appends one word, quoted where a POSIX shell needs it, and harmless on a terminal. */
void flag_quote(Buffer *buffer, Text word);

/* Takes the next word off a line of such words. False at the end. */
bool flag_unquote(Text *rest, Buffer *word);

/* Appends, after a blank, the --function that gives exactly this name. */
void flag_print_function(Text name, Buffer *flags);

/* Sets `value` to the word after the first --NAME in such a line. False if there is none. */
bool flag_find(Text line, const char *name, Buffer *value);
