/* The events of one CPU share a ring, which is emptied into whole perf.data records. */
#include "record/sampler.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "formats/perf/notes.h"
#include "formats/perf/records.h"
#include "formats/perf/sample.h"
#include "record/emit.h"
#include "record/refusal.h"

enum {
    SMALLEST_RING = 128 << 10, /* twice the largest record */
    USUAL_RING = 512 << 10,    /* what an ordinary user may always lock */
    LARGEST_RING = 32 << 20,
    ALL_RINGS = 256 << 20,
    USUAL_SAMPLE = 512,
    BUFFERED_PER_SECOND = 4, /* a ring holds this fraction of a second */
    TIGHTLY_BUFFERED_PER_SECOND = 16,
    FEWEST_BUFFERED = 8, /* samples, in the smallest ring that -m can ask for */
    BUFFERED_WAITS = 1024,
    UNKNOWN_RATE = 20000, /* samples a second, at a period of events or at every switch */
    SECOND = 1000000000,
    DRAIN_SIZE = 256 << 10,
    WORD = 8,
};

static uint64_t rate_of(const PerfEvent *event)
{
    return event->options & ATTR_FREQUENCY ? event->period
           : perf_event_is_clock(event)    ? SECOND / event->period
                                           : UNKNOWN_RATE;
}

static size_t useful_ring_size(const Sampler *sampler)
{
    uint64_t wanted = 0;
    for (size_t i = 0; i < sampler->events.list.count; i++) {
        const PerfEvent *event = &sampler->events.list.at[i];
        wanted += rate_of(event) * (USUAL_SAMPLE + event->stack_size) / BUFFERED_PER_SECOND;
    }
    size_t size = USUAL_RING;
    while (size < wanted && size < LARGEST_RING && 2 * size * sampler->set.cpus.count <= ALL_RINGS)
        size *= 2;
    return size;
}

/* Adds a ring for each CPU, on that event. Returns 0 or an errno. */
static int map_rings(Sampler *sampler, size_t event, size_t pages)
{
    const NumberList *fds = &sampler->set.events.at[event].fds;
    const size_t before = sampler->rings.count;
    for (size_t cpu = 0; cpu < sampler->set.cpus.count; cpu++) {
        Ring ring;
        if (!ring_map(&ring, fds->at[cpu], pages)) {
            const int code = errno;
            while (sampler->rings.count > before)
                ring_unmap(&sampler->rings.at[--sampler->rings.count]);
            return code;
        }
        column_push(&sampler->rings, ring);
    }
    return 0;
}

static bool map_largest_rings(Sampler *sampler, const RecordSettings *settings, size_t most,
                              Error *error)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const bool chosen = settings->ring_pages != 0;
    size_t pages = chosen ? settings->ring_pages : (most ? most : useful_ring_size(sampler)) / page;
    int code;
    while ((code = map_rings(sampler, 0, pages)) && !chosen && pages * page > SMALLEST_RING)
        pages /= 2;
    if (code == EPERM)
        return refusal_explain_memory((pages + 1) * page, chosen, error);
    return !code || fail(error, "cannot map the kernel's buffers: %s", strerror(code));
}

/* A storm of switches can fill a ring with stacks before we wake. In rings of their own, only some
 * of those are lost, which other waits make up for, and no switch or sample is. */
static void map_wait_rings(Sampler *sampler, const RecordSettings *settings)
{
    EventSet *set = &sampler->set;
    const size_t pages = sampler->rings.at[0].size / (size_t)sysconf(_SC_PAGESIZE) / 2;
    if (!set->has_wait_stacks || settings->ring_pages || map_rings(sampler, set->chosen, pages))
        return;
    for (size_t i = 0; i <= set->has_thin_stacks; i++)
        set->events.at[set->chosen + i].is_expendable = true;
}

static bool share_rings(const Sampler *sampler, Error *error)
{
    const EventSet *set = &sampler->set;
    const size_t cpus = set->cpus.count;
    for (size_t i = 0; i < set->events.count; i++) {
        const OpenEvent *event = &set->events.at[i];
        const OpenEvent *owner = &set->events.at[event->is_expendable ? set->chosen : 0];
        for (size_t k = event == owner ? cpus : 0; k < event->fds.count; k++)
            if (ioctl(event->fds.at[k], PERF_EVENT_IOC_SET_OUTPUT, owner->fds.at[k % cpus]) < 0)
                return fail(error, "cannot share the kernel's buffers: %s", strerror(errno));
    }
    return true;
}

