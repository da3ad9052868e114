/* From an address in an address space to a location in a load object. */
#pragma once

#include "base/shared_map.h"
#include "formats/perf/machine.h"

typedef struct {
    uint64_t address;
    Space space;
    uint32_t flags; /* LOCATION_KERNEL, LOCATION_LEAF_ONLY or LOCATION_HIDDEN */
} RawFrame;

enum { NAMED_SPACE = (1 << 29) - 1 }; /* in which an address is a LocationId */

static inline RawFrame named_frame(LocationId location)
{
    return (RawFrame){ location, NAMED_SPACE, 0 };
}

/* What a location is to Android's runtime. */
typedef enum { FRAME_NATIVE, FRAME_JAVA, FRAME_JAVA_JIT, FRAME_ART, FRAME_JNI_BRIDGE } FrameKind;

typedef struct {
    const PerfMachine *machine;
    SharedMap *by_space; /* locations that were asked for lately */
    Map by_mapping;      /* all of them */
    IdColumn objects;    /* by MappingId; 0 until it is needed */
    ByteColumn kinds;    /* by LocationId, in a recording of simpleperf */
} FrameResolver;

/* Packs a Space or MappingId with a frame's flags. */
static inline uint32_t frame_context(uint32_t place, uint32_t flags)
{
    return place << 3 | (flags & LOCATION_HIDDEN ? 4 : 0) | (flags & LOCATION_KERNEL ? 2 : 0) |
           (flags & LOCATION_LEAF_ONLY ? 1 : 0);
}

FrameResolver frame_resolver_new(const PerfMachine *machine);
LocationId frame_resolve(FrameResolver *resolver, const RawFrame *frame);

/* For any thread, with a view of `by_space`. NO_ID if it takes frame_resolve to tell. */
static inline LocationId frame_find(const MapView *known, const RawFrame *frame)
{
    return frame->space == NAMED_SPACE
               ? (LocationId)frame->address
               : map_view_get(known, frame->address, frame_context(frame->space, frame->flags));
}

static inline __attribute__((always_inline)) void frame_prefetch(const MapView *known,
                                                                 const RawFrame *frame)
{
    map_prefetch(&known->map, frame->address, frame_context(frame->space, frame->flags));
}

void frame_resolver_free(FrameResolver *resolver);

/* java_frames.c */

/* Replaces the runtime's own locations, where they only carry calls between Java methods, with
 * hidden ones. The stack begins at the leaf. */
void java_frames_hide(const FrameResolver *resolver, LocationId *stack, size_t depth);
