/* The tables of `report gpu`. */
#include "report/views/gpu.h"

#include "ui/widgets/view_pane.h"

static bool has_many(const CallTree *tree)
{
    return tree->profile->trace->devices.list.count > GPU_FEW_DEVICES;
}

static const ViewChoice CHOICES[] = {
    { &gpu_view, "device: median and outliers", "outliers", has_many },
    { &gpu_view, "step: median and outliers", "step_outliers", has_many },
    { &gpu_view, .label = "device" },
    { &gpu_view, "step", .table = "steps" },
    { &gpu_view, "cause of idle time", .table = "idle" },
    { &gpu_view, "kernel", .table = "kernels" },
    { &gpu_view, "operator", .table = "operators" },
    { 0 },
};

static const PaneAction ACTIONS[] = {
    { ACTION_GROUP, "by", .help = "by device, step, cause of idle time, kernel or operator" },
    { ACTION_ENTER, "go", .help = "show this on the timeline; or select this work" },
    { ACTION_MAXIMISE, "larger", .help = NULL },
    { ACTION_WHY, "why", .help = "why did this step, or the longest of these, take so long?" },
    { ACTION_FOCUS, "only", .help = "keep only the marked rows, or this one" },
    { ACTION_HEAVIEST, .help = "show the longest of these" },
    { ACTION_SORT, "sort", .help = NULL },
    { ACTION_MARK, .help = NULL },
    { ACTION_SEARCH, .help = NULL },
    { 0 },
};

const PaneType gpu_pane = {
    .name = "GPU",
    .help = "What each GPU did from its first work to its last. Compute, communication and copies "
            "can run at once; Exposed is communication while nothing computed. Idle time is put "
            "down to the host's code, or to its wait for the device or for a copy. Kernels and "
            "operators add up the work of all streams.",
    .actions = ACTIONS,
    .detail =
        &(const ViewPaneKind){ CHOICES, .empty = "The selection has none of these.", .shy = true },
    .draw_title = view_pane_draw_title,
    VIEW_PANE_FUNCTIONS,
};
