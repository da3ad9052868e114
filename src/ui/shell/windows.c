/* Panes are made when they are first needed, and live until the browser ends. */
#include "ui/shell/windows.h"

#include "base/alloc.h"

enum { MAX_GROWTH = 8, SETTLING_ROUNDS = 2 };

typedef struct {
    const PaneType *focus;
    const PaneType *lender; /* of the focus, after browser_focus */
    bool maximised;
} ScreenState;

struct Windows {
    COLUMN(Pane *) panes;
    ScreenState screens[SCREEN_COUNT];
    ScreenId first_screen;
    COLUMN(ScreenId) trail; /* where `q` leads */
    Arrangement arrangement;
    Pane *dragged;
};

/* ---- Panes ---- */

static void bring_up_to_date(Pane *pane)
{
    const unsigned changes = pane->changes;
    pane->changes = 0;
    if (changes && pane->type->update)
        pane->type->update(pane, changes);
}

void windows_announce(Browser *browser, unsigned changes)
{
    Windows *windows = browser->windows;
    for (size_t i = 0; i < windows->panes.count; i++)
        windows->panes.at[i]->changes |= changes;
    for (size_t i = 0; changes & CHANGED_PROFILE && i < windows->panes.count; i++)
        bring_up_to_date(windows->panes.at[i]);
}

Pane *browser_pane(Browser *browser, const PaneType *type)
{
    Windows *windows = browser->windows;
    Pane *pane = NULL;
    for (size_t i = 0; i < windows->panes.count && !pane; i++)
        if (windows->panes.at[i]->type == type)
            pane = windows->panes.at[i];
    if (!pane) {
        pane = ALLOC(Pane, 1);
        *pane = (Pane){ .type = type,
                        .browser = browser,
                        .state = alloc_zeroed(1, type->state_size),
                        .changes = CHANGED_ALL };
        column_push(&windows->panes, pane);
    }
    bring_up_to_date(pane);
    return pane;
}

Windows *windows_new(void)
{
    return ALLOC(Windows, 1);
}

void windows_free(Windows *windows)
{
    for (size_t i = 0; i < windows->panes.count; i++)
        if (windows->panes.at[i]->type->close)
            windows->panes.at[i]->type->close(windows->panes.at[i]);
    for (size_t i = 0; i < windows->panes.count; i++) {
        free(windows->panes.at[i]->state);
        free(windows->panes.at[i]);
    }
    column_free(&windows->panes);
    column_free(&windows->trail);
    free(windows);
}

void windows_arrange(Browser *browser, Rect area)
{
    Windows *windows = browser->windows;
    const ScreenState *state = &windows->screens[browser->screen];
    /* One pane's update may move the cursor, of which those before it have then to hear. */
    for (int round = 0; round < SETTLING_ROUNDS; round++)
        windows->arrangement = layout_arrange(browser, screen_get(browser->screen), area,
                                              state->focus, state->maximised);
}

const Arrangement *windows_arrangement(const Browser *browser)
{
    return &browser->windows->arrangement;
}

bool windows_is_maximised(const Browser *browser)
{
    return browser->windows->screens[browser->screen].maximised;
}

/* ---- The focus ---- */

static void move_focus(Browser *browser, const PaneType *type)
{
    ScreenState *state = &browser->windows->screens[browser->screen];
    state->focus = type;
    state->lender = NULL;
}

void browser_focus(Browser *browser, const PaneType *type)
{
    ScreenState *state = &browser->windows->screens[browser->screen];
    const PaneType *before = state->focus ? state->focus : screen_get(browser->screen)->first_focus;
    if (before != type)
        state->lender = before;
    state->focus = type;
}

void browser_focus_back(Browser *browser)
{
    const PaneType *lender = browser->windows->screens[browser->screen].lender;
    if (lender)
        move_focus(browser, lender);
}

int pane_height(const Pane *pane)
{
    const Arrangement *arrangement = &pane->browser->windows->arrangement;
    for (size_t i = 0; i < arrangement->count; i++)
        if (arrangement->panes[i].pane == pane)
            return MAX(arrangement->panes[i].rect.height - 1, 0);
    return 0;
}

