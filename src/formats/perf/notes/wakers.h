/* Who woke whom: journals, whose entries are about the thread that held the CPU. */
#pragma once

#include "formats/perf/notes/journal.h"

/* These numbers are stored. The only field is the tid that was woken. Either thread may be none of
 * the recording's. */
typedef enum { WAKE_BY_THREAD, WAKE_BY_INTERRUPT } WakeEntry;
