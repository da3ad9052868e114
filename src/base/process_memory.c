#include "base/process_memory.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

/* Reads the first `count` numbers of a small file. */
static bool read_numbers(const char *path, int64_t *numbers, size_t count)
{
    char bytes[128];
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const ssize_t size = read(fd, bytes, sizeof bytes);
    close(fd);

    Text rest = text_trim((Text){ bytes, size > 0 ? (size_t)size : 0 });
    for (size_t i = 0; i < count; i++)
        if (!text_to_int(text_word(&rest), &numbers[i]) || numbers[i] < 0)
            return false;
    return true;
}

static size_t number_in_file(const char *path)
{
    int64_t number;
    return read_numbers(path, &number, 1) ? (size_t)number : SIZE_MAX;
}

/* The tightest limit on a cgroup and its ancestors. */
static size_t cgroup_limit(const char *mount, Text group, const char *file)
{
    size_t limit = SIZE_MAX;
    for (;;) {
        char *path = alloc_printf("%s%.*s/%s", mount, TEXT_ARG(group), file);
        const size_t here = number_in_file(path);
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

size_t process_memory_allowance(void)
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

bool process_memory_resident(ResidentSize *size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    int64_t pages[3];
    if (!read_numbers("/proc/self/statm", pages, COUNT_OF(pages)))
        return false;
    *size = (ResidentSize){ (size_t)pages[1] * page, (size_t)pages[2] * page };
    return true;
}
