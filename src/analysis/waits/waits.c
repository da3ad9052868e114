/* Gives each piece of a thread's time its kind, and gathers the pieces by calling line. */
#include "analysis/waits/waits.h"

#include "analysis/locks/lock_waiters.h"
#include "analysis/task_names.h"
#include "analysis/waits/wait_scan.h"
#include "base/alloc.h"
#include "base/sort.h"

/* A polling loop sleeps again and again, and does little else. Nobody waits for it. */
enum { POLLING_SLEEPS = 5, POLLING_SLEEP_TO_WORK = 10, NEGLIGIBLE_PART = 10 };

typedef struct {
    Awaited awaited;
    Frame caller;
} Reading;

typedef struct {
    WaitTimes waits;
    const Trace *trace;
    bool has_stacks;
    WaitReader reader;
    Map known_readings, known_sites;
    COLUMN(Reading) readings;
    Map holding_stacks; /* positions in `held_up`, by a lock's holder and the stack of its wait */
    IntColumn held_up;  /* for how long others waited meanwhile */
    ByteColumn servers; /* by ProcessId, and one for threads without: it waits for clients */
} Gathering;

const char *wait_kind_name(WaitKind kind)
{
    static const char *const names[WAIT_KINDS] = {
        "lock", "gil", "disk", "network", "barrier", "timer", "child", "preempted", "idle", "other",
    };
    return names[kind];
}

const char *wait_kind_object(WaitKind kind)
{
    static const char *const objects[WAIT_KINDS] = {
        " for a lock",
        " for the GIL",
        " for the disk",
        " for the network",
        " at a barrier",
        " for a timer",
        " for child processes",
        " for a CPU",
        "",
        "",
    };
    return objects[kind];
}

bool trace_tells_waits(const Trace *trace)
{
    return trace->states.ts.count || wait_scan_metric(trace) != NO_ID;
}

/* A frame without a category has that of its caller. */
static bool is_called_idle(const Trace *trace, StackId stack)
{
    for (; stack != EMPTY_STACK; stack = trace->stacks.parent.at[stack])
        if (trace->locations.at[trace->stacks.location.at[stack]].category)
            return trace_location_role(trace, trace->stacks.location.at[stack]) == SLICE_IDLE;
    return false;
}

static Reading read_stack(Gathering *self, StackId stack, bool is_off_cpu)
{
    StackWait wait = wait_of_stack(&self->reader, stack, is_off_cpu);
    if (trace_may_have(self->trace, SLICE_IDLE) && is_called_idle(self->trace, stack))
        wait.awaited = AWAITS_EVENT;
    if (!wait.awaited && !is_off_cpu)
        return (Reading){ AWAITS_NOTHING, { .function = NO_ID } };
    return (Reading){ wait.awaited, wait_caller(&self->reader, wait) };
}

static Reading reading_of(Gathering *self, const WaitPiece *piece)
{
    Reading reading = { AWAITS_NOTHING, { .function = NO_ID } };
    if (piece->seen == SEEN_RUNNING || piece->where == NO_ID)
        return reading;
    const bool is_off_cpu = piece->seen != SEEN_EITHER;
    const uint32_t index = map_get(&self->known_readings, piece->where, is_off_cpu);
    if (index != NO_ID)
        return self->readings.at[index];
    if (self->has_stacks)
        reading = read_stack(self, piece->where, is_off_cpu);
    else
        reading.awaited =
            wait_calls_find(&self->reader.calls, trace_text(self->trace, piece->where));
    map_put(&self->known_readings, piece->where, is_off_cpu, (uint32_t)self->readings.count);
    column_push(&self->readings, reading);
    return reading;
}

static uint8_t *server_flag(const Gathering *self, ThreadId thread)
{
    return &self->servers.at[MIN(task_process(self->trace, thread), self->trace->processes.count)];
}

static WaitKind kind_of(const Gathering *self, ThreadId thread, Seen seen, Awaited awaited)
{
    if (seen == SEEN_RUNNABLE)
        return WAIT_PREEMPTED;
    if (seen == SEEN_ON_DISK)
        return WAIT_DISK;
    switch (awaited) {
    case AWAITS_EVENT:
    case AWAITS_CLIENT:
    case AWAITS_THREAD: return WAIT_IDLE;
    case AWAITS_TIME: return WAIT_TIMER;
    case AWAITS_CPU: return WAIT_PREEMPTED;
    case AWAITS_LOCK: return WAIT_LOCK;
    case AWAITS_GIL: return WAIT_GIL;
    case AWAITS_DISK: return WAIT_DISK;
    case AWAITS_MESSAGE: return *server_flag(self, thread) ? WAIT_IDLE : WAIT_NETWORK;
    case AWAITS_PEER: return WAIT_NETWORK;
    case AWAITS_CHILD: return WAIT_CHILD;
    case AWAITS_BARRIER: return WAIT_BARRIER;
    default: return seen == SEEN_ON_LOCK ? WAIT_LOCK : WAIT_OTHER;
    }
}

