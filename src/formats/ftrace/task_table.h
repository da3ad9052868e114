/* Which thread a tid means, and which process a pid, at the current point of a replay. A kernel
 * trace names threads by tid alone, reuses ids, and may say only much later what belongs where. */
#pragma once

#include "model/builder.h"

/* A name replaces one from the same or an earlier source. */
typedef enum { NAME_GUESSED, NAME_FROM_KERNEL, NAME_FROM_LISTING, NAME_FROM_PROGRAM } NameSource;

typedef struct {
    ThreadId sibling; /* in a ring of threads known to share a process that is not known; or 0 */
    uint8_t name_source;
} TaskFacts;

typedef struct {
    ProcessId child;
    ThreadId creator;
} Fork;

/* A living thread that was looked up lately, or zeros. `pid` is 0 unless it is known. */
typedef struct {
    int32_t tid, pid;
    ThreadId thread;
} RecentTask;

enum { RECENT_TASKS = 1024 };

typedef struct {
    Builder *builder;
    HostId host;
    Map latest;     /* tid: the newest thread that had it */
    Map members;    /* tid and process: thread */
    Map processes;  /* pid: the living process */
    Map outer_tids; /* a tid inside a pid namespace, and its process's pid outside: the tid outside
                     */
    Map nested;     /* such a tid outside: that pid */
    COLUMN(TaskFacts) threads;
    ByteColumn process_name_sources;
    ByteColumn process_is_gone;
    COLUMN(Fork) forks;
    RecentTask recent[RECENT_TASKS]; /* by the low bits of the tid */
} TaskTable;

/* Takes over the threads that another reader has made on this host. */
void task_table_adopt(TaskTable *table);

/* A program in a pid namespace writes the ids that it sees there, while the kernel writes those
 * outside. This notes that thread `tid` of process `pid` takes itself for `inner`. */
void task_table_nest(TaskTable *table, int32_t tid, int32_t pid, int32_t inner);

/* The outer tid of the thread of process `pid` that takes itself for `inner`, or NO_NUMBER. */
int64_t task_table_outer_tid(const TaskTable *table, int32_t pid, int64_t inner);

/* The outer pid of thread `tid`, if `pid` is its inner one. Else `pid`. */
int32_t task_table_outer_pid(const TaskTable *table, int32_t tid, int32_t pid);

/* Gives forked processes their parents, and frees the table. */
void task_table_finish(TaskTable *table);

/* The living thread or process with that id, made if there is none. A tid that was last seen in
 * another process than `pid` is another thread. */

ThreadId task_table_member(TaskTable *table, int64_t tid, int64_t pid);
ProcessId task_table_process(TaskTable *table, int64_t pid);

ThreadId task_table_look_up(TaskTable *table, int32_t tid, int32_t pid);

/* The same for what comes once an event. A pid that is not positive is unknown. */
static inline ThreadId task_table_find(TaskTable *table, int32_t tid, int32_t pid)
{
    const RecentTask *recent = &table->recent[(uint32_t)tid % RECENT_TASKS];
    const bool is_recent = recent->tid == tid && (pid <= 0 || recent->pid == pid);
    return is_recent ? recent->thread : task_table_look_up(table, tid, pid);
}

/* For ids that are known to have been reused. */
ThreadId task_table_new_member(TaskTable *table, int64_t tid, int64_t pid);
ProcessId task_table_new_process(TaskTable *table, int64_t pid);

/* A name of 0 is ignored. */
static inline void task_table_name_thread(TaskTable *table, ThreadId thread, StringId name,
                                          NameSource source)
{
    if (!name || thread == IDLE_THREAD)
        return;
    TaskFacts *facts = column_reach(&table->threads, thread);
    if (source >= facts->name_source) {
        facts->name_source = (uint8_t)source;
        table->builder->trace->threads.at[thread].name = name;
    }
}

void task_table_name_process(TaskTable *table, ProcessId process, StringId name, NameSource source);

/* `creator` starts a thread beside itself, or a process, whose main thread is returned. */
ThreadId task_table_clone(TaskTable *table, int64_t ts, ThreadId creator, int64_t tid);
ThreadId task_table_fork(TaskTable *table, int64_t ts, ThreadId creator, int64_t tid);

/* The process whose main thread this is, or NO_ID. */
ProcessId task_table_led_by(const TaskTable *table, ThreadId thread);

/* Ends a thread, and with a main thread its process. */
void task_table_end(TaskTable *table, int64_t ts, int64_t tid);
