/* The state that all panes share, and what they can ask of the browser. Input thread only. */
#pragma once

#include "analysis/place.h"
#include "ui/call_path.h"
#include "ui/config.h"
#include "ui/job.h"

typedef enum {
    SCREEN_PROFILE,
    SCREEN_FUNCTIONS,
    SCREEN_FLAME,
    SCREEN_TIMELINE,
    SCREEN_THREADS,
    SCREEN_SOURCE,
    SCREEN_INFO,
    SCREEN_FINDINGS,
    SCREEN_SQL,
    SCREEN_WHY,
    SCREEN_REPORT,
    SCREEN_COUNT,
} ScreenId;

/* What the cursor is on in the trees, tables and source. */
typedef struct {
    FunctionId function; /* in Browser.tree; NO_ID if there is none */
    uint32_t line;       /* that the source should show; 0 for the hottest */
    CallPath path;       /* down to its branch of the outline; may be empty */
    Buffer name, object; /* by which it is found again in another tree */
    bool is_suggested;   /* the browser chose it, not the user */
} Current;

/* Panes read these fields, and change them only through the functions below. */
struct Browser {
    Profile *profile;
    const CallTree *tree; /* never NULL; it lags behind the breadcrumbs while a new one is made */
    Current current;
    Place place;            /* under the timeline's cursor, or the one that it should go to */
    Place question;         /* that the Why screen was last asked about */
    Buffer search;          /* `/` sets it, and then offers the focused pane ACTION_NEXT_MATCH */
    Expression *expression; /* the search as one, or NULL */
    size_t match;           /* see browser_next_match */
    ScreenId screen;
    Config config;

    /* What surrounds the panes. Each part is known only to its own file in shell/. */
    const struct UiOptions *options;
    struct Terminal *terminal;
    struct Jobs *jobs;
    struct Refresh *refresh;
    struct Crumbs *crumbs;
    struct Windows *windows;
    struct Dialogs *dialogs;
    struct ScreenFlags *flags;
    Pane self;           /* owns the browser's own jobs, prompts and menus */
    bool wants_findings; /* above the panes */
    bool has_had_input;
    bool leaving;
};

/* ---- Breadcrumbs ---- */

/* The last breadcrumb, without any preview. To narrow it, change a copy and push that. */
const Selection *browser_selection(const Browser *browser);

/* The preview if there is one, else the last breadcrumb. */
const Selection *browser_latest(const Browser *browser);

/* Both take over the selection. A preview is in effect, but is replaced by the next preview or
 * push, and dropped by undo. */
void browser_push(Browser *browser, Selection selection);
void browser_preview(Browser *browser, Selection selection);

/* Makes the preview a breadcrumb, or drops it. False if there was none. */
bool browser_end_preview(Browser *browser, bool keep);
bool browser_has_preview(const Browser *browser);

/* Pushes one more step: a value as in its flag, or exactly this name. */
void browser_add_step(Browser *browser, StepKind kind, const char *value);
void browser_add_name(Browser *browser, StepKind kind, Text name);

/* ---- The cursor ---- */

void browser_set_function(Browser *browser, FunctionId function, uint32_t line);
void browser_set_branch(Browser *browser, Outline *outline, BranchId branch);
void browser_set_place(Browser *browser, Place place);

/* STACK_KEPT and STACK_MARKED by StackId, for the current branch or function; NULL until they have
 * been computed for this Profile. Valid until CHANGED_MARKS. */
const ByteColumn *browser_marks(const Browser *browser);

/* ---- Going elsewhere; `q` comes back ---- */

void browser_show(Browser *browser, ScreenId screen);
void browser_show_source(Browser *browser, FunctionId function, uint32_t line);

/* Sets the event, and shows the Timeline screen. */
void browser_show_place(Browser *browser, Place place);

/* Shows the Why screen for a slice, a state, or a thread over some time. */
void browser_explain(Browser *browser, Place question);

/* The pane of that type, brought up to date. */
Pane *browser_pane(Browser *browser, const PaneType *type);

/* The pane must be one of this screen's. */
void browser_focus(Browser *browser, const PaneType *type);

/* Returns the focus that browser_focus took, unless the user has moved it since. */
void browser_focus_back(Browser *browser);
bool pane_has_focus(const Pane *pane);

/* The rows that it has below its title. */
int pane_height(const Pane *pane);

/* ROLE_CURSOR while the pane has the focus, else ROLE_IDLE_CURSOR. */
Style pane_cursor_style(const Pane *pane);

/* Draws as many of the focused pane's labelled keys as fit, at the right end of a row. */
void browser_draw_hints(const Browser *browser, Surface row, Style key, Style label);

/* The value of a flag that describes the first view, from the command line or a share file. Only
 * the first to ask gets it; otherwise NULL. */
const char *browser_take_flag(Browser *browser, const char *name);

/* ---- Talking to the user ---- */

/* A message above the key bar, until the next key. */
void browser_say(Browser *browser, const char *format, ...) __attribute__((format(printf, 2, 3)));
void browser_complain(Browser *browser, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts text on the clipboard, and says so. */
void browser_copy(Browser *browser, Text text);

/* Lends the terminal to $VISUAL or $EDITOR, at that line of a file. */
void browser_edit(Browser *browser, const char *path, uint32_t line);

/* What was chosen from a menu, or typed at a prompt. A dialog carries all that its handler needs,
 * since the trace may be replaced while it is open. */
typedef struct {
    size_t value;
    const char *text; /* never NULL for a handler, and valid during its call */
} Reply;

/* Called after the dialog has closed, and not at all if the user cancels. */
typedef void ReplyHandler(Pane *pane, Reply reply);

typedef struct {
    const char *label;
    ReplyHandler *handler;
    Text initial;
    size_t value; /* of the reply */
    bool is_path; /* Tab completes the name of a file */
} Question;

/* Asks for a line of text. */
void browser_ask(Pane *pane, Question question);

/* Appends a path that the user typed, with "~/" expanded. */
void browser_expand_path(const char *typed, Buffer *path);

/* Opens an empty menu, to which browser_menu_add then adds. `key` chooses the item at once, and may
 * be 0. The reply's text is copied. */
void browser_menu(Pane *pane, const char *title, ReplyHandler *handler);
void browser_menu_add(Browser *browser, Reply reply, Key key, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* ---- Searching ---- */

/* What the user typed as a regular expression, to be freed; NULL if it is only a text. */
Expression *browser_expression(const Browser *browser, Text typed);

/* Pushes the step for the stacks that hold such a text or expression. */
void browser_add_filter(Browser *browser, const char *typed);

void browser_begin_search(Browser *browser, Text typed);

/* Whether `text` contains the search, in any case. False while there is no search. */
bool browser_matches(const Browser *browser, Text text);

/* Marks the matches in a row that is already drawn. */
void browser_tint_matches(const Browser *browser, Surface surface, int y);
void browser_say_no_match(Browser *browser);
void browser_end_search(Browser *browser);

/* For panes that order the matches themselves: steps through `count` of them, from the first after
 * a new search. */
size_t browser_next_match(Browser *browser, size_t count, bool forward);

/* The colour of a function or slice name: the user's choice, or grey if the others are dimmed, or
 * that of its category (which may be empty), or one of its own. For theme_block or style_ink. */
Colour browser_colour(const Browser *browser, Text name, Text category);

/* Whether the user has coloured any function. */
static inline bool browser_has_colours(const Browser *browser)
{
    return browser->config.function_colours.count > 0;
}