bool pane_has_focus(const Pane *pane)
{
    return pane == pane->browser->windows->arrangement.focus;
}

/* A drag belongs to the pane in which it began. */
const Placement *windows_point(Browser *browser, Mouse mouse)
{
    Windows *windows = browser->windows;
    const bool dragging = mouse.kind == MOUSE_DRAG || mouse.kind == MOUSE_RELEASE;
    const bool pressed = mouse.kind == MOUSE_PRESS || mouse.kind == MOUSE_DOUBLE_CLICK;
    const Placement *target = NULL;
    for (size_t i = 0; !target && i < windows->arrangement.count; i++) {
        const Placement *placement = &windows->arrangement.panes[i];
        if (dragging ? placement->pane == windows->dragged
                     : rect_contains(placement->rect, mouse.x, mouse.y))
            target = placement;
    }
    if (pressed || mouse.kind == MOUSE_RELEASE)
        windows->dragged = pressed && target ? target->pane : NULL;
    if (pressed && target) {
        move_focus(browser, target->pane->type);
        windows->arrangement.focus = target->pane;
        target->pane->folded = false;
    }
    return target;
}

static void cycle_focus(Browser *browser, bool forward)
{
    const Arrangement *arrangement = &browser->windows->arrangement;
    size_t at = 0;
    if (!arrangement->focus)
        return;
    while (arrangement->panes[at].pane != arrangement->focus)
        at++;
    do
        at = (at + (forward ? 1 : arrangement->count - 1)) % arrangement->count;
    while (arrangement->panes[at].absent);
    move_focus(browser, arrangement->panes[at].pane->type);
}

/* ---- Screens ---- */

void windows_set_first_screen(Browser *browser, ScreenId screen)
{
    browser->screen = browser->windows->first_screen = screen;
}

void browser_show(Browser *browser, ScreenId screen)
{
    Windows *windows = browser->windows;
    if (screen == browser->screen)
        return;
    /* The way back ends at the first screen, and before that holds each screen once. */
    size_t kept = 0;
    for (size_t i = 0; i < windows->trail.count; i++)
        if (i == 0 || windows->trail.at[i] != screen)
            windows->trail.at[kept++] = windows->trail.at[i];
    windows->trail.count = kept;
    column_push(&windows->trail, browser->screen);
    browser->screen = screen;
}

bool windows_go_back(Browser *browser)
{
    Windows *windows = browser->windows;
    ScreenState *state = &windows->screens[browser->screen];
    if (state->maximised)
        state->maximised = false;
    else if (windows->trail.count)
        browser->screen = windows->trail.at[--windows->trail.count];
    else
        return browser_end_preview(browser, false);
    return true;
}

/* From a screen chosen by number, `q` leads straight to the first one. */
static bool switch_screen(Browser *browser, Action action)
{
    for (ScreenId screen = 0; screen < SCREEN_COUNT; screen++) {
        if (screen_get(screen)->action != action)
            continue;
        if (screen < SCREEN_SQL) {
            browser->windows->trail.count = 0;
            browser->screen = browser->windows->first_screen;
        }
        browser_show(browser, screen);
        return true;
    }
    return false;
}

static bool change_pane(Browser *browser, Pane *pane, Action action)
{
    ScreenState *state = &browser->windows->screens[browser->screen];
    switch (action) {
    case ACTION_MAXIMISE: state->maximised = !state->maximised; return true;
    case ACTION_SHRINK: pane->growth = MAX(pane->growth - 1, -MAX_GROWTH); return true;
    case ACTION_GROW: pane->growth = MIN(pane->growth + 1, MAX_GROWTH); return true;
    case ACTION_FOLD_PANE:
        pane->folded = !pane->folded;
        state->maximised = false;
        if (pane->folded)
            cycle_focus(browser, true);
        return true;
    default: return false;
    }
}

bool windows_act(Browser *browser, Action action)
{
    Pane *focus = browser->windows->arrangement.focus;
    if (action == ACTION_NEXT_PANE || action == ACTION_PREVIOUS_PANE) {
        cycle_focus(browser, action == ACTION_NEXT_PANE);
        return true;
    }
    return switch_screen(browser, action) || (focus && change_pane(browser, focus, action));
}
