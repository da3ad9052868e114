/* Finds the stacks of waits that the kernel gave no sample for: those that began before we
 * attached, and all of them where only root may sample a context switch.
 *
 * A thread is read as soon as its switch has left the kernel's buffer, so a wait of a round or more
 * is always found, and a shorter one with a chance in proportion to its length. */
#include "base/alloc.h"
#include "record/chains.h"
#include "record/kernel_stack.h"
#include "record/note.h"
#include "record/peek.h"

enum {
    MILLISECOND = 1000000,
    SHORTEST_INTERVAL = 10 * MILLISECOND, /* between two looks at one thread */
    LARGEST_CREDIT = 10 * MILLISECOND,
    TIME_PER_CREDIT = 20, /* looking takes no more than this fraction of one core */
    LOOKS_A_WINDOW = 4,
    USUAL_COPY = 128 << 10,
    LARGEST_COPY = 2 << 20,
    FIRST_COPIES = 128 << 20, /* of all threads together */
};

typedef struct {
    pid_t pid, tid;              /* 0 once it has ended */
    int64_t looked_at, found_at; /* the start and the end of the latest look */
    int64_t switches;            /* as it was then; -1 if it ran */
    bool is_sampled;             /* the kernel has the stack of the switch that comes next */
    bool is_due;
} Watched;

typedef struct {
    const RecordSettings *settings;
    bool wants_stacks, sees_kernel, sees_switches;

    COLUMN(Watched) threads;
    IdColumn vacant, due;
    Map by_tid;
    int64_t now, credit, renewed_at;

    /* Stacks are too large for records, so they pass to the thread that unwinds beside their notes,
     * in the same order. */
    pthread_mutex_t lock;
    COLUMN(Peek) peeks;
    size_t taken;

    KernelNames kernel;
} Watcher;

static bool open_probe(void **state, const ProbeSetup *setup, Error *error)
{
    (void)error;
    const RecordSettings *settings = setup->settings;
    if (settings->waits == WAITS_NONE)
        return true;
    Watcher *watcher = *state = ALLOC(Watcher, 1);
    watcher->settings = settings;
    watcher->wants_stacks = HOST_REGISTER_MASK && settings->waits == WAITS_STACKS &&
                            settings->call_graph != CALL_GRAPH_NONE;
    pthread_mutex_init(&watcher->lock, NULL);
    return true;
}

/* ---- Looking ---- */

static void emit_whereabouts(Buffer *out, NoteHead head, Text chain, const Whereabouts *where)
{
    Buffer body = { 0 };
    emit_u32(&body, (uint32_t)where->state);
    emit_u32(&body, where->is_denied ? WHEREABOUTS_DENIED : 0);
    emit_u64(&body, (uint64_t)where->call);
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        emit_u64(&body, where->arguments[i]);
    buffer_add(&body, text_of(where->channel));
    buffer_add_char(&body, '\0');
    emit_note(out, head, chain, buffer_text(&body));
    buffer_free(&body);
}

static void forget(Watcher *watcher, pid_t tid)
{
    const uint32_t id = map_remove(&watcher->by_tid, (uint32_t)tid, 0);
    if (id != NO_ID) {
        watcher->threads.at[id].tid = 0;
        column_push(&watcher->vacant, id);
    }
}

/* That a thread runs is news only at first: later, its switches say so. */
static void look(Watcher *watcher, Watched *thread, size_t copy_size, Buffer *out)
{
    Peek peek = { 0 };
    const int64_t start = host_now();
    const bool exists =
        peek_thread(&peek, thread->pid, thread->tid, watcher->wants_stacks ? copy_size : 0,
                    watcher->wants_stacks && watcher->sees_kernel);
    thread->looked_at = start;
    thread->found_at = peek.time;
    thread->switches = peek.where.state == 'R' ? -1 : peek.switches;
    watcher->credit -= host_now() - start;
    if (!exists)
        forget(watcher, thread->tid);
    if (!exists || (peek.where.state == 'R' && watcher->now)) {
        peek_free(&peek);
        return;
    }
    peek.where.is_denied &= watcher->wants_stacks;
    emit_whereabouts(out, (NoteHead){ thread->pid, thread->tid, peek.time, .kind = NOTE_STACK },
                     TEXT(""), &peek.where);
    pthread_mutex_lock(&watcher->lock);
    column_push(&watcher->peeks, peek);
    pthread_mutex_unlock(&watcher->lock);
}

