/* The SQL console: an editor above, the rows below. The keys go to one or the other. */
#include "base/alloc.h"
#include "model/units.h"
#include "sql/front/library.h"
#include "sql/locate.h"
#include "sql/output.h"
#include "sql/parse/assist.h"
#include "ui/panes/sql/directory.h"
#include "ui/panes/sql/grid.h"
#include "ui/panes/sql/history.h"
#include "ui/panes/sql/runner.h"
#include "ui/panes/sql/text.h"
#include "ui/ui.h"

/* While the rows have the keys, these begin the next statement. */
#define FIRST_LETTERS "sSwWcCiIdDep"

enum { PROMPT_WIDTH = 3, LEAST_EDITOR_ROWS = 2, MOST_ERROR_ROWS = 4, LIST_NOTE_ROWS = 5 };
enum { MICROSECOND = 1000 };

typedef enum { LISTS_NOTHING, LISTS_TABLES, LISTS_MODULES, LISTS_ITEMS } Listed;

typedef struct {
    LineEditor editor;
    SqlHistory history;
    SqlRunner runner;
    SqlGrid grid;
    Buffer choices; /* what the last key, if it was Tab, could not choose among */
    Buffer scripts; /* that have run, for the names that they define */
    SqlListing listing;
    bool in_rows;
    Listed listed; /* in place of the answer to the editor's text */
    bool edited;   /* since the query began */
    bool was_drawn;
    int grid_top; /* as last drawn */
} Console;

static size_t fault_of(const Console *console)
{
    const bool shown = console->runner.state == RUN_FAILED && !console->edited;
    return shown ? console->runner.failure.offset : TEXT_NOT_FOUND;
}

/* Anew each time, since the user may be writing a module. */
static void read_listing(Pane *pane)
{
    Console *console = pane->state;
    PathList folders = { 0 };
    Error ignored;
    sql_library_find_folders(pane->browser->options->flags, &folders, &ignored);
    sql_listing_free(&console->listing);
    sql_listing_add_modules(&console->listing, &folders);
    path_list_free(&folders);
}

static void answered(Pane *pane)
{
    Console *console = pane->state;
    if (sql_directory_needs_listing(&console->runner.rows))
        read_listing(pane);
    console->grid = (SqlGrid){ 0 };
    if (fault_of(console) != TEXT_NOT_FOUND)
        console->editor.caret = MIN(fault_of(console), console->editor.text.count);
    else if (!console->edited)
        console->in_rows = true;
}

static void run(Console *console)
{
    const Text sql = buffer_text(&console->editor.text);
    sql_history_add(&console->history, text_trim(sql));
    buffer_printf(&console->scripts, "%.*s\n;", TEXT_ARG(sql));
    console->edited = false;
    console->listed = LISTS_NOTHING;
    sql_runner_start(&console->runner, sql);
}

static void list(Console *console, Listed listed, Text sql)
{
    console->edited = true;
    console->listed = listed;
    sql_runner_start(&console->runner, sql);
}

static void start_afresh(Console *console)
{
    line_editor_set(&console->editor, TEXT(""));
    console->history.position = console->history.entries.count;
    console->in_rows = false;
    console->edited = true;
}

static void update(Pane *pane, unsigned changes)
{
    Console *console = pane->state;
    if (!console->runner.pane) {
        console->runner = (SqlRunner){ .pane = pane, .answered = answered };
        sql_history_load(&console->history);
    } else if (changes & CHANGED_PROFILE) {
        sql_runner_disconnect(&console->runner);
        buffer_cut(&console->scripts, 0);
    }
}

static void close_console(Pane *pane)
{
    Console *console = pane->state;
    sql_runner_free(&console->runner);
    sql_history_free(&console->history);
    line_editor_free(&console->editor);
    buffer_free(&console->choices);
    buffer_free(&console->scripts);
    sql_listing_free(&console->listing);
}

/* ---- Drawing ---- */

