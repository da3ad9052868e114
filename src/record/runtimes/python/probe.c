/* Gives the samples and waits of CPython their Python frames.
 *
 * Those lie on the heap, and are gone by the time that a sample reaches us. So a thread of ours
 * reads them as often as the kernel samples, and each sample then picks from what was read. */
#include <time.h>

#include "base/alloc.h"
#include "formats/common/wait_calls.h"
#include "record/peek.h"
#include "record/runtimes/python/image.h"
#include "record/runtimes/python/process.h"
#include "record/warning.h"

enum {
    SECOND = 1000000000,
    USUAL_RATE = 999,
    LOWEST_RATE = 250, /* waits need readings, however few the samples */
    HIGHEST_RATE = 2000,
};

typedef struct {
    /* Of the thread that unwinds. */
    Binaries *binaries;
    COLUMN(PythonImage) images;
    Map image_by_place;
    Witness witness;
    IdColumn frames;
    uint32_t unread_mark, bare_mark, gil_mark;
    bool has_thread, told_of_denial;
    pthread_t thread;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    COLUMN(PythonProcess *) processes;
    Map by_pid;
    PythonReader reader;
    RuntimeNotes notes;
    int64_t period, interval; /* between two readings: as it is meant to be, and as it is */
    bool stops;
} PythonProbe;

static uint32_t add_mark(RuntimeNotes *notes, Text name)
{
    return runtime_notes_frame(notes, &(RuntimeFrame){ .name = name, .flags = RUNTIME_FRAME_MARK });
}

static bool open_probe(void **state, const ProbeSetup *setup, Error *error)
{
    (void)error;
    const RecordSettings *settings = setup->settings;
    if (settings->no_runtimes || settings->call_graph == CALL_GRAPH_NONE)
        return true;
    PythonProbe *self = *state = ALLOC(PythonProbe, 1);
    const uint64_t rate = settings->period ? USUAL_RATE : settings->frequency;
    self->period = self->interval = SECOND / (int64_t)MIN(MAX(rate, LOWEST_RATE), HIGHEST_RATE);
    self->binaries = setup->binaries;
    self->notes = runtime_notes_new(RUNTIME_PYTHON, settings->window != 0);
    self->unread_mark = add_mark(&self->notes, TEXT("[Python, not read]"));
    self->bare_mark = add_mark(&self->notes, TEXT("[Python starts or ends]"));
    self->gil_mark = add_mark(&self->notes, TEXT(GIL_WAIT_NAME));
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    return true;
}

/* ---- The thread that reads ---- */

/* It takes no more than a third of one core. If it had to wait for one, it would see most of the
 * places where the program gives way. */
static void *read_for_ever(void *context)
{
    PythonProbe *self = context;
    host_hurry_most();
    pthread_mutex_lock(&self->lock);
    for (int64_t due = 0; !self->stops;) {
        if (!self->processes.count) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        const int64_t spent = python_time_spent();
        for (size_t i = 0; i < self->processes.count; i++)
            python_process_read(self->processes.at[i], &self->reader);
        const int64_t took = python_time_spent() - spent;
        self->interval = MAX(self->period, (7 * self->interval + 3 * took) / 8);
        due = MAX(due + self->interval, host_now() + self->interval / 2);
        pthread_mutex_unlock(&self->lock);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){ due / SECOND, due % SECOND }, NULL);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* ---- Processes ---- */

static PythonProcess *process_of(const PythonProbe *self, pid_t pid)
{
    const uint32_t index = map_get(&self->by_pid, (uint32_t)pid, 0);
    return index == NO_ID ? NULL : self->processes.at[index];
}

static void remove_process(PythonProbe *self, pid_t pid)
{
    const uint32_t index = map_remove(&self->by_pid, (uint32_t)pid, 0);
    if (index == NO_ID)
        return;
    python_process_free(self->processes.at[index]);
    self->processes.at[index] = self->processes.at[--self->processes.count];
    if (index < self->processes.count)
        map_put(&self->by_pid, (uint32_t)self->processes.at[index]->pid, 0, index);
}

static void add_process(PythonProbe *self, pid_t pid, const PythonInterpreter *interpreter)
{
    PythonProcess *process = python_process_new(pid, interpreter, &self->notes);
    remove_process(self, process->pid);
    map_put(&self->by_pid, (uint32_t)process->pid, 0, (uint32_t)self->processes.count);
    column_push(&self->processes, process);
    Error ignored;
    self->has_thread =
        self->has_thread || host_start_thread(&self->thread, read_for_ever, self, &ignored);
    pthread_cond_signal(&self->changed);
}

static bool may_be_python(Text path)
{
    const Text name = text_base_name(path);
    return text_starts(path, "/") &&
           (text_starts(name, "libpython") || text_find(name, ".so") == TEXT_NOT_FOUND);
}

