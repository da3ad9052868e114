/* A pid or tid that is a name has no number in the model, so its identity is kept here. */
#include "formats/chrome/owners.h"

#include <inttypes.h>
#include <stdio.h>

static uint32_t is_named(const ChromeEvent *event)
{
    return (event->flags & EVENT_NAMED_PID) != 0;
}

bool owners_knows_pid(const Owners *owners, const ChromeEvent *event)
{
    return map_get(&owners->processes, (uint64_t)event->pid, is_named(event)) != NO_ID;
}

ProcessId owners_process(Owners *owners, const ChromeEvent *event, StringId host)
{
    Builder *builder = owners->builder;
    const Trace *trace = builder->trace;
    ProcessId process = map_get(&owners->processes, (uint64_t)event->pid, is_named(event));
    if (process != NO_ID &&
        (!host || is_named(event) || trace->hosts.at[trace->processes.at[process].host] == host))
        return process;
    const HostId host_id = host ? builder_host(builder, host) : owners->default_host;
    if (is_named(event)) {
        process = builder_new_process(builder, host_id, NO_NUMBER);
        trace->processes.at[process].name = (StringId)event->pid;
    } else {
        process = builder_process(builder, host_id, event->pid);
    }
    map_put(&owners->processes, (uint64_t)event->pid, is_named(event), process);
    column_push(&owners->seen, process);
    owners->era++;
    return process;
}

static ThreadId named_thread(Owners *owners, ProcessId process, StringId name)
{
    ThreadId thread = map_get(&owners->named_threads, name, process);
    if (thread == NO_ID) {
        thread = builder_new_thread(owners->builder, process, NO_NUMBER);
        owners->builder->trace->threads.at[thread].name = name;
        map_put(&owners->named_threads, name, process, thread);
    }
    return thread;
}

static StringId decimal(Builder *builder, int64_t number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, number);
    return builder_string(builder, text_of(digits));
}

void owners_look_up(Owners *owners, const ChromeEvent *event, StringId host, KnownOwner *known)
{
    Builder *builder = owners->builder;
    const ProcessId process = owners_process(owners, event, host);
    const bool has_tid = event->flags & EVENT_HAS_TID;
    const int64_t tid = has_tid ? event->tid : event->pid;
    const ThreadId id = event->flags & (has_tid ? EVENT_NAMED_TID : EVENT_NAMED_PID)
                            ? named_thread(owners, process, (StringId)tid)
                            : builder_thread(builder, process, tid);
    Thread *thread = &builder->trace->threads.at[id];
    /* DFTracer's guide finds threads by this name. */
    if (owners->dftracer && !thread->name && thread->tid != NO_NUMBER)
        thread->name = decimal(builder, tid);
    *known = (KnownOwner){ .pid = event->pid,
                           .tid = event->tid,
                           .host = host,
                           .flags = event->flags & OWNER_FLAGS,
                           .era = owners->era,
                           .owner = { process, id, thread->track } };
}

TrackId owners_make_track(Owners *owners, Owner *owner)
{
    owner->track = builder_thread_track(owners->builder, owner->thread);
    if (owners->dftracer)
        builder_children_first(owners->builder, owner->track);
    return owner->track;
}

void owners_free(Owners *owners)
{
    map_free(&owners->processes);
    map_free(&owners->named_threads);
    column_free(&owners->seen);
}