static void describe_run(const Console *console, Buffer *text)
{
    const SqlRunner *runner = &console->runner;
    const Figure count = units_count((int64_t)runner->rows.count);
    static const char *const TITLES[] = {
        [LISTS_TABLES] = "Tables", [LISTS_MODULES] = "Modules", [LISTS_ITEMS] = "In the module"
    };
    if (runner->state == RUN_FAILED)
        buffer_add(text, TEXT("Error"));
    else if (console->listed)
        buffer_add(text, text_of(TITLES[console->listed]));
    else if (runner->state == RUN_FULL)
        buffer_printf(text, "%s rows: no more fit in --memory", count.text);
    else if (runner->state == RUN_STOPPED && runner->rows.count)
        buffer_printf(text, "Stopped after %s row%s", count.text,
                      runner->rows.count == 1 ? "" : "s");
    else if (runner->state == RUN_STOPPED)
        buffer_add(text, TEXT("Stopped"));
    else if (runner->state == RUN_WORKING && runner->elapsed == 0)
        buffer_add(text, TEXT("Running"));
    else if (runner->state != RUN_DONE)
        buffer_printf(text, "%s rows so far", count.text);
    else if (runner->rows.columns.count == 0)
        buffer_printf(text, "Done in %s", units_duration(runner->elapsed).text);
    else
        buffer_printf(text, "%s row%s in %s", count.text, runner->rows.count == 1 ? "" : "s",
                      units_duration(runner->elapsed).text);
}

static const char *hints(const Console *console)
{
    if (console->runner.state == RUN_WORKING && !console->listed)
        return "C-c stop";
    if (console->listed == LISTS_TABLES)
        return console->in_rows ? "Enter show  Tab edit  : new query  C-t modules"
                                : "Enter run  Tab complete  Up history  C-t modules  Esc back";
    if (console->listed && console->in_rows)
        return console->listed == LISTS_MODULES ? "Enter show  Tab edit  : new query  C-t tables"
                                                : "Enter use  Tab edit  : new query  C-t modules";
    if (console->in_rows)
        return "Enter go there  Tab edit  : new query  C-t tables";
    return "Enter run  C-n new line  Tab complete  Up history  Esc back";
}

static void draw_divider(const Console *console, Surface row)
{
    surface_fill(row, 0, 0, row.width, surface_style(row, ROLE_BORDER), U'─');
    Buffer state = { 0 };
    describe_run(console, &state);
    const int x =
        surface_print(row, 1, 0, surface_style(row, ROLE_TITLE), " %s ", buffer_string(&state));
    buffer_free(&state);
    const int start = row.width - (int)strlen(hints(console)) - 3;
    if (start > x)
        surface_print(row, start, 0, surface_style(row, ROLE_FAINT), " %s ", hints(console));
}

/* What the cursor's row leaves unsaid: all of a table's columns, or times as people read them. */
static void describe_row(const Console *console, const Trace *trace, Buffer *note)
{
    const SqlRows *rows = &console->runner.rows;
    const size_t row = console->grid.scroll.cursor;
    if (row >= rows->count)
        return;
    const int64_t ts = sql_row_number(rows, row, "ts"), dur = sql_row_number(rows, row, "dur");
    sql_directory_describe(&console->listing, rows, row, note);
    if (ts >= trace->facts.start && ts <= trace->facts.end)
        buffer_printf(note, "at %s  ", units_time(ts - trace->facts.start, MICROSECOND).text);
    if (dur != NO_NUMBER)
        buffer_printf(note, "%s", dur == UNFINISHED ? "did not end" : units_duration(dur).text);
}

/* Draws it at the bottom, and returns the surface above. */
static Surface draw_note(const Pane *pane, Surface surface)
{
    const Console *console = pane->state;
    Buffer note = { 0 };
    describe_row(console, pane->browser->profile->trace, &note);
    const int wanted = !note.count || !console->in_rows ? 0 : console->listed ? LIST_NOTE_ROWS : 1;
    int top = surface.height - MIN(wanted, surface.height / 3);
    /* A short list leaves the note more room. */
    if (wanted && console->listed)
        top = (int)MIN((size_t)top, console->runner.rows.count + 2);
    surface_wrap(surface_part(surface, 1, top, surface.width - 2, surface.height), 0,
                 surface_style(surface, ROLE_FAINT), buffer_text(&note));
    buffer_free(&note);
    return surface_part(surface, 0, 0, surface.width, top);
}

