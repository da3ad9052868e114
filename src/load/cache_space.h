/* Keeps the cache directory within its size limit. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Deletes the entry `path`, abandoned drafts, and the entries that were unused for longest, until
 * `size` more bytes fit. A `limit` of 0 is the default. Files that are not ours are never touched.
 */
bool cache_make_space(const char *directory, const char *path, uint64_t size, uint64_t limit,
                      Error *error);
