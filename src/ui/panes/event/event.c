/* The details of the event under the timeline's cursor: facts in aligned columns, and the frames
 * of a stack. Enter follows one. */
#include "ui/panes/event/details.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "model/units.h"
#include "symbols/names.h"
#include "ui/panes/timeline/timeline.h"
#include "ui/widgets/state_look.h"
#include "ui/widgets/task_label.h"

enum { GAP = 2, LINES_OF_FACTS = 6, COLUMN_CELLS = 26, WIDEST_KEY = 10 };

static const char MAIN_HINT[] = "  Enter: go";

typedef struct {
    Place place;
    Interval time; /* from the trace's start */
    EventDetails details;
} DetailsWork;

typedef struct {
    Job job;
    size_t cursor;
    int top;
    int keys;            /* their width, as last drawn */
    COLUMN(Rect) places; /* by item, as last drawn; `y` counts from the first line */
} EventPane;

static void gather(void *data, const CallTree *tree, const Progress *progress)
{
    DetailsWork *work = data;
    const Trace *trace = tree->profile->trace;
    const Interval time = place_time(trace, work->place);
    if (work->place.kind && work->place.kind < PLACE_TRACK)
        work->time = (Interval){ time.start - trace->facts.start, time.end - trace->facts.start };
    work->details = event_details_of(tree, work->place, progress);
}

static void show(Pane *pane, void *data)
{
    EventPane *self = pane->state;
    const EventDetails *details = &((const DetailsWork *)data)->details;
    self->places.count = self->cursor = 0;
    self->top = 0;
    for (size_t i = details->items.count; i-- > 0;) {
        const Detail *item = &details->items.at[i];
        if (item->is_main ||
            (item->mark == MARK_FUNCTION && !details->items.at[self->cursor].is_main))
            self->cursor = i;
    }
}

static void release(void *data)
{
    event_details_free(&((DetailsWork *)data)->details);
}

static void update(Pane *pane, unsigned changes)
{
    static const JobType DETAILS_JOB = { sizeof(DetailsWork), gather, show, release };
    EventPane *self = pane->state;
    if (changes & CHANGED_PROFILE)
        job_free(&self->job);
    if (changes & (CHANGED_PLACE | CHANGED_TREE))
        job_start(&self->job, pane, &DETAILS_JOB, &(DetailsWork){ .place = pane->browser->place });
}

static void close_pane(Pane *pane)
{
    EventPane *self = pane->state;
    job_free(&self->job);
    column_free(&self->places);
}

static int rows(Pane *pane)
{
    const Trace *trace = pane->browser->profile->trace;
    if (!trace->facts.has_time)
        return PANE_ABSENT;
    return trace_has_samples(trace) || pane_has_focus(pane) ? PANE_FLEXIBLE : LINES_OF_FACTS;
}

static void draw_title(Pane *pane, Surface rest)
{
    const DetailsWork *work = ((const EventPane *)pane->state)->job.result;
    if (!work || !work->place.kind)
        return;
    Buffer when = { 0 };
    const int64_t length = work->time.end - work->time.start;
    const bool lasts = length > 0 && work->place.kind != PLACE_SAMPLE;
    if (lasts)
        buffer_printf(&when, "  %s", units_duration(length).text);
    if (work->place.kind < PLACE_TRACK)
        buffer_printf(
            &when, "  at %s",
            units_time(work->time.start, length ? MAX(MIN(length / 10, 1000000), 1) : 1000).text);
    int x = surface_put(rest, 0, 0, PLAIN, ' ');
    x = surface_fit(rest, x, 0, rest.width - (int)when.count - 3, surface_style(rest, ROLE_STRONG),
                    text_of(work->details.title));
    surface_print(rest, x, 0, PLAIN, "%s ", buffer_string(&when));
    buffer_free(&when);
}

static int key_width(const Detail *item)
{
    return (int)MIN(utf8_width(text_of(item->key)), INT16_MAX) + (item->mark ? 2 : 0);
}

/* The cells that keys are padded to. A longer key pushes its own value aside. */
static int measure_keys(const EventDetails *details)
{
    int widest = 0;
    for (size_t i = 0; i < details->items.count; i++) {
        const Detail *item = &details->items.at[i];
        if (item->mark != MARK_FUNCTION)
            widest = MAX(widest, MIN(key_width(item), WIDEST_KEY));
    }
    return widest;
}

