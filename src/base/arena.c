#include "base/arena.h"

#include "base/alloc.h"

enum { FIRST_BLOCK = 4 << 10, LARGEST_BLOCK = 1 << 20, ALIGNMENT = 8 };

struct ArenaBlock {
    ArenaBlock *older;
    size_t size;
    _Alignas(ALIGNMENT) char bytes[];
};

static void add_block(Arena *arena, size_t at_least)
{
    const size_t usual = arena->blocks ? MIN(2 * arena->blocks->size, LARGEST_BLOCK) : FIRST_BLOCK;
    const size_t size = MAX(usual, at_least);
    ArenaBlock *block = alloc_resize(NULL, sizeof *block + size);
    block->older = arena->blocks;
    block->size = size;
    *arena = (Arena){ block, block->bytes, size };
}

void *arena_alloc(Arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        exhausted("out of memory");
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > arena->left || !arena->blocks)
        add_block(arena, size);
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

char *arena_text(Arena *arena, Text text)
{
    char *copy = arena_alloc(arena, text.size + 1);
    if (text.size)
        memcpy(copy, text.at, text.size);
    copy[text.size] = '\0';
    return copy;
}

static void free_blocks(ArenaBlock *block)
{
    while (block) {
        ArenaBlock *older = block->older;
        free(block);
        block = older;
    }
}

void arena_reset(Arena *arena)
{
    ArenaBlock *newest = arena->blocks;
    if (!newest)
        return;
    free_blocks(newest->older);
    newest->older = NULL;
    *arena = (Arena){ newest, newest->bytes, newest->size };
}

void arena_free(Arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (Arena){ 0 };
}
