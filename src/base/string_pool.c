#include "base/string_pool.h"

#include <pthread.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/map.h"

/* Argument keys share a 32-bit word with their type. */
enum { MAX_STRINGS = 1 << 29 };

enum { CACHE_SETS = 1 << 12, CACHE_WAYS = 2, CACHED_SIZE_MASK = 0xFFFF, SHORT_SIZE = 32 };

struct StringPool {
    pthread_mutex_t lock;
    Arena bytes;
    COLUMN(Text) texts;
    Map ids; /* by hash, and by how many other strings had that hash before */
};

typedef struct {
    const char *at;
    uint32_t check; /* the size, below the top bits of the hash */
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

/* Words that together cover a short text. They overlap instead of being padded, so that the sizes
 * of successive names, which no processor can predict, choose no branch. */
typedef struct {
    uint64_t a, b, c, d;
} Words;

static inline uint64_t load(const char *at, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, at, size);
    return word;
}

static inline __attribute__((always_inline)) Words words_of(const char *at, size_t size)
{
    if (size >= 8) {
        const size_t last = size - 8, step = MIN(last, 8);
        return (Words){ load(at, 8), load(at + step, 8), load(at + last - step, 8),
                        load(at + last, 8) };
    }
    if (size >= 4)
        return (Words){ load(at, 4), load(at + size - 4, 4), 0, 0 };
    return (Words){ (uint8_t)at[0], (uint8_t)at[size / 2], (uint8_t)at[size - 1], 0 };
}

static inline uint64_t hash_words(Words words)
{
    const uint64_t sum = words.a * 0x9E3779B97F4A7C15u + words.b * 0xD6E8FEB86659FD93u +
                         words.c * 0xBF58476D1CE4E5B9u + words.d * 0x94D049BB133111EBu;
    return (sum ^ sum >> 32) * 0x9E3779B97F4A7C15u;
}

static inline uint32_t check_of(uint64_t hash, size_t size)
{
    return ((uint32_t)(hash >> 32) & ~(uint32_t)CACHED_SIZE_MASK) | (uint32_t)size;
}

static inline CachedString *set_of(StringCache *cache, uint64_t hash)
{
    return cache->sets[(hash >> 32) % CACHE_SETS];
}

static __attribute__((noinline)) StringId intern_slowly(StringCache *cache, Text text,
                                                        uint64_t hash)
{
    CachedString *set = set_of(cache, hash);
    const uint32_t check = check_of(hash, text.size);
    for (size_t way = 0; way < CACHE_WAYS; way++)
        if (set[way].check == check && memcmp(set[way].at, text.at, text.size) == 0)
            return set[way].id;
    const StringId id = intern(cache->pool, &text, text.size > SHORT_SIZE ? hash : text_hash(text));
    memmove(set + 1, set, (CACHE_WAYS - 1) * sizeof *set);
    set[0] = (CachedString){ text.at, check, id };
    return id;
}

StringId string_cache_intern(StringCache *cache, Text text)
{
    if (!text.size || text.size > CACHED_SIZE_MASK)
        return string_pool_intern(cache->pool, text);
    if (text.size > SHORT_SIZE)
        return intern_slowly(cache, text, text_hash(text));
    const Words words = words_of(text.at, text.size);
    const uint64_t hash = hash_words(words);
    const uint32_t check = check_of(hash, text.size);
    const CachedString *set = set_of(cache, hash);
    const CachedString *entry = set + (set[0].check != check);
    if (entry->check == check) {
        const Words known = words_of(entry->at, text.size);
        if (!((words.a ^ known.a) | (words.b ^ known.b) | (words.c ^ known.c) |
              (words.d ^ known.d)))
            return entry->id;
    }
    return intern_slowly(cache, text, hash);
}
