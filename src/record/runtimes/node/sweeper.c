/* No record tells when an isolate makes its log, but it maps memory for code at about that time. So
 * a directory is swept after that, with ever longer pauses. */
#include "record/runtimes/node/sweeper.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "record/host.h"
#include "record/mapped_file.h"
#include "record/runtimes/node/code_log.h"
#include "record/runtimes/node/options.h"
#include "symbols/jit.h"

enum { MILLISECOND = 1000 * 1000, LONGEST_PAUSE = 2000 };

struct SweptProcess {
    pid_t pid, inner_pid; /* the second is 0 until it makes code */
    NodeLitter litter;
    bool is_unfit;       /* the options are yet to be withdrawn */
    bool has_new_thread; /* since it last mapped code */
    DIR *folder;
    int pause; /* 0 if nothing is due */
    int64_t due;
};

static SweptProcess *find_process(const Sweeper *sweeper, pid_t pid)
{
    for (size_t i = 0; i < sweeper->processes.count; i++)
        if (sweeper->processes.at[i].pid == pid)
            return &sweeper->processes.at[i];
    return NULL;
}

static SweptProcess *reach_process(Sweeper *sweeper, pid_t pid)
{
    if (!find_process(sweeper, pid))
        column_push(&sweeper->processes, (SweptProcess){ .pid = pid, .has_new_thread = true });
    return find_process(sweeper, pid);
}

