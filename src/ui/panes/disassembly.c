/* The instructions of the current function, with the weight of each. Its cursor and that of the
 * source follow each other. */
#include "ui/panes/disassembly.h"

#include "base/alloc.h"
#include "report/views/disasm.h"
#include "symbols/names.h"
#include "ui/narrow.h"
#include "ui/panes/source.h"
#include "ui/widgets/heat.h"

enum { PAN_STEP = 8, PAN_LIMIT = 4000 };

typedef enum { MODE_OFF, MODE_BESIDE, MODE_INTERLEAVED } Mode;

/* An instruction, by what stays the same from one listing to the next. */
typedef struct {
    FunctionId function;
    uint64_t address; /* 0 for the hottest */
} CodeAddress;

typedef struct {
    CodeAddress place;
    bool interleaved;
    DisasmListing *listing;
    double peak;
} CodeWork;

typedef struct {
    Job job;
    TableWidget view;
    Mode mode;
    bool is_stale;             /* the listing is not that of the current function and tree */
    COLUMN(CodeAddress) trail; /* of calls and jumps that were followed */
    SourceCursor line;         /* where the source's cursor was last seen */
    bool leads;                /* the source's cursor is yet to be brought to this one */
    int pan;
} CodePane;

/* ---- The listing ---- */

static void make_listing(void *argument, const CallTree *tree, const Progress *progress)
{
    CodeWork *work = argument;
    if (work->place.function == NO_ID || progress_cancelled(progress))
        return;
    const DisasmStyle style = { .labelled = true, .interleaved = work->interleaved };
    work->listing = disasm_listing(tree, work->place.function, style);
    work->peak = heat_peak(&work->listing->code.weights, 0, SIZE_MAX, false);
}

static void release_listing(void *argument)
{
    const CodeWork *work = argument;
    if (work->listing)
        table_free(work->listing->table);
}

/* NULL unless there are instructions to show. */
static const DisasmListing *listing_of(const CodePane *state)
{
    const CodeWork *work = state->job.result;
    return work && work->listing && !work->listing->problem ? work->listing : NULL;
}

/* The instruction under the cursor, or the one that follows a heading. */
static uint32_t cursor_index(const CodePane *state)
{
    return listing_of(state)->rows.at[table_widget_row(&state->view)].instruction;
}

static const Instruction *cursor_instruction(const CodePane *state)
{
    return &listing_of(state)->code.code.instructions.at[cursor_index(state)];
}

static CodeAddress cursor_place(const CodePane *state)
{
    const CodeWork *work = state->job.result;
    return (CodeAddress){ work->place.function, cursor_instruction(state)->address };
}

static void go_to_instruction(CodePane *state, size_t index)
{
    scroll_jump(&state->view.scroll, listing_of(state)->row_of.at[index]);
}

static void go_to_address(CodePane *state, uint64_t address)
{
    const Disassembly *code = &listing_of(state)->code.code;
    for (size_t i = 0; i < code->instructions.count; i++) {
        if (code->instructions.at[i].address == address) {
            go_to_instruction(state, i);
            state->leads = true;
        }
    }
}

static void listing_done(Pane *pane, void *argument)
{
    CodePane *state = pane->state;
    const CodeWork *work = argument;
    const DisasmListing *listing = listing_of(state);
    table_widget_free(&state->view);
    state->line = (SourceCursor){ 0 };
    state->leads = false;
    state->pan = 0;
    if (!listing)
        return;
    state->view = (TableWidget){ listing->table,
                                 { .count = listing->rows.count },
                                 .fixed_order = true,
                                 .is_listing = true,
                                 .peak = MAX(work->peak, 1) };
    go_to_instruction(state, listing->code.hottest);
    go_to_address(state, work->place.address);
}

static void start(Pane *pane, CodeAddress place)
{
    static const JobType LISTING = { sizeof(CodeWork), make_listing, listing_done,
                                     release_listing };
    CodePane *state = pane->state;
    const CodeWork request = { place, .interleaved = state->mode == MODE_INTERLEAVED };
    state->is_stale = false;
    job_start(&state->job, pane, &LISTING, &request);
}

