/* What can still be said where no function is hot. Each adds at most one finding, as an aside, and
 * returns whether it did. */
#pragma once

#include "analysis/findings/charge_words.h"

/* Nearly all samples found their threads waiting. */
bool tell_of_idling(Survey *survey, const Blame *blame);

/* The slices are mostly I/O, and yet they are a small part of the run. */
bool tell_of_little_io(Survey *survey, const Blame *blame);

/* Much of the time is that of an event loop's tasks, outside any slice within them. */
bool tell_of_opaque_tasks(Survey *survey, const Blame *blame);

/* The trace has nothing but system calls, and those of one name take a good part of the run. */
bool tell_of_system_calls(Survey *survey, const Blame *blame);

/* The process that the scheduler ran most. Where none stands out and nothing else was recorded, the
 * threads that it ran most. In busiest.c. */
bool tell_of_busiest(Survey *survey);
