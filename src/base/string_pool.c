/* Threads that meet new strings all the time seldom wait for each other: a string's hash picks one
 * of several shelves, each with a lock of its own, and the texts by id never move. */
#include "base/string_pool.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/hash_index.h"

/* Argument keys share a 32-bit word with their type. */
enum { ID_BITS = 29, MAX_STRINGS = 1 << ID_BITS };

enum { SHELF_BITS = 4, FIRST_SEGMENT_BITS = 8, SEGMENTS = ID_BITS - FIRST_SEGMENT_BITS + 1 };

typedef struct {
    pthread_mutex_t lock;
    Arena bytes;
    HashIndex ids;
} Shelf;

struct StringPool {
    Shelf shelves[1 << SHELF_BITS];
    pthread_mutex_t lock; /* for making segments */
    atomic_uint count;
    atomic_uint segment_count;
    COLUMN(Text) segments[SEGMENTS]; /* each twice as large as the one before */
};

static unsigned segment_of(StringId id)
{
    return 31 - (unsigned)__builtin_clz((id >> FIRST_SEGMENT_BITS) + 1);
}

static Text *entry_of(StringPool *pool, StringId id)
{
    const unsigned segment = segment_of(id);
    return &pool->segments[segment].at[id - (((1u << segment) - 1) << FIRST_SEGMENT_BITS)];
}

static StringId add_text(StringPool *pool, Text text)
{
    const StringId id = atomic_fetch_add(&pool->count, 1);
    if (id >= MAX_STRINGS)
        exhausted("a trace can hold at most %d distinct strings", MAX_STRINGS);
    if (segment_of(id) >= pool->segment_count) {
        pthread_mutex_lock(&pool->lock);
        for (unsigned next; (next = pool->segment_count) <= segment_of(id); pool->segment_count++)
            column_resize(&pool->segments[next], (size_t)1 << (FIRST_SEGMENT_BITS + next));
        pthread_mutex_unlock(&pool->lock);
    }
    *entry_of(pool, id) = text;
    return id;
}

StringPool *string_pool_new(void)
{
    StringPool *pool = ALLOC(StringPool, 1);
    pthread_mutex_init(&pool->lock, NULL);
    for (size_t i = 0; i < COUNT_OF(pool->shelves); i++)
        pthread_mutex_init(&pool->shelves[i].lock, NULL);
    add_text(pool, TEXT(""));
    return pool;
}

void string_pool_free(StringPool *pool)
{
    if (!pool)
        return;
    for (Shelf *shelf = pool->shelves; shelf < pool->shelves + COUNT_OF(pool->shelves); shelf++) {
        pthread_mutex_destroy(&shelf->lock);
        arena_free(&shelf->bytes);
        hash_index_free(&shelf->ids);
    }
    for (size_t i = 0; i < SEGMENTS; i++)
        column_free(&pool->segments[i]);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static Shelf *lock_shelf(StringPool *pool, uint64_t hash)
{
    Shelf *shelf = &pool->shelves[hash >> (64 - SHELF_BITS)];
    pthread_mutex_lock(&shelf->lock);
    return shelf;
}

static StringId find(StringPool *pool, const Shelf *shelf, Text text, uint64_t hash)
{
    HashSearch search = hash_index_search(&shelf->ids, hash);
    StringId id;
    do
        id = hash_search_next(&search);
    while (id != NO_ID && !text_equal(*entry_of(pool, id), text));
    return id;
}

StringId string_pool_keep(StringPool *pool, Text *text, uint64_t hash)
{
    Shelf *shelf = lock_shelf(pool, hash);
    StringId id = find(pool, shelf, *text, hash);
    if (id == NO_ID) {
        id = add_text(pool, arena_keep(&shelf->bytes, *text));
        hash_index_add(&shelf->ids, hash, id);
    }
    pthread_mutex_unlock(&shelf->lock);
    *text = *entry_of(pool, id);
    return id;
}

StringId string_pool_intern(StringPool *pool, Text text)
{
    return text.size ? string_pool_keep(pool, &text, text_hash(text)) : 0;
}

StringId string_pool_find(StringPool *pool, Text text)
{
    if (!text.size)
        return 0;
    const uint64_t hash = text_hash(text);
    Shelf *shelf = lock_shelf(pool, hash);
    const StringId id = find(pool, shelf, text, hash);
    pthread_mutex_unlock(&shelf->lock);
    return id;
}

size_t string_pool_count(StringPool *pool)
{
    return pool->count;
}

Text string_pool_text(StringPool *pool, StringId id)
{
    return *entry_of(pool, id);
}
