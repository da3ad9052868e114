/* Samples the waits for locks: each round it asks the kernel in which system call a thread sleeps,
 * and reads the lock's owner from the process. That needs no root and no tracepoint, and costs the
 * same however often the program switches. */
#include "formats/perf/notes/locks.h"

#include <sys/syscall.h>

#include "base/alloc.h"
#include "record/changes.h"
#include "record/futex.h"
#include "record/host.h"
#include "record/note.h"
#include "record/peek.h"
#include "record/probe.h"

enum {
    MILLISECOND = 1000 * 1000,
    SHORTEST_ROUND = 10 * MILLISECOND,
    BUDGET = MILLISECOND,        /* of a round; the threads that are left come first in the next */
    LIVELY = 1000 * MILLISECOND, /* for so long after a wait began, another may begin unseen */
    LONGEST_PAUSE = 200 * MILLISECOND, /* between two looks at the same wait */
    PAUSES_A_WAIT = 8,
    SMALLEST_PAGE = 4096,
};

typedef struct {
    int32_t pid, tid;
    int64_t slept_at; /* when its latest wait began, as far as is known */
    int64_t looked_at;
    bool is_at_lock;
} Watched;

typedef struct {
    COLUMN(Watched) threads;
    Map by_tid;
    size_t turn;
    int64_t polled_at;
    Map outer_tids; /* by the tid in a container, and the pid */
    Peek peek;
    Buffer scratch;
} Watch;

static bool open_watch(void **state, const ProbeSetup *setup, Error *error)
{
    (void)error;
    if (setup->settings->waits == WAITS_STACKS)
        *state = ALLOC(Watch, 1);
    return true;
}

static void close_watch(void *state)
{
    Watch *watch = state;
    column_free(&watch->threads);
    map_free(&watch->by_tid);
    map_free(&watch->outer_tids);
    peek_free(&watch->peek);
    buffer_free(&watch->scratch);
    free(watch);
}

/* ---- Which threads may be waiting ---- */

static Watched *watched(Watch *watch, int32_t pid, int32_t tid)
{
    const uint32_t index = map_intern(&watch->by_tid, (uint64_t)tid, 0, watch->threads.count);
    if (index == watch->threads.count)
        column_push(&watch->threads, (Watched){ pid, tid, .looked_at = watch->polled_at });
    return &watch->threads.at[index];
}

static void forget(Watch *watch, int32_t tid)
{
    const uint32_t index = map_remove(&watch->by_tid, (uint64_t)tid, 0);
    if (index == NO_ID)
        return;
    const Watched last = watch->threads.at[--watch->threads.count];
    if (index == watch->threads.count)
        return;
    watch->threads.at[index] = last;
    map_put(&watch->by_tid, (uint64_t)last.tid, 0, index);
}

static void see(void *state, const Sighting *seen, Buffer *out)
{
    (void)out;
    const PerfRecord *record = &seen->record;
    if (record->type == RECORD_EXIT) {
        forget(state, task_record_read(record).tid);
    } else if (record->type == RECORD_SWITCH && record->misc & MISC_SWITCH_OUT &&
               !(record->misc & MISC_SWITCH_PREEMPTED)) {
        Cursor origin = record->body;
        const int32_t pid = (int32_t)cursor_u32(&origin), tid = (int32_t)cursor_u32(&origin);
        Watched *thread = watched(state, pid, tid);
        thread->pid = pid;
        thread->slept_at = MAX(thread->slept_at, seen->time);
    }
}

/* ---- Who holds the lock ---- */

/* The tid by which a thread knows itself; 0 if the process has no such thread. A main thread that
 * has exited lingers as a zombie. */
static int32_t own_tid(Watch *watch, int32_t pid, int32_t tid)
{
    int64_t own = tid;
    bool is_alive = false;
    for (Text lines = host_read(&watch->scratch, "/proc/%d/task/%d/status", pid, tid);
         lines.size;) {
        Text line = text_split(&lines, '\n');
        const Text key = text_split(&line, ':');
        if (text_is(key, "State"))
            is_alive = !text_is_among(text_word(&line), "Z X");
        while (text_is(key, "NSpid") && line.size)
            text_to_int(text_word(&line), &own);
    }
    return is_alive ? (int32_t)own : 0;
}

