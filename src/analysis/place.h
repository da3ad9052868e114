/* Where an Event lies, and going from one to its source or to its explanation. */
#pragma once

#include "analysis/timeline/series.h"
#include "ui/narrow.h"

/* The event at a position of a series. */
Place place_in_series(const Series *series, uint32_t position);

/* The series that holds an event, and its position there; an empty one and NO_ID if none does. */
Series place_series(const Trace *trace, Place place, uint32_t *position);

/* The run that holds a row of Trace.samples. */
const SampleRun *place_sample_run(const Trace *trace, uint32_t row);

Interval place_time(const Trace *trace, Place place);

/* NO_ID if it has none. */
ThreadId place_thread(const Trace *trace, Place place);

/* What can be filtered by at an event. `function` may be NO_ID. `window` stands in for the time of
 * what does not last. */
Subject subject_of_place(const CallTree *tree, Place place, FunctionId function, Interval window);

/* The longest slice in the selection whose frame is that function; or PLACE_NONE. */
Place place_longest_slice(const CallTree *tree, FunctionId function);

/* Shows the line at which a function stands in a stack, once `job` has found it. NO_ID stands for
 * the leaf. */
void event_show_source(Job *job, Pane *pane, StackId stack, FunctionId function);

/* Shows the Why screen for a slice, a state, or a thread over some time. See panes/why.c. */
void browser_explain(Browser *browser, Place place);
