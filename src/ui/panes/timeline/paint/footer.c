/* The timeline's last line: where the cursor and the window are, and the keys or a legend. */
#include "ui/panes/timeline/paint/paint.h"

#include "model/units.h"
#include "ui/widgets/state_look.h"

enum { NARROW_PLACE_BAR = 10, WIDE_PLACE_BAR = 24, FILTER_CELLS = 16, GAP = 2 };

static void draw_legend(const Trace *trace, Surface line)
{
    int x = 0;
    for (StateClass which = 0; trace->states.ts.count && which < STATE_CLASS_COUNT; which++) {
        const StateLook look = state_look(line.theme, which);
        x = surface_put(line, x + GAP, 0, look.style, look.glyph);
        x = surface_print(line, x, 0, surface_style(line, ROLE_FAINT), " %s",
                          state_class_name(which));
    }
}

static int draw_jank(const Browser *browser, size_t frames, Surface line, int x)
{
    Buffer key = { 0 };
    keymap_describe(&browser->config.keymap, ACTION_NEXT_JANK, 1, &key);
    x = surface_text(line, x, 0, surface_style(line, ROLE_KEY), buffer_text(&key));
    buffer_free(&key);
    return surface_print(line, x, 0, surface_style(line, ROLE_WARNING), " %zu janky", frames);
}

void paint_footer(Scene scene, MatchCount matches, Surface line)
{
    const Browser *browser = scene.pane->browser;
    const Text filter = rows_filter(scene.rows);
    const Trace *trace = browser->profile->trace;
    const Interval cell = time_ruler_cell_time(scene.time), window = scene.time->window;
    const Style faint = surface_style(line, ROLE_FAINT), mark = surface_style(line, ROLE_MARK);
    const bool wide = line.canvas->width >= WIDE_COLUMNS;
    const int bar = wide ? WIDE_PLACE_BAR : NARROW_PLACE_BAR;

    time_ruler_draw_place(scene.time, surface_part(line, 1, 0, bar, 1));
    const Figure cursor =
        units_time(scene.time->cursor - trace->facts.start, cell.end - cell.start);
    int x = surface_print(line, 1 + bar, 0, PLAIN, " %s", cursor.text);
    if (wide)
        x = surface_print(line, x, 0, faint, " in a window of %s",
                          units_duration(window.end - window.start).text);
    if (filter.size) {
        x = surface_put(line, x + GAP, 0, mark, '&');
        x = surface_fit(line, x, 0, FILTER_CELLS, mark, filter);
    }
    if (matches.count)
        x = surface_print(line, x + GAP, 0, mark, "%zu of %zu", matches.current + 1, matches.count);
    else if (matches.janky_frames)
        x = draw_jank(browser, matches.janky_frames, line, x + GAP);

    const Surface rest = surface_part(line, x + 1, 0, line.width - x - 1, 1);
    if (wide)
        draw_legend(trace, rest);
    else if (pane_has_focus(scene.pane))
        browser_draw_hints(browser, rest, surface_style(line, ROLE_KEY), faint);
}
