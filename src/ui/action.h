/* Everything that a key can ask for. The help, the key bar, the manual's key list and the config
 * file's `bind` all come from this one table. */
#pragma once

#include "ui/term/input.h"

/* X(action, its name in the config file, default keys, help). Actions may share a key: it then
 * means the first of them that the focused pane takes. */
/* clang-format off */
#define GENERAL_ACTIONS(X) \
    X(HELP, "help", "? F1", "help for this pane") \
    X(PALETTE, "palette", "; C-p", "find any action, view or metric by typing") \
    X(BACK, "back", "q", "back, then quit") \
    X(CANCEL, "cancel", "Esc C-c", "stop what is running or being selected") \
    X(QUIT, "quit", "Q", "quit") \
    X(NEXT_PANE, "next-pane", "Tab", "next pane") \
    X(PREVIOUS_PANE, "previous-pane", "S-Tab", "previous pane") \
    X(SCREEN_PROFILE, "profile", "1", "Profile screen") \
    X(SCREEN_FUNCTIONS, "functions", "2", "Functions screen") \
    X(SCREEN_FLAME, "flame", "3", "Flame screen") \
    X(SCREEN_TIMELINE, "timeline", "4", "Timeline screen") \
    X(SCREEN_THREADS, "threads", "5", "Threads screen") \
    X(SCREEN_SOURCE, "source", "6", "Source screen") \
    X(SCREEN_INFO, "info", "7", "Info screen") \
    X(SCREEN_FINDINGS, "findings", "8", "Findings screen") \
    X(SCREEN_REPORT, "report", "9", "any report as a table") \
    X(SCREEN_SQL, "sql", ":", "SQL console") \
    X(MAXIMISE, "maximise", "z", "maximise this pane, or restore it") \
    X(FOLD_PANE, "fold-pane", "Z", "fold this pane to its title, or unfold it") \
    X(SHRINK, "shrink", "<", "make this pane smaller") \
    X(GROW, "grow", ">", "make this pane larger") \
    X(MOUSE, "mouse", "~", "release the mouse for selecting text, or take it back") \
    X(REDRAW, "redraw", "C-l", "redraw the screen") \
    X(SUSPEND, "suspend", "C-z", "suspend")

#define MOVE_ACTIONS(X) \
    X(UP, "up", "k Up", "up") \
    X(DOWN, "down", "j Down", "down") \
    X(LEFT, "left", "h Left", "left; close a row") \
    X(RIGHT, "right", "l Right", "right; open a row") \
    X(PAGE_UP, "page-up", "PgUp C-b", "a page up") \
    X(PAGE_DOWN, "page-down", "PgDn C-f", "a page down") \
    X(HALF_PAGE_UP, "half-page-up", "C-u", "half a page up") \
    X(HALF_PAGE_DOWN, "half-page-down", "C-d", "half a page down") \
    X(FIRST, "first", "g Home", "to the start") \
    X(LAST, "last", "G End", "to the end")

#define FIND_ACTIONS(X) \
    X(SEARCH, "search", "/", "search: text or regular expression (regex)") \
    X(NEXT_MATCH, "next-match", "n", "next match") \
    X(PREVIOUS_MATCH, "previous-match", "N", "previous match") \
    X(FILTER, "filter", "&", "keep only what contains a text or regex")

#define TABLE_ACTIONS(X) \
    X(ENTER, "enter", "Enter", "go to what is under the cursor") \
    X(MARK, "mark", "Space", "mark this row") \
    X(OPEN_ALL, "open-all", "*", "open all below") \
    X(HEAVIEST, "heaviest", "H", "follow the heaviest path") \
    X(INVERT, "invert", "i", "invert the stacks") \
    X(SORT, "sort", "o", "sort by the next column") \
    X(REVERSE, "reverse", "O", "reverse the order") \
    X(GROUP, "group", "b", "change what the rows are") \
    X(EXTEND, "extend", "+", "add this caller or callee to the stack fragment") \
    X(RETRACT, "retract", "-", "take a function off this end of the fragment")

#define NARROW_ACTIONS(X) \
    X(FOCUS, "focus", "f", "focus on this") \
    X(EXCLUDE, "exclude", "x", "exclude this") \
    X(MERGE, "merge", "m", "merge this function into its callers") \
    X(MY_CODE, "my-code", "#", "my code: hide library and kernel frames, or show them") \
    X(FOLD_OBJECT, "fold-object", "X", "fold this load object into its callers") \
    X(COLLAPSE_RECURSION, "collapse-recursion", "r", "collapse recursion") \
    X(FILTER_MENU, "filter-by", "F", "more filters on what is under the cursor") \
    X(FILTER_LIST, "filters", "L", "list the filters, to switch off or remove one") \
    X(SCRIPT_ONLY, "js-only", "J", "JavaScript only") \
    X(INLINES, "inlines", "I", "fold inlined functions, or show them") \
    X(RUNTIME_FRAMES, "runtime-frames", "R", "show a runtime's own frames, or hide them") \
    X(METRIC, "metric", "M", "choose the metric") \
    X(COMPARE, "compare", "D", "compare two time ranges; normalise a comparison") \
    X(UNDO, "undo", "u Backspace", "undo a breadcrumb, back to the whole trace") \
    X(REDO, "redo", "U", "redo it")

