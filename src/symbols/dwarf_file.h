/* Opens a binary's DWARF with libdw, on first use. A zeroed DwarfFile has not been opened. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/binary.h"

typedef struct {
    unsigned jobs; /* for unpacking; may be 0 */
    Dwarf *dwarf;
    Dwarf *supplement;
    const ElfFile *file;
    COLUMN(Buffer) unpacked; /* sections that were compressed */
    char *problem;           /* why it could not be opened, or NULL */
} DwarfFile;

/* The DWARF of `file`, which is one of the binary's; or NULL. Only the first call's file counts. */
Dwarf *dwarf_file_open(DwarfFile *dwarf, Binary *binary, const ElfFile *file);
void dwarf_file_close(DwarfFile *dwarf);

/* Unpacks the compressed sections of any file, into memory that `dwarf` then owns. */
bool dwarf_file_unpack(DwarfFile *dwarf, const ElfFile *file, Error *error);

/* The bytes of a section such as ".debug_line" in an unpacked file; empty if there is none. The
 * second takes the next after `*section`, which it sets, to NULL at the end. */
Text dwarf_file_section(const ElfFile *file, const char *name);
Text dwarf_file_next_section(const ElfFile *file, const char *name, Elf_Scn **section);

/* Makes libdw take these bytes for the section's. */
void dwarf_file_lend(Elf_Scn *section, Text bytes);
