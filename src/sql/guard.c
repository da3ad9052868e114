#include "sql/guard.h"

#include <malloc.h>
#include <sqlite3.h>
#include <stdlib.h>

/* An eighth of a usual stack, as some of SQLite's passes over a statement allocate nothing. */
enum { MAX_STACK = 1 << 20 };

typedef enum { REFUSED_NOTHING, REFUSED_SIZE, REFUSED_DEPTH, REFUSED_CANCELLED } Refusal;

static _Thread_local struct {
    uintptr_t stack_top; /* 0 while there is no guard */
    size_t limit;
    const Progress *progress;
    Refusal refusal;
} guard;

static _Atomic size_t in_use;

static bool allows(size_t more)
{
    if (!guard.stack_top)
        return true;
    if (atomic_load_explicit(&in_use, memory_order_relaxed) + more > guard.limit)
        guard.refusal = REFUSED_SIZE;
    else if ((uintptr_t)__builtin_frame_address(0) + MAX_STACK < guard.stack_top)
        guard.refusal = REFUSED_DEPTH;
    else if (progress_cancelled(guard.progress))
        guard.refusal = REFUSED_CANCELLED;
    else
        return true;
    return false;
}

static void *resize(void *block, int size)
{
    const size_t before = malloc_usable_size(block);
    if ((size_t)size > before && !allows((size_t)size - before))
        return NULL;
    void *resized = realloc(block, (size_t)size);
    if (resized)
        atomic_fetch_add_explicit(&in_use, malloc_usable_size(resized) - before,
                                  memory_order_relaxed);
    return resized;
}

static void *allocate(int size)
{
    return resize(NULL, size);
}

static void release(void *block)
{
    atomic_fetch_sub_explicit(&in_use, malloc_usable_size(block), memory_order_relaxed);
    free(block);
}

static int size_of(void *block)
{
    return (int)malloc_usable_size(block);
}

static int round_up(int size)
{
    return (size + 7) & ~7;
}

static int start(void *unused)
{
    (void)unused;
    return SQLITE_OK;
}

/* SQLite takes settings only before its first use, which may be by a reader. Its own count of
 * memory would take a lock for each allocation. */
__attribute__((constructor)) static void install(void)
{
    const sqlite3_mem_methods methods = { allocate, release,  resize,
                                          size_of,  round_up, .xInit = start };
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_MALLOC, &methods);
}

void sql_guard_begin(size_t bytes)
{
    guard.stack_top = (uintptr_t)__builtin_frame_address(0);
    guard.limit = bytes;
    guard.refusal = REFUSED_NOTHING;
}

void sql_guard_end(void)
{
    guard.stack_top = 0;
}

void sql_guard_watch(const Progress *progress)
{
    guard.progress = progress;
}

bool sql_guard_has_refused(void)
{
    return guard.stack_top && guard.refusal;
}

void sql_guard_explain(Error *error)
{
    if (guard.refusal == REFUSED_DEPTH)
        fail(error, "views, WITH tables or calls are nested too deeply");
    else if (guard.refusal == REFUSED_CANCELLED)
        fail(error, "interrupted");
    else if (guard.refusal == REFUSED_SIZE)
        fail(error, "this needs more than the %zu MB that --memory leaves for a query",
             guard.limit >> 20);
}
