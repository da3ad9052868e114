/* Puts a trace through the views, the exports and the SQL tables, and discards what they write. */
#pragma once

#include "model/trace.h"

/* Both free the trace. `choice` is any number; it picks one analysis and one selection. */
void fuzz_analyse_once(Trace *trace, uint64_t choice);
void fuzz_analyse_fully(Trace *trace);