/* The cursor stays on its instruction if the function is the same. */
static void restart(Pane *pane)
{
    const CodePane *state = pane->state;
    const Current *current = &pane->browser->current;
    CodeAddress place = { .function = current->function };
    if (listing_of(state) && !state->is_stale) {
        const CodeAddress shown = cursor_place(state);
        const Text name = call_tree_function(state->job.tree, shown.function).name;
        place.address = text_equal(name, buffer_text(&current->name)) ? shown.address : 0;
    }
    start(pane, place);
}

static void update(Pane *pane, unsigned changes)
{
    CodePane *state = pane->state;
    if (!(changes & (CHANGED_TREE | CHANGED_FUNCTION)))
        return;
    state->trail.count = 0;
    state->is_stale |= !(changes & CHANGED_TREE);
    if (state->mode != MODE_OFF && pane->browser->screen == SCREEN_SOURCE)
        restart(pane);
    else
        state->is_stale = true;
}

static void close_pane(Pane *pane)
{
    CodePane *state = pane->state;
    table_widget_free(&state->view);
    column_free(&state->trail);
    job_free(&state->job);
}

/* ---- Sharing the screen with the source ---- */

static bool lacks_lines(const CodePane *state)
{
    return listing_of(state) && !listing_of(state)->has_lines;
}

void disassembly_cycle(Browser *browser)
{
    const bool was_elsewhere = browser->screen != SCREEN_SOURCE;
    browser_show(browser, SCREEN_SOURCE);
    Pane *pane = browser_pane(browser, &disassembly_pane);
    CodePane *state = pane->state;
    const bool can_interleave = listing_of(state) ? !lacks_lines(state) : job_pending(&state->job);
    if (state->mode == MODE_OFF) {
        state->mode = MODE_BESIDE;
        state->is_stale = true;
    } else if (!was_elsewhere) {
        state->mode = state->mode == MODE_BESIDE && can_interleave ? MODE_INTERLEAVED : MODE_OFF;
    }
    if (state->mode != MODE_OFF)
        restart(pane);
    browser_focus(browser, state->mode == MODE_OFF ? &source_pane : &disassembly_pane);
}

bool disassembly_replaces_source(Browser *browser)
{
    const CodePane *state = browser_pane(browser, &disassembly_pane)->state;
    return state->mode == MODE_BESIDE ? lacks_lines(state)
                                      : state->mode == MODE_INTERLEAVED && listing_of(state);
}

static bool is_from_line(const Instruction *instruction, SourceCursor place)
{
    return place.line &&
           ((instruction->own_file == place.file && instruction->own_line == place.line) ||
            (instruction->file == place.file && instruction->line == place.line));
}

static void go_to_line(CodePane *state, SourceCursor place)
{
    const AnnotatedCode *code = &listing_of(state)->code;
    size_t best = NO_ID;
    for (size_t i = 0; i < code->code.instructions.count; i++)
        if (is_from_line(&code->code.instructions.at[i], place) &&
            (best == NO_ID ||
             heat_of(&code->weights, i, false) > heat_of(&code->weights, best, false)))
            best = i;
    if (best != NO_ID)
        go_to_instruction(state, best);
}

/* Whichever cursor moved last takes the other one along. */
static void align_cursors(Pane *pane)
{
    CodePane *state = pane->state;
    const SourceCursor place = source_cursor(pane->browser);
    if (!listing_of(state) || !place.line || job_pending(&state->job))
        return;
    const Instruction *instruction = cursor_instruction(state);
    if (state->leads)
        source_move_cursor(pane->browser,
                           (SourceCursor){ instruction->own_file, instruction->own_line });
    else if (place.line != state->line.line && !is_from_line(instruction, place))
        go_to_line(state, place);
    state->line = source_cursor(pane->browser);
    state->leads = false;
}

/* This is asked before any pane is drawn, and only on the Source screen: the time to catch up. */
static int rows(Pane *pane)
{
    const CodePane *state = pane->state;
    if (state->mode == MODE_OFF)
        return PANE_ABSENT;
    if (state->is_stale)
        restart(pane);
    align_cursors(pane);
    return state->job.result && !listing_of(state) ? 2 : PANE_FLEXIBLE;
}

/* ---- Drawing ---- */

