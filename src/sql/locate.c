/* SQLite tells which table and column each column of a result came from, through any alias. */
#include "sql/locate.h"

#include "analysis/android/tables.h"
#include "base/sort.h"

/* In place of the kind of a table's rows: any table, or none. */
#define ANYWHERE PLACE_NONE

typedef struct {
    const Trace *trace;
    const SqlRows *rows;
    size_t row;
    Text side; /* such as "client_", if the row has client_ts in place of ts */
} Row;

/* A computed column goes by its own name. */
static bool is_called(const SqlResultColumn *column, const char *name)
{
    return text_is(column->origin_column.size ? column->origin_column : column->name, name);
}

/* By the name in the result, which for a macro's column is the only one that means anything. */
static bool is_headed(const SqlResultColumn *column, Text side, const char *name)
{
    return text_equal(text_head(column->name, side.size), side) &&
           text_is(text_from(column->name, side.size), name);
}

/* The value of the first column of that name from a table of such places. */
static SqlValue clue(const Row *row, PlaceKind kind, const char *name)
{
    for (size_t i = 0; kind == ANYWHERE && i < row->rows->columns.count; i++)
        if (is_headed(&row->rows->columns.at[i], row->side, name))
            return sql_rows_value(row->rows, row->row, i);
    for (size_t i = 0; i < row->rows->columns.count; i++) {
        const SqlResultColumn *column = &row->rows->columns.at[i];
        const SqlSchema *table = sql_schema_find(column->origin_table);
        if (kind == ANYWHERE ? is_called(column, name) || is_headed(column, TEXT(""), name)
                             : is_called(column, name) && table && table->place == kind)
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

static Place event_with_id(const Trace *trace, PlaceKind kind, int64_t id)
{
    switch (kind) {
    case PLACE_SLICE: return with_id(kind, id, trace->slices.ts.count);
    case PLACE_SCHED: return with_id(kind, id, trace->sched.ts.count);
    case PLACE_STATE: return with_id(kind, id, trace->states.ts.count);
    case PLACE_COUNTER: return with_id(kind, id, trace->counters.ts.count);
    case PLACE_LOG: return with_id(kind, id, trace->logs.count);
    default: return (Place){ 0 };
    }
}

static Place by_id(const Row *row)
{
    static const struct {
        PlaceKind table;
        const char *column;
        PlaceKind kind;
    } clues[] = {
        { PLACE_SLICE, "id", PLACE_SLICE },     { ANYWHERE, "slice_id", PLACE_SLICE },
        { ANYWHERE, "slice_out", PLACE_SLICE }, { ANYWHERE, "slice_in", PLACE_SLICE },
        { PLACE_SCHED, "id", PLACE_SCHED },     { PLACE_STATE, "id", PLACE_STATE },
        { PLACE_COUNTER, "id", PLACE_COUNTER }, { PLACE_LOG, "id", PLACE_LOG },
    };
    Place place = { 0 };
    for (size_t i = 0; i < COUNT_OF(clues) && !place.kind; i++)
        place =
            event_with_id(row->trace, clues[i].kind, number(row, clues[i].table, clues[i].column));
    return place;
}

static Place by_declared_id(const Row *row, const SqlListing *listing)
{
    Place place = { 0 };
    for (size_t i = 0; i < row->rows->columns.count && !place.kind; i++) {
        const SqlResultColumn *column = &row->rows->columns.at[i];
        const SqlListedItem *item = sql_listing_find(listing, column->origin_table);
        const SqlSchema *table =
            item ? sql_schema_find(sql_item_table_of_ids(item, column->origin_column)) : NULL;
        const SqlValue value = sql_rows_value(row->rows, row->row, i);
        if (table && value.type == SQL_INTEGER)
            place = event_with_id(row->trace, table->place, value.integer);
    }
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

/* Whether the row's thread, process and track, as far as it has them, are this track's. */
static bool is_on(const Trace *trace, TrackId id, ThreadId thread, int64_t upid, int64_t track_id)
{
    const Track *track = &trace->tracks.at[id];
    const ProcessId process =
        track->thread == NO_ID ? track->process : trace->threads.at[track->thread].process;
    return (thread == NO_ID || track->thread == thread) && (upid == NO_NUMBER || process == upid) &&
           (track_id == NO_NUMBER || id == track_id);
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
    const int64_t upid = number(row, ANYWHERE, "upid"), track = number(row, ANYWHERE, "track_id");
    Place best = { 0 };
    for (size_t id = sort_lower_bound(slices->ts.at, 0, slices->ts.count, ts);
         id < slices->ts.count && (ts == NO_NUMBER || slices->ts.at[id] == ts); id++)
        if ((name == NO_ID || slices->name.at[id] == name) &&
            (dur == NO_NUMBER || slices->dur.at[id] == dur) &&
            is_on(row->trace, slices->track.at[id], thread, upid, track) &&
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

/* As android_frames, it counts the frames that were drawn if the system gives them no numbers. */
static Place by_frame(const Row *row, const AppFrames *frames)
{
    const int64_t id = number(row, ANYWHERE, "frame_id"), upid = number(row, ANYWHERE, "upid");
    int64_t drawn = 0;
    Place place = { 0 };
    for (size_t i = 0; id != NO_NUMBER && i < frames->all.count; i++) {
        const AppFrame *frame = &frames->all.at[i];
        const bool is_drawn = frame->ui != NO_ID && frame->render != NO_ID;
        drawn += is_drawn;
        if ((frame->token == NO_NUMBER && is_drawn ? drawn : frame->token) == id &&
            (upid == NO_NUMBER || frame->process == upid) && (!place.kind || is_drawn))
            place = place_of(PLACE_SLICE, frame->slice);
        if (place.kind && is_drawn && place.id == frame->slice)
            break;
    }
    return place;
}

static Place by_launch(const Row *row, const AppLaunches *launches)
{
    const int64_t id = number(row, ANYWHERE, "startup_id");
    for (size_t i = 0; id != NO_NUMBER && i < launches->count; i++) {
        const AppLaunch *launch = &launches->at[i];
        if (launch->id == id)
            return (Place){ PLACE_THREAD,
                            launch->thread,
                            { launch->ts, launch->ts + MAX(1, launch->dur) } };
    }
    return (Place){ 0 };
}

/* The frames of call stacks have a frame_id too. */
static Place by_number(const Row *row, const Profile *profile)
{
    if (!row->trace->apps.slices.count || number(row, ANYWHERE, "ts") != NO_NUMBER)
        return (Place){ 0 };
    for (size_t i = 0; i < row->rows->columns.count; i++) {
        const SqlResultColumn *column = &row->rows->columns.at[i];
        if (is_called(column, "frame_id") && sql_schema_find(column->origin_table))
            return (Place){ 0 };
    }
    const Place place = by_frame(row, profile_frames(profile));
    return place.kind ? place : by_launch(row, profile_launches(profile));
}

/* What precedes "ts" in the first name such as client_ts, if the row has no time of its own. */
static Text side_of(const Row *row)
{
    for (size_t i = 0; number(row, ANYWHERE, "ts") == NO_NUMBER && i < row->rows->columns.count;
         i++) {
        const Text name = row->rows->columns.at[i].name;
        if (text_ends(name, "_ts") && !sql_schema_find(row->rows->columns.at[i].origin_table))
            return text_head(name, name.size - strlen("ts"));
    }
    return TEXT("");
}

Place sql_locate(const Profile *profile, const SqlListing *listing, const SqlRows *rows, size_t row)
{
    Row clues = { profile->trace, rows, row, TEXT("") };
    Place place = by_id(&clues);
    if (!place.kind)
        place = by_declared_id(&clues, listing);
    clues.side = side_of(&clues);
    if (!place.kind)
        place = by_values(&clues);
    if (!place.kind)
        place = by_number(&clues, profile);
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
    return number(&(Row){ .rows = rows, .row = row, .side = TEXT("") }, ANYWHERE, column);
}
