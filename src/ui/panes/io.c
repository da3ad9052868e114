/* I/O by operation, file, host, rank, size or time. A row narrows the selection to its calls. */
#include "report/views/io.h"

#include "base/alloc.h"
#include "ui/widgets/table.h"

enum { TIME_BINS = 40 };

typedef struct {
    IoStats *stats;
    Table *tables[IO_GROUPINGS];
} IoWork;

typedef struct {
    bool present;
    IoGrouping grouping;
    Job job;
    TableWidget view;
    int heading_lines;
} IoPane;

static void compute(void *data, const CallTree *tree, const Progress *progress)
{
    IoWork *work = data;
    Error error;
    work->stats = io_stats_new(tree->profile, &tree->selection, NULL, TIME_BINS, progress, &error);
    for (IoGrouping grouping = 0; work->stats && grouping < IO_GROUPINGS; grouping++)
        work->tables[grouping] = io_table(work->stats, grouping, false);
}

static void show(Pane *pane, void *data)
{
    IoPane *self = pane->state;
    table_widget_set(&self->view, ((IoWork *)data)->tables[self->grouping]);
    self->view.markable = self->view.shy = true;
}

static void release(void *data)
{
    IoWork *work = data;
    for (IoGrouping grouping = 0; work->stats && grouping < IO_GROUPINGS; grouping++)
        table_free(work->tables[grouping]);
    if (work->stats)
        io_stats_free(work->stats);
}

static void update(Pane *pane, unsigned changes)
{
    static const JobType IO_JOB = { sizeof(IoWork), compute, show, release };
    IoPane *self = pane->state;
    if (changes & CHANGED_PROFILE)
        self->present = io_present(pane->browser->profile->trace);
    if (changes & CHANGED_TREE && self->present)
        job_start(&self->job, pane, &IO_JOB, NULL);
}

static void close_pane(Pane *pane)
{
    IoPane *self = pane->state;
    table_widget_free(&self->view);
    job_free(&self->job);
}

static int rows(Pane *pane)
{
    return ((const IoPane *)pane->state)->present ? PANE_FLEXIBLE : PANE_ABSENT;
}

static void draw_title(Pane *pane, Surface rest)
{
    const IoPane *self = pane->state;
    surface_print(rest, 0, 0, surface_style(rest, ROLE_FAINT), " by %s ",
                  io_grouping_name(self->grouping));
}

static void draw(Pane *pane, Surface surface)
{
    enum { ROOM_FOR_HEADING = 5, ROOM_FOR_ALL_OF_IT = 7 };
    IoPane *self = pane->state;
    if (!self->view.table)
        return;
    Buffer heading = { 0 };
    io_describe(((const IoWork *)self->job.result)->stats, &heading);
    const Surface inside = surface_part(surface, 1, 0, surface.width - 1, surface.height);
    self->heading_lines = surface.height >= ROOM_FOR_HEADING;
    if (surface.height >= ROOM_FOR_ALL_OF_IT)
        self->heading_lines = surface_wrap(inside, 0, PLAIN, buffer_text(&heading));
    else if (self->heading_lines)
        surface_fit(inside, 0, 0, inside.width, PLAIN, buffer_text(&heading));
    buffer_free(&heading);
    table_widget_draw(&self->view, pane,
                      surface_part(surface, 0, self->heading_lines, surface.width, surface.height));
}

static void narrow(Pane *pane)
{
    const IoPane *self = pane->state;
    const IoStats *stats = ((const IoWork *)self->job.result)->stats;
    Selection selection = selection_copy(browser_latest(pane->browser));
    if (self->grouping == IO_BY_TIME)
        selection_remove_kind(&selection, STEP_TIME);
    IdColumn chosen = table_widget_chosen(&self->view);
    bool narrowed = false;
    for (size_t i = 0; i < chosen.count; i++)
        narrowed |= io_narrow(stats, self->grouping, chosen.at[i], &selection);
    column_free(&chosen);
    if (narrowed) {
        browser_push(pane->browser, selection);
    } else {
        selection_free(&selection);
        browser_complain(pane->browser, "This row cannot be selected");
    }
}

static bool act(Pane *pane, Action action)
{
    IoPane *self = pane->state;
    if (!self->view.table || self->job.tree->profile != pane->browser->profile)
        return false;
    if (action == ACTION_GROUP) {
        self->grouping = (self->grouping + 1) % IO_GROUPINGS;
        table_widget_free(&self->view);
        self->view = (TableWidget){ 0 };
        show(pane, self->job.result);
    } else if (action == ACTION_ENTER || action == ACTION_FOCUS) {
        narrow(pane);
    } else {
        return table_widget_act(&self->view, pane, action);
    }
    return true;
}

static bool mouse(Pane *pane, Mouse event)
{
    IoPane *self = pane->state;
    event.y -= self->heading_lines;
    return table_widget_mouse(&self->view, event);
}

static const PaneAction ACTIONS[] = {
    { ACTION_GROUP, "by", .help = "by operation, file, host, rank, size or time" },
    { ACTION_ENTER, "select", .help = "select the time inside these calls" },
    { ACTION_MAXIMISE, "larger", .help = NULL },
    { ACTION_SORT, "sort", .help = NULL },
    { ACTION_MARK, .help = NULL },
    { ACTION_SEARCH, .help = NULL },
    { 0 },
};

const PaneType io_pane = {
    .name = "I/O",
    .help = "The I/O calls in the selection: how many, how many bytes, how long and how fast. "
            "I/O time is the time in which at least one call ran; Summed adds up the calls, and is "
            "more where they ran at once. Unoverlapped time is I/O that no computation hid.",
    .actions = ACTIONS,
    .state_size = sizeof(IoPane),
    .update = update,
    .close = close_pane,
    .rows = rows,
    .draw_title = draw_title,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};
