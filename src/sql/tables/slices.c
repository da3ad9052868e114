/* Slices: all of them, with their thread or process, as frames, and around one slice. */
#include "sql/engine/table.h"
#include "sql/tables/facts.h"
#include "sql/tables/stored.h"

static const Track *track_of(const SqlData *data, uint32_t slice)
{
    return &data->trace->tracks.at[data->trace->slices.track.at[slice]];
}

static uint32_t to_track(SqlData *data, uint32_t slice)
{
    return data->trace->slices.track.at[slice];
}

static uint32_t to_thread(SqlData *data, uint32_t slice)
{
    return track_of(data, slice)->thread;
}

static uint32_t to_process(SqlData *data, uint32_t slice)
{
    return trace_track_process(data->trace, to_track(data, slice));
}

static bool is_on_thread(SqlData *data, uint32_t slice)
{
    return to_thread(data, slice) != NO_ID;
}

static bool is_on_process(SqlData *data, uint32_t slice)
{
    return !is_on_thread(data, slice) && track_of(data, slice)->process != NO_ID;
}

static bool has_owner(SqlData *data, uint32_t slice)
{
    return is_on_thread(data, slice) || is_on_process(data, slice);
}

static bool is_on_gpu(SqlData *data, uint32_t slice)
{
    return track_of(data, slice)->kind == TRACK_STREAM ||
           sql_to_gpu_fact(data, to_track(data, slice)) != NO_ID;
}

static bool is_instant(SqlData *data, uint32_t slice)
{
    return data->trace->slices.dur.at[slice] == 0;
}

static bool is_expected_frame(SqlData *data, uint32_t slice)
{
    return track_of(data, slice)->kind == TRACK_EXPECTED_FRAMES;
}

static bool is_actual_frame(SqlData *data, uint32_t slice)
{
    return track_of(data, slice)->kind == TRACK_ACTUAL_FRAMES;
}

static SqlValue slice_arg(const SqlCell *cell)
{
    const StringId key = sql_data_find_string(cell->data, text_of(cell->column->key));
    const SqlValue value = sql_data_arg(cell->data, cell->row, key);
    return value.type == cell->column->type ? value : sql_null();
}

static void select_ancestors(SqlTable *table, int64_t slice, IdColumn *rows)
{
    const IdColumn *parents = &table->data->trace->slices.parent;
    if (slice < 0 || slice >= table->row_count)
        return;
    for (SliceId above = parents->at[slice]; above != NO_ID; above = parents->at[above])
        column_push(rows, above);
}

static void select_descendants(SqlTable *table, int64_t slice, IdColumn *rows)
{
    if (slice < 0 || slice >= table->row_count)
        return;
    SqlField *parent = sql_table_field(table, "parent_id");
    for (size_t done = 0;; slice = rows->at[done++]) {
        const SqlSpan children = sql_table_find(table, parent, slice);
        if (children.rows)
            column_append(rows, children.rows + children.at, children.end - children.at);
        if (done == rows->count)
            return;
    }
}

static const SqlColumn slice_columns[] = {
    { ROW_NUMBER("id") },
    { DESCRIBED(TRACE_SLICES) },
    { STORED("cat", STRING, slices.category), .flags = SQL_HIDDEN },
    { ROW_NUMBER("slice_id"), .flags = SQL_HIDDEN },
    HIDDEN_COLUMNS(slices),
};

static const SqlColumn thread_context[] = {
    { FIELD("track_name", STRING, tracks, name), .via = to_track },
    { FIELD("thread_name", STRING, threads, name), .via = to_thread },
    { ROW_NUMBER("utid"), .via = to_thread },
    { FIELD("tid", INT64, threads, tid), .via = to_thread },
    { COMPUTED("is_main_thread", SQL_INTEGER, sql_is_main_thread), .via = to_thread },
};

static const SqlColumn track_context[] = {
    { FIELD("track_name", STRING, tracks, name), .via = to_track },
};

