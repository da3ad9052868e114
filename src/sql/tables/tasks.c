/* Threads, processes, tracks and the values of counters. */
#include "sql/tables/facts.h"

SqlValue sql_is_main_thread(const SqlCell *cell)
{
    const Thread *thread = &cell->trace->threads.at[cell->row];
    if (thread->process == NO_ID || thread->tid == NO_NUMBER)
        return sql_null();
    return sql_integer(thread->tid == cell->trace->processes.at[thread->process].pid);
}

static SqlValue is_idle(const SqlCell *cell)
{
    return sql_integer(cell->row == IDLE_THREAD);
}

static uint32_t to_host(SqlData *data, uint32_t process)
{
    const HostId host = data->trace->processes.at[process].host;
    return host < data->trace->hosts.count ? host : NO_ID;
}

typedef enum { OF_NOBODY, OF_THREAD, OF_PROCESS, OF_CPU } Owner;

static Owner owner_of(const Track *track)
{
    if (track->thread != NO_ID)
        return OF_THREAD;
    return track->process != NO_ID ? OF_PROCESS : track->cpu != NO_CPU ? OF_CPU : OF_NOBODY;
}

static bool is_counter(SqlData *data, uint32_t track)
{
    return data->trace->tracks.at[track].kind == TRACK_COUNTER;
}

static bool is_track_of(SqlData *data, uint32_t track, Owner owner, bool counter)
{
    return owner_of(&data->trace->tracks.at[track]) == owner && is_counter(data, track) == counter;
}

static bool is_thread_track(SqlData *data, uint32_t track)
{
    return is_track_of(data, track, OF_THREAD, false);
}

static bool is_process_track(SqlData *data, uint32_t track)
{
    return is_track_of(data, track, OF_PROCESS, false);
}

static bool is_cpu_track(SqlData *data, uint32_t track)
{
    return is_track_of(data, track, OF_CPU, false);
}

static bool is_thread_counter(SqlData *data, uint32_t track)
{
    return is_track_of(data, track, OF_THREAD, true);
}

static bool is_process_counter(SqlData *data, uint32_t track)
{
    return is_track_of(data, track, OF_PROCESS, true);
}

static bool is_cpu_counter(SqlData *data, uint32_t track)
{
    return is_track_of(data, track, OF_CPU, true);
}

static bool is_gpu_counter(SqlData *data, uint32_t track)
{
    return is_counter(data, track) && sql_to_gpu_fact(data, track) != NO_ID;
}

static bool is_gpu_track(SqlData *data, uint32_t track)
{
    return data->trace->tracks.at[track].kind == TRACK_STREAM ||
           (!is_counter(data, track) && sql_to_gpu_fact(data, track) != NO_ID);
}

static uint32_t to_counter_track(SqlData *data, uint32_t row)
{
    return data->trace->counters.track.at[row];
}

static SqlValue track_type(const SqlCell *cell)
{
    static const char *const names[] = {
        [TRACK_CALLS] = "calls",
        [TRACK_ASYNC] = "async",
        [TRACK_EXPECTED_FRAMES] = "expected_frames",
        [TRACK_ACTUAL_FRAMES] = "actual_frames",
        [TRACK_PAINT] = "paint",
        [TRACK_COUNTER] = "counter",
        [TRACK_DEVICE] = "device",
        [TRACK_STREAM] = "stream",
    };
    const uint32_t kind = cell->trace->tracks.at[cell->row].kind;
    return sql_known_text(text_of(kind < COUNT_OF(names) ? names[kind] : NULL));
}

static const SqlColumn thread_columns[] = {
    { ROW_NUMBER("utid") },
    { ROW_NUMBER("id") },
    { FIELD("tid", INT64, threads, tid) },
    { FIELD("name", STRING, threads, name) },
    { FIELD("start_ts", INT64, threads, start) },
    { FIELD("end_ts", INT64, threads, end) },
    { FIELD("upid", ID, threads, process) },
    { COMPUTED("is_main_thread", SQL_INTEGER, sql_is_main_thread) },
    { COMPUTED("is_idle", SQL_INTEGER, is_idle) },
};

static const SqlColumn process_columns[] = {
    { ROW_NUMBER("upid") },
    { ROW_NUMBER("id") },
    { FIELD("pid", INT64, processes, pid) },
    { FIELD("name", STRING, processes, name) },
    { FIELD("start_ts", INT64, processes, start) },
    { FIELD("end_ts", INT64, processes, end) },
    { FIELD("parent_upid", ID, processes, parent) },
    { FIELD("uid", INT64, processes, uid) },
    { FIELD("cmdline", STRING, processes, command) },
    { ALWAYS_NULL("arg_set_id") },
    { STORED("host_name", STRING, hosts), .via = to_host },
    { FIELD("job_rank", INT32, processes, rank) },
};

