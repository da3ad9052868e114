/* Which call node each stack of a trace ends at, under the filters and transforms of a Selection.
 * It depends on neither time nor metric, so the Profile keeps the latest ones. */
#pragma once

#include "analysis/calls/call_tree.h"

/* The frames of location l are those from first[l] up to first[l + 1], outermost first. */
typedef struct {
    IdColumn first;
    IdColumn functions;
    ByteColumn inlined;
} FrameTable;

/* Immutable and shared. Columns that a step leaves alone are borrowed from `source`. */
struct StackMap {
    CallNodes nodes;
    IdColumn stack_nodes; /* by StackId; ROOT_NODE if none of its frames is left */
    ByteColumn dropped;   /* by StackId; empty if none is */
    ByteColumn removed;   /* by FunctionId: its frames were taken out; empty if none were */
    size_t function_count;
    bool no_inline, show_hidden;
    FrameTable frames; /* only of a flat map */

    StackMap *source;
    _Atomic unsigned users;
};

StackMapCache *stack_map_cache_new(void);
void stack_map_cache_free(StackMapCache *cache);

/* Equal paths of different metrics may be different stacks, and stay different nodes unless
 * `across_metrics` is set. NULL on cancellation. */
StackMap *stack_map_get(Profile *profile, const Selection *selection, bool across_metrics,
                        const Progress *progress);
/* A map with only the root node and no `stack_nodes`, for a selection without steps on stacks. */
StackMap *stack_map_flat(Profile *profile, const Selection *selection, const Progress *progress);
void stack_map_release(StackMap *map);

/* Whether stacks have a frame for the location at all. */
static inline bool stack_map_shows(const StackMap *map, const Location *location)
{
    return !(location->flags &
             ((map->show_hidden ? 0 : LOCATION_HIDDEN) | (map->no_inline ? LOCATION_INLINED : 0)));
}

/* Applies neighbouring steps of one kind, of which there are several only for STEP_LEAF, to a map
 * that is still a borrowed copy of its source. False on cancellation. */
bool stack_map_apply(StackMap *map, Profile *profile, const Step *const *steps, size_t count,
                     const Progress *progress);

FunctionInfo function_info(Profile *profile, FunctionId function);
