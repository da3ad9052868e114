/* The flat table: by function, line, file, load object or category. */
#include "base/alloc.h"
#include "report/table/weight_table.h"
#include "ui/widgets/function_label.h"
#include "ui/widgets/table.h"

static const struct {
    Grouping grouping;
    Key key;
    const char *name, *flag;
} GROUPINGS[] = {
    { GROUP_FUNCTIONS, 'f', "function", "function" },
    { GROUP_LINES, 'l', "source line", "line" },
    { GROUP_FILES, 'F', "source file", "file" },
    { GROUP_OBJECTS, 'o', "load object", "object" },
    { GROUP_CATEGORIES, 'c', "category", "category" },
};

typedef struct {
    size_t choice; /* in GROUPINGS */
    Table *table;
} FunctionsWork;

typedef struct {
    Job job;
    TableWidget view;
    size_t choice;
} FunctionsPane;

static void make_table(void *argument, const CallTree *tree, const Progress *progress)
{
    (void)progress;
    FunctionsWork *work = argument;
    work->table = weight_table(tree, GROUPINGS[work->choice].grouping);
}

static void release_table(void *argument)
{
    FunctionsWork *work = argument;
    if (work->table)
        table_free(work->table);
}

static Grouping shown_grouping(const FunctionsPane *state)
{
    const FunctionsWork *work = state->job.result;
    return GROUPINGS[work ? work->choice : 0].grouping;
}

static bool lists_functions(const FunctionsPane *state)
{
    return shown_grouping(state) == GROUP_FUNCTIONS || shown_grouping(state) == GROUP_LINES;
}

/* NULL if there is no row. */
static const TallyKey *cursor_key(const FunctionsPane *state)
{
    const size_t row = table_widget_row(&state->view);
    return row == NO_ID ? NULL : &weight_table_tally(state->view.table)->keys.at[row];
}

static void publish_cursor(Pane *pane)
{
    const FunctionsPane *state = pane->state;
    const TallyKey *key = cursor_key(state);
    if (key && lists_functions(state) && state->job.tree == pane->browser->tree &&
        pane->browser->screen == SCREEN_FUNCTIONS)
        browser_set_function(pane->browser, key->function, key->line);
}

static bool is_at(const TallyKey *key, FunctionId function, uint32_t line)
{
    return key->function == function && (!line || key->line == line);
}

static void follow_current(Pane *pane)
{
    FunctionsPane *state = pane->state;
    const Current *current = &pane->browser->current;
    const uint32_t line = shown_grouping(state) == GROUP_LINES ? current->line : 0;
    if (!cursor_key(state) || !lists_functions(state) ||
        is_at(cursor_key(state), current->function, line))
        return;
    const Table *table = state->view.table;
    for (size_t position = 0; position < table->row_count; position++) {
        if (is_at(&weight_table_tally(table)->keys.at[table_row(table, position)],
                  current->function, line)) {
            scroll_jump(&state->view.scroll, position);
            return;
        }
    }
}

static void table_done(Pane *pane, void *argument)
{
    FunctionsPane *state = pane->state;
    enum { FIRST_ROWS = 8 };
    const bool is_first = !state->view.table;
    table_widget_set(&state->view, ((FunctionsWork *)argument)->table);
    follow_current(pane);
    /* The top of the list matters more than a function far down that the user has not chosen. */
    Scroll *scroll = &state->view.scroll;
    if (is_first && pane->browser->current.is_suggested && scroll->cursor >= FIRST_ROWS)
        scroll_jump(scroll, 0);
    publish_cursor(pane);
}

static void regroup(Pane *pane, size_t choice)
{
    static const JobType TABLE = { sizeof(FunctionsWork), make_table, table_done, release_table };
    FunctionsPane *state = pane->state;
    if (choice != state->choice)
        state->view.scroll.cursor = 0;
    state->choice = choice;
    job_start(&state->job, pane, &TABLE, &(FunctionsWork){ .choice = choice });
}

static void grouping_chosen(Pane *pane, Reply reply)
{
    regroup(pane, reply.value);
}

static void take_flags(Pane *pane)
{
    FunctionsPane *state = pane->state;
    const char *order = browser_take_flag(pane->browser, "sort");
    const char *by = browser_take_flag(pane->browser, "by");
    if (order)
        table_widget_set_order(&state->view, order);
    for (size_t i = 0; by && i < COUNT_OF(GROUPINGS); i++) {
        if (strcmp(by, GROUPINGS[i].flag) == 0) {
            state->choice = i;
            return;
        }
    }
    if (by)
        browser_complain(pane->browser, "--by %s: use function, line, file, object or category",
                         by);
}

