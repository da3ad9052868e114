/* Follows threads and processes through a system trace. */
#include "formats/ftrace/task_table.h"

static Thread *thread_at(const TaskTable *table, ThreadId thread)
{
    return &table->builder->trace->threads.at[thread];
}

static Process *process_at(const TaskTable *table, ProcessId process)
{
    return &table->builder->trace->processes.at[process];
}

static TaskFacts *facts_of(TaskTable *table, ThreadId thread)
{
    return column_reach(&table->threads, thread);
}

static bool is_alive(const TaskTable *table, ThreadId id)
{
    if (id == NO_ID)
        return false;
    const Thread *thread = thread_at(table, id);
    const ByteColumn *gone = &table->process_is_gone;
    return thread->end == NO_NUMBER &&
           !(thread->process < gone->count && gone->at[thread->process]);
}

static ThreadId new_thread(TaskTable *table, int64_t tid)
{
    const ThreadId thread = builder_new_thread(table->builder, NO_ID, tid);
    map_put(&table->latest, (uint64_t)tid, 0, thread);
    table->recent[(uint64_t)tid % RECENT_TASKS] = (RecentTask){ 0 };
    return thread;
}

/* Puts a thread that has no process, and its siblings, into one. */
static void join(TaskTable *table, ThreadId thread, ProcessId process)
{
    while (thread != IDLE_THREAD && thread_at(table, thread)->process == NO_ID) {
        thread_at(table, thread)->process = process;
        map_put(&table->members, (uint64_t)thread_at(table, thread)->tid, process, thread);
        thread = facts_of(table, thread)->sibling;
    }
}

void task_table_adopt(TaskTable *table)
{
    const Trace *trace = table->builder->trace;
    for (ThreadId id = IDLE_THREAD + 1; id < trace->threads.count; id++) {
        const Thread *thread = thread_at(table, id);
        if (thread->process == NO_ID || process_at(table, thread->process)->host != table->host)
            continue;
        const Process *process = process_at(table, thread->process);
        map_put(&table->latest, (uint64_t)thread->tid, 0, id);
        map_put(&table->members, (uint64_t)thread->tid, thread->process, id);
        map_put(&table->processes, (uint64_t)process->pid, 0, thread->process);
        task_table_name_thread(table, id, thread->name, NAME_FROM_PROGRAM);
        task_table_name_process(table, thread->process, process->name, NAME_FROM_PROGRAM);
    }
}

void task_table_nest(TaskTable *table, int32_t tid, int32_t pid, int32_t inner)
{
    map_put(&table->outer_tids, (uint64_t)inner, (uint32_t)pid, (uint32_t)tid);
    map_put(&table->nested, (uint64_t)tid, 0, (uint32_t)pid);
}

int64_t task_table_outer_tid(const TaskTable *table, int32_t pid, int64_t inner)
{
    const uint32_t outer = map_get(&table->outer_tids, (uint64_t)inner, (uint32_t)pid);
    return outer == NO_ID ? NO_NUMBER : outer;
}

int32_t task_table_outer_pid(const TaskTable *table, int32_t tid, int32_t pid)
{
    const uint32_t owner = map_get(&table->nested, (uint64_t)tid, 0);
    const bool is_inner =
        owner != NO_ID && map_get(&table->outer_tids, (uint64_t)pid, owner) == owner;
    return is_inner ? (int32_t)owner : pid;
}

void task_table_finish(TaskTable *table)
{
    for (size_t i = 0; i < table->forks.count; i++) {
        const Fork fork = table->forks.at[i];
        const ProcessId parent = thread_at(table, fork.creator)->process;
        if (parent != NO_ID && parent != fork.child)
            process_at(table, fork.child)->parent = parent;
    }
    map_free(&table->latest);
    map_free(&table->members);
    map_free(&table->processes);
    map_free(&table->outer_tids);
    map_free(&table->nested);
    column_free(&table->threads);
    column_free(&table->process_name_sources);
    column_free(&table->process_is_gone);
    column_free(&table->forks);
}

static ThreadId find_thread(TaskTable *table, int64_t tid)
{
    if (tid == 0)
        return IDLE_THREAD;
    const ThreadId thread = map_get(&table->latest, (uint64_t)tid, 0);
    return is_alive(table, thread) ? thread : new_thread(table, tid);
}

/* Every process has a main thread: the one that has its id and no process yet, or a new one. */
static ProcessId start_process(TaskTable *table, int64_t pid)
{
    const ProcessId process = builder_new_process(table->builder, table->host, pid);
    map_put(&table->processes, (uint64_t)pid, 0, process);
    ThreadId main_thread = map_get(&table->latest, (uint64_t)pid, 0);
    if (!is_alive(table, main_thread) || thread_at(table, main_thread)->process != NO_ID)
        main_thread = new_thread(table, pid);
    join(table, main_thread, process);
    return process;
}

