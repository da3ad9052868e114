/* Reads /proc and /sys. */
#include "record/host.h"

#include <time.h>
#include <unistd.h>

#include "base/file.h"

Text host_read(Buffer *buffer, const char *format, ...)
{
    Buffer path = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&path, format, arguments);
    va_end(arguments);

    Error ignored;
    buffer_cut(buffer, 0);
    file_read(buffer_string(&path), SIZE_MAX, buffer, &ignored);
    buffer_free(&path);
    return buffer_text(buffer);
}

int64_t host_setting(const char *name, int64_t fallback)
{
    Buffer buffer = { 0 };
    int64_t value;
    if (!text_to_int(text_trim(host_read(&buffer, "/proc/sys/kernel/%s", name)), &value))
        value = fallback;
    buffer_free(&buffer);
    return value;
}

int64_t host_status(pid_t pid, const char *key)
{
    Buffer buffer = { 0 };
    int64_t value = -1;
    for (Text lines = host_read(&buffer, "/proc/%d/status", pid); lines.size;) {
        Text line = text_split(&lines, '\n');
        if (text_is(text_split(&line, ':'), key) && !text_to_int(text_word(&line), &value))
            value = -1;
    }
    buffer_free(&buffer);
    return value;
}

NumberList host_online_cpus(void)
{
    NumberList cpus = { 0 };
    Buffer buffer = { 0 };
    for (Text ranges = text_trim(host_read(&buffer, "/sys/devices/system/cpu/online"));
         ranges.size;) {
        Text range = text_split(&ranges, ',');
        int64_t first, last;
        if (!text_to_int(text_split(&range, '-'), &first))
            break;
        if (!text_to_int(range, &last))
            last = first;
        for (int64_t cpu = first; cpu <= last; cpu++)
            column_push(&cpus, (int)cpu);
    }
    buffer_free(&buffer);
    const long count = cpus.count ? 0 : sysconf(_SC_NPROCESSORS_CONF);
    for (int cpu = 0; cpu < count; cpu++)
        column_push(&cpus, cpu);
    return cpus;
}

NumberList host_threads(pid_t pid)
{
    Buffer directory = { 0 };
    buffer_printf(&directory, "/proc/%d/task", pid);
    PathList paths = { 0 };
    Error ignored;
    file_list(buffer_string(&directory), &paths, &ignored);

    NumberList threads = { 0 };
    int64_t tid;
    for (size_t i = 0; i < paths.count; i++)
        if (text_to_int(text_base_name(text_of(paths.at[i])), &tid))
            column_push(&threads, (int)tid);
    path_list_free(&paths);
    buffer_free(&directory);
    return threads;
}

int64_t host_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}
