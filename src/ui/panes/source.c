/* The source file of the current function, with the weight of each line. */
#include "ui/panes/source.h"

#include "base/alloc.h"
#include "report/table/weight_table.h"
#include "symbols/names.h"
#include "ui/narrow.h"
#include "ui/panes/disassembly.h"
#include "ui/widgets/heat.h"
#include "ui/widgets/syntax.h"

enum { PAN_STEP = 8, PAN_LIMIT = 4000, TEXT_NEED = 36, ROOMY_TEXT = 72, NUMBERED_ROWS = 2 };

typedef struct {
    FunctionId function;
    uint32_t line;
    char *moved_to; /* where the user says that `moved_file` is; may be NULL */
    FileId moved_file;

    SourceListing listing;
    Neighbours neighbours;
    double peak;
    Error error;
} SourceWork;

typedef struct {
    FunctionId function;
    uint32_t line;
} CodeLine;

typedef struct {
    Job job;
    TableWidget view;
    CodeLine asked;
    bool keeps_cursor;      /* the next listing is of the same place */
    COLUMN(CodeLine) trail; /* of calls that were followed */
    bool has_shown_text;
    int lesser_rows; /* the most that it has needed without text */
    bool has_code;   /* the trace has samples, or slices that name a file */
    int pan;
    int height; /* as last drawn */
} SourcePane;

static void make_listing(void *argument, const CallTree *tree, const Progress *progress)
{
    SourceWork *work = argument;
    if (work->moved_to)
        symbols_locate_source(tree->profile->symbols, work->moved_file, work->moved_to,
                              &work->error);
    if (work->function == NO_ID || progress_cancelled(progress))
        return;
    work->listing = source_listing(tree, work->function);
    work->neighbours = neighbours_of(tree, &work->function, 1);
    const SourceListing *listing = &work->listing;
    work->peak = heat_peak(&listing->lines, listing->first_row, listing->last_row, tree->compared);
}

static void release_listing(void *argument)
{
    SourceWork *work = argument;
    source_listing_free(&work->listing);
    neighbours_free(&work->neighbours);
    free(work->moved_to);
}

static const SourceListing *listing_of(const SourcePane *state)
{
    const SourceWork *work = state->job.result;
    return work ? &work->listing : NULL;
}

static bool has_text(const SourceListing *listing)
{
    return listing && listing->text && !listing->text->problem;
}

/* In a function that mostly calls others, the heaviest call says more than its own hottest line. */
static size_t telling_row(const SourceWork *work, bool compared)
{
    const SourceListing *listing = &work->listing;
    if (!compared && work->neighbours.self->value >= work->neighbours.total->value / 2)
        return listing->hottest_row;
    for (size_t row = listing->first_row; row <= listing->last_row && work->peak > 0; row++)
        if (heat_of(&listing->lines, row, compared) >= work->peak)
            return row;
    return listing->hottest_row;
}

/* For the reason, and for the hottest line if its number is known. */
static int rows_without_text(const SourceListing *listing)
{
    if (listing->table && listing->table->row_count)
        return NUMBERED_ROWS;
    return listing->problem && strlen(listing->problem) > ROOMY_TEXT ? 2 : 1;
}

static void listing_done(Pane *pane, void *argument)
{
    SourcePane *state = pane->state;
    const SourceWork *work = argument;
    const SourceListing *listing = &work->listing;
    Scroll *scroll = &state->view.scroll;
    const bool had_rows = state->view.table && state->view.table->row_count;
    state->view.table = listing->table;
    state->view.fixed_order = state->view.is_listing = true;
    state->view.peak = MAX(work->peak, 1);
    state->view.need = TEXT_NEED;
    scroll->count = listing->table ? listing->table->row_count : 0;
    state->has_shown_text |= has_text(listing);
    state->lesser_rows = MAX(state->lesser_rows, rows_without_text(listing));
    if (work->error.message[0])
        browser_complain(pane->browser, "%s", work->error.message);
    if (state->keeps_cursor && had_rows && has_text(listing) && !work->moved_to)
        return;
    *scroll =
        (Scroll){ .count = scroll->count, .cursor = telling_row(work, state->job.tree->compared) };
    for (size_t row = 0; work->line && row < listing->lines.keys.count; row++)
        if (listing->lines.keys.at[row].line == work->line)
            scroll->cursor = row;
    state->keeps_cursor = false;
    state->pan = 0;
}

