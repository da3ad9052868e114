/* Replaces each sample's registers and copy of the stack with the call chain that they hold. */
#pragma once

#include "formats/perf/events.h"
#include "record/maps.h"

typedef struct {
    const PerfEvents *events; /* as the kernel writes them */
    Maps maps;
    Buffer held; /* records that came too early to be sure of their order */
} ChainMaker;

/* The arguments must outlive the result. */
ChainMaker chain_maker_open(const PerfEvents *events, Binaries *binaries,
                            const SymbolOptions *options);
void chain_maker_close(ChainMaker *maker);

/* Appends records to `out` in the order of their times, for a sample may need a map that another
 * CPU reported. Every CPU's buffer must have been emptied into `records` again since its first
 * `settled` bytes were taken. Records later than all of those wait for the next call. */
void chain_maker_run(ChainMaker *maker, Text records, size_t settled, Buffer *out);
