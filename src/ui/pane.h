/* A pane is one table of functions. To add one, define a PaneType in panes/, declare it here and
 * give it a place in screens.c. Each type has one Pane, whatever screens it appears on. */
#pragma once

#include "ui/action.h"
#include "ui/term/surface.h"

typedef struct Browser Browser;
typedef struct PaneType PaneType;

typedef struct {
    const PaneType *type;
    Browser *browser;
    void *state;      /* `state_size` bytes, zeroed at first */
    unsigned changes; /* not yet told to `update` */
    bool folded;
    int growth; /* steps by which the user has resized it */
} Pane;

/* What has happened to the Browser since a pane's last update. */
enum {
    CHANGED_PROFILE = 1 << 0,  /* every id is void; comes with all the others */
    CHANGED_TREE = 1 << 1,     /* and with it the selection */
    CHANGED_FUNCTION = 1 << 2, /* the current function, its branch, or the line asked for */
    CHANGED_MARKS = 1 << 3,
    CHANGED_PLACE = 1 << 4,
    CHANGED_QUESTION = 1 << 5,
    CHANGED_ALL = (1 << 6) - 1,
};

/* From this width on, screens have their wide layout. */
enum { WIDE_COLUMNS = 140 };

/* Answers of `rows`, besides a height. */
enum { PANE_ABSENT = -1, PANE_FLEXIBLE = INT16_MAX };

/* A list of these ends with ACTION_NONE. The help has them all; the key bar, the first few that
 * have a label. */
typedef struct {
    Action action;
    const char *label; /* one word, or NULL */
    const char *help;  /* NULL for that of the action table */
    bool shared;       /* also offered to this pane while another on the screen has the focus */
    bool everywhere;   /* and, if nothing else takes it, on every other screen */
} PaneAction;

/* Only `name` and `draw` are required. All run on the input thread and must answer at once: slow
 * work belongs in a Job. The screen is drawn again after every input and every finished job. */
struct PaneType {
    const char *name;
    const char *help; /* a few sentences on how to read it */
    const PaneAction *actions;
    size_t state_size;
    const void *detail; /* tells apart the types that share their functions */

    /* Comes before any other call, first with CHANGED_ALL. A pane that is off the screen hears of
     * changes when it returns, except of CHANGED_PROFILE: the old Profile is gone after this call,
     * unless a Job still holds it. */
    void (*update)(Pane *pane, unsigned changes);
    void (*close)(Pane *pane);

    /* The rows that it needs below its title; the layout may give fewer. NULL is PANE_FLEXIBLE. */
    int (*rows)(Pane *pane);

    /* Draws on the title row, which already holds the rule, from just after the name. */
    void (*draw_title)(Pane *pane, Surface rest);
    void (*draw)(Pane *pane, Surface surface);

    /* Appends, each after a blank, the flags of ui_flags that give what it shows; it finds them
     * again with browser_take_flag. */
    void (*print_flags)(Pane *pane, Buffer *flags);

    /* The source line to which the user has moved its cursor, or 0. */
    uint32_t (*cursor_line)(Pane *pane);

    /* These return whether they took the event. `input` sees the keys and pastes of the focused
     * pane before the key map does. `act` is offered every action while the pane has the focus.
     * The mouse is relative to the surface, with y -1 on the title; a drag may leave it. A double
     * click that is not taken becomes ACTION_ENTER, and the wheel ACTION_UP or ACTION_DOWN. */
    bool (*input)(Pane *pane, const Input *input);
    bool (*act)(Pane *pane, Action action);
    bool (*mouse)(Pane *pane, Mouse mouse);
};

/* How a pane lists an action; zeroed if it does not. */
static inline PaneAction pane_action(const PaneType *type, Action action)
{
    for (const PaneAction *listed = type->actions; listed && listed->action; listed++)
        if (listed->action == action)
            return *listed;
    return (PaneAction){ 0 };
}

extern const PaneType tree_pane, callers_pane, callees_pane, source_pane, disassembly_pane,
    details_pane, functions_pane, flame_pane, flame_table_pane, overview_pane, selection_pane,
    recording_pane;
extern const PaneType strip_pane, timeline_pane, event_pane, threads_pane, processes_pane,
    breakdown_pane, slices_pane, io_pane, gpu_pane, why_pane, sql_pane, report_pane, findings_pane,
    launches_pane, frames_pane;