#define TIME_ACTIONS(X) \
    X(ZOOM_IN, "zoom-in", "w + =", "zoom in") \
    X(ZOOM_OUT, "zoom-out", "s -", "zoom out") \
    X(PAN_LEFT, "pan-left", "a", "pan left") \
    X(PAN_RIGHT, "pan-right", "d", "pan right") \
    X(ZOOM_RESET, "zoom-reset", "0", "show everything") \
    X(ZOOM_EVENT, "zoom-event", ".", "zoom to this event") \
    X(REGION, "region", "v", "start or end a region") \
    X(ADD_REGION, "add-region", "V", "start another region") \
    X(PREVIOUS_EVENT, "previous-event", "[", "previous event") \
    X(NEXT_EVENT, "next-event", "]", "next event") \
    X(PREVIOUS_ROW, "previous-row", "T", "previous thread or track") \
    X(NEXT_ROW, "next-row", "t", "next thread or track") \
    X(NEXT_JANK, "next-jank", "!", "next janky frame") \
    X(PARENT, "parent", "{", "to the parent slice") \
    X(CHILD, "child", "}", "to the first child slice") \
    X(FLOW_BACK, "flow-back", "(", "follow a flow back, as to a Binder call") \
    X(FLOW_FORWARD, "flow-forward", ")", "follow a flow on, as to a Binder reply") \
    X(WAKER, "waker", "K", "to the thread that woke this one") \
    X(CPU, "cpu", "C", "from a thread to its CPU, and back") \
    X(FOLD, "fold", "Space", "fold this track or process, or unfold it") \
    X(PIN, "pin", "p", "pin this track to the top") \
    X(IDLE_ROWS, "idle-rows", "i", "show the rows that are idle in this window, or hide them") \
    X(WHY, "why", "W", "why was this slow?")

#define SOURCE_ACTIONS(X) \
    X(PREVIOUS_HOT, "previous-hot", "[", "previous hot line") \
    X(NEXT_HOT, "next-hot", "]", "next hot line") \
    X(DISASSEMBLY, "disassembly", "A", "disassembly: beside, interleaved, off") \
    X(EDIT, "edit", "e", "open $EDITOR at this line") \
    X(LOCATE, "locate", "@", "say where a source file has moved")

#define TAKE_ACTIONS(X) \
    X(COPY, "copy", "y", "copy this row") \
    X(COPY_COMMAND, "copy-command", "Y", "copy the command that gives this screen") \
    X(BOOKMARK, "bookmark", "B", "bookmark this screen, with a note") \
    X(BOOKMARKS, "bookmarks", "'", "list the bookmarks, to go to or remove one") \
    X(EXPORT, "export", "E", "export the selection") \
    X(COLOUR, "colour", "c", "colour this function; legend") \
    X(FREEZE, "freeze", "P", "freeze a live view, or let it run") \
    X(SAVE, "save", "S", "save a live recording")

/* G(heading, list) */
#define ACTION_GROUPS(G) \
    G("Everywhere", GENERAL_ACTIONS) \
    G("Move", MOVE_ACTIONS) \
    G("Find", FIND_ACTIONS) \
    G("Trees and tables", TABLE_ACTIONS) \
    G("Narrow", NARROW_ACTIONS) \
    G("Time", TIME_ACTIONS) \
    G("Source", SOURCE_ACTIONS) \
    G("Take away", TAKE_ACTIONS)

typedef enum {
    ACTION_NONE,
#define X(action, ...) ACTION_##action,
#define G(heading, list) list(X)
    ACTION_GROUPS(G)
#undef G
#undef X
    ACTION_COUNT,
} Action;
/* clang-format on */

typedef struct {
    const char *name;
    const char *keys;
    const char *help;
} ActionInfo;

const ActionInfo *action_info(Action action);

/* The heading under which the action is listed. */
const char *action_group(Action action);

/* ACTION_NONE if there is none of that name. */
Action action_find(Text name);

enum { MAX_ACTION_KEYS = 6 };

/* The keys of each action; a shorter list ends with 0. */
typedef struct {
    Key keys[ACTION_COUNT][MAX_ACTION_KEYS];
} Keymap;

void keymap_init(Keymap *keymap);

/* Makes the key the action's first. False if the action has too many. */
bool keymap_bind(Keymap *keymap, Key key, Action action);

/* Takes the key from every action. */
void keymap_unbind(Keymap *keymap, Key key);

/* The next action after `after` that has the key, or ACTION_NONE, with which a search also starts.
 */
Action keymap_next(const Keymap *keymap, Key key, Action after);

/* Appends the names of the action's first `limit` keys, with blanks between them. */
void keymap_describe(const Keymap *keymap, Action action, size_t limit, Buffer *names);