static int width_of(const Detail *item, int keys)
{
    return MAX(key_width(item), keys) + 1 + (int)MIN(utf8_width(text_of(item->value)), INT16_MAX) +
           (item->is_main ? (int)strlen(MAIN_HINT) : 0);
}

/* An item takes as many columns as it needs. One that is too long for a line is cut, unless the
 * cursor is on it. */
static int place_items(EventPane *self, const EventDetails *details, int width, bool focused)
{
    const int column = width / MAX(width / COLUMN_CELLS, 1);
    self->places.count = 0;
    self->keys = measure_keys(details);
    int x = 0, y = 0;
    for (size_t i = 0; i < details->items.count; i++) {
        const Detail *item = &details->items.at[i];
        const int cells = width_of(item, self->keys);
        if (x && (item->whole_line || x + cells > width)) {
            x = 0;
            y++;
        }
        const bool unfolds = focused && i == self->cursor && item->mark != MARK_FUNCTION;
        const int lines = unfolds ? (cells + width - 1) / width : 1;
        column_push(&self->places,
                    (Rect){ x, y, item->whole_line ? width : MIN(cells, width), lines });
        y += lines - 1;
        x += item->whole_line ? width : (cells + GAP + column - 1) / column * column;
    }
    return y + 1;
}

static void draw_frame(const Pane *pane, const Detail *item, Surface field)
{
    const CallTree *tree = ((const EventPane *)pane->state)->job.tree;
    const Location *location =
        &tree->profile->trace->locations
             .at[symbols_function(tree->profile->symbols, item->function)->location];
    const Colour colour = browser_colour(pane->browser, text_of(item->key),
                                         trace_text(tree->profile->trace, location->category));
    const bool current = item->function == pane->browser->current.function;
    const int room = MAX(field.width - 4 - (int)utf8_width(text_of(item->value)), field.width / 2);
    Buffer name = { 0 };
    name_shorten(&name, text_of(item->key), (size_t)room, "…");
    surface_put(field, 0, 0, field.theme->colours ? style_ink(colour) : PLAIN, U'■');
    const int x = surface_text(field, 2, 0, current ? surface_style(field, ROLE_STRONG) : PLAIN,
                               buffer_text(&name)) +
                  2;
    surface_fit(field, x, 0, field.width - x, surface_style(field, ROLE_FAINT),
                text_of(item->value));
    buffer_free(&name);
}

static void draw_fact(const Detail *item, int keys, Surface field)
{
    int x = 0;
    if (item->mark) {
        const StateLook look = item->mark == MARK_THREAD_STATE
                                   ? state_look(field.theme, item->state)
                                   : state_look_of_sample(field.theme, item->state);
        x = surface_put(field, 0, 0, look.style, look.glyph) + 1;
    }
    if (*item->key)
        x = surface_text(field, x, 0, surface_style(field, ROLE_HEADING), text_of(item->key));
    x = *item->key ? MAX(x, keys) + 1 : x;
    if (field.height > 1) {
        for (int line = 0; line < field.height; line++)
            surface_text(field, x - line * field.width, line, PLAIN, text_of(item->value));
        return;
    }
    const int hint = item->is_main ? (int)strlen(MAIN_HINT) : 0;
    x = (item->is_path ? task_label_draw_end : surface_fit)(
        field, x, 0, field.width - x - hint, *item->key ? PLAIN : surface_style(field, ROLE_FAINT),
        text_of(item->value));
    if (hint)
        surface_text(field, x, 0, surface_style(field, ROLE_KEY), text_of(MAIN_HINT));
}

/* Puts the cursor on the frame that the timeline's cursor is on, if it is on one. */
static bool follow_timeline(Pane *pane, const EventDetails *details)
{
    const FunctionId function = timeline_function(pane->browser);
    for (size_t i = details->items.count; i-- > 0;) {
        if (details->items.at[i].mark == MARK_FUNCTION &&
            details->items.at[i].function == function) {
            ((EventPane *)pane->state)->cursor = i;
            return true;
        }
    }
    return false;
}

