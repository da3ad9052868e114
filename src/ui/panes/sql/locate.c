/* SQLite tells which table and column each column of a result came from, through any alias. */
#include "ui/panes/sql/locate.h"

#include <fnmatch.h>

#include "base/alloc.h"
#include "base/sort.h"

#define SLICE_TABLES "slice thread_*slice process_slice *_timeline_slice ancestor_* descendant_*"
#define SCHED_TABLES "sched sched_slice"
#define SAMPLE_TABLES "perf_sample sample"

typedef struct {
    const Trace *trace;
    const SqlRows *rows;
    size_t row;
} Row;

static bool is_among(const char *table, const char *globs)
{
    bool found = false;
    for (Text rest = text_of(globs); rest.size && !found;) {
        const Text word = text_word(&rest);
        char *glob = alloc_printf("%.*s", TEXT_ARG(word));
        found = fnmatch(glob, table, 0) == 0;
        free(glob);
    }
    return found;
}

SqlValue sql_row_clue(const SqlRows *rows, size_t row, const char *tables, const char *column)
{
    for (size_t i = 0; i < rows->columns.count; i++) {
        const SqlResultColumn *candidate = &rows->columns.at[i];
        const Text name =
            candidate->origin_column.size ? candidate->origin_column : candidate->name;
        if (text_is(name, column) && is_among(candidate->origin_table.at, tables))
            return sql_rows_value(rows, row, i);
    }
    return sql_null();
}

/* NO_NUMBER if the row lacks it. */
static int64_t number(const Row *row, const char *tables, const char *column)
{
    const SqlValue value = sql_row_clue(row->rows, row->row, tables, column);
    return value.type == SQL_INTEGER ? value.integer : NO_NUMBER;
}

/* NO_ID if the row lacks it, or the trace does. */
static StringId string(const Row *row, const char *tables, const char *column)
{
    const SqlValue value = sql_row_clue(row->rows, row->row, tables, column);
    return value.type == SQL_TEXT ? trace_find_string(row->trace, value.text) : NO_ID;
}

static Place with_id(PlaceKind kind, int64_t id, size_t count)
{
    return id >= 0 && (uint64_t)id < count ? (Place){ .kind = kind, .id = (uint32_t)id }
                                           : (Place){ 0 };
}

static Place by_id(const Row *row)
{
    const Trace *trace = row->trace;
    const struct {
        const char *tables, *column;
        PlaceKind kind;
        size_t count;
    } clues[] = {
        { SLICE_TABLES, "id", PLACE_SLICE, trace->slices.ts.count },
        { "*", "slice_id", PLACE_SLICE, trace->slices.ts.count },
        { "flow", "slice_out", PLACE_SLICE, trace->slices.ts.count },
        { "flow", "slice_in", PLACE_SLICE, trace->slices.ts.count },
        { SCHED_TABLES, "id", PLACE_SCHED, trace->sched.ts.count },
        { "thread_state", "id", PLACE_STATE, trace->states.ts.count },
        { "counter", "id", PLACE_COUNTER, trace->counters.ts.count },
        { "android_logs", "id", PLACE_LOG, trace->logs.count },
    };
    Place place = { 0 };
    for (size_t i = 0; i < COUNT_OF(clues) && !place.kind; i++)
        place =
            with_id(clues[i].kind, number(row, clues[i].tables, clues[i].column), clues[i].count);
    return place;
}

static ThreadId thread_of(const Row *row)
{
    const Trace *trace = row->trace;
    const Place direct = with_id(PLACE_THREAD, number(row, "*", "utid"), trace->threads.count);
    if (direct.kind)
        return direct.id;
    const int64_t tid = number(row, "*", "tid");
    StringId name = string(row, "thread selection_thread", "name");
    name = name == NO_ID ? string(row, "*", "thread_name") : name;
    if (tid == NO_NUMBER && name == NO_ID)
        return NO_ID;
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if ((tid == NO_NUMBER || trace->threads.at[id].tid == tid) &&
            (name == NO_ID || trace->threads.at[id].name == name))
            return id;
    return NO_ID;
}