static void draw_title(Pane *pane, Surface rest)
{
    const CodePane *state = pane->state;
    const CodeWork *work = state->job.result;
    if (!work || work->place.function == NO_ID)
        return;
    const FunctionInfo info = call_tree_function(state->job.tree, work->place.function);
    const Text remark = lacks_lines(state) ? TEXT(" no source lines ") : TEXT("");
    Buffer name = { 0 };
    int x =
        info.object.size ? surface_print(rest, 0, 0, PLAIN, " %.*s ", TEXT_ARG(info.object)) : 0;
    name_shorten(&name, info.name, (size_t)MAX(rest.width - x - 3 - (int)remark.size, 1), "…");
    x = surface_print(rest, x, 0, surface_style(rest, ROLE_STRONG), " %s ", buffer_string(&name));
    surface_text(rest, x, 0, surface_style(rest, ROLE_FAINT), remark);
    buffer_free(&name);
}

static void draw_text(Surface field, int x, const DisasmRow *row, const Instruction *instruction)
{
    Text text = text_from(row->shown, row->text_at);
    x = surface_text(field, x, 0, surface_style(field, ROLE_GRAPH),
                     text_head(row->shown, row->text_at));
    if (row->kind != DISASM_INSTRUCTION) {
        surface_text(field, x, 0,
                     surface_style(field, row->kind == DISASM_LABEL ? ROLE_STRONG : ROLE_COMMENT),
                     text);
        return;
    }
    const Text plain = text_head(text, text_find(text, " <"));
    const Role role = instruction->flow == CONTROL_PLAIN ? ROLE_TEXT : ROLE_KEYWORD;
    x = surface_text(field, x, 0, surface_style(field, role), plain);
    surface_text(field, x, 0, surface_style(field, ROLE_TYPE), text_from(text, plain.size));
}

static void draw_row(Pane *pane, Surface line, size_t position)
{
    const CodePane *state = pane->state;
    const CodeWork *work = state->job.result;
    const TableWidget *view = &state->view;
    const AnnotatedCode *code = &work->listing->code;
    const DisasmRow *row = &work->listing->rows.at[position];
    const Instruction *instruction = &code->code.instructions.at[row->instruction];
    const size_t column = work->listing->shown_column;
    const bool is_instruction = row->kind == DISASM_INSTRUCTION;
    const Surface field = surface_part(line, table_widget_column_x(view, column), 0, line.width, 1);
    table_widget_draw_cells(view, line, position, column);
    draw_text(field, -state->pan, row, instruction);
    if (is_instruction && state->mode == MODE_BESIDE && is_from_line(instruction, state->line))
        surface_put(line, 0, 0, surface_style(line, ROLE_HIGHLIGHT), U'▎');
    if (is_instruction && code->targets.at[cursor_index(state)] == row->instruction)
        surface_tint(line, 1, 0, line.width, surface_style(line, ROLE_KEY));
    table_widget_finish_row(view, pane, line, position);
}

static void draw(Pane *pane, Surface surface)
{
    CodePane *state = pane->state;
    const CodeWork *work = state->job.result;
    TableWidget *view = &state->view;
    if (!listing_of(state)) {
        if (work)
            surface_notice(surface, "%s",
                           work->listing ? work->listing->problem
                                         : "The cursor is on no function.");
        return;
    }
    const int top =
        surface_wrap(surface_part(surface, 1, 0, surface.width - 2, surface.height / 2), 0,
                     surface_style(surface, ROLE_WARNING), text_of(work->listing->warning));
    surface = surface_part(surface, 0, top, surface.width, surface.height);
    const Surface body = table_widget_begin_until(view, surface, work->listing->shown_column);
    size_t position = view->scroll.top;
    for (int y = 0; y < body.height && position < view->scroll.count; y++, position++)
        draw_row(pane, surface_part(body, 0, y, body.width, 1), position);
}

/* ---- Keys ---- */

static void go_to_place(Pane *pane, CodeAddress place)
{
    CodePane *state = pane->state;
    if (place.function == pane->browser->current.function && listing_of(state) &&
        !job_pending(&state->job)) {
        go_to_address(state, place.address);
        return;
    }
    /* Hearing of the change ends the trail, as it must when another pane makes it. */
    const size_t depth = state->trail.count;
    browser_set_function(pane->browser, place.function, 0);
    browser_pane(pane->browser, &disassembly_pane);
    state->trail.count = depth;
    start(pane, place);
}