/* A place in the editor's text is marked there. Returns the number of rows. */
static int draw_failure(const SqlFailure *failure, Surface surface)
{
    Buffer text = { 0 };
    if (*failure->path)
        buffer_printf(&text, "%s line %zu: ", failure->path, failure->line);
    else if (failure->is_elsewhere)
        buffer_add(&text, TEXT("in an earlier query: "));
    buffer_add(&text, text_of(failure->error.message));
    int y = surface_wrap(surface_part(surface, 0, 0, surface.width, MOST_ERROR_ROWS), 0,
                         surface_style(surface, ROLE_HOT), buffer_text(&text));
    buffer_cut(&text, 0);
    if (failure->is_elsewhere)
        sql_output_place(failure, &text);
    for (Text rest = buffer_text(&text); rest.size;)
        surface_text(surface, 0, y++, surface_style(surface, ROLE_TEXT), text_split(&rest, '\n'));
    buffer_free(&text);
    return y;
}

static void draw(Pane *pane, Surface surface)
{
    Console *console = pane->state;
    SqlRunner *runner = &console->runner;
    if (!console->was_drawn)
        list(console, LISTS_TABLES, TEXT(LIST_TABLES));
    console->was_drawn = true;

    const int needed = sql_text_rows(&console->editor, surface.width - PROMPT_WIDTH);
    int y = MIN(MAX(needed, (int)LEAST_EDITOR_ROWS), MAX(1, surface.height / 2));
    surface_text(surface, 1, 0, surface_style(surface, console->in_rows ? ROLE_FAINT : ROLE_KEY),
                 TEXT("›"));
    sql_text_draw(&console->editor, surface_part(surface, PROMPT_WIDTH, 0, surface.width, y),
                  fault_of(console), !console->in_rows && pane_has_focus(pane));
    if (console->choices.count)
        y += surface_wrap(surface_part(surface, PROMPT_WIDTH, y, surface.width - PROMPT_WIDTH,
                                       (surface.height - y) / 2),
                          0, surface_style(surface, ROLE_KEY),
                          text_trim(buffer_text(&console->choices)));
    draw_divider(console, surface_part(surface, 0, y++, surface.width, 1));
    if (runner->state == RUN_FAILED)
        y += draw_failure(&runner->failure,
                          surface_part(surface, 1, y, surface.width - 2, surface.height));

    console->grid_top = y;
    const Style cursor =
        console->in_rows ? pane_cursor_style(pane) : surface_style(surface, ROLE_TEXT);
    sql_grid_draw(&console->grid, &runner->rows, pane->browser,
                  draw_note(pane, surface_part(surface, 0, y, surface.width, surface.height)),
                  cursor);
    sql_runner_reach(runner, console->grid.scroll.cursor);
}

/* ---- Editing ---- */

static void splice(LineEditor *editor, size_t start, size_t end, Text fresh)
{
    const Text sql = buffer_text(&editor->text);
    const size_t caret = editor->caret - end + start + fresh.size;
    Buffer text = { 0 };
    buffer_add(&text, text_head(sql, start));
    buffer_add(&text, fresh);
    buffer_add(&text, text_from(sql, end));
    line_editor_set(editor, buffer_text(&text));
    editor->caret = caret;
    buffer_free(&text);
}

/* A keyword goes on in capitals if it was begun in them, or follows a word in them. */
static void complete_keyword(LineEditor *editor, size_t start, Text word)
{
    Text before = text_head(buffer_text(&editor->text), editor->caret);
    const Text model = start < before.size
                           ? text_from(before, start)
                           : text_from(text_trim(before), text_trim(before).size - 1);
    const bool capitals = model.size && model.at[0] >= 'A' && model.at[0] <= 'Z';
    Buffer text = { 0 };
    for (size_t i = 0; i < word.size; i++)
        buffer_add_char(&text, capitals ? (char)(word.at[i] - 'a' + 'A') : word.at[i]);
    splice(editor, start, editor->caret, buffer_text(&text));
    buffer_free(&text);
}

/* A module's item brings its INCLUDE along, and shows what it takes and gives. */
static void complete_name(Console *console, size_t start, Text word)
{
    LineEditor *editor = &console->editor;
    splice(editor, start, editor->caret, word);
    const SqlListedItem *item = sql_listing_find(&console->listing, word);
    if (!item || sql_schema_find(word))
        return;
    sql_item_describe(item, &console->choices);
    if (!text_starts(text_from(buffer_text(&editor->text), editor->caret), item->opening))
        line_editor_insert(editor, text_of(item->opening));
    char *line = alloc_printf("INCLUDE PERFETTO MODULE %.*s;\n", TEXT_ARG(item->module));
    if (sql_item_needs_include(item) && !sql_includes(buffer_text(&editor->text), item->module))
        splice(editor, 0, 0, text_of(line));
    free(line);
}

