/* The processes, threads and memory maps of the recorded machine, at every moment.
 *
 * Each CPU's records are written in turn, so a sample can precede the fork or mmap that explains
 * it. Those records are therefore collected and replayed first, and samples then ask how things
 * stood at their own moment, in any order. */
#pragma once

#include "formats/perf/header.h"
#include "formats/perf/spaces.h"

/* Records are ordered by time, and then by their number in the file. */
typedef struct {
    int64_t time;
    uint64_t number;
} Moment;

typedef enum {
    MAPPING_FILE,
    MAPPING_ANONYMOUS,
    MAPPING_JAVA_JIT,
    MAPPING_KERNEL,
    MAPPING_MODULE,
    MAPPING_BPF,     /* its path is the program's name */
    MAPPING_FOREIGN, /* all memory of a guest or a hypervisor, which its path names */
} MappingKind;

typedef struct {
    uint64_t start;
    uint64_t offset;
    uint64_t inode;
    StringId path;
    StringId build_id;
    int32_t pid;
    MappingKind kind;
} Mapping;

/* Whether a map of that name holds generated code rather than a binary. */
bool perf_path_is_anonymous(Text path);

/* From a moment on, what a pid or tid stands for. */
typedef struct {
    Moment since;
    uint32_t id; /* a ProcessId or ThreadId */
    Space space;
} Era;

typedef COLUMN(Era) History;

typedef struct {
    COLUMN(History) list;
    Map by_number;
} Histories;

/* A record that waits to be replayed. Its body is at `offset` in PerfMachine.bodies. */
typedef struct {
    uint64_t number;
    size_t offset;
    uint16_t size, type, misc;
} HeldRecord;

/* A new thread, and the one that made it. */
typedef struct {
    ThreadId child, parent;
} Birth;

typedef struct {
    int64_t time;
    ProcessId process;
} Exec;

/* A process maps its jitdump to tell the recorder of it. */
typedef struct {
    int64_t time; /* 0 if that was before the recording */
    int32_t pid;
    StringId path;
} JitDump;

/* Start with `{ .header = ..., .host = ... }`. */
typedef struct {
    const PerfHeader *header;
    HostId host;

    COLUMN(HeldRecord) held;
    IntColumn held_times;
    ByteColumn bodies;
    bool in_time_order; /* else Moment.time is always 0 */

    Histories processes, threads;
    COLUMN(Birth) births;
    COLUMN(Exec) execs; /* in time order */
    Spaces spaces;
    COLUMN(Mapping) mappings;
    History modules;
    MappingId kernel; /* it may overlap the modules, which win */
    uint64_t kernel_last;
    Space foreign[MISC_MODE_MASK + 1]; /* by mode; empty for the host's own */
    COLUMN(JitDump) dumps;
    Map jit_dumps; /* their paths, by pid */
} PerfMachine;

/* Keeps a record that changes the machine, and ignores any other. */
void perf_machine_hold(PerfMachine *machine, const PerfRecord *record, uint64_t number);

/* Applies them all, once the header is finished. */
void perf_machine_replay(PerfMachine *machine);
void perf_machine_free(PerfMachine *machine);

static inline Moment perf_machine_moment(const PerfMachine *machine, int64_t time, uint64_t number)
{
    return (Moment){ machine->in_time_order ? time : 0, number };
}

/* How things stood for a thread at some moment. */
typedef struct {
    int32_t pid, tid;
    ThreadId thread; /* as perf_machine_find_thread gives it */
    Space user_space, kernel_space;
    Moment since, until; /* they stood so all that while */
} PerfTask;

static inline bool moment_has_come(Moment since, Moment moment)
{
    return since.time != moment.time ? since.time < moment.time : since.number <= moment.number;
}

/* These six may be called from any thread. */
PerfTask perf_machine_task(const PerfMachine *machine, int32_t pid, int32_t tid, Moment moment);

/* The same, but quick if the task asked for before still holds. A zeroed one never does. */
static inline void perf_machine_update_task(const PerfMachine *machine, PerfTask *task, int32_t pid,
                                            int32_t tid, Moment moment)
{
    if (task->pid != pid || task->tid != tid || !moment_has_come(task->since, moment) ||
        moment_has_come(task->until, moment))
        *task = perf_machine_task(machine, pid, tid, moment);
}

Space perf_machine_user_space(const PerfMachine *machine, int32_t pid, Moment moment);
MappingId perf_machine_kernel_mapping(const PerfMachine *machine, Space space, uint64_t address);
ThreadId perf_machine_find_thread(const PerfMachine *machine, int32_t tid, Moment moment);

/* Swaps the two if it is `tid` that names a process. */
void perf_machine_order_ids(const PerfMachine *machine, int32_t *pid, int32_t *tid);

/* Like perf_machine_find_thread, but in place of NO_ID it gives the builder a new thread. */
ThreadId perf_machine_thread(const PerfMachine *machine, int32_t pid, int32_t tid, Moment moment);
