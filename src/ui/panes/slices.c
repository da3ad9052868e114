/* Slice statistics by name, with the histogram of the cursor's row where there is room for it. */
#include "report/views/slices.h"

#include "base/alloc.h"
#include "ui/widgets/table.h"

enum {
    HISTOGRAM_WIDTH = 60,
    WIDE_PANE = 140,
    TALL_PANE = 16,
    LEAST_HISTOGRAM = 6,
    HISTOGRAM_HEADINGS = 2
};

typedef struct {
    SliceStats *stats;
    Table *table;
} SlicesWork;

typedef struct {
    Job job;
    TableWidget view;
    Rect table_area;
    StringId entered; /* the name that the cursor stays on when the selection has changed; or 0 */
} SlicesPane;

static void compute(void *data, const CallTree *tree, const Progress *progress)
{
    SlicesWork *work = data;
    Error error;
    work->stats = slice_stats_new(tree->profile, &tree->selection, progress, &error);
    work->table = work->stats ? slices_table(work->stats, false) : NULL;
}

static void show(Pane *pane, void *data)
{
    SlicesPane *self = pane->state;
    const SlicesWork *work = data;
    table_widget_set(&self->view, work->table);
    for (size_t row = 0; self->entered && work->stats && row < work->stats->rows.count; row++)
        if (work->stats->rows.at[row].name == self->entered)
            table_widget_go_to_row(&self->view, row);
    self->entered = 0;
}

static void release(void *data)
{
    SlicesWork *work = data;
    if (work->stats) {
        table_free(work->table);
        slice_stats_free(work->stats);
    }
}

static int rows(Pane *pane)
{
    const Table *table = ((const SlicesPane *)pane->state)->view.table;
    if (!pane->browser->profile->trace->slices.ts.count)
        return PANE_ABSENT;
    return table && table->row_count < LEAST_HISTOGRAM ? LEAST_HISTOGRAM + 1 : PANE_FLEXIBLE;
}

static void update(Pane *pane, unsigned changes)
{
    static const JobType SLICES_JOB = { sizeof(SlicesWork), compute, show, release };
    SlicesPane *self = pane->state;
    if (changes & CHANGED_TREE && rows(pane) != PANE_ABSENT)
        job_start(&self->job, pane, &SLICES_JOB, NULL);
}

static void close_pane(Pane *pane)
{
    SlicesPane *self = pane->state;
    table_widget_free(&self->view);
    job_free(&self->job);
}

static void draw_histogram(const SlicesPane *self, Surface surface)
{
    const SlicesWork *work = self->job.result;
    const size_t most_rows = (size_t)MAX(surface.height - HISTOGRAM_HEADINGS, 1);
    Table *table =
        slices_histogram_table(work->stats, table_widget_row(&self->view), most_rows, false);
    surface_fit(surface, 1, 0, surface.width - 1, surface_style(surface, ROLE_STRONG),
                text_of(table->title));
    TableWidget view = { 0 };
    table_widget_set(&view, table);
    const Surface body =
        table_widget_begin(&view, surface_part(surface, 0, 1, surface.width, surface.height));
    for (int y = 0; y < body.height && view.scroll.top + (size_t)y < table->row_count; y++)
        table_widget_draw_cells(&view, surface_part(body, 0, y, body.width, 1),
                                view.scroll.top + (size_t)y, table->columns.count);
    table_widget_free(&view);
    table_free(table);
}

static void draw(Pane *pane, Surface surface)
{
    SlicesPane *self = pane->state;
    if (!self->view.table)
        return;
    if (!self->view.table->row_count) {
        surface_notice(surface, "No slice is selected. Backspace widens the selection.");
        return;
    }
    const bool beside = surface.width >= WIDE_PANE, below = !beside && surface.height >= TALL_PANE;
    const int width = surface.width - (beside ? HISTOGRAM_WIDTH + 2 : 0);
    const int height = below ? surface.height * 3 / 5 : surface.height;
    self->table_area = (Rect){ 0, 0, width, height };
    table_widget_draw(&self->view, pane, surface_part(surface, 0, 0, width, height));

    const Style border = surface_style(surface, ROLE_BORDER);
    for (int y = 0; beside && y < height; y++)
        surface_put(surface, width, y, border, U'│');
    if (below)
        surface_fill(surface, 0, height, width, border, U'─');
    if (beside || below)
        draw_histogram(self, surface_part(surface, beside ? width + 1 : 0, beside ? 0 : height + 1,
                                          surface.width, surface.height));
}

static bool act(Pane *pane, Action action)
{
    SlicesPane *self = pane->state;
    Browser *browser = pane->browser;
    const size_t row = table_widget_row(&self->view);
    if (row == NO_ID || self->job.tree->profile != browser->profile)
        return false;
    const SliceStats *stats = ((const SlicesWork *)self->job.result)->stats;
    const Place longest = { .kind = PLACE_SLICE, .id = stats->rows.at[row].longest };
    switch (action) {
    case ACTION_ENTER:
    case ACTION_FOCUS: {
        Selection selection = selection_copy(browser_latest(browser));
        selection_remove_kind(&selection, STEP_DURING);
        IdColumn chosen = table_widget_chosen(&self->view);
        for (size_t i = 0; i < chosen.count; i++)
            slices_narrow(stats, chosen.at[i], &selection);
        column_free(&chosen);
        self->entered = stats->rows.at[row].name;
        browser_push(browser, selection);
        return true;
    }
    case ACTION_HEAVIEST: browser_show_place(browser, longest); return true;
    case ACTION_WHY: browser_explain(browser, longest); return true;
    default: self->view.markable = true; return table_widget_act(&self->view, pane, action);
    }
}

static bool mouse(Pane *pane, Mouse event)
{
    SlicesPane *self = pane->state;
    return rect_contains(self->table_area, event.x, event.y) &&
           table_widget_mouse(&self->view, event);
}

static const PaneAction ACTIONS[] = {
    { ACTION_ENTER, "during", .help = "select the time inside all slices of this name" },
    { ACTION_MAXIMISE, "histogram",
      .help = "maximise the pane, and show how the durations spread" },
    { ACTION_HEAVIEST, "longest", .help = "show the longest of them on the timeline" },
    { ACTION_WHY, "why", .help = "why was the longest of them slow?" },
    { ACTION_SORT, "sort", .help = NULL },
    { ACTION_MARK, .help = NULL },
    { ACTION_SEARCH, .help = NULL },
    { 0 },
};

const PaneType slices_pane = {
    .name = "Slices",
    .help =
        "How often and how long the slices of each name ran in the selection. Half of them took "
        "at most p50, and all but one in a hundred at most p99. Maximise the pane for a "
        "histogram of the cursor's row.",
    .actions = ACTIONS,
    .state_size = sizeof(SlicesPane),
    .update = update,
    .close = close_pane,
    .rows = rows,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};
