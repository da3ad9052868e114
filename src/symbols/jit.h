/* Names and lines of generated code, from the files that runtimes write for perf: a jitdump, or
 * /tmp/perf-PID.map. A zeroed JitCode is empty. */
#pragma once

#include "symbols/locator.h"
#include "symbols/symbol_table.h"

typedef struct {
    const char *file;
    uint32_t line;
} JitLine;

/* Runtimes reuse addresses. So each piece of code in a jitdump is also found at an alias, which no
 * other has. These lie from here to twice this, where no process has memory. */
#define JIT_FIRST_ALIAS (UINT64_C(1) << 62)

/* Code that a jitdump says was loaded or moved. */
typedef struct {
    uint64_t start, end;
    uint64_t alias; /* of `start` */
    uint64_t lines; /* the alias under which it was first loaded */
    uint64_t time;
} JitLoad;

typedef struct {
    char *path; /* NULL if none was found */
    Buffer bytes;
    Buffer searched;       /* as in ObjectReport */
    COLUMN(Text) code;     /* of each symbol; only a jitdump has it */
    COLUMN(JitLoad) loads; /* each has two symbols: at its address, then at its alias */
    bool has_times;        /* they are nanoseconds, not a count of the processor's */
    COLUMN(JitLine) lines;
    RangeTable line_ranges; /* of aliases */
    Arena scripts;          /* names of files that `bytes` lacks */
} JitCode;

/* Fills and seals `table`, which borrows the names. `dump` is the jitdump that the process mapped,
 * or empty. Where code was replaced, the latest counts. */
void jit_open(JitCode *jit, const Locator *locator, uint64_t pid, const char *dump,
              SymbolTable *table);
void jit_close(JitCode *jit);

/* The pid that a running process has in its own namespace, by which it names its map; or 0. */
int64_t jit_inner_pid(uint64_t pid);

/* For an address in that load: itself if the table finds the load there, else its alias. */
uint64_t jit_address(const JitCode *jit, const SymbolTable *table, size_t load, uint64_t address);

/* The file is NULL if there is no line. */
JitLine jit_line(const JitCode *jit, const SymbolTable *table, uint64_t address);
