/* The line table of one DWARF unit, read on first use. A zeroed LineTable has not been read. */
#pragma once

#include <elfutils/libdw.h>

#include "base/md5.h"
#include "symbols/ranges.h"

/* Linkers move the debug information of code that they discard to address 0 or 1. */
enum { LAST_TOMBSTONE = 1 };

typedef struct {
    uint32_t offset; /* from the start of its sequence */
    uint32_t file, line;
} LineRow;

typedef struct {
    const char *name;
    uint32_t directory;
    char *path;   /* joined on first use */
    Md5 checksum; /* zero if there is none */
} LineFile;

typedef struct {
    bool read, damaged;
    const char *compiled_in;
    COLUMN(const char *) directories;
    COLUMN(LineFile) files;
    COLUMN(LineRow) rows;
    IdColumn sequence_starts; /* in `rows`, and one more for the end of the last */
    RangeTable sequences;
} LineTable;

/* Both give a path that the table owns, or NULL. `unit` is the same in every call. */
const char *line_table_find(LineTable *table, Dwarf_Die *unit, uint64_t address, uint32_t *line);
const char *line_table_file(LineTable *table, Dwarf_Die *unit, uint32_t file);

/* That of a file whose path was given out; false if the table has none. */
bool line_table_checksum(const LineTable *table, Text path, Md5 *checksum);

void line_table_free(LineTable *table);