static void add_to_site(Gathering *self, ThreadId thread, WaitKind kind, Frame caller,
                        const WaitSum *sum)
{
    const uint64_t where =
        (uint64_t)caller.function << 32 | (caller.function == NO_ID ? thread : caller.line);
    uint32_t index = map_get(&self->known_sites, where, kind);
    if (index == NO_ID) {
        map_put(&self->known_sites, where, kind, index = (uint32_t)self->waits.sites.count);
        column_push(&self->waits.sites, (WaitSite){ .kind = kind, .caller = caller });
    }
    WaitSite *site = &self->waits.sites.at[index];
    wait_sum_add(&site->sum, sum);
    if (!site->threads.count || *column_last(&site->threads) != thread)
        column_push(&site->threads, thread);
    self->waits.threads.at[thread].time[kind] += sum->time;
    self->waits.all.time[kind] = wrapping_add(self->waits.all.time[kind], sum->time);
}

static bool ran(Gathering *self, const WaitPiece *piece)
{
    return piece->seen == SEEN_RUNNING ||
           (piece->seen == SEEN_EITHER && !reading_of(self, piece).awaited);
}

/* What the kinds of other waits depend on. */
static void preview_thread(Gathering *self, ThreadId thread, const WaitPieces *pieces)
{
    ThreadWaits *waits = &self->waits.threads.at[thread];
    for (size_t i = 0; i < pieces->count; i++) {
        const WaitPiece *piece = &pieces->at[i];
        const Awaited awaited = reading_of(self, piece).awaited;
        *server_flag(self, thread) |= awaited == AWAITS_CLIENT;
        waits->running += ran(self, piece) ? piece->sum.time : 0;
    }
    self->waits.all.running = wrapping_add(self->waits.all.running, waits->running);
}

static void find_holders(Gathering *self, const Profile *profile, const Progress *progress)
{
    LockWaiters waiters = lock_waiters(profile, progress);
    for (size_t i = 0; i < waiters.list.count; i++) {
        const LockWaiter *waiter = &waiters.list.at[i];
        const uint32_t wait =
            waiter->holder == NO_ID || waiter->seen->kind == LOCK_THREAD
                ? NO_ID
                : lock_waiters_wait_at(&waiters, waiter->holder, waiter->seen->ts);
        if (wait == NO_ID)
            continue;
        const uint32_t at = map_intern(&self->holding_stacks, waiter->holder,
                                       self->trace->samples.stack.at[wait], self->held_up.count);
        int64_t *time = column_reach(&self->held_up, at);
        *time = wrapping_add(*time, waiter->part.end - waiter->part.start);
    }
    lock_waiters_free(&waiters);
}

/* A holder may be blamed by mistake now and then, so a little waiting does not count. */
static bool is_harmless_sleep(Gathering *self, ThreadId thread, const WaitPiece *piece)
{
    const uint32_t at = map_get(&self->holding_stacks, thread, piece->where);
    return reading_of(self, piece).awaited == AWAITS_TIME &&
           (at == NO_ID || self->held_up.at[at] < piece->sum.time / NEGLIGIBLE_PART);
}

static void gather_thread(Gathering *self, ThreadId thread, const WaitPieces *pieces)
{
    const int64_t running = self->waits.threads.at[thread].running;
    int64_t longest_sleep = 0;
    for (size_t i = 0; i < pieces->count; i++)
        if (is_harmless_sleep(self, thread, &pieces->at[i]))
            longest_sleep = MAX(longest_sleep, pieces->at[i].sum.time);
    for (size_t i = 0; i < pieces->count; i++) {
        const WaitPiece *piece = &pieces->at[i];
        if (ran(self, piece))
            continue;
        const Reading reading = reading_of(self, piece);
        const WaitKind kind = kind_of(self, thread, piece->seen, reading.awaited);
        const bool polls = kind == WAIT_TIMER && piece->sum.time == longest_sleep &&
                           piece->sum.count >= POLLING_SLEEPS &&
                           piece->sum.time / POLLING_SLEEP_TO_WORK > running;
        add_to_site(self, thread, polls ? WAIT_IDLE : kind, reading.caller, &piece->sum);
        if (kind == WAIT_OTHER && self->has_stacks && reading.caller.function == NO_ID)
            self->waits.threads.at[thread].unexplained += piece->sum.time;
    }
}