static void start(Pane *pane, SourceWork request)
{
    static const JobType LISTING = { sizeof(SourceWork), make_listing, listing_done,
                                     release_listing };
    SourcePane *state = pane->state;
    request.function = state->asked.function;
    request.line = state->asked.line;
    job_start(&state->job, pane, &LISTING, &request);
}

SourceCursor source_cursor(Browser *browser)
{
    const SourcePane *state = browser_pane(browser, &source_pane)->state;
    const SourceWork *work = state->job.result;
    const size_t row = table_widget_row(&state->view);
    if (row == NO_ID || job_pending(&state->job))
        return (SourceCursor){ 0 };
    return (SourceCursor){ work->listing.file, work->listing.lines.keys.at[row].line };
}

static uint32_t cursor_line(Pane *pane)
{
    const SourcePane *state = pane->state;
    return state->keeps_cursor ? source_cursor(pane->browser).line : 0;
}

void source_move_cursor(Browser *browser, SourceCursor line)
{
    SourcePane *state = browser_pane(browser, &source_pane)->state;
    const SourceListing *listing = listing_of(state);
    for (size_t row = 0; listing && listing->file == line.file && row < listing->lines.keys.count;
         row++) {
        if (listing->lines.keys.at[row].line == line.line) {
            scroll_jump(&state->view.scroll, row);
            state->keeps_cursor = true;
        }
    }
}

static bool has_code(const Trace *trace)
{
    bool found = trace_has_samples(trace) || !trace->slices.ts.count;
    for (size_t i = 0; !found && i < trace->locations.count; i++)
        found = trace->locations.at[i].file;
    return found;
}

static void update(Pane *pane, unsigned changes)
{
    SourcePane *state = pane->state;
    if (changes & CHANGED_PROFILE)
        state->has_code = has_code(pane->browser->profile->trace);
    const Current *current = &pane->browser->current;
    const SourceWork *shown = state->job.result;
    const bool same_name = shown && shown->function != NO_ID &&
                           text_equal(call_tree_function(state->job.tree, shown->function).name,
                                      buffer_text(&current->name));
    const bool moved =
        current->function != state->asked.function || current->line != state->asked.line;
    if (!same_name || current->line != state->asked.line)
        state->keeps_cursor = false;
    if (changes & CHANGED_TREE || pane->browser->screen != SCREEN_SOURCE)
        state->trail.count = 0;
    state->asked = (CodeLine){ current->function, current->line };
    if (moved || changes & CHANGED_TREE)
        start(pane, (SourceWork){ 0 });
}

static void close_source(Pane *pane)
{
    SourcePane *state = pane->state;
    table_widget_free(&state->view);
    column_free(&state->trail);
    job_free(&state->job);
}

bool source_needs_room(Browser *browser)
{
    const SourcePane *state = browser_pane(browser, &source_pane)->state;
    return state->has_shown_text;
}

/* Until there has been text to list, it leaves the room to others. */
static int rows(Pane *pane)
{
    const SourcePane *state = pane->state;
    const bool is_main = pane->browser->screen == SCREEN_SOURCE;
    if (is_main ? disassembly_replaces_source(pane->browser) : !state->has_code)
        return PANE_ABSENT;
    return is_main || state->has_shown_text ? PANE_FLEXIBLE : MAX(state->lesser_rows, 1);
}

static void draw_title(Pane *pane, Surface rest)
{
    const SourcePane *state = pane->state;
    const SourceWork *work = state->job.result;
    if (!work || work->function == NO_ID)
        return;
    Buffer name = { 0 };
    int x = 0;
    if (work->listing.path.size)
        x = surface_print(rest, x, 0, PLAIN, " %.*s ",
                          TEXT_ARG(text_base_name(work->listing.path)));
    name_shorten(&name, call_tree_function(state->job.tree, work->function).name,
                 (size_t)MAX(rest.width - x - 3, 1), "…");
    surface_print(rest, x, 0, surface_style(rest, ROLE_STRONG), " %s ", buffer_string(&name));
    buffer_free(&name);
}

/* A function that fits is shown whole; otherwise the cursor is in the middle. */
static void frame_function(Scroll *scroll, const SourceListing *listing, size_t height)
{
    const bool fits = listing->last_row - listing->first_row < height &&
                      scroll->cursor >= listing->first_row && scroll->cursor <= listing->last_row;
    const size_t middle = fits ? (listing->first_row + listing->last_row + 1) / 2 : scroll->cursor;
    scroll->top = middle - MIN(middle, height / 2);
    scroll->height = (int)height;
}

