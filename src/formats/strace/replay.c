/* Follows a log in time order, as threads and processes come and go. */
#include "base/alloc.h"
#include "formats/common/call_slices.h"
#include "formats/strace/log.h"

/* For a process whose number is nowhere in the log. */
enum { UNTOLD_PID = 1 };

typedef struct {
    StraceLog *log;
    const Input *input;
    Builder *builder;
    Trace *trace;
    CallSlices *slices;
    int64_t tick; /* counts the steps, whose own times may be equal */
    Map followed; /* the tids that have lines */
    Map living;   /* by tid: the thread */
    uint64_t unfollowed;
    bool is_from_start; /* strace ran the program, and did not attach to it */
    StringId signal_category;
    MetricId counts; /* NO_ID where calls have durations to be weighed by */
} Replay;

/* Tids recur, so CallSlices is given ids in their place. Those of processes are kept apart. */
static Caller caller_of(const Replay *self, ThreadId id)
{
    const Thread *thread = &self->trace->threads.at[id];
    const int32_t process = -(int32_t)thread->process;
    const bool is_first = thread->tid == self->trace->processes.at[thread->process].pid;
    return (Caller){ process, is_first ? process : (int32_t)id };
}

static Process *process_of(const Replay *self, ThreadId thread)
{
    return &self->trace->processes.at[self->trace->threads.at[thread].process];
}

static bool is_first_thread(const Replay *self, ThreadId thread)
{
    return self->trace->threads.at[thread].tid == process_of(self, thread)->pid;
}

/* ---- Threads and processes ---- */

/* In a process of its own, if `process` is NO_ID. */
static ThreadId start_thread(Replay *self, ProcessId process, int32_t tid, int64_t ts)
{
    const int64_t number = tid ? tid : UNTOLD_PID;
    if (process == NO_ID) {
        process = builder_new_process(self->builder, self->input->host, number);
        self->trace->processes.at[process].start = ts;
    }
    const ThreadId thread = builder_new_thread(self->builder, process, number);
    self->trace->threads.at[thread].start = ts;
    map_put(&self->living, (uint32_t)tid, 0, thread);
    return thread;
}

static void observe(Replay *self, ThreadId thread, int32_t fd, Text name)
{
    const Descriptor seen = { ++self->tick, fd, NO_ID, ANSWER_YES, ANSWER_NO };
    call_slices_observe(self->slices, caller_of(self, thread), seen, name, self->tick);
}

static ThreadId thread_of(Replay *self, const LoggedStep *step)
{
    static const char *const streams[] = { "/dev/stdin", "/dev/stdout", "/dev/stderr" };
    const int32_t tid = self->log->tracees.at[step->tracee].tid;
    ThreadId thread = map_get(&self->living, (uint32_t)tid, 0);
    if (thread != NO_ID)
        return thread;
    thread = start_thread(self, NO_ID, tid, self->is_from_start ? step->ts : NO_NUMBER);
    if (!self->tick && !self->log->has_names)
        for (int32_t fd = 0; fd < (int32_t)COUNT_OF(streams); fd++)
            observe(self, thread, fd, text_of(streams[fd]));
    return thread;
}

static void name_thread(Replay *self, ThreadId thread, StringId name)
{
    self->trace->threads.at[thread].name = name;
    if (is_first_thread(self, thread) && !process_of(self, thread)->command)
        process_of(self, thread)->name = name;
}

static void start_child(Replay *self, ThreadId parent, const LoggedCall *call)
{
    if (call->result <= 0 || call->result > INT32_MAX)
        return;
    if (map_get(&self->followed, (uint64_t)call->result, 0) == NO_ID) {
        self->unfollowed++;
        return;
    }
    const Thread maker = self->trace->threads.at[parent];
    const ThreadId child = start_thread(self, call->arguments.makes_thread ? maker.process : NO_ID,
                                        (int32_t)call->result, call->ts);
    self->trace->threads.at[child].name = maker.name;
    if (!call->arguments.makes_thread) {
        Process *process = process_of(self, child);
        process->parent = maker.process;
        process->name = process_of(self, parent)->name;
        process->command = process_of(self, parent)->command;
    }
    call_slices_fork(self->slices, caller_of(self, parent), caller_of(self, child), ++self->tick);
}

static void execute(Replay *self, ThreadId thread, const StraceArguments *arguments)
{
    const Text path =
        builder_text(self->builder, arguments->path ? arguments->path : arguments->file);
    if (!path.size)
        return;
    Process *process = process_of(self, thread);
    process->name = builder_string(self->builder, text_base_name(path));
    process->command = arguments->command;
    const ThreadId first = map_get(&self->living, (uint32_t)process->pid, 0);
    self->trace->threads.at[first != NO_ID ? first : thread].name = process->name;
}

/* Where the calls that make processes were not traced, a SIGCHLD still tells the parent. */
static void adopt(Replay *self, ThreadId parent, int32_t pid)
{
    const ProcessId id = builder_find_process(self->builder, self->input->host, pid);
    const ProcessId adopter = self->trace->threads.at[parent].process;
    if (id != NO_ID && id > adopter && self->trace->processes.at[id].parent == NO_ID)
        self->trace->processes.at[id].parent = adopter;
}