static void draw(Pane *pane, Surface surface)
{
    EventPane *self = pane->state;
    const DetailsWork *work = self->job.result;
    const Surface inside = surface_part(surface, 1, 0, surface.width - 2, surface.height);
    if (!work || !work->details.items.count || inside.width <= 0)
        return;
    const bool focused = pane_has_focus(pane);
    const bool on_frame = !focused && follow_timeline(pane, &work->details);
    const int lines = place_items(self, &work->details, inside.width, focused);
    const Rect cursor = self->places.at[self->cursor];
    if (focused || on_frame)
        self->top = MIN(MAX(self->top, cursor.y + cursor.height - inside.height), cursor.y);

    for (size_t i = 0; i < self->places.count; i++) {
        const Rect place = self->places.at[i];
        const Detail *item = &work->details.items.at[i];
        if (place.y < self->top || place.y >= self->top + inside.height)
            continue;
        const Surface field =
            surface_part(inside, place.x, place.y - self->top, place.width, place.height);
        if (item->mark == MARK_FUNCTION)
            draw_frame(pane, item, field);
        else
            draw_fact(item, self->keys, field);
        for (int line = 0; focused && i == self->cursor && line < field.height; line++)
            surface_tint(field, 0, line, field.width, pane_cursor_style(pane));
    }
    if (lines > self->top + inside.height)
        surface_put(surface, surface.width - 1, surface.height - 1,
                    surface_style(surface, ROLE_FAINT), U'↓');
}

/* To the item of the line that many away that lies nearest below or above the cursor. */
static void move_by_lines(EventPane *self, int lines)
{
    const Rect from = self->places.at[self->cursor];
    const int wanted = lines > 0 ? from.y + from.height - 1 + lines : MAX(from.y + lines, 0);
    for (size_t i = 0; i < self->places.count && self->places.at[i].y <= wanted; i++)
        if (self->places.at[i].x <= from.x)
            self->cursor = i;
}

/* A time is copied as the number that SQL takes. */
static Text copied_text(const Detail *item)
{
    Text text = text_of(item->mark == MARK_FUNCTION ? item->key : item->value);
    return item->is_time ? text_split(&text, ' ') : text;
}

static bool act(Pane *pane, Action action)
{
    enum { PAGE = 8 };
    EventPane *self = pane->state;
    if (!self->job.result || !self->places.count)
        return false;
    const Detail *item = &((const DetailsWork *)self->job.result)->details.items.at[self->cursor];
    switch (action) {
    case ACTION_LEFT: self->cursor -= self->cursor > 0; break;
    case ACTION_RIGHT: self->cursor += self->cursor + 1 < self->places.count; break;
    case ACTION_UP: move_by_lines(self, -1); break;
    case ACTION_DOWN: move_by_lines(self, 1); break;
    case ACTION_PAGE_UP: move_by_lines(self, -PAGE); break;
    case ACTION_PAGE_DOWN: move_by_lines(self, PAGE); break;
    case ACTION_FIRST: self->cursor = 0; break;
    case ACTION_LAST: self->cursor = self->places.count - 1; break;
    case ACTION_COPY: browser_copy(pane->browser, copied_text(item)); break;
    case ACTION_ENTER:
        if (item->has_source) {
            browser_show_source(pane->browser, item->function, item->line);
        } else if (item->target.kind) {
            browser_set_place(pane->browser, item->target);
            browser_focus(pane->browser, &timeline_pane);
        } else {
            browser_complain(pane->browser, "This leads nowhere");
        }
        break;
    case ACTION_FOCUS:
    case ACTION_EXCLUDE:
    case ACTION_MERGE:
    case ACTION_FILTER_MENU:
    case ACTION_COLOUR:
        if (item->has_source)
            browser_set_function(pane->browser, item->function, item->line);
        return false;
    default: return false;
    }
    return true;
}

static bool mouse(Pane *pane, Mouse event)
{
    EventPane *self = pane->state;
    for (size_t i = 0; event.kind == MOUSE_PRESS && i < self->places.count; i++)
        if (rect_contains(self->places.at[i], event.x - 1, event.y + self->top))
            self->cursor = i;
    return event.kind == MOUSE_PRESS;
}

static const PaneAction ACTIONS[] = {
    { ACTION_ENTER, "go", .help = "go to this frame's source, or to this event" },
    { ACTION_COPY, "copy", .help = "copy this value" },
    { ACTION_COLOUR, .help = NULL },
    { 0 },
};

const PaneType event_pane = {
    .name = "Event",
    .help = "What is under the timeline's cursor. The title counts time from the trace's start; ts "
            "is on the file's own clock, as in SQL. A sample's stack has its leaf first.",
    .actions = ACTIONS,
    .state_size = sizeof(EventPane),
    .update = update,
    .close = close_pane,
    .rows = rows,
    .draw_title = draw_title,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};