/* As in a shell, Tab adds what is certain and lists the choices, so that typing can go on. With
 * nothing to complete, it moves to the rows. */
static void complete(Pane *pane)
{
    Console *console = pane->state;
    LineEditor *editor = &console->editor;
    read_listing(pane);
    sql_listing_add_script(&console->listing, buffer_text(&console->scripts));
    sql_listing_add_script(&console->listing, buffer_text(&editor->text));
    SqlCompletion completion =
        sql_complete(&console->listing, buffer_text(&editor->text), editor->caret);
    const Text *words = completion.words.at;
    if (completion.words.count == 0)
        console->in_rows = true;
    else if (completion.words.count == 1 && sql_is_keyword((SqlToken){ TOKEN_WORD, words[0] }))
        complete_keyword(editor, completion.start, words[0]);
    else if (completion.words.count == 1)
        complete_name(console, completion.start, words[0]);
    else if (completion.common > editor->caret - completion.start)
        splice(editor, completion.start, editor->caret, text_head(words[0], completion.common));
    for (size_t i = 0; completion.words.count > 1 && i < completion.words.count; i++)
        buffer_printf(&console->choices, "%.*s  ", TEXT_ARG(words[i]));
    column_free(&completion.words);
}

static void enter(Console *console)
{
    const Text sql = buffer_text(&console->editor.text);
    if (console->editor.caret == sql.size && sql_is_unfinished(sql) && !text_ends(sql, "\n"))
        line_editor_insert(&console->editor, TEXT("\n"));
    else if (text_trim(sql).size)
        run(console);
}

/* Down from the newest query moves to the rows. */
static bool recall(Console *console, Key key)
{
    const bool older = key == KEY_ARROW_UP;
    if (!older && key != KEY_ARROW_DOWN)
        return false;
    Text entry;
    if (sql_history_step(&console->history, older, text_trim(buffer_text(&console->editor.text)),
                         &entry))
        line_editor_set(&console->editor, entry);
    else if (!older)
        console->in_rows = true;
    return true;
}

static bool edit(Pane *pane, const Input *input)
{
    Console *console = pane->state;
    const Key key = input->kind == INPUT_KEY ? input->key : 0;
    const bool is_empty = console->editor.text.count == 0;
    if (key == KEY_RETURN) {
        enter(console);
        return true;
    }
    /* The caret is where the error put it, not where the user left it. */
    const bool clears = key == CONTROL('U') && fault_of(console) != TEXT_NOT_FOUND;
    if (clears || (key == CONTROL('C') && !is_empty && console->runner.state != RUN_WORKING))
        start_afresh(console);
    else if (key == CONTROL('N'))
        line_editor_insert(&console->editor, TEXT("\n"));
    else if (key == KEY_TAB)
        complete(pane);
    else if (key == KEY_PAGE_DOWN || key == KEY_BACK_TAB)
        console->in_rows = true;
    else if (!line_editor_input(&console->editor, input) && !recall(console, key))
        return false;
    console->edited = true;
    return true;
}

static bool take_input(Pane *pane, const Input *input)
{
    Console *console = pane->state;
    const Key key = input->kind == INPUT_KEY ? input->key : 0;
    buffer_cut(&console->choices, 0);
    if (key == CONTROL('T')) {
        if (console->listed == LISTS_TABLES || console->listed == LISTS_ITEMS)
            list(console, LISTS_MODULES, TEXT(LIST_MODULES));
        else
            list(console, LISTS_TABLES, TEXT(LIST_TABLES));
        return true;
    }
    const bool begins =
        input->kind == INPUT_PASTE || (key && key < 0x80 && strchr(FIRST_LETTERS, (int)key));
    if (begins && (console->in_rows || (!console->edited && console->runner.state == RUN_WORKING)))
        start_afresh(console);
    /* No statement begins with these, so they keep their usual meaning in an empty editor. */
    if (!console->editor.text.count && key && key < 0x80 && strchr("qQ?:1234567", (int)key))
        return false;
    return !console->in_rows && edit(pane, input);
}

