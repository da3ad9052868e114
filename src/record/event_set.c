/* Asks perf_event_open for the best recording, and settles for less step by step. */
#include "record/event_set.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "formats/perf/events.h"
#include "record/refusal.h"

enum {
    /* The reader is woken early, so that a buffer has room for all that arrives until it runs. */
    WAKE_BYTES = 256 << 10,
    WAKES_A_RING = 8,
    SECOND = 1000000000,
    /* The kernel's timer skips the periods that it is late for, and their time is in no sample. In
     * a virtual machine, that begins a little above this frequency. */
    FASTEST_CLOCK = 10000,
    USER_CLOCK_PERIOD = SECOND / 499,
    THIN_PERIOD = 31,  /* a prime, so as not to beat with a program's cycle of waits */
    SPARE_FILES = 512, /* for binaries, /proc and the output */
};

static void describe_stacks(struct perf_event_attr *attr, const RecordSettings *settings)
{
    if (settings->call_graph != CALL_GRAPH_NONE)
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (record_copies_stacks(settings)) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = HOST_REGISTER_MASK;
        attr->sample_stack_user = settings->stack_size;
        attr->exclude_callchain_user = 1;
    }
}

static bool is_clock(const EventKind *kind)
{
    return kind->type == PERF_TYPE_SOFTWARE &&
           (kind->config == PERF_COUNT_SW_CPU_CLOCK || kind->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* If its samples were to hold their periods, a software event would sample every occurrence. */
static void describe_rate(struct perf_event_attr *attr, const RecordSettings *settings,
                          const EventKind *kind)
{
    const int64_t limit = host_setting("perf_event_max_sample_rate", INT32_MAX);
    const uint64_t highest = (uint64_t)MAX(is_clock(kind) ? MIN(limit, FASTEST_CLOCK) : limit, 1);
    if (settings->period) {
        attr->sample_period = MAX(settings->period, is_clock(kind) ? SECOND / highest : 1);
    } else {
        attr->freq = 1;
        attr->sample_freq = MIN(settings->frequency, highest);
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    }
}

static void describe_changes(struct perf_event_attr *attr, const RecordSettings *settings,
                             size_t ring_size)
{
    attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = attr->build_id = 1;
    attr->mmap_data = settings->call_graph == CALL_GRAPH_DWARF; /* see snapshot_for */
    attr->context_switch = settings->waits != WAITS_NONE;
    attr->watermark = 1;
    attr->wakeup_watermark = (uint32_t)(ring_size ? ring_size / WAKES_A_RING : WAKE_BYTES);
}

static struct perf_event_attr describe(const EventSet *set, const RecordSettings *settings,
                                       EventChoice choice)
{
    struct perf_event_attr attr = {
        .type = choice.kind->type,
        .size = sizeof attr,
        .config = choice.kind->config,
        .sample_type = RECORDED_FIELDS,
        .read_format = READ_LOST,
        .disabled = 1,
        .enable_on_exec = !settings->pid,
        .inherit = 1,
        .exclude_user = choice.only_kernel,
        .exclude_kernel = choice.only_user,
        .exclude_callchain_kernel = choice.only_user,
        .exclude_hv = choice.only_user || choice.only_kernel,
        .exclude_guest = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    describe_rate(&attr, settings, choice.kind);
    describe_stacks(&attr, settings);
    if (!set->events.count)
        describe_changes(&attr, settings, set->ring_size);
    return attr;
}

static void close_event(OpenEvent *event)
{
    for (size_t i = 0; i < event->fds.count; i++)
        close(event->fds.at[i]);
    column_free(&event->fds);
    column_free(&event->ids);
}

/* Returns 0 or an errno. */
static int open_on_thread(const EventSet *set, OpenEvent *event, pid_t tid)
{
    const size_t before = event->fds.count;
    for (size_t i = 0; i < set->cpus.count; i++) {
        const int fd = (int)syscall(SYS_perf_event_open, &event->attr, tid, set->cpus.at[i], -1,
                                    PERF_FLAG_FD_CLOEXEC);
        if (fd < 0 || fd > set->highest_fd) {
            const int code = fd < 0 ? errno : EMFILE;
            if (fd >= 0)
                close(fd);
            while (event->fds.count > before)
                close(event->fds.at[--event->fds.count]);
            event->ids.count = before;
            return code;
        }
        uint64_t id = 0;
        ioctl(fd, PERF_EVENT_IOC_ID, &id);
        column_push(&event->fds, fd);
        column_push(&event->ids, id);
    }
    return 0;
}

static bool is_denial(int code)
{
    return code == EACCES || code == EPERM;
}

/* A thread may end at any time, and a child may have become another user's. */
static int open_everywhere(const EventSet *set, OpenEvent *event)
{
    for (size_t i = 0; i < set->threads.count; i++) {
        const int code = open_on_thread(set, event, set->threads.at[i]);
        const bool is_off_limits = i >= set->own_threads && is_denial(code);
        if (code && code != ESRCH && !is_off_limits) {
            event->refuser = set->threads.at[i];
            close_event(event);
            return code;
        }
    }
    return event->fds.count ? 0 : ESRCH;
}

/* Gives up something that may have caused the error; false if nothing is left. Counts of losses
 * came with Linux 6.0, build ids with 5.12, and context switches with 4.3. */
static bool concede(struct perf_event_attr *attr, int code, bool may_leave_kernel)
{
    if (is_denial(code) && may_leave_kernel && !attr->exclude_kernel)
        attr->exclude_kernel = attr->exclude_callchain_kernel = attr->exclude_hv = 1;
    else if (code == EINVAL && attr->read_format)
        attr->read_format = 0;
    else if (code == EINVAL && attr->build_id)
        attr->build_id = 0;
    else if ((code == EINVAL || code == EOPNOTSUPP) && attr->exclude_guest)
        attr->exclude_guest = 0;
    else if (code == EINVAL && attr->context_switch)
        attr->context_switch = 0;
    else
        return false;
    return true;
}

/* Returns 0, or an errno that `error` explains. */
static int add_event(EventSet *set, struct perf_event_attr attr, const char *name,
                     bool may_leave_kernel, Error *error)
{
    OpenEvent event = { .attr = attr };
    int code;
    do
        code = open_everywhere(set, &event);
    while (code && concede(&event.attr, code, may_leave_kernel));

    snprintf(event.name, sizeof event.name, "%s%s", name,
             event.attr.exclude_kernel ? ":u"
             : event.attr.exclude_user ? ":k"
                                       : "");
    if (!code) {
        event.attr.read_format = 0; /* no record depends on it, and an older perf would refuse it */
        /* The limit that the kernel used, by which a reader knows a chain that was cut. */
        event.attr.sample_max_stack = (uint16_t)host_setting("perf_event_max_stack", 0);
        column_push(&set->events, event);
        return 0;
    }
    close_event(&event);
    Refusal refusal = {
        .code = code,
        .event = event.name,
        .is_hardware = attr.type != PERF_TYPE_SOFTWARE,
        .needs_kernel = !event.attr.exclude_kernel,
        .pid = event.refuser ? event.refuser : set->processes.at[0],
    };
    refusal_investigate(&refusal);
    refusal_explain(&refusal, error);
    return code;
}

static bool happens_in_kernel(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool add_choice(EventSet *set, const RecordSettings *settings, EventChoice choice,
                       Error *error)
{
    const struct perf_event_attr attr = describe(set, settings, choice);
    return !add_event(set, attr, choice.kind->name,
                      !choice.only_kernel && !happens_in_kernel(&attr), error);
}

static EventChoice choice_named(const char *name)
{
    return (EventChoice){ .kind = event_kind_find(text_of(name)) };
}

/* `purpose` is what the recording lacks without it. */
static bool add_optional(EventSet *set, struct perf_event_attr attr, const char *name,
                         const char *purpose, Error *error)
{
    const int code = add_event(set, attr, name, false, error);
    if ((code == EMFILE || code == ENFILE) && !*set->lacking)
        snprintf(set->lacking, sizeof set->lacking, "%s", purpose);
    return !code;
}

/* A sample at every context switch holds the stack at which the wait began. Unlike the scheduler's
 * tracepoint, it needs no tracefs. Where it is not permitted, waits simply have no stacks. */
static void add_wait_stacks(EventSet *set, const RecordSettings *settings)
{
    const EventChoice choice = choice_named("context-switches");
    for (size_t i = 0; i < settings->event_count; i++)
        if (settings->events[i].kind == choice.kind)
            return;
    struct perf_event_attr attr = describe(set, settings, choice);
    attr.freq = 0;
    attr.sample_period = 1;
    attr.sample_stack_user = record_copies_stacks(settings) ? settings->wait_stack_size : 0;
    Error ignored;
    set->has_wait_stacks =
        add_optional(set, attr, choice.kind->name, "the stacks of most waits", &ignored);

    /* A new period would not reach the threads that have inherited an event, so it takes two. */
    attr.sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
    attr.sample_period = THIN_PERIOD;
    attr.enable_on_exec = 0;
    attr.config2 = AUXILIARY_EVENT;
    set->has_thin_stacks =
        set->has_wait_stacks &&
        add_optional(set, attr, choice.kind->name, "the stacks of very frequent waits", &ignored);
    column_last(&set->events)->is_spare = set->has_thin_stacks;
}

/* A counter that leaves out the kernel does not tell how much time it has left out. A clock does.
 */
static void add_user_clock(EventSet *set)
{
    for (size_t i = 0; i < set->chosen; i++) {
        const struct perf_event_attr *attr = &set->events.at[i].attr;
        if (!attr->exclude_kernel || is_clock(&(EventKind){ NULL, attr->type, attr->config }))
            return;
    }
    struct perf_event_attr attr =
        event_set_describe(set, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    attr.sample_period = USER_CLOCK_PERIOD;
    attr.exclude_kernel = attr.exclude_hv = 1;
    attr.config2 = AUXILIARY_EVENT;
    Error ignored;
    add_optional(set, attr, "cpu-clock", "the kernel's part of wall time", &ignored);
}

/* Returns the highest descriptor that leaves enough for the rest of the recorder. */
static int allow_many_files(void)
{
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    const int most = (int)MIN(limit.rlim_max, INT32_MAX);
    return most - MIN(most / 4, SPARE_FILES);
}

static void list_threads(EventSet *set, size_t named)
{
    for (size_t i = 0; i < set->processes.count; i++) {
        NumberList threads = host_threads(set->processes.at[i]);
        if (!threads.count)
            column_push(&threads, set->processes.at[i]);
        column_append(&set->threads, threads.at, threads.count);
        if (i < named)
            set->own_threads = set->threads.count;
        column_free(&threads);
    }
}

bool event_set_open(EventSet *set, const RecordSettings *settings, pid_t pid, size_t ring_size,
                    Error *error)
{
    *set = (EventSet){ .cpus = host_online_cpus(), .ring_size = ring_size };
    if (settings->pid)
        set->processes = host_family(&settings->pids);
    else
        column_push(&set->processes, pid);
    list_threads(set, MAX(settings->pids.count, 1));
    set->highest_fd = allow_many_files();

    if (!settings->event_count && !add_choice(set, settings, choice_named("cycles"), error) &&
        !add_choice(set, settings, choice_named("cpu-clock"), error))
        return false;
    for (size_t i = 0; i < settings->event_count; i++)
        if (!add_choice(set, settings, settings->events[i], error))
            return false;
    set->chosen = set->events.count;
    if (settings->waits == WAITS_STACKS && settings->call_graph != CALL_GRAPH_NONE)
        add_wait_stacks(set, settings);
    if (settings->waits != WAITS_NONE)
        add_user_clock(set);
    return true;
}

struct perf_event_attr event_set_describe(const EventSet *set, uint32_t type, uint64_t config)
{
    const EventKind kind = { .type = type, .config = config };
    const RecordSettings plain = { .period = 1 };
    struct perf_event_attr attr = describe(set, &plain, (EventChoice){ .kind = &kind });
    attr.enable_on_exec = set->events.at[0].attr.enable_on_exec;
    return attr;
}

bool event_set_add(EventSet *set, struct perf_event_attr attr, const char *name, Error *error)
{
    return add_optional(set, attr, name, name, error);
}

void open_event_enable(const OpenEvent *event, bool enabled)
{
    for (size_t i = 0; i < event->fds.count; i++)
        ioctl(event->fds.at[i], enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* The first event, whose switches the others need, is on for the longest. */
void event_set_enable(const EventSet *set, bool enabled)
{
    for (size_t i = 0; i < set->events.count; i++) {
        const OpenEvent *event = &set->events.at[enabled ? i : set->events.count - 1 - i];
        if (!enabled || !event->is_spare)
            open_event_enable(event, enabled);
    }
}

void event_set_close(EventSet *set)
{
    for (size_t i = 0; i < set->events.count; i++)
        close_event(&set->events.at[i]);
    column_free(&set->events);
    column_free(&set->cpus);
    column_free(&set->processes);
    column_free(&set->threads);
}

uint64_t event_set_losses(const EventSet *set)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < set->events.count; i++) {
        const NumberList *fds = &set->events.at[i].fds;
        struct {
            uint64_t value, lost;
        } counter;
        for (size_t k = 0; k < fds->count && !set->events.at[i].is_expendable; k++)
            if (read(fds->at[k], &counter, sizeof counter) == sizeof counter)
                sum += counter.lost;
    }
    return sum;
}

bool event_set_sees_kernel(const EventSet *set)
{
    for (size_t i = 0; i < set->events.count; i++)
        if (!set->events.at[i].attr.exclude_kernel)
            return true;
    return false;
}
