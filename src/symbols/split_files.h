/* -gsplit-dwarf leaves a skeleton of each unit in the binary, and its entries in a .dwo file, which
 * may have been packed into a .dwp. libdw reads neither packages nor gcc's files with type units,
 * so this finds the sections of a unit. For one thread at a time; a zeroed value is empty. */
#pragma once

#include "symbols/dwarf_file.h"

typedef enum {
    SPLIT_INFO,
    SPLIT_ABBREV,
    SPLIT_STRINGS,
    SPLIT_OFFSETS,
    SPLIT_RANGES,
    SPLIT_PARTS
} SplitPart;

/* The name of each part's section. */
extern const char *const SPLIT_SECTIONS[SPLIT_PARTS];

typedef struct {
    const ElfFile *file;
    Text parts[SPLIT_PARTS];
} SplitSections;

typedef struct {
    bool package_sought;
    SplitSections package;
    Text index; /* of the package */
    COLUMN(ElfFile *) opened;
    DwarfFile unpacked;
} SplitFiles;

/* Appends each candidate for the unit that has `id`; only a package can vouch for that. */
typedef COLUMN(SplitSections) SplitCandidates;
void split_files_find(SplitFiles *files, const Binary *binary, const char *directory,
                      const char *name, uint64_t id, SplitCandidates *found);
void split_files_close(SplitFiles *files);
