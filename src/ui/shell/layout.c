/* Shares out a window among the panes of a screen. The recursion follows our own static layouts. */
#include "ui/shell/layout.h"

#include <math.h>

#include "base/alloc.h"

enum { LEAST_ROWS = 3, LEAST_COLUMNS = 24, SHALLOW_ROWS = 8, MAIN_WEIGHT = 78, FOOT_WEIGHT = 22 };
#define GROWTH_FACTOR 1.25

/* One child of a row or column, while its size is decided. */
typedef struct {
    const Layout *layout;
    int wish; /* rows, titles included; 0 if absent */
    double weight;
    bool has_focus;
    bool folded;
    int size;
} Part;

static Placement *find_placement(Arrangement *arrangement, const PaneType *type)
{
    for (size_t i = 0; i < arrangement->count; i++)
        if (arrangement->panes[i].pane->type == type)
            return &arrangement->panes[i];
    return NULL;
}

static int pane_wish(Pane *pane)
{
    const int rows = pane->type->rows ? pane->type->rows(pane) : PANE_FLEXIBLE;
    return rows == PANE_ABSENT ? 0 : pane->folded ? 1 : MIN(rows + 1, PANE_FLEXIBLE);
}

static void list_panes(Browser *browser, const Layout *layout, Arrangement *arrangement)
{
    if (layout->pane) {
        Pane *pane = browser_pane(browser, layout->pane);
        arrangement->panes[arrangement->count++] =
            (Placement){ .pane = pane, .absent = !pane_wish(pane) };
    }
    for (const Layout *child = layout->children; child && child->kind; child++)
        list_panes(browser, child, arrangement);
}

/* A group grows and shrinks with the panes in it. */
static Part measure(Arrangement *arrangement, const Layout *layout)
{
    Part part = { .layout = layout, .weight = layout->weight, .folded = true };
    if (layout->pane) {
        Pane *pane = find_placement(arrangement, layout->pane)->pane;
        part.wish = pane_wish(pane);
        part.weight *= pow(GROWTH_FACTOR, pane->growth);
        part.has_focus = pane == arrangement->focus;
        part.folded = pane->folded;
    }
    for (const Layout *child = layout->children; child && child->kind; child++) {
        const Part inner = measure(arrangement, child);
        if (!inner.wish)
            continue;
        part.wish = layout->kind == LAYOUT_ROWS ? MIN(part.wish + inner.wish, PANE_FLEXIBLE)
                                                : MAX(part.wish, inner.wish);
        part.weight *= inner.weight / child->weight;
        part.has_focus |= inner.has_focus;
        part.folded &= inner.folded;
    }
    return part;
}

/* Leaves out the lightest parts until the `size` that each needs at least fits in `room`. */
static size_t drop_excess(Part *parts, size_t count, int room)
{
    for (; count > 1; count--) {
        int needed = 0;
        size_t lightest = count;
        for (size_t i = 0; i < count; i++) {
            needed += parts[i].size;
            if (!parts[i].has_focus &&
                (lightest == count || parts[i].layout->weight <= parts[lightest].layout->weight))
                lightest = i;
        }
        if (needed <= room)
            break;
        memmove(&parts[lightest], &parts[lightest + 1], (count - lightest - 1) * sizeof *parts);
    }
    parts[0].size = MIN(parts[0].size, room);
    return count;
}

/* Deals out cells one at a time, each to the part that is furthest below its share. When all have
 * what they wish for, the heaviest open one takes the rest. */
static void deal(Part *parts, size_t count, int room, bool heed_wishes)
{
    Part *heaviest = NULL;
    for (size_t i = 0; i < count; i++) {
        room -= parts[i].size;
        if (!parts[i].folded && (!heaviest || parts[i].weight > heaviest->weight))
            heaviest = &parts[i];
    }
    for (; room > 0; room--) {
        Part *neediest = NULL;
        for (Part *part = parts; part < parts + count; part++)
            if ((heed_wishes ? part->size < part->wish : !part->folded || !heaviest) &&
                (!neediest ||
                 (part->size + 1) / part->weight < (neediest->size + 1) / neediest->weight))
                neediest = part;
        if (neediest || heaviest)
            (neediest ? neediest : heaviest)->size++;
    }
}

