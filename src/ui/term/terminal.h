/* The real terminal: its modes, its signals, and the only use of ncurses. It is restored on exit,
 * on a signal and on a crash. There can be one at a time. */
#pragma once

#include "base/error.h"
#include "ui/term/input.h"
#include "ui/term/surface.h"

typedef struct Terminal Terminal;

/* Draws on standard output, and reads keys from /dev/tty if standard input is something else. */
Terminal *terminal_open(Error *error);

/* The first gives the terminal back, but leaves the descriptor of terminal_wake_fd open for threads
 * that are still ending. The second does it all. */
void terminal_leave(Terminal *terminal);
void terminal_close(Terminal *terminal);

/* 256, 8 or 0. */
unsigned terminal_colours(const Terminal *terminal);

/* Makes do with less than the terminal has. */
void terminal_limit(Terminal *terminal, bool ascii, bool no_colour);
void terminal_size(const Terminal *terminal, int *width, int *height);

/* Sends the cells that differ from the last canvas; after terminal_forget, all of them. */
void terminal_show(Terminal *terminal, const Canvas *canvas);
void terminal_forget(Terminal *terminal);

/* Writing a byte here, from any thread, ends a wait. */
int terminal_wake_fd(const Terminal *terminal);

/* Sleeps until it is woken or resized, until input comes if that is wanted, or for that many
 * milliseconds unless they are negative. */
void terminal_wait(Terminal *terminal, bool for_input, int milliseconds);

/* The next event that has arrived, if any. A paste is valid until the next call. */
bool terminal_read(Terminal *terminal, Input *input);

/* The signal that asks the program to end, or 0. A terminal that has gone away gives SIGHUP. */
int terminal_ending_signal(void);

void terminal_set_mouse(Terminal *terminal, bool on);

/* Asks the terminal to put text on the clipboard. It cannot be known whether it does. */
void terminal_copy(Terminal *terminal, Text text);

/* Stops the process group, as Ctrl-Z does, and takes the terminal again when it is continued. */
void terminal_suspend(Terminal *terminal);

/* Lends the terminal to a program. Returns its exit status, or -1 if it did not start or exit. */
int terminal_run(Terminal *terminal, char *const *arguments);

/* Milliseconds on a clock that never jumps. */
int64_t terminal_clock(void);
