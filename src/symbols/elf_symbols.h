/* Fills a symbol table from an ELF file, which must outlive it. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"

/* Adds the functions and code labels of .symtab and .dynsym. */
void elf_symbols_add(const ElfFile *file, SymbolTable *table);

/* Adds an entry for each stub in the procedure linkage tables, named for its target. A stub for a
 * function that is chosen at run time takes its name from what the table already holds. */
void elf_stubs_add(const ElfFile *file, SymbolTable *table);
