/* Quotas are read from the unified hierarchy only. */
#include "record/cpu_allowance.h"

#include "base/alloc.h"
#include "record/host.h"

static Text group_of(Buffer *file, pid_t pid)
{
    for (Text lines = host_read(file, "/proc/%d/cgroup", pid); lines.size;) {
        const Text line = text_split(&lines, '\n');
        if (text_starts(line, "0::/"))
            return text_from(line, strlen("0::"));
    }
    return TEXT("/");
}

/* The least of the group and those above it, in whole CPUs. */
static uint32_t quota_of(pid_t pid)
{
    Buffer groups = { 0 }, file = { 0 };
    int64_t least = UINT32_MAX;
    for (Text group = group_of(&groups, pid);;
         group = text_head(group, text_find_last(group, '/'))) {
        Text limit = text_trim(host_read(&file, "/sys/fs/cgroup%.*s/cpu.max", TEXT_ARG(group)));
        int64_t time, period;
        if (text_to_int(text_word(&limit), &time) && text_to_int(text_word(&limit), &period) &&
            time > 0 && period > 0)
            least = MIN(least, (time - 1) / period + 1);
        if (!group.size)
            break;
    }
    buffer_free(&groups);
    buffer_free(&file);
    return (uint32_t)least;
}

uint32_t cpu_allowance_add(CpuAllowance *allowance, pid_t pid)
{
    cpu_set_t own;
    if (sched_getaffinity(pid, sizeof own, &own) == 0) {
        CPU_OR(&allowance->cpus, &allowance->cpus, &own);
        allowance->quota = allowance->quota ? allowance->quota : quota_of(pid);
    }
    return MIN((uint32_t)CPU_COUNT(&allowance->cpus), allowance->quota);
}
