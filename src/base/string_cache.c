#include "base/alloc.h"
#include "base/string_pool.h"

enum { CACHE_BITS = 14, CACHE_SLOTS = 1 << CACHE_BITS, CACHE_ENTRIES = CACHE_SLOTS / 2 };
enum { MAX_PROBES = 16, SHORT_SIZE = 32 };

/* Words that together cover a short text. They overlap instead of being padded, so that the sizes
 * of successive names, which no processor can predict, choose no branch. */
typedef struct {
    uint64_t a, b, c, d;
} Words;

/* A short string is recognised from its entry alone, which saves a miss in the processor's cache.
 */
typedef struct {
    union {
        Words words;
        const char *at;
    };
    uint32_t size;
    StringId id;
} CachedString;

struct StringCache {
    StringPool *pool;
    size_t used;
    uint16_t
        slots[CACHE_SLOTS]; /* open addressing; 0 is free, else one more than an entry's index */
    CachedString entries[CACHE_ENTRIES];
};

static void forget_all(StringCache *cache)
{
    cache->used = 0;
    memset(cache->slots, 0, sizeof cache->slots);
}

StringCache *string_cache_new(StringPool *pool)
{
    StringCache *cache = alloc_resize(NULL, sizeof *cache);
    cache->pool = pool;
    forget_all(cache);
    return cache;
}

void string_cache_free(StringCache *cache)
{
    free(cache);
}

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

static inline uint16_t *slot_at(StringCache *cache, uint64_t hash, size_t probe)
{
    return &cache->slots[((hash >> (64 - CACHE_BITS)) + probe) % CACHE_SLOTS];
}

static inline bool holds_words(const CachedString *entry, Words words, size_t size)
{
    return entry->size == size && !((words.a ^ entry->words.a) | (words.b ^ entry->words.b) |
                                    (words.c ^ entry->words.c) | (words.d ^ entry->words.d));
}

static bool holds(const CachedString *entry, Text text)
{
    return text.size <= SHORT_SIZE
               ? holds_words(entry, words_of(text.at, text.size), text.size)
               : entry->size == text.size && memcmp(entry->at, text.at, text.size) == 0;
}

/* A full cache starts afresh, so strings that never repeat cannot crowd out those that do for long.
 */
static __attribute__((noinline)) StringId intern_slowly(StringCache *cache, Text text,
                                                        uint64_t hash)
{
    if (cache->used == CACHE_ENTRIES)
        forget_all(cache);
    uint16_t *slot = NULL;
    for (size_t probe = 0; probe < MAX_PROBES && *(slot = slot_at(cache, hash, probe)); probe++)
        if (holds(&cache->entries[*slot - 1], text))
            return cache->entries[*slot - 1].id;

    CachedString *entry = &cache->entries[cache->used++];
    *slot = (uint16_t)cache->used;
    entry->id =
        string_pool_keep(cache->pool, &text, text.size > SHORT_SIZE ? hash : text_hash(text));
    entry->size = (uint32_t)text.size;
    if (text.size > SHORT_SIZE)
        entry->at = text.at;
    else
        entry->words = words_of(text.at, text.size);
    return entry->id;
}

StringId string_cache_intern(StringCache *cache, Text text)
{
    if (!text.size || text.size > UINT32_MAX)
        return string_pool_intern(cache->pool, text);
    if (text.size > SHORT_SIZE)
        return intern_slowly(cache, text, text_hash(text));
    const Words words = words_of(text.at, text.size);
    const uint64_t hash = hash_words(words);
    const size_t slot = *slot_at(cache, hash, 0);
    if (slot && holds_words(&cache->entries[slot - 1], words, text.size))
        return cache->entries[slot - 1].id;
    return intern_slowly(cache, text, hash);
}
