/* Why something was slow: the outline of analysis/why/why.h, in which each line can be entered. */
#include "report/views/why.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "model/units.h"
#include "ui/widgets/scroll.h"
#include "ui/widgets/slice_look.h"
#include "ui/widgets/state_look.h"
#include "ui/widgets/view_pane.h"

enum {
    OPEN_FROM_PART = 10,
    BAR_LINES = 2,
    LINES_FOR_AIR = 18, /* a pane this high has blank lines around the bar */
    DURATION_CELLS = 8,
    SHARE_CELLS = 7,
    INDENT = 2,
    FOOT_LINES = 2
};

typedef struct {
    Job job;
    ByteColumn closed; /* by line */
    IdColumn shown;    /* the lines that are not inside a closed one */
    Scroll scroll;
    int heading_lines; /* as last drawn */
    Place question;
    COLUMN(Place) earlier; /* the questions that led to this one */
} WhyPane;

static const Why *why_of(const WhyPane *self)
{
    return self->job.result ? why_of_report(&((const ViewWork *)self->job.result)->report) : NULL;
}

static bool has_children(const Why *why, size_t line)
{
    return line + 1 < why->lines.count && why->lines.at[line + 1].depth > why->lines.at[line].depth;
}

static void list_lines(WhyPane *self, const Why *why)
{
    self->shown.count = 0;
    uint32_t closed_depth = NO_ID;
    for (uint32_t line = 0; line < why->lines.count; line++) {
        if (closed_depth != NO_ID && why->lines.at[line].depth > closed_depth)
            continue;
        closed_depth = self->closed.at[line] ? why->lines.at[line].depth : NO_ID;
        column_push(&self->shown, line);
    }
    self->scroll.count = self->shown.count;
}

/* What explains a fair share starts open. */
static void show_answer(Pane *pane, void *data)
{
    WhyPane *self = pane->state;
    const Why *why = why_of_report(&((const ViewWork *)data)->report);
    column_resize(&self->closed, why->lines.count);
    for (size_t line = 0; line < why->lines.count; line++)
        self->closed.at[line] = why->lines.at[line].dur < why->dur / OPEN_FROM_PART;
    self->scroll = (Scroll){ 0 };
    list_lines(self, why);
}

static void ask(Pane *pane, Place question)
{
    static const JobType WHY_JOB = { sizeof(ViewWork), view_work_run, show_answer,
                                     view_work_release };
    WhyPane *self = pane->state;
    const Trace *trace = pane->browser->profile->trace;
    job_free(&self->job);
    self->question = question;
    self->scroll.count = self->shown.count = 0;
    const Interval time = place_time(trace, question);
    if (question.kind == PLACE_SLICE || place_is_device(trace, question) ||
        (place_thread(trace, question) != NO_ID && time.start < time.end))
        job_start(&self->job, pane, &WHY_JOB, &(ViewWork){ &why_view, .place = question });
}

static void update(Pane *pane, unsigned changes)
{
    const Browser *browser = pane->browser;
    if (changes & CHANGED_QUESTION) {
        ((WhyPane *)pane->state)->earlier.count = 0;
        ask(pane, browser->question.kind ? browser->question : browser->place);
    }
}

static void close_why(Pane *pane)
{
    WhyPane *self = pane->state;
    job_free(&self->job);
    column_free(&self->earlier);
    column_free(&self->closed);
    column_free(&self->shown);
}

static void draw_title(Pane *pane, Surface rest)
{
    const Why *why = why_of(pane->state);
    if (!why)
        return;
    const int64_t start = why->ts - pane->browser->profile->trace->facts.start;
    int x = surface_print(rest, 0, 0, PLAIN, " %s at %s: ", units_duration(why->dur).text,
                          units_time(start, MAX(MIN(why->dur / 10, 1000000), 1)).text);
    x = surface_fit(rest, x, 0, rest.width - x - 2, surface_style(rest, ROLE_STRONG),
                    text_of(why->title));
    surface_put(rest, x, 0, PLAIN, ' ');
}

/* The style of a line's part of the bar. */
static Style part_style(const Browser *browser, const WhyLine *line)
{
    const Theme *theme = &browser->config.theme;
    Colour colour = state_look(theme, line->state).style.ink;
    if ((line->kind == WHY_SLICE || line->kind == WHY_DEVICE) && line->state == STATE_GONE &&
        line->target.kind == PLACE_SLICE)
        colour = slice_colour(browser, line->target.id);
    return colour == DEFAULT_COLOUR || !theme->colours ? PLAIN : theme_block(theme, colour);
}

