/* Many small allocations that never move and are released together. A zeroed Arena is empty. */
#pragma once

#include "base/text.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *blocks;
    char *next;
    size_t left;
} Arena;

/* Uninitialised memory, aligned to 8 bytes. */
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));

/* A NUL-terminated copy. */
char *arena_text(Arena *arena, Text text);

static inline Text arena_keep(Arena *arena, Text text)
{
    return (Text){ arena_text(arena, text), text.size };
}

/* Forgets every allocation but keeps the newest block for reuse. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);
