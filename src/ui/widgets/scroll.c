/* Moving in a list. */
#include "ui/widgets/scroll.h"

#include "base/alloc.h"

/* Rows that stay in sight beyond the cursor, where the window is tall enough. */
enum { MARGIN = 2 };

static size_t less(size_t value, size_t amount)
{
    return value - MIN(value, amount);
}

void scroll_fit(Scroll *scroll, int height)
{
    const size_t rows = (size_t)MAX(height, 1);
    const size_t margin = scroll->clicked ? 0 : MIN((rows - 1) / 3, (size_t)MARGIN);
    scroll->cursor = MIN(scroll->cursor, less(scroll->count, 1));
    if (!scroll->height && scroll->cursor >= rows)
        scroll->top = scroll->cursor - rows / 2;
    scroll->height = (int)rows;
    scroll->top = MIN(scroll->top, less(scroll->cursor, margin));
    scroll->top = MAX(scroll->top, less(scroll->cursor + margin + 1, rows));
    scroll->top = MIN(scroll->top, less(scroll->count, rows));
}

void scroll_jump(Scroll *scroll, size_t position)
{
    const size_t rows = (size_t)scroll->height;
    scroll->cursor = position;
    scroll->clicked = false;
    if (rows && (position < scroll->top || position >= scroll->top + rows))
        scroll->top = less(position, rows / 2);
}

static void turn(Scroll *scroll, bool down, size_t rows)
{
    scroll->cursor = down ? scroll->cursor + rows : less(scroll->cursor, rows);
    scroll->top = down ? scroll->top + rows : less(scroll->top, rows);
}

bool scroll_act(Scroll *scroll, Action action)
{
    const size_t page = (size_t)MAX(scroll->height, 1);
    switch (action) {
    case ACTION_UP: scroll->cursor = less(scroll->cursor, 1); break;
    case ACTION_DOWN: scroll->cursor++; break;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN: turn(scroll, action == ACTION_PAGE_DOWN, page); break;
    case ACTION_HALF_PAGE_UP:
    case ACTION_HALF_PAGE_DOWN:
        turn(scroll, action == ACTION_HALF_PAGE_DOWN, (page + 1) / 2);
        break;
    case ACTION_FIRST: scroll->cursor = 0; break;
    case ACTION_LAST: scroll->cursor = scroll->count; break;
    default: return false;
    }
    scroll->clicked = false;
    scroll->cursor = MIN(scroll->cursor, less(scroll->count, 1));
    return true;
}

bool scroll_click(Scroll *scroll, int y)
{
    if (y < 0 || y >= scroll->height || scroll->top + (size_t)y >= scroll->count)
        return false;
    scroll->cursor = scroll->top + (size_t)y;
    scroll->clicked = true;
    return true;
}

bool scroll_search(Scroll *scroll, Browser *browser, Action action, ScrollMatch *match,
                   const void *context)
{
    if (action != ACTION_NEXT_MATCH && action != ACTION_PREVIOUS_MATCH)
        return false;
    const size_t stride = action == ACTION_NEXT_MATCH ? 1 : scroll->count - 1;
    size_t position = scroll->cursor;
    for (size_t tried = 0; browser->search.count && tried < scroll->count; tried++) {
        position = (position + stride) % scroll->count;
        if (match(browser, context, position)) {
            scroll_jump(scroll, position);
            return true;
        }
    }
    browser_say_no_match(browser);
    return true;
}
