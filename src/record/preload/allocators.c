/* Stands in for the allocator's functions, and passes each call on to whichever library has them:
 * the C library, jemalloc, tcmalloc, or one that the user preloads. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "record/preload/preload.h"

#define CALLER __builtin_return_address(0)

/* ---- C ---- */

#define C_FUNCTIONS(X) \
    X(malloc) X(calloc) X(realloc) X(free) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc)

#define DECLARE(name) __typeof__(name) *name;
static struct {
    C_FUNCTIONS(DECLARE)
} next;

static bool is_ready;

/* Set while a function that will count a block calls the next, which may come back here for it.
 * The call that does so clears it, since an exception may pass the one that set it. */
static THREAD_LOCAL bool is_counted;

/* What dlsym allocates before there is an allocator, in older C libraries. It is never reused. */
static _Alignas(16) char early[4096];

static void *allocate_early(size_t size)
{
    static size_t used;
    if (size > sizeof early - used)
        return NULL;
    used += (size + 15) / 16 * 16;
    return early + used - (size + 15) / 16 * 16;
}

static bool is_early(const void *block)
{
    return (uintptr_t)block - (uintptr_t)early < sizeof early;
}

/* The first call comes before there are threads, and may come before any constructor. */
static __attribute__((noinline)) bool prepare(void)
{
    static bool is_preparing;
    if (is_preparing)
        return false;
    is_preparing = true;
#define FIND(name) next.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
    C_FUNCTIONS(FIND)
    is_ready = true;
    sampling_start();
    return true;
}

static inline bool ready(void)
{
    return __builtin_expect(is_ready, true) || prepare();
}

/* Returns whether the block is the caller's to count. */
static inline bool enter(void)
{
    is_counted = !is_counted;
    return is_counted;
}

static inline void *leave(bool counts, void *block, size_t size, const void *caller)
{
    is_counted = false;
    if (counts && block)
        sampling_allocated(block, size, caller);
    return block;
}

EXPORTED void *malloc(size_t size)
{
    if (!ready())
        return allocate_early(size);
    const bool counts = enter();
    return leave(counts, next.malloc(size), size, CALLER);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    if (!ready())
        return allocate_early(count * size);
    const bool counts = enter();
    return leave(counts, next.calloc(count, size), count * size, CALLER);
}

EXPORTED void free(void *block)
{
    if (is_early(block) || !ready())
        return;
    sampling_freeing(block);
    next.free(block);
}

/* Another thread may get the old block as soon as it is moved, so its free is sent first. If the
 * call fails, the block is thus no longer followed. */
EXPORTED void *realloc(void *block, size_t size)
{
    if (is_early(block) || !ready()) {
        const size_t old = block ? (size_t)(early + sizeof early - (char *)block) : 0;
        void *moved = malloc(size);
        return moved && old ? memmove(moved, block, old < size ? old : size) : moved;
    }
    sampling_freeing(block);
    const bool counts = enter();
    return leave(counts, next.realloc(block, size), size, CALLER);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (!ready())
        return ENOMEM;
    const bool counts = enter();
    const int code = next.posix_memalign(block, alignment, size);
    leave(counts, code ? NULL : *block, size, CALLER);
    return code;
}

#define ALIGNED(name, parameters, arguments)                     \
    EXPORTED void *name parameters                               \
    {                                                            \
        if (!ready())                                            \
            return NULL;                                         \
        const bool counts = enter();                             \
        return leave(counts, next.name arguments, size, CALLER); \
    }