/* Where room is short, indentation gets half of it. */
static void draw_text(Syntax *syntax, Surface field, int pan, Text line)
{
    const int saved = field.width < ROOMY_TEXT ? syntax_indentation(line) / 2 : 0;
    syntax_draw(syntax, field, -pan - saved, line);
}

static void draw_lines(Pane *pane, Surface surface)
{
    SourcePane *state = pane->state;
    TableWidget *view = &state->view;
    const SourceWork *work = state->job.result;
    const SourceListing *listing = &work->listing;
    const size_t text_column = view->table->columns.count - 1;
    if (!view->scroll.height || surface.height != state->height)
        frame_function(&view->scroll, listing, (size_t)MAX(surface.height - 1, 1));
    state->height = surface.height;
    const Surface body = table_widget_begin_until(view, surface, text_column);
    const int x = table_widget_column_x(view, text_column);
    const size_t line_count = has_text(listing) ? listing->text->line_count : 0;
    size_t row = view->scroll.top;
    Syntax syntax =
        syntax_at(listing->path, line_count ? listing->text->lines : NULL, MIN(row, line_count));
    for (int y = 0; y < body.height && row < view->scroll.count; y++, row++) {
        const Surface line = surface_part(body, 0, y, body.width, 1);
        table_widget_draw_cells(view, line, row, text_column);
        if (row < line_count)
            draw_text(&syntax, surface_part(line, x, 0, line.width, 1), state->pan,
                      listing->text->lines[row]);
        table_widget_finish_row(view, pane, line, row);
    }
}

static void draw(Pane *pane, Surface surface)
{
    const SourcePane *state = pane->state;
    const SourceListing *listing = listing_of(state);
    if (!listing)
        return;
    const char *remark = listing->problem ? listing->problem
                         : listing->text  ? listing->text->warning
                                          : NULL;
    if (!listing->table || !listing->table->row_count) {
        surface_notice(surface, "%s", remark ? remark : "The cursor is on no function.");
        return;
    }
    Buffer text = { 0 }, key = { 0 };
    keymap_describe(&pane->browser->config.keymap, ACTION_LOCATE, 1, &key);
    buffer_add(&text, text_of(remark));
    if (listing->problem)
        buffer_printf(&text, " (%s locates it)", buffer_string(&key));
    if (listing->problem &&
        surface_wrapped_rows(buffer_text(&text), surface.width - 2) > surface.height / 2) {
        buffer_cut(&text, 0);
        buffer_printf(&text, "No text for %.*s (%s locates it)",
                      TEXT_ARG(text_base_name(listing->path)), buffer_string(&key));
    }
    buffer_free(&key);
    const int y = surface_wrap(surface_part(surface, 1, 0, surface.width - 2, surface.height / 2),
                               0, surface_style(surface, ROLE_WARNING), buffer_text(&text));
    draw_lines(pane, surface_part(surface, 0, y, surface.width, surface.height));
    buffer_free(&text);
}

static void location_entered(Pane *pane, Reply reply)
{
    const SourceListing *listing = listing_of(pane->state);
    Buffer path = { 0 };
    browser_expand_path(reply.text, &path);
    if (path.count && listing->file)
        start(pane, (SourceWork){ .moved_to = alloc_string(path.at), .moved_file = listing->file });
    buffer_free(&path);
}

static Text last_scope(Text name)
{
    name = name_without_signature(name);
    name = text_head(name, text_find_char(name, '<'));
    const size_t colon = text_find_last(name, ':');
    return colon == TEXT_NOT_FOUND ? name : text_from(name, colon + 1);
}

/* The heaviest callee that the line names, or NO_ID. */
static FunctionId callee_named(const Tally *callees, Text line)
{
    size_t best = NO_ID;
    for (size_t i = 0; i < callees->keys.count; i++) {
        const Text name = last_scope(callees->keys.at[i].name);
        if (name.size && line.size && memmem(line.at, line.size, name.at, name.size) &&
            (best == NO_ID || tally_total(callees, i)->value > tally_total(callees, best)->value))
            best = i;
    }
    return best == NO_ID ? NO_ID : callees->keys.at[best].function;
}