static Watched *watch(Watcher *watcher, pid_t pid, pid_t tid)
{
    uint32_t id = map_get(&watcher->by_tid, (uint32_t)tid, 0);
    if (id == NO_ID) {
        id = watcher->vacant.count ? watcher->vacant.at[--watcher->vacant.count]
                                   : (uint32_t)watcher->threads.count;
        Watched *fresh = column_reach(&watcher->threads, id);
        *fresh = (Watched){ .tid = tid, .is_due = fresh->is_due };
        map_put(&watcher->by_tid, (uint32_t)tid, 0, id);
    }
    watcher->threads.at[id].pid = pid;
    return &watcher->threads.at[id];
}

static void postpone(Watcher *watcher, Watched *thread)
{
    if (!thread->is_due)
        column_push(&watcher->due, (uint32_t)(thread - watcher->threads.at));
    thread->is_due = true;
}

static bool may_look(const Watcher *watcher, const Watched *thread)
{
    return watcher->credit > 0 && watcher->now - thread->looked_at >= SHORTEST_INTERVAL;
}

static void start(void *state, const EventSet *set, Buffer *out)
{
    Watcher *watcher = state;
    watcher->sees_kernel = event_set_sees_kernel(set);
    watcher->sees_switches = set->events.at[0].fds.count;
    const size_t share = FIRST_COPIES / MAX(set->threads.count, 1);
    for (size_t i = 0; watcher->settings->pid && i < set->processes.count; i++) {
        NumberList threads = host_threads(set->processes.at[i]);
        for (size_t k = 0; k < threads.count; k++)
            look(watcher, watch(watcher, set->processes.at[i], threads.at[k]),
                 MAX(MIN(share, LARGEST_COPY), USUAL_COPY), out);
        column_free(&threads);
    }
    watcher->now = watcher->renewed_at = host_now();
    watcher->credit = LARGEST_CREDIT;
}

/* A window forgets what it was told, and a thread that is stuck tells nothing new. */
static void renew(Watcher *watcher)
{
    const int64_t window = watcher->settings->window;
    if (!window || watcher->now - watcher->renewed_at < window / LOOKS_A_WINDOW)
        return;
    watcher->renewed_at = watcher->now;
    for (size_t i = 0; i < watcher->threads.count; i++)
        postpone(watcher, &watcher->threads.at[i]);
}

/* Where the kernel reports no switches, a wait must not seem to have lasted unless it has. */
static void end_broken_waits(const Watcher *watcher, Buffer *out)
{
    for (size_t i = 0; i < watcher->threads.count; i++) {
        const Watched *thread = &watcher->threads.at[i];
        Peek peek = { 0 };
        const bool exists = peek_thread(&peek, thread->pid, thread->tid, 0, false);
        if (thread->tid && thread->switches >= 0 &&
            (!exists || peek.where.state == 'R' || peek.switches != thread->switches)) {
            const size_t record = emit_begin(out, RECORD_SWITCH, 0);
            emit_u32(out, (uint32_t)thread->pid);
            emit_u32(out, (uint32_t)thread->tid);
            emit_u64(out, (uint64_t)thread->found_at + 1);
            emit_padded(out, TEXT(""), 2 * sizeof(uint64_t));
            emit_end(out, record);
        }
        peek_free(&peek);
    }
}

static void poll_due(void *state, bool is_last, Buffer *out)
{
    Watcher *watcher = state;
    const int64_t now = host_now();
    const int64_t credit = watcher->credit + (now - watcher->now) / TIME_PER_CREDIT;
    watcher->credit = is_last ? 0 : MIN(credit, LARGEST_CREDIT);
    watcher->now = now;
    renew(watcher);
    if (is_last && !watcher->sees_switches)
        end_broken_waits(watcher, out);
    size_t kept = 0;
    for (size_t i = 0; i < watcher->due.count; i++) {
        Watched *thread = &watcher->threads.at[watcher->due.at[i]];
        thread->is_due = thread->tid && !may_look(watcher, thread);
        if (thread->is_due)
            watcher->due.at[kept++] = watcher->due.at[i];
        else if (thread->tid)
            look(watcher, thread, USUAL_COPY, out);
    }
    watcher->due.count = kept;
}