ALIGNED(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALIGNED(memalign, (size_t alignment, size_t size), (alignment, size))
ALIGNED(valloc, (size_t size), (size))

/* ---- C++, and jemalloc's own frees ----
 *
 * jemalloc and tcmalloc define operator new without calling malloc. All these functions take up to
 * three words, so one type serves. */

typedef void *Operator(uintptr_t first, uintptr_t second, uintptr_t third);

/* With whether the second argument is an alignment. */
/* clang-format off */
#define NEWS(X) \
    X(_Znwm, false) X(_ZnwmRKSt9nothrow_t, false) \
    X(_Znam, false) X(_ZnamRKSt9nothrow_t, false) \
    X(_ZnwmSt11align_val_t, true) X(_ZnwmSt11align_val_tRKSt9nothrow_t, true) \
    X(_ZnamSt11align_val_t, true) X(_ZnamSt11align_val_tRKSt9nothrow_t, true)

#define DELETES(X) \
    X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) \
    X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) \
    X(_ZdlPvSt11align_val_t) X(_ZdlPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
    X(_ZdaPvSt11align_val_t) X(_ZdaPvmSt11align_val_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t) \
    X(dallocx) X(sdallocx)
/* clang-format on */

static void *plain_new(uintptr_t size, uintptr_t second, uintptr_t third)
{
    (void)second, (void)third;
    return malloc(size);
}

static void *aligned_new(uintptr_t size, uintptr_t alignment, uintptr_t third)
{
    (void)third;
    return memalign(alignment, size);
}

static void *plain_delete(uintptr_t block, uintptr_t second, uintptr_t third)
{
    (void)second, (void)third;
    free((void *)block);
    return NULL;
}

static Operator *find_in(void *handle, const char *name)
{
    Dl_info found, own;
    void *function = handle ? dlsym(handle, name) : NULL;
    const bool is_other = function && dladdr(function, &found) && dladdr(early, &own) &&
                          found.dli_fbase != own.dli_fbase;
    return is_other ? (Operator *)function : NULL;
}

/* A plugin of a C program brings its own C++ library, which RTLD_NEXT does not search. The first
 * plugin stays loaded and serves all, for a tail call does not tell whose it is. */
static Operator *find_for(const void *caller, const char *name)
{
    static void *_Atomic plugin;
    Operator *function = find_in(plugin, name);
    Dl_info calling;
    if (function || !dladdr(caller, &calling))
        return function;
    void *handle = dlopen(calling.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    function = find_in(handle, name);
    if (function && !plugin)
        plugin = handle;
    return function;
}

static __attribute__((noinline)) Operator *find(const char *name, const void *caller,
                                                Operator *plain)
{
    const int saved = errno;
    Operator *function = (Operator *)dlsym(RTLD_NEXT, name);
    if (!function)
        function = find_for(caller, name);
    if (!function)
        dlerror();
    errno = saved;
    return function ? function : plain;
}

#define OPERATOR(name)                    \
    static Operator *_Atomic next_##name; \
    EXPORTED Operator name;               \
    void *name(uintptr_t first, uintptr_t second, uintptr_t third)

/* One form of new may call another, which must leave `is_counted` for the malloc behind it. */
#define NEW(name, is_aligned)                                                          \
    OPERATOR(name)                                                                     \
    {                                                                                  \
        if (!next_##name)                                                              \
            next_##name = find(#name, CALLER, (is_aligned) ? aligned_new : plain_new); \
        if (is_counted || !ready())                                                    \
            return next_##name(first, second, third);                                  \
        is_counted = true;                                                             \
        return leave(true, next_##name(first, second, third), first, CALLER);          \
    }

#define DELETE(name)                                         \
    OPERATOR(name)                                           \
    {                                                        \
        if (!next_##name)                                    \
            next_##name = find(#name, CALLER, plain_delete); \
        sampling_freeing((void *)first);                     \
        return next_##name(first, second, third);            \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier) */
NEWS(NEW)
DELETES(DELETE)
/* NOLINTEND(bugprone-reserved-identifier) */

/* Later, dlsym would wait for any thread that is in dlopen, which may be waiting for the caller. */
static __attribute__((constructor)) void start(void)
{
    const int saved = errno;
    ready();
    is_counted = false;
#define FIND_DELETE(name) next_##name = (Operator *)dlsym(RTLD_NEXT, #name);
#define FIND_NEW(name, is_aligned) FIND_DELETE(name)
    if (dlsym(RTLD_NEXT, "_Znwm")) {
        NEWS(FIND_NEW)
        DELETES(FIND_DELETE)
    }
    while (dlerror()) /* the second call frees the message */
        continue;
    sampling_start();
    errno = saved;
}