static const PythonImage *image_of(PythonProbe *self, const MapRecord *map, int64_t time,
                                   Buffer *out)
{
    const Text place = binaries_note(self->binaries, map).place;
    const uint32_t index =
        map_intern(&self->image_by_place, (uintptr_t)place.at, 0, self->images.count);
    if (index < self->images.count)
        return &self->images.at[index];
    column_push(&self->images, place.size ? python_image_read(place.at) : (PythonImage){ 0 });
    const PythonImage *image = column_last(&self->images);
    if (image->is_python && !image->is_readable)
        emit_warning(out, time ? time : host_now(),
                     "%.*s has only native stacks, as it is %s: Python's own frames are read in "
                     "releases 3.9 to 3.14 with a GIL",
                     TEXT_ARG(text_base_name(text_of(map->path.at))), image->name);
    return image;
}

static void follow_map(PythonProbe *self, const MapRecord *map, int64_t time, Buffer *out)
{
    if (!may_be_python(text_of(map->path.at)))
        return;
    const PythonImage *image = image_of(self, map, time, out);
    if (!image->is_readable || image->loop_offset - map->offset >= map->size)
        return;
    const Text name = text_base_name(text_of(map->path.at));
    const uint64_t loop = map->start + (image->loop_offset - map->offset);
    const PythonInterpreter interpreter = {
        .layout = image->layout,
        .is_embedded = !text_starts(name, "python") && !text_starts(name, "libpython"),
        .runtime = image->runtime + (loop - image->loop),
        .code = { { map->start, map->start + map->size }, { loop, loop + image->loop_size } },
    };
    pthread_mutex_lock(&self->lock);
    add_process(self, map->pid, &interpreter);
    pthread_mutex_unlock(&self->lock);
}

static void follow_task(PythonProbe *self, const PerfRecord *record, const Maps *maps)
{
    const TaskRecord task = task_record_read(record);
    const bool is_fork = record->type == RECORD_FORK;
    PythonProcess *process = process_of(self, is_fork ? task.parent_pid : task.pid);
    if (!process || (is_fork && task.pid == task.parent_pid))
        return;
    pthread_mutex_lock(&self->lock);
    if (is_fork)
        add_process(self, task.pid, &process->interpreter);
    else if (record->type == RECORD_EXIT && maps_of(maps, task.pid))
        python_process_forget(process, task.tid);
    else
        remove_process(self, task.pid);
    pthread_mutex_unlock(&self->lock);
}

static void follow_switch(PythonProbe *self, const Sighting *seen)
{
    Cursor body = seen->record.body;
    const PythonProcess *process = process_of(self, (pid_t)cursor_u32(&body));
    if (!process)
        return;
    pthread_mutex_lock(&self->lock);
    PythonThread *thread = python_process_thread(process, (pid_t)cursor_u32(&body));
    if (thread && thread->left_at)
        python_history_freeze(&thread->history, thread->left_at, seen->time);
    if (thread)
        thread->left_at = seen->record.misc & MISC_SWITCH_OUT ? seen->time : 0;
    pthread_mutex_unlock(&self->lock);
}

/* ---- Stacks ---- */

/* `mark` stands in for a stack that has no frames. */
static void emit_stack(PythonProbe *self, const PythonProcess *process, NoteHead head,
                       PythonAnswer answer, uint32_t mark, uint64_t futex, Buffer *out)
{
    const bool has_frames = answer.stack && answer.stack->frames.count;
    const bool awaits_gil = process->gil && futex - process->gil < GIL_SIZE;
    IdColumn *frames = &self->frames;
    if (!has_frames && (mark == NO_ID || self->reader.was_denied))
        return;
    frames->count = 0;
    if (awaits_gil)
        column_push(frames, self->gil_mark);
    if (has_frames)
        column_append(frames, answer.stack->frames.at, answer.stack->frames.count);
    else
        column_push(frames, mark);
    const RuntimeStack stack = { .code = process->interpreter.code,
                                 .is_joined = answer.is_joined || !has_frames,
                                 .frames = frames->at,
                                 .depth = frames->count,
                                 .is_tipped = awaits_gil };
    runtime_notes_emit(&self->notes, head, &stack, out);
}

static uint32_t mark_for(const PythonProbe *self, const PythonProcess *process)
{
    if (self->witness.has_loop)
        return self->unread_mark;
    return self->witness.has_engine && !process->interpreter.is_embedded ? self->bare_mark : NO_ID;
}

static void follow_sample(PythonProbe *self, PythonProcess *process, const Sighting *seen,
                          Maps *maps, Buffer *out)
{
    const NoteHead head = { .pid = process->pid, .tid = seen->sample->tid, .time = seen->time };
    Witness *witness = &self->witness;
    witness_take(witness, seen, maps, process->interpreter.code);
    if (witness->is_foreign)
        return;
    pthread_mutex_lock(&self->lock);
    const PythonQuestion question = {
        .time = seen->time,
        .is_wait = seen->event->type == PERF_TYPE_SOFTWARE &&
                   seen->event->config == PERF_COUNT_SW_CONTEXT_SWITCHES,
        .witness = witness,
        .longest_call = process->interpreter.layout.longest_call,
        .interval = self->interval,
    };
    PythonThread *thread = python_process_catch_up(process, &self->reader, head.tid, head.time);
    const PythonAnswer answer =
        thread ? python_history_ask(&thread->history, &question) : (PythonAnswer){ NULL, true };
    emit_stack(self, process, head, answer, mark_for(self, process),
               question.is_wait ? witness->argument : 0, out);
    pthread_mutex_unlock(&self->lock);
}

