/* Records which thread wakes which, where tracepoints may be read. Older kernels also sample a
 * thread's event when that thread is woken, and so tell of timers and interrupts too. */
#include "formats/perf/notes/wakers.h"

#include <sys/stat.h>

#include "base/alloc.h"
#include "record/allowance.h"
#include "record/journal.h"
#include "record/tracefs.h"

enum {
    ECHO = 3000, /* nanoseconds within which a like sample is the other thread's, of one wake */
    /* While threads switch more often than this allows, their wakers are not asked for. */
    SWITCHES_BURST = 10000,
    SWITCHES_RATE = 10000,
};

typedef struct {
    Tracefs tracefs;
    int64_t waking;
    int64_t switching; /* only in a pid namespace, else -1 */
    SchedulerFields fields;

    /* For `see` and `poll`. */
    const EventSet *set;
    size_t first_event, end_event; /* ours */
    Allowance switches;
    bool is_paused, has_ended;

    /* For `follow`. */
    Journal journal;
    Map own_tids; /* in a namespace, by the kernel's number, which is what tracepoints have */
    int64_t last_woken;
} Wakers;

static bool is_in_pid_namespace(void)
{
    const ino_t initial = 0xEFFFFFFC;
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != initial;
}

/* Gives its id, or -1. */
static int64_t hold(Wakers *self, const char *name, Buffer *format)
{
    const int64_t id = tracepoint_id(tracefs_format(&self->tracefs, name, format));
    return id >= 0 && tracefs_hold(&self->tracefs, id) ? id : -1;
}

static bool open_wakers(void **state, const ProbeSetup *setup, Error *error)
{
    (void)error;
    Tracefs tracefs;
    Error ignored;
    if (setup->settings->waits != WAITS_STACKS || !tracefs_open(&tracefs, &ignored))
        return true;
    Wakers *self = *state = ALLOC(Wakers, 1);
    *self = (Wakers){ .tracefs = tracefs, .journal.kind = NOTE_WAKERS };
    self->switches = (Allowance){ SWITCHES_BURST, SWITCHES_RATE, 0 };
    Buffer format = { 0 };
    self->switching = is_in_pid_namespace() ? hold(self, "sched/sched_switch", &format) : -1;
    self->waking = hold(self, "sched/sched_waking", &format);
    self->fields = tracepoint_scheduler_fields(buffer_text(&format));
    buffer_free(&format);
    return true;
}

/* A recording does without these events where they are refused. */
static void add_tracepoint(EventSet *set, int64_t id, const char *name)
{
    struct perf_event_attr attr = event_set_describe(set, PERF_TYPE_TRACEPOINT, (uint64_t)id);
    attr.sample_type |= PERF_SAMPLE_RAW;
    Error ignored;
    if (id >= 0)
        event_set_add(set, attr, name, &ignored);
}

static bool add_events(void *state, EventSet *set, Error *error)
{
    (void)error;
    Wakers *self = state;
    tracefs_settle(&self->tracefs);
    self->set = set;
    self->first_event = set->events.count;
    add_tracepoint(set, self->waking, "sched:sched_waking");
    add_tracepoint(set, self->switching, "sched:sched_switch");
    self->end_event = set->events.count;
    return true;
}

static void set_paused(Wakers *self, bool is_paused)
{
    if (self->is_paused == is_paused || self->has_ended)
        return;
    self->is_paused = is_paused;
    for (size_t i = self->first_event; i < self->end_event; i++)
        open_event_enable(&self->set->events.at[i], !is_paused);
}

static void poll_wakers(void *state, bool is_last, Buffer *out)
{
    Wakers *self = state;
    self->has_ended = is_last;
    if (allowance_used(&self->switches, host_now()) < SWITCHES_BURST - SWITCHES_RATE / 20)
        set_paused(self, false);
    journal_remind(NOTE_WAKERS, out);
}

static void see(void *state, const Sighting *seen, Buffer *out)
{
    (void)out;
    Wakers *self = state;
    if (sighting_is_switch_out(seen) && !allowance_take(&self->switches, seen->time))
        set_paused(self, true);
}

static void add_wake(Wakers *self, const Sighting *seen, Buffer *out)
{
    const PerfSample *sample = seen->sample;
    int64_t woken = perf_sample_field(sample, self->fields.other_tid, -1);
    if (self->switching >= 0)
        woken = map_get(&self->own_tids, (uint64_t)woken, 0);
    if (woken == NO_ID || (woken == self->last_woken && seen->time - self->journal.time < ECHO))
        return;
    self->last_woken = woken;
    const JournalEntry entry = {
        .type = perf_sample_field(sample, self->fields.flags, 0) & TRACEPOINT_IN_INTERRUPT
                    ? WAKE_BY_INTERRUPT
                    : WAKE_BY_THREAD,
        .time = seen->time,
        .pid = sample->pid,
        .tid = sample->tid,
        .numbers = &woken,
        .count = 1,
    };
    journal_add(&self->journal, &entry, out);
}

static bool follow(void *state, const Sighting *seen, Maps *maps, Buffer *out)
{
    (void)maps;
    Wakers *self = state;
    if (!seen->sample)
        return journal_follow(&self->journal, seen, out);
    const int64_t id = (int64_t)seen->event->config;
    if (seen->event->type != EVENT_TRACEPOINT || (id != self->waking && id != self->switching))
        return false;
    if (id == self->waking)
        add_wake(self, seen, out);
    else if (seen->sample->tid > 0)
        map_put(&self->own_tids, (uint64_t)perf_sample_field(seen->sample, self->fields.own_tid, 0),
                0, (uint32_t)seen->sample->tid);
    return true;
}

static void finish(void *state, Buffer *out)
{
    Wakers *self = state;
    journal_flush(&self->journal, out);
}

static void close_wakers(void *state)
{
    Wakers *self = state;
    tracefs_close(&self->tracefs);
    journal_free(&self->journal);
    map_free(&self->own_tids);
    free(self);
}

const Probe wakers_probe = {
    .open = open_wakers,
    .add_events = add_events,
    .poll = poll_wakers,
    .see = see,
    .follow = follow,
    .finish = finish,
    .close = close_wakers,
};
