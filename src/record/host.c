/* Reads /proc and /sys. */
#include "record/host.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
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

static NumberList numbered_entries(const char *directory)
{
    PathList paths = { 0 };
    Error ignored;
    file_list(directory, &paths, &ignored);

    NumberList numbers = { 0 };
    int64_t number;
    for (size_t i = 0; i < paths.count; i++)
        if (text_to_int(text_base_name(text_of(paths.at[i])), &number))
            column_push(&numbers, (int)number);
    path_list_free(&paths);
    return numbers;
}

NumberList host_threads(pid_t pid)
{
    char *directory = alloc_printf("/proc/%d/task", pid);
    const NumberList threads = numbered_entries(directory);
    free(directory);
    return threads;
}

NumberList host_family(const NumberList *named)
{
    NumberList all = numbered_entries("/proc"), parents = { 0 }, family = { 0 };
    for (size_t i = 0; i < all.count; i++) {
        bool may_join = all.at[i] != getpid();
        for (size_t k = 0; k < named->count; k++)
            may_join &= all.at[i] != named->at[k];
        column_push(&parents, may_join ? (int)host_status(all.at[i], "PPid") : -1);
    }
    column_append(&family, named->at, named->count);
    for (size_t member = 0; member < family.count; member++)
        for (size_t i = 0; i < all.count; i++)
            if (parents.at[i] == family.at[member])
                column_push(&family, all.at[i]);
    column_free(&all);
    column_free(&parents);
    return family;
}

int64_t host_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

bool host_start_thread(pthread_t *thread, void *(*run)(void *), void *context, Error *error)
{
    sigset_t all, old;
    sigfillset(&all);
    sigdelset(&all, SIGBUS); /* it is the thread's own, if a mapped binary shrinks */
    pthread_sigmask(SIG_SETMASK, &all, &old);
    const int code = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return !code || fail(error, "cannot start a thread: %s", strerror(code));
}

int host_hurry(void)
{
    const int niceness = getpriority(PRIO_PROCESS, 0);
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);
    return niceness;
}

/* Anyone may ask for a short time slice,
 * which since Linux 6.12 lets a thread that wakes go first. */
void host_hurry_most(void)
{
    enum { SHORTEST_SLICE = 100 * 1000 };
    const struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attr = { sizeof attr, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
               .runtime = SHORTEST_SLICE };
    syscall(SYS_sched_setattr, 0, &attr, 0);
    host_hurry();
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
    prctl(PR_SET_TIMERSLACK, 1);
}
