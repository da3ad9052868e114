/* Draws what a TimeRuler adds to a pane: the ruler, the cursor's guide and the regions' shade. */
#include "base/alloc.h"
#include "ui/widgets/time_ruler.h"

enum { LABEL_GAP = 5 };

static Glyph glyph_at(Surface surface, int x, int y)
{
    const Canvas *canvas = surface.canvas;
    if (!rect_contains((Rect){ 0, 0, surface.width, surface.height }, x, y))
        return (Glyph){ .character = ' ', .style = PLAIN };
    return canvas->glyphs.at[(size_t)((surface.top + y) * canvas->width + surface.left + x)];
}

void time_ruler_draw_guide(const TimeRuler *view, Surface surface, int y)
{
    const int x = view->margin + time_ruler_cell(view);
    const Glyph glyph = glyph_at(surface, x, y);
    const bool between_words = glyph_at(surface, x - 1, y).character != ' ' &&
                               glyph_at(surface, x + 1, y).character != ' ';
    if (glyph.character == ' ' && glyph.style.paper == DEFAULT_COLOUR && !glyph.style.attributes &&
        !between_words)
        surface_put(surface, x, y, surface_style(surface, ROLE_BORDER), U'╎');
}

void time_ruler_draw_place(const TimeRuler *view, Surface bar)
{
    const TimeAxis whole = time_axis_of(view->whole.start, view->whole.end, bar.width);
    const int first = MAX(time_axis_cell(whole, view->window.start), 0);
    const int last = time_axis_cell(whole, view->window.end - 1);
    surface_fill(bar, 0, 0, bar.width, surface_style(bar, ROLE_BORDER), U'─');
    surface_fill(bar, first, 0, last + 1 - first, surface_style(bar, ROLE_KEY), U'━');
}

/* Boxes keep their colours. */
static void shade(const TimeRuler *view, Surface surface, int left, int y, Interval time)
{
    const TimeAxis axis = time_ruler_axis(view);
    const int first = MAX(time_axis_cell(axis, time.start), 0);
    const int last = MIN(time_axis_cell(axis, time.end - 1), axis.cells - 1);
    for (int x = left + first; x <= left + last; x++)
        if (glyph_at(surface, x, y).style.paper == DEFAULT_COLOUR)
            surface_tint(surface, x, y, 1, surface_style(surface, ROLE_REGION));
}

/* The draft stands in for the last region, which is its preview and may lag behind the cursor. */
static size_t settled_regions(const TimeRuler *view)
{
    size_t count = 0;
    for (size_t i = 0; i < view->draft.base.steps.count; i++)
        count +=
            view->draft.base.steps.at[i].kind == STEP_TIME && !view->draft.base.steps.at[i].off;
    return view->draft.active ? MIN(count, view->regions.count) : view->regions.count;
}

void time_ruler_shade(const TimeRuler *view, Surface surface, int y, ThreadId thread, bool in_draft)
{
    for (size_t i = 0, count = settled_regions(view); i < count; i++) {
        const Region *region = &view->regions.at[i];
        if (!region->threads.count ||
            (thread < region->threads.count && region->threads.at[thread]))
            shade(view, surface, view->margin, y, region->time);
    }
    if (view->draft.active && (in_draft || !view->draft.confined))
        shade(view, surface, view->margin, y, time_ruler_draft_time(view));
}

static bool ends_in(TimeAxis axis, Interval time, int first, int end)
{
    const int left = time_axis_cell(axis, time.start), right = time_axis_cell(axis, time.end - 1);
    return (left >= first && left < end) || (right >= first && right < end);
}

/* Whether a region's bracket falls into these cells. Half a label would be a wrong number. */
static bool has_bracket(const TimeRuler *view, int first, int end)
{
    const TimeAxis axis = time_ruler_axis(view);
    bool found = view->draft.active && ends_in(axis, time_ruler_draft_time(view), first, end);
    for (size_t i = 0, count = settled_regions(view); !found && i < count; i++)
        found = ends_in(axis, view->regions.at[i].time, first, end);
    return found;
}

static void draw_ticks(const TimeRuler *view, Surface ruler)
{
    const TimeAxis axis = time_ruler_axis(view);
    const int64_t origin = view->whole.start;
    Buffer label = { 0 };
    time_axis_label(&label, axis.end - origin, time_axis_step(axis, LABEL_GAP));
    const int64_t step = time_axis_step(axis, (int)label.count + LABEL_GAP - 1);
    for (int64_t tick = (axis.start - origin) / step; tick <= (axis.end - origin) / step; tick++) {
        const int cell = time_axis_cell(axis, origin + tick * step);
        buffer_cut(&label, 0);
        time_axis_label(&label, tick * step, step);
        const int end = cell + (int)label.count;
        if (cell >= 0 && end <= axis.cells && !has_bracket(view, cell, end))
            surface_text(ruler, cell, 0, surface_style(ruler, ROLE_FAINT), buffer_text(&label));
    }
    buffer_free(&label);
}

static void draw_percents(const TimeRuler *view, Surface ruler)
{
    const TimeAxis axis = time_ruler_axis(view);
    const int64_t span = view->whole.end - view->whole.start;
    for (int percent = 0, free_from = 0; percent < 100; percent += 10) {
        const int cell = time_axis_cell(axis, view->whole.start + span / 100 * percent +
                                                  span % 100 * percent / 100);
        const int end = cell + (int)strlen("10%");
        if (cell >= free_from && end < axis.cells && !has_bracket(view, cell, end))
            free_from =
                surface_print(ruler, cell, 0, surface_style(ruler, ROLE_FAINT), "%d%%", percent) +
                1;
    }
}

static void draw_brackets(const TimeRuler *view, Surface ruler, Interval time)
{
    const TimeAxis axis = time_ruler_axis(view);
    const Style style = surface_style(ruler, ROLE_STRONG);
    surface_put(ruler, time_axis_cell(axis, time.start), 0, style, '[');
    surface_put(ruler, time_axis_cell(axis, time.end - 1), 0, style, ']');
    shade(view, ruler, 0, 0, time);
}

void time_ruler_draw(const TimeRuler *view, Surface title, bool with_cursor)
{
    Surface ruler = title;
    ruler.left = view->margin;
    ruler.width = MAX(title.left + title.width - view->margin, 0);
    surface_put(ruler, ruler.width - 1, 0, surface_style(ruler, ROLE_BORDER), U'┤');
    (view->has_no_clock ? draw_percents : draw_ticks)(view, ruler);
    for (size_t i = 0, count = settled_regions(view); i < count; i++)
        draw_brackets(view, ruler, view->regions.at[i].time);
    if (view->draft.active)
        draw_brackets(view, ruler, time_ruler_draft_time(view));
    if (with_cursor)
        surface_tint(ruler, time_ruler_cell(view), 0, 1, surface_style(ruler, ROLE_CURSOR));
}