/* ---- The rows ---- */

static bool go_to_code(Browser *browser, SqlCode code)
{
    const FunctionId function =
        code.function.size ? call_tree_find_function(browser->tree, code.function, TEXT(""))
                           : NO_ID;
    if (function == NO_ID)
        return false;
    if (code.line.type == SQL_INTEGER) {
        browser_show_source(browser, function, (uint32_t)code.line.integer);
    } else {
        browser_set_function(browser, function, 0);
        browser_show(browser, SCREEN_FUNCTIONS);
    }
    return true;
}

/* False if the row is of no list. */
static bool follow_list(Console *console, size_t row)
{
    Buffer sql = { 0 };
    const SqlLead lead = sql_directory_follow(&console->listing, &console->runner.rows, row, &sql);
    if (lead == LEADS_TO_LIST)
        list(console, LISTS_ITEMS, buffer_text(&sql));
    else if (lead)
        line_editor_set(&console->editor, buffer_text(&sql));
    if (lead == LEADS_TO_QUERY)
        run(console);
    if (lead == LEADS_TO_DRAFT) {
        sql_directory_describe(&console->listing, &console->runner.rows, row, &console->choices);
        console->editor.caret = sql.count - 1;
        console->in_rows = false;
        console->edited = true;
    }
    buffer_free(&sql);
    return lead;
}

static void go_to_row(Pane *pane)
{
    Console *console = pane->state;
    Browser *browser = pane->browser;
    const SqlRows *rows = &console->runner.rows;
    const size_t row = console->grid.scroll.cursor;
    if (row >= rows->count || follow_list(console, row))
        return;
    if (console->runner.is_stale) {
        browser_complain(browser, "the trace has changed since this query: run it again");
        return;
    }
    read_listing(pane);
    sql_listing_add_script(&console->listing, buffer_text(&console->scripts));
    const Place place = sql_locate(browser->profile, &console->listing, rows, row);
    if (place.kind && browser->profile->trace->facts.has_time)
        browser_show_place(browser, place);
    else if (!go_to_code(browser, sql_locate_code(rows, row)))
        browser_complain(browser, "this row names no event: select an id, ts, name or utid too");
}

static bool act(Pane *pane, Action action)
{
    Console *console = pane->state;
    if (action == ACTION_CANCEL && console->runner.state == RUN_WORKING)
        sql_runner_stop(&console->runner);
    else if (action == ACTION_SCREEN_SQL)
        start_afresh(console);
    else if (action == ACTION_NEXT_PANE || action == ACTION_PREVIOUS_PANE)
        console->in_rows = !console->in_rows;
    else if (action == ACTION_ENTER)
        go_to_row(pane);
    else
        return sql_grid_act(&console->grid, &console->runner.rows, pane->browser, action);
    return true;
}

static bool click(Pane *pane, Mouse mouse)
{
    Console *console = pane->state;
    if (mouse.kind != MOUSE_PRESS)
        return false;
    console->in_rows = mouse.y >= console->grid_top;
    if (mouse.y > console->grid_top)
        scroll_click(&console->grid.scroll, mouse.y - console->grid_top - 1);
    return true;
}

static const PaneAction actions[] = {
    { ACTION_ENTER, .help = "run the query; on a row, go to its event" },
    { ACTION_NEXT_PANE, .help = "complete a name; go between the query and its rows" },
    { ACTION_SCREEN_SQL, .help = "begin another query" },
    { ACTION_CANCEL, .help = "stop the query" },
    { ACTION_LEFT, .help = "earlier columns" },
    { ACTION_RIGHT, .help = "later columns" },
    { ACTION_COPY, .help = NULL },
    { 0 },
};

const PaneType sql_pane = {
    .name = "SQL",
    .help = "SQLite over the trace, with Perfetto's tables. Type or paste a query and press Enter; "
            "C-n begins a new line, Up and Down recall earlier queries, and C-t lists the tables, "
            "then the modules. "
            "The selection_* tables follow the breadcrumbs; the others hold the whole trace. "
            "Typing SELECT, WITH or CREATE on the rows begins the next query.",
    .actions = actions,
    .state_size = sizeof(Console),
    .update = update,
    .close = close_console,
    .draw = draw,
    .input = take_input,
    .act = act,
    .mouse = click,
};
