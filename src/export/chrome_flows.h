/* How to spell flows in Chrome's format, so that they are read back between the same slices.
 *
 * A flow event binds to the innermost slice of a thread at its time, so it must fall where no child
 * runs. A slice without such a moment, or without a thread, can instead carry one flow id itself.
 */
#pragma once

#include "model/trace.h"

typedef struct {
    Flow flow;
    int64_t leaves_at, arrives_at;
} TimedFlow;

typedef struct {
    uint32_t id; /* 0 for none */
    bool arrives, leaves;
} CarriedFlow;

typedef struct {
    COLUMN(TimedFlow) timed;
    COLUMN(CarriedFlow) carried; /* by SliceId; empty if no slice carries one */
    size_t lost;                 /* flows that can be spelled in neither way */
} ChromeFlows;

/* Whether a slice is written on its thread's stack. All others are asynchronous. */
bool chrome_is_on_stack(const Trace *trace, SliceId slice);

ChromeFlows chrome_flows_plan(const Trace *trace);
void chrome_flows_free(ChromeFlows *flows);
