#include "base/string_pool.h"

#include <pthread.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/map.h"

/* Argument keys share a 32-bit word with their type. */
enum { MAX_STRINGS = 1 << 29 };

enum { CACHE_SETS = 1 << 12, CACHE_WAYS = 2 };

struct StringPool {
    pthread_mutex_t lock;
    Arena bytes;
    COLUMN(Text) texts;
    Map ids; /* by hash, and by how many other strings had that hash before */
};

typedef struct {
    const char *at;
    uint32_t size;
    StringId id;
} CachedString;

struct StringCache {
    StringPool *pool;
    CachedString sets[CACHE_SETS][CACHE_WAYS]; /* the newest first */
};

StringPool *string_pool_new(void)
{
    StringPool *pool = ALLOC(StringPool, 1);
    pthread_mutex_init(&pool->lock, NULL);
    column_push(&pool->texts, TEXT(""));
    return pool;
}

void string_pool_free(StringPool *pool)
{
    if (!pool)
        return;
    pthread_mutex_destroy(&pool->lock);
    arena_free(&pool->bytes);
    column_free(&pool->texts);
    map_free(&pool->ids);
    free(pool);
}

/* Replaces `text` with the pool's own copy. */
static StringId intern(StringPool *pool, Text *text, uint64_t hash)
{
    pthread_mutex_lock(&pool->lock);
    uint32_t collisions = 0;
    StringId id;
    while ((id = map_get(&pool->ids, hash, collisions)) != NO_ID &&
           !text_equal(pool->texts.at[id], *text))
        collisions++;
    if (id == NO_ID) {
        id = (StringId)pool->texts.count;
        if (id == MAX_STRINGS)
            exhausted("a trace can hold at most %d distinct strings", MAX_STRINGS);
        column_push(&pool->texts, (Text){ arena_text(&pool->bytes, *text), text->size });
        map_put(&pool->ids, hash, collisions, id);
    }
    *text = pool->texts.at[id];
    pthread_mutex_unlock(&pool->lock);
    return id;
}

StringId string_pool_intern(StringPool *pool, Text text)
{
    return text.size ? intern(pool, &text, text_hash(text)) : 0;
}

size_t string_pool_count(StringPool *pool)
{
    pthread_mutex_lock(&pool->lock);
    const size_t count = pool->texts.count;
    pthread_mutex_unlock(&pool->lock);
    return count;
}

Text string_pool_text(StringPool *pool, StringId id)
{
    pthread_mutex_lock(&pool->lock);
    const Text text = pool->texts.at[id];
    pthread_mutex_unlock(&pool->lock);
    return text;
}

StringCache *string_cache_new(StringPool *pool)
{
    StringCache *cache = ALLOC(StringCache, 1);
    cache->pool = pool;
    return cache;
}

void string_cache_free(StringCache *cache)
{
    free(cache);
}

StringId string_cache_intern(StringCache *cache, Text text)
{
    if (!text.size)
        return 0;
    const uint64_t hash = text_hash(text);
    CachedString *set = cache->sets[hash % CACHE_SETS];
    for (size_t way = 0; way < CACHE_WAYS; way++)
        if (set[way].size == text.size && memcmp(set[way].at, text.at, text.size) == 0)
            return set[way].id;

    const StringId id = intern(cache->pool, &text, hash);
    if (text.size <= UINT32_MAX) {
        memmove(set + 1, set, (CACHE_WAYS - 1) * sizeof *set);
        set[0] = (CachedString){ text.at, (uint32_t)text.size, id };
    }
    return id;
}