static void follow(Pane *pane)
{
    CodePane *state = pane->state;
    const AnnotatedCode *code = &listing_of(state)->code;
    const Instruction *instruction = cursor_instruction(state);
    const CodeAddress here = cursor_place(state);
    const FunctionId callee = code->callees.at[cursor_index(state)].function;
    if (code->targets.at[cursor_index(state)] != NO_ID) {
        column_push(&state->trail, here);
        go_to_place(pane, (CodeAddress){ here.function, instruction->target });
    } else if (callee != NO_ID) {
        column_push(&state->trail, here);
        go_to_place(pane, (CodeAddress){ .function = callee });
    } else if (instruction->flow == CONTROL_CALL || instruction->flow == CONTROL_JUMP) {
        browser_say(pane->browser, "No selected sample shows where this leads");
    } else {
        browser_say(pane->browser, "This is no call or jump");
    }
}

static bool jump_to_hot(Pane *pane, Action action)
{
    CodePane *state = pane->state;
    const CodeWork *work = state->job.result;
    const Tally *weights = &work->listing->code.weights;
    Scroll among = { .count = weights->keys.count, .cursor = cursor_index(state) };
    if (!heat_jump(&among, pane->browser, action, weights, work->peak, false))
        return false;
    go_to_instruction(state, among.cursor);
    return true;
}

static bool act_on_instruction(Pane *pane, Action action)
{
    CodePane *state = pane->state;
    const Instruction *instruction = cursor_instruction(state);
    Subject subject = subject_of_function(state->job.tree, cursor_place(state).function);
    subject.file = symbols_file_path(state->job.tree->profile->symbols, instruction->file);
    subject.line = instruction->line;
    subject.has_address = true;
    subject.address = instruction->recorded;
    switch (action) {
    case ACTION_LEFT: state->pan = MAX(state->pan - PAN_STEP, 0); return true;
    case ACTION_RIGHT: state->pan = MIN(state->pan + PAN_STEP, PAN_LIMIT); return true;
    case ACTION_ENTER:
        if (browser_has_preview(pane->browser) || state->job.tree != pane->browser->tree)
            return false;
        if (!job_pending(&state->job))
            follow(pane);
        return true;
    default:
        return jump_to_hot(pane, action) || table_widget_act(&state->view, pane, action) ||
               narrow_act(pane->browser, action, &subject);
    }
}

static bool act(Pane *pane, Action action)
{
    CodePane *state = pane->state;
    if (action == ACTION_BACK && state->trail.count) {
        go_to_place(pane, state->trail.at[--state->trail.count]);
        return true;
    }
    const size_t row = table_widget_row(&state->view);
    const bool taken = listing_of(state) && act_on_instruction(pane, action);
    state->leads |= table_widget_row(&state->view) != row;
    return taken;
}

static bool mouse(Pane *pane, Mouse event)
{
    CodePane *state = pane->state;
    const bool taken = table_widget_mouse(&state->view, event);
    state->leads |= taken;
    return taken;
}

const PaneType disassembly_pane = {
    .name = "Disassembly",
    .help = "The current function's instructions. A call has its callee's weight in its Total. A "
            "sample often lands just after the instruction that was slow. A stripe marks those of "
            "the source's current line.",
    .actions =
        (const PaneAction[]){
            { ACTION_NEXT_HOT, "hot", .help = "next hot instruction" },
            { ACTION_PREVIOUS_HOT, .help = "previous hot instruction" },
            { ACTION_ENTER, "follow", .help = "follow this call or jump; going back returns" },
            { ACTION_FILTER_MENU, "filter",
              .help = "filter by this instruction, line or function" },
            { ACTION_LEFT, .help = "scroll left" },
            { ACTION_RIGHT, .help = "scroll right" },
            { 0 },
        },
    .state_size = sizeof(CodePane),
    .update = update,
    .close = close_pane,
    .rows = rows,
    .draw_title = draw_title,
    .draw = draw,
    .act = act,
    .mouse = mouse,
};
