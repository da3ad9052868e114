/* Signals while the browser has the terminal. They become flags, and a byte on a pipe. */
#pragma once

#include <stdbool.h>
#include <termios.h>

/* What puts the terminal right when the program dies with no time for ncurses. */
typedef struct {
    struct termios modes;
    char sequence[256];
} Rescue;

/* A signal that is ignored, or that already has a handler, is left alone. */
void signals_catch(int wake_fd, const Rescue *rescue);
void signals_release(void);

/* Whether the window changed size, or a stop was asked for, since the last call. */
bool signals_take_resize(void);
bool signals_take_stop(void);

/* The signal that asks the program to end, or 0; and a way to set or clear it. */
int signals_ending(void);
void signals_set_ending(int number);

/* Stops the process group, and returns when it is continued. */
void signals_stop(void);