/* `hoped` is a size without which the rings will not be kept, and `most` the size to try
 * first. Either may be 0. */
static bool open_rings(Sampler *sampler, const RecordSettings *settings, pid_t pid, size_t hoped,
                       size_t most, Error *error)
{
    const size_t chosen = settings->ring_pages * (size_t)sysconf(_SC_PAGESIZE);
    if (!event_set_open(&sampler->set, settings, pid, chosen ? chosen : hoped, error) ||
        !probes_add_events(sampler->probes, &sampler->set, error))
        return false;
    for (size_t i = 0; i < sampler->set.events.count; i++) {
        const OpenEvent *event = &sampler->set.events.at[i];
        const Text attr = { (const char *)&event->attr, sizeof event->attr };
        const Text ids = { (const char *)event->ids.at, event->ids.count * WORD };
        perf_events_add(&sampler->events, cursor_on(attr, HOST_IS_BIG_ENDIAN),
                        cursor_on(ids, HOST_IS_BIG_ENDIAN));
    }
    const OpenEvent *first = sampler->set.events.at;
    const size_t cpus = sampler->set.cpus.count;
    column_resize(&sampler->polled_threads, cpus);
    for (size_t cpu = 0; cpu <= cpus; cpu++)
        column_push(&sampler->polled, (struct pollfd){ .fd = cpu < cpus ? first->fds.at[cpu] : -1,
                                                       .events = POLLIN });
    return map_largest_rings(sampler, settings, most, error);
}

/* A copy takes its whole size in a ring, however shallow the stack. */
static uint32_t largest_copy(size_t ring_size, uint64_t samples)
{
    uint32_t size = 4 * USUAL_STACK_SIZE;
    while (size > USUAL_STACK_SIZE && samples * size > ring_size)
        size /= 2;
    return (uint32_t)MIN(MIN(size, UNWIND_LARGEST_COPY), ring_size / FEWEST_BUFFERED);
}

/* Large programs lose most of their stacks at the usual size, so twice that is worth a reserve of
 * less time. Returns whether a size has changed. */
static bool fit_copies(RecordSettings *settings, const Sampler *sampler)
{
    const size_t ring_size = sampler->rings.at[0].size;
    uint64_t rate = 0;
    for (size_t i = 0; i < sampler->set.chosen; i++)
        rate += rate_of(&sampler->events.list.at[i]);
    const uint32_t tight = largest_copy(ring_size, rate / TIGHTLY_BUFFERED_PER_SECOND);
    const uint32_t size =
        MAX(largest_copy(ring_size, rate / BUFFERED_PER_SECOND), MIN(tight, 2 * USUAL_STACK_SIZE));
    const uint32_t wait_size = MIN(size, largest_copy(ring_size, BUFFERED_WAITS));
    const bool changed = size != settings->stack_size ||
                         (sampler->set.has_wait_stacks && wait_size != settings->wait_stack_size);
    settings->stack_size = size;
    settings->wait_stack_size = wait_size;
    return changed;
}

/* Only a trial tells how large the rings may be, and an event cannot be changed once it is open.
 * Large rings are slow to map, so the trial is of the sizes that suit those. Another recording
 * of the same user may take locked memory after a trial, and then the rings shrink again. */
static bool open_fitted(Sampler *sampler, RecordSettings settings, pid_t pid, Error *error)
{
    if (settings.stack_size)
        return open_rings(sampler, &settings, pid, 0, 0, error);
    settings.stack_size = UNWIND_LARGEST_COPY;
    settings.wait_stack_size = LARGEST_RING / BUFFERED_WAITS;
    const uint64_t rate = settings.period ? 0 : settings.frequency;
    size_t hoped = MIN(rate * UNWIND_LARGEST_COPY / BUFFERED_PER_SECOND, LARGEST_RING / 2);
    size_t most = 0;
    while (open_rings(sampler, &settings, pid, hoped, most, error)) {
        if (!fit_copies(&settings, sampler) && sampler->rings.at[0].size >= most)
            return true;
        hoped = most = sampler->rings.at[0].size;
        sampler_close(sampler);
    }
    return false;
}

