/* What `n` and `N` visit on the timeline: the matches of the browser's search or, while there is
 * none, the janky frames that were asked for. */
#pragma once

#include "ui/panes/timeline/rows.h"
#include "ui/widgets/time_ruler.h"

typedef struct {
    Place place; /* PLACE_NONE for a row */
    uint32_t row;
    uint32_t depth; /* of the frame that matches, in a sample */
} Hit;

typedef struct {
    size_t current, count; /* 0 while nothing is being visited */
    size_t janky_frames;   /* in the selection */
} MatchCount;

typedef struct Matches Matches;

Matches *matches_new(const Browser *browser, const TimeRuler *time, const RowSet *rows);
void matches_free(Matches *self);
void matches_update(Matches *self, unsigned changes);

/* Returns whether janky frames were being visited before. */
bool matches_seek_jank(Matches *self, bool on);

/* Goes on from the last match, or from the cursor's place if that has moved. False if there are
 * none. */
bool matches_step(Matches *self, Place cursor, bool forward, Hit *match);

MatchCount matches_count(const Matches *self);
