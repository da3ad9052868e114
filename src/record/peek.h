/* Reads a thread that is off the CPU, through /proc and process_vm_readv. Neither stops it, wakes
 * it or leaves a trace in it. Both need the right to attach a debugger. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "formats/perf/notes/stacks.h"

/* A zeroed Peek is ready for use. */
typedef struct {
    Whereabouts where;
    int64_t time;     /* at which all of this was true */
    int64_t switches; /* of the thread, until then */
    uint64_t sp, pc;  /* 0 if they may not be read */
    Buffer stack;     /* from `sp` up */
    Buffer kernel;    /* the text of /proc/TID/stack */
} Peek;

/* Reads all of it, with up to `stack_limit` bytes of stack. A thread that runs, or ran meanwhile,
 * has just the state R. False if it has ended. */
bool peek_thread(Peek *peek, pid_t pid, pid_t tid, size_t stack_limit, bool with_kernel);

/* Reads only the system call, `sp` and `pc`. False if the thread runs, or may not be read. */
bool peek_call(Peek *peek, pid_t pid, pid_t tid);

void peek_free(Peek *peek);

/* Appends up to `size` bytes of a thread's memory, as far as they can be read. */
void peek_memory(pid_t tid, uint64_t address, size_t size, Buffer *bytes);
