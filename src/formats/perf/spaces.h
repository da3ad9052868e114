/* Address spaces as values. Adding a mapping gives a new space and leaves the old one as it was, so
 * a fork copies nothing and every earlier moment can still be asked about, from any thread. */
#pragma once

#include "base/column.h"

/* The index of a mapping, plus one. 0 is unmapped memory. */
typedef uint32_t MappingId;

/* A node of a radix tree over addresses; or, with the lowest bit clear, twice the MappingId that
 * covers all of the node's range. So 0 is the empty space. */
typedef uint32_t Space;

enum { SPACE_BITS = 2, SPACE_FAN_OUT = 1 << SPACE_BITS };

/* Every Space is below this, which leaves its users two bits. */
enum { SPACE_LIMIT = 1 << 30 };

typedef struct {
    Space parts[SPACE_FAN_OUT];
} SpaceNode;

typedef COLUMN(SpaceNode) Spaces;

/* `space` with the addresses from `first` to `last`, inclusive, given to `mapping`. */
Space spaces_map(Spaces *spaces, Space space, uint64_t first, uint64_t last, MappingId mapping);

/* Addresses that all have one mapping, though it may have others too. */
typedef struct {
    uint64_t first, last;
    MappingId mapping;
} SpaceBlock;

SpaceBlock spaces_find(const Spaces *spaces, Space space, uint64_t address);
