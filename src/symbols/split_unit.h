/* The entries of a unit that was split off its binary. libdw reads them, but cannot be told of
 * their skeleton, which has the addresses; so ranges are read here. For one thread at a time. */
#pragma once

#include "symbols/ranges.h"
#include "symbols/split_files.h"

typedef struct {
    Dwarf_Die root;
    SplitSections sections;
    ElfFile *view; /* has just those sections */
    Dwarf *dwarf;

    uint8_t address_size, offset_size;
    Dwarf_Half version;
    Dwarf_Addr base;
    Text addresses, ranges;
    uint64_t range_offsets; /* where their table is, in `ranges` */
} SplitUnit;

/* NULL if the file that `skeleton` calls `name` is missing, or from another build. */
SplitUnit *split_unit_open(SplitFiles *files, const Binary *binary, Dwarf_Die *skeleton,
                           const char *name);
void split_unit_free(SplitUnit *unit);

/* Appends the address ranges of one of its entries, as they come. */
void split_unit_ranges(const SplitUnit *unit, Dwarf_Die *die, RangeTable *ranges);
