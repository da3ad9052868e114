/* Names and lines of generated code, from the files that runtimes write for perf: a jitdump, or
 * /tmp/perf-PID.map. A zeroed JitCode is empty. */
#pragma once

#include "symbols/locator.h"
#include "symbols/symbol_table.h"

typedef struct {
    const char *file;
    uint32_t line;
} JitLine;

typedef struct {
    char *path; /* NULL if none was found */
    Buffer bytes;
    Buffer searched;   /* as in ObjectReport */
    COLUMN(Text) code; /* of each symbol; only a jitdump has it */
    COLUMN(JitLine) lines;
    RangeTable line_ranges;
    IdColumn line_owners; /* the symbol of each line */
    Arena scripts;        /* names of files that `bytes` lacks */
} JitCode;

/* Fills and seals `table`, which borrows the names. `dump` is the jitdump that the process mapped,
 * or empty. Where code was replaced, the latest counts. */
void jit_open(JitCode *jit, const Locator *locator, uint64_t pid, const char *dump,
              SymbolTable *table);
void jit_close(JitCode *jit);

/* The file is NULL if there is no line. */
JitLine jit_line(const JitCode *jit, const SymbolTable *table, uint64_t address);
