/* Reads the first screen and its cursor from flags, and prints the present ones. */
#include "ui/shell/screen_flags.h"

#include "base/alloc.h"
#include "base/arena.h"
#include "sql/front/library.h"
#include "ui/shell/crumbs.h"
#include "ui/shell/windows.h"
#include "ui/ui.h"

typedef struct {
    const char *name, *value;
} WaitingFlag;

struct ScreenFlags {
    COLUMN(WaitingFlag) waiting; /* for a pane to take them */
    Buffer destination;          /* for screen_flags_arrive */
    Arena strings;
    bool has_chosen;
};

const Flag ui_flags[] = {
    { "screen", 0, "NAME",
      "start on profile, functions, flame, timeline, threads, source, info, findings, report or "
      "sql" },
    { "report", 0, "VIEW", "show that view on the screen of reports" },
    { "branch", 0, "1.1.2", "put the cursor on that row of the tree, counting children from 1" },
    { "cursor-line", 0, "N", "put the source's cursor on that line" },
    { "place", 0, "KIND:ID", "put the timeline's cursor there, as in slice:42" },
    { "no-findings", 0, NULL, "open on the whole trace, without findings above the panes" },
    { "by", 0, "WHAT", "list by function, line, file, object or category" },
    { "flame-root", 0, "DEPTH", "zoom the flame graph to the cursor's caller at that depth" },
    SQL_MODULES_FLAG,
    { 0 },
};

int ui_screen_named(Text name)
{
    for (ScreenId screen = 0; screen < SCREEN_COUNT; screen++)
        if (text_is(name, action_info(screen_get(screen)->action)->name))
            return (int)screen;
    return -1;
}

ScreenFlags *screen_flags_new(void)
{
    return ALLOC(ScreenFlags, 1);
}

void screen_flags_free(ScreenFlags *flags)
{
    column_free(&flags->waiting);
    buffer_free(&flags->destination);
    arena_free(&flags->strings);
    free(flags);
}

static void add_flag(ScreenFlags *flags, Text name, Text value)
{
    column_push(&flags->waiting, (WaitingFlag){ arena_text(&flags->strings, name),
                                                arena_text(&flags->strings, value) });
}

const char *browser_take_flag(Browser *browser, const char *name)
{
    ScreenFlags *flags = browser->flags;
    const char *value = NULL;
    for (size_t i = 0; i < flags->waiting.count; i++) {
        WaitingFlag *flag = &flags->waiting.at[i];
        if (strcmp(flag->name, name) == 0) {
            value = flag->value;
            flag->name = "";
        }
    }
    return value;
}

static void add_saved_flags(ScreenFlags *flags, Text saved)
{
    Buffer word = { 0 }, before = { 0 };
    for (; flag_unquote(&saved, &word); buffer_cut(&word, 0)) {
        if (text_starts(buffer_text(&before), "--"))
            add_flag(flags, text_from(buffer_text(&before), 2), buffer_text(&word));
        buffer_cut(&before, 0);
        buffer_add(&before, buffer_text(&word));
    }
    buffer_free(&word);
    buffer_free(&before);
}

/* A trace without samples is first of all a sequence of events. In one that is still growing,
 * samples may yet come. */
static ScreenId first_screen(const Profile *profile, bool is_live)
{
    const Trace *trace = profile->trace;
    const bool is_whole = !is_live && !trace->facts.partial;
    const bool has_events = trace->slices.ts.count ||
                            (is_whole && (trace->states.ts.count || trace->counters.ts.count));
    return has_events && !trace_has_samples(trace) && !profile->base ? SCREEN_TIMELINE
                                                                     : SCREEN_PROFILE;
}

static bool names_a_view(const ScreenFlags *flags)
{
    for (size_t i = 0; i < flags->waiting.count; i++) {
        const char *name = flags->waiting.at[i].name;
        bool places = strcmp(name, "function") == 0;
        for (const Flag *flag = ui_flags; flag->name; flag++)
            places |= strcmp(name, flag->name) == 0 && strcmp(name, "modules") != 0;
        if (places)
            return true;
    }
    return false;
}

