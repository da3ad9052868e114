/* Where the frames of a flame graph lie, in whole cells. Only what is in sight is laid out. */
#pragma once

#include "analysis/calls/outline.h"

typedef struct {
    BranchId branch; /* of a merged box, the parent of what it stands for */
    uint32_t level;  /* 0 for the frame that is zoomed to */
    int x, width;
    bool merged; /* all the children that are narrower than a cell */
} FlameBox;

/* By level, then from left to right. */
typedef COLUMN(FlameBox) FlameBoxes;

/* Replaces `boxes`. In a comparison a frame is as wide as its two weights together. */
void flame_layout(FlameBoxes *boxes, Outline *outline, BranchId root, int width, uint32_t levels);

/* The box that shows a branch, or the merged one that hides it; NULL if it is out of sight. */
const FlameBox *flame_layout_find(const FlameBoxes *boxes, const Outline *outline, BranchId branch);
