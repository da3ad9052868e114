/* The kernel's own list of symbols: the user's, the running kernel's if it is the recorded one, or
 * the copy in perf's cache. A zeroed Kallsyms is empty. */
#pragma once

#include "symbols/locator.h"
#include "symbols/symbol_table.h"

typedef struct {
    char *path; /* NULL if none was found */
    bool is_live;
    Buffer text;
    size_t modules_at; /* where the symbols of modules begin in `text` */
    Buffer searched;   /* as in ObjectReport */
} Kallsyms;

/* `build_id` is the recorded kernel's, and may be empty. */
void kallsyms_open(Kallsyms *kallsyms, const Locator *locator, Text build_id);
void kallsyms_close(Kallsyms *kallsyms);

/* Fills and seals a table, which borrows the names, with the symbols of the kernel itself. */
void kallsyms_read_kernel(const Kallsyms *kallsyms, SymbolTable *table);

/* The same for the module that was loaded from `path` at `base`. Returns what to add to a recorded
 * address, since the module may have been loaded elsewhere by now. */
uint64_t kallsyms_read_module(const Kallsyms *kallsyms, Text path, Text build_id, uint64_t base,
                              SymbolTable *table);