bool sampler_open(Sampler *sampler, const RecordSettings *settings, pid_t pid, Error *error)
{
    const bool unwinds = settings->call_graph == CALL_GRAPH_UNWIND;
    if (unwinds ? !open_fitted(sampler, *settings, pid, error)
                : !open_rings(sampler, settings, pid, 0, 0, error))
        return false;
    map_wait_rings(sampler, settings);
    if (!share_rings(sampler, error))
        return false;
    /* From here on, the set describes the samples as they leave the sampler. */
    for (size_t i = 0; unwinds && i < sampler->set.events.count; i++)
        sampler->set.events.at[i].attr.sample_type &= ~(uint64_t)(FIELD_REGISTERS | FIELD_STACK);
    sampler->backlog = backlog_start(
        chain_maker_open(&sampler->events, sampler->binaries, sampler->probes, settings), error);
    return sampler->backlog != NULL;
}

void sampler_close(Sampler *sampler)
{
    if (sampler->backlog)
        backlog_stop(sampler->backlog);
    for (size_t i = 0; i < sampler->rings.count; i++)
        ring_unmap(&sampler->rings.at[i]);
    event_set_close(&sampler->set);
    column_free(&sampler->rings);
    column_free(&sampler->polled);
    column_free(&sampler->polled_threads);
    perf_events_free(&sampler->events);
    buffer_free(&sampler->snapshot);
    *sampler = (Sampler){ .binaries = sampler->binaries, .probes = sampler->probes };
}

/* Every counter of a ring is woken with it, so one is enough to watch, until its thread and that
 * thread's descendants have ended. */
bool sampler_wait(Sampler *sampler, int fd, int milliseconds)
{
    const size_t cpus = sampler->set.cpus.count;
    const NumberList *fds = &sampler->set.events.at[0].fds;
    sampler->polled.at[cpus].fd = fd;
    const bool has_news = poll(sampler->polled.at, sampler->polled.count, milliseconds) > 0;
    bool is_running = false;
    for (size_t cpu = 0; cpu < cpus; cpu++) {
        struct pollfd *watched = &sampler->polled.at[cpu];
        if (has_news && watched->revents & POLLHUP) {
            const size_t next = ++sampler->polled_threads.at[cpu] * cpus + cpu;
            watched->fd = next < fds->count ? fds->at[next] : -1;
        }
        is_running |= watched->fd >= 0;
    }
    return is_running;
}

/* The stack is the last field: its size, the bytes, and how many of them are valid. */
static void add_sample(const Sighting *seen, Buffer *records)
{
    const PerfRecord *record = &seen->record;
    const Text stack = seen->sample->stack;
    if (!seen->sample->has_stack) {
        buffer_add(records, record->whole);
        return;
    }
    const size_t start = records->count, before_stack = (size_t)(stack.at - record->whole.at);
    const uint64_t valid = stack.size, kept = MAX((valid + WORD - 1) / WORD * WORD, WORD);
    buffer_add(records, text_head(record->whole, before_stack + (size_t)kept));
    buffer_add(records, (Text){ (const char *)&valid, sizeof valid });
    const uint16_t size = (uint16_t)(records->count - start);
    memcpy(records->at + start + offsetof(struct perf_event_header, size), &size, sizeof size);
    memcpy(records->at + start + before_stack - WORD, &kept, sizeof kept);
}

static void add_record(Sampler *sampler, Text bytes, Buffer *records)
{
    Cursor cursor = cursor_on(bytes, HOST_IS_BIG_ENDIAN);
    Sighting seen = { 0 };
    PerfSample sample;
    if (!perf_record_take(&cursor, &seen.record) ||
        !sighting_read(&seen, &sampler->events, &sample))
        return;
    Cursor body = seen.record.body;
    const uint64_t id = cursor_u64(&body);
    MapRecord map;
    if (map_record_read(&map, &seen.record))
        binaries_note(sampler->binaries, &map);
    else if (seen.record.type == RECORD_LOST)
        sampler->lost += cursor_u64(&body);
    else if (seen.record.type == RECORD_LOST_SAMPLES)
        sampler->lost += id;
    if (seen.sample) {
        sampler->samples += seen.event < sampler->events.list.at + sampler->set.chosen;
        add_sample(&seen, records);
    } else {
        buffer_add(records, bytes);
    }
    if (!perf_record_is_note(&seen.record))
        probes_see(sampler->probes, &seen, records);
}

