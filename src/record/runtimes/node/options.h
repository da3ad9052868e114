/* The options that make Node log its code, which reach it through $NODE_OPTIONS. */
#pragma once

#include "record/probe.h"

/* Whether a mapped file is Node, by its name. */
bool node_is_named(Text path);

/* Whether that file belongs to a program that would not start with them, or would complain. */
bool node_refuses_options(const char *path);

/* Adds them to the command's environment, unless that would harm a Node that starts in this
 * directory, or the one on the $PATH. */
bool node_options_add(const ProbeSetup *setup);

/* Node writes a second log to its working directory, and prints it if it cannot. */
bool node_can_write_log(pid_t pid);

/* Blanks them in the environment of a process that has not yet read it. Returns false if it is too
 * early for that, as its exec has not finished. */
bool node_options_withdraw(pid_t pid);

/* Which of the files of a process are there only for our sake. */
typedef struct {
    bool has_dump, has_isolate_logs;
} NodeLitter;

NodeLitter node_litter(pid_t pid);
