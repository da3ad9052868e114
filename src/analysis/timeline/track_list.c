/* Collects the rows, and sorts them so that what is most likely wanted comes first. */
#include "analysis/timeline/track_list.h"

#include <math.h>

#include "analysis/task_names.h"
#include "base/alloc.h"

enum { KTHREADD_PID = 2 };

/* An app that draws is more likely to be what a trace is about than the services around it. */
static const double DRAWING_BONUS = 16;

/* A row's place is decided by these numbers, from the first on; lower comes first. Of a
 * weight only the magnitude counts, so that equals stay in the order of their ids. */
enum {
    BY_SECTION,
    BY_PROCESS_WISH,
    BY_RANK,
    BY_PROCESS_WEIGHT,
    BY_PID,
    BY_PROCESS,
    BY_ROLE,
    BY_DEVICE,
    BY_THREAD_WISH,
    BY_THREAD_WEIGHT,
    BY_TID,
    BY_THREAD,
    BY_FAMILY,
    BY_ID,
    CRITERIA,
};

enum {
    ROLE_DEVICE,
    ROLE_FRAMES,
    ROLE_MAIN,
    ROLE_RENDERER,
    ROLE_TRACED,
    ROLE_ASYNC,
    ROLE_SCHEDULED,
    ROLE_GRAPH,
    ROLE_GUEST, /* of another process under the same heading */
};

typedef struct {
    TrackRow row;
    ProcessId process;
    int64_t place[CRITERIA];
} Entry;

typedef struct {
    const TrackList *list;
    COLUMN(Entry) entries;
    double *traced;     /* by thread: its share of the slices plus that of the samples */
    double *by_process; /* likewise, with a little for scheduling */
    ProcessId *homes;   /* by process: the one under whose heading its rows stand */
    uint32_t *devices;  /* by the track of a device: its position in their list */
} Listing;

static bool is_sampled(const Metric *metric)
{
    return metric->run_count && !(metric->flags & METRIC_DEVICE);
}

MetricId track_list_sample_metric(const Trace *trace, MetricId metric)
{
    if (metric != NO_ID && is_sampled(&trace->metrics.at[metric]))
        return metric;
    for (metric = 0; metric < trace->metrics.count; metric++)
        if (is_sampled(&trace->metrics.at[metric]))
            return metric;
    return NO_ID;
}

Series track_list_samples(const TrackList *list, ThreadId thread)
{
    const Trace *trace = list->trace;
    const SampleRun *run =
        list->metric == NO_ID ? NULL : trace_find_run(trace, list->metric, thread);
    return series_of_run(trace, run, list->interval);
}

TrackId track_list_first_track(const TrackList *list, const TrackRow *row)
{
    if (row->kind == ROW_THREAD)
        return list->trace->threads.at[row->id].track;
    return row->kind == ROW_SLICES ? row->id : NO_ID;
}

static size_t series_size(Series series)
{
    return series.end - series.first;
}

/* Neither many tiny slices nor a few long ones make a process matter, but both together do. */
static void weigh_slices(Listing *listing)
{
    const Trace *trace = listing->list->trace;
    double *time = ALLOC(double, trace->processes.count);
    for (TrackId track = 0; track < trace->tracks.count; track++) {
        const Track *info = &trace->tracks.at[track];
        const Series outer = series_of_lane(trace, track, 0);
        const ProcessId process = trace_track_process(trace, track);
        if (!series_size(outer))
            continue;
        const double share = info->count / (double)trace->slices.ts.count;
        if (info->thread != NO_ID)
            listing->traced[info->thread] += share;
        if (process == NO_ID)
            continue;
        listing->by_process[process] += share;
        if (info->kind == TRACK_CALLS)
            time[process] += (double)MAX(series_sum(&outer, outer.first, outer.end), 1) /
                             (double)(trace->facts.end + 1 - trace->facts.start);
    }
    for (size_t process = 0; process < trace->processes.count; process++)
        listing->by_process[process] *= sqrt(MIN(time[process], 1));
    for (ThreadId thread = 0; thread < trace->threads.count; thread++)
        if (listing->traced[thread] > 0 && trace->threads.at[thread].role == THREAD_RENDERER &&
            task_process(trace, thread) != NO_ID)
            listing->by_process[task_process(trace, thread)] *= DRAWING_BONUS;
    free(time);
}