static void see_switch(Watcher *watcher, const Sighting *seen, Buffer *out)
{
    Cursor body = seen->record.body;
    const pid_t pid = (pid_t)cursor_u32(&body), tid = (pid_t)cursor_u32(&body);
    if (tid <= 0)
        return;
    Watched *thread = watch(watcher, pid, tid);
    const bool is_sampled = thread->is_sampled;
    thread->is_sampled = false;
    if (is_sampled || seen->record.misc & MISC_SWITCH_PREEMPTED || seen->time < thread->looked_at)
        return;
    if (!thread->is_due && may_look(watcher, thread))
        look(watcher, thread, USUAL_COPY, out);
    else
        postpone(watcher, thread);
}

static void see(void *state, const Sighting *seen, Buffer *out)
{
    Watcher *watcher = state;
    const PerfRecord *record = &seen->record;
    if (record->type == RECORD_SWITCH && record->misc & MISC_SWITCH_OUT)
        see_switch(watcher, seen, out);
    else if (record->type == RECORD_EXIT)
        forget(watcher, task_record_read(record).tid);
    else if (seen->sample && seen->sample->tid > 0 && seen->event->type == PERF_TYPE_SOFTWARE &&
             seen->event->config == PERF_COUNT_SW_CONTEXT_SWITCHES)
        watch(watcher, seen->sample->pid, seen->sample->tid)->is_sampled = true;
}

/* ---- Unwinding ---- */

static Peek take_peek(Watcher *watcher)
{
    pthread_mutex_lock(&watcher->lock);
    const Peek peek = watcher->peeks.at[watcher->taken++];
    const size_t left = watcher->peeks.count - watcher->taken;
    if (left <= watcher->taken) {
        memmove(watcher->peeks.at, watcher->peeks.at + watcher->taken, left * sizeof peek);
        watcher->peeks.count = left;
        watcher->taken = 0;
    }
    pthread_mutex_unlock(&watcher->lock);
    return peek;
}

static void emit_chain(Watcher *watcher, const Peek *peek, Maps *maps, pid_t pid, Buffer *chain)
{
    const uint64_t registers[] = { peek->sp, peek->pc };
    const UnwindSample state = {
        .is_32_bit = MAX(peek->sp, peek->pc) <= UINT32_MAX,
        .register_mask = HOST_SP_AND_PC,
        .registers = { (const char *)registers, sizeof registers },
        .stack = buffer_text(&peek->stack),
        .stack_limit = USUAL_COPY,
    };
    kernel_names_emit_chain(&watcher->kernel, buffer_text(&peek->kernel), chain);
    if (peek->pc)
        chain_emit_user_frames(maps, pid, state, chain);
}

static bool follow(void *state, const Sighting *seen, Maps *maps, Buffer *out)
{
    Watcher *watcher = state;
    NoteHead head;
    Cursor no_chain, body;
    if (!perf_record_is_note(&seen->record) ||
        !note_parse(seen->record.body, &head, &no_chain, &body) || head.kind != NOTE_STACK)
        return false;
    Peek peek = take_peek(watcher);
    Buffer chain = { 0 };
    if (watcher->wants_stacks)
        emit_chain(watcher, &peek, maps, head.pid, &chain);
    emit_whereabouts(out, head, buffer_text(&chain), &peek.where);
    buffer_free(&chain);
    peek_free(&peek);
    return true;
}

static void close_probe(void *state)
{
    Watcher *watcher = state;
    for (size_t i = watcher->taken; i < watcher->peeks.count; i++)
        peek_free(&watcher->peeks.at[i]);
    column_free(&watcher->peeks);
    column_free(&watcher->threads);
    column_free(&watcher->vacant);
    column_free(&watcher->due);
    map_free(&watcher->by_tid);
    kernel_names_free(&watcher->kernel);
    pthread_mutex_destroy(&watcher->lock);
    free(watcher);
}

const Probe stacks_probe = {
    .open = open_probe,
    .start = start,
    .poll = poll_due,
    .see = see,
    .follow = follow,
    .close = close_probe,
};
