/* Frames: addresses whose mapping is known. Each piece of the input numbers its own, on any thread;
 * they become the trace's locations later, in file order, so ids do not depend on the threads. */
#pragma once

#include "formats/perf/machine.h"

/* What a frame is to Android's runtime. */
typedef enum { FRAME_NATIVE, FRAME_JAVA, FRAME_JAVA_JIT, FRAME_ART, FRAME_JNI_BRIDGE } FrameKind;

typedef struct {
    uint64_t address;
    MappingId mapping;
    uint32_t flags;      /* LOCATION_KERNEL or LOCATION_LEAF_ONLY */
    LocationId location; /* 0 until it is resolved */
    FrameKind kind;
} RawFrame;

typedef struct {
    uint64_t address;
    uint32_t context; /* the space and the flags */
    uint32_t frame;   /* plus one */
} FrameSlot;

enum { FRAME_SLOT_BITS = 13 };

/* A zeroed table is empty. */
typedef struct {
    COLUMN(RawFrame) list;
    Map known;
    FrameSlot recent[1 << FRAME_SLOT_BITS]; /* a cheaper front to `known` */
} FrameTable;

uint32_t frame_table_add(FrameTable *table, const PerfMachine *machine, Space space,
                         uint64_t address, uint32_t flags);

/* Forgets all frames if there are many, which bounds the memory of a piece. */
void frame_table_trim(FrameTable *table);
void frame_table_free(FrameTable *table);

static inline uint32_t frame_context(Space space, uint32_t flags)
{
    return space << 2 | (flags & LOCATION_KERNEL ? 2 : 0) | (flags & LOCATION_LEAF_ONLY ? 1 : 0);
}

/* The index in `list` of that address in that space. */
static inline uint32_t frame_table_find(FrameTable *table, const PerfMachine *machine, Space space,
                                        uint64_t address, uint32_t flags)
{
    const uint32_t context = frame_context(space, flags);
    FrameSlot *slot =
        &table->recent[(address + context) * 0x9E3779B97F4A7C15u >> (64 - FRAME_SLOT_BITS)];
    if (__builtin_expect(slot->address != address || slot->context != context || !slot->frame, 0))
        *slot = (FrameSlot){ address, context,
                             frame_table_add(table, machine, space, address, flags) + 1 };
    return slot->frame - 1;
}

/* Makes locations of frames. Start with `{ .machine = ... }`. */
typedef struct {
    const PerfMachine *machine;
    IdColumn objects; /* by MappingId; 0 until it is needed */
} FrameResolver;

/* Sets the frame's location and kind. */
void frame_resolve(FrameResolver *resolver, RawFrame *frame);
void frame_resolver_free(FrameResolver *resolver);

/* java_frames.c */

/* Replaces the `locations` of the runtime's own frames, where they only carry calls between Java
 * methods, with hidden ones. `stack` holds indexes in `frames`; both arrays begin at the leaf. */
void java_frames_hide(Builder *builder, const RawFrame *frames, const uint32_t *stack,
                      LocationId *locations, size_t depth);
