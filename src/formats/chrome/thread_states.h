/* Perfetto writes a thread's states as async steps of the category `thread_state`. */
#pragma once

#include "formats/chrome/batch.h"
#include "model/builder.h"

bool thread_states_match(const Builder *builder, const ChromeEvent *step);

/* For a step that matches. One that runs on a known CPU is also a row of Trace.sched. */
void thread_states_add(Builder *builder, const ChromeEvent *step, ThreadId thread, ArgsId args);
