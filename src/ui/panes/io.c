/* I/O by operation, file, host, rank, size or time. A row narrows the selection to its calls. */
#include "base/alloc.h"
#include "ui/widgets/bandwidth.h"
#include "ui/widgets/view_pane.h"

enum { LEAST_TABLE_ROWS = 5, MOST_GRAPH_ROWS = 16 };

typedef struct {
    ViewPane view;
    int graph_rows; /* as last drawn */
} IoPane;

static const ViewChoice CHOICES[] = {
    { &io_view, .label = "operation" },
    { &io_view, "file", .table = "files" },
    { &io_view, "host", .table = "hosts" },
    { &io_view, "rank", .table = "ranks" },
    { &io_view, "size", .table = "sizes" },
    { &io_view, "time", .table = "times" },
    { 0 },
};

static const PaneAction ACTIONS[] = {
    { ACTION_GROUP, "by", .help = "by operation, file, host, rank, size or time" },
    { ACTION_ENTER, "select", .help = "select the time inside these calls" },
    { ACTION_MAXIMISE, "larger", .help = NULL },
    { ACTION_SORT, "sort", .help = NULL },
    { ACTION_MARK, .help = NULL },
    { ACTION_SEARCH, .help = NULL },
    { 0 },
};

/* The graph has up to half of the pane. */
static void draw(Pane *pane, Surface surface)
{
    IoPane *self = pane->state;
    const ViewWork *work = self->view.job.result;
    const Table *flow = work ? report_find_table(&work->report, "flow") : NULL;
    const int room = MIN(surface.height / 2, surface.height - LEAST_TABLE_ROWS);
    self->graph_rows =
        flow ? bandwidth_draw(
                   surface_part(surface, 0, 0, surface.width, MIN(room, MOST_GRAPH_ROWS)), flow)
             : 0;
    view_pane_draw(pane, surface_part(surface, 0, self->graph_rows, surface.width, surface.height));
}

static bool mouse(Pane *pane, Mouse event)
{
    event.y -= ((const IoPane *)pane->state)->graph_rows;
    return view_pane_mouse(pane, event);
}

const PaneType io_pane = {
    .name = "I/O",
    .help = "The I/O calls in the selection: how many, how many bytes, how long and how fast. "
            "The graph has the bytes read and written each second, on one scale. "
            "I/O time is the time in which at least one call ran; Summed adds up the calls, and is "
            "more where they ran at once. Unoverlapped time is I/O that no computation hid.",
    .actions = ACTIONS,
    .detail = &(const ViewPaneKind){ CHOICES, .shy = true },
    .draw_title = view_pane_draw_title,
    .state_size = sizeof(IoPane),
    .update = view_pane_update,
    .close = view_pane_close,
    .rows = view_pane_rows,
    .draw = draw,
    .act = view_pane_act,
    .mouse = mouse,
};
