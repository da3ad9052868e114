/* Hosts, processes, threads and tracks. */
#include "model/builder_state.h"

HostId builder_new_host(Builder *builder, StringId name)
{
    const HostId id = builder_next_id(builder->trace->hosts.count, "hosts");
    column_push(&builder->trace->hosts, name);
    return id;
}

HostId builder_host(Builder *builder, StringId name)
{
    HostId id = name ? map_get(&builder->state->hosts, name, 0) : 0;
    if (id == NO_ID) {
        id = builder_new_host(builder, name);
        map_put(&builder->state->hosts, name, 0, id);
        column_push(&builder->state->shared_hosts, id);
    }
    return id;
}

ProcessId builder_new_process(Builder *builder, HostId host, int64_t pid)
{
    const ProcessId id = builder_next_id(builder->trace->processes.count, "processes");
    const Process process = {
        .pid = pid,
        .uid = NO_NUMBER,
        .start = NO_NUMBER,
        .end = NO_NUMBER,
        .host = host,
        .parent = NO_ID,
        .rank = -1,
    };
    column_push(&builder->trace->processes, process);
    map_put(&builder->state->processes, (uint64_t)pid, host, id);
    return id;
}

ProcessId builder_find_process(const Builder *builder, HostId host, int64_t pid)
{
    return map_get(&builder->state->processes, (uint64_t)pid, host);
}

ProcessId builder_process(Builder *builder, HostId host, int64_t pid)
{
    const ProcessId id = builder_find_process(builder, host, pid);
    return id != NO_ID ? id : builder_new_process(builder, host, pid);
}

ThreadId builder_new_thread(Builder *builder, ProcessId process, int64_t tid)
{
    const ThreadId id = builder_next_id(builder->trace->threads.count, "threads");
    const Thread thread = {
        .tid = tid, .start = NO_NUMBER, .end = NO_NUMBER, .process = process, .track = NO_ID
    };
    column_push(&builder->trace->threads, thread);
    map_put(&builder->state->threads, (uint64_t)tid, process, id);
    return id;
}

ThreadId builder_thread(Builder *builder, ProcessId process, int64_t tid)
{
    const ThreadId id = map_get(&builder->state->threads, (uint64_t)tid, process);
    return id != NO_ID ? id : builder_new_thread(builder, process, tid);
}

TrackId builder_new_track(Builder *builder, TrackKind kind, StringId name)
{
    const TrackId id = builder_next_id(builder->trace->tracks.count, "tracks");
    const Track track = {
        .name = name,
        .kind = kind,
        .parent = NO_ID,
        .first = id,
        .thread = NO_ID,
        .process = NO_ID,
        .cpu = NO_CPU,
        .metric = NO_ID,
    };
    const TrackState state = { .latest = INT64_MIN,
                               .open = NO_ID,
                               .instant = NO_ID,
                               .first_free = NO_ID,
                               .next_free = NO_ID };
    column_push(&builder->trace->tracks, track);
    column_push(&builder->state->tracks, state);
    return id;
}

TrackId builder_copy_track(Builder *builder, TrackId track)
{
    const TrackId id = builder_new_track(builder, TRACK_ASYNC, 0);
    builder->trace->tracks.at[id] = builder->trace->tracks.at[track];
    builder->state->tracks.at[id].children_first = builder->state->tracks.at[track].children_first;
    return id;
}

TrackId builder_thread_track(Builder *builder, ThreadId thread)
{
    Trace *trace = builder->trace;
    if (trace->threads.at[thread].track == NO_ID) {
        const TrackId id = builder_new_track(builder, TRACK_CALLS, 0);
        trace->tracks.at[id].thread = thread;
        trace->threads.at[thread].track = id;
    }
    return trace->threads.at[thread].track;
}

TrackId builder_process_track(Builder *builder, ProcessId process, TrackKind kind, StringId name)
{
    const uint64_t key = (uint64_t)kind << 32 | name;
    TrackId id = map_get(&builder->state->process_tracks, key, process);
    if (id == NO_ID) {
        id = builder_new_track(builder, kind, name);
        builder->trace->tracks.at[id].process = process;
        builder->state->tracks.at[id].by_name = true;
        map_put(&builder->state->process_tracks, key, process, id);
    }
    return id;
}
