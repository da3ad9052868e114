/* Keeps Browser.tree and the marks in step with the feed, the breadcrumbs and the cursor. */
#pragma once

#include "ui/browser.h"
#include "ui/feed.h"
#include "ui/shell/snapshot.h"

typedef struct Refresh Refresh;

typedef struct {
    const Progress *progress;
    bool is_live;
    bool is_frozen;
    bool has_delivered;
    bool has_ended;
    const char *failure; /* why there will be no first tree; else NULL */
} FeedStatus;

/* Starts the source. */
Refresh *refresh_new(const TraceSource *source, int wake_fd);

/* The first ends the source, or else the program; the second follows once no job runs. */
void refresh_stop(Refresh *refresh);
void refresh_free(Refresh *refresh);

FeedStatus refresh_status(const Browser *browser);

/* That of Browser.tree; NULL until the first tree is made. */
Snapshot *refresh_shown(const Browser *browser);

/* Each starts what a change of the feed, the breadcrumbs or the cursor asks for. */
void refresh_from_feed(Browser *browser);
void refresh_tree(Browser *browser);
void refresh_marks(Browser *browser);

void refresh_toggle_freeze(Browser *browser);

/* Gives up the tree that is being made, or else the rest of a load. False if there is neither. */
bool refresh_cancel(Browser *browser);
