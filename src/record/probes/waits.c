/* What it takes for each thread's time to add up: when the recording began and ended, which waits
 * were blocked, what could not be recorded; and a bound on what many switches cost. */
#include "formats/perf/notes/waits.h"

#include "base/alloc.h"
#include "record/blocking.h"
#include "record/chains.h"
#include "record/changes.h"
#include "record/note.h"
#include "record/switch_sums.h"
#include "record/warning.h"

enum {
    WATCHING_INTERVAL = 100 * 1000 * 1000,
    /* A stack costs the program some microseconds, and takes much room in the kernel's buffer. */
    STACKS_BURST = 5000,
    STACKS_RATE = 5000,
    NAME_SIZE = 16,
};

typedef struct {
    char text[NAME_SIZE];
} ProgramName;

typedef struct {
    const EventSet *set;
    bool has_switches, unwinds;
    const char *cache_directory; /* or NULL */
    BlockingFunctions blocking;

    /* Of the thread that empties the buffers. */
    int64_t next_watching;
    Allowance stacks;
    bool is_thin, has_ended;

    /* Of the thread that unwinds. */
    SwitchSums sums;
    COLUMN(ProgramName) names;
    Map starting; /* by pid, the name of a program that has mapped no code yet */
} WaitsProbe;

static bool open_probe(void **state, const ProbeSetup *setup, Error *error)
{
    (void)error;
    WaitsProbe *self = *state = ALLOC(WaitsProbe, 1);
    self->unwinds = setup->settings->call_graph == CALL_GRAPH_UNWIND;
    if (setup->settings->may_cache)
        self->cache_directory = setup->settings->symbols->cache_directory;
    self->stacks = (Allowance){ .burst = STACKS_BURST, .rate = STACKS_RATE };
    self->sums = switch_sums_new();
    return true;
}

/* Finding the functions may be slow, so that is over before the program is timed. */
static bool add_events(void *state, EventSet *set, Error *error)
{
    (void)error;
    WaitsProbe *self = state;
    self->set = set;
    self->has_switches = set->events.at[0].attr.context_switch;
    if (set->has_wait_stacks && !self->blocking.count)
        self->blocking = blocking_functions_find(self->cache_directory);
    return true;
}

/* ---- On the thread that empties the buffers ---- */

/* It is said again and again, for a recorder that is killed and for the window of `top`. */
static void say_watching(WaitsProbe *self, int64_t now, Buffer *out)
{
    const NoteHead head = { .time = now, .kind = NOTE_WAITS, .variant = WAIT_NOTE_WATCHING };
    if (self->has_switches)
        emit_note(out, head, TEXT(""), TEXT(""));
    self->next_watching = now + WATCHING_INTERVAL;
}

static void start(void *state, const EventSet *set, Buffer *out)
{
    const int64_t now = host_now();
    say_watching(state, now, out);
    if (*set->lacking)
        emit_warning(out, now,
                     "there were too few file descriptors to record %s: raise the hard limit of "
                     "`ulimit -n`, which takes root",
                     set->lacking);
}

static void thin_stacks(WaitsProbe *self, bool is_thin)
{
    const EventSet *set = self->set;
    if (!set->has_wait_stacks || self->is_thin == is_thin || self->has_ended)
        return;
    self->is_thin = is_thin;
    open_event_enable(&set->events.at[set->chosen], !is_thin);
    if (set->has_thin_stacks)
        open_event_enable(&set->events.at[set->chosen + 1], is_thin);
}

static void poll_probe(void *state, bool is_last, Buffer *out)
{
    WaitsProbe *self = state;
    const int64_t now = host_now();
    self->has_ended = is_last;
    if (is_last || now >= self->next_watching)
        say_watching(self, now, out);
    if (allowance_used(&self->stacks, now) < STACKS_BURST / 2)
        thin_stacks(self, false);
}

static void see(void *state, const Sighting *seen, Buffer *out)
{
    (void)out;
    WaitsProbe *self = state;
    if (sighting_is_switch_out(seen) && !allowance_take(&self->stacks, seen->time))
        thin_stacks(self, true);
}

/* ---- On the thread that unwinds ---- */

/* When a program gains privileges by exec, the kernel takes our events away as at an exit. */
static void follow_exec(WaitsProbe *self, const Sighting *seen, Buffer *out)
{
    const PerfRecord *record = &seen->record;
    Cursor body = record->body;
    const uint32_t pid = cursor_u32(&body);
    if (record->type == RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        cursor_skip(&body, sizeof(uint32_t));
        self->names.count = self->starting.used ? self->names.count : 0;
        map_put(&self->starting, pid, 0, (uint32_t)self->names.count);
        ProgramName name = { 0 };
        memcpy(name.text, body.at, MIN(cursor_left(&body), NAME_SIZE - 1));
        column_push(&self->names, name);
    } else if (record->type == RECORD_LOST) {
        map_free(&self->starting);
    } else if (record->type == RECORD_MMAP2 || record->type == RECORD_EXIT) {
        const uint32_t name = map_remove(&self->starting, pid, 0);
        if (name != NO_ID && record->type == RECORD_EXIT)
            emit_warning(
                out, seen->time,
                "%s ran unrecorded, as the kernel hides a program that is setuid or setgid, "
                "has file capabilities or may not be read: record it as the user and "
                "group that it runs as, or attach to it with sudo",
                self->names.at[name].text);
    }
}

static bool is_stop(const WaitsProbe *self, const Sighting *seen)
{
    return self->set->has_wait_stacks && seen->sample && seen->event->type == PERF_TYPE_SOFTWARE &&
           seen->event->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static void add_stop(WaitsProbe *self, const Sighting *seen, Maps *maps, Buffer *out)
{
    const PerfSample *sample = seen->sample;
    if (self->unwinds)
        chain_emit_unwound(maps, seen, out);
    else
        buffer_add(out, seen->record.whole);
    const BlockingFunction *function = blocking_function_in(&self->blocking, sample->chain);
    if (function)
        blocking_emit(function, sample->pid, sample->tid, seen->time, out);
}

static bool follow(void *state, const Sighting *seen, Maps *maps, Buffer *out)
{
    WaitsProbe *self = state;
    if (switch_sums_follow(&self->sums, seen, out))
        return true;
    if (!is_stop(self, seen)) {
        follow_exec(self, seen, out);
        return false;
    }
    Buffer *held = switch_sums_stop(&self->sums, seen);
    add_stop(self, seen, maps, held ? held : out);
    return true;
}

static void finish(void *state, Buffer *out)
{
    WaitsProbe *self = state;
    switch_sums_flush(&self->sums, out);
}

static void close_probe(void *state)
{
    WaitsProbe *self = state;
    switch_sums_free(&self->sums);
    column_free(&self->blocking);
    column_free(&self->names);
    map_free(&self->starting);
    free(self);
}

const Probe waits_probe = {
    .open = open_probe,
    .add_events = add_events,
    .start = start,
    .poll = poll_probe,
    .see = see,
    .follow = follow,
    .finish = finish,
    .close = close_probe,
};