static void weigh_threads(Listing *listing)
{
    const Trace *trace = listing->list->trace;
    for (ThreadId thread = 0; thread < trace->threads.count; thread++) {
        const double samples = (double)series_size(track_list_samples(listing->list, thread)) /
                               (double)MAX(trace->samples.ts.count, 1);
        const double states = (double)series_size(series_of_states(trace, thread)) /
                              (double)MAX(trace->states.ts.count, 1);
        listing->traced[thread] += samples;
        if (task_process(trace, thread) != NO_ID)
            listing->by_process[task_process(trace, thread)] += samples + states / 64;
    }
}

/* A rank is one heading: its program takes in its devices, and the groups that have no pid. */
static void find_homes(Listing *listing)
{
    const Trace *trace = listing->list->trace;
    ProcessId *programs = ALLOC(ProcessId, trace->hosts.count);
    for (ProcessId id = 0; id < trace->processes.count; id++)
        listing->homes[id] = id;
    for (uint32_t i = 0; i < trace->devices.list.count; i++) {
        const Device *device = &trace->devices.list.at[i];
        listing->devices[device->track] = i;
        if (device->process == NO_ID)
            continue;
        programs[trace->processes.at[device->process].host] = device->process;
        if (trace->tracks.at[device->track].process != NO_ID)
            listing->homes[trace->tracks.at[device->track].process] = device->process;
    }
    for (ProcessId id = 0; id < trace->processes.count; id++) {
        const Process *group = &trace->processes.at[id];
        if (group->pid == NO_NUMBER && programs[group->host])
            listing->homes[id] = programs[group->host];
    }
    free(programs);
}

static bool is_kernel_process(const Trace *trace, ProcessId process)
{
    const ProcessId parent = trace->processes.at[process].parent;
    return trace->states.ts.count && parent != NO_ID &&
           trace->processes.at[parent].pid == KTHREADD_PID;
}

static void place_process(const Listing *listing, Entry *entry)
{
    const Trace *trace = listing->list->trace;
    if (entry->process == NO_ID) {
        entry->place[BY_PROCESS_WISH] = INT64_MAX;
    } else if (is_kernel_process(trace, entry->process)) {
        entry->row.section = SECTION_KERNEL;
        entry->process = NO_ID;
    } else {
        const Process *process = &trace->processes.at[entry->process];
        entry->place[BY_PROCESS_WISH] = process->sort_index;
        entry->place[BY_RANK] = (uint32_t)process->rank;
        entry->place[BY_PROCESS_WEIGHT] = -ilogb(MAX(listing->by_process[entry->process], 1e-30));
        entry->place[BY_PID] = process->pid;
        entry->place[BY_PROCESS] = entry->process;
    }
}

static void place_thread(const Listing *listing, Entry *entry)
{
    const Trace *trace = listing->list->trace;
    const ThreadId id = entry->row.thread;
    const Thread *thread = &trace->threads.at[id];
    entry->place[BY_ROLE] = task_is_main_thread(trace, id)                  ? ROLE_MAIN
                            : trace->threads.at[id].role == THREAD_RENDERER ? ROLE_RENDERER
                            : listing->traced[id] > 0                       ? ROLE_TRACED
                                                                            : ROLE_SCHEDULED;
    entry->place[BY_THREAD_WISH] = thread->sort_index;
    entry->place[BY_THREAD_WEIGHT] = listing->traced[id] > 0 ? -ilogb(listing->traced[id]) / 3 : 0;
    entry->place[BY_TID] = thread->tid;
    entry->place[BY_THREAD] = id;
}

