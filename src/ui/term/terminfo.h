/* A description of an ANSI terminal, for machines whose terminfo database lacks the user's. */
#pragma once

#define BUILT_IN_TERMINAL "tracepane-ansi"

/* The value of $TERMINFO that holds the entry itself, for the caller to free. */
char *terminfo_built_in(unsigned colours);
