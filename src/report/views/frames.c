/* `report frames`: how many frames of each app were janky, and why; then the causes and the frames.
 */
#include "analysis/android/jank.h"
#include "analysis/android/marks.h"
#include "analysis/quantile.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/sort.h"
#include "model/units.h"
#include "report/table/empty_columns.h"
#include "report/view.h"

enum { READABLE_ROWS = 10 };

static const TableColumn columns[] = {
    { "frames", "Frames", CELL_AMOUNT, UNIT_COUNT, 0, 0 },
    { "janky", "Janky", CELL_AMOUNT, UNIT_COUNT, COLUMN_WITH_ZERO, 0 },
    { "share", "%", CELL_SHARE, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "queued", "Queued", CELL_AMOUNT, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
    { "median", "Median", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_OPTIONAL, 0 },
    { "overrun", "Overrun", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "late_start", "Late start", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "ui_time", "UI", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "render_time", "Render", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "pid", "PID", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "name", "App", CELL_PATH, UNIT_COUNT, 0, 0 },
    { "cause", "Main cause", CELL_TEXT, UNIT_COUNT, 0, 0 },
};

static const TableColumn cause_columns[] = {
    { "janky", "Janky", CELL_AMOUNT, UNIT_COUNT, 0, 0 },
    { "time", "Time", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_OPTIONAL, 0 },
    { "overrun", "Overrun", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "stage", "Stage", CELL_TEXT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "pid", "PID", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "name", "App", CELL_PATH, UNIT_COUNT, 0, 0 },
    { "cause", "Cause", CELL_TEXT, UNIT_COUNT, 0, 0 },
};

static const TableColumn frame_columns[] = {
    { "token", "Token", CELL_INTEGER, UNIT_COUNT, COLUMN_OPTIONAL, 0 },
    { "ts", "At", CELL_TIME, UNIT_NANOSECONDS, 0, 0 },
    { "dur", "Time", CELL_AMOUNT, UNIT_NANOSECONDS, COLUMN_OPTIONAL, 0 },
    { "overrun", "Overrun", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "late_start", "Late start", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "ui_time", "UI", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "render_time", "Render", CELL_AMOUNT, UNIT_NANOSECONDS, 0, 0 },
    { "janky", "Janky", CELL_BOOL, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "stage", "Stage", CELL_TEXT, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "pid", "PID", CELL_INTEGER, UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
    { "name", "App", CELL_PATH, UNIT_COUNT, 0, 0 },
    { "cause", "Cause", CELL_TEXT, UNIT_COUNT, 0, 0 },
};

typedef COLUMN(const AppFrame *) FrameList;

/* Each row leads to a frame. */
typedef struct {
    const Trace *trace;
    FrameList by_row;
} Targets;

static Lead lead_of(const void *data, size_t row)
{
    const Targets *targets = data;
    return frame_lead(targets->trace, targets->by_row.at[row]);
}

static RowStyle style_of(const void *data, size_t row)
{
    return (RowStyle){ .dim = !frame_is_janky(((const Targets *)data)->by_row.at[row]) };
}

static void release(void *data)
{
    column_free(&((Targets *)data)->by_row);
    free(data);
}

static Table *new_table(const Trace *trace, const char *key, const char *title)
{
    static const TableSource source = { .style = style_of, .release = release, .lead = lead_of };
    Targets *targets = ALLOC(Targets, 1);
    targets->trace = trace;
    Table *table = table_new(key, title);
    table->readable_rows = key ? READABLE_ROWS : 0;
    table_set_source(table, &source, targets, 0);
    return table;
}

/* Every table ends with the frame's process and a cause, or without one the `excuse`. */
static void add_row(Table *table, Cell *cells, const AppFrame *frame, const JankCause *cause,
                    const char *excuse)
{
    Targets *targets = table->data;
    const Trace *trace = targets->trace;
    Cell *last = cells + table->columns.count - 3;
    Buffer words = { 0 };
    last[0] = cell_of_number(frame->process == NO_ID ? NO_NUMBER
                                                     : trace->processes.at[frame->process].pid);
    task_name_process(&words, trace, frame->process, false);
    last[1] = TEXT_CELL(table_keep(table, buffer_text(&words)));
    buffer_cut(&words, 0);
    if (cause)
        jank_describe(trace, cause, SIZE_MAX, &words);
    else
        buffer_add(&words, text_of(excuse));
    last[2] = cell_of_text(table_keep(table, buffer_text(&words)));
    buffer_free(&words);
    table_add_row(table, cells);
    column_push(&targets->by_row, frame);
}

static bool is_worse(const AppFrame *a, const AppFrame *b)
{
    if (frame_is_janky(a) != frame_is_janky(b))
        return frame_is_janky(a);
    return a->overrun != b->overrun ? a->overrun > b->overrun : a->dur > b->dur;
}

static void add_app(Table *table, const Janks *janks, const AppFrame *const *frames, size_t count)
{
    const AppFrame *worst = frames[0];
    AppFrame most = *worst;
    int64_t janky = 0, queued = 0;
    IntColumn durations = { 0 };
    for (size_t i = 0; i < count; i++) {
        const AppFrame *frame = frames[i];
        janky += frame_is_janky(frame);
        queued += frame->outcome == FRAME_QUEUED;
        worst = is_worse(frame, worst) ? frame : worst;
        most.overrun = MAX(most.overrun, frame->overrun);
        most.late_start = MAX(most.late_start, frame->late_start);
        most.ui_time = MAX(most.ui_time, frame->ui_time);
        most.render_time = MAX(most.render_time, frame->render_time);
        if (frame->dur >= 0)
            column_push(&durations, frame->dur);
    }
    const JankCause *cause = NULL;
    for (size_t i = 0; !cause && i < janks->causes.count; i++)
        cause = janks->causes.at[i].process == worst->process ? &janks->causes.at[i] : NULL;
    Cell cells[COUNT_OF(columns)] = {
        INTEGER_CELL((int64_t)count),
        INTEGER_CELL(janky),
        REAL_CELL(units_share(janky, (int64_t)count)),
        INTEGER_CELL(queued),
        cell_of_number(durations.count ? quantile(durations.at, durations.count, 50) : NO_NUMBER),
        cell_of_number(most.overrun),
        cell_of_number(most.late_start),
        cell_of_number(most.ui_time),
        cell_of_number(most.render_time),
    };
    add_row(table, cells, worst, cause, "");
    column_free(&durations);
}

static Table *apps_table(const Trace *trace, const Janks *janks, FrameList *frames)
{
    Table *table = new_table(trace, NULL, NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    SORT_BY(frames, i, frames->at[i]->process, 1);
    for (size_t first = 0, end = 0; first < frames->count; first = end) {
        while (end < frames->count && frames->at[end]->process == frames->at[first]->process)
            end++;
        add_app(table, janks, frames->at + first, end - first);
    }
    table_sort(table, table_find_column(table, "janky"), false);
    return table;
}

static Table *causes_table(const Trace *trace, const Janks *janks)
{
    Table *table = new_table(trace, "causes", "Janky frames by cause");
    table_add_columns(table, cause_columns, COUNT_OF(cause_columns));
    for (size_t i = 0; i < janks->causes.count; i++) {
        const JankCause *cause = &janks->causes.at[i];
        Cell cells[COUNT_OF(cause_columns)] = {
            INTEGER_CELL(cause->count),
            INTEGER_CELL(cause->time),
            cell_of_number(cause->worst->overrun),
            TEXT_CELL(text_of(jank_stage_name(cause->stage))),
        };
        add_row(table, cells, cause->worst, cause, "");
    }
    return table;
}

static const char *excuse_of(const AppFrame *frame)
{
    return frame->outcome == FRAME_QUEUED ? "not janky: queued behind other frames"
           : frame->overrun > 0           ? "not janky: shown in time"
                                          : "";
}

static void add_frame(Table *table, const Profile *profile, const Janks *janks,
                      const AppFrame *frame)
{
    const bool is_janky = frame_is_janky(frame);
    const JankCause cause = is_janky ? jank_cause_of(profile, janks, frame) : (JankCause){ 0 };
    Cell cells[COUNT_OF(frame_columns)] = {
        cell_of_number(frame->token),
        INTEGER_CELL(frame->ts),
        cell_of_number(frame->dur),
        cell_of_number(frame->overrun),
        cell_of_number(frame->late_start),
        cell_of_number(frame->ui_time),
        cell_of_number(frame->render_time),
        INTEGER_CELL(is_janky),
        is_janky ? TEXT_CELL(text_of(jank_stage_name(cause.stage))) : MISSING_CELL,
    };
    add_row(table, cells, frame, is_janky ? &cause : NULL, excuse_of(frame));
}

/* By overrun; but a janky frame comes before all smooth ones that met their deadlines. */
static Table *frames_table(const Profile *profile, const Janks *janks, FrameList *frames)
{
    Table *table = new_table(profile->trace, "frames", "Frames, the worst first");
    table_add_columns(table, frame_columns, COUNT_OF(frame_columns));
    table_set_origin(table, profile->trace->facts.start);
    SORT_BY(frames, i, ~frames->at[i]->overrun, 1);
    SORT_BY(frames, i, !frame_is_janky(frames->at[i]) && frames->at[i]->overrun <= 0, 1);
    for (size_t i = 0; i < frames->count; i++)
        add_frame(table, profile, janks, frames->at[i]);
    return table;
}

static void add_notes(Report *report, const AppFrames *all, const FrameList *selected)
{
    int64_t queued = 0;
    for (size_t i = 0; i < selected->count; i++)
        queued += selected->at[i]->outcome == FRAME_QUEUED;
    if (queued)
        report_add_note(report,
                        "Queued frames (%s) waited behind others to be shown (Buffer Stuffing). "
                        "That delays input but skips no refresh, so they are not janky.",
                        units_count(queued).text);
    if (!selected->count)
        report_add_note(report, "No frame was drawn in the selection.");
    else if (all->assumes_refresh_rate)
        report_add_note(report, "Without a frame timeline or vsyncs, a frame is taken to be due "
                                "after 16.7 ms; the atrace category gfx records vsyncs.");
    else if (!all->has_timeline)
        report_add_note(report, "Without a frame timeline, a frame is taken to be due one refresh "
                                "after its vsync, and the GPU's time is not seen.");
}

static bool has_frames(const Trace *trace, Error *error)
{
    for (size_t i = 0; i < trace->apps.slices.count; i++)
        if (role_is_of_frame(trace->apps.slices.at[i].role))
            return true;
    return fail(error, "this recording has no frames of an app; on Android, record the frame "
                       "timeline and the atrace categories gfx and view");
}

static bool build(const ViewRequest *request, Report *report, Error *error)
{
    const Trace *trace = request->profile->trace;
    const AppFrames *all = profile_frames(request->profile);
    Scope scope = scope_resolve(trace, request->selection);
    Janks janks = janks_find(request->profile, &scope, request->progress);
    FrameList frames = { 0 };
    for (size_t i = 0; i < janks.frames.count; i++)
        column_push(&frames, &all->all.at[janks.frames.at[i]]);
    report_add_table(report, apps_table(trace, &janks, &frames));
    report_add_table(report, causes_table(trace, &janks));
    report_add_table(report, frames_table(request->profile, &janks, &frames));
    for (size_t i = 0; i < report->tables.count; i++) {
        Table *table = report->tables.at[i];
        table_hide_empty_columns(table);
        /* The only app is named once, which leaves its room to the causes. */
        if (i && report->tables.at[0]->row_count == 1)
            table->columns.at[table_find_column(table, "name")].flags |= COLUMN_DATA_ONLY;
    }
    add_notes(report, all, &frames);
    column_free(&frames);
    janks_free(&janks);
    scope_free(&scope);
    return !progress_cancelled(request->progress) || fail(error, "cancelled");
}

const View frames_view = {
    .name = "frames",
    .help = "frames of Android apps: how many were janky, how late, and why",
    VIEW_ROWS("app", columns),
    .applies = has_frames,
    .build = build,
};