static void follow_call(Pane *pane, size_t row)
{
    SourcePane *state = pane->state;
    const SourceWork *work = state->job.result;
    const SourceListing *listing = &work->listing;
    const TallyKey *key = &listing->lines.keys.at[row];
    const bool readable = has_text(listing) && row < listing->text->line_count;
    const FunctionId callee =
        readable ? callee_named(&work->neighbours.callees, listing->text->lines[row]) : NO_ID;
    const bool in_other = key->function != work->function && key->function != NO_ID &&
                          tally_total(&listing->lines, row)->count;
    if (pane->browser->screen != SCREEN_SOURCE) {
        browser_show_source(pane->browser, in_other ? key->function : work->function, key->line);
    } else if (in_other || callee != NO_ID) {
        column_push(&state->trail, (CodeLine){ work->function, key->line });
        browser_set_function(pane->browser, in_other ? key->function : callee,
                             in_other ? key->line : 0);
    } else {
        browser_say(pane->browser, "This line names no function that it was seen to call");
    }
}

static bool act_on_line(Pane *pane, Action action, size_t row)
{
    SourcePane *state = pane->state;
    const SourceWork *work = state->job.result;
    const SourceListing *listing = &work->listing;
    const FunctionId owner = listing->lines.keys.at[row].function;
    Subject subject = subject_of_function(state->job.tree, owner == NO_ID ? work->function : owner);
    subject.file = listing->path;
    subject.line = listing->lines.keys.at[row].line;
    switch (action) {
    case ACTION_LEFT: state->pan = MAX(state->pan - PAN_STEP, 0); return true;
    case ACTION_RIGHT: state->pan = MIN(state->pan + PAN_STEP, PAN_LIMIT); return true;
    case ACTION_LOCATE:
        browser_ask(pane, (Question){ "The file, or its directory, is now at: ", location_entered,
                                      .is_path = true });
        return true;
    case ACTION_EDIT:
        if (has_text(listing) && listing->text->path[0])
            browser_edit(pane->browser, listing->text->path, subject.line);
        else
            browser_complain(pane->browser, "This source file is not on this machine");
        return true;
    case ACTION_ENTER:
        if (browser_has_preview(pane->browser) || state->job.tree != pane->browser->tree)
            return false;
        follow_call(pane, row);
        return true;
    default:
        return heat_jump(&state->view.scroll, pane->browser, action, &listing->lines, work->peak,
                         state->job.tree->compared) ||
               table_widget_act(&state->view, pane, action) ||
               narrow_act(pane->browser, action, &subject);
    }
}

static bool act(Pane *pane, Action action)
{
    SourcePane *state = pane->state;
    const size_t row = table_widget_row(&state->view);
    if (action == ACTION_DISASSEMBLY) {
        disassembly_cycle(pane->browser);
        return true;
    }
    if (action == ACTION_BACK && state->trail.count && pane->browser->screen == SCREEN_SOURCE) {
        const CodeLine line = state->trail.at[--state->trail.count];
        browser_set_function(pane->browser, line.function, line.line);
        return true;
    }
    if (row == NO_ID && (action == ACTION_EDIT || action == ACTION_LOCATE)) {
        browser_complain(pane->browser, "No source file is known for this function");
        return true;
    }
    const bool taken = row != NO_ID && act_on_line(pane, action, row);
    state->keeps_cursor |= table_widget_row(&state->view) != row;
    return taken;
}

static bool mouse(Pane *pane, Mouse event)
{
    SourcePane *state = pane->state;
    const bool taken = table_widget_mouse(&state->view, event);
    state->keeps_cursor |= taken;
    return taken;
}

const PaneType source_pane = {
    .name = "Source",
    .help =
        "The current function's file. Self is spent on the line itself; Total adds what the line "
        "calls. Bars compare the totals in sight.",
    .actions =
        (const PaneAction[]){
            { ACTION_NEXT_HOT, "hot", .shared = true },
            { ACTION_PREVIOUS_HOT, .shared = true },
            { ACTION_DISASSEMBLY, "disassembly", .shared = true, .everywhere = true },
            { ACTION_EDIT, "edit", .shared = true },
            { ACTION_LOCATE, .shared = true },
            { ACTION_ENTER, "follow", .help = "follow the call on this line; going back returns" },
            { ACTION_FILTER_MENU, "filter", .help = "filter by this line, file or function" },
            { ACTION_LEFT, .help = "scroll left" },
            { ACTION_RIGHT, .help = "scroll right" },
            { 0 },
        },
    .state_size = sizeof(SourcePane),
    .update = update,
    .close = close_source,
    .rows = rows,
    .draw_title = draw_title,
    .draw = draw,
    .cursor_line = cursor_line,
    .act = act,
    .mouse = mouse,
};
