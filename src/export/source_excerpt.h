/* The part of a source file that a share file holds: the functions with weight. */
#pragma once

#include "symbols/symbols.h"

typedef struct {
    uint32_t line;      /* from 1 */
    bool is_definition; /* a function begins there, and all of it is wanted */
} WantedLine;

/* Appends the file with all other lines empty, so that those that are left keep their numbers. */
void source_excerpt(const SourceText *source, const WantedLine *wanted, size_t count, Buffer *text);
