/* Which generated code lay at an address at a given time.
 *
 * A runtime frees code and reuses its memory, and a jitdump says when each piece was loaded. The
 * symbols know one piece for an address, so a frame in another one is moved to that one's alias
 * (symbols/jit.h). */
#pragma once

#include "formats/perf/stacks.h"
#include "symbols/options.h"

typedef struct JitProcess JitProcess;

typedef struct {
    COLUMN(JitProcess *) processes; /* only those that reused an address */
    Map by_pid;
    Spaces spaces;
} JitHistory;

/* Reads the jitdumps that the machine's processes mapped. */
JitHistory jit_history_open(const PerfMachine *machine, const SymbolOptions *options);
void jit_history_close(JitHistory *history);

/* Corrects the frames from `first` on, which are the sample's. For any thread. */
void jit_history_apply(const JitHistory *history, const PerfSample *sample, RawFrames *frames,
                       size_t first);
