/* Turns track descriptors into threads, processes and tracks. */
#include "formats/perfetto/descriptors.h"

#include "formats/ftrace/event.h"

static uint32_t add(Descriptors *descriptors)
{
    if (descriptors->all.count == EVENT_PLACES) {
        descriptors->refused++;
        return GLOBAL_DESCRIPTOR;
    }
    column_push(&descriptors->all,
                (Descriptor){ .track = NO_ID, .thread = NO_ID, .process = NO_ID, .multiplier = 1 });
    return (uint32_t)descriptors->all.count - 1;
}

void descriptors_init(Descriptors *descriptors, TaskTable *tasks)
{
    *descriptors = (Descriptors){ .tasks = tasks };
    add(descriptors);
    Descriptor *global = &descriptors->all.at[GLOBAL_DESCRIPTOR];
    global->name = builder_string(tasks->builder, TEXT("Default Track"));
    global->is_separate = global->is_resolved = true;
}

void descriptors_free(Descriptors *descriptors)
{
    column_free(&descriptors->all);
    map_free(&descriptors->by_uuid);
    map_free(&descriptors->by_ids);
    map_free(&descriptors->by_name);
    map_free(&descriptors->described);
    column_free(&descriptors->lineage);
}

uint32_t descriptors_by_uuid(Descriptors *descriptors, uint64_t uuid)
{
    uint32_t index = uuid ? map_get(&descriptors->by_uuid, uuid, 0) : GLOBAL_DESCRIPTOR;
    if (index == NO_ID) {
        index = add(descriptors);
        map_put(&descriptors->by_uuid, uuid, 0, index);
    }
    return index;
}

static int32_t outer_pid(const Descriptors *descriptors, int32_t writer, int32_t pid)
{
    return task_table_outer_pid(descriptors->tasks, writer, pid);
}

uint32_t descriptors_by_ids(Descriptors *descriptors, int32_t writer, int32_t pid, int64_t tid)
{
    const uint32_t process = (uint32_t)outer_pid(descriptors, writer, pid);
    uint32_t index = map_get(&descriptors->by_ids, (uint64_t)tid, process);
    if (index == NO_ID && (index = add(descriptors)) != GLOBAL_DESCRIPTOR) {
        Descriptor *descriptor = &descriptors->all.at[index];
        descriptor->role = tid == NO_NUMBER ? ROLE_PROCESS : ROLE_THREAD;
        descriptor->is_implicit = true;
        descriptor->writer = writer;
        descriptor->pid = pid;
        descriptor->tid = tid;
        map_put(&descriptors->by_ids, (uint64_t)tid, process, index);
    }
    return index;
}

/* Whether another descriptor has claimed the thread or process, whose id was therefore reused. */
static bool is_taken(const Descriptors *descriptors, const Descriptor *descriptor, uint32_t id)
{
    return !descriptor->is_implicit &&
           map_get(&descriptors->described, id, descriptor->role) != NO_ID;
}

static void resolve_task(Descriptors *descriptors, Descriptor *descriptor)
{
    TaskTable *tasks = descriptors->tasks;
    const int32_t pid = outer_pid(descriptors, descriptor->writer, descriptor->pid);
    const int64_t tid = pid == descriptor->pid ? descriptor->tid
                                               : task_table_outer_tid(tasks, pid, descriptor->tid);
    uint32_t id;
    if (descriptor->role == ROLE_PROCESS) {
        id = task_table_process(tasks, pid);
        if (is_taken(descriptors, descriptor, id))
            id = task_table_new_process(tasks, pid);
        descriptor->process = id;
    } else if (tid == NO_NUMBER) {
        /* To the kernel, its tid means some other thread. */
        descriptor->process = task_table_process(tasks, pid);
        if (descriptor->thread == NO_ID)
            descriptor->thread =
                builder_new_thread(tasks->builder, descriptor->process, descriptor->tid);
        return;
    } else {
        id = task_table_member(tasks, tid, pid);
        if (is_taken(descriptors, descriptor, id))
            id = task_table_new_member(tasks, tid, pid);
        descriptor->thread = id;
        descriptor->process = tasks->builder->trace->threads.at[id].process;
    }
    if (!descriptor->is_implicit)
        map_put(&descriptors->described, id, descriptor->role, 0);
}

