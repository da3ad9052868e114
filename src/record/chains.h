/* Puts records in time order, shows them to the probes, and replaces each sample's registers and
 * copy of the stack with the call chain that they hold. */
#pragma once

#include "record/probe.h"

typedef struct {
    const PerfEvents *events; /* as the kernel writes them */
    const Probes *probes;
    bool unwinds; /* else samples stay as they are */
    Maps maps;
    Buffer remarks; /* of the probes, on the last record */
    Buffer held;    /* records that came too early to be sure of their order */
} ChainMaker;

/* The arguments must outlive the result. */
ChainMaker chain_maker_open(const PerfEvents *events, Binaries *binaries, const Probes *probes,
                            const RecordSettings *settings);
void chain_maker_close(ChainMaker *maker);

/* Appends the user's part of a chain: its marker, the frames, and the reason if it stops short.
 * `state` needs no `arch`, `lookup` or `context`. */
void chain_emit_user_frames(Maps *maps, int32_t pid, UnwindSample state, Buffer *out);

/* The same for a sample's own registers and copy of the stack, if it has any. */
void chain_emit_sample_frames(Maps *maps, const Sighting *seen, Buffer *out);

/* The whole sample, with those frames in place of its registers and its copy. */
void chain_emit_unwound(Maps *maps, const Sighting *seen, Buffer *out);

/* Appends records to `out` in the order of their times, for a sample may need a map that another
 * CPU reported. Every CPU's buffer must have been emptied into `records` again since its first
 * `settled` bytes were taken. Records later than all of those wait for the next call. */
void chain_maker_run(ChainMaker *maker, Text records, size_t settled, Buffer *out);
