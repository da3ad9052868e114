/* What the lines of a log say, gathered for the replay. That must wait for the end: a child's lines
 * may come before the result that says whose child it is, or be in another file. */
#pragma once

#include "base/arena.h"
#include "base/event_queue.h"
#include "formats/format.h"
#include "formats/strace/arguments.h"
#include "formats/strace/clock.h"

/* The calls of one name. */
typedef struct {
    SystemCall call;
    StringId name;
    bool tells_tid, ends_thread, ends_process;
} CallKind;

typedef struct {
    int64_t ts, dur, result; /* UNFINISHED and NO_NUMBER until it has ended */
    const CallKind *kind;
    StringId error, opened;
    StraceArguments arguments;
} LoggedCall;

/* Whoever lines are from, from the first of those to the one that says it has exited. */
typedef struct {
    int32_t tid; /* 0 while no line has told it */
    bool has_lines, is_ending, has_exited;
    bool is_heir; /* its next line is the rest of another thread's exec */
    StringId comm;
    int64_t busy_until;
    uint32_t open_call; /* the unfinished one, or NO_ID */
    Buffer open_text;   /* its arguments so far */
} Tracee;

typedef enum {
    STEP_ENTER,  /* of the call `subject` */
    STEP_LEAVE,  /* likewise */
    STEP_SIGNAL, /* whose name is `subject` */
    STEP_NAME,   /* the thread is now called `subject` */
    STEP_EXIT,
} StepKind;

typedef union {
    QueuedEvent queued;
    struct {
        int64_t ts;
        uint32_t kind, tracee, subject;
        int32_t child; /* that a SIGCHLD is about, or 0 */
    };
} LoggedStep;

/* Start with `builder` and `parser.builder`. */
typedef struct {
    Builder *builder;
    COLUMN(LoggedCall) calls;
    COLUMN(Tracee) tracees;
    EventQueue steps;
    StraceClock clock;
    uint64_t timed_calls, untimed_calls; /* of those that returned */
    bool has_names, has_opens, has_closes, has_transfers;

    ArgumentParser parser;
    Arena arena;
    COLUMN(CallKind *) kinds; /* by name */
    COLUMN(LoggedStep) fresh_steps;

    /* Of the file that is being read. */
    Map by_tid;
    IdColumn living;   /* some may have ended since */
    uint32_t nameless; /* the tracee that has no tid yet, or NO_ID */
    int32_t file_tid;
} StraceLog;

/* `tid` is whose the whole file is, or 0. */
void strace_log_begin_file(StraceLog *log, int32_t tid);
void strace_log_end_file(StraceLog *log);

/* `ending` is that of a call, or of one that is resumed. */
void strace_log_add(StraceLog *log, const StraceLine *line, const StraceEnding *ending);

/* strace has said that it now traces this thread too. */
void strace_log_attach(StraceLog *log, int32_t tid);

/* Whether strace ran the program, as opposed to attaching to it. */
static inline bool strace_log_is_from_start(const StraceLog *log)
{
    return log->calls.count && log->calls.at[0].kind->call.effect == EFFECT_EXECUTE;
}

static inline bool strace_log_has_durations(const StraceLog *log)
{
    return log->timed_calls >= log->untimed_calls;
}

void strace_log_free(StraceLog *log);

/* ---- replay.c ---- */

/* Makes the threads, processes and slices. */
void strace_log_replay(StraceLog *log, const Input *input);
