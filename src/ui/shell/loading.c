/* The screen that shows while a trace loads. */
#include "base/alloc.h"
#include "model/units.h"
#include "ui/shell/frame.h"
#include "ui/shell/refresh.h"
#include "ui/term/terminal.h"
#include "ui/ui.h"

enum { LOADING_BAR_WIDTH = 50 };

static void describe_progress(const Progress *progress, int64_t elapsed, Buffer *line)
{
    const int64_t done = (int64_t)progress->done, total = (int64_t)progress->total;
    const double rate = (double)done * 1000 / (double)MAX(elapsed, 1);
    buffer_printf(line, "%s", units_bytes(done).text);
    if (total)
        buffer_printf(line, " of %s", units_bytes(total).text);
    buffer_printf(line, ", %s/s", units_bytes((int64_t)rate).text);
    if (done && total > done)
        buffer_printf(line, ", %.0f s left", (double)(total - done) / rate + 0.5);
}

void frame_draw_loading(const Browser *browser, Canvas *canvas, int64_t elapsed)
{
    int columns, rows;
    terminal_size(browser->terminal, &columns, &rows);
    const Surface screen = canvas_begin(canvas, &browser->config.theme, columns, rows);
    const FeedStatus feed = refresh_status(browser);
    const Progress *progress = feed.progress;
    const uint64_t done = progress->done, total = progress->total;
    const int width = MIN(LOADING_BAR_WIDTH, screen.width);
    const Surface box = surface_part(screen, (screen.width - width) / 2,
                                     MAX(screen.height / 2 - 3, 0), width, screen.height);
    Buffer line = { 0 };
    if (feed.has_delivered)
        buffer_add(&line, TEXT("Reading debug information"));
    else if (feed.is_live)
        buffer_add(&line, TEXT("Waiting for the first samples"));
    else if (total && done >= total)
        buffer_add(&line, TEXT("Indexing, and reading symbols"));
    else
        describe_progress(progress, elapsed, &line);
    const int x = surface_text(box, 0, 0, PLAIN, TEXT("Loading "));
    surface_fit(box, x, 0, width - x, surface_style(box, ROLE_STRONG),
                text_of(browser->options->source.title));
    surface_fill(box, 0, 1, width, surface_style(box, ROLE_BORDER), U'░');
    if (total)
        surface_fill(box, 0, 1, (int)((double)MIN(done, total) / (double)total * width),
                     surface_style(box, ROLE_GRAPH), U'█');
    surface_text(box, 0, 2, PLAIN, buffer_text(&line));
    surface_text(box, 0, 4, surface_style(box, ROLE_FAINT), TEXT("Ctrl-C cancels"));
    buffer_free(&line);
}
