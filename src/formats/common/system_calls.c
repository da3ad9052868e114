#include "formats/common/system_calls.h"

#include "base/alloc.h"

#define PIPE "pipe:[?]"
#define SOCKET "socket:[?]"
#define ANONYMOUS(kind) "anon_inode:" kind

/* A call that copies between two files counts as a write. */
static const struct {
    const char *names, *arguments;
    IoClass io;
} plain[] = {
    { "read pread64 readv preadv preadv2 recv recvfrom", "f", IO_READ },
    { "write pwrite64 writev pwritev pwritev2 send sendto sendmsg", "f", IO_WRITE },
    { "sendfile sendfile64", "fs", IO_WRITE },
    { "copy_file_range splice", "s.f", IO_WRITE },
    { "fsync fdatasync syncfs sync_file_range", "f", IO_SYNC },
    { "sync msync", "", IO_SYNC },
    { "fstat fstatfs lseek getdents getdents64 ftruncate fallocate fchmod fchown fgetxattr "
      "flistxattr fsetxattr fremovexattr fstat64 fstatfs64 _llseek ftruncate64",
      "f", IO_METADATA },
    { "stat lstat statfs access readlink mkdir rmdir unlink rename link truncate chmod chown "
      "lchown utime utimes mknod getxattr lgetxattr listxattr llistxattr setxattr lsetxattr "
      "removexattr lremovexattr stat64 lstat64 statfs64 truncate64",
      "p", IO_METADATA },
    { "newfstatat statx faccessat faccessat2 readlinkat mkdirat unlinkat renameat renameat2 linkat "
      "fchmodat fchmodat2 fchownat utimensat futimesat mknodat fstatat64",
      "dp", IO_METADATA },
    { "symlink symlinkat", "", IO_METADATA },
    { "flock fadvise64 readahead connect bind listen shutdown setsockopt getsockname getpeername "
      "sendmmsg vmsplice epoll_wait epoll_pwait epoll_pwait2 timerfd_settime timerfd_gettime",
      "f", IO_OTHER },
    { "epoll_ctl", "..f", IO_OTHER },
};

static const struct {
    const char *names, *arguments;
    CallEffect effect;
    IoClass io;
    const char *creates;
} effective[] = {
    { "open", "pc", EFFECT_OPEN, IO_METADATA, NULL },
    { "openat", "dpc", EFFECT_OPEN, IO_METADATA, NULL },
    { "openat2", "dpu", EFFECT_OPEN, IO_METADATA, NULL },
    { "creat", "p", EFFECT_OPEN, IO_METADATA, NULL },
    { "close", "f", EFFECT_CLOSE, IO_METADATA, NULL },
    { "close_range", "nmk", EFFECT_CLOSE_RANGE, IO_OTHER, NULL },
    { "dup", "f", EFFECT_DUPLICATE, IO_OTHER, NULL },
    { "dup2", "fn", EFFECT_REPLACE, IO_OTHER, NULL },
    { "dup3", "fnc", EFFECT_REPLACE, IO_OTHER, NULL },
    { "fcntl fcntl64", "fnm", EFFECT_FCNTL, IO_OTHER, NULL },
    { "ioctl", "fn", EFFECT_IOCTL, IO_OTHER, NULL },
    { "pipe", "", EFFECT_CREATE_PAIR, IO_OTHER, PIPE },
    { "pipe2", ".c", EFFECT_CREATE_PAIR, IO_OTHER, PIPE },
    { "socketpair", ".c", EFFECT_CREATE_PAIR, IO_OTHER, SOCKET },
    { "socket", ".c", EFFECT_CREATE, IO_OTHER, SOCKET },
    { "accept", "f", EFFECT_CREATE, IO_OTHER, SOCKET },
    { "accept4", "f..c", EFFECT_CREATE, IO_OTHER, SOCKET },
    { "eventfd", "", EFFECT_CREATE, IO_OTHER, ANONYMOUS("[eventfd]") },
    { "eventfd2", ".c", EFFECT_CREATE, IO_OTHER, ANONYMOUS("[eventfd]") },
    { "epoll_create", "", EFFECT_CREATE, IO_OTHER, ANONYMOUS("[eventpoll]") },
    { "epoll_create1", "c", EFFECT_CREATE, IO_OTHER, ANONYMOUS("[eventpoll]") },
    { "timerfd_create", ".c", EFFECT_CREATE, IO_OTHER, ANONYMOUS("[timerfd]") },
    { "signalfd signalfd4", "u", EFFECT_CREATE, IO_OTHER, ANONYMOUS("[signalfd]") },
    { "inotify_init inotify_init1", "u", EFFECT_CREATE, IO_OTHER, ANONYMOUS("inotify") },
    { "memfd_create memfd_secret pidfd_open pidfd_getfd userfaultfd perf_event_open fanotify_init "
      "io_uring_setup mq_open open_by_handle_at open_tree open_tree_attr fsopen fsmount fspick",
      "u", EFFECT_CREATE, IO_OTHER, NULL },
    { "chdir", "p", EFFECT_CHANGE_DIRECTORY, IO_METADATA, NULL },
    { "fchdir", "f", EFFECT_CHANGE_DIRECTORY, IO_METADATA, NULL },
    { "execve", "p", EFFECT_EXECUTE, IO_OTHER, NULL },
    { "execveat", "dp", EFFECT_EXECUTE, IO_OTHER, NULL },
    { "fork vfork", "", EFFECT_FORK, IO_OTHER, NULL },
    { "clone", "n", EFFECT_FORK, IO_OTHER, NULL },
    { "clone3", "u", EFFECT_FORK, IO_OTHER, NULL },
    { "unshare", "n", EFFECT_UNSHARE, IO_OTHER, NULL },
    { "recvmsg", "f", EFFECT_MAY_OPEN, IO_READ, NULL },
    { "recvmmsg getsockopt", "f", EFFECT_MAY_OPEN, IO_OTHER, NULL },
    { "bpf seccomp landlock_create_ruleset", "", EFFECT_MAY_OPEN, IO_OTHER, NULL },
    { "io_uring_enter", ".n", EFFECT_MAY_CHANGE, IO_OTHER, NULL },
    { "setns pivot_root", "", EFFECT_MAY_CHANGE, IO_OTHER, NULL },
};

SystemCall system_call_named(Text name)
{
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (text_is_among(name, plain[i].names))
            return (SystemCall){ name, plain[i].arguments, EFFECT_NONE, plain[i].io, NULL };
    for (size_t i = 0; i < COUNT_OF(effective); i++)
        if (text_is_among(name, effective[i].names))
            return (SystemCall){ name, effective[i].arguments, effective[i].effect, effective[i].io,
                                 effective[i].creates };
    return (SystemCall){ name, "", EFFECT_NONE, IO_OTHER, NULL };
}

SystemCall system_call_unknown(void)
{
    return (SystemCall){ TEXT(""), "", EFFECT_MAY_OPEN, IO_OTHER, NULL };
}