static void end_thread(Replay *self, ThreadId thread, const LoggedStep *step)
{
    self->trace->threads.at[thread].end = step->ts;
    if (is_first_thread(self, thread))
        process_of(self, thread)->end = step->ts;
    call_slices_exit(self->slices, caller_of(self, thread), self->tick);
    map_remove(&self->living, (uint32_t)self->log->tracees.at[step->tracee].tid, 0);
}

/* ---- Calls ---- */

static void count_call(Replay *self, ThreadId thread, const LoggedCall *call)
{
    const Location function = { .name = call->kind->name };
    const LocationId location = builder_location(self->builder, &function);
    builder_sample(self->builder,
                   &(Sample){ .ts = call->ts,
                              .weight = 1,
                              .metric = self->counts,
                              .thread = thread,
                              .stack = builder_stack(self->builder, EMPTY_STACK, location),
                              .cpu = NO_CPU });
}

static void enter(Replay *self, ThreadId thread, const LoggedCall *call)
{
    const StraceArguments *arguments = &call->arguments;
    const Caller caller = caller_of(self, thread);
    CallEntry entry = { .kind = &call->kind->call,
                        .name = call->kind->name,
                        .thread = thread,
                        .file = arguments->file,
                        .source = arguments->source };
    for (size_t i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
        entry.arguments[i] = arguments->numbers[i];
    call_slices_enter(self->slices, caller, &entry, self->tick);
    if (self->counts != NO_ID)
        count_call(self, thread, call);
    if (entry.kind->effect == EFFECT_FORK)
        start_child(self, thread, call);
}

static void leave(Replay *self, ThreadId thread, const LoggedCall *call)
{
    const StraceArguments *arguments = &call->arguments;
    const SystemCall *kind = &call->kind->call;
    const Caller caller = caller_of(self, thread);
    const bool has_path = system_call_position(kind, 'p') >= 0;
    if (has_path && arguments->path) {
        const Text path = builder_text(self->builder, arguments->path);
        call_slices_path(self->slices, caller, 0,
                         (TracedPath){ path, text_ends(path, UNKNOWN_PART) });
    }
    const CallReport report = {
        call->ts,    call->dur,    call->result,
        call->error, call->opened, arguments->has_pair ? &arguments->numbers[PAIR_POSITION] : NULL,
    };
    call_slices_report(self->slices, caller, &report, self->tick);

    if (call->kind->ends_thread)
        self->trace->threads.at[thread].end = call->ts;
    if (call->kind->ends_process)
        process_of(self, thread)->end = call->ts;
    if (call->result < 0)
        return;
    if (kind->effect == EFFECT_EXECUTE)
        execute(self, thread, arguments);
    else if (!has_path && arguments->path && text_is(kind->name, "getcwd"))
        observe(self, thread, WORKING_DIRECTORY, builder_text(self->builder, arguments->path));
    else if (!has_path && arguments->path)
        name_thread(self, thread, arguments->path);
}

/* ---- The replay ---- */

static void play_signal(Replay *self, ThreadId thread, const LoggedStep *step)
{
    const SliceEvent slice = { .ts = step->ts,
                               .track = builder_thread_track(self->builder, thread),
                               .name = step->subject,
                               .category = self->signal_category };
    builder_slice(self->builder, &slice, 0);
    if (step->child)
        adopt(self, thread, step->child);
}

static bool play(void *context, const QueuedEvent *events, size_t count)
{
    Replay *self = context;
    for (size_t i = 0; i < count; i++) {
        const LoggedStep *step = (const LoggedStep *)&events[i];
        const ThreadId thread = thread_of(self, step);
        self->tick++;
        switch (step->kind) {
        case STEP_ENTER: enter(self, thread, &self->log->calls.at[step->subject]); break;
        case STEP_LEAVE: leave(self, thread, &self->log->calls.at[step->subject]); break;
        case STEP_SIGNAL: play_signal(self, thread, step); break;
        case STEP_NAME: name_thread(self, thread, step->subject); break;
        default: end_thread(self, thread, step);
        }
    }
    return !progress_cancelled(self->input->progress);
}

void strace_log_replay(StraceLog *log, const Input *input)
{
    Builder *builder = input->builder;
    Replay self = {
        .log = log,
        .input = input,
        .builder = builder,
        .trace = builder->trace,
        .slices = call_slices_new(builder, ARCH_X86_64),
        .is_from_start = strace_log_is_from_start(log),
        .signal_category = builder_string(builder, TEXT("signal")),
        .counts = strace_log_has_durations(log)
                      ? NO_ID
                      : builder_metric(builder, TEXT("calls"), UNIT_COUNT),
    };
    for (size_t i = 0; i < log->tracees.count; i++)
        if (log->tracees.at[i].has_lines)
            map_put(&self.followed, (uint32_t)log->tracees.at[i].tid, 0, 0);
    event_queue_drain(&log->steps, input->jobs,
                      &(EventConsumer){ .context = &self, .consume = play });
    call_slices_finish(self.slices);
    builder_warn(builder, WARNING_NOTE, self.unfollowed,
                 "threads and processes were started whose calls are missing: run strace with -f, "
                 "or open all the files of -ff");
    map_free(&self.followed);
    map_free(&self.living);
}
