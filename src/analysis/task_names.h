/* What threads, processes and tracks are called on a timeline, where many have no name of their
 * own. All append the file's own bytes, and take NO_ID. */
#pragma once

#include "base/buffer.h"
#include "model/trace.h"

/* With `numbered`, the tid or pid follows a name. */
void task_name_thread(Buffer *name, const Trace *trace, ThreadId thread, bool numbered);
void task_name_process(Buffer *name, const Trace *trace, ProcessId process, bool numbered);
void task_name_track(Buffer *name, const Trace *trace, TrackId track);

/* "system_server / binder:812_3 830". The process is left out if it is `known`, which may be NO_ID,
 * and a main thread has just its process's name. */
void task_name_in_full(Buffer *text, const Trace *trace, ThreadId thread, ProcessId known);

static inline ProcessId task_process(const Trace *trace, ThreadId thread)
{
    return thread == NO_ID ? NO_ID : trace->threads.at[thread].process;
}

/* Its own name, or else its alias; may be empty. */
Text task_process_name(const Trace *trace, ProcessId process);

/* What people are shown: "cc1plus parser.cpp" in a process tree, and elsewhere that name. A main
 * thread has its process's label unless it has named itself. */
Text task_process_label(const Trace *trace, ProcessId process);
Text task_thread_label(const Trace *trace, ThreadId thread);

/* What like threads have in common: "worker" of "worker-12" or "worker[3]". It is empty for a name
 * that is only a number, and the whole name where too little would remain. */
Text task_thread_stem(const Trace *trace, ThreadId thread);

bool task_is_main_thread(const Trace *trace, ThreadId thread);

/* The same for a task whenever its input is read, and almost surely for no other. */
uint64_t task_thread_key(const Trace *trace, ThreadId thread);
uint64_t task_process_key(const Trace *trace, ProcessId process);
