/* A stripped file still says where each of its functions starts and ends, for exceptions. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

/* Fills and seals `table` with the ranges that .eh_frame describes, numbered from 0. */
void unwind_ranges_read(const ElfFile *file, RangeTable *table);
