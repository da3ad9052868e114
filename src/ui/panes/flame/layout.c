/* Shares out each frame's cells among its children. */
#include "ui/panes/flame/layout.h"

#include <math.h>

#include "base/alloc.h"

static double size_of(const Outline *outline, BranchId branch)
{
    const Weight *total = outline_total(outline, branch);
    const double base = outline_tree(outline)->compared ? fabs((double)total[1].value) : 0;
    return fabs((double)total[0].value) + base;
}

static void add_children(FlameBoxes *boxes, Outline *outline, FlameBox parent)
{
    const BranchRange children = outline_children(outline, parent.branch);
    const BranchId end = children.first + children.count;
    double sum = 0, thin = 0, covered = 0;
    for (BranchId child = children.first; child < end; child++)
        sum += size_of(outline, child);
    const double scale = parent.width / MAX(MAX(size_of(outline, parent.branch), sum), 1);
    bool has_thin = false;
    for (BranchId child = children.first; child < end; child++)
        has_thin |= round(size_of(outline, child) * scale) < 1;
    /* The last cell is kept for the thin ones, unless it is the only one. */
    const int room = parent.width - (has_thin && parent.width > 1);
    int used = 0;
    for (BranchId child = children.first; child < end; child++) {
        const double size = size_of(outline, child) * scale;
        const int next = MIN((int)round(covered + size), room);
        if (round(size) < 1 || next <= used) {
            has_thin = true;
            thin += size;
            continue;
        }
        column_push(boxes,
                    (FlameBox){ child, parent.level + 1, parent.x + used, next - used, false });
        covered += size;
        used = next;
    }
    if (has_thin && used == parent.width && column_last(boxes)->width > 1) {
        column_last(boxes)->width--;
        used--;
    }
    const int width = MIN(MAX((int)round(thin), 1), parent.width - used);
    if (has_thin && width)
        column_push(boxes,
                    (FlameBox){ parent.branch, parent.level + 1, parent.x + used, width, true });
    else if (has_thin)
        *column_last(boxes) =
            (FlameBox){ parent.branch, parent.level + 1, parent.x + used - 1, 1, true };
}

void flame_layout(FlameBoxes *boxes, Outline *outline, BranchId root, int width, uint32_t levels)
{
    boxes->count = 0;
    if (width > 0)
        column_push(boxes, (FlameBox){ root, .width = width });
    for (size_t i = 0; i < boxes->count && boxes->at[i].level + 1 < levels; i++)
        if (!boxes->at[i].merged)
            add_children(boxes, outline, boxes->at[i]);
}

const FlameBox *flame_layout_find(const FlameBoxes *boxes, const Outline *outline, BranchId branch)
{
    const BranchId parent = outline_branch(outline, branch).parent;
    for (const FlameBox *box = boxes->at; box < boxes->at + boxes->count; box++)
        if (box->branch == (box->merged ? parent : branch))
            return box;
    return NULL;
}