/* Other runtimes write dumps of the same name. */
static bool is_dump_of_v8(DIR *folder, const char *name)
{
    char header[JITDUMP_HEADER_SIZE];
    const int fd = openat(dirfd(folder), name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_whole = read(fd, header, sizeof header) == sizeof header;
    close(fd);
    return is_whole && code_log_is_of_v8((Text){ header, sizeof header });
}

static void sweep(const SweptProcess *process)
{
    if (!process->folder)
        return;
    char dump[32], log_end[32];
    snprintf(dump, sizeof dump, "jit-%d.dump", process->inner_pid);
    snprintf(log_end, sizeof log_end, "-%d-v8.log", process->inner_pid);
    if (is_dump_of_v8(process->folder, dump))
        unlinkat(dirfd(process->folder), dump, 0);
    rewinddir(process->folder);
    for (struct dirent *entry;
         process->litter.has_isolate_logs && (entry = readdir(process->folder));)
        if (text_starts(text_of(entry->d_name), "isolate-") &&
            text_ends(text_of(entry->d_name), log_end))
            unlinkat(dirfd(process->folder), entry->d_name, 0);
}

static void leave_folder(SweptProcess *process)
{
    sweep(process);
    if (process->folder)
        closedir(process->folder);
    process->folder = NULL;
}

/* `fallback` serves if the process has ended. */
static void begin_sweeping(SweptProcess *process, Text fallback)
{
    if (!process->inner_pid) {
        const pid_t inner = (pid_t)jit_inner_pid((uint64_t)process->pid);
        process->inner_pid = inner ? inner : process->pid;
        process->litter = node_litter(process->pid);
    }
    if (!process->litter.has_dump)
        return;
    char *path = alloc_printf("/proc/%d/cwd", process->pid);
    char *other = alloc_printf("%.*s/", TEXT_ARG(fallback));
    DIR *folder = opendir(path);
    folder = folder || !fallback.size ? folder : opendir(other);
    free(path);
    free(other);
    if (folder) {
        leave_folder(process);
        process->folder = folder;
    }
    process->pause = 1;
    process->due = 0;
}

static void remove_process(Sweeper *sweeper, SweptProcess *process)
{
    leave_folder(process);
    *process = sweeper->processes.at[--sweeper->processes.count];
}

static void see_dump(Sweeper *sweeper, const MapRecord *map)
{
    Buffer no_id = { 0 };
    const int fd = sweeper->holds_dumps ? mapped_file_open(map, &no_id) : -1;
    buffer_free(&no_id);
    pthread_mutex_lock(&sweeper->lock);
    if (fd >= 0 && map_intern(&sweeper->dumps, map->inode, 0, (size_t)fd) != (uint32_t)fd)
        close(fd);
    pthread_mutex_unlock(&sweeper->lock);
    begin_sweeping(reach_process(sweeper, map->pid), text_directory(map->path));
}

static bool refuses(Sweeper *sweeper, const MapRecord *map)
{
    if (map_get(&sweeper->refuses, map->inode, 0) == NO_ID)
        map_put(&sweeper->refuses, map->inode, 0, node_refuses_options(map->path.at));
    return map_get(&sweeper->refuses, map->inode, 0);
}

/* One that was running before this sweeper began is known only by its program. */
static void see_generated_code(Sweeper *sweeper, pid_t pid)
{
    SweptProcess *process = find_process(sweeper, pid);
    if (!process && !sweeper->holds_dumps) {
        char *link = alloc_printf("/proc/%d/exe", pid), *program = file_real_path(link);
        process = node_is_named(text_of(program)) ? reach_process(sweeper, pid) : NULL;
        free(program);
        free(link);
    }
    if (process && process->has_new_thread) {
        process->has_new_thread = false;
        begin_sweeping(process, TEXT(""));
    }
}

static void see_map(Sweeper *sweeper, const MapRecord *map)
{
    if (perf_path_is_anonymous(map->path))
        see_generated_code(sweeper, map->pid);
    else if (code_log_is_named(map->path))
        see_dump(sweeper, map);
    else if ((node_is_named(map->path) && !node_can_write_log(map->pid)) || refuses(sweeper, map))
        reach_process(sweeper, map->pid)->is_unfit = true;
    else if (node_is_named(map->path))
        reach_process(sweeper, map->pid);
    SweptProcess *process = find_process(sweeper, map->pid);
    if (process && process->is_unfit)
        process->is_unfit = !node_options_withdraw(map->pid);
}

void sweeper_see(Sweeper *sweeper, const PerfRecord *record)
{
    MapRecord map;
    if (map_record_read(&map, record)) {
        see_map(sweeper, &map);
    } else if (record->type == RECORD_FORK || record->type == RECORD_EXIT) {
        const TaskRecord task = task_record_read(record);
        SweptProcess *process = find_process(sweeper, task.pid);
        if (process && record->type == RECORD_FORK)
            process->has_new_thread = true;
        else if (process && task.tid == task.pid)
            remove_process(sweeper, process);
    }
}

int sweeper_work(Sweeper *sweeper)
{
    const int64_t now = host_now();
    int64_t next = INT64_MAX;
    for (size_t i = sweeper->processes.count; i-- > 0;) {
        SweptProcess *process = &sweeper->processes.at[i];
        const bool was_due = process->pause && process->due <= now;
        if (was_due) {
            sweep(process);
            process->due = now + (int64_t)process->pause * MILLISECOND;
            process->pause = process->pause > LONGEST_PAUSE ? 0 : 2 * process->pause;
        }
        next = process->pause ? MIN(next, process->due) : next;
        /* Its exit may have been seen first, in the buffer of another CPU. */
        if (was_due && getpgid(process->pid) < 0)
            remove_process(sweeper, process);
    }
    return next == INT64_MAX ? -1 : (int)((next - now) / MILLISECOND) + 1;
}

int sweeper_take_dump(Sweeper *sweeper, uint64_t inode)
{
    pthread_mutex_lock(&sweeper->lock);
    const uint32_t fd = map_remove(&sweeper->dumps, inode, 0);
    pthread_mutex_unlock(&sweeper->lock);
    return fd == NO_ID ? -1 : (int)fd;
}

void sweeper_close(Sweeper *sweeper)
{
    while (sweeper->processes.count)
        remove_process(sweeper, column_last(&sweeper->processes));
    for (size_t i = 0; i < sweeper->dumps.slots.count; i++)
        if (sweeper->dumps.slots.at[i].inverted)
            close((int)~sweeper->dumps.slots.at[i].inverted);
    column_free(&sweeper->processes);
    map_free(&sweeper->dumps);
    map_free(&sweeper->refuses);
}