/* Each device comes before the threads, with its streams below it. */
static void place_device(const Listing *listing, Entry *entry)
{
    const Track *tracks = listing->list->trace->tracks.at;
    const TrackId track = entry->row.kind == ROW_DEVICE
                              ? entry->row.id
                              : track_list_first_track(listing->list, &entry->row);
    if (track == NO_ID ||
        (tracks[track].kind != TRACK_DEVICE && tracks[track].kind != TRACK_STREAM))
        return;
    const bool is_stream = tracks[track].kind == TRACK_STREAM;
    entry->place[BY_ROLE] = ROLE_DEVICE;
    entry->place[BY_DEVICE] =
        2 * (int64_t)listing->devices[is_stream ? tracks[track].parent : track] + is_stream;
}

static void add(Listing *listing, Entry entry)
{
    const ProcessId own = entry.process;
    if (own != NO_ID)
        entry.process = listing->homes[own];
    if (entry.row.section == SECTION_PROCESS)
        place_process(listing, &entry);
    if (entry.row.thread != NO_ID && entry.place[BY_ROLE] != ROLE_FRAMES)
        place_thread(listing, &entry);
    if (own != NO_ID && listing->homes[own] != own)
        entry.place[BY_ROLE] = ROLE_GUEST;
    place_device(listing, &entry);
    entry.place[BY_SECTION] = entry.row.section;
    entry.place[BY_ID] = entry.row.id;
    column_push(&listing->entries, entry);
}

static TrackRow row_of(RowKind kind, Section section, uint32_t id, ThreadId thread, uint64_t key)
{
    return (TrackRow){ kind, section, id, thread, NO_ID, 0, key * 31 + kind * 8 + section };
}

static bool has_events(const TrackList *list, TrackId track)
{
    for (; track != NO_ID; track = list->next_copy.at[track])
        if (list->trace->tracks.at[track].count)
            return true;
    return false;
}

static void add_threads(Listing *listing)
{
    const TrackList *list = listing->list;
    const Trace *trace = list->trace;
    for (ThreadId thread = 0; thread < trace->threads.count; thread++) {
        if (!has_events(list, trace->threads.at[thread].track) &&
            !series_size(track_list_samples(list, thread)) &&
            !series_size(series_of_states(trace, thread)))
            continue;
        const uint64_t key = task_thread_key(trace, thread);
        add(listing, (Entry){ row_of(ROW_THREAD, SECTION_PROCESS, thread, thread, key),
                              task_process(trace, thread),
                              { [BY_ROLE] = ROLE_TRACED, [BY_FAMILY] = -1 } });
    }
}

static RowKind row_kind_of(const Track *track)
{
    return track->kind == TRACK_COUNTER  ? ROW_COUNTER
           : track->kind == TRACK_DEVICE ? ROW_DEVICE
                                         : ROW_SLICES;
}

static void add_track(Listing *listing, TrackId track)
{
    const Trace *trace = listing->list->trace;
    const Track *info = &trace->tracks.at[track];
    const ProcessId process = trace_track_process(trace, track);
    const bool owned = info->thread != NO_ID || process != NO_ID;
    const Section section = owned            ? SECTION_PROCESS
                            : info->cpu >= 0 ? SECTION_CPU_TRACKS
                                             : SECTION_GLOBAL;
    const uint64_t key = task_thread_key(trace, info->thread) + task_process_key(trace, process) +
                         text_hash(trace_text(trace, info->name)) + (uint64_t)info->cpu;

    Entry entry = { row_of(row_kind_of(info), section, track, info->thread, key), process, { 0 } };
    entry.place[BY_ROLE] = info->kind == TRACK_COUNTER                              ? ROLE_GRAPH
                           : info->kind == TRACK_CALLS || info->kind == TRACK_ASYNC ? ROLE_ASYNC
                                                                                    : ROLE_FRAMES;
    entry.place[BY_TID] = owned ? (int64_t)info->kind : info->cpu;
    entry.place[BY_FAMILY] = MIN(info->parent, track);
    add(listing, entry);
}

