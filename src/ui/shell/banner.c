/* The finding whose evidence is shown is told whole, and the others get a row each. */
#include "ui/shell/banner.h"

#include "base/alloc.h"
#include "report/doubts.h"
#include "ui/shell/layout.h"
#include "ui/shell/refresh.h"
#include "ui/verdict.h"

enum { MARGIN = 3, ROWS_FOR_EACH = 11, MOST_ROWS = 4, FIRST_FINDING_ROWS = 2 };

/* Until a key is pressed. */
static Text first_problem(const Browser *browser)
{
    Text problems = buffer_text(&browser->config.problems);
    return browser->has_had_input ? TEXT("") : text_split(&problems, '\n');
}

static bool shows_findings(const Browser *browser)
{
    return screen_get(browser->screen)->shows_findings && browser->wants_findings;
}

static const Findings *shown_findings(Browser *browser)
{
    return shows_findings(browser) ? verdict_findings(browser) : NULL;
}

/* The finding at a position: the opened one, and then the rest. A doubt that spoils it stays first.
 */
static size_t finding_at(Browser *browser, const Findings *findings, size_t position)
{
    const size_t opened = verdict_opened(browser);
    const size_t first = finding_is_doubt(&findings->list.at[0]);
    if (opened == NO_ID || opened < first || position < first || position > opened)
        return position;
    return position == first ? opened : position - 1;
}

static int rows_of(Browser *browser, const Findings *findings, size_t position, int width)
{
    const Text text = text_of(findings->list.at[finding_at(browser, findings, position)].text);
    return position ? 1 : MIN(surface_wrapped_rows(text, width - MARGIN - 1), FIRST_FINDING_ROWS);
}

static int problem_rows(const Browser *browser, int width)
{
    const Text problem = first_problem(browser);
    return problem.size ? MIN(surface_wrapped_rows(problem, width - 2), MOST_ROWS) : 0;
}

int banner_rows(Browser *browser, int width, int height)
{
    const Findings *findings = shown_findings(browser);
    const int most = MIN(height / ROWS_FOR_EACH, MOST_ROWS);
    int rows = 0;
    for (size_t i = 0; findings && i < findings->list.count && rows < most; i++)
        rows += rows_of(browser, findings, i, width);
    /* The panes must not jump whenever a live window's findings are sought again. */
    if (shows_findings(browser) && refresh_status(browser).is_live)
        rows = FIRST_FINDING_ROWS;
    return MIN(MIN(rows, most) + problem_rows(browser, width), height / 3);
}

/* As surface_wrap, but the last row ends in an ellipsis if more would follow. */
static void draw_sentence(Surface rows, Style style, Text text)
{
    if (rows.height == 1) {
        surface_fit(rows, 0, 0, rows.width, style, text);
        return;
    }
    surface_wrap(rows, 0, style, text);
    if (surface_wrapped_rows(text, rows.width) > rows.height)
        surface_put(rows, rows.width - 1, rows.height - 1, style, U'…');
}

static void draw_finding(Browser *browser, const Findings *findings, size_t index, Surface rows)
{
    const Finding *finding = &findings->list.at[index];
    const bool is_opened = index == verdict_opened(browser);
    const Role role = finding_is_doubt(finding) ? ROLE_WARNING
                      : is_opened               ? ROLE_STRONG
                                                : ROLE_TEXT;
    const Surface words = surface_part(rows, MARGIN, 0, rows.width - MARGIN - 1, rows.height);
    surface_print(rows, 1, 0, surface_style(rows, is_opened ? ROLE_HOT : ROLE_KEY), "%zu",
                  index + 1);
    draw_sentence(words, surface_style(rows, role), text_of(finding->text));
}

void banner_draw(Browser *browser, Surface rows)
{
    int y = problem_rows(browser, rows.width);
    const Style notice = surface_style(rows, ROLE_NOTICE);
    for (int row = 0; row < y; row++)
        surface_fill(rows, 0, row, rows.width, notice, ' ');
    surface_wrap(surface_part(rows, 1, 0, rows.width - 2, y), 0, notice, first_problem(browser));

    const Findings *findings = shown_findings(browser);
    for (size_t i = 0; findings && i < findings->list.count && y < rows.height; i++) {
        const int height = rows_of(browser, findings, i, rows.width);
        draw_finding(browser, findings, finding_at(browser, findings, i),
                     surface_part(rows, 0, y, rows.width, height));
        y += height;
    }
}

void banner_click(Browser *browser, int width, int height, int y)
{
    const Findings *findings =
        y < banner_rows(browser, width, height) ? shown_findings(browser) : NULL;
    y -= problem_rows(browser, width);
    for (size_t i = 0; findings && y >= 0 && i < findings->list.count; i++)
        if ((y -= rows_of(browser, findings, i, width)) < 0)
            verdict_open(browser, finding_at(browser, findings, i));
}

size_t banner_finding_count(Browser *browser)
{
    const Findings *findings = shown_findings(browser);
    return findings ? findings->list.count : 0;
}
