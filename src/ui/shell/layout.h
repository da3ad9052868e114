/* Screens as nested rows and columns of panes, and where that puts each pane in a window. */
#pragma once

#include "analysis/findings/findings.h"
#include "ui/browser.h"

typedef enum { LAYOUT_END, LAYOUT_PANE, LAYOUT_ROWS, LAYOUT_COLUMNS } LayoutKind;

typedef struct Layout Layout;

/* Neighbours share the room by weight. A pane that needs less leaves the rest to the others, and
 * where there is too little, the lightest go. A right column that would be nearly empty lies
 * below the left one instead. */
struct Layout {
    LayoutKind kind;
    int weight;
    const PaneType *pane;
    const Layout *children; /* up to one of kind LAYOUT_END */
};

enum { MAX_SCREEN_PANES = 12 };

typedef struct {
    const char *name; /* in the key bar and --screen */
    Action action;    /* that shows it */
    const PaneType *first_focus;
    Layout narrow;
    Layout wide; /* from WIDE_COLUMNS on; LAYOUT_END if it is the same */
    bool shows_findings;
} Screen;

const Screen *screen_get(ScreenId id);

typedef struct {
    ScreenId screen;
    const PaneType *pane;
} Spot;

/* Where that kind of evidence is shown. */
Spot screens_spot_of(Evidence evidence);

/* The pane, of any screen, that takes an action everywhere; or NULL. */
const PaneType *screens_find_taker(Action action);

/* The rectangle includes the title row. It is empty if the pane found no room. */
typedef struct {
    Pane *pane;
    Rect rect;
    bool absent;
} Placement;

typedef struct {
    Placement panes[MAX_SCREEN_PANES]; /* all of the layout's, in its order */
    size_t count;
    Rect dividers[MAX_SCREEN_PANES]; /* the vertical lines between columns */
    size_t divider_count;
    Pane *focus; /* NULL only if every pane is absent */
} Arrangement;

/* The pane with the focus always gets room. If `focus` is absent, another pane has it. */
Arrangement layout_arrange(Browser *browser, const Screen *screen, Rect area, const PaneType *focus,
                           bool maximised);
