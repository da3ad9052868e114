/* The code that each recorded process has mapped now. Unlike a reader, a recorder needs no history,
 * and must forget processes that have ended. */
#pragma once

#include "base/map.h"
#include "record/binaries.h"
#include "symbols/unwind.h"

typedef struct {
    COLUMN(UnwindMap) maps; /* by address; they do not overlap */
    size_t threads;
    bool is_in_exec; /* no code of its new program has been seen to run */
} ProcessMaps;

/* Start with the first two fields. */
typedef struct {
    Unwinder *unwinder;
    Binaries *binaries;

    UnwindVisitor *visit; /* a probe may set these, to see the frames of every chain */
    void *visitor;

    COLUMN(ProcessMaps) processes;
    IdColumn vacant;
    Map by_pid;
    Map threads; /* the set of (tid, pid) */

    /* A probe may set these, to lead chains through the code that a process has generated. */
    UnwindGuide (*guide_of)(void *guides, int32_t pid);
    void *guides;
} Maps;

/* Follows an mmap, fork, exec or exit, and ignores any other record. They must come in the order of
 * their times. */
void maps_apply(Maps *maps, const PerfRecord *record);
void maps_free(Maps *maps);

/* NULL if it is unknown. Valid until the next maps_apply. */
ProcessMaps *maps_of(const Maps *maps, int32_t pid);

/* An UnwindLookup, for what maps_of gave. */
bool maps_find(void *process, uint64_t address, UnwindMap *map);
