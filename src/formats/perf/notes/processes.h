/* The notes of kind NOTE_PROCESS. Each is about the process `pid`, and its body may grow. */
#pragma once

/* These numbers are stored. */
typedef enum {
    /* u64 when the reading began (the note's time is when it ended), s32 the parent's pid or 0,
     * u32 size, and that many bytes of /proc/PID/cmdline. The process may have called exec in
     * between, which only the kernel's records tell. */
    PROCESS_COMMAND,
    PROCESS_RESIDENT, /* u64 bytes */
    PROCESS_CPUS,     /* u32 how many CPUs the recorded processes may use; `pid` is 0 */
} ProcessNote;
