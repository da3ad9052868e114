/* At exit, searches the program's memory for pointers into the sampled blocks. A block that no word
 * points into is lost. Freed memory and other lost blocks are searched too, so this errs towards
 * silence. The kernel does the reading, since other threads may still unmap memory. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/preload/preload.h"

enum {
    LEAST_BYTES = 1 << 20, /* fewer are not worth the search */
    PATIENCE = 1000000000, /* nanoseconds, after which it is given up */
    GRAIN_LOG = 12,
    GRAINS = 1 << 23,
    PAGES_A_READ = 512,
    LARGEST_PAGE = 64 << 10,
    ADDRESS_BITS = 48, /* higher ones may hold a tag */
};

typedef struct {
    int64_t deadline;
    int pages_fd, memory_fd;
    size_t page_size, count;
    Span own; /* the library's table, which points to them all */
    Span blocks[MOST_BLOCKS];
    bool is_seen[MOST_BLOCKS];
    uint8_t grains[GRAINS / 8]; /* a bit for each that may have a block */
    uint64_t entries[PAGES_A_READ];
    uint64_t words[LARGEST_PAGE / sizeof(uint64_t)];
    char maps[8 << 20];
} Search;

/* Shell's, since qsort allocates. */
static void sort_blocks(Span *blocks, size_t count)
{
    for (size_t gap = count; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 11;
        for (size_t i = gap; i < count; i++) {
            const Span moved = blocks[i];
            size_t at = i;
            for (; at >= gap && blocks[at - gap].start > moved.start; at -= gap)
                blocks[at] = blocks[at - gap];
            blocks[at] = moved;
        }
    }
}

static void mark_grains(Search *search, Span block)
{
    const uintptr_t first = block.start >> GRAIN_LOG, last = block.end >> GRAIN_LOG;
    for (uintptr_t grain = first; grain <= last && grain - first < GRAINS; grain++)
        search->grains[grain % GRAINS / 8] |= (uint8_t)(1 << grain % 8);
}

static void see_word(Search *search, uint64_t word)
{
    const uint64_t address = word & ((UINT64_C(1) << ADDRESS_BITS) - 1);
    const uint64_t grain = address >> GRAIN_LOG;
    if (!(search->grains[grain % GRAINS / 8] & 1 << grain % 8))
        return;
    size_t low = 0;
    for (size_t high = search->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (search->blocks[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && address <= search->blocks[low - 1].end)
        search->is_seen[low - 1] = true;
}

static void search_page(Search *search, uintptr_t page)
{
    if (page - (uintptr_t)search < sizeof *search ||
        (page >= search->own.start && page < search->own.end))
        return;
    const long size =
        syscall(SYS_pread64, search->memory_fd, search->words, search->page_size, page);
    for (long i = 0; i < size / (long)sizeof(uint64_t); i++)
        see_word(search, search->words[i]);
}

/* A page that is neither in memory nor swapped out was never written. */
static bool search_map(Search *search, Span map)
{
    enum { PRESENT_OR_SWAPPED = 62 };
    for (uintptr_t page = map.start; page < map.end;) {
        const long size = syscall(SYS_pread64, search->pages_fd, search->entries,
                                  sizeof search->entries, page / search->page_size * 8);
        if (size < 8 || sender_now() > search->deadline)
            return false;
        for (long i = 0; i < size / 8 && page < map.end; i++, page += search->page_size)
            if (search->entries[i] >> PRESENT_OR_SWAPPED)
                search_page(search, page);
    }
    return true;
}

/* Also passes the character after it. */
static uintptr_t take_hex(const char **text)
{
    uintptr_t number = 0;
    for (char c; (c = *(*text)++) >= '0';)
        number = number * 16 + (uintptr_t)(c <= '9' ? c - '0' : c - 'a' + 10);
    return number;
}

static int open_own(const char *path)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

static bool read_maps(Search *search)
{
    const int fd = open_own("/proc/thread-self/maps");
    size_t size = 0;
    long more;
    while ((more = syscall(SYS_read, fd, search->maps + size, sizeof search->maps - 1 - size)) > 0)
        size += (size_t)more;
    syscall(SYS_close, fd);
    return !more && size && size < sizeof search->maps - 1;
}

static bool search_memory(Search *search)
{
    search->pages_fd = open_own("/proc/thread-self/pagemap");
    search->memory_fd = open_own("/proc/thread-self/mem");
    bool is_whole = search->pages_fd >= 0 && search->memory_fd >= 0 && read_maps(search);
    for (const char *line = search->maps; is_whole && *line; line += *line == '\n') {
        Span map = { .start = take_hex(&line) };
        map.end = take_hex(&line);
        if (line[1] == 'w' && line[3] == 'p')
            is_whole = search_map(search, map);
        line = strchrnul(line, '\n');
    }
    syscall(SYS_close, search->pages_fd);
    syscall(SYS_close, search->memory_fd);
    return is_whole;
}

static void report_lost(Search *search)
{
    search->deadline = sender_now() + PATIENCE;
    search->page_size = getauxval(AT_PAGESZ);
    search->count = sampling_list_blocks(search->blocks, &search->own);
    sort_blocks(search->blocks, search->count);
    for (size_t i = 0; i < search->count; i++)
        mark_grains(search, search->blocks[i]);
    if (!search_memory(search))
        return;
    for (size_t i = 0; i < search->count; i++)
        if (!search->is_seen[i])
            sender_send((Message){ .variant = HEAP_NOTE_LOST, .address = search->blocks[i].start });
}

static __attribute__((destructor)) void find_lost_blocks(void)
{
    const int saved = errno;
    if (sampling_bytes_in_use() >= LEAST_BYTES && sender_is_open()) {
        Search *search = mmap(NULL, sizeof *search, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (search != MAP_FAILED) {
            report_lost(search);
            munmap(search, sizeof *search);
        }
    }
    errno = saved;
}
