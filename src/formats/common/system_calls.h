/* Linux's system calls: their names, what their arguments are, and what they do to descriptors. */
#pragma once

#include "model/code.h"
#include "model/roles.h"

/* That of their slices. */
#define SYSTEM_CALL_CATEGORY "syscall"

enum { SYSTEM_CALL_NUMBERS = 512, SYSTEM_CALL_ARGUMENTS = 6, WORKING_DIRECTORY = -100 };

typedef enum {
    EFFECT_NONE,
    EFFECT_OPEN,        /* the result is a descriptor of the path */
    EFFECT_CREATE,      /* or of something new */
    EFFECT_CREATE_PAIR, /* two of those, whose numbers are not in the result */
    EFFECT_DUPLICATE,
    EFFECT_REPLACE, /* a duplicate, in place of descriptor `n` */
    EFFECT_CLOSE,
    EFFECT_CLOSE_RANGE, /* from `n` to `m` */
    EFFECT_FCNTL,       /* the command `n`, with `m` */
    EFFECT_IOCTL,       /* the request `n` */
    EFFECT_CHANGE_DIRECTORY,
    EFFECT_EXECUTE,
    EFFECT_FORK,       /* with the flags `n` */
    EFFECT_UNSHARE,    /* likewise */
    EFFECT_MAY_OPEN,   /* any number of descriptors */
    EFFECT_MAY_CHANGE, /* anything, unless `n` is 0 */
} CallEffect;

typedef struct {
    Text name;
    /* A letter for each argument: `f` the descriptor that it works on, `s` one that it copies from,
     * `p` a path, `d` the directory of that, `c` flags with O_CLOEXEC, `u` flags that cannot be
     * read, and `n`, `m` and `k` what the effect needs. Others are `.`, or left off the end. */
    const char *arguments;
    CallEffect effect;
    IoClass io;          /* IO_OTHER if it is no I/O call */
    const char *creates; /* what /proc calls that, with `?` for its inode; or NULL */
} SystemCall;

/* The result borrows the name. */
SystemCall system_call_named(Text name);

/* One that has no name, and may open descriptors. */
SystemCall system_call_unknown(void);

/* The position of the argument with that letter, or -1. */
static inline int system_call_position(const SystemCall *call, char letter)
{
    for (int i = 0; call->arguments[i]; i++)
        if (call->arguments[i] == letter)
            return i;
    return -1;
}

/* ---- system_call_numbers.c ---- */

/* Describes every number. Those of x86-64 and ARM64 are known. */
void system_calls_number(Arch arch, SystemCall calls[SYSTEM_CALL_NUMBERS]);

/* Such as "ENOENT"; NULL for a number that has none. */
const char *system_error_name(int64_t number);
