/* Catches the command lines of processes that end long before the next round. The kernel wakes a
 * thread at each exec, through buffers that hold nothing but forks, execs and exits. */
#pragma once

#include "record/event_set.h"

typedef struct ExecWatch ExecWatch;

/* Watches the set's threads and their descendants. NULL if descriptors or locked memory are short.
 */
ExecWatch *exec_watch_start(const EventSet *set);

/* Moves the notes that it has written to `out`. */
void exec_watch_collect(ExecWatch *watch, Buffer *out);
void exec_watch_stop(ExecWatch *watch);
