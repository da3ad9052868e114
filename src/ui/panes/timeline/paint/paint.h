/* Draws the timeline. Painting changes nothing, and keeps nothing from one frame to the next. */
#pragma once

#include "ui/panes/timeline/cursor.h"
#include "ui/panes/timeline/search.h"

typedef struct {
    const Pane *pane;
    const TimeRuler *time;
    const RowSet *rows;
    const TrackCursor *cursor;
} Scene;

void paint_sight(Scene scene, Sight sight, Surface surface);
void paint_footer(Scene scene, MatchCount matches, Surface line);