static const SqlColumn process_context[] = {
    { FIELD("process_name", STRING, processes, name), .via = to_process },
    { ROW_NUMBER("upid"), .via = to_process },
    { FIELD("pid", INT64, processes, pid), .via = to_process },
};

static const SqlColumn frame_columns[] = {
    { ROW_NUMBER("upid"), .via = to_process },
    { COMPUTED("layer_name", SQL_TEXT, slice_arg), .key = "Layer name" },
    { COMPUTED("surface_frame_token", SQL_INTEGER, slice_arg), .key = "Surface frame token" },
    { COMPUTED("display_frame_token", SQL_INTEGER, slice_arg), .key = "Display frame token" },
};

static const SqlColumn jank_columns[] = {
    { COMPUTED("present_type", SQL_TEXT, slice_arg), .key = "Present type" },
    { COMPUTED("jank_type", SQL_TEXT, slice_arg), .key = "Jank type" },
    { COMPUTED("on_time_finish", SQL_INTEGER, slice_arg), .key = "On time finish" },
    { COMPUTED("gpu_composition", SQL_INTEGER, slice_arg), .key = "GPU composition" },
    { COMPUTED("jank_severity_type", SQL_TEXT, slice_arg), .key = "Jank severity type" },
    { COMPUTED("prediction_type", SQL_TEXT, slice_arg), .key = "Prediction type" },
    { COMPUTED("jank_tag", SQL_TEXT, slice_arg), .key = "Jank tag" },
};

static const SqlColumn start_argument[] = { { START_ARGUMENT } };

static const SqlColumn instant_columns[] = {
    { STORED("ts", INT64, slices.ts), .flags = SQL_SORTED },
    { STORED("track_id", ID, slices.track) },
    { STORED("name", STRING, slices.name) },
    { ROW_NUMBER("arg_set_id"), .via = sql_to_slice_args },
};

#define SLICES ROWS_OF(slices.ts), .place = PLACE_SLICE

const SqlSchema sql_slice_tables[] = {
    { "slice", "spans of time on a track", { COLUMNS(slice_columns) }, SLICES },
    { "thread_slice",
      "slices of threads, with their thread and process",
      { COLUMNS(slice_columns), COLUMNS(thread_context), COLUMNS(process_context) },
      SLICES,
      .keep = is_on_thread },
    { "process_slice",
      "slices of processes, with their process",
      { COLUMNS(slice_columns), COLUMNS(track_context), COLUMNS(process_context) },
      SLICES,
      .keep = is_on_process },
    { "thread_or_process_slice",
      "slices of either, with their thread and process",
      { COLUMNS(slice_columns), COLUMNS(thread_context), COLUMNS(process_context) },
      SLICES,
      .keep = has_owner },
    { "ancestor_slice",
      "the slices around the one whose id is given",
      { COLUMNS(start_argument), COLUMNS(slice_columns) },
      SLICES,
      .select = select_ancestors },
    { "descendant_slice",
      "the slices inside the one whose id is given",
      { COLUMNS(start_argument), COLUMNS(slice_columns) },
      SLICES,
      .select = select_descendants },
    { "expected_frame_timeline_slice",
      "when frames should have been drawn",
      { COLUMNS(slice_columns), COLUMNS(frame_columns) },
      SLICES,
      .keep = is_expected_frame },
    { "actual_frame_timeline_slice",
      "when frames were drawn",
      { COLUMNS(slice_columns), COLUMNS(frame_columns), COLUMNS(jank_columns) },
      SLICES,
      .keep = is_actual_frame },
    { "gpu_slice",
      "work on the queues of GPUs",
      { COLUMNS(slice_columns) },
      SLICES,
      .open = sql_open_with_track_facts,
      .keep = is_on_gpu },
    { "instant",
      "slices that take no time",
      { COLUMNS(instant_columns) },
      ROWS_OF(slices.ts),
      .keep = is_instant },
    { "slices", "the same as slice", { COLUMNS(slice_columns) }, SLICES },
    { 0 },
};
