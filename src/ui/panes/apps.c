/* The starts of apps, and their frames. */
#include "ui/widgets/view_pane.h"

static const ViewChoice LAUNCH_CHOICES[] = {
    { &launches_view, .label = "phase" },
    { &launches_view, "main thread's time", .table = "parts" },
    { 0 },
};

const PaneType launches_pane = {
    .name = "Launches",
    .help = "Each start of an app. Its phases add up to its time: the system's work before the "
            "app's first step, starting the process, binding the application, starting and "
            "resuming the activity, and drawing the first frame.",
    .actions =
        (const PaneAction[]){
            { ACTION_GROUP, "by",
              .help = "by phase, or by what the main thread spent its time on" },
            { ACTION_ENTER, "go", .help = "show it on the timeline" },
            { ACTION_WHY, "why", .help = "why did it take so long?" },
            { ACTION_FOCUS, "only", .help = "keep only the app during its start" },
            { ACTION_SORT, "sort", .help = NULL },
            { ACTION_SEARCH, .help = NULL },
            { 0 },
        },
    .detail = &(const ViewPaneKind){ LAUNCH_CHOICES, .shy = true,
                                     .empty = "No app starts in the selection." },
    .draw_title = view_pane_draw_title,
    VIEW_PANE_FUNCTIONS,
};

static const ViewChoice FRAME_CHOICES[] = {
    { &frames_view, .label = "app" },
    { &frames_view, "cause", .table = "causes" },
    { &frames_view, "frame", .table = "frames" },
    { 0 },
};

const PaneType frames_pane = {
    .name = "Frames",
    .help = "The frames that apps drew. Overrun is how long after its deadline a frame ended, Late "
            "start how late it began, and UI and Render its time on those threads; an app's row "
            "has the "
            "highest of each. Queued frames were smooth, but waited behind others to be shown.",
    .actions =
        (const PaneAction[]){
            { ACTION_GROUP, "by", .help = "by app, by cause of jank, or frame by frame" },
            { ACTION_ENTER, "worst", .help = "show the row's worst frame on the timeline" },
            { ACTION_WHY, "why", .help = "why was that frame slow?" },
            { ACTION_FOCUS, "only", .help = "keep only this app" },
            { ACTION_SORT, "sort", .help = NULL },
            { ACTION_SEARCH, .help = NULL },
            { 0 },
        },
    .detail = &(const ViewPaneKind){ FRAME_CHOICES, .shy = true,
                                     .empty = "The selection has no such frames." },
    .draw_title = view_pane_draw_title,
    VIEW_PANE_FUNCTIONS,
};
