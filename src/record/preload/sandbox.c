/* A seccomp filter may kill for any system call that its program is not known to make. So the
 * library falls silent just before a process installs one. */
#include <dlfcn.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/preload/preload.h"

static __typeof__(syscall) *next_syscall;
static __typeof__(prctl) *next_prctl;

/* Other constructors may run first, and make system calls. */
static __attribute__((constructor)) void prepare(void)
{
    if (next_syscall)
        return;
    next_prctl = (__typeof__(prctl) *)dlsym(RTLD_NEXT, "prctl");
    next_syscall = (__typeof__(syscall) *)dlsym(RTLD_NEXT, "syscall");
}

/* libseccomp learns what the kernel can do from calls that are bound to fail. */
static bool installs_filter(long number, const long *words)
{
    if (number == SYS_prctl)
        return (int)words[0] == PR_SET_SECCOMP &&
               ((int)words[1] == SECCOMP_MODE_STRICT || words[2]);
    return number == SYS_seccomp && ((int)words[0] == SECCOMP_SET_MODE_STRICT
                                         ? !(int)words[1]
                                         : (int)words[0] == SECCOMP_SET_MODE_FILTER && words[2]);
}

static void before_call(long number, const long *words)
{
    prepare();
    if (installs_filter(number, words))
        sender_fall_silent();
}

/* Like the C library, these take as many words as any call has. */

EXPORTED long syscall(long number, ...)
{
    long words[6];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    before_call(number, words);
    return next_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

EXPORTED int prctl(int option, ...)
{
    long words[5] = { option };
    va_list rest;
    va_start(rest, option);
    for (size_t i = 1; i < sizeof words / sizeof *words; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    before_call(SYS_prctl, words);
    return next_prctl(option, words[1], words[2], words[3], words[4]);
}
