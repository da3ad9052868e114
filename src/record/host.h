/* Facts about the machine that is being recorded. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "formats/perf/layout.h"
#include "model/code.h"

/* The registers that unwinding needs, or 0 where it is not supported; and the two of them that
 * /proc gives. */
#if defined(__x86_64__)
#define HOST_REGISTER_MASK REGISTER_MASK_X86_64
#define HOST_SP_AND_PC (UINT64_C(1) << 7 | UINT64_C(1) << 8)
#define HOST_ARCH ARCH_X86_64
#elif defined(__aarch64__)
#define HOST_REGISTER_MASK REGISTER_MASK_ARM64
#define HOST_SP_AND_PC (UINT64_C(1) << 31 | UINT64_C(1) << 32)
#define HOST_ARCH ARCH_ARM64
#elif defined(__arm__)
#define HOST_REGISTER_MASK REGISTER_MASK_ARM
#define HOST_SP_AND_PC (UINT64_C(1) << 13 | UINT64_C(1) << 15)
#define HOST_ARCH ARCH_ARM
#else
#define HOST_REGISTER_MASK UINT64_C(0)
#define HOST_SP_AND_PC UINT64_C(0)
#define HOST_ARCH ARCH_UNKNOWN
#endif

typedef COLUMN(int) NumberList;

/* Replaces the buffer's content with a file of /proc or /sys; it is empty if there is none. */
Text host_read(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The number in /proc/sys/kernel/NAME. */
int64_t host_setting(const char *name, int64_t fallback);

/* The value of a line of /proc/PID/status, or -1. */
int64_t host_status(pid_t pid, const char *key);

/* The caller frees these. */
NumberList host_online_cpus(void);
NumberList host_threads(pid_t pid);

/* Those processes, which differ, and then all their descendants but the caller. */
NumberList host_family(const NumberList *named);

/* Nanoseconds on the clock that samples use. */
int64_t host_now(void);

/* Starts a thread that leaves all signals to the others. */
bool host_start_thread(pthread_t *thread, void *(*run)(void *), void *context, Error *error);

/* Where it is allowed, lets the calling thread run ahead of those that it records. Returns the nice
 * value that it had. */
int host_hurry(void);

/* The same for a thread that must get a CPU before a short process is done with it. */
void host_hurry_most(void);
