/* All findings, each with its cost and remedy. Enter opens the evidence. */
#include "base/alloc.h"
#include "model/units.h"
#include "report/doubts.h"
#include "ui/verdict.h"
#include "ui/widgets/scroll.h"

enum {
    COST_X = 3,
    COST_CELLS = 9,
    BAR_X = 13,
    BAR_CELLS = 6,
    TEXT_X = 20,
    NARROW = 60,
    READABLE_WIDTH = 110
};

typedef struct {
    Scroll scroll;   /* in findings; `top` is the pane's own, as they differ in height */
    IdColumn by_row; /* the finding on each row, as last drawn */
} FindingsPane;

static void update(Pane *pane, unsigned changes)
{
    if (changes & CHANGED_TREE)
        verdict_seek(pane->browser);
}

static void close_findings(Pane *pane)
{
    column_free(&((FindingsPane *)pane->state)->by_row);
}

static Surface words_of(Surface surface, int y)
{
    const int x = surface.width < NARROW ? COST_X : TEXT_X;
    return surface_part(surface, x, y, MIN(surface.width - x - 1, READABLE_WIDTH),
                        surface.height - y);
}

static int rows_of(const Finding *finding, int width)
{
    return surface_wrapped_rows(text_of(finding->text), width) +
           (finding->remedy ? surface_wrapped_rows(text_of(finding->remedy), width - 2) : 0) + 1;
}

static void draw_finding(const Pane *pane, const Finding *finding, size_t index, Surface rows)
{
    const FindingsPane *self = pane->state;
    const bool is_doubt = finding_is_doubt(finding);
    const Style faint = surface_style(rows, ROLE_FAINT);
    surface_print(rows, 1, 0, surface_style(rows, ROLE_KEY), "%zu", index + 1);
    if (rows.width >= NARROW) {
        const Figure cost = units_amount(finding->cost, finding->unit);
        surface_fit_right(rows, COST_X, 0, COST_CELLS, is_doubt ? faint : PLAIN,
                          text_of(is_doubt ? DOUBT : cost.text));
        surface_bar(rows, BAR_X, 0, BAR_CELLS, surface_style(rows, ROLE_WARM),
                    MIN(finding->share, 1));
    }
    const Surface words = words_of(rows, 0);
    const int end = surface_wrap(words, 0, surface_style(rows, is_doubt ? ROLE_WARNING : ROLE_TEXT),
                                 text_of(finding->text));
    if (finding->remedy) {
        surface_put(words, 0, end, faint, U'›');
        surface_wrap(surface_part(words, 2, 0, words.width - 2, words.height), end, faint,
                     text_of(finding->remedy));
    }
    for (int y = 0; index == self->scroll.cursor && y < end; y++)
        surface_tint(rows, 0, y, rows.width, pane_cursor_style(pane));
}

/* Keeps all of the cursor's finding in sight. */
static void fit(Scroll *scroll, const Findings *findings, Surface surface)
{
    const int width = words_of(surface, 0).width;
    scroll->count = findings->list.count;
    scroll->cursor = MIN(scroll->cursor, scroll->count - 1);
    scroll->height = MAX(surface.height / 4, 1);
    size_t first = scroll->cursor;
    for (int used = rows_of(&findings->list.at[first], width); first > scroll->top; first--)
        if ((used += rows_of(&findings->list.at[first - 1], width)) > surface.height)
            break;
    scroll->top = first;
}

static void draw(Pane *pane, Surface surface)
{
    FindingsPane *self = pane->state;
    const Findings *findings = verdict_findings(pane->browser);
    self->by_row.count = self->scroll.count = 0;
    if (findings && !findings->list.count)
        surface_notice(
            surface,
            "Nothing stands out in this selection. The Profile screen shows where its weight is.");
    if (!findings || !findings->list.count)
        return;
    fit(&self->scroll, findings, surface);
    for (size_t i = self->scroll.top;
         i < findings->list.count && (int)self->by_row.count < surface.height; i++) {
        const int y = (int)self->by_row.count;
        const int rows = rows_of(&findings->list.at[i], words_of(surface, 0).width);
        draw_finding(pane, &findings->list.at[i], i,
                     surface_part(surface, 0, y, surface.width, rows));
        for (int row = 0; row < rows; row++)
            column_push(&self->by_row, (uint32_t)i);
    }
}

static bool matches(const Browser *browser, const void *findings, size_t index)
{
    return browser_matches(browser, text_of(((const Findings *)findings)->list.at[index].text));
}

static bool act(Pane *pane, Action action)
{
    Scroll *scroll = &((FindingsPane *)pane->state)->scroll;
    Browser *browser = pane->browser;
    const Findings *findings = verdict_findings(browser);
    scroll->count = findings ? findings->list.count : 0;
    if (scroll->cursor >= scroll->count)
        return false;
    if (action == ACTION_ENTER)
        verdict_open(browser, scroll->cursor);
    else if (action == ACTION_COPY)
        browser_copy(browser, text_of(findings->list.at[scroll->cursor].text));
    else if (action == ACTION_COPY_COMMAND)
        browser_copy(browser, verdict_command(browser, scroll->cursor));
    else
        return scroll_act(scroll, action) ||
               scroll_search(scroll, browser, action, matches, findings);
    return true;
}

static bool mouse(Pane *pane, Mouse event)
{
    FindingsPane *self = pane->state;
    const bool is_on_row =
        event.kind == MOUSE_PRESS && event.y >= 0 && (size_t)event.y < self->by_row.count;
    if (is_on_row)
        self->scroll.cursor = self->by_row.at[event.y];
    return is_on_row;
}

const PaneType findings_pane = {
    .name = "Findings",
    .help = "What costs most in the selection, and what is wrong with it, each with its cost, its "
            "share and, where one is known, a remedy. Doubts about the data come first only where "
            "they spoil the answer.",
    .actions =
        (const PaneAction[]){
            { ACTION_ENTER, "evidence", .help = "show the evidence; undo comes back to all" },
            { ACTION_COPY, "copy", .help = "copy the sentence" },
            { ACTION_COPY_COMMAND, "command", .help = "copy the command that shows the evidence" },
            { 0 },
        },
    .state_size = sizeof(FindingsPane),
    .update = update,
    .close = close_findings,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};