static void drain_snapshot(Sampler *sampler, Buffer *records)
{
    Cursor snapshot = cursor_on(buffer_text(&sampler->snapshot), HOST_IS_BIG_ENDIAN);
    for (PerfRecord record; perf_record_take(&snapshot, &record);)
        add_record(sampler, record.whole, records);
    buffer_free(&sampler->snapshot);
}

static PerfRecord record_in(Text bytes)
{
    Cursor cursor = cursor_on(bytes, HOST_IS_BIG_ENDIAN);
    PerfRecord record = { 0 };
    perf_record_take(&cursor, &record);
    return record;
}

/* Returns the time of the first that is left, or INT64_MAX. */
static int64_t drain_stacks(Sampler *sampler, Ring *ring, int64_t until, Buffer *records)
{
    for (Text bytes; ring_next(ring, &bytes); ring_release(ring)) {
        const PerfRecord record = record_in(bytes);
        const int64_t time = record_time(&sampler->events, &record);
        if (time > until) {
            ring->tail -= bytes.size;
            return time;
        }
        if (record.type != RECORD_LOST)
            add_record(sampler, bytes, records);
    }
    return INT64_MAX;
}

/* The kernel gets its room back bit by bit. A wait's stack comes ahead of its switch, as it would
 * in one ring. */
static void drain_cpu(Sampler *sampler, Ring *ring, Ring *stacks, Buffer *records)
{
    ring_acquire(ring);
    if (stacks)
        ring_acquire(stacks);
    int64_t next_stack = 0;
    while (ring->tail != ring->head) {
        const uint64_t tail = ring->tail;
        for (Text bytes; ring->tail - tail < DRAIN_SIZE && ring_next(ring, &bytes);) {
            const PerfRecord record = record_in(bytes);
            const int64_t time =
                record.type == RECORD_SWITCH ? record_time(&sampler->events, &record) : -1;
            if (stacks && time >= next_stack)
                next_stack = drain_stacks(sampler, stacks, time, records);
            add_record(sampler, bytes, records);
        }
        ring_release(ring);
    }
    if (stacks)
        drain_stacks(sampler, stacks, INT64_MAX, records);
}

static void drain_rings(Sampler *sampler, Buffer *records)
{
    const size_t cpus = sampler->set.cpus.count;
    Ring *rings = sampler->rings.at;
    for (size_t cpu = 0; cpu < cpus; cpu++)
        drain_cpu(sampler, &rings[cpu], sampler->rings.count > cpus ? &rings[cpus + cpu] : NULL,
                  records);
}

/* Whatever led up to a record of the first pass is in some ring before the second begins. */
static void run_round(Sampler *sampler, bool is_last, Buffer *records)
{
    Buffer *waiting = backlog_begin_round(sampler->backlog);
    drain_snapshot(sampler, waiting);
    probes_poll(sampler->probes, is_last, waiting);
    drain_rings(sampler, waiting);
    const size_t settled = waiting->count;
    drain_rings(sampler, waiting);
    backlog_end_round(sampler->backlog, settled, records);
}

void sampler_drain(Sampler *sampler, Buffer *records)
{
    run_round(sampler, false, records);
}

/* The kernel tells of a loss only with the next record that fits. */
static void add_last_losses(Sampler *sampler, Buffer *records)
{
    const uint64_t lost = event_set_losses(&sampler->set);
    if (lost <= sampler->lost)
        return;
    const size_t start = emit_begin(records, RECORD_LOST, 0);
    emit_u64(records, sampler->set.events.at[0].ids.at[0]);
    emit_u64(records, lost - sampler->lost);
    emit_origin(records, sampler->set.processes.at[0], sampler->set.processes.at[0]);
    emit_end(records, start);
    sampler->lost = lost;
}

void sampler_finish(Sampler *sampler, Buffer *records)
{
    run_round(sampler, true, records);
    backlog_flush(sampler->backlog, records);
    probes_finish(sampler->probes, records);
    add_last_losses(sampler, records);
}