static void draw_part(const Browser *browser, const WhyLine *line, Surface part, const char *label)
{
    const Style style = part_style(browser, line);
    const uint32_t bare =
        line->state == STATE_GONE ? '_' : state_look(part.theme, line->state).glyph;
    surface_fill(part, 0, 0, part.width, style, style.paper == DEFAULT_COLOUR ? bare : ' ');
    surface_put(part, 0, 0, style, U'▏');
    if (label_fits(text_of(label), part.width - 1))
        surface_fit(part, 1, 0, part.width - 1, line->depth ? style : style_with(style, STYLE_BOLD),
                    text_of(label));
}

/* A stacked bar of the outline's first level, above its division by the second. */
static void draw_bar(const Browser *browser, const Why *why, Surface bar)
{
    int64_t before[BAR_LINES] = { 0 };
    Buffer label = { 0 };
    for (const WhyLine *line = why->lines.at; line < why->lines.at + why->lines.count; line++) {
        if (line->depth >= BAR_LINES)
            continue;
        const int64_t start = before[line->depth];
        before[line->depth] += line->dur;
        const int from = (int)(units_share(start, why->dur) * bar.width + 0.5);
        const int to = (int)(units_share(start + line->dur, why->dur) * bar.width + 0.5);
        const Figure share = units_percent(units_share(line->dur, why->dur));
        const bool divides = !line->depth && has_children(why, (size_t)(line - why->lines.at));
        buffer_cut(&label, 0);
        buffer_add(&label, text_of(line->text));
        if (divides && (int)(label.count + strlen(share.text)) + 2 <= to - from)
            buffer_printf(&label, " %s", share.text);
        draw_part(browser, line, surface_part(bar, from, (int)line->depth, to - from, 1),
                  buffer_string(&label));
        if (divides)
            before[1] = start;
        else if (!line->depth)
            draw_part(browser, line, surface_part(bar, from, 1, to - from, 1), share.text);
    }
    buffer_free(&label);
}

/* Returns the lines that it took. */
static int draw_heading(const Browser *browser, const Why *why, Surface surface)
{
    const Surface inside = surface_part(surface, 1, 0, surface.width - 2, surface.height / 2);
    const int air = surface.height >= LINES_FOR_AIR;
    Buffer cause = { 0 };
    if (why->cause)
        buffer_printf(&cause, "Cause: %s.", why->cause);
    const Style strong = surface_style(inside, ROLE_STRONG);
    int y = why->cause ? surface_wrap(inside, 0, strong, buffer_text(&cause)) : 0;
    buffer_free(&cause);
    y = surface_wrap(inside, y, why->cause ? PLAIN : strong, text_of(why->verdict));
    if (why->jank)
        surface_print(inside, 0, y++, surface_style(inside, ROLE_WARNING), "! %s", why->jank);
    draw_bar(browser, why, surface_part(inside, 0, y + air, inside.width, BAR_LINES));
    return MIN(y + BAR_LINES + 2 * air, inside.height);
}

/* Returns whether all of its text fitted. */
static bool draw_line(const WhyPane *self, const Why *why, Surface row, uint32_t index)
{
    const WhyLine *line = &why->lines.at[index];
    const Style faint = surface_style(row, ROLE_FAINT);
    surface_fit_right(row, 0, 0, DURATION_CELLS, PLAIN, text_of(units_duration(line->dur).text));
    surface_fit_right(row, DURATION_CELLS, 0, SHARE_CELLS, faint,
                      text_of(units_percent(units_share(line->dur, why->dur)).text));

    int x = DURATION_CELLS + SHARE_CELLS + 1 + MIN((int)line->depth * INDENT, row.width / 3);
    if (has_children(why, index))
        surface_put(row, x, 0, faint, self->closed.at[index] ? U'▸' : U'▾');
    Style style = line->kind == WHY_REST || line->kind == WHY_UNKNOWN ? faint : PLAIN;
    if (line->kind == WHY_STATE)
        style = style_with(state_look(row.theme, line->state).style, STYLE_BOLD);
    const int room = row.width - x - 3;
    x = surface_fit(row, x + 2, 0, room, style, text_of(line->text));
    if (line->count > 1)
        surface_print(row, x, 0, faint, "  ×%s", units_count(line->count).text);
    return (int)MIN(utf8_width(text_of(line->text)), INT16_MAX) <= room;
}

