/* On standard error, lines have a tid only while several threads are traced. */
#include "formats/strace/log.h"

#include "base/alloc.h"

enum { STEPS_AT_ONCE = 4096 };

static void flush_steps(StraceLog *log)
{
    event_queue_add(&log->steps, (const QueuedEvent *)log->fresh_steps.at, log->fresh_steps.count);
    log->fresh_steps.count = 0;
}

static void add_step(StraceLog *log, StepKind kind, uint32_t tracee, uint32_t subject, int64_t ts)
{
    if (log->fresh_steps.count == STEPS_AT_ONCE)
        flush_steps(log);
    column_push(&log->fresh_steps,
                (LoggedStep){ .ts = ts, .kind = kind, .tracee = tracee, .subject = subject });
}

/* ---- Whose a line is ---- */

static void give_tid(StraceLog *log, uint32_t tracee, int32_t tid)
{
    log->tracees.at[tracee].tid = tid;
    if (tid)
        map_put(&log->by_tid, (uint32_t)tid, 0, tracee);
    if (!tid || tracee == log->nameless)
        log->nameless = tid ? NO_ID : tracee;
}

static uint32_t new_tracee(StraceLog *log, int32_t tid)
{
    const uint32_t id = builder_next_id(log->tracees.count, "threads");
    column_push(&log->tracees, (Tracee){ .open_call = NO_ID, .busy_until = -TIME_LIMIT });
    column_push(&log->living, id);
    give_tid(log, id, tid);
    return id;
}

void strace_log_attach(StraceLog *log, int32_t tid)
{
    if (!log->file_tid && map_get(&log->by_tid, (uint32_t)tid, 0) == NO_ID)
        new_tracee(log, tid);
}

/* Children that are not followed never have a line. */
static uint32_t only_tracee(StraceLog *log)
{
    if (!log->living.count)
        return new_tracee(log, log->file_tid);
    if (!log->tracees.at[log->living.at[0]].has_exited)
        return log->living.at[0];
    while (log->living.count && log->tracees.at[*column_last(&log->living)].has_exited)
        log->living.count--;
    return log->living.count ? *column_last(&log->living) : new_tracee(log, log->file_tid);
}

/* A tid that is no child's is the first thread's, unless that one is still in the call that makes
 * the child. */
static uint32_t tracee_of(StraceLog *log, const StraceLine *line)
{
    if (!line->tid)
        return only_tracee(log);
    const uint32_t known = map_get(&log->by_tid, (uint32_t)line->tid, 0), first = log->nameless;
    if (known != NO_ID)
        return known;
    if (first == NO_ID || (log->tracees.at[first].open_call != NO_ID && line->kind != LINE_RESUMED))
        return new_tracee(log, line->tid);
    give_tid(log, first, line->tid);
    return first;
}

/* ---- Calls ---- */

static const CallKind *kind_named(StraceLog *log, Text name)
{
    const StringId id = builder_string(log->builder, name);
    CallKind **slot = column_reach(&log->kinds, id);
    if (*slot)
        return *slot;
    CallKind *kind = *slot = arena_alloc(&log->arena, sizeof *kind);
    *kind = (CallKind){
        .call = system_call_named(arena_keep(&log->arena, name)),
        .name = id,
        .tells_tid = text_is_among(name, "set_tid_address gettid"),
        .ends_thread = text_is_among(name, "exit exit_group"),
        .ends_process = text_is(name, "exit_group"),
    };
    log->has_opens |= kind->call.effect == EFFECT_OPEN;
    log->has_closes |= kind->call.effect == EFFECT_CLOSE;
    log->has_transfers |= kind->call.io == IO_READ || kind->call.io == IO_WRITE;
    return kind;
}

static void read_arguments(StraceLog *log, LoggedCall *call, Text text)
{
    call->arguments = strace_arguments_parse(&log->parser, &call->kind->call, text);
    log->has_names |= call->arguments.file != 0;
}

static void leave_unfinished(StraceLog *log, uint32_t id)
{
    Tracee *tracee = &log->tracees.at[id];
    if (tracee->open_call == NO_ID)
        return;
    LoggedCall *call = &log->calls.at[tracee->open_call];
    read_arguments(log, call, buffer_text(&tracee->open_text));
    add_step(log, STEP_LEAVE, id, tracee->open_call, call->ts);
    tracee->open_call = NO_ID;
}

static void begin_call(StraceLog *log, uint32_t id, const CallKind *kind, int64_t ts)
{
    leave_unfinished(log, id);
    Tracee *tracee = &log->tracees.at[id];
    tracee->open_call = builder_next_id(log->calls.count, "calls");
    tracee->is_ending |= kind->ends_thread;
    buffer_cut(&tracee->open_text, 0);
    ts = tracee->busy_until = MAX(ts, tracee->busy_until);
    column_push(&log->calls,
                (LoggedCall){ .ts = ts, .dur = UNFINISHED, .result = NO_NUMBER, .kind = kind });
    add_step(log, STEP_ENTER, id, tracee->open_call, ts);
}

/* Without -T, only a call that has a second line shows when it ended. */
static int64_t duration_of(StraceLog *log, const LoggedCall *call, const StraceEnding *ending,
                           int64_t now)
{
    if (ending->dur != NO_NUMBER) {
        log->timed_calls++;
        return time_clamp(call->ts + ending->dur) - call->ts;
    }
    if (ending->result == NO_NUMBER && !ending->error.size)
        return 0;
    log->untimed_calls++;
    return strace_clock_is_exact(&log->clock) ? MAX(now - call->ts, 0) : 0;
}

