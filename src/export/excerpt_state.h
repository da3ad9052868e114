/* An excerpt while it is made. Events are copied with the ids of the original's threads and tracks,
 * which tells the tasks to keep; then all are renumbered. */
#pragma once

#include "export/excerpt.h"
#include "export/secrets.h"
#include "model/tables.h"

typedef struct {
    Excerpt *excerpt;
    const CallTree *tree;
    const Scope *scope;
    const Trace *from;
    Trace *to;
    bool by_stacks_or_states; /* steps choose among samples and slices by what they are */
    bool by_events;    /* or by CPU: so only the tasks that have such an event are selected */
    size_t root_steps; /* up to the one above whose root callers are left out; else 0 */

    /* By id in the original: at first whether it is kept; once renumbered, its new id or NO_ID. */
    IdColumn threads, processes, tracks;

    IdColumn rows; /* for each row of the table at hand, the original's */
} Excerpting;

/* In this order. */
void excerpt_callers(Excerpting *self);
void excerpt_events(Excerpting *self);
void excerpt_tasks(Excerpting *self);
void excerpt_texts(Excerpting *self);

/* Adds a step on stacks to the view, as it must be once those callers are gone. */
void excerpt_restate_step(const Excerpting *self, size_t index, Selection *view);

StringId excerpt_add_string(Trace *trace, Text text);