static bool is_still_in(const Whereabouts *where, NoteHead head)
{
    Peek peek = { 0 };
    return peek_call(&peek, head.pid, head.tid) && peek.where.call == where->call &&
           memcmp(peek.where.arguments, where->arguments, sizeof where->arguments) == 0;
}

/* A thread that was found waiting has no registers to vouch for it. So its frames must have stood
 * still around then, or its wait must last until they are read. */
static void follow_finding(PythonProbe *self, const PerfRecord *record, Buffer *out)
{
    NoteHead head;
    Cursor chain, body;
    Whereabouts where;
    if (!note_parse(record->body, &head, &chain, &body) || head.kind != NOTE_STACK ||
        !process_of(self, head.pid) || !whereabouts_read(&where, body) || where.state == 'R')
        return;
    PythonProcess *process = process_of(self, head.pid);
    pthread_mutex_lock(&self->lock);
    const PythonThread *thread =
        python_process_catch_up(process, &self->reader, head.tid, head.time);
    const PythonStack *stack = thread ? python_history_around(&thread->history, head.time) : NULL;
    if (thread && !stack && is_still_in(&where, head)) {
        const int64_t now = host_now();
        thread = python_process_catch_up(process, &self->reader, head.tid, now);
        const PythonReading *last = thread ? column_last(&thread->history) : NULL;
        stack = last && last->until >= now && is_still_in(&where, head) ? &last->stack : NULL;
    }
    if (thread)
        emit_stack(self, process, head, (PythonAnswer){ stack, true },
                   stack ? NO_ID : self->unread_mark, where.arguments[0], out);
    pthread_mutex_unlock(&self->lock);
}

static void tell_of_failures(PythonProbe *self, int64_t time, Buffer *out)
{
    runtime_notes_emit_torn(time, self->reader.torn, out);
    self->reader.torn = 0;
    if (self->reader.was_denied && !self->told_of_denial)
        emit_warning(out, time,
                     "Python has only native stacks, as its memory may not be read: record with "
                     "sudo, or set kernel.yama.ptrace_scope to 0");
    self->told_of_denial = self->reader.was_denied;
}

/* Only this thread changes `needed_from` and the set of processes, so it reads them freely. */
static void pass_time(PythonProbe *self, int64_t time, Buffer *out)
{
    if (!self->processes.count || time - self->reader.needed_from < SECOND / 10)
        return;
    pthread_mutex_lock(&self->lock);
    self->reader.needed_from = time;
    tell_of_failures(self, time, out);
    pthread_mutex_unlock(&self->lock);
}

static bool follow(void *state, const Sighting *seen, Maps *maps, Buffer *out)
{
    PythonProbe *self = state;
    const PerfRecord *record = &seen->record;
    PythonProcess *process = seen->sample ? process_of(self, seen->sample->pid) : NULL;
    MapRecord map;
    pass_time(self, seen->time, out);
    if (process && seen->event->fields & FIELD_CHAIN)
        follow_sample(self, process, seen, maps, out);
    else if (record->type == RECORD_SWITCH)
        follow_switch(self, seen);
    else if (map_record_read(&map, record))
        follow_map(self, &map, seen->time, out);
    else if (record->type == RECORD_FORK || record->type == RECORD_EXIT ||
             (record->type == RECORD_COMM && record->misc & MISC_COMM_EXEC))
        follow_task(self, record, maps);
    else if (self->processes.count && perf_record_is_note(record))
        follow_finding(self, record, out);
    return false;
}

static void finish(void *state, Buffer *out)
{
    PythonProbe *self = state;
    pthread_mutex_lock(&self->lock);
    tell_of_failures(self, self->reader.needed_from, out);
    pthread_mutex_unlock(&self->lock);
}

static void close_probe(void *state)
{
    PythonProbe *self = state;
    pthread_mutex_lock(&self->lock);
    self->stops = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    while (self->processes.count)
        remove_process(self, self->processes.at[0]->pid);
    column_free(&self->processes);
    map_free(&self->by_pid);
    column_free(&self->images);
    map_free(&self->image_by_place);
    column_free(&self->frames);
    witness_free(&self->witness);
    page_copies_free(&self->reader.copies);
    column_free(&self->reader.stack.frames);
    runtime_notes_free(&self->notes);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

const Probe python_probe = {
    .open = open_probe,
    .follow = follow,
    .finish = finish,
    .close = close_probe,
};
