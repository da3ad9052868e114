/* Finds something to call the processes whose names were not recorded. */
#include "model/builder_state.h"

/* The kernel calls a main thread after its program. */
static void name_after_main_thread(Trace *trace, const Thread *thread)
{
    Process *process = thread->process == NO_ID ? NULL : &trace->processes.at[thread->process];
    if (process && process->pid == thread->tid && !process->name && !process->alias)
        process->alias = thread->name;
}

void builder_find_aliases(Builder *builder)
{
    Trace *trace = builder->trace;
    for (ThreadId id = IDLE_THREAD + 1; trace->sched.ts.count && id < trace->threads.count; id++)
        name_after_main_thread(trace, &trace->threads.at[id]);
}