static void draw(Pane *pane, Surface surface)
{
    WhyPane *self = pane->state;
    const Why *why = why_of(self);
    if (!why) {
        if (!job_pending(&self->job))
            surface_notice(surface, "Nothing to explain. On the Timeline screen, put the cursor on "
                                    "a slice or a state, or select a region, and press W.");
        return;
    }
    if (!why->lines.count) {
        surface_notice(surface, "This is an instant: it took no time.");
        return;
    }
    const int top = self->heading_lines = draw_heading(pane->browser, why, surface);
    const int foot_lines =
        MAX(surface_wrapped_rows(text_of(why->advice), surface.width - 2), FOOT_LINES);
    const int height = MAX(surface.height - top - foot_lines, 1);
    scroll_fit(&self->scroll, height);
    const char *foot = why->advice;
    int y = top;
    for (size_t at = self->scroll.top; at < self->shown.count && y < top + height; at++) {
        const bool whole =
            draw_line(self, why, surface_part(surface, 0, y, surface.width, 1), self->shown.at[at]);
        if (at == self->scroll.cursor) {
            surface_tint(surface, 0, y, surface.width, pane_cursor_style(pane));
            foot = whole ? foot : why->lines.at[self->shown.at[at]].text;
        }
        y++;
    }
    y += y < top + height;
    surface_wrap(surface_part(surface, 1, y, surface.width - 2, surface.height), 0,
                 surface_style(surface, foot == why->advice ? ROLE_WARNING : ROLE_FAINT),
                 text_of(foot));
}

static void close_line(WhyPane *self, const Why *why, uint32_t line)
{
    if (has_children(why, line) && !self->closed.at[line]) {
        self->closed.at[line] = true;
        return;
    }
    const uint32_t depth = why->lines.at[line].depth;
    while (depth && why->lines.at[self->shown.at[self->scroll.cursor]].depth >= depth)
        self->scroll.cursor--;
}

static bool line_matches(const Browser *browser, const void *context, size_t position)
{
    const WhyPane *self = context;
    return browser_matches(browser, text_of(why_of(self)->lines.at[self->shown.at[position]].text));
}

static bool act(Pane *pane, Action action)
{
    WhyPane *self = pane->state;
    const Why *why = why_of(self);
    if (action == ACTION_BACK && self->earlier.count) {
        ask(pane, self->earlier.at[--self->earlier.count]);
        return true;
    }
    if (!why || !self->shown.count)
        return false;
    const uint32_t index = self->shown.at[self->scroll.cursor];
    const WhyLine *line = &why->lines.at[index];
    switch (action) {
    case ACTION_ENTER: browser_show_place(pane->browser, line->target); return true;
    case ACTION_WHY:
        if (!place_is_event(line->target)) {
            browser_complain(pane->browser, "Nothing more was recorded about this time");
        } else {
            column_push(&self->earlier, self->question);
            ask(pane, line->target);
        }
        return true;
    case ACTION_COPY: browser_copy(pane->browser, text_of(line->text)); return true;
    case ACTION_LEFT: close_line(self, why, index); break;
    case ACTION_RIGHT: self->closed.at[index] = false; break;
    case ACTION_OPEN_ALL:
        self->closed.at[index] = false;
        for (size_t i = index + 1; i < why->lines.count && why->lines.at[i].depth > line->depth;
             i++)
            self->closed.at[i] = false;
        break;
    default:
        return scroll_act(&self->scroll, action) ||
               scroll_search(&self->scroll, pane->browser, action, line_matches, self);
    }
    list_lines(self, why);
    return true;
}

static bool mouse(Pane *pane, Mouse event)
{
    WhyPane *self = pane->state;
    const Why *why = why_of(self);
    return why && event.kind == MOUSE_PRESS && event.y >= self->heading_lines &&
           scroll_click(&self->scroll, event.y - self->heading_lines);
}

static const PaneAction ACTIONS[] = {
    { ACTION_ENTER, "go", .help = "show this on the timeline" },
    { ACTION_WHY, "why", .help = "ask the same about this line's event" },
    { ACTION_OPEN_ALL, "open", .help = NULL },
    { ACTION_BACK, "back", .help = "to the question before, or to where it was asked" },
    { ACTION_COPY, .help = NULL },
    { 0 },
};

const PaneType why_pane = {
    .name = "Why",
    .help = "The time is split by what the thread did: it ran, waited for a CPU (runnable), slept, "
            "or was blocked in the kernel. Below each is the cause: who held the CPU, who woke the "
            "thread and what that one was doing, or the server of a Binder call. A slice that used "
            "a GPU is split by what that did. The lines below a line add up to it.",
    .actions = ACTIONS,
    .state_size = sizeof(WhyPane),
    .update = update,
    .close = close_why,
    .draw_title = draw_title,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};
