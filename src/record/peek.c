/* The thread may wake at any moment. What was read counts only if the thread was off the CPU before
 * and after, and has not been switched in between. */
#include "record/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "record/host.h"

/* Unlike host_read, it keeps errno. The kernel prints such a file whole on the first read. */
static bool read_task_file(Buffer *text, pid_t pid, pid_t tid, const char *name)
{
    char path[64], bytes[4096];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    buffer_cut(text, 0);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size;
    do {
        size = read(fd, bytes, sizeof bytes);
        buffer_add(text, (Text){ bytes, (size_t)MAX(size, 0) });
    } while (size == sizeof bytes);
    const int code = errno;
    close(fd);
    errno = code;
    return size >= 0;
}

typedef struct {
    char state;      /* 0 if the thread has ended */
    bool has_memory; /* without any, as it exits, its files belong to root */
    int64_t switches;
} Status;

static Status read_status(pid_t pid, pid_t tid)
{
    Buffer file = { 0 };
    Status status = { 0 };
    read_task_file(&file, pid, tid, "status");
    for (Text lines = buffer_text(&file); lines.size;) {
        Text line = text_split(&lines, '\n');
        const Text key = text_split(&line, ':'), value = text_word(&line);
        int64_t count;
        if (text_is(key, "State") && value.size && !text_is_among(value, "Z X"))
            status.state = value.at[0];
        else if (text_is(key, "VmSize"))
            status.has_memory = true;
        else if (text_ends(key, "ctxt_switches") && text_to_int(value, &count))
            status.switches += count;
    }
    buffer_free(&file);
    return status;
}

/* "running", or "-1 SP PC" outside a system call, or its number, six arguments, SP and PC. */
bool peek_call(Peek *peek, pid_t pid, pid_t tid)
{
    Buffer file = { 0 };
    Whereabouts *where = &peek->where;
    where->is_denied =
        !read_task_file(&file, pid, tid, "syscall") && (errno == EPERM || errno == EACCES);
    Text line = text_trim(buffer_text(&file));
    bool is_valid = text_to_int(text_word(&line), &where->call);
    for (size_t i = 0; is_valid && where->call >= 0 && i < CALL_ARGUMENTS; i++)
        is_valid = text_to_hex(text_word(&line), &where->arguments[i]);
    is_valid = is_valid && text_to_hex(text_word(&line), &peek->sp) &&
               text_to_hex(text_word(&line), &peek->pc);
    buffer_free(&file);
    return is_valid;
}

void peek_memory(pid_t tid, uint64_t address, size_t size, Buffer *bytes)
{
    enum { STEP = 32 << 10 };
    char part[STEP];
    for (size_t done = 0; done < size; done += STEP) {
        const struct iovec here = { part, MIN(size - done, STEP) };
        const struct iovec there = { (void *)(uintptr_t)(address + done), here.iov_len };
        const ssize_t count = process_vm_readv(tid, &here, 1, &there, 1, 0);
        buffer_add(bytes, (Text){ part, (size_t)MAX(count, 0) });
        if (count < STEP)
            break;
    }
}

static void read_channel(Whereabouts *where, pid_t pid, pid_t tid)
{
    Buffer name = { 0 };
    read_task_file(&name, pid, tid, "wchan");
    snprintf(where->channel, sizeof where->channel, "%s", buffer_string(&name));
    buffer_free(&name);
}

static void keep_only_state(Peek *peek, char state, bool is_denied)
{
    peek->where = (Whereabouts){ .state = state, .is_denied = is_denied, .call = NO_CALL };
    peek->sp = peek->pc = 0;
    buffer_cut(&peek->stack, 0);
    buffer_cut(&peek->kernel, 0);
}

bool peek_thread(Peek *peek, pid_t pid, pid_t tid, size_t stack_limit, bool with_kernel)
{
    const Status before = read_status(pid, tid);
    peek->time = host_now();
    peek->switches = before.switches;
    keep_only_state(peek, before.state, false);
    if (!before.state || before.state == 'R')
        return before.state;

    const bool is_off_cpu = peek_call(peek, pid, tid), is_denied = peek->where.is_denied;
    peek->time = host_now();
    if (is_off_cpu) {
        peek_memory(tid, peek->sp, stack_limit, &peek->stack);
        if (with_kernel)
            read_task_file(&peek->kernel, pid, tid, "stack");
    } else {
        keep_only_state(peek, before.state, is_denied);
    }
    if (before.state == 'D')
        read_channel(&peek->where, pid, tid);
    Peek again = { 0 };
    const bool has_stayed = is_denied || (is_off_cpu && peek_call(&again, pid, tid));
    const Status after = read_status(pid, tid);
    if (!has_stayed || after.state != before.state || after.switches != before.switches)
        keep_only_state(peek, 'R', false);
    peek->where.is_denied &= after.has_memory;
    return after.state;
}

void peek_free(Peek *peek)
{
    buffer_free(&peek->stack);
    buffer_free(&peek->kernel);
}