static void add_tree(Listing *listing)
{
    const ProcessTree *tree = &listing->list->steps.tree;
    if (tree->nodes.count)
        add(listing, (Entry){ row_of(ROW_PATH, SECTION_TREE, 0, NO_ID, 0), 0, { [BY_ROLE] = -1 } });
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        const uint64_t key = task_process_key(listing->list->trace, tree->nodes.at[node].process);
        add(listing, (Entry){ .row = row_of(ROW_LIFE, SECTION_TREE, node, NO_ID, key) });
    }
}

static void add_rows(Listing *listing)
{
    const TrackList *list = listing->list;
    const Trace *trace = list->trace;
    /* Profilers that watch an event loop sample threads whether they run or not. */
    if (list->metric != NO_ID && trace->metrics.at[list->metric].unit != UNIT_BYTES &&
        !trace->facts.has_lag)
        add(listing, (Entry){ .row = row_of(ROW_USAGE, SECTION_TOP, list->metric, NO_ID, 0) });
    for (uint32_t cpu = 0; cpu < trace->facts.cpu_count; cpu++)
        if (series_size(series_of_cpu(trace, cpu)))
            add(listing, (Entry){ .row = row_of(ROW_CPU, SECTION_CPUS, cpu, NO_ID, cpu) });
    add_tree(listing);
    add_threads(listing);
    for (TrackId track = 0; track < trace->tracks.count; track++) {
        const Track *info = &trace->tracks.at[track];
        const bool is_own = info->thread != NO_ID && trace->threads.at[info->thread].track == track;
        if (info->kind == TRACK_DEVICE ||
            (info->first == track && !is_own && has_events(list, track)))
            add_track(listing, track);
    }
}