/* That of --screen, or else the one on which a flag that was given takes effect; or -1. */
static int take_screen(Browser *browser)
{
    static const struct {
        const char *flag;
        ScreenId screen;
    } homes[] = { { "report", SCREEN_REPORT },
                  { "flame-root", SCREEN_FLAME },
                  { "by", SCREEN_FUNCTIONS },
                  { "place", SCREEN_TIMELINE } };
    const int named = ui_screen_named(text_of(browser_take_flag(browser, "screen")));
    const ScreenFlags *flags = browser->flags;
    for (size_t home = 0; named < 0 && home < COUNT_OF(homes); home++)
        for (size_t i = 0; i < flags->waiting.count; i++)
            if (strcmp(flags->waiting.at[i].name, homes[home].flag) == 0)
                return (int)homes[home].screen;
    return named;
}

bool screen_flags_have_chosen(const Browser *browser)
{
    return browser->flags->has_chosen;
}

/* The command line decides the first view; where it is silent, a share file does. */
void screen_flags_read(Browser *browser, const Profile *profile)
{
    const Trace *trace = profile->trace;
    ScreenFlags *flags = browser->flags;
    const FlagValues *given = browser->options->flags;
    Selection first = selection_copy(browser->options->selection);
    const Text saved = trace_text(trace, trace->facts.saved_view);
    Error error;
    if (saved.size && selection_equal(&first, &(Selection){ 0 })) {
        if (!selection_parse(&first, saved, &error))
            buffer_printf(&browser->config.problems, "the saved view: %s\n", error.message);
        add_saved_flags(flags, saved);
    }
    for (size_t i = 0; given && i < given->count; i++)
        add_flag(flags, text_of(given->at[i].flag->name), text_of(given->at[i].value));
    flags->has_chosen = !selection_equal(&first, &(Selection){ 0 }) || names_a_view(flags);
    crumbs_init(browser->crumbs, &first);
    selection_free(&first);
    windows_set_first_screen(browser, first_screen(profile, browser->options->source.save));
    const int screen = take_screen(browser);
    if (screen >= 0)
        browser_show(browser, (ScreenId)screen);
}

static void go_to_branch(Browser *browser, const char *ranks)
{
    Outline *outline = outline_new(browser->tree, browser->tree->selection.invert);
    BranchId branch = ROOT_BRANCH;
    for (Text rest = text_of(ranks); rest.size && branch != NO_ID;) {
        const BranchRange children = outline_children(outline, branch);
        int64_t rank;
        const bool exists =
            text_to_int(text_split(&rest, '.'), &rank) && rank >= 1 && rank <= children.count;
        branch = exists ? children.first + (BranchId)rank - 1 : NO_ID;
    }
    if (branch == NO_ID || branch == ROOT_BRANCH)
        browser_complain(browser, "--branch %s: the tree has no such row", ranks);
    else
        browser_set_branch(browser, outline, branch);
    outline_free(outline);
}

void screen_flags_place_cursor(Browser *browser)
{
    const char *name = browser_take_flag(browser, "function");
    const char *ranks = browser_take_flag(browser, "branch");
    const char *number = browser_take_flag(browser, "cursor-line");
    const char *spot = browser_take_flag(browser, "place");
    const Place place = place_parse(browser->profile->trace, text_of(spot));
    if (place.kind)
        browser_set_place(browser, place);
    else if (spot)
        browser_complain(browser, "--place %s: the trace has no such place", spot);
    FunctionId function = browser->current.function;
    int64_t line = 0;
    if (name &&
        (function = call_tree_find_function(browser->tree, text_of(name), TEXT(""))) == NO_ID) {
        browser_complain(browser, "--function %s: no such function has weight here", name);
        return;
    }
    if (number && (!text_to_int(text_of(number), &line) || line < 1 || line > UINT32_MAX)) {
        browser_complain(browser, "--cursor-line %s: that is no line number", number);
        line = 0;
    }
    if (name || number)
        browser_set_function(browser, function, (uint32_t)line);
    if (ranks)
        go_to_branch(browser, ranks);
}