ProcessId task_table_process(TaskTable *table, int64_t pid)
{
    if (pid == 0)
        return IDLE_PROCESS;
    const ProcessId process = map_get(&table->processes, (uint64_t)pid, 0);
    return process != NO_ID ? process : start_process(table, pid);
}

ThreadId task_table_member(TaskTable *table, int64_t tid, int64_t pid)
{
    if (tid == 0 && pid == 0)
        return IDLE_THREAD;
    ThreadId thread = map_get(&table->latest, (uint64_t)tid, 0);
    if (is_alive(table, thread)) {
        const ProcessId known = thread_at(table, thread)->process;
        if (known != NO_ID && process_at(table, known)->pid == pid)
            return thread;
    }

    const ProcessId process = task_table_process(table, pid);
    if (!is_alive(table, thread) || thread_at(table, thread)->process != NO_ID)
        thread = map_get(&table->members, (uint64_t)tid, process);
    if (!is_alive(table, thread))
        thread = new_thread(table, tid);
    join(table, thread, process);
    return thread;
}

ThreadId task_table_look_up(TaskTable *table, int32_t tid, int32_t pid)
{
    const bool has_pid = pid > 0 && tid;
    const ThreadId thread =
        has_pid ? task_table_member(table, tid, task_table_outer_pid(table, tid, pid))
                : find_thread(table, tid);
    if (thread == map_get(&table->latest, (uint64_t)tid, 0) && tid)
        table->recent[(uint32_t)tid % RECENT_TASKS] =
            (RecentTask){ tid, has_pid ? pid : 0, thread };
    return thread;
}

ThreadId task_table_new_member(TaskTable *table, int64_t tid, int64_t pid)
{
    const ProcessId process = task_table_process(table, pid);
    const ThreadId thread = new_thread(table, tid);
    join(table, thread, process);
    return thread;
}

static void forget_process(TaskTable *table, int64_t pid)
{
    const ProcessId process = map_remove(&table->processes, (uint64_t)pid, 0);
    if (process == NO_ID)
        return;
    column_put(&table->process_is_gone, process, true);
    memset(table->recent, 0, sizeof table->recent);
}

ProcessId task_table_new_process(TaskTable *table, int64_t pid)
{
    forget_process(table, pid);
    new_thread(table, pid);
    return start_process(table, pid);
}

void task_table_name_process(TaskTable *table, ProcessId process, StringId name, NameSource source)
{
    ByteColumn *sources = &table->process_name_sources;
    if (!name || process == NO_ID || (process < sources->count && source < sources->at[process]))
        return;
    column_put(sources, process, (uint8_t)source);
    process_at(table, process)->name = name;
}

ThreadId task_table_clone(TaskTable *table, int64_t ts, ThreadId creator, int64_t tid)
{
    const ThreadId thread = new_thread(table, tid);
    thread_at(table, thread)->start = ts;
    const ProcessId process = thread_at(table, creator)->process;
    if (process != NO_ID) {
        join(table, thread, process);
    } else {
        const ThreadId next = facts_of(table, creator)->sibling;
        facts_of(table, thread)->sibling = next ? next : creator;
        facts_of(table, creator)->sibling = thread;
    }
    return thread;
}

ThreadId task_table_fork(TaskTable *table, int64_t ts, ThreadId creator, int64_t tid)
{
    const ProcessId process = task_table_new_process(table, tid);
    const ThreadId thread = map_get(&table->members, (uint64_t)tid, process);
    process_at(table, process)->start = thread_at(table, thread)->start = ts;
    column_push(&table->forks, (Fork){ process, creator });
    return thread;
}

ProcessId task_table_led_by(const TaskTable *table, ThreadId id)
{
    const Thread *thread = thread_at(table, id);
    if (id == IDLE_THREAD || thread->process == NO_ID)
        return NO_ID;
    return process_at(table, thread->process)->pid == thread->tid ? thread->process : NO_ID;
}

void task_table_end(TaskTable *table, int64_t ts, int64_t tid)
{
    const ThreadId thread = map_get(&table->latest, (uint64_t)tid, 0);
    if (thread == NO_ID || thread_at(table, thread)->end != NO_NUMBER)
        return;
    const bool was_alive = is_alive(table, thread);
    thread_at(table, thread)->end = ts;
    table->recent[(uint64_t)tid % RECENT_TASKS] = (RecentTask){ 0 };
    const ProcessId process = task_table_led_by(table, thread);
    if (was_alive && process != NO_ID) {
        process_at(table, process)->end = ts;
        forget_process(table, tid);
    }
}
