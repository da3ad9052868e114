/* A persistent radix tree: a change copies the nodes on the paths to the two ends of its range. */
#include "formats/perf/spaces.h"

#include <stdbool.h>

#include "base/alloc.h"

typedef struct {
    uint64_t first, last;
    Space leaf;
} Change;

static bool is_node(Space space)
{
    return space & 1;
}

/* `space` covers the addresses from `first` to `first + mask`. Recursion is at most 32 deep. */
static Space apply(Spaces *spaces, Space space, uint64_t first, uint64_t mask, const Change *change)
{
    if (change->last < first || change->first > first + mask || space == change->leaf)
        return space;
    if (change->first <= first && change->last >= first + mask)
        return change->leaf;

    const uint64_t part_mask = mask >> SPACE_BITS;
    SpaceNode node;
    for (unsigned i = 0; i < SPACE_FAN_OUT; i++) {
        const Space part = is_node(space) ? spaces->at[space >> 1].parts[i] : space;
        node.parts[i] = apply(spaces, part, first + i * (part_mask + 1), part_mask, change);
    }
    if (spaces->count >= SPACE_LIMIT / 2)
        exhausted("the recording has too many memory maps");
    column_push(spaces, node);
    return (Space)(spaces->count - 1) << 1 | 1;
}

Space spaces_map(Spaces *spaces, Space space, uint64_t first, uint64_t last, MappingId mapping)
{
    return apply(spaces, space, 0, UINT64_MAX, &(Change){ first, last, mapping << 1 });
}

SpaceBlock spaces_find(const Spaces *spaces, Space space, uint64_t address)
{
    uint64_t mask = UINT64_MAX;
    for (uint64_t rest = address; is_node(space); rest <<= SPACE_BITS, mask >>= SPACE_BITS)
        space = spaces->at[space >> 1].parts[rest >> (64 - SPACE_BITS)];
    return (SpaceBlock){ address & ~mask, address | mask, space >> 1 };
}
