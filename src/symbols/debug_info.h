/* Answers "which inlined calls and which line are at this address?" from DWARF. Only the units and
 * functions that are asked about are read, each once. For one thread at a time. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "base/md5.h"
#include "symbols/binary.h"

typedef struct DebugInfo DebugInfo;

/* The strings last as long as the DebugInfo, and equal pointers recur, so they can be keys. */
typedef struct {
    const char *name; /* the linkage name if there is one; NULL in the outermost frame */
    const char *file; /* NULL if unknown */
    uint32_t line;
    uintptr_t origin; /* the same for the inlined calls of one function, at least within a unit */
} DebugFrame;

typedef COLUMN(DebugFrame) DebugFrames;

/* `dwarf` is that of the binary's debug file. All three must outlive the result. */
DebugInfo *debug_info_new(Dwarf *dwarf, const Binary *binary, const SymbolTable *symbols);
void debug_info_free(DebugInfo *info);

/* Sets `frames` to those at an address, innermost first; there is always one. */
void debug_info_frames(DebugInfo *info, uint64_t address, DebugFrames *frames);

typedef struct {
    const char *file;         /* NULL if unknown */
    uint32_t line, last_line; /* some or all of its lines; 0 if unknown */
    bool has_unique_name;     /* the language allows no other function of its name */
} Definition;

/* Where the function of one of those frames is defined. SIZE_MAX stands for the outermost. */
Definition debug_info_definition(DebugInfo *info, uint64_t address, size_t frame);

/* What the compiler read as the file of some frame; false if it did not say. */
bool debug_info_checksum(const DebugInfo *info, Text path, Md5 *checksum);

/* Whether something that was needed so far could not be read. */
bool debug_info_is_damaged(const DebugInfo *info);

/* The name of a .dwo file that was needed and not found, or NULL. */
const char *debug_info_missing_part(const DebugInfo *info);
