/* Slice statistics by name, with the histogram of the cursor's row where there is room for it. */
#include "report/views/slices.h"

#include "base/alloc.h"
#include "ui/widgets/view_pane.h"

enum {
    HISTOGRAM_WIDTH = 60,
    WIDE_PANE = 140,
    TALL_PANE = 16,
    LEAST_HISTOGRAM = 6,
    HISTOGRAM_HEADINGS = 2
};

typedef struct {
    ViewPane view;
    Rect table_area;
} SlicesPane;

static int rows(Pane *pane)
{
    const int rows = view_pane_rows(pane);
    return rows == PANE_ABSENT       ? rows
           : rows <= LEAST_HISTOGRAM ? LEAST_HISTOGRAM + 1
                                     : PANE_FLEXIBLE;
}

static void draw_histogram(const TableWidget *slices, Surface surface)
{
    const size_t most_rows = (size_t)MAX(surface.height - HISTOGRAM_HEADINGS, 1);
    Table *table =
        slices_histogram_table(slices->table, table_widget_row(slices), most_rows, false);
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
    if (table_widget_row(&self->view.table) == NO_ID) {
        view_pane_draw(pane, surface);
        return;
    }
    const bool beside = surface.width >= WIDE_PANE, below = !beside && surface.height >= TALL_PANE;
    const int width = surface.width - (beside ? HISTOGRAM_WIDTH + 2 : 0);
    const int height = below ? surface.height * 3 / 5 : surface.height;
    self->table_area = (Rect){ 0, 0, width, height };
    view_pane_draw(pane, surface_part(surface, 0, 0, width, height));

    const Style border = surface_style(surface, ROLE_BORDER);
    for (int y = 0; beside && y < height; y++)
        surface_put(surface, width, y, border, U'│');
    if (below)
        surface_fill(surface, 0, height, width, border, U'─');
    if (beside || below)
        draw_histogram(&self->view.table,
                       surface_part(surface, beside ? width + 1 : 0, beside ? 0 : height + 1,
                                    surface.width, surface.height));
}

static bool mouse(Pane *pane, Mouse event)
{
    SlicesPane *self = pane->state;
    return rect_contains(self->table_area, event.x, event.y) && view_pane_mouse(pane, event);
}

static const ViewChoice CHOICES[] = { { .view = &slices_view }, { 0 } };
static const ViewPaneKind KIND = { CHOICES,
                                   .empty =
                                       "No slice is selected. Backspace widens the selection." };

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
    .detail = &KIND,
    .update = view_pane_update,
    .close = view_pane_close,
    .rows = rows,
    .draw = draw,
    .act = view_pane_act,
    .mouse = mouse,
};
