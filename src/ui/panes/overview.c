/* Every metric of the trace with its total, and the choice of which are columns elsewhere. */
#include <math.h>

#include "analysis/calls/sums.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "model/units.h"
#include "ui/widgets/scroll.h"

enum { NAME_X = 16, LEAST_NAME = 12, NAME_LIMIT = 32, NUMBER_WIDTH = 13, BAR_LIMIT = 40 };

/* NULL if the metric is no column. */
static const Measure *find_measure(const CallTree *tree, MetricId metric)
{
    for (size_t i = 0; i < tree->measure_count; i++)
        if (tree->measures[i].metric == metric && !tree->measures[i].is_base)
            return &tree->measures[i];
    return NULL;
}

static int rows(Pane *pane)
{
    const size_t count = pane->browser->profile->trace->metrics.count;
    return count ? (int)MIN(count + 1, (size_t)PANE_FLEXIBLE) : PANE_ABSENT;
}

/* Bars compare the metrics that have the same unit. */
static double bar_share(const Trace *trace, const Metric *metric)
{
    double largest = 1;
    for (size_t i = 0; i < trace->metrics.count; i++)
        if (trace->metrics.at[i].unit == metric->unit)
            largest = MAX(largest, fabs((double)trace->metrics.at[i].total));
    return fabs((double)metric->total) / largest;
}

static void draw_metric(const Pane *pane, Surface line, MetricId id, int name_width)
{
    const Browser *browser = pane->browser;
    const Trace *trace = browser->profile->trace;
    const Metric *metric = &trace->metrics.at[id];
    const Measure *measure = find_measure(browser->tree, id);
    const bool is_summed =
        measure_is_summed(&(Measure){ .profile = browser->profile, .metric = id });
    const Style style =
        surface_style(line, measure == browser->tree->measures ? ROLE_STRONG : ROLE_TEXT);
    surface_print(line, 2, 0, style, "[%c]    [%c]",
                  measure && measure->show != SHOW_TOTAL ? 'x' : ' ',
                  measure && measure->show != SHOW_SELF ? 'x' : ' ');
    surface_fit(line, NAME_X, 0, name_width, style, trace_text(trace, metric->name));
    const int x = surface_print(line, NAME_X + name_width, 0, style, "%*s%*s  ", NUMBER_WIDTH,
                                units_amount(metric->total, (Unit)metric->unit).text, NUMBER_WIDTH,
                                is_summed ? "" : units_count(metric->count).text);
    if (id == ((const Scroll *)pane->state)->cursor && pane_has_focus(pane))
        surface_tint(line, 0, 0, x - 1, pane_cursor_style(pane));
    surface_bar(line, x, 0, MIN(line.width - x - 1, BAR_LIMIT), surface_style(line, ROLE_GRAPH),
                bar_share(trace, metric));
}

static void draw(Pane *pane, Surface surface)
{
    Scroll *scroll = pane->state;
    const Trace *trace = pane->browser->profile->trace;
    size_t widest = LEAST_NAME;
    for (size_t i = 0; i < trace->metrics.count; i++)
        widest = MAX(widest, utf8_width(trace_text(trace, trace->metrics.at[i].name)));
    const int name_width = (int)MIN(widest, (size_t)NAME_LIMIT);
    surface_print(surface, 1, 0, surface_style(surface, ROLE_HEADING), "Self   Total   %-*s%*s%*s",
                  name_width, "Metric", NUMBER_WIDTH, "Sum", NUMBER_WIDTH, "Count");
    scroll->count = trace->metrics.count;
    scroll_fit(scroll, surface.height - 1);
    size_t id = scroll->top;
    for (int y = 1; y < surface.height && id < scroll->count; y++, id++)
        draw_metric(pane, surface_part(surface, 0, y, surface.width, 1), (MetricId)id, name_width);
}

/* Both columns, self alone, total alone, none; but the last metric always keeps one. */
static void cycle_columns(Browser *browser, MetricId metric)
{
    const CallTree *tree = browser->tree;
    const Trace *trace = browser->profile->trace;
    const char *name = trace_string(trace, trace->metrics.at[metric].name);
    const Measure *measure = find_measure(tree, metric);
    if (tree->compared || (!measure && tree->measure_count == MAX_MEASURES)) {
        browser_say(browser, "There is no room for another metric%s",
                    tree->compared ? " in a comparison" : "");
        return;
    }
    Selection selection = selection_copy(browser_selection(browser));
    if (!selection.metrics.count)
        selection_set_metric(&selection,
                             trace_string(trace, trace->metrics.at[tree->measures[0].metric].name));
    if (measure && measure->show == SHOW_TOTAL && tree->measure_count > 1)
        selection_remove_metric(&selection, name);
    else
        selection_add_metric(&selection, name,
                             !measure || measure->show == SHOW_TOTAL ? SHOW_BOTH
                                                                     : measure->show + 1);
    browser_push(browser, selection);
}

static bool act(Pane *pane, Action action)
{
    Scroll *scroll = pane->state;
    Browser *browser = pane->browser;
    const Trace *trace = browser->profile->trace;
    scroll->count = trace->metrics.count;
    if (scroll->cursor >= scroll->count)
        return false;
    if (action == ACTION_MARK) {
        cycle_columns(browser, (MetricId)scroll->cursor);
    } else if (action == ACTION_ENTER) {
        Selection selection = selection_copy(browser_selection(browser));
        selection_set_metric(&selection,
                             trace_string(trace, trace->metrics.at[scroll->cursor].name));
        browser_push(browser, selection);
    } else {
        return scroll_act(scroll, action);
    }
    return true;
}

static bool mouse(Pane *pane, Mouse event)
{
    return event.kind == MOUSE_PRESS && scroll_click(pane->state, event.y - 1) &&
           (event.x >= NAME_X || act(pane, ACTION_MARK));
}

const PaneType overview_pane = {
    .name = "Overview",
    .help =
        "Every metric that was recorded. Those that are ticked are columns of the tree, the tables "
        "and the source; the bold one orders them, and is what the graphs show.",
    .actions =
        (const PaneAction[]){
            { ACTION_MARK, "columns",
              .help = "show this metric's self and total, self, total, or neither" },
            { ACTION_ENTER, "only", .help = "make this the only metric" },
            { 0 },
        },
    .state_size = sizeof(Scroll),
    .rows = rows,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};