static void end_call(StraceLog *log, uint32_t id, const StraceEnding *ending, int64_t now)
{
    Tracee *tracee = &log->tracees.at[id];
    LoggedCall *call = &log->calls.at[tracee->open_call];
    const bool is_split = tracee->open_text.count;
    if (is_split)
        buffer_add(&tracee->open_text, ending->arguments);
    read_arguments(log, call, is_split ? buffer_text(&tracee->open_text) : ending->arguments);
    call->dur = duration_of(log, call, ending, now);
    call->result = ending->result;
    call->error = ending->error.size ? builder_string(log->builder, ending->error) : 0;
    if (call->kind->call.effect == EFFECT_OPEN || call->kind->call.effect == EFFECT_CREATE)
        call->opened = strace_descriptor_name(&log->parser, ending->opened);
    tracee->busy_until = MAX(tracee->busy_until, call->ts + call->dur);
    strace_clock_pass(&log->clock, tracee->busy_until);
    add_step(log, STEP_LEAVE, id, tracee->open_call, call->ts + call->dur);
    tracee->open_call = NO_ID;

    if (call->result <= 0 || call->result > INT32_MAX)
        return;
    if (call->kind->tells_tid && !tracee->tid)
        give_tid(log, id, (int32_t)call->result);
    else if (call->kind->call.effect == EFFECT_FORK && log->nameless != NO_ID)
        strace_log_attach(log, (int32_t)call->result);
}

static void add_call(StraceLog *log, uint32_t id, const StraceLine *line,
                     const StraceEnding *ending, int64_t now)
{
    const CallKind *kind = kind_named(log, line->name);
    Tracee *tracee = &log->tracees.at[id];
    const bool was_ended = tracee->is_heir && line->kind == LINE_RESUMED;
    tracee->is_heir = false;
    if (was_ended)
        return;
    if (line->kind == LINE_CALL) {
        begin_call(log, id, kind, now);
    } else if (tracee->open_call == NO_ID || log->calls.at[tracee->open_call].kind != kind) {
        /* Its first line is not in the file, nor are its first arguments. */
        begin_call(log, id, kind, time_clamp(now - MAX(ending->dur, 0)));
        buffer_add(&tracee->open_text, TEXT("("));
    }
    if (ending->is_unfinished)
        buffer_add(&tracee->open_text, ending->arguments);
    else
        end_call(log, id, ending, now);
}

/* ---- Other lines ---- */

static void add_signal(StraceLog *log, uint32_t id, const StraceLine *line, int64_t now)
{
    add_step(log, STEP_SIGNAL, id, builder_string(log->builder, line->name), now);
    Text sender =
        text_from(text_from(line->rest, text_find(line->rest, "si_pid=")), strlen("si_pid="));
    int64_t pid;
    if (text_is(line->name, "SIGCHLD") && strace_take_number(&sender, &pid))
        column_last(&log->fresh_steps)->child = (int32_t)pid;
}

static void add_exit(StraceLog *log, uint32_t id, int64_t now)
{
    leave_unfinished(log, id);
    Tracee *tracee = &log->tracees.at[id];
    add_step(log, STEP_EXIT, id, 0, MAX(now, tracee->busy_until));
    tracee->is_ending = tracee->has_exited = true;
    buffer_free(&tracee->open_text);
    map_remove(&log->by_tid, (uint32_t)tracee->tid, 0);
    if (id == log->nameless)
        log->nameless = NO_ID;
}

/* Another thread has called exec with success, and goes on under the first one's tid. */
static void supersede(StraceLog *log, uint32_t first, Text other_tid, int64_t now)
{
    int64_t tid;
    strace_take_number(&other_tid, &tid);
    const uint32_t id = map_get(&log->by_tid, (uint32_t)tid, 0);
    leave_unfinished(log, first);
    log->tracees.at[first].is_heir = true;
    if (id == NO_ID)
        return;
    const uint32_t exec = log->tracees.at[id].open_call;
    if (exec != NO_ID) {
        const int64_t dur = time_clamp(MAX(now - log->calls.at[exec].ts, 0));
        end_call(log, id, &(StraceEnding){ .dur = dur }, now);
    }
    add_exit(log, id, now);
}

void strace_log_add(StraceLog *log, const StraceLine *line, const StraceEnding *ending)
{
    const uint32_t id = tracee_of(log, line);
    const int64_t now = strace_clock_read(&log->clock, line->stamp);
    Tracee *tracee = &log->tracees.at[id];
    tracee->has_lines = true;
    const StringId comm = line->comm.size ? builder_string(log->builder, line->comm) : tracee->comm;
    if (comm != tracee->comm)
        add_step(log, STEP_NAME, id, comm, now);
    tracee->comm = comm;
    switch (line->kind) {
    case LINE_CALL:
    case LINE_RESUMED: add_call(log, id, line, ending, now); break;
    case LINE_SIGNAL: add_signal(log, id, line, MAX(now, tracee->busy_until)); break;
    case LINE_EXIT: add_exit(log, id, now); break;
    case LINE_SUPERSEDED: supersede(log, id, line->rest, now); break;
    }
}

/* ---- Files ---- */

void strace_log_begin_file(StraceLog *log, int32_t tid)
{
    log->file_tid = tid;
    log->nameless = NO_ID;
    strace_clock_rewind(&log->clock);
}

void strace_log_end_file(StraceLog *log)
{
    for (size_t i = 0; i < log->living.count; i++) {
        leave_unfinished(log, log->living.at[i]);
        buffer_free(&log->tracees.at[log->living.at[i]].open_text);
    }
    flush_steps(log);
    column_free(&log->living);
    map_free(&log->by_tid);
}

void strace_log_free(StraceLog *log)
{
    column_free(&log->calls);
    column_free(&log->tracees);
    column_free(&log->kinds);
    column_free(&log->fresh_steps);
    buffer_free(&log->parser.text);
    arena_free(&log->arena);
}