static size_t gather_parts(Arrangement *arrangement, const Layout *layout, Part *parts)
{
    const bool in_rows = layout->kind == LAYOUT_ROWS;
    const bool all_folded = measure(arrangement, layout).folded;
    size_t count = 0;
    for (const Layout *child = layout->children; child->kind; child++) {
        Part part = measure(arrangement, child);
        part.size = in_rows ? MIN(part.wish, LEAST_ROWS) : LEAST_COLUMNS + 1;
        if (part.wish && (in_rows || all_folded || !part.folded || part.has_focus))
            parts[count++] = part;
    }
    return count;
}

static void place(Arrangement *arrangement, const Layout *layout, Rect rect);

/* Whether none of its panes could fill a column. */
static bool is_shallow(Arrangement *arrangement, const Layout *layout)
{
    bool shallow = !layout->pane || measure(arrangement, layout).wish <= SHALLOW_ROWS;
    for (const Layout *child = layout->children; shallow && child && child->kind; child++)
        shallow = is_shallow(arrangement, child);
    return shallow;
}

/* Gives `main` the whole width, and lays the panes of `side` evenly along its foot. */
static void place_at_foot(Arrangement *arrangement, Layout main, Layout side, Rect rect)
{
    Layout foot[MAX_SCREEN_PANES + 1] = { 0 };
    for (size_t i = 0; side.children && side.children[i].kind; i++) {
        foot[i] = side.children[i];
        foot[i].weight = 1;
    }
    if (side.children)
        side = (Layout){ LAYOUT_COLUMNS, .children = foot };
    main.weight = MAIN_WEIGHT;
    side.weight = FOOT_WEIGHT;
    place(arrangement, &(Layout){ LAYOUT_ROWS, 1, NULL, (Layout[]){ main, side, { 0 } } }, rect);
}

static void place(Arrangement *arrangement, const Layout *layout, Rect rect)
{
    if (layout->pane) {
        find_placement(arrangement, layout->pane)->rect = rect;
        return;
    }
    Part parts[MAX_SCREEN_PANES];
    size_t count = gather_parts(arrangement, layout, parts);
    if (!count)
        return;
    const bool in_rows = layout->kind == LAYOUT_ROWS;
    if (!in_rows && count == 2 && parts[0].wish == PANE_FLEXIBLE &&
        is_shallow(arrangement, parts[1].layout)) {
        place_at_foot(arrangement, *parts[0].layout, *parts[1].layout, rect);
        return;
    }
    /* A column's size includes the divider on its right, which the last one does not need. */
    const int room = in_rows ? rect.height : rect.width + 1;
    count = drop_excess(parts, count, room);
    deal(parts, count, room, in_rows);
    for (size_t i = 0; i < count; i++) {
        if (in_rows) {
            rect.height = parts[i].size;
            place(arrangement, parts[i].layout, rect);
            rect.y += rect.height;
            continue;
        }
        if (i)
            arrangement->dividers[arrangement->divider_count++] =
                (Rect){ rect.x - 1, rect.y, 1, rect.height };
        rect.width = parts[i].size - 1;
        place(arrangement, parts[i].layout, rect);
        rect.x += parts[i].size;
    }
}

/* The wanted pane, else the screen's usual one, else the next after that. */
static Pane *choose_focus(Arrangement *arrangement, const Screen *screen, const PaneType *wanted)
{
    const PaneType *const choices[] = { wanted, screen->first_focus };
    const Placement *chosen = NULL;
    for (size_t i = 0; i < COUNT_OF(choices) && (!chosen || chosen->absent); i++)
        chosen = find_placement(arrangement, choices[i]);
    const size_t start = chosen ? (size_t)(chosen - arrangement->panes) : 0;
    for (size_t i = 0; i < arrangement->count; i++) {
        const Placement *placement = &arrangement->panes[(start + i) % arrangement->count];
        if (!placement->absent)
            return placement->pane;
    }
    return NULL;
}

Arrangement layout_arrange(Browser *browser, const Screen *screen, Rect area, const PaneType *focus,
                           bool maximised)
{
    const Layout *layout =
        area.width >= WIDE_COLUMNS && screen->wide.kind ? &screen->wide : &screen->narrow;
    Arrangement arrangement = { 0 };
    list_panes(browser, layout, &arrangement);
    arrangement.focus = choose_focus(&arrangement, screen, focus);
    if (arrangement.focus && maximised)
        find_placement(&arrangement, arrangement.focus->type)->rect = area;
    else if (arrangement.focus)
        place(&arrangement, layout, area);
    return arrangement;
}
