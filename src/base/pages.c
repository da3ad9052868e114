#include "base/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/process_memory.h"

/* Blocks this small stay in memory whatever the budget: most are buffers that are written over and
 * over. */
#define SMALLEST_SPILL ((size_t)16 << 20)

/* About what the code and the libraries keep resident. */
#define PROGRAM_SIZE ((size_t)8 << 20)

enum { BUSY_WATCH_US = 2000, IDLE_WATCH_US = 256000 };

typedef struct Spill {
    struct Spill *next;
    void *block;
    size_t size;
    int fd; /* or -1 for a file that is only read */
} Spill;

static struct {
    pthread_mutex_t lock;
    size_t budget;
    size_t anonymous;
    char *directory;
    Spill *spills;
    Spill *settled; /* still anonymous */
    bool watching;
} pages = { .lock = PTHREAD_MUTEX_INITIALIZER, .budget = SIZE_MAX };

static void lock_pages(void)
{
    pthread_mutex_lock(&pages.lock);
}

static void unlock_pages(void)
{
    pthread_mutex_unlock(&pages.lock);
}

/* A child must not inherit the lock from a thread that it does not have. */
__attribute__((constructor)) static void survive_forks(void)
{
    pthread_atfork(lock_pages, unlock_pages, unlock_pages);
}

void pages_set_budget(size_t bytes, const char *directory)
{
    lock_pages();
    pages.budget = bytes;
    free(pages.directory);
    pages.directory = directory ? alloc_string(directory) : NULL;
    unlock_pages();
}

size_t pages_spare(void)
{
    lock_pages();
    size_t taken = PROGRAM_SIZE + pages.anonymous;
    for (const Spill *spill = pages.spills; spill && !pages.watching; spill = spill->next)
        taken += spill->size;
    const size_t quarter = pages.budget / 4;
    const size_t spare = 3 * quarter - MIN(taken, 2 * quarter);
    unlock_pages();
    return spare;
}

/* Whether the process nears its budget. Files keep an eighth of it even so: with less, they would
 * be faulted in over and over, for little gain. */
static bool is_crowded(ResidentSize resident)
{
    return resident.all > pages.budget / 4 * 3 && resident.of_files > pages.budget / 8;
}

/* Touched pages of a file count as ours until the kernel needs them, which on a shared machine
 * without a hard limit is too late. So hand them back to the page cache in time. Their contents are
 * kept. */
static void *watch_resident_size(void *unused)
{
    for (size_t before = 0, pause = BUSY_WATCH_US;;) {
        ResidentSize resident = { 0 };
        const bool is_known = process_memory_resident(&resident);
        lock_pages();
        pages.watching = pages.spills && is_known;
        const bool go_on = pages.watching;
        if (go_on && resident.all != before && is_crowded(resident))
            for (const Spill *spill = pages.spills; spill; spill = spill->next)
                madvise(spill->block, spill->size, MADV_DONTNEED);
        unlock_pages();
        if (!go_on)
            return unused;
        pause = resident.all == before ? MIN(2 * pause, IDLE_WATCH_US) : BUSY_WATCH_US;
        usleep((useconds_t)pause);
        before = resident.all;
    }
}