static bool is_task(const Descriptor *descriptor)
{
    return descriptor->role == ROLE_THREAD || descriptor->role == ROLE_PROCESS;
}

static TrackId new_track(const Descriptors *descriptors, const Descriptor *descriptor,
                         StringId name)
{
    Builder *builder = descriptors->tasks->builder;
    const TrackKind kind = descriptor->role == ROLE_COUNTER  ? TRACK_COUNTER
                           : descriptor->role == ROLE_THREAD ? TRACK_CALLS
                                                             : TRACK_ASYNC;
    const TrackId id = builder_new_track(builder, kind, name);
    Track *track = &builder->trace->tracks.at[id];
    track->unit = descriptor->unit;
    track->thread = descriptor->thread;
    track->process = descriptor->thread == NO_ID ? descriptor->process : NO_ID;
    const Descriptor *parent = &descriptors->all.at[descriptor->parent];
    if (descriptor->parent != GLOBAL_DESCRIPTOR && !is_task(descriptor) && !is_task(parent))
        track->parent = parent->track;
    return id;
}

const Descriptor *descriptors_resolve(Descriptors *descriptors, uint32_t index)
{
    Descriptor *all = descriptors->all.at;
    if (all[index].is_implicit) {
        resolve_task(descriptors, &all[index]);
        return &all[index];
    }
    /* Marking on the way up also breaks a cycle of parents. */
    IdColumn *lineage = &descriptors->lineage;
    for (uint32_t at = index; !all[at].is_resolved; at = all[at].parent) {
        all[at].is_resolved = true;
        column_push(lineage, at);
        if (is_task(&all[at]))
            break;
    }
    while (lineage->count) {
        Descriptor *descriptor = &all[lineage->at[--lineage->count]];
        if (is_task(descriptor)) {
            resolve_task(descriptors, descriptor);
            continue;
        }
        descriptor->thread = all[descriptor->parent].thread;
        descriptor->process = all[descriptor->parent].process;
        if (descriptor->has_children)
            descriptor->track = new_track(descriptors, descriptor, descriptor->name);
    }
    return &all[index];
}

/* Writers make a track for each asynchronous operation. Those of one name share a few lanes. */
static bool shares_lanes(const Descriptor *descriptor)
{
    return descriptor->role == ROLE_PLAIN && !descriptor->is_separate && !descriptor->has_children;
}

bool descriptor_is_settled(const Descriptor *descriptor)
{
    return descriptor->track != NO_ID && !descriptor->is_implicit && !shares_lanes(descriptor) &&
           descriptor->role != ROLE_COUNTER;
}

static TrackId make_track(Descriptors *descriptors, uint32_t index, StringId event_name)
{
    const Descriptor *descriptor = descriptors_resolve(descriptors, index);
    Builder *builder = descriptors->tasks->builder;
    const StringId name = descriptor->name ? descriptor->name : event_name;
    if (descriptor->track != NO_ID && !descriptor->is_implicit)
        return descriptor->track;
    if (descriptor->role == ROLE_THREAD)
        return descriptor->is_separate ? new_track(descriptors, descriptor, descriptor->name)
                                       : builder_thread_track(builder, descriptor->thread);
    if (descriptor->is_implicit)
        return builder_process_track(builder, descriptor->process, TRACK_ASYNC,
                                     builder_string(builder, TEXT("Process events")));
    if (!shares_lanes(descriptor))
        return new_track(descriptors, descriptor, name);

    TrackId track = map_get(&descriptors->by_name, name, descriptor->parent);
    if (track == NO_ID) {
        track = new_track(descriptors, descriptor, name);
        map_put(&descriptors->by_name, name, descriptor->parent, track);
    }
    return track;
}

TrackId descriptors_track(Descriptors *descriptors, uint32_t index, StringId event_name, bool opens)
{
    Descriptor *descriptor = &descriptors->all.at[index];
    const bool shares = shares_lanes(descriptor);
    if (descriptor->track == NO_ID || descriptor->is_implicit) {
        if (shares && !opens)
            return NO_ID;
        descriptor->track = make_track(descriptors, index, event_name);
    }
    return shares
               ? builder_async_track(descriptors->tasks->builder, descriptor->track, index, opens)
               : descriptor->track;
}