static void sort_sites(WaitTimes *waits)
{
    IntColumn keys = { 0 };
    for (size_t i = 0; i < waits->sites.count; i++)
        column_push(&keys, -waits->sites.at[i].sum.time);
    IdColumn order = sort_order(keys.at, keys.count, 1);
    sort_apply(&waits->sites, &order);
    column_free(&order);
    column_free(&keys);
}

static void choose_metric(WaitTimes *waits, const Trace *trace, MetricId scanned)
{
    const MetricId off_cpu = trace_metric_that(trace, MEASURES_OFF_CPU_TIME);
    waits->metric = off_cpu != NO_ID && scanned != NO_ID ? off_cpu : scanned;
    waits->is_sampled = off_cpu == NO_ID && scanned != NO_ID &&
                        trace->metrics.at[scanned].role != MEASURES_SYNC_TIME;
}

WaitTimes wait_times(const CallTree *tree, const Progress *progress)
{
    const Trace *trace = tree->profile->trace;
    const MetricId metric = wait_scan_metric(trace);
    Gathering self = {
        { .tree = tree }, trace, metric != NO_ID, .reader = wait_reader_new(tree->profile)
    };
    choose_metric(&self.waits, trace, metric);
    column_resize(&self.waits.threads, trace->threads.count);
    column_resize(&self.servers, trace->processes.count + 1);
    if (trace_has_lock_waits(trace))
        find_holders(&self, tree->profile, progress);

    WaitPieces *pieces = wait_scan(tree, metric, progress);
    for (ThreadId id = 0; id < trace->threads.count && !progress_cancelled(progress); id++)
        preview_thread(&self, id, &pieces[id]);
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        if (!progress_cancelled(progress))
            gather_thread(&self, id, &pieces[id]);
        column_free(&pieces[id]);
    }
    sort_sites(&self.waits);

    free(pieces);
    wait_reader_free(&self.reader);
    map_free(&self.known_readings);
    map_free(&self.known_sites);
    map_free(&self.holding_stacks);
    column_free(&self.held_up);
    column_free(&self.readings);
    column_free(&self.servers);
    return self.waits;
}

void wait_times_free(WaitTimes *waits)
{
    for (size_t i = 0; i < waits->sites.count; i++)
        column_free(&waits->sites.at[i].threads);
    column_free(&waits->sites);
    column_free(&waits->threads);
}

int64_t wait_work_time(const WaitTimes *waits)
{
    int64_t time = waits->all.running;
    for (WaitKind kind = 0; wait_stalls(kind); kind++)
        time = wrapping_add(time, waits->all.time[kind]);
    return time;
}

Lead wait_site_lead(const WaitTimes *waits, const WaitSite *site)
{
    const Trace *trace = waits->tree->profile->trace;
    Lead lead = lead_to_code(site->caller.function, site->caller.line);
    lead.longest = site->sum.longest;
    if (!lead.has_code) {
        lead.place = place_of(PLACE_THREAD, site->threads.at[0]);
        selection_add_threads(&lead.narrowing, trace, site->threads.at, 1);
    }
    if (waits->metric != NO_ID && waits->metric != waits->tree->measures[0].metric)
        selection_set_metric(&lead.narrowing,
                             trace_string(trace, trace->metrics.at[waits->metric].name));
    return lead;
}

StringId wait_shared_name(const Trace *trace, const IdColumn *threads)
{
    StringId name = trace->threads.at[threads->at[0]].name;
    for (size_t i = 1; i < threads->count; i++)
        name = trace->threads.at[threads->at[i]].name == name ? name : 0;
    return name;
}

void wait_threads_name(Buffer *text, const Trace *trace, const IdColumn *threads)
{
    if (threads->count == 1) {
        const Thread *thread = &trace->threads.at[threads->at[0]];
        if (thread->name || thread->tid != NO_NUMBER)
            task_name_thread(text, trace, threads->at[0], false);
        return;
    }
    const StringId name = wait_shared_name(trace, threads);
    buffer_printf(text, "%zu %s%sthreads", threads->count, trace_string(trace, name),
                  name ? " " : "");
}
