/* Interned strings, safe to use from any thread. Ids are dense and 0 is the empty string. When
 * threads intern at once the ids vary from run to run, so no result may depend on their order. */
#pragma once

#include "base/text.h"

typedef uint32_t StringId;
typedef struct StringPool StringPool;

StringPool *string_pool_new(void);
void string_pool_free(StringPool *pool);

StringId string_pool_intern(StringPool *pool, Text text);
/* NO_ID if it has not been interned. */
StringId string_pool_find(StringPool *pool, Text text);

/* As string_pool_intern, for a text that is not empty and whose text_hash is known. Replaces `text`
 * with the pool's own copy. */
StringId string_pool_keep(StringPool *pool, Text *text, uint64_t hash);

/* While other threads intern, it may count ids that have no text yet. */
size_t string_pool_count(StringPool *pool);

/* NUL-terminated, and valid for as long as the pool. */
Text string_pool_text(StringPool *pool, StringId id);

/* One thread's lock-free front to a pool: use it wherever strings come once an event. */
typedef struct StringCache StringCache;

StringCache *string_cache_new(StringPool *pool);
void string_cache_free(StringCache *cache);
StringId string_cache_intern(StringCache *cache, Text text);
