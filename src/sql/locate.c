/* SQLite tells which table and column each column of a result came from, through any alias. */
#include "sql/locate.h"

#include "base/sort.h"

/* In place of the kind of a table's rows: any table, or none. */
#define ANYWHERE PLACE_NONE

typedef struct {
    const Trace *trace;
    const SqlRows *rows;
    size_t row;
} Row;

/* A computed column goes by its own name. */
static bool is_called(const SqlResultColumn *column, const char *name)
{
    return text_is(column->origin_column.size ? column->origin_column : column->name, name);
}

/* The value of the first column of that name from a table of such places. */
static SqlValue clue(const Row *row, PlaceKind kind, const char *name)
{
    for (size_t i = 0; i < row->rows->columns.count; i++) {
        const SqlResultColumn *column = &row->rows->columns.at[i];
        const SqlSchema *table = sql_schema_find(column->origin_table);
        if (is_called(column, name) && (kind == ANYWHERE || (table && table->place == kind)))
            return sql_rows_value(row->rows, row->row, i);
    }
    return sql_null();
}

/* NO_NUMBER if the row lacks it. */
static int64_t number(const Row *row, PlaceKind kind, const char *column)
{
    const SqlValue value = clue(row, kind, column);
    return value.type == SQL_INTEGER ? value.integer : NO_NUMBER;
}

/* NO_ID if the row lacks it, or the trace does. */
static StringId string(const Row *row, PlaceKind kind, const char *column)
{
    const SqlValue value = clue(row, kind, column);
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
        PlaceKind table;
        const char *column;
        PlaceKind kind;
        size_t count;
    } clues[] = {
        { PLACE_SLICE, "id", PLACE_SLICE, trace->slices.ts.count },
        { ANYWHERE, "slice_id", PLACE_SLICE, trace->slices.ts.count },
        { ANYWHERE, "slice_out", PLACE_SLICE, trace->slices.ts.count },
        { ANYWHERE, "slice_in", PLACE_SLICE, trace->slices.ts.count },
        { PLACE_SCHED, "id", PLACE_SCHED, trace->sched.ts.count },
        { PLACE_STATE, "id", PLACE_STATE, trace->states.ts.count },
        { PLACE_COUNTER, "id", PLACE_COUNTER, trace->counters.ts.count },
        { PLACE_LOG, "id", PLACE_LOG, trace->logs.count },
    };
    Place place = { 0 };
    for (size_t i = 0; i < COUNT_OF(clues) && !place.kind; i++)
        place =
            with_id(clues[i].kind, number(row, clues[i].table, clues[i].column), clues[i].count);
    return place;
}

static ThreadId thread_of(const Row *row)
{
    const Trace *trace = row->trace;
    const Place direct = with_id(PLACE_THREAD, number(row, ANYWHERE, "utid"), trace->threads.count);
    if (direct.kind)
        return direct.id;
    const int64_t tid = number(row, ANYWHERE, "tid");
    StringId name = string(row, PLACE_THREAD, "name");
    name = name == NO_ID ? string(row, ANYWHERE, "thread_name") : name;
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
    const StringId name = string(row, PLACE_SLICE, "name");
    const int64_t dur = number(row, ts == NO_NUMBER ? PLACE_SLICE : ANYWHERE, "dur");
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
static Place by_interval(const Row *row, PlaceKind kind, const IntColumn *times,
                         const IntColumn *durations, const IdColumn *threads)
{
    const int64_t ts = number(row, kind, "ts"), dur = number(row, kind, "dur");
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
    const int64_t ts = number(row, PLACE_SAMPLE, "ts");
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
    Place place = by_interval(row, PLACE_SCHED, &sched->ts, &sched->dur, &sched->thread);
    if (!place.kind)
        place = by_interval(row, PLACE_STATE, &states->ts, &states->dur, &states->thread);
    if (!place.kind)
        place = by_sample_time(row);
    if (!place.kind && number(row, PLACE_COUNTER, "ts") == NO_NUMBER &&
        number(row, PLACE_LOG, "ts") == NO_NUMBER)
        place = by_slice_values(row, number(row, ANYWHERE, "ts"));
    return place;
}

static Place by_process(const Row *row)
{
    const Trace *trace = row->trace;
    Place place = with_id(PLACE_PROCESS, number(row, ANYWHERE, "upid"), trace->processes.count);
    const int64_t pid = number(row, ANYWHERE, "pid");
    const StringId name = string(row, PLACE_PROCESS, "name");
    for (ProcessId id = 0; id < trace->processes.count && !place.kind; id++)
        if (pid != NO_NUMBER ? trace->processes.at[id].pid == pid
                             : trace->processes.at[id].name == name)
            place = (Place){ .kind = PLACE_PROCESS, .id = id };
    return place;
}

static Place by_place(const Row *row)
{
    const size_t tracks = row->trace->tracks.count;
    Place place = with_id(PLACE_TRACK, number(row, ANYWHERE, "track_id"), tracks);
    if (!place.kind)
        place = with_id(PLACE_TRACK, number(row, PLACE_TRACK, "id"), tracks);
    if (!place.kind)
        place = with_id(PLACE_THREAD, thread_of(row), row->trace->threads.count);
    if (!place.kind)
        place = by_process(row);

    const int64_t ts = number(row, ANYWHERE, "ts"), dur = number(row, ANYWHERE, "dur");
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

SqlCode sql_locate_code(const SqlRows *rows, size_t row)
{
    SqlCode code = { 0 };
    for (size_t i = rows->columns.count; i-- > 0;) {
        const SqlResultColumn *column = &rows->columns.at[i];
        const SqlSchema *table = sql_schema_find(column->origin_table);
        const SqlValue value = sql_rows_value(rows, row, i);
        if (!table || !table->is_code)
            continue;
        if (is_called(column, "name") && value.type == SQL_TEXT)
            code.function = value.text;
        if (is_called(column, "line") && value.type == SQL_INTEGER)
            code.line = value;
    }
    return code;
}

const SqlSchema *sql_locate_table(const SqlRows *rows, size_t row)
{
    for (size_t i = 0; i < rows->columns.count; i++) {
        const SqlResultColumn *column = &rows->columns.at[i];
        const SqlValue value = sql_rows_value(rows, row, i);
        if (text_is(column->origin_table, "tables") && is_called(column, "name"))
            return value.type == SQL_TEXT ? sql_schema_find(value.text) : NULL;
    }
    return NULL;
}

int64_t sql_row_number(const SqlRows *rows, size_t row, const char *column)
{
    return number(&(Row){ .rows = rows, .row = row }, ANYWHERE, column);
}