static int compare_entries(const void *left, const void *right)
{
    const int64_t *a = ((const Entry *)left)->place, *b = ((const Entry *)right)->place;
    for (size_t i = 0; i < CRITERIA; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static void link_copies(TrackList *list)
{
    const Trace *trace = list->trace;
    for (size_t track = 0; track < trace->tracks.count; track++)
        column_push(&list->next_copy, NO_ID);
    for (TrackId track = (TrackId)trace->tracks.count; track-- > 0;) {
        const TrackId first = trace->tracks.at[track].first;
        if (first < track) {
            list->next_copy.at[track] = list->next_copy.at[first];
            list->next_copy.at[first] = track;
        }
    }
}

static void store_rows(TrackList *list, const Listing *listing)
{
    uint32_t heading = NO_ID;
    for (size_t i = 0; i < listing->entries.count; i++) {
        TrackRow row = listing->entries.at[i].row;
        const ProcessId process =
            row.section == SECTION_PROCESS ? listing->entries.at[i].process : NO_ID;
        const TrackRow *above = heading == NO_ID ? NULL : &list->rows.at[heading];
        if (row.section != SECTION_TOP &&
            (!above || above->section != row.section || above->id != process)) {
            heading = (uint32_t)list->rows.count;
            column_push(&list->rows, row_of(ROW_HEADING, row.section, process, NO_ID,
                                            task_process_key(list->trace, process)));
        }
        row.heading = heading;
        if (heading != NO_ID)
            list->rows.at[heading].members++;
        column_push(&list->rows, row);
    }
}

TrackList track_list_new(const Trace *trace, MetricId metric)
{
    TrackList list = { .trace = trace, .metric = track_list_sample_metric(trace, metric) };
    if (!trace->facts.has_time)
        return list;
    if (list.metric != NO_ID)
        list.interval = series_sample_interval(trace, list.metric);
    link_copies(&list);
    list.steps = steps_new(trace, (Interval){ trace->facts.start, trace->facts.end + 1 });

    Listing listing = {
        .list = &list,
        .traced = ALLOC(double, trace->threads.count),
        .by_process = ALLOC(double, trace->processes.count),
        .homes = ALLOC(ProcessId, trace->processes.count),
        .devices = ALLOC(uint32_t, trace->tracks.count),
    };
    find_homes(&listing);
    weigh_slices(&listing);
    weigh_threads(&listing);
    add_rows(&listing);
    if (listing.entries.count)
        qsort(listing.entries.at, listing.entries.count, sizeof(Entry), compare_entries);
    store_rows(&list, &listing);
    column_free(&listing.entries);
    free(listing.traced);
    free(listing.by_process);
    free(listing.homes);
    free(listing.devices);
    return list;
}

void track_list_free(TrackList *list)
{
    column_free(&list->rows);
    column_free(&list->next_copy);
    steps_free(&list->steps);
}

uint32_t track_list_first_thread(const TrackList *list, uint32_t heading)
{
    for (uint32_t row = heading + 1; row <= heading + list->rows.at[heading].members; row++)
        if (list->rows.at[row].kind == ROW_THREAD)
            return row;
    return heading;
}

uint32_t track_list_find(const TrackList *list, RowKind kind, uint32_t id)
{
    for (uint32_t row = 0; row < list->rows.count; row++)
        if (list->rows.at[row].kind == kind && list->rows.at[row].id == id)
            return row;
    return NO_ID;
}

uint32_t track_list_find_track(const TrackList *list, TrackId track)
{
    const Trace *trace = list->trace;
    const TrackId first = trace->tracks.at[track].first;
    const Track *info = &trace->tracks.at[first];
    if (info->thread != NO_ID && trace->threads.at[info->thread].track == first)
        return track_list_find(list, ROW_THREAD, info->thread);
    return track_list_find(list, row_kind_of(info), first);
}

uint32_t track_list_find_process(const TrackList *list, ProcessId process)
{
    for (uint32_t row = 0; row < list->rows.count; row++) {
        const TrackRow *info = &list->rows.at[row];
        if (info->kind == ROW_HEADING
                ? info->section == SECTION_PROCESS && info->id == process
                : info->kind == ROW_THREAD && task_process(list->trace, info->id) == process)
            return row;
    }
    return NO_ID;
}

void track_list_name(const TrackList *list, const TrackRow *row, bool numbered, Buffer *name)
{
    static const char *const HEADINGS[] = {
        [SECTION_TREE] = "Process tree",       [SECTION_CPUS] = "CPUs",
        [SECTION_CPU_TRACKS] = "CPU counters", [SECTION_GLOBAL] = "Global tracks",
        [SECTION_KERNEL] = "Kernel threads",
    };
    switch (row->kind) {
    case ROW_HEADING:
        if (row->section == SECTION_PROCESS)
            task_name_process(name, list->trace, row->id, numbered);
        else
            buffer_add(name, text_of(HEADINGS[row->section]));
        break;
    case ROW_USAGE: buffer_add(name, TEXT("Utilisation")); break;
    case ROW_PATH: buffer_add(name, TEXT("Critical path")); break;
    case ROW_LIFE:
        task_name_process(name, list->trace, list->steps.tree.nodes.at[row->id].process, false);
        break;
    case ROW_CPU: buffer_printf(name, "CPU %u", row->id); break;
    case ROW_THREAD: task_name_thread(name, list->trace, row->id, numbered); break;
    default:
        task_name_track(name, list->trace, row->id);
        /* These stand at the top of their process, far from their thread. */
        if (list->trace->tracks.at[row->id].kind == TRACK_PAINT && row->thread != NO_ID) {
            buffer_add(name, TEXT(": "));
            task_name_thread(name, list->trace, row->thread, false);
        }
        break;
    }
}