/* Of the threads of a process in another pid namespace; 0 if none has that tid there. */
static int32_t outer_tid(Watch *watch, int32_t pid, int32_t inner)
{
    const uint32_t known = map_get(&watch->outer_tids, (uint64_t)inner, (uint32_t)pid);
    if (known != NO_ID)
        return (int32_t)known;
    int32_t found = 0;
    NumberList threads = host_threads(pid);
    for (size_t i = 0; i < threads.count && !found; i++)
        found = own_tid(watch, pid, threads.at[i]) == inner ? threads.at[i] : 0;
    column_free(&threads);
    map_put(&watch->outer_tids, (uint64_t)inner, (uint32_t)pid, (uint32_t)found);
    return found;
}

/* The holder of a lock that processes share may be in a namespace that we do not see. */
static void name_holder(Watch *watch, const Watched *waiter, const FutexLock *lock, LockNote *note)
{
    const bool is_contained = own_tid(watch, waiter->pid, waiter->tid) != waiter->tid;
    note->holder = is_contained ? outer_tid(watch, waiter->pid, lock->holder) : lock->holder;
    if (!lock->is_shared && (!note->holder || !own_tid(watch, waiter->pid, note->holder)))
        note->flags |= LOCK_NOTE_ABANDONED;
}

/* ---- Looking ---- */

/* The page before the futex's own may not be mapped. */
static void read_words(Watch *watch, int32_t tid, FutexWait *wait)
{
    const size_t wanted = FUTEX_WORDS_BEFORE * sizeof *wait->words;
    const size_t before = MIN(wanted, wait->address % SMALLEST_PAGE), skipped = wanted - before;
    buffer_cut(&watch->scratch, 0);
    peek_memory(tid, wait->address - before, sizeof wait->words - skipped, &watch->scratch);
    memcpy((char *)wait->words + skipped, buffer_text(&watch->scratch).at, watch->scratch.count);
}

static bool find_lock(Watch *watch, const Watched *thread, FutexLock *lock)
{
    const Whereabouts *where = &watch->peek.where;
    if (!peek_call(&watch->peek, thread->pid, thread->tid) || where->call != SYS_futex)
        return false;
    FutexWait wait = { where->arguments[0], (uint32_t)where->arguments[1],
                       (uint32_t)where->arguments[2], .is_timed = where->arguments[3] != 0 };
    if (!futex_may_be_lock(&wait))
        return false;
    read_words(watch, thread->tid, &wait);
    return futex_lock(&wait, lock);
}

static void look(Watch *watch, Watched *thread, int64_t now, Buffer *out)
{
    FutexLock lock;
    thread->is_at_lock = find_lock(watch, thread, &lock);
    if (thread->is_at_lock) {
        LockNote note = { lock.address, .period = (uint64_t)(now - thread->looked_at) };
        if (lock.holder)
            name_holder(watch, thread, &lock, &note);
        emit_note(out, (NoteHead){ thread->pid, thread->tid, now, NOTE_LOCK, (uint8_t)lock.kind },
                  TEXT(""), (Text){ (const char *)&note, sizeof note });
    }
    thread->looked_at = now;
}

/* A wait that goes on is looked at ever less often, but never dropped: `top` forgets old notes. */
static bool is_due(const Watched *thread, int64_t now)
{
    const int64_t age = now - thread->slept_at;
    if (thread->is_at_lock)
        return now - thread->looked_at >= MIN(age / PAUSES_A_WAIT, LONGEST_PAUSE);
    return age < LIVELY || thread->looked_at < thread->slept_at;
}

static void poll_threads(void *state, bool is_last, Buffer *out)
{
    Watch *watch = state;
    const int64_t start = host_now();
    if (is_last || start - watch->polled_at < SHORTEST_ROUND)
        return;
    watch->polled_at = start;
    int64_t now = start;
    for (size_t left = watch->threads.count; left && now - start < BUDGET; left--) {
        watch->turn = (watch->turn + 1) % watch->threads.count;
        Watched *thread = &watch->threads.at[watch->turn];
        if (is_due(thread, now)) {
            look(watch, thread, now, out);
            now = host_now();
        } else if (!thread->is_at_lock) {
            thread->looked_at = now;
        }
    }
}

/* Threads that were stuck before we came never switch. */
static void start(void *state, const EventSet *set, Buffer *out)
{
    Watch *watch = state;
    watch->polled_at = host_now();
    for (size_t i = 0; i < set->processes.count; i++) {
        NumberList threads = host_threads(set->processes.at[i]);
        for (size_t k = 0; k < threads.count; k++) {
            Watched *thread = watched(watch, set->processes.at[i], threads.at[k]);
            thread->slept_at = thread->looked_at = host_now();
            look(watch, thread, thread->slept_at, out);
        }
        column_free(&threads);
    }
}

const Probe locks_probe = {
    .open = open_watch, .start = start, .poll = poll_threads, .see = see, .close = close_watch
};