static void print_flags(Pane *pane, Buffer *flags)
{
    const FunctionsPane *state = pane->state;
    if (state->choice)
        buffer_printf(flags, " --by %s", GROUPINGS[state->choice].flag);
    table_widget_print_order(&state->view, flags);
}

static void update(Pane *pane, unsigned changes)
{
    FunctionsPane *state = pane->state;
    take_flags(pane);
    if (changes & CHANGED_TREE)
        regroup(pane, state->choice);
    else if (changes & CHANGED_FUNCTION && state->job.tree == pane->browser->tree)
        follow_current(pane);
}

static void close_functions(Pane *pane)
{
    FunctionsPane *state = pane->state;
    table_widget_free(&state->view);
    job_free(&state->job);
}

static void draw_title(Pane *pane, Surface rest)
{
    const FunctionsWork *work = ((FunctionsPane *)pane->state)->job.result;
    if (work && work->choice)
        surface_print(rest, 0, 0, surface_style(rest, ROLE_MARK), " by %s ",
                      GROUPINGS[work->choice].name);
}

static void draw(Pane *pane, Surface surface)
{
    FunctionsPane *state = pane->state;
    if (!state->view.table || state->view.table->row_count)
        table_widget_draw(&state->view, pane, surface);
    else if (shown_grouping(state) == GROUP_CATEGORIES && state->job.tree->measures[0].sum.count)
        surface_notice(surface, "The frames of this trace have no categories.");
    else
        function_label_explain_empty(pane->browser, surface);
}

static Subject subject_of_row(const FunctionsPane *state, const TallyKey *key)
{
    Subject subject =
        subject_of_function(state->job.tree, lists_functions(state) ? key->function : NO_ID);
    switch (shown_grouping(state)) {
    case GROUP_LINES: subject.line = key->line; /* fall through */
    case GROUP_FILES: subject.file = key->name; break;
    case GROUP_OBJECTS: subject.object = key->name; break;
    case GROUP_CATEGORIES: subject.category = key->name; break;
    default: break;
    }
    return subject;
}

/* Keeps a file, object or category, and lists its functions. */
static void drill_down(Pane *pane, const Subject *subject)
{
    char *file = alloc_printf("%.*s", TEXT_ARG(subject->file.size ? subject->file : TEXT("")));
    if (subject->object.size)
        browser_add_name(pane->browser, STEP_OBJECT, subject->object);
    else if (subject->category.size)
        browser_add_name(pane->browser, STEP_CATEGORY, subject->category);
    else if (*file)
        browser_add_step(pane->browser, STEP_FILE, file);
    free(file);
    regroup(pane, 0);
}

static bool act(Pane *pane, Action action)
{
    FunctionsPane *state = pane->state;
    Browser *browser = pane->browser;
    const TallyKey *key = cursor_key(state);
    if (action == ACTION_GROUP) {
        browser_menu(pane, "One row for each", grouping_chosen);
        for (size_t i = 0; i < COUNT_OF(GROUPINGS); i++)
            browser_menu_add(browser, (Reply){ .value = i }, GROUPINGS[i].key, "%s",
                             GROUPINGS[i].name);
        return true;
    }
    if (!key)
        return false;
    const Subject subject = subject_of_row(state, key);
    const bool enters = action == ACTION_ENTER && !browser_has_preview(browser);
    if (enters && lists_functions(state))
        browser_show_source(browser, browser->current.function, browser->current.line);
    else if ((enters || action == ACTION_FOCUS) && !lists_functions(state))
        drill_down(pane, &subject);
    else if (table_widget_act(&state->view, pane, action))
        publish_cursor(pane);
    else
        return narrow_act(browser, action, &subject);
    return true;
}

static bool mouse(Pane *pane, Mouse event)
{
    const bool taken = table_widget_mouse(&((FunctionsPane *)pane->state)->view, event);
    if (taken)
        publish_cursor(pane);
    return taken;
}

const PaneType functions_pane = {
    .name = "Functions",
    .help = "Self is spent in the function itself (exclusive); Total adds all that it calls "
            "(inclusive). A recursive function counts once in each stack.",
    .actions =
        (const PaneAction[]){
            { ACTION_SORT, "sort", .help = "sort by the next column; or click a title" },
            { ACTION_REVERSE, .help = NULL },
            { ACTION_GROUP, "by",
              .help = "list functions, lines, files, load objects or categories" },
            { ACTION_ENTER, "source",
              .help = "show the source; or keep only this file, object or category" },
            { ACTION_FOCUS, "focus",
              .help = "focus on this function: drop its callers and all else" },
            { ACTION_COLOUR, "colour", .help = NULL },
            { 0 },
        },
    .state_size = sizeof(FunctionsPane),
    .update = update,
    .close = close_functions,
    .draw_title = draw_title,
    .draw = draw,
    .print_flags = print_flags,
    .act = act,
    .mouse = mouse,
};
