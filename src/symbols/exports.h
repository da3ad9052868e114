/* What a binary exports. Those symbols survive stripping, and are the same in a program and in a
 * shared library, so they tell which runtime a process has. */
#pragma once

#include "symbols/elf_file.h"

typedef struct {
    uint64_t address, size; /* as linked; zeros if there is no such symbol */
} Export;

/* Fills `found` for each of the names. */
void exports_find(const ElfFile *file, const char *const *names, size_t count, Export *found);