static const SqlColumn track_columns[] = {
    { ROW_NUMBER("id") },
    { FIELD("name", STRING, tracks, name) },
    { COMPUTED("type", SQL_TEXT, track_type) },
    { FIELD("parent_id", ID, tracks, parent) },
};

static const SqlColumn counter_track_columns[] = {
    { ROW_NUMBER("id") },
    { FIELD("name", STRING, tracks, name) },
    { FIELD("parent_id", ID, tracks, parent) },
    { COMPUTED("type", SQL_TEXT, track_type) },
    { FIELD("unit", STRING, tracks, unit) },
    { COMPUTED("description", SQL_TEXT, sql_fact_arg), .key = "description",
      .via = sql_to_counter_fact },
    { COMPUTED("source_arg_set_id", SQL_INTEGER, sql_fact_args), .via = sql_to_counter_fact },
};

static const SqlColumn utid[] = { { FIELD("utid", ID, tracks, thread) } };
static const SqlColumn upid[] = { { FIELD("upid", ID, tracks, process) } };
static const SqlColumn cpu[] = { { FIELD("cpu", INT32, tracks, cpu) } };

static const SqlColumn gpu[] = {
    { FIELD("gpu_id", INT64, system_facts, number), .via = sql_to_gpu_fact },
    { FIELD("ugpu", INT64, system_facts, number), .via = sql_to_gpu_fact },
};

static const SqlColumn counter_columns[] = {
    { ROW_NUMBER("id") },
    { DESCRIBED(TRACE_COUNTERS) },
};

static const SqlColumn counter_context[] = {
    { FIELD("name", STRING, tracks, name), .via = to_counter_track },
    { FIELD("unit", STRING, tracks, unit), .via = to_counter_track },
};

#define TRACKS(test) \
    ROWS_OF(tracks), .open = sql_open_with_track_facts, .place = PLACE_TRACK, .keep = test

const SqlSchema sql_task_tables[] = {
    { "thread",
      "threads; 0 is the idle task",
      { COLUMNS(thread_columns) },
      ROWS_OF(threads),
      .place = PLACE_THREAD },
    { "process",
      "processes",
      { COLUMNS(process_columns) },
      ROWS_OF(processes),
      .place = PLACE_PROCESS },
    { "track", "all tracks", { COLUMNS(track_columns) }, TRACKS(NULL) },
    { "thread_track",
      "slice tracks of threads",
      { COLUMNS(track_columns), COLUMNS(utid) },
      TRACKS(is_thread_track) },
    { "process_track",
      "slice tracks of processes",
      { COLUMNS(track_columns), COLUMNS(upid) },
      TRACKS(is_process_track) },
    { "cpu_track",
      "slice tracks of CPUs",
      { COLUMNS(track_columns), COLUMNS(cpu) },
      TRACKS(is_cpu_track) },
    { "gpu_track",
      "slice tracks of GPUs",
      { COLUMNS(track_columns), COLUMNS(gpu) },
      TRACKS(is_gpu_track) },
    { "counter",
      "values of counters",
      { COLUMNS(counter_columns) },
      ROWS_OF(counters.ts),
      .place = PLACE_COUNTER },
    { "counters",
      "the same, with the name and unit of their track",
      { COLUMNS(counter_columns), COLUMNS(counter_context) },
      ROWS_OF(counters.ts),
      .place = PLACE_COUNTER },
    { "counter_track", "all counters", { COLUMNS(counter_track_columns) }, TRACKS(is_counter) },
    { "thread_counter_track",
      "counters of threads",
      { COLUMNS(counter_track_columns), COLUMNS(utid) },
      TRACKS(is_thread_counter) },
    { "process_counter_track",
      "counters of processes",
      { COLUMNS(counter_track_columns), COLUMNS(upid) },
      TRACKS(is_process_counter) },
    { "cpu_counter_track",
      "counters of CPUs",
      { COLUMNS(counter_track_columns), COLUMNS(cpu) },
      TRACKS(is_cpu_counter) },
    { "gpu_counter_track",
      "counters of GPUs",
      { COLUMNS(counter_track_columns), COLUMNS(gpu) },
      TRACKS(is_gpu_counter) },
    { 0 },
};
