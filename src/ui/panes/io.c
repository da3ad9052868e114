/* I/O by operation, file, host, rank, size or time. A row narrows the selection to its calls. */
#include "ui/widgets/view_pane.h"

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

const PaneType io_pane = {
    .name = "I/O",
    .help = "The I/O calls in the selection: how many, how many bytes, how long and how fast. "
            "I/O time is the time in which at least one call ran; Summed adds up the calls, and is "
            "more where they ran at once. Unoverlapped time is I/O that no computation hid.",
    .actions = ACTIONS,
    .detail = &(const ViewPaneKind){ CHOICES, .shy = true },
    .draw_title = view_pane_draw_title,
    VIEW_PANE_FUNCTIONS,
};
