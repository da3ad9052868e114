/* Hosts, processes, threads and tracks of a share file. */
#include "formats/share/reader.h"

/* Parents are linked only within this depth, which also rules out cycles. */
enum { MAX_NESTING = 256 };

static int32_t small_integer(const DbFile *file, int column, int32_t if_null)
{
    const int64_t value = db_integer(file, column, if_null);
    return value >= INT32_MIN && value <= INT32_MAX ? (int32_t)value : if_null;
}

static void read_host(void *context)
{
    enum { ID, NAME };
    ShareReader *reader = context;
    const StringId name = db_string_id(&reader->file, NAME);
    db_define(&reader->file, ID, &reader->hosts,
              name ? builder_host(reader->builder, name) : builder_new_host(reader->builder, 0));
}

static void read_process(void *context)
{
    enum { ID, PID, NAME, START, END, UID, COMMAND, HOST, RANK, SORT_INDEX };
    ShareReader *reader = context;
    DbFile *file = &reader->file;
    ProcessId id = IDLE_PROCESS;
    if (db_integer(file, ID, NO_NUMBER) != IDLE_PROCESS)
        id = builder_new_process(reader->builder,
                                 db_reference(file, HOST, &reader->hosts, reader->host),
                                 db_integer(file, PID, NO_NUMBER));
    db_define(file, ID, &reader->processes, id);
    Process *process = &reader->trace->processes.at[id];
    process->name = db_string_id(file, NAME);
    process->start = share_time(file, START);
    process->end = share_time(file, END);
    process->uid = db_integer(file, UID, NO_NUMBER);
    process->command = db_string_id(file, COMMAND);
    process->rank = (int32_t)db_bounded(file, RANK, INT32_MAX, -1);
    process->sort_index = small_integer(file, SORT_INDEX, 0);
}

static void read_thread(void *context)
{
    enum { ID, TID, NAME, START, END, PROCESS, SORT_INDEX };
    ShareReader *reader = context;
    DbFile *file = &reader->file;
    ThreadId id = IDLE_THREAD;
    if (db_integer(file, ID, NO_NUMBER) != IDLE_THREAD)
        id = builder_new_thread(reader->builder,
                                db_reference(file, PROCESS, &reader->processes, NO_ID),
                                db_integer(file, TID, NO_NUMBER));
    db_define(file, ID, &reader->threads, id);
    Thread *thread = &reader->trace->threads.at[id];
    thread->name = db_string_id(file, NAME);
    thread->start = share_time(file, START);
    thread->end = share_time(file, END);
    thread->sort_index = small_integer(file, SORT_INDEX, 0);
}

static void read_track(void *context)
{
    enum { ID, NAME, TYPE, UNIT, ORIGINAL, THREAD, PROCESS, CPU, IS_THREAD_STACK };
    ShareReader *reader = context;
    DbFile *file = &reader->file;
    Trace *trace = reader->trace;
    const TrackKind kind = share_value(share_track_kinds, db_text(file, TYPE));
    const TrackId id = builder_new_track(reader->builder, kind, db_string_id(file, NAME));
    Track *track = &trace->tracks.at[id];
    const Track *original = &trace->tracks.at[db_reference(file, ORIGINAL, &reader->tracks, id)];
    db_define(file, ID, &reader->tracks, id);
    track->first = original->kind == kind ? original->first : id;
    track->unit = db_string_id(file, UNIT);
    track->thread = db_reference(file, THREAD, &reader->threads, NO_ID);
    track->process = db_reference(file, PROCESS, &reader->processes, NO_ID);
    track->cpu = (int32_t)db_bounded(file, CPU, MAX_CPU, NO_CPU);
    if (db_integer(file, IS_THREAD_STACK, 0) && track->thread != NO_ID && kind == TRACK_CALLS &&
        track->first == id)
        trace->threads.at[track->thread].track = id;
}

typedef uint32_t *ParentLink(Trace *trace, uint32_t id);

static uint32_t *parent_of_process(Trace *trace, ProcessId id)
{
    return &trace->processes.at[id].parent;
}

static uint32_t *parent_of_track(Trace *trace, TrackId id)
{
    return &trace->tracks.at[id].parent;
}

static void link_parent(ShareReader *reader, const Map *ids, ParentLink *link)
{
    enum { ID, PARENT };
    const uint32_t id = db_reference(&reader->file, ID, ids, NO_ID);
    const uint32_t parent = db_reference(&reader->file, PARENT, ids, NO_ID);
    uint32_t above = parent;
    for (unsigned depth = 0; above != NO_ID && above != id && depth < MAX_NESTING; depth++)
        above = *link(reader->trace, above);
    if (id != NO_ID && above == NO_ID)
        *link(reader->trace, id) = parent;
    else
        reader->file.bad_references++;
}

static void link_process(void *context)
{
    link_parent(context, &((ShareReader *)context)->processes, parent_of_process);
}

static void link_track(void *context)
{
    link_parent(context, &((ShareReader *)context)->tracks, parent_of_track);
}

void share_read_tasks(ShareReader *reader)
{
    DbFile *file = &reader->file;
    db_file_scan(file, "host", "id, name", read_host, reader);
    if (db_file_scan(
            file, "process",
            "upid, pid, name, start_ts, end_ts, uid, cmdline, host_id, job_rank, sort_index",
            read_process, reader))
        db_file_scan(file, "process", "upid, parent_upid", link_process, reader);
    db_file_scan(file, "thread", "utid, tid, name, start_ts, end_ts, upid, sort_index", read_thread,
                 reader);
    if (db_file_scan(file, "track",
                     "id, name, type, unit, original_id, utid, upid, cpu, is_thread_stack",
                     read_track, reader))
        db_file_scan(file, "track", "id, parent_id", link_track, reader);
}