static void start_watching(void)
{
    if (pages.watching)
        return;
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_t thread;
    pages.watching = pthread_create(&thread, NULL, watch_resident_size, NULL) == 0;
    if (pages.watching)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

static Spill *add_to(Spill **list, void *block, size_t size, int fd)
{
    Spill *spill = ALLOC(Spill, 1);
    *spill = (Spill){ *list, block, size, fd };
    return *list = spill;
}

static Spill **find_in(Spill **list, const void *block)
{
    while (*list && (*list)->block != block)
        list = &(*list)->next;
    return list;
}

/* NULL if the list does not have the block. The caller frees the result. */
static Spill *take_from(Spill **list, const void *block)
{
    Spill **link = find_in(list, block);
    Spill *spill = *link;
    if (spill)
        *link = spill->next;
    return spill;
}

static void *map_or_remap(void *block, size_t size, size_t new_size, int flags, int fd)
{
    void *grown = block ? mremap(block, size, new_size, MREMAP_MAYMOVE)
                        : mmap(NULL, new_size, PROT_READ | PROT_WRITE, flags, fd, 0);
    return grown == MAP_FAILED ? NULL : grown;
}

static void *grow_anonymous(void *block, size_t size, size_t new_size, Error *error)
{
    void *grown = map_or_remap(block, size, new_size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!grown) {
        fail(error, "out of memory; a lower --memory keeps more of a trace on disk");
        return NULL;
    }
    madvise(grown, new_size, MADV_HUGEPAGE);
    pages.anonymous += new_size - size;
    return grown;
}

static void *cannot_spill(const char *cause, Error *error)
{
    fail(error, "cannot keep the trace on disk (%s); use --cache-dir or a higher --memory", cause);
    return NULL;
}

/* The space is claimed now, because a full disk would later be a SIGBUS. */
static void *grow_spill(Spill *spill, size_t new_size, Error *error)
{
    const int cause =
        posix_fallocate(spill->fd, (off_t)spill->size, (off_t)(new_size - spill->size));
    if (cause)
        return cannot_spill(strerror(cause), error);
    void *grown = map_or_remap(spill->block, spill->size, new_size, MAP_SHARED, spill->fd);
    if (!grown)
        return cannot_spill(strerror(errno), error);
    spill->block = grown;
    spill->size = new_size;
    return grown;
}

/* A nameless file with these bytes, or -1. */
static int copy_to_disk(const void *block, size_t size, Error *error)
{
    const bool usable = pages.directory && file_make_directories(pages.directory, error);
    int fd = usable ? file_temporary(pages.directory, error) : -1;
    if (fd < 0)
        fd = file_temporary(NULL, error);
    if (fd < 0) {
        cannot_spill(error->message, error);
    } else if (!file_write(fd, block, size)) {
        cannot_spill(strerror(errno), error);
        close(fd);
        fd = -1;
    }
    return fd;
}

static void *begin_spill(void *block, size_t size, size_t new_size, Error *error)
{
    const int fd = copy_to_disk(block, size, error);
    if (fd < 0)
        return NULL;
    if (block)
        munmap(block, size);
    pages.anonymous -= size;

    Spill *spill = add_to(&pages.spills, NULL, 0, fd);
    start_watching();
    return grow_spill(spill, new_size, error);
}

/* Other threads may be reading the block: the new mapping replaces the old one in one step. */
static bool spill_largest_settled(Error *error)
{
    const Spill *largest = pages.settled;
    for (const Spill *other = largest; other; other = other->next)
        largest = other->size > largest->size ? other : largest;
    void *block = largest->block;
    const size_t size = largest->size;
    const int fd = copy_to_disk(block, size, error);
    if (fd < 0)
        return false;
    if (mmap(block, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
        return cannot_spill(strerror(errno), error);
    free(take_from(&pages.settled, block));
    pages.anonymous -= size;
    add_to(&pages.spills, block, size, fd);
    start_watching();
    return true;
}

/* The block stays in memory if all such blocks together can be kept within `share`. */
static void *grow_within(size_t share, void *block, size_t size, size_t new_size, Error *error)
{
    while (pages.settled && pages.anonymous + (new_size - size) > share)
        if (!spill_largest_settled(error))
            return NULL;
    const bool stays = new_size < MIN(SMALLEST_SPILL, pages.budget / 16) ||
                       pages.anonymous + (new_size - size) <= share;
    return stays ? grow_anonymous(block, size, new_size, error)
                 : begin_spill(block, size, new_size, error);
}

/* Large blocks may take half of the budget, and an eighth more if they are probed. The rest is for
 * the heap and for the spilled pages that are in use. */
static void *grow(void *block, size_t size, size_t new_size, bool is_probed)
{
    Error error;
    lock_pages();
    free(take_from(&pages.settled, block));
    Spill *spill = block ? *find_in(&pages.spills, block) : NULL;
    const size_t share = pages.budget / 8 * (is_probed ? 5 : 4);
    void *grown = spill ? grow_spill(spill, new_size, &error)
                        : grow_within(share, block, size, new_size, &error);
    unlock_pages();
    if (!grown)
        exhausted("%s", error.message);
    return grown;
}

void *pages_grow(void *block, size_t size, size_t new_size)
{
    return grow(block, size, new_size, false);
}

void *pages_new_probed(size_t size)
{
    return grow(NULL, 0, size, true);
}

void pages_settle(void *block, size_t size)
{
    lock_pages();
    if (!*find_in(&pages.spills, block) && !*find_in(&pages.settled, block))
        add_to(&pages.settled, block, size, -1);
    unlock_pages();
}

void *pages_map(int fd, size_t size)
{
    void *block = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (block == MAP_FAILED)
        return NULL;
    lock_pages();
    add_to(&pages.spills, block, size, -1);
    if (size > pages.budget / 2)
        start_watching();
    unlock_pages();
    return block;
}

void pages_discard(void *bytes, size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)bytes % page;
    if (size >= skipped + page)
        madvise((char *)bytes + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}

void pages_free(void *block, size_t size)
{
    lock_pages();
    free(take_from(&pages.settled, block));
    Spill *spill = take_from(&pages.spills, block);
    if (!spill)
        pages.anonymous -= size;
    unlock_pages();

    munmap(block, size);
    if (spill && spill->fd >= 0)
        close(spill->fd);
    free(spill);
}
