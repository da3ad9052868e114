/* One process that has an interpreter: its threads, and what each was found to do. */
#pragma once

#include "record/runtimes/python/history.h"

typedef struct {
    pid_t tid;
    uint64_t state;   /* its PyThreadState; 0 if it has none now */
    uint64_t handle;  /* its pthread_t */
    uint32_t own_tid; /* as its own namespace has it */
    int64_t left_at;  /* the CPU; 0 while it runs */
    WantedPages pages;
    FoundFrames found;
    PythonHistory history;
} PythonThread;

/* What all processes share. A zeroed value is ready for use. */
typedef struct {
    PageCopies copies;
    PythonStack stack;
    int64_t needed_from; /* no sample will come that is earlier */
    uint64_t torn;       /* reads that were dropped */
    bool was_denied;
} PythonReader;

typedef struct {
    PythonLayout layout;
    uint64_t runtime; /* the address of _PyRuntime */
    RuntimeCode code;
    bool is_embedded; /* its code is also that of another program */
} PythonInterpreter;

typedef struct {
    pid_t pid;
    PythonInterpreter interpreter;
    PythonCodes codes;
    uint64_t gil;        /* 0 until it is known */
    uint16_t tid_offset; /* in a pthread; likewise */
    COLUMN(PythonThread) threads;
    Map by_tid;
    size_t turn;
    int64_t listed_at, listing_took;
} PythonProcess;

PythonProcess *python_process_new(pid_t pid, const PythonInterpreter *interpreter,
                                  RuntimeNotes *notes);
void python_process_free(PythonProcess *process);

/* The calling thread's CPU time. By the wall clock, a busy machine would make all work seem dear.
 */
int64_t python_time_spent(void);

/* Reads the thread that holds the GIL, those that held it when last read, and a few more in turn.
 */
void python_process_read(PythonProcess *process, PythonReader *reader);

/* Reads one thread, unless that was done since `time`. NULL if it never had a thread state. */
PythonThread *python_process_catch_up(PythonProcess *process, PythonReader *reader, pid_t tid,
                                      int64_t time);

PythonThread *python_process_thread(const PythonProcess *process, pid_t tid);
void python_process_forget(PythonProcess *process, pid_t tid);
