#include "record/runtimes/python/process.h"

#include <errno.h>
#include <time.h>

#include "base/alloc.h"

enum {
    WORD = 8,
    MOST_TRIES = 6,
    OTHERS_A_ROUND = 6,
    MOST_INTERPRETERS = 1024,
    MOST_THREADS = 1 << 16,
    LISTING_INTERVAL = 20 * 1000 * 1000,
    TIME_PER_LISTING = 20,
};

/* Where a pthread has its tid: in glibc on x86-64 and on ARM, and in musl. Only since 3.11 does a
 * thread state have it, and even then not always after a fork. */
static const uint16_t TID_OFFSETS[] = { 720, 208, 48, 56, 32 };

PythonProcess *python_process_new(pid_t pid, const PythonInterpreter *interpreter,
                                  RuntimeNotes *notes)
{
    PythonProcess *process = ALLOC(PythonProcess, 1);
    *process = (PythonProcess){ .pid = pid, .interpreter = *interpreter };
    process->codes =
        (PythonCodes){ .pid = pid, .layout = &process->interpreter.layout, .notes = notes };
    return process;
}

int64_t python_time_spent(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void thread_free(PythonThread *thread)
{
    column_free(&thread->pages);
    column_free(&thread->found);
    python_history_free(&thread->history);
}

void python_process_free(PythonProcess *process)
{
    for (size_t i = 0; i < process->threads.count; i++)
        thread_free(&process->threads.at[i]);
    column_free(&process->threads);
    map_free(&process->by_tid);
    python_codes_free(&process->codes);
    free(process);
}

PythonThread *python_process_thread(const PythonProcess *process, pid_t tid)
{
    const uint32_t index = map_get(&process->by_tid, (uint32_t)tid, 0);
    return index == NO_ID ? NULL : &process->threads.at[index];
}

void python_process_forget(PythonProcess *process, pid_t tid)
{
    const uint32_t index = map_remove(&process->by_tid, (uint32_t)tid, 0);
    if (index == NO_ID)
        return;
    thread_free(&process->threads.at[index]);
    process->threads.at[index] = process->threads.at[--process->threads.count];
    if (index < process->threads.count)
        map_put(&process->by_tid, (uint32_t)process->threads.at[index].tid, 0, index);
}

/* ---- Listing threads ---- */

static uint32_t own_tid_of(pid_t pid, pid_t tid)
{
    Buffer status = { 0 };
    int64_t own = tid;
    for (Text lines = host_read(&status, "/proc/%d/task/%d/status", pid, tid); lines.size;) {
        Text line = text_split(&lines, '\n');
        if (text_is(text_split(&line, ':'), "NSpid"))
            text_to_int(text_from(line, text_find_last(line, '\t') + 1), &own);
    }
    buffer_free(&status);
    return (uint32_t)own;
}

/* Returns the index of each thread, by the tid that it knows itself by. */
static Map list_tasks(PythonProcess *process)
{
    Map by_own_tid = { 0 };
    NumberList tids = host_threads(process->pid);
    for (size_t i = 0; i < tids.count; i++) {
        const pid_t tid = tids.at[i];
        const uint32_t index =
            map_intern(&process->by_tid, (uint32_t)tid, 0, process->threads.count);
        if (index == process->threads.count)
            column_push(&process->threads,
                        (PythonThread){ .tid = tid, .own_tid = own_tid_of(process->pid, tid) });
        map_put(&by_own_tid, process->threads.at[index].own_tid, 0, index);
    }
    column_free(&tids);
    return by_own_tid;
}

static PythonThread *thread_of_handle(PythonProcess *process, const Map *tasks, uint64_t handle)
{
    for (size_t i = 0; i < COUNT_OF(TID_OFFSETS); i++) {
        uint32_t tid;
        if ((process->tid_offset && process->tid_offset != TID_OFFSETS[i]) ||
            !remote_read(process->pid, handle + TID_OFFSETS[i], &tid, sizeof tid) ||
            map_get(tasks, tid, 0) == NO_ID)
            continue;
        process->tid_offset = TID_OFFSETS[i];
        return &process->threads.at[map_get(tasks, tid, 0)];
    }
    return NULL;
}

/* The first that was made is the last of the list. */
static uint64_t main_interpreter(const PythonProcess *process, PythonReader *reader)
{
    const PythonLayout *layout = &process->interpreter.layout;
    uint64_t last = 0, next = 0;
    errno = 0;
    if (!remote_read(process->pid, process->interpreter.runtime + layout->runtime_interpreters,
                     &next, WORD))
        reader->was_denied |= errno == EPERM && !process->gil;
    for (size_t i = 0; next && i < MOST_INTERPRETERS; i++) {
        last = next;
        next = remote_word(process->pid, last + layout->interpreter_next);
    }
    return last;
}

/* A new state bears the handle of its maker until its thread starts, so the older one wins. */
static void list_threads(PythonProcess *process, PythonReader *reader)
{
    const PythonLayout *layout = &process->interpreter.layout;
    const pid_t pid = process->pid;
    const uint64_t interpreter = main_interpreter(process, reader);
    if (!interpreter)
        return;
    const int64_t start = host_now(), spent = python_time_spent();
    process->gil = layout->runtime_gil ? process->interpreter.runtime + layout->runtime_gil
                                       : remote_word(pid, interpreter + layout->interpreter_gil);
    Map tasks = list_tasks(process);
    for (size_t i = 0; i < process->threads.count; i++)
        process->threads.at[i].state = 0;
    uint64_t state = remote_word(pid, interpreter + layout->interpreter_threads);
    for (size_t i = 0; state && i < MOST_THREADS; i++) {
        const uint64_t handle = remote_word(pid, state + layout->thread_id);
        PythonThread *thread = thread_of_handle(process, &tasks, handle);
        if (thread) {
            thread->state = state;
            thread->handle = handle;
        }
        state = remote_word(pid, state + THREAD_NEXT);
    }
    map_free(&tasks);
    process->listed_at = start;
    process->listing_took = python_time_spent() - spent;
}

static void list_threads_if_due(PythonProcess *process, PythonReader *reader, bool lacks_one)
{
    const int64_t pause = lacks_one ? 4 * process->listing_took
                                    : LISTING_INTERVAL + TIME_PER_LISTING * process->listing_took;
    if (host_now() - process->listed_at > pause)
        list_threads(process, reader);
}

/* ---- Reading them ---- */

/* The next thread is often given the state and the handle of one that has ended. */
static bool is_still_its_own(const PythonProcess *process, const PythonThread *thread,
                             PageCopies *copies)
{
    return page_copies_get(copies, thread->handle + process->tid_offset, 4) == thread->own_tid &&
           page_copies_get(copies, thread->state + process->interpreter.layout.thread_id, WORD) ==
               thread->handle;
}

static bool holds_gil(const PythonProcess *process, const PythonThread *thread, PageCopies *copies)
{
    return page_copies_get(copies, process->gil + GIL_HOLDER, WORD) == thread->state &&
           page_copies_get(copies, process->gil + GIL_LOCKED, 4) == 1;
}

/* A thread that seemed to lack the GIL may have taken it since. */
static bool is_at_rest(const PythonProcess *process, const PythonThread *thread, PageCopies *copies)
{
    return !thread->found.count ||
           python_frame_agrees(copies, &process->interpreter.layout, column_last(&thread->found));
}

/* Pages that came late are of another moment, so the first try is then only to learn of them. */
static void read_thread(PythonProcess *process, PythonReader *reader, PythonThread *thread)
{
    PageCopies *copies = &reader->copies;
    for (int tries = 0; thread->state && tries < MOST_TRIES; tries++) {
        const int64_t now = host_now();
        page_copies_take(copies, process->pid, &thread->pages);
        PythonReading reading = { .since = now, .until = now };
        reading.holds_gil = holds_gil(process, thread, copies);
        const bool is_there = is_still_its_own(process, thread, copies);
        const bool is_whole =
            is_there &&
            python_walk(copies, &process->codes, thread->state, &thread->found, &reader->stack) &&
            (reading.holds_gil || is_at_rest(process, thread, copies));
        page_copies_finish(copies);
        thread->state = is_there ? thread->state : 0;
        reader->torn += is_there && !is_whole;
        if (is_whole && !copies->is_late) {
            reading.stack = reader->stack;
            python_history_add(&thread->history, &reading, reader->needed_from);
            return;
        }
    }
}

static PythonThread *thread_of_state(const PythonProcess *process, uint64_t state)
{
    for (size_t i = 0; state && i < process->threads.count; i++)
        if (process->threads.at[i].state == state)
            return &process->threads.at[i];
    return NULL;
}

void python_process_read(PythonProcess *process, PythonReader *reader)
{
    const uint64_t state = process->gil ? remote_word(process->pid, process->gil + GIL_HOLDER) : 0;
    list_threads_if_due(process, reader, !thread_of_state(process, state));
    const PythonThread *holder = thread_of_state(process, state);
    const size_t count = process->threads.count, first = process->turn;
    for (size_t i = 0, others = 0; i < count; i++) {
        PythonThread *thread = &process->threads.at[(first + i) % count];
        const bool is_due =
            thread == holder || !thread->history.count || column_last(&thread->history)->holds_gil;
        if (!thread->state || (!is_due && others++ >= OTHERS_A_ROUND))
            continue;
        process->turn = is_due ? process->turn : (first + i + 1) % count;
        read_thread(process, reader, thread);
    }
}

PythonThread *python_process_catch_up(PythonProcess *process, PythonReader *reader, pid_t tid,
                                      int64_t time)
{
    PythonThread *thread = python_process_thread(process, tid);
    if ((!thread || !thread->state) && process->listed_at < time) {
        list_threads(process, reader);
        thread = python_process_thread(process, tid);
    }
    if (thread && (!thread->history.count || column_last(&thread->history)->until < time))
        read_thread(process, reader, thread);
    return thread && thread->history.count ? thread : NULL;
}
