#include "base/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

/* Blocks this small stay in memory whatever the budget: they are tables that are probed at random,
 * or buffers that are written over and over. */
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

/* The number that is word `index` of a small file, or SIZE_MAX. */
static size_t number_in_file(const char *path, unsigned index)
{
    char bytes[128];
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return SIZE_MAX;
    const ssize_t size = read(fd, bytes, sizeof bytes);
    close(fd);

    Text rest = text_trim((Text){ bytes, size > 0 ? (size_t)size : 0 });
    while (index--)
        text_word(&rest);
    int64_t value;
    return text_to_int(text_word(&rest), &value) && value >= 0 ? (size_t)value : SIZE_MAX;
}

/* The tightest limit on a cgroup and its ancestors. */
static size_t cgroup_limit(const char *mount, Text group, const char *file)
{
    size_t limit = SIZE_MAX;
    for (;;) {
        char *path = alloc_printf("%s%.*s/%s", mount, TEXT_ARG(group), file);
        const size_t here = number_in_file(path, 0);
        free(path);
        limit = MIN(limit, here);
        const size_t slash = text_find_last(group, '/');
        if (slash == TEXT_NOT_FOUND)
            return limit;
        group = text_head(group, slash);
    }
}

static size_t cgroup_allowance(void)
{
    size_t allowance = SIZE_MAX;
    Buffer groups = { 0 };
    Error error;
    file_read("/proc/self/cgroup", 1 << 16, &groups, &error);
    for (Text rest = buffer_text(&groups); rest.size;) {
        Text group = text_split(&rest, '\n');
        text_split(&group, ':');
        const Text controllers = text_split(&group, ':');
        size_t limit = SIZE_MAX;
        if (!controllers.size)
            limit = cgroup_limit("/sys/fs/cgroup", group, "memory.max");
        else if (text_is(controllers, "memory"))
            limit = cgroup_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
        allowance = MIN(allowance, limit);
    }
    buffer_free(&groups);
    return allowance;
}

size_t pages_allowance(void)
{
    size_t allowance = cgroup_allowance();
    const uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    if (physical < allowance)
        allowance = (size_t)physical;
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur < allowance)
        allowance = (size_t)limit.rlim_cur;
    return allowance;
}

/* Touched pages of a file count as ours until the kernel needs them, which on a shared machine
 * without a hard limit is too late. So hand them back to the page cache whenever the process nears
 * its budget. Their contents are kept. */
static void *watch_resident_size(void *unused)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t before = 0, pause = BUSY_WATCH_US;;) {
        const size_t resident = number_in_file("/proc/self/statm", 1);
        lock_pages();
        pages.watching = pages.spills && resident != SIZE_MAX;
        const bool go_on = pages.watching;
        if (go_on && resident != before && resident > pages.budget / page / 4 * 3)
            for (const Spill *spill = pages.spills; spill; spill = spill->next)
                madvise(spill->block, spill->size, MADV_DONTNEED);
        unlock_pages();
        if (!go_on)
            return unused;
        pause = resident == before ? MIN(2 * pause, IDLE_WATCH_US) : BUSY_WATCH_US;
        usleep((useconds_t)pause);
        before = resident;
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

static Spill *add_spill(void *block, size_t size, int fd)
{
    Spill *spill = ALLOC(Spill, 1);
    *spill = (Spill){ pages.spills, block, size, fd };
    return pages.spills = spill;
}

static Spill **find_spill(const void *block)
{
    Spill **link = &pages.spills;
    while (*link && (*link)->block != block)
        link = &(*link)->next;
    return link;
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

static void *begin_spill(void *block, size_t size, size_t new_size, Error *error)
{
    const bool usable = pages.directory && file_make_directories(pages.directory, error);
    int fd = usable ? file_temporary(pages.directory, error) : -1;
    if (fd < 0)
        fd = file_temporary(NULL, error);
    if (fd < 0)
        return cannot_spill(error->message, error);
    if (!file_write(fd, block, size))
        return cannot_spill(strerror(errno), error);
    if (block)
        munmap(block, size);
    pages.anonymous -= size;

    Spill *spill = add_spill(NULL, 0, fd);
    start_watching();
    return grow_spill(spill, new_size, error);
}

/* Large blocks may take half of the budget. The rest is for the heap and for the spilled pages that
 * are in use. */
static bool must_spill(size_t size, size_t new_size)
{
    return new_size >= MIN(SMALLEST_SPILL, pages.budget / 16) &&
           pages.anonymous + (new_size - size) > pages.budget / 2;
}

void *pages_grow(void *block, size_t size, size_t new_size)
{
    Error error;
    lock_pages();
    Spill *spill = block ? *find_spill(block) : NULL;
    void *grown = spill                        ? grow_spill(spill, new_size, &error)
                  : must_spill(size, new_size) ? begin_spill(block, size, new_size, &error)
                                               : grow_anonymous(block, size, new_size, &error);
    unlock_pages();
    if (!grown)
        exhausted("%s", error.message);
    return grown;
}

void *pages_map(int fd, size_t size)
{
    void *block = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (block == MAP_FAILED)
        return NULL;
    lock_pages();
    add_spill(block, size, -1);
    if (size > pages.budget / 2)
        start_watching();
    unlock_pages();
    return block;
}

void pages_free(void *block, size_t size)
{
    lock_pages();
    Spill **link = find_spill(block);
    Spill *spill = *link;
    if (spill)
        *link = spill->next;
    else
        pages.anonymous -= size;
    unlock_pages();

    munmap(block, size);
    if (spill && spill->fd >= 0)
        close(spill->fd);
    free(spill);
}
