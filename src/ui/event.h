/* Where an Event lies, and going from one to its source or to its explanation. */
#pragma once

#include "analysis/timeline/series.h"
#include "ui/narrow.h"

/* The event at a position of a series. */
Event event_in_series(const Series *series, uint32_t position);

/* The series that holds an event, and its position there; an empty one and NO_ID if none does. */
Series event_series(const Trace *trace, Event event, uint32_t *position);

/* The run that holds a row of Trace.samples. */
const SampleRun *event_sample_run(const Trace *trace, uint32_t row);

Interval event_time(const Trace *trace, Event event);

/* NO_ID if it has none. */
ThreadId event_thread(const Trace *trace, Event event);

/* What can be filtered by at an event. `function` may be NO_ID. `window` stands in for the time of
 * what does not last. */
Subject event_subject(const CallTree *tree, Event event, FunctionId function, Interval window);

/* The longest slice in the selection whose frame is that function; or EVENT_NONE. */
Event event_longest_slice(const CallTree *tree, FunctionId function);

/* Shows the line at which a function stands in a stack, once `job` has found it. NO_ID stands for
 * the leaf. */
void event_show_source(Job *job, Pane *pane, StackId stack, FunctionId function);

/* Shows the Why screen for a slice, a state, or a thread over some time. See panes/why.c. */
void event_explain(Browser *browser, Event event);
