/* Runs a Sweeper for as long as the command or any of its descendants does. That is a thread of
 * ours, and then a process, which takes over if the recorder ends first or is killed. */
#pragma once

#include "record/event_set.h"

typedef struct NodeWatch NodeWatch;

/* The command must not have begun. NULL if descriptors or locked memory are short. */
NodeWatch *node_watch_start(const EventSet *set);

/* As sweeper_take_dump. */
int node_watch_take_dump(NodeWatch *watch, uint64_t inode);
void node_watch_stop(NodeWatch *watch);
