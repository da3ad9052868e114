/* The hosts, processes, threads and tracks of an excerpt: those that its events belong to. */
#include "base/alloc.h"
#include "export/excerpt_state.h"

/* Marks a track's originals and ancestors, and whose they are. */
static void keep_track(Excerpting *self, TrackId id, IdColumn *waiting)
{
    column_push(waiting, id);
    while (waiting->count) {
        const Track *track = &self->from->tracks.at[waiting->at[--waiting->count]];
        const TrackId above[] = { track->first, track->parent };
        for (size_t i = 0; i < COUNT_OF(above); i++) {
            if (above[i] != NO_ID && !self->tracks.at[above[i]]) {
                self->tracks.at[above[i]] = true;
                column_push(waiting, above[i]);
            }
        }
        if (track->thread != NO_ID)
            self->threads.at[track->thread] = true;
        if (track->process != NO_ID)
            self->processes.at[track->process] = true;
    }
}

/* Where nothing narrows the selection but the choice of tasks, those without events stay too. */
static void mark_tasks(Excerpting *self)
{
    const Trace *from = self->from;
    const bool keeps_idlers = self->scope->all_time && !self->by_events;
    IdColumn waiting = { 0 };
    for (TrackId id = 0; id < from->tracks.count; id++) {
        self->tracks.at[id] |= keeps_idlers && scope_track(self->scope, id).count;
        if (self->tracks.at[id])
            keep_track(self, id, &waiting);
    }
    column_free(&waiting);
    for (ThreadId id = 0; id < from->threads.count; id++) {
        const ProcessId process = from->threads.at[id].process;
        self->threads.at[id] |=
            id == IDLE_THREAD || (keeps_idlers && scope_thread(self->scope, id).count);
        if (self->threads.at[id] && process != NO_ID)
            self->processes.at[process] = true;
    }
    for (ProcessId id = 0; id < from->processes.count; id++)
        self->processes.at[id] |= id == IDLE_PROCESS || (keeps_idlers && self->scope->all_threads);
}

static void number_marked(IdColumn *marks)
{
    uint32_t next = 0;
    for (size_t i = 0; i < marks->count; i++)
        marks->at[i] = marks->at[i] ? next++ : NO_ID;
}

static int64_t time_if_selected(const Excerpting *self, int64_t ts)
{
    const TraceFacts *facts = &self->to->facts;
    return self->scope->all_time || (ts >= facts->start && ts <= facts->end) ? ts : NO_NUMBER;
}

/* An alias may come from a thread or frame that is left out. */
static void copy_processes(Excerpting *self)
{
    const Trace *from = self->from;
    IdColumn hosts = { 0 };
    column_resize(&hosts, from->hosts.count);
    column_push(&self->to->hosts, 0);
    for (ProcessId id = 0; id < from->processes.count; id++) {
        Process process = from->processes.at[id];
        if (self->processes.at[id] == NO_ID)
            continue;
        if (process.host && !hosts.at[process.host]) {
            hosts.at[process.host] = (HostId)self->to->hosts.count;
            column_push(&self->to->hosts, from->hosts.at[process.host]);
        }
        if (!process.name &&
            (self->by_events || !self->scope->all_threads || !self->scope->all_time))
            process.name = process.alias;
        process.host = hosts.at[process.host];
        process.start = time_if_selected(self, process.start);
        process.end = time_if_selected(self, process.end);
        column_push(&self->to->processes, process);
    }
    column_free(&hosts);
}

static void copy_threads(Excerpting *self)
{
    for (ThreadId id = 0; id < self->from->threads.count; id++) {
        Thread thread = self->from->threads.at[id];
        if (self->threads.at[id] == NO_ID)
            continue;
        thread.start = time_if_selected(self, thread.start);
        thread.end = time_if_selected(self, thread.end);
        column_push(&self->to->threads, thread);
    }
}

void excerpt_tasks(Excerpting *self)
{
    mark_tasks(self);
    number_marked(&self->processes);
    number_marked(&self->threads);
    number_marked(&self->tracks);
    copy_processes(self);
    copy_threads(self);
    for (TrackId id = 0; id < self->from->tracks.count; id++)
        if (self->tracks.at[id] != NO_ID)
            column_push(&self->to->tracks, self->from->tracks.at[id]);
    for (TraceTable table = 0; table < TRACE_TABLE_COUNT; table++) {
        stored_translate(self->to, table, 0, HOLDS_PROCESS, &self->processes);
        stored_translate(self->to, table, 0, HOLDS_THREAD, &self->threads);
        stored_translate(self->to, table, 0, HOLDS_TRACK, &self->tracks);
    }
}
