/* The actions that filter by, or colour, whatever is under a pane's cursor. */
#pragma once

#include "ui/browser.h"

/* Whatever does not apply is left zero. */
typedef struct {
    Text function; /* its name */
    Text object;
    Text category;
    Text file;
    uint32_t line;
    bool has_address;
    uint64_t address;

    /* Names from caller to callee: a stack from its root, or a fragment of one. */
    const Text *path;
    size_t path_length;
    bool from_root;

    /* On a timeline. The idle thread and its process are zero, and no filter is offered for them.
     */
    Interval time;
    ThreadId thread;
    ProcessId process;
    bool has_cpu;
    uint32_t cpu;
} Subject;

/* Empty for NO_ID. */
Subject subject_of_function(const CallTree *tree, FunctionId function);

/* What can be filtered by at a place. `function` may be NO_ID. `window` stands in for the time of
 * what does not last. */
Subject subject_of_place(const CallTree *tree, Place place, FunctionId function, Interval window);

/* Takes ACTION_FOCUS, ACTION_EXCLUDE, ACTION_MERGE, ACTION_FOLD_OBJECT, ACTION_FILTER_MENU and
 * ACTION_COLOUR. A pane that leaves them gets them applied to the current function. */
bool narrow_act(Browser *browser, Action action, const Subject *subject);