/* The first slice at that time, or the longest at any, that agrees with the row. */
static Place by_slice_values(const Row *row, int64_t ts)
{
    const Slices *slices = &row->trace->slices;
    const StringId name = string(row, SLICE_TABLES, "name");
    const int64_t dur = number(row, ts == NO_NUMBER ? SLICE_TABLES : "*", "dur");
    if (ts == NO_NUMBER && name == NO_ID && dur == NO_NUMBER)
        return (Place){ 0 };
    const ThreadId thread = thread_of(row);
    Place best = { 0 };
    for (size_t id = sort_lower_bound(slices->ts.at, 0, slices->ts.count, ts);
         id < slices->ts.count && (ts == NO_NUMBER || slices->ts.at[id] == ts); id++)
        if ((name == NO_ID || slices->name.at[id] == name) &&
            (dur == NO_NUMBER || slices->dur.at[id] == dur) &&
            (thread == NO_ID || row->trace->tracks.at[slices->track.at[id]].thread == thread) &&
            (!best.kind || slices->dur.at[id] > slices->dur.at[best.id]))
            best = (Place){ .kind = PLACE_SLICE, .id = (uint32_t)id };
    return best;
}

/* In a table whose rows have a time, a duration and a thread. */
static Place by_interval(const Row *row, PlaceKind kind, const char *tables, const IntColumn *times,
                         const IntColumn *durations, const IdColumn *threads)
{
    const int64_t ts = number(row, tables, "ts"), dur = number(row, tables, "dur");
    const ThreadId thread = thread_of(row);
    for (size_t id = sort_lower_bound(times->at, 0, times->count, ts);
         id < times->count && times->at[id] == ts; id++)
        if ((dur == NO_NUMBER || durations->at[id] == dur) &&
            (thread == NO_ID || threads->at[id] == thread))
            return (Place){ .kind = kind, .id = (uint32_t)id };
    return (Place){ 0 };
}

static Place by_sample_time(const Row *row)
{
    const Trace *trace = row->trace;
    const int64_t ts = number(row, SAMPLE_TABLES, "ts");
    const ThreadId thread = thread_of(row);
    for (size_t i = 0; ts != NO_NUMBER && i < trace->runs.count; i++) {
        const SampleRun *run = &trace->runs.at[i];
        const size_t end = (size_t)run->first + run->count;
        const size_t at = sort_lower_bound(trace->samples.ts.at, run->first, end, ts);
        if (at < end && trace->samples.ts.at[at] == ts &&
            (thread == NO_ID || thread == run->thread))
            return (Place){ .kind = PLACE_SAMPLE, .id = (uint32_t)at };
    }
    return (Place){ 0 };
}

static Place by_values(const Row *row)
{
    const Sched *sched = &row->trace->sched;
    const ThreadStates *states = &row->trace->states;
    Place place =
        by_interval(row, PLACE_SCHED, SCHED_TABLES, &sched->ts, &sched->dur, &sched->thread);
    if (!place.kind)
        place = by_interval(row, PLACE_STATE, "thread_state", &states->ts, &states->dur,
                            &states->thread);
    if (!place.kind)
        place = by_sample_time(row);
    if (!place.kind && number(row, "counter android_logs", "ts") == NO_NUMBER)
        place = by_slice_values(row, number(row, "*", "ts"));
    return place;
}

static Place by_process(const Row *row)
{
    const Trace *trace = row->trace;
    Place place = with_id(PLACE_PROCESS, number(row, "*", "upid"), trace->processes.count);
    const int64_t pid = number(row, "*", "pid");
    const StringId name = string(row, "process", "name");
    for (ProcessId id = 0; id < trace->processes.count && !place.kind; id++)
        if (pid != NO_NUMBER ? trace->processes.at[id].pid == pid
                             : trace->processes.at[id].name == name)
            place = (Place){ .kind = PLACE_PROCESS, .id = id };
    return place;
}

static Place by_place(const Row *row)
{
    const size_t tracks = row->trace->tracks.count;
    Place place = with_id(PLACE_TRACK, number(row, "*", "track_id"), tracks);
    if (!place.kind)
        place = with_id(PLACE_TRACK, number(row, "*track", "id"), tracks);
    if (!place.kind)
        place = with_id(PLACE_THREAD, thread_of(row), row->trace->threads.count);
    if (!place.kind)
        place = by_process(row);

    const int64_t ts = number(row, "*", "ts"), dur = number(row, "*", "dur");
    if (ts < row->trace->facts.start || ts > row->trace->facts.end)
        return place;
    if (!place.kind)
        place = (Place){ .kind = PLACE_THREAD, .id = NO_ID };
    place.time = (Interval){ ts, ts + MAX(1, MIN(dur, row->trace->facts.end - ts)) };
    return place;
}

Place sql_locate(const Trace *trace, const SqlRows *rows, size_t row)
{
    const Row clues = { trace, rows, row };
    Place place = by_id(&clues);
    if (!place.kind)
        place = by_values(&clues);
    return place.kind ? place : by_place(&clues);
}
