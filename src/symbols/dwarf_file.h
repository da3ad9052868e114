/* Opens a binary's DWARF with libdw, on first use. A zeroed DwarfFile has not been opened. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/binary.h"

typedef struct {
    Dwarf *dwarf;
    Dwarf *supplement;
    const ElfFile *file;
    COLUMN(Buffer) unpacked; /* sections that were compressed */
    char *problem;           /* why it could not be opened, or NULL */
} DwarfFile;

/* The DWARF of `file`, which is one of the binary's; or NULL. Only the first call's file counts. */
Dwarf *dwarf_file_open(DwarfFile *dwarf, Binary *binary, const ElfFile *file);
void dwarf_file_close(DwarfFile *dwarf);
