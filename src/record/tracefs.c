/* Closing the last event of a tracepoint waits until no CPU can be inside it, which takes some
 * 50 ms. So one more event is held for each, and closed where nobody waits. */
#include "record/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"

/* Each of these gives a descriptor of the root, or -1. */

static int open_mounted(const char *path)
{
    const int root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statfs status;
    if (root < 0 || (fstatfs(root, &status) == 0 && status.f_type == TRACEFS_MAGIC))
        return root;
    close(root);
    return -1;
}

static int mount_detached(void)
{
    const int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    const bool exists = syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0;
    const int root =
        exists ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY) : -1;
    close(context);
    return root;
}

static bool explain_absence(Error *error)
{
    Buffer known = { 0 };
    const bool exists =
        text_find(host_read(&known, "/proc/filesystems"), "\ttracefs\n") != TEXT_NOT_FOUND;
    buffer_free(&known);
    if (!exists)
        return fail(error, "this kernel has no tracepoints (CONFIG_FTRACE)");
    if (geteuid())
        return fail(error, "the tracepoints in /sys/kernel/tracing may not be read: "
                           "record with sudo");
    return fail(error, "tracefs is not mounted at /sys/kernel/tracing, and may not be: start the "
                       "container with -v /sys/kernel/tracing:/sys/kernel/tracing:ro");
}

bool tracefs_open(Tracefs *tracefs, Error *error)
{
    int root = open_mounted("/sys/kernel/tracing");
    if (root < 0)
        root = mount_detached();
    *tracefs = (Tracefs){ .is_open = root >= 0, .root = root };
    return tracefs->is_open || explain_absence(error);
}

Text tracefs_format(const Tracefs *tracefs, const char *name, Buffer *format)
{
    char *path = alloc_printf("events/%s/format", name);
    const int file = openat(tracefs->root, path, O_RDONLY | O_CLOEXEC);
    free(path);
    buffer_cut(format, 0);
    if (file >= 0) {
        char piece[BUFSIZ];
        for (ssize_t size; (size = read(file, piece, sizeof piece)) > 0;)
            buffer_add(format, (Text){ piece, (size_t)size });
        close(file);
    }
    return buffer_text(format);
}

static int open_idle_event(int64_t id)
{
    const struct perf_event_attr idle = {
        .type = PERF_TYPE_TRACEPOINT,
        .size = sizeof idle,
        .config = (uint64_t)id,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_RAW,
        .disabled = 1,
    };
    return (int)syscall(SYS_perf_event_open, &idle, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool tracefs_hold(Tracefs *tracefs, int64_t id)
{
    const int fd = open_idle_event(id);
    if (fd < 0)
        return false;
    column_push(&tracefs->held, fd);
    tracefs->any_id = id;
    return true;
}

void tracefs_settle(const Tracefs *tracefs)
{
    enum { SLOW = 5 * 1000 * 1000, MOST_TURNS = 40 };
    for (int turn = 0; turn < MOST_TURNS && tracefs->held.count; turn++) {
        const int64_t start = host_now();
        const int fd = open_idle_event(tracefs->any_id);
        if (fd >= 0)
            close(fd);
        if (host_now() - start < SLOW)
            return;
        poll(NULL, 0, 1);
    }
}

static void send_descriptors(int socket, const NumberList *fds)
{
    const size_t size = fds->count * sizeof *fds->at;
    struct msghdr message = { .msg_control = ALLOC(char, CMSG_SPACE(size)),
                              .msg_controllen = CMSG_SPACE(size) };
    struct cmsghdr *rights = message.msg_control;
    *rights = (struct cmsghdr){ .cmsg_len = CMSG_LEN(size),
                                .cmsg_level = SOL_SOCKET,
                                .cmsg_type = SCM_RIGHTS };
    memcpy(CMSG_DATA(rights), fds->at, size);
    sendmsg(socket, &message, MSG_DONTWAIT);
    free(message.msg_control);
}

/* They are sent to a socket along with that socket itself. Closing the sender then makes the kernel
 * collect the cycle, which a recent one does on a thread of its own. */
static void close_unattended(NumberList *fds)
{
    int ends[2];
    if (fds->count && socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) == 0) {
        column_push(fds, ends[1]);
        send_descriptors(ends[0], fds);
        column_push(fds, ends[0]);
    }
    for (size_t i = 0; i < fds->count; i++)
        close(fds->at[i]);
    column_free(fds);
}

void tracefs_close(Tracefs *tracefs)
{
    close_unattended(&tracefs->held);
    if (tracefs->is_open)
        close(tracefs->root);
    tracefs->is_open = false;
}