void screen_flags_go(Browser *browser, Text flags)
{
    Selection selection = { 0 };
    Error error;
    if (!selection_parse(&selection, flags, &error)) {
        browser_complain(browser, "%s", error.message);
        selection_free(&selection);
        return;
    }
    const bool has_tree = selection_equal(&selection, &browser->tree->selection);
    buffer_cut(&browser->flags->destination, 0);
    buffer_add(&browser->flags->destination, flags);
    browser_push(browser, selection);
    if (has_tree)
        screen_flags_arrive(browser);
}

void screen_flags_arrive(Browser *browser)
{
    ScreenFlags *flags = browser->flags;
    const Text destination = buffer_text(&flags->destination);
    Selection selection = { 0 };
    if (destination.size && selection_parse(&selection, destination, &(Error){ 0 }) &&
        selection_equal(&selection, &browser->tree->selection)) {
        add_saved_flags(flags, destination);
        const int screen = ui_screen_named(text_of(browser_take_flag(browser, "screen")));
        if (screen >= 0)
            browser_show(browser, (ScreenId)screen);
        screen_flags_place_cursor(browser);
        if (screen == SCREEN_WHY)
            browser_explain(browser, browser->place);
        windows_announce(browser, CHANGED_TREE);
    }
    selection_free(&selection);
    buffer_cut(&flags->destination, 0);
}

/* Nothing, where the function's name alone leads to the cursor's branch. */
static void print_branch(const Browser *browser, Buffer *flags)
{
    const Current *current = &browser->current;
    Outline *outline = outline_new(browser->tree, browser->tree->selection.invert);
    BranchId branch = call_path_follow(&current->path, outline);
    IdColumn ranks = { 0 };
    if (branch != NO_ID && branch != call_path_find_function(outline, current->function)) {
        for (BranchId parent; branch != ROOT_BRANCH; branch = parent) {
            parent = outline_branch(outline, branch).parent;
            column_push(&ranks, branch - outline_children(outline, parent).first + 1);
        }
    }
    for (size_t i = ranks.count; i-- > 0;)
        buffer_printf(flags, "%s%u", i + 1 == ranks.count ? " --branch " : ".", ranks.at[i]);
    column_free(&ranks);
    outline_free(outline);
}

void screen_flags_print(Browser *browser, Buffer *flags)
{
    const Arrangement *arrangement = windows_arrangement(browser);
    if (browser->screen != SCREEN_WHY &&
        browser->screen != first_screen(browser->profile, browser->options->source.save))
        buffer_printf(flags, " --screen %s",
                      action_info(screen_get(browser->screen)->action)->name);
    if (browser->current.function != NO_ID)
        flag_print_function(buffer_text(&browser->current.name), flags);
    if (browser->current.path.count)
        print_branch(browser, flags);
    if (browser->screen == SCREEN_TIMELINE && browser->place.kind) {
        buffer_add(flags, TEXT(" --place "));
        place_print(browser->profile->trace, browser->place, flags);
    }
    uint32_t line = browser->current.line;
    for (size_t i = 0; i < arrangement->count; i++) {
        Pane *pane = arrangement->panes[i].pane;
        const uint32_t chosen = pane->type->cursor_line ? pane->type->cursor_line(pane) : 0;
        line = chosen ? chosen : line;
    }
    if (line)
        buffer_printf(flags, " --cursor-line %u", line);
    for (size_t i = 0; i < arrangement->count; i++) {
        Pane *pane = arrangement->panes[i].pane;
        if (pane->type->print_flags)
            pane->type->print_flags(pane, flags);
    }
}
