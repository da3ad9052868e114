/* perf_event_open gives the same few error numbers for many causes. This tells them apart. */
#include "record/refusal.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/seccomp.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/host.h"

/* The highest levels of perf_event_paranoid at which an ordinary user may sample each mode. */
enum { PARANOIA_FOR_KERNEL = 1, PARANOIA_FOR_USER = 2 };

/* The kernel answers EINVAL to unknown flags before it checks any permission. */
static bool reaches_kernel(void)
{
    return syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0ul) < 0 && errno == EINVAL;
}

void refusal_investigate(Refusal *refusal)
{
    refusal->paranoia = host_setting("perf_event_paranoid", NO_PERF_EVENTS);
    refusal->is_filtered =
        host_status(getpid(), "Seccomp") == SECCOMP_MODE_FILTER && !reaches_kernel();
    const int64_t owner = host_status(refusal->pid, "Uid");
    refusal->is_foreign = owner >= 0 && owner != getuid() && geteuid() != 0;
}

static bool explain_denial(const Refusal *refusal, Error *error)
{
    const int allowed = refusal->needs_kernel ? PARANOIA_FOR_KERNEL : PARANOIA_FOR_USER;
    if (refusal->is_foreign)
        return fail(error,
                    "process %d belongs to another user: record it as that user, or with sudo",
                    refusal->pid);
    if (refusal->paranoia > allowed)
        return fail(error,
                    "kernel.perf_event_paranoid is %" PRId64 ", which forbids recording %s: run "
                    "`sudo sysctl kernel.perf_event_paranoid=%d`, or record with sudo",
                    refusal->paranoia, refusal->event, allowed);
    return fail(error,
                "recording process %d is not permitted: it is privileged, or a security module "
                "such as SELinux forbids it; record with sudo, or with CAP_PERFMON",
                refusal->pid);
}

bool refusal_explain(const Refusal *refusal, Error *error)
{
    if (refusal->is_filtered)
        return fail(error, "a seccomp filter forbids perf_event_open: start the container with "
                           "`--cap-add PERFMON` or `--security-opt seccomp=unconfined`");
    switch (refusal->code) {
    case EACCES:
    case EPERM: return explain_denial(refusal, error);
    case ENOSYS:
        return fail(error, "this kernel has no perf_event_open: use one with CONFIG_PERF_EVENTS");
    case ESRCH: return fail(error, "there is no process %d", refusal->pid);
    case EMFILE:
        return fail(error, "each thread needs a file for each event and CPU, and too few may be "
                           "open: raise the hard limit of `ulimit -n`, which takes root");
    default: break;
    }
    if (refusal->is_hardware)
        return fail(error,
                    "this machine cannot sample %s (%s); virtual machines often have no "
                    "counters: use -e cpu-clock",
                    refusal->event, strerror(refusal->code));
    return fail(error, "cannot sample %s: %s", refusal->event, strerror(refusal->code));
}

bool refusal_explain_memory(size_t bytes, bool size_was_chosen, Error *error)
{
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return fail(
        error,
        "buffers of %zu KiB for each CPU exceed the mlock limit (kernel.perf_event_mlock_kb "
        "is %" PRId64 ", ulimit -l is %" PRIu64 "): %s, or run "
        "`sudo sysctl kernel.perf_event_mlock_kb=%zu`",
        bytes >> 10, host_setting("perf_event_mlock_kb", 0), (uint64_t)limit.rlim_cur >> 10,
        size_was_chosen ? "use a smaller -m" : "end your other recordings",
        (bytes >> 10) + (size_t)(size_was_chosen ? 0 : host_setting("perf_event_mlock_kb", 0)));
}
